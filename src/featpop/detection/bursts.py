"""From flagged flows to alerts: a host's burst of them that false alarms do not explain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from featpop.arrays import Mask, RowIndices, Times
from featpop.data.splitting.groups import UNKNOWN, GroupHashes

PAUSE = 10
"""Seconds without a flagged flow of the host, after which its burst is over."""
BEFORE = 60
"""The host's flows of so many seconds before a burst count as its traffic too."""
FEWEST, CHANCE = 10, 1e-9
"""An alert needs so many flagged flows, and false alarms alone must reach as many this seldom."""


@dataclass(frozen=True)
class Burst:
    host: int
    rows: RowIndices
    """Its flagged flows, by time."""
    flows: int
    """All flows of the host in that time."""
    start: float
    end: float


def alerts(times: Times, hosts: GroupHashes, flagged: Mask, false_alarms: float) -> list[Burst]:
    """The bursts that are alerts, by their start. `hosts` is rows x ends.

    A flow counts for both of its hosts, since sensors differ in which they put first. It then goes
    to the busier one, so one scan raises an alert for the scanner and none for each target.
    """

    def is_alert(alarms: int, flows: int) -> bool:
        return alarms >= FEWEST and betainc(alarms, flows - alarms + 1, false_alarms) <= CHANCE

    def precedence(burst: Burst) -> tuple[int, int, int]:
        """The host with more alarms around that time, or else the source."""
        near = np.abs(times[alarms_of[burst.host]] - burst.start) < 10 * BEFORE
        return int(near.sum()), len(burst.rows), int((hosts[burst.rows, 0] == burst.host).sum())

    alarms_of: dict[int, RowIndices] = {}
    candidates = []
    for host, rows in _by_host(times, hosts, flagged):
        alarms_of[host] = rows[flagged[rows]]
        candidates += [
            b for b in _bursts(host, rows, times, flagged) if is_alert(len(b.rows), b.flows)
        ]
    taken, found = np.zeros(len(times), bool), []
    for burst in sorted(candidates, key=precedence, reverse=True):
        if is_alert(int((~taken[burst.rows]).sum()), burst.flows):
            taken[burst.rows] = True
            found.append(burst)
    return sorted(found, key=lambda burst: (burst.start, burst.host))


def _by_host(times: Times, hosts: GroupHashes, flagged: Mask) -> Iterator[tuple[int, RowIndices]]:
    """Each host with enough flagged flows, and all its flows by time."""
    names, counts = np.unique(hosts[flagged], return_counts=True)
    counted = np.isin(hosts, names[(counts >= FEWEST) & (names != UNKNOWN)])
    counted[:, 1:] &= hosts[:, 1:] != hosts[:, :1]
    rows, ends = np.nonzero(counted & ~np.isnan(times)[:, None])
    order = np.lexsort((times[rows], host := hosts[rows, ends]))
    names, starts = np.unique(host[order], return_index=True)
    return zip(names.tolist(), np.split(rows[order], starts[1:]), strict=False)


def _bursts(
    host: int, rows: RowIndices, times: Times, flagged: NDArray[np.bool_]
) -> Iterator[Burst]:
    alarms, own = rows[flagged[rows]], times[rows]
    ends = np.array([0, *np.flatnonzero(np.diff(times[alarms]) > PAUSE) + 1, len(alarms)])
    for at in np.flatnonzero(np.diff(ends) >= FEWEST):
        run = alarms[ends[at] : ends[at + 1]]
        start, end = times[run[[0, -1]]].tolist()
        before = rows[np.searchsorted(own, start - BEFORE) : np.searchsorted(own, start)]
        during = np.searchsorted(own, end, "right") - np.searchsorted(own, start)
        yield Burst(host, run, int(during + (~flagged[before]).sum()), start, end)
