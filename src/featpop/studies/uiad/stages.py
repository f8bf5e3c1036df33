"""Train the two stages, and choose their settings on training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Scorer
from featpop.data.splitting.duplicates import duplicate_groups
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import SubsetNumbers, folds_of, stratified_folds
from featpop.detection.detector import Threshold
from featpop.detection.engines import TwoStage
from featpop.evaluation.crossval import Fit, out_of_fold_scores
from featpop.learners.catalog import LEARNERS
from featpop.learners.profile import Profile
from featpop.seeds import seeded_generator
from featpop.studies.uiad.traffic import FEWEST_ROWS, FOLDS, SENDER
from featpop.trees.forest import Forest

BOUNDS = (1.0, 0.5, 0.25, 0.1, 0.05, 0.01, 0.001)

FULL_WEIGHT = 30
"""In choosing settings, a kind of attack with fewer rows than this counts for less."""


@dataclass(frozen=True)
class Design:
    features: Sequence[str]
    size: str | None
    false_alarms: float

    @property
    def columns(self) -> list[str]:
        return [*self.features, *filter(None, [self.size]), SENDER]

    def first_stage(self, train: Sample, seed: int) -> tuple[Profile, NDArray[np.float64]]:
        """The profile, and each training row's fields by a profile that was built without it.

        Its bound is the highest at which those fields keep to the false alarms.
        """
        at = {name: column for column, name in enumerate(train.features.tolist())}
        columns = [at[name] for name in self.features], at.get(self.size), at.get(SENDER)

        def fit(rows: Sample, _: int) -> Callable[[Any], Any]:
            profile = Profile.of(rows.values[~rows.attack], *columns)
            return lambda new: np.column_stack([profile.fields(new), profile.chebyshev(new)])

        folds = stratified_folds(
            train.attack.astype(np.int8), FOLDS, seeded_generator(seed, "profile")
        )
        found = out_of_fold_scores(train, folds_of(train.rows, folds), fit, seed)
        fields, chance = found[:, :-1], found[:, -1]
        for bound in BOUNDS:
            fields[:, 0] *= chance <= bound
            if fields[~train.attack, 0].mean() <= self.false_alarms:
                break
        return Profile.of(train.values[~train.attack], *columns, bound), fields

    def train_first_stage(self, train: Sample, seed: int) -> Scorer:
        profile = self.first_stage(train, seed)[0]
        return lambda values: profile.fields(np.asarray(values, np.float64))[:, 0]

    def train(self, train: Sample, seed: int) -> TwoStage:
        profile, fields = self.first_stage(train, seed)
        values = np.hstack([train.values[:, profile.attributes], fields])
        second = LEARNERS["logitboost"].fit(Sample.of(values, train.attack), seed)
        return TwoStage(profile, second.forest or Forest.constant())


def folds_by_kind(train: Sample, kinds: pd.Series, rng: np.random.Generator) -> SubsetNumbers:
    """Identical rows share a fold. So does a kind of attack, if that leaves enough to train on."""
    group, side = duplicate_groups(train.hashes, train.attack.astype(np.int16))
    folds = stratified_folds(side, FOLDS, rng)[group]
    sizes = kinds[train.attack].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    for at, (kind, size) in enumerate(sizes.items()):
        if sizes.sum() - size >= FEWEST_ROWS:
            folds[kinds == kind] = at % FOLDS
    return folds


def held_out_detection(
    fit: Fit, train: Sample, kinds: pd.Series, folds: SubsetNumbers, false_alarms: float, seed: int
) -> tuple[Threshold, float]:
    """Out of fold: the threshold for these false alarms, and the kinds' mean detection rate."""
    scores = out_of_fold_scores(train, folds_of(train.rows, folds), fit, seed)
    threshold = Threshold.at(false_alarms, scores[~train.attack], "normal rows, each out of fold")
    caught = pd.Series(scores > threshold.value, kinds.index)[train.attack].groupby(kinds)
    return threshold, np.average(caught.mean(), weights=caught.size().clip(upper=FULL_WEIGHT))
