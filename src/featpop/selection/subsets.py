"""Judging a set of features as a whole, and searching for the best."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Mask
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split, stratified_folds, subset_numbers
from featpop.evaluation.crossval import out_of_fold_scores
from featpop.learners.catalog import LEARNERS
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.progress import progress
from featpop.seeds import learner_seed
from featpop.selection.rankers.bins import BINS, binned
from featpop.selection.rankers.information import entropy

Merit = Callable[[Mask], float]

ROWS, SMALL_FOREST = 5000, LEARNERS["random_forest"].with_params(n_estimators=20)
"""A search judges hundreds of sets, so on this many rows of each class, and with small forests."""


def forest_accuracy(sample: Sample, rng: np.random.Generator) -> Merit:
    """A wrapper: a random forest's accuracy on a third of a 1:1 undersample."""
    sample, seed = sample.balanced(rng, ROWS), learner_seed(rng)
    thirds = stratified_folds(sample.attack.astype(np.int8), 3, rng)
    split = Split(subset_numbers(sample.rows, thirds), train=(1, 2), test=0)

    def merit(mask: Mask) -> float:
        rows = sample.only(sample.features[mask])
        scores = out_of_fold_scores(rows, [split], SMALL_FOREST.fit, seed)
        return np.mean((scores > DEFAULT_THRESHOLD) == sample.attack[thirds == 0])

    return merit


def correlation_merit(sample: Sample, rng: np.random.Generator) -> Merit:
    """Hall's CFS: k mean(r_cf) / sqrt(k + k (k - 1) mean(r_ff)), with r symmetrical uncertainty."""
    sample = binned(sample.balanced(rng, ROWS))
    columns = np.vstack([sample.values.T, sample.attack]).astype(np.intp)
    joint = np.array(
        [[entropy(np.bincount(one * BINS + other)) for other in columns] for one in columns]
    )
    apart = np.add.outer(joint.diagonal(), joint.diagonal())
    uncertainty = 2 * (apart - joint) / np.maximum(apart, 1e-9)
    np.fill_diagonal(uncertainty, 1)

    def merit(mask: Mask) -> float:
        chosen = np.flatnonzero(mask)
        return uncertainty[chosen, -1].sum() / np.sqrt(uncertainty[np.ix_(chosen, chosen)].sum())

    return merit


def forward(merit: Merit, features: int, size: int) -> NDArray[np.float64]:
    """Add the best feature `size` times. The first scores `size`, and those never added 0."""
    scores, every = np.zeros(features), np.arange(features)
    for step in progress("forward selection", range(min(size, features))):
        best = max(every[scores == 0], key=lambda at: merit((scores > 0) | (every == at)))
        scores[best] = size - step
    return scores
