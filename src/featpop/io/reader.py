"""The one reader: it tells what kind of file it has, and opens it as a source of cells."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.files import opened, readable
from featpop.io.formats import Format
from featpop.io.network import iscx2012, packets, sensors
from featpop.io.pieces import WHOLE, Piece
from featpop.io.source import Dialect, Source, in_batches, of_records
from featpop.io.tabular import records
from featpop.io.tabular.delimited import Delimited
from featpop.io.tabular.head import read_head
from featpop.io.tabular.json_lines import json_lines
from featpop.io.tabular.text import Lines, Text

CONTAINERS = {"xml": ("iscx2012", iscx2012), "capture": ("pcap", packets)}
"""For each kind of file that is no table, its format and the module that reads it."""

_UNNAMED = re.compile(r"unnamed:?[ _]\d+(\.\d+)?|__index_level_\d+__|\.\.\.\d+", re.I)
_NOT_DATA = {
    r"\s*$": "is empty.",
    r"version https://git-lfs": "is a Git LFS pointer, not the data. Fetch it: git lfs pull",
    r"\s*<(!doctype|html|head|\?xml)": "is an HTML or XML page, not the data. Download it again.",
    r"\s*\[\s*\{": "is one JSON array. Save it with an object on each line: jq -c '.[]'",
}


def open_source(
    path: Path, form: Format, dialect: Dialect | None = None, piece: Piece = WHOLE
) -> Source:
    """Only a delimited table of a `numeric` format is cut. Any other is all in its first piece.

    Whether a column is text or numbers depends on all its cells, which no piece sees.
    """
    source = _source(path, form, dialect or Dialect(), piece if form.numeric else WHOLE)
    if source.piece == WHOLE and piece.number:
        source = replace(source, read=lambda *_: iter(()), piece=piece)
    return with_distinct_names(source)


def with_distinct_names(source: Source) -> Source:
    if (width := len(source.header)) > limits.COLUMNS:
        raise InputError(f"{source.path} has {width:,} columns; the limit is {limits.COLUMNS:,}.")
    return replace(source, header=_distinct(source.header), written=source.header)


def container_of(path: Path) -> str | None:
    """`parquet`, one of `CONTAINERS`, or None for a table in text."""
    if str(path) == "-" or path.is_fifo() or path.is_char_device():
        raise InputError(
            f"{path} is a pipe or a device. Save the data to a file, which may be .gz."
        )
    with opened(path) as stream:
        start = stream.read(4096)
    if start.startswith(b"PAR1"):
        return "parquet"
    if packets.is_capture(start):
        return "capture"
    text = start.replace(b"\0", b"")
    return "xml" if re.match(rb"[^\w,]*<.*<(dataroot|appName)\b", text, re.DOTALL) else None


def _source(path: Path, form: Format, dialect: Dialect, piece: Piece) -> Source:
    container = container_of(path)
    if container == "parquet":
        with readable(path):
            return records.parquet(path)
    if container:
        return _container(path, form, container)
    text = Text(path, dialect.encoding)
    with opened(path) as stream:
        start = stream.read(4096)
    if b"\0" in start and not (dialect.encoding or start.startswith((b"\xff\xfe", b"\xfe\xff"))):
        raise InputError(
            f"{path} is not a table in text or Parquet: it has NUL bytes. Save"
            " it as CSV in UTF-8, or name its"
            " encoding with data.encoding (or --encoding)."
        )
    return text_source(text, form, dialect, piece=piece)


def text_source(
    text: Lines,
    form: Format,
    dialect: Dialect,
    expected: Sequence[str] | None = None,
    piece: Piece = WHOLE,
) -> Source:
    """`expected` names the columns of a pipe with JSON, which has no header."""
    path, first = text.path, text.start()
    if form.sensor == "nfdump" and re.match(r"\s*[\[{]", first):
        return sensors.with_protocol_names(json_lines(text, form, expected), form)
    for pattern, problem in _NOT_DATA.items():
        if re.match(pattern, first, re.IGNORECASE):
            raise InputError(f"{path} {problem}")
    if re.match(r"(\s*%.*\n)*\s*@relation\s", first, re.IGNORECASE):
        return records.arff_table(text)
    if re.match(r'\s*\{\s*"', first):
        return json_lines(text, form, expected)
    is_nfdump = form.sensor == "nfdump" or re.match(r'"?(ts\W+te\W+td|firstSeen)\W', first)
    tidy: Any = sensors.without_footer if is_nfdump else iter
    ((_, start),) = tidy([(range(0), first.encode())])
    table = Delimited(text, read_head(path, start.decode(), dialect, form.headless), tidy, piece)
    source = Source(
        path, table.head.header, table.read, table.head.decimal, table.dialect, piece=piece
    )
    return sensors.with_protocol_names(source, form) if form.sensor == "nfdump" else source


def _container(path: Path, form: Format, container: str) -> Source:
    format, parser = CONTAINERS[container]
    if container == "capture" and form.container == "flows":
        from featpop.io.network.flows import flow_source

        return flow_source(path)
    if container != form.container:
        name = "flows, or for UIAD pcap" if container == "capture" else format
        raise InputError(f"{path} is not a table: it has the format {name}.")

    def batches() -> Iterator[list[pa.Array]]:
        with opened(path) as stream:
            yield from in_batches(parser.records(stream, path))

    return of_records(path, parser.COLUMNS, batches)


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
