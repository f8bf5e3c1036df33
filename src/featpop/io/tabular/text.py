"""Read a text file as blocks of whole lines in UTF-8, whatever its encoding and line endings."""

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
"""Roughly how many bytes of a file are read at once."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""The encodings that can be inferred, in order of preference."""
_MOST_QUOTED_LINES = 1000
"""The most lines that a quoted cell may span at the end of a block."""


class TextInput(Protocol):
    """A text file or a pipe, as the readers of tables see it."""

    path: Path
    encoding: str | None

    def start(self) -> str:
        """Return the first lines, which are enough to tell what kind of table the text is."""

    def blocks(self) -> Blocks:
        """Yield the text from its first line on, in blocks. Every line ends in a line feed."""


@dataclass
class TextFile:
    """A text file, which can be read any number of times."""

    path: Path
    encoding: str | None = None
    """The encoding. If None, it is inferred and set when a block that is not ASCII is read."""

    def blocks(self) -> Blocks:
        """Yield the file in blocks of whole rows. Every line ends in a line feed."""
        next_line = 1
        pending = b""
        try:
            for chunk in self._utf8_chunks():
                pending = _with_line_feeds(pending + chunk)
                end = _end_of_last_row(pending)
                block, pending = pending[:end], pending[end:]
                if len(pending) - pending.rfind(b"\n") > limits.LINE_BYTES:
                    raise InputError(
                        f"{self.path} has a line over the limit of {limits.LINE_BYTES:,} bytes."
                    )
                if block:
                    line_numbers = range(next_line, next_line + _count_line_feeds(block))
                    next_line = line_numbers.stop
                    yield line_numbers, block
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                pending += error.object[: error.start]
            bad_line = next_line + pending.count(b"\n")
            raise InputError(
                f"{self.path}, line {bad_line}: this is not text in {self.encoding}. Save the file"
                " in UTF-8, or name its encoding with data.encoding (or --encoding)."
            ) from None
        if pending:
            block = pending.rstrip(b"\r\n") + b"\n"
            yield range(next_line, next_line + _count_line_feeds(block)), block

    def start(self) -> str:
        """Return the first lines, which are enough to tell what kind of table the file is."""
        start = b""
        for _, block in self.blocks():
            start += block
            if len(start) > limits.LINE_BYTES:
                break
        return start.decode()

    def _utf8_chunks(self) -> Iterator[bytes]:
        """Yield the file's content in chunks, converted to UTF-8 and without byte-order marks."""
        decoder = None
        with opened(self.path) as stream:
            # A chunk extends to the end of a line, so that the guess sees whole characters.
            while chunk := stream.read(BLOCK_BYTES) + stream.readline(limits.LINE_BYTES):
                if not self.encoding and not chunk.isascii():
                    self.encoding = _guess_encoding(chunk)
                if self.encoding:
                    decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                    chunk = decoder.decode(chunk).replace("\ufeff", "").encode()
                yield chunk
        if decoder:
            decoder.decode(b"", final=True)  # This fails if the file ends inside a character.


def blocks_of_piece(text: TextInput, piece: Piece) -> Blocks:
    """Yield the blocks of one piece of a file.

    The blocks before the piece are read too, which costs little compared with parsing them. Every
    piece therefore sees the same line numbers, encoding and quoted cells as the whole file does.
    """
    start, stop = piece.blocks(BLOCK_BYTES)
    return islice(text.blocks(), start, stop)


def _guess_encoding(chunk: bytes) -> str:
    """Return the first of `_ENCODINGS` that fits these bytes, or UTF-8 if none does."""
    from charset_normalizer import from_bytes

    if len(chunk) % 2 and chunk.endswith(b"\n"):
        chunk = chunk[:-1]  # In UTF-16, the last line feed may lack its second byte.
    fitting = [match.encoding for match in from_bytes(chunk, cp_isolation=_ENCODINGS, threshold=1)]
    return codecs.lookup(min(fitting, key=_ENCODINGS.index, default="utf_8")).name


def _with_line_feeds(text: bytes) -> bytes:
    """Replace CRLF and CR by LF. A CR at the very end stays, since it may be half of a CRLF."""
    if b"\r" not in text:
        return text
    converted = text.removesuffix(b"\r").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return converted + b"\r" if text.endswith(b"\r") else converted


def _count_line_feeds(text: bytes) -> int:
    # NumPy does this faster than `bytes.count`.
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _end_of_last_row(text: bytes) -> int:
    """Return the offset after the last line feed that is not within quotes.

    If there is no such line feed near the end, return the offset after the last of any kind.
    """
    end_of_last_line = text.rfind(b"\n") + 1
    end = end_of_last_line
    quotes_before_end = text.count(b'"', 0, end) if b'"' in text else 0
    for _ in range(_MOST_QUOTED_LINES):
        if quotes_before_end % 2 == 0:
            return end or end_of_last_line
        line_start = text.rfind(b"\n", 0, end - 1) + 1
        quotes_before_end -= text.count(b'"', line_start, end)
        end = line_start
    return end_of_last_line
