"""Recognise what kind of file a path holds, and open it with the reader for that kind."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.files import explaining_read_errors, opened
from featpop.io.formats import Format
from featpop.io.network import sensors
from featpop.io.network.magic import is_capture
from featpop.io.pieces import WHOLE, Piece
from featpop.io.source import Dialect, Source, in_batches, source_from_batches
from featpop.io.tabular import records
from featpop.io.tabular.delimited import DelimitedTable
from featpop.io.tabular.head import read_head
from featpop.io.tabular.json_lines import json_lines_source
from featpop.io.tabular.text import TextFile, TextInput

CONTAINERS = {"xml": "iscx2012", "capture": "pcap"}
"""For each kind of file that is not a table, the name of its format."""

_SNIFFED_BYTES = 4096
"""How many bytes at the start of a file are examined to recognise its kind."""
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_PLACEHOLDER_NAME = re.compile(r"unnamed:?[ _]\d+(\.\d+)?|__index_level_\d+__|\.\.\.\d+", re.I)
"""Matches the names that pandas, Arrow and R make up for an index or another unnamed column."""
_UNREADABLE_STARTS = {
    r"\s*$": "is empty.",
    r"version https://git-lfs": "is a Git LFS pointer, not the data. Fetch it: git lfs pull",
    r"\s*<(!doctype|html|head|\?xml)": "is an HTML or XML page, not the data. Download it again.",
    r"\s*\[\s*\{": "is one JSON array. Save it with an object on each line: jq -c '.[]'",
    r" *StartTime +Flgs +Proto ": "is Argus's output in aligned columns. Print it: ra -u -n -c ,",
}
"""Patterns for the start of a text that cannot be read as a table, each with its message."""


def open_source(
    path: Path, file_format: Format, dialect: Dialect | None = None, piece: Piece = WHOLE
) -> Source:
    r"""Open a file of any supported kind as a table.

    The content decides how the file is read: as delimited text, JSON lines, ARFF, Parquet, a packet
    capture, or ISCX 2012's XML. The suffix only says whether it is compressed or a spreadsheet.

    Parameters
    ----------
    path : pathlib.Path
        The file. For a pipe, use `featpop.io.pipe.Pipe`.
    file_format : Format
        The file's format. Here it supplies the names for a file without a header, and says how to
        read a capture or a sensor's output. No column is renamed or left out.
    dialect : Dialect, optional
        The encoding, delimiter and decimal mark of a text file. What is unset is inferred.
    piece : Piece, default=WHOLE
        The piece of the file to read. Only a delimited table of a `numeric` format is really
        divided, because elsewhere it takes all of a column's cells to tell numbers from text. Any
        other file has all its rows in piece 0, and none in the later pieces.

    Returns
    -------
    Source
        The table, with column names that are trimmed and distinct.

    Raises
    ------
    InputError
        If the file cannot be opened or holds no table. Damage further into the file may be
        reported only when the rows are read.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from featpop.io.formats import load_format
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "flows.csv")
    ...     _ = path.write_text("seconds;label\n0,5;normal\n12,25;scan\n")
    ...     source = open_source(path, load_format("table"))
    ...     cells = next(source.batches())
    >>> source.header, source.decimal, cells.columns[0].to_pylist()
    (['seconds', 'label'], ',', ['0,5', '12,25'])
    """
    requested_piece = piece if file_format.numeric else WHOLE
    source = _open_by_kind(path, file_format, dialect or Dialect(), requested_piece)
    if source.piece == WHOLE and piece.number > 0:
        source = replace(source, read=lambda *_: iter(()), piece=piece)
    return sensors.with_duration_column(with_distinct_names(source), file_format)


def with_distinct_names(source: Source) -> Source:
    """Return the source with trimmed, distinct column names, and refuse one that is too wide."""
    width = len(source.header)
    if width > limits.COLUMNS:
        raise InputError(f"{source.path} has {width:,} columns; the limit is {limits.COLUMNS:,}.")
    return replace(source, header=_distinct_names(source.header), written=source.header)


def _distinct_names(header: list[str]) -> list[str]:
    """Trim the names, number repeated ones as pandas does, and blank the placeholders.

    >>> _distinct_names(["Unnamed: 0", " bytes", "bytes"])
    ['', 'bytes', 'bytes.1']
    """
    names = []
    uses = Counter[str]()
    for heading in map(str.strip, header):
        name = "" if _PLACEHOLDER_NAME.fullmatch(heading) else heading
        while name and uses[name]:
            uses[name] += 1
            name = f"{name}.{uses[name] - 1}"
        uses[name] += 1
        names.append(name)
    return names


def container_of(path: Path) -> str | None:
    """Return the kind of a file: `parquet`, a key of `CONTAINERS`, or None for any other file."""
    if str(path) == "-" or path.is_fifo() or path.is_char_device():
        raise InputError(
            f"{path} is a pipe or a device. Save the data to a file, which may be .gz."
        )
    start = _first_bytes(path)
    if start.startswith(b"PAR1"):
        return "parquet"
    if is_capture(start):
        return "capture"
    # Without its NUL bytes, XML in UTF-16 matches too.
    is_iscx_xml = re.match(rb"[^\w,]*<.*<(dataroot|appName)\b", start.replace(b"\0", b""), re.S)
    return "xml" if is_iscx_xml else None


def _first_bytes(path: Path) -> bytes:
    with opened(path) as stream:
        return stream.read(_SNIFFED_BYTES)


def _open_by_kind(path: Path, file_format: Format, dialect: Dialect, piece: Piece) -> Source:
    """Open a file with the reader for its kind, and leave its header as it is written."""
    container = container_of(path)
    if container == "parquet":
        with explaining_read_errors(path):
            return records.parquet_source(path)
    if container:
        return _container_source(path, file_format, container)
    start = _first_bytes(path)
    if b"\0" in start and not (dialect.encoding or start.startswith(_UTF16_MARKS)):
        raise InputError(
            f"{path} is not a table in text or Parquet: it has NUL bytes. Save it as CSV in UTF-8,"
            " or name its encoding with data.encoding (or --encoding)."
        )
    return text_source(TextFile(path, dialect.encoding), file_format, dialect, piece=piece)


def text_source(
    text: TextInput,
    file_format: Format,
    dialect: Dialect,
    pipe_columns: Sequence[str] | None = None,
    piece: Piece = WHOLE,
) -> Source:
    """Open the text of a file or a pipe as JSON, ARFF or a delimited table, by its first lines.

    `pipe_columns` names the columns to take from a pipe if it carries JSON, which has no header.
    """
    start = text.start()
    if file_format.sensor == "nfdump" and re.match(r"\s*[\[{]", start):
        source = json_lines_source(text, file_format, pipe_columns)
        return sensors.with_protocol_names(source, file_format)
    for pattern, problem in _UNREADABLE_STARTS.items():
        if re.match(pattern, start, re.IGNORECASE):
            raise InputError(f"{text.path} {problem}")
    if re.match(r"(\s*%.*\n)*\s*@relation\s", start, re.IGNORECASE):
        return records.arff_source(text)
    if re.match(r'\s*\{\s*"', start):
        return json_lines_source(text, file_format, pipe_columns)
    return _delimited_source(text, start, file_format, dialect, piece)


def _delimited_source(
    text: TextInput, start: str, file_format: Format, dialect: Dialect, piece: Piece
) -> Source:
    """Open a delimited table whose first lines are `start`."""
    is_nfdump_format = file_format.sensor == "nfdump"
    has_footer = is_nfdump_format or sensors.is_nfdump_csv(start)
    if has_footer:
        start = sensors.without_nfdump_footer(start.encode()).decode()
    head = read_head(text.path, start, dialect, file_format.headless)
    table = DelimitedTable(text, head, sensors.without_nfdump_footer if has_footer else None, piece)
    source = Source(text.path, head.header, table.read, head.decimal, table.dialect, piece=piece)
    return sensors.with_protocol_names(source, file_format) if is_nfdump_format else source


def _container_source(path: Path, file_format: Format, container: str) -> Source:
    """Open a capture or an XML file, and refuse it if the format expects another kind of file."""
    from featpop.io.network import iscx2012, packets  # Tables do not need their libraries.

    if container == "capture" and file_format.container == "flows":
        from featpop.io.network.flows import flow_source

        return flow_source(path)
    if container != file_format.container:
        suitable = "flows, or pcap for UIAD" if container == "capture" else CONTAINERS[container]
        raise InputError(
            f"{path} is not a table: it has the format {suitable}. Name that format with"
            " data.format (or --format)."
        )

    parser = packets if container == "capture" else iscx2012

    def read_batches() -> Iterator[list[pa.Array]]:
        with opened(path) as stream:
            yield from in_batches(parser.read_rows(stream, path))

    return source_from_batches(path, parser.COLUMNS, read_batches)
