"""A detector: all that it takes to give a new row its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Scorer, Scores
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.samples import NORMAL, fill_missing
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier
from featpop.detection.rules.rule import Rule

FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Threshold:
    """A score above the value is an alarm."""

    value: float
    basis: str
    rate: float | None = field(default=None, compare=False)
    """Of the false alarms that it was set for, if any."""

    @classmethod
    def at(cls, false_alarms: float, scores: Scores, rows: str) -> "Threshold":
        """The conformal quantile: a new normal row exceeds it with at most this probability.

        `scores` are of normal rows that the model never saw. With too few, the rate is 1/(n + 1).
        """
        rate = max(false_alarms, 1 / (len(scores) + 1))
        above = math.floor(rate * (len(scores) + 1) + 1e-9)
        basis = f"set for {100 * rate:.3g}% false alarms on {len(scores):,} {rows}"
        return cls(float(np.sort(scores)[-above]), basis, rate)


@dataclass(frozen=True, eq=False)
class Detector:
    read_settings: ReadSettings
    preparation: Preparation
    fill: FeatureValues
    """What stands in for a missing cell."""
    engine: Scorer
    threshold: Threshold
    reference: Reference
    classifier: AttackClassifier | None = None
    averages_unseen: bool = True
    """Whether a category that training never saw scores as the mean over the training rows' ones.

    Otherwise the engine gets its code, which trees take for the alphabetically last category.
    """
    rule: Rule | None = None
    header: Sequence[str] = ()
    """The first training file's column names, for the rule's SQL and for a pipe without any."""
    false_alerts: str = ""
    """How many `--alerts` raised on held-out normal traffic, as a sentence."""

    def __call__(self, values: FeatureValues) -> Scores:
        """Each row's score."""
        values = fill_missing(values, self.fill)
        scores, unseen = self.engine(values), self.preparation.unseen(values)
        if self.averages_unseen and (rows := unseen.any(axis=1)).any():
            # Put each training decile's code in place of the unseen ones, and average the scores.
            stand_ins = (
                np.where(unseen[rows], codes, values[rows]) for codes in self.reference.edges.T
            )
            scores[rows] = np.mean([self.engine(known) for known in stand_ins], axis=0)
        return scores

    def far(self, counts: NDArray[np.int64]) -> dict[str, float]:
        """The features that have drifted from training, by the counts of `Reference.count`."""
        return {
            self.preparation.names[at]: share for at, share in self.reference.far(counts).items()
        }

    def judge(self, values: FeatureValues) -> tuple[Scores, NDArray[np.object_]]:
        """Each row's score, and `normal`, the attack's type or, where that is unknown, ""."""
        scores = self(values)
        flagged, types = scores > self.threshold.value, np.empty(len(values), object)
        types.fill(NORMAL)  # np.full would copy the text for each row
        types[flagged] = (
            self.classifier(fill_missing(values[flagged], self.fill)) if self.classifier else ""
        )
        return scores, types
