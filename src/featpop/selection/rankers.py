"""Every ranker by name, and the order that scores give."""

import numpy as np
from numpy.typing import NDArray

from featpop.data.sampling import Sample
from featpop.models.learners import LEARNERS
from featpop.selection import RANKERS, filters

NOISE = 1e-9
"""Scores this close, relative to their size, are tied; a score below it is no score."""


def score(ranker: str, sample: Sample, seed: int, quick: bool = False) -> NDArray[np.float64]:
    """Each feature's score, or NaN. A model is the paper's, or if `quick` a small one."""
    if sample.attack.all() or not sample.attack.any():
        return np.full(len(sample.features), np.nan)
    if RANKERS[ranker] == "filter":
        return np.asarray(getattr(filters, ranker)(sample))
    learner = LEARNERS[ranker].as_published()
    return (learner.as_quick() if quick else learner).fit(sample, seed).importances()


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
