"""The trained models of CCAID and UIAD, as the plain arrays that a detector's file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Scores
from featpop.data.splitting.samples import Sample
from featpop.learners.catalog import LEARNERS
from featpop.learners.model import DEFAULT_THRESHOLD, Model
from featpop.learners.profile import Profile
from featpop.trees.converters import scikit_learn_tree
from featpop.trees.forest import Forest


@dataclass(frozen=True, eq=False)
class TwoStage:
    """UIAD's engine: a profile of normal traffic, followed by boosted trees."""

    profile: Profile
    """The first stage, which computes three fields for each row."""
    second: Forest
    """The second stage, whose features are the profile's attributes and those three fields."""

    def __call__(self, values: FeatureValues) -> Scores:
        """Return the second stage's score for each row."""
        fields = self.profile.fields(np.asarray(values, np.float64))
        return self.second(np.hstack([values[:, self.profile.attributes], fields]))


@dataclass(frozen=True, eq=False)
class Vote:
    """CCAID's binary engine: the majority of a tree, a forest and k nearest neighbours."""

    tree: Forest
    forest: Forest
    rows: NDArray[np.float32]
    """The training rows, among which the neighbours are found."""
    attack: NDArray[np.bool_]
    """Which of the training rows are attacks."""

    @cached_property
    def _neighbours(self) -> Model:
        """Return the model of k nearest neighbours, which is fitted when it is first needed."""
        # A search by brute force would round distances differently from batch to batch.
        learner = LEARNERS["knn"].with_params(algorithm="kd_tree")
        return learner.fit(Sample.of(self.rows, self.attack), 0)

    def __call__(self, values: FeatureValues) -> Scores:
        """Return each row's score: at least 2/3 if the majority flags it, and else at most 1/3.

        Within each of the two ranges, the forest's score orders the rows.
        """
        forest_scores = self.forest(values)
        majority = forest_scores > DEFAULT_THRESHOLD
        # The neighbours are slow to find, and matter only where the other two models disagree.
        is_tied = majority != (self.tree(values) > DEFAULT_THRESHOLD)
        if is_tied.any():
            majority[is_tied] = self._neighbours(values[is_tied]) > DEFAULT_THRESHOLD
        return (2 * majority + forest_scores) / 3


@dataclass(frozen=True, eq=False)
class AttackClassifier:
    """Bagged random forests that name an attack's type. This is CCAID's multi-class engine."""

    forest: Forest
    """The trees of all bags. Each leaf holds one share for each of the `types`."""
    types: list[str]

    @classmethod
    def fit(
        cls, values: FeatureValues, types: Sequence[str], bags: int, seed: int, **forest_params: Any
    ) -> "AttackClassifier":
        """Train `bags` random forests on attack rows and their types.

        `forest_params` go to scikit-learn's `RandomForestClassifier`.
        """
        from sklearn.ensemble import BaggingClassifier, RandomForestClassifier

        random_forest = RandomForestClassifier(**forest_params)
        bagging = BaggingClassifier(random_forest, bags, random_state=seed)
        bagging.fit(values, types)

        # Each bag numbers its own types and columns, so both are mapped back to the common ones.
        one_hot_types = np.eye(len(bagging.classes_))
        trees = []
        for bag, columns in zip(bagging.estimators_, bagging.estimators_features_, strict=True):
            for estimator in bag.estimators_:
                type_shares = estimator.tree_.value[:, 0] @ one_hot_types[bag.classes_]
                tree = scikit_learn_tree(estimator, type_shares)
                trees.append(tree._replace(feature=columns[np.maximum(tree.feature, 0)]))
        return cls(Forest.of(trees), bagging.classes_.tolist())

    def __call__(self, values: FeatureValues) -> NDArray[np.str_]:
        """Return the likeliest attack type of each row."""
        return np.array(self.types)[self.forest.likeliest(values)]
