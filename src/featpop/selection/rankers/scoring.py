"""Every ranker, built in or the user's own, and the order that scores give."""

from collections.abc import Callable
from inspect import isclass, signature
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Scores
from featpop.components import Component
from featpop.data.splitting.samples import Sample, fill_missing
from featpop.errors import InputError
from featpop.learners.catalog import learner_of
from featpop.selection import BASELINES, RANKERS
from featpop.selection.rankers import filters

NOISE = 1e-9
"""Scores this close, relative to their size, are tied; a score below it is no score."""


def score(
    name: str, sample: Sample, seed: int, quick: bool = False, size: int | None = None
) -> Scores:
    """Each feature's score, or NaN.

    A model is the paper's, or if `quick` a small one. `size` is how many features are wanted.
    """
    ranker, width = Component.of(name), len(sample.features)
    if sample.attack.all() or not sample.attack.any():
        return np.full(width, np.nan)
    if ranker.is_user_defined and not (isclass(own := ranker.imported()) or hasattr(own, "fit")):
        found = _called(own, ranker, sample, random_state=seed, size=size)
    elif ranker.is_user_defined:
        found = _importances(ranker, sample, seed)
    elif ranker.source in BASELINES:
        from featpop.selection.rankers import classic  # which loads scikit-learn

        found = _called(
            getattr(classic, ranker.source), ranker, sample, random_state=seed, size=size
        )
    elif RANKERS[ranker.source] == "filter":
        found = getattr(filters, ranker.source)(sample, **ranker.params)
    else:
        learner = learner_of(ranker).as_published()
        found = (learner.as_quick() if quick else learner).fit(sample, seed).importances()
    if np.shape(found) != (width,):
        what = f"the shape {np.shape(found)}" if np.ndim(found) else f"one {type(found).__name__}"
        raise InputError(
            f"{ranker} must give a score for each of {width} columns, and gave {what}."
        )
    return np.asarray(found, np.float64).clip(-1e300, 1e300)


def _called(function: Callable[..., Any], ranker: Component, sample: Sample, **offered: Any) -> Any:
    """Of `offered`, the function gets what it has a parameter for."""
    taken = {
        k: v for k, v in offered.items() if v is not None and k in signature(function).parameters
    }
    values = np.array(fill_missing(sample.values), np.float64)
    with ranker.explaining_failures():
        found = function(values, sample.attack.astype(int), **taken | dict(ranker.params))
    if isinstance(found, tuple) and np.ndim(found[0]):  # scores and p-values, as of `f_classif`
        found = found[0]
    if isinstance(found, pd.Series) and set(found.index) == set(range(len(found))):
        return found.sort_index()  # it may have been sorted by score
    return found


def _importances(ranker: Component, sample: Sample, seed: int) -> Any:
    with ranker.explaining_failures():
        model = learner_of(ranker).fit(sample, seed)
    fitted: Any = model.estimator[-1] if hasattr(model.estimator, "steps") else model.estimator
    if fitted is None:
        return model.importances()
    for name in ("feature_importances_", "scores_"):
        if hasattr(fitted, name):
            return getattr(fitted, name)
    if hasattr(fitted, "ranking_"):
        return 1 / fitted.ranking_
    if hasattr(fitted, "coef_"):  # per standard deviation, unless a pipeline has seen to the scale
        spread = fill_missing(sample.values).std(axis=0) if fitted is model.estimator else 1
        return np.abs(fitted.coef_).ravel() * spread
    raise InputError(f"{ranker} has no feature_importances_, coef_, scores_ or ranking_.")


def positive(scores: Scores) -> Scores:
    """A score of 0 means that a feature is of no use, but not on a scale that goes below 0."""
    if not (scores < -NOISE).any():
        return scores
    return np.where(np.isnan(scores), np.nan, 1.0 + np.unique(scores, return_inverse=True)[1])


def ranks(scores: NDArray[np.float64], features: NDArray[np.str_]) -> NDArray[np.float64]:
    """1 for the best feature, NaN for those without a score. Ties go by name, case aside."""
    scored = np.flatnonzero(scores > NOISE)
    scored = scored[np.argsort(-scores[scored])]
    ordered = scores[scored]
    tiers = np.cumsum(-np.diff(ordered, prepend=ordered[:1]) > NOISE * ordered)
    names = features[scored]
    found = np.full(len(scores), np.nan)
    found[scored[np.lexsort((names, np.strings.lower(names), tiers))]] = np.arange(len(scored)) + 1
    return found
