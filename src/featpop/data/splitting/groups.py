"""Rows that are not independent: those of one group, such as a pair of hosts, or of one episode."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featpop.arrays import Times
from featpop.io.cells import category_names

GroupHashes = NDArray[np.uint64]
"""Each row's group or episode, or `UNKNOWN`."""
UNKNOWN = 0

PAUSE = 60
"""Seconds without an attack's rows, after which a new episode of it may start."""


def group_hashes(columns: Sequence[pa.Array]) -> GroupHashes:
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


def episode_numbers(times: Times, attack: NDArray[np.bool_], all_of_attack: Times) -> GroupHashes:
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
