"""Cross-validate one classifier, on one fold of each repeat, with every list."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.store import Store
from featpop.evaluation.crossval import Holdout, score_normal_rows
from featpop.evaluation.scorer import Scorer
from featpop.evaluation.tally import Tally
from featpop.learners.fitting import fit
from featpop.progress import progress
from featpop.seeds import generator, learner_seed
from featpop.selection.scopes import fold_scope
from featpop.studies.popularity.lists import LEVELS, ListName, to_evaluate
from featpop.studies.popularity.peers import PEERS, peer_groups

TALLY_BYTES = 200 << 20
"""Tallies grow with an attack's rows. Past this, they are completed in a pass of their own."""


def evaluate(
    store: Store,
    datasets: Sequence[Dataset],
    assignments: Mapping[str, NDArray[np.int8]],
    lists: pd.DataFrame,
    *,
    methods: Sequence[str],
    fst_a: Sequence[int],
    ds_a: Sequence[int],
    classifier: str,
    fold: int,
    repeats: Sequence[int],
    seed: int,
    max_rows: int,
    threads: int = 1,
) -> pd.DataFrame:
    """An empty nested list makes a model that is not fitted, and so scores an AUC of 0.5."""
    nested = [ListName.loosest(method, fst_a, ds_a) for method in methods]
    groups = {dataset.name: peer_groups(store, dataset) for dataset in datasets}
    holdouts: list[Holdout] = []
    trials: list[tuple[dict[str, Any], Tally]] = []
    scores = []
    for protocol, repeat in progress(f"fitting {classifier}", list(product(assignments, repeats))):
        holdouts.append(holdout := Holdout(store, assignments[protocol][repeat], fold))
        named = {ListName("all"): tuple(sorted(store.features))}
        named |= to_evaluate(lists, protocol, fold_scope(repeat, fold), nested)
        distinct = {features: store.columns(features) for features in named.values()}
        for dataset in datasets:
            rng = generator(seed, "train", protocol, dataset.name, repeat, fold)
            rows, attack = holdout.undersample(dataset, rng, max_rows)
            values, model_seed = store.take(rows), learner_seed(rng)
            scorers = [
                Scorer(fit(classifier, values[:, c], attack, model_seed, threads, store.text[c]), c)
                for c in distinct.values()
            ]
            tallies = holdout.submit(dataset, scorers, groups[dataset.name])
            for name, features in named.items():
                at = list(distinct).index(features)
                facts: dict[str, Any] = {"protocol": protocol, **name._asdict()}
                facts |= {"dataset": dataset.name, "classifier": classifier}
                facts |= {"repeat": repeat, "fold": fold, "n_features": len(features)}
                facts |= {"fitted": scorers[at].fitted, "n_train": len(rows)}
                trials.append((facts, tallies[at]))
        if sum(tally.nbytes for tally in {tally for _, tally in trials}) > TALLY_BYTES:
            scores += _scored(store, holdouts, trials)
            holdouts, trials = [], []
    return pd.DataFrame(scores + _scored(store, holdouts, trials)).astype(LEVELS)


def _scored(
    store: Store, holdouts: Sequence[Holdout], trials: Sequence[tuple[dict[str, Any], Tally]]
) -> list[dict[str, Any]]:
    score_normal_rows(store, holdouts)
    rows = []
    for facts, tally in trials:
        curve = tally.curve()
        peers = {f"auc_{name}": tally.curve(groups).auc() for name, groups in PEERS.items()}
        rows.append(facts | {"n_test": curve.attacks + curve.normals} | curve.metrics() | peers)
    return rows
