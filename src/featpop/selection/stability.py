"""How much a list changes when the rows do."""

from collections.abc import Collection

import numpy as np


def nogueira(times_listed: Collection[int], lists: int, features: int) -> float:
    """Nogueira, Sechidis and Brown's stability: 1 for equal lists, near 0 for random ones.

    `times_listed` has a count for each feature that was on any of the lists. The result is NaN for
    a single list, and for lists that are all empty or all complete.
    """
    rates = np.array(list(times_listed)) / lists
    share = rates.sum() / features
    if lists < 2 or not 0 < share < 1:
        return np.nan
    variance = lists / (lists - 1) * (rates * (1 - rates)).sum() / features
    return float(1 - variance / (share * (1 - share)))
