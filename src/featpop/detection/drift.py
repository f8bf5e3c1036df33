"""How far new rows lie from those that a detector was trained on.

A file with more attacks, or none, has not drifted. So its histograms are set against the mixture
of the training labels' histograms that fits them best.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

FAR = 0.2
"""The share of rows that would have to move to another bin, beyond sampling noise."""

DECILES = np.linspace(0, 1, 11)


@dataclass(frozen=True, eq=False)
class Reference:
    edges: NDArray[np.float32]
    """Features x deciles. A value on an edge has a bin of its own, which suits categories too."""
    counts: NDArray[np.int64]
    """Labels x features x bins."""
    usual: NDArray[np.float32] | None = None
    """Features x the normal rows' quantiles from 5% to 95%. Detectors before format 3 have none."""

    @classmethod
    def of(
        cls, values: NDArray[np.floating], labels: ArrayLike, normal: NDArray[np.floating]
    ) -> "Reference":
        """`normal` are the rows that count as usual."""
        edges = np.quantile(values, DECILES, axis=0, method="lower").T.astype(np.float32)
        names, label = np.unique(labels, return_inverse=True)
        counts = np.array([_counts(edges, values[label == at]) for at in range(len(names))])
        usual = np.quantile(normal, np.linspace(0.05, 0.95, 19), axis=0, method="lower")
        return cls(edges, counts, usual.T.astype(np.float32))

    def count(self, values: NDArray[np.floating]) -> NDArray[np.int64]:
        return _counts(self.edges, values)

    def far(self, counts: NDArray[np.int64]) -> dict[int, float]:
        """The features that lie far off, farthest first, by total variation distance."""
        from scipy.optimize import nnls  # slow to import, and training has no use for it

        rows, trained = counts[0].sum(), self.counts[:, 0].sum(axis=1)
        if not rows:
            return {}
        shares = self.counts / trained[:, None, None]
        weights = nnls(shares.reshape(len(shares), -1).T, counts.ravel() / rows)[0] + 1e-9
        weights /= weights.sum()
        expected = np.tensordot(weights, shares, 1)
        distance = np.abs(counts / rows - expected).sum(axis=1) / 2
        # A bound on the mean distance between two samples of one distribution.
        noise = np.sqrt(expected * (1 / rows + (weights**2 / trained).sum())).sum(axis=1) / 2
        order = np.argsort(-distance, kind="stable").tolist()
        return {at: distance[at] for at in order if distance[at] > FAR + noise[at]}


def _counts(edges: NDArray[np.float32], values: NDArray[np.floating]) -> NDArray[np.int64]:
    bins = [
        np.searchsorted(deciles, column, "left") + np.searchsorted(deciles, column, "right")
        for deciles, column in zip(edges, values.T.astype(np.float32), strict=True)
    ]
    return np.array([np.bincount(rows, minlength=2 * edges.shape[1] + 1) for rows in bins])
