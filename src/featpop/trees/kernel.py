"""The compiled loops that do nearly all the work of a large run.

The loops over a tree's cuts and steps take a block of rows without branching, so that they become
vector code. Plain loops stand where array expressions would take seconds to compile.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

BLOCK = 2048
"""Rows at a time: few enough that their one-byte codes stay in the processor's cache."""

STRIDE = 256
"""Blocks are padded to a multiple of this, since leftover rows would not run as vector code."""

MOST_CUTS = 256
"""The room for a feature's cuts: one more than a byte can rank, and a multiple of sixteen."""

SEEN_BITS = 14
"""The bits of a row's hash by which `distinct_codes` looks for an equal row."""

GUIDE = 1024
"""The size of the table by which `count` goes from a score to the start of its search."""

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
    order = np.empty(size, np.uint32)
    waiting = np.empty((size + 1, 3), np.intp)  # nodes, each with a stretch that is not empty
    for root in roots:
        for row in range(size):
            order[row] = row
        waiting[0, 0], waiting[0, 1], waiting[0, 2], top = root, 0, size, 1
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
                    waiting[top, 0] = node + children[node, side]
                    waiting[top, 1], waiting[top, 2] = start, end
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
    """Each split's node, the leaf that it divides, each leaf's node, and each tree's first split.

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
def cuts_and_steps(
    features: NDArray[np.int32], thresholds: F32, parents: Index, width: int
) -> tuple[Index, F32, Index, NDArray[np.uint16]]:
    """From each split's feature, threshold and leaf: the used features, their cuts, and steps.

    A feature's cuts are its distinct thresholds, sorted and padded with infinity. Their count stops
    at `MOST_CUTS`, which means too many. A step is (feature, cut, leaf), each by its place: the
    rows of that leaf above that cut move to a new leaf.
    """
    most, found = min(len(features), width), 0
    places, used, counts = (
        np.zeros(width, np.intp),
        np.empty(most, np.intp),
        np.zeros(most, np.intp),
    )
    cuts = np.full((most, MOST_CUTS), np.float32(np.inf))
    steps = np.empty((len(features), 3), np.uint16)
    for _ in range(2):  # the first pass gathers the cuts, so the second finds their final places
        for split in range(len(features)):
            feature, threshold, at = features[split], thresholds[split], 0
            if not places[feature]:
                used[found], places[feature] = feature, found + 1
                found += 1
            place = places[feature] - 1
            count = counts[place]
            for cut in range(count):
                at += cuts[place, cut] < threshold
            if count < MOST_CUTS and (at == count or cuts[place, at] != threshold):
                for cut in range(count, at, -1):
                    cuts[place, cut] = cuts[place, cut - 1]
                cuts[place, at], counts[place] = threshold, count + 1
            steps[split, 0], steps[split, 1], steps[split, 2] = place, at, parents[split]
    return used[:found], cuts[:found], counts[:found], steps


@compiled
def gather(chunk: F32, offset: int, rows: Index, features: Index, columns: F32, done: int) -> int:
    """Copy these features of the next `rows`, transposed, into `columns[features, done:]`.

    The chunk starts with the row numbered `offset`. Returns how many of `rows` are then done.
    """
    end = done
    while end < len(rows) and rows[end] < offset + len(chunk):
        end += 1
    for start in range(done, end, 64):  # so few rows stay in the fastest cache
        for feature in features:
            for at in range(start, min(start + 64, end)):
                row, column = np.uintp(rows[np.uintp(at)] - offset), np.uintp(feature)
                columns[column, np.uintp(at)] = chunk[row, column]
    return end


@njit(inline="always")
def _aligned(rows: int, size: int) -> U8:
    """Rows of at least `size` bytes, which each start on a cache line, where loads are quickest."""
    width = STRIDE * (size // STRIDE + 1) + 64  # so that rows differ in cache set
    memory = np.empty(rows * width + 64, np.uint8)
    start = -np.intp(memory.ctypes.data) % 64
    return memory[start : start + rows * width].reshape(rows, width)


@njit(error_model="numpy")
def _encode(values: F32, cuts: F32, count: int, fill: float, codes: U8) -> None:
    """Replace each value by the number of cuts below it. After `count` cuts come infinite ones."""
    missing, at = np.uint8(0), 0
    for cut in range(count):
        missing = np.uint8(missing + (cuts[cut] < fill))
    for row in range(len(values)):
        codes[row] = missing if np.isnan(values[row]) else np.uint8(0)  # NaN is above no cut
    while count - at > 8:  # a binary search among sixteen cuts, which all stay in registers
        c0, c1, c2, c3 = cuts[at], cuts[at + 1], cuts[at + 2], cuts[at + 3]
        c4, c5, c6, c7 = cuts[at + 4], cuts[at + 5], cuts[at + 6], cuts[at + 7]
        d0, d1, d2, d3 = cuts[at + 8], cuts[at + 9], cuts[at + 10], cuts[at + 11]
        d4, d5, d6, d7 = cuts[at + 12], cuts[at + 13], cuts[at + 14], cuts[at + 15]
        for row in range(len(values)):
            x = values[row]
            lower, upper = (c0, c1, c2, c3, c4, c5, c6, 0), (d0, d1, d2, d3, d4, d5, d6, 8)
            a, b, c, d, e, f, g, below = upper if x > c7 else lower
            a, b, c, below = (e, f, g, below + 4) if x > d else (a, b, c, below)
            a, below = (c, below + 2) if x > b else (a, below)
            codes[row] += np.uint8(below + (x > a) + (x > d7))
        at += 16
    while at < count:
        a, b, c, d = cuts[at], cuts[at + 1], cuts[at + 2], cuts[at + 3]
        for row in range(len(values)):
            x = values[row]
            codes[row] += np.uint8((x > a) + (x > b) + (x > c) + (x > d))
        at += 4


@njit(inline="always")
def _hash(codes: U8, hashes: NDArray[np.uint64]) -> None:
    """Hash each flow's codes, which are features x rows, four features at a time."""
    hashes[:] = 0
    for at in range(0, len(codes), 4):
        a, b, c, d = codes[at], codes[at + 1], codes[at + 2], codes[at + 3]
        for row in range(len(hashes)):
            four = np.uint32(a[row] | b[row] << 8 | c[row] << 16 | d[row] << 24)
            hashes[row] = (hashes[row] ^ hashes[row] >> np.uint64(32) ^ four) * np.uint64(
                0x9E3779B97F4A7C15
            )


@compiled
def distinct_codes(
    columns: F32, used: Index, fill: F32, cuts: F32, counts: Index
) -> tuple[U8, int, NDArray[np.uint32]]:
    """Merge the rows that lie on the same side of every cut, as many flows do.

    Returns the codes of those that remain, their number, and each row's place among them. Rows with
    the same 64-bit hash of their codes count as equal.
    """
    size, found = columns.shape[1], 0
    codes, distinct = _aligned(-(-len(used) // 4) * 4, BLOCK), _aligned(len(used), size)
    codes[len(used) :] = 0
    hashes, new = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.uint32)
    which, seen = np.empty(size, np.uint32), np.zeros(1 << SEEN_BITS, np.uint32)
    known = np.zeros(size + 1, np.uint64)  # the hash of each distinct row, from 1 on
    for start in range(0, size, BLOCK):
        own, before = which[start : start + BLOCK], found
        for at in range(len(used)):
            values = columns[used[at], start : start + BLOCK]
            _encode(values, cuts[at], counts[at], fill[at], codes[at])
        _hash(codes, hashes[: len(own)])
        for row in range(len(own)):
            key = hashes[row] | np.uint64(1)  # never 0, which stands for no row
            slot = key >> np.uint64(64 - SEEN_BITS)
            last = seen[slot]
            if known[last] != key:  # if slots collide, a duplicate is just scored again
                new[np.uintp(found - before)] = row
                found += 1
                last = np.uint32(found)
                seen[slot], known[last] = last, key
            own[row] = last - 1
        for at in range(len(used)):
            for row in range(found - before):
                distinct[at, np.uintp(before + row)] = codes[at, new[row]]
    return distinct, found, which


@njit(inline="always")
def _find_leaves(codes: U8, start: int, steps: NDArray[np.uint16], leaves: U8) -> None:
    """Replay a tree's growth: step i moves some rows of one leaf to the new leaf i + 1."""
    for row in range(len(leaves)):
        leaves[row] = 0
    for at in range(len(steps)):
        code = codes[steps[at, 0], start:]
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
def link(sums: F64, trees: int, logistic: bool, float32: bool) -> F64:
    """Turn sums of leaves into scores, in place: their sigmoid, or else their mean."""
    one = np.float32(1)
    for row in range(len(sums)):
        if not logistic:
            sums[row] /= trees
        elif float32:
            sums[row] = one / (one + np.exp(-np.float32(sums[row])))
        else:
            sums[row] = 1 / (1 + np.exp(-sums[row]))
    return sums


@compiled
def score_trees(
    codes: U8,
    rows: int,
    steps: NDArray[np.uint16],
    step_starts: Index,
    values: F64,
    base: float,
    logistic: bool,
    float32: bool,
) -> F64:
    """Score the first `rows` columns of `codes`. `growth` and `cuts_and_steps` give the trees."""
    trees, scores, leaves = len(step_starts) - 1, np.full(rows, base), _aligned(4, BLOCK)
    in_fours = 0 if float32 else trees - trees % 4
    for start in range(0, rows, BLOCK):
        sums = scores[start : start + BLOCK]
        size = -(-len(sums) // STRIDE) * STRIDE
        for tree in range(trees):
            own = steps[step_starts[tree] : step_starts[tree + 1]]
            _find_leaves(codes, start, own, leaves[tree % 4, :size])
            if tree >= in_fours:
                own_values = values[step_starts[tree] + tree :]
                for row in range(len(sums)):
                    total = sums[row] + own_values[leaves[tree % 4, row]]
                    sums[row] = np.float32(total) if float32 else total
            elif tree % 4 == 3:
                _add_four(leaves, values, step_starts, tree - 3, sums)
    return link(scores, trees, logistic, float32)


@compiled
def count(
    scores: F64,
    which: NDArray[np.uint32],
    groups: NDArray[np.int8],
    levels: F64,
    guide: NDArray[np.uint32],
    counts: NDArray[np.int32],
) -> None:
    """Count rows by group and score: bin 2k lies just below sorted level k, and bin 2k + 1 on it.

    Row i scores `scores[which[i]]`. The last level is infinite. guide[i] counts the levels below
    i / GUIDE, which leaves a search only where levels crowd.
    """
    places = np.empty(len(scores), np.uint32)
    for at, score in enumerate(scores):
        below = guide[np.uint32(min(max(score, 0.0), 1.0) * GUIDE)]
        below = np.uint32(below + (levels[below] < score))
        above = np.uint32(len(levels) - 1) if levels[below] < score else below
        while below < above:
            middle = np.uint32((below + above) // 2)
            below, above = (
                (np.uint32(middle + 1), above) if levels[middle] < score else (below, middle)
            )
        places[at] = 2 * below + (levels[below] == score)
    for row in range(len(which)):
        if groups[row] >= 0:
            counts[np.uint8(groups[row]), places[which[row]]] += 1
