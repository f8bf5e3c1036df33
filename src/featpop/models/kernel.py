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

LANES = 16
"""Rows that walk a tree side by side, so that the processor need not wait for any one."""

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
def walk(rows: F32, roots: Any, children: Any, feature: Any, threshold: F32, value: F64) -> F64:
    """Sum the leaves that each row reaches, in trees of any size. `Forest` has the arguments."""
    total, nodes = np.zeros((len(rows), value.shape[1])), np.empty(LANES, np.uintp)
    for root in roots:  # one tree at a time stays in the processor's cache
        for start in range(0, len(rows), LANES):
            some, moved = rows[start : start + LANES], 1
            nodes[:] = root
            while moved:  # a row that has reached its leaf steps by 0
                moved = 0
                for row in range(len(some)):
                    node = nodes[row]
                    right = some[row, np.uintp(feature[node])] > threshold[node]
                    step = children[node, np.uintp(right)]
                    nodes[row] = node + np.uintp(step)
                    moved |= step
            for row in range(len(some)):
                for output in range(value.shape[1]):
                    total[start + row, output] += value[nodes[row], output]
    return total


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
def gather(matrix: F32, rows: Index) -> F32:
    """Copy rows into features x rows, the layout that `score_trees` reads."""
    columns = np.empty((matrix.shape[1], len(rows)), np.float32)
    for start in range(0, len(rows), 64):  # so few rows stay in the fastest cache
        some = rows[start : start + 64]
        for feature in range(matrix.shape[1]):
            column = columns[feature, start:]
            for at in range(len(some)):
                column[at] = matrix[np.uintp(some[at]), feature]
    return columns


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
def _add_four(leaves: U8, values: F64, starts: Index, first: int, sums: F64) -> None:
    """Add the leaves of four trees in their order, with one pass over the sums."""
    a, b = values[starts[first] + first :], values[starts[first + 1] + first + 1 :]
    c, d = values[starts[first + 2] + first + 2 :], values[starts[first + 3] + first + 3 :]
    for row in range(len(sums)):
        two = sums[row] + a[leaves[0, row]] + b[leaves[1, row]]
        sums[row] = two + c[leaves[2, row]] + d[leaves[3, row]]


@compiled
def link(scores: F64, trees: int, logistic: bool, float32: bool) -> None:
    """Turn sums of leaves into scores, in place: their sigmoid, or else their mean."""
    if not logistic:
        scores /= trees
        return
    # A few small trees give few distinct sums, so recent results are kept by a hash of the sum.
    sums, results = np.full(1024, np.nan), np.empty(1024)
    bits, one = scores.view(np.uint64), np.float32(1)
    for row in range(len(scores)):
        slot = (bits[row] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(54)
        if sums[slot] != scores[row]:
            sums[slot] = scores[row]
            if float32:
                results[slot] = one / (one + np.exp(-np.float32(scores[row])))
            else:
                results[slot] = 1 / (1 + np.exp(-scores[row]))
        scores[row] = results[slot]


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
    logistic: bool,
    float32: bool,
) -> F64:
    """Score every row with one model; `Forest._packed` describes the arguments."""
    trees = len(step_starts) - 1
    scores = np.full(columns.shape[1], base)
    codes = np.empty((len(used), BLOCK + 64), np.uint8)  # padded, so rows differ in cache set
    leaves = np.empty((4, BLOCK + 64), np.uint8)
    for start in range(0, len(scores), BLOCK):
        sums = scores[start : start + BLOCK]
        for at in range(len(used)):
            feature_cuts = cuts[cut_starts[at] : cut_starts[at + 1]]
            _encode(columns[used[at], start : start + BLOCK], feature_cuts, fill[at], codes[at])
        in_fours = 0 if float32 else trees - trees % 4
        for first in range(0, in_fours, 4):
            for tree in range(first, first + 4):
                own = steps[step_starts[tree] : step_starts[tree + 1]]
                _find_leaves(codes, own, leaves[tree - first, : len(sums)])
            _add_four(leaves, values, step_starts, first, sums)
        for tree in range(in_fours, trees):
            own = steps[step_starts[tree] : step_starts[tree + 1]]
            _find_leaves(codes, own, leaves[0, : len(sums)])
            leaf_values = values[step_starts[tree] + tree :]
            for row in range(len(sums)):
                sums[row] += leaf_values[leaves[0, row]]
            if float32:
                for row in range(len(sums)):
                    sums[row] = np.float32(sums[row])
    link(scores, trees, logistic, float32)
    return scores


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
