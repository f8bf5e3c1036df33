"""Measure AUC against the number of features, for the shortlist and for random lists."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split, Splits
from featpop.evaluation.crossval import Candidate, cross_validate
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.pools import Pool, Scope
from featpop.selection.shortlist import LEARNER, eliminate
from featpop.tidy import where

LIST_SIZES = (1, 2, 3, 4, 6, 8, 12, 16)
RANDOM_LISTS = 2
"""The number of random lists for each fold and size."""


def auc_by_size(
    pools: Sequence[Pool], elimination_orders: pd.DataFrame, splits: Splits
) -> pd.DataFrame:
    """Return the AUC of a small LightGBM for each list, size, dataset and fold.

    The column `list` says which features the model had: `all`, the last ones that the `shortlist`'s
    elimination leaves, or `random` ones. `elimination_orders` is the output of the Snakemake rule
    `shortlist`.
    """
    scores = on_pools(pools, splits, partial(_candidates, pools, elimination_orders))
    return scores[["list", "n_features", "dataset", "fold", "auc"]]


def on_pools(
    pools: Sequence[Pool], splits: Splits, candidates: Callable[[Split], Sequence[Candidate]]
) -> pd.DataFrame:
    """Cross-validate the candidates cheaply, and return a row of metrics for each trial.

    To save time, this uses only the first repeat's folds of random rows, and tests on the rows of
    the pools instead of the whole store. Each model trains on an undersample of one pool.
    """
    pools_by_dataset = {pool.dataset: pool for pool in pools}

    def training_rows(dataset: str, split: Split) -> tuple[Sample, int]:
        pool = pools_by_dataset[dataset]
        scope = Scope.of(split)
        rng = pool.rng("curve", scope)
        return pool.visible(scope).balanced(rng, pool.max_rows), learner_seed(rng)

    samples = {pool.dataset: pool.sample for pool in pools}
    return cross_validate(samples, splits.where(split="rows", repeat=0), candidates, training_rows)


def _candidates(
    pools: Sequence[Pool], elimination_orders: pd.DataFrame, split: Split
) -> list[Candidate]:
    """Return one split's candidates: all features, and the best and random lists of each size."""
    all_features = pools[0].sample.features
    rng = seeded_generator(pools[0].seed, "curve", split.tags["fold"])
    best_first = _complete_order(pools, elimination_orders, Scope.of(split), rng)

    candidates = [_candidate("all", list(all_features))]
    for size in LIST_SIZES:
        if size >= len(all_features):
            break
        if size <= len(best_first):
            candidates.append(_candidate("shortlist", best_first[:size]))
        for _ in range(RANDOM_LISTS):
            candidates.append(_candidate("random", list(rng.permutation(all_features)[:size])))
    return candidates


def _complete_order(
    pools: Sequence[Pool], elimination_orders: pd.DataFrame, scope: Scope, rng: np.random.Generator
) -> list[str]:
    """Return the features that entered a scope's elimination, the most useful one first.

    That elimination stopped at the shortlist. It is continued here, down to a single feature.
    """
    elimination = where(elimination_orders, scope=scope.name)
    order = list(elimination["feature"])
    n_listed = elimination["listed"].sum()
    samples = [pool.distinct(scope, balanced=False) for pool in pools]
    shortlist_order, _ = eliminate(samples, order[:n_listed], 1, rng)
    return shortlist_order + order[n_listed:]


def _candidate(list_kind: str, features: list[str]) -> Candidate:
    return Candidate({"list": list_kind, "n_features": len(features)}, LEARNER.fit, features)
