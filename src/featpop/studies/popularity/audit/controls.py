"""Control experiments, which show whether the shortlist describes the attacks or something else.

- *Same port*: select features against only the normal rows on each attack's ports.
- *Placebo*: label normal rows on an attack's ports as that attack, and select and test again.
- *Unseen*: leave an attack out of training, and test on it.
- *Traits*: replace the machine traits on the shortlist by the next best features.

All models are LightGBM with its defaults, on the first repeat of the nested folds.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from featpop.arrays import RowIndices
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Datasets
from featpop.data.store.store import Store
from featpop.evaluation.crossval import Candidate, cross_validate
from featpop.learners.catalog import LEARNERS
from featpop.selection import ListName
from featpop.selection.pools import ALL, Pool, Scope, pooled
from featpop.selection.select import select
from featpop.studies.popularity.audit.peers import same_port
from featpop.studies.popularity.lists import listed_features
from featpop.tidy import where

LEARNER = LEARNERS["lightgbm"]
MODEL_SEED = 0
MIN_PEER_ROWS = 30
"""An attack with fewer normal rows on its ports gets neither a same-port control nor a placebo."""


def run_controls(
    datasets: Datasets,
    pools: Sequence[Pool],
    splits: Splits,
    lists: pd.DataFrame,
    elimination_orders: pd.DataFrame,
    ds_a: int,
    shortlist_size: int,
) -> dict[str, pd.DataFrame]:
    """Run the control experiments, and return their tidy results by name.

    `controls` has the shortlists of the same-port control and of the placebo, and `placebo` the AUC
    that each placebo reaches. `unseen` and `traits` have the AUC and recall on each fold.
    `elimination_orders` is the output of the Snakemake rule `shortlist`.
    """
    first_repeat = splits.where(repeat=0)
    random_folds = first_repeat.where(split="rows")
    traits = datasets.store.traits()
    control_pools = _port_control_pools(datasets, pools)
    # Without a normal class, each attack is among the "normal" rows of the other datasets, so it
    # cannot be left out of training.
    can_leave_out = bool(datasets.normal) and len(pools) > 1
    return {
        "controls": _control_shortlists(control_pools, ds_a, shortlist_size),
        "placebo": _test_placebos(control_pools["placebo"], random_folds),
        "unseen": _test_unseen_attacks(pools if can_leave_out else [], random_folds, lists),
        "traits": _test_traits(pools, first_repeat, elimination_orders, traits, shortlist_size),
    }


def _port_control_pools(datasets: Datasets, pools: Sequence[Pool]) -> dict[str, list[Pool]]:
    """Return the pools of two controls, for each attack with enough normal rows on its ports.

    A pool of `same_port` sets the attack against those normal rows. A pool of `placebo` labels some
    of them as attacks, at most as many as the attack has, and sets them against other normal rows.
    """
    store = datasets.store
    same_port_pools, placebo_pools = [], []
    for dataset, pool in zip(datasets.within().values(), pools, strict=True):
        on_port = same_port(dataset)
        attack_rows = store.rows(dataset.attack & on_port)
        peer_rows = store.rows(dataset.normal & on_port)
        if len(peer_rows) < MIN_PEER_ROWS:
            continue
        placebo_rows = draw_at_most(peer_rows, len(attack_rows), pool.rng("placebo", ALL))
        other_normal_rows = np.setdiff1d(pool.sample.rows[~pool.sample.attack], placebo_rows)
        same_port_pools.append(_redraw_pool(store, pool, attack_rows, peer_rows))
        placebo_pools.append(_redraw_pool(store, pool, placebo_rows, other_normal_rows))
    return {"same_port": same_port_pools, "placebo": placebo_pools}


def _redraw_pool(
    store: Store, pool: Pool, attack_rows: RowIndices, normal_rows: RowIndices
) -> Pool:
    """Draw a pool from these rows of the store, with the name and the settings of `pool`."""
    return Pool.draw(
        pool.dataset, attack_rows, normal_rows, store.sample, pool.seed, pool.max_rows, store.times
    )


def _control_shortlists(
    control_pools: dict[str, list[Pool]], ds_a: int, shortlist_size: int
) -> pd.DataFrame:
    """Select a shortlist from each control's pools, and return a row for each of its features."""
    rows = []
    for control, pools in control_pools.items():
        if pools:
            selection = select(pools, ds_a=min(ds_a, len(pools)), shortlist_size=shortlist_size)
            rows += [(control, feature) for feature in selection.features]
    return pd.DataFrame(rows, columns=["control", "feature"])


def _test_placebos(placebo_pools: Sequence[Pool], splits: Splits) -> pd.DataFrame:
    """Return each placebo's number of supposed attack rows, and its mean AUC with all features."""
    rows = []
    for pool in placebo_pools:
        scores = _cross_validate_each([pool], splits, [Candidate({}, LEARNER.fit)])
        rows.append((pool.dataset, pool.sample.attack.sum(), scores["auc"].mean()))
    return pd.DataFrame(rows, columns=["dataset", "rows", "auc"])


def _test_unseen_attacks(
    pools: Sequence[Pool], splits: Splits, lists: pd.DataFrame
) -> pd.DataFrame:
    """Test each attack with a model of all attacks (`seen`), and with one of all other attacks."""

    def candidates(split: Split) -> list[Candidate]:
        shortlist = listed_features(lists, ListName("shortlist"), Scope.of(split))
        return [
            Candidate({"method": "all"}, LEARNER.fit),
            Candidate({"method": "shortlist"}, LEARNER.fit, shortlist),
        ]

    def all_attacks(dataset: str, split: Split) -> tuple[Sample, int]:
        return _training_rows(tuple(pools), split)

    def other_attacks(dataset: str, split: Split) -> tuple[Sample, int]:
        return _training_rows(tuple(pool for pool in pools if pool.dataset != dataset), split)

    samples = {pool.dataset: pool.sample for pool in pools}
    seen = cross_validate(samples, splits, candidates, all_attacks).assign(seen=True)
    unseen = cross_validate(samples, splits, candidates, other_attacks).assign(seen=False)
    columns = ["method", "dataset", "seen", "fold", "auc", "recall_1pct"]
    return pd.concat([seen, unseen]).reindex(columns=columns)


def _test_traits(
    pools: Sequence[Pool],
    splits: Splits,
    elimination_orders: pd.DataFrame,
    traits: list[str],
    shortlist_size: int,
) -> pd.DataFrame:
    """Test each fold's shortlist as it is, and the best features that are no machine traits.

    The result is empty unless the shortlist from all rows holds a machine trait.
    """

    def candidates(split: Split) -> list[Candidate]:
        elimination = where(elimination_orders, scope=Scope.of(split).name)
        best_first = elimination["feature"]
        shortlist = best_first[elimination["listed"]]
        without_traits = best_first[~best_first.isin(traits)].head(shortlist_size)
        return [
            Candidate({"traits": True}, LEARNER.fit, list(shortlist)),
            Candidate({"traits": False}, LEARNER.fit, list(without_traits)),
        ]

    has_trait = where(elimination_orders, scope=ALL.name, listed=True)["feature"].isin(traits).any()
    scores = _cross_validate_each(pools if has_trait else [], splits, candidates)
    return scores.reindex(columns=["split", "dataset", "traits", "fold", "auc", "recall_1pct"])


def _cross_validate_each(
    pools: Sequence[Pool],
    splits: Splits,
    candidates: Sequence[Candidate] | Callable[[Split], Sequence[Candidate]],
) -> pd.DataFrame:
    """Cross-validate the candidates on each pool, with models that train on that pool alone."""
    pools_by_dataset = {pool.dataset: pool for pool in pools}

    def one_attack(dataset: str, split: Split) -> tuple[Sample, int]:
        return _training_rows((pools_by_dataset[dataset],), split)

    samples = {pool.dataset: pool.sample for pool in pools}
    return cross_validate(samples, splits, candidates, one_attack)


@lru_cache(maxsize=1)
def _training_rows(pools: tuple[Pool, ...], split: Split) -> tuple[Sample, int]:
    """Return an undersample of these pools' training rows, and the seed for its models.

    The result is cached, because `cross_validate` lets datasets share their models only if they get
    the very same sample object.
    """
    return pooled(pools, Scope.of(split), "control"), MODEL_SEED
