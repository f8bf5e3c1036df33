"""The models that consist of several parts, as the plain arrays that a detector's file holds."""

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

RESERVED_SHARE = 0.5
"""The share of the false alarms that is reserved for the kinds of attack, in equal parts."""
MAX_KIND_LEAVES = 64
"""The most leaves of the tree that tells kinds of attack apart. A small tree is quick to score."""


@dataclass(frozen=True, eq=False)
class SharedBudget:
    """The popularity study's engine, which shares the false alarms among the kinds of attack.

    A row that the forest takes for an attack is ranked by its rivals, which are the normal rows
    that the forest scores at least as high. It gets the better of two ranks: among all rivals, and
    among those that resemble the same kind of attack. The second is scaled so that one threshold
    reserves a part of the false alarms for each kind. Normal rows that look like one kind of attack
    therefore cannot hide another.
    """

    forest: Forest
    """The model for all attacks."""
    kind_tree: Forest
    """One tree, whose output is the number of the kind of attack that a row resembles most."""
    rival_scores: list[Scores]
    """For each kind, the forest's scores above one half among its normal rows, ascending."""

    @classmethod
    def fit(
        cls,
        forest: Forest,
        attack_values: FeatureValues,
        attack_kinds: NDArray[np.intp],
        normal_values: FeatureValues,
        held_out_scores: Scores,
    ) -> tuple["SharedBudget", Scores]:
        """Return the engine, and the scores of the normal rows on which to set its threshold.

        `attack_kinds` numbers the kinds from 0. `held_out_scores` holds each normal row's score
        from a forest that was trained without it.
        """
        kind_tree = _fit_kind_tree(attack_values, attack_kinds)
        normal_kinds = kind_tree(normal_values)
        own_scores = forest(normal_values)
        # Held-out scores are usually the higher ones. But the final forest may lift a frequent
        # row above them, so at each rank the higher of the two scores counts.
        scores_by_kind = [
            np.maximum(np.sort(held_out_scores[is_kind]), np.sort(own_scores[is_kind]))
            for is_kind in (normal_kinds == kind for kind in range(attack_kinds.max() + 1))
        ]
        rival_scores = [scores[scores > DEFAULT_THRESHOLD] for scores in scores_by_kind]
        engine = cls(forest, kind_tree, rival_scores)
        ranked = [engine._ranked(scores, kind) for kind, scores in enumerate(scores_by_kind)]
        return engine, np.concatenate(ranked)

    @property
    def n_rankings(self) -> int:
        """The number of kinds that have rivals, or 1 if none has. `Threshold.at` needs it."""
        return max(1, sum(len(rivals) > 0 for rivals in self.rival_scores))

    def __call__(self, values: FeatureValues) -> Scores:
        """Return each row's score. Up to one half it is the forest's, and above that a rank."""
        scores = self.forest(values)
        suspects = np.flatnonzero(scores > DEFAULT_THRESHOLD)
        if len(suspects):
            kinds = self.kind_tree(values[suspects])
            for kind in range(len(self.rival_scores)):
                rows = suspects[kinds == kind]
                scores[rows] = self._ranked(scores[rows], kind)
        return scores

    @cached_property
    def _all_rival_scores(self) -> Scores:
        """The rivals' scores of all kinds together, in ascending order."""
        return np.sort(np.concatenate(self.rival_scores))

    def _ranked(self, forest_scores: Scores, kind: int) -> Scores:
        """Turn the forest's scores for rows of one kind into the engine's scores."""
        # A normal row with the very same score is a rival, since it would be flagged too.
        n_rivals_of_kind, n_rivals = (
            len(rivals) - np.searchsorted(rivals, forest_scores, side="left")
            for rivals in (self.rival_scores[kind], self._all_rival_scores)
        )
        reserved_share = RESERVED_SHARE / len(self.rival_scores)
        ranks = np.minimum(n_rivals, n_rivals_of_kind / reserved_share)
        # Among rows of one rank, the forest's score decides.
        ranks += 1 - forest_scores
        n_ranks = len(self._all_rival_scores) + 1
        ranked_scores = 1 - (1 - DEFAULT_THRESHOLD) * ranks / n_ranks
        return np.where(forest_scores > DEFAULT_THRESHOLD, ranked_scores, forest_scores)


def _fit_kind_tree(values: FeatureValues, kinds: NDArray[np.intp]) -> Forest:
    """Return one small tree that tells the kinds of attack rows apart, and outputs their number."""
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_leaf_nodes=MAX_KIND_LEAVES, random_state=0).fit(values, kinds)
    kind_of_node = tree.classes_[tree.tree_.value[:, 0].argmax(axis=1)]
    return Forest.of([scikit_learn_tree(tree, kind_of_node)])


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
