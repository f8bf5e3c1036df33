"""Hold labelled rows in memory, draw random rows from them, and fill their missing cells."""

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

_ROW_FIELDS = ("values", "attack", "rows", "hashes", "groups", "episodes")
"""The fields of a `Sample` that have an entry for each row."""


def draw_at_most(
    rows: RowIndices,
    size: float,
    rng: np.random.Generator,
    allowed: Callable[[RowIndices], Mask] | None = None,
) -> RowIndices:
    """Draw `size` of the row indices without replacement, or return all if there are no more.

    `size` may be infinite. `allowed` takes row indices, and returns a mask of those that may be
    drawn. The result is not sorted.
    """
    if not allowed:
        return rows if len(rows) <= size else rng.choice(rows, int(size), replace=False)
    # For speed, a small draw is tried first. All rows are checked only if too few of it pass.
    for n_tried in (min(len(rows), 3 * size + 100), len(rows)):
        drawn = rng.choice(rows, int(n_tried), replace=False)
        drawn = drawn[allowed(drawn)]
        if len(drawn) >= size:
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
    """Draw up to `max_rows` rows of the first class and `ratio` times as many of the second.

    Return the row indices of both classes in ascending order. The first class never gets more rows
    than the second, so at a ratio of 1 the larger class is cut down, whichever it is. `allowed`
    restricts the rows as in `draw_at_most`.

    >>> len(undersample(np.arange(10), np.arange(10, 99), np.random.default_rng(0), ratio=3))
    40
    """
    first_drawn = draw_at_most(first, min(max_rows, len(second)), rng, allowed)
    second_size = np.inf if ratio == np.inf else round(ratio * len(first_drawn))
    second_drawn = draw_at_most(second, second_size, rng, allowed)
    return np.sort(np.concatenate([first_drawn[: len(second_drawn)], second_drawn]))


def medians(values: FeatureValues) -> FeatureValues:
    """Return each column's median without its missing cells, or 0 if all of them are missing."""
    sorted_columns = np.sort(values.T)  # NaN sorts last.
    last_present = np.maximum((~np.isnan(sorted_columns)).sum(axis=1) - 1, 0)
    columns = np.arange(len(sorted_columns))
    lower_middle = sorted_columns[columns, last_present // 2]
    upper_middle = sorted_columns[columns, (last_present + 1) // 2]
    middle = lower_middle / 2 + upper_middle / 2
    return np.where(np.isnan(middle), 0, middle)


def fill_missing(values: FeatureValues, fill: FeatureValues | None = None) -> NDArray[Any]:
    """Return the values with each NaN replaced by its column's entry in `fill`.

    By default `fill` holds the columns' medians. If no cell is missing, `values` is not copied.
    """
    missing = np.isnan(values)
    if not missing.any():
        return values
    return np.where(missing, medians(values) if fill is None else fill, values)


@dataclass(frozen=True, eq=False)
class Sample:
    """Some labelled rows in memory, which is what rankers and learners take.

    `Store.sample` and `Dataset.sample` read one from a store, and `Sample.of` makes one from
    arrays. Indexing a sample with a mask or with positions gives a sample of those rows.

    Attributes
    ----------
    values : ndarray of float, shape (n_rows, n_features)
        The feature values. A category is its code, and a missing number is NaN.
    attack : ndarray of bool, shape (n_rows,)
        True for an attack row, and False for a normal row.
    rows : ndarray of int, shape (n_rows,)
        Each row's index in the store, or in the arrays that were passed to `Sample.of`.
    hashes : ndarray of uint64, shape (n_rows,)
        Equal for rows whose values are equal in float32. They still cover all features after
        `only` has selected some.
    features : ndarray of str, shape (n_features,)
        The names of the features.
    text : ndarray of bool, shape (n_features,)
        True for a feature whose values are category codes.
    groups : ndarray of uint64, shape (n_rows,)
        A hash of each row's group, or 0 where it is unknown.
    episodes : ndarray of uint64, shape (n_rows,)
        The number of each row's episode or period, or 0 where it is unknown. See
        `featpop.data.splitting.groups.episode_numbers`.

    Examples
    --------
    >>> values = np.array([[1.0, 10.0], [2.0, 20.0], [3.0, 30.0]])
    >>> sample = Sample.of(values, np.array([False, False, True]), ["rate", "bytes"])
    >>> attacks = sample[sample.attack].only(["bytes"])
    >>> attacks.values.tolist(), attacks.rows.tolist()
    ([[30.0]], [2])
    """

    values: FeatureValues
    attack: Mask
    rows: RowIndices
    hashes: NDArray[np.uint64]
    features: NDArray[np.str_]
    text: Mask
    groups: NDArray[np.uint64]
    episodes: NDArray[np.uint64]

    @classmethod
    def of(
        cls, values: FeatureValues, attack: Mask, features: Any = None, text: Any = None
    ) -> "Sample":
        """Make a sample of rows that are in no store, and have no groups or episodes.

        By default the features are named by their positions, and all of them are numeric.
        """
        n_rows, n_features = values.shape
        unknown = np.zeros(n_rows, np.uint64)
        return cls(
            values=values,
            attack=attack,
            rows=np.arange(n_rows),
            hashes=duplicate_hashes(values),
            features=np.array(np.arange(n_features) if features is None else features, str),
            text=np.zeros(n_features, bool) if text is None else np.asarray(text),
            groups=unknown,
            episodes=unknown,
        )

    def __getitem__(self, rows: RowIndices | Mask) -> "Sample":
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROW_FIELDS})

    @staticmethod
    def joined(samples: Sequence["Sample"]) -> "Sample":
        """Concatenate the rows of samples that have the same features."""
        arrays = {}
        for name in _ROW_FIELDS:
            arrays[name] = np.concatenate([getattr(sample, name) for sample in samples])
        return replace(samples[0], **arrays)

    def only(self, features: Collection[str]) -> "Sample":
        """Return the sample with only these features, in the order that they have in the sample."""
        wanted = set(features)
        is_kept = np.array([name in wanted for name in self.features.tolist()], bool)
        if is_kept.all():
            return self
        return replace(
            self,
            values=self.values[:, is_kept],
            features=self.features[is_kept],
            text=self.text[is_kept],
        )

    def balanced(self, rng: np.random.Generator, max_rows: int) -> "Sample":
        """Return an undersample with equally many rows of each class, and at most `max_rows`."""
        attack_rows, normal_rows = np.flatnonzero(self.attack), np.flatnonzero(~self.attack)
        return self[undersample(attack_rows, normal_rows, rng, max_rows)]

    def distinct(self, rng: np.random.Generator, max_rows: int, balanced: bool = True) -> "Sample":
        """Draw up to `max_rows` rows of each class, such that no row occurs twice in its class.

        If `balanced`, both classes get equally many rows.

        Each class is shuffled, and its first occurrences are kept. Removing duplicates before the
        draw would change the odds of a frequent row more in one class than in the other.
        """
        rows_by_class = []
        for in_class in (self.attack, ~self.attack):
            shuffled_rows = rng.permutation(np.flatnonzero(in_class))
            _, first_occurrences = np.unique(self.hashes[shuffled_rows], return_index=True)
            rows_by_class.append(shuffled_rows[np.sort(first_occurrences)])
        size = min(max_rows, *map(len, rows_by_class)) if balanced else max_rows
        drawn = np.concatenate([rows[:size] for rows in rows_by_class])
        return self[np.sort(drawn)]

    def shuffled(self, rng: np.random.Generator) -> "Sample":
        """Return the same rows with their classes shuffled."""
        return replace(self, attack=rng.permutation(self.attack))

    def save(self, path: Path) -> None:
        """Write the sample to an `.npz` file."""
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Sample":
        """Read a sample that `save` wrote."""
        with np.load(path) as arrays:
            return cls(**arrays)
