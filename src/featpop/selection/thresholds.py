"""How many votes, and how much evidence, a feature needs."""

ALPHA = 0.05
"""The chance that a list holds any feature which has nothing to do with the label."""
SHUFFLES = 499
"""Of the screen, whose smallest p is therefore 0.002."""


def level(ds_a: int, datasets: int) -> float:
    """The screen's level for each dataset, such that `ds_a` of them err together at most ALPHA.

    Rüger's bound, which holds although the datasets share their normal rows.
    """
    return max(ALPHA * ds_a / datasets, 1 / (SHUFFLES + 1))


def default_fst_a(rankers: int) -> list[int]:
    """From a majority of the rankers up to all."""
    return list(range(rankers // 2 + 1, rankers + 1))


def default_ds_a(datasets: int) -> list[int]:
    """Up to four values, spread from two datasets to all."""
    if datasets == 1:
        return [1]
    return sorted({2 + round(step * (datasets - 2) / 3) for step in range(4)})
