"""Rows from a pipe, as they arrive."""

import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.formats import Format
from featpop.io.names import column_key
from featpop.io.network.packets import is_capture
from featpop.io.reader import text_source, with_distinct_names
from featpop.io.source import Blocks, Dialect, Source
from featpop.io.tabular.head import ZEEK_COMMENT
from featpop.io.tabular.text import BLOCK_BYTES

GATHER_SECONDS = 0.1
"""Lines that arrive within this time are read together."""
IDLE_SECONDS = 60

_ZEEK_COMMENTS = re.compile(rf"({ZEEK_COMMENT}.*\n|[ \t]*\n)*".encode())


def is_pipe(path: Path) -> bool:
    return str(path) == "-" or path.is_fifo() or path.is_char_device()


class Pipe:
    """Each new header starts a table of its own, since a rotated log may have other columns."""

    def __init__(self, path: Path, encoding: str | None, on_idle: Callable[[], None]) -> None:
        self.path = Path("Standard input") if str(path) == "-" else path
        self.encoding: str | None = encoding or "utf-8"
        self._file = sys.stdin.fileno() if str(path) == "-" else os.open(path, os.O_RDONLY)
        self._on_idle, self._ended, self._waits = on_idle, False, False
        self._lines, self._rest = b"", b""  # what has arrived: whole lines, and the start of one

    def sources(
        self, form: Format, dialect: Dialect, expected: Sequence[str], header: Sequence[str]
    ) -> Iterator[Source]:
        """`expected` are the columns that are needed. `header` stands in if the pipe has none."""
        self._form, self._expected = form, {column_key(form.rename(name)) for name in expected}
        before = signal.signal(signal.SIGINT, self._interrupt)
        try:
            while self._has_start():
                first, _, rest = self._lines.partition(b"\n")
                if rest.startswith(b'{"') and not first.lstrip().startswith((b"{", b"[")):
                    self._lines = first = b'{"": null}\n' + rest  # the end of an object
                if not re.match(rb"\s*[\[{]|#fields", first) and not self._names_in(first):
                    self._add_header(form, header)
                self._header = self._lines.partition(b"\n")[0]
                yield with_distinct_names(text_source(self, form, dialect, expected))
        finally:
            signal.signal(signal.SIGINT, before)

    def start(self) -> str:
        return self._closed(self._lines[: self._end_of_table()]).decode()

    def blocks(self) -> Blocks:
        line = 1
        while self._lines or self._read():
            end = self._end_of_table()
            block, self._lines = self._closed(self._lines[:end]), self._lines[end:]
            if block:
                yield range(line, line := line + block.count(b"\n")), block
            if self._lines:
                return

    def _end_of_table(self) -> int:
        """Where the lines in hand have a header other than the present one."""
        if self._header.lstrip().startswith((b"{", b"[")):
            return len(self._lines)
        is_zeek = self._header.startswith(b"#fields")
        mark = (
            b"#fields\t" if is_zeek else max(self._names_in(self._header), key=len, default=b"\0")
        )
        at = self._lines.find(mark)
        while at >= 0:
            start, end = self._lines.rfind(b"\n", 0, at) + 1, self._lines.index(b"\n", at)
            line = self._lines[start:end]
            is_header = (
                at == start if is_zeek else len(self._names_in(line)) >= min(2, len(self._expected))
            )
            if is_header and line != self._header:
                return start
            at = self._lines.find(mark, end)
        return len(self._lines)

    def _names_in(self, line: bytes) -> list[bytes]:
        """Its cells that name an expected column."""
        cells = (cell.strip() for cell in re.split(rb'[,;|\t"]', line))
        return [c for c in cells if column_key(self._form.rename(c.decode())) in self._expected]

    def _closed(self, lines: bytes) -> bytes:
        """In CSV, a line with an unclosed quote loses its quotes, or it would swallow others."""
        if b'"' not in lines or re.match(rb"\s*[\[{]|#fields", self._header):
            return lines
        each = lines.split(b"\n")
        return b"\n".join(own.replace(b'"', b"") if own.count(b'"') % 2 else own for own in each)

    def _interrupt(self, *_: object) -> None:
        """Ctrl-C ends the input. Rows that are being scored are still answered."""
        self._ended, self._rest = True, b""
        if self._waits:
            raise KeyboardInterrupt

    def _has_start(self) -> bool:
        """Wait for a line that is no comment, and drop the comments of logs that had no row."""
        while _ZEEK_COMMENTS.fullmatch(self._lines) or self._lines.strip() == b"[":
            if not self._read():
                return False
        comments = _ZEEK_COMMENTS.match(self._lines)
        assert comments
        fields = comments[0].rfind(b"#fields")
        self._lines = self._lines[comments.end() if fields < 0 else fields :]
        return True

    def _add_header(self, form: Format, trained: Sequence[str]) -> None:
        """Add a header to a pipe that starts mid-log: Zeek's default, or the training file's."""
        first = self._lines.partition(b"\n")[0]
        delimiter = max("\t,;|", key=first.decode().count)
        width, is_zeek = (
            first.decode().count(delimiter) + 1,
            bool(form.default_fields) and delimiter == "\t",
        )
        names = form.default_fields if is_zeek else trained
        if form.headless and not is_zeek:
            return
        # Zeek's scripts add their columns at the end, and a training file may end on its labels.
        if not (width >= len(names) if is_zeek else len(names) - 2 <= width <= len(names)):
            raise InputError(
                f"{self.path} has no header, and its {width} columns are not those that the"
                " detector knows. Send the file from its start: tail -n +1 -F FILE"
            )
        names = [*names, *(f"column {at + 1}" for at in range(len(names), width))][:width]
        quoted = names if is_zeek else ['"' + name.replace('"', '""') + '"' for name in names]
        self._lines = ("#fields\t" * is_zeek + delimiter.join(quoted) + "\n").encode() + self._lines
        origin = "Zeek's defaults" if is_zeek else "those of the training file"
        print(f"{self.path} has no header, so its columns are taken as {origin}.", file=sys.stderr)

    def _read(self) -> bool:
        """Wait for more whole lines. False at the end, which Ctrl-C also brings."""
        raw, until = self._rest, float("inf")
        try:
            while not self._ended and len(raw) < BLOCK_BYTES and (now := time.monotonic()) < until:
                self._waits = True
                is_ready = select.select([self._file], [], [], min(IDLE_SECONDS, until - now))[0]
                self._waits = False
                if is_ready:
                    raw += (piece := os.read(self._file, BLOCK_BYTES))
                    self._ended |= not piece
                    until = (
                        min(until, time.monotonic() + GATHER_SECONDS) if b"\n" in piece else until
                    )
                elif until == float("inf"):
                    self._on_idle()
        except KeyboardInterrupt:
            raw, self._waits = raw[: raw.rfind(b"\n") + 1], False
        if raw.startswith(b"\x1f\x8b") or is_capture(raw) or b"\0" in raw[:2]:
            raise InputError(
                f"{self.path} is not text in UTF-8. Unpack it, as with zcat, or name the file."
            )
        whole, end, self._rest = (raw + b"\n" * (self._ended and bool(raw))).rpartition(b"\n")
        if len(self._rest) > limits.LINE_BYTES:
            raise InputError(
                f"{self.path} has a line over the limit of {limits.LINE_BYTES:,} bytes."
            )
        text = (whole + end).decode(str(self.encoding), "replace").replace("\ufeff", "")
        self._lines += text.replace("\r\n", "\n").encode()
        return bool(end)
