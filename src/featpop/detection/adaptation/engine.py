"""The engine of an adapted detector: several forests that share one false-alarm rate.

A mean of their scores would let the normal rows that one forest finds odd hide the attacks that
another finds. So each forest's scores are put on a common scale, and the highest one counts.
"""

from dataclasses import dataclass

import numpy as np

from featpop.arrays import FeatureValues, Scores
from featpop.evaluation.thresholds import FALSE_ALARMS
from featpop.trees.forest import Forest

MAX_KNOTS = 200
"""The largest number of normal rows' scores that are stored to define a forest's scale."""


@dataclass(frozen=True, eq=False)
class RankedForest:
    """A forest whose score says how few normal rows score as high."""

    forest: Forest
    forest_scores: Scores
    """Some of the forest's own scores, in ascending order."""
    ranked_scores: Scores
    """What each of those scores becomes. Scores between them are interpolated."""

    @classmethod
    def of(cls, forest: Forest, normal_scores: Scores, share: float) -> "RankedForest":
        """Rank a forest's scores among those of some normal rows that its trees never saw.

        `share` is this forest's share of the false alarms. A ranked score is one half where the
        forest would use up that share of the rate `FALSE_ALARMS`.
        """
        ascending = np.sort(normal_scores)
        ranks_from_top = np.geomspace(1, len(ascending), MAX_KNOTS).round().astype(int)
        knots = np.union1d(ascending[-ranks_from_top], [0.0, 1.0])
        # Tied rows count in full, since they would be flagged together. A forest that cannot tell
        # many normal rows from attacks thus leaves its false alarms to the other forests.
        tail_shares = 1 - np.searchsorted(ascending, knots, side="left") / len(ascending)
        return cls(forest, knots, 1 / (1 + tail_shares / (share * FALSE_ALARMS)))

    def __call__(self, values: FeatureValues) -> Scores:
        """Return the ranked score of each row."""
        return self.ranked(self.forest(values))

    def ranked(self, forest_scores: Scores) -> Scores:
        """Convert scores of the forest to the common scale."""
        return np.interp(forest_scores, self.forest_scores, self.ranked_scores)


@dataclass(frozen=True, eq=False)
class HigherOf:
    """Gives a row the higher of two scores. Nesting these combines any number of forests."""

    first: "RankedForest | HigherOf"
    second: RankedForest

    def __call__(self, values: FeatureValues) -> Scores:
        """Return the score of each row."""
        return np.maximum(self.first(values), self.second(values))
