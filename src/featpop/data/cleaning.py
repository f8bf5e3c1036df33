"""Apply a format's declaration to a file's cells: name the columns and judge each row."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.data.cells import AmbiguousNumber, among, few_words, numbers, texts
from featpop.data.formats import Format
from featpop.data.names import column_key, find_column, label_key, tidy_label
from featpop.data.reader import Source
from featpop.errors import InputError, listing

T = TypeVar("T")


class Outcome(IntEnum):
    """What becomes of a record. Where several reasons to drop it hold, the first counts."""

    KEPT = 0
    BLANK = 1
    REPEATED_HEADER = 2
    NO_LABEL = 3
    OUTSIDE_THE_FILTER = 4
    NEGATIVE_VALUE = 5
    NOT_FINITE = 6

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Layout:
    """The role of each column of a file."""

    at: dict[str, int]
    label: str
    port: str | None
    features: list[str]
    context: list[str]
    left_out: list[str]
    where: dict[str, list[str]]

    @classmethod
    def of(
        cls,
        source: Source,
        form: Format,
        label: str,
        drop: Collection[str] = (),
        port: str | None = None,
        where: Mapping[str, list[str]] = {},
        sender: str | None = None,
    ) -> "Layout":
        at = source.positions(form)

        def required(key: str, name: str) -> str:
            if found := find_column(form.rename(name), at):
                return found
            raise InputError(
                f"{source.path} has no {key} column {name!r}; set data.{key} to one of "
                f"{listing(filter(None, reversed(source.header)), 12)}."
            )

        label = required("label", label)
        port = required("port", port) if port else find_column(form.port or "", at)
        sender = required("sender", sender) if sender else find_column(form.sender or "", at)
        dropped = {
            find_column(form.rename(name), at) for name in (*form.drop, *form.context, *drop)
        }
        dropped |= set(at) - set(form.columns or at)
        left_out = [name for name in at if name in dropped and name != label]
        context = [name for name in left_out if name in (*form.context, port, sender)]
        # Sorted, because what a learner makes of equally good columns depends on their order.
        features = sorted(set(at) - {label, *left_out}, key=lambda name: (column_key(name), name))
        if not features:
            raise InputError(f"{source.path} has no column left to use as a feature.")
        where = {required("where", name): values for name, values in where.items()}
        return cls(at, label, port, features, context, left_out, where)


@dataclass(frozen=True)
class Batch:
    """Every record of a stretch of the file, kept or not."""

    columns: dict[str, pa.Array]
    outcomes: NDArray[np.int8]


class _IsText(Exception):
    """Names the columns that were read as numbers, but turned out to be text."""


def with_text_columns(read: Callable[[list[str]], T]) -> T:
    """Call `read`, which runs `cleaned`, again for as long as it finds further text columns."""
    text: list[str] = []
    while True:
        try:
            return read(text)
        except _IsText as found:
            text = [*text, *found.args]


def cleaned(source: Source, form: Format, layout: Layout, text: Collection[str]) -> Iterator[Batch]:
    checked = [name for name in form.not_negative if name in layout.at]
    numeric = [name for name in dict.fromkeys(layout.features + checked) if name not in text]
    words, figures, done = Counter[str](), Counter[str](), 0
    for cells in source.batches():
        labels = _labels(source, cells[layout.at[layout.label]], done)
        outcomes = _non_rows(cells, labels, source.header, layout.at[layout.label])
        for name, wanted in layout.where.items():
            outside = ~among(cells[layout.at[name]], wanted)
            outcomes[(outcomes == Outcome.KEPT) & outside] = Outcome.OUTSIDE_THE_FILTER
        if outcomes.any():
            is_row = pa.array(outcomes == Outcome.KEPT)
            cells = [pc.if_else(is_row, column, None) for column in cells]

        columns = {name: texts(cells[layout.at[name]]) for name in (*text, *layout.context)}
        negative, missing = np.zeros((2, len(labels)), bool)
        for name in numeric:
            values, worded = numbers_in(source, name, cells[layout.at[name]], done, form.numeric)
            columns.setdefault(name, pa.array(values))
            if name in checked:
                negative |= values < 0
            if not form.numeric:
                words[name] += len(worded)
                figures[name] += int(np.count_nonzero(~np.isnan(values)))
            elif name not in layout.left_out:
                missing |= np.isnan(values)
        outcomes[(outcomes == Outcome.KEPT) & negative] = Outcome.NEGATIVE_VALUE
        outcomes[(outcomes == Outcome.KEPT) & missing] = Outcome.NOT_FINITE
        # Plain text is seen at once; whether it is only a few words, at the end.
        if found := [name for name in words if words[name] > max(100, figures[name])]:
            raise _IsText(*found)
        done += len(labels)
        yield Batch(columns | {layout.label: labels}, outcomes)
    if found := [name for name in words if words[name] > few_words(figures[name])]:
        raise _IsText(*found)


def numbers_in(
    source: Source, name: str, cells: pa.Array, first: int, strict: bool = False
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """A column's values, and the rows whose cells are words."""
    try:
        values, words = numbers(cells, source.decimal)
    except AmbiguousNumber as error:
        raise InputError(
            f"{source.place(first + error.row)}: {name} is {cells[error.row].as_py()!r}, whose"
            " comma may mark decimals or thousands. Save the file with decimal points and no"
            " separators."
        ) from None
    if strict and len(words):
        raise InputError(
            f"{source.place(first + words[0])}: {name} is {texts(cells)[words[0]].as_py()[:60]!r}, "
            "not a number. Mend the cell, or list the column under data.drop."
        )
    return values, words


def _labels(source: Source, cells: pa.Array, first: int) -> pa.Array:
    if source.multiline and source.head:
        # Such a label would swallow the rows after it without a trace.
        unclosed = pc.match_substring_regex(cells.view(pa.binary()), r"[\r\n]\s*\S")
        if unclosed.true_count:
            place = source.place(first + pc.index(unclosed, True).as_py())
            raise InputError(f"{place}: the label runs over several lines. Is a quote not closed?")
    return texts(cells, tidy_label)


def _non_rows(
    cells: list[pa.Array], labels: pa.Array, header: list[str], at: int
) -> NDArray[np.int8]:
    outcomes = np.zeros(len(labels), np.int8)
    for label in labels.unique().drop_null().to_pylist():
        if label_key(label) == label_key(header[at]):
            rows = np.flatnonzero(pc.equal(labels, label).fill_null(False))
            # A column called `attack` may hold the label `attack`, so a second cell must agree.
            other = max(index for index, name in enumerate(header) if name and index != at)
            cell = texts(cells[other].take(rows), column_key)
            repeated = np.asarray(pc.equal(cell, column_key(header[other])).fill_null(False))
            outcomes[rows[repeated]] = Outcome.REPEATED_HEADER
    if labels.null_count:
        rows = np.flatnonzero(labels.is_null())
        blank = np.all([texts(column.take(rows)).is_null() for column in cells], axis=0)
        outcomes[rows] = np.where(blank, Outcome.BLANK, Outcome.NO_LABEL)
    return outcomes
