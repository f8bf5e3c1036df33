"""The companion papers' trained models, as the plain arrays that a detector's file holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from featpop.data.sampling import Sample, Values
from featpop.models.forest import Forest
from featpop.models.learners import LEARNERS
from featpop.models.model import CUT, Model, Scores
from featpop.models.profile import Profile


@dataclass(frozen=True, eq=False)
class TwoStage:
    """UIAD: the second stage sees the profile's attributes, and its three fields."""

    profile: Profile
    second: Forest

    def __call__(self, values: Values) -> Scores:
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

    def __call__(self, values: Values) -> Scores:
        """Above 2/3 where the majority says attack, else below 1/3; the forest orders each side."""
        share = self.forest(values)
        majority = share > CUT
        # The neighbours are slow to find, and count only where the other two disagree.
        if (tied := majority != (self.tree(values) > CUT)).any():
            majority[tied] = self._neighbours(values[tied]) > CUT
        return (2 * majority + share) / 3


@dataclass(frozen=True, eq=False)
class AttackClassifier:
    """CCAID's multi-class engine: bagged random forests, which name an attack's type."""

    forest: Forest
    types: list[str]

    def __call__(self, values: Values) -> NDArray[np.str_]:
        return np.array(self.types)[self.forest.likeliest(values)]
