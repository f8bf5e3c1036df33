"""Set the score above which a model flags a row, so that it has a chosen false-alarm rate."""

import math
from dataclasses import dataclass, field

import numpy as np

from featpop.arrays import Scores

FALSE_ALARMS = 0.01
"""The false-alarm rate that applies where no other is asked for."""


@dataclass(frozen=True)
class Threshold:
    """The score above which a detector flags a row.

    Parameters
    ----------
    value : float
        A row is flagged if its score is strictly greater than this.
    basis : str
        A phrase that tells the user how the value was chosen. It completes the sentence
        "The threshold is 0.5, ...".
    rate : float, optional
        The false-alarm rate that the value was set for, if any. It is ignored when two thresholds
        are compared.

    Examples
    --------
    >>> threshold = Threshold.at(0.1, np.arange(99) / 100, "normal rows")
    >>> threshold.value, threshold.basis
    (0.89, 'set for 10% false alarms on 99 normal rows')
    """

    value: float
    basis: str
    rate: float | None = field(default=None, compare=False)

    @classmethod
    def at(
        cls, false_alarms: float, scores: Scores, rows_description: str, n_rankings: int = 1
    ) -> "Threshold":
        """Return the threshold for a false-alarm rate, as the conformal quantile of some scores.

        A new normal row exceeds it with a probability of at most that rate.

        Parameters
        ----------
        false_alarms : float
            The wanted false-alarm rate. With n scores, no rate below 1 / (n + 1) can be
            guaranteed, so a lower one is raised to that.
        scores : ndarray of shape (n,)
            The scores of the calibration set: normal rows that the model never saw.
        rows_description : str
            A plural noun phrase for those rows, with which `basis` ends.
        n_rankings : int, default=1
            The number of separate parts within which the scores rank these same rows. A new row
            can outrank the known ones in each part, so each uses up 1 / (n + 1) of the rate.

        Returns
        -------
        Threshold
            Its value is one of the scores, and its `rate` is the rate that is guaranteed.
        """
        rate = max(false_alarms, n_rankings / (len(scores) + 1))
        # The small addend keeps a rounding error from taking a whole number down by one.
        rank_from_top = math.floor(rate * (len(scores) + 1) + 1e-9) - (n_rankings - 1)
        basis = f"set for {100 * rate:.3g}% false alarms on {len(scores):,} {rows_description}"
        return cls(float(np.sort(scores)[-rank_from_top]), basis, rate)
