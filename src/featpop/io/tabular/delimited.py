"""Tables in text: CSV, TSV and Zeek's logs."""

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
from pyarrow import csv as arrow_csv

from featpop.errors import InputError
from featpop.io.pieces import WHOLE, Piece
from featpop.io.source import Blocks, Cells, Dialect
from featpop.io.tabular.head import ZEEK_COMMENT, Head, zeek_tabs
from featpop.io.tabular.text import Lines, blocks_of

PARSED_BYTES = 512 << 10

_BLANK = re.compile(r"[\s,;|\x1a]*")
_COMMENT = re.compile(f"^{ZEEK_COMMENT}.*".encode(), re.MULTILINE)


@dataclass(frozen=True)
class Delimited:
    text: Lines
    head: Head
    tidy: Callable[[Blocks], Blocks] = iter
    """Empties the lines that are no part of the table."""
    piece: Piece = WHOLE

    def dialect(self) -> Dialect:
        encoding, head = self.text.encoding, self.head
        if head.zeek_fields and not head.quoted:
            return Dialect(encoding=encoding)  # the rest is as Zeek always writes it
        return Dialect(encoding=encoding, delimiter=head.delimiter, decimal=head.decimal)

    def read(self, wanted: Collection[int], numbers: Collection[int]) -> Iterator[Cells]:
        for lines, block in self.tidy(blocks_of(self.text, self.piece)):
            if (above := self.head.skip + 1 - lines.start) > 0:
                lines, block = lines[above:], b"".join(block.split(b"\n", above)[above:])
            comments = 0
            if self.head.zeek_fields:
                block, comments = self._without_comments(lines.start, block)
            if block:
                yield self._cells(lines, block, wanted, numbers, comments)

    def _without_comments(self, line: int, block: bytes) -> tuple[bytes, int]:
        """Logs that were joined repeat the lines that start with #. These become empty lines."""
        fields = str(self.head.zeek_fields).encode()
        for found in re.finditer(rb'^"?#fields.*', block, re.MULTILINE):
            if found[0] != fields:
                line += block.count(b"\n", 0, found.start())
                raise InputError(
                    f"{self.text.path}, line {line}: a log with other fields starts here. Keep"
                    " each log in a file of its own."
                )
        return _COMMENT.subn(b"", zeek_tabs(block.decode()).encode() if b"   " in fields else block)

    def _cells(
        self,
        lines: range,
        block: bytes,
        wanted: Collection[int],
        numbers: Collection[int],
        comments: int,
    ) -> Cells:
        try:
            table, ragged = self._parsed(block, wanted, numbers if self.head.decimal == "." else ())
        except pa.ArrowInvalid:  # a word, a unit or a repeated header among the numbers
            table, ragged = self._parsed(block, wanted, ())
        fields = np.insert(np.zeros(len(table), np.intp), ragged[:, 0], ragged[:, 1])
        if len(ragged):
            order = np.insert(np.arange(len(table)), ragged[:, 0], 0)
            table = table.take(pa.array(order, mask=fields > 0))
        table = table.combine_chunks()
        others = len(lines) - len(fields) - comments
        if others and self.head.quoted and b'"' in block:
            others -= self._continued_lines(lines.start, block)
        return Cells(
            {at: table[str(at)].combine_chunks() for at in wanted},
            fields,
            partial(self._place, lines.start, block),
            +Counter(blank=others, comment=comments),
        )

    def _parsed(
        self, block: bytes, wanted: Collection[int], numbers: Collection[int]
    ) -> tuple[pa.Table, np.ndarray]:
        """The rows of the right width; and for each other row, those before it and its width."""
        invalid: list[arrow_csv.InvalidRow] = []

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            invalid.append(row)
            return "skip"

        table = arrow_csv.read_csv(
            pa.BufferReader(block),
            arrow_csv.ReadOptions(
                use_threads=False,
                # So little stays in the cache. A longer line fails, and is then read as text.
                block_size=PARSED_BYTES if numbers else len(block) + 1,
                column_names=[str(at) for at in range(len(self.head.header))],
            ),
            arrow_csv.ParseOptions(
                delimiter=self.head.delimiter,
                quote_char=self.head.quoted and '"',
                newlines_in_values=self.head.quoted,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                include_columns=[str(at) for at in wanted],
                column_types={str(at): "float64" if at in numbers else "string" for at in wanted},
                null_values=["", "-", "?"],  # in columns of numbers
                check_utf8=False,
            ),
        )
        ragged = [
            (row.number - 1 - earlier, row.actual_columns)
            for earlier, row in enumerate(invalid)
            if not _BLANK.fullmatch(row.text)
        ]
        return table, np.array(ragged, np.intp).reshape(-1, 2)

    def _records(self, line: int, block: bytes) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line and cells. This is slow, and only for messages and checks."""
        quoting: Any = csv.QUOTE_MINIMAL if self.head.quoted else csv.QUOTE_NONE
        lines = io.StringIO(block.decode())
        reader, read = csv.reader(lines, delimiter=self.head.delimiter, quoting=quoting), 0
        for cells in reader:
            if len(cells) == len(self.head.header) or not _BLANK.fullmatch("".join(cells)):
                yield line + read, cells
            read = reader.line_num

    def _place(self, line: int, block: bytes, row: int) -> str:
        line, _ = next(islice(self._records(line, block), row, None), (line, None))
        return f"{self.text.path}, line {line}"

    def _continued_lines(self, line: int, block: bytes) -> int:
        """Count the line breaks within cells, and refuse a quote that swallows other rows."""
        width, breaks = len(self.head.header), 0
        for start, cells in self._records(line, block):
            for cell in (cell for cell in cells if "\n" in cell):
                breaks += cell.count("\n")
                if len(cells) != width or cell.count(self.head.delimiter) >= width - 1:
                    raise InputError(
                        f"{self.text.path}, line {start}: the row runs over several lines. Is a"
                        " quote not closed? Close or delete it."
                    )
        return breaks
