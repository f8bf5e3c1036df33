"""Decision trees as plain arrays, which need no machine-learning library to be scored or saved."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, RowIndices, Scores
from featpop.trees import walk

BYTE = 255
"""The largest number in a byte, which limits the splits of a tree and the thresholds of a feature.

The kernel's fast path holds a leaf's number in one byte, and likewise a value's rank among the
thresholds on its feature. Larger forests take a slower path.
"""

INDEX_TYPES = {np.dtype(np.int32), np.dtype(np.int64)}
NUMBER_TYPES = {np.dtype(np.float32), np.dtype(np.float64)}

KERNEL_START_SECONDS = 0.7
"""The approximate time that it takes to import Numba and load the kernel from its cache."""
SECONDS_PER_NODE = 5e-6
SECONDS_PER_ROW_AND_TREE = 1e-6
"""The approximate costs of the general path when it is not compiled."""

_uncompiled_seconds = 0.0
"""The estimated time that this process has spent on scoring without the kernel."""

DistinctScorer = Callable[[FeatureValues], tuple[Scores, NDArray[np.uint32]]]
"""A function that scores a float32 array of features x rows, and may score alike rows only once.

It returns `(scores, score_indices)`, where the score of row i is `scores[score_indices[i]]`.
"""


class Tree(NamedTuple):
    """One decision tree. Each field has an entry for each node, and the root comes first."""

    left: Any
    """The index of the node's left child. It is negative at a leaf."""
    right: Any
    """The index of the node's right child."""
    feature: Any
    """The index of the feature that the node tests."""
    threshold: NDArray[np.float32]
    """A row goes to the right child if its value exceeds this."""
    value: Any
    """The node's output, or a row of outputs. Only those of the leaves are used."""


class _PackedTrees(NamedTuple):
    """A forest in the form that the kernel's fast path takes. `kernel` defines cuts and steps."""

    used_features: NDArray[np.intp]
    cuts: NDArray[np.float32]
    cut_counts: NDArray[np.intp]
    steps: NDArray[np.uint16]
    step_starts: NDArray[np.intp]
    leaf_values: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Forest:
    """An ensemble of decision trees from any library, held as plain arrays.

    Call a forest to score rows. At each node, a row goes to the right child if its value, as
    float32, exceeds the node's threshold. The arrays hold the nodes of all trees, one tree after
    another. Build a forest with `Forest.of`, or with a function of `featpop.trees.converters`.

    Parameters
    ----------
    roots : ndarray of shape (n_trees,)
        The index of each tree's root node.
    children : ndarray of shape (n_nodes, 2)
        The offsets from each node to its left and its right child. Both are 0 at a leaf.
    feature : ndarray of shape (n_nodes,)
        The index of the feature that each node tests.
    threshold : ndarray of shape (n_nodes,)
        The threshold of each node, as float32.
    value : ndarray of shape (n_nodes, n_outputs)
        The outputs of each leaf. A row's score comes from the first output.
    logistic : bool, default=False
        If true, a row's score is the sigmoid of its sum of leaf values, as in boosting. If false,
        the score is that sum divided by the number of trees, as in a random forest.
    base : float, default=0.0
        A constant that is added to each row's sum of leaf values.
    float32 : bool, default=False
        Whether the library that grew the trees adds leaf values in float32. That decides which
        scores tie, so the forest's fast path then does the same.

    Raises
    ------
    ValueError
        If the arrays have the wrong shapes or types, or do not describe separate trees.

    Examples
    --------
    This tree has one split, which scores a row 0.9 if its first feature exceeds 5.

    >>> stump = Tree(
    ...     left=[1, -1, -1],
    ...     right=[2, -1, -1],
    ...     feature=[0, -1, -1],
    ...     threshold=np.array([5, 0, 0], np.float32),
    ...     value=[0, 0.1, 0.9],
    ... )
    >>> forest = Forest.of([stump])
    >>> forest(np.array([[3.0], [5.0], [8.0]])).tolist()
    [0.1, 0.1, 0.9]
    """

    roots: NDArray[np.int32]
    children: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    value: NDArray[np.float64]
    logistic: bool = False
    base: float = 0.0
    float32: bool = False

    def __post_init__(self) -> None:
        # Compiled code checks no index, and these arrays may come from a file.
        n_nodes = len(self.value)
        shapes = [array.shape for array in (self.children, self.feature, self.threshold)]
        if shapes != [(n_nodes, 2), (n_nodes,), (n_nodes,)] or self.value.ndim != 2:
            raise ValueError("The arrays of the forest differ in shape.")
        index_types = {array.dtype for array in (self.roots, self.children, self.feature)}
        number_types = {self.threshold.dtype, self.value.dtype}
        if not (index_types <= INDEX_TYPES and number_types <= NUMBER_TYPES):
            raise ValueError("An array of the forest has a type that compiled code cannot take.")
        child_nodes = self.children + np.arange(n_nodes)[:, None]
        linked_nodes = np.append(self.roots, child_nodes[self.children != 0])
        lowest_index = min(self.roots.min(), self.children.min(), self.feature.min())
        has_one_child = (self.children[:, 0] == 0) != (self.children[:, 1] == 0)
        if lowest_index < 0 or linked_nodes.max() >= n_nodes or has_one_child.any():
            raise ValueError("The forest has an index out of range, or a node with only one child.")
        if np.bincount(linked_nodes).max() > 1:
            raise ValueError("Two branches of the forest share a node.")

    @classmethod
    def of(
        cls,
        trees: Sequence[Tree],
        sizes: Any = None,
        *,
        logistic: bool = False,
        base: float = 0.0,
        float32: bool = False,
    ) -> "Forest":
        """Join trees into a forest.

        Parameters
        ----------
        trees : list of Tree
            The trees, in the order in which their leaf values are to be added.
        sizes : array-like of int, optional
            The number of nodes in each tree. It is needed only if one `Tree` holds several trees
            end to end, each with child indices that count from its own root.
        logistic, base, float32
            How a sum of leaf values becomes a score. See `Forest`.

        Returns
        -------
        Forest
            The forest of all these trees.
        """
        if sizes is None:
            sizes = [len(tree.left) for tree in trees]
        left, right, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
        roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
        is_leaf = left[:, None] < 0
        index_in_tree = np.arange(len(left)) - np.repeat(roots, sizes)
        child_offsets = np.column_stack([left, right]) - index_in_tree[:, None]
        return cls(
            roots=roots,
            children=np.where(is_leaf, 0, child_offsets).astype(np.int32),
            feature=feature.clip(0).astype(np.int32),
            threshold=threshold,
            value=np.where(is_leaf, value.reshape(len(left), -1).astype(np.float64), 0),
            logistic=logistic,
            base=base,
            float32=float32,
        )

    @classmethod
    def constant(cls) -> "Forest":
        """Return a forest of one leaf, which scores every row 0.5."""
        threshold = np.zeros(1, np.float32)
        return cls.of([Tree(left=[-1], right=[-1], feature=[-1], threshold=threshold, value=[0.5])])

    def __call__(self, values: FeatureValues) -> Scores:
        """Score rows.

        Parameters
        ----------
        values : ndarray of shape (n_rows, n_features)
            The rows to score. No value may be missing.

        Returns
        -------
        ndarray of shape (n_rows,)
            The score of each row.
        """
        n_rows, n_features = values.shape
        loops = self._loops_for(n_rows)
        if loops is not walk and (
            scorer := self.compiled(np.arange(n_features), np.zeros(n_features))
        ):
            scores, score_indices = scorer(np.ascontiguousarray(values.T, np.float32))
            return scores[score_indices]
        distinct_rows, distinct_indices = _distinct_rows(values)
        sums = self._sum_leaves(loops, distinct_rows, self.roots)[:, 0] + self.base
        scores = loops.sums_to_scores(sums, len(self.roots), self.logistic, self.float32)
        return scores[distinct_indices]

    def likeliest(self, values: FeatureValues) -> NDArray[np.intp]:
        """Return the likeliest class of each row, for a forest with one output for each class.

        The leaves must hold shares from 0 to 1, because a row is scored no further once the
        remaining trees cannot change its winner.

        Parameters
        ----------
        values : ndarray of shape (n_rows, n_features)
            The rows to classify. No value may be missing.

        Returns
        -------
        ndarray of shape (n_rows,)
            For each row, the index of the output that has the highest sum over the trees.
        """
        distinct_rows, distinct_indices = _distinct_rows(values)
        loops = self._loops_for(len(distinct_rows))
        sums = np.zeros((len(distinct_rows), self.value.shape[1]))
        undecided = np.arange(len(distinct_rows))
        remaining_trees = len(self.roots)
        # No row can be decided until over half of the trees have been added.
        half = len(self.roots) // 2
        for roots in np.split(self.roots, [half + half // 16, half + half // 3]):
            sums[undecided] += self._sum_leaves(loops, distinct_rows[undecided], roots)
            remaining_trees -= len(roots)
            top_two = np.sort(sums[undecided])[:, -2:]
            lead = top_two[:, -1] - top_two[:, 0]
            undecided = undecided[lead <= remaining_trees + 1e-6]
        return sums.argmax(axis=1)[distinct_indices]

    def compiled(self, columns: NDArray[np.intp], fill: FeatureValues) -> DistinctScorer | None:
        """Return a function that scores rows by the kernel's fast path, if the forest fits it.

        Parameters
        ----------
        columns : ndarray of shape (n_features,)
            For each of the forest's features, its index among the features of the scorer's input.
        fill : ndarray of shape (n_features,)
            For each of the forest's features, the value that replaces NaN.

        Returns
        -------
        DistinctScorer or None
            The scorer, or None if a tree has over 255 splits or a feature over 255 thresholds.
        """
        from featpop.trees import kernel

        packed = self._packed
        if packed is None:
            return None
        used_columns = columns[packed.used_features]
        used_fill = fill[packed.used_features].astype(np.float32)
        base = float(self.base)

        def scorer(values: FeatureValues) -> tuple[Scores, NDArray[np.uint32]]:
            codes, n_distinct, score_indices = kernel.distinct_codes(
                values, used_columns, used_fill, packed.cuts, packed.cut_counts
            )
            sums = kernel.sum_leaves(
                codes,
                n_distinct,
                packed.steps,
                packed.step_starts,
                packed.leaf_values,
                base,
                self.float32,
            )
            scores = kernel.sums_to_scores(sums, len(self.roots), self.logistic, self.float32)
            return scores, score_indices

        return scorer

    def _loops_for(self, n_rows: int) -> ModuleType:
        """Return the module whose loops should score these rows: `walk`, or the compiled `kernel`.

        A process does without the kernel until that would have cost more time than loading it.
        The scores are the same either way.
        """
        global _uncompiled_seconds
        # With a base or with float32, the two paths would round their sums differently.
        if "featpop.trees.kernel" not in sys.modules and not (self.base or self.float32):
            n_paths = n_rows * len(self.roots)
            usual_depth = 20
            n_visited_nodes = min(len(self.value), n_paths * usual_depth)
            _uncompiled_seconds += n_visited_nodes * SECONDS_PER_NODE
            _uncompiled_seconds += n_paths * SECONDS_PER_ROW_AND_TREE
            if _uncompiled_seconds < KERNEL_START_SECONDS:
                return walk
        from featpop.trees import kernel

        return kernel

    def _sum_leaves(
        self, loops: ModuleType, values: FeatureValues, roots: NDArray[np.int32]
    ) -> NDArray[np.float64]:
        """Sum the leaves that each row reaches in the trees with these roots, as rows x outputs."""
        if self.feature.max() >= values.shape[1]:
            raise ValueError("The forest splits on a feature that these rows do not have.")
        columns = np.ascontiguousarray(values.T)
        return loops.walk_trees(
            columns, roots, self.children, self.feature, self.threshold, self.value
        )

    @cached_property
    def _packed(self) -> _PackedTrees | None:
        """The trees as the fast path takes them, or None if a number would not fit in its byte."""
        from featpop.trees import kernel

        nodes_per_tree = np.diff([*self.roots, len(self.value)])
        if nodes_per_tree.max() > 2 * BYTE + 1:
            return None
        split_nodes, divided_leaves, leaf_nodes, step_starts = kernel.growth_order(
            self.roots, self.children
        )
        if np.diff(step_starts).max() > BYTE:
            return None
        n_features = self.feature.max() + 1
        used_features, cuts, cut_counts, steps = kernel.cuts_and_steps(
            self.feature[split_nodes], self.threshold[split_nodes], divided_leaves, n_features
        )
        if cut_counts.max(initial=0) > BYTE:
            return None
        leaf_values = self.value[leaf_nodes, 0]
        return _PackedTrees(used_features, cuts, cut_counts, steps, step_starts, leaf_values)


def _distinct_rows(values: FeatureValues) -> tuple[NDArray[np.float32], RowIndices]:
    """Return the distinct rows as float32, and each original row's index among them.

    Scoring only those saves much work in a flood attack, where most flows are equal.
    """
    rows = np.ascontiguousarray(values, np.float32)
    as_bytes = rows.view(f"V{4 * rows.shape[1]}")[:, 0]
    _, first_rows, distinct_indices = np.unique(as_bytes, return_index=True, return_inverse=True)
    return rows[first_rows], distinct_indices
