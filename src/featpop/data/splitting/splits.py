"""Which rows train and which test. Folds, test files and random parts each make a `Split`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from featpop.arrays import Mask, RowIndices
from featpop.data.splitting.samples import Sample

SubsetNumbers = NDArray[np.int8]
NO_SUBSET = -1


@dataclass(frozen=True, eq=False)
class Split:
    """Each row is in a numbered part. Some parts train, one tests, and any others are unused.

    The folds of one repeat share their `parts`, so that millions of rows are numbered only once.

    >>> split = Split(np.array([0, 1, 2, 0], np.int8), train=(0,), test=2)
    >>> split.trains(np.arange(4)).tolist(), split.tests(np.arange(4)).tolist()
    ([True, False, False, True], [False, False, True, False])
    """

    subsets: SubsetNumbers
    """By the row's number in the store."""
    train: tuple[int, ...]
    test: int
    tags: Mapping[str, Any] = field(default_factory=dict)
    """The columns that tell its results from other splits', such as repeat and fold."""
    datasets: tuple[str, ...] | None = None
    """The only datasets that it can test. With None, it is for all."""

    @property
    def purpose(self) -> list[Any]:
        """The facts that seed this split's draws: all but the protocol and the kind `rows`."""
        return [value for key, value in self.tags.items() if key != "protocol" and value != "rows"]

    def is_for(self, dataset: str) -> bool:
        return self.datasets is None or dataset in self.datasets

    def trains(self, rows: RowIndices) -> Mask:
        return np.isin(self.subsets[rows], self.train, kind="table")

    def tests(self, rows: RowIndices | slice) -> Mask:
        return np.asarray(self.subsets[rows] == self.test)


class Splits(list[Split]):
    """A list of splits that can be filtered, saved and loaded."""

    def where(self, **facts: Any) -> "Splits":
        return Splits(split for split in self if facts.items() <= split.tags.items())

    def sizes(self, rows: RowIndices) -> list[tuple[int, int]]:
        """How many of these rows each split trains on, and how many it tests."""
        shared = {id(split.subsets): split.subsets for split in self}
        counts = {
            key: np.bincount(p[rows].view(np.uint8), minlength=256) for key, p in shared.items()
        }
        by_split = [(split, counts[id(split.subsets)]) for split in self]
        return [(int(n[list(split.train)].sum()), int(n[split.test])) for split, n in by_split]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        numbers: dict[int, int] = {}
        for split in self:
            if id(split.subsets) not in numbers:
                np.save(
                    folder / f"{numbers.setdefault(id(split.subsets), len(numbers))}.npy",
                    split.subsets,
                )
        index = [(numbers[id(s.subsets)], s.train, s.test, s.tags, s.datasets) for s in self]
        (folder / "splits.json").write_text(json.dumps(index), "utf-8")

    @classmethod
    def load(cls, *folders: Path) -> "Splits":
        splits = cls()
        for folder in folders:
            parts = {int(p.stem): np.asarray(np.load(p, "r")) for p in folder.glob("*.npy")}
            index = json.loads((folder / "splits.json").read_bytes())
            splits += (Split(parts[at], tuple(train), *rest) for at, train, *rest in index)
        return splits


def batch_slice(size: int, batch: int, batches: int) -> slice:
    """One job's share of so many things, where the shares follow one another.

    >>> ["abcde"[batch_slice(5, batch, 2)] for batch in range(2)]
    ['ab', 'cde']
    """
    return slice(size * batch // batches, size * (batch + 1) // batches)


def subset_numbers(rows: RowIndices, part: ArrayLike) -> SubsetNumbers:
    """The parts of a split in which only these rows are used."""
    parts = np.full(rows.max(initial=0) + 1, NO_SUBSET, np.int8)
    parts[rows] = part
    return parts


def each_fold(parts: SubsetNumbers, folds: Iterable[int], **facts: Any) -> Splits:
    """Each of these parts tests in turn, while the others train."""
    folds = list(map(int, folds))
    return Splits(
        Split(parts, tuple(other for other in folds if other != fold), fold, facts | {"fold": fold})
        for fold in folds
    )


def folds_of(rows: RowIndices, folds: SubsetNumbers) -> Splits:
    """The splits of these rows, from the fold of each."""
    return each_fold(subset_numbers(rows, folds), np.unique(folds))


def shuffle_splits(sample: Sample, splits: int, test_share: float, seed: int) -> Splits:
    """Independent random splits, each with the classes in their proportions."""
    from sklearn.model_selection import StratifiedShuffleSplit

    splitter = StratifiedShuffleSplit(splits, test_size=test_share, random_state=seed)
    tests = (sample.rows[test] for _, test in splitter.split(sample.rows, sample.attack))
    parts = (subset_numbers(sample.rows, np.isin(sample.rows, test)) for test in tests)
    return Splits(Split(part, (0,), 1, {"split": at}) for at, part in enumerate(parts))


def stratified_folds(
    labels: NDArray[np.integer], folds: int, rng: np.random.Generator
) -> SubsetNumbers:
    """A random fold for each row, with each label spread evenly."""
    return next(repeated_folds(labels, folds, [rng]))


def repeated_folds(
    labels: NDArray[np.integer], folds: int, rngs: Iterable[np.random.Generator]
) -> Iterator[SubsetNumbers]:
    """`stratified_folds` with each generator. The labels are sorted only once."""
    order = np.argsort(labels, kind="stable").astype(np.int32)
    ends = np.cumsum(np.bincount(labels))
    for rng in rngs:
        # Fold numbers go round across all labels, so that the folds' sizes stay even.
        in_order = np.tile(rng.permutation(folds).astype(np.int8), len(labels) // folds + 1)[
            : len(labels)
        ]
        for of_one_label in np.split(in_order, ends[:-1]):
            rng.shuffle(of_one_label)
        fold = np.empty_like(in_order)
        fold[order] = in_order
        yield fold
