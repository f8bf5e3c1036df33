"""The twelve meta-features of Williams (2020)."""

import numpy as np

from featpop.data.splitting.samples import Sample, fill_missing
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES


def meta_features(sample: Sample) -> dict[str, float]:
    """The gradient runs along each row, so the columns must be in their file's order."""
    values = np.array(fill_missing(sample.values), np.float64)
    rows, predictors = values.shape
    distinct = np.array([len(np.unique(column)) for column in values.T])
    discrete = sample.text | (distinct <= rows * (0.25 if rows >= 30 else 0.5))
    factors, continuous = (
        distinct[discrete] if discrete.any() else np.zeros(1),
        values[:, ~discrete],
    )
    spread = np.where(distinct[~discrete] > 1, continuous.std(axis=0), 1)
    values[:, ~discrete] = (continuous - continuous.mean(axis=0)) / spread
    gradient = np.gradient(values, axis=1) if predictors > 1 else np.zeros(1)
    found = (
        *(rows, predictors + 1, rows / (predictors + 1)),  # the label is a column too
        *(discrete.sum(), factors.max(), factors.min(), factors.mean(), (~discrete).sum()),
        *(gradient.mean(), gradient.min(), gradient.max(), gradient.std()),
    )
    return dict(zip(META_FEATURES, map(float, found), strict=True))
