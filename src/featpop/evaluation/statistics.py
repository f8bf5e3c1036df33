"""Statistical tests for comparing scores across folds whose training rows overlap."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

MARGIN = 0.01
"""One choice is as good as another if the 95% interval shows that it loses less than this."""


class Difference(NamedTuple):
    """The result of `corrected_t_test`."""

    difference: float
    """The mean of the differences."""
    low: float
    """The lower end of the mean's 95% interval."""
    high: float
    """The upper end of the mean's 95% interval."""
    p: float
    """The two-sided p-value for the hypothesis that the true mean is 0."""

    def within_possible_range(self) -> "Difference":
        """Cut the interval off at -1 and 1, which bound a difference of two scores from 0 to 1.

        With two or three independent units, the t-distribution's interval can be far wider.
        """
        low, high = np.clip([self.low, self.high], -1, 1).tolist()
        return self._replace(low=low, high=high)


def corrected_t_test(differences: ArrayLike, folds: int, units: float = np.inf) -> Difference:
    """Test whether paired differences have a mean of 0, by Nadeau and Bengio's corrected t-test.

    The test takes the variance of the mean to be s^2 (1/n + test rows / training rows). That ratio
    is 1 / (folds - 1) even with undersampling, which does not change how much the attack rows of
    the folds' training sets overlap.

    Parameters
    ----------
    differences : array-like
        One difference for each fold of each repeat. NaN is ignored.
    folds : int
        The number of folds in one repeat.
    units : float, default=inf
        The number of the attack's groups or episodes, if the folds are made of those. It caps both
        n and `folds`, because further folds and repeats only test the same units again.

    Returns
    -------
    Difference
        The mean, its 95% interval and the p-value. All are NaN if n is below 2.
    """
    paired = np.asarray(differences, float)
    paired = paired[~np.isnan(paired)]
    n = min(len(paired), units)
    folds = int(min(folds, units))
    if n < 2:
        return Difference(np.nan, np.nan, np.nan, np.nan)
    mean = float(paired.mean())
    degrees_of_freedom = n - 1
    standard_error = float(np.sqrt(paired.var(ddof=1) * (1 / n + 1 / (folds - 1))))
    if standard_error:
        p_value = float(2 * stdtr(degrees_of_freedom, -abs(mean) / standard_error))
    else:
        p_value = 1.0 if mean == 0 else 0.0
    half_width = float(stdtrit(degrees_of_freedom, 0.975)) * standard_error
    return Difference(mean, mean - half_width, mean + half_width, p_value)


def units(groups: pd.DataFrame, split: str, dataset: str) -> float:
    """Return how many independent units of an attack a kind of split tests.

    `groups` is the tidy table `data/groups`. The units are the attack's groups if `split` is
    `groups`, and its episodes if `split` is `time`. Otherwise the result is infinite, which lets
    every fold count in `corrected_t_test`.

    The result is also infinite for a split by time of a single episode. Each period then counts,
    because the scores describe only that episode.
    """
    attack = groups.set_index("dataset").loc[dataset]
    if split == "groups":
        return attack["groups"]
    if split == "time" and attack["episodes"] > 1:
        return attack["episodes"]
    return np.inf


def strictest_split(tested: pd.DataFrame, folds: int) -> str:
    """Return the strictest kind of split that could test every dataset in every fold.

    That is `groups`, or else `time`, or else `rows`. `tested` has the columns `dataset`, `split`
    and `fold`, with a row for each combination that was tested.
    """
    for kind in ("groups", "time"):
        tested_folds = tested[tested["split"] == kind].groupby("dataset")["fold"].nunique()
        if (tested_folds == folds).sum() == tested["dataset"].nunique():
            return kind
    return "rows"


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """Return p-values adjusted by Holm's step-down method. NaN stays NaN, and is not a test."""
    p_values = np.asarray(p, float)
    n_tests = np.count_nonzero(~np.isnan(p_values))
    ascending = np.argsort(p_values)[:n_tests]  # NaN sorts last.
    multipliers = np.arange(n_tests, 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[ascending] = np.maximum.accumulate(p_values[ascending] * multipliers)
    return np.minimum(adjusted, 1)
