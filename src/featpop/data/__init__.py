"""Turn raw files into a store of feature values, and define datasets, splits and samples on it."""

import math

SPLIT_KINDS = {"rows": "random rows", "groups": "unseen groups", "time": "later traffic"}
"""The nested protocol's kinds of split, each with the phrase for what it tests on."""


def group_repeats(repeats: int) -> int:
    """Return how often the folds of groups are repeated, given the repeats of the folds of rows.

    They are repeated a third as often, which limits the time that they add to a run.
    """
    return math.ceil(repeats / 3)
