"""Grow randomised trees that separate attack rows from one network's normal rows.

There are two kinds of tree:

- A *novelty tree* sees the attacks of other networks. Those are seldom the local attacks, but they
  serve to show where the local normal rows end. It sees either three features or all of them.
- A *labelled tree* sees all features, and attacks that were labelled on the local network.
"""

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

TRIED_FEATURES_SHARE = 0.3
"""The share of a tree's features that each split tries."""
KNOWN_ROWS_PER_TREE = 300
"""The largest number of other networks' attack rows that one novelty tree sees."""
RANDOM_POINTS_PER_TREE = 30
"""The number of random points of the grid that a novelty tree sees as further attacks.

Without them, it would not bound the normal rows in a direction in which no known attack lies.
"""
MARGIN = 1.0
"""How far the grid, and thus the random points, reach beyond all values, on the grid's scale."""
MAX_ROWS_PER_CLASS = 8000
"""The largest number of distinct normal rows, and of labelled attack rows, that one tree sees."""
EVEN_CUTS = 64
"""How many of a feature's cuts are evenly spaced, so that a split can fall between seen values."""

Float32Array = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Grid:
    """The values at which trees may split. Having at most 255 per feature keeps scoring fast.

    Trees are grown on the *positions* of the values, and their splits are then converted to cuts.
    """

    cuts: list[Float32Array]
    """Each feature's possible thresholds, in ascending order."""
    positions: list[Float32Array]
    """Where each cut lies on the scale on which splits are drawn. For numbers it is logarithmic."""

    @classmethod
    def of(cls, values: FeatureValues, text: Mask) -> "Grid":
        """Return a grid that covers these rows. `text` says which features are categories."""
        cuts = []
        positions = []
        for column, is_text in zip(values.T.astype(np.float32), text, strict=True):
            column_cuts, column_positions = _cuts_and_positions(column, is_text)
            cuts.append(column_cuts)
            positions.append(column_positions)
        return cls(cuts, positions)

    def to_positions(self, values: FeatureValues) -> Float32Array:
        """Replace each value by the position of the first cut that it does not exceed."""
        columns = values.T.astype(np.float32)
        return np.column_stack(
            [
                positions[np.searchsorted(cuts, column)]
                for cuts, positions, column in zip(self.cuts, self.positions, columns, strict=True)
            ]
        )

    def thresholds(self, features: RowIndices, splits: NDArray[np.float64]) -> Float32Array:
        """Return the cuts that divide the original values as these splits divide their positions.

        `features` holds the column index of each split.
        """
        n_cuts_below = (self._position_matrix[features] <= splits[:, None]).sum(axis=1)
        return self._cut_matrix[features, np.maximum(n_cuts_below - 1, 0)]

    @cached_property
    def _cut_matrix(self) -> Float32Array:
        return _padded_matrix(self.cuts)

    @cached_property
    def _position_matrix(self) -> Float32Array:
        return _padded_matrix(self.positions)


def _cuts_and_positions(column: Float32Array, is_text: bool) -> tuple[Float32Array, Float32Array]:
    """Return one feature's cuts, and their positions on the scale arcsinh(value / unit).

    That scale is linear below the unit and logarithmic above it.
    """
    distinct_values = np.unique(column).astype(float)
    if is_text:
        # Category codes have no magnitude, so a large unit puts them all in the linear range.
        unit = 1000 * max(1, distinct_values[-1])
        margin = MARGIN / 1000
    else:
        # The unit is a small value of the column, so seconds and microseconds give the same trees.
        magnitudes = np.abs(column[column != 0], dtype=float)
        unit = np.quantile(magnitudes, 0.01) if len(magnitudes) else 1
        margin = MARGIN

    lowest, highest = np.arcsinh(distinct_values[[0, -1]] / unit)
    start = lowest - margin if lowest else 0
    even_cuts = np.sinh(np.linspace(start, highest + margin, EVEN_CUTS)) * unit
    levels = np.linspace(0, 1, min(len(distinct_values), BYTE - EVEN_CUTS))
    quantile_cuts = np.quantile(distinct_values, levels, method="nearest")

    cuts = np.unique(np.append(quantile_cuts, even_cuts).astype(np.float32))
    return cuts, np.arcsinh(cuts.astype(float) / unit).astype(np.float32)


def _padded_matrix(arrays: list[Float32Array]) -> Float32Array:
    """Stack one array for each feature into a matrix, padding the short ones with infinity."""
    return np.array(
        [np.pad(array, (0, BYTE - len(array)), constant_values=np.inf) for array in arrays]
    )


class Grower:
    """Grows trees against a network's normal rows. No value may be missing or beyond the grid.

    Each tree sees only a *bag* of the normal rows, so that it can score the others without bias.
    """

    def __init__(
        self,
        grid: Grid,
        normal: FeatureValues,
        rng: np.random.Generator,
        min_tried_features: int = 3,
    ) -> None:
        """Keep each distinct position of the normal rows once.

        Each split is the best of random cuts in at least `min_tried_features` features.
        """
        self._min_tried_features = min_tried_features
        self._grid = grid
        self._rng = rng
        self._random_state = np.random.RandomState()  # Reseeding is faster than making a new one.
        self._normal, self._position_of_row = np.unique(
            grid.to_positions(normal), axis=0, return_inverse=True
        )
        self._random_points = np.column_stack(
            [rng.choice(positions, MAX_ROWS_PER_CLASS) for positions in grid.positions]
        )

    def novelty_trees(
        self, attack_positions: Float32Array, in_bag: Mask, n_trees: int, max_features: int
    ) -> list[Tree]:
        """Return trees that each separate the bag from known attacks in some random features.

        A leaf scores 1 if it has no normal row, 1/4 if it has one, 1/9 if it has two, and so on.
        """
        n_features = attack_positions.shape[1]
        copies = self._copies(in_bag)
        trees = []
        for _ in range(n_trees):
            features = self._rng.choice(n_features, min(max_features, n_features), replace=False)
            attack_rows = self._draw_indices(len(attack_positions), KNOWN_ROWS_PER_TREE)
            point_rows = self._rng.integers(len(self._random_points), size=RANDOM_POINTS_PER_TREE)
            attacks = np.vstack([attack_positions[attack_rows], self._random_points[point_rows]])
            tree, n_normal, _ = self._grow(copies, attacks, features, attack_weight=1)
            trees.append(tree._replace(value=1 / (1 + n_normal) ** 2))
        return trees

    def labelled_trees(
        self, attack_positions: Float32Array, in_bag: Mask, n_trees: int
    ) -> list[Tree]:
        """Return trees that separate the bag from local attacks in all features.

        A leaf scores the share of its rows that are attacks.
        """
        features = np.arange(attack_positions.shape[1])
        copies = self._copies(in_bag)
        trees = []
        for _ in range(n_trees):
            attack_rows = self._draw_indices(len(attack_positions), MAX_ROWS_PER_CLASS)
            attacks = attack_positions[attack_rows]
            # Together, the attack rows weigh as much as all normal rows.
            attack_weight = copies.sum() / len(attacks)
            tree, n_normal, n_attack = self._grow(copies, attacks, features, attack_weight)
            trees.append(tree._replace(value=n_attack / np.maximum(n_attack + n_normal, 1)))
        return trees

    def _copies(self, in_bag: Mask) -> NDArray[np.intp]:
        """Return how many rows of the bag lie at each distinct position."""
        return np.bincount(self._position_of_row[in_bag], minlength=len(self._normal))

    def _draw_indices(self, n_rows: int, limit: int) -> RowIndices:
        """Return all row indices below `n_rows`, or a random `limit` of them if there are more."""
        return draw_at_most(np.arange(n_rows), limit, self._rng)

    def _grow(
        self,
        normal_copies: NDArray[np.intp],
        attacks: Float32Array,
        features: RowIndices,
        attack_weight: float,
    ) -> tuple[Tree, NDArray[np.float64], NDArray[np.float64]]:
        """Grow one tree on these features, from a draw of a bag's rows and the attacks' positions.

        Return the tree without its values, and the numbers of normal rows and of attack rows in
        each of its nodes. Both numbers are zero for a node that is no leaf.
        """
        normal_rows = draw_at_most(np.flatnonzero(normal_copies), MAX_ROWS_PER_CLASS, self._rng)
        normal = self._normal.take(normal_rows, 0).take(features, 1)
        positions = np.vstack([normal, attacks.take(features, 1)])
        is_attack = np.arange(len(positions)) >= len(normal_rows)
        copies = np.append(normal_copies[normal_rows], np.ones(len(attacks)))
        weights = np.where(is_attack, attack_weight, copies)

        self._random_state.seed(learner_seed(self._rng))
        n_tried = max(self._min_tried_features, round(TRIED_FEATURES_SHARE * len(features)))
        estimator = ExtraTreeRegressor(
            max_features=min(n_tried, len(features)),
            max_leaf_nodes=BYTE,
            random_state=self._random_state,
        )
        # Checking the arguments would take longer than growing so small a tree.
        with config_context(skip_parameter_validation=True, assume_finite=True):
            nodes = estimator.fit(positions, is_attack, weights, check_input=False).tree_

        is_split = nodes.feature >= 0
        split_features = features[nodes.feature.clip(0)]
        thresholds = np.zeros(nodes.node_count, np.float32)
        thresholds[is_split] = self._grid.thresholds(
            split_features[is_split], nodes.threshold[is_split]
        )
        tree = Tree(nodes.children_left, nodes.children_right, split_features, thresholds, None)

        leaves = nodes.apply(positions)
        n_normal = np.bincount(leaves, np.where(is_attack, 0, copies), nodes.node_count)
        n_attack = np.bincount(leaves, np.where(is_attack, copies, 0), nodes.node_count)
        return tree, n_normal.astype(float), n_attack.astype(float)
