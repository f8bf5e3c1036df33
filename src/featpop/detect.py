"""`featpop detect`: a verdict for every row of a file."""

import csv
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from featpop.data.sample import filled
from featpop.data.splits import NORMAL
from featpop.detection.detector import Detector, Threshold
from featpop.detection.engines import Values
from featpop.detection.file import load
from featpop.errors import InputError, listing
from featpop.report.phrases import count, names
from featpop.report.writers import spreadsheet_text

HEADER = ("row", "score", "verdict", "attack_type", "note")
VERDICTS = ("attack", NORMAL, "unscored")
FALSE_ALARMS = 0.01


def detect(
    model: Path,
    path: Path,
    out: TextIO,
    normal: Path | None = None,
    false_alarms: float | None = None,
) -> None:
    """Write CSV to `out`, and what the user should know to standard error."""
    if false_alarms is not None and not normal:
        raise InputError(
            "--false-alarms needs --normal, a file of normal traffic to measure it on."
        )
    detector = saved = load(model)
    batches, unfiltered = detector.inputs.read(path)
    if normal:
        detector = _reset(saved, normal, false_alarms or FALSE_ALARMS)
    writer, tally = csv.writer(out, lineterminator="\n"), _Tally(saved)
    writer.writerow(HEADER)
    for rows in batches:
        values = rows.values[rows.usable]
        scores, types = detector.judge(values)
        table = np.full((len(rows.usable), 3), ("", "unscored", ""), object)
        table[rows.usable, 0] = [f"{score:.9g}" for score in scores.tolist()]
        table[rows.usable, 1] = np.where(types == NORMAL, NORMAL, "attack")
        table[rows.usable, 2] = [spreadsheet_text(name) * (name != NORMAL) for name in types]
        first = tally.verdicts.total() + 1
        writer.writerows(zip(range(first, first + len(table)), *table.T, rows.notes, strict=True))
        tally.add(values, scores, table[:, 1])
    out.flush()
    for line in tally.remarks(path, detector.threshold, unfiltered):
        print(line, file=sys.stderr)


class _Tally:
    """What is said of the file as a whole."""

    def __init__(self, saved: Detector) -> None:
        self.verdicts, self._saved, self._above_saved = Counter[str](), saved, 0
        self._histograms = np.zeros_like(saved.reference.counts[0])
        self._missing = np.zeros(len(saved.fill), int)

    def add(self, values: Values, scores: Values, verdicts: Iterable[str]) -> None:
        self.verdicts.update(verdicts)
        self._above_saved += int(np.count_nonzero(scores > self._saved.threshold.value))
        self._histograms += self._saved.reference.count(filled(values, self._saved.fill))
        self._missing += np.isnan(values).sum(axis=0)

    def remarks(self, path: Path, threshold: Threshold, unfiltered: list[str]) -> Iterator[str]:
        """Ends in an error if the verdicts are worth nothing."""
        rows, columns = self.verdicts.total(), self._saved.inputs.columns
        found = ", ".join(f"{self.verdicts[verdict]:,} {verdict}" for verdict in VERDICTS)
        yield (
            f"{count(rows, 'row')}: {found}. The threshold is {threshold.value:.9g},"
            f" {threshold.basis}."
        )
        if is_reset := threshold != self._saved.threshold:
            yield (
                f"The saved threshold, {self._saved.threshold.value:.9g}, would flag"
                f" {count(self._above_saved, 'row')}. A higher one misses more attacks."
            )
        if not (scored := rows - self.verdicts["unscored"]):
            raise InputError(f"{path} has no row that can be scored.")
        if unfiltered:
            yield (
                f"warning: the detector was trained on rows chosen by {names(unfiltered)}, which"
                f" {path} lacks. Every row was scored as one of those."
            )
        far = self._saved.reference.far(self._histograms)
        if empty := [columns[at] for at in far if self._missing[at] == scored]:
            raise InputError(
                f"{path} has no value in {listing(empty)}, so the verdicts do not hold."
            )
        if self._missing.any():
            yield f"{count(self._missing.sum(), 'missing cell')} took the training median."
        if far:
            cure = (
                "" if is_reset else " --normal FILE resets the threshold on local normal traffic."
            )
            yield (
                f"warning: {path} lies far from the training rows in"
                f" {names(dict.fromkeys(columns[at] for at in far))}: up to {max(far.values()):.0%}"
                " of its rows differ. Expect missed attacks and another rate of false"
                f" alarms.{cure}"
            )


def _reset(detector: Detector, path: Path, false_alarms: float) -> Detector:
    """If the file has labels, only its normal rows count."""
    batches, _ = detector.inputs.read(path, only_normal=True)
    scores = np.concatenate([[], *(detector.scores(rows.values[rows.usable]) for rows in batches)])
    if (len(scores) + 1) * false_alarms < 1:
        raise InputError(
            f"{path} has {count(len(scores), 'normal row')} that can be scored, and"
            f" {100 * false_alarms:.3g}% false alarms need {np.ceil(1 / false_alarms) - 1:,.0f}."
        )
    threshold = Threshold.at(false_alarms, scores, f"normal rows of {path}")
    if threshold.value >= 1:
        raise InputError(
            f"{np.mean(scores >= 1):.2%} of the normal rows of {path} get the highest score there"
            " is, so a threshold for fewer false alarms would flag nothing. Raise --false-alarms,"
            " or train on this traffic."
        )
    return replace(detector, threshold=threshold)
