"""Turn scored rows into the verdicts or alerts that `featpop detect` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Scores
from featpop.commands.table_writer import TableWriter
from featpop.commands.verdicts import VERDICT_COLUMNS, sparse_text_column, verdicts_of
from featpop.data.splitting.samples import NORMAL
from featpop.detection.detector import Detector
from featpop.detection.explanation import explain
from featpop.detection.input_rows import InputBatch
from featpop.phrases import count


@dataclass(frozen=True)
class Output:
    """The options of `featpop detect` that decide what it prints."""

    keep: Sequence[str] = ()
    """The columns of the input that are printed too."""
    explain: bool = False
    """Whether each flagged row gets the features that raised its score."""
    json: bool = False
    """Whether to print JSON lines in place of CSV."""
    alerts: bool = False
    """Whether to print a line for each alert in place of a line for each row."""
    rule: bool = False
    """Whether rows are judged by the detector's rule in place of its engine."""


class Printer:
    """Prints the verdicts or alerts for one batch after another, and counts them."""

    def __init__(self, out: TextIO, output: Output, detector: Detector, from_pipe: bool) -> None:
        """Prepare to print to `out`. Alerts `from_pipe` are printed without waiting for its end."""
        self._output = output
        self._detector = detector
        self._verdict_counts = Counter({"attack": 0, NORMAL: 0, "unscored": 0})
        self._alert_tracker = None
        if output.alerts:
            # This module loads SciPy, which is slow to import.
            from featpop.detection.alerts import ALERT_COLUMNS, AlertTracker

            self._alert_tracker = AlertTracker(detector, list(output.keep), from_pipe, output.rule)
            header = list(ALERT_COLUMNS)
        else:
            header = ["row", *VERDICT_COLUMNS]
            if output.explain:
                header.append("because")
        kept_headings = [f"log.{name}" if name in header else name for name in output.keep]
        self._writer = TableWriter(out, [*header, *kept_headings], as_json=output.json)

    def add(self, batch: InputBatch, scores: Scores, types: NDArray[np.object_]) -> None:
        """Print a batch's verdicts, or the alerts that it makes due.

        `scores` and `types` are those of the batch's usable rows, as `Detector.judge` returns them.
        """
        n_rows = len(batch.usable)
        first_row_number = self._verdict_counts.total() + 1
        flagged_rows = np.flatnonzero(batch.usable)[types != NORMAL]
        self._verdict_counts.update(
            attack=len(flagged_rows),
            normal=len(types) - len(flagged_rows),
            unscored=n_rows - len(types),
        )
        if self._alert_tracker:
            self._writer.write(self._alert_tracker.add(batch, scores, types).columns)
            return
        row_numbers = np.arange(first_row_number, first_row_number + n_rows)
        columns = [row_numbers, *verdicts_of(batch, scores, types).columns]
        if self._output.explain:
            explanations = explain(self._detector, batch.values[flagged_rows])
            columns.append(sparse_text_column(explanations, flagged_rows, n_rows))
        self._writer.write([*columns, *batch.kept_cells])

    def flush_alerts(self) -> None:
        """Print every alert that has begun, because the input has ended or has fallen silent."""
        if self._alert_tracker:
            self._writer.write(self._alert_tracker.take_due_alerts(include_ongoing=True).columns)

    def summary(self) -> Iterator[str]:
        """Yield the lines that give the totals of all rows and alerts so far."""
        counts = self._verdict_counts
        totals = ", ".join(f"{n_rows:,} {verdict}" for verdict, n_rows in counts.items())
        if self._output.rule:
            basis = "By the rule."
        else:
            threshold = self._detector.threshold
            basis = f"The threshold is {threshold.value:.9g}, {threshold.basis}."
        yield f"{count(counts.total(), 'row')}: {totals}. {basis}"

        if self._alert_tracker:
            false_alerts = self._detector.false_alerts
            if self._output.rule or not false_alerts:
                false_alerts = "Its false alerts were not measured."
            yield f"{count(self._alert_tracker.n_alerts, 'alert')}. {false_alerts}"
            if n_repeats := self._alert_tracker.n_repeats:
                yield f"It left out {count(n_repeats, 'alert')} on hosts that were already named."
            if self._alert_tracker.address_order.is_sorted:
                yield (
                    "warning: the log puts each flow's lower address first, and so does not show"
                    " who opened it. The host with more flagged flows is taken for the source."
                )
            if n_unplaced := self._alert_tracker.n_unplaced_alarms:
                yield (
                    f"warning: {count(n_unplaced, 'flagged row')} had no time or no address, and so"
                    " could not count towards any alert."
                )
