"""Judge each row of a file, and read its cells as numbers or as text.

Ingest, `featpop init` and `featpop detect` all read files through `cleaned`.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.arrays import Mask
from featpop.data.ingest.layout import ColumnLayout
from featpop.errors import InputError
from featpop.io.cells import AmbiguousNumber, among, numbers, texts
from featpop.io.formats import Format
from featpop.io.names import letters, tidy_label
from featpop.io.source import Cells, Source


class Outcome(IntEnum):
    """What becomes of a record. Where several reasons to drop it hold, the first counts."""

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
    """Every row of a stretch of the file, kept or not."""

    cells: Cells
    outcomes: NDArray[np.int8]
    causes: NDArray[np.object_]
    """For a row that is dropped because of one column, that column."""
    columns: dict[str, pa.Array] = field(default_factory=dict)
    """The features, the context and the label."""
    words: dict[str, tuple[NDArray[np.intp], pa.Array]] = field(default_factory=dict)
    """By numeric column, the rows that hold a word, and those words."""

    @property
    def kept(self) -> Mask:
        return np.asarray(self.outcomes == Outcome.KEPT)

    def drop(self, rows: Mask, outcome: Outcome, cause: str = "") -> None:
        if rows.any():
            rows = rows & self.kept
            self.outcomes[rows], self.causes[rows] = outcome, cause

    def counts(self) -> Counter[str]:
        """The lines of this stretch, by what became of them."""
        rows = np.bincount(self.outcomes, minlength=len(Outcome)).tolist()
        return Counter(dict(zip(map(str, Outcome), rows, strict=True))) + self.cells.skipped


def cleaned(
    source: Source, form: Format, layout: ColumnLayout, text: Collection[str]
) -> Iterator[Batch]:
    """`text` names the features that are categories. The others are read as numbers."""
    checked = layout.not_negative
    numeric = [name for name in dict.fromkeys([*layout.features, *checked]) if name not in text]
    conditions = (*layout.where, *layout.normal_where, *layout.background_where)
    as_text = [*text, *layout.context, *conditions, *filter(None, [layout.label])]
    at = {name: layout.at[name] for name in (*numeric, *as_text)}
    for cells in source.read(set(at.values()), {at[n] for n in numeric if n not in as_text}):
        raw = {name: cells.columns[place] for name, place in at.items()}
        size = len(cells.fields)
        batch = Batch(cells, np.zeros(size, np.int8), np.full(size, "", object))
        batch.drop(cells.fields > 0, Outcome.WRONG_WIDTH)
        _drop_non_rows(batch, raw, {name: source.header[place] for name, place in at.items()})
        if layout.label:
            batch.columns[layout.label] = _labels(batch, raw, form, layout)
        for name, wanted in layout.where.items():
            batch.drop(~among(raw[name], wanted), Outcome.OUTSIDE_THE_FILTER, name)

        batch.columns |= {name: texts(raw[name]) for name in (*text, *layout.context)}
        values = {name: _numbers(batch, name, raw[name], source.decimal) for name in numeric}
        for name in (name for name in checked if name in values):
            batch.drop(values[name] < 0, Outcome.NEGATIVE_VALUE, name)
        for name in (name for name in layout.features if name in values):
            batch.columns[name] = pa.array(values[name])
            if form.numeric:
                batch.drop(np.isnan(values[name]), Outcome.NOT_FINITE, name)
        yield batch


def _numbers(batch: Batch, name: str, cells: pa.Array, decimal: str | None) -> NDArray[np.float64]:
    is_row = (batch.outcomes == Outcome.KEPT) | (batch.outcomes >= Outcome.NEGATIVE_VALUE)
    if pa.types.is_string(cells.type) and not is_row.all():
        cells = pc.if_else(is_row, cells, None)
    try:
        values, rows = numbers(cells, decimal)
    except AmbiguousNumber as error:
        raise InputError(
            f"{batch.cells.place(pc.index(texts(cells), error.cell).as_py())}: {name} is"
            f" {error.cell!r}, which may have a decimal mark or a thousands separator. Name the"
            " decimal mark with data.decimal (or --decimal)."
        ) from None
    if len(rows):
        batch.words[name] = rows, texts(cells.take(rows))
    return values


def _labels(
    batch: Batch, raw: Mapping[str, pa.Array], form: Format, layout: ColumnLayout
) -> pa.Array:
    label = str(layout.label)
    labels = texts(raw[label], lambda cell: form.relabelled(tidy_label(cell)))
    cells = {**raw, label: labels}
    for name, values in layout.normal_where.items():
        labels = pc.if_else(among(cells[name], values), layout.normal_label, labels)
    for name, values in layout.background_where.items():
        is_background = among(cells[name], values)
        batch.drop(is_background, Outcome.BACKGROUND, name)
        labels = pc.if_else(is_background, texts(cells[name]), labels)
    batch.drop(np.asarray(labels.is_null()), Outcome.NO_LABEL)
    return labels


def _drop_non_rows(batch: Batch, raw: Mapping[str, pa.Array], headings: Mapping[str, str]) -> None:
    """Drop blank rows and repeated headers. For speed, the last column is checked first."""
    *_, last = raw
    rows = np.arange(len(batch.outcomes))
    for cells in reversed(list(raw.values())):
        if len(rows):
            own = cells.take(rows)
            own = own if pa.types.is_floating(own.type) else texts(own)
            rows = rows[np.asarray(own.is_null())]
    batch.drop(_mask(rows, len(batch.outcomes)), Outcome.BLANK)

    # A column called `attack` may hold the label `attack`, so a second cell must agree.
    ends = [last, next(iter(raw))]
    if all(pa.types.is_string(raw[name].type) for name in ends):
        found = pc.match_substring(raw[last], headings[last], ignore_case=True).fill_null(False)
        rows = np.flatnonzero(found)
        for name in ends:
            same = pc.equal(texts(raw[name].take(rows), letters), letters(headings[name]))
            rows = rows[np.asarray(same.fill_null(False))]
        batch.drop(_mask(rows, len(batch.outcomes)), Outcome.REPEATED_HEADER)


def _mask(rows: NDArray[np.intp], size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask
