"""The general path for scoring rows, which takes trees of any size.

These functions are plain Python, so that a few rows can be scored without importing Numba, which
takes about a second. `featpop.trees.kernel` compiles the same functions for all other uses.

Numba renews its cache of a function only when that function's own file changes. So no compiled
function may call one from another file.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_EXPONENT = 709.0
"""`math.exp` overflows a little above this."""

Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]


def walk_trees(
    columns: Float32s, roots: Any, children: Any, feature: Any, threshold: Float32s, value: Float64s
) -> Float64s:
    """Return the sum of the leaves that each row reaches, as rows x outputs.

    `columns` holds the rows as features x rows, and the other arguments are the fields of a
    `Forest`. All rows go down a tree together: each node owns a slice of `order`, which it
    partitions into the rows of its left child and those of its right child.
    """
    n_rows = columns.shape[1]
    sums = np.zeros((n_rows, value.shape[1]))
    scratch = np.empty(n_rows, np.uint32)
    order = np.empty(n_rows, np.uint32)
    # Each entry is a node that has rows to handle, with the start and end of its slice of `order`.
    stack = np.empty((n_rows + 1, 3), np.intp)
    for root in roots:
        for row in range(n_rows):
            order[row] = row
        stack[0, 0], stack[0, 1], stack[0, 2] = root, 0, n_rows
        top = 1
        while top:
            top -= 1
            node, start, end = stack[top, 0], stack[top, 1], stack[top, 2]
            if not children[node, 0]:  # The node is a leaf.
                for output in range(value.shape[1]):
                    # The range is empty if the value is 0, since there is then nothing to add.
                    for i in range(start, end if value[node, output] else start):
                        sums[order[np.uintp(i)], output] += value[node, output]
                continue
            middle = partition(columns[feature[node]], threshold[node], order, start, end, scratch)
            for child, child_start, child_end in ((0, start, middle), (1, middle, end)):
                if child_start < child_end:
                    stack[top, 0] = node + children[node, child]
                    stack[top, 1], stack[top, 2] = child_start, child_end
                    top += 1
    return sums


def partition(
    values: Float32s, threshold: float, order: Any, start: int, end: int, scratch: Any
) -> int:
    """Move the rows above the threshold to the end of `order[start:end]`, and return their start.

    `scratch` is as long as `order`, and is overwritten.
    """
    rows = order[start:end]
    is_above = values[rows] > threshold
    rows[:] = rows.take(is_above.argsort(kind="stable"), out=scratch[: len(rows)])
    return end - int(np.count_nonzero(is_above))


def partition_when_compiled(
    values: Any, threshold: Any, order: Any, start: Any, end: Any, scratch: Any
) -> Any:
    """Stand in for `partition` in compiled code, where array expressions would be slow.

    Each row is written to both destinations, and only the counter of its true one advances. This
    avoids a branch that the processor could not predict.
    """
    left_end = np.uintp(start)
    n_right = np.uintp(0)
    for i in range(start, end):
        row = order[np.uintp(i)]
        order[left_end] = scratch[n_right] = row
        is_above = np.uintp(values[row] > threshold)
        left_end = left_end + np.uintp(1) - is_above
        n_right = n_right + is_above
    for i in range(n_right):
        order[left_end + np.uintp(i)] = scratch[i]
    return int(np.intp(left_end))


def sums_to_scores(sums: Float64s, n_trees: int, logistic: bool, float32: bool) -> Float64s:
    """Turn sums of leaf values into scores in place, and return them.

    A score is the sigmoid of the sum if `logistic` is true, and otherwise the mean over the trees.
    """
    one_as_float32 = np.float32(1)
    for row in range(len(sums)):
        if not logistic:
            sums[row] /= n_trees
        elif float32:
            sums[row] = one_as_float32 / (one_as_float32 + np.exp(-np.float32(sums[row])))
        else:
            # Compiled or not, `math.exp` is the C library's. NumPy's may differ in the last bit.
            sums[row] = 1 / (1 + math.exp(min(-sums[row], MAX_EXPONENT)))
    return sums
