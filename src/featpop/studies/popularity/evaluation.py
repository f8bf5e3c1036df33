"""Cross-validate one classifier with each list of features, on one fold of some repeats."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from featpop.arrays import Mask, RowIndices, Scores
from featpop.components import Component
from featpop.data.splitting.samples import Sample, draw_at_most, undersample
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Datasets
from featpop.detection.detector import FALSE_ALARMS, Threshold
from featpop.evaluation.copies import copy_metrics, including_copies
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.evaluation.scoring import ColumnScorer
from featpop.evaluation.tally import CURVES
from featpop.learners.catalog import learner_of
from featpop.learners.model import Model
from featpop.migrations import COPY_COLUMNS
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection import METHODS, ListName
from featpop.selection.pools import Scope
from featpop.studies.popularity.audit.peers import PEER_FLAGS, peer_flags
from featpop.studies.popularity.lists import NAME_COLUMNS, VOTE_DTYPES, lists_by_name

MIN_FEATURES = 2
"""The paper evaluates no shorter list. Baselines and given lists are exempt from this limit."""
EXPECTED_FALSE_ALARMS = 20
"""A calibration set is drawn large enough to expect this many false alarms in it."""
MAX_CALIBRATION_ROWS = 20_000
MIN_CALIBRATION_ROWS = 20
"""With a smaller calibration set, a model keeps its default threshold."""
TIE_CHECK_ROWS = 200
"""The number of attack rows that are scored to see whether a threshold would flag none of them."""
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
        The most training rows of each class.
    false_alarms : float
        The false-alarm rate for which each model's threshold is set.
    methods : collection of str, optional
        Evaluate only the lists of these methods, where `all` stands for all features.

    Returns
    -------
    DataFrame
        One row for each trial, with the columns of the tidy result `evaluation`. The further
        columns `roc` and `precision_recall` hold the heights of those curves as arrays.
    """
    trainer = _Trainer(datasets, classifier, seed, max_rows, false_alarms)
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
    scores = scores.assign(classifier=str(classifier)).astype(VOTE_DTYPES)
    first_columns = ["protocol", *NAME_COLUMNS, "dataset", "classifier"]
    last_columns = ["split", *THRESHOLD_METRICS, *COPY_COLUMNS, *CURVES]
    middle_columns = scores.columns.drop([*first_columns, *last_columns])
    return scores[[*first_columns, *middle_columns, *last_columns]]


class _Trainer:
    """Draws training rows, and fits models whose thresholds are set on a calibration set.

    `cross_validate` calls `draw` for a dataset and a split, and then `fit` for each candidate. So
    `draw` also draws the calibration set, and keeps it for the calls of `fit` that follow.
    """

    def __init__(
        self,
        datasets: Datasets,
        classifier: Component,
        seed: int,
        max_rows: int,
        false_alarms: float,
    ) -> None:
        self.datasets = datasets.within()
        self._store = datasets.store
        self._classifier = Component.of(classifier)
        self._learner = learner_of(classifier).as_published()
        self._seed = seed
        self._max_rows = max_rows
        self._false_alarms = false_alarms
        self._calibration_set = np.empty((0, 0), np.float32)  # Its shape is features x rows.

    def draw(self, name: str, split: Split) -> tuple[Sample, int]:
        """Return an undersample of this dataset's training rows, and the seed for its models."""
        dataset = self.datasets[name]
        rng = seeded_generator(self._seed, "train", split.tags["protocol"], name, *split.purpose)
        training_rows = undersample(
            dataset.attack_rows, dataset.normal_rows, rng, self._max_rows, allowed=split.trains
        )
        model_seed = learner_seed(rng)

        def may_calibrate(rows: RowIndices) -> Mask:
            return split.trains(rows) & ~np.isin(rows, training_rows)

        size = min(EXPECTED_FALSE_ALARMS / self._false_alarms, MAX_CALIBRATION_ROWS)
        calibration_rows = draw_at_most(dataset.normal_rows, size, rng, may_calibrate)
        self._calibration_set = np.ascontiguousarray(self._store.take(np.sort(calibration_rows)).T)
        return dataset.sample(training_rows), model_seed

    def fit(self, sample: Sample, seed: int) -> Model:
        """Fit a model, and set its threshold on the latest calibration set if that is possible."""
        with self._classifier.explaining_failures():
            model = self._learner.fit(sample, seed)
        if model.has_learned and self._calibration_set.shape[1] >= MIN_CALIBRATION_ROWS:
            scorer = ColumnScorer(model, np.arange(len(sample.features)))
            normal_scores = scorer(self._calibration_set[self._store.columns(sample.features)])
            attack_values = sample.values[sample.attack][:TIE_CHECK_ROWS]
            attack_scores = scorer(np.ascontiguousarray(attack_values.T, np.float32))
            model.alarm_threshold = _threshold(normal_scores, attack_scores, self._false_alarms)
        return model


def _threshold(normal_scores: Scores, attack_scores: Scores, false_alarms: float) -> float:
    """Return the threshold for this false-alarm rate.

    If it equals the highest attack score, it would flag no attack row at all. It is then lowered
    just enough to flag every row with that score, although this exceeds the rate.
    """
    threshold = Threshold.at(false_alarms, normal_scores, "").value
    if threshold == attack_scores.max():
        return float(np.nextafter(threshold, -1))
    return threshold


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
        "roc": curve.recall(CURVES["roc"]),
        "precision_recall": curve.precision(CURVES["precision_recall"]),
    }
