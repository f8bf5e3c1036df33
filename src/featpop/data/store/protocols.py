"""The splits of a whole store: each protocol's cross-validation, and that by test files."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import tee

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Times
from featpop.data import group_repeats
from featpop.data.splitting.duplicates import duplicate_groups
from featpop.data.splitting.groups import UNKNOWN, are_known
from featpop.data.splitting.holdout import GAP
from featpop.data.splitting.splits import (
    NO_SUBSET,
    Split,
    Splits,
    SubsetNumbers,
    batch_slice,
    each_fold,
    repeated_folds,
)
from featpop.data.store.datasets import Dataset, Datasets
from featpop.data.store.store import Store
from featpop.seeds import seeded_generator

Labels = NDArray[np.int16]

USUAL, FEW_ROWS = 0.9, 20
"""In folds of groups, a group is thinned to this quantile of its label's sizes, but not below so
many rows. Else the figure is one for the busiest hosts, and even random labels score above 0.5."""


def protocol_splits(
    datasets: Datasets,
    protocol: str,
    folds: int,
    repeats: int,
    seed: int,
    batch: int = 0,
    batches: int = 1,
) -> Splits:
    """Folds of random `rows`; and under `nested` also of unseen `groups`, and of later `time`.

    Rows from `test_files` are in none. A split is only for the datasets that it can test.
    The repeats are shared out among `batches` jobs, the last of which also has groups and time.
    """
    store, size = datasets.store, datasets.store.training_rows
    codes = store.strata["label"].cat.remove_unused_categories().factorize()[0].astype(np.int16)
    labels = codes[store.stratum[:size]]

    def whole(parts: SubsetNumbers) -> SubsetNumbers:
        return np.append(parts, np.full(len(store) - size, NO_SUBSET, np.int8))

    def rngs(purpose: str, repeats: range) -> Iterator[np.random.Generator]:
        return (seeded_generator(seed, purpose, protocol, repeat) for repeat in repeats)

    # Under `nested`, identical rows share a fold, and count towards their rarest label.
    unit, of_units = (
        duplicate_groups(store.hashes[:size], labels)
        if protocol == "nested"
        else (slice(None), labels)
    )
    splits, own = Splits(), range(repeats)[batch_slice(repeats, batch, batches)]
    for repeat, fold in zip(own, repeated_folds(of_units, folds, rngs("folds", own)), strict=True):
        splits += each_fold(
            whole(fold[unit]), range(folds), protocol=protocol, split="rows", repeat=repeat
        )
    if protocol != "nested" or batch < batches - 1:
        return splits

    if grouped := _with(datasets, store.groups):
        by_group = _group_folds(
            store, grouped, labels, folds, rngs("groups", range(group_repeats(repeats)))
        )
        for repeat, parts in enumerate(by_group):
            facts = {"protocol": protocol, "split": "groups", "repeat": repeat}
            of_repeat = each_fold(whole(parts), range(folds), **facts)
            splits += _usable([replace(s, train=(*s.train, folds)) for s in of_repeat], grouped)
    if timed := _with(datasets, store.times):
        is_normal = datasets.normal_strata[store.stratum[:size]]
        parts = whole(_periods(store.times[:size], np.where(is_normal, -1, labels), folds))
        facts = {"protocol": protocol, "split": "time", "repeat": 0}
        forward = (
            Split(parts, tuple(range(2 * at + 1)), 2 * at + 2, facts | {"fold": at})
            for at in range(folds)
        )
        splits += _usable(list(forward), timed)
    return splits


def by_test_files(store: Store) -> Split:
    """`data.files` train, and `data.test_files` test."""
    return Split((np.arange(len(store)) >= store.training_rows).astype(np.int8), (0,), 1)


def _with(datasets: Datasets, units: NDArray[np.generic]) -> list[Dataset]:
    """The datasets for most of whose attack rows these groups or times are known."""
    return [d for d in datasets.within().values() if are_known(units[d.attack_rows])]


def _group_folds(
    store: Store,
    datasets: list[Dataset],
    labels: Labels,
    folds: int,
    rngs: Iterator[np.random.Generator],
) -> Iterator[SubsetNumbers]:
    """Whole groups share a fold. The only group of an attack always trains, as the part `folds`."""
    groups = store.groups[: len(labels)]
    unit, of_units = duplicate_groups(
        np.where(groups == UNKNOWN, store.hashes[: len(labels)], groups), labels
    )
    units = (np.unique(unit[dataset.attack_rows]) for dataset in datasets)
    single = [only[0] for only in units if len(only) == 1]
    rngs, thinning = tee(rngs)
    share = np.ones(len(unit), np.float32)
    for rows in (labels == label for label in np.flatnonzero(np.bincount(labels))):
        sizes = np.bincount(unit[rows])
        share[rows] = max(FEW_ROWS, np.quantile(sizes[sizes > 0], USUAL)) / sizes[unit[rows]]
    for fold, rng in zip(repeated_folds(of_units, folds, rngs), thinning, strict=True):
        fold[single] = folds
        yield np.where(rng.random(len(unit), np.float32) < share, fold[unit], np.int8(NO_SUBSET))


def _periods(times: Times, labels: NDArray[np.integer], folds: int) -> SubsetNumbers:
    """Part 0 is the earlier half. Then come `folds` periods, each as a gap and the rest of it.

    All labels share the periods of the normal rows, which have the label -1. A label that does not
    go on before and after the middle of those, such as an attack of one hour, gets its own.
    """

    def cuts(of_rows: Times) -> Times:
        ends = np.quantile(of_rows, np.linspace(0.5, 1, folds + 1))
        return np.column_stack([ends[:-1], ends[:-1] + GAP * np.diff(ends)]).ravel()

    known, parts = ~np.isnan(times), np.zeros(len(times), np.int8)  # without a time, a row trains
    is_normal = known & (labels < 0)
    shared = cuts(times[is_normal if is_normal.any() else known])
    for label in np.unique(labels[known]):
        rows = np.flatnonzero(known & (labels == label))
        is_spread = 0.2 <= np.mean(times[rows] <= shared[0]) <= 0.9
        parts[rows] = np.searchsorted(shared if is_spread else cuts(times[rows]), times[rows])
    return parts


def _usable(splits: list[Split], datasets: list[Dataset]) -> Splits:
    """Each split, for the datasets that have rows of both classes on both of its sides."""
    names: list[list[str]] = [[] for _ in splits]
    for dataset in datasets:
        sizes = [Splits(splits).sizes(rows) for rows in (dataset.attack_rows, dataset.normal_rows)]
        for at in np.flatnonzero(np.min(sizes, axis=(0, 2)) > 0):
            names[at].append(dataset.name)
    return Splits(
        replace(s, datasets=tuple(own)) for s, own in zip(splits, names, strict=True) if own
    )
