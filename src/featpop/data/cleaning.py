"""Apply a format's declaration to a file's cells: name the columns and judge each row."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.data.cells import numbers, texts
from featpop.data.formats import Format
from featpop.data.names import column_key, label_key, tidy_label
from featpop.data.reader import Source
from featpop.errors import InputError, listing


class Outcome(IntEnum):
    """What becomes of a record. Where several reasons to drop it hold, the first counts."""

    KEPT = 0
    BLANK = 1
    REPEATED_HEADER = 2
    NO_LABEL = 3
    NEGATIVE_VALUE = 4
    NOT_FINITE = 5

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Layout:
    """The role of each column of a file."""

    at: dict[str, int]
    label: str
    features: list[str]
    context: list[str]
    left_out: list[str]

    @classmethod
    def of(cls, source: Source, form: Format, label: str, drop: Collection[str]) -> "Layout":
        at: dict[str, int] = {}
        for index, header in enumerate(source.header):
            at.setdefault(form.rename(header), index)
        found = find_column(form.rename(label), at)
        if found is None:
            raise InputError(
                f"{source.path} has no label column {label!r}; set data.label to one of "
                f"{listing(reversed(source.header), 12)}."
            )
        context = [name for name in form.context if name in at]
        dropped = {find_column(form.rename(name), at) for name in (*form.drop, *drop)}
        left_out = [name for name in at if name != found and (name in dropped or name in context)]
        # Sorted, because what a learner makes of equally good columns depends on their order.
        features = sorted(set(at) - {found, *left_out}, key=lambda name: (column_key(name), name))
        if not features:
            raise InputError(f"{source.path} has no column left to use as a feature.")
        return cls(at, found, features, context, left_out)


def find_column(name: str, columns: Collection[str]) -> str | None:
    if name in columns:
        return name
    key = column_key(name)
    return next((column for column in columns if column_key(column) == key), None)


@dataclass(frozen=True)
class Batch:
    """Every record of a stretch of the file, kept or not."""

    columns: dict[str, pa.Array]
    outcomes: NDArray[np.int8]
    words: Counter[str]
    """Per numeric feature, the cells that held a word and are now missing."""


def cleaned(source: Source, form: Format, layout: Layout, text: Collection[str]) -> Iterator[Batch]:
    checked = [name for name in form.not_negative if name in layout.at]
    numeric = [name for name in dict.fromkeys(layout.features + checked) if name not in text]
    for line, cells in source.batches():
        labels = texts(cells[layout.at[layout.label]], tidy_label)
        outcomes = _non_rows(cells, labels, source.header[layout.at[layout.label]])
        if outcomes.any():
            is_row = pa.array(outcomes == 0)
            cells = [pc.if_else(is_row, column, None) for column in cells]

        columns = {name: texts(cells[layout.at[name]]) for name in (*text, *layout.context)}
        negative, missing = np.zeros((2, len(labels)), bool)
        words: Counter[str] = Counter()
        for name in numeric:
            values, worded = numbers(cells[layout.at[name]])
            if form.numeric and len(worded):
                cell = texts(cells[layout.at[name]])[worded[0]].as_py()
                raise InputError(
                    f"{source.path}, line {line + worded[0]}: {name} is {cell[:60]!r}, not a "
                    "number. Mend the cell, or list the column under data.drop."
                )
            words[name] = len(worded)
            columns[name] = pa.array(values)
            if name in checked:
                negative |= values < 0
            if form.numeric and name not in layout.left_out:
                missing |= np.isnan(values)
        outcomes[(outcomes == 0) & negative] = Outcome.NEGATIVE_VALUE
        outcomes[(outcomes == 0) & missing] = Outcome.NOT_FINITE
        yield Batch(columns | {layout.label: labels}, outcomes, words)


def _non_rows(cells: list[pa.Array], labels: pa.Array, header: str) -> NDArray[np.int8]:
    outcomes = np.zeros(len(labels), np.int8)
    for label in labels.unique().drop_null().to_pylist():
        if label_key(label) == label_key(header):
            outcomes[np.asarray(pc.equal(labels, label).fill_null(False))] = Outcome.REPEATED_HEADER
    if labels.null_count:
        rows = np.flatnonzero(labels.is_null())
        blank = np.all([texts(column.take(rows)).is_null() for column in cells], axis=0)
        outcomes[rows] = np.where(blank, Outcome.BLANK, Outcome.NO_LABEL)
    return outcomes
