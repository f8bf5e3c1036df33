"""Train UIAD's two stages, and choose their settings on training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Scorer
from featpop.data.splitting.duplicates import duplicate_groups
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import SubsetNumbers, folds_of, stratified_folds
from featpop.detection.engines import TwoStage
from featpop.evaluation.crossval import Fit, out_of_fold_scores
from featpop.evaluation.thresholds import Threshold
from featpop.learners.catalog import LEARNERS
from featpop.learners.profile import Profile
from featpop.seeds import seeded_generator
from featpop.studies.uiad.traffic import FOLDS, MIN_ROWS_PER_CLASS, SENDER
from featpop.trees.forest import Forest

BOUNDS = (1.0, 0.5, 0.25, 0.1, 0.05, 0.01, 0.001)
"""The limits on Chebyshev's bound that the first stage tries. A lower one flags fewer rows."""

VERDICT_FIELD = 0
"""The column of `Profile.fields` that is 1 where the first stage flags a row, and otherwise 0."""

ROWS_FOR_FULL_WEIGHT = 30
"""In choosing settings, a kind of attack with fewer rows than this counts for less."""


@dataclass(frozen=True)
class UiadTrainer:
    """Trains UIAD on one set of features."""

    features: Sequence[str]
    size_feature: str | None
    """The feature that holds the number of bytes sent. It need not be among `features`."""
    false_alarms: float
    """The share of normal rows that the first stage may flag out of fold."""

    @property
    def columns(self) -> list[str]:
        """The columns that UIAD reads if a sample has them: the features, size and sender."""
        if self.size_feature:
            return [*self.features, self.size_feature, SENDER]
        return [*self.features, SENDER]

    def fit(self, train: Sample, seed: int) -> TwoStage:
        """Train both stages, and return them as one engine."""
        profile, fields = self.fit_profile(train, seed)
        values = np.hstack([train.values[:, profile.attributes], fields])
        second_stage = LEARNERS["logitboost"].fit(Sample.of(values, train.attack), seed)
        return TwoStage(profile, second_stage.forest or Forest.constant())

    def fit_first_stage(self, train: Sample, seed: int) -> Scorer:
        """Train the first stage alone, and return a function that gives 1 for each flagged row."""
        profile, _ = self.fit_profile(train, seed)
        return lambda values: profile.fields(np.asarray(values, np.float64))[:, VERDICT_FIELD]

    def fit_profile(self, train: Sample, seed: int) -> tuple[Profile, NDArray[np.float64]]:
        """Return the profile of the normal rows, and the three fields of each training row.

        A row always matches a profile that it helped to build, so the fields are computed out of
        fold. The profile's bound is the highest at which those fields keep to `false_alarms`, or
        else the lowest of `BOUNDS`.
        """
        fields, size_probabilities = self._out_of_fold_fields(train, seed)
        for bound in BOUNDS:
            fields[size_probabilities > bound, VERDICT_FIELD] = 0
            if fields[~train.attack, VERDICT_FIELD].mean() <= self.false_alarms:
                break
        return self._profile_of(train, bound), fields

    def _out_of_fold_fields(
        self, train: Sample, seed: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return each row's fields at the highest bound, and Chebyshev's bound for its size."""

        def fit_fold(fold_train: Sample, _seed: int) -> Callable[[Any], Any]:
            profile = self._profile_of(fold_train, BOUNDS[0])
            return lambda values: np.column_stack(
                [profile.fields(values), profile.chebyshev(values)]
            )

        rng = seeded_generator(seed, "profile")
        folds = stratified_folds(train.attack.astype(np.int8), FOLDS, rng)
        outputs = out_of_fold_scores(train, folds_of(train.rows, folds), fit_fold, seed)
        return outputs[:, :-1], outputs[:, -1]

    def _profile_of(self, sample: Sample, bound: float) -> Profile:
        """Return the profile of the sample's normal rows."""
        positions = {name: position for position, name in enumerate(sample.features.tolist())}
        return Profile.of(
            sample.values[~sample.attack],
            attributes=[positions[name] for name in self.features],
            size=positions.get(self.size_feature),
            sender=positions.get(SENDER),
            bound=bound,
        )


class HeldOutResult(NamedTuple):
    """How a model does within the training rows, when each row is scored out of fold."""

    threshold: Threshold
    """The threshold that gives the wanted false-alarm rate."""
    detection_rate: float
    """The mean recall over the kinds of attack at that threshold. Rare kinds count for less."""


def folds_by_kind(train: Sample, kinds: pd.Series, rng: np.random.Generator) -> SubsetNumbers:
    """Return each row's fold, such that a fold tests kinds of attack that its model never saw.

    `kinds` holds each row's category. All rows of a kind of attack share a fold, if that leaves
    enough other attack rows to train on. The remaining rows get random folds, in which identical
    rows stay together.
    """
    duplicate_numbers, classes = duplicate_groups(train.hashes, train.attack.astype(np.int16))
    folds = stratified_folds(classes, FOLDS, rng)[duplicate_numbers]
    kind_sizes = kinds[train.attack].value_counts(sort=False)
    largest_first = kind_sizes.sort_values(ascending=False, kind="stable")
    for i, (kind, size) in enumerate(largest_first.items()):
        if kind_sizes.sum() - size >= MIN_ROWS_PER_CLASS:
            folds[kinds == kind] = i % FOLDS
    return folds


def evaluate_held_out(
    fit: Fit, train: Sample, kinds: pd.Series, folds: SubsetNumbers, false_alarms: float, seed: int
) -> HeldOutResult:
    """Score the training rows out of fold, set a threshold, and measure the recall at it."""
    scores = out_of_fold_scores(train, folds_of(train.rows, folds), fit, seed)
    threshold = Threshold.at(false_alarms, scores[~train.attack], "normal rows, each out of fold")
    is_flagged = pd.Series(scores > threshold.value, index=kinds.index)
    flags_by_kind = is_flagged[train.attack].groupby(kinds)
    weights = flags_by_kind.size().clip(upper=ROWS_FOR_FULL_WEIGHT)
    return HeldOutResult(threshold, np.average(flags_by_kind.mean(), weights=weights))
