"""`featpop detect`: a verdict for every row of a file."""

import csv
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from featpop.data.sample import filled
from featpop.data.splits import NORMAL
from featpop.detection.detector import Detector, Threshold
from featpop.detection.file import load
from featpop.errors import InputError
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
    detector = load(model)
    batches = detector.inputs.read(path)
    if normal:
        detector = _reset(detector, normal, false_alarms or FALSE_ALARMS)
    writer, tally = csv.writer(out, lineterminator="\n"), Counter[str]()
    histograms = np.zeros_like(detector.reference.counts[0])
    writer.writerow(HEADER)
    for rows in batches:
        values = filled(rows.values[rows.usable], detector.fill)
        histograms += detector.reference.count(values)
        scores, types = detector.judge(values)
        table = np.full((len(rows.usable), 3), ("", "unscored", ""), object)
        table[rows.usable, 0] = [f"{score:.9g}" for score in scores.tolist()]
        table[rows.usable, 1] = np.where(types == NORMAL, NORMAL, "attack")
        table[rows.usable, 2] = [spreadsheet_text(name) * (name != NORMAL) for name in types]
        numbers = range(tally.total() + 1, tally.total() + len(table) + 1)
        writer.writerows(zip(numbers, *table.T, rows.notes, strict=True))
        tally.update(table[:, 1])
    out.flush()
    found = ", ".join(f"{tally[verdict]:,} {verdict}" for verdict in VERDICTS)
    threshold = f"The threshold is {detector.threshold.value:.9g}, {detector.threshold.basis}."
    print(f"{count(tally.total(), 'row')}: {found}. {threshold}", file=sys.stderr)
    if far := detector.reference.far(histograms):
        columns = dict.fromkeys(detector.inputs.columns[at] for at in far)
        cure = "" if normal else " --normal FILE resets the threshold on local normal traffic."
        print(
            f"warning: {path} lies far from the training rows in {names(columns)}: up to"
            f" {max(far.values()):.0%} of its rows differ. Expect missed attacks and another rate"
            f" of false alarms.{cure}",
            file=sys.stderr,
        )
    if tally["unscored"] == tally.total():
        raise InputError(f"{path} has no row that can be scored.")


def _reset(detector: Detector, path: Path, false_alarms: float) -> Detector:
    """If the file has labels, only its normal rows count."""
    batches = detector.inputs.read(path, only_normal=True)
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
