"""The established selectors that serve as baselines.

Each takes the values `X` and the labels `y`, and returns a score for each column. A higher score is
better. Further keyword arguments go to the library that does the work. Where a selector's order
depends on the number of features that are wanted, or takes long to finish, it takes that as `size`.

A selector that would take category codes for quantities also gets the mask `categorical`. The
others are built on trees, which split on the codes as featpop's tree classifiers do.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, f_classif, mutual_info_classif
from sklearn.linear_model import lasso_path
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from featpop.arrays import Mask
from featpop.components import Component
from featpop.errors import InputError
from featpop.learners.catalog import LEARNERS, Learner, learner_of
from featpop.selection.rankers.categories import best_of_each_column, one_hot
from featpop.selection.rankers.forward_search import forward_order

Array = NDArray[Any]

MAX_SHAP_ROWS = 1000
"""The largest number of rows for which SHAP values are computed."""
BORUTA_DEPTH = 5
"""The depth of the trees in Boruta's random forest."""


def anova_f(X: Array, y: Array, categorical: Mask) -> Array:
    """Return the ANOVA F statistic of each column, or NaN for a constant column.

    A categorical column is one-hot encoded, and gets the score of its best indicator.
    """
    encoded, origins = one_hot(X, categorical)
    with warnings.catch_warnings(action="ignore"):  # scikit-learn warns of constant columns.
        return best_of_each_column(f_classif(encoded, y)[0], origins)


def mutual_info(X: Array, y: Array, categorical: Mask, random_state: int, **params: Any) -> Array:
    """Return scikit-learn's estimate of each column's mutual information, or 0 if constant.

    Categorical columns are passed as `discrete_features`.
    """
    options = {"discrete_features": categorical, "random_state": random_state} | params
    estimates = mutual_info_classif(X, y, **options)
    return np.where(np.ptp(X, axis=0) > 0, estimates, 0)


def lasso(X: Array, y: Array, categorical: Mask, **params: Any) -> Array:
    """Score each standardised column by the strongest penalty at which the lasso gives it a weight.

    The size of that first weight breaks ties. A column that never gets a weight scores 0. A
    categorical column is one-hot encoded, and gets the score of its best indicator.
    """
    encoded, origins = one_hot(X, categorical)
    with warnings.catch_warnings(action="ignore"):  # The weakest penalties seldom converge.
        standardised = StandardScaler().fit_transform(encoded)
        penalties, weights, _ = lasso_path(standardised, y - y.mean(), **params)
    entry_steps = (weights != 0).argmax(axis=1)
    first_weights = np.abs(weights[np.arange(len(entry_steps)), entry_steps])
    entry_penalties = np.where(first_weights > 0, penalties[entry_steps], 0)
    return best_of_each_column(entry_penalties * (1 + 0.01 * np.tanh(first_weights)), origins)


def rfe(
    X: Array, y: Array, random_state: int, size: int = 8, step: float = 0.1, **params: Any
) -> Array:
    """Score each column by how long it survives recursive feature elimination with LightGBM.

    The `size` columns that survive to the end score highest, in the order of their gain.
    """
    learner = learner_of(Component("lightgbm", params=params))
    learner = learner.with_params(importance_type=params.get("importance_type", "gain"))
    estimator = _RememberedImportances(_model_maker(learner, len(y), random_state))
    if X.shape[1] <= size:
        return estimator.fit(X, y).feature_importances_
    selector = RFE(estimator, n_features_to_select=size, step=step).fit(X, y)
    scores = 1 / selector.ranking_
    gains = selector.estimator_.feature_importances_
    scores[selector.support_] += gains / (gains.sum() or 1)
    return scores


class _RememberedImportances(BaseEstimator):
    """An estimator for `RFE` that keeps a model's importances, and never fits the same model twice.

    Eliminations to different sizes fit the same models in all but their last rounds.
    """

    _by_digest: ClassVar[dict[str, Array]] = {}

    def __init__(self, new_model: Callable[[], Any]) -> None:
        self.new_model = new_model

    def fit(self, X: Array, y: Array) -> Self:
        """Set `feature_importances_` to those of a new model of these rows."""
        digest = joblib.hash([self.new_model, X, y])
        if digest not in self._by_digest:
            self._by_digest[digest] = self.new_model().fit(X, y).feature_importances_
        self.feature_importances_ = self._by_digest[digest].copy()
        return self


def mrmr(
    X: Array,
    y: Array,
    categorical: Mask,
    size: int = 30,
    cat_encoding: str = "target",
    **params: Any,
) -> Array:
    """Score the `size` columns that mRMR chooses as 1, 1/2, 1/3 and so on, and the rest as 0.

    Each step chooses the column with the highest F statistic divided by its mean correlation with
    the columns that are already chosen.

    The library encodes categorical columns by `cat_encoding`. Its own default, `leave_one_out`,
    turns a nearly constant column into a copy of the labels, which mRMR then chooses first.
    """
    # Importing mrmr turns all warnings off, which `catch_warnings` undoes afterwards.
    with _explaining_missing_library("mrmr"), warnings.catch_warnings():
        from mrmr import mrmr_classif

        warnings.simplefilter("ignore")
        options = {
            "cat_features": np.flatnonzero(categorical & (np.ptp(X, axis=0) > 0)).tolist(),
            "cat_encoding": cat_encoding,
            "n_jobs": 1,
            "show_progress": False,
        } | params
        chosen = mrmr_classif(pd.DataFrame(X), pd.Series(y), size, **options)
    return _scores_in_order(chosen, X.shape[1])


def shap(X: Array, y: Array, random_state: int, **params: Any) -> Array:
    """Return each column's mean absolute SHAP value, by LightGBM's own TreeSHAP on random rows."""
    booster = _lightgbm(len(y), random_state, **params).fit(X, y).booster_
    rows = np.random.default_rng(random_state).permutation(len(X))[:MAX_SHAP_ROWS]
    contributions = booster.predict(X[rows], pred_contrib=True, num_threads=1)
    # The last column holds the model's expected value, which belongs to no feature.
    return np.abs(contributions)[:, :-1].mean(axis=0)


def boruta(
    X: Array, y: Array, random_state: int, n_estimators: int = 50, max_iter: int = 20, **params: Any
) -> Array:
    """Return the mean importance of each column that Boruta confirms, and 0 for the rest.

    It runs up to `max_iter` - 1 rounds of a random forest with `n_estimators` trees. The library's
    own defaults are 100 and 1,000, which are too slow for a selection in every fold.
    """
    with _explaining_missing_library("boruta"):
        from boruta import BorutaPy

    options = {"n_estimators": n_estimators, "max_iter": max_iter, "random_state": random_state}
    with warnings.catch_warnings(action="ignore"):
        selector = BorutaPy(
            RandomForestClassifier(max_depth=BORUTA_DEPTH), **options, **params
        ).fit(X, y)
        return np.where(selector.support_, np.nanmean(selector.importance_history_, axis=0), 0)


def forward(
    X: Array, y: Array, random_state: int, size: int = 8, folds: int = 3, **params: Any
) -> Array:
    """Score the `size` columns that forward selection picks as 1, 1/2 and so on, and the rest as 0.

    Each step adds the column that gives a small LightGBM the highest mean AUC in stratified folds.
    Constant columns are left out. A class with fewer rows than `folds` allows only that many folds,
    and with a single row no column gets a score.
    """
    n_folds = min(folds, np.bincount(y).min())
    if n_folds < 2:
        return np.full(X.shape[1], np.nan)
    splitter = StratifiedKFold(n_folds, shuffle=True, random_state=random_state)
    learner = learner_of(Component("lightgbm", params=params)).as_quick()
    new_model = _model_maker(learner, len(y) - len(y) // n_folds, random_state)
    varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
    picks = forward_order(X[:, varying], y, size, splitter, new_model)
    return _scores_in_order(varying[picks].tolist(), X.shape[1])


def _scores_in_order(chosen: list[int], n_columns: int) -> Array:
    """Score the chosen columns as 1, 1/2, 1/3 and so on, and all others as 0."""
    scores = np.zeros(n_columns)
    scores[chosen] = 1 / np.arange(1, len(chosen) + 1)
    return scores


def _model_maker(learner: Learner, n_rows: int, seed: int) -> Callable[[], Any]:
    """Return a function that makes an unfitted LightGBM of this learner for so many rows."""
    options = learner.params_for(n_rows) | {"random_state": seed, "n_jobs": 1}
    return partial(learner.build(), **options)


def _lightgbm(n_rows: int, seed: int, **params: Any) -> LGBMClassifier:
    """Return LightGBM with featpop's parameters, as the library's own classifier."""
    defaults = LEARNERS["lightgbm"].params_for(n_rows)
    defaults.update(random_state=seed, n_jobs=1)
    return LGBMClassifier(**(defaults | params))


@contextmanager
def _explaining_missing_library(ranker: str) -> Iterator[None]:
    """Turn a failed import into an InputError that says what to install."""
    try:
        yield
    except ModuleNotFoundError:
        raise InputError(
            f"{ranker} needs a library that is not installed."
            " Install it with: pip install 'featpop[baselines]'"
        ) from None
