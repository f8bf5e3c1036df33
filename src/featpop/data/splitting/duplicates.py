"""Find identical rows by their hashes."""

import numpy as np
from numpy.typing import NDArray


def duplicate_hashes(values: NDArray[np.floating], bits: int = 32) -> NDArray[np.uint64]:
    """Return a hash for each row of a matrix, which is equal for identical rows.

    By default the values are rounded to float32 first, as models see them. With `bits=64` the exact
    values are hashed. Two different rows share a hash in about one of 400,000 data sets of ten
    million rows.
    """
    float_type, integer_type = f"f{bits // 8}", f"u{bits // 8}"
    hashes = np.zeros(len(values), np.uint64)
    for column in values.T:
        # Adding zero turns -0.0 into 0.0.
        hashes ^= (column.astype(float_type, copy=False) + 0).view(integer_type)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def duplicate_groups(
    hashes: NDArray[np.uint64], labels: NDArray[np.int16]
) -> tuple[NDArray[np.int32], NDArray[np.int16]]:
    """Divide rows into sets of equal hashes, and return each row's set and each set's label.

    The sets are numbered from 0. If the rows of a set differ in their labels, the set gets the one
    of them that is rarest among all rows.

    >>> duplicate_groups(np.array([7, 9, 7, 8], np.uint64), np.array([0, 0, 1, 0], np.int16))
    (array([0, 2, 0, 1], dtype=int32), array([1, 0, 0], dtype=int16))
    """
    order = np.argsort(hashes)
    sorted_hashes = hashes[order]
    starts_set = np.concatenate([[True], sorted_hashes[1:] != sorted_hashes[:-1]])
    set_of_row = np.empty(len(hashes), np.int32)
    set_of_row[order] = np.cumsum(starts_set, dtype=np.int32) - 1

    labels_by_rarity = np.argsort(np.bincount(labels), kind="stable").astype(np.int16)
    rank_of_label = np.argsort(labels_by_rarity).astype(np.int16)
    rank_of_set = np.minimum.reduceat(rank_of_label[labels[order]], np.flatnonzero(starts_set))
    return set_of_row, labels_by_rarity[rank_of_set]
