"""Control experiments, on the first repeat of the nested folds and with LightGBM."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from featpop.arrays import RowIndices
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Datasets
from featpop.evaluation.crossval import Candidate, cross_validate
from featpop.learners.catalog import LEARNERS
from featpop.selection import ListName
from featpop.selection.pools import ALL, Pool, Scope, pooled
from featpop.selection.select import select
from featpop.studies.popularity.audit.peers import same_port
from featpop.studies.popularity.lists import lists_in
from featpop.tidy import where

LEARNER = LEARNERS["lightgbm"]
FEWEST_PEERS = 30


def controls(
    datasets: Datasets,
    pools: Sequence[Pool],
    splits: Splits,
    lists: pd.DataFrame,
    candidates: pd.DataFrame,
    ds_a: int,
    size: int,
) -> tuple[pd.DataFrame, ...]:
    """Control shortlists, the placebo's AUC, and recall on an unseen attack and without traits."""
    without_traits = _without_traits(
        pools, splits.where(repeat=0), candidates, datasets.store.traits(), size
    )
    splits, control_pools = splits.where(split="rows", repeat=0), _port_controls(datasets, pools)
    chosen = [
        (control, feature)
        for control, some in control_pools.items()
        if some
        for feature in select(some, ds_a=min(ds_a, len(some)), shortlist_size=size).features
    ]
    placebo = []
    for pool in control_pools["placebo"]:
        scores = cross_validate(
            {"": pool.sample},
            splits,
            [Candidate({}, LEARNER.fit)],
            lambda _, split, pool=pool: (_pooled((pool,), split), 0),  # type: ignore[misc]
        )
        placebo.append((pool.dataset, pool.sample.attack.sum(), scores["auc"].mean()))
    return (
        pd.DataFrame(chosen, columns=["control", "feature"]),
        pd.DataFrame(placebo, columns=["dataset", "rows", "auc"]),
        # Against "the rest", one class's normal rows are another's attacks.
        _unseen(pools if datasets.normal and len(pools) > 1 else [], splits, lists),
        without_traits,
    )


def _port_controls(datasets: Datasets, pools: Sequence[Pool]) -> dict[str, list[Pool]]:
    """Pools for two controls. `same_port` sets each attack against the normal rows on its port.

    `placebo` labels as many of those normal rows as attacks, against the other normal rows.
    """
    store = datasets.store
    found: dict[str, list[Pool]] = {"same_port": [], "placebo": []}

    def take(rows: RowIndices) -> Sample:
        return store.sample(rows, rows < 0)

    for dataset, pool in zip(datasets.within().values(), pools, strict=True):
        on_port = same_port(dataset)
        attack, peers = store.rows(dataset.attack & on_port), store.rows(dataset.normal & on_port)
        if len(peers) >= FEWEST_PEERS:
            stand_ins = draw_at_most(peers, len(attack), pool.rng("placebo", ALL))
            others = np.setdiff1d(pool.sample.rows[~pool.sample.attack], stand_ins)
            for control, sides in (
                ("same_port", (attack, peers)),
                ("placebo", (stand_ins, others)),
            ):
                found[control].append(
                    Pool.draw(pool.dataset, *sides, take, pool.seed, pool.max_rows, store.times)
                )
    return found


def _unseen(pools: Sequence[Pool], splits: Splits, lists: pd.DataFrame) -> pd.DataFrame:
    """One model for all attacks, scored on each when training had it and when it did not."""

    def candidates(split: Split) -> list[Candidate]:
        listed = lists_in(lists, Scope.of(split)).get(ListName("shortlist"), ())
        both = {"all": None, "shortlist": listed}
        return [
            Candidate({"method": name}, LEARNER.fit, features) for name, features in both.items()
        ]

    def scores(seen: bool) -> pd.DataFrame:
        def training(name: str, split: Split) -> tuple[Sample, int]:
            return _pooled(tuple(p for p in pools if seen or p.dataset != name), split), 0

        samples = {pool.dataset: pool.sample for pool in pools}
        return cross_validate(samples, splits, candidates, training).assign(seen=seen)

    columns = ["method", "dataset", "seen", "fold", "auc", "recall_1pct"]
    return pd.concat([scores(True), scores(False)]).reindex(columns=columns)


def _without_traits(
    pools: Sequence[Pool], splits: Splits, candidates: pd.DataFrame, traits: list[str], size: int
) -> pd.DataFrame:
    """Score each fold's shortlist with and without machine traits such as TTL, if it lists any."""

    def lists(split: Split) -> list[Candidate]:
        found = where(candidates, scope=Scope.of(split).name)
        others = found[~found["feature"].isin(traits)][:size]
        both = {True: found["feature"][found["listed"]], False: others["feature"]}
        return [Candidate({"traits": key}, LEARNER.fit, list(names)) for key, names in both.items()]

    has_trait = where(candidates, scope=ALL.name, listed=True)["feature"].isin(traits).any()
    by_name = {pool.dataset: pool for pool in pools if has_trait}
    samples = {name: pool.sample for name, pool in by_name.items()}
    scores = cross_validate(
        samples, splits, lists, lambda n, split: (_pooled((by_name[n],), split), 0)
    )
    return scores.reindex(columns=["split", "dataset", "traits", "fold", "auc", "recall_1pct"])


@lru_cache(maxsize=1)
def _pooled(pools: tuple[Pool, ...], split: Split) -> Sample:
    """Cached, since datasets that get the very same sample share their models."""
    return pooled(pools, Scope.of(split), "control")
