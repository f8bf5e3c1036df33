"""`featpop detect --alerts`: hold recent flows, and report each burst once, with its evidence."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from featpop.data.groups import group_hashes
from featpop.data.sampling import NORMAL
from featpop.io.times import are_zoned, as_text
from featpop.models import bursts
from featpop.models.detector import FALSE_ALARMS, Detector
from featpop.models.explanation import explain
from featpop.models.model import Scores
from featpop.models.rows import Rows

LATE, LONG = 60, 300
"""On a pipe, in the log's own seconds: how long a burst waits for flows that are logged late, and
after how long one that goes on is reported all the same."""
MOST_FLOWS = 2_000_000
"""That a pipe holds. Beyond this the oldest go early."""
SHOWN = 5

COLUMNS = {
    **dict.fromkeys(["start", "end", "host"], pa.string()),
    **dict.fromkeys(["flagged", "flows"], pa.int64()),
    "expected": pa.float64(),
    "attack_type": pa.string(),
    "peers": pa.int64(),
    **dict.fromkeys(["main_peers", "first_rows", "because"], pa.string()),
}


class Alerts:
    def __init__(self, detector: Detector, keep: list[str], follows: bool) -> None:
        """`follows` is for a pipe. A file may be in any order, so its alerts come at the end."""
        self._detector, self._keep, self._follows = detector, keep, follows
        self._flows: list[tuple[NDArray[Any], ...]] = []
        self._flagged: list[pd.DataFrame] = []
        self._reported: dict[int, float] = {}  # by host, how far its last alert's burst has got
        self._rows, self._clock, self._checked, self._zoned = 0, -np.inf, -np.inf, False
        self.count, self.unplaced = 0, 0

    def add(self, rows: Rows, scores: Scores, types: NDArray[np.object_]) -> pa.Table:
        """The alerts that these rows complete."""
        numbers, times = self._rows + 1 + np.flatnonzero(rows.usable), rows.times[rows.usable]
        self._rows += len(rows.usable)
        ends = [cells.filter(rows.usable) for cells in rows.hosts]
        hosts, flagged = np.column_stack([group_hashes([end]) for end in ends]), types != NORMAL
        self.unplaced += int((flagged & (np.isnan(times) | ~hosts.any(axis=1))).sum())
        self._flows.append((numbers, times, hosts, flagged))
        at = np.flatnonzero(rows.usable)[flagged]
        if len(at):
            self._zoned = bool(are_zoned(rows.time_cells.take(at[:1]))[0])
            about = {
                "score": scores[flagged],
                "type": types[flagged],
                "values": list(rows.values[at]),
            }
            about["ends"] = list(
                zip(*(end.filter(flagged).to_pylist() for end in ends), strict=True)
            )
            about["kept"] = (
                list(zip(*(own.take(at).to_pylist() for own in rows.kept), strict=True)) or None
            )
            self._flagged.append(pd.DataFrame(about, numbers[flagged]))
        # By the median, so that one wrong stamp does not close every burst.
        if self._follows and len(known := times[~np.isnan(times)]):
            self._clock = float(np.median(known))
            if abs(self._clock - self._checked) >= bursts.PAUSE or len(self._flows) > 1000:
                return self.due()
        return self._table([])

    def due(self, everything: bool = False) -> pa.Table:
        """The alerts that are over or have lasted long, or `everything` that has begun."""
        if not self._flows:
            return self._table([])
        numbers, times, hosts, flagged = map(np.concatenate, zip(*self._flows, strict=True))
        about = pd.concat(self._flagged or [pd.DataFrame()])
        rate, found = self._detector.threshold.rate or FALSE_ALARMS, []
        for burst in bursts.alerts(times, hosts, flagged, rate):
            if burst.start <= self._reported.get(burst.host, -np.inf) + bursts.PAUSE:
                self._reported[burst.host] = max(self._reported[burst.host], burst.end)
            elif everything or self._clock > min(burst.end + LATE, burst.start + LONG):
                self._reported[burst.host] = burst.end
                found.append(
                    self._alert(burst, about.loc[numbers[burst.rows]], hosts[burst.rows], rate)
                )
        self._checked, oldest = self._clock, self._clock - 2 * (LONG + bursts.BEFORE)
        recent = np.flatnonzero(times >= oldest)[-MOST_FLOWS:]
        self._flows = [tuple(own[recent] for own in (numbers, times, hosts, flagged))]
        self._flagged = [about[about.index.isin(numbers[recent])]] * bool(len(about))
        self._reported = {host: end for host, end in self._reported.items() if end >= oldest - LONG}
        self.count += len(found)
        return self._table(found)

    def _alert(
        self, burst: bursts.Burst, flows: pd.DataFrame, hosts: NDArray[Any], rate: float
    ) -> list[Any]:
        side = (hosts == burst.host).argmax(axis=1)
        peers = Counter(
            ends[1 - at] for ends, at in zip(flows["ends"], side, strict=True) if ends[1:]
        )
        worst = flows.loc[flows["score"].idxmax()]
        has_usual = self._detector.reference.usual is not None
        return [
            *(as_text(time, self._zoned) for time in (burst.start, burst.end)),
            flows["ends"].iloc[0][side[0]],
            len(flows),
            burst.flows,
            round(rate * burst.flows, 2),
            flows["type"].mode()[0],
            len(peers),
            " ".join(peer for peer, _ in peers.most_common(SHOWN) if peer),
            " ".join(map(str, sorted(flows.index)[:SHOWN])),
            explain(self._detector, worst["values"][None])[0] if has_usual else "",
            *(worst["kept"] or ()),
        ]

    def _table(self, alerts: list[list[Any]]) -> pa.Table:
        kinds = [*COLUMNS.values(), *[pa.string()] * len(self._keep)]
        columns = [pa.array([alert[at] for alert in alerts], kind) for at, kind in enumerate(kinds)]
        return pa.table(columns, [*COLUMNS, *self._keep])
