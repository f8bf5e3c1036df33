"""What the first lines of a table in text say about the rest: its dialect and its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import pyarrow as pa

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.cells import decimal_marks
from featpop.io.source import Dialect

ROWS = 200
"""How many are looked at."""

ZEEK_COMMENT = (
    r'"?#(separator|set_separator|empty_field|unset_field|path|open|fields|types|close)\b'
)

_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_ZEEK_FIELDS = re.compile(r'^"?#fields"?([\t,;|])(.*)', re.MULTILINE)

csv.field_size_limit(16 * limits.LINE_BYTES)


class NoHeader(InputError):
    """Only a format that knows its columns by position can read the file."""


@dataclass(frozen=True)
class Head:
    delimiter: str
    skip: int
    """Lines before the first row: the header, and any title above it."""
    header: list[str]
    decimal: str | None
    zeek_fields: str | None = None
    """In a Zeek log, the line that names its fields."""
    quoted: bool = True
    """Zeek itself quotes nothing, so in its logs a quote is a character like any other."""


def read_head(path: Path, text: str, dialect: Dialect, headless: Sequence[str]) -> Head:
    """`text` is the file's start, and `headless` the format's columns for a file without header."""
    lines = list(islice(io.StringIO(text), 10 * ROWS))
    if fields := _ZEEK_FIELDS.search("".join(lines[:20])):
        return _zeek_head(path, lines, fields, dialect)
    delimiter = dialect.delimiter or _delimiter(lines)
    reader = csv.reader(lines, delimiter=delimiter)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, ROWS)]
    # A title has fewer cells than the table's rows, even where a spreadsheet has padded it.
    fill_missing = [sum(map(bool, row)) for row, _ in rows]
    usual = Counter(filter(None, reversed(fill_missing))).most_common(1)
    if not usual:
        raise InputError(f"{path} is empty.")
    at = next(at for at, cells in enumerate(fill_missing) if cells > usual[0][0] / 2)
    (header, skip), body = rows[at], [row for row, _ in rows[at + 1 :] if any(row)]
    if usual[0][0] == 1:
        raise InputError(
            f"{path} has one column, if {delimiter!r} is its delimiter. Name the right one with"
            " data.delimiter (or --delimiter)."
        )

    # A database takes the names as they are written, with any spaces around them.
    header = next(islice(csv.reader(lines, delimiter=delimiter), at, None))
    stripped = [name.strip() for name in header]
    if _is_data(stripped, body):
        # Lines above it may be rows that were cut short, so none is skipped.
        header, body, skip = _by_position(path, stripped, headless, skip), [stripped, *body], 0
    elif headless and is_numbered(stripped):
        index = [""] * (not stripped[0])
        header = index + _by_position(path, stripped[len(index) :], headless, skip)
    elif len(body) > 1 and all(len(row) == len(header) + 1 for row in body):
        header = _one_short(path, header, body, quoted=lines[skip].startswith('"'))
    return Head(delimiter, skip, header, dialect.decimal or _decimal(path, body, delimiter))


def zeek_tabs(text: str) -> str:
    """IoT-23 added its labels to Zeek's logs with three spaces before each."""
    return text.replace("   ", "\t")


def _zeek_head(path: Path, lines: list[str], fields: re.Match[str], dialect: Dialect) -> Head:
    delimiter, is_row = (
        fields[1],
        [not re.match(rf'{ZEEK_COMMENT}|[\s,;"]*$', line) for line in lines],
    )
    skip = is_row.index(True) if any(is_row) else len(lines)
    header, *body = csv.reader(
        map(zeek_tabs, [fields[2], *lines[skip : skip + ROWS]]), delimiter=delimiter
    )
    # A spreadsheet pads the rows to the width of the line `#fields`.
    header += [""] * bool(body and len(body[0]) == len(header) + 1 and not body[0][-1])
    decimal = dialect.decimal or _decimal(path, body, delimiter) or "."
    quoted = delimiter != "\t" or "".join(lines[skip : skip + 1]).startswith('"')
    return Head(delimiter, skip, [name.strip() for name in header], decimal, fields[0], quoted)


def _delimiter(lines: list[str]) -> str:
    from clevercsv import Detector  # which takes a third of a second

    sample = "".join(line[:2000].rstrip("\n") + "\n" for line in lines[:20] if line.strip())
    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"], method="consistency")
    return (dialect and dialect.delimiter) or ","


def is_numbered(row: list[str]) -> bool:
    """As pandas names the columns of a file that had no header."""
    names = list(filter(None, row))
    return names == [str(number) for number in range(len(names))]


def _is_data(first: list[str], body: list[list[str]]) -> bool:
    """Whether the first row has numbers where the others do, and they are no series of names."""
    columns = list(zip(*(row for row in [first, *body] if len(row) >= len(first)), strict=False))
    numbers = [cell for cell in first if _NUMBER.fullmatch(cell)]
    if not numbers or is_numbered(first) or {"label", "class"} & set(map(str.lower, first)):
        return False
    words = [cells for cells in columns if re.match(r"[^\W\d]", cells[0])]
    if body and any(all(_NUMBER.fullmatch(cell) for cell in cells[1:]) for cells in words):
        return False
    values = [float(cell) for cell in numbers if re.fullmatch(r"\d+(\.\d+)?", cell)]
    rising = len(values) == len(numbers) and all(a < b for a, b in pairwise(values))
    return not (rising and words) or any(cells[0] in cells[1:] for cells in words)


def _by_position(path: Path, first: list[str], columns: Sequence[str], line: int) -> list[str]:
    if not columns:
        raise NoHeader(
            f"{path} has no header: line {line} holds values. Add a line with the columns' names."
        )
    width = max(at for at, cell in enumerate(first, 1) if cell)
    if not len(columns) - 2 <= width <= len(columns):
        raise InputError(
            f"{path} has no header and {width} columns; this format has {len(columns) - 2} to"
            f" {len(columns)}. Add a line with the columns' names."
        )
    return [*columns, *[""] * len(first)][: len(first)]


def _one_short(path: Path, header: list[str], body: list[list[str]], quoted: bool) -> list[str]:
    """Either each row ends on a delimiter, or R or pandas left its row names without a heading."""
    if not any(row[-1] for row in body):
        return [*header, ""]
    names = [row[0] for row in body]
    counts = names in ([str(n + start) for n in range(len(names))] for start in (0, 1))
    named_by_r = quoted and len(set(names)) == len(names)
    if (counts or named_by_r) and header[0].lower() not in ("id", "index", "row", "no", "n"):
        return ["", *header]
    raise InputError(
        f"{path}: the header has {len(header)} names, and the rows have {len(header) + 1} fields."
        " Add the name that is missing."
    )


def _decimal(path: Path, body: list[list[str]], delimiter: str) -> str | None:
    marks = decimal_marks(pa.array([cell for row in body for cell in row], pa.string()))
    if len(marks) < 2:
        return next(iter(marks), "." if delimiter == "," else None)
    if delimiter != ";":  # which spreadsheets take because the comma is their decimal mark
        return "."  # the commas are those of lists, such as tshark's 64,64
    raise InputError(
        f"{path} has numbers like {marks['.']} and like {marks[',']}. Name the decimal mark with"
        " data.decimal (or --decimal)."
    )
