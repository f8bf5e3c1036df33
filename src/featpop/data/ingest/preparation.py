"""From cells to the values that a model takes.

One `Preparation` is fitted on the training rows, and then serves the store, the selector and the
saved detector alike.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.data.ingest.summary import Summary
from featpop.io.cells import NULL_WORDS, category_names, numbers

NARROW = 1024
"""Values that are this many times larger than their range lose their digits in float32."""
_TRUTH = pa.array(["true", "false"])


@dataclass(frozen=True)
class Feature:
    name: str
    categories: list[str] | None = None
    """None for numbers. A category's code is its place here, and "" stands for a missing cell."""
    case_sensitive: bool = False
    offset: float = 0
    """Subtracted from every number, so that float32 keeps 3,000,000,001 from 3,000,000,002."""
    missing_words: Collection[str] = ()
    """Words that stood for a missing number in training, such as `timeout`."""

    @classmethod
    def fit(
        cls,
        name: str,
        summary: Summary,
        cells: Callable[[], Iterable[pa.Array]],
        case_sensitive: bool = False,
    ) -> "Feature":
        """`cells` reads the column, which only categories need."""
        if summary.is_text or summary.is_flag:
            return cls(name, [], case_sensitive).extended(cells())
        narrow = 0 < NARROW * (summary.high - summary.low) < abs(summary.low)
        offset = math.floor(summary.low) if narrow else 0
        return cls(name, offset=offset, missing_words=sorted(summary.common_words))

    def extended(self, cells: Iterable[pa.Array]) -> "Feature":
        """With the categories of these cells, in alphabetical order after those that it has."""
        if self.categories is None:
            return self
        key = str if self.case_sensitive else str.lower
        known = set(map(key, self.categories))
        found = {name for own in cells for name in category_names(_distinct(own)).to_pylist()}
        # Of tcp and TCP, the lower case names the category.
        added = {key(name): name for name in sorted(found) if key(name) not in known}
        return replace(self, categories=[*self.categories, *sorted(added.values())])

    def transform(self, cells: pa.Array, decimal: str | None = ".") -> NDArray[np.float64]:
        """Numbers, NaN where one is missing; or codes, one past the last for a new category."""
        if self.categories is None:
            values = numbers(cells, decimal)[0]
            return values - self.offset if self.offset else values
        coded = cells.dictionary_encode(null_encoding="encode")
        names, known = category_names(coded.dictionary), pa.array(self.categories, pa.string())
        lower = pc.utf8_lower(names)
        guesses = [pc.index_in(names, known)]
        if not self.case_sensitive:
            guesses.append(pc.index_in(lower, pc.utf8_lower(known)))
        # Where training had no category NULL, that word is a missing cell.
        as_missing = pc.if_else(pc.is_in(lower, pa.array(NULL_WORDS)), "", names)
        guesses.append(pc.index_in(as_missing, known))
        # JSON's and Parquet's truth values are stored as numbers.
        guesses.append(pc.index_in(pa.array(["1", "0"]).take(pc.index_in(lower, _TRUTH)), known))
        codes = pc.coalesce(*guesses).fill_null(len(known))
        return np.asarray(codes.take(coded.indices), np.float64)

    @property
    def is_flag(self) -> bool:
        """Whether its cells were one value or empty, so that an empty cell says something too."""
        return len(self.categories or ()) == 2 and "" in (self.categories or ())

    def missing(self, values: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Which of its transformed cells were empty."""
        if self.categories and "" in self.categories:
            return np.asarray(values == self.categories.index(""))
        return np.isnan(values)


@dataclass(frozen=True)
class Preparation:
    """How each feature's cells become values.

    >>> table = {"bytes": pa.array(["1,200", "?", "3"]), "proto": pa.array(["udp", "TCP", "tcp"])}
    >>> Preparation.fit(table).transform(table).tolist()
    [[1200.0, 1.0], [nan, 0.0], [3.0, 0.0]]
    """

    features: list[Feature]

    @classmethod
    def fit(cls, columns: Mapping[str, pa.Array]) -> "Preparation":
        """For a table in memory. The store fits each `Feature` from its files' summaries."""

        def fitted(name: str, cells: pa.Array) -> Feature:
            return Feature.fit(name, Summary.of(cells), lambda: [cells])

        return cls([fitted(name, cells) for name, cells in columns.items()])

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def text(self) -> NDArray[np.bool_]:
        """Which features are category codes."""
        return np.array([feature.categories is not None for feature in self.features])

    def only(self, names: Collection[str]) -> "Preparation":
        return Preparation([feature for feature in self.features if feature.name in names])

    def transform(
        self, columns: Mapping[str, pa.Array], decimal: str | None = "."
    ) -> NDArray[np.float64]:
        """Rows x features."""
        return np.array([own.transform(columns[own.name], decimal) for own in self.features]).T

    def unseen(self, values: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Which of these transformed cells hold a category that training never saw."""
        known = [np.inf if f.categories is None else len(f.categories) for f in self.features]
        return values >= np.array(known)


def _distinct(cells: pa.Array) -> pa.Array:
    return cells.dictionary_encode(null_encoding="encode").dictionary
