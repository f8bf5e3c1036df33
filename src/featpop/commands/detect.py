"""The command `featpop detect`, which gives a verdict for every row of a file or a pipe."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Scores
from featpop.commands.pipe_checks import with_fitting_columns, with_warnings
from featpop.commands.printer import Output, Printer
from featpop.commands.rule import require_rule
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.losses import describe_other_events
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.samples import NORMAL, fill_missing
from featpop.detection.detector import Detector
from featpop.detection.file_format import load
from featpop.detection.input_rows import InputBatch, read_rows
from featpop.errors import InputError, quoted_list
from featpop.evaluation.thresholds import FALSE_ALARMS, Threshold
from featpop.io.pipe import Pipe, is_pipe
from featpop.io.source import Dialect, Source
from featpop.phrases import count, names

DRIFT_EXACT_ROWS = 100_000
"""Until this many rows have been scored, every row is counted towards drift."""
DRIFT_STEP = 17
"""After that, only one in this many rows is counted, and it stands for those that are skipped."""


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
    """Judge the rows of a file or a pipe, and write their verdicts or alerts.

    The totals and any warnings go to standard error.

    Parameters
    ----------
    model : Path
        The detector's file.
    path : Path
        The traffic to judge: a file, a named pipe, or `-` for standard input.
    out : text stream
        Where the verdicts or alerts are written.
    normal : Path, optional
        A file of local normal traffic, on which the threshold is set anew for this call.
    false_alarms : float, optional
        The false-alarm rate for that new threshold. The default is `FALSE_ALARMS`.
    filtered : bool, default=False
        Whether the files hold only rows that pass the study's `data.where`.
    dialect : Dialect, optional
        The files' encoding, delimiter and decimal mark. Whatever is unset is guessed.
    output : Output, optional
        What is written. The default is a verdict for each row, as CSV.
    """
    saved_detector = load(model)
    output = output or Output()
    _check_options(saved_detector, model, output, normal, false_alarms)

    # The dialect of the training files says nothing about that of these files.
    read_settings = saved_detector.read_settings.model_copy(update=dict(dialect or Dialect()))
    preparation = saved_detector.preparation
    if output.rule:
        preparation = preparation.only(require_rule(saved_detector, model).used_features)
    read_file = partial(
        read_rows, read_settings=read_settings, preparation=preparation, filtered=filtered
    )
    read_traffic = partial(
        read_file, keep=output.keep, with_hosts=output.alerts, lenient=output.rule
    )

    batches: Iterable[InputBatch]
    from_pipe = is_pipe(path)
    if from_pipe:
        # The printer is made below, before the first batch is read and the pipe can fall idle.
        pipe = Pipe(path, read_settings.encoding, on_idle=lambda: printer.flush_alerts())
        path = pipe.path
        columns = _needed_columns(read_settings, preparation, output)
        batches = _read_pipe(
            pipe, saved_detector, read_settings, preparation, columns, read_traffic
        )
        if output.alerts:
            batches = with_warnings(batches, preparation, path)
    else:
        batches = read_traffic(path)

    detector = saved_detector
    if normal:
        normal_batches = read_file(normal, only="normal")
        rate = false_alarms or FALSE_ALARMS
        detector = _with_local_threshold(saved_detector, normal, normal_batches, rate)

    printer = Printer(out, output, detector, from_pipe)
    totals = FileTotals(saved_detector)
    for batch in _counting_other_events(batches, path):
        if output.rule:
            scores, types = _judge_by_rule(saved_detector, preparation, batch)
            # The rule fills in no missing value, so the notes on usable rows do not apply.
            batch = replace(batch, notes=np.where(batch.usable, "", batch.notes))
            printer.add(batch, scores, types)
        else:
            scores, types = detector.judge(batch.values[batch.usable])
            printer.add(batch, scores, types)
            totals.add(batch, scores)
    printer.flush_alerts()
    for line in printer.summary():
        _print_message(line)
    if not output.rule:
        report_on_file(totals, path, has_local_threshold=normal is not None)


def _check_options(
    detector: Detector, model: Path, output: Output, normal: Path | None, false_alarms: float | None
) -> None:
    """Refuse options that do not go together, or that the detector does not support."""
    if detector.needs_adapting and not normal:
        raise InputError(
            f"{model} was trained on other networks, and would flag much of the normal traffic of"
            f" yours. Run `featpop adapt {model} --normal FILE --output NEW` with a file of your"
            " normal traffic, and detect with NEW. Or pass that file here as --normal, which only"
            " sets a new threshold and catches far less."
        )
    if false_alarms is not None and not normal:
        raise InputError(
            "--false-alarms needs --normal, a file of normal traffic on which to measure that rate."
        )
    if output.rule and (normal or output.explain):
        raise InputError("--rule cannot be combined with --normal or --explain.")
    if output.explain and detector.reference.usual is None:
        raise InputError(
            f"{model} was saved by an older featpop, and lacks the usual values of normal rows that"
            " --explain needs. Train it again."
        )


def _read_pipe(
    pipe: Pipe,
    detector: Detector,
    read_settings: ReadSettings,
    preparation: Preparation,
    columns: list[str],
    read_source: Callable[[Source], Iterable[InputBatch]],
) -> Iterator[InputBatch]:
    """Yield the batches of each table in a pipe. A table without a header must fit the detector."""
    training_decimal = detector.read_settings.decimal or "."
    for source in pipe.sources(
        read_settings.format, read_settings, columns, detector.header, training_decimal
    ):
        batches = read_source(source)
        if pipe.has_assumed_header:
            batches = with_fitting_columns(batches, detector, preparation, pipe.path)
        yield from batches


def _counting_other_events(batches: Iterable[InputBatch], path: Path) -> Iterator[InputBatch]:
    """Yield the batches that have rows, and then print how many events were not flows, if any."""
    n_events = 0
    for batch in batches:
        n_events += batch.n_other_events
        if len(batch.usable):
            yield batch
    if n_events:
        _print_message(describe_other_events(n_events, str(path)))


def _needed_columns(
    read_settings: ReadSettings, preparation: Preparation, output: Output
) -> list[str]:
    """Return the names of all columns that must be read, with one spelling of each."""
    file_format = read_settings.format
    columns = [*preparation.names, *read_settings.where, *output.keep]
    if output.alerts:
        columns += read_settings.groups or file_format.addresses
        columns += read_settings.time or file_format.time
        columns += filter(None, [read_settings.port or file_format.port])
    if set(columns) & set(file_format.zero_if_unset):
        columns += file_format.time[:1]  # It tells a row with only unset values from a blank one.
    spellings = {file_format.rename(name): name for name in columns}
    return list(spellings.values())


def _judge_by_rule(
    detector: Detector, rule_preparation: Preparation, batch: InputBatch
) -> tuple[Scores, NDArray[np.object_]]:
    """Return the rule's scores and types for the usable rows, as `Detector.judge` would.

    The batch holds only the features of `rule_preparation`, which are those that the rule uses.
    """
    assert detector.rule
    # The rule takes a column for each of the detector's features, and ignores the unused ones.
    values = np.zeros((batch.usable.sum(), len(detector.fill)))
    is_used = np.isin(detector.preparation.names, rule_preparation.names)
    values[:, is_used] = batch.values[batch.usable]
    scores = detector.rule(values)
    return scores, np.where(scores, "", NORMAL).astype(object)


class FileTotals:
    """Running totals over the usable rows of one file."""

    def __init__(self, detector: Detector) -> None:
        """Start all totals at zero. Rows are counted as flagged by this detector's threshold."""
        self.detector = detector
        self.n_rows = 0
        self.n_flagged = 0
        self.empty_cells_by_feature = np.zeros(len(detector.fill), int)
        self._histograms = np.zeros_like(detector.reference.counts[0])

    def add(self, batch: InputBatch, scores: Scores) -> None:
        """Count a batch's usable rows, whose scores these are."""
        detector = self.detector
        step = DRIFT_STEP if self.n_rows > DRIFT_EXACT_ROWS else 1
        drift_rows = batch.values[np.flatnonzero(batch.usable)[::step]]
        self._histograms += step * detector.reference.count(fill_missing(drift_rows, detector.fill))
        self.n_rows += len(scores)
        self.n_flagged += int(np.count_nonzero(scores > detector.threshold.value))
        self.empty_cells_by_feature += batch.is_empty[batch.usable].sum(axis=0)

    def drifted_features(self) -> dict[str, float]:
        """Return the share of rows that differ from training, for each feature that has drifted."""
        return self.detector.far(self._histograms)

    def check_scores_are_meaningful(self, path: Path) -> None:
        """Refuse a file that has no usable row, or an empty column that has thereby drifted."""
        if not self.n_rows:
            raise InputError(f"{path} has no row that can be scored.")
        drifted = self.drifted_features()
        features = self.detector.preparation.features
        empty_features = [
            feature.name
            for feature, n_empty in zip(features, self.empty_cells_by_feature, strict=True)
            if n_empty == self.n_rows and feature.name in drifted and not feature.is_flag
        ]
        if empty_features:
            raise InputError(
                f"{path} has no value in {quoted_list(empty_features)}, which the detector needs,"
                " so the verdicts cannot be trusted. Export the file with those values."
            )


def _with_local_threshold(
    detector: Detector, path: Path, normal_batches: Iterable[InputBatch], false_alarms: float
) -> Detector:
    """Return the detector with a threshold that is set on the normal rows of the file at `path`."""
    totals = FileTotals(detector)
    scores_by_batch = [np.empty(0)]
    for batch in normal_batches:
        batch_scores = detector(batch.values[batch.usable])
        scores_by_batch.append(batch_scores)
        totals.add(batch, batch_scores)
    scores = np.concatenate(scores_by_batch)

    if (len(scores) + 1) * false_alarms < 1:
        raise InputError(
            f"{path} has {count(len(scores), 'normal row')} that can be scored, and"
            f" {100 * false_alarms:.3g}% false alarms need {np.ceil(1 / false_alarms) - 1:,.0f}."
            " Use more normal traffic, or raise --false-alarms."
        )
    totals.check_scores_are_meaningful(path)
    threshold = Threshold.at(false_alarms, scores, f"normal rows of {path}")
    if threshold.value >= 1:
        raise InputError(
            f"{np.mean(scores >= 1):.2%} of the normal rows of {path} get the highest score there"
            " is, so a threshold for fewer false alarms would flag nothing. Raise --false-alarms,"
            " or train on this traffic."
        )
    # The false alerts were measured with the saved threshold, and do not hold for this one.
    return replace(detector, threshold=threshold, false_alerts="")


def report_on_file(totals: FileTotals, path: Path, has_local_threshold: bool) -> None:
    """Print what limits the trust in a file's verdicts, or raise an error if they mean nothing."""
    saved_detector = totals.detector
    if has_local_threshold:
        _print_message(
            f"The saved threshold, {saved_detector.threshold.value:.9g}, would flag"
            f" {count(totals.n_flagged, 'row')}. A higher one misses more attacks."
        )
    totals.check_scores_are_meaningful(path)

    n_missing_numbers = totals.empty_cells_by_feature[~saved_detector.preparation.text].sum()
    if n_missing_numbers:
        _print_message(f"{count(n_missing_numbers, 'missing cell')} took the training median.")

    drifted = totals.drifted_features()
    if drifted:
        warning = (
            f"warning: {path} lies far from the training rows in {names(drifted)}: up to"
            f" {max(drifted.values()):.0%} of its rows differ. Expect missed attacks and another"
            " rate of false alarms."
        )
        if not has_local_threshold:
            warning += " `featpop adapt` fits a detector to local normal traffic."
        _print_message(warning)


def _print_message(line: str) -> None:
    """Print a line to standard error, which keeps it apart from the verdicts."""
    print(line, file=sys.stderr)
