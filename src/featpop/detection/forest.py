"""Trees of any size as plain arrays, which outlive the libraries that grew them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from featpop.learners.trees import Tree


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees. A row goes right if its value, as float32, exceeds the threshold."""

    roots: NDArray[np.int32]
    children: NDArray[np.int32]
    """Nodes x 2: how far on the left and the right child lie. Zero at a leaf."""
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    value: NDArray[np.float64]
    """Nodes x outputs."""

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
    def of(cls, trees: Sequence[Tree], weight: float = 1) -> "Forest":
        sizes = [len(tree.left) for tree in trees]
        children = np.concatenate([np.column_stack([tree.left, tree.right]) for tree in trees])
        own, leaf = np.concatenate([np.arange(size) for size in sizes]), children[:, :1] < 0
        value = np.concatenate([np.reshape(tree.value, (len(tree.left), -1)) for tree in trees])
        return cls(
            np.cumsum([0, *sizes[:-1]], dtype=np.int32),
            np.where(leaf, 0, children - own[:, None]).astype(np.int32),
            np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.where(leaf, value * weight, 0),
        )

    def total(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        """Rows x outputs: the sum of the leaves that each row reaches."""
        if self.feature.max() >= values.shape[1]:
            raise ValueError("the trees split on a column that is not there")
        rows = np.ascontiguousarray(values, np.float32)
        return _walk(rows, self.roots, self.children, self.feature, self.threshold, self.value)

    def mean(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        return self.total(values) / len(self.roots)


@njit(cache=True)
def _walk(
    rows: Any, roots: Any, children: Any, feature: Any, threshold: Any, value: Any
) -> NDArray[np.float64]:
    total = np.zeros((len(rows), value.shape[1]))
    for root in roots:  # one tree at a time stays in the processor's cache
        for row in range(len(rows)):
            node = np.uintp(root)
            while children[node, 0]:
                right = rows[row, np.uintp(feature[node])] > threshold[node]
                node += np.uintp(children[node, 1] if right else children[node, 0])
            for output in range(value.shape[1]):
                total[row, output] += value[node, output]
    return total
