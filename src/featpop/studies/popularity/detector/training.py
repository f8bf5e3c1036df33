"""The detector that the study saves: LightGBM on its leading list, for all its attacks at once.

One recipe trains the detector that is saved, and those that are cross-validated and tested.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Mask, Times
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.holdout import calibration_units, distinct_third
from featpop.data.splitting.samples import Sample, draw_at_most, fill_missing
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Dataset, Datasets
from featpop.detection.detector import Detector, Threshold
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier
from featpop.detection.rules.rule import Rule
from featpop.detection.rules.search import learn_rule
from featpop.learners.catalog import LEARNERS
from featpop.learners.model import Model
from featpop.seeds import learner_seed, seeded_generator
from featpop.settings import Section

ALARMS = 600
"""Enough normal rows are drawn to expect this many false alarms, unless that takes over 600,000."""
RULE_ROWS = 15_000, 5000
"""The most normal and attack rows that a rule is learned from."""


class DetectorSettings(Section):
    read_settings: ReadSettings
    false_alarms: float
    max_rows: int
    seed: int


@dataclass(frozen=True, eq=False)
class DetectorTrainer:
    datasets: Datasets
    settings: DetectorSettings

    def draw(self, attacks: Sequence[Dataset], split: Split | None = None) -> tuple[Sample, int]:
        """Rows of these attacks and normal rows, and a seed. Without a split, those to save."""
        facts = split.tags if split else {}
        rng = seeded_generator(
            self.settings.seed, "detector", *split.purpose if split and any(facts.values()) else ()
        )
        allowed = split.trains if split and "fold" in facts else None
        most = min(ALARMS / self.settings.false_alarms, 600_000)
        drawn = [draw_at_most(attacks[0].normal_rows, most, rng, allowed)]
        drawn += [
            draw_at_most(dataset.attack_rows, self.settings.max_rows, rng, allowed)
            for dataset in attacks
        ]
        rows, store = np.unique(np.concatenate(drawn)), self.datasets.store
        return store.sample(rows, ~attacks[0].normal[store.stratum[rows]]), learner_seed(rng)

    def fit(self, sample: Sample, seed: int) -> Detector | Model:
        """The detector; or, if there is nothing to learn from, a model that raises no alarm."""
        rng, normal = seeded_generator(seed), np.flatnonzero(~sample.attack)
        store = self.datasets.store
        spare, basis = calibration_rows(
            sample, store.times[sample.rows], self.settings.false_alarms, rng
        )
        attack = np.flatnonzero(sample.attack & ~spare)
        train = sample[np.union1d(attack, draw_at_most(normal[~spare[normal]], len(attack), rng))]
        model = LEARNERS["lightgbm"].fit(train, learner_seed(rng))
        if not model.forest:
            return model
        scores = model.forest(fill_missing(sample.values[normal], model.fill))
        # Take the higher of two thresholds: on the held-out normal rows, and on all normal rows.
        # The second wins when frequent rows that were kept for training score like attacks.
        thresholds = (
            Threshold.at(
                self.settings.false_alarms,
                scores[spare[normal]],
                f"normal rows {basis}kept out of training",
            ),
            Threshold.at(
                self.settings.false_alarms,
                scores,
                "normal rows, and for fewer on those kept out of training",
            ),
        )
        return Detector(
            self.settings.read_settings,
            store.preparation.only(sample.features.tolist()),
            model.fill,
            model.forest,
            max(thresholds, key=lambda threshold: threshold.value),
            Reference.of(
                fill_missing(train.values, model.fill),
                store.labels(train.rows),
                fill_missing(sample.values[normal], model.fill),
            ),
        )

    def fit_rule(self, sample: Sample, seed: int) -> Rule:
        """Learn a rule. An attack's total weight is the square root of its number of rows."""
        rng, preparation = seeded_generator(seed, "rule"), self.datasets.store.preparation
        sides = zip((~sample.attack, sample.attack), RULE_ROWS, strict=True)
        sample = sample[
            np.union1d(*(draw_at_most(np.flatnonzero(s), most, rng) for s, most in sides))
        ]
        _, kind, rows = np.unique(self.names(sample), return_inverse=True, return_counts=True)
        features, weights = (
            preparation.only(sample.features.tolist()).features,
            sample.attack / np.sqrt(rows[kind]),
        )
        return learn_rule(sample.values, weights, features, self.settings.false_alarms)

    def with_names(self, detector: Detector, sample: Sample, seed: int) -> Detector:
        """It then names each flagged row's likeliest dataset."""
        attacks = sample[sample.attack]
        values, names = fill_missing(attacks.values, detector.fill), self.names(attacks).tolist()
        forest = {"n_estimators": 30, "min_samples_leaf": 2}
        return replace(detector, classifier=AttackClassifier.fit(values, names, 1, seed, **forest))

    def names(self, sample: Sample) -> NDArray[np.str_]:
        """The first dataset that each row is an attack of, or ""."""
        within, strata = self.datasets.within(), self.datasets.store.stratum[sample.rows]
        return np.select([own.attack[strata] for own in within.values()], list(within), "")

    def detector(self, features: Sequence[str]) -> Detector | None:
        """The one to save. There is none without a normal class, features, or rows that differ."""
        if not self.datasets.normal:
            return None
        sample, seed = self.draw(list(self.datasets.within().values()))
        if not isinstance(found := self.fit(sample := sample.only(features), seed), Detector):
            return None
        header = self.datasets.store.files[0].header
        return replace(
            self.with_names(found, sample, seed), rule=self.fit_rule(sample, seed), header=header
        )


def calibration_rows(
    sample: Sample, times: Times, false_alarms: float, rng: np.random.Generator
) -> tuple[Mask, str]:
    """The rows to set the threshold on, and a phrase that says how they were chosen.

    They are the normal rows of a third of the groups, or else of the periods, if there are enough.
    """
    normal = ~sample.attack
    enough = min(1 / false_alarms, normal.sum() / 10)
    if found := calibration_units(sample.groups[normal], times[normal], enough, rng):
        spare = np.zeros(len(normal), bool)
        spare[normal] = found[0]
        return spare, found[1]
    return distinct_third(sample, false_alarms, rng), ""
