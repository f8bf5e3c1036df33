"""Read the rows of delimited tables: CSV, TSV and Zeek's logs."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from featpop.errors import InputError
from featpop.io.pieces import WHOLE, Piece
from featpop.io.source import Cells, Dialect
from featpop.io.tabular.head import ZEEK_COMMENT, Head, spaces_to_tabs
from featpop.io.tabular.text import TextInput, blocks_of_piece

PARSED_BYTES = 512 << 10
"""How many bytes Arrow parses at once when it reads numbers. So few stay in the CPU's cache.

A longer line makes Arrow fail, and its block is then read again as text.
"""

_BLANK = re.compile(r"[\s,;|\x1a]*")
_ZEEK_COMMENT_LINE = re.compile(f"^{ZEEK_COMMENT}.*".encode(), re.MULTILINE)


@dataclass(frozen=True)
class DelimitedTable:
    """A delimited table in a file or a pipe, whose first lines have been examined."""

    text: TextInput
    head: Head
    clear_footer: Callable[[bytes], bytes] | None = None
    """A function that empties those lines of a block which do not belong to the table."""
    piece: Piece = WHOLE

    def dialect(self) -> Dialect:
        """Return the dialect in which the table is read, whether it was set or inferred."""
        head = self.head
        if head.zeek_fields_line and not head.uses_quotes:
            # The delimiter and the decimal mark are those that Zeek always writes.
            return Dialect(encoding=self.text.encoding)
        return Dialect(encoding=self.text.encoding, delimiter=head.delimiter, decimal=head.decimal)

    def read(self, wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
        """Yield the wanted columns, one batch for each block of text. See `Source.read`."""
        for line_numbers, block in blocks_of_piece(self.text, self.piece):
            if self.clear_footer:
                block = self.clear_footer(block)
            header_lines = self.head.lines_above_rows + 1 - line_numbers.start
            if header_lines > 0:
                line_numbers = line_numbers[header_lines:]
                block = b"".join(block.split(b"\n", header_lines)[header_lines:])
            comment_count = 0
            if self.head.zeek_fields_line:
                block, comment_count = self._clear_zeek_comments(line_numbers.start, block)
            if block:
                yield self._cells(line_numbers, block, wanted, likely_numeric, comment_count)

    def _clear_zeek_comments(self, first_line: int, block: bytes) -> tuple[bytes, int]:
        """Empty the comment lines in a block of a Zeek log. Return the block and their number.

        Logs that were joined repeat those lines. A log with other fields than the first is refused.
        """
        fields_line = str(self.head.zeek_fields_line).encode()
        for match in re.finditer(rb'^"?#fields.*', block, re.MULTILINE):
            if match[0] != fields_line:
                line = first_line + block.count(b"\n", 0, match.start())
                raise InputError(
                    f"{self.text.path}, line {line}: a log with other fields starts here. Keep"
                    " each log in a file of its own."
                )
        if b"   " in fields_line:
            block = spaces_to_tabs(block.decode()).encode()
        return _ZEEK_COMMENT_LINE.subn(b"", block)

    def _cells(
        self,
        line_numbers: range,
        block: bytes,
        wanted: Collection[int],
        likely_numeric: Collection[int],
        comment_count: int,
    ) -> Cells:
        """Parse a block into cells, and account for each of its lines."""
        numeric = likely_numeric if self.head.decimal == "." else ()
        try:
            table, ragged_rows = self._parse(block, wanted, numeric)
        except pa.ArrowInvalid:  # There is a word, a unit or a repeated header among the numbers.
            table, ragged_rows = self._parse(block, wanted, numeric=())
        table, wrong_widths = _insert_ragged_rows(table, ragged_rows)

        blank_count = len(line_numbers) - len(wrong_widths) - comment_count
        if blank_count and self.head.uses_quotes and b'"' in block:
            blank_count -= self._count_breaks_in_cells(line_numbers.start, block)
        return Cells(
            columns={position: table[str(position)].combine_chunks() for position in wanted},
            fields=wrong_widths,
            place=partial(self._place_of_row, line_numbers.start, block),
            skipped=+Counter(blank=blank_count, comment=comment_count),  # The plus drops zeros.
        )

    def _parse(
        self, block: bytes, wanted: Collection[int], numeric: Collection[int]
    ) -> tuple[pa.Table, NDArray[np.intp]]:
        """Parse a block with Arrow. The `numeric` columns become numbers, and the others text.

        Return a table of the rows that are as wide as the header, whose columns are named by their
        position. Also return an array with two numbers for each other row that is not blank: how
        many of the table's rows come before it, and how many fields it has.
        """
        invalid_rows: list[arrow_csv.InvalidRow] = []

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            invalid_rows.append(row)
            return "skip"

        column_types = {
            str(position): "float64" if position in numeric else "string" for position in wanted
        }
        has_quotes = self.head.uses_quotes and b'"' in block  # Arrow is faster if told of none.
        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=PARSED_BYTES if numeric else len(block) + 1,
                column_names=[str(position) for position in range(len(self.head.header))],
            ),
            arrow_csv.ParseOptions(
                delimiter=self.head.delimiter,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                include_columns=[str(position) for position in wanted],
                column_types=column_types,
                null_values=["", "-", "?"],  # These apply only to columns of numbers.
                check_utf8=False,
            ),
        )
        ragged_rows = [
            (row.number - 1 - invalid_before, row.actual_columns)
            for invalid_before, row in enumerate(invalid_rows)
            if not _BLANK.fullmatch(row.text)
        ]
        return table, np.array(ragged_rows, np.intp).reshape(-1, 2)

    def _numbered_rows(self, first_line: int, block: bytes) -> Iterator[tuple[int, list[str]]]:
        """Yield the line on which each row of a block starts, and the row's cells.

        This is slow, so it serves only for messages and checks.
        """
        quoting: Any = csv.QUOTE_MINIMAL if self.head.uses_quotes else csv.QUOTE_NONE
        lines = io.StringIO(block.decode())
        reader = csv.reader(lines, delimiter=self.head.delimiter, quoting=quoting)
        lines_before = 0
        for cells in reader:
            if len(cells) == len(self.head.header) or not _BLANK.fullmatch("".join(cells)):
                yield first_line + lines_before, cells
            lines_before = reader.line_num

    def _place_of_row(self, first_line: int, block: bytes, row: int) -> str:
        """Return the file and the line of a block's row, for a message."""
        row_starts = (line for line, _ in self._numbered_rows(first_line, block))
        line = next(islice(row_starts, row, None), first_line)
        return f"{self.text.path}, line {line}"

    def _count_breaks_in_cells(self, first_line: int, block: bytes) -> int:
        """Count the line breaks within quoted cells, and refuse a quote that swallows rows."""
        width = len(self.head.header)
        break_count = 0
        for line, cells in self._numbered_rows(first_line, block):
            multiline_cells = [cell for cell in cells if "\n" in cell]
            for cell in multiline_cells:
                break_count += cell.count("\n")
                holds_a_whole_row = cell.count(self.head.delimiter) >= width - 1
                if len(cells) != width or holds_a_whole_row:
                    raise InputError(
                        f"{self.text.path}, line {line}: the row runs over several lines. Is a"
                        " quote not closed? Close or delete it."
                    )
        return break_count


def _insert_ragged_rows(
    table: pa.Table, ragged_rows: NDArray[np.intp]
) -> tuple[pa.Table, NDArray[np.intp]]:
    """Insert a row of nulls for each row of the wrong width that `DelimitedTable._parse` found.

    Return the full table, and for each of its rows the wrong width or else 0.
    """
    insertion_points, widths = ragged_rows.T
    wrong_widths = np.insert(np.zeros(len(table), np.intp), insertion_points, widths)
    if len(ragged_rows):
        row_indices = np.insert(np.arange(len(table)), insertion_points, 0)
        table = table.take(pa.array(row_indices, mask=wrong_widths > 0))
    return table.combine_chunks(), wrong_widths
