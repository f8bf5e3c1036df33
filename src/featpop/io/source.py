"""What every kind of file is read into: a header, and batches of cells not yet interpreted."""

import codecs
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import field_validator

from featpop.io.pieces import WHOLE, Piece
from featpop.settings import Section, one_of

BATCH_ROWS = 20_000

Blocks = Iterator[tuple[range, bytes]]
"""Runs of whole lines in UTF-8, each with the numbers of its lines in the file."""


class Dialect(Section):
    """How a table is written as text. What is unset is told from the file."""

    encoding: str | None = None
    """Unset: UTF-8, UTF-16 or Windows-1252, whichever fits."""
    delimiter: str | None = None
    """One character, or `tab`. Unset: a comma, semicolon, tab or bar, whichever fits."""
    decimal: Annotated[str, one_of((".", ","))] | None = None
    """The decimal mark. Unset: the one that the file's numbers show."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; write it like utf-8 or cp1251") from None
        return codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str) -> str:
        delimiter = "\t" if given.lower() in ("tab", r"\t") else given
        if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
            raise ValueError(f"{given!r} is no delimiter; write one character, or tab")
        return delimiter


@dataclass(frozen=True)
class Cells:
    """A stretch of a file's rows."""

    columns: dict[int, pa.Array]
    """By their place in the header."""
    fields: NDArray[np.intp]
    """For a row of the wrong width, whose cells are all null, its number of fields. Else 0."""
    place: Callable[[int], str]
    """The file and line of a row, for a message."""
    skipped: Counter[str] = field(default_factory=Counter)
    """The lines that are no rows: `blank` ones, and each `comment`."""


Read = Callable[[Collection[int], Collection[int]], Iterator[Cells]]


@dataclass(frozen=True)
class Source:
    path: Path
    header: list[str]
    """Empty for a column without a name."""
    read: Read
    """Takes the columns that are needed, and those of them that probably hold numbers."""
    decimal: str | None = "."
    """None if the first rows do not tell."""
    dialect: Callable[[], Dialect] = Dialect
    """For a table in text, what was given or guessed. The encoding is certain after a full read."""
    written: Sequence[str] = ()
    """The header as the file has it, before names are trimmed and made distinct."""
    piece: Piece = WHOLE
    """What it reads of the file."""

    def batches(self) -> Iterator[Cells]:
        """Every column, with no cell read as a number that the file does not declare to be one."""
        return self.read(range(len(self.header)), ())


def of_columns(
    path: Path, header: Sequence[str], batches: Callable[[list[int]], Iterable[Sequence[pa.Array]]]
) -> Source:
    """A source for a file that is not in lines. `batches` reads the columns at the given places."""

    def read(wanted: Collection[int], numbers: Collection[int]) -> Iterator[Cells]:
        done, places = 0, sorted(wanted)
        for columns in batches(places):

            def place(row: int, first: int = done) -> str:
                return f"{path}, row {first + row + 1}"

            size = len(columns[0])
            yield Cells(dict(zip(places, columns, strict=True)), np.zeros(size, np.intp), place)
            done += size

    return Source(path, list(header), read)


def of_records(
    path: Path, header: Sequence[str], batches: Callable[[], Iterable[Sequence[pa.Array]]]
) -> Source:
    """The same where `batches` always reads every column."""
    return of_columns(
        path, header, lambda places: ([own[at] for at in places] for own in batches())
    )


def in_batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[pa.Array]]:
    rows = iter(rows)
    while some := list(islice(rows, BATCH_ROWS)):
        yield [pa.array(column) for column in zip(*some, strict=True)]
