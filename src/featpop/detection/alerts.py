"""`featpop detect --alerts`: hold recent flows, and report each burst once, with its evidence."""

from collections import Counter, deque
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from featpop.arrays import Scores, Times
from featpop.data.splitting.groups import group_hashes
from featpop.data.splitting.samples import NORMAL
from featpop.detection import bursts
from featpop.detection.detector import FALSE_ALARMS, Detector
from featpop.detection.explanation import explain
from featpop.detection.input_rows import InputBatch
from featpop.io.times import are_zoned, as_text, is_day_or_month_first

LATE, LONG = 60, 300
"""On a pipe, in the log's own seconds: how long a burst waits for flows that are logged late, and
after how long one that goes on is reported all the same."""
MOST_FLOWS = 2_000_000
"""The most flows kept in memory when reading a pipe. Beyond this the oldest are dropped."""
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
        self._rows, self._checked = 0, -np.inf
        self._latest, self._medians = np.empty(0), deque([0.0], maxlen=50)
        self.count, self.unplaced = 0, 0

    def add(self, rows: InputBatch, scores: Scores, types: NDArray[np.object_]) -> pa.Table:
        """The alerts that these rows complete."""
        numbers, times = self._rows + 1 + np.flatnonzero(rows.usable), rows.times[rows.usable]
        self._rows += len(rows.usable)
        ends = [cells.filter(rows.usable) for cells in rows.hosts]
        hosts, flagged = np.column_stack([group_hashes([end]) for end in ends]), types != NORMAL
        self.unplaced += int((flagged & (np.isnan(times) | ~hosts.any(axis=1))).sum())
        self._advance(times[~np.isnan(times)])
        arrived, reported = np.full(len(times), self._clock), np.zeros(len(times), bool)
        self._flows.append((numbers, times, hosts, flagged, arrived, reported))
        at = np.flatnonzero(rows.usable)[flagged]
        if len(at):
            about = {
                "score": scores[flagged],
                "type": types[flagged],
                "values": list(rows.values[at]),
            }
            about["time"] = rows.time_cells.take(at).to_pylist()
            about["ends"] = list(
                zip(*(end.filter(flagged).to_pylist() for end in ends), strict=True)
            )
            about["kept"] = (
                list(zip(*(own.take(at).to_pylist() for own in rows.kept), strict=True)) or None
            )
            self._flagged.append(pd.DataFrame(about, numbers[flagged]))
        is_due = abs(self._clock - self._checked) >= bursts.PAUSE or len(self._flows) > 1000
        return self.due() if self._follows and is_due else self._table([])

    def due(self, everything: bool = False) -> pa.Table:
        """The alerts that are over or have lasted long, or `everything` that has begun."""
        if not self._flows:
            return self._table([])
        held = list(map(np.concatenate, zip(*self._flows, strict=True)))
        numbers, times, hosts, flagged, arrived, reported = held
        # A sensor logs a flow when it ends, so a flow's age counts from its arrival.
        ages = self._clock - np.fmax(times, np.minimum(arrived, self._clock, out=arrived))
        about = pd.concat(self._flagged or [pd.DataFrame()])
        rate, found = self._detector.threshold.rate or FALSE_ALARMS, []
        for burst in bursts.alerts(times, hosts, flagged, rate):
            rows = burst.rows
            if reported[rows].any():  # it goes on
                reported[rows] = True
            elif everything or ages[rows].min() > LATE or ages[rows].max() > LONG:
                reported[rows] = True
                found.append(self._alert(burst, about.loc[numbers[rows]], hosts[rows], rate))
        recent = np.flatnonzero(ages <= 2 * (LONG + bursts.BEFORE))[-MOST_FLOWS:]
        self._flows, self._checked = [tuple(own[recent] for own in held)], self._clock
        self._flagged = [about[about.index.isin(numbers[recent])]] * bool(len(about))
        self.count += len(found)
        return self._table(found)

    @property
    def _clock(self) -> float:
        """The log's present time."""
        return max(self._medians)

    def _advance(self, times: Times) -> None:
        """Record the median time of the latest flows, so outliers cannot move the log's clock."""
        self._latest = np.append(self._latest, times)[-max(9, len(times)) :]
        if len(self._latest):
            self._medians.append(float(np.quantile(self._latest, 0.5, method="lower")))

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
            _shown(burst.start, flows["time"].iloc[0]),
            _shown(burst.end, flows["time"].iloc[-1]),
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


def _shown(time: float, cell: str) -> str:
    """A date such as 06/05/2024 stays as the log has it, since it may be meant either way."""
    return (
        cell if is_day_or_month_first(cell) else as_text(time, bool(are_zoned(pa.array([cell]))[0]))
    )
