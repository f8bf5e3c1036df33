"""Labelled rows in memory, and the ways of drawing fewer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask, RowIndices
from featpop.data.splitting.duplicates import duplicate_hashes

NORMAL = "normal"
"""What results call the normal class, whatever its labels."""


_BY_ROW = ("values", "attack", "rows", "hashes", "groups", "episodes")
"""The fields of a `Sample` that have an entry for each row."""


def draw_at_most(
    rows: RowIndices,
    size: float,
    rng: np.random.Generator,
    allowed: Callable[[RowIndices], Mask] | None = None,
) -> RowIndices:
    """A random choice of the rows, or of those that are `allowed`. All, if there are too few."""
    if not allowed:
        return rows if len(rows) <= size else rng.choice(rows, int(size), replace=False)
    # Try `allowed` on a small draw first, and on all rows only if too few pass.
    for tried in (min(len(rows), 3 * size + 100), len(rows)):
        drawn = rng.choice(rows, int(tried), replace=False)
        if len(drawn := drawn[allowed(drawn)]) >= size:
            break
    return drawn[: int(min(size, len(drawn)))]


def undersample(
    first: RowIndices,
    second: RowIndices,
    rng: np.random.Generator,
    max_rows: float = np.inf,
    ratio: Fraction | float = 1,
    allowed: Callable[[RowIndices], Mask] | None = None,
) -> RowIndices:
    """Up to `max_rows` of the first class and `ratio` times as many of the second, sorted.

    At 1:1 the larger class is cut down, whichever it is. Only `allowed` rows are drawn.

    >>> len(undersample(np.arange(10), np.arange(10, 99), np.random.default_rng(0), ratio=3))
    40
    """
    first = draw_at_most(first, min(max_rows, len(second)), rng, allowed)
    second = draw_at_most(
        second, np.inf if ratio == np.inf else round(ratio * len(first)), rng, allowed
    )
    return np.sort(np.concatenate([first[: len(second)], second]))


def medians(values: FeatureValues) -> FeatureValues:
    """What stands in for each column's missing cells: its median, or 0 if it has no value."""
    ordered = np.sort(values.T)  # NaN sorts last
    last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
    columns = np.arange(len(ordered))
    middle = ordered[columns, last // 2] / 2 + ordered[columns, (last + 1) // 2] / 2
    return np.where(np.isnan(middle), 0, middle)


def fill_missing(values: FeatureValues, fill: FeatureValues | None = None) -> NDArray[Any]:
    missing = np.isnan(values)
    if not missing.any():
        return values
    return np.where(missing, medians(values) if fill is None else fill, values)


@dataclass(frozen=True, eq=False)
class Sample:
    values: FeatureValues
    attack: Mask
    rows: RowIndices
    """Row numbers in the store."""
    hashes: NDArray[np.uint64]
    """Equal for rows whose values are."""
    features: NDArray[np.str_]
    text: Mask
    """Which features are category codes."""
    groups: NDArray[np.uint64]
    episodes: NDArray[np.uint64]
    """Both are as in `featpop.data.splitting.groups`, and 0 where they are unknown."""

    @classmethod
    def of(
        cls, values: FeatureValues, attack: Mask, features: Any = None, text: Any = None
    ) -> "Sample":
        """Rows that are in no store."""
        columns = np.arange(values.shape[1])
        names = np.array(columns if features is None else features, str)
        is_text = columns < 0 if text is None else np.asarray(text)
        rows, unknown = np.arange(len(values)), np.zeros(len(values), np.uint64)
        return cls(values, attack, rows, duplicate_hashes(values), names, is_text, unknown, unknown)

    def __getitem__(self, rows: RowIndices | Mask) -> "Sample":
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})

    @staticmethod
    def joined(samples: Sequence["Sample"]) -> "Sample":
        arrays = {name: np.concatenate([getattr(s, name) for s in samples]) for name in _BY_ROW}
        return replace(samples[0], **arrays)

    def only(self, features: Collection[str]) -> "Sample":
        wanted = set(features)
        if (kept := np.array([name in wanted for name in self.features.tolist()], bool)).all():
            return self
        return replace(
            self, values=self.values[:, kept], features=self.features[kept], text=self.text[kept]
        )

    def balanced(self, rng: np.random.Generator, max_rows: int) -> "Sample":
        """A 1:1 undersample, with at most `max_rows` of each class."""
        return self[
            undersample(np.flatnonzero(self.attack), np.flatnonzero(~self.attack), rng, max_rows)
        ]

    def distinct(self, rng: np.random.Generator, max_rows: int, balanced: bool = True) -> "Sample":
        """An undersample, 1:1 if `balanced`, in which no row occurs twice with the same label.

        Each class is shuffled, and its first occurrences are kept. Removing duplicates before the
        draw would change the odds of a frequent row more in one class than in the other.
        """
        sides = []
        for side in (self.attack, ~self.attack):
            rows = rng.permutation(np.flatnonzero(side))
            sides.append(rows[np.sort(np.unique(self.hashes[rows], return_index=True)[1])])
        size = min(max_rows, *map(len, sides)) if balanced else max_rows
        return self[np.sort(np.concatenate([rows[:size] for rows in sides]))]

    def shuffled(self, rng: np.random.Generator) -> "Sample":
        return replace(self, attack=rng.permutation(self.attack))

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Sample":
        with np.load(path) as arrays:
            return cls(**arrays)
