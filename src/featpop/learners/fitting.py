"""Fit any learner by name."""

import math
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.data.sample import Sample, filled, medians
from featpop.learners import LEARNERS
from featpop.learners.trees import Ensemble, Tree

MEDIAN_ROWS = 1_000_000
"""With more training rows, evenly spaced ones give the medians."""


@dataclass(frozen=True, eq=False)
class Fitted:
    learner: str
    estimator: Any
    """None if no column varied, which some libraries refuse."""
    fill: NDArray[np.floating]
    """What stands in for a missing cell: the training rows' medians."""

    def ensemble(self) -> Ensemble | None:
        """The model's trees, if it is made of trees."""
        if self.estimator is None:
            return Ensemble([Tree([-1], [-1], [-1], np.zeros(1, np.float32), [0.5])])
        describe = getattr(import_module(LEARNERS[self.learner]), "ensemble", None)
        return describe(self.estimator) if describe else None

    def predict(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """The library's own score, from 0 to 1. Its verdict is an attack above 0.5."""
        if self.estimator is None:
            return np.full(len(values), 0.5)
        values = filled(values.astype(np.float32, copy=False), self.fill)
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(values)[:, 1], np.float64)
        # Unlike the sigmoid, this leaves far rows in their order.
        return 0.5 + np.arctan(self.estimator.decision_function(values), dtype=np.float64) / np.pi

    def importances(self) -> NDArray[np.float64]:
        if self.estimator is None:
            return np.zeros(len(self.fill))
        return np.asarray(self.estimator.feature_importances_, np.float64)


def fit(
    learner: str,
    values: NDArray[np.floating],
    attack: NDArray[np.bool_],
    seed: int,
    threads: int = 1,
    text: NDArray[np.bool_] | None = None,
    **overrides: object,
) -> Fitted:
    """`text` tells the columns of category codes. Without it, no learner's input is encoded."""
    values = np.ascontiguousarray(values, np.float32)
    if not values.size:
        return Fitted(learner, None, np.zeros(values.shape[1], np.float32))
    fill = medians(values[:: math.ceil(len(values) / MEDIAN_ROWS)])
    values = filled(values, fill)
    if (values == values[0]).all() or attack.all() or not attack.any():
        return Fitted(learner, None, fill)
    module = import_module(LEARNERS[learner])
    estimator = module.build(seed, threads, len(values))
    if overrides:
        estimator.set_params(**overrides)
    if text is not None and getattr(module, "ENCODED", False):
        from featpop.learners.encoding import standardised  # CatBoost's jobs need no scikit-learn

        estimator = standardised(text, estimator)
    estimator.fit(values, attack.astype(np.int8))
    return Fitted(learner, estimator, fill)


def fit_default(
    learner: str, sample: Sample, seed: int, encode: bool = True, **overrides: object
) -> Fitted:
    """With the library's settings in place of the popularity paper's."""
    settings = getattr(import_module(LEARNERS[learner]), "LIBRARY_DEFAULTS", {}) | overrides
    return fit(
        learner, sample.values, sample.attack, seed, 1, sample.text if encode else None, **settings
    )
