"""What the first lines of a text file say about the rest: encoding, dialect and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes
from clevercsv import Detector

from featpop.data import limits
from featpop.data.cells import decimal_mark
from featpop.errors import InputError

_BYTES = 1 << 17
_ROWS = 200
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""", re.I | re.M)

csv.field_size_limit(4 * limits.LINE_BYTES)


@dataclass(frozen=True)
class Head:
    encoding: str
    delimiter: str
    quote: str
    skip: int
    """Lines before the first row: the header, and any title above it."""
    header: list[str]
    decimal: str | None
    headless: bool = False


def read_head(path: Path, stream: BinaryIO, columns: Sequence[str]) -> Head:
    """`columns` are the format's names for a file that has no header."""
    encoding, text = _decoded(path, stream)
    lines = io.StringIO(text, newline="").readlines()
    if arff := re.search(r"^\s*@data\s*$", text, re.I | re.M):
        skip = next(at for at, line in enumerate(lines, 1) if line.strip().lower() == "@data")
        return Head(
            encoding,
            ",",
            "'",
            skip,
            list(map("".join, _ATTRIBUTE.findall(text[: arff.start()]))),
            ".",
        )

    delimiter = _delimiter(lines)
    reader = csv.reader(lines, delimiter=delimiter)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, _ROWS)]
    # A title has fewer cells than the table's rows, even where a spreadsheet has padded it.
    filled = [sum(map(bool, row)) for row, _ in rows]
    usual = Counter(filter(None, reversed(filled))).most_common(1)
    if not usual:
        raise InputError(f"{path} is empty.")
    at = next(at for at, cells in enumerate(filled) if cells > usual[0][0] / 2)
    (header, skip), body = rows[at], [row for row, _ in rows[at + 1 :] if any(row)]

    if body and all(len(row) == len(header) + 1 for row in body) and len(body) > 1:
        # Either each row ends on a delimiter, or R has left its row names without a heading.
        header = ["", *header] if any(row[-1] for row in body) else [*header, ""]
    numbers = [cell for cell in header if _NUMBER.fullmatch(cell)]
    numbered = numbers == [str(number) for number in range(len(numbers))]  # as pandas names them
    headless = bool(columns and numbers and not numbered)
    if columns and numbers:
        skip = skip if numbered else rows[at - 1][1] if at else 0
        header = _positional(path, header, columns, numbered)
    elif len(numbers) == filled[at] and not numbered:
        raise InputError(
            f"{path} has no header: line {skip} is all numbers. Add the columns' names."
        )
    return Head(encoding, delimiter, '"', skip, header, decimal_mark(body, delimiter), headless)


def _decoded(path: Path, stream: BinaryIO) -> tuple[str, str]:
    raw = stream.read(_BYTES)
    for _ in range(3):  # whole lines, and in a very wide file more than one
        raw += (line := stream.readline(limits.LINE_BYTES + 1))
        if len(line) > limits.LINE_BYTES and b"\r" not in line[:-2]:
            raise InputError(f"{path} has a line over the limit of {limits.LINE_BYTES:,} bytes.")
    if line:
        raw = raw[: max(raw.rfind(b"\n"), raw.rfind(b"\r")) + 1]
        raw = raw[: len(raw) // 2 * 2]  # and whole UTF-16 characters
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a table in text or Parquet. Save it as CSV in UTF-8.")
    text = str(match)
    start = text.lstrip()[:40].lower()
    if not start:
        raise InputError(f"{path} is empty.")
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Fetch it: git lfs pull")
    if start.startswith(("<!doctype", "<html", "<head", "<?xml")):
        raise InputError(f"{path} is an HTML or XML page, not the data. Download it again.")
    return match.encoding, text


def _delimiter(lines: list[str]) -> str:
    sample = "".join(line[:2000].rstrip("\r\n") + "\n" for line in lines[:20] if line.strip())
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"], method="consistency")
    return (dialect and dialect.delimiter) or ","


def _positional(path: Path, first: list[str], columns: Sequence[str], numbered: bool) -> list[str]:
    index = [""] * (numbered and not first[0])
    width = max(at for at, cell in enumerate(first, 1) if cell) - len(index)
    if not len(columns) - 2 <= width <= len(columns):
        raise InputError(
            f"{path} has no header and {width} columns; this format has {len(columns) - 2} to"
            f" {len(columns)}."
        )
    return [*index, *columns[:width], *[""] * (len(first) - len(index) - width)]
