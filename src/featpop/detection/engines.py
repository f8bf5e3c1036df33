"""The companion papers' trained models, as the plain arrays that a detector's file holds."""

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
    """UIAD: the second stage sees the profile's attributes, and its three fields."""

    profile: Profile
    second: Forest

    def __call__(self, values: FeatureValues) -> Scores:
        fields = self.profile.fields(np.asarray(values, np.float64))
        return self.second(np.hstack([values[:, self.profile.attributes], fields]))


@dataclass(frozen=True, eq=False)
class Vote:
    """CCAID's binary engine: the majority of a tree, a forest and k nearest neighbours."""

    tree: Forest
    forest: Forest
    rows: NDArray[np.float32]
    attack: NDArray[np.bool_]

    @cached_property
    def _neighbours(self) -> Model:
        # Brute force rounds distances differently from batch to batch.
        return (
            LEARNERS["knn"]
            .with_params(algorithm="kd_tree")
            .fit(Sample.of(self.rows, self.attack), 0)
        )

    def __call__(self, values: FeatureValues) -> Scores:
        """Above 2/3 where the majority says attack, else below 1/3; the forest orders each side."""
        share = self.forest(values)
        majority = share > DEFAULT_THRESHOLD
        # The neighbours are slow to find, and count only where the other two disagree.
        if (tied := majority != (self.tree(values) > DEFAULT_THRESHOLD)).any():
            majority[tied] = self._neighbours(values[tied]) > DEFAULT_THRESHOLD
        return (2 * majority + share) / 3


@dataclass(frozen=True, eq=False)
class AttackClassifier:
    """Bagged random forests, which name an attack's type. It is CCAID's multi-class engine."""

    forest: Forest
    types: list[str]

    @classmethod
    def fit(
        cls, values: FeatureValues, types: Sequence[str], bags: int, seed: int, **forest: Any
    ) -> "AttackClassifier":
        from sklearn.ensemble import BaggingClassifier, RandomForestClassifier

        bagging = BaggingClassifier(RandomForestClassifier(**forest), bags, random_state=seed)
        bagging.fit(values, types)
        trees, indicator = [], np.eye(len(bagging.classes_))
        for bag, columns in zip(bagging.estimators_, bagging.estimators_features_, strict=True):
            for estimator in bag.estimators_:
                shares = estimator.tree_.value[:, 0] @ indicator[bag.classes_]
                tree = scikit_learn_tree(estimator, shares)
                trees.append(tree._replace(feature=columns[np.maximum(tree.feature, 0)]))
        return cls(Forest.of(trees), bagging.classes_.tolist())

    def __call__(self, values: FeatureValues) -> NDArray[np.str_]:
        return np.array(self.types)[self.forest.likeliest(values)]
