"""Prepare columns of category codes for selectors that would take the codes for quantities."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Mask
from featpop.learners.estimators import MAX_CATEGORIES

MIN_CATEGORY_ROWS = 5
"""Categories with fewer rows are merged, because so few rows can fit the labels by chance."""


def with_rare_categories_merged(values: NDArray[Any], categorical: Mask) -> NDArray[np.float64]:
    """Return a copy in which the rare categories of each categorical column share one code.

    A category is rare if it has under `MIN_CATEGORY_ROWS` rows, or if `MAX_CATEGORIES` others have
    at least as many. A missing cell is a category. The new codes count from 0 in the order of their
    first rows, so the result does not depend on the old codes.
    """
    merged = np.array(values, np.float64)
    for column in np.flatnonzero(categorical):
        codes, _ = pd.factorize(merged[:, column], use_na_sentinel=False)
        counts = pd.Series(np.bincount(codes))
        is_common = counts.rank(method="max", ascending=False) <= MAX_CATEGORIES
        is_kept = (is_common & (counts >= MIN_CATEGORY_ROWS)).to_numpy()
        merged[:, column], _ = pd.factorize(np.where(is_kept[codes], codes, -1))
    return merged


def one_hot(values: NDArray[Any], categorical: Mask) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Replace each categorical column by one indicator for each of its categories.

    Return the new columns, and for each of them the index of the column that it came from.
    """
    blocks = [
        pd.get_dummies(column).to_numpy(np.float64) if is_categorical else column[:, None]
        for column, is_categorical in zip(values.T, categorical, strict=True)
    ]
    origins = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return np.hstack(blocks), origins


def best_of_each_column(scores: NDArray[Any], origins: NDArray[np.intp]) -> NDArray[np.float64]:
    """Give each original column the highest score among the columns that `one_hot` made of it."""
    return pd.Series(scores).groupby(origins).max().to_numpy()
