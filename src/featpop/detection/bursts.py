"""Find alerts: the hosts that have more flagged flows than false alarms can explain.

Each host collects flagged flows until they are too many for one of the `WINDOW_SECONDS`. That
starts a burst, which takes in the host's later flagged flows until they pause.
"""

import math
from bisect import bisect_left
from collections import Counter, OrderedDict, deque
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln

from featpop.arrays import Mask, Times
from featpop.data.splitting.groups import UNKNOWN, GroupHashes
from featpop.io.times import SECONDS_PER_DAY

SOURCE = "source"
TARGET = "target"

HOUR = 3600
WINDOW_SECONDS = (10, 60, 600, HOUR, SECONDS_PER_DAY)
"""Each window covers the present and the previous period of this length."""
MIN_FLAGGED_FLOWS = 10
"""The fewest flagged flows that make an alert. For a target, they must have as many sources."""
MAX_CHANCE = 1e-9
"""A burst starts only if false alarms alone reach its size with at most this probability."""
HOST_RATE_SHAPE = 0.5
"""False alarms cluster, so a harmless host's own rate follows a beta distribution of this shape."""
MIN_CONCENTRATION = 50
"""The least sum of that distribution's two parameters. A high mean rate thus varies less."""

MIN_PAUSE_SECONDS = 10
PAUSE_FACTOR = 3
"""A burst ends at a pause that is this many times as long as its longest gap so far."""
REPORT_SECONDS = 240
"""On a pipe, a burst that has lasted this long is reported even though it goes on."""
REMINDER_SECONDS = 12 * HOUR
"""A burst that goes on gets another alert after this time."""
SURGE_FLOWS = 30
SURGE_FACTOR = 30
"""Once a day, a burst also gets another alert if `SURGE_FLOWS` come this many times as fast."""
MAX_DAILY_ALERTS = 24
"""The most alerts on one host within a day."""
MAX_ALIKE_ALERTS = 4
"""The most of those that have the same attack type, peers and ports."""
ON_TIME_SECONDS = 30
"""A flow is on time if its stamp is within this many seconds of the log's clock."""

MAX_COUNTED = 100_000
"""The most hosts that a window's period counts. A period with more hosts ends early."""
MAX_HELD_FLOWS = 200_000
"""The most flagged flows in memory. Beyond this, the hosts that were quiet longest are dropped."""
MAX_HELD_PER_HOST = 1000
MAX_PEERS = 10_000
"""The most distinct peers, and distinct ports, that one alert counts."""
MAX_LISTED = 5
"""The largest number of peers, of ports, and of row numbers that an alert lists."""


class Alarm(NamedTuple):
    """What an alert can tell about one flagged flow."""

    row: int = 0
    score: float = 0.0
    attack_type: str = ""
    addresses: tuple[str, ...] = ()
    port: str = ""
    details: Any = None
    """Whatever else the caller wants to get back with an alert."""


class Sighting(NamedTuple):
    """A flagged flow, as one of its two hosts sees it."""

    clock: float
    """The log's clock when the flow arrived."""
    time: float
    """The flow's own stamp."""
    side: int
    """0 if the host is the flow's first, and 1 if it is the second."""
    peer: int
    alarm: Alarm

    @property
    def moment(self) -> float:
        """Return the flow's own stamp, or the log's clock if the stamp lies in the future."""
        return self.clock if self.time > self.clock + ON_TIME_SECONDS else self.time


@dataclass(eq=False)
class Alert:
    """A summary of one host's flagged flows, whose size does not depend on their number."""

    host: int
    """The hash of the host's address."""
    role: str
    first: Sighting
    last: Sighting
    strongest: Sighting
    """The flow with the highest score."""
    n_flagged: int = 0
    n_unflagged: int = 0
    rows: list[int] = field(default_factory=list)
    attack_types: Counter[str] = field(default_factory=Counter)
    ports: Counter[str] = field(default_factory=Counter)
    peers: Counter[tuple[int, str]] = field(default_factory=Counter)
    """The flagged flows by the hash and the address of the host at their other end."""

    def add(self, sighting: Sighting) -> None:
        """Count a flagged flow. A late or misdated one does not stretch the alert's times."""
        alarm = sighting.alarm
        self.n_flagged += 1
        self.attack_types[alarm.attack_type] += 1
        if len(self.rows) < MAX_LISTED:
            self.rows.append(alarm.row)
        if alarm.score > self.strongest.alarm.score:
            self.strongest = sighting
        self.first = min(self.first, sighting, key=lambda flow: (not _is_on_time(flow), flow.time))
        self.last = max(self.last, sighting, key=lambda flow: (_is_on_time(flow), flow.time))
        if alarm.port and (len(self.ports) < MAX_PEERS or alarm.port in self.ports):
            self.ports[alarm.port] += 1
        peer = (sighting.peer, alarm.addresses[1 - sighting.side] if alarm.addresses[1:] else "")
        if sighting.peer != UNKNOWN and (len(self.peers) < MAX_PEERS or peer in self.peers):
            self.peers[peer] += 1


def _is_on_time(sighting: Sighting) -> bool:
    return abs(sighting.time - sighting.clock) <= ON_TIME_SECONDS


class _Window:
    """Counts each host's flows in the present and the previous period of one length."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds
        self.start = -math.inf
        self._present_start = -math.inf
        self._present: Counter[int] = Counter()
        self._previous: Counter[int] = Counter()

    def add(self, hosts: list[int], clock: float) -> None:
        """Count a flow for each of these hosts, after starting a new period if one is due."""
        period_start = clock - clock % self.seconds
        is_full = len(self._present) > MAX_COUNTED
        if is_full or period_start > self._present_start:
            is_adjacent = self._present_start >= period_start - self.seconds
            self._previous = self._present if is_adjacent else Counter()
            self._present = Counter()
            self.start = max(self._present_start, period_start - self.seconds)
            self._present_start = clock if is_full else period_start
        self._present.update(hosts)

    def count(self, host: int) -> int:
        """Return the host's flows since `start`."""
        return self._present.get(host, 0) + self._previous.get(host, 0)


@dataclass(eq=False)
class _Burst:
    """A run of one host's flagged flows without a pause, and its latest alert."""

    alert: Alert
    start: float
    end: float
    alert_start: float
    """The log's clock when the latest alert was begun."""
    n_flagged: int = 0
    is_reminder: bool = False
    is_reported: bool = False
    longest_gap: float = 0.0
    last_surge: float = -math.inf
    latest: deque[Sighting] = field(default_factory=lambda: deque(maxlen=SURGE_FLOWS))

    def add(self, sighting: Sighting) -> None:
        """Count a flagged flow."""
        self.n_flagged += 1
        self.longest_gap = max(self.longest_gap, sighting.moment - self.end)
        self.end = max(self.end, sighting.moment)
        self.latest.append(sighting)
        self.alert.add(sighting)

    def ended_before(self, sighting: Sighting, resolution: int) -> bool:
        """Return whether a pause lies between the flagged flows and this one."""
        is_after_pause = sighting.moment - self.end > _pause(self.longest_gap, resolution)
        return is_after_pause or self.is_over(sighting.clock, resolution)

    def is_over(self, clock: float, resolution: int) -> bool:
        """Return whether no flagged flow has arrived for longer than a pause and a short delay."""
        return (
            clock - self.latest[-1].clock > _pause(self.longest_gap, resolution) + ON_TIME_SECONDS
        )

    def is_surging(self, resolution: int) -> bool:
        """Return whether the latest flows came far faster than usual, for the first time today."""
        clock = self.latest[-1].clock
        recent_gap = (clock - self.latest[0].clock + max(resolution, 1)) / SURGE_FLOWS
        return (
            self.alert.n_flagged >= SURGE_FLOWS + MIN_FLAGGED_FLOWS
            and recent_gap * SURGE_FACTOR < (clock - self.start) / self.n_flagged
            and clock - self.last_surge > SECONDS_PER_DAY
        )


def _pause(longest_gap: float, resolution: int) -> float:
    """Return the seconds without a flagged flow that end a burst with this longest gap."""
    return min(max(MIN_PAUSE_SECONDS, PAUSE_FACTOR * longest_gap) + resolution, SECONDS_PER_DAY)


class _RoleWatch:
    """Follows all hosts in one role, and appends their alerts to `finished`."""

    def __init__(self, role: str, false_alarms: float, finished: list[Alert]) -> None:
        self.role = role
        self.resolution = HOUR
        """The seconds to which all stamps so far are rounded, or 0 if they have fractions."""
        self.windows = [_Window(seconds) for seconds in WINDOW_SECONDS]
        self._false_alarms = false_alarms
        self._finished = finished
        # These are the flagged flows that are in no burst. The host that had one last comes last.
        self._held: OrderedDict[int, list[Sighting]] = OrderedDict()
        self._n_held = 0
        self._bursts: dict[int, _Burst] = {}
        self._unflagged_in_bursts: Counter[int] = Counter()

    def add_unflagged(self, hosts: list[int], clock: float) -> None:
        """Move the windows to this time, and count an unflagged flow for each of these hosts."""
        for window in self.windows:
            window.add(hosts, clock)
        self._unflagged_in_bursts.update(filter(self._bursts.__contains__, hosts))

    def add_flagged(self, host: int, sighting: Sighting) -> None:
        """Add a flagged flow to the host's burst, or else to the evidence that may start one."""
        burst = self._bursts.get(host)
        if burst and burst.ended_before(sighting, self.resolution):
            self._end_burst(host)
            burst = None
        if not burst:
            self._hold(host, sighting)
            return
        burst.alert.n_unflagged += self._unflagged_in_bursts.pop(host, 0)
        if sighting.clock - burst.alert_start > REMINDER_SECONDS:
            self._begin_next_alert(burst, sighting)
        burst.add(sighting)
        if burst.is_surging(self.resolution):
            burst.last_surge = sighting.clock
            self._begin_next_alert(burst, sighting)
            burst.alert.add(sighting)

    def report(self, clock: float, min_age: float) -> None:
        """End the bursts that have paused, and report the others whose alert is old enough."""
        for host, burst in list(self._bursts.items()):
            if burst.is_over(clock, self.resolution):
                self._end_burst(host)
            elif clock - burst.alert.first.clock >= min_age:
                self._report(burst)

    def _hold(self, host: int, sighting: Sighting) -> None:
        """Keep a flagged flow, and start a burst if the host now has too many in some window."""
        held = self._held.pop(host, [])
        self._n_held -= len(held)
        del held[: max(self._index_at(held, self.windows[-1]), len(held) - MAX_HELD_PER_HOST + 1)]
        if self.role == TARGET:
            # Each source counts once, so that a few busy sources cannot get their target named.
            held = [earlier for earlier in held if earlier.peer != sighting.peer]
        held.append(sighting)
        for window in self.windows if len(held) >= MIN_FLAGGED_FLOWS else ():
            first = self._index_at(held, window)
            if _are_too_many(len(held) - first, window.count(host), self._false_alarms):
                self._start_burst(host, held[first:], window.count(host))
                return
        self._held[host] = held
        self._n_held += len(held)
        while self._n_held > MAX_HELD_FLOWS:
            self._n_held -= len(self._held.popitem(last=False)[1])

    @staticmethod
    def _index_at(held: list[Sighting], window: _Window) -> int:
        """Return the index of the first held flow that lies in the window."""
        return bisect_left(held, window.start, key=lambda sighting: sighting.clock)

    def _start_burst(self, host: int, sightings: list[Sighting], n_unflagged: int) -> None:
        """Start a burst with these flows, less any stray ones that came long before the others."""
        clock = sightings[-1].clock
        sightings.sort(key=lambda sighting: sighting.moment)
        gaps = np.diff([sighting.moment for sighting in sightings])
        for i in range(len(sightings) // 3, 0, -1):
            if gaps[i - 1] > _pause(gaps[i:].max(), self.resolution):
                sightings = sightings[i:]
                break
        first = sightings[0]
        alert = Alert(host, self.role, first, first, first, n_unflagged=n_unflagged)
        self._bursts[host] = burst = _Burst(alert, first.clock, first.moment, alert_start=clock)
        for sighting in sightings:
            burst.add(sighting)
        burst.latest = deque(sorted(burst.latest, key=lambda flow: flow.clock), SURGE_FLOWS)
        if len(self._bursts) * SURGE_FLOWS > MAX_HELD_FLOWS:
            self._end_burst(next(iter(self._bursts)))

    def _begin_next_alert(self, burst: _Burst, first: Sighting) -> None:
        self._report(burst)
        burst.alert = Alert(burst.alert.host, self.role, first, first, first)
        burst.alert_start = first.clock
        burst.is_reminder = True
        burst.is_reported = False

    def _end_burst(self, host: int) -> None:
        self._unflagged_in_bursts.pop(host, None)
        self._report(self._bursts.pop(host))

    def _report(self, burst: _Burst) -> None:
        """Report the burst's latest alert once. A reminder needs evidence of its own."""
        alert = burst.alert
        has_evidence = not burst.is_reminder or (
            _are_too_many(alert.n_flagged, alert.n_unflagged, self._false_alarms)
            and (self.role == SOURCE or len(alert.peers) >= MIN_FLAGGED_FLOWS)
        )
        if has_evidence and not burst.is_reported:
            burst.is_reported = True
            # The burst goes on counting, which must not change what has been reported.
            counts: dict[str, Any] = {
                name: copy(getattr(alert, name))
                for name in ("rows", "attack_types", "ports", "peers")
            }
            self._finished.append(replace(alert, **counts))


@lru_cache(maxsize=4096)
def _are_too_many(n_flagged: int, n_unflagged: int, false_alarms: float) -> bool:
    """Return whether a beta-binomial test rules out that a harmless host had these flows.

    >>> [_are_too_many(*flows, 0.01) for flows in [(9, 0), (10, 0), (500, 4500), (500, 500)]]
    [False, True, False, True]
    """
    if n_flagged < MIN_FLAGGED_FLOWS:
        return False
    concentration = max(MIN_CONCENTRATION, HOST_RATE_SHAPE / false_alarms)
    alpha, beta = concentration * false_alarms, concentration * (1 - false_alarms)
    n_flows = n_flagged + n_unflagged

    # scipy.stats.betabinom gives the same, but is too slow to call for each flagged flow.
    def chance_of(counts: Any) -> Any:
        log_ways = -math.log1p(n_flows) - betaln(counts + 1, n_flows - counts + 1)
        log_chance = betaln(counts + alpha, n_flows - counts + beta) - betaln(alpha, beta)
        return np.exp(log_ways + log_chance)

    if chance_of(n_flagged) > MAX_CHANCE:
        return False
    return bool(chance_of(np.arange(n_flagged, n_flows + 1)).sum() <= MAX_CHANCE)


class AlertFinder:
    """Takes flows in the order of the log's clock, and finds their alerts in bounded memory.

    Parameters
    ----------
    false_alarms : float
        The share of harmless flows that the detector is expected to flag.
    is_live : bool, default=False
        Whether a burst is reported after `REPORT_SECONDS`, and not only when it is over.
    is_directed : bool, default=True
        Whether a flow's first host is the one that opened it. Otherwise a flow counts for both of
        its hosts, and the one with more flagged flows is taken for the source.

    Attributes
    ----------
    n_repeats : int
        The number of alerts that were left out, because their host had just had too many.
    """

    def __init__(
        self, false_alarms: float, is_live: bool = False, is_directed: bool = True
    ) -> None:
        self._false_alarms = false_alarms
        self._is_live = is_live
        self._is_directed = is_directed
        self._finished: list[Alert] = []
        self._accepted: list[Alert] = []
        self.n_repeats = 0
        self._clock: float = -math.inf
        self._restart()

    def add(
        self,
        clocks: Times,
        times: Times,
        hosts: GroupHashes,
        flagged: Mask,
        alarms: Iterable[Alarm],
    ) -> None:
        """Add flows, each with the log's clock at its arrival and with its own stamp.

        `hosts` has a row for each flow, with the hashes of its one or two hosts. `alarms` has an
        item for each flagged flow.
        """
        pairs = np.zeros((len(hosts), 2), np.uint64)
        pairs[:, : hosts.shape[1]] = hosts
        alarm_iterator = iter(alarms)
        period_starts = np.flatnonzero(np.diff(clocks // WINDOW_SECONDS[0], prepend=np.inf))
        for start, stop in pairwise([*period_starts.tolist(), len(clocks)]):
            self._advance_to(float(clocks[start]))
            is_flagged = flagged[start:stop]
            self._add_unflagged(pairs[start:stop][~is_flagged])
            for row in (start + np.flatnonzero(is_flagged)).tolist():
                self._clock = max(self._clock, float(clocks[row]))
                self._add_flagged(float(times[row]), pairs[row].tolist(), next(alarm_iterator))

    def take_alerts(self, include_ongoing: bool = False) -> list[Alert]:
        """Return the new alerts in order of their start, if asked with those that still go on."""
        if include_ongoing:
            self._report(min_age=-math.inf)
        self._accept_finished()
        accepted, self._accepted = self._accepted, []
        return sorted(accepted, key=lambda alert: (alert.first.clock, alert.first.alarm.row))

    def _restart(self) -> None:
        """Forget all flows and alerts."""
        sources = _RoleWatch(SOURCE, self._false_alarms, self._finished)
        targets = _RoleWatch(TARGET, self._false_alarms, self._finished)
        self._watches = [sources, targets] if self._is_directed else [sources]
        self._flagged_today = _Window(SECONDS_PER_DAY)
        self._recent_alerts: dict[tuple[int, str], list[tuple[float, int]]] = {}
        self._clock = -math.inf
        self._last_report = -math.inf

    def _advance_to(self, clock: float) -> None:
        """Move the clock, and report what is due. If it falls far back, another log has begun."""
        if clock < self._clock - HOUR:
            self._report(min_age=-math.inf)
            self._restart()
        self._clock = max(self._clock, clock)
        if self._clock - self._last_report >= (WINDOW_SECONDS[0] if self._is_live else HOUR):
            self._report(REPORT_SECONDS if self._is_live else math.inf)

    def _add_unflagged(self, pairs: GroupHashes) -> None:
        hosts_by_watch = pairs.T.tolist() if self._is_directed else [pairs.ravel().tolist()]
        for watch, hosts in zip(self._watches, hosts_by_watch, strict=True):
            watch.add_unflagged(hosts, self._clock)

    def _add_flagged(self, time: float, pair: list[int], alarm: Alarm) -> None:
        for side, watch in enumerate((self._watches[0], self._watches[-1])):
            if watch.resolution:
                watch.resolution = 0 if time % 1 else math.gcd(watch.resolution, int(time))
            if pair[side] != UNKNOWN:
                sighting = Sighting(self._clock, time, side, pair[1 - side], alarm)
                watch.add_flagged(pair[side], sighting)
        if not self._is_directed:
            self._flagged_today.add(pair, self._clock)

    def _report(self, min_age: float) -> None:
        self._last_report = self._clock
        for watch in self._watches:
            watch.report(self._clock, min_age)
        self._accept_finished()

    def _accept_finished(self) -> None:
        """Pass on the finished alerts, except repeats and those that belong to a peer."""
        for alert in self._finished:
            if not self._is_directed and self._belongs_to_peer(alert):
                continue
            if self._record_unless_repeat(alert):
                self._accepted.append(alert)
            else:
                self.n_repeats += 1
        self._finished.clear()

    def _belongs_to_peer(self, alert: Alert) -> bool:
        """Return whether most of an alert's flows are shared with a host that has more of them."""

        def is_more_active(peer: int) -> bool:
            lead = self._flagged_today.count(peer) - self._flagged_today.count(alert.host)
            if abs(lead) >= MIN_FLAGGED_FLOWS:
                return lead > 0
            # A few stray alarms must not decide, so the host with more other flows is taken.
            unflagged = self._watches[0].windows[-1]
            return (unflagged.count(peer), peer) > (unflagged.count(alert.host), alert.host)

        n_shared = sum(n for (peer, _), n in alert.peers.items() if is_more_active(peer))
        return 2 * n_shared > alert.n_flagged

    def _record_unless_repeat(self, alert: Alert) -> bool:
        """Return whether an alert is within its host's limits, and if so count it towards them."""
        clock = alert.first.clock
        attack_type = alert.attack_types.most_common(1)[0][0]
        signature = hash((attack_type, frozenset(alert.peers), frozenset(alert.ports)))
        earlier = self._recent_alerts.pop((alert.host, alert.role), [])
        today = [entry for entry in earlier if clock - entry[0] <= SECONDS_PER_DAY]
        n_alike = sum(other == signature for _, other in today)
        is_new = n_alike < MAX_ALIKE_ALERTS and len(today) < MAX_DAILY_ALERTS
        if is_new:
            today.append((clock, signature))
        self._recent_alerts[alert.host, alert.role] = today
        if len(self._recent_alerts) > MAX_COUNTED:
            del self._recent_alerts[next(iter(self._recent_alerts))]
        return is_new


def alerts(times: Times, hosts: GroupHashes, flagged: Mask, false_alarms: float) -> list[Alert]:
    """Return the alerts of some flows, which may be in any order but must all have a time."""
    order = np.argsort(times, kind="stable")
    finder = AlertFinder(false_alarms)
    alarms = map(Alarm, order[flagged[order]].tolist())
    finder.add(times[order], times[order], hosts[order], flagged[order], alarms)
    return finder.take_alerts(include_ongoing=True)
