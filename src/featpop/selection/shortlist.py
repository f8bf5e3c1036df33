"""The few features worth keeping: screen against chance, then eliminate backwards."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.sample import Sample
from featpop.learners.fitting import fit
from featpop.progress import progress
from featpop.selection.sampler import Sampler
from featpop.selection.thresholds import level

LEARNER = "lightgbm"


def shortlist(
    samplers: Sequence[Sampler],
    screened: pd.DataFrame,
    scopes: Sequence[str],
    *,
    ds_a: int,
    size: int,
    threads: int = 1,
) -> pd.DataFrame:
    """Each scope's candidates, the last to be eliminated first, and which of them are listed."""
    features, rows = samplers[0].pool.features, []
    passed = screened[screened["p"] <= level(ds_a, len(samplers))]
    for scope in progress("shortlist", scopes):
        own = passed[passed["scope"] == scope]
        support = own["feature"].value_counts()
        candidates = list(support.index[support >= ds_a])
        supporters = set(own["dataset"][own["feature"].isin(candidates)])
        samples = [sampler.distinct(scope) for sampler in samplers if sampler.dataset in supporters]
        order, kept = eliminate(
            samples, np.flatnonzero(np.isin(features, candidates)), size, threads
        )
        rows += [(scope, features[column], at + 1, at < kept) for at, column in enumerate(order)]
    return candidates_table(rows)


def candidates_table(rows: Sequence[tuple[str, str, int, bool]] = ()) -> pd.DataFrame:
    types = {"scope": str, "feature": str, "position": int, "listed": bool}
    return pd.DataFrame(list(rows), columns=list(types)).astype(types)


def eliminate(
    samples: Sequence[Sample], columns: NDArray[np.intp], size: int, threads: int = 1
) -> tuple[list[int], int]:
    """Order columns from the most to the least useful, and say how many to keep.

    Each round drops those that no model uses, or else the weakest fifth. Gain counts as a share of
    its dataset's, so that a large attack does not drown the others.
    """
    dropped: list[int] = []
    while len(columns):
        shares = np.zeros(len(columns))
        for sample in samples:
            model = fit(
                LEARNER,
                sample.values[:, columns],
                sample.attack,
                0,
                threads,
                importance_type="gain",
            )
            gains = model.importances()
            shares += gains / (gains.sum() or 1)
        order = columns[np.argsort(-shares, kind="stable")]
        # A model uses no column at all if its leaves must be larger than what a rare flag marks.
        used = int(np.count_nonzero(shares)) or len(columns)
        keep = min(used, max(size, len(columns) - max(1, len(columns) // 5)))
        if keep == len(columns):
            return [*order.tolist(), *dropped], keep
        dropped = [*order[keep:].tolist(), *dropped]
        columns = np.sort(order[:keep])
    return dropped, 0
