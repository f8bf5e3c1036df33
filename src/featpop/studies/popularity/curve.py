"""AUC against the number of features, along the shortlist's elimination and for random lists."""

from collections.abc import Callable, Sequence

import pandas as pd

from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split, Splits
from featpop.evaluation.crossval import Candidate, cross_validate
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.pools import Pool, Scope
from featpop.selection.shortlist import LEARNER, eliminate
from featpop.tidy import where

SIZES = (1, 2, 3, 4, 6, 8, 12, 16)
RANDOM_LISTS = 2
"""For each fold and size."""


def curve(pools: Sequence[Pool], candidates: pd.DataFrame, splits: Splits) -> pd.DataFrame:
    features = pools[0].sample.features

    def lists(split: Split) -> list[Candidate]:
        found = where(candidates, scope=Scope.of(split).name)
        order, listed = list(found["feature"]), found["listed"].sum()
        samples = [pool.distinct(Scope.of(split), balanced=False) for pool in pools]
        rng = seeded_generator(pools[0].seed, "curve", split.tags["fold"])
        order[:listed] = eliminate(samples, order[:listed], 1, rng)[0]
        chosen = [("all", list(features))]
        for size in (size for size in SIZES if size < len(features)):
            chosen += [("shortlist", order[:size])] * (size <= len(order))
            chosen += [
                ("random", list(rng.permutation(features)[:size])) for _ in range(RANDOM_LISTS)
            ]
        return [
            Candidate({"list": name, "n_features": len(f)}, LEARNER.fit, f) for name, f in chosen
        ]

    return on_pools(pools, splits, lists)[["list", "n_features", "dataset", "fold", "auc"]]


def on_pools(
    pools: Sequence[Pool], splits: Splits, candidates: Callable[[Split], Sequence[Candidate]]
) -> pd.DataFrame:
    """On the first repeat of the nested folds, and tested on the pools' rows, to keep it cheap."""
    by_name = {pool.dataset: pool for pool in pools}

    def training(name: str, split: Split) -> tuple[Sample, int]:
        pool, scope = by_name[name], Scope.of(split)
        rng = pool.rng("curve", scope)
        return pool.visible(scope).balanced(rng, pool.max_rows), learner_seed(rng)

    samples = {name: pool.sample for name, pool in by_name.items()}
    return cross_validate(samples, splits.where(split="rows", repeat=0), candidates, training)
