"""The selectors that papers compare with, each as a function from rows and labels to scores.

`size` is how many features are wanted, for those whose order depends on it or takes long to finish.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, f_classif, mutual_info_classif
from sklearn.linear_model import lasso_path
from sklearn.preprocessing import StandardScaler

from featpop.errors import InputError
from featpop.learners.catalog import LEARNERS

Array = NDArray[Any]


def anova_f(X: Array, y: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):  # of constant columns, which get no score
        return f_classif(X, y)[0]


def mutual_info(X: Array, y: Array, random_state: int, **params: Any) -> Array:
    return mutual_info_classif(X, y, random_state=random_state, **params) * (np.ptp(X, axis=0) > 0)


def lasso(X: Array, y: Array, **params: Any) -> Array:
    """The penalty at which each standardised column first gets a weight, and then that weight."""
    with warnings.catch_warnings(action="ignore"):  # the weakest penalties seldom converge
        penalties, weights, _ = lasso_path(
            StandardScaler().fit_transform(X), y - y.mean(), **params
        )
    entry = (weights != 0).argmax(axis=1)
    first = np.abs(weights[np.arange(len(entry)), entry])
    return penalties[entry] * (first > 0) * (1 + 0.01 * np.tanh(first))


def rfe(
    X: Array, y: Array, random_state: int, size: int = 8, step: float = 0.1, **params: Any
) -> Array:
    """By the round in which each column goes; among those that stay, by their gain."""
    learner = _lightgbm(len(y), random_state, importance_type="gain", **params)
    if X.shape[1] <= size:
        return learner.fit(X, y).feature_importances_
    found = RFE(learner, n_features_to_select=size, step=step).fit(X, y)
    scores, gains = 1 / found.ranking_, found.estimator_.feature_importances_
    scores[found.support_] += gains / (gains.sum() or 1)
    return scores


def mrmr(X: Array, y: Array, size: int = 30, **params: Any) -> Array:
    """By the order of choice: the F statistic over the mean correlation with those chosen."""
    with _extra("mrmr"), warnings.catch_warnings():  # importing it turns all warnings off
        from mrmr import mrmr_classif

        warnings.simplefilter("ignore")
        options = {"n_jobs": 1, "show_progress": False} | params
        chosen = mrmr_classif(pd.DataFrame(X), pd.Series(y), size, **options)
    scores = np.zeros(X.shape[1])
    scores[chosen] = 1 / np.arange(1, len(chosen) + 1)
    return scores


def shap(X: Array, y: Array, random_state: int, **params: Any) -> Array:
    """The mean absolute SHAP value, by LightGBM's own TreeSHAP on at most 1,000 of the rows."""
    model = _lightgbm(len(y), random_state, **params).fit(X, y).booster_
    some = X[np.random.default_rng(random_state).permutation(len(X))[:1000]]
    return np.abs(model.predict(some, pred_contrib=True, num_threads=1))[:, :-1].mean(axis=0)


def boruta(X: Array, y: Array, random_state: int, **params: Any) -> Array:
    """The mean importance of each confirmed column, in 20 rounds of 50 trees of depth 5."""
    with _extra("boruta"):
        from boruta import BorutaPy

    options = {"n_estimators": 50, "max_iter": 20, "random_state": random_state} | params
    with warnings.catch_warnings(action="ignore"):
        found = BorutaPy(RandomForestClassifier(max_depth=5), **options).fit(X, y)
        return np.where(found.support_, np.nanmean(found.importance_history_, axis=0), 0)


def _lightgbm(rows: int, seed: int, **params: Any) -> LGBMClassifier:
    """As featpop sets it up, in the form that scikit-learn can clone."""
    own = LEARNERS["lightgbm"].params_for(rows)
    return LGBMClassifier(**{**own, "random_state": seed, "n_jobs": 1, **params})


@contextmanager
def _extra(ranker: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise InputError(
            f"{ranker} needs more libraries: pip install 'featpop[baselines]'"
        ) from None
