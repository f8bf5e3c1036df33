"""The memory and time that a job declares."""

import math
from typing import Any

from featpop.studies.sampling.ratios import kept, reachable

COPIES = {"decision_tree": 1.5, "random_forest": 1.5, "lightgbm": 1.5, "xgboost": 2, "catboost": 3}
"""The peak memory of a fit, in float32 copies of its rows. The others stay under 4.5."""

CELLS_PER_MINUTE = 20_000_000
"""A fifth of the pace of the slowest classifier in docs/sampling.md."""


def cost(reach: dict[str, Any], classifier: str, ratio: str, repeats: int) -> dict[str, int]:
    sizes = reach["datasets"].values()
    every = reach["features"] * max(part["larger"] + part["smaller"] for part in sizes)
    cells = [
        reach["features"] * (kept(ratio, **part) + part["smaller"])
        for part in sizes
        if reachable(ratio, **part)
    ]
    fitting = 4 * max(cells, default=0) * COPIES.get(classifier, 4.5)
    # Whatever the ratio, a job holds every row's number and folds, and scores a fold in full.
    minutes = repeats * (sum(cells) + len(cells) * every / 20) / CELLS_PER_MINUTE
    return {"mem_mb": 700 + math.ceil((fitting + 1.5 * every) / 1e6), "runtime": 10 + int(minutes)}
