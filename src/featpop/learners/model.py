"""A fitted learner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from featpop.data.splitting.samples import Values, filled

if TYPE_CHECKING:
    from featpop.trees.forest import Forest

CUT = 0.5
"""A model's own verdict is an attack where its score is above this."""

Scores = NDArray[np.float64]
Scorer = Callable[[Values], Scores]
"""Gives each row a score from 0 to 1. The higher it is, the more the row looks like an attack."""


@dataclass(eq=False)
class Model:
    estimator: Any
    """None if there was nothing to learn from, which some libraries refuse. Scores are then 0.5."""
    fill: Values
    """What stands in for a missing cell: the training rows' medians."""
    trees: str | None = None
    """As in `Learner`."""
    cut: float = CUT
    """A score above it is an alarm."""

    def __call__(self, values: Values) -> Scores:
        """The library's own scores."""
        if self.estimator is None:
            return np.full(len(values), 0.5)
        values = filled(values.astype(np.float32, copy=False), self.fill)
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
