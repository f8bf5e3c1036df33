"""`featpop detect`: a verdict for every row of a file or a pipe."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Scores
from featpop.commands.printer import Output, Printer
from featpop.commands.rule import rule_of
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.samples import NORMAL, fill_missing
from featpop.detection.detector import FALSE_ALARMS, Detector, Threshold
from featpop.detection.file_format import load
from featpop.detection.input_rows import InputBatch, read_rows
from featpop.errors import InputError, quoted_list
from featpop.io.pipe import Pipe, is_pipe
from featpop.io.source import Dialect
from featpop.phrases import count, names

DRIFT_ROWS, DRIFT_STEP = 100_000, 17
"""After this many rows, only one in so many is counted towards drift, and stands for the rest."""


def detect(
    model: Path,
    path: Path,
    out: TextIO,
    normal: Path | None = None,
    false_alarms: float | None = None,
    filtered: bool = False,
    dialect: Dialect | None = None,
    output: Output | None = None,
) -> None:
    """Write verdicts or alerts to `out`, and what the user should know to standard error."""
    saved, output = load(model), output or Output()
    _check_options(saved, model, output, normal, false_alarms)
    # How the training files were written says nothing about these.
    read_settings = saved.read_settings.model_copy(update=dict(dialect or Dialect()))
    detector, preparation = saved, saved.preparation
    if output.rule:
        preparation = preparation.only(rule_of(saved, model).used)
    read = partial(
        read_rows, read_settings=read_settings, preparation=preparation, filtered=filtered
    )
    options: Any = {"keep": output.keep, "with_hosts": output.alerts, "lenient": output.rule}
    if follows := is_pipe(path):
        needed = _needed(read_settings, preparation, output)
        pipe = Pipe(path, read_settings.encoding, on_idle=lambda: printer.finish())
        path = pipe.path
        sources = pipe.sources(read_settings.format, read_settings, needed, saved.header)
        batches: Iterable[InputBatch] = (
            rows for source in sources for rows in read(source, **options)
        )
    else:
        batches = read(path, **options)
    if normal:
        detector = _reset(saved, normal, read(normal, only="normal"), false_alarms or FALSE_ALARMS)
    printer, tally = Printer(out, output, detector, follows), _Tally(saved)
    for rows in batches:
        if output.rule:
            printer.add(*_by_rule(saved, preparation, rows))
        else:
            scores, types = detector.judge(rows.values[rows.usable])
            printer.add(rows, scores, types)
            tally.add(rows, scores)
    printer.finish()
    for line in printer.summary():
        _say(line)
    if output.rule:
        return
    if normal:
        _say(
            f"The saved threshold, {saved.threshold.value:.9g}, would flag"
            f" {count(tally.flagged, 'row')}. A higher one misses more attacks."
        )
    tally.check(path)
    if missing := tally.empty[~saved.preparation.text].sum():
        _say(f"{count(missing, 'missing cell')} took the training median.")
    if far := tally.far():
        cure = "" if normal else " `featpop adapt` fits a detector to local normal traffic."
        _say(
            f"warning: {path} lies far from the training rows in {names(far)}: up to"
            f" {max(far.values()):.0%} of its rows differ. Expect missed attacks and another rate"
            f" of false alarms.{cure}"
        )


def _check_options(
    detector: Detector, model: Path, output: Output, normal: Path | None, false_alarms: float | None
) -> None:
    if false_alarms is not None and not normal:
        raise InputError(
            "--false-alarms needs --normal, a file of normal traffic to measure it on."
        )
    if output.rule and (normal or output.explain or output.alerts):
        raise InputError("--rule goes with none of --normal, --explain and --alerts.")
    if output.explain and detector.reference.usual is None:
        raise InputError(
            f"{model} is from before --explain, and lacks the usual values. Train it again."
        )


def _needed(read_settings: ReadSettings, preparation: Preparation, output: Output) -> list[str]:
    form = read_settings.format
    places = [
        *(read_settings.groups or form.addresses),
        *(read_settings.time or form.time),
    ] * output.alerts
    names = [*preparation.names, *read_settings.where, *output.keep, *places]
    return list({form.rename(name): name for name in names}.values())


def _by_rule(
    detector: Detector, read: Preparation, rows: InputBatch
) -> tuple[InputBatch, Scores, NDArray[np.object_]]:
    """`read` has only the rule's features. It fills nothing in, so its rows get no notes."""
    assert detector.rule
    values = np.zeros((rows.usable.sum(), len(detector.fill)))
    values[:, np.isin(detector.preparation.names, read.names)] = rows.values[rows.usable]
    scores = detector.rule(values)
    notes = np.where(rows.usable, "", rows.notes)
    return replace(rows, notes=notes), scores, np.where(scores, "", NORMAL).astype(object)


def _say(line: str) -> None:
    print(line, file=sys.stderr)


class _Tally:
    """What a file's usable rows show as a whole."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self._histograms = detector, np.zeros_like(detector.reference.counts[0])
        self.rows, self.flagged, self.empty = 0, 0, np.zeros(len(detector.fill), int)

    def add(self, rows: InputBatch, scores: FeatureValues) -> None:
        detector = self._detector
        self.rows += len(scores)
        self.flagged += int(np.count_nonzero(scores > detector.threshold.value))
        self.empty += rows.empty[rows.usable].sum(axis=0)
        step = DRIFT_STEP if self.rows - len(scores) > DRIFT_ROWS else 1
        some = rows.values[np.flatnonzero(rows.usable)[::step]]
        self._histograms += step * detector.reference.count(fill_missing(some, detector.fill))

    def far(self) -> dict[str, float]:
        """The features that lie far from the training rows, with the share of rows that differ."""
        return self._detector.far(self._histograms)

    def check(self, path: Path) -> None:
        """Refuse a file whose scores are worth nothing."""
        if not self.rows:
            raise InputError(f"{path} has no row that can be scored.")
        far, features = self.far(), self._detector.preparation.features
        empty = [
            feature.name
            for feature, cells in zip(features, self.empty, strict=True)
            if cells == self.rows and feature.name in far and not feature.is_flag
        ]
        if empty:
            raise InputError(
                f"{path} has no value in {quoted_list(empty)}, so the verdicts do not hold."
            )


def _reset(
    detector: Detector, path: Path, normal: Iterable[InputBatch], false_alarms: float
) -> Detector:
    tally, parts = _Tally(detector), [np.empty(0)]
    for rows in normal:
        parts.append(detector(rows.values[rows.usable]))
        tally.add(rows, parts[-1])
    scores = np.concatenate(parts)
    if (len(scores) + 1) * false_alarms < 1:
        raise InputError(
            f"{path} has {count(len(scores), 'normal row')} that can be scored, and"
            f" {100 * false_alarms:.3g}% false alarms need {np.ceil(1 / false_alarms) - 1:,.0f}."
        )
    tally.check(path)
    threshold = Threshold.at(false_alarms, scores, f"normal rows of {path}")
    if threshold.value >= 1:
        raise InputError(
            f"{np.mean(scores >= 1):.2%} of the normal rows of {path} get the highest score there"
            " is, so a threshold for fewer false alarms would flag nothing. Raise --false-alarms,"
            " or train on this traffic."
        )
    return replace(detector, threshold=threshold, false_alerts="")
