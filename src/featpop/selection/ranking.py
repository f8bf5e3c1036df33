"""The two ways of ranking that feed the vote: the paper's, and the calibrated one."""

import numpy as np
import pandas as pd

from featpop.arrays import Mask, Scores
from featpop.components import Component
from featpop.data.splitting.splits import Splits
from featpop.progress import progress
from featpop.seeds import learner_seed
from featpop.selection.chance.thresholds import ALPHA
from featpop.selection.pools import Pool, Scope, scopes
from featpop.selection.rankers.bins import binned
from featpop.selection.rankers.scoring import NOISE, positive, ranks, score

RANKER_SHUFFLES = 3
"""Enough to estimate each feature's score without signal. The screen controls the error rate."""


def rank(
    pool: Pool,
    ranker: Component,
    screened: pd.DataFrame | None = None,
    draws: int = 0,
    splits: Splits | None = None,
) -> pd.DataFrame:
    """In each scope: every feature's score, and the rank of those that the ranker may list.

    With the screen's results the method is `calibrated`, and without them `paper`.
    """
    features, every, found = pool.sample.features, scopes(draws, splits), []
    if screened is not None:
        own = screened[screened["dataset"] == pool.dataset]
        every_p, of_scope = own["p"].to_numpy(), own.groupby("scope").indices
    for scope in progress(ranker, every):
        if screened is None:
            rng, p = pool.rng("paper", scope), np.full(len(features), np.nan)
            sample = pool.visible(scope).balanced(rng, pool.max_rows)
            listable = positive(scores := score(ranker, sample, learner_seed(rng)))
        else:
            p = every_p[of_scope[scope.name]]
            scores, listable = _calibrated(pool, scope, ranker, passed=p <= ALPHA)
        found.append((scores, ranks(listable, features), p))
    where = {
        "scope": np.repeat([scope.name for scope in every], len(features)),
        "method": "paper" if screened is None else "calibrated",
        "dataset": pool.dataset,
        "ranker": str(ranker),
        "feature": np.tile(features, len(every)),
    }
    return pd.DataFrame(where | dict(zip(("score", "rank", "p"), np.hstack(found), strict=True)))


def _calibrated(pool: Pool, scope: Scope, ranker: str, passed: Mask) -> tuple[Scores, Scores]:
    """The excess over the mean shuffled score: of every feature, and of the listable ones."""
    if not passed.any():
        nothing = np.full(len(passed), np.nan)
        return nothing, nothing
    sample, rng = binned(pool.distinct(scope)), pool.rng("calibrated", scope)
    samples = [sample, *(sample.shuffled(rng) for _ in range(RANKER_SHUFFLES))]
    scores = np.array([score(ranker, one, learner_seed(rng), quick=True) for one in samples])
    excess = scores[0] - scores[1:].mean(axis=0)
    beats = scores[0] - (highest := scores[1:].max(axis=0)) > NOISE * np.abs(highest)
    return excess, np.where(passed & beats, excess, np.nan)
