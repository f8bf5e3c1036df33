"""Identify the rows that are not independent: those of one group, and those of one episode."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featpop.arrays import Times
from featpop.io.cells import category_names

GroupHashes = NDArray[np.uint64]
"""A number for each row that identifies its group or episode, or `UNKNOWN` if it has none."""
UNKNOWN = 0

PAUSE_SECONDS = 60
"""If an attack has no rows for longer than this, a new episode of it may start."""


def group_hashes(columns: Sequence[pa.Array]) -> GroupHashes:
    """Return a hash of each row's cells in these columns, or `UNKNOWN` if all of them are empty.

    The hash ignores letter case and the order of the cells, so a reply falls into the same pair of
    hosts as its request.
    """
    row_hashes = np.zeros(len(columns[0]), np.uint64)
    for cells in columns:
        encoded = cells.dictionary_encode(null_encoding="encode")
        cell_hashes = [_cell_hash(name) for name in category_names(encoded.dictionary).to_pylist()]
        row_hashes += np.array(cell_hashes, np.uint64)[np.asarray(encoded.indices)]
    return row_hashes


def _cell_hash(cell: str) -> int:
    if not cell:
        return UNKNOWN
    return int.from_bytes(hashlib.blake2b(cell.lower().encode(), digest_size=8).digest())


def are_known(units: NDArray[Any]) -> bool:
    """Return True if more than half of these groups, episodes or times are known.

    An unknown time is NaN, and an unknown group or episode is `UNKNOWN`.
    """
    is_known = ~np.isnan(units) if units.dtype.kind == "f" else units != UNKNOWN
    return bool(2 * np.count_nonzero(is_known) > len(units))


def episode_bounds(attack_times: Times, normal_times: Times) -> tuple[Times, Times]:
    """Return the start times and the end times of an attack's episodes.

    An episode ends with a pause of over `PAUSE_SECONDS` during which normal traffic goes on. A
    pause in all traffic does not end it, since the label may then apply to the whole period.

    >>> episode_bounds(np.array([0, 30, 500, 900.0]), np.array([10, 200.0]))
    (array([  0., 500.]), array([ 30., 900.]))
    """
    attack_times = np.sort(attack_times[~np.isnan(attack_times)])
    if not len(attack_times):
        return attack_times, attack_times
    normal_times = np.sort(normal_times)
    # Each of these arrays has one entry for each pause between two successive attack rows.
    normal_rows_by_start = np.searchsorted(normal_times, attack_times[:-1], "right")
    normal_rows_by_end = np.searchsorted(normal_times, attack_times[1:], "left")
    has_normal_traffic = normal_rows_by_end > normal_rows_by_start
    is_long = np.diff(attack_times) > PAUSE_SECONDS

    rows_before_pause = np.flatnonzero(is_long & has_normal_traffic)
    first_rows = [0, *(rows_before_pause + 1)]
    last_rows = [*rows_before_pause, -1]
    return attack_times[first_rows], attack_times[last_rows]


def episode_numbers(
    times: Times, attack: NDArray[np.bool_], all_attack_times: Times
) -> GroupHashes:
    """Return the number of each attack row's episode, and of each normal row's period.

    The periods are as long as the median episode, and at least `PAUSE_SECONDS`. Both are counted
    from 1, and a row without a time gets `UNKNOWN`.

    `times` and `attack` describe the rows to number, which may be a sample. `all_attack_times` has
    the times of all rows of the attack, because the pauses within a sample are too long.
    """
    starts, ends = episode_bounds(all_attack_times, times[~attack])
    if not len(starts):
        return np.zeros(len(times), np.uint64)
    period_seconds = max(PAUSE_SECONDS, np.median(ends - starts))
    episodes = np.searchsorted(starts, times, "right")
    periods = (times - np.nanmin(times)) // period_seconds + 1
    numbers = np.where(attack, episodes, periods)
    return np.where(np.isnan(times), UNKNOWN, numbers).astype(np.uint64)
