"""Describe which rows train and which rows test, and make random folds and splits."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from featpop.arrays import Mask, RowIndices
from featpop.data.splitting.samples import Sample

SubsetNumbers = NDArray[np.int8]
"""The number of each row's subset, or `NO_SUBSET` for a row that neither trains nor tests."""
NO_SUBSET = -1


@dataclass(frozen=True, eq=False)
class Split:
    """One division of rows into training rows and test rows.

    Each row is in a numbered subset. Some subsets train, one tests, and any others are unused. The
    folds of one repeat share one array of subsets, so that millions of rows are numbered only once.

    Attributes
    ----------
    subsets : ndarray of int8
        The number of each row's subset, by the row's index in the store.
    train : tuple of int
        The subsets that train.
    test : int
        The subset that tests.
    tags : mapping of str to object
        The values that identify the split in a table of results, such as its repeat and its fold.
        Each key becomes a column.
    datasets : tuple of str, optional
        The only datasets that the split can test. None means that it can test all.

    Examples
    --------
    >>> split = Split(np.array([0, 1, 2, 0], np.int8), train=(0,), test=2)
    >>> split.trains(np.arange(4)).tolist(), split.tests(np.arange(4)).tolist()
    ([True, False, False, True], [False, False, True, False])
    """

    subsets: SubsetNumbers
    train: tuple[int, ...]
    test: int
    tags: Mapping[str, Any] = field(default_factory=dict)
    datasets: tuple[str, ...] | None = None

    @property
    def purpose(self) -> list[Any]:
        """The tag values that seed this split's draws: all but the protocol and the kind `rows`."""
        return [value for key, value in self.tags.items() if key != "protocol" and value != "rows"]

    def is_for(self, dataset: str) -> bool:
        """Return True if the split can test the dataset of this name."""
        return self.datasets is None or dataset in self.datasets

    def trains(self, rows: RowIndices) -> Mask:
        """Return a mask that tells which of these rows are training rows."""
        return np.isin(self.subsets[rows], self.train, kind="table")

    def tests(self, rows: RowIndices | slice) -> Mask:
        """Return a mask that tells which of these rows are test rows."""
        return np.asarray(self.subsets[rows] == self.test)


class Splits(list[Split]):
    """A list of splits that can be filtered by their tags, saved and loaded.

    Parameters
    ----------
    iterable : iterable of Split, optional
        The splits, as for any list.

    Examples
    --------
    >>> splits = each_fold(np.array([0, 0, 1, 2], np.int8), range(3), repeat=0)
    >>> splits.sizes(np.arange(4))
    [(2, 2), (3, 1), (3, 1)]
    >>> [split.tags for split in splits.where(fold=1)]
    [{'repeat': 0, 'fold': 1}]
    """

    def where(self, **tags: Any) -> "Splits":
        """Return the splits that have all of these tags."""
        return Splits(split for split in self if tags.items() <= split.tags.items())

    def for_every_dataset(self) -> "Splits":
        """Return the splits without their restriction to the datasets that each can test."""
        return Splits(replace(split, datasets=None) for split in self)

    def sizes(self, rows: RowIndices) -> list[tuple[int, int]]:
        """Return for each split how many of these rows it trains on, and how many it tests."""
        # Viewed as unsigned, `NO_SUBSET` becomes 255, which `bincount` accepts.
        counts_by_id = {
            array_id: np.bincount(subsets[rows].view(np.uint8), minlength=256)
            for array_id, subsets in self._subsets_by_id().items()
        }
        sizes = []
        for split in self:
            counts = counts_by_id[id(split.subsets)]
            sizes.append((int(counts[list(split.train)].sum()), int(counts[split.test])))
        return sizes

    def save(self, folder: Path) -> None:
        """Write the splits into a new folder. An array that several splits share is saved once."""
        folder.mkdir()
        file_numbers = {}
        for file_number, (array_id, subsets) in enumerate(self._subsets_by_id().items()):
            np.save(folder / f"{file_number}.npy", subsets)
            file_numbers[array_id] = file_number
        index = [
            (file_numbers[id(split.subsets)], split.train, split.test, split.tags, split.datasets)
            for split in self
        ]
        (folder / "splits.json").write_text(json.dumps(index), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Splits":
        """Read the splits that `save` wrote into a folder. Their arrays are memory-mapped."""
        subsets_by_file_number = {
            int(path.stem): np.asarray(np.load(path, mmap_mode="r"))
            for path in folder.glob("*.npy")
        }
        index = json.loads((folder / "splits.json").read_bytes())
        return cls(
            Split(subsets_by_file_number[file_number], tuple(train), test, tags, datasets)
            for file_number, train, test, tags, datasets in index
        )

    def _subsets_by_id(self) -> dict[int, SubsetNumbers]:
        """Return each distinct array of subsets once, by its `id`."""
        return {id(split.subsets): split.subsets for split in self}


def subset_numbers(rows: RowIndices, numbers: ArrayLike) -> SubsetNumbers:
    """Return the `subsets` of a split in which these rows have these numbers, and no other is used.

    >>> subset_numbers(np.array([1, 3]), [0, 1]).tolist()
    [-1, 0, -1, 1]
    """
    subsets = np.full(rows.max(initial=0) + 1, NO_SUBSET, np.int8)
    subsets[rows] = numbers
    return subsets


def each_fold(subsets: SubsetNumbers, folds: Iterable[int], **tags: Any) -> Splits:
    """Return a split for each subset in `folds`, which tests while the rest of `folds` trains.

    Each split gets these `tags`, and the tag `fold`.
    """
    folds = list(map(int, folds))
    splits = Splits()
    for test_fold in folds:
        training_folds = tuple(fold for fold in folds if fold != test_fold)
        splits.append(Split(subsets, training_folds, test_fold, tags | {"fold": test_fold}))
    return splits


def folds_of(rows: RowIndices, folds: SubsetNumbers) -> Splits:
    """Return the splits of a cross-validation of these rows, given the fold of each row."""
    return each_fold(subset_numbers(rows, folds), np.unique(folds))


def shuffle_splits(sample: Sample, splits: int, test_share: float, seed: int) -> Splits:
    """Return this many independent random splits of a sample, each stratified by class.

    The tag `split` numbers them from 0.
    """
    from sklearn.model_selection import StratifiedShuffleSplit

    splitter = StratifiedShuffleSplit(splits, test_size=test_share, random_state=seed)
    random_splits = Splits()
    for number, (_, test_positions) in enumerate(splitter.split(sample.rows, sample.attack)):
        is_test_row = np.isin(sample.rows, sample.rows[test_positions])
        subsets = subset_numbers(sample.rows, is_test_row)
        random_splits.append(Split(subsets, train=(0,), test=1, tags={"split": number}))
    return random_splits


def stratified_folds(
    labels: NDArray[np.integer], folds: int, rng: np.random.Generator
) -> SubsetNumbers:
    """Return a random fold for each row, such that each label is spread evenly over the folds."""
    return next(repeated_folds(labels, folds, [rng]))


def repeated_folds(
    labels: NDArray[np.integer], folds: int, rngs: Iterable[np.random.Generator]
) -> Iterator[SubsetNumbers]:
    """Yield the result of `stratified_folds` for each generator, but sort the labels only once."""
    n_rows = len(labels)
    rows_by_label = np.argsort(labels, kind="stable").astype(np.int32)
    label_ends = np.cumsum(np.bincount(labels))
    for rng in rngs:
        # One cycle of fold numbers runs on across all labels, so that the folds' sizes stay even.
        cycle = rng.permutation(folds).astype(np.int8)
        folds_by_label = np.tile(cycle, n_rows // folds + 1)[:n_rows]
        for folds_of_label in np.split(folds_by_label, label_ends[:-1]):
            rng.shuffle(folds_of_label)  # This is a view, so `folds_by_label` changes too.
        fold_of_row = np.empty_like(folds_by_label)
        fold_of_row[rows_by_label] = folds_by_label
        yield fold_of_row
