"""Estimate the memory and time that a job of the rule `sampling_evaluate` declares."""

import math

from featpop.studies.sampling.ratios import TrainingSizes, is_reachable, undersampled_size

COPIES = {"decision_tree": 1.5, "random_forest": 1.5, "lightgbm": 1.5, "xgboost": 2, "catboost": 3}
"""The peak memory of a fit, counted in float32 copies of its training rows."""

DEFAULT_COPIES = 4.5
"""The number of copies under which the other classifiers stay."""

BYTES_PER_CELL = 4

CELLS_PER_MINUTE = 20_000_000
"""A fifth of the pace of the slowest classifier in docs/sampling.md."""


def estimate_resources(
    sizes: TrainingSizes, classifier: str, ratio: str, repeats: int
) -> dict[str, int]:
    """Return `mem_mb`, and `runtime` in minutes, for a job that fits each dataset `repeats` times.

    The estimates grow with the number of cells, which is rows times features.
    """
    datasets = sizes["datasets"].values()
    cells_per_fit = [
        sizes["features"] * undersampled_size(ratio, class_sizes)
        for class_sizes in datasets
        if is_reachable(ratio, class_sizes)
    ]
    most_rows = max(class_sizes["larger"] + class_sizes["smaller"] for class_sizes in datasets)
    unsampled_cells = sizes["features"] * most_rows

    copies = COPIES.get(classifier, DEFAULT_COPIES)
    fitting_bytes = BYTES_PER_CELL * max(cells_per_fit, default=0) * copies
    # Whatever the ratio, a job holds every row's index and folds, and scores a whole test fold.
    overhead_bytes = 1.5 * unsampled_cells
    scoring_work = len(cells_per_fit) * unsampled_cells / 20
    minutes = repeats * (sum(cells_per_fit) + scoring_work) / CELLS_PER_MINUTE
    return {
        "mem_mb": 700 + math.ceil((fitting_bytes + overhead_bytes) / 1e6),
        "runtime": 10 + int(minutes),
    }
