"""One assignment of every row to a fold, per protocol and repeat."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from featpop.data.store import Store
from featpop.seeds import generator

NO_FOLD = -1


def assign(store: Store, protocol: str, *, folds: int, repeats: int, seed: int) -> NDArray[np.int8]:
    """Return repeats x rows, stratified by label. Rows from `test_files` get no fold.

    Under `nested`, identical rows are dealt as one, and count towards their rarest label.
    """
    # Test files are stored last.
    size = int(store.strata["rows"][~store.strata["test"]].sum())
    codes = store.strata["label"].cat.remove_unused_categories().factorize()[0].astype(np.int16)
    labels = codes[store.stratum[:size]]
    unit: slice | NDArray[np.int32] = slice(None)
    if protocol == "nested":
        unit, labels = twin_groups(store.twins[:size], labels)
    dealt = dealer(labels, folds)
    assignment = np.full((repeats, len(store)), NO_FOLD, np.int8)
    for repeat in range(repeats):
        rng = generator(seed, "folds", protocol, repeat)
        assignment[repeat, :size] = dealt(rng)[unit]
    return assignment


def dealer(
    labels: NDArray[np.integer], folds: int
) -> Callable[[np.random.Generator], NDArray[np.int8]]:
    """`deal`, for many repeats: the labels are sorted once."""
    order = np.argsort(labels, kind="stable").astype(np.int32)
    ends = np.cumsum(np.bincount(labels))

    def once(rng: np.random.Generator) -> NDArray[np.int8]:
        # Dealing on from label to label keeps the folds' sizes even too.
        dealt = np.resize(rng.permutation(folds).astype(np.int8), len(labels))
        for of_one_label in np.split(dealt, ends[:-1]):
            rng.shuffle(of_one_label)
        fold = np.empty_like(dealt)
        fold[order] = dealt
        return fold

    return once


def deal(labels: NDArray[np.integer], folds: int, rng: np.random.Generator) -> NDArray[np.int8]:
    """A random fold for each row, with each label spread evenly."""
    return dealer(labels, folds)(rng)


def twin_groups(
    twins: NDArray[np.uint64], labels: NDArray[np.int16]
) -> tuple[NDArray[np.int32], NDArray[np.int16]]:
    """Return each row's group of identical rows, and each group's rarest label."""
    order = np.argsort(twins)
    ordered = twins[order]
    starts = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    group = np.empty(len(twins), np.int32)
    group[order] = np.cumsum(starts, dtype=np.int32) - 1
    by_rarity = np.argsort(np.bincount(labels), kind="stable").astype(np.int16)
    rarity = np.argsort(by_rarity).astype(np.int16)[labels[order]]
    return group, by_rarity[np.minimum.reduceat(rarity, np.flatnonzero(starts))]
