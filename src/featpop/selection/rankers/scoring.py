"""Run any ranker, whether built in or the user's own, and turn its scores into ranks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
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

TOLERANCE = 1e-9
"""Scores that differ by at most this fraction are tied. A score this small counts as zero."""


def score(
    name: str, sample: Sample, seed: int, quick: bool = False, size: int | None = None
) -> Scores:
    """Return the score that a ranker gives each feature of a sample. A higher score is better.

    A feature without a score gets NaN. So does every feature if the sample has only one class.

    Parameters
    ----------
    name : str or Component
        The name of a built-in ranker, or any ranker as a config defines it.
    sample : Sample
        The labelled rows.
    seed : int
        The seed for a ranker that draws at random.
    quick : bool, default=False
        Whether a built-in model takes its learner's `quick` parameters on top of the paper's.
    size : int, optional
        The number of features that are wanted. It is passed to a function that takes `size`.
    """
    ranker = Component.of(name)
    n_features = len(sample.features)
    if sample.attack.all() or not sample.attack.any():
        return np.full(n_features, np.nan)
    scores = _run_ranker(ranker, sample, seed, quick, size)
    if np.shape(scores) != (n_features,):
        if np.ndim(scores):
            returned = f"an array of the shape {np.shape(scores)}"
        else:
            returned = f"a single {type(scores).__name__}"
        raise InputError(
            f"{ranker} must give a score for each of {n_features} columns, but it gave {returned}."
        )
    # Infinite scores become finite, so that they can be subtracted from each other.
    return np.asarray(scores, np.float64).clip(-1e300, 1e300)


def _run_ranker(ranker: Component, sample: Sample, seed: int, quick: bool, size: int | None) -> Any:
    """Run a ranker in the way that its kind calls for, and return its scores unchecked."""
    if ranker.is_user_defined:
        implementation = ranker.imported()
        if isclass(implementation) or hasattr(implementation, "fit"):
            return _scores_from_estimator(ranker, sample, seed)
        return _scores_from_function(implementation, ranker, sample, seed, size)
    if ranker.source in BASELINES:
        return _scores_from_baseline(ranker, sample, seed, size)
    if RANKERS[ranker.source] == "filter":
        return getattr(filters, ranker.source)(sample, **ranker.params)
    learner = learner_of(ranker).as_published()
    if quick:
        learner = learner.as_quick()
    return learner.fit(sample, seed).importances()


def _scores_from_baseline(ranker: Component, sample: Sample, seed: int, size: int | None) -> Any:
    """Run a built-in baseline, and tell it which columns hold categories if it asks for that."""
    from featpop.selection.rankers import categories, classic  # These load scikit-learn.

    function = getattr(classic, ranker.source)
    if "categorical" in signature(function).parameters:
        function = partial(function, categorical=sample.text)
        values = categories.with_rare_categories_merged(sample.values, sample.text)
        sample = replace(sample, values=values)
    return _scores_from_function(function, ranker, sample, seed, size)


def _scores_from_function(
    function: Callable[..., Any], ranker: Component, sample: Sample, seed: int, size: int | None
) -> Any:
    """Call a function `f(X, y)` with the ranker's parameters, and return its scores.

    The function also gets `random_state` and `size` if it has parameters with these names, unless
    the ranker's own parameters set them.
    """
    offered = {"random_state": seed, "size": size}
    accepted = {
        name: value
        for name, value in offered.items()
        if value is not None and name in signature(function).parameters
    }
    X = np.array(fill_missing(sample.values), np.float64)
    y = sample.attack.astype(int)
    with ranker.explaining_failures():
        scores = function(X, y, **(accepted | dict(ranker.params)))
    if isinstance(scores, tuple) and np.ndim(scores[0]):
        scores = scores[0]  # A function such as `f_classif` returns the scores and their p-values.
    if isinstance(scores, pd.Series) and set(scores.index) == set(range(len(scores))):
        return scores.sort_index()  # The function may have sorted the series by score.
    return scores


def _scores_from_estimator(ranker: Component, sample: Sample, seed: int) -> Any:
    """Fit the user's estimator, and return the scores that it or its last step holds."""
    with ranker.explaining_failures():
        model = learner_of(ranker).fit(sample, seed)
    is_pipeline = hasattr(model.estimator, "steps")
    fitted: Any = model.estimator[-1] if is_pipeline else model.estimator
    if fitted is None:  # Nothing is fitted to rows that are all equal.
        return model.importances()
    for attribute in ("feature_importances_", "scores_"):
        if hasattr(fitted, attribute):
            return getattr(fitted, attribute)
    if hasattr(fitted, "ranking_"):
        return 1 / fitted.ranking_
    if hasattr(fitted, "coef_"):
        # A coefficient counts per standard deviation. A pipeline is trusted to scale by itself.
        spread = 1 if is_pipeline else fill_missing(sample.values).std(axis=0)
        return np.abs(fitted.coef_).ravel() * spread
    raise InputError(
        f"{ranker} cannot rank features, because after fitting it has no feature_importances_,"
        " coef_, scores_ or ranking_. Use an estimator that has one of these."
    )


def on_positive_scale(scores: Scores) -> Scores:
    """Return scores in the same order, on a scale on which only a useless feature gets 0.

    `ranks` leaves out a score of 0 or less, which is wrong on a scale that goes below 0. If any
    score is negative, each is therefore replaced by its position among the distinct scores,
    counted from 1. Otherwise the scores are returned unchanged. NaN stays NaN.
    """
    if not (scores < -TOLERANCE).any():
        return scores
    _, positions = np.unique(scores, return_inverse=True)
    return np.where(np.isnan(scores), np.nan, 1.0 + positions)


def ranks(scores: NDArray[np.float64], features: NDArray[np.str_]) -> NDArray[np.float64]:
    """Return each feature's rank, with 1 for the highest score and NaN if it has no positive score.

    Tied features are ranked by name, ignoring case.
    """
    scored = np.flatnonzero(scores > TOLERANCE)
    by_score = scored[np.argsort(-scores[scored])]
    sorted_scores = scores[by_score]
    gaps = -np.diff(sorted_scores, prepend=sorted_scores[:1])
    tiers = np.cumsum(gaps > TOLERANCE * sorted_scores)  # Tied features share a tier.
    names = features[by_score]
    best_first = by_score[np.lexsort((names, np.strings.lower(names), tiers))]
    feature_ranks = np.full(len(scores), np.nan)
    feature_ranks[best_first] = np.arange(len(best_first)) + 1
    return feature_ranks
