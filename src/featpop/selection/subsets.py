"""Judge a set of features as a whole, and search for the best set."""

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
"""A function that rates the features which a mask selects. A higher merit is better."""

# A search judges hundreds of sets, so it uses few rows of each class and a small forest.
MAX_SEARCH_ROWS = 5000
SMALL_FOREST = LEARNERS["random_forest"].with_params(n_estimators=20)


def forest_accuracy(sample: Sample, rng: np.random.Generator) -> Merit:
    """Return a function that rates a set of features by the accuracy of a random forest.

    This is a wrapper method. The forest trains on two thirds of a 1:1 undersample and is tested on
    the rest. Every set is judged on the same rows.
    """
    undersample = sample.balanced(rng, MAX_SEARCH_ROWS)
    seed = learner_seed(rng)
    thirds = stratified_folds(undersample.attack.astype(np.int8), 3, rng)
    split = Split(subset_numbers(undersample.rows, thirds), train=(1, 2), test=0)
    test_labels = undersample.attack[thirds == 0]

    def merit(mask: Mask) -> float:
        reduced = undersample.only(undersample.features[mask])
        scores = out_of_fold_scores(reduced, [split], SMALL_FOREST.fit, seed)
        return np.mean((scores > DEFAULT_THRESHOLD) == test_labels)

    return merit


def correlation_merit(sample: Sample, rng: np.random.Generator) -> Merit:
    """Return a function that rates a set of features by Hall's correlation-based merit (CFS).

    The merit of k features is k mean(r_cf) / sqrt(k + k (k - 1) mean(r_ff)). Here r_cf is the
    symmetrical uncertainty of a feature and the label, and r_ff is that of two features. Both are
    measured on a binned 1:1 undersample.
    """
    undersample = binned(sample.balanced(rng, MAX_SEARCH_ROWS))
    features_and_label = np.vstack([undersample.values.T, undersample.attack]).astype(np.intp)
    uncertainty = _symmetrical_uncertainty(features_and_label)

    def merit(mask: Mask) -> float:
        chosen = np.flatnonzero(mask)
        relevance = uncertainty[chosen, -1].sum()
        redundancy = uncertainty[np.ix_(chosen, chosen)].sum()
        return relevance / np.sqrt(redundancy)

    return merit


def forward(merit: Merit, n_features: int, size: int) -> NDArray[np.float64]:
    """Run a forward selection of `size` features, and return a score for each feature.

    Each step adds the feature that gives the highest merit. The first one scores `size`, the next
    one less, and so on. A feature that is never added scores 0.
    """
    scores = np.zeros(n_features)
    columns = np.arange(n_features)

    def merit_after_adding(column: int) -> float:
        return merit((scores > 0) | (columns == column))

    for step in progress("forward selection", range(min(size, n_features))):
        best = max(columns[scores == 0], key=merit_after_adding)
        scores[best] = size - step
    return scores


def _symmetrical_uncertainty(variables: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return 2 I(a, b) / (H(a) + H(b)) for each pair of variables, with 1 on the diagonal.

    `variables` is a matrix of variables x rows that holds the numbers of bins.
    """
    joint_entropy = np.empty((len(variables), len(variables)))
    for i, j in np.ndindex(joint_entropy.shape):
        joint_entropy[i, j] = entropy(np.bincount(variables[i] * BINS + variables[j]))
    entropy_sums = np.add.outer(joint_entropy.diagonal(), joint_entropy.diagonal())
    uncertainty = 2 * (entropy_sums - joint_entropy) / np.maximum(entropy_sums, 1e-9)
    np.fill_diagonal(uncertainty, 1)
    return uncertainty
