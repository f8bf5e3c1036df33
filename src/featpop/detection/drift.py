"""Measure drift: how far new rows lie from those that a detector was trained on.

A file that merely has more attacks than training had, or none, has not drifted. Its histograms are
therefore compared with the mixture of the training labels' histograms that fits them best.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

DRIFT_SHARE = 0.2
"""A feature has drifted if more than this share of rows, plus sampling noise, must change bins."""

ROUNDING_ERROR = 1e-10

DECILES = np.linspace(0, 1, 11)
USUAL_QUANTILES = np.linspace(0.05, 0.95, 19)
"""The quantiles of the normal rows that an explanation treats as the usual values."""


@dataclass(frozen=True, eq=False)
class Reference:
    """The distribution of each feature in a detector's training rows."""

    edges: NDArray[np.float32]
    """The edges of the bins, which are the training deciles, as features x deciles.

    A value that lies on an edge has a bin of its own, so the bins suit categories too.
    """
    counts: NDArray[np.int64]
    """The number of training rows in each bin, as labels x features x bins."""
    usual: NDArray[np.float32] | None = None
    """The normal rows' `USUAL_QUANTILES`, as features x quantiles. None before format 3."""

    @classmethod
    def of(
        cls, values: NDArray[np.floating], labels: ArrayLike, normal: NDArray[np.floating]
    ) -> "Reference":
        """Return the reference for these training rows and their labels.

        `normal` holds the rows whose values count as usual.
        """
        edges = np.quantile(values, DECILES, axis=0, method="lower").T.astype(np.float32)
        distinct_labels, label_codes = np.unique(labels, return_inverse=True)
        counts = [
            _histograms(edges, values[label_codes == code]) for code in range(len(distinct_labels))
        ]
        usual = np.quantile(normal, USUAL_QUANTILES, axis=0, method="lower")
        return cls(edges, np.array(counts), usual.T.astype(np.float32))

    def count(self, values: NDArray[np.floating]) -> NDArray[np.int64]:
        """Return how many of these rows fall into each bin, as features x bins."""
        return _histograms(self.edges, values)

    def including(self, counts: NDArray[np.int64]) -> "Reference":
        """Return a reference from which rows with these histograms have not drifted either."""
        return replace(self, counts=np.concatenate([self.counts, counts[None]]))

    def drifted_columns(self, counts: NDArray[np.int64]) -> dict[int, float]:
        """Return the distance of each drifted feature by its column index, the largest first.

        `counts` holds the histograms of the new rows, as `count` returns them. The distance is the
        total variation distance: the share of rows that would have to move to another bin.
        """
        n_rows = counts[0].sum()
        if not n_rows:
            return {}
        rows_per_label = self.counts[:, 0].sum(axis=1)
        label_shares = self.counts / rows_per_label[:, None, None]

        one_column_per_label = label_shares.reshape(len(label_shares), -1).T
        # The small addend keeps the sum of the weights above zero.
        label_weights = _best_weights(one_column_per_label, counts.ravel() / n_rows) + 1e-9
        label_weights /= label_weights.sum()
        expected_shares = np.tensordot(label_weights, label_shares, 1)
        distances = np.abs(counts / n_rows - expected_shares).sum(axis=1) / 2

        # The noise is a bound on the mean distance between two samples of one distribution.
        variance_factor = 1 / n_rows + (label_weights**2 / rows_per_label).sum()
        noise = np.sqrt(expected_shares * variance_factor).sum(axis=1) / 2
        return {
            column: distances[column]
            for column in np.argsort(-distances, kind="stable").tolist()
            if distances[column] > DRIFT_SHARE + noise[column]
        }


def _histograms(edges: NDArray[np.float32], values: NDArray[np.floating]) -> NDArray[np.int64]:
    """Return the number of rows in each bin, as features x bins."""
    n_bins = 2 * edges.shape[1] + 1
    histograms = []
    for deciles, column in zip(edges, values.T.astype(np.float32), strict=True):
        # The two searches differ only for a value on an edge, which thus gets a bin of its own.
        bins = np.searchsorted(deciles, column, "left") + np.searchsorted(deciles, column, "right")
        histograms.append(np.bincount(bins, minlength=n_bins))
    return np.array(histograms)


def _best_weights(columns: NDArray[np.float64], target: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the weights, none negative, whose sum of the columns lies nearest to the target.

    SciPy solves this, but takes longer to import than a small file takes to judge. So ordinary
    least squares is tried first, without the columns to which it gives a negative weight. That is
    the solution if none of the omitted columns would bring the sum any nearer.
    """
    weights: NDArray[Any] = np.linalg.lstsq(columns, target)[0]
    is_used = np.ones(len(weights), bool)
    while weights.min() < 0:
        is_used[weights.argmin()] = False
        weights[:] = 0
        weights[is_used] = np.linalg.lstsq(columns[:, is_used], target)[0]
    gains = columns.T @ (target - columns @ weights)
    if gains.max() < ROUNDING_ERROR:
        return weights
    from scipy.optimize import nnls

    return nnls(columns, target)[0]
