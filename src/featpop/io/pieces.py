"""Divide a large table into pieces, so that several jobs can read it at once."""

from typing import NamedTuple


class Piece(NamedTuple):
    """One job's share of a raw file.

    If a file has several pieces, the last one holds no rows. Its job only hashes the file.

    >>> [Piece(number, 3, size=1100).blocks(100) for number in range(3)]
    [(0, 5), (5, None), (0, 0)]
    """

    number: int
    """The position of this piece, counted from 0."""
    of: int
    """How many pieces the file has."""
    size: int = 0
    """The file's size in bytes when it was divided, so that the pieces meet even if it grows."""

    @property
    def hashes(self) -> bool:
        """Return whether this is the last piece, whose job computes the file's hash."""
        return self.number == self.of - 1

    @property
    def share(self) -> float:
        """Return roughly the fraction of the file's rows that this piece holds."""
        if self.of == 1:
            return 1
        return 0 if self.hashes else 1 / (self.of - 1)

    def blocks(self, block_bytes: int) -> tuple[int, int | None]:
        """Return the start and stop of this piece's slice of the file's blocks of this size.

        A stop of None stands for the end of the file.
        """
        if not self.share:
            return 0, 0
        blocks_per_piece = max(1, int(self.size * self.share / block_bytes))
        start = self.number * blocks_per_piece
        holds_last_rows = self.number >= self.of - 2
        return start, None if holds_last_rows else start + blocks_per_piece


WHOLE = Piece(0, 1)
"""The only piece of a file that is not divided."""
