"""Turn the cells of a table into the values that a model takes.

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
from featpop.io.cells import NULL_WORDS, category_names, numbers, texts

OFFSET_RATIO = 1024
"""Numbers that are this many times larger than their range get an offset, to keep their digits."""
_TRUTH_WORDS = pa.array(["true", "false"])
_TRUTH_NUMBERS = pa.array(["1", "0"])


def _truth_numbers(names: pa.Array) -> pa.Array:
    """Return "1" for `true` and "0" for `false`, in any letter case, and null for other names."""
    return _TRUTH_NUMBERS.take(pc.index_in(pc.utf8_lower(names), _TRUTH_WORDS))


def _merge_truth_values(categories: list[str], n_fixed: int) -> list[str]:
    """Spell truth values as 1 and 0 if a column has them both as words and as numbers.

    That happens if one file is CSV and another is Parquet or JSON. Any other categories are
    returned as they are. The first `n_fixed` categories keep their codes.

    >>> _merge_truth_values(["False", "True", "0", "1"], n_fixed=2)
    ['0', '1']
    """
    names = pa.array(categories, pa.string())
    respelt = pc.coalesce(_truth_numbers(names), names).to_pylist()
    has_numbers = not {"0", "1"}.isdisjoint(categories)
    keeps_codes = len(set(respelt[:n_fixed])) == n_fixed
    if has_numbers and set(respelt) <= {"", "0", "1"} and keeps_codes:
        return list(dict.fromkeys(respelt))
    return categories


@dataclass(frozen=True)
class Feature:
    """How the cells of one column become numbers or category codes."""

    name: str
    categories: list[str] | None = None
    """The categories in the order of their codes, or None for numbers. "" is a missing cell."""
    case_sensitive: bool = False
    """Whether cells that differ only in letter case are different categories."""
    offset: float = 0
    """What is subtracted from each number, so float32 can tell 3,000,000,001 from 3,000,000,002."""
    missing_words: Collection[str] = ()
    """The words that stood for a missing number in training, such as `timeout`."""

    @classmethod
    def fit(
        cls,
        name: str,
        summary: Summary,
        read_cells: Callable[[], Iterable[pa.Array]],
        case_sensitive: bool = False,
    ) -> "Feature":
        """Make a numeric or a categorical feature, whichever the column's summary calls for.

        `read_cells` gives the column in batches. It is called only to collect categories.
        """
        if summary.is_text or summary.is_flag:
            return cls(name, categories=[], case_sensitive=case_sensitive).extended(read_cells())
        needs_offset = 0 < OFFSET_RATIO * (summary.high - summary.low) < abs(summary.low)
        offset = math.floor(summary.low) if needs_offset else 0
        return cls(name, offset=offset, missing_words=sorted(summary.common_words))

    def extended(self, cells: Iterable[pa.Array]) -> "Feature":
        """Return the feature with the new categories of these batches of cells added.

        They are appended in alphabetical order, so the existing categories keep their codes. A
        numeric feature is returned unchanged.
        """
        if self.categories is None:
            return self
        names = set()
        for batch in cells:
            distinct_cells = batch.dictionary_encode(null_encoding="encode").dictionary
            names.update(category_names(distinct_cells).to_pylist())
        key = str if self.case_sensitive else str.lower
        known_keys = set(map(key, self.categories))
        # The spelling that sorts last names the category, so `tcp` wins over `TCP`.
        new_names = {key(name): name for name in sorted(names) if key(name) not in known_keys}
        categories = [*self.categories, *sorted(new_names.values())]
        merged = _merge_truth_values(categories, n_fixed=len(self.categories))
        return replace(self, categories=merged)

    def transform(self, cells: pa.Array, decimal: str | None = ".") -> NDArray[np.float64]:
        """Return the value of each cell, given the decimal mark of its file.

        A numeric feature gives the number minus `offset`, or NaN if the cell holds none. A
        categorical feature gives the code, which is `len(categories)` for an unknown category.
        """
        if self.categories is None:
            values, word_rows = numbers(cells, decimal)
            if len(word_rows) and not self.missing_words:
                # The column may have been one of booleans in training, which are read as 1 and 0.
                values, _ = numbers(
                    pc.coalesce(_truth_numbers(texts(cells)), texts(cells)), decimal
                )
            return values - self.offset if self.offset else values
        encoded = cells.dictionary_encode(null_encoding="encode")
        codes = self._category_codes(category_names(encoded.dictionary))
        return np.asarray(codes.take(encoded.indices), np.float64)

    def _category_codes(self, names: pa.Array) -> pa.Array:
        """Return the code of each name. Several readings are tried, and the first match counts."""
        categories = pa.array(self.categories, pa.string())
        lowercase_names = pc.utf8_lower(names)
        matches = [pc.index_in(names, categories)]
        if not self.case_sensitive:
            matches.append(pc.index_in(lowercase_names, pc.utf8_lower(categories)))
        # If training had no category such as NULL, that word stands for a missing cell.
        is_null_word = pc.is_in(lowercase_names, pa.array(NULL_WORDS))
        matches.append(pc.index_in(pc.if_else(is_null_word, "", names), categories))
        # The truth values of JSON and Parquet files were stored as 1 and 0.
        matches.append(pc.index_in(_truth_numbers(names), categories))
        return pc.coalesce(*matches).fill_null(len(categories))

    @property
    def is_flag(self) -> bool:
        """Whether each cell was either one value or empty, so that an empty cell is a value too."""
        return self.categories is not None and len(self.categories) == 2 and "" in self.categories

    def missing(self, values: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Return a mask of those results of `transform` that stand for a missing cell."""
        if self.categories and "" in self.categories:
            return np.asarray(values == self.categories.index(""))
        return np.isnan(values)


@dataclass(frozen=True)
class Preparation:
    """How the cells of a table become the matrix of values that a model takes.

    A number stays a number, a category becomes its code, and a missing number becomes NaN. Nothing
    is scaled or filled in.

    Attributes
    ----------
    features : list of Feature
        The features, in the order of the matrix's columns.

    Examples
    --------
    >>> table = {"bytes": pa.array(["1,200", "?", "3"]), "proto": pa.array(["udp", "TCP", "tcp"])}
    >>> preparation = Preparation.fit(table)
    >>> preparation.features[1].categories
    ['tcp', 'udp']
    >>> preparation.transform(table).tolist()
    [[1200.0, 1.0], [nan, 0.0], [3.0, 0.0]]
    """

    features: list[Feature]

    @classmethod
    def fit(cls, columns: Mapping[str, pa.Array]) -> "Preparation":
        """Fit a feature to each column of a table in memory.

        A store does not use this method: `settle_columns` fits each feature from its summaries.
        """

        def fit_feature(name: str, cells: pa.Array) -> Feature:
            return Feature.fit(name, Summary.from_cells(cells), lambda: [cells])

        return cls([fit_feature(name, cells) for name, cells in columns.items()])

    @property
    def names(self) -> list[str]:
        """The names of the features."""
        return [feature.name for feature in self.features]

    @property
    def text(self) -> NDArray[np.bool_]:
        """A mask of the features whose values are category codes."""
        return np.array([feature.categories is not None for feature in self.features])

    def only(self, names: Collection[str]) -> "Preparation":
        """Return the preparation of only these features, in the order that they have here."""
        return Preparation([feature for feature in self.features if feature.name in names])

    def transform(
        self, columns: Mapping[str, pa.Array], decimal: str | None = "."
    ) -> NDArray[np.float64]:
        """Turn a table's cells into values.

        Parameters
        ----------
        columns : mapping of str to pyarrow.Array
            The cells of each feature, by its name. Other columns are ignored.
        decimal : {".", ",", None}, default="."
            The decimal mark of numbers that are written as text. None infers it from the cells.

        Returns
        -------
        ndarray of float64, shape (n_rows, n_features)
            The values, as `Feature.transform` gives them.
        """
        values = [feature.transform(columns[feature.name], decimal) for feature in self.features]
        return np.array(values).T

    def unseen(self, values: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Return a mask of the cells of a matrix that hold a category which training never saw."""
        first_unseen_codes = [
            np.inf if feature.categories is None else len(feature.categories)
            for feature in self.features
        ]
        return values >= np.array(first_unseen_codes)
