"""Train the two stages, and choose their settings on training rows alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.folds import deal, twin_groups
from featpop.data.sample import Sample
from featpop.detection.detector import Threshold
from featpop.detection.engines import TwoStage, Values
from featpop.detection.logitboost import LogitBoost
from featpop.detection.profile import Profile
from featpop.progress import progress
from featpop.seeds import generator
from featpop.studies.uiad.traffic import FEWEST_ROWS, FOLDS, SENDER

Scores = Callable[[Values], NDArray[np.float64]]

BOUNDS = (1.0, 0.5, 0.25, 0.1, 0.05, 0.01, 0.001)

FULL_WEIGHT = 30
"""In choosing settings, a kind of attack with fewer rows than this counts for less."""


@dataclass(frozen=True)
class Design:
    features: Sequence[str]
    size: str | None
    false_alarms: float
    seed: int

    @property
    def columns(self) -> list[str]:
        return [*self.features, *filter(None, [self.size]), SENDER]

    def first_stage(self, train: Sample) -> tuple[Profile, NDArray[np.float64]]:
        """The profile, and each training row's fields by a profile that was built without it.

        Its bound is the highest at which those fields keep to the false alarms.
        """
        at = {name: column for column, name in enumerate(train.features.tolist())}
        columns = [at[name] for name in self.features], at.get(self.size), at.get(SENDER)
        folds = deal(train.attack.astype(np.int8), FOLDS, generator(self.seed, "profile"))
        fields, chance = np.empty((len(folds), 3)), np.empty(len(folds))
        for own in (folds == fold for fold in range(FOLDS)):
            profile, rows = (
                Profile.of(train.values[~own & ~train.attack], *columns),
                train.values[own],
            )
            fields[own], chance[own] = profile.fields(rows), profile.chebyshev(rows)
        for bound in BOUNDS:
            fields[:, 0] *= chance <= bound
            if fields[~train.attack, 0].mean() <= self.false_alarms:
                break
        return Profile.of(train.values[~train.attack], *columns, bound), fields

    def train_first_stage(self, train: Sample) -> Scores:
        profile = self.first_stage(train)[0]
        return lambda values: profile.fields(np.asarray(values, np.float64))[:, 0]

    def train(self, train: Sample) -> TwoStage:
        profile, fields = self.first_stage(train)
        values = np.hstack([train.values[:, profile.attributes], fields])
        return TwoStage(
            profile, LogitBoost(random_state=self.seed).fit(values, train.attack).engine_
        )


def folds_by_kind(train: Sample, kinds: pd.Series, rng: np.random.Generator) -> NDArray[np.int8]:
    """Identical rows share a fold. So does a kind of attack, if that leaves enough to train on."""
    group, side = twin_groups(train.twins, train.attack.astype(np.int16))
    folds = deal(side, FOLDS, rng)[group]
    sizes = kinds[train.attack].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    for at, (kind, size) in enumerate(sizes.items()):
        if sizes.sum() - size >= FEWEST_ROWS:
            folds[kinds == kind] = at % FOLDS
    return folds


def rehearse(
    fit: Callable[[Sample], Scores],
    train: Sample,
    kinds: pd.Series,
    folds: NDArray[np.int8],
    false_alarms: float,
) -> tuple[Threshold, float]:
    """Out of fold: the threshold for these false alarms, and the kinds' mean detection rate."""
    scores = np.empty(len(folds))
    for fold in progress("holding out attacks", np.unique(folds)):
        scores[folds == fold] = fit(train[folds != fold])(train.values[folds == fold])
    threshold = Threshold.at(false_alarms, scores[~train.attack], "normal rows, each out of fold")
    caught = pd.Series(scores > threshold.value, kinds.index)[train.attack].groupby(kinds)
    return threshold, np.average(caught.mean(), weights=caught.size().clip(upper=FULL_WEIGHT))
