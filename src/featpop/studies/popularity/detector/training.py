"""Train the study's detector, which is one LightGBM model for all attacks, on the leading list.

The same code trains the detector that is saved and those that are cross-validated or tested, so
that the test results hold for the saved one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Mask, Scores, Times
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.holdout import calibration_units, distinct_third
from featpop.data.splitting.samples import Sample, draw_at_most, fill_missing
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Dataset, Datasets
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier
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
        """Hold out a calibration set, train on the rest, and return a detector without a rule.

        If there is nothing to learn from, return instead a model that flags no row.
        """
        store = self.datasets.store
        rng = seeded_generator(seed)
        is_held_out, held_out_units = calibration_rows(
            sample, store.times[sample.rows], self.settings.false_alarms, rng
        )
        attack_rows = np.flatnonzero(sample.attack & ~is_held_out)
        usable_normal_rows = np.flatnonzero(~sample.attack & ~is_held_out)
        normal_rows = draw_at_most(usable_normal_rows, len(attack_rows), rng)
        training = sample[np.union1d(attack_rows, normal_rows)]
        model = LEARNERS["lightgbm"].fit(training, learner_seed(rng))
        if not model.forest:
            return model

        is_normal = ~sample.attack
        normal_values = fill_missing(sample.values[is_normal], model.fill)
        normal_scores = model.forest(normal_values)
        threshold = self._threshold(normal_scores, is_held_out[is_normal], held_out_units)
        training_values = fill_missing(training.values, model.fill)
        drift_reference = Reference.of(training_values, store.labels(training.rows), normal_values)
        return Detector(
            self.settings.read_settings,
            store.preparation.only(sample.features.tolist()),
            model.fill,
            model.forest,
            threshold,
            drift_reference,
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

    def _threshold(
        self, normal_scores: Scores, is_held_out: Mask, held_out_units: str
    ) -> Threshold:
        """Return the higher of two thresholds: on the calibration set, and on all normal rows.

        The second is higher when frequent rows that were kept for training score like attacks.
        """
        on_calibration_set = Threshold.at(
            self.settings.false_alarms,
            normal_scores[is_held_out],
            f"normal rows {held_out_units}kept out of training",
        )
        on_all_rows = Threshold.at(
            self.settings.false_alarms,
            normal_scores,
            "normal rows, and for fewer on those kept out of training",
        )
        return max(on_calibration_set, on_all_rows, key=lambda threshold: threshold.value)

    def _attack_types(self, sample: Sample) -> NDArray[np.str_]:
        """Return for each row the name of the first attack that it belongs to, or "" if none."""
        datasets = self.datasets.within()
        strata = self.datasets.store.stratum[sample.rows]
        belongs_to_each = [dataset.attack[strata] for dataset in datasets.values()]
        return np.select(belongs_to_each, list(datasets), "")


def calibration_rows(
    sample: Sample, times: Times, false_alarms: float, rng: np.random.Generator
) -> tuple[Mask, str]:
    """Return a mask of the rows to hold out of training, and a phrase for how they were chosen.

    The rows are the normal ones of about a third of the groups or periods, and the phrase is then
    "of groups " or "of periods ". If those are too few, they are a third of the distinct normal
    rows with all their copies, even copies that are labelled as attacks, and the phrase is empty.
    """
    is_normal = ~sample.attack
    min_rows = min(1 / false_alarms, is_normal.sum() / 10)
    by_units = calibration_units(sample.groups[is_normal], times[is_normal], min_rows, rng)
    if by_units is None:
        return distinct_third(sample, false_alarms, rng), ""
    among_normal_rows, units = by_units
    is_held_out = np.zeros(len(is_normal), bool)
    is_held_out[is_normal] = among_normal_rows
    return is_held_out, units
