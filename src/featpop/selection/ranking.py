"""Rank one dataset's features with one ranker, for the paper's vote or the calibrated vote."""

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
from featpop.selection.rankers.scoring import TOLERANCE, on_positive_scale, ranks, score

RANKER_SHUFFLES = 3
"""The number of times that a ranker scores shuffled labels in the calibrated vote.

A few are enough to estimate what a feature scores without any signal, because the screen and not
this comparison controls the error rate.
"""


def rank(
    pool: Pool,
    ranker: Component,
    screened: pd.DataFrame | None = None,
    draws: int = 0,
    splits: Splits | None = None,
) -> pd.DataFrame:
    """Score and rank the features of a pool in each scope.

    If `screened` holds the results of the screen, the method is `calibrated`. Otherwise it is
    `paper`.

    Returns
    -------
    DataFrame
        A row for each scope and feature: scope, method, dataset, ranker, feature, score, rank and
        p. The rank is NaN for a feature that the ranker may not list. The p-value is the screen's,
        and is NaN for the method `paper`.
    """
    features = pool.sample.features
    all_scopes = scopes(draws, splits)
    p_by_scope = None if screened is None else _p_values_by_scope(screened, pool.dataset)
    scope_results = []
    for scope in progress(ranker, all_scopes):
        if p_by_scope is None:
            p_values = np.full(len(features), np.nan)
            scores, listable_scores = _paper_scores(pool, scope, ranker)
        else:
            p_values = p_by_scope[scope.name]
            scores, listable_scores = _calibrated_scores(pool, scope, ranker, p_values <= ALPHA)
        scope_results.append((scores, ranks(listable_scores, features), p_values))
    all_scores, all_ranks, all_p_values = np.hstack(scope_results)
    return pd.DataFrame(
        {
            "scope": np.repeat([scope.name for scope in all_scopes], len(features)),
            "method": "paper" if screened is None else "calibrated",
            "dataset": pool.dataset,
            "ranker": str(ranker),
            "feature": np.tile(features, len(all_scopes)),
            "score": all_scores,
            "rank": all_ranks,
            "p": all_p_values,
        }
    )


def _p_values_by_scope(screened: pd.DataFrame, dataset: str) -> dict[str, Scores]:
    """Return the screen's p-value of each feature for one dataset, by the name of the scope."""
    of_dataset = screened[screened["dataset"] == dataset]
    p_values = of_dataset["p"].to_numpy()
    return {name: p_values[rows] for name, rows in of_dataset.groupby("scope").indices.items()}


def _paper_scores(pool: Pool, scope: Scope, ranker: str) -> tuple[Scores, Scores]:
    """Return the ranker's scores on an undersample, and the same on a scale that `ranks` takes."""
    rng = pool.rng("paper", scope)
    sample = pool.visible(scope).balanced(rng, pool.max_rows)
    scores = score(ranker, sample, learner_seed(rng))
    return scores, on_positive_scale(scores)


def _calibrated_scores(
    pool: Pool, scope: Scope, ranker: str, passed_screen: Mask
) -> tuple[Scores, Scores]:
    """Return the excess of each feature's score over its mean score with shuffled labels.

    The first array has every feature's excess. The second is NaN for the features that may not be
    listed, because they failed the screen or did not beat all their shuffled scores. If no feature
    passed the screen, the ranker is not run and both arrays are all NaN.
    """
    if not passed_screen.any():
        no_scores = np.full(len(passed_screen), np.nan)
        return no_scores, no_scores
    true_sample = binned(pool.distinct(scope))
    rng = pool.rng("calibrated", scope)
    shuffled_samples = [true_sample.shuffled(rng) for _ in range(RANKER_SHUFFLES)]
    true_scores = score(ranker, true_sample, learner_seed(rng), quick=True)
    shuffled_scores = np.array(
        [score(ranker, sample, learner_seed(rng), quick=True) for sample in shuffled_samples]
    )
    excess = true_scores - shuffled_scores.mean(axis=0)
    best_shuffled = shuffled_scores.max(axis=0)
    beats_shuffles = true_scores - best_shuffled > TOLERANCE * np.abs(best_shuffled)
    return excess, np.where(passed_screen & beats_shuffles, excess, np.nan)
