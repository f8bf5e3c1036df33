"""Finding identical rows."""

import numpy as np
from numpy.typing import NDArray


def row_hashes(values: NDArray[np.floating]) -> NDArray[np.uint64]:
    """Hash rows as models see them, in float32. Ten million rows collide once in 400,000 runs."""
    hashes = np.zeros(len(values), np.uint64)
    for column in values.T:
        # Adding zero turns -0.0 into 0.0.
        hashes ^= (column.astype(np.float32) + np.float32(0)).view(np.uint32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes
