"""Find the test rows that are copies of a training row, and measure a model without them.

A model can remember a row without having learned anything that holds for other rows. A result on
unseen groups or later traffic therefore shows generalisation only if it holds without the copies.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from featpop.evaluation.tally import N_PEER_CLASSES, PeerClasses, Tally

COPY_FLAG = N_PEER_CLASSES
"""The bit that is set in the peer class of a copy. It lies above all other peer classes."""
PREFIX_BITS = 19
"""So many leading bits of a hash rule out most rows, by a table that fits the CPU's cache."""


class CopyFinder:
    """Recognises the rows that equal one of a model's training rows in all features.

    Parameters
    ----------
    training_hashes : ndarray of uint64
        The hash of each training row, as in `Store.hashes`. The labels play no part.
    """

    def __init__(self, training_hashes: NDArray[np.uint64]) -> None:
        self._hashes = np.sort(training_hashes)
        self._is_training_prefix = np.zeros(1 << PREFIX_BITS, bool)
        self._is_training_prefix[_prefixes(training_hashes)] = True

    @property
    def nbytes(self) -> int:
        """The memory that the hashes and their look-up table take."""
        return self._hashes.nbytes + self._is_training_prefix.nbytes

    def flags(self, hashes: NDArray[np.uint64]) -> PeerClasses:
        """Return `COPY_FLAG` for each of these hashes that a training row has, and otherwise 0.

        >>> CopyFinder(np.array([7, 9, 7], np.uint64)).flags(np.array([9, 8], np.uint64)).tolist()
        [4, 0]
        """
        possible_copies = np.flatnonzero(self._is_training_prefix.take(_prefixes(hashes)))
        positions = self._hashes.searchsorted(hashes[possible_copies])
        is_copy = self._hashes.take(positions, mode="clip") == hashes[possible_copies]
        flags = np.zeros(len(hashes), np.int8)
        flags[possible_copies[is_copy]] = COPY_FLAG
        return flags


def _prefixes(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Return the leading `PREFIX_BITS` bits of each hash, as an index."""
    return (hashes >> np.uint64(64 - PREFIX_BITS)).view(np.int64)


def including_copies(peer_classes: Sequence[int]) -> list[int]:
    """Return these peer classes, followed by the classes in which their copies are counted."""
    return [*peer_classes, *(peer_class | COPY_FLAG for peer_class in peer_classes)]


def copy_metrics(tally: Tally) -> dict[str, float]:
    """Return the `COPY_COLUMNS` of a trial from `cross_validate(..., find_copies=True)`.

    A metric is NaN if a class that it needs has no test rows apart from copies.
    """
    copies = tally.curve(slice(COPY_FLAG, None))
    other_rows = tally.curve(slice(COPY_FLAG))
    metrics = other_rows.metrics()
    return {
        "n_copies": copies.attacks + copies.normals,
        "n_attack_copies": copies.attacks,
        "auc_without_copies": metrics["auc"],
        "recall_1pct_without_copies": metrics["recall_1pct"],
        "recall_without_copies": other_rows.confusion().rates()["recall"],
    }
