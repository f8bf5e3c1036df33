"""The models that the study compares: the adapted detector and its controls."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.ensemble import IsolationForest

from featpop.arrays import FeatureValues, Mask, Scorer, Scores
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.holdout import calibration_units
from featpop.data.splitting.samples import Sample, fill_missing, medians
from featpop.detection.adaptation.training import Traffic, rows_needed, train_adapted
from featpop.evaluation.thresholds import Threshold
from featpop.learners.catalog import LEARNERS
from featpop.seeds import seeded_generator
from featpop.studies.transfer.networks import CALIBRATION_ONE_IN
from featpop.studies.transfer.repeat import Repeat

HIDDEN_ATTACK_SHARE = 0.01
"""The share of the local normal rows that the control `hidden_attacks` replaces by attacks."""

Flagger = Callable[[FeatureValues], Mask]
"""A trained model with its threshold. It takes rows, and returns which of them it flags."""


@dataclass(frozen=True, eq=False)
class Trainer:
    """The rows that a model may learn from in one trial. Each `fit_` method trains one model."""

    repeat: Repeat
    normal: Traffic
    """The local normal rows. In the setting `frozen`, the foreign ones stand in for them."""
    labelled: FeatureValues
    """The local attack rows whose label is known. There may be none."""
    read_settings: ReadSettings
    false_alarms: float
    """The false-alarm rate for which the threshold is set."""
    seed: int

    def fit_adapted(self) -> Flagger:
        """Train the detector as `featpop adapt` does, with the foreign attacks."""
        return self._adapt(self.repeat.foreign.attacks)

    def fit_labels_alone(self) -> Flagger:
        """Train the adapted detector without any foreign attack."""
        return self._adapt(self.repeat.foreign.attacks[:0])

    def fit_random_reference(self) -> Flagger:
        """Train the adapted detector with made-up rows in place of the foreign attacks.

        Each cell of a made-up row is drawn from the distinct values of its column in normal rows.
        """
        rng = seeded_generator(self.seed, "reference")
        n_rows = len(self.repeat.foreign.attacks)
        columns = [rng.choice(np.unique(column), n_rows) for column in self._training_normal.T]
        return self._adapt(np.column_stack(columns))

    def fit_hidden_attacks(self) -> Flagger:
        """Train the adapted detector after replacing a few normal rows by local attack rows."""
        n_hidden = round(HIDDEN_ATTACK_SHARE * len(self.normal.values))
        rows_per_attack = math.ceil(n_hidden / len(self.repeat.training_attacks))
        attack_rows = self.repeat.labelled_rows(rows_per_attack)
        hidden_rows = seeded_generator(self.seed, "hidden").permutation(attack_rows)[:n_hidden]
        values = self.normal.values.copy()
        values[: len(hidden_rows)] = self.repeat.network.sample.values[hidden_rows]
        return replace(self, normal=replace(self.normal, values=values)).fit_adapted()

    def fit_pooled_lightgbm(self) -> Flagger:
        """Train LightGBM on the foreign rows. With local labels, train it on the local rows too."""
        foreign = self.repeat.foreign
        if self.normal is foreign.normal:
            # The threshold is set on some of these rows, so training must leave those out.
            normal_blocks = [self._training_normal]
        elif len(self.labelled):
            normal_blocks = [foreign.normal.values, self._training_normal]
        else:
            normal_blocks = [foreign.normal.values]
        values = np.vstack([*normal_blocks, foreign.attacks, self.labelled])
        is_attack = np.arange(len(values)) >= sum(map(len, normal_blocks))
        scorer = LEARNERS["lightgbm"].fit(Sample.of(values, is_attack), self.seed)
        return self._with_threshold(scorer)

    def fit_isolation_forest(self) -> Flagger:
        """Train an isolation forest on the normal rows, on a roughly logarithmic scale."""
        normal = self._training_normal
        fill_values = medians(normal)

        def rescale(values: FeatureValues) -> FeatureValues:
            return np.arcsinh(fill_missing(values, fill_values))

        forest = IsolationForest(random_state=self.seed).fit(rescale(normal))

        def outlier_scores(values: FeatureValues) -> Scores:
            return -forest.score_samples(rescale(values))

        return self._with_threshold(outlier_scores)

    @cached_property
    def _is_calibration(self) -> Mask:
        """Which normal rows set a control's threshold: whole groups or periods, or random rows."""
        rng = seeded_generator(self.seed)
        min_rows = rows_needed(self.false_alarms)
        if units := calibration_units(self.normal.groups, self.normal.times, min_rows, rng):
            return units[0]
        return rng.permutation(len(self.normal.values)) % CALIBRATION_ONE_IN == 0

    @cached_property
    def _training_normal(self) -> FeatureValues:
        """The normal rows outside the calibration set."""
        return self.normal.values[~self._is_calibration]

    def _with_threshold(self, scorer: Scorer) -> Flagger:
        """Set a threshold on the calibration set's scores, and return the model that applies it."""
        calibration_scores = scorer(self.normal.values[self._is_calibration])
        threshold = Threshold.at(self.false_alarms, calibration_scores, "")
        return lambda values: scorer(values) > threshold.value

    def _adapt(self, foreign_attacks: FeatureValues) -> Flagger:
        """Train the adapted detector with these rows as the attacks that were seen elsewhere."""
        preparation = self.repeat.network.preparation
        detector = train_adapted(
            self.read_settings,
            preparation,
            self.normal,
            foreign_attacks,
            self.labelled,
            self.false_alarms,
            seeded_generator(self.seed),
        ).detector
        training_blocks = (self.normal.values, foreign_attacks, self.labelled)

        def flag(values: FeatureValues) -> Mask:
            values = values.copy()
            # As in `featpop detect`, all categories that training never saw share one code.
            for column, feature in enumerate(preparation.features):
                if feature.categories is not None:
                    seen_codes = np.concatenate([block[:, column] for block in training_blocks])
                    is_unseen = ~np.isin(values[:, column], seen_codes)
                    values[is_unseen, column] = len(feature.categories)
            return detector(values) > detector.threshold.value

        return flag


ADAPTED = "adapted"
"""The name of the model that the study is about. Every other model is a control."""

MODELS: dict[str, Callable[[Trainer], Flagger]] = {
    ADAPTED: Trainer.fit_adapted,
    "pooled_lightgbm": Trainer.fit_pooled_lightgbm,
    "isolation_forest": Trainer.fit_isolation_forest,
    "random_reference": Trainer.fit_random_reference,
    "hidden_attacks": Trainer.fit_hidden_attacks,
    "labels_alone": Trainer.fit_labels_alone,
}
"""The function that trains each model, by the model's name."""

CONTROLS = {
    "frozen": ["pooled_lightgbm"],
    "local_normal": ["pooled_lightgbm", "isolation_forest", "random_reference", "hidden_attacks"],
    "few_labels": ["pooled_lightgbm", "labels_alone"],
    "own_labels": ["labels_alone"],
}
"""The controls that are tested beside the adapted detector in each setting."""
