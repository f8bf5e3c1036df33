"""UIAD's first stage: a profile of normal traffic.

The paper's equations are missing from its text, so those here are rebuilt from its prose. As in the
paper, an *attribute* is a column whose values the profile records.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MIN_SENDER_ROWS = 30
"""A sender with fewer normal rows is measured against all senders together."""


@dataclass(frozen=True, eq=False)
class Profile:
    """The values that normal traffic has in some columns, and the usual size of its rows."""

    attributes: NDArray[np.intp]
    """The column index of each attribute."""
    values: NDArray[np.float64]
    """Each attribute's distinct values in normal traffic, sorted, one attribute after another."""
    distinct: NDArray[np.intp]
    """The number of distinct values of each attribute."""
    scores: NDArray[np.float64]
    """Each attribute's normal score: its share of the sum of log(rows / distinct values), in %."""
    size: int | None
    """The index of the column of sizes, or None if sizes are not tested."""
    sender: int | None
    """The index of the column of senders, or None if all rows are measured together."""
    senders: NDArray[np.float64]
    """The senders that have at least `MIN_SENDER_ROWS` normal rows, in ascending order."""
    moments: NDArray[np.float64]
    """A row with the size's mean and variance for each of `senders`, and a last for all rows."""
    bound: float
    """A size is unlikely if `chebyshev` gives it at most this probability."""

    @classmethod
    def of(
        cls,
        normal: NDArray[np.floating],
        attributes: Sequence[int],
        size: int | None,
        sender: int | None,
        bound: float = 1,
    ) -> "Profile":
        """Build the profile of the rows `normal`. The other arguments become its fields."""
        import pandas as pd  # Every detector imports this module, and few of them need pandas.

        values_by_attribute = [np.unique(normal[:, column]) for column in attributes]
        distinct = np.array([len(values) for values in values_by_attribute])
        log_ratios = np.log(len(normal) / distinct)

        # Column 0 stands in for an absent column. What it gives is never used for a verdict.
        sizes = pd.Series(normal[:, size or 0])
        by_sender = sizes.groupby(normal[:, sender or 0]).agg(["mean", "var", "size"])
        has_enough_rows = (by_sender["size"] >= MIN_SENDER_ROWS) & (sender is not None)
        by_sender = by_sender[has_enough_rows]
        moments = np.vstack([by_sender[["mean", "var"]], [sizes.mean(), sizes.var()]])
        return cls(
            attributes=np.array(attributes),
            values=np.concatenate(values_by_attribute),
            distinct=distinct,
            scores=100 * log_ratios / (log_ratios.sum() or 1),
            size=size,
            sender=sender,
            senders=by_sender.index.to_numpy(),
            moments=np.nan_to_num(moments),
            bound=bound,
        )

    def fields(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """Compare rows with the profile, and return three numbers for each, as rows x 3.

        An attribute's *passive score* is its normal score. Its *active score* in a row is the same
        if the profile has the row's value, and is 0 otherwise. The three columns are:

        0. The verdict. It is 1 if the distance below is above 0 and the row's size is unlikely, and
           0 otherwise.
        1. The Euclidean distance between the passive scores and the row's active scores.
        2. The sum of the row's active scores.
        """
        values_by_attribute = np.split(self.values, np.cumsum(self.distinct)[:-1])
        squared_distance = np.zeros(len(rows))
        lost_score = np.zeros(len(rows))
        for column, normal_values, score in zip(
            self.attributes, values_by_attribute, self.scores, strict=True
        ):
            positions = np.searchsorted(normal_values, rows[:, column])
            is_new = normal_values.take(positions, mode="clip") != rows[:, column]
            squared_distance += score**2 * is_new
            lost_score += score * is_new
        flagged = (squared_distance > 0) & (self.chebyshev(rows) <= self.bound)
        return np.column_stack([flagged, np.sqrt(squared_distance), self.scores.sum() - lost_score])

    def chebyshev(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return, for each row, Chebyshev's bound on the chance of a size so far from the mean.

        The bound is variance / (size - mean)^2, but at most 1. Without a column of sizes it is 0,
        so that every size counts as unlikely.
        """
        if self.size is None:
            return np.zeros(len(rows))
        # The index -1 stands for an unknown sender, and selects the moments of all rows.
        sender_indices = np.full(len(rows), -1)
        if self.sender is not None:
            is_known = np.isin(rows[:, self.sender], self.senders)
            sender_indices[is_known] = np.searchsorted(self.senders, rows[is_known, self.sender])
        mean, variance = self.moments[sender_indices].T
        squared_deviation = (rows[:, self.size] - mean) ** 2
        return np.divide(
            variance, squared_deviation, out=np.ones(len(rows)), where=squared_deviation > variance
        )
