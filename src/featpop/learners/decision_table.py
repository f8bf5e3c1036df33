"""Kohavi's decision table (1995): look a row up by a few binned features, or take the majority."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

BINS = 8


class DecisionTable(ClassifierMixin, BaseEstimator):
    """A small tree bins each feature. Features are added while leave-one-out accuracy rises."""

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        tree = {"criterion": "entropy", "max_leaf_nodes": BINS, "random_state": 0}
        binners = [DecisionTreeClassifier(**tree).fit(column[:, None], y) for column in X.T]
        bins = [own.apply(column[:, None]) for own, column in zip(binners, X.T, strict=True)]
        self.binners_: dict[int, DecisionTreeClassifier] = {}
        self.prior_ = y.mean()
        cell = np.zeros(len(y), np.intp)
        while True:
            tried = [pd.factorize(cell * 2 * BINS + own)[0] for own in bins]
            best = int(np.argmax([self._accuracy(own, y) for own in tried]))
            if self.binners_ and self._accuracy(tried[best], y) <= self._accuracy(cell, y):
                break
            cell, self.binners_[best] = tried[best], binners[best]
        self.table_ = pd.Series(y).groupby(self._keys(X)).mean()
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float64]:
        share = self.table_.reindex(self._keys(X), fill_value=self.prior_).to_numpy()
        return np.column_stack([1 - share, share])

    def _keys(self, X: NDArray[Any]) -> NDArray[np.bytes_]:
        bins = [own.apply(X[:, [at]]) for at, own in self.binners_.items()]
        return np.column_stack(bins).astype(np.uint8).view(f"S{len(bins)}")[:, 0]

    def _accuracy(self, cell: NDArray[np.intp], y: NDArray[Any]) -> float:
        others, attacks = np.bincount(cell)[cell] - 1, np.bincount(cell, y)[cell] - y
        return np.mean(np.where(others, 2 * attacks > others, self.prior_ > 0.5) == y)


def build(seed: int, threads: int, rows: int) -> DecisionTable:
    return DecisionTable()
