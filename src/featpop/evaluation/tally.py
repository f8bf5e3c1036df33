"""Compute AUC and related metrics from counts, without keeping or sorting normal rows' scores.

These metrics depend only on how many normal rows score above, and equal to, each attack row. A
*level* is therefore one of the distinct scores of the attack rows, or the model's threshold. A
`Tally` counts the normal rows at and between the levels, and its `Curve` gives the metrics.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.evaluation.confusion import Confusion
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.trees import kernel

FALSE_ALARM_RATES = {"recall_1pct": 0.01, "recall_01pct": 0.001}
"""The false-alarm rates at which recall is reported, by the name of the resulting metric."""
CURVES = {"roc": np.logspace(-4, 0, 41), "precision_recall": np.arange(1, 51) / 50}
"""The points at which folds' curves are averaged: false-alarm rates for ROC, and else recalls."""

PeerClasses = NDArray[np.int8]
"""A small number for each row or stratum, such as one that stands for "on the attack's port".

A tally counts each class separately, so that metrics can be computed on some classes alone.
"""
N_PEER_CLASSES = 4
"""A row may be on the attack's port, in the attack's file, both, or neither."""
NOT_COUNTED = -1
"""The peer class of a row that a tally is to skip."""


@dataclass(frozen=True)
class Curve:
    """The numbers of test rows at each level, highest level first, and the metrics that follow.

    AUC, AUPRC, recall and precision are NaN unless there are both attack rows and normal rows.
    """

    scores: NDArray[np.float64]
    """The levels, in descending order."""
    attacks_at: NDArray[np.int64]
    """The number of attack rows whose score equals each level."""
    normals_at: NDArray[np.int64]
    """The number of normal rows whose score equals each level."""
    normals_above: NDArray[np.int64]
    """The number of normal rows whose score exceeds each level."""
    normals: int
    """The total number of normal rows."""
    threshold: float
    """The score above which the model flags a row."""

    @property
    def attacks(self) -> int:
        """The total number of attack rows."""
        return int(self.attacks_at.sum())

    @property
    def _has_both_classes(self) -> bool:
        return bool(self.attacks and self.normals)

    def auc(self) -> float:
        """Return the share of attack-normal pairs in which the attack row has the higher score.

        A tie counts as half, as in the Mann-Whitney statistic.
        """
        if not self._has_both_classes:
            return np.nan
        misordered_pairs = self.attacks_at @ (self.normals_above + self.normals_at / 2)
        return 1 - float(misordered_pairs / (self.attacks * self.normals))

    def auprc(self) -> float:
        """Return the average precision, as scikit-learn defines it."""
        if not self._has_both_classes:
            return np.nan
        return float(self.attacks_at @ self._precision_by_level() / self.attacks)

    def recall(self, false_alarms: Any) -> Any:
        """Return the height of the ROC curve at a false-alarm rate, or at each of an array of them.

        If flagging all rows at some level would exceed the rate, only the share of those rows that
        the rate allows is flagged.
        """
        if not self._has_both_classes:
            return np.nan * false_alarms
        allowed_alarms = np.multiply(false_alarms, self.normals)
        alarms_by_level = self.normals_above + self.normals_at
        n_whole_levels = np.searchsorted(alarms_by_level, allowed_alarms + 1e-9, "right")
        caught_in_whole_levels = np.append(0, np.cumsum(self.attacks_at))[n_whole_levels]

        # The next level, if there is one, gets the false alarms that are left over.
        next_level = np.minimum(n_whole_levels, len(self.scores) - 1)
        has_next_level = n_whole_levels == next_level
        alarms_left = allowed_alarms - self.normals_above[next_level]
        flagged_share = np.clip(alarms_left / np.maximum(self.normals_at[next_level], 1), 0, 1)
        caught_in_next = np.where(has_next_level, self.attacks_at[next_level] * flagged_share, 0)
        return (caught_in_whole_levels + caught_in_next) / self.attacks

    def precision(self, recalls: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the precision at the highest level that reaches each recall, which must be > 0."""
        if not self._has_both_classes:
            return np.nan * recalls
        levels = np.searchsorted(np.cumsum(self.attacks_at), recalls * self.attacks - 1e-9)
        return self._precision_by_level()[levels]

    def _precision_by_level(self) -> NDArray[np.float64]:
        """Return the precision of flagging all rows at or above each level."""
        caught = np.cumsum(self.attacks_at)
        flagged = caught + self.normals_above + self.normals_at
        return caught / np.maximum(flagged, 1)

    def confusion(self) -> Confusion:
        """Return the confusion matrix of flagging the rows that score above `threshold`."""
        threshold_level = int(np.count_nonzero(self.scores > self.threshold))
        caught = int(self.attacks_at[:threshold_level].sum())
        alarms = int(self.normals_above[threshold_level])
        return Confusion(tp=caught, fn=self.attacks - caught, fp=alarms, tn=self.normals - alarms)

    def metrics(self) -> dict[str, float]:
        """Return `auc`, `auprc`, and the recall at each of `FALSE_ALARM_RATES`, by name."""
        recalls = {name: float(self.recall(rate)) for name, rate in FALSE_ALARM_RATES.items()}
        return {"auc": self.auc(), "auprc": self.auprc()} | recalls


class Tally:
    """Counts normal rows at and between the attack rows' scores, separately for each peer class.

    Create a tally from all attack rows, `add` the normal rows in any number of batches, and then
    take its `curve`.

    Parameters
    ----------
    attack_scores : ndarray of float
        The score of each attack row.
    attack_classes : ndarray of int8
        The peer class of each attack row, from 0 to `n_classes - 1`.
    n_classes : int, default=1
        The number of peer classes.
    threshold : float, default=0.5
        The score above which the model flags a row.
    """

    def __init__(
        self,
        attack_scores: NDArray[np.float64],
        attack_classes: PeerClasses,
        n_classes: int = 1,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> None:
        self._threshold = threshold
        # The levels ascend here, and end with an infinite one that `kernel.count_scores` needs.
        self._levels, level_indices = np.unique(
            np.append(attack_scores, [threshold, np.inf]), return_inverse=True
        )
        guide_scores = np.append(-np.inf, np.arange(1, kernel.GUIDE_SIZE + 1) / kernel.GUIDE_SIZE)
        self._guide = np.searchsorted(self._levels, guide_scores).astype(np.uint32)
        self._attack_counts = np.zeros((n_classes, len(self._levels) - 1), np.int32)
        np.add.at(self._attack_counts, (attack_classes, level_indices[:-2]), 1)
        # Each level has two bins: one for the scores just below it, and one for equal scores.
        self._normal_counts = np.zeros((n_classes, 2 * len(self._levels)), np.int32)

    @property
    def nbytes(self) -> int:
        """The memory that the tally's levels and counts take."""
        return self._levels.nbytes + self._attack_counts.nbytes + self._normal_counts.nbytes

    def add(
        self,
        scores: NDArray[np.float64],
        peer_classes: PeerClasses,
        score_indices: NDArray[np.uint32] | None = None,
    ) -> None:
        """Count a batch of normal rows, skipping those whose peer class is negative.

        The score of row i is `scores[score_indices[i]]`, or `scores[i]` without `score_indices`.
        """
        if score_indices is None:
            score_indices = np.arange(len(scores), dtype=np.uint32)
        kernel.count_scores(
            scores, score_indices, peer_classes, self._levels, self._guide, self._normal_counts
        )

    def curve(self, peer_classes: Sequence[int] | slice = slice(None)) -> Curve:
        """Return the curve of the attack and normal rows in these peer classes, by default all."""
        # Reversed, and without the infinite level, the bins alternate between "above" and "at".
        normal_bins = self._normal_counts[peer_classes].sum(axis=0, dtype=np.int64)[-2::-1]
        return Curve(
            scores=self._levels[-2::-1],
            attacks_at=self._attack_counts[peer_classes].sum(axis=0, dtype=np.int64)[::-1],
            normals_at=normal_bins[1::2],
            normals_above=np.cumsum(normal_bins)[:-1:2],
            normals=int(normal_bins.sum()),
            threshold=self._threshold,
        )


def curve_of(
    scores: NDArray[np.float64], attack: NDArray[np.bool_], threshold: float = DEFAULT_THRESHOLD
) -> Curve:
    """Return the curve of rows whose scores are all in memory. `attack` marks the attack rows."""
    tally = Tally(scores[attack], np.zeros(attack.sum(), np.int8), threshold=threshold)
    # This puts the normal rows in class 0, and skips the attack rows.
    tally.add(scores, NOT_COUNTED * attack.astype(np.int8))
    return tally.curve()
