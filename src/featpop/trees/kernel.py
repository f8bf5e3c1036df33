"""The compiled loops that score rows with trees. They do nearly all the work of a large run.

`walk_trees` is the general path, for trees of any size. It is written in `featpop.trees.walk`, and
only compiled here. The fast path uses three terms:

- A feature's *cuts* are the distinct thresholds that the forest has on it, in ascending order.
- A value's *code* is the number of its feature's cuts that lie below it. It takes one byte.
- A *step* is one split of a tree, seen as the tree's growth. All rows start in leaf 0, and step i
  moves those rows of one leaf that lie above one cut to the new leaf i + 1.

`growth_order` and `cuts_and_steps` prepare a forest once. Then `distinct_codes` encodes the rows,
and `sum_leaves` replays each tree's steps on the codes.

The structure of these loops decides the speed. The loops over cuts and steps take a block of rows
without branching, so that they become vector code. Plain loops stand where array expressions would
take seconds to compile. Indices are cast to unsigned types, which spares Numba's handling of
negative indices.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numba.extending import overload
from numpy.typing import NDArray

from featpop.trees import walk
from featpop.trees.walk import Float32s, Float64s

BLOCK_ROWS = 2048
"""The number of rows to process at a time: so few that their codes stay in the CPU's cache."""

PADDING_ROWS = 256
"""Blocks are padded to a multiple of this, since leftover rows would not run as vector code."""

MAX_CUTS = 256
"""The room for a feature's cuts: one more than a byte can rank, and a multiple of sixteen."""

SLOT_BITS = 14
"""The number of bits of a row's hash that pick its slot in the hash table of `distinct_codes`."""

GUIDE_SIZE = 1024
"""The number of equal intervals of scores in the table at which `count_scores` starts a search."""

CACHE_LINE_BYTES = 64

Bytes = NDArray[np.uint8]
Indices = NDArray[np.intp]


def _compile(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, and cache it on disk if a cache folder is writable."""
    try:
        return njit(cache=True, error_model="numpy")(function)
    except RuntimeError:
        return njit(error_model="numpy")(function)


walk_trees = _compile(walk.walk_trees)
sums_to_scores = _compile(walk.sums_to_scores)


# Numba requires both functions to have the same signature, annotations included.
@overload(walk.partition, inline="always")
def _choose_partition(
    values: Any, threshold: Any, order: Any, start: Any, end: Any, scratch: Any
) -> Any:
    return walk.partition_when_compiled


@_compile
def growth_order(roots: Any, children: Any) -> tuple[Indices, Indices, Indices, Indices]:
    """Order each tree's splits as steps, and number its leaves accordingly.

    A step keeps the number of the leaf that it divides for the left child, and gives the right
    child the tree's next free number. A tree has one more leaf than it has steps, so the leaves of
    tree t start at `step_starts[t] + t`.

    Returns
    -------
    split_nodes
        The node of each step, for one tree after another.
    divided_leaves
        The number, within its tree, of the leaf that each step divides.
    leaf_nodes
        The node of each leaf, for one tree after another.
    step_starts
        The index of each tree's first step, followed by the total number of steps.
    """
    split_nodes = np.empty(len(children), np.intp)
    divided_leaves = np.empty(len(children), np.intp)
    leaf_nodes = np.empty(len(children), np.intp)
    step_starts = np.zeros(len(roots) + 1, np.intp)
    step = 0
    for tree in range(len(roots)):
        # Throughout, `step + tree` is the index of the newest leaf.
        first_leaf = leaf = step + tree
        leaf_nodes[first_leaf] = roots[tree]
        while leaf <= step + tree:
            node = leaf_nodes[leaf]
            if not children[node, 0]:  # This leaf is final.
                leaf += 1
                continue
            split_nodes[step] = node
            divided_leaves[step] = leaf - first_leaf
            step += 1
            leaf_nodes[leaf] = node + children[node, 0]
            leaf_nodes[step + tree] = node + children[node, 1]
        step_starts[tree + 1] = step
    return split_nodes[:step], divided_leaves[:step], leaf_nodes[: step + len(roots)], step_starts


@_compile
def cuts_and_steps(
    features: NDArray[np.int32], thresholds: Float32s, divided_leaves: Indices, n_features: int
) -> tuple[Indices, Float32s, Indices, NDArray[np.uint16]]:
    """Collect each feature's cuts, and express each split as a step.

    The first three arguments have an entry for each split, in the order of `growth_order`.

    Returns
    -------
    used_features
        The features that any split tests, in the order of their first use.
    cuts
        A row for each used feature, which holds its cuts and is padded with infinity.
    cut_counts
        The number of cuts of each used feature. It stops at `MAX_CUTS`, which means too many.
    steps
        A row for each split: its feature's index in `used_features`, its threshold's index among
        that feature's cuts, and the leaf that it divides.
    """
    max_used = min(len(features), n_features)
    n_used = 0
    # A feature's number is 1 more than its index in `used_features`, or 0 until it is first used.
    feature_numbers = np.zeros(n_features, np.intp)
    used_features = np.empty(max_used, np.intp)
    cut_counts = np.zeros(max_used, np.intp)
    cuts = np.full((max_used, MAX_CUTS), np.float32(np.inf))
    steps = np.empty((len(features), 3), np.uint16)
    for _ in range(2):  # The first pass collects the cuts, and the second finds their final ranks.
        for split in range(len(features)):
            feature, threshold = features[split], thresholds[split]
            if not feature_numbers[feature]:
                used_features[n_used] = feature
                n_used += 1
                feature_numbers[feature] = n_used
            used_index = feature_numbers[feature] - 1
            n_cuts = cut_counts[used_index]
            rank = 0
            for cut in range(n_cuts):
                rank += cuts[used_index, cut] < threshold
            if n_cuts < MAX_CUTS and (rank == n_cuts or cuts[used_index, rank] != threshold):
                for cut in range(n_cuts, rank, -1):
                    cuts[used_index, cut] = cuts[used_index, cut - 1]
                cuts[used_index, rank] = threshold
                cut_counts[used_index] = n_cuts + 1
            steps[split, 0] = used_index
            steps[split, 1] = rank
            steps[split, 2] = divided_leaves[split]
    return used_features[:n_used], cuts[:n_used], cut_counts[:n_used], steps


@_compile
def gather(
    chunk: Float32s,
    chunk_start: int,
    rows: Indices,
    features: Indices,
    columns: Float32s,
    n_copied: int,
) -> int:
    """Copy some features of the wanted rows of a chunk into `columns`, which is features x rows.

    `chunk` is rows x features, and its first row has the index `chunk_start`. `rows` lists all
    wanted rows in ascending order, of which earlier chunks have supplied the first `n_copied`.
    Return the new value of `n_copied`.
    """
    end = n_copied
    while end < len(rows) and rows[end] < chunk_start + len(chunk):
        end += 1
    for start in range(n_copied, end, 64):  # So few rows stay in the fastest cache.
        for feature in features:
            for i in range(start, min(start + 64, end)):
                row, column = np.uintp(rows[np.uintp(i)] - chunk_start), np.uintp(feature)
                columns[column, np.uintp(i)] = chunk[row, column]
    return end


@njit(inline="always")
def _aligned_bytes(height: int, min_width: int) -> Bytes:
    """Allocate a matrix of bytes whose rows each start on a cache line, where loads are fastest."""
    # The extra cache line makes successive rows fall into different sets of the cache.
    width = PADDING_ROWS * (min_width // PADDING_ROWS + 1) + CACHE_LINE_BYTES
    memory = np.empty(height * width + CACHE_LINE_BYTES, np.uint8)
    start = -np.intp(memory.ctypes.data) % CACHE_LINE_BYTES
    return memory[start : start + height * width].reshape(height, width)


@njit(error_model="numpy")
def _encode(values: Float32s, cuts: Float32s, n_cuts: int, fill: float, codes: Bytes) -> None:
    """Write the code of each of one feature's values into `codes`. NaN gets the code of `fill`.

    The loops read past the first `n_cuts` cuts, which is harmless because the rest are infinite.
    """
    fill_code = np.uint8(0)
    for cut in range(n_cuts):
        fill_code = np.uint8(fill_code + (cuts[cut] < fill))
    # NaN is above no cut, so the later loops add nothing to its code.
    for row in range(len(values)):
        codes[row] = fill_code if np.isnan(values[row]) else np.uint8(0)

    # While many cuts remain, do a binary search among sixteen at a time. Each cut has its own
    # variable, so that all stay in registers. Each comparison halves the cuts that are in `rest`.
    i = 0
    while n_cuts - i > 8:
        cut0, cut1, cut2, cut3 = cuts[i], cuts[i + 1], cuts[i + 2], cuts[i + 3]
        cut4, cut5, cut6, cut7 = cuts[i + 4], cuts[i + 5], cuts[i + 6], cuts[i + 7]
        cut8, cut9, cut10, cut11 = cuts[i + 8], cuts[i + 9], cuts[i + 10], cuts[i + 11]
        cut12, cut13, cut14, cut15 = cuts[i + 12], cuts[i + 13], cuts[i + 14], cuts[i + 15]
        for row in range(len(values)):
            value = values[row]
            # The last member of each half is the number of cuts below that half.
            lower_half = (cut0, cut1, cut2, cut3, cut4, cut5, cut6, 0)
            upper_half = (cut8, cut9, cut10, cut11, cut12, cut13, cut14, 8)
            rest0, rest1, rest2, rest3, rest4, rest5, rest6, below = (
                upper_half if value > cut7 else lower_half
            )
            rest0, rest1, rest2, below = (
                (rest4, rest5, rest6, below + 4) if value > rest3 else (rest0, rest1, rest2, below)
            )
            rest0, below = (rest2, below + 2) if value > rest1 else (rest0, below)
            codes[row] += np.uint8(below + (value > rest0) + (value > cut15))
        i += 16

    # Compare with the last few cuts directly, four at a time.
    while i < n_cuts:
        cut0, cut1, cut2, cut3 = cuts[i], cuts[i + 1], cuts[i + 2], cuts[i + 3]
        for row in range(len(values)):
            value = values[row]
            n_below = (value > cut0) + (value > cut1) + (value > cut2) + (value > cut3)
            codes[row] += np.uint8(n_below)
        i += 4


@njit(inline="always")
def _hash_rows(codes: Bytes, hashes: NDArray[np.uint64]) -> None:
    """Write a hash of each row's codes into `hashes`.

    `codes` is features x rows, and its number of features must be a multiple of four.
    """
    hashes[:] = 0
    for i in range(0, len(codes), 4):
        codes0, codes1, codes2, codes3 = codes[i], codes[i + 1], codes[i + 2], codes[i + 3]
        for row in range(len(hashes)):
            word = np.uint32(codes0[row] | codes1[row] << 8 | codes2[row] << 16 | codes3[row] << 24)
            mixed = hashes[row] ^ (hashes[row] >> np.uint64(32)) ^ word
            hashes[row] = mixed * np.uint64(0x9E3779B97F4A7C15)


@_compile
def distinct_codes(
    columns: Float32s, used_columns: Indices, fill: Float32s, cuts: Float32s, cut_counts: Indices
) -> tuple[Bytes, int, NDArray[np.uint32]]:
    """Encode rows, and merge those whose codes are all equal, as those of many flows are.

    `columns` holds the rows as features x rows. The other arguments have an entry for each used
    feature: its index in `columns`, its replacement for NaN, its cuts, and their number.

    Rows count as equal if the 64-bit hashes of their codes are. A duplicate is missed if another
    row has taken its slot in the hash table, and is then merely scored again.

    Returns
    -------
    codes
        The codes of the distinct rows, as used features x rows, followed by unset padding.
    n_distinct
        The number of distinct rows.
    distinct_indices
        The index of each original row among the distinct rows.
    """
    n_rows = columns.shape[1]
    n_used = len(used_columns)
    n_used_padded = -(-n_used // 4) * 4  # `_hash_rows` needs this rounded up to a multiple of four.
    block_codes = _aligned_bytes(n_used_padded, BLOCK_ROWS)
    codes = _aligned_bytes(n_used, n_rows)
    block_codes[n_used:] = 0
    hashes = np.empty(BLOCK_ROWS, np.uint64)
    new_rows = np.empty(BLOCK_ROWS, np.uint32)
    distinct_indices = np.empty(n_rows, np.uint32)
    # The hash table numbers the distinct rows from 1, so that 0 marks an empty slot.
    number_by_slot = np.zeros(1 << SLOT_BITS, np.uint32)
    key_by_number = np.zeros(n_rows + 1, np.uint64)
    n_distinct = 0
    for start in range(0, n_rows, BLOCK_ROWS):
        block_indices = distinct_indices[start : start + BLOCK_ROWS]
        n_before_block = n_distinct
        for i in range(n_used):
            values = columns[used_columns[i], start : start + BLOCK_ROWS]
            _encode(values, cuts[i], cut_counts[i], fill[i], block_codes[i])
        _hash_rows(block_codes, hashes[: len(block_indices)])
        for row in range(len(block_indices)):
            key = hashes[row] | np.uint64(1)  # A key is never 0, which is that of an empty slot.
            slot = key >> np.uint64(64 - SLOT_BITS)
            number = number_by_slot[slot]
            if key_by_number[number] != key:
                new_rows[np.uintp(n_distinct - n_before_block)] = row
                n_distinct += 1
                number = np.uint32(n_distinct)
                number_by_slot[slot] = number
                key_by_number[number] = key
            block_indices[row] = number - 1
        for i in range(n_used):
            for row in range(n_distinct - n_before_block):
                codes[i, np.uintp(n_before_block + row)] = block_codes[i, new_rows[row]]
    return codes, n_distinct, distinct_indices


@njit(inline="always")
def _find_leaves(codes: Bytes, start: int, steps: NDArray[np.uint16], leaves: Bytes) -> None:
    """Replay one tree's steps on the rows from `start` on, and write each row's leaf number."""
    for row in range(len(leaves)):
        leaves[row] = 0
    for i in range(len(steps)):
        feature_codes = codes[steps[i, 0], start:]
        cut = np.uint8(steps[i, 1])
        old_leaf = np.uint8(steps[i, 2])
        new_leaf = np.uint8(i + 1)
        for row in range(len(leaves)):
            # The new leaf has the highest number so far, so a maximum can do the move. A
            # conditional store would not become vector code on every processor.
            moves = (leaves[row] == old_leaf) & (feature_codes[row] > cut)
            leaves[row] = max(leaves[row], new_leaf if moves else np.uint8(0))


@njit(inline="always")
def _add_four_trees(
    leaves: Bytes, leaf_values: Float64s, step_starts: Indices, first_tree: int, sums: Float64s
) -> None:
    """Add the leaf values of four successive trees in their order, in one pass over the sums."""
    values0 = leaf_values[step_starts[first_tree] + first_tree :]
    values1 = leaf_values[step_starts[first_tree + 1] + first_tree + 1 :]
    values2 = leaf_values[step_starts[first_tree + 2] + first_tree + 2 :]
    values3 = leaf_values[step_starts[first_tree + 3] + first_tree + 3 :]
    for row in range(len(sums)):
        partial_sum = sums[row] + values0[leaves[0, row]] + values1[leaves[1, row]]
        sums[row] = partial_sum + values2[leaves[2, row]] + values3[leaves[3, row]]


@_compile
def sum_leaves(
    codes: Bytes,
    n_rows: int,
    steps: NDArray[np.uint16],
    step_starts: Indices,
    leaf_values: Float64s,
    base: float,
    float32: bool,
) -> Float64s:
    """Return the sum of the leaves for each of the first `n_rows` rows of `distinct_codes`.

    The steps and the order of the leaves come from `cuts_and_steps` and `growth_order`. The last
    two arguments are the fields of a `Forest`.
    """
    n_trees = len(step_starts) - 1
    all_sums = np.full(n_rows, base)
    leaves = _aligned_bytes(4, BLOCK_ROWS)  # It holds each row's leaf in the last four trees.
    # Trees are added four at a time, unless each sum must be rounded to float32 after each tree.
    n_trees_in_fours = 0 if float32 else n_trees - n_trees % 4
    for start in range(0, n_rows, BLOCK_ROWS):
        sums = all_sums[start : start + BLOCK_ROWS]
        padded_rows = -(-len(sums) // PADDING_ROWS) * PADDING_ROWS
        for tree in range(n_trees):
            tree_steps = steps[step_starts[tree] : step_starts[tree + 1]]
            _find_leaves(codes, start, tree_steps, leaves[tree % 4, :padded_rows])
            if tree >= n_trees_in_fours:
                tree_values = leaf_values[step_starts[tree] + tree :]
                for row in range(len(sums)):
                    total = sums[row] + tree_values[leaves[tree % 4, row]]
                    sums[row] = np.float32(total) if float32 else total
            elif tree % 4 == 3:
                _add_four_trees(leaves, leaf_values, step_starts, tree - 3, sums)
    return all_sums


@_compile
def count_scores(
    scores: Float64s,
    score_indices: NDArray[np.uint32],
    peer_classes: NDArray[np.int8],
    levels: Float64s,
    guide: NDArray[np.uint32],
    counts: NDArray[np.int32],
) -> None:
    """Add each row to `counts`, a table of peer classes x bins of scores.

    Parameters
    ----------
    scores, score_indices
        The score of row i is `scores[score_indices[i]]`.
    peer_classes
        The class of each row. A row with a negative class is not counted.
    levels
        The ascending scores that bound the bins. The last level must be infinite.
    guide
        `guide[i]` is the number of levels below `i / GUIDE_SIZE`, and `guide[0]` is 0. With it, a
        binary search is needed only where levels lie close together.
    counts
        Bin 2k counts the scores between levels k - 1 and k, and bin 2k + 1 those equal to level k.
    """
    bins = np.empty(len(scores), np.uint32)
    for i, score in enumerate(scores):
        # Find the first level that is not below the score. It lies from `low` to `high`.
        low = guide[np.uint32(min(max(score, 0.0), 1.0) * GUIDE_SIZE)]
        low = np.uint32(low + (levels[low] < score))
        high = np.uint32(len(levels) - 1) if levels[low] < score else low
        while low < high:
            middle = np.uint32((low + high) // 2)
            low, high = (np.uint32(middle + 1), high) if levels[middle] < score else (low, middle)
        bins[i] = 2 * low + (levels[low] == score)
    for row in range(len(score_indices)):
        if peer_classes[row] >= 0:
            counts[np.uint8(peer_classes[row]), bins[score_indices[row]]] += 1
