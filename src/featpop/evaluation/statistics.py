"""Comparing scores across folds that overlap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

MARGIN = 0.01
"""One choice is as good as another if the interval of their difference excludes this loss."""


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float


def corrected_t_test(differences: ArrayLike, folds: int) -> Difference:
    """Nadeau and Bengio's corrected resampled t-test, two-sided, with its 95% interval.

    The variance of the mean is s^2 (1/n + test/train). That ratio is 1/(folds - 1): undersampling
    leaves the overlap of the training parts' attack rows as it was.
    """
    paired = np.asarray(differences, float)
    paired = paired[~np.isnan(paired)]
    if len(paired) < 2:
        return Difference(np.nan, np.nan, np.nan, np.nan)
    mean, freedom = float(paired.mean()), len(paired) - 1
    error = float(np.sqrt(paired.var(ddof=1) * (1 / len(paired) + 1 / (folds - 1))))
    p = 2 * stdtr(freedom, -abs(mean) / error) if error else mean == 0
    margin = float(stdtrit(freedom, 0.975)) * error
    return Difference(mean, mean - margin, mean + margin, float(p))


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down adjustment. NaN is no test."""
    given = np.asarray(p, float)
    order = np.argsort(given)[: np.count_nonzero(~np.isnan(given))]
    adjusted = np.full(len(given), np.nan)
    adjusted[order] = np.maximum.accumulate(given[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
