"""Test one selector's lists with one classifier, on the folds of one network."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from featpop.components import Component
from featpop.data.splitting.splits import Split
from featpop.evaluation.copies import copy_metrics
from featpop.evaluation.crossval import Candidate, Fit, Trial, cross_validate
from featpop.evaluation.thresholds import FALSE_ALARMS
from featpop.evaluation.training import Trainer
from featpop.studies.benchmark.multiclass import MultiClassTrainer
from featpop.studies.benchmark.networks import PreparedNetwork
from featpop.tidy import where

KEY_COLUMNS = ["network", "selector", "size", "classifier", "split", "repeat", "fold"]
"""The columns that identify one classifier on one list in one fold."""


def evaluate(
    prepared: PreparedNetwork,
    network: str,
    selector: str,
    sizes: Sequence[int],
    classifier: Component,
    balancing: str,
    max_rows: int,
    seed: int,
    lists: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Train and test a classifier on each of a selector's lists, or on all features without any.

    A list that is empty gives a model that scores every row alike, and so has an AUC of 0.5.

    Returns
    -------
    scores : DataFrame
        The results of a model for each attack against the normal rows, in each fold.
    confusion : DataFrame
        The confusion matrix of a model for all classes at once, in each fold.
    """
    n_features = len(prepared.datasets.store.features)

    def candidates_with(fit: Fit) -> Callable[[Split], list[Candidate]]:
        def candidates(split: Split) -> list[Candidate]:
            if lists is None:
                return [Candidate({"size": n_features}, fit)]
            of_fold = where(lists, repeat=split.tags["repeat"], fold=split.tags["fold"])
            return [
                Candidate({"size": size}, fit, list(where(of_fold, size=size)["feature"]))
                for size in sizes
            ]

        return candidates

    trainer = Trainer(
        prepared.datasets, classifier, seed, max_rows, FALSE_ALARMS, balancing, published=False
    )
    scores = cross_validate(
        trainer.datasets,
        prepared.splits,
        candidates_with(trainer.fit),
        trainer.draw,
        _measure,
        find_copies=True,
    )
    multi_class = MultiClassTrainer(prepared.datasets, classifier, seed, max_rows, balancing)
    confusion = cross_validate(
        {"": multi_class.sample},
        prepared.splits.for_every_dataset(),
        candidates_with(multi_class.fit),
        multi_class.draw,
        multi_class.count_predictions,
    )
    names = {"network": network, "selector": selector, "classifier": str(classifier)}
    return (
        _with_keys_first(scores.assign(**names)),
        _with_keys_first(confusion.drop(columns="dataset").assign(**names)),
    )


def _measure(trial: Trial) -> dict[str, Any]:
    """Return a trial's sizes and metrics, by the names of their columns."""
    assert trial.counts
    curve = trial.counts.tally.curve()
    confusion = curve.confusion()
    at_threshold = confusion.rates() | confusion.summaries()
    return {
        "n_features": trial.n_features,
        "n_train": trial.n_train,
        "n_test": curve.attacks + curve.normals,
        **curve.metrics(),
        **{metric: at_threshold[metric] for metric in ("f1", "mcc", "precision", "recall", "fpr")},
        **copy_metrics(trial.counts.tally),
        "chosen_params": trial.chosen_params,
    }


def _with_keys_first(table: pd.DataFrame) -> pd.DataFrame:
    return table[[*KEY_COLUMNS, *table.columns.drop([*KEY_COLUMNS, "protocol"])]]
