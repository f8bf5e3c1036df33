"""Finding identical rows."""

import numpy as np
from numpy.typing import NDArray


def duplicate_hashes(values: NDArray[np.floating], bits: int = 32) -> NDArray[np.uint64]:
    """Hash rows as models see them, in float32, or with `bits=64` exactly.

    Among ten million rows, two collide once in 400,000 data sets.
    """
    hashes = np.zeros(len(values), np.uint64)
    for column in values.T:
        # Adding zero turns -0.0 into 0.0.
        hashes ^= (column.astype(f"f{bits // 8}", copy=False) + 0).view(f"u{bits // 8}")
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def duplicate_groups(
    hashes: NDArray[np.uint64], labels: NDArray[np.int16]
) -> tuple[NDArray[np.int32], NDArray[np.int16]]:
    """Return each row's group of equal hashes, and each group's rarest label."""
    order = np.argsort(hashes)
    ordered = hashes[order]
    starts = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    group = np.empty(len(hashes), np.int32)
    group[order] = np.cumsum(starts, dtype=np.int32) - 1
    by_rarity = np.argsort(np.bincount(labels), kind="stable").astype(np.int16)
    rarity = np.argsort(by_rarity).astype(np.int16)[labels[order]]
    return group, by_rarity[np.minimum.reduceat(rarity, np.flatnonzero(starts))]
