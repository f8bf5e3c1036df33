"""Read rows from standard input or a named pipe, as they arrive."""

import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.formats import Format
from featpop.io.names import column_key
from featpop.io.network.magic import is_capture
from featpop.io.reader import text_source, with_distinct_names
from featpop.io.source import Blocks, Dialect, Source
from featpop.io.tabular.head import ZEEK_COMMENT, read_head
from featpop.io.tabular.text import BLOCK_BYTES

GATHER_SECONDS = 0.1
"""Lines that arrive within this time of the first one are read together."""
IDLE_SECONDS = 60
"""A pipe counts as idle when nothing has arrived for this long."""
SEND_THE_HEADER = "Send the file from its start: tail -n +1 -F FILE"
"""The fix for a pipe whose columns are unknown."""

_DAMAGED = "\ufffd"
"""Stands in for a damaged line. No reader finds a value in it, so its row is unscored."""
_COMMENTS_AND_BLANK_LINES = re.compile(rf"({ZEEK_COMMENT}.*\n|[ \t]*\n|{_DAMAGED}\n)*".encode())
_DELIMITERS = "\t,;|"
_JSON_OR_ZEEK_HEADER = re.compile(rb"\s*[\[{]|#fields")
_EMPTY_JSON_ROW = b'{"": null}\n'
_GZIP_MAGIC = b"\x1f\x8b"


def is_pipe(path: Path) -> bool:
    """Return whether a path stands for standard input (`-`), a named pipe or a device."""
    return str(path) == "-" or path.is_fifo() or path.is_char_device()


class Pipe:
    """The text of a pipe, read as a series of tables.

    Each new header starts a new table, because a rotated log may have other columns. To the
    readers, a pipe is a `featpop.io.tabular.text.TextInput` that holds the current table.

    `on_idle` is called whenever nothing has arrived for `IDLE_SECONDS`.
    `has_assumed_header` says whether the current table came without a header.
    """

    def __init__(self, path: Path, encoding: str | None, on_idle: Callable[[], None]) -> None:
        is_standard_input = str(path) == "-"
        self.path = Path("Standard input") if is_standard_input else path
        self.encoding: str | None = encoding or "utf-8"
        self._descriptor = sys.stdin.fileno() if is_standard_input else os.open(path, os.O_RDONLY)
        self._on_idle = on_idle
        self._has_ended = False
        self._is_waiting = False
        self._lines = b""  # These whole lines, in UTF-8, have arrived but are not yet handed on.
        self._partial_line = b""
        self._header = b""  # This is the first line of the current table.
        self._has_text = False
        self.has_assumed_header = False
        self._assumed_decimal: str | None = None  # It is set until the table's numbers show a mark.

    def sources(
        self,
        file_format: Format,
        dialect: Dialect,
        needed_columns: Sequence[str],
        training_header: Sequence[str],
        training_decimal: str,
    ) -> Iterator[Source]:
        """Yield a source for each table in the pipe, until the pipe ends or the user hits Ctrl-C.

        Read each source to its end before asking for the next. A line counts as a header if it
        names some of the `needed_columns`. If the pipe starts without a header, Zeek's default
        columns or the `training_header` stand in. The `training_decimal` mark applies until a
        table's numbers show which mark they have.
        """
        self._format = file_format
        self._dialect = dialect
        self._needed_keys = {column_key(file_format.rename(name)) for name in needed_columns}
        stop_signals = (signal.SIGINT, signal.SIGTERM)
        previous_handlers = {stop: signal.signal(stop, self._on_interrupt) for stop in stop_signals}
        try:
            while self._wait_for_table():
                self._repair_start(training_header)
                self._header = self._first_line()
                source = text_source(self, file_format, dialect, needed_columns)
                self._assumed_decimal = None if source.decimal else training_decimal
                decimal = source.decimal or training_decimal
                yield with_distinct_names(replace(source, decimal=decimal))
        finally:
            for stop, handler in previous_handlers.items():
                signal.signal(stop, handler)

    def start(self) -> str:
        """Return the lines of the current table that have arrived, without consuming them.

        Lines of a single cell are left out, so that a damaged one cannot pass for a typical row.
        """
        text = self._without_open_quotes(self._lines[: self._end_of_table()]).decode()
        if _is_json(self._header):
            return text
        delimiter = self._delimiter_of(self._header)
        first_line, *later_lines = text.split("\n")
        return "\n".join([first_line, *(line for line in later_lines if delimiter in line), ""])

    def blocks(self) -> Blocks:
        """Yield the current table's lines as they arrive, until another table or the end comes."""
        next_line = 1
        while self._lines or self._receive_lines():
            end = self._end_of_table()
            block = self._without_open_quotes(self._lines[:end])
            if next_line > 1 and self._shows_other_decimal(block):
                # These lines start a table with the same header, which is read with their mark.
                self._lines = self._header + b"\n" + self._lines
                return
            self._lines = self._lines[end:]
            if block:
                line_numbers = range(next_line, next_line + block.count(b"\n"))
                next_line = line_numbers.stop
                yield line_numbers, block
            if self._lines:  # These belong to the next table.
                return

    def _shows_other_decimal(self, block: bytes) -> bool:
        """Return whether these rows contradict a decimal mark that was only assumed.

        Once some rows have shown the mark, it is settled for the rest of the table.
        """
        if not self._assumed_decimal:
            return False
        dialect = Dialect(delimiter=self._delimiter_of(self._header))
        shown_decimal = None
        with suppress(InputError):  # Rows that are damaged or disagree settle nothing.
            text = (self._header + b"\n" + block).decode()
            shown_decimal = read_head(self.path, text, dialect, self._format.headless).decimal
        if shown_decimal == self._assumed_decimal:
            self._assumed_decimal = None
            return False
        return shown_decimal is not None

    def _delimiter_of(self, line: bytes) -> str:
        """Return the delimiter that the user has named, or else the commonest one in this line."""
        return self._dialect.delimiter or max(_DELIMITERS, key=line.decode().count)

    def _first_line(self) -> bytes:
        return self._lines.partition(b"\n")[0]

    def _wait_for_table(self) -> bool:
        """Wait for a line that is not a comment. Return False if the pipe ends first.

        The comments and damaged lines before it are dropped, except those from the last `#fields`
        line on. Any earlier `#fields` line is that of a log which had no rows.
        """
        while _COMMENTS_AND_BLANK_LINES.fullmatch(self._lines) or self._lines.strip() == b"[":
            if not self._receive_lines():
                return False
        comments = _COMMENTS_AND_BLANK_LINES.match(self._lines)
        assert comments
        last_header = comments[0].rfind(b"#fields")
        table_start = last_header if last_header >= 0 else comments.end()
        self._lines = self._lines[table_start:]
        return True

    def _repair_start(self, training_header: Sequence[str]) -> None:
        """Make the pending lines readable if the pipe starts in the middle of a log."""
        first_line, _, later_lines = self._lines.partition(b"\n")
        if first_line != self._header:
            self.has_assumed_header = False
        if later_lines.startswith(b'{"') and not _is_json(first_line):
            # The first line is only the end of an object, so it counts as an empty row.
            self._lines = _EMPTY_JSON_ROW + later_lines
        elif not _JSON_OR_ZEEK_HEADER.match(first_line) and not self._needed_names_in(first_line):
            self._add_header(training_header)

    def _add_header(self, training_header: Sequence[str]) -> None:
        """Put Zeek's default header or that of the training file before the pending lines."""
        first_row = self._first_line().decode()
        delimiter = self._delimiter_of(self._first_line())
        width = first_row.count(delimiter) + 1
        if self._format.default_fields and delimiter == "\t":
            header = self._default_zeek_header(width)
            origin = "Zeek's defaults"
        elif self._format.headless:
            return  # The reader knows this format's columns by their position.
        else:
            header = self._header_like_training(training_header, width, delimiter)
            origin = "those of the training file"
        self._lines = f"{header}\n".encode() + self._lines
        self.has_assumed_header = True
        print(f"{self.path} has no header, so its columns are taken as {origin}.", file=sys.stderr)

    def _default_zeek_header(self, width: int) -> str:
        """Return a `#fields` line for rows of this width. Zeek's scripts add columns at the end."""
        default_names = self._format.default_fields
        if width < len(default_names):
            raise self._unknown_columns_error(width)
        added_names = [f"column {number}" for number in range(len(default_names) + 1, width + 1)]
        return "\t".join(["#fields", *default_names, *added_names])

    def _header_like_training(self, names: Sequence[str], width: int, delimiter: str) -> str:
        """Return the training file's header line, less up to two label columns at its end."""
        if not len(names) - 2 <= width <= len(names):
            raise self._unknown_columns_error(width)
        return delimiter.join('"' + name.replace('"', '""') + '"' for name in names[:width])

    def _unknown_columns_error(self, width: int) -> InputError:
        return InputError(
            f"{self.path} has no header, and its {width} columns are not those that the"
            f" detector knows. {SEND_THE_HEADER}"
        )

    def _end_of_table(self) -> int:
        """Return the offset of the first pending header that differs from the current one.

        If there is no such header, return the length of the pending lines.
        """
        if _is_json(self._header):
            return len(self._lines)
        is_zeek = self._header.startswith(b"#fields")
        # To save time, only the lines that contain this text are examined.
        if is_zeek:
            marker = b"#fields\t"
        else:
            marker = max(self._needed_names_in(self._header), key=len, default=b"\0")
        offset = self._lines.find(marker)
        while offset >= 0:
            line_start = self._lines.rfind(b"\n", 0, offset) + 1
            line_end = self._lines.index(b"\n", offset)
            line = self._lines[line_start:line_end]
            if is_zeek:
                is_header = offset == line_start
            else:
                is_header = len(self._needed_names_in(line)) >= min(2, len(self._needed_keys))
            if is_header and line != self._header:
                return line_start
            offset = self._lines.find(marker, line_end)
        return len(self._lines)

    def _needed_names_in(self, line: bytes) -> list[bytes]:
        """Return those cells of a line that are the name of a needed column."""
        cells = (cell.strip() for cell in re.split(rb'[,;|\t"]', line))
        return [
            cell
            for cell in cells
            if column_key(self._format.rename(cell.decode())) in self._needed_keys
        ]

    def _without_open_quotes(self, block: bytes) -> bytes:
        """Remove all quotes from each CSV line with an unclosed one, which would swallow others."""
        if b'"' not in block or _JSON_OR_ZEEK_HEADER.match(self._header):
            return block
        # A quote opens a cell only at the cell's start, and two quotes within the cell are text.
        delimiter = re.escape(self._delimiter_of(self._header))
        quoted_text = '(?:[^"\n]|"")*'
        closed_cell = f'(?:"{quoted_text}")?(?!")[^{delimiter}\n]*'
        open_line = f'(?m)^(?:{closed_cell}{delimiter})*"{quoted_text}$'
        return re.sub(open_line.encode(), lambda line: line[0].replace(b'"', b""), block)

    def _on_interrupt(self, *_: object) -> None:
        """End the input at Ctrl-C or SIGTERM, but let the rows being scored get their verdicts."""
        self._has_ended = True
        self._partial_line = b""
        if self._is_waiting:
            raise KeyboardInterrupt

    def _receive_lines(self) -> bool:
        """Wait for more whole lines, and add them to the pending ones. Return False at the end."""
        received = self._receive_bytes()
        is_binary = (
            received.startswith(_GZIP_MAGIC) or is_capture(received) or b"\0" in received[:2]
        )
        if is_binary and not self._has_text:
            raise InputError(
                f"{self.path} is not text in UTF-8. If it is compressed, unpack it first, as with"
                " zcat. Otherwise pass the file's path instead of using a pipe."
            )
        if self._has_ended and received:
            received += b"\n"  # The last line may lack its line feed.
        whole_lines, line_feed, self._partial_line = received.rpartition(b"\n")
        if len(self._partial_line) > limits.LINE_BYTES:
            raise InputError(
                f"{self.path} has a line over the limit of {limits.LINE_BYTES:,} bytes."
            )
        text = (whole_lines + line_feed).decode(str(self.encoding), "replace")
        before_return, _, after_return = text.partition("\n")[0].partition("\r")
        if not self._has_text and after_return.strip():
            self._refuse_returns_as_line_ends(before_return)
        self._lines += _tidy_lines(text).encode()
        self._has_text = self._has_text or bool(line_feed)
        return bool(line_feed)

    def _refuse_returns_as_line_ends(self, first_text: str) -> None:
        """Raise an error if the text before the first lone carriage return is a header."""
        if self._needed_names_in(first_text.encode()):
            raise InputError(
                f"{self.path} ends its lines with carriage returns, and a pipe needs line feeds."
                " Pass the file's path instead of using a pipe."
            )

    def _receive_bytes(self) -> bytes:
        """Return the partial line together with the bytes that arrive next.

        The wait ends `GATHER_SECONDS` after the first line feed, when a block is full, or when the
        input ends.
        """
        received = self._partial_line
        deadline = float("inf")
        try:
            while not self._has_ended and len(received) < BLOCK_BYTES:
                seconds_left = deadline - time.monotonic()
                if seconds_left <= 0:
                    break
                if self._wait_for_input(min(IDLE_SECONDS, seconds_left)):
                    chunk = os.read(self._descriptor, BLOCK_BYTES)
                    received += chunk
                    if not chunk:
                        self._has_ended = True
                    if b"\n" in chunk:
                        deadline = min(deadline, time.monotonic() + GATHER_SECONDS)
                elif deadline == float("inf"):
                    self._on_idle()
        except KeyboardInterrupt:
            self._is_waiting = False
            return received[: received.rfind(b"\n") + 1]
        return received

    def _wait_for_input(self, timeout: float) -> bool:
        """Return whether the pipe becomes readable within so many seconds. Ctrl-C ends the wait."""
        self._is_waiting = True
        readable, _, _ = select.select([self._descriptor], [], [], timeout)
        self._is_waiting = False
        return bool(readable)


def _tidy_lines(text: str) -> str:
    r"""Return whole lines with plain line feeds, and with a stand-in for each damaged line.

    A line is damaged if it holds a NUL, or a carriage return anywhere but at its end.

    >>> _tidy_lines("1,2\r\n3\r4,5\n").split() == ["1,2", _DAMAGED]
    True
    """
    text = text.replace("\ufeff", "").replace("\r\n", "\n")
    if "\0" not in text and "\r" not in text:
        return text
    lines = (line.rstrip("\r") for line in text.split("\n"))
    return "\n".join(_DAMAGED if "\0" in line or "\r" in line else line for line in lines)


def _is_json(line: bytes) -> bool:
    return line.lstrip().startswith((b"{", b"["))
