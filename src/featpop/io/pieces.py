"""A large table is read in pieces, by several jobs at once."""

from typing import NamedTuple


class Piece(NamedTuple):
    """A stretch of a file, counted from 0. The last of several has no rows: it hashes the file.

    >>> [Piece(number, of=3).blocks(11) for number in range(3)]
    [(0, 5), (5, None), (0, 0)]
    """

    number: int
    of: int

    @property
    def hashes(self) -> bool:
        return self.number == self.of - 1

    @property
    def share(self) -> float:
        """Of the file's rows."""
        return 1 if self.of == 1 else 0 if self.hashes else 1 / (self.of - 1)

    def blocks(self, about: int) -> tuple[int, int | None]:
        """Where it starts and stops, in a file of about so many blocks. None is the file's end."""
        if not self.share:
            return 0, 0
        each, is_last = max(1, int(about * self.share)), self.number >= self.of - 2
        return self.number * each, None if is_last else (self.number + 1) * each


WHOLE = Piece(0, 1)
