"""Rows that are not independent: those of one group, such as a pair of hosts, or of one episode."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featpop.io.cells import category_names

Units = NDArray[np.uint64]
"""Each row's group or episode, or `UNKNOWN`."""
Times = NDArray[np.float64]
UNKNOWN = 0

PAUSE = 60
"""Seconds without an attack's rows, after which a new episode of it may start."""
FEWEST_TO_SPARE, PERIOD = 6, 600
"""It takes this many groups, or periods of up to this many seconds, to hold some of them out."""
MANY_GROUPS = 10
"""Where most rows come from fewer, each is a kind of traffic that a model must get to see."""


def group_hashes(columns: Sequence[pa.Array]) -> Units:
    """Equal for rows with the same values in any order, so a reply is in its request's pair."""
    total = np.zeros(len(columns[0]), np.uint64)
    for cells in columns:
        coded = cells.dictionary_encode(null_encoding="encode")
        hashes = [_hash(name) for name in category_names(coded.dictionary).to_pylist()]
        total += np.array(hashes, np.uint64)[np.asarray(coded.indices)]
    return total


def _hash(name: str) -> int:
    digest = hashlib.blake2b(name.lower().encode(), digest_size=8).digest()
    return int.from_bytes(digest) if name else UNKNOWN


def are_known(units: NDArray[Any]) -> bool:
    """Whether most of these rows have a group, an episode or a time."""
    known = ~np.isnan(units) if units.dtype.kind == "f" else units != UNKNOWN
    return bool(2 * np.count_nonzero(known) > len(units))


def episodes(attack: Times, normal: Times) -> tuple[Times, Times]:
    """When each episode of an attack starts and ends.

    An episode ends with a pause during which normal traffic goes on. A pause in all traffic shows
    nothing, since the label may then be one of the whole period.

    >>> episodes(np.array([0, 30, 500, 900.0]), np.array([10, 200.0]))
    (array([  0., 500.]), array([ 30., 900.]))
    """
    attack, normal = np.sort(attack[~np.isnan(attack)]), np.sort(normal)
    between = np.searchsorted(normal, attack[1:], "left") > np.searchsorted(
        normal, attack[:-1], "right"
    )
    breaks = np.flatnonzero((np.diff(attack) > PAUSE) & between)
    return (attack[[0, *breaks + 1]], attack[[*breaks, -1]]) if len(attack) else (attack, attack)


def episode_numbers(times: Times, attack: NDArray[np.bool_], all_of_attack: Times) -> Units:
    """Attack rows get their episode's number, and normal rows that of a period about as long.

    `all_of_attack` has the times of all its rows, since pauses among only some of them are longer.
    """
    starts, ends = episodes(all_of_attack, times[~attack])
    if not len(starts):
        return np.zeros(len(times), np.uint64)
    period = max(PAUSE, np.median(ends - starts))
    numbers = np.where(
        attack, np.searchsorted(starts, times, "right"), (times - np.nanmin(times)) // period + 1
    )
    return np.where(np.isnan(times), UNKNOWN, numbers).astype(np.uint64)


def spare_units(
    groups: Units, times: Times, enough: float, rng: np.random.Generator
) -> tuple[NDArray[np.bool_], str] | None:
    """The rows of a third of the groups, or else of the periods, and the words for them.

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
