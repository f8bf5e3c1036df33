"""Control experiments, on the first repeat of the nested folds and with LightGBM."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.pools import pool_of, pool_rows
from featpop.data.sample import at_most
from featpop.data.store import Store
from featpop.evaluation.scorer import Scorer
from featpop.evaluation.tally import curve_of
from featpop.learners.fitting import fit
from featpop.progress import progress
from featpop.selection.sampler import Sampler
from featpop.selection.scopes import ALL, fold_scope
from featpop.selection.screen import screen
from featpop.selection.shortlist import LEARNER, shortlist
from featpop.studies.popularity.lists import ListName, lists_in
from featpop.studies.popularity.peers import same_port

FEWEST_PEERS = 30


def port_controls(
    store: Store,
    datasets: Sequence[Dataset],
    samplers: Sequence[Sampler],
    *,
    folds: int,
    ds_a: int,
    size: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The shortlists against same-port normal rows and of the placebo, and the placebo's AUC.

    In the placebo, as many same-port normal rows as there are attack rows are called the attack.
    """
    controls: dict[str, list[Sampler]] = {"same_port": [], "placebo": []}
    for dataset, sampler in zip(datasets, samplers, strict=True):
        on_port = same_port(store, dataset)
        attack, peers = store.rows(dataset.attack & on_port), store.rows(dataset.normal & on_port)
        if len(peers) >= FEWEST_PEERS:
            stand_ins = at_most(peers, len(attack), sampler.rng("placebo", ALL))
            others = np.setdiff1d(sampler.pool.rows[~sampler.pool.attack], stand_ins)
            controls["same_port"].append(_resampled(store, sampler, attack, peers))
            controls["placebo"].append(_resampled(store, sampler, stand_ins, others))

    chosen = []
    for control, own in controls.items():
        if own:
            screened = pd.concat([screen(sampler, [ALL]) for sampler in own])
            found = shortlist(own, screened, [ALL], ds_a=min(ds_a, len(own)), size=size)
            chosen += [(control, feature) for feature in found["feature"][found["listed"]]]
    everything, placebo = np.arange(len(store.features)), []
    for sampler in controls["placebo"]:
        scopes = [fold_scope(0, fold) for fold in range(folds)]
        auc = [_metrics(_trained([sampler], s, everything), sampler, s)["auc"] for s in scopes]
        placebo.append((sampler.dataset, sampler.pool.attack.sum(), pd.Series(auc).mean()))
    return (
        pd.DataFrame(chosen, columns=["control", "feature"]),
        pd.DataFrame(placebo, columns=["dataset", "rows", "auc"]),
    )


def unseen(
    store: Store, samplers: Sequence[Sampler], lists: pd.DataFrame, folds: int
) -> pd.DataFrame:
    """One detector for all attacks, scored on each when training had it and when it did not."""
    rows = []
    for fold in progress("leaving attacks out", range(folds if len(samplers) > 1 else 0)):
        scope = fold_scope(0, fold)
        listed = lists_in(lists, scope).get(ListName("shortlist"), ())
        for method, features in (("all", store.features), ("shortlist", listed)):
            columns = store.columns(features)
            of_all = _trained(samplers, scope, columns)
            for sampler in samplers:
                of_rest = _trained([s for s in samplers if s is not sampler], scope, columns)
                for seen, scorer in ((True, of_all), (False, of_rest)):
                    found = _metrics(scorer, sampler, scope)
                    rows.append(
                        (method, sampler.dataset, seen, fold, found["auc"], found["recall_1pct"])
                    )
    return pd.DataFrame(rows, columns=["method", "dataset", "seen", "fold", "auc", "recall_1pct"])


def _resampled(
    store: Store, like: Sampler, attack: NDArray[np.intp], normal: NDArray[np.intp]
) -> Sampler:
    rows = pool_rows(like.dataset, attack, normal, like.seed, like.max_rows)
    return replace(like, pool=pool_of(store, rows, store.take(rows), np.isin(rows, attack)))


def _trained(samplers: Sequence[Sampler], scope: str, columns: NDArray[np.intp]) -> Scorer:
    samples = [
        sampler.visible(scope).balanced(
            sampler.rng("control", scope), max(1, sampler.max_rows // len(samplers))
        )
        for sampler in samplers
    ]
    values = np.concatenate([sample.values[:, columns] for sample in samples])
    return Scorer(fit(LEARNER, values, np.concatenate([s.attack for s in samples]), 0), columns)


def _metrics(scorer: Scorer, sampler: Sampler, scope: str) -> dict[str, float]:
    test = sampler.pool[sampler.hidden(scope)]
    return curve_of(scorer.score_rows(test.values), test.attack).metrics()
