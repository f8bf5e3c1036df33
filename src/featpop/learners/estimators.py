"""Classifiers that scikit-learn lacks or that combine its estimators, and encoders of input."""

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

MAX_CATEGORIES = 100
"""The most one-hot indicators for one column. Beyond this, its rarest categories share one."""
MAX_BINS = 8
"""The most bins into which a `DecisionTable` divides one feature."""


class DecisionTable(ClassifierMixin, BaseEstimator):
    """Kohavi's decision table (1995), which looks a row up by a few binned features.

    A small tree divides each feature into bins, and a *cell* is one combination of bins. A row's
    score is the share of attacks among the training rows in its cell, or among all training rows
    if its cell has none. Features are added one by one while the leave-one-out accuracy rises.
    """

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        """Choose the features and fill the table. `y` is 1 for an attack row and 0 otherwise."""
        binners = [_fit_binner(column, y) for column in X.T]
        bins_by_feature = [
            binner.apply(column[:, None]) for binner, column in zip(binners, X.T, strict=True)
        ]
        self.binners_: dict[int, DecisionTreeClassifier] = {}  # The key is a chosen feature.
        self.prior_ = y.mean()
        cells = np.zeros(len(y), np.intp)
        while True:
            # A bin's number is that of a node in its tree, so it is below 2 * MAX_BINS.
            refinements = [pd.factorize(cells * 2 * MAX_BINS + bins)[0] for bins in bins_by_feature]
            accuracies = [self._leave_one_out_accuracy(refined, y) for refined in refinements]
            best = int(np.argmax(accuracies))
            if self.binners_ and accuracies[best] <= self._leave_one_out_accuracy(cells, y):
                break
            cells = refinements[best]
            self.binners_[best] = binners[best]
        self.table_ = pd.Series(y).groupby(self._cell_keys(X)).mean()
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """Return each row's probabilities of being normal and of being an attack, as rows x 2."""
        attack_share = self.table_.reindex(self._cell_keys(X), fill_value=self.prior_).to_numpy()
        return np.column_stack([1 - attack_share, attack_share])

    def _cell_keys(self, X: NDArray[Any]) -> NDArray[np.bytes_]:
        """Return each row's key in the table, which has one byte for each chosen feature's bin."""
        bins = [binner.apply(X[:, [feature]]) for feature, binner in self.binners_.items()]
        return np.column_stack(bins).astype(np.uint8).view(f"S{len(bins)}")[:, 0]

    def _leave_one_out_accuracy(self, cells: NDArray[np.intp], y: NDArray[Any]) -> float:
        """Return the share of rows whose class is the majority among the rest of their cell.

        A row that is alone in its cell is compared with the majority of all rows.
        """
        neighbours = np.bincount(cells)[cells] - 1
        attack_neighbours = np.bincount(cells, y)[cells] - y
        predicted = np.where(neighbours, 2 * attack_neighbours > neighbours, self.prior_ > 0.5)
        return np.mean(predicted == y)


def _fit_binner(column: NDArray[Any], y: NDArray[Any]) -> DecisionTreeClassifier:
    """Fit a small tree to one feature. Its leaves are that feature's bins."""
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=MAX_BINS, random_state=0)
    return tree.fit(column[:, None], y)


class ClassifyingSVR(SVR):
    """Support vector regression on the labels 0 and 1, where a prediction over 0.5 is an attack."""

    def decision_function(self, X: Any) -> Any:
        """Return each row's prediction minus 0.5, which is positive for an attack."""
        return self.predict(X) - 0.5


def adaboost_forest(random_state: int) -> AdaBoostClassifier:
    """Return AdaBoost over ten random forests of ten trees, the size of UIAD's LogitBoost."""
    return AdaBoostClassifier(
        RandomForestClassifier(10), n_estimators=10, random_state=random_state
    )


def multinomial_nb() -> Pipeline:
    """Return multinomial naive Bayes on columns scaled from 0 to 1, as it takes no negatives."""
    return make_pipeline(MinMaxScaler(clip=True), MultinomialNB())


def encoded(text: NDArray[np.bool_], numbers: Any, *later_steps: Any) -> Pipeline:
    """Return a pipeline that encodes the columns, and then runs the later steps.

    The columns that the mask `text` marks are one-hot encoded. All others pass through the
    transformer `numbers`.
    """
    if not text.any():
        return make_pipeline(numbers, *later_steps)  # A column transformer would copy the rows.
    one_hot = OneHotEncoder(
        handle_unknown="ignore",
        max_categories=MAX_CATEGORIES,
        sparse_output=False,
        dtype=np.float32,
    )
    return make_pipeline(make_column_transformer((numbers, ~text), (one_hot, text)), *later_steps)


def standardised(text: NDArray[np.bool_], estimator: Any) -> Pipeline:
    """Return a pipeline that gives the estimator standardised numbers and one-hot categories."""
    return encoded(text, StandardScaler(), estimator)
