"""Set how many votes, and how much evidence, a feature needs in order to be listed."""

ALPHA = 0.05
"""The largest accepted chance that a list holds any feature that is unrelated to the label."""
PAIR_SHARE = 0.05
"""The fraction of `ALPHA` that the screen spends on features that matter only in pairs."""


def shuffles(n_datasets: int) -> int:
    """Return how often the screen shuffles the labels in a study with this many datasets.

    The number is large enough that the smallest possible p-value lies well below the lowest
    significance level.
    """
    return max(500, 40 * n_datasets) - 1


def level(ds_a: int, n_datasets: int) -> float:
    """Return the significance level at which a feature passes the screen for one dataset.

    At this level, the chance that an unrelated feature passes for `ds_a` datasets is at most
    `ALPHA`. This is Rüger's bound, which holds although the datasets share their normal rows.
    """
    return ALPHA * ds_a / n_datasets


def default_fst_a(n_rankers: int) -> list[int]:
    """Return the default values of `fst_a`, from a majority of the rankers up to all of them."""
    return list(range(n_rankers // 2 + 1, n_rankers + 1))


def default_ds_a(n_datasets: int) -> list[int]:
    """Return up to four default values of `ds_a`, spread evenly from two datasets to all.

    For a single dataset, the only value is 1.
    """
    if n_datasets == 1:
        return [1]
    return sorted({2 + round(step * (n_datasets - 2) / 3) for step in range(4)})
