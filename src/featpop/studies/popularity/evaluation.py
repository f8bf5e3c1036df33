"""Cross-validate one classifier, on one fold of each repeat, with every list."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from featpop.arrays import Scores
from featpop.components import Component
from featpop.data.splitting.samples import Sample, draw_at_most, undersample
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Datasets
from featpop.detection.detector import FALSE_ALARMS, Threshold
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.evaluation.scoring import ColumnScorer
from featpop.evaluation.tally import CURVES
from featpop.learners.catalog import learner_of
from featpop.learners.model import Model
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection import METHODS, ListName
from featpop.selection.pools import Scope
from featpop.studies.popularity.audit.peers import PEERS, peer_groups
from featpop.studies.popularity.lists import LEVELS, lists_in

FEWEST_FEATURES = 2
"""The paper evaluates no shorter list."""
ALARMS, FEWEST_SPARE, MOST_SPARE = 20, 20, 20_000
"""A threshold is set on enough spare normal rows to expect so many alarms, within these bounds."""
AT_THE_CUT = ("f1", "mcc", "precision", "recall", "fpr", "tp", "fp", "fn", "tn")


def evaluate(
    datasets: Datasets,
    splits: Splits,
    lists: pd.DataFrame,
    nested_lists: Sequence[Any],
    classifier: Component,
    fold: int,
    repeats: Sequence[int],
    seed: int,
    max_rows: int,
    false_alarms: float = FALSE_ALARMS,
    methods: Collection[str] | None = None,
) -> pd.DataFrame:
    """`nested_lists` names the lists that are evaluated on splits of the nested protocol.

    An empty nested list makes a model that is not fitted, and so scores an AUC of 0.5.
    With `methods`, only the lists of those methods are evaluated; `all` stands for all features.
    """
    within, learner, store = (
        datasets.within(),
        learner_of(classifier).as_published(),
        datasets.store,
    )
    from_all_rows = {
        name: features
        for name, features in lists_in(lists).items()
        if len(features) >= FEWEST_FEATURES or name.method not in METHODS
    }
    spare = np.empty((0, 0), np.float32)  # of the latest training, as features x rows

    def fit(sample: Sample, seed: int) -> Model:
        with Component.of(classifier).explaining_failures():
            model = learner.fit(sample, seed)
        if model.has_learned and spare.shape[1] >= FEWEST_SPARE:
            scorer = ColumnScorer(model, np.arange(len(sample.features)))
            attacks = np.ascontiguousarray(sample.values[sample.attack][:200].T, np.float32)
            normal = scorer(spare[store.columns(sample.features)])
            model.alarm_threshold = _cut(normal, scorer(attacks), false_alarms)
        return model

    def candidates(split: Split) -> list[Candidate]:
        named = from_all_rows
        if split.tags["protocol"] == "nested":
            found = lists_in(lists, Scope.of(split))
            named = {ListName(*name): found.get(ListName(*name), ()) for name in nested_lists}
        every = [(ListName("all"), None), *named.items()]
        return [
            Candidate(name._asdict(), fit, features)
            for name, features in every
            if methods is None or name.method in methods
        ]

    def training(name: str, split: Split) -> tuple[Sample, int]:
        nonlocal spare
        dataset = within[name]
        rng = seeded_generator(seed, "train", split.tags["protocol"], name, *split.purpose)
        sides = dataset.attack_rows, dataset.normal_rows
        rows = undersample(*sides, rng, max_rows, allowed=split.trains)
        fitting_seed, most = learner_seed(rng), min(ALARMS / false_alarms, MOST_SPARE)
        unused = draw_at_most(
            sides[1], most, rng, lambda some: split.trains(some) & ~np.isin(some, rows)
        )
        spare = np.ascontiguousarray(store.take(np.sort(unused)).T)
        return dataset.sample(rows), fitting_seed

    chosen = [split for split in splits.where(fold=fold) if split.tags["repeat"] in repeats]
    peers = {name: peer_groups(dataset) for name, dataset in within.items()}
    if (scores := cross_validate(within, chosen, candidates, training, _measure, peers)).empty:
        return scores
    first = ["protocol", *ListName._fields, "dataset", "classifier"]
    scores = scores.assign(classifier=str(classifier)).astype(LEVELS)
    later = ["split", *AT_THE_CUT, *CURVES]
    return scores[[*first, *scores.columns.drop([*first, *later]), *later]]


def _cut(normal: Scores, attacks: Scores, false_alarms: float) -> float:
    """The threshold for this rate, unless a tie then leaves even the best attack row unflagged.

    The whole tie is flagged in that case, which exceeds the rate.
    """
    value = Threshold.at(false_alarms, normal, "").value
    return float(np.nextafter(value, -1)) if value == attacks.max() else value


def _measure(trial: Trial) -> dict[str, Any]:
    assert trial.counts
    tally, curve = trial.counts.tally, trial.counts.tally.curve()
    sizes = {
        "n_features": trial.n_features,
        "fitted": trial.counts.fitted,
        "n_train": trial.n_train,
    }
    peers = {f"auc_{name}": tally.curve(groups).auc() for name, groups in PEERS.items()}
    rates = (confusion := curve.confusion()).rates() | confusion.summaries()
    at_the_cut = {name: rates[name] for name in AT_THE_CUT}
    curves = {
        "roc": curve.recall(CURVES["roc"]),
        "precision_recall": curve.precision(CURVES["precision_recall"]),
    }
    return (
        sizes
        | {"n_test": curve.attacks + curve.normals}
        | curve.metrics()
        | peers
        | at_the_cut
        | curves
    )
