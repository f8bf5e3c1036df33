"""Infer the delimiter, the header and the decimal mark of a table from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile, zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.cells import decimal_marks, possible_list
from featpop.io.source import Dialect

EXAMINED_ROWS = 200
"""How many rows at the start of a table are examined."""

ZEEK_COMMENT = (
    r'"?#(separator|set_separator|empty_field|unset_field|path|open|fields|types|close)\b'
)
"""Matches the start of each line that Zeek writes above or below the rows of a log."""

_DELIMITERS = [",", ";", "\t", "|"]
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_ZEEK_FIELDS = re.compile(r'^"?#fields"?(?P<delimiter>[\t,;|])(?P<names>.*)', re.MULTILINE)
_ZEEK_COMMENT_OR_BLANK = re.compile(rf'{ZEEK_COMMENT}|[\s,;"]*$')
_ROW_NUMBER_HEADINGS = ("id", "index", "row", "no", "n")

csv.field_size_limit(16 * limits.LINE_BYTES)


class NoHeader(InputError):
    """A file has no header, so only a format that knows its columns by position can read it."""


@dataclass(frozen=True)
class Head:
    """What the first lines of a delimited table say about how to read the rest."""

    delimiter: str
    lines_above_rows: int
    """The number of lines before the first row: the header, and any title above it."""
    header: list[str]
    decimal: str | None
    """The decimal mark, or None if the first rows do not show it."""
    zeek_fields_line: str | None = None
    """The line that names the fields, if the table is a Zeek log."""
    uses_quotes: bool = True
    """Whether quotes enclose cells. Zeek quotes nothing, so in its logs they are plain text."""


class _Row(NamedTuple):
    cells: list[str]
    """The cells, trimmed."""
    written_cells: list[str]
    """The cells as they are written, with any spaces around them."""
    last_line: int
    """The number of the line on which the row ends, counted from 1."""


def read_head(path: Path, start: str, dialect: Dialect, headless: Sequence[str]) -> Head:
    """Infer how to read a delimited table from `start`, the text at its beginning.

    What `dialect` sets is not inferred. `headless` holds the format's column names for a file that
    has no header. If such a file has a format without them, `NoHeader` is raised.
    """
    lines = list(islice(io.StringIO(start), 10 * EXAMINED_ROWS))
    if fields_line := _ZEEK_FIELDS.search("".join(lines[:20])):
        return _zeek_head(path, lines, fields_line, dialect)
    delimiter = dialect.delimiter or _guess_delimiter(lines)
    first_row, *later_rows = _rows_below_title(path, lines, delimiter)
    body = [row.cells for row in later_rows if any(row.cells)]

    # The names keep the spaces around them, because a database takes them as they are written.
    header = first_row.written_cells
    lines_above_rows = first_row.last_line
    if _is_data(first_row.cells, body):
        header = _names_by_position(path, first_row.cells, headless, first_row.last_line)
        body = [first_row.cells, *body]
        lines_above_rows = 0  # What looked like a title may be rows that were cut short.
    elif headless and is_numbered(first_row.cells):
        index_heading = [] if first_row.cells[0] else [""]
        column_numbers = first_row.cells[len(index_heading) :]
        names = _names_by_position(path, column_numbers, headless, first_row.last_line)
        header = index_heading + names
    elif len(body) > 1 and all(len(row) == len(header) + 1 for row in body):
        starts_with_quote = lines[lines_above_rows].startswith('"')
        header = _add_missing_heading(path, header, body, starts_with_quote)
    decimal = dialect.decimal or _guess_decimal_mark(path, body, delimiter)
    return Head(delimiter, lines_above_rows, header, decimal)


def _rows_below_title(path: Path, lines: list[str], delimiter: str) -> list[_Row]:
    """Parse the first rows, and return them without any title or blank lines above the table."""
    reader = csv.reader(lines, delimiter=delimiter)
    rows = [
        _Row([cell.strip() for cell in cells], cells, reader.line_num)
        for cells in islice(reader, EXAMINED_ROWS)
    ]
    # A title fills fewer cells than the table's rows do, even where a spreadsheet has padded it.
    filled_counts = [sum(map(bool, row.cells)) for row in rows]
    # The order is reversed so that a tie goes to the later rows.
    frequencies = Counter(count for count in reversed(filled_counts) if count)
    if not frequencies:
        raise InputError(f"{path} is empty.")
    usual_count, _ = frequencies.most_common(1)[0]
    if usual_count == 1:
        raise InputError(
            f"{path} has only one column when it is split at {delimiter!r}. Name the right"
            " delimiter with data.delimiter (or --delimiter)."
        )
    first = next(i for i, count in enumerate(filled_counts) if count > usual_count / 2)
    return _without_comments(rows[first:])


def _without_comments(rows: list[_Row]) -> list[_Row]:
    """Remove the lines above the header that start with `#`.

    The header itself may start with `#`, as NumPy writes it. So unless a plain header follows the
    comments, the last one that is as wide as the table is kept.
    """
    comments = list(takewhile(lambda row: not any(row.cells) or row.cells[0].startswith("#"), rows))
    below = rows[len(comments) :]
    if not comments or not below:
        return rows
    if _is_plainly_header(below[0].cells, [row.cells for row in below[1:] if any(row.cells)]):
        return below
    headers = [row for row in comments if any(row.cells) and len(row.cells) == len(below[0].cells)]
    return [headers[-1], *below] if headers else rows


def _is_plainly_header(row: list[str], body: list[list[str]]) -> bool:
    """Return whether a row names a label column, or has no number although the next rows do."""
    if _names_a_label(row):
        return True
    rows_with_number = [cells for cells in body if any(map(_NUMBER.fullmatch, cells))]
    return not any(map(_NUMBER.fullmatch, row)) and 2 * len(rows_with_number) > len(body)


def _names_a_label(row: list[str]) -> bool:
    """Return whether a row has one of the usual headings of a label column."""
    return any(cell.lower() in ("label", "class") for cell in row)


def spaces_to_tabs(text: str) -> str:
    """Replace three spaces by a tab. IoT-23 put three spaces before each label in Zeek's logs."""
    return text.replace("   ", "\t")


def _zeek_head(path: Path, lines: list[str], fields_line: re.Match[str], dialect: Dialect) -> Head:
    """Return the head of a Zeek log, which may have been saved again by a spreadsheet."""
    delimiter = fields_line["delimiter"]
    row_positions = (i for i, line in enumerate(lines) if not _ZEEK_COMMENT_OR_BLANK.match(line))
    lines_above_rows = next(row_positions, len(lines))
    row_lines = lines[lines_above_rows : lines_above_rows + EXAMINED_ROWS]
    table_lines = map(spaces_to_tabs, [fields_line["names"], *row_lines])
    header, *body = csv.reader(table_lines, delimiter=delimiter)
    # A spreadsheet pads the rows to the width of the `#fields` line, which has one more cell.
    if body and len(body[0]) == len(header) + 1 and not body[0][-1]:
        header.append("")
    starts_with_quote = bool(row_lines) and row_lines[0].startswith('"')
    return Head(
        delimiter,
        lines_above_rows,
        header=[name.strip() for name in header],
        decimal=dialect.decimal or _guess_decimal_mark(path, body, delimiter) or ".",
        zeek_fields_line=fields_line[0],
        uses_quotes=delimiter != "\t" or starts_with_quote,
    )


def _guess_delimiter(lines: list[str]) -> str:
    """Return the delimiter that splits the first lines most consistently, or else a comma."""
    sample = "".join(line[:2000].rstrip("\n") + "\n" for line in lines[:20] if line.strip())
    if not any(delimiter in sample for delimiter in _DELIMITERS if delimiter != ","):
        return ","
    from clevercsv import Detector  # This import takes longer than reading a small file.

    dialect = Detector().detect(sample, delimiters=_DELIMITERS, method="consistency")
    return (dialect and dialect.delimiter) or ","


def is_numbered(row: list[str]) -> bool:
    """Return whether a row's filled cells are 0, 1, 2 and so on, as pandas names bare columns."""
    names = [cell for cell in row if cell]
    return names == [str(number) for number in range(len(names))]


def _is_data(first_row: list[str], body: list[list[str]]) -> bool:
    """Return whether the first row holds values, as opposed to the names of the columns."""
    numbers = [cell for cell in first_row if _NUMBER.fullmatch(cell)]
    if not numbers or is_numbered(first_row) or _names_a_label(first_row):
        return False

    full_rows = [row for row in body if len(row) >= len(first_row)]
    words_with_cells_below = [
        (cell, [row[position] for row in full_rows])
        for position, cell in enumerate(first_row)
        if re.match(r"[^\W\d]", cell)
    ]
    # A word above a column of numbers is a heading.
    if body and any(all(map(_NUMBER.fullmatch, below)) for _, below in words_with_cells_below):
        return False
    # A word that occurs again in its column is a value.
    if any(word in below for word, below in words_with_cells_below):
        return True
    # Beside a word, rising numbers are a series of headings, as in `400,410,kind`.
    return not (words_with_cells_below and _is_rising_series(numbers))


def _is_rising_series(numbers: list[str]) -> bool:
    """Return whether these are plain, unsigned numbers, each greater than the one before."""
    if not all(re.fullmatch(r"\d+(\.\d+)?", number) for number in numbers):
        return False
    return all(earlier < later for earlier, later in pairwise(map(float, numbers)))


def _names_by_position(
    path: Path, first_row: list[str], headless: Sequence[str], line: int
) -> list[str]:
    """Return a header as wide as the first row, from the format's names for a file without one."""
    if not headless:
        raise NoHeader(
            f"{path} has no header: line {line} holds values. Add a line with the columns' names."
        )
    width = max(number for number, cell in enumerate(first_row, 1) if cell)
    if not len(headless) - 2 <= width <= len(headless):
        raise InputError(
            f"{path} has no header and {width} columns; this format has {len(headless) - 2} to"
            f" {len(headless)}. Add a line with the columns' names."
        )
    names = list(headless[: len(first_row)])
    return names + [""] * (len(first_row) - len(names))


def _add_missing_heading(
    path: Path, header: list[str], body: list[list[str]], starts_with_quote: bool
) -> list[str]:
    """Add an empty name to a header that is one shorter than the rows, if its place is clear.

    Either each row ends in a delimiter, or R or pandas has written row names without a heading.
    `starts_with_quote` says whether the line below the header does, as it would if R wrote it.
    """
    if not any(row[-1] for row in body):
        return [*header, ""]
    first_cells = [row[0] for row in body]
    row_numbers = [str(number) for number in range(len(body) + 1)]
    counts_rows = first_cells in (row_numbers[:-1], row_numbers[1:])
    is_named_by_r = starts_with_quote and len(set(first_cells)) == len(first_cells)
    if (counts_rows or is_named_by_r) and header[0].lower() not in _ROW_NUMBER_HEADINGS:
        return ["", *header]
    raise InputError(
        f"{path}: the header has {len(header)} names, and the rows have {len(header) + 1} fields."
        " Add the name that is missing."
    )


def _refuse_possible_lists(path: Path, body: list[list[str]]) -> None:
    """Raise an `InputError` if every column that suggests a decimal comma may hold lists."""
    columns = zip_longest(*body, fillvalue="")
    examples = {
        number: possible_list(cells)
        for number, cells in enumerate(columns, 1)
        if any("," in cell for cell in cells) and "," in decimal_marks(pa.array(cells, pa.string()))
    }
    if examples and all(examples.values()):
        number, example = next(iter(examples.items()))
        raise InputError(
            f"{path}, column {number}: {example} may be a list of two numbers, or one number with a"
            ' decimal comma. Set data.decimal (or --decimal) to "." for lists, or else to ",".'
        )


def _guess_decimal_mark(path: Path, body: list[list[str]], delimiter: str) -> str | None:
    """Return the decimal mark that these rows show, or None if they leave it open."""
    examples = decimal_marks(pa.array([cell for row in body for cell in row], pa.string()))
    if not examples:
        return "." if delimiter == "," else None
    if list(examples) == [","]:
        _refuse_possible_lists(path, body)
    if len(examples) == 1:
        return next(iter(examples))
    # A spreadsheet with decimal commas separates cells by semicolons. With any other delimiter,
    # the commas are those of lists, such as tshark's 64,64.
    if delimiter != ";":
        return "."
    raise InputError(
        f"{path} has numbers like {examples['.']} and like {examples[',']}. Name the decimal mark"
        " with data.decimal (or --decimal)."
    )
