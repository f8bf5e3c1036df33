"""scikit-learn's tree and forest, without the checks that take longer than a small tree does.

The rows must be float32 and have no missing cell, as `Learner.fit` sees to.
"""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier


class DecisionTree(DecisionTreeClassifier):
    def fit(self, X: NDArray[np.float32], y: NDArray[Any], sample_weight: Any = None) -> Self:
        with config_context(skip_parameter_validation=True, assume_finite=True):
            return super().fit(X, y, sample_weight, check_input=False)


class RandomForest:
    """The trees of `RandomForestClassifier` for the same seed. `params` are each tree's."""

    def __init__(
        self, n_estimators: int = 100, random_state: int = 0, n_jobs: Literal[1] = 1, **params: Any
    ) -> None:
        self.n_estimators, self.random_state = n_estimators, random_state
        self.params = {"max_features": "sqrt"} | params

    def fit(self, X: NDArray[np.float32], y: NDArray[Any]) -> Self:
        state, self.estimators_ = np.random.RandomState(self.random_state), []
        for seed in state.randint(np.iinfo(np.int32).max, size=self.n_estimators):
            state.seed(seed)  # which is quicker than making a new generator
            bootstrap = np.bincount(state.randint(len(y), size=len(y)), minlength=len(y))
            state.seed(seed)
            tree = DecisionTree(random_state=state, **self.params)
            self.estimators_.append(tree.fit(X, y, bootstrap))
        return self

    def predict_proba(self, X: NDArray[np.float32]) -> NDArray[np.float64]:
        total: Any = sum(tree.predict_proba(X, check_input=False) for tree in self.estimators_)
        return total / self.n_estimators

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        total = np.sum([tree.tree_.compute_feature_importances() for tree in self.estimators_], 0)
        return total / (total.sum() or 1)
