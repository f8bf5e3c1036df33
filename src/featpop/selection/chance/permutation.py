"""Permutation tests in which whole groups of rows, not single rows, trade labels."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Mask, RowIndices
from featpop.data.splitting.groups import UNKNOWN, GroupHashes, are_known
from featpop.data.splitting.samples import Sample, draw_at_most

FEWEST_UNITS = 3
"""Of each class. With fewer groups or episodes, no feature could beat chance among them."""
FEWEST_LABELLINGS = 500
MOST_UNITS, MOST_ROWS = 1000, 5000
"""Of each class. More add little power."""


@dataclass(frozen=True, eq=False)
class Design:
    """Rows in units, and the labels that chance might have given those units."""

    sample: Sample
    unit: RowIndices
    """Each row's, from 0 up."""
    attack: Mask
    """Each unit's label."""
    block: RowIndices
    """Each unit's. Labels move only within a block."""

    @classmethod
    def between(
        cls, sample: Sample, units: GroupHashes, rng: np.random.Generator
    ) -> "Design | None":
        """Whole units trade labels. None if there are too few of them for a test."""
        if not all(are_known(units[side]) for side in (sample.attack, ~sample.attack)):
            return None
        sample, units = sample[units != UNKNOWN], units[units != UNKNOWN]
        unit = pd.factorize(units * np.uint64(2) + sample.attack)[0]
        attack = np.bincount(unit, sample.attack) > 0
        sides = [draw_at_most(np.flatnonzero(side), MOST_UNITS, rng) for side in (attack, ~attack)]
        fewer, more = sorted(map(len, sides))
        if fewer < FEWEST_UNITS or math.comb(fewer + more, fewer) < FEWEST_LABELLINGS:
            return None
        # A small unit's shares are noisier than a large one's. Capping both classes evens that out.
        cap = min(np.quantile(np.bincount(unit)[sides[0]], 0.75), 4 * MOST_ROWS / (fewer + more))
        rows = _first_of_each(unit, max(1, cap), rng)
        rows = rows[np.isin(unit[rows], np.concatenate(sides))]
        kept, unit = np.unique(unit[rows], return_inverse=True)
        return cls(sample[rows], unit, attack[kept], np.zeros(len(kept), np.intp))

    @classmethod
    def within(
        cls, sample: Sample, groups: GroupHashes, rng: np.random.Generator
    ) -> "Design | None":
        """Rows trade labels within their group. None unless most of the attack's have both labels.

        Labels drawn by group never mix within one, so there the group itself explains nothing.
        """
        of_attack = np.setdiff1d(groups[sample.attack], [UNKNOWN])
        shared = np.intersect1d(of_attack, groups[~sample.attack])
        if len(shared) < FEWEST_UNITS or 2 * len(shared) < len(of_attack):
            return None
        block = pd.Index(rng.permutation(shared)[:MOST_UNITS]).get_indexer(groups)
        sample, block = sample[block >= 0], block[block >= 0]
        rows = _first_of_each(2 * block + sample.attack, max(1, MOST_UNITS // len(shared)), rng)
        rows = rows[np.argsort(block[rows], kind="stable")]
        return cls(sample[rows], np.arange(len(rows)), sample.attack[rows], block[rows])

    def means(self, values: NDArray[np.generic]) -> NDArray[np.float32]:
        """Units x columns, from rows x columns."""
        order, sizes = np.argsort(self.unit, kind="stable"), np.bincount(self.unit)
        sums = np.add.reduceat(values[order], np.cumsum(sizes) - sizes, dtype=np.float32)
        return np.divide(sums, sizes[:, None], dtype=np.float32)

    def labellings(self, shuffles: int, rng: np.random.Generator) -> NDArray[np.float32]:
        """The true labels, and then the shuffled ones."""
        labels = np.tile(self.attack, (1 + shuffles, 1)).astype(np.float32)
        for block in np.split(labels[1:], np.flatnonzero(np.diff(self.block)) + 1, axis=1):
            rng.permuted(block, axis=1, out=block)
        return labels

    def contrasts(
        self, columns: NDArray[np.float32], labels: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Labellings x columns: how far the attack's units lie from the rest, in SDs."""
        starts, sizes = np.unique(self.block, return_index=True, return_counts=True)[1:]
        centres = np.add.reduceat(columns, starts) / sizes[:, None].astype(np.float32)
        centred = columns - np.repeat(centres, sizes, axis=0)
        spread = centred.std(axis=0)
        return np.abs(labels @ (centred / np.where(spread > 1e-6, spread, np.float32(np.inf))))


def adjusted_p(statistics: NDArray[np.floating]) -> NDArray[np.float64]:
    """Westfall and Young's p for each column, from labellings x columns with the true labels first.

    It is the share of labellings whose best column does as well, so it allows for all columns.
    """
    best = np.sort(statistics.max(axis=1, initial=0))
    return 1 - np.searchsorted(best, statistics[0] * (1 - 1e-5) - 1e-12) / len(best)


def _first_of_each(unit: RowIndices, most: float, rng: np.random.Generator) -> RowIndices:
    """At most this many random rows of each unit."""
    order = rng.permutation(len(unit))
    return np.sort(order[pd.Series(unit[order]).groupby(unit[order]).cumcount().to_numpy() < most])
