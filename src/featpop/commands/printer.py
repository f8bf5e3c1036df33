"""From scored rows to the verdicts or alerts that `featpop detect` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Scores
from featpop.commands.verdicts import VERDICT, Writer, spread, verdicts_of
from featpop.data.splitting.samples import NORMAL
from featpop.detection.detector import Detector
from featpop.detection.explanation import explain
from featpop.detection.input_rows import InputBatch
from featpop.phrases import count


@dataclass(frozen=True)
class Output:
    """The options that say what is printed."""

    keep: Sequence[str] = ()
    explain: bool = False
    json: bool = False
    alerts: bool = False
    rule: bool = False


class Printer:
    def __init__(self, out: TextIO, output: Output, detector: Detector, follows: bool) -> None:
        """`follows` is for a pipe, whose alerts cannot wait for its end."""
        self._output, self._detector, self._alerts = output, detector, None
        self._counts = Counter({"attack": 0, NORMAL: 0, "unscored": 0})
        header = ["row", *VERDICT, *["because"] * output.explain]
        if output.alerts:
            from featpop.detection.alerts import COLUMNS, Alerts  # which loads SciPy

            self._alerts, header = Alerts(detector, list(output.keep), follows), list(COLUMNS)
        kept = [f"log.{name}" if name in header else name for name in output.keep]
        self._writer = Writer(out, output.json, [*header, *kept])

    def add(self, rows: InputBatch, scores: Scores, types: NDArray[np.object_]) -> None:
        """The scores and types are those of the usable rows."""
        size, first = len(rows.usable), self._counts.total() + 1
        flagged = np.flatnonzero(rows.usable)[types != NORMAL]
        self._counts.update(
            attack=len(flagged), normal=len(types) - len(flagged), unscored=size - len(types)
        )
        if self._alerts:
            return self._writer.write(self._alerts.add(rows, scores, types).columns)
        columns = [np.arange(first, first + size), *verdicts_of(rows, scores, types).columns]
        if self._output.explain:
            columns.append(spread(explain(self._detector, rows.values[flagged]), flagged, size))
        self._writer.write([*columns, *rows.kept])

    def finish(self) -> None:
        """Report every burst that has begun: at the end, or when a pipe has fallen silent."""
        if self._alerts:
            self._writer.write(self._alerts.due(everything=True).columns)

    def summary(self) -> Iterator[str]:
        found = ", ".join(f"{number:,} {verdict}" for verdict, number in self._counts.items())
        threshold = self._detector.threshold
        basis = f"The threshold is {threshold.value:.9g}, {threshold.basis}."
        yield f"{count(self._counts.total(), 'row')}: {found}. " + (
            "By the rule." if self._output.rule else basis
        )
        if self._alerts:
            record = self._detector.false_alerts or "Its false alerts were not measured."
            yield f"{count(self._alerts.count, 'alert')}. {record}"
            if unplaced := self._alerts.unplaced:
                yield f"warning: {count(unplaced, 'alarm')} without time or address, in no alert."
