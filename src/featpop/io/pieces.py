"""A large table is read in pieces, by several jobs at once."""

from typing import NamedTuple


class Piece(NamedTuple):
    """A stretch of a file, counted from 0. The last of several has no rows: it hashes the file.

    >>> [Piece(number, of=3, size=1100).blocks(100) for number in range(3)]
    [(0, 5), (5, None), (0, 0)]
    """

    number: int
    of: int
    size: int = 0
    """The file's bytes when it was cut, so that the pieces meet even if it grows."""

    @property
    def hashes(self) -> bool:
        return self.number == self.of - 1

    @property
    def share(self) -> float:
        """Of the file's rows."""
        return 1 if self.of == 1 else 0 if self.hashes else 1 / (self.of - 1)

    def blocks(self, block_bytes: int) -> tuple[int, int | None]:
        """The blocks of this size at which it starts and stops. None is the end of the file."""
        if not self.share:
            return 0, 0
        each = max(1, int(self.size * self.share / block_bytes))
        is_last = self.number >= self.of - 2
        return self.number * each, None if is_last else (self.number + 1) * each


WHOLE = Piece(0, 1)
