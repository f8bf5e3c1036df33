"""Make the splits of a whole store: each protocol's cross-validation, and that by test files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Times
from featpop.data import group_repeats
from featpop.data.splitting.duplicates import duplicate_groups
from featpop.data.splitting.groups import UNKNOWN, are_known
from featpop.data.splitting.holdout import GAP_SHARE
from featpop.data.splitting.splits import (
    NO_SUBSET,
    Split,
    Splits,
    SubsetNumbers,
    each_fold,
    repeated_folds,
)
from featpop.data.store.datasets import Dataset, Datasets
from featpop.data.store.store import Store
from featpop.seeds import seeded_generator

LabelCodes = NDArray[np.int16]
"""A number for the label of each row of the training files."""

GROUP_SIZE_QUANTILE = 0.9
"""In folds of groups, a large group is thinned to this quantile of its label's group sizes.

Otherwise the result would describe only the busiest hosts, and even random labels would score
above 0.5.
"""
MIN_THINNED_ROWS = 20
"""No group is thinned to fewer rows than this, on average."""
MIN_NORMAL_ROWS = 20
"""A fold of groups or of time needs this many normal rows to train on, and as many to test.

Where one pair of hosts makes nearly all normal traffic, a fold may be left with only a handful.
"""
MOST_TIME_FOLDS = 63
"""Each fold of later traffic takes two subsets, and the number of a subset must fit in an int8."""


def protocol_splits(
    datasets: Datasets,
    protocol: str,
    folds: int,
    repeats: int,
    seed: int,
) -> Splits:
    """Make the cross-validation splits of one protocol. The rows of test files are in none.

    Both protocols have folds of random rows, stratified by label. Under `nested`, identical rows
    share a fold. That protocol also has folds of unseen groups and of later traffic, for the
    datasets whose attack rows mostly have groups or times.

    Parameters
    ----------
    datasets : Datasets
        The datasets, which also give the store.
    protocol : {"paper", "nested"}
        The protocol to make the splits for.
    folds : int
        The number of folds in each cross-validation.
    repeats : int
        How often the folds of random rows are repeated. The folds of groups are repeated a third as
        often, and those of time are made once.
    seed : int
        The seed of the run.

    Returns
    -------
    Splits
        The splits, with the tags `protocol`, `split`, `repeat` and `fold`. The tag `split` is
        `rows`, `groups` or `time`. A split of the last two kinds names the datasets that it can
        test, and is omitted if it can test none.

    Examples
    --------
    >>> from featpop.data.store.example import example_store
    >>> with example_store() as store:
    ...     datasets = Datasets(store, {"scan": ["scan"]}, ["benign"])
    ...     splits = protocol_splits(datasets, "paper", folds=2, repeats=1, seed=0)
    >>> splits[1].tags
    {'protocol': 'paper', 'split': 'rows', 'repeat': 0, 'fold': 1}
    >>> splits.sizes(np.arange(10))
    [(5, 5), (5, 5)]
    """
    store = datasets.store
    labels = _label_codes(store)
    splits = _row_splits(store, labels, protocol, folds, repeats, seed)
    if protocol == "nested":
        splits += _group_splits(datasets, labels, protocol, folds, group_repeats(repeats), seed)
        splits += _time_splits(datasets, labels, protocol, min(folds, MOST_TIME_FOLDS))
    return splits


def by_test_files(store: Store) -> Split:
    """Return the split in which `data.files` train and `data.test_files` test."""
    is_test_row = np.arange(len(store)) >= store.training_rows
    return Split(is_test_row.astype(np.int8), train=(0,), test=1)


def _label_codes(store: Store) -> LabelCodes:
    code_of_stratum, _ = store.strata["label"].cat.remove_unused_categories().factorize()
    return code_of_stratum.astype(np.int16)[store.stratum[: store.training_rows]]


def _pad_to_store(subsets: SubsetNumbers, store: Store) -> SubsetNumbers:
    """Extend the subsets of the training files' rows with `NO_SUBSET` for the test files' rows."""
    return np.append(subsets, np.full(len(store) - len(subsets), NO_SUBSET, np.int8))


def _row_splits(
    store: Store, labels: LabelCodes, protocol: str, folds: int, repeats: int, seed: int
) -> Splits:
    """Return the folds of random rows for each repeat."""
    rngs = [seeded_generator(seed, "folds", protocol, repeat) for repeat in range(repeats)]
    if protocol == "nested":
        # Identical rows share a fold, and count towards the rarest of their labels.
        set_of_row, set_labels = duplicate_groups(store.hashes[: len(labels)], labels)
        set_folds = repeated_folds(set_labels, folds, rngs)
        row_folds: Iterator[SubsetNumbers] = (fold_of_set[set_of_row] for fold_of_set in set_folds)
    else:
        row_folds = repeated_folds(labels, folds, rngs)
    splits = Splits()
    for repeat, fold_of_row in enumerate(row_folds):
        subsets = _pad_to_store(fold_of_row, store)
        splits += each_fold(subsets, range(folds), protocol=protocol, split="rows", repeat=repeat)
    return splits


def _group_splits(
    datasets: Datasets, labels: LabelCodes, protocol: str, folds: int, repeats: int, seed: int
) -> Splits:
    """Return the folds in which all rows of a group share a fold, and large groups are thinned."""
    store = datasets.store
    grouped_datasets = _datasets_with_known(store.groups, datasets)
    if not grouped_datasets:
        return Splits()
    # A row without a group forms one with its duplicates.
    groups = store.groups[: len(labels)]
    group_of_row, group_labels = duplicate_groups(
        np.where(groups == UNKNOWN, store.hashes[: len(labels)], groups), labels
    )
    chance_to_keep = _chance_to_keep(group_of_row, labels)
    # If an attack has only one group, that group gets an extra subset which trains in every fold.
    only_groups = _only_groups(grouped_datasets, group_of_row)
    always_training = folds

    rngs = [seeded_generator(seed, "groups", protocol, repeat) for repeat in range(repeats)]
    splits = Splits()
    for repeat, fold_of_group in enumerate(repeated_folds(group_labels, folds, rngs)):
        fold_of_group[only_groups] = always_training
        is_kept = rngs[repeat].random(len(labels), np.float32) < chance_to_keep
        subsets = np.where(is_kept, fold_of_group[group_of_row], np.int8(NO_SUBSET))
        subsets = _pad_to_store(subsets, store)
        fold_splits = Splits(
            replace(split, train=(*split.train, always_training))
            for split in each_fold(
                subsets, range(folds), protocol=protocol, split="groups", repeat=repeat
            )
        )
        splits += _restrict_to_testable(fold_splits, grouped_datasets)
    return splits


def _only_groups(datasets: Sequence[Dataset], group_of_row: NDArray[np.int32]) -> list[int]:
    """Return the group of each attack whose rows are all in one group."""
    only_groups = []
    for dataset in datasets:
        attack_groups = np.unique(group_of_row[dataset.attack_rows])
        if len(attack_groups) == 1:
            only_groups.append(attack_groups[0])
    return only_groups


def _chance_to_keep(group_of_row: NDArray[np.int32], labels: LabelCodes) -> NDArray[np.float32]:
    """Return each row's chance to remain when large groups are thinned. It may be above 1."""
    chances = np.ones(len(labels), np.float32)
    for label in np.flatnonzero(np.bincount(labels)):
        has_label = labels == label
        groups = group_of_row[has_label]
        sizes = np.bincount(groups)
        thinned_size = max(MIN_THINNED_ROWS, np.quantile(sizes[sizes > 0], GROUP_SIZE_QUANTILE))
        chances[has_label] = thinned_size / sizes[groups]
    return chances


def _time_splits(datasets: Datasets, labels: LabelCodes, protocol: str, folds: int) -> Splits:
    """Return the folds that each test one period, and train on all rows before that period."""
    store = datasets.store
    timed_datasets = _datasets_with_known(store.times, datasets)
    if not timed_datasets:
        return Splits()
    is_normal = datasets.normal_strata[store.stratum[: len(labels)]]
    subsets = _time_subsets(store.times[: len(labels)], np.where(is_normal, -1, labels), folds)
    subsets = _pad_to_store(subsets, store)
    splits = Splits()
    for fold in range(folds):
        gap = 2 * fold + 1
        tags = {"protocol": protocol, "split": "time", "repeat": 0, "fold": fold}
        splits.append(Split(subsets, train=tuple(range(gap)), test=gap + 1, tags=tags))
    return _restrict_to_testable(splits, timed_datasets)


def _time_subsets(times: Times, labels: NDArray[np.integer], folds: int) -> SubsetNumbers:
    """Return each row's subset by its time. Normal rows must have the label -1.

    Subset 0 is the earlier half of the rows. The later half is cut into `folds` periods, and period
    i consists of a gap, which is subset 2i + 1, and of its test rows, which are subset 2i + 2.

    All labels share the periods of the normal rows. A label that does not go on both before and
    after the middle of the normal rows, such as an attack of one hour, gets periods of its own.
    """
    has_time = ~np.isnan(times)
    is_timed_normal = has_time & (labels < 0)
    reference_rows = is_timed_normal if is_timed_normal.any() else has_time
    shared_cuts = _time_cuts(times[reference_rows], folds)
    subsets = np.zeros(len(times), np.int8)  # A row without a time stays in subset 0, and trains.
    for label in np.unique(labels[has_time]):
        rows = np.flatnonzero(has_time & (labels == label))
        label_times = times[rows]
        early_share = np.mean(label_times <= shared_cuts[0])
        cuts = shared_cuts if 0.2 <= early_share <= 0.9 else _time_cuts(label_times, folds)
        subsets[rows] = np.searchsorted(cuts, label_times)
    return subsets


def _time_cuts(times: Times, folds: int) -> Times:
    """Cut the later half of the rows into periods, and return when each gap starts and ends.

    >>> _time_cuts(np.arange(101.0), folds=2).tolist()
    [50.0, 55.0, 75.0, 80.0]
    """
    period_bounds = np.quantile(times, np.linspace(0.5, 1, folds + 1))
    gap_starts = period_bounds[:-1]
    gap_ends = gap_starts + GAP_SHARE * np.diff(period_bounds)
    return np.column_stack([gap_starts, gap_ends]).ravel()


def _datasets_with_known(groups_or_times: NDArray[np.generic], datasets: Datasets) -> list[Dataset]:
    """Return the datasets for most of whose attack rows these groups or times are known."""
    return [
        dataset
        for dataset in datasets.within().values()
        if are_known(groups_or_times[dataset.attack_rows])
    ]


def _restrict_to_testable(splits: Splits, datasets: Sequence[Dataset]) -> Splits:
    """Restrict each split to the datasets that have enough training and test rows of each class.

    A split that is left without any dataset is omitted.
    """
    testable_names: list[list[str]] = [[] for _ in splits]
    for dataset in datasets:
        attack_sizes = splits.sizes(dataset.attack_rows)
        normal_sizes = splits.sizes(dataset.normal_rows)
        for i, names in enumerate(testable_names):
            if min(attack_sizes[i]) > 0 and min(normal_sizes[i]) >= MIN_NORMAL_ROWS:
                names.append(dataset.name)
    return Splits(
        replace(split, datasets=tuple(names))
        for split, names in zip(splits, testable_names, strict=True)
        if names
    )
