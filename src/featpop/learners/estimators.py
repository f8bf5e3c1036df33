"""Classifiers that scikit-learn lacks or that are put together from its parts, and their input."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier

MOST_CATEGORIES = 100
"""A column's rarer categories share one indicator."""
BINS = 8


class DecisionTable(ClassifierMixin, BaseEstimator):
    """Kohavi's decision table (1995): look a row up by a few binned features, or take the majority.

    A small tree bins each feature. Features are added while leave-one-out accuracy rises.
    """

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        tree = {"criterion": "entropy", "max_leaf_nodes": BINS, "random_state": 0}
        binners = [DecisionTreeClassifier(**tree).fit(column[:, None], y) for column in X.T]
        bins = [binner.apply(column[:, None]) for binner, column in zip(binners, X.T, strict=True)]
        self.binners_: dict[int, DecisionTreeClassifier] = {}
        self.prior_ = y.mean()
        cell = np.zeros(len(y), np.intp)
        while True:
            tried = [pd.factorize(cell * 2 * BINS + binned)[0] for binned in bins]
            best = int(np.argmax([self._accuracy(cells, y) for cells in tried]))
            if self.binners_ and self._accuracy(tried[best], y) <= self._accuracy(cell, y):
                break
            cell, self.binners_[best] = tried[best], binners[best]
        self.table_ = pd.Series(y).groupby(self._keys(X)).mean()
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float64]:
        share = self.table_.reindex(self._keys(X), fill_value=self.prior_).to_numpy()
        return np.column_stack([1 - share, share])

    def _keys(self, X: NDArray[Any]) -> NDArray[np.bytes_]:
        bins = [binner.apply(X[:, [at]]) for at, binner in self.binners_.items()]
        return np.column_stack(bins).astype(np.uint8).view(f"S{len(bins)}")[:, 0]

    def _accuracy(self, cell: NDArray[np.intp], y: NDArray[Any]) -> float:
        others, attacks = np.bincount(cell)[cell] - 1, np.bincount(cell, y)[cell] - y
        return np.mean(np.where(others, 2 * attacks > others, self.prior_ > 0.5) == y)


class ClassifyingSVR(SVR):
    """Support vector regression on the labels 0 and 1, which says attack above 0.5."""

    def decision_function(self, X: Any) -> Any:
        return self.predict(X) - 0.5


def adaboost_forest(random_state: int) -> AdaBoostClassifier:
    """AdaBoost over random forests, as small as those of the UIAD study's LogitBoost."""
    return AdaBoostClassifier(
        RandomForestClassifier(10), n_estimators=10, random_state=random_state
    )


def multinomial_nb() -> Pipeline:
    """It takes no negative value, so each column is scaled to 0 to 1."""
    return make_pipeline(MinMaxScaler(clip=True), MultinomialNB())


def encoded(text: NDArray[np.bool_], numbers: Any, *then: Any) -> Pipeline:
    """The `text` columns one-hot, and the others through the transformer `numbers`."""
    if not text.any():
        return make_pipeline(numbers, *then)  # spares a copy of the rows
    one_hot = OneHotEncoder(
        handle_unknown="ignore",
        max_categories=MOST_CATEGORIES,
        sparse_output=False,
        dtype=np.float32,
    )
    return make_pipeline(make_column_transformer((numbers, ~text), (one_hot, text)), *then)


def standardised(text: NDArray[np.bool_], estimator: Any) -> Pipeline:
    return encoded(text, StandardScaler(), estimator)
