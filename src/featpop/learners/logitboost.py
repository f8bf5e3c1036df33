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

MAX_RESPONSE = 3
"""The limit on the magnitude of the response z. LogitBoost's authors advise one from 2 to 4."""


class LogitBoost(BinaryClassifier):
    """A classifier of two classes that boosts random forests with LogitBoost.

    The algorithm is that of Friedman, Hastie and Tibshirani (2000). The study `uiad` uses this
    classifier as the second stage of its detector.

    Each round is a Newton step on the log odds. It fits a random forest to the response
    `z = (y - p) / (p (1 - p))` by least squares with the weights `p (1 - p)`. Here `y` is 1 for a
    row of the second class and 0 otherwise, and `p` is the current probability of the second class.

    Parameters
    ----------
    rounds : int, default=10
        The number of boosting rounds.
    trees : int, default=10
        The number of trees in each round's random forest.
    random_state : int, RandomState instance or None, default=None
        The seed of the forests. Pass an int for reproducible results.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two labels, in sorted order.
    estimators_ : list of RandomForestRegressor
        The forest of each round.
    engine_ : Forest
        The trees of all rounds as plain arrays, which give the probability of the second class.
    n_features_in_ : int
        The number of features seen during `fit`.

    Examples
    --------
    >>> from featpop import LogitBoost
    >>> X = [[1], [2], [3], [7], [8], [9]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> model = LogitBoost(random_state=0).fit(X, y)
    >>> model.predict([[0], [10]]).tolist()
    [0, 1]
    """

    def __init__(self, rounds: int = 10, trees: int = 10, random_state: Any = None) -> None:
        self.rounds = rounds
        self.trees = trees
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the classifier.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The training rows, which must be numbers without missing values.
        y : array-like of shape (n_rows,)
            The label of each row. There must be exactly two distinct labels.

        Returns
        -------
        self
            The fitted classifier.
        """
        X, is_second_class = self._validate_training_rows(X, y)
        X = np.asfortranarray(X, np.float32)  # A tree reads one column at a time.
        random_state = check_random_state(self.random_state)
        log_odds = np.zeros(len(X))
        self.estimators_ = []
        for _ in range(self.rounds):
            # The response z equals 1 / p for a row of the second class, and -1 / (1 - p) otherwise.
            true_class_probability = expit(np.where(is_second_class, log_odds, -log_odds))
            sign = np.where(is_second_class, 1, -1)
            response = sign / np.maximum(true_class_probability, 1 / MAX_RESPONSE)
            weight = np.maximum(expit(log_odds) * expit(-log_odds), 1e-15)
            forest = RandomForestRegressor(
                self.trees, max_features="sqrt", random_state=random_state
            )
            forest.fit(X, response, weight / weight.mean())
            log_odds += forest.predict(X)
            self.estimators_.append(forest)
        self.engine_ = self._join_forests()
        return self

    def _join_forests(self) -> Forest:
        """Return one `Forest` whose leaf values add up to the sum of all rounds' predictions."""
        trees = []
        for forest in self.estimators_:
            for tree in forest.estimators_:
                # A round's forest predicts the mean of its trees.
                contributions = tree.tree_.value[:, 0, 0] * (1 / self.trees)
                trees.append(scikit_learn_tree(tree, contributions))
        return Forest.of(trees, logistic=True)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each row's probability of each class.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The probabilities, in the order of `classes_`.
        """
        X = self._validate_new_rows(X)
        second_class_probability = self.engine_(X)
        return np.column_stack([1 - second_class_probability, second_class_probability])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the more probable label of each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes_` for each row.
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]
