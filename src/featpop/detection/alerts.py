"""Turn the judged batches of `featpop detect --alerts` into tables of alerts, with evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask, RowIndices, Scores, Times
from featpop.data.splitting.groups import GroupHashes, group_hashes
from featpop.data.splitting.samples import NORMAL
from featpop.data.store.strata import port_name
from featpop.detection.bursts import MAX_LISTED, Alarm, Alert, AlertFinder, Sighting
from featpop.detection.detector import Detector
from featpop.detection.explanation import explain
from featpop.detection.input_rows import InputBatch
from featpop.detection.log_order import AddressOrder, PipeClock
from featpop.detection.rules.rule import Rule
from featpop.evaluation.thresholds import FALSE_ALARMS
from featpop.io.cells import category_names
from featpop.io.times import are_zoned, as_text, is_day_or_month_first, likeliest

ALERT_COLUMNS = {
    **dict.fromkeys(["start", "end", "host", "role"], pa.string()),
    **dict.fromkeys(["flagged", "flows"], pa.int64()),
    "expected": pa.float64(),
    "attack_type": pa.string(),
    "peers": pa.int64(),
    "main_peers": pa.string(),
    "ports": pa.int64(),
    **dict.fromkeys(["main_ports", "first_rows", "because"], pa.string()),
}
"""The name and type of each column of a table of alerts. docs/alerts.md describes them."""


class _Details(NamedTuple):
    """The parts of a flagged flow that are needed only to print an alert."""

    time_cell: str
    values: FeatureValues
    kept_cells: Sequence[str]


class _Flows(NamedTuple):
    """Flows that wait for their times to be settled. Each array has an entry for each flow."""

    readings: NDArray[np.float64]
    """The readings of each flow's stamp, as flows x readings."""
    hosts: GroupHashes
    flagged: Mask
    alarms: NDArray[np.object_]
    """The `Alarm` of each flagged flow, and None for any other."""

    def take(self, rows: slice | RowIndices) -> "_Flows":
        """Return some of the flows."""
        return _Flows(self.readings[rows], self.hosts[rows], self.flagged[rows], self.alarms[rows])


class AlertTracker:
    """Collects judged flows batch by batch, and returns tables with one row for each new alert.

    Attributes
    ----------
    n_alerts : int
        The number of alerts that have been returned.
    n_unplaced_alarms : int
        The number of flagged flows that lack a time or an address, and so can be in no alert.
    address_order : AddressOrder
        What the log has shown about the order of each flow's two addresses.
    file_times : ndarray
        The sorted times of a file's flows, once its alerts have been taken.
    """

    def __init__(
        self, detector: Detector, keep: list[str], from_pipe: bool, by_rule: bool = False
    ) -> None:
        """Start without any flow. `keep` names the columns of the log that each alert shows too.

        Alerts are returned along the way only `from_pipe`. A file's rows may be in any order, so
        its alerts have to wait for its end. With `by_rule`, the detector's rule judges the flows.
        """
        self._detector = detector
        self._keep = keep
        self._rule = detector.rule if by_rule else None
        self._rate = detector.threshold.rate or FALSE_ALARMS
        self._pipe_clock = PipeClock() if from_pipe else None
        self._directed_finder = AlertFinder(self._rate, is_live=from_pipe)
        self._undirected_finder = AlertFinder(self._rate, is_live=from_pipe, is_directed=False)
        self._waiting: list[_Flows] = []
        self._n_rows = 0
        self.n_alerts = 0
        self.n_unplaced_alarms = 0
        # A format that names its addresses also says which of them opened the flow.
        self.address_order = AddressOrder(may_be_sorted=not detector.read_settings.format.addresses)
        self.file_times: Times = np.empty(0)

    @property
    def n_repeats(self) -> int:
        """Return the number of alerts that were left out as repeats."""
        is_sorted = self.address_order.is_sorted
        return (self._undirected_finder if is_sorted else self._directed_finder).n_repeats

    def add(self, batch: InputBatch, scores: Scores, types: NDArray[np.object_]) -> pa.Table:
        """Add a batch with the scores and types of its usable rows, and return any due alerts."""
        host_columns = [cells.filter(batch.usable) for cells in batch.hosts]
        self.address_order.add(host_columns)
        hosts = np.column_stack([group_hashes([cells]) for cells in host_columns])
        readings = np.column_stack(batch.time_readings)[batch.usable]
        readings = np.where(np.isnan(readings), batch.times[batch.usable, None], readings)
        flagged = types != NORMAL
        alarms = np.full(len(flagged), None, object)
        alarms[flagged] = self._alarms(batch, flagged, scores[flagged], types[flagged])
        self._n_rows += len(batch.usable)

        is_placed = np.isfinite(readings).all(axis=1) & hosts.any(axis=1)
        self.n_unplaced_alarms += int((flagged & ~is_placed).sum())
        flows = _Flows(readings, hosts, flagged, alarms).take(np.flatnonzero(is_placed))
        self._waiting.append(flows)
        if not self._pipe_clock:
            return self._table([])
        self._pipe_clock.add(flows.readings)
        return self.take_due_alerts()

    def take_due_alerts(self, include_ongoing: bool = False) -> pa.Table:
        """Return the unreported alerts that are over or have lasted long.

        With `include_ongoing`, return every unreported alert that has begun.
        """
        # Until a pipe has shown whether it sorts its addresses, it is followed in both ways.
        finders = [self._directed_finder]
        if self.address_order.may_be_sorted:
            finders.append(self._undirected_finder)
        if self._waiting:
            clocks, times, flows = self._take_timed_flows(include_ongoing)
            for finder in finders:
                finder.add(clocks, times, flows.hosts, flows.flagged, flows.alarms[flows.flagged])
        alerts_by_finder = [finder.take_alerts(include_ongoing) for finder in finders]
        alerts = alerts_by_finder[-1 if self.address_order.is_sorted else 0]
        self.n_alerts += len(alerts)
        return self._table([self._alert_cells(alert) for alert in alerts])

    def _take_timed_flows(self, include_latest: bool) -> tuple[Times, Times, _Flows]:
        """Return the waiting flows whose time is settled, after the clock and time of each."""
        flows = _Flows(*map(np.concatenate, zip(*self._waiting, strict=True)))
        if self._pipe_clock:
            clocks, times = self._pipe_clock.take(include_latest)
            self._waiting = [flows.take(slice(len(times), None))]
            return clocks, times, flows.take(slice(len(times)))
        self._waiting = []
        times = likeliest(list(flows.readings.T))
        self.n_unplaced_alarms += int(flows.flagged[np.isnan(times)].sum())
        order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
        self.file_times = times[order]
        return self.file_times, self.file_times, flows.take(order)

    def _alarms(
        self, batch: InputBatch, flagged: Mask, scores: Scores, types: NDArray[np.object_]
    ) -> NDArray[np.object_]:
        """Return an `Alarm` for each of the batch's usable rows that is flagged."""
        rows = np.flatnonzero(batch.usable)[flagged]
        addresses = [cells.take(rows).cast(pa.string()).to_pylist() for cells in batch.hosts]
        ports = [""] * len(rows)
        if batch.port_cells is not None:
            ports = list(map(port_name, category_names(batch.port_cells.take(rows)).to_pylist()))
        kept_cells = [cells.take(rows).to_pylist() for cells in batch.kept_cells]
        time_cells = batch.time_cells.take(rows).cast(pa.string()).to_pylist()
        # Each row's values are copied, since a view would keep the whole batch in memory.
        details = (
            _Details(time_cells[i], batch.values[row].copy(), [cells[i] for cells in kept_cells])
            for i, row in enumerate(rows.tolist())
        )
        row_numbers = (self._n_rows + 1 + rows).tolist()
        pairs = zip(*addresses, strict=True)
        alarms = map(Alarm, row_numbers, scores.tolist(), types, pairs, ports, details)
        return np.fromiter(alarms, object, len(rows))

    def _alert_cells(self, alert: Alert) -> list[Any]:
        """Return one alert's cells: those of `ALERT_COLUMNS`, and then the kept ones."""
        n_flows = alert.n_flagged + alert.n_unflagged
        strongest = alert.strongest.alarm.details
        peers = Counter({address: n_flagged for (_, address), n_flagged in alert.peers.items()})
        return [
            _time_text(alert.first),
            _time_text(alert.last),
            alert.first.alarm.addresses[alert.first.side],
            alert.role,
            alert.n_flagged,
            n_flows,
            round(self._rate * n_flows, 2),
            alert.attack_types.most_common(1)[0][0],
            len(peers),
            _commonest(peers),
            len(alert.ports),
            _commonest(alert.ports),
            " ".join(map(str, sorted(alert.rows))),
            self._reason(strongest.values),
            *strongest.kept_cells,
        ]

    def _reason(self, values: FeatureValues) -> str:
        """Return why a flow was flagged: its unusual features, or the rule's clause that it met."""
        if not self._rule:
            can_explain = self._detector.reference.usual is not None
            return explain(self._detector, values[None])[0] if can_explain else ""
        # Only the features that the rule uses were read.
        all_values = np.zeros((1, len(self._rule.features)))
        all_values[0, np.isin(self._detector.preparation.names, self._rule.used_features)] = values
        clauses = (Rule(self._rule.features, [clause]) for clause in self._rule.clauses)
        met_clause = next(clause for clause in clauses if clause(all_values)[0])
        return met_clause.lines()[0].removeprefix("if ")

    def _table(self, alerts: list[list[Any]]) -> pa.Table:
        """Return a table with a row for each alert's cells."""
        column_types = [*ALERT_COLUMNS.values(), *[pa.string()] * len(self._keep)]
        columns = [
            pa.array([cells[i] for cells in alerts], column_type)
            for i, column_type in enumerate(column_types)
        ]
        return pa.table(columns, [*ALERT_COLUMNS, *self._keep])


def _commonest(counts: Counter[str]) -> str:
    return " ".join(name for name, _ in counts.most_common(MAX_LISTED) if name)


def _time_text(sighting: Sighting) -> str:
    """Return a flow's time as an alert shows it.

    A date such as 06/05/2024 stays as the log has it, since its day or its month may come first.
    """
    cell: str = sighting.alarm.details.time_cell
    if is_day_or_month_first(cell):
        return cell
    return as_text(sighting.time, bool(are_zoned(pa.array([cell]))[0]))
