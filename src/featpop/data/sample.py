"""Labelled rows in memory, and the ways of drawing fewer."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def at_most(rows: NDArray[np.intp], size: int, rng: np.random.Generator) -> NDArray[np.intp]:
    return rows if len(rows) <= size else rng.choice(rows, size, replace=False)


def medians(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """What stands in for each column's missing cells: its median, or 0 if it has no value."""
    ordered = np.sort(values.T)  # NaN sorts last
    last = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
    columns = np.arange(len(ordered))
    return np.nan_to_num(ordered[columns, last // 2] / 2 + ordered[columns, (last + 1) // 2] / 2)


def filled(values: NDArray[np.floating], fill: NDArray[np.floating] | None = None) -> NDArray[Any]:
    missing = np.isnan(values)
    if not missing.any():
        return values
    return np.where(missing, medians(values) if fill is None else fill, values)


@dataclass(frozen=True, eq=False)
class Sample:
    values: NDArray[np.floating]
    attack: NDArray[np.bool_]
    rows: NDArray[np.intp]
    """Row numbers in the store."""
    twins: NDArray[np.uint64]
    features: NDArray[np.str_]
    text: NDArray[np.bool_]
    """Which features are category codes."""

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Sample":
        return replace(
            self,
            values=self.values[rows],
            attack=self.attack[rows],
            rows=self.rows[rows],
            twins=self.twins[rows],
        )

    def only(self, features: Collection[str]) -> "Sample":
        kept = np.isin(self.features, list(features))
        return replace(
            self, values=self.values[:, kept], features=self.features[kept], text=self.text[kept]
        )

    def balanced(self, rng: np.random.Generator, max_rows: int) -> "Sample":
        """A 1:1 undersample, with at most `max_rows` of each class."""
        sides = np.flatnonzero(self.attack), np.flatnonzero(~self.attack)
        size = min(max_rows, *map(len, sides))
        return self[np.sort(np.concatenate([at_most(rows, size, rng) for rows in sides]))]

    def distinct(self, rng: np.random.Generator, max_rows: int) -> "Sample":
        """A 1:1 undersample in which no row occurs twice with the same label.

        Both classes are drawn alike, until enough distinct rows have turned up. Drawing from the
        distinct rows instead would favour often repeated ones in the smaller class alone.
        """
        sides = []
        for side in (self.attack, ~self.attack):
            rows = rng.permutation(np.flatnonzero(side))
            sides.append(rows[np.sort(np.unique(self.twins[rows], return_index=True)[1])])
        size = min(max_rows, *map(len, sides))
        return self[np.sort(np.concatenate([rows[:size] for rows in sides]))]

    def shuffled(self, rng: np.random.Generator) -> "Sample":
        return replace(self, attack=rng.permutation(self.attack))

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Sample":
        with np.load(path) as arrays:
            return cls(**arrays)
