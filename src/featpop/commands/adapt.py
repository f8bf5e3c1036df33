"""The command `featpop adapt`, which trains a detector for the user's own network."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask, Scores, Times
from featpop.data.ingest.layout import ReadSettings, positions
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.duplicates import duplicate_hashes
from featpop.data.splitting.groups import GroupHashes
from featpop.data.splitting.samples import fill_missing
from featpop.detection.adaptation.known_attacks import known_attacks_path
from featpop.detection.adaptation.training import (
    Traffic,
    rows_needed,
    suspicion_scores,
    train_adapted,
)
from featpop.detection.detector import Detector
from featpop.detection.false_alerts import false_alerts_after_adapting
from featpop.detection.file_format import load, load_known, to_bytes
from featpop.detection.input_rows import InputBatch, read_rows
from featpop.errors import InputError, quoted_list
from featpop.evaluation.thresholds import FALSE_ALARMS, Threshold
from featpop.guess.names import role_by_name
from featpop.guess.roles import Role
from featpop.io.labels.guessing import labelling, verdict_columns
from featpop.io.names import find_column
from featpop.io.source import Dialect
from featpop.phrases import count, names
from featpop.seeds import seeded_generator

MAX_NORMAL_ROWS = 300_000
"""At most this many normal rows are drawn at random, unless the false-alarm rate needs more."""
MAX_ROWS_PER_ATTACK_LABEL = 8000
MIN_DISTINCT_NORMAL_ROWS = 10
STEADY_FACTOR = 10
"""With this many times the rows needed, the rate seen is mostly within half of the rate asked."""
SUSPICIOUS_LINES = 15
"""The largest number of lines in the printed table of suspicious normal rows."""


def adapt(
    model: Path,
    normal: Path,
    output: Path,
    attacks: Path | None = None,
    false_alarms: float | None = None,
    filtered: bool = False,
    dialect: Dialect | None = None,
    seed: int = 0,
) -> None:
    """Train a detector for a new network, save it, and print what it was trained on.

    Parameters
    ----------
    model : Path
        A study's detector. Its file of known attacks must lie beside it.
    normal : Path
        A file of the network's traffic. If it has labels, only its normal rows are used.
    output : Path
        Where the new detector is saved. An existing file is replaced only if it is a detector.
    attacks : Path, optional
        A file of the network's attacks. If it has labels, only its attack rows are used.
    false_alarms : float, optional
        The false-alarm rate for the threshold. The default is `FALSE_ALARMS`.
    filtered : bool, default=False
        Whether the files hold only rows that pass the study's `data.where`.
    dialect : Dialect, optional
        The files' encoding, delimiter and decimal mark. Whatever is unset is guessed.
    seed : int, default=0
        The seed of all random draws.
    """
    rate = false_alarms or FALSE_ALARMS
    rng = seeded_generator(seed, "adapt")
    study_detector = load(model)
    study_attacks = load_known(model)
    files = [normal, attacks] if attacks else [normal]
    _check_output_path(output, inputs=[model, known_attacks_path(model), *files])

    # The dialect of the study's files says nothing about that of these files.
    read_settings = study_detector.read_settings.model_copy(update=dict(dialect or Dialect()))
    study_features = study_attacks.preparation.names
    preparation = _restrict_to_shared_features(study_attacks.preparation, files, read_settings)
    known_attacks = study_attacks.values[:, np.isin(study_features, preparation.names)]

    for file in files:
        _check_labels_are_understood(file, read_settings, [*study_features, *study_detector.header])

    endpoint_columns = _address_and_port_columns(normal, read_settings)
    batches = read_rows(
        normal, read_settings, preparation, filtered=filtered, only="normal", keep=endpoint_columns
    )
    max_normal_rows = max(MAX_NORMAL_ROWS, rows_needed(rate))
    preparation, normal_rows, n_skipped = _draw_rows(batches, preparation, max_normal_rows, rng)
    _check_enough_normal_rows(normal, len(normal_rows), n_skipped, rate, read_settings)

    labelled_attacks = known_attacks[:0]
    n_skipped_attacks = 0
    if attacks:
        batches = read_rows(attacks, read_settings, preparation, filtered=filtered, only="attack")
        preparation, attack_rows, n_skipped_attacks = _draw_rows(
            batches, preparation, MAX_ROWS_PER_ATTACK_LABEL, rng
        )
        if len(attack_rows) == 0:
            raise InputError(
                f"{attacks} has no attack row that can be used. If the file has a label column, a"
                " row with an empty label is no attack. Label the attacks, or leave out --attacks."
            )
        labelled_attacks = attack_rows.values

    is_used = _features_with_values([normal_rows.values, labelled_attacks], files)
    preparation = preparation.only(np.array(preparation.names)[is_used].tolist())
    known_attacks = known_attacks[:, is_used]
    labelled_attacks = labelled_attacks[:, is_used]
    traffic = Traffic(normal_rows.values[:, is_used], normal_rows.groups, normal_rows.times)
    _check_rows_differ(traffic.values, labelled_attacks, normal, attacks)

    adaptation = train_adapted(
        read_settings, preparation, traffic, known_attacks, labelled_attacks, rate, rng
    )
    detector = adaptation.detector
    if n_skipped:
        detector = _accustomed_to(detector, normal, filtered)
    if attacks:
        detector = _accustomed_to(detector, attacks, filtered)
    out_of_bag = pd.Series(adaptation.normal_scores, normal_rows.row_numbers)
    false_alerts = false_alerts_after_adapting(detector, normal, filtered, out_of_bag)
    detector = replace(detector, false_alerts=false_alerts)
    _save_atomically(detector, output)

    skipped_remark = ""
    if n_skipped:
        skipped_remark = f" ({n_skipped:,} more are labelled as attacks or cannot be scored)"
    print(
        f"{output} is made from {count(len(normal_rows), 'normal row')} of {normal}{skipped_remark}"
        f" and {count(len(known_attacks), 'attack row')} of the study, in"
        f" {count(len(preparation.names), 'feature')}."
    )
    unused_features = [name for name in study_features if name not in preparation.names]
    if unused_features:
        print(f"It does without {names(unused_features)}, for which a file has no values.")
    if attacks:
        n_flagged = np.count_nonzero(detector(labelled_attacks) > detector.threshold.value)
        print(
            f"It learned from {count(len(labelled_attacks), 'row')} of {attacks}, and flags"
            f" {n_flagged:,}."
        )
    if n_skipped_attacks:
        print(
            f"It left out {count(n_skipped_attacks, 'row')} of {attacks} that had no attack label"
            " or could not be scored."
        )
    _print_threshold(detector.threshold, rate)
    if false_alerts:
        print(false_alerts)
    scores = suspicion_scores(traffic.values, known_attacks, preparation.text, rng)
    _print_suspicious_rows(normal, normal_rows, endpoint_columns, scores)


@dataclass(frozen=True, eq=False)
class _DrawnRows:
    """Usable rows of one file. Each array has an entry for each row."""

    values: FeatureValues
    groups: GroupHashes
    times: Times
    attack_labels: NDArray[np.object_]
    row_numbers: NDArray[np.intp]
    """The position of each row in the file, counted from 1."""
    kept_cells: NDArray[np.object_]
    """The cells of the further columns that were read, as rows x columns."""
    random_keys: NDArray[np.float64]
    """A random number for each row. The rows with the lowest numbers are a random sample."""

    @classmethod
    def empty(cls) -> "_DrawnRows":
        """Return an instance without any row."""
        no_rows: NDArray[Any] = np.empty(0)
        return cls(**{field.name: no_rows for field in fields(cls)})

    def __len__(self) -> int:
        return len(self.row_numbers)

    def followed_by(self, later_rows: "_DrawnRows") -> "_DrawnRows":
        """Return these rows and the later ones together."""
        arrays = {
            name: np.concatenate([array, getattr(later_rows, name)])
            for name, array in vars(self).items()
        }
        return _DrawnRows(**arrays)

    def limited_to(self, rows_per_label: int) -> "_DrawnRows":
        """Return at most so many rows of each label: those with the lowest random keys."""
        ranks = pd.Series(self.random_keys).groupby(self.attack_labels).rank().to_numpy()
        is_kept = ranks <= rows_per_label
        return _DrawnRows(**{name: array[is_kept] for name, array in vars(self).items()})


def _draw_rows(
    batches: Iterable[InputBatch],
    preparation: Preparation,
    rows_per_label: int,
    rng: np.random.Generator,
) -> tuple[Preparation, _DrawnRows, int]:
    """Draw a random sample of a file's usable rows, without holding the whole file in memory.

    All rows without an attack label count as one label. Return the preparation with the file's new
    categories added, the drawn rows, and the number of rows that were not usable.
    """
    drawn = _DrawnRows.empty()
    n_read = 0
    n_usable = 0
    for batch in batches:
        columns = {name: batch.columns[name].filter(batch.usable) for name in preparation.names}
        # New categories get new codes, so the values of the earlier batches stay valid.
        preparation = Preparation(
            [feature.extended([columns[feature.name]]) for feature in preparation.features]
        )
        row_numbers = n_read + 1 + np.flatnonzero(batch.usable)
        kept_cells = np.empty((len(row_numbers), len(batch.kept_cells)), object)
        for column, cells in enumerate(batch.kept_cells):
            kept_cells[:, column] = cells.filter(batch.usable).fill_null("").to_pandas()
        new_rows = _DrawnRows(
            values=preparation.transform(columns).astype(np.float32),
            groups=batch.groups[batch.usable],
            times=batch.times[batch.usable],
            attack_labels=batch.attack_labels[batch.usable],
            row_numbers=row_numbers,
            kept_cells=kept_cells,
            random_keys=rng.random(len(row_numbers)),
        )
        drawn = drawn.followed_by(new_rows) if n_read else new_rows
        if len(drawn) > rows_per_label:
            drawn = drawn.limited_to(rows_per_label)
        n_read += len(batch.usable)
        n_usable += len(new_rows)
    return preparation, drawn, n_read - n_usable


def _restrict_to_shared_features(
    preparation: Preparation, files: Iterable[Path], read_settings: ReadSettings
) -> Preparation:
    """Return the preparation of only those features that all files have a column for.

    If that would leave no more than half of the features, all are kept. Reading the files then
    fails with an error that names the missing columns.
    """
    file_format = read_settings.format
    columns_by_file = [positions(read_settings.open(file), file_format) for file in files]
    shared_features = [
        name
        for name in preparation.names
        if all(find_column(file_format.rename(name), columns) for columns in columns_by_file)
    ]
    if 2 * len(shared_features) > len(preparation.names):
        return preparation.only(shared_features)
    return preparation


def _address_and_port_columns(path: Path, read_settings: ReadSettings) -> list[str]:
    """Return the headings of a file's addresses and ports, in the file's order."""
    file_format = read_settings.format
    source = read_settings.open(path)
    column_positions = positions(source, file_format)
    declared_names = [*(read_settings.groups or ()), *file_format.addresses]
    declared_names += filter(None, [read_settings.port, file_format.port, file_format.source_port])
    declared = {find_column(file_format.rename(name), column_positions) for name in declared_names}
    headings = []
    for name, position in column_positions.items():
        guess = role_by_name(name)
        if name in declared or (guess and guess.role in (Role.ADDRESS, Role.PORT)):
            headings.append(source.header[position])
    return headings


def _accustomed_to(detector: Detector, path: Path, filtered: bool) -> Detector:
    """Return the detector with a whole file added to its reference, so that it is no drift.

    `featpop detect` also scores the rows that training left out, such as those of the other class.
    """
    reference = detector.reference
    counts = np.zeros_like(reference.counts[0])
    for batch in read_rows(path, detector.read_settings, detector.preparation, filtered=filtered):
        counts += reference.count(fill_missing(batch.values[batch.usable], detector.fill))
    return replace(detector, reference=reference.including(counts))


def _check_labels_are_understood(
    path: Path, read_settings: ReadSettings, study_columns: Iterable[str]
) -> None:
    """Refuse a file without known labels, if a column that the study lacked seems to hold some."""
    file_format = read_settings.format
    source = read_settings.open(path)
    file_columns = positions(source, file_format)
    if find_column(file_format.rename(read_settings.label or ""), file_columns):
        return
    known_columns = [*study_columns, *read_settings.drop, *file_format.features, *file_format.drop]
    values_by_column = verdict_columns(source, known_columns)
    if values_by_column and not labelling([source], features=known_columns):
        column, values = next(iter(values_by_column.items()))
        normal_label = next(iter([*read_settings.normal, *file_format.normal]), "normal")
        raise InputError(
            f"{path} has a column {column!r} that looks like a label, but featpop cannot tell which"
            f" of its values are normal: {quoted_list(values)}. Rename the column to"
            f" {read_settings.label or 'label'!r} and give the normal rows the value"
            f" {normal_label!r}. If it is no label, remove it."
        )


def _features_with_values(row_sets: Iterable[FeatureValues], files: list[Path]) -> Mask:
    """Return which features have a value in each set of rows, ignoring any set without rows.

    An empty column must count as absent. If it were filled in, it would tell the files apart.
    """
    has_value_by_set = [~np.isnan(rows).all(axis=0) for rows in row_sets if len(rows)]
    has_values = np.all(has_value_by_set, axis=0)
    if not has_values.any():
        raise InputError(
            f"None of the study's features has a value in each of these files: {names(files)}."
            " Check that they are in the study's format."
        )
    return np.asarray(has_values)


def _check_output_path(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output path in no existing folder, or one that holds anything but a detector."""
    if output.resolve() in {path.resolve() for path in inputs}:
        raise InputError(
            f"--output would replace {output}, which is an input of this command. Choose another"
            " path."
        )
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(
            f"The detector cannot be saved as {output}. --output must name a file in a folder that"
            " exists."
        )
    is_empty_file = output.is_file() and output.stat().st_size == 0
    if output.exists() and not is_empty_file:
        try:
            load(output)
        except InputError:
            raise InputError(
                f"--output would replace {output}, which is not a detector. Choose another path, or"
                " delete that file first."
            ) from None


def _check_enough_normal_rows(
    path: Path, n_rows: int, n_skipped: int, rate: float, read_settings: ReadSettings
) -> None:
    """Refuse a file that has too few usable normal rows for the false-alarm rate."""
    if n_rows >= rows_needed(rate):
        return
    message = (
        f"{path} has {count(n_rows, 'normal row')} that can be used, and {100 * rate:.3g}% false"
        f" alarms need {rows_needed(rate):,}."
    )
    if n_skipped:
        message += (
            f" Its other rows ({n_skipped:,}) cannot be scored, or have a label other than"
            f" {names(read_settings.normal)}."
        )
    raise InputError(f"{message} Use more normal traffic, or raise --false-alarms.")


def _check_rows_differ(
    normal: FeatureValues,
    labelled_attacks: FeatureValues,
    normal_path: Path,
    attacks_path: Path | None,
) -> None:
    """Refuse normal rows that are nearly all alike, and attacks that mostly equal normal rows."""
    normal_hashes = duplicate_hashes(normal)
    n_distinct = len(np.unique(normal_hashes))
    if n_distinct < MIN_DISTINCT_NORMAL_ROWS:
        raise InputError(
            f"{normal_path} has only {count(n_distinct, 'distinct normal row')}, so nearly all"
            " other traffic would raise an alarm. Use a file with more varied normal traffic."
        )
    n_shared = np.isin(duplicate_hashes(labelled_attacks), normal_hashes).sum()
    if 2 * n_shared > len(labelled_attacks):
        raise InputError(
            f"{n_shared:,} of the {count(len(labelled_attacks), 'row')} of {attacks_path} are also"
            f" normal rows of {normal_path}. Label the attacks in that file or take them out, or"
            " leave out --attacks."
        )


def _save_atomically(detector: Detector, path: Path) -> None:
    """Save a detector in one step, so that a full disk cannot destroy an older one at that path."""
    with TemporaryDirectory(dir=path.parent) as folder:
        temporary_path = Path(folder, "detector")
        temporary_path.write_bytes(to_bytes(detector))
        temporary_path.replace(path)


def _print_threshold(threshold: Threshold, rate: float) -> None:
    """Print the threshold, and how many normal rows its false-alarm rate calls for."""
    min_rows = rows_needed(rate)
    steady_rows = STEADY_FACTOR * math.ceil(min_rows / 100) * 100
    print(
        f"The threshold is {threshold.value:.3g}, {threshold.basis}. That rate needs {min_rows:,}"
        f" normal rows. It and the recall are steady from about {steady_rows:,}."
    )


def _print_suspicious_rows(
    path: Path, normal_rows: _DrawnRows, endpoint_columns: list[str], scores: Scores
) -> None:
    """Print the normal rows with the highest outlier scores, with their addresses and ports.

    Rows that are equal in all features share the line of the first of them.
    """
    hashes = pd.Series(duplicate_hashes(normal_rows.values))
    shown_hashes = hashes.iloc[np.argsort(-scores, kind="stable")].drop_duplicates()
    shown_hashes = shown_hashes.head(SUSPICIOUS_LINES)
    shown = shown_hashes.index.to_numpy()
    table = pd.DataFrame(normal_rows.kept_cells[shown], columns=endpoint_columns)
    table.insert(0, "row", normal_rows.row_numbers[shown])
    table["suspicion"] = scores[shown]
    table["rows alike"] = shown_hashes.map(hashes.value_counts()).to_numpy()
    print(
        f"Attacks among the normal rows blind the detector. These rows of {path} are the most"
        " suspicious; remove any that is an attack, and adapt again."
    )
    print(table.to_string(index=False, float_format="%.3f"))
