"""Read a new file's rows in the form that a detector takes.

No row is dropped. A row that cannot be scored keeps its position, and gets a note that says why.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.arrays import Mask, Times
from featpop.data.ingest.cleaning import Batch, Outcome, cleaned
from featpop.data.ingest.dependence import groups_in, times_in
from featpop.data.ingest.layout import ColumnLayout, ReadSettings, positions
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.groups import GroupHashes
from featpop.errors import InputError, did_you_mean, quoted_list
from featpop.io.cells import among, category_names
from featpop.io.formats import Format
from featpop.io.names import find_column
from featpop.io.network.sensors import OTHER_EVENTS, with_duration_column
from featpop.io.source import Source
from featpop.phrases import count

NOTE_PREFIXES = {
    Outcome.OUTSIDE_THE_FILTER: "outside data.where: ",
    Outcome.NEGATIVE_VALUE: "negative: ",
    Outcome.NOT_FINITE: "missing or infinite: ",
}
"""The start of the note for each outcome that one column causes. The column's name follows it."""


@dataclass(frozen=True)
class InputBatch:
    """Consecutive rows of a file. Each array has an entry for every row, usable or not."""

    values: NDArray[np.float64]
    """The prepared values, as rows x features."""
    is_empty: NDArray[np.bool_]
    """Which cells had no value, as rows x features."""
    usable: NDArray[np.bool_]
    """Which rows can be scored and, if only one class was asked for, belong to that class."""
    notes: NDArray[np.object_]
    """Why a row cannot be scored, or a caution about its score. It is empty for most rows."""
    columns: dict[str, pa.Array]
    """The cells that the values come from, by the name of their column."""
    attack_labels: NDArray[np.object_]
    """Each attack row's label. It is empty for other rows, and wherever labels were not read."""
    groups: GroupHashes
    """Each row's group, or 0 if that is unknown or was not read."""
    times: Times
    """Each row's time, or NaN if that is unknown or was not read."""
    kept_cells: list[pa.Array]
    """The cells of each column that was named in `keep`, as the file has them."""
    hosts: list[pa.Array]
    """The cells that name a flow's hosts: both group columns if there are two, else the first."""
    time_cells: pa.Array
    """The cells that the times come from, or None if no times were read."""
    is_word: NDArray[np.bool_]
    """Which cells had an unexpected word in place of a number, as rows x features."""
    n_other_events: int
    """How many of a sensor's events other than flows were passed over. They are not rows."""
    time_readings: Sequence[Times] = ()
    """The times once for each way to read a date, such as with its day or its month first."""
    port_cells: pa.Array | None = None
    """The cells of the service's port, if hosts were read and the file has that column."""


def read_rows(
    file: Path | Source,
    read_settings: ReadSettings,
    preparation: Preparation,
    *,
    filtered: bool = False,
    only: Literal["normal", "attack"] | None = None,
    keep: Sequence[str] = (),
    with_hosts: bool = False,
    lenient: bool = False,
) -> Iterator[InputBatch]:
    r"""Check a file's header at once, and return an iterator that reads its rows in batches.

    Parameters
    ----------
    file : Path or Source
        The file to read, or a source that is already open.
    read_settings : ReadSettings
        The detector's read settings.
    preparation : Preparation
        The features to read, and how their cells become values.
    filtered : bool, default=False
        Whether the file holds only rows that pass `read_settings.where`. It may then lack the
        columns of that filter.
    only : {"normal", "attack"}, optional
        The class of rows that is wanted. If the file has labels, the rows that it labels as the
        other class are not usable. Rows also get their groups and times, if the file has those.
    keep : sequence of str, default=()
        Further columns whose cells are passed on unchanged.
    with_hosts : bool, default=False
        Whether rows must get their hosts, groups and times, as alerts need them.
    lenient : bool, default=False
        Whether a row is usable even if its numbers are missing, negative or unreadable, as it would
        be in SQL.

    Returns
    -------
    iterator of InputBatch
        All rows of the file, in its order.

    Raises
    ------
    InputError
        If the file lacks a column that is needed.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from featpop.data.ingest.preparation import Feature
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "new.csv")
    ...     _ = path.write_text("bytes,port\n120,80\nmany,80\n40,22\n")
    ...     [batch] = read_rows(path, ReadSettings(format="table"), Preparation([Feature("bytes")]))
    >>> batch.values[batch.usable].tolist()
    [[120.0], [40.0]]
    >>> batch.notes.tolist()
    ['', 'not a number: bytes', '']
    """
    source = read_settings.open(file) if isinstance(file, Path) else file
    file_format = read_settings.format
    source = with_duration_column(source, file_format)
    if lenient:
        file_format = file_format.model_copy(update={"numeric": False, "not_negative": []})
    file_columns = positions(source, file_format)

    # These settings name only the columns that this call needs, so the file may lack all others.
    where = _applicable_filter(source, read_settings, file_columns, filtered)
    file_settings = ReadSettings(format=file_format, where=where, groups=[], time=[])
    if only:
        file_settings = _with_labels(source, file_settings, read_settings, preparation.names)
    if only or with_hosts:
        if _has_columns(read_settings.groups or (), file_format, file_columns):
            file_settings.groups = read_settings.groups
        if _has_columns(read_settings.time or (), file_format, file_columns):
            file_settings.time = read_settings.time
        if _has_columns([read_settings.port or ""], file_format, file_columns):
            file_settings.port = read_settings.port

    layout = ColumnLayout.of(source, file_settings, preparation.names)
    if with_hosts and not (layout.groups and layout.time):
        raise _missing_hosts_error(source, read_settings)
    kept_columns = [_find_kept_column(name, source, file_format, file_columns) for name in keep]
    context = list(dict.fromkeys([*layout.context, *kept_columns, *layout.groups]))
    if layout.groups and layout.port and layout.port not in context:
        context.append(layout.port)
    layout = replace(layout, context=context)

    converter = _BatchConverter(
        source=source,
        layout=layout,
        file_settings=file_settings,
        preparation=preparation,
        only=only,
        kept_columns=kept_columns,
        lenient=lenient,
    )
    text_features = [
        feature.name for feature in preparation.features if feature.categories is not None
    ]
    batches = cleaned(source, file_format, layout, text_features)
    return (converter.convert(batch) for batch in batches)


def _has_columns(names: Sequence[str], file_format: Format, file_columns: Collection[str]) -> bool:
    """Return whether a file has all the named columns, in any spelling that the format allows."""
    return all(find_column(file_format.rename(name), file_columns) for name in names)


def _applicable_filter(
    source: Source, read_settings: ReadSettings, file_columns: Collection[str], filtered: bool
) -> dict[str, list[str]]:
    """Return the conditions of `data.where` whose columns the file has.

    A file that lacks any of those columns is refused, unless it is already `filtered`.
    """
    where = {
        name: allowed_values
        for name, allowed_values in read_settings.where.items()
        if _has_columns([name], read_settings.format, file_columns)
    }
    absent = read_settings.where.keys() - where
    if absent and not filtered:
        raise InputError(
            f"{source.path} lacks {quoted_list(sorted(absent))}, by which the detector's training"
            " rows were chosen (data.where). If the file holds only such rows, pass --filtered."
        )
    return where


def _with_labels(
    source: Source,
    file_settings: ReadSettings,
    training_settings: ReadSettings,
    feature_names: list[str],
) -> ReadSettings:
    """Return `file_settings` with the file's label column and normal labels, if it has labels.

    The labels are found as `featpop init` finds them, with the training files' label column as a
    hint.
    """
    from featpop.io.labels.guessing import NEGATIVE_LABELS, NORMAL_LABELS, labelling

    file_format = file_settings.format
    column_indices = positions(source, file_format)
    label_column = find_column(
        file_format.rename(training_settings.label or ""),
        column_indices.keys() - set(feature_names),
    )
    label_heading = label_column and source.header[column_indices[label_column]]
    file_labels = labelling([source], label_heading, [*feature_names, *file_format.features])
    if not file_labels:
        return file_settings
    normal_labels = [
        *file_labels.normal,
        *training_settings.normal,
        *file_format.normal,
        *NORMAL_LABELS,
        *NEGATIVE_LABELS,
    ]
    return file_settings.model_copy(
        update={
            "label": file_labels.label,
            "normal": normal_labels,
            "normal_where": file_labels.normal_where,
            "background_where": file_labels.background_where,
        }
    )


def _missing_hosts_error(source: Source, read_settings: ReadSettings) -> InputError:
    """Return the error for a file that lacks the addresses or times which alerts need."""
    address_columns = read_settings.groups or read_settings.format.addresses
    time_columns = read_settings.time or read_settings.format.time
    needed_columns = [*address_columns, *time_columns[:1]]
    problem = f"--alerts needs each flow's addresses and time, and {source.path} lacks them."
    if len(needed_columns) > 1:
        return InputError(f"{problem} It must have the columns {quoted_list(needed_columns)}.")
    return InputError(
        f"{problem} Name their columns in data.groups and data.time, and train the detector again."
    )


def _find_kept_column(
    name: str, source: Source, file_format: Format, file_columns: Collection[str]
) -> str:
    """Return the file's column for a name that `--keep` lists, or raise an error if it has none."""
    if column := find_column(file_format.rename(name), file_columns):
        return column
    headings = list(filter(None, source.header))
    raise InputError(
        f"--keep: {source.path} has no column {name!r}; {did_you_mean(name, headings)}"
    )


@dataclass(frozen=True)
class _BatchConverter:
    """Makes an `InputBatch` of each cleaned batch of a file. `read_rows` explains the options."""

    source: Source
    layout: ColumnLayout
    file_settings: ReadSettings
    preparation: Preparation
    only: str | None
    kept_columns: Sequence[str]
    lenient: bool

    def convert(self, batch: Batch) -> InputBatch:
        """Return a cleaned batch with its prepared values, and a note on each doubtful row."""
        values = self.preparation.transform(batch.columns)
        is_empty = self._empty_cells(batch, values)
        is_word = self._word_cells(batch)
        usable, attack_labels = self._select_rows(batch)

        # A row has one note, so each of these steps may replace the note of an earlier one.
        notes = self._notes_on_dropped_rows(batch)
        self._note_substituted_values(values, is_empty, usable, notes)
        if not self.lenient:
            self._reject_words(is_word, usable, notes)
            self._reject_empty_rows(is_empty, usable, notes)

        layout = self.layout
        host_columns = layout.groups if len(layout.groups) == 2 else layout.groups[:1]
        readings = times_in(batch.columns, layout, self.file_settings.format, self.source.decimal)
        return InputBatch(
            values=values,
            is_empty=is_empty,
            usable=usable,
            notes=notes,
            columns=batch.columns,
            attack_labels=attack_labels,
            groups=self._groups(batch, len(values)),
            times=self._times(readings, len(values)),
            kept_cells=[
                batch.cells.columns[layout.at[name]].cast(pa.string()) for name in self.kept_columns
            ],
            hosts=[batch.columns[name] for name in host_columns],
            time_cells=batch.columns.get(layout.time or ""),
            is_word=is_word,
            n_other_events=batch.cells.skipped[OTHER_EVENTS],
            time_readings=readings,
            port_cells=batch.columns.get(layout.port or ""),
        )

    def _empty_cells(self, batch: Batch, values: NDArray[np.float64]) -> Mask:
        """Return which cells have no value, as rows x features."""
        is_empty = np.isnan(values)
        for column, feature in enumerate(self.preparation.features):
            # An empty category gets a code like any other, so only its cell shows that it is empty.
            if feature.categories is not None:
                encoded = batch.columns[feature.name].dictionary_encode(null_encoding="encode")
                is_empty_category = pc.equal(category_names(encoded.dictionary), "")
                is_empty[:, column] = is_empty_category.take(encoded.indices)
        return is_empty

    def _select_rows(self, batch: Batch) -> tuple[Mask, NDArray[np.object_]]:
        """Return which rows pass cleaning and are of the wanted class, and their attack labels."""
        usable = batch.kept
        attack_labels = np.full(len(usable), "", object)
        if self.lenient and not self.layout.where:
            # Only a few columns are read, so a row that looks blank may have values in the others.
            usable = usable | (batch.outcomes == Outcome.BLANK)
        if self.layout.label:
            labels = batch.columns[self.layout.label]
            is_attack = ~among(labels, [*self.file_settings.normal, ""])
            is_wanted_class = is_attack if self.only == "attack" else ~is_attack
            is_unlabelled = batch.outcomes == Outcome.NO_LABEL
            # Most traffic is normal, so a row without a label is never taken for an attack.
            usable = (usable & is_wanted_class) | (is_unlabelled & (self.only != "attack"))
            attack_labels[is_attack] = labels.filter(is_attack).to_pylist()
        return usable, attack_labels

    def _notes_on_dropped_rows(self, batch: Batch) -> NDArray[np.object_]:
        """Return for each row why cleaning would drop it, or the empty text if it would not."""
        header = self.source.header
        notes = np.full(len(batch.outcomes), "", object)
        for row in np.flatnonzero(~batch.kept).tolist():
            outcome = Outcome(batch.outcomes[row])
            if n_fields := batch.cells.fields[row]:
                notes[row] = f"{count(n_fields, 'field')} in place of {len(header)}"
            elif outcome == Outcome.OUTSIDE_THE_FILTER:
                notes[row] = NOTE_PREFIXES[outcome] + header[self.layout.at[batch.causes[row]]]
            elif outcome in NOTE_PREFIXES:
                notes[row] = NOTE_PREFIXES[outcome] + batch.causes[row]
            else:
                notes[row] = str(outcome)
        return notes

    def _note_substituted_values(
        self, values: NDArray[np.float64], is_empty: Mask, usable: Mask, notes: NDArray[np.object_]
    ) -> None:
        """Write a note for each usable row that has an unseen category or a missing number."""
        is_unseen = self.preparation.unseen(values)
        for column, feature in enumerate(self.preparation.features):
            if feature.categories is not None:
                note = f"a value that training never saw: {feature.name}"
                notes[usable & is_unseen[:, column]] = note
            else:
                note = f"missing, and scored as the training median: {feature.name}"
                notes[usable & is_empty[:, column]] = note

    def _word_cells(self, batch: Batch) -> Mask:
        """Return which cells have a word in place of a number, as rows x features.

        A word that stood for a missing number in training does not count.
        """
        features = self.preparation.features
        is_word = np.zeros((len(batch.outcomes), len(features)), bool)
        for column, feature in enumerate(features):
            if feature.name in batch.words:
                rows, words = batch.words[feature.name]
                is_allowed = pc.is_in(words, pa.array(feature.missing_words, pa.string()))
                is_word[rows, column] = ~np.asarray(is_allowed)
        return is_word

    def _reject_words(self, is_word: Mask, usable: Mask, notes: NDArray[np.object_]) -> None:
        """Mark rows as unusable if they have a word in place of a number."""
        # In reverse order, the note ends up naming the first such feature of a row.
        for column in np.flatnonzero(is_word.any(axis=0))[::-1]:
            usable[is_word[:, column]] = False
            notes[is_word[:, column]] = f"not a number: {self.preparation.names[column]}"

    def _reject_empty_rows(self, is_empty: Mask, usable: Mask, notes: NDArray[np.object_]) -> None:
        """Mark rows as unusable if none of their features has a value."""
        # An empty cell of a flag counts as a value, as it did in training.
        is_flag = np.array([feature.is_flag for feature in self.preparation.features])
        has_value = ~is_empty | is_flag
        is_rejected = usable & ~has_value.any(axis=1)
        usable[is_rejected] = False
        notes[is_rejected] = "every value is missing"

    def _groups(self, batch: Batch, n_rows: int) -> GroupHashes:
        """Return each row's group, which is 0 if no group columns are read."""
        hashes = groups_in(batch.columns, self.layout)
        return hashes[0] if hashes else np.zeros(n_rows, np.uint64)

    def _times(self, readings: list[Times], n_rows: int) -> Times:
        """Return each row's time, which is NaN if it is unknown or no time column is read."""
        # A date may have its day or its month first. These times only serve to form periods, for
        # which either reading will do, so the later one is taken.
        return np.fmax.reduce([*readings, np.full(n_rows, np.nan)])
