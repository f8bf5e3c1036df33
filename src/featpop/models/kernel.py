"""The compiled loops that do nearly all the work of a large run.

The loops over a tree's cuts and steps take a block of rows without branching, so that they become
vector code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

BLOCK = 2048
"""Rows at a time: few enough that their one-byte codes stay in the processor's cache."""

CELLS = 1024
"""The most combinations of leaves that trees may have if they are to share one table of sums."""

GUIDE = 1024
"""The bins of the table that tells `count` where to start looking."""

U8 = NDArray[np.uint8]
F32 = NDArray[np.float32]
F64 = NDArray[np.float64]
Index = NDArray[np.intp]


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk if any place for it can be written to."""
    try:
        return njit(cache=True, error_model="numpy")(function)
    except RuntimeError:
        return njit(error_model="numpy")(function)


@compiled
def walk(columns: F32, roots: Any, children: Any, feature: Any, threshold: F32, value: F64) -> F64:
    """Sum the leaves that each row reaches, in trees of any size. `Forest` has the arguments.

    `columns` is features x rows. All rows go down a tree together: each node parts its stretch of
    `order` into those for its left and its right child.
    """
    size = columns.shape[1]
    total, spare = np.zeros((size, value.shape[1])), np.empty(size, np.uint32)
    waiting = np.empty((size + 1, 3), np.intp)  # nodes, each with a stretch that is not empty
    for root in roots:
        order, top = np.arange(size, dtype=np.uint32), 1
        waiting[0] = np.intp(root), 0, size
        while top:
            top -= 1
            node, first, last = waiting[top, 0], waiting[top, 1], waiting[top, 2]
            if not children[node, 0]:
                for output in range(value.shape[1]):
                    for at in range(first, last if value[node, output] else first):
                        total[order[np.uintp(at)], output] += value[node, output]
                continue
            middle = _part(columns[feature[node]], threshold[node], order, first, last, spare)
            for side, start, end in ((0, first, middle), (1, middle, last)):
                if start < end:
                    waiting[top] = node + children[node, side], start, end
                    top += 1
    return total


@njit(inline="always")
def _part(values: F32, threshold: float, order: Any, first: int, last: int, spare: Any) -> int:
    """Move the rows above the threshold to the end of the stretch, and return where they start."""
    left, right = np.uintp(first), np.uintp(0)
    for at in range(first, last):  # without a branch, which the processor could not foresee
        row = order[np.uintp(at)]
        order[left] = spare[right] = row
        above = np.uintp(values[row] > threshold)
        left, right = left + np.uintp(1) - above, right + above
    for at in range(right):
        order[left + np.uintp(at)] = spare[at]
    return int(np.intp(left))


@compiled
def growth(roots: Any, children: Any) -> tuple[Index, Index, Index, Index]:
    """Each split's node and leaf in the order of growth, the leaves' nodes, and where trees start.

    A split keeps its leaf's number for the left child, and gives the right one the next number.
    """
    splits, parents = np.empty(len(children), np.intp), np.empty(len(children), np.intp)
    leaves, starts = np.empty(len(children), np.intp), np.zeros(len(roots) + 1, np.intp)
    step = 0
    for tree in range(len(roots)):
        first = leaf = step + tree
        if first >= len(leaves):
            raise ValueError("two branches share a node")
        leaves[first] = roots[tree]
        while leaf <= step + tree:
            node = leaves[leaf]
            if not children[node, 0]:
                leaf += 1
                continue
            if step + tree + 1 >= len(leaves):
                raise ValueError("two branches share a node")
            splits[step], parents[step] = node, leaf - first
            step += 1
            leaves[leaf], leaves[step + tree] = node + children[node, 0], node + children[node, 1]
        starts[tree + 1] = step
    return splits[:step], parents[:step], leaves[: step + len(roots)], starts


@compiled
def gather(matrix: F32, rows: Index, columns: F32, first: int) -> None:
    """Copy rows into `columns` from `first` on: features x rows, as `score_trees` reads them."""
    for start in range(0, len(rows), 64):  # so few rows stay in the fastest cache
        for feature in range(matrix.shape[1]):
            for at in range(start, min(start + 64, len(rows))):
                row = np.uintp(rows[np.uintp(at)])
                columns[feature, np.uintp(first + at)] = matrix[row, feature]


@njit(inline="always")
def _aligned(rows: int) -> U8:
    """Room for a block of bytes in each row. Vectors that span two cache lines load more slowly."""
    width = BLOCK + 64  # so that rows differ in cache set
    memory = np.empty(rows * width + 64, np.uint8)
    start = -np.intp(memory.ctypes.data) % 64
    return memory[start : start + rows * width].reshape(rows, width)


@njit(inline="always")
def _encode(values: F32, cuts: F32, fill: float, codes: U8) -> None:
    """Replace each value by the number of cuts below it, taking four cuts at a time."""
    missing = np.uint8((cuts < fill).sum())
    for row in range(len(values)):
        codes[row] = missing if np.isnan(values[row]) else 0
    for at in range(0, len(cuts), 4):
        a, b, c, d = cuts[at], cuts[at + 1], cuts[at + 2], cuts[at + 3]
        for row in range(len(values)):
            value = values[row]
            codes[row] += (
                np.uint8(value > a)
                + np.uint8(value > b)
                + np.uint8(value > c)
                + np.uint8(value > d)
            )


@njit(inline="always")
def _find_leaves(codes: U8, steps: NDArray[np.uint16], leaves: U8) -> None:
    """Replay a tree's growth: step i moves some rows of one leaf to the new leaf i + 1."""
    for row in range(len(leaves)):
        leaves[row] = 0
    for at in range(len(steps)):
        code = codes[steps[at, 0]]
        cut, old, new = np.uint8(steps[at, 1]), np.uint8(steps[at, 2]), np.uint8(at + 1)
        for row in range(len(leaves)):
            # A maximum, because a conditional store would not vectorise everywhere.
            moves = (leaves[row] == old) & (code[row] > cut)
            leaves[row] = max(leaves[row], new if moves else np.uint8(0))


@njit(inline="always")
def _join(leaves: U8, values: F64, cells: NDArray[np.uint16], table: F64, size: int) -> None:
    """Add a tree to a table of `size` sums, and move each row to its cell of the larger table."""
    for row in range(len(leaves)):
        cells[row] += np.uint16(leaves[row] * np.uint16(size))
    for leaf in range(len(values) - 1, -1, -1):
        for cell in range(size):
            table[np.uintp(leaf * size + cell)] = table[cell] + values[leaf]


@njit(inline="always")
def _add_four(cells: NDArray[np.uint16], tables: F64, float32: bool, sums: F64) -> None:
    """Add each row's cells of four tables in their order, with one pass over the sums."""
    for row in range(len(sums)):
        total = sums[row]
        for at in range(4):
            total += tables[at, cells[at, row]]
            total = np.float32(total) if float32 else total
        sums[row] = total


@compiled
def sigmoid(sums: F64, float32: bool) -> F64:
    """In place, and to the last digit as the boosting libraries compute it."""
    one = np.float32(1)
    for row in range(len(sums)):
        if float32:
            sums[row] = one / (one + np.exp(-np.float32(sums[row])))
        else:
            sums[row] = 1 / (1 + np.exp(-sums[row]))
    return sums


@compiled
def score_trees(
    columns: F32,
    used: Index,
    fill: F32,
    cuts: F32,
    cut_starts: Index,
    steps: NDArray[np.uint16],
    step_starts: Index,
    values: F64,
    base: float,
    float32: bool,
    most_cells: int,
) -> F64:
    """Sum the leaves that each row reaches; `Forest._packed` describes the arguments.

    Neighbouring trees share a table of up to `most_cells` sums, and so a row's look-up. That adds
    in another order than the library's, which can change the last digit.
    """
    trees, scores = len(step_starts) - 1, np.full(columns.shape[1], base)
    codes, leaves = _aligned(len(used)), _aligned(1)[0]
    cells, tables = np.empty((4, BLOCK), np.uint16), np.empty((4, CELLS))
    for start in range(0, len(scores), BLOCK):
        sums, tree = scores[start : start + BLOCK], 0
        for at in range(len(used)):
            feature_cuts = cuts[cut_starts[at] : cut_starts[at + 1]]
            _encode(columns[used[at], start : start + BLOCK], feature_cuts, fill[at], codes[at])
        while tree < trees:
            cells[:] = 0
            for at in range(4):
                tables[at, 0], size, room = 0, 1, CELLS
                while tree < trees:
                    first, last = step_starts[tree], step_starts[tree + 1]
                    own = values[first + tree : last + tree + 1]
                    if size * len(own) > room:
                        break
                    _find_leaves(codes, steps[first:last], leaves[: len(sums)])
                    _join(leaves[: len(sums)], own, cells[at], tables[at], size)
                    size, room, tree = size * len(own), most_cells, tree + 1
            _add_four(cells, tables, float32, sums)
    return scores


@compiled
def squash(sums: F64) -> F64:
    """Like the sigmoid, map sums into (0, 1) in their order and 0 to 0.5; but as vector code."""
    for row in range(len(sums)):
        sums[row] = 0.5 + 0.5 * sums[row] / (1 + abs(sums[row]))
    return sums


@compiled
def count(
    scores: F64,
    groups: NDArray[np.int8],
    levels: F64,
    guide: NDArray[np.uint32],
    counts: NDArray[np.int32],
) -> None:
    """Add each score to counts[its group, 2 x the levels below it + 1 if it equals the next].

    The last level is infinite. guide[i] counts the levels below i / GUIDE, which leaves a search
    only where levels crowd.
    """
    for row in range(len(scores)):
        score = scores[row]
        below = guide[np.uint32(min(max(score, 0.0), 1.0) * GUIDE)]
        below = np.uint32(below + (levels[below] < score))
        if levels[below] < score:
            below = np.uint32(np.searchsorted(levels, score))
        if groups[row] >= 0:
            counts[np.uint8(groups[row]), np.uint32(2 * below + (levels[below] == score))] += 1
