"""Permutation tests that allow for dependent rows, such as those of one group or episode.

A *unit* is a set of rows that keeps one label when the labels are shuffled. A *block* is a set of
units that trade labels only among themselves. A *labelling* gives each unit a label, and is either
the true one or a shuffle.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Mask, RowIndices
from featpop.data.splitting.groups import UNKNOWN, GroupHashes, are_known
from featpop.data.splitting.samples import Sample, draw_at_most

MIN_UNITS = 3
"""The fewest groups or episodes of each class. With fewer, no feature could beat chance."""
MIN_LABELLINGS = 500
"""The fewest different ways to label the units that a test between units needs."""
MAX_UNITS = 1000
"""The largest number of units of each class in a test. More would add little power."""
MAX_ROWS = 20_000
"""About the largest number of rows in a test between units. More would add little power."""


@dataclass(frozen=True, eq=False)
class Design:
    """The rows of one permutation test, with their units and blocks."""

    sample: Sample
    unit_of_row: NDArray[np.intp]
    """The unit of each row of the sample. Units are numbered from 0, without gaps."""
    unit_is_attack: Mask
    """The true label of each unit."""
    block_of_unit: NDArray[np.intp]
    """The block of each unit, in ascending order."""

    @classmethod
    def between(
        cls, sample: Sample, groups: GroupHashes, rng: np.random.Generator
    ) -> "Design | None":
        """Return a design in which whole groups trade labels.

        `groups` gives each row's group or episode. Return None if there are too few of them for a
        test, or unless most rows of each class have one.
        """
        if not (are_known(groups[sample.attack]) and are_known(groups[~sample.attack])):
            return None
        is_known = groups != UNKNOWN
        sample = sample[is_known]
        # A group that has rows of both labels becomes two units.
        unit_of_row = pd.factorize(groups[is_known] * np.uint64(2) + sample.attack)[0]
        unit_is_attack = np.bincount(unit_of_row, sample.attack) > 0
        attack_units = draw_at_most(np.flatnonzero(unit_is_attack), MAX_UNITS, rng)
        normal_units = draw_at_most(np.flatnonzero(~unit_is_attack), MAX_UNITS, rng)
        n_units = len(attack_units) + len(normal_units)
        n_in_smaller_class = min(len(attack_units), len(normal_units))
        n_labellings = math.comb(n_units, n_in_smaller_class)
        if n_in_smaller_class < MIN_UNITS or n_labellings < MIN_LABELLINGS:
            return None

        # The means of a small unit are noisier than those of a large one. The same cap on the
        # units of both classes evens that out.
        attack_unit_sizes = np.bincount(unit_of_row)[attack_units]
        max_unit_size = min(np.quantile(attack_unit_sizes, 0.75), MAX_ROWS / n_units)
        rows = _draw_from_each(unit_of_row, max(1, max_unit_size), rng)
        rows = rows[np.isin(unit_of_row[rows], np.concatenate([attack_units, normal_units]))]
        kept_units, renumbered_units = np.unique(unit_of_row[rows], return_inverse=True)
        return cls(
            sample[rows],
            unit_of_row=renumbered_units,
            unit_is_attack=unit_is_attack[kept_units],
            block_of_unit=np.zeros(len(kept_units), np.intp),
        )

    @classmethod
    def within(
        cls, sample: Sample, groups: GroupHashes, rng: np.random.Generator
    ) -> "Design | None":
        """Return a design in which single rows trade labels, but only within their group.

        It uses only the groups that have both labels. Labels that were assigned group by group
        never mix within one, so in these groups the group itself cannot explain the label.

        Return None unless there are `MIN_UNITS` such groups, and they are at least half of the
        attack's groups.
        """
        attack_groups = np.setdiff1d(groups[sample.attack], [UNKNOWN])
        mixed_groups = np.intersect1d(attack_groups, groups[~sample.attack])
        if len(mixed_groups) < MIN_UNITS or 2 * len(mixed_groups) < len(attack_groups):
            return None
        chosen_groups = rng.permutation(mixed_groups)[:MAX_UNITS]
        block_of_row = pd.Index(chosen_groups).get_indexer(groups)
        is_chosen = block_of_row >= 0
        sample = sample[is_chosen]
        block_of_row = block_of_row[is_chosen]

        block_and_label = 2 * block_of_row + sample.attack
        rows = _draw_from_each(block_and_label, max(1, MAX_UNITS // len(mixed_groups)), rng)
        rows = rows[np.argsort(block_of_row[rows], kind="stable")]
        return cls(
            sample[rows],
            unit_of_row=np.arange(len(rows)),
            unit_is_attack=sample.attack[rows],
            block_of_unit=block_of_row[rows],
        )

    def unit_means(self, values: NDArray[np.generic]) -> NDArray[np.float32]:
        """Average a matrix of rows x columns within each unit, which gives units x columns."""
        by_unit = np.argsort(self.unit_of_row, kind="stable")
        sizes = np.bincount(self.unit_of_row)
        starts = np.cumsum(sizes) - sizes
        sums = np.add.reduceat(values[by_unit], starts, dtype=np.float32)
        return np.divide(sums, sizes[:, None], dtype=np.float32)

    def labellings(self, n_shuffles: int, rng: np.random.Generator) -> NDArray[np.float32]:
        """Return a matrix of labellings x units, with 1 for an attack and the true labels first."""
        labellings = np.tile(self.unit_is_attack, (1 + n_shuffles, 1)).astype(np.float32)
        block_starts = np.flatnonzero(np.diff(self.block_of_unit)) + 1
        for block in np.split(labellings[1:], block_starts, axis=1):
            rng.permuted(block, axis=1, out=block)
        return labellings

    def contrasts(
        self, unit_values: NDArray[np.float32], labellings: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Return how far the attack units lie from the rest, as a matrix of labellings x columns.

        Each column of `unit_values`, which is units x columns, is centred within each block and
        divided by its standard deviation. The contrast is the absolute sum over the attack units.
        A column that does not vary within the blocks gets 0.
        """
        _, starts, sizes = np.unique(self.block_of_unit, return_index=True, return_counts=True)
        block_means = np.add.reduceat(unit_values, starts) / sizes[:, None].astype(np.float32)
        centred = unit_values - np.repeat(block_means, sizes, axis=0)
        spread = centred.std(axis=0)
        standardised = centred / np.where(spread > 1e-6, spread, np.float32(np.inf))
        return np.abs(labellings @ standardised)


def adjusted_p_values(statistics: NDArray[np.floating]) -> NDArray[np.float64]:
    """Return Westfall and Young's p-value for each column, which allows for testing all columns.

    `statistics` is labellings x columns, with the true labels first. A column's p-value is the
    share of labellings whose highest statistic reaches that column's true one.
    """
    maxima = np.sort(statistics.max(axis=1, initial=0))
    # The margin makes a tie count as reached even where rounding has put it slightly lower.
    true_statistics = statistics[0] * (1 - 1e-5) - 1e-12
    return 1 - np.searchsorted(maxima, true_statistics) / len(maxima)


def _draw_from_each(
    keys: NDArray[np.intp], max_rows: float, rng: np.random.Generator
) -> RowIndices:
    """Return the sorted indices of up to `max_rows` random rows, rounded up, with each key."""
    order = rng.permutation(len(keys))
    shuffled_keys = keys[order]
    n_earlier_with_key = pd.Series(shuffled_keys).groupby(shuffled_keys).cumcount().to_numpy()
    return np.sort(order[n_earlier_with_key < max_rows])
