"""Ranking metrics from counts, so that millions of normal rows' scores are never kept or sorted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.evaluation.confusion import Confusion
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.trees import kernel

FALSE_ALARM_RATES = {"recall_1pct": 0.01, "recall_01pct": 0.001}
CURVES = {"roc": np.logspace(-4, 0, 41), "precision_recall": np.arange(1, 51) / 50}
"""The rates of false alarms, and the recalls, at which folds' curves are averaged."""


@dataclass(frozen=True)
class Curve:
    """Rows at and above each distinct attack score and the cut, highest score first."""

    scores: NDArray[np.float64]
    attacks_at: NDArray[np.int64]
    normals_at: NDArray[np.int64]
    normals_above: NDArray[np.int64]
    normals: int
    cut: float
    """A score above it is an alarm."""

    @property
    def attacks(self) -> int:
        return int(self.attacks_at.sum())

    def auc(self) -> float:
        """Mann-Whitney: the share of attack-normal pairs in the right order, ties as half."""
        wrong = self.attacks_at @ (self.normals_above + self.normals_at / 2)
        return 1 - self._share(wrong, self.attacks * self.normals)

    def auprc(self) -> float:
        """Average precision, as scikit-learn defines it."""
        found = np.cumsum(self.attacks_at)
        flagged = np.maximum(found + self.normals_above + self.normals_at, 1)
        return self._share(self.attacks_at @ (found / flagged), self.attacks)

    def recall(self, false_alarms: Any) -> Any:
        """The ROC curve's height at this rate, or at each of these.

        Where rows with one score straddle the rate, the share of them that it allows is flagged.
        """
        if not (self.attacks and self.normals):
            return np.nan * false_alarms
        allowed, found = np.multiply(false_alarms, self.normals), np.cumsum(self.attacks_at)
        whole = np.searchsorted(self.normals_above + self.normals_at, allowed + 1e-9, "right")
        tied = np.minimum(whole, len(found) - 1)
        part = (allowed - self.normals_above[tied]) / np.maximum(self.normals_at[tied], 1)
        in_part = self.attacks_at[tied] * np.clip(part, 0, 1) * (whole == tied)
        return (np.append(0, found)[whole] + in_part) / self.attacks

    def precision(self, recalls: NDArray[np.float64]) -> NDArray[np.float64]:
        """At the highest threshold that reaches each of these recalls, which are above 0."""
        if not (self.attacks and self.normals):
            return np.nan * recalls
        found = np.cumsum(self.attacks_at)
        at = np.searchsorted(found, recalls * self.attacks - 1e-9)
        return (found / np.maximum(found + self.normals_above + self.normals_at, 1))[at]

    def confusion(self) -> Confusion:
        """Of the model's own verdicts."""
        at = int(np.count_nonzero(self.scores > self.cut))
        caught, alarms = int(self.attacks_at[:at].sum()), int(self.normals_above[at])
        return Confusion(caught, self.attacks - caught, alarms, self.normals - alarms)

    def metrics(self) -> dict[str, float]:
        recalls = {name: float(self.recall(rate)) for name, rate in FALSE_ALARM_RATES.items()}
        return {"auc": self.auc(), "auprc": self.auprc()} | recalls

    def _share(self, part: Any, whole: int) -> float:
        return float(part / whole) if self.attacks and self.normals else np.nan


class Tally:
    """Counts normal rows between and at the attack rows' scores, for a few groups of rows apart."""

    def __init__(
        self,
        attack_scores: NDArray[np.float64],
        attack_groups: NDArray[np.int8],
        groups: int = 1,
        cut: float = DEFAULT_THRESHOLD,
    ) -> None:
        self._cut = cut
        self._levels, level = np.unique(
            np.append(attack_scores, [cut, np.inf]), return_inverse=True
        )
        edges = np.append(-np.inf, np.arange(1, kernel.GUIDE + 1) / kernel.GUIDE)
        self._guide = np.searchsorted(self._levels, edges).astype(np.uint32)
        self._attacks = np.zeros((groups, len(self._levels) - 1), np.int32)
        np.add.at(self._attacks, (attack_groups, level[:-2]), 1)
        self._normals = np.zeros((groups, 2 * len(self._levels)), np.int32)

    @property
    def nbytes(self) -> int:
        return self._levels.nbytes + self._attacks.nbytes + self._normals.nbytes

    def add(
        self,
        scores: NDArray[np.float64],
        groups: NDArray[np.int8],
        which: NDArray[np.uint32] | None = None,
    ) -> None:
        """Count normal rows, but none with a negative group. Row i scores `scores[which[i]]`."""
        which = np.arange(len(scores), dtype=np.uint32) if which is None else which
        kernel.count(scores, which, groups, self._levels, self._guide, self._normals)

    def curve(self, groups: Sequence[int] | slice = slice(None)) -> Curve:
        normals = self._normals[groups].sum(axis=0, dtype=np.int64)[-2::-1]
        return Curve(
            scores=self._levels[-2::-1],
            attacks_at=self._attacks[groups].sum(axis=0, dtype=np.int64)[::-1],
            normals_at=normals[1::2],
            normals_above=np.cumsum(normals)[:-1:2],
            normals=int(normals.sum()),
            cut=self._cut,
        )


def curve_of(
    scores: NDArray[np.float64], attack: NDArray[np.bool_], cut: float = DEFAULT_THRESHOLD
) -> Curve:
    """The curve of scores that are all at hand."""
    tally = Tally(scores[attack], np.zeros(attack.sum(), np.int8), cut=cut)
    tally.add(scores, -attack.astype(np.int8))
    return tally.curve()
