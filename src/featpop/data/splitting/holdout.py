"""Hold some rows out of training once, as a calibration set or as test rows.

Whole groups or periods are held out where possible, since the rows within one are too much alike.
"""

from typing import NamedTuple

import numpy as np

from featpop.arrays import Mask, RowIndices, Times
from featpop.data.splitting.groups import PAUSE_SECONDS, UNKNOWN, GroupHashes, are_known
from featpop.data.splitting.samples import Sample

GAP_SHARE = 0.2
"""The share at the start of a test period that is left unused, to separate it from training."""
MIN_UNITS = 6
"""A calibration set is made of whole groups or periods only if there are at least this many."""
MAX_PERIOD_SECONDS = 600
"""The greatest length of the periods from which a calibration set is made."""
MANY_GROUPS = 10
"""If fewer groups than this hold most rows, training needs each, so periods are held out first."""
CALIBRATION_FOLDS = 3
"""The number of folds that are held out in turn, so that all normal rows can set a threshold."""
ALWAYS_TRAINS = -1
"""The calibration fold of a row that is never held out."""


def halves(
    rows: RowIndices, groups: GroupHashes, times: Times, min_rows: int, rng: np.random.Generator
) -> tuple[RowIndices, RowIndices, str]:
    """Divide rows into training rows and test rows, by the strictest split that they allow.

    The kinds of split are tried in the order below, and the first that gives `min_rows` training
    rows and `min_rows` test rows is used. Some kinds leave rows unused.

    1. `both`: the test rows are later than the training rows, and also of other groups.
    2. `time`: the earlier half of the rows trains. The later half tests, after a gap.
    3. `groups`: a random half of the groups trains, and the other half tests.
    4. `rows`: a random half of the rows trains. This is the last resort, whatever `min_rows` is.

    Parameters
    ----------
    rows : ndarray of int
        The row indices to divide.
    groups : ndarray of uint64
        The group of every row, or 0 where it is unknown. `rows` indexes this array.
    times : ndarray of float
        The time of every row in seconds, or NaN where it is unknown. `rows` indexes this array.
    min_rows : int
        The least number of training rows, and of test rows.
    rng : numpy.random.Generator
        The source of the random choices.

    Returns
    -------
    training_rows : ndarray of int
        The row indices to train on, in random order.
    test_rows : ndarray of int
        The row indices to test on, in random order.
    kind : {"both", "time", "groups", "rows"}
        The kind of split that was used.

    Examples
    --------
    With times but no groups, the later rows test. Row 5 falls into the gap.

    >>> rows, no_groups, times = np.arange(10), np.zeros(10, np.uint64), np.arange(10.0)
    >>> train, test, kind = halves(rows, no_groups, times, 3, np.random.default_rng(0))
    >>> sorted(train.tolist()), sorted(test.tolist()), kind
    ([0, 1, 2, 3, 4], [6, 7, 8, 9], 'time')
    """
    rows = rng.permutation(rows)
    masks_by_kind = _possible_halves(groups[rows], times[rows], rng)
    for kind, (trains, tests) in masks_by_kind.items():
        if min(trains.sum(), tests.sum()) >= min_rows:
            return rows[trains], rows[tests], kind
    in_first_half = np.arange(len(rows)) < len(rows) // 2
    return rows[in_first_half], rows[~in_first_half], "rows"


def _possible_halves(
    groups: GroupHashes, times: Times, rng: np.random.Generator
) -> dict[str, tuple[Mask, Mask]]:
    """Return the training and test masks of each possible kind of split, the strictest first."""
    masks_by_kind = {}
    if are_known(times):
        middle, end_of_gap = np.nanquantile(times, [0.5, 0.5 + GAP_SHARE / 2])
        masks_by_kind["time"] = (times <= middle, times > end_of_gap)
    if are_known(groups):
        shuffled_groups = rng.permutation(np.unique(groups))
        in_training_group = np.isin(groups, shuffled_groups[: len(shuffled_groups) // 2])
        masks_by_kind["groups"] = (in_training_group, ~in_training_group)
        if "time" in masks_by_kind:
            is_early, is_late = masks_by_kind["time"]
            both = (is_early & in_training_group, is_late & ~in_training_group)
            masks_by_kind = {"both": both} | masks_by_kind
    return masks_by_kind


def calibration_units(
    groups: GroupHashes, times: Times, min_rows: float, rng: np.random.Generator
) -> tuple[Mask, str] | None:
    """Choose about a third of the groups, or of the periods of time, as the calibration set.

    Groups are tried first, unless a few groups hold most rows. Either kind of unit can be used only
    if most rows have one, and if there are at least `MIN_UNITS` of them.

    Parameters
    ----------
    groups : ndarray of uint64
        The group of each normal row, or 0 where it is unknown.
    times : ndarray of float
        The time of each normal row in seconds, or NaN where it is unknown.
    min_rows : float
        The least number of rows that the calibration set must have.
    rng : numpy.random.Generator
        The source of the random choice.

    Returns
    -------
    tuple of (ndarray of bool, str), or None
        The mask of the calibration set, and the phrase `"of groups "` or `"of periods "` for the
        sentence that describes a threshold. None if neither groups nor periods give `min_rows`.

    Examples
    --------
    Twelve groups have five rows each, and four whole groups are held out.

    >>> groups, no_times = np.repeat(np.arange(1, 13, dtype=np.uint64), 5), np.full(60, np.nan)
    >>> held_out, phrase = calibration_units(groups, no_times, 10, np.random.default_rng(0))
    >>> int(held_out.sum()), len(set(groups[held_out])), phrase
    (20, 4, 'of groups ')
    """
    options = [(groups, "of groups "), (_period_numbers(times), "of periods ")]
    if not _has_many_groups(groups):
        options.reverse()
    for units, phrase in options:
        held_out = _third_of_units(units, rng)
        if held_out is not None and held_out.sum() >= min_rows:
            return held_out, phrase
    return None


def _period_numbers(times: Times) -> GroupHashes:
    """Cut time into periods of equal length, and return each row's period or `UNKNOWN`."""
    known_times = times[~np.isnan(times)]
    period_seconds: float = MAX_PERIOD_SECONDS
    if len(known_times):
        ideal_seconds = np.ptp(known_times) / (2 * MIN_UNITS)
        period_seconds = np.clip(ideal_seconds, PAUSE_SECONDS, MAX_PERIOD_SECONDS)
    return np.nan_to_num(times // period_seconds + 1).astype(np.uint64)


def _has_many_groups(groups: GroupHashes) -> bool:
    """Return True if the rows are spread more widely than over `MANY_GROUPS` equal groups."""
    shares = np.unique(groups, return_counts=True)[1] / len(groups)
    chance_of_same_group = shares @ shares
    return bool(MANY_GROUPS * chance_of_same_group < 1)


def _third_of_units(units: GroupHashes, rng: np.random.Generator) -> Mask | None:
    """Return a mask of the rows of a random third of the units, or None if too few are known."""
    distinct_units, sizes = np.unique(units[units != UNKNOWN], return_counts=True)
    if len(distinct_units) < MIN_UNITS or not are_known(units):
        return None
    total_rows = sizes.sum()
    # A unit with half of the rows or more has to stay in training.
    order = rng.permutation(np.flatnonzero(2 * sizes < total_rows))
    cumulative_rows = np.cumsum(sizes[order])
    in_first_third = np.arange(len(order)) < len(distinct_units) // 3
    # If those units are small, more are added as long as a quarter of the rows is not exceeded.
    is_wanted = in_first_third | (cumulative_rows <= total_rows / 4)
    leaves_enough_to_train = cumulative_rows <= 0.6 * total_rows
    return np.isin(units, distinct_units[order[is_wanted & leaves_enough_to_train]])


class CalibrationFolds(NamedTuple):
    """The folds of a sample that are held out in turn, so that all normal rows can calibrate."""

    folds: RowIndices
    """The fold of each row, or `ALWAYS_TRAINS`."""
    units: GroupHashes
    """Equal for rows that must be held out together, and `UNKNOWN` for those that always train."""
    unit_name: str
    """What most units are: "groups", "periods" or "distinct rows"."""


def calibration_folds(
    sample: Sample, times: Times, false_alarms: float, rng: np.random.Generator
) -> CalibrationFolds:
    """Divide the normal rows into folds of about equal size.

    The folds consist of whole groups or periods where possible. Any other normal row shares its
    fold with all its copies, even those that are labelled as attacks. If those copies alone would
    exceed the rate `false_alarms`, they always train, as the remaining attack rows do.
    """
    is_normal = ~sample.attack
    units = np.full(len(is_normal), UNKNOWN, np.uint64)
    units[is_normal], unit_name = _units_to_hold_out(sample.groups[is_normal], times[is_normal])

    lacks_unit = units == UNKNOWN
    hashes, copies = np.unique(sample.hashes[is_normal & lacks_unit], return_counts=True)
    is_rare = copies <= max(1, false_alarms * is_normal.sum())
    is_rare_copy = lacks_unit & np.isin(sample.hashes, hashes[is_rare])
    # A row of zeros has the hash 0, which must not be taken for `UNKNOWN`.
    units[is_rare_copy] = np.maximum(sample.hashes[is_rare_copy], 1)

    folds = np.full(len(units), ALWAYS_TRAINS)
    folds[units != UNKNOWN] = _even_folds(units[units != UNKNOWN], rng)
    return CalibrationFolds(folds, units, unit_name)


def _units_to_hold_out(groups: GroupHashes, times: Times) -> tuple[GroupHashes, str]:
    """Return each row's group or period, whichever can be held out, and the name of those units.

    A unit with half of the rows or more is too large to hold out, so its rows get `UNKNOWN`.
    """
    options = [(groups, "groups"), (_period_numbers(times), "periods")]
    if not _has_many_groups(groups):
        options.reverse()
    for units, name in options:
        distinct_units, sizes = np.unique(units[units != UNKNOWN], return_counts=True)
        if len(distinct_units) >= MIN_UNITS and are_known(units):
            is_too_large = np.isin(units, distinct_units[2 * sizes >= sizes.sum()])
            return np.where(is_too_large, np.uint64(UNKNOWN), units), name
    return np.full(len(groups), UNKNOWN, np.uint64), "distinct rows"


def _even_folds(units: GroupHashes, rng: np.random.Generator) -> RowIndices:
    """Return a fold for each row, by lining up the units at random and cutting the line evenly."""
    _, unit_of_row, sizes = np.unique(units, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    middles = np.empty(len(sizes), np.intp)
    middles[order] = np.cumsum(sizes[order]) - (sizes[order] + 1) // 2
    return CALIBRATION_FOLDS * middles[unit_of_row] // len(units)
