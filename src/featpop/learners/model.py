"""A fitted learner."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from featpop.arrays import FeatureValues, Scores
from featpop.data.splitting.samples import fill_missing

if TYPE_CHECKING:  # Importing the trees loads Numba, which most jobs never need.
    from featpop.trees.forest import Forest

DEFAULT_THRESHOLD = 0.5
"""A model's own verdict is an attack where its score is above this."""


@dataclass(eq=False)
class Model:
    estimator: Any
    """None if there was nothing to learn from, which some libraries refuse. Scores are then 0.5."""
    fill: FeatureValues
    """What stands in for a missing cell: the training rows' medians."""
    trees: str | None = None
    """As in `Learner`."""
    alarm_threshold: float = DEFAULT_THRESHOLD
    """A score above it is an alarm."""

    def __call__(self, values: FeatureValues) -> Scores:
        """The library's own scores."""
        if self.estimator is None:
            return np.full(len(values), 0.5)
        values = fill_missing(values.astype(np.float32, copy=False), self.fill)
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(values)[:, 1], np.float64)
        if not hasattr(self.estimator, "decision_function"):
            return np.asarray(self.estimator.predict(values), np.float64)
        # Unlike the sigmoid, this leaves far rows in their order.
        return 0.5 + np.arctan(self.estimator.decision_function(values), dtype=np.float64) / np.pi

    @cached_property
    def forest(self) -> "Forest | None":
        """Its trees, if it is made of trees."""
        from featpop.trees import converters as trees  # which loads Numba

        return getattr(trees, self.trees)(self.estimator) if self.trees else None

    @property
    def has_learned(self) -> bool:
        """False if it gives every row the same score, as a tree without a split does."""
        return self.estimator is not None and (not self.forest or bool(self.forest.children.any()))

    def importances(self) -> Scores:
        if self.estimator is None:
            return np.zeros(len(self.fill))
        return np.asarray(self.estimator.feature_importances_, np.float64)
