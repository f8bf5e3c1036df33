"""UIAD's second stage: Friedman, Hastie and Tibshirani's LogitBoost (2000) over random forests."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.utils import check_random_state

from featpop.learners.base import BinaryClassifier
from featpop.trees.converters import scikit_learn_tree
from featpop.trees.forest import Forest

LARGEST_RESPONSE = 3
"""Its authors advise a limit from 2 to 4."""


class LogitBoost(BinaryClassifier):
    """Each round is a Newton step on the log odds: a forest's weighted least squares fit of
    z = (y - p) / (p (1 - p)), with the weights p (1 - p).

    Parameters
    ----------
    rounds : how many steps to take.
    trees : the size of each step's random forest.
    random_state : seeds the forests.

    Examples
    --------
    >>> rows = [[1], [2], [3], [7], [8], [9]]
    >>> LogitBoost(random_state=0).fit(rows, [0, 0, 0, 1, 1, 1]).predict([[0], [10]]).tolist()
    [0, 1]
    """

    def __init__(self, rounds: int = 10, trees: int = 10, random_state: Any = None) -> None:
        self.rounds, self.trees, self.random_state = rounds, trees, random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, attack = self._training(X, y)
        X, state = X.astype(np.float32), check_random_state(self.random_state)
        odds, self.estimators_ = np.zeros(len(X)), []
        for _ in range(self.rounds):
            right = expit(np.where(attack, odds, -odds))
            response = np.where(attack, 1, -1) / np.maximum(right, 1 / LARGEST_RESPONSE)
            weight = np.maximum(expit(odds) * expit(-odds), 1e-15)
            forest = RandomForestRegressor(self.trees, max_features="sqrt", random_state=state)
            odds += forest.fit(X, response, weight / weight.mean()).predict(X)
            self.estimators_.append(forest)
        trees = [tree for forest in self.estimators_ for tree in forest.estimators_]
        trees = [scikit_learn_tree(t, t.tree_.value[:, 0, 0] * (1 / self.trees)) for t in trees]
        self.engine_ = Forest.of(trees, logistic=True)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        X = self._new(X)
        return np.column_stack([1 - (share := self.engine_(X)), share])

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
