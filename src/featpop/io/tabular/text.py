"""A text file as blocks of whole lines in UTF-8."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np

from featpop.errors import InputError
from featpop.io import limits
from featpop.io.files import opened
from featpop.io.pieces import Piece
from featpop.io.source import Blocks

BLOCK_BYTES = 4 * limits.LINE_BYTES

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_QUOTED_LINES = 1000
"""The most lines that a quoted cell may span where a block ends."""


class Lines(Protocol):
    """A text file or a pipe."""

    path: Path
    encoding: str | None

    def start(self) -> str: ...
    def blocks(self) -> Blocks: ...


@dataclass
class Text:
    path: Path
    encoding: str | None = None
    """If not given, it is told from the first block that is not ASCII, once that has been read."""

    def blocks(self) -> Blocks:
        """Each block, after the numbers of its lines. Every line ends on LF."""
        line, rest = 1, b""
        try:
            for more in self._decoded():
                rest += more
                if b"\r" in rest:
                    waits = rest.endswith(b"\r")  # it may be half of a CRLF
                    rest = rest.removesuffix(b"\r").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                    rest += b"\r" * waits
                end = _end_of_last_record(rest)
                block, rest = rest[:end], rest[end:]
                if len(rest) - rest.rfind(b"\n") > limits.LINE_BYTES:
                    raise InputError(
                        f"{self.path} has a line over the limit of {limits.LINE_BYTES:,} bytes."
                    )
                if block:
                    yield range(line, line := line + _line_feeds(block)), block
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line += (rest + before).count(b"\n")
            raise InputError(
                f"{self.path}, line {line}: this is not text in {self.encoding}. Save the file in"
                " UTF-8, or name its encoding with data.encoding (or --encoding)."
            ) from None
        if rest:
            rest = rest.rstrip(b"\r\n") + b"\n"
            yield range(line, line + _line_feeds(rest)), rest

    def start(self) -> str:
        """The first lines: enough to tell what kind of table it is."""
        start = b""
        for _, block in self.blocks():
            if len(start := start + block) > limits.LINE_BYTES:
                break
        return start.decode()

    def _decoded(self) -> Iterator[bytes]:
        decoder = None
        with opened(self.path) as stream:
            # Up to a line's end, so that the guess sees whole characters.
            while raw := stream.read(BLOCK_BYTES) + stream.readline(limits.LINE_BYTES):
                if not self.encoding and not raw.isascii():
                    self.encoding = self._guess(raw)
                if self.encoding:
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    raw = decoder.decode(raw).replace("\ufeff", "").encode()
                yield raw
        if decoder:
            decoder.decode(b"", final=True)

    def _guess(self, raw: bytes) -> str:
        from charset_normalizer import from_bytes

        # In UTF-16, the last line feed may lack its second byte.
        whole = raw[:-1] if len(raw) % 2 and raw.endswith(b"\n") else raw
        found = [
            match.encoding for match in from_bytes(whole, cp_isolation=_ENCODINGS, threshold=1)
        ]
        return codecs.lookup(min(found, key=_ENCODINGS.index, default="utf_8")).name


def blocks_of(text: Lines, piece: Piece) -> Blocks:
    """The blocks of one piece of a file.

    Those before it are read too, which costs little beside parsing. So every piece has the line
    numbers, the encoding and the quoted cells that the whole file has.
    """
    return islice(text.blocks(), *piece.blocks(BLOCK_BYTES))


def _line_feeds(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == 10))  # faster than bytes.count


def _end_of_last_record(text: bytes) -> int:
    """After the last line feed that is not within quotes, if there is one near the end."""
    last = end = text.rfind(b"\n") + 1
    quotes = text.count(b'"', 0, end) if b'"' in text else 0
    for _ in range(_QUOTED_LINES):
        if quotes % 2 == 0:
            return end or last
        start = text.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', start, end), start
    return last
