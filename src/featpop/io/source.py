"""The common shape of every opened file: a header, and batches of cells.

The cells are not yet interpreted. `featpop.io.cells` and `featpop.io.times` do that.
"""

import codecs
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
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
"""The number of rows in a batch, for the readers that divide a file by rows and not by bytes."""

Blocks = Iterator[tuple[range, bytes]]
"""Text in blocks. Each is a pair of line numbers, counted from 1, and those lines in UTF-8."""


class Dialect(Section):
    """How a table is written as text. A key that is unset is inferred from the file."""

    encoding: str | None = None
    """The text encoding of the files, such as `cp1251`.

    By default, each file is read as UTF-8, UTF-16 or Windows-1252, whichever fits.
    """
    delimiter: str | None = None
    """The character that separates the columns, or the word `tab`.

    By default, it is a comma, a semicolon, a tab or a vertical bar, whichever fits the file.
    """
    decimal: Annotated[str, one_of((".", ","))] | None = None
    """The decimal mark, which is `"."` or `","`.

    By default, it is inferred from the numbers in each file.
    """

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        """Return Python's standard name for a text encoding, and refuse an unknown one."""
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; write it like utf-8 or cp1251") from None
        return codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _check_delimiter(cls, written: str) -> str:
        """Return the delimiter as one ASCII character, which may be no quote or line break."""
        delimiter = "\t" if written.lower() in ("tab", r"\t") else written
        if len(delimiter.encode()) != 1 or delimiter in '"\r\n':
            raise ValueError(f"{written!r} cannot be a delimiter; write one character, or tab")
        return delimiter


@dataclass(frozen=True)
class Cells:
    """One batch of consecutive rows of a file, held as columns.

    Attributes
    ----------
    columns : dict of int to pyarrow.Array
        The cells of each column that was read, by the column's position in the header.
    fields : ndarray of shape (n_rows,)
        0 for each row that is as wide as the header. For any other row it is the number of fields
        that the row has, and all the row's cells are null.
    place : callable
        Takes a row's index in this batch. Returns the file and the line or row, for a message.
    skipped : collections.Counter
        How many of the batch's lines are not rows, by the reason: `blank`, `comment` or
        `no flow record`.

    Examples
    --------
    >>> source = source_from_batches(Path("a.xml"), ["bytes"], lambda: [[pa.array([60, 1500])]])
    >>> cells = next(source.batches())
    >>> cells.columns[0].to_pylist(), cells.fields.tolist(), cells.place(1)
    ([60, 1500], [0, 0], 'a.xml, row 2')
    """

    columns: dict[int, pa.Array]
    fields: NDArray[np.intp]
    place: Callable[[int], str]
    skipped: Counter[str] = field(default_factory=Counter)


ReadFunction = Callable[[Collection[int], Collection[int]], Iterator[Cells]]
"""The type of `Source.read`."""


@dataclass(frozen=True)
class Source:
    """An opened table, which is read in batches of rows.

    `featpop.io.reader.open_source` makes a source from a file. Such a source can be read any number
    of times, whereas one from a pipe can be read only once.

    Attributes
    ----------
    path : pathlib.Path
        The file. For a pipe or a data frame, it is only a name for messages.
    header : list of str
        The names of the columns, with "" for a column without a name.
    read : callable
        `read(wanted, likely_numeric)` yields the rows as `Cells`. `wanted` holds the positions of
        the columns to read. `likely_numeric` holds those of them that probably contain numbers,
        which the reader may then deliver as numbers and not as text.
    decimal : str or None
        The decimal mark, or None if the first rows do not show it.
    dialect : callable
        Returns the `Dialect` of a delimited table, as the user set it or as it was inferred. The
        encoding is certain only after all rows have been read.
    written : sequence of str
        The header as the file has it, before the names were trimmed and made distinct.
    piece : Piece
        The piece of the file that `read` covers.
    warnings : callable
        Returns sentences for the report on what the rows do not show of the file.

    Examples
    --------
    >>> rows = [("tcp", 60), ("udp", 1500)]
    >>> source = source_from_batches(Path("a.xml"), ["proto", "bytes"], lambda: in_batches(rows))
    >>> position = source.header.index("bytes")
    >>> [cells.columns[position].to_pylist() for cells in source.read([position], [position])]
    [[60, 1500]]
    """

    path: Path
    header: list[str]
    read: ReadFunction
    decimal: str | None = "."
    dialect: Callable[[], Dialect] = Dialect
    written: Sequence[str] = ()
    piece: Piece = WHOLE
    warnings: Callable[[], list[str]] = list

    def batches(self) -> Iterator[Cells]:
        """Yield all columns in batches. Text stays text, even where it spells a number."""
        return self.read(range(len(self.header)), ())


def source_from_columns(
    path: Path,
    header: Sequence[str],
    read_columns: Callable[[list[int]], Iterable[Sequence[pa.Array]]],
) -> Source:
    """Return a source whose messages count rows and not lines, from a function that reads columns.

    `read_columns` takes the ascending positions of some columns. For each batch of rows, it yields
    those columns in the same order.
    """

    def read(wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
        positions = sorted(wanted)
        rows_before = 0
        for columns in read_columns(positions):
            row_count = len(columns[0])
            yield Cells(
                columns=dict(zip(positions, columns, strict=True)),
                fields=np.zeros(row_count, np.intp),
                place=partial(_place_of_row, path, rows_before),
            )
            rows_before += row_count

    return Source(path, list(header), read)


def _place_of_row(path: Path, rows_before: int, row: int) -> str:
    return f"{path}, row {rows_before + row + 1}"


def source_from_batches(
    path: Path, header: Sequence[str], read_batches: Callable[[], Iterable[Sequence[pa.Array]]]
) -> Source:
    """Return a source like `source_from_columns`, from a function that always reads all columns."""

    def read_columns(positions: list[int]) -> Iterator[list[pa.Array]]:
        for columns in read_batches():
            yield [columns[position] for position in positions]

    return source_from_columns(path, header, read_columns)


def in_batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[pa.Array]]:
    """Group rows into batches of `BATCH_ROWS`, and yield each batch as a list of columns."""
    rows = iter(rows)
    while batch := list(islice(rows, BATCH_ROWS)):
        yield [pa.array(column) for column in zip(*batch, strict=True)]
