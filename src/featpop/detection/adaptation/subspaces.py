"""Randomised trees that set attack rows against one network's normal rows.

Other networks' attacks are seldom the local ones. They serve to show where, in a few features at a
time, the local normal rows end. Labelled local attacks get trees of their own, on all features.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from featpop.arrays import FeatureValues, Mask, RowIndices
from featpop.data.splitting.samples import draw_at_most
from featpop.seeds import learner_seed
from featpop.trees.forest import BYTE, Tree

SUBSPACE, KNOWN_ROWS = 3, 300
"""The features, and the rows of other networks' attacks, that one tree sees."""
RANDOM_ROWS, MARGIN = 30, 1.0
"""A tree also sees random points, which reach this far beyond all values on the grid's scale.
Without them, it would not bound the normal rows on a side where no known attack lies."""
MOST_ROWS = 8000
"""The distinct rows of one side that one tree sees."""
EVEN_CUTS = 64
"""Of a feature's cuts, these are evenly spaced, so that a split can fall between seen values."""

F32 = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Grid:
    """For each feature, the 255 values at which trees may split, which keeps scoring fast."""

    cuts: list[F32]
    places: list[F32]
    """Where each cut lies on the scale that splits are drawn on: for numbers, a logarithmic one."""

    @classmethod
    def of(cls, values: FeatureValues, text: Mask) -> "Grid":
        cuts, places = [], []
        for column, is_text in zip(values.T.astype(np.float32), text, strict=True):
            seen = np.unique(column).astype(float)
            # arcsinh(x / unit) is linear below the unit and logarithmic above. A small value of the
            # column serves as the unit, so that seconds and microseconds give the same trees.
            sizes = np.abs(column[column != 0], dtype=float)
            unit = np.quantile(sizes, 0.01) if len(sizes) else 1
            if is_text:  # category codes have no magnitude, and all go on the linear part
                unit = 1000 * max(1, seen[-1])
            low, high = np.arcsinh(seen[[0, -1]] / unit)
            margin = MARGIN / 1000 if is_text else MARGIN
            even = np.linspace(low - margin if low else 0, high + margin, EVEN_CUTS)
            shares = np.linspace(0, 1, min(len(seen), BYTE - EVEN_CUTS))
            own = np.append(np.quantile(seen, shares, method="nearest"), np.sinh(even) * unit)
            cuts.append(np.unique(own.astype(np.float32)))
            places.append(np.arcsinh(cuts[-1].astype(float) / unit).astype(np.float32))
        return cls(cuts, places)

    def placed(self, values: FeatureValues) -> F32:
        """Each value as the place of the first cut that it does not exceed."""
        columns = zip(self.cuts, self.places, values.T.astype(np.float32), strict=True)
        return np.column_stack([at[np.searchsorted(cuts, own)] for cuts, at, own in columns])

    def thresholds(self, features: RowIndices, splits: NDArray[np.float64]) -> F32:
        """The cuts that part the original values as these splits part their places."""
        cuts, places = self._padded
        return cuts[features, np.maximum((places[features] <= splits[:, None]).sum(axis=1) - 1, 0)]

    @cached_property
    def _padded(self) -> list[F32]:
        return [
            np.array([np.pad(own, (0, BYTE - len(own)), constant_values=np.inf) for own in columns])
            for columns in (self.cuts, self.places)
        ]


class Grower:
    """Grows trees against these normal rows. No value may be missing, or beyond the grid."""

    def __init__(self, grid: Grid, normal: FeatureValues, rng: np.random.Generator) -> None:
        self._grid, self._rng = grid, rng
        self._state = np.random.RandomState()  # reseeding is quicker than making a new one
        self._normal, self._copies = np.unique(grid.placed(normal), axis=0, return_counts=True)

    def novelty_trees(self, known: FeatureValues, trees: int) -> Iterator[Tree]:
        """A leaf scores 1 without normal rows, 1/2 with one, 1/3 with two, and so on."""
        known, width = self._grid.placed(known), known.shape[1]
        points = np.column_stack([self._rng.choice(at, MOST_ROWS) for at in self._grid.places])
        for _ in range(trees):
            features = self._rng.choice(width, min(SUBSPACE, width), replace=False)
            some = known[draw_at_most(np.arange(len(known)), KNOWN_ROWS, self._rng)]
            some = np.vstack([some, points[self._rng.integers(len(points), size=RANDOM_ROWS)]])
            tree, normal, _attack = self._grown(some, features, max_features=1, weight=1)
            yield tree._replace(value=1 / (1 + normal))

    def labelled_trees(self, labelled: FeatureValues, trees: int) -> Iterator[Tree]:
        """A leaf scores its share of attack rows."""
        labelled, features = self._grid.placed(labelled), np.arange(labelled.shape[1])
        for _ in range(trees):
            some = labelled[draw_at_most(np.arange(len(labelled)), MOST_ROWS, self._rng)]
            weight = self._copies.sum() / len(some)
            tree, normal, attack = self._grown(some, features, max_features=0.3, weight=weight)
            yield tree._replace(value=attack / np.maximum(attack + normal, 1))

    def _grown(
        self, attacks: F32, features: RowIndices, max_features: float, weight: float
    ) -> tuple[Tree, NDArray[np.float64], NDArray[np.float64]]:
        """A tree without values, and the normal and the attack rows in each of its leaves."""
        rows = draw_at_most(np.arange(len(self._normal)), MOST_ROWS, self._rng)
        values = np.vstack(
            [self._normal.take(features, 1).take(rows, 0), attacks.take(features, 1)]
        )
        is_attack = np.arange(len(values)) >= len(rows)
        copies = np.append(self._copies[rows], np.ones(len(attacks)))
        self._state.seed(learner_seed(self._rng))
        learner = ExtraTreeRegressor(
            max_features=max_features, max_leaf_nodes=BYTE, random_state=self._state
        )
        # Checking the arguments would take longer than growing so small a tree.
        with config_context(skip_parameter_validation=True, assume_finite=True):
            weights = np.where(is_attack, weight, copies)
            nodes = learner.fit(values, is_attack, weights, check_input=False).tree_
        leaves, split_on = nodes.apply(values), features[nodes.feature.clip(0)]
        thresholds, splits = np.zeros(nodes.node_count, np.float32), nodes.feature >= 0
        thresholds[splits] = self._grid.thresholds(split_on[splits], nodes.threshold[splits])
        normal, attack = (
            np.bincount(leaves, copies * side, nodes.node_count).astype(float)
            for side in (~is_attack, is_attack)
        )
        tree = Tree(nodes.children_left, nodes.children_right, split_on, thresholds, None)
        return tree, normal, attack
