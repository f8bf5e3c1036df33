"""Names for the kinds of NumPy array that featpop passes around."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

RowIndices = NDArray[np.intp]
"""Positions in the store or in another array, counted from 0."""
Mask = NDArray[np.bool_]
"""One truth value for each row, column or stratum."""
FeatureValues = NDArray[np.floating]
"""A matrix of rows x features. A category is its code, and a missing cell is NaN."""
Scores = NDArray[np.float64]
"""One score for each row or each feature."""
Scorer = Callable[[FeatureValues], Scores]
"""A function that scores each row from 0 to 1. A higher score looks more like an attack."""
Times = NDArray[np.float64]
"""Seconds since 1970 for each row, or NaN where the time is unknown."""
