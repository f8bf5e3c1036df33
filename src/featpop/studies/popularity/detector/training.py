"""Train the study's detector, which is one LightGBM model for all attacks, on the leading list.

The same code trains the detector that is saved and those that are cross-validated or tested, so
that the test results hold for the saved one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Scores
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.duplicates import duplicate_hashes
from featpop.data.splitting.holdout import ALWAYS_TRAINS, CalibrationFolds, calibration_folds
from featpop.data.splitting.samples import Sample, draw_at_most, fill_missing, medians
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Dataset, Datasets
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier, SharedBudget
from featpop.detection.rules.rule import Rule
from featpop.detection.rules.search import learn_rule
from featpop.evaluation.thresholds import Threshold
from featpop.learners.catalog import LEARNERS
from featpop.learners.model import Model
from featpop.seeds import learner_seed, seeded_generator
from featpop.settings import Section

EXPECTED_FALSE_ALARMS = 600
"""Enough normal rows are drawn to expect this many false alarms, up to `MAX_NORMAL_ROWS`."""
MAX_NORMAL_ROWS = 600_000
MAX_RULE_NORMAL_ROWS = 15_000
MAX_RULE_ATTACK_ROWS = 5000
COMMON_ROW_SHARE = 0.1
"""A repeated normal row is common if its copies would use over this share of the false alarms."""
ROUNDING_STEPS = 16
"""Numbers count as nearly equal if they agree when rounded to about one part in this many."""


class DetectorSettings(Section):
    """The values from the config on which the training of a detector depends."""

    read_settings: ReadSettings
    """How the detector is to read new files."""
    false_alarms: float
    """The false-alarm rate for which the threshold is set and the rule is learned."""
    max_rows: int
    """The most training rows of each attack."""
    seed: int


@dataclass(frozen=True, eq=False)
class DetectorTrainer:
    """Trains detectors and their rules on the datasets of a run.

    The method `detector` does all steps. Cross-validation calls the other methods one by one.
    """

    datasets: Datasets
    settings: DetectorSettings

    def detector(self, features: Sequence[str]) -> Detector | None:
        """Train the detector to save, with its rule and its classifier of attack types.

        Return None if there is no normal class, no feature, or no difference between the rows.
        """
        if not self.datasets.normal:
            return None
        sample, seed = self.draw(list(self.datasets.within().values()))
        sample = sample.only(features)
        detector = self.fit(sample, seed)
        if not isinstance(detector, Detector):
            return None
        return replace(
            self.with_attack_classifier(detector, sample, seed),
            rule=self.fit_rule(sample, seed),
            header=self.datasets.store.files[0].header,
            read_settings=detector.read_settings.model_copy(
                update={"decimal": self.datasets.store.files[0].decimal}
            ),
        )

    def draw(self, attacks: Sequence[Dataset], split: Split | None = None) -> tuple[Sample, int]:
        """Return a sample of these attacks and their shared normal rows, and a seed for training.

        With a fold of a cross-validation, only its training rows are drawn. Without a split, the
        result is the sample and seed of the saved detector.
        """
        tags = split.tags if split else {}
        # The first training for the test files has no tag but `repeat=0`. It gets the seed of the
        # saved detector, so that it is that detector which is tested.
        purpose = split.purpose if split and any(tags.values()) else []
        rng = seeded_generator(self.settings.seed, "detector", *purpose)
        allowed = split.trains if split and "fold" in tags else None

        n_normal = min(EXPECTED_FALSE_ALARMS / self.settings.false_alarms, MAX_NORMAL_ROWS)
        normal_rows = draw_at_most(attacks[0].normal_rows, n_normal, rng, allowed)
        rows_of_each_attack = [
            draw_at_most(dataset.attack_rows, self.settings.max_rows, rng, allowed)
            for dataset in attacks
        ]
        rows = np.unique(np.concatenate([normal_rows, *rows_of_each_attack]))
        store = self.datasets.store
        is_attack = ~attacks[0].normal[store.stratum[rows]]
        return store.sample(rows, is_attack), learner_seed(rng)

    def fit(self, sample: Sample, seed: int) -> Detector | Model:
        """Train a model, set its threshold out of fold, and return a detector without a rule.

        If there is nothing to learn from, return instead a model that flags no row.
        """
        store, false_alarms = self.datasets.store, self.settings.false_alarms
        rng = seeded_generator(seed)
        training = _undersampled(sample, rng)
        model = LEARNERS["lightgbm"].fit(training, learner_seed(rng))
        if not model.forest:
            return model

        values = fill_missing(sample.values, model.fill)
        normal_values = values[~sample.attack]
        calibration = calibration_folds(sample, store.times[sample.rows], false_alarms, rng)
        engine, normal_scores = SharedBudget.fit(
            model.forest,
            values[sample.attack],
            self._attack_kinds(sample, values),
            normal_values,
            _held_out_scores(sample, calibration, model, training, rng),
        )
        rows_description = f"normal rows, in folds of {calibration.unit_name} kept out of training"
        training_values = fill_missing(training.values, model.fill)
        # Where training saw no missing cell, the median of both classes could make a normal row
        # look like an attack, so such a cell gets the normal rows' median.
        fill = np.where(np.isnan(sample.values).any(axis=0), model.fill, medians(normal_values))
        return Detector(
            self.settings.read_settings,
            store.preparation.only(sample.features.tolist()),
            fill,
            engine,
            Threshold.at(false_alarms, normal_scores, rows_description, engine.n_rankings),
            Reference.of(training_values, store.labels(training.rows), normal_values),
        )

    def fit_rule(self, sample: Sample, seed: int) -> Rule:
        """Learn a rule. An attack's total weight is the square root of its number of rows."""
        rng = seeded_generator(seed, "rule")
        normal_rows = draw_at_most(np.flatnonzero(~sample.attack), MAX_RULE_NORMAL_ROWS, rng)
        attack_rows = draw_at_most(np.flatnonzero(sample.attack), MAX_RULE_ATTACK_ROWS, rng)
        sample = sample[np.union1d(normal_rows, attack_rows)]
        _, type_of_row, rows_per_type = np.unique(
            self._attack_types(sample), return_inverse=True, return_counts=True
        )
        weights = np.where(sample.attack, 1 / np.sqrt(rows_per_type[type_of_row]), 0.0)
        features = self.datasets.store.preparation.only(sample.features.tolist()).features
        return learn_rule(sample.values, weights, features, self.settings.false_alarms)

    def with_attack_classifier(self, detector: Detector, sample: Sample, seed: int) -> Detector:
        """Return a copy of the detector that also names each flagged row's likeliest attack."""
        attacks = sample[sample.attack]
        values = fill_missing(attacks.values, detector.fill)
        attack_types = self._attack_types(attacks).tolist()
        n_forests = 1
        classifier = AttackClassifier.fit(
            values, attack_types, n_forests, seed, n_estimators=30, min_samples_leaf=2
        )
        return replace(detector, classifier=classifier)

    def _attack_kinds(self, sample: Sample, values: FeatureValues) -> NDArray[np.intp]:
        """Return the number of each attack row's kind. The kinds share the false alarms.

        Each attack is a kind. The attack rows that nearly equal a common normal row are one more,
        so that they do not hide the rest of their own attack. `values` are the sample's values
        with the missing cells filled in.
        """
        mantissas, exponents = np.frexp(values)
        rounded = np.ldexp(np.round(mantissas * ROUNDING_STEPS) / ROUNDING_STEPS, exponents)
        hashes = duplicate_hashes(np.where(sample.text, values, rounded))
        normal_hashes, copies = np.unique(hashes[~sample.attack], return_counts=True)
        allowed_false_alarms = self.settings.false_alarms * copies.sum()
        is_common = copies > max(1, COMMON_ROW_SHARE * allowed_false_alarms)
        looks_normal = np.isin(hashes, normal_hashes[is_common])
        kind_names = np.where(looks_normal, "", self._attack_types(sample))
        return np.unique(kind_names[sample.attack], return_inverse=True)[1]

    def _attack_types(self, sample: Sample) -> NDArray[np.str_]:
        """Return for each row the name of the first attack that it belongs to, or "" if none."""
        datasets = self.datasets.within()
        strata = self.datasets.store.stratum[sample.rows]
        belongs_to_each = [dataset.attack[strata] for dataset in datasets.values()]
        return np.select(belongs_to_each, list(datasets), "")


def _undersampled(sample: Sample, rng: np.random.Generator) -> Sample:
    """Return all attack rows of the sample, and at most as many of its normal rows."""
    attack_rows = np.flatnonzero(sample.attack)
    normal_rows = draw_at_most(np.flatnonzero(~sample.attack), len(attack_rows), rng)
    return sample[np.union1d(attack_rows, normal_rows)]


def _held_out_scores(
    sample: Sample,
    calibration: CalibrationFolds,
    final_model: Model,
    final_training: Sample,
    rng: np.random.Generator,
) -> Scores:
    """Score each normal row with a model that was trained without the row's unit.

    Where undersampling has left out a whole unit, that is the final model, whose own scores give
    the most exact threshold. Other units are scored by a model that was trained without their fold.
    The final model also scores rows that always train, and a fold without which nothing is learned.
    """
    assert final_model.forest
    is_normal = ~sample.attack
    normal_values = sample.values[is_normal]
    scores = final_model.forest(fill_missing(normal_values, final_model.fill))
    trained_units = calibration.units[np.isin(sample.rows, final_training.rows)]
    was_seen = np.isin(calibration.units[is_normal], trained_units)
    normal_folds = calibration.folds[is_normal]
    for fold in np.setdiff1d(normal_folds[was_seen], [ALWAYS_TRAINS]):
        training = _undersampled(sample[calibration.folds != fold], rng)
        model = LEARNERS["lightgbm"].fit(training, learner_seed(rng))
        if model.forest:
            rows = was_seen & (normal_folds == fold)
            scores[rows] = model.forest(fill_missing(normal_values[rows], model.fill))
    return scores
