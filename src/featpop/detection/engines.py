"""Trained models in the form that is saved. An engine gives each row a score from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier

from featpop.data.sample import Sample
from featpop.detection.forest import Forest
from featpop.detection.profile import Profile
from featpop.evaluation.confusion import CUT
from featpop.learners.decision_tree import described
from featpop.learners.fitting import Fitted, fit, fit_default

Values = NDArray[np.floating]


def forest_of(model: Fitted) -> Forest:
    ensemble = model.ensemble()
    assert ensemble, f"{model.learner} is not made of trees"
    return Forest.of(ensemble.trees)


@dataclass(frozen=True, eq=False)
class Boosted:
    """Trees that add up to log odds."""

    forest: Forest

    def __call__(self, values: Values) -> NDArray[np.float64]:
        return expit(self.forest.total(values)[:, 0])


@dataclass(frozen=True, eq=False)
class TwoStage:
    """UIAD: the second stage sees the profile's attributes, and its three fields."""

    profile: Profile
    second: Boosted

    def __call__(self, values: Values) -> NDArray[np.float64]:
        fields = self.profile.fields(np.asarray(values, np.float64))
        return self.second(np.hstack([values[:, self.profile.attributes], fields]))


@dataclass(frozen=True, eq=False)
class Vote:
    """CCAID's binary engine: the majority of a tree, a forest and k nearest neighbours."""

    tree: Forest
    forest: Forest
    rows: NDArray[np.float32]
    attack: NDArray[np.bool_]

    @classmethod
    def fit(cls, sample: Sample, seed: int) -> "Vote":
        tree, forest = (
            fit_default(name, sample, seed) for name in ("decision_tree", "random_forest")
        )
        return cls(forest_of(tree), forest_of(forest), sample.values.astype("f4"), sample.attack)

    @cached_property
    def _neighbours(self) -> Fitted:
        # Brute force rounds distances differently from batch to batch.
        return fit("knn", self.rows, self.attack, 0, algorithm="kd_tree")

    def __call__(self, values: Values) -> NDArray[np.float64]:
        """Above 2/3 where the majority says attack, else below 1/3; the forest orders each side."""
        share, neighbours = self.forest.mean(values)[:, 0], self._neighbours
        majority = share > CUT
        # The neighbours are slow to find, and count only where the other two disagree.
        if (tied := majority != (self.tree.mean(values)[:, 0] > CUT)).any():
            majority[tied] = neighbours.predict(values[tied]) > CUT
        return (2 * majority + share) / 3


@dataclass(frozen=True, eq=False)
class Namer:
    """CCAID's multi-class engine: bagged random forests, which name an attack's type."""

    forest: Forest
    types: list[str]

    @classmethod
    def fit(cls, values: Values, types: Sequence[str], bags: int, seed: int) -> "Namer":
        bagging = BaggingClassifier(RandomForestClassifier(), bags, random_state=seed)
        bagging.fit(values, types)
        trees, indicator = [], np.eye(len(bagging.classes_))
        for forest, columns in zip(bagging.estimators_, bagging.estimators_features_, strict=True):
            for estimator in forest.estimators_:
                tree = described(
                    estimator, estimator.tree_.value[:, 0] @ indicator[forest.classes_]
                )
                trees.append(replace(tree, feature=columns[np.maximum(tree.feature, 0)]))
        return cls(Forest.of(trees), bagging.classes_.tolist())

    def __call__(self, values: Values) -> NDArray[np.str_]:
        return np.array(self.types)[self.forest.total(values).argmax(axis=1)]
