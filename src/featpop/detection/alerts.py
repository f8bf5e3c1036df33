"""Hold recent flows for `featpop detect --alerts`, and report each alert once, with evidence."""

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
from featpop.detection.detector import Detector
from featpop.detection.explanation import explain
from featpop.detection.input_rows import InputBatch
from featpop.evaluation.thresholds import FALSE_ALARMS
from featpop.io.times import are_zoned, as_text, is_day_or_month_first

LATE_FLOW_SECONDS = 60
"""How long a burst on a pipe waits for flows that are logged late, by the log's clock."""
LONG_BURST_SECONDS = 300
"""After this time by the log's clock, a burst on a pipe is reported even though it goes on."""
MAX_HELD_FLOWS = 2_000_000
"""The most flows kept in memory when reading a pipe. Beyond this the oldest are dropped."""
MAX_LISTED = 5
"""The largest number of peers, and of row numbers, that an alert lists."""

ALERT_COLUMNS = {
    **dict.fromkeys(["start", "end", "host"], pa.string()),
    **dict.fromkeys(["flagged", "flows"], pa.int64()),
    "expected": pa.float64(),
    "attack_type": pa.string(),
    "peers": pa.int64(),
    **dict.fromkeys(["main_peers", "first_rows", "because"], pa.string()),
}
"""The name and type of each column of a table of alerts. docs/alerts.md describes them."""


class AlertTracker:
    """Collects judged flows batch by batch, and returns tables with one row for each new alert.

    Attributes
    ----------
    n_alerts : int
        The number of alerts that have been returned.
    n_unplaced_alarms : int
        The number of flagged flows that lack a time or an address, and so can be in no alert.
    """

    def __init__(self, detector: Detector, keep: list[str], from_pipe: bool) -> None:
        """Start without any flow. `keep` names the columns of the log that each alert shows too.

        Alerts are returned along the way only `from_pipe`. A file's rows may be in any order, so
        its alerts have to wait for its end.
        """
        self._detector = detector
        self._keep = keep
        self._from_pipe = from_pipe
        # Each entry holds the row numbers, times, hosts, flags, arrival times and reported marks of
        # one batch of flows.
        self._held_flows: list[tuple[NDArray[Any], ...]] = []
        # These tables describe the flagged flows, and are indexed by row number.
        self._evidence: list[pd.DataFrame] = []
        self._n_rows = 0
        self._last_check = -np.inf
        self._latest_times = np.empty(0)
        self._median_times = deque([0.0], maxlen=50)
        self.n_alerts = 0
        self.n_unplaced_alarms = 0

    def add(self, batch: InputBatch, scores: Scores, types: NDArray[np.object_]) -> pa.Table:
        """Add a batch with the scores and types of its usable rows, and return any due alerts."""
        row_numbers = self._n_rows + 1 + np.flatnonzero(batch.usable)
        times = batch.times[batch.usable]
        self._n_rows += len(batch.usable)
        host_columns = [cells.filter(batch.usable) for cells in batch.hosts]
        hosts = np.column_stack([group_hashes([cells]) for cells in host_columns])
        flagged = types != NORMAL
        self.n_unplaced_alarms += int((flagged & (np.isnan(times) | ~hosts.any(axis=1))).sum())
        self._advance_clock(times[~np.isnan(times)])
        arrivals = np.full(len(times), self._clock)
        is_reported = np.zeros(len(times), bool)
        self._held_flows.append((row_numbers, times, hosts, flagged, arrivals, is_reported))
        flagged_rows = np.flatnonzero(batch.usable)[flagged]
        if len(flagged_rows):
            addresses = [cells.filter(flagged).to_pylist() for cells in host_columns]
            kept_cells = [cells.take(flagged_rows).to_pylist() for cells in batch.kept_cells]
            evidence = {
                "score": scores[flagged],
                "type": types[flagged],
                "values": list(batch.values[flagged_rows]),
                "time": batch.time_cells.take(flagged_rows).to_pylist(),
                "addresses": list(zip(*addresses, strict=True)),
                "kept": list(zip(*kept_cells, strict=True)) or None,
            }
            self._evidence.append(pd.DataFrame(evidence, row_numbers[flagged]))
        is_check_due = (
            abs(self._clock - self._last_check) >= bursts.PAUSE_SECONDS
            or len(self._held_flows) > 1000
        )
        return self.take_due_alerts() if self._from_pipe and is_check_due else self._table([])

    def take_due_alerts(self, include_ongoing: bool = False) -> pa.Table:
        """Return the unreported alerts that are over or have lasted long, and forget old flows.

        With `include_ongoing`, return every unreported alert that has begun.
        """
        if not self._held_flows:
            return self._table([])
        held_arrays = list(map(np.concatenate, zip(*self._held_flows, strict=True)))
        row_numbers, times, hosts, flagged, arrivals, is_reported = held_arrays
        # A sensor logs a flow when it ends, so a flow's age counts from its arrival.
        ages = self._clock - np.fmax(times, np.minimum(arrivals, self._clock, out=arrivals))
        evidence = pd.concat(self._evidence or [pd.DataFrame()])
        rate = self._detector.threshold.rate or FALSE_ALARMS
        new_alerts = []
        for burst in bursts.alerts(times, hosts, flagged, rate):
            rows = burst.rows
            if is_reported[rows].any():  # The burst continues one that was already reported.
                is_reported[rows] = True
            elif (
                include_ongoing
                or ages[rows].min() > LATE_FLOW_SECONDS
                or ages[rows].max() > LONG_BURST_SECONDS
            ):
                is_reported[rows] = True
                burst_evidence = evidence.loc[row_numbers[rows]]
                new_alerts.append(self._alert_cells(burst, burst_evidence, hosts[rows], rate))
        max_age = 2 * (LONG_BURST_SECONDS + bursts.LOOKBACK_SECONDS)
        recent = np.flatnonzero(ages <= max_age)[-MAX_HELD_FLOWS:]
        self._held_flows = [tuple(array[recent] for array in held_arrays)]
        self._last_check = self._clock
        is_recent = evidence.index.isin(row_numbers[recent])
        self._evidence = [evidence[is_recent]] if len(evidence) else []
        self.n_alerts += len(new_alerts)
        return self._table(new_alerts)

    @property
    def _clock(self) -> float:
        """Return the log's present time."""
        return max(self._median_times)

    def _advance_clock(self, times: Times) -> None:
        """Record the median time of the latest flows, so outliers cannot move the log's clock."""
        self._latest_times = np.append(self._latest_times, times)[-max(9, len(times)) :]
        if len(self._latest_times):
            self._median_times.append(float(np.quantile(self._latest_times, 0.5, method="lower")))

    def _alert_cells(
        self, burst: bursts.Burst, evidence: pd.DataFrame, hosts: NDArray[Any], rate: float
    ) -> list[Any]:
        """Return one alert's cells: those of `ALERT_COLUMNS`, and then those of the kept columns.

        `evidence` and `hosts` have a row for each flagged flow of the burst.
        """
        host_indices = (hosts == burst.host).argmax(axis=1)
        peers = Counter(
            addresses[1 - host_index]
            for addresses, host_index in zip(evidence["addresses"], host_indices, strict=True)
            if len(addresses) > 1
        )
        top_flow = evidence.loc[evidence["score"].idxmax()]
        can_explain = self._detector.reference.usual is not None
        return [
            _time_text(burst.start, evidence["time"].iloc[0]),
            _time_text(burst.end, evidence["time"].iloc[-1]),
            evidence["addresses"].iloc[0][host_indices[0]],
            len(evidence),
            burst.n_flows,
            round(rate * burst.n_flows, 2),
            evidence["type"].mode()[0],
            len(peers),
            " ".join(peer for peer, _ in peers.most_common(MAX_LISTED) if peer),
            " ".join(map(str, sorted(evidence.index)[:MAX_LISTED])),
            explain(self._detector, top_flow["values"][None])[0] if can_explain else "",
            *(top_flow["kept"] or ()),
        ]

    def _table(self, alerts: list[list[Any]]) -> pa.Table:
        """Return a table with a row for each alert's cells."""
        column_types = [*ALERT_COLUMNS.values(), *[pa.string()] * len(self._keep)]
        columns = [
            pa.array([cells[i] for cells in alerts], column_type)
            for i, column_type in enumerate(column_types)
        ]
        return pa.table(columns, [*ALERT_COLUMNS, *self._keep])


def _time_text(time: float, cell: str) -> str:
    """Return a time as an alert shows it. `cell` is the same time as the log has it.

    A date such as 06/05/2024 stays as the log has it, since its day or its month may come first.
    """
    if is_day_or_month_first(cell):
        return cell
    return as_text(time, bool(are_zoned(pa.array([cell]))[0]))
