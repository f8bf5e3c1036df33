"""Measure how much a list of features changes when it is selected from other rows."""

from collections.abc import Collection

import numpy as np


def nogueira(times_listed: Collection[int], lists: int, features: int) -> float:
    """Return the stability index of Nogueira, Sechidis and Brown.

    It is 1 for identical lists and near 0 for random ones. It is NaN for a single list, and for
    lists that are all empty or all hold every feature.

    Parameters
    ----------
    times_listed : collection of int
        For each feature that is on any list, the number of lists that hold it.
    lists : int
        The number of lists.
    features : int
        The number of features from which the lists were selected.
    """
    listing_rates = np.array(list(times_listed)) / lists
    mean_rate = listing_rates.sum() / features
    if lists < 2 or not 0 < mean_rate < 1:
        return np.nan
    mean_variance = lists / (lists - 1) * (listing_rates * (1 - listing_rates)).sum() / features
    variance_of_random_lists = mean_rate * (1 - mean_rate)
    return float(1 - mean_variance / variance_of_random_lists)
