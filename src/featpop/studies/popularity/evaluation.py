"""Cross-validate one classifier with each list of features, on one fold of some repeats."""

from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from featpop.components import Component
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Datasets
from featpop.evaluation.copies import copy_metrics, including_copies
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.evaluation.tally import CURVES
from featpop.evaluation.thresholds import FALSE_ALARMS
from featpop.evaluation.training import Trainer
from featpop.migrations import COPY_COLUMNS
from featpop.selection import METHODS, ListName
from featpop.selection.pools import Scope
from featpop.studies.popularity.audit.peers import PEER_FLAGS, peer_flags
from featpop.studies.popularity.lists import NAME_COLUMNS, VOTE_DTYPES, lists_by_name

MIN_FEATURES = 2
"""The paper evaluates no shorter list. Baselines and given lists are exempt from this limit."""
THRESHOLD_METRICS = ("f1", "mcc", "precision", "recall", "fpr", "tp", "fp", "fn", "tn")
"""The metrics that depend on a model's threshold."""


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
    balancing: str = "undersample",
) -> pd.DataFrame:
    """Train and test one classifier on all features and on each list, for each dataset.

    Parameters
    ----------
    datasets : Datasets
        The attacks and the normal rows that they are set against.
    splits : Splits
        The splits of any protocols. Only those of `fold` and `repeats` are used.
    lists : DataFrame
        The lists of every scope. The paper's protocol evaluates those from all rows.
    nested_lists : sequence
        The names of the lists that the nested protocol evaluates, each as the fields of a
        `ListName`. If such a list is empty in a fold, its model is not fitted and scores an AUC
        of 0.5.
    classifier : Component
        The classifier, which gets the paper's parameters.
    fold : int
        The number of the fold to test on.
    repeats : sequence of int
        The numbers of the repeats.
    seed : int
        The seed of the run.
    max_rows : int
        The most rows of each class in an undersample.
    false_alarms : float
        The false-alarm rate for which each model's threshold is set.
    methods : collection of str, optional
        Evaluate only the lists of these methods, where `all` stands for all features.
    balancing : str, default="undersample"
        How the classes of the training rows are balanced; see `Trainer`.

    Returns
    -------
    DataFrame
        One row for each trial, with the columns of the tidy result `evaluation`. The further
        columns `roc` and `precision_recall` hold the heights of those curves as arrays.
    """
    trainer = Trainer(datasets, classifier, seed, max_rows, false_alarms, balancing)
    lists_from_all_rows = {
        name: features
        for name, features in lists_by_name(lists).items()
        if len(features) >= MIN_FEATURES or name.method not in METHODS
    }
    nested_names = [ListName(*fields) for fields in nested_lists]

    def candidates(split: Split) -> list[Candidate]:
        split_lists = lists_from_all_rows
        if split.tags["protocol"] == "nested":
            selected = lists_by_name(lists, Scope.of(split))
            split_lists = {name: selected.get(name, ()) for name in nested_names}
        return [
            Candidate(name._asdict(), trainer.fit, features)
            for name, features in [(ListName("all"), None), *split_lists.items()]
            if methods is None or name.method in methods
        ]

    job_splits = [split for split in splits.where(fold=fold) if split.tags["repeat"] in repeats]
    peers = {name: peer_flags(dataset) for name, dataset in trainer.datasets.items()}
    scores = cross_validate(
        trainer.datasets, job_splits, candidates, trainer.draw, _measure, peers, find_copies=True
    )
    if scores.empty:
        return scores
    scores = scores.assign(classifier=str(classifier))
    scores = scores.astype(VOTE_DTYPES | {"chosen_params": "string"})
    first_columns = ["protocol", *NAME_COLUMNS, "dataset", "classifier"]
    last_columns = ["split", *THRESHOLD_METRICS, *COPY_COLUMNS, "chosen_params", *CURVES]
    middle_columns = scores.columns.drop([*first_columns, *last_columns])
    return scores[[*first_columns, *middle_columns, *last_columns]]


def _measure(trial: Trial) -> dict[str, Any]:
    """Return a trial's sizes, metrics and curves, by the names of their columns."""
    assert trial.counts
    tally = trial.counts.tally
    curve = tally.curve()
    confusion = curve.confusion()
    at_threshold = confusion.rates() | confusion.summaries()
    return {
        "n_features": trial.n_features,
        "fitted": trial.counts.fitted,
        "n_train": trial.n_train,
        "n_test": curve.attacks + curve.normals,
        **curve.metrics(),
        **{
            f"auc_{peers}": tally.curve(including_copies(flags)).auc()
            for peers, flags in PEER_FLAGS.items()
        },
        **{metric: at_threshold[metric] for metric in THRESHOLD_METRICS},
        **copy_metrics(tally),
        "chosen_params": trial.chosen_params,
        "roc": curve.recall(CURVES["roc"]),
        "precision_recall": curve.precision(CURVES["precision_recall"]),
    }
