"""How many votes, and how much evidence, a feature needs."""

ALPHA = 0.05
"""The chance that a list holds any feature which has nothing to do with the label."""
PAIR_SHARE = 0.05
"""The part of that which goes to features that matter only in pairs."""


def shuffles(datasets: int) -> int:
    """Of the screen: enough that its smallest p lies well below the lowest `level`."""
    return max(500, 40 * datasets) - 1


def level(ds_a: int, datasets: int) -> float:
    """The screen's level for each dataset, such that `ds_a` of them err together at most ALPHA.

    Rüger's bound, which holds although the datasets share their normal rows.
    """
    return ALPHA * ds_a / datasets


def default_fst_a(rankers: int) -> list[int]:
    """From a majority of the rankers up to all."""
    return list(range(rankers // 2 + 1, rankers + 1))


def default_ds_a(datasets: int) -> list[int]:
    """Up to four values, spread from two datasets to all."""
    if datasets == 1:
        return [1]
    return sorted({2 + round(step * (datasets - 2) / 3) for step in range(4)})
