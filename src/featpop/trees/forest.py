"""Trees of any size as plain arrays, which outlive the libraries that grew them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Scores
from featpop.trees import kernel

BYTE = 255
"""The kernel holds a leaf's number, and a value's rank among its feature's cuts, in one byte."""

DistinctScorer = Callable[[FeatureValues], tuple[Scores, NDArray[np.uint32]]]
"""From float32 as features x rows to (scores, which), where row i scores `scores[which[i]]`."""


class Tree(NamedTuple):
    """An entry for each node, the root first. At a leaf, `left` is negative."""

    left: Any
    right: Any
    feature: Any
    threshold: NDArray[np.float32]
    value: Any


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees. A row goes right if its value, as float32, exceeds the threshold."""

    roots: NDArray[np.int32]
    children: NDArray[np.int32]
    """Nodes x 2: the offsets from a node to its left and right child. Zero at a leaf."""
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    value: NDArray[np.float64]
    """Nodes x outputs."""
    logistic: bool = False
    """Whether the score is the sigmoid of `base` plus the trees' sum. Else it is their mean."""
    base: float = 0.0
    float32: bool = False
    """The library adds in float32. That decides which scores tie, so the forest does so too."""

    def __post_init__(self) -> None:
        # Compiled code checks no index, and these arrays may come from a file.
        nodes = len(self.value)
        shapes = [array.shape for array in (self.children, self.feature, self.threshold)]
        if shapes != [(nodes, 2), (nodes,), (nodes,)] or self.value.ndim != 2:
            raise ValueError("the trees' arrays differ in shape")
        ends = np.append(self.roots, self.children + np.arange(nodes)[:, None])
        lowest = min(self.roots.min(), self.children.min(), self.feature.min())
        one_child = (self.children[:, 0] == 0) != (self.children[:, 1] == 0)
        if lowest < 0 or ends.max() >= nodes or one_child.any():
            raise ValueError("a branch leaves its tree")

    @classmethod
    def of(cls, trees: Sequence[Tree], sizes: Any = None, **link: Any) -> "Forest":
        """`link` sets `logistic`, `base` and `float32`.

        If one `Tree` holds several trees end to end, `sizes` gives their numbers of nodes.
        """
        sizes = [len(tree.left) for tree in trees] if sizes is None else sizes
        left, right, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
        roots, is_leaf = np.cumsum([0, *sizes[:-1]], dtype=np.int32), left[:, None] < 0
        within_tree = np.arange(len(left)) - np.repeat(roots, sizes)
        children = np.where(is_leaf, 0, np.column_stack([left, right]) - within_tree[:, None])
        value = np.where(is_leaf, value.reshape(len(left), -1).astype(np.float64), 0)
        return cls(
            roots,
            children.astype(np.int32),
            feature.clip(0).astype(np.int32),
            threshold,
            value,
            **link,
        )

    @classmethod
    def constant(cls) -> "Forest":
        """One leaf, which scores every row 0.5."""
        return cls.of([Tree([-1], [-1], [-1], np.zeros(1, np.float32), [0.5])])

    def __call__(self, values: FeatureValues) -> Scores:
        """Each row's score. No value may be missing."""
        if scorer := self.compiled(np.arange(values.shape[1]), np.zeros(values.shape[1])):
            scores, which = scorer(np.ascontiguousarray(values.T, np.float32))
            return scores[which]
        distinct, copies = _distinct(values)
        sums = self._total(distinct, self.roots)[:, 0] + self.base
        return kernel.link(sums, len(self.roots), self.logistic, self.float32)[copies]

    def likeliest(self, values: FeatureValues) -> NDArray[np.intp]:
        """Each row's output with the highest sum, where leaves hold shares from 0 to 1.

        A row is scored no further once the remaining trees cannot change its winner.
        """
        distinct, copies = _distinct(values)
        total, open_rows = np.zeros((len(distinct), self.value.shape[1])), np.arange(len(distinct))
        half, left = len(self.roots) // 2, len(self.roots)
        for roots in np.split(self.roots, [half + half // 16, half + half // 3]):
            total[open_rows] += self._total(distinct[open_rows], roots)
            left -= len(roots)
            top = np.sort(total[open_rows])[:, -2:]
            open_rows = open_rows[top[:, -1] - top[:, 0] <= left + 1e-6]
        return total.argmax(axis=1)[copies]

    def _total(self, values: FeatureValues, roots: NDArray[np.int32]) -> NDArray[np.float64]:
        """Rows x outputs: the sum of the leaves that each row reaches in these trees."""
        if self.feature.max() >= values.shape[1]:
            raise ValueError("the trees split on a column that is not there")
        columns = np.ascontiguousarray(values.T)
        return kernel.walk(columns, roots, self.children, self.feature, self.threshold, self.value)

    def compiled(self, columns: NDArray[np.intp], fill: FeatureValues) -> DistinctScorer | None:
        """The fast path. None if the trees are too large.

        `columns[i]` is the input's place of the forest's feature i, and `fill[i]` replaces its NaN.
        """
        if not self._packed:
            return None
        used, cuts, counts, *trees = self._packed
        coding = columns[used], fill[used].astype(np.float32), cuts, counts
        link = float(self.base), self.logistic, self.float32

        def scorer(values: FeatureValues) -> tuple[Scores, NDArray[np.uint32]]:
            codes, distinct, which = kernel.distinct_codes(values, *coding)
            return kernel.score_trees(codes, distinct, *trees, *link), which

        return scorer

    @cached_property
    def _packed(self) -> tuple[Any, ...] | None:
        """The trees as the kernel takes them, or None if a number would not fit in its byte."""
        if np.diff([*self.roots, len(self.value)]).max() > 2 * BYTE + 1:
            return None
        splits, parents, leaves, step_starts = kernel.growth(self.roots, self.children)
        if np.diff(step_starts).max() > BYTE:
            return None
        used, cuts, counts, steps = kernel.cuts_and_steps(
            self.feature[splits], self.threshold[splits], parents, self.feature.max() + 1
        )
        if counts.max(initial=0) > BYTE:
            return None
        return used, cuts, counts, steps, step_starts, self.value[leaves, 0]


def _distinct(values: FeatureValues) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """The rows that differ, and which of them each row is. In a flood most flows are equal."""
    rows = np.ascontiguousarray(values, np.float32)
    as_bytes = rows.view(f"V{4 * rows.shape[1]}")[:, 0]
    _, first, copies = np.unique(as_bytes, return_index=True, return_inverse=True)
    return rows[first], copies
