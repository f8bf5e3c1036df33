"""UIAD's first stage: a profile of normal traffic.

The paper's equations are missing from its text. These are rebuilt from its prose.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FEWEST_ROWS = 30
"""A sender with fewer normal rows is measured against all senders together."""


@dataclass(frozen=True, eq=False)
class Profile:
    attributes: NDArray[np.intp]
    values: NDArray[np.float64]
    """Each attribute's distinct values in normal traffic, sorted, one attribute after another."""
    distinct: NDArray[np.intp]
    scores: NDArray[np.float64]
    """Each attribute's normal score: its share of the sum of log(rows / distinct values), in %."""
    size: int | None
    sender: int | None
    senders: NDArray[np.float64]
    moments: NDArray[np.float64]
    """The size's mean and variance for each sender, and last for all of them."""
    bound: float

    @classmethod
    def of(
        cls,
        normal: NDArray[np.floating],
        attributes: Sequence[int],
        size: int | None,
        sender: int | None,
        bound: float = 1,
    ) -> "Profile":
        known = [np.unique(normal[:, at]) for at in attributes]
        distinct = np.array([len(values) for values in known])
        logs = np.log(len(normal) / distinct)
        sizes = pd.Series(normal[:, size or 0])
        senders = sizes.groupby(normal[:, sender or 0]).agg(["mean", "var", "size"])
        senders = senders[(senders["size"] >= FEWEST_ROWS) & (sender is not None)]
        return cls(
            np.array(attributes),
            np.concatenate(known),
            distinct,
            100 * logs / (logs.sum() or 1),
            size,
            sender,
            senders.index.to_numpy(),
            np.nan_to_num(np.vstack([senders[["mean", "var"]], [sizes.mean(), sizes.var()]])),
            bound,
        )

    def fields(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """Rows x 3: the verdict, the distance from the passive to the active scores, and their sum.

        An attribute's passive score is its normal score. So is its active score if the profile has
        the row's value, and else that is 0.
        """
        known = np.split(self.values, np.cumsum(self.distinct)[:-1])
        lost = np.zeros((2, len(rows)))
        for at, seen, score in zip(self.attributes, known, self.scores, strict=True):
            new = seen.take(np.searchsorted(seen, rows[:, at]), mode="clip") != rows[:, at]
            lost += np.outer([score**2, score], new)
        flagged = (lost[0] > 0) & (self.chebyshev(rows) <= self.bound)
        return np.column_stack([flagged, np.sqrt(lost[0]), self.scores.sum() - lost[1]])

    def chebyshev(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """variance / (size - mean)^2, which bounds the chance of a size so far from the mean."""
        if self.size is None:
            return np.zeros(len(rows))
        senders = np.full(len(rows), -1)
        if self.sender is not None:
            senders = pd.Index(self.senders).get_indexer(rows[:, self.sender])
        mean, variance = self.moments[senders].T
        squared = (rows[:, self.size] - mean) ** 2
        return np.divide(variance, squared, out=np.ones(len(rows)), where=squared > variance)
