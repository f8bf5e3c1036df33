"""The trained model that `Learner.fit` returns."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featpop.arrays import FeatureValues, Scores
from featpop.data.splitting.samples import fill_missing
from featpop.trees import converters
from featpop.trees.forest import Forest

DEFAULT_THRESHOLD = 0.5
"""The score above which a model flags a row, unless another threshold has been set."""


@dataclass(eq=False)
class Model:
    """A trained classifier, together with what it needs to score rows that have missing cells.

    Call a model to score rows. A higher score looks more like an attack.

    Parameters
    ----------
    estimator : estimator or None
        The fitted estimator. It is None if there was nothing to learn from, since some libraries
        refuse such rows. Every score is then 0.5.
    fill : ndarray of shape (n_features,)
        The value that replaces a missing cell of each feature: its median in the training rows.
    converter : str, optional
        The name of the function in `featpop.trees.converters` that reads the estimator's trees.
    alarm_threshold : float, default=0.5
        The score above which an evaluation counts a row as flagged.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[1], [2], [9]], [0, 0, 1])
    >>> model = Model(tree, fill=np.array([2.0]))
    >>> model(np.array([[0.0], [10.0], [np.nan]])).tolist()
    [0.0, 1.0, 0.0]
    """

    estimator: Any
    fill: FeatureValues
    converter: str | None = None
    alarm_threshold: float = DEFAULT_THRESHOLD

    def __call__(self, values: FeatureValues) -> Scores:
        """Score rows with the estimator's own library.

        Parameters
        ----------
        values : ndarray of shape (n_rows, n_features)
            The rows to score. A missing cell is NaN.

        Returns
        -------
        ndarray of shape (n_rows,)
            Each row's probability of being an attack, if the estimator has `predict_proba`.
            Otherwise the score is its `decision_function` mapped to the range from 0 to 1, or
            failing that the result of its `predict`.
        """
        if self.estimator is None:
            return np.full(len(values), 0.5)
        values = fill_missing(values.astype(np.float32, copy=False), self.fill)
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(values)[:, 1], np.float64)
        if hasattr(self.estimator, "decision_function"):
            # A sigmoid would round large margins to the same score, and so lose their order.
            margins = self.estimator.decision_function(values)
            return 0.5 + np.arctan(margins, dtype=np.float64) / np.pi
        return np.asarray(self.estimator.predict(values), np.float64)

    @cached_property
    def forest(self) -> Forest | None:
        """The estimator's trees as a `Forest`, or None if the model has no converter."""
        if not self.converter:
            return None
        return getattr(converters, self.converter)(self.estimator)

    @property
    def has_learned(self) -> bool:
        """False if there is no estimator, or if no tree has a split. All scores are then equal."""
        if self.estimator is None:
            return False
        return self.forest is None or bool(self.forest.children.any())

    @property
    def chosen_params(self) -> str | None:
        """The parameters that a search such as `GridSearchCV` chose, as JSON, or else None.

        The search may be the estimator itself, or the last step of a pipeline.
        """
        search = self.estimator
        while hasattr(search, "steps"):
            search = search.steps[-1][1]
        if not hasattr(search, "best_params_"):
            return None
        return json.dumps(search.best_params_, sort_keys=True, default=_as_json_value)

    def importances(self) -> Scores:
        """Return the estimator's `feature_importances_`, or zeros if there is no estimator."""
        if self.estimator is None:
            return np.zeros(len(self.fill))
        return np.asarray(self.estimator.feature_importances_, np.float64)


def _as_json_value(value: Any) -> Any:
    """Return NumPy's numbers and arrays as Python's, and any other object as its text."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)
