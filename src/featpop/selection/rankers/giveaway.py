"""Find give-away features, each of which nearly gives the label by itself."""

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask
from featpop.data.splitting.samples import Sample, fill_missing

GIVEAWAY_ACCURACY = 0.98
"""The accuracy on balanced rows at or above which a single feature is suspect."""


def accuracy_alone(balanced: Sample, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return the accuracy with which each feature alone predicts the labels of a 1:1 undersample.

    The rows are cut into two random halves. Each row gets the majority label of the nearest value
    in the other half. This finds thresholds, categories and row numbers alike.
    """
    first_half, second_half = np.array_split(rng.permutation(len(balanced.attack)), 2)
    n_correct = np.zeros(len(balanced.features))
    for i, column in enumerate(fill_missing(balanced.values).T):
        for train, test in ((first_half, second_half), (second_half, first_half)):
            predicted = _label_by_nearest_value(column[train], balanced.attack[train], column[test])
            n_correct[i] += (predicted == balanced.attack[test]).sum()
    return n_correct / len(balanced.attack)


def _label_by_nearest_value(
    train_values: FeatureValues, train_labels: Mask, test_values: FeatureValues
) -> Mask:
    """Return whether most training rows with the value nearest to each test value are attacks."""
    distinct_values, codes = np.unique(train_values, return_inverse=True)
    is_mostly_attack = np.bincount(codes, train_labels) > np.bincount(codes) / 2
    midpoints = distinct_values[:-1] / 2 + distinct_values[1:] / 2
    return is_mostly_attack[np.searchsorted(midpoints, test_values)]
