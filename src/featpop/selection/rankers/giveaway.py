"""Whether one column alone gives the label away."""

import numpy as np
from numpy.typing import NDArray

from featpop.data.splitting.samples import Sample, fill_missing

GIVEAWAY_ACCURACY = 0.98
"""The accuracy, on balanced rows, from which a single feature is suspect."""


def accuracy_alone(balanced: Sample, rng: np.random.Generator) -> NDArray[np.float64]:
    """Each column's accuracy when a row takes the majority label of the nearest other value.

    That covers thresholds, categories and row numbers alike. Half the rows judge the other half.
    """
    halves = np.array_split(rng.permutation(len(balanced.attack)), 2)
    right = np.zeros(len(balanced.features))
    for at, column in enumerate(fill_missing(balanced.values).T):
        for known, judged in (halves, halves[::-1]):
            values, codes = np.unique(column[known], return_inverse=True)
            verdicts = np.bincount(codes, balanced.attack[known]) > np.bincount(codes) / 2
            nearest = np.searchsorted(values[:-1] / 2 + values[1:] / 2, column[judged])
            right[at] += (verdicts[nearest] == balanced.attack[judged]).sum()
    return right / len(balanced.attack)
