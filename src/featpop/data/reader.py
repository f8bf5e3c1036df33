"""The one reader: a file's header, then its cells in batches, not yet interpreted."""

import io
import re
import zipfile
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from featpop.data import iscx2012, limits, packets
from featpop.data.formats import Format
from featpop.data.head import Head, read_head
from featpop.errors import InputError

BLOCK_BYTES = 4 * limits.LINE_BYTES
RECORDS = 20_000
"""In a batch of a file that is no table."""

_UNNAMED = re.compile(r"unnamed:?[ _]\d+(\.\d+)?|__index_level_\d+__|\.\.\.\d+", re.I)
_BLANK = re.compile(r"[\s,;|\x1a]*")


@dataclass(frozen=True)
class Source:
    path: Path
    header: list[str]
    """Empty for a column without a name."""
    head: Head | None
    """None unless it is a table in text."""
    multiline: bool = False
    """Whether quoted cells may span lines. Allowing for that slows reading."""
    records: Callable[[], Iterator[list[pa.Array]]] | None = None
    """The batches of a file that is no table."""
    skipped: list[int] = field(default_factory=list)
    """The blank lines, so far, that are too short to be in a batch."""
    ragged: deque[tuple[int, int]] | None = None
    """If given, a row of the wrong width is no error. It is noted here instead: the rows in batches
    before it, and its fields. Empty lines are then no rows."""

    @property
    def decimal(self) -> str | None:
        return self.head.decimal if self.head else "."

    def batches(self) -> Iterator[list[pa.Array]]:
        """Empty cells are null."""
        self.skipped.clear()
        with _readable(self.path):
            if self.records:
                yield from self.records()
                return
            if self.head:
                yield from self._text_batches(self.head)
                return
            rows = max(1, BLOCK_BYTES // (4 * len(self.header)))
            for batch in pq.ParquetFile(self.path).iter_batches(rows, use_threads=False):
                yield batch.columns

    def lenient(self) -> "Source":
        """Note ragged rows. Without a header, what looks like a title may be a row cut short."""
        head = replace(self.head, skip=0) if self.head and self.head.headless else self.head
        return replace(self, head=head, ragged=deque())

    def positions(self, form: Format) -> dict[str, int]:
        """Each column's place, by the format's name for it."""
        at: dict[str, int] = {}
        for index, header in enumerate(self.header):
            if header:
                at.setdefault(form.rename(header), index)
        return at

    def place(self, row: int) -> str:
        """Where a row of the batches, counted from 0, is in the file."""
        if not self.head or self.ragged is not None:
            return f"{self.path}, row {row + 1}"
        line = self.head.skip + row + 1
        for skipped in self.skipped:
            line += skipped <= line
        return f"{self.path}, line {line}"

    def _text_batches(self, head: Head) -> Iterator[list[pa.Array]]:
        names, ragged = [str(at) for at in range(len(self.header))], []

        def judge(row: csv.InvalidRow) -> str:
            if _BLANK.fullmatch(row.text) or (head.quote == "'" and row.text.startswith("%")):
                self.skipped.append(row.number)
                return "skip"
            if self.ragged is not None and "\n" not in row.text:
                before = row.number - head.skip - 1 - len(self.skipped)
                self.ragged.append((before, row.actual_columns))
                self.skipped.append(row.number)
                return "skip"
            ragged.append(row)
            return "error"

        # Every cell is text here: a repeated header or a late decimal would defeat typed reading.
        options = (
            csv.ReadOptions(
                use_threads=False, block_size=BLOCK_BYTES, column_names=names, skip_rows=head.skip
            ),
            csv.ParseOptions(
                delimiter=head.delimiter,
                quote_char=head.quote,
                newlines_in_values=self.multiline,
                ignore_empty_lines=self.ragged is not None and len(names) > 1,
                invalid_row_handler=judge,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        try:
            with _opened(self.path) as stream:
                if head.encoding not in ("ascii", "utf_8"):
                    stream = pa.transcoding_input_stream(stream, head.encoding, "utf-8")
                for batch in csv.open_csv(stream, *options):
                    yield batch.columns
        except pa.ArrowInvalid as error:
            if ragged and "\n" in ragged[0].text:
                raise InputError(
                    f"{self.path}, line {ragged[0].number}: the row runs over several lines. Is a"
                    " quote not closed?"
                ) from error
            if ragged:
                raise InputError(
                    f"{self.path}, line {ragged[0].number}: {ragged[0].actual_columns} fields, but "
                    f"the header has {len(names)}. Mend or delete the line; is the file cut short?"
                ) from error
            if "straddl" in str(error):
                raise InputError(
                    f"{self.path} has a line over the limit of {limits.LINE_BYTES:,} bytes, or a "
                    "quote that is never closed."
                ) from error
            if "initial" in str(error) or "Empty CSV" in str(error):
                return  # nothing follows the header
            raise


def open_source(path: Path, form: Format) -> Source:
    if str(path) == "-" or path.is_fifo() or path.is_char_device():
        raise InputError(
            f"{path} is a pipe or a device. Save the data to a file, which may be .gz."
        )
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is a spreadsheet. Save its sheet as CSV.")
    with _readable(path):
        with path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        if not is_parquet and (parser := _parser(path, form)):
            return Source(path, list(parser.COLUMNS), None, records=partial(_records, path, parser))
        if is_parquet:
            head, header = None, pq.read_schema(path).names
        else:
            with _opened(path) as stream:
                head = read_head(path, io.BufferedReader(stream), form.columns)
            header = head.header
    if len(header) > limits.COLUMNS:
        raise InputError(f"{path} has {len(header):,} columns; the limit is {limits.COLUMNS:,}.")
    return Source(path, _distinct(header), head, multiline=not form.numeric)


def container_of(path: Path) -> str | None:
    """What a file is, if it is no table."""
    with _readable(path), _opened(path) as stream:
        start = stream.read(4096)
    if packets.is_capture(start):
        return "capture"
    text = start.replace(b"\0", b"")
    return "xml" if re.match(rb"[^\w,]*<.*<(dataroot|appName)\b", text, re.DOTALL) else None


def _parser(path: Path, form: Format) -> ModuleType | None:
    if not (container := container_of(path)):
        return None
    format, parser = {"xml": ("iscx2012", iscx2012), "capture": ("pcap", packets)}[container]
    if container != form.container:
        raise InputError(f"{path} is not a table: it has the format {format}.")
    return parser


def _records(path: Path, parser: ModuleType) -> Iterator[list[pa.Array]]:
    with _opened(path) as stream:
        records = parser.records(io.BufferedReader(stream), path)
        while rows := list(islice(records, RECORDS)):
            yield [pa.array(column) for column in zip(*rows, strict=True)]


def _distinct(header: list[str]) -> list[str]:
    """Number repeated names as pandas does, and blank those that it gives to an index."""
    names, seen = [], Counter[str]()
    for given in header:
        name = "" if _UNNAMED.fullmatch(given.strip()) else given.strip()
        while name and seen[name]:
            seen[name] += 1
            name = f"{name}.{seen[name] - 1}"
        seen[name] += 1
        names.append(name)
    return names


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file's bytes, unpacked."""
    if path.suffix.lower() != ".zip":
        with pa.input_stream(path) as stream:
            yield stream
        return
    with zipfile.ZipFile(path) as archive:
        members = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(members) != 1:
            raise InputError(f"{path} holds {len(members)} files. Unpack it, and list the tables.")
        with archive.open(members[0]) as member:
            yield pa.input_stream(member)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        UnicodeError,
        pa.ArrowException,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())[:200]}") from error
