"""Draw the training rows of a cross-validation on the store, and fit models with thresholds."""

import numpy as np

from featpop.arrays import Mask, RowIndices, Scores
from featpop.components import Component
from featpop.data.splitting.samples import Sample, draw_at_most, undersample
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Dataset, Datasets
from featpop.evaluation.scoring import ColumnScorer
from featpop.evaluation.thresholds import Threshold
from featpop.learners.catalog import learner_of
from featpop.learners.model import Model
from featpop.seeds import learner_seed, seeded_generator

EXPECTED_FALSE_ALARMS = 20
"""A calibration set is drawn large enough to expect this many false alarms in it."""
MAX_CALIBRATION_ROWS = 20_000
MIN_CALIBRATION_ROWS = 20
"""With a smaller calibration set, a model keeps its default threshold."""
MAX_CALIBRATION_SHARE = 0.2
"""Without undersampling, calibration takes at most this share of the normal training rows."""
TIE_CHECK_ROWS = 200
"""The number of attack rows that are scored to see whether a threshold would flag none of them."""


class Trainer:
    """Draws training rows, and fits models whose thresholds are set on a calibration set.

    `cross_validate` calls `draw` for a dataset and a split, and then `fit` for each candidate. So
    `draw` also draws the calibration set, and keeps it for the calls of `fit` that follow.

    With the `balancing` of `undersample`, a model trains on a 1:1 undersample of at most `max_rows`
    rows of each class. With any other, it trains on all training rows outside the calibration set,
    as `Learner.balanced_by` describes. `published` gives the classifier the paper's parameters.
    """

    def __init__(
        self,
        datasets: Datasets,
        classifier: Component,
        seed: int,
        max_rows: int,
        false_alarms: float,
        balancing: str = "undersample",
        *,
        published: bool = True,
    ) -> None:
        self.datasets = datasets.within()
        self._store = datasets.store
        self._classifier = Component.of(classifier)
        learner = learner_of(classifier)
        if published:
            learner = learner.as_published()
        with self._classifier.explaining_failures():
            self._learner = learner.balanced_by(balancing)
        self._balancing = balancing
        self._seed = seed
        self._max_rows = max_rows
        self._false_alarms = false_alarms
        self._calibration_size = min(EXPECTED_FALSE_ALARMS / false_alarms, MAX_CALIBRATION_ROWS)
        self._calibration_set = np.empty((0, 0), np.float32)  # Its shape is features x rows.

    def draw(self, name: str, split: Split) -> tuple[Sample, int]:
        """Return the rows of this dataset to train on, and the seed for its models."""
        dataset = self.datasets[name]
        rng = seeded_generator(self._seed, "train", split.tags["protocol"], name, *split.purpose)
        draw_rows = self._draw_undersample if self._balancing == "undersample" else self._draw_all
        training_rows, calibration_rows, model_seed = draw_rows(dataset, split, rng)
        self._calibration_set = np.ascontiguousarray(self._store.take(np.sort(calibration_rows)).T)
        return dataset.sample(training_rows), model_seed

    def _draw_undersample(
        self, dataset: Dataset, split: Split, rng: np.random.Generator
    ) -> tuple[RowIndices, RowIndices, int]:
        """Return an undersample, a calibration set from the normal rows it left, and a seed."""
        training_rows = undersample(
            dataset.attack_rows, dataset.normal_rows, rng, self._max_rows, allowed=split.trains
        )
        model_seed = learner_seed(rng)

        def may_calibrate(rows: RowIndices) -> Mask:
            return split.trains(rows) & ~np.isin(rows, training_rows)

        size = self._calibration_size
        calibration_rows = draw_at_most(dataset.normal_rows, size, rng, may_calibrate)
        return training_rows, calibration_rows, model_seed

    def _draw_all(
        self, dataset: Dataset, split: Split, rng: np.random.Generator
    ) -> tuple[RowIndices, RowIndices, int]:
        """Return all training rows outside a new calibration set, that set, and a seed."""
        attack_rows = dataset.attack_rows[split.trains(dataset.attack_rows)]
        normal_rows = dataset.normal_rows[split.trains(dataset.normal_rows)]
        size = min(self._calibration_size, MAX_CALIBRATION_SHARE * len(normal_rows))
        if size < MIN_CALIBRATION_ROWS:
            size = 0  # So few rows would set no threshold, so they had better train.
        calibration_rows = draw_at_most(normal_rows, size, rng)
        normal_rows = normal_rows[~np.isin(normal_rows, calibration_rows)]
        training_rows = np.sort(np.concatenate([attack_rows, normal_rows]))
        return training_rows, calibration_rows, learner_seed(rng)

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
