"""Finding identical rows."""

import numpy as np
from numpy.typing import NDArray


def row_hashes(values: NDArray[np.floating], bits: int = 32) -> NDArray[np.uint64]:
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
