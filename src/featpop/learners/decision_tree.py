"""scikit-learn's decision tree."""

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier

from featpop.learners.trees import Ensemble, Tree, round_down

LIBRARY_DEFAULTS = {"max_depth": None}


def build(seed: int, threads: int, rows: int) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(max_depth=5, random_state=seed)


def ensemble(estimator: DecisionTreeClassifier) -> Ensemble:
    return Ensemble([described(estimator, estimator.tree_.value[:, 0, 1])])


def described(estimator: BaseDecisionTree, value: NDArray[np.float64]) -> Tree:
    nodes = estimator.tree_
    return Tree(
        nodes.children_left.tolist(),
        nodes.children_right.tolist(),
        nodes.feature.tolist(),
        round_down(nodes.threshold),
        value.tolist(),
    )
