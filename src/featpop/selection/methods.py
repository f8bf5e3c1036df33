"""The two ways of ranking that feed the vote: the paper's, and the calibrated one."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.progress import progress
from featpop.seeds import learner_seed
from featpop.selection.bins import binned
from featpop.selection.rankers import NOISE, ranks, score
from featpop.selection.sampler import Sampler
from featpop.selection.thresholds import ALPHA

OWN_SHUFFLES = 5
"""These only level the features. The screen, with its 499, is what holds the error rate."""

Scores = NDArray[np.float64]


def rank(
    sampler: Sampler,
    screened: pd.DataFrame,
    scopes: Sequence[str],
    *,
    ranker: str,
    methods: Sequence[str],
    threads: int = 1,
) -> pd.DataFrame:
    """Every feature's score, and the rank of those that the ranker may list."""
    features, tables = sampler.pool.features, []
    p_by_scope = screened[screened["dataset"] == sampler.dataset].groupby("scope")["p"]
    for scope, method in progress(f"{ranker} on {sampler.dataset}", list(product(scopes, methods))):
        if method == "paper":
            p = np.full(len(features), np.nan)
            scores = listable = _paper(sampler, scope, ranker, threads)
        else:
            p = p_by_scope.get_group(scope).to_numpy()
            scores, listable = _calibrated(sampler, scope, ranker, threads, passed=p <= ALPHA)
        where = {"scope": scope, "method": method, "dataset": sampler.dataset, "ranker": ranker}
        found = {"feature": features, "score": scores, "rank": ranks(listable, features), "p": p}
        tables.append(pd.DataFrame(where | found))
    return pd.concat(tables, ignore_index=True)


def _paper(sampler: Sampler, scope: str, ranker: str, threads: int) -> Scores:
    rng = sampler.rng("paper", scope)
    return score(
        ranker, sampler.visible(scope).balanced(rng, sampler.max_rows), learner_seed(rng), threads
    )


def _calibrated(
    sampler: Sampler, scope: str, ranker: str, threads: int, passed: NDArray[np.bool_]
) -> tuple[Scores, Scores]:
    """The excess over the mean shuffled score: of every feature, and of the listable ones."""
    if not passed.any():
        nothing = np.full(len(passed), np.nan)
        return nothing, nothing
    sample, rng = binned(sampler.distinct(scope)), sampler.rng("calibrated", scope)
    samples = [sample, *(sample.shuffled(rng) for _ in range(OWN_SHUFFLES))]
    scores = np.array([score(ranker, one, learner_seed(rng), threads) for one in samples])
    excess = scores[0] - scores[1:].mean(axis=0)
    beats = scores[0] > scores[1:].max(axis=0) * (1 + NOISE)
    return excess, np.where(passed & beats, excess, np.nan)
