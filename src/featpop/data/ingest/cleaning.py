"""Decide for each record of a file whether it is kept, and read its cells as numbers or as text.

Ingest, `featpop init` and `featpop detect` all read files through this module.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.arrays import Mask, RowIndices
from featpop.data.ingest.layout import ColumnLayout
from featpop.errors import InputError
from featpop.io.cells import NULL_WORDS, AmbiguousNumber, among, numbers, texts
from featpop.io.formats import Format
from featpop.io.names import letters, tidy_label
from featpop.io.source import Cells, Source

MISSING_WORDS = ("", "-", "?", "na", "n/a", "nan", "(empty)", *NULL_WORDS)
"""The texts that may stand in a table for a cell without a value, in lower case."""


class Outcome(IntEnum):
    """What becomes of a record. If there are several reasons to drop it, the first one counts.

    The `str` of an outcome, such as `no label`, is its name in results.
    """

    KEPT = 0
    WRONG_WIDTH = 1
    BLANK = 2
    REPEATED_HEADER = 3
    BACKGROUND = 4
    NO_LABEL = 5
    OUTSIDE_THE_FILTER = 6
    NEGATIVE_VALUE = 7
    NOT_FINITE = 8

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass
class Batch:
    """Some consecutive rows of a file after cleaning, including those that were dropped."""

    cells: Cells
    """The cells as the source gave them."""
    outcomes: NDArray[np.int8]
    """The `Outcome` of each row."""
    causes: NDArray[np.object_]
    """For each row that was dropped because of one column, that column's name. Otherwise ""."""
    columns: dict[str, pa.Array] = field(default_factory=dict)
    """The cleaned features, context columns and label, by name."""
    words: dict[str, tuple[RowIndices, pa.Array]] = field(default_factory=dict)
    """For each numeric column that has words, the rows that hold a word and those words."""

    @property
    def kept(self) -> Mask:
        """A mask of the rows that have not been dropped."""
        return np.asarray(self.outcomes == Outcome.KEPT)

    def drop(self, rows: Mask, outcome: Outcome, cause: str = "") -> None:
        """Mark these rows as dropped. A row that was dropped before keeps its first outcome."""
        if rows.any():
            newly_dropped = rows & self.kept
            self.outcomes[newly_dropped] = outcome
            self.causes[newly_dropped] = cause

    def counts(self) -> Counter[str]:
        """Count the records by the name of their outcome, including those the reader skipped."""
        counts = np.bincount(self.outcomes, minlength=len(Outcome)).tolist()
        return Counter(dict(zip(map(str, Outcome), counts, strict=True))) + self.cells.skipped


def cleaned(
    source: Source, file_format: Format, layout: ColumnLayout, text: Collection[str]
) -> Iterator[Batch]:
    """Read a source in batches, and yield each with its cleaned columns and its rows' outcomes.

    `text` names the features that hold categories. The other features are read as numbers.
    """
    numeric_names = [
        name for name in dict.fromkeys([*layout.features, *layout.not_negative]) if name not in text
    ]
    condition_names = [*layout.where, *layout.normal_where, *layout.background_where]
    text_names = [*text, *layout.context, *condition_names]
    if layout.label:
        text_names.append(layout.label)
    positions = {name: layout.at[name] for name in (*numeric_names, *text_names)}
    zero_if_unset = [
        name for name in positions if file_format.rename(name) in file_format.zero_if_unset
    ]
    if zero_if_unset:
        # A real row may have no value in these columns. Its time tells it from a blank row.
        time_names = [name for name in file_format.time if name in layout.at]
        positions |= {name: layout.at[name] for name in time_names or layout.at}
    numeric_positions = {positions[name] for name in numeric_names if name not in text_names}
    headings = {name: source.header[position] for name, position in positions.items()}

    for cells in source.read(set(positions.values()), numeric_positions):
        raw_columns = {name: cells.columns[position] for name, position in positions.items()}
        n_rows = len(cells.fields)
        batch = Batch(cells, outcomes=np.zeros(n_rows, np.int8), causes=np.full(n_rows, "", object))
        batch.drop(cells.fields > 0, Outcome.WRONG_WIDTH)
        _drop_blank_rows(batch, raw_columns)
        _drop_repeated_headers(batch, raw_columns, headings)
        for name in zero_if_unset:
            raw_columns[name] = _with_unset_as_zero(raw_columns[name], batch.kept)
        if layout.label:
            _add_labels(batch, raw_columns, file_format, layout)
        for name, wanted_values in layout.where.items():
            batch.drop(~among(raw_columns[name], wanted_values), Outcome.OUTSIDE_THE_FILTER, name)

        for name in (*text, *layout.context):
            batch.columns[name] = texts(raw_columns[name])
        values = {
            name: _read_numbers(batch, name, raw_columns[name], source.decimal)
            for name in numeric_names
        }
        _add_numeric_features(batch, values, file_format, layout)
        yield batch


def _drop_blank_rows(batch: Batch, raw_columns: Mapping[str, pa.Array]) -> None:
    """Drop the rows in which all these columns are empty."""
    # For speed, the last column is checked first, and each other one only in the rows that remain.
    blank_rows = np.arange(len(batch.outcomes))
    for column in reversed(list(raw_columns.values())):
        if not len(blank_rows):
            break
        cells = column.take(blank_rows)
        if not pa.types.is_floating(cells.type):
            cells = texts(cells)
        blank_rows = blank_rows[np.asarray(cells.is_null())]
    batch.drop(_mask_of(blank_rows, len(batch.outcomes)), Outcome.BLANK)


def _drop_repeated_headers(
    batch: Batch, raw_columns: Mapping[str, pa.Array], headings: Mapping[str, str]
) -> None:
    """Drop the rows in which both the first and the last of these columns hold their heading.

    One cell would not be enough, since a column called `attack` may hold the label `attack`.
    """
    names = list(raw_columns)
    first, last = names[0], names[-1]
    if not all(pa.types.is_string(raw_columns[name].type) for name in (last, first)):
        return
    # For speed, a plain search narrows down the rows before their cells are compared in full.
    has_heading = pc.match_substring(raw_columns[last], headings[last], ignore_case=True)
    header_rows = np.flatnonzero(has_heading.fill_null(False))
    for name in (last, first):
        cells = texts(raw_columns[name].take(header_rows), letters)
        is_heading = pc.equal(cells, letters(headings[name])).fill_null(False)
        header_rows = header_rows[np.asarray(is_heading)]
    batch.drop(_mask_of(header_rows, len(batch.outcomes)), Outcome.REPEATED_HEADER)


def _with_unset_as_zero(cells: pa.Array, rows: Mask) -> pa.Array:
    """Return the cells with 0 in each of these rows that has no value. Other words stay."""
    if pa.types.is_floating(cells.type):
        return pc.if_else(pc.and_(cells.is_null(nan_is_null=True), rows), 0.0, cells)
    cells = texts(cells)
    is_unset = pc.is_in(pc.utf8_lower(cells.fill_null("")), pa.array(MISSING_WORDS))
    return pc.if_else(pc.and_(is_unset, rows), "0", cells)


def _mask_of(rows: RowIndices, n_rows: int) -> Mask:
    mask = np.zeros(n_rows, bool)
    mask[rows] = True
    return mask


def _add_labels(
    batch: Batch, raw_columns: Mapping[str, pa.Array], file_format: Format, layout: ColumnLayout
) -> None:
    """Add the column of labels to the batch, and drop background rows and unlabelled rows."""
    label_name = str(layout.label)
    labels = texts(raw_columns[label_name], lambda cell: file_format.relabelled(tidy_label(cell)))
    # A condition on the label column itself applies to the tidied labels.
    columns = {**raw_columns, label_name: labels}
    for name, values in layout.normal_where.items():
        labels = pc.if_else(among(columns[name], values), layout.normal_label, labels)
    for name, values in layout.background_where.items():
        is_background = among(columns[name], values)
        batch.drop(is_background, Outcome.BACKGROUND, name)
        # These rows are counted under the value that made them background.
        labels = pc.if_else(is_background, texts(columns[name]), labels)
    batch.drop(np.asarray(labels.is_null()), Outcome.NO_LABEL)
    batch.columns[label_name] = labels


def _read_numbers(
    batch: Batch, name: str, cells: pa.Array, decimal: str | None
) -> NDArray[np.float64]:
    """Return a column's numbers, with NaN where there is none, and note its words in the batch.

    Text is ignored in the rows that were dropped for another reason than their numbers, so that a
    repeated header does not count as a word.
    """
    is_relevant = batch.kept | (batch.outcomes >= Outcome.NEGATIVE_VALUE)
    if pa.types.is_string(cells.type) and not is_relevant.all():
        cells = pc.if_else(is_relevant, cells, None)
    try:
        values, word_rows = numbers(cells, decimal)
    except AmbiguousNumber as error:
        row = pc.index(texts(cells), error.cell).as_py()
        raise InputError(
            f"{batch.cells.place(row)}: {name} is {error.cell!r}, which may have a decimal mark or"
            " a thousands separator. Name the decimal mark with data.decimal (or --decimal)."
        ) from None
    if len(word_rows):
        batch.words[name] = (word_rows, texts(cells.take(word_rows)))
    return values


def _add_numeric_features(
    batch: Batch,
    values: Mapping[str, NDArray[np.float64]],
    file_format: Format,
    layout: ColumnLayout,
) -> None:
    """Add the numeric features to the batch, and drop the rows whose numbers the format forbids."""
    for name in layout.not_negative:
        if name in values:
            batch.drop(values[name] < 0, Outcome.NEGATIVE_VALUE, name)
    for name in layout.features:
        if name in values:
            batch.columns[name] = pa.array(values[name])
            if file_format.numeric:
                batch.drop(np.isnan(values[name]), Outcome.NOT_FINITE, name)
