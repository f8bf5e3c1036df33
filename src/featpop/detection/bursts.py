"""Find alerts: the bursts of one host's flagged flows that false alarms cannot explain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from featpop.arrays import Mask, RowIndices, Times
from featpop.data.splitting.groups import UNKNOWN, GroupHashes

PAUSE_SECONDS = 10
"""A host's burst is over when it has had no flagged flow for longer than this."""
LOOKBACK_SECONDS = 60
"""A host's unflagged flows in this time before a burst count towards the burst's traffic too."""
MIN_FLAGGED_FLOWS = 10
"""The fewest flagged flows that make an alert."""
MAX_CHANCE = 1e-9
"""A burst is an alert only if false alarms alone reach its size with at most this probability."""


@dataclass(frozen=True)
class Burst:
    """A run of one host's flagged flows without a pause."""

    host: int
    """The hash of the host's address."""
    rows: RowIndices
    """The row indices of the flagged flows, in order of time."""
    n_flows: int
    """The number of the host's flows during the burst, and of its unflagged ones just before."""
    start: float
    """The time of the first flagged flow."""
    end: float
    """The time of the last flagged flow."""


def alerts(times: Times, hosts: GroupHashes, flagged: Mask, false_alarms: float) -> list[Burst]:
    """Return the bursts that are alerts, in order of their start.

    `hosts` has a row for each flow, with the hashes of its one or two hosts. A flow counts for both
    of its hosts, since sensors differ in which they put first. It then goes to the host with more
    alarms, so a scan raises one alert for the scanner and none for each target.
    """

    def is_alert(n_alarms: int, n_flows: int) -> bool:
        """Return whether so many alarms among so many flows pass the binomial test."""
        return (
            n_alarms >= MIN_FLAGGED_FLOWS
            and betainc(n_alarms, n_flows - n_alarms + 1, false_alarms) <= MAX_CHANCE
        )

    def precedence(burst: Burst) -> tuple[int, int, int]:
        """Rank a burst by its host's alarms around that time, its size, and its flows as source."""
        is_near = np.abs(times[alarms_by_host[burst.host]] - burst.start) < 10 * LOOKBACK_SECONDS
        return int(is_near.sum()), len(burst.rows), int((hosts[burst.rows, 0] == burst.host).sum())

    alarms_by_host: dict[int, RowIndices] = {}
    significant_bursts = []
    for host, rows in _rows_by_host(times, hosts, flagged):
        alarms_by_host[host] = rows[flagged[rows]]
        significant_bursts += [
            burst
            for burst in _bursts_of_host(host, rows, times, flagged)
            if is_alert(len(burst.rows), burst.n_flows)
        ]
    is_claimed = np.zeros(len(times), bool)
    alert_bursts = []
    for burst in sorted(significant_bursts, key=precedence, reverse=True):
        if is_alert(int((~is_claimed[burst.rows]).sum()), burst.n_flows):
            is_claimed[burst.rows] = True
            alert_bursts.append(burst)
    return sorted(alert_bursts, key=lambda burst: (burst.start, burst.host))


def _rows_by_host(
    times: Times, hosts: GroupHashes, flagged: Mask
) -> Iterator[tuple[int, RowIndices]]:
    """Return each host that has enough flagged flows, with the rows of its flows in time order."""
    flagged_hosts, counts = np.unique(hosts[flagged], return_counts=True)
    has_enough = (counts >= MIN_FLAGGED_FLOWS) & (flagged_hosts != UNKNOWN)
    is_counted = np.isin(hosts, flagged_hosts[has_enough])
    is_counted[:, 1:] &= hosts[:, 1:] != hosts[:, :1]  # A flow from a host to itself counts once.
    rows, ends = np.nonzero(is_counted & ~np.isnan(times)[:, None])
    row_hosts = hosts[rows, ends]
    order = np.lexsort((times[rows], row_hosts))
    distinct_hosts, starts = np.unique(row_hosts[order], return_index=True)
    return zip(distinct_hosts.tolist(), np.split(rows[order], starts[1:]), strict=False)


def _bursts_of_host(
    host: int, rows: RowIndices, times: Times, flagged: NDArray[np.bool_]
) -> Iterator[Burst]:
    """Yield a host's bursts that have enough flagged flows. `rows` are its flows in time order."""
    alarms = rows[flagged[rows]]
    host_times = times[rows]
    bounds = np.array([0, *np.flatnonzero(np.diff(times[alarms]) > PAUSE_SECONDS) + 1, len(alarms)])
    for i in np.flatnonzero(np.diff(bounds) >= MIN_FLAGGED_FLOWS):
        burst_rows = alarms[bounds[i] : bounds[i + 1]]
        start, end = times[burst_rows[[0, -1]]].tolist()
        first = np.searchsorted(host_times, start)
        rows_before = rows[np.searchsorted(host_times, start - LOOKBACK_SECONDS) : first]
        n_during = np.searchsorted(host_times, end, "right") - first
        yield Burst(host, burst_rows, int(n_during + (~flagged[rows_before]).sum()), start, end)
