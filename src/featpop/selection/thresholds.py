"""How many votes a feature needs, where the user has not said."""


def default_fst_a(rankers: int) -> list[int]:
    """From a majority of the rankers up to all."""
    return list(range(rankers // 2 + 1, rankers + 1))


def default_ds_a(datasets: int) -> list[int]:
    """Up to four values, spread from two datasets to all."""
    if datasets == 1:
        return [1]
    return sorted({2 + round(step * (datasets - 2) / 3) for step in range(4)})
