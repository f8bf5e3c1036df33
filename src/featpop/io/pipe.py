"""Rows from a pipe, as they arrive."""

import os
import re
import select
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.formats import Format
from featpop.io.head import ZEEK_COMMENT
from featpop.io.names import column_key
from featpop.io.packets import is_capture
from featpop.io.reader import text_source, with_distinct_names
from featpop.io.source import Dialect, Source
from featpop.io.text import BLOCK_BYTES, Blocks

GATHER_SECONDS = 0.1
"""Lines that arrive within this time are read together."""
IDLE_SECONDS = 60

_ZEEK_FIELDS = re.compile(rb"^#fields\t", re.MULTILINE)
_ZEEK_COMMENTS = re.compile(rf"({ZEEK_COMMENT}.*\n|[ \t]*\n)*".encode())


def is_pipe(path: Path) -> bool:
    return str(path) == "-" or path.is_fifo() or path.is_char_device()


class Pipe:
    """Each log of Zeek's that passes through is a table of its own, since its fields may differ."""

    def __init__(self, path: Path, encoding: str | None, on_idle: Callable[[], None]) -> None:
        self.path = Path("Standard input") if str(path) == "-" else path
        self.encoding: str | None = encoding or "utf-8"
        self._file = sys.stdin.fileno() if str(path) == "-" else os.open(path, os.O_RDONLY)
        self._on_idle, self._ended = on_idle, False
        self._lines, self._rest = b"", b""  # what has arrived: whole lines, and the start of one

    def sources(
        self, form: Format, dialect: Dialect, expected: Sequence[str], header: Sequence[str]
    ) -> Iterator[Source]:
        """`expected` are the columns that are needed. `header` stands in if the pipe has none."""
        while self._has_start():
            if not re.match(rb"\s*[\[{]", self._lines) and not self._has_header(form, expected):
                self._add_header(form, header)
            yield with_distinct_names(text_source(self, form, dialect, expected))

    def start(self) -> str:
        return self._lines[: self._end_of_table(self._lines)].decode()

    def blocks(self) -> Blocks:
        line = 1
        while self._lines or self._read():
            end = self._end_of_table(self._lines, is_start=line == 1)
            block, self._lines = self._lines[:end], self._lines[end:]
            if block:
                yield range(line, line := line + block.count(b"\n")), block
            if self._lines:
                return

    @staticmethod
    def _end_of_table(lines: bytes, is_start: bool = True) -> int:
        headers = [found.start() for found in _ZEEK_FIELDS.finditer(lines)][is_start:]
        return headers[0] if headers else len(lines)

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

    def _has_header(self, form: Format, expected: Sequence[str]) -> bool:
        cells = re.split(r'[,;|\t\n"]', "\n".join(self.start().split("\n", 20)[:20]))
        names = {column_key(form.rename(cell.strip())) for cell in cells}
        return self._lines.startswith(b"#fields") or bool(names & set(map(column_key, expected)))

    def _add_header(self, form: Format, trained: Sequence[str]) -> None:
        """`tail` starts in the middle of a log. Zeek's are known, or else the training file's."""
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
                if select.select([self._file], [], [], min(IDLE_SECONDS, until - now))[0]:
                    raw += (piece := os.read(self._file, BLOCK_BYTES))
                    self._ended = not piece
                    until = (
                        min(until, time.monotonic() + GATHER_SECONDS) if b"\n" in piece else until
                    )
                elif until == float("inf"):
                    self._on_idle()
        except KeyboardInterrupt:
            raw, self._ended = raw[: raw.rfind(b"\n") + 1], True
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
