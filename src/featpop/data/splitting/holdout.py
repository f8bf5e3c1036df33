"""Holding rows out of training once, to set a threshold or to test on.

Whole groups and periods are held out where possible, since rows within one are too much alike.
"""

import numpy as np

from featpop.arrays import Mask, RowIndices, Times
from featpop.data.splitting.groups import PAUSE, UNKNOWN, GroupHashes, are_known
from featpop.data.splitting.samples import Sample

GAP = 0.2
"""The share of a test period, from its start, that is left out between training and test."""
FEWEST_TO_SPARE, PERIOD = 6, 600
"""It takes this many groups, or periods of up to this many seconds, to hold some of them out."""
MANY_GROUPS = 10
"""If fewer groups than this hold most rows, hold out periods first: training needs each group."""


def halves(
    rows: RowIndices, groups: GroupHashes, times: Times, enough: int, rng: np.random.Generator
) -> tuple[RowIndices, RowIndices, str]:
    """Of these rows: those to learn from and to test on, in random order, and the kind of split.

    The test rows are later and of other groups, or else one of the two, or else any: the first of
    these that leaves `enough` rows on both sides. `groups` and `times` cover all rows.
    """
    rows = rng.permutation(rows)
    times, groups = times[rows], groups[rows]
    at_random, ways = np.arange(len(rows)) < len(rows) // 2, {}
    if are_known(times):
        middle, after_gap = np.nanquantile(times, [0.5, 0.5 + GAP / 2])
        ways["time"] = times <= middle, times > after_gap
    if are_known(groups):
        distinct = rng.permutation(np.unique(groups))
        learns = np.isin(groups, distinct[: len(distinct) // 2])
        both = {"both": (ways["time"][0] & learns, ways["time"][1] & ~learns)} if ways else {}
        ways = both | ways | {"groups": (learns, ~learns)}
    for kind, (learns, tests) in ways.items():
        if min(learns.sum(), tests.sum()) >= enough:
            return rows[learns], rows[tests], kind
    return rows[at_random], rows[~at_random], "rows"


def calibration_units(
    groups: GroupHashes, times: Times, enough: float, rng: np.random.Generator
) -> tuple[Mask, str] | None:
    """A mask that holds out a third of the groups or periods, and a phrase that says which.

    Periods come first where a few groups hold most rows. None if there are too few of either, or
    if they have not `enough` rows.
    """
    known = times[~np.isnan(times)]
    period = np.clip(np.ptp(known) / (2 * FEWEST_TO_SPARE), PAUSE, PERIOD) if len(known) else PERIOD
    ways = [
        (groups, "of groups "),
        (np.nan_to_num(times // period + 1).astype(np.uint64), "of periods "),
    ]
    shares = np.unique(groups, return_counts=True)[1] / len(groups)
    for units, words in ways if MANY_GROUPS * (shares @ shares) < 1 else ways[::-1]:
        distinct, sizes = np.unique(units[units != UNKNOWN], return_counts=True)
        if len(distinct) >= FEWEST_TO_SPARE and are_known(units):
            # A unit with most of the rows has to train. Small ones are added as needed.
            order = rng.permutation(np.flatnonzero(2 * sizes < sizes.sum()))
            rows = np.cumsum(sizes[order])
            wanted = (np.arange(len(order)) < len(distinct) // 3) | (rows <= sizes.sum() / 4)
            spare = np.isin(units, distinct[order[wanted & (rows <= 0.6 * sizes.sum())]])
            if spare.sum() >= enough:
                return spare, words
    return None


def distinct_third(sample: Sample, false_alarms: float, rng: np.random.Generator) -> Mask:
    """A third of the distinct normal rows, with all their duplicates.

    A row with more copies than the allowed false alarms is picked last, so it stays in training.
    """
    distinct, copies = np.unique(sample.hashes[~sample.attack], return_counts=True)
    order = np.argsort(rng.random(len(distinct)) + (copies > max(1, false_alarms * copies.sum())))
    return np.isin(sample.hashes, distinct[order[: max(1, len(distinct) // 3)]])
