"""Features as learners need them that measure distances or weigh sums."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

MOST_CATEGORIES = 100
"""A column's rarer categories share one indicator."""


def encoded(text: NDArray[np.bool_], numbers: Any, *then: Any) -> Pipeline:
    """Text one-hot, and the other columns through the transformer `numbers`."""
    if not text.any():
        return make_pipeline(numbers, *then)  # spares a copy of the rows
    one_hot = OneHotEncoder(
        handle_unknown="ignore",
        max_categories=MOST_CATEGORIES,
        sparse_output=False,
        dtype=np.float32,
    )
    return make_pipeline(make_column_transformer((numbers, ~text), (one_hot, text)), *then)


def standardised(text: NDArray[np.bool_], estimator: Any) -> Pipeline:
    return encoded(text, StandardScaler(), estimator)
