"""Define each dataset as a choice of strata: those of one attack, and those it is set against."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Mask, RowIndices
from featpop.data.splitting.groups import UNKNOWN, are_known, episode_bounds
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.store.store import Store
from featpop.errors import InputError, quoted_list
from featpop.io.names import label_key

MAX_NORMAL_TIMES = 100_000
"""At most this many normal rows are drawn to see whether traffic goes on between two episodes."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """One attack's rows in a store, and the normal rows that they are set against.

    A dataset holds no rows itself. Get one from `Datasets.within`.

    Attributes
    ----------
    store : Store
        The store that holds the rows.
    name : str
        The name of the attack, as the config's section `datasets` gives it.
    attack : ndarray of bool, shape (n_strata,)
        Which rows of `Store.strata` belong to the attack.
    normal : ndarray of bool, shape (n_strata,)
        Which rows of `Store.strata` the attack is set against.

    Examples
    --------
    >>> from featpop.data.store.example import example_store
    >>> with example_store() as store:
    ...     scan = Datasets(store, {"scan": ["scan"]}, ["benign"]).within()["scan"]
    ...     print(scan.attack_rows, scan.normal_rows)
    ...     print(scan.sample(np.array([0, 1, 6])).attack)
    [6 7] [0 1 2 3 4 5]
    [False False  True]
    """

    store: Store
    name: str
    attack: Mask
    normal: Mask

    @property
    def attack_rows(self) -> RowIndices:
        """The row indices of the attack, in ascending order. The array is cached and shared."""
        return _cached_rows(self.store, self.attack.tobytes())

    @property
    def normal_rows(self) -> RowIndices:
        """The indices of the normal rows, in ascending order. The array is cached and shared."""
        return _cached_rows(self.store, self.normal.tobytes())

    def sample(self, rows: RowIndices, exact: Sequence[Path] = ()) -> Sample:
        """Read these rows as `Store.sample` does, and mark those that belong to this attack."""
        is_attack = self.attack[self.store.stratum[rows]]
        return self.store.sample(rows, is_attack, exact)


@dataclass(frozen=True, eq=False)
class Datasets:
    """All datasets that a config defines on a store.

    Labels match whatever their letter case, and whatever separates their words.

    Attributes
    ----------
    store : Store
        The store that holds the rows.
    attacks : mapping of str to list of str
        The attack labels of each dataset, by the dataset's name.
    normal : list of str
        The normal labels. If there are none, each attack is set against all other rows.

    Examples
    --------
    >>> from featpop.data.store.example import example_store
    >>> with example_store() as store:
    ...     datasets = Datasets(store, {"scan": ["Scan"], "any": ["scan", "flood"]}, ["benign"])
    ...     for name, dataset in datasets.within().items():
    ...         print(name, len(dataset.attack_rows), len(dataset.normal_rows))
    scan 2 6
    any 4 6
    """

    store: Store
    attacks: Mapping[str, Sequence[str]]
    normal: Sequence[str]

    def within(self, test_files: bool = False) -> dict[str, Dataset]:
        """Return each dataset by name, with the rows of either the training or the test files."""
        in_files = np.asarray(self.store.strata["test"] == test_files)
        datasets = {}
        for name, labels in self.attacks.items():
            attack = labelled(self.store, labels)
            normal = self.normal_strata if self.normal else ~attack
            datasets[name] = Dataset(self.store, name, attack & in_files, normal & in_files)
        return datasets

    @cached_property
    def normal_strata(self) -> Mask:
        """A mask of the normal strata, in training and test files alike.

        Besides the strata of the normal labels, it includes those that the format counts as normal,
        unless a dataset names them as an attack. Without normal labels it selects nothing.
        """
        has_normal_label = labelled(self.store, self.normal)
        if not self.normal:
            return has_normal_label
        attack_labels = [label for labels in self.attacks.values() for label in labels]
        counts_as_normal = self.store.strata["also_normal"].to_numpy()
        return has_normal_label | (counts_as_normal & ~labelled(self.store, attack_labels))

    def check_labels(self, optional: Collection[str] = ()) -> "Datasets":
        """Raise an `InputError` for a label that no row has, or else return these datasets.

        A label in `optional` may be absent, as long as its dataset has rows of another label.
        """
        stored_labels = self.store.strata["label"].unique()
        accepted_keys = {label_key(label) for label in (*stored_labels, *optional)}
        labels_by_config_key = {"data.normal": self.normal}
        for name, labels in self.attacks.items():
            labels_by_config_key[f"datasets.{name}"] = labels
        for config_key, labels in labels_by_config_key.items():
            absent = [label for label in labels if label_key(label) not in accepted_keys]
            if labels and (absent or not labelled(self.store, labels).any()):
                sentences = [
                    f"{config_key}: no row has the label {quoted_list(absent or labels, 3)}.",
                    f"The labels are {quoted_list(sorted(stored_labels), 40)}.",
                    *self.store.losses,
                ]
                raise InputError(" ".join(sentences))
        return self

    def save(self, path: Path) -> None:
        """Write the labels and the path of the store to a JSON file."""
        path.write_text(json.dumps([str(self.store.folder), self.attacks, self.normal]), "utf-8")

    @classmethod
    def load(cls, path: Path) -> "Datasets":
        """Read the datasets that `save` wrote, and open their store."""
        store_folder, attacks, normal = json.loads(path.read_bytes())
        return cls(Store(Path(store_folder)), attacks, normal)


@lru_cache(maxsize=16)
def _cached_rows(store: Store, strata_mask: bytes) -> RowIndices:
    """Return the row indices of some strata, from a cache since datasets share their normal rows.

    The mask is passed as bytes, because an array cannot be the key of a cache.
    """
    return store.rows(np.frombuffer(strata_mask, bool))


def labelled(store: Store, labels: Collection[str]) -> Mask:
    """Return a mask of the strata that have one of these labels, however it is spelt."""
    keys = {label_key(label) for label in labels}
    stratum_labels = store.strata["label"]
    matching_labels = [label for label in stratum_labels.unique() if label_key(label) in keys]
    return np.asarray(stratum_labels.isin(matching_labels))


def define_datasets(
    store: Store,
    attacks: Mapping[str, Sequence[str]],
    normal: Sequence[str],
    folds: int,
    optional: Collection[str] = (),
) -> tuple[Datasets, pd.DataFrame, pd.DataFrame]:
    """Define the datasets of a run, and check that each can be cross-validated in `folds` folds.

    A label that no row has is an error, unless it is `optional`.

    Return the datasets and two tables with a row for each, which cover the training files. The
    first has the columns dataset, attack_rows and normal_rows. The second has dataset, groups,
    episodes, and the seconds from the attack's first row to its last.
    """
    datasets = Datasets(store, attacks, normal).check_labels(optional)
    training_datasets = datasets.within().values()
    sizes = []
    for dataset in training_datasets:
        _check_size(dataset, folds)
        sizes.append((dataset.name, len(dataset.attack_rows), len(dataset.normal_rows)))
    size_table = pd.DataFrame(sizes, columns=["dataset", "attack_rows", "normal_rows"])
    group_table = pd.DataFrame(map(_count_groups_and_episodes, training_datasets))
    return datasets, size_table, group_table.convert_dtypes()


def _check_size(dataset: Dataset, folds: int) -> None:
    """Raise an `InputError` if either class has fewer distinct rows than there are folds."""
    for class_name, rows in (("attack", dataset.attack_rows), ("normal", dataset.normal_rows)):
        n_distinct = count_distinct(dataset.store.hashes, rows, enough=folds)
        if n_distinct < folds:
            raise InputError(
                f"Dataset {dataset.name!r} has {n_distinct} distinct {class_name} rows, fewer than"
                f" the {folds} folds. Leave it out, join it to another dataset, or lower"
                " evaluation.folds."
            )


def count_distinct(hashes: NDArray[np.uint64], rows: RowIndices, enough: int) -> int:
    """Count the distinct rows. For speed, a count of `enough` or more may be incomplete."""
    n_among_first_rows = len(np.unique(hashes[rows[:10_000]]))
    if n_among_first_rows >= enough:
        return n_among_first_rows
    return len(np.unique(hashes[rows]))


def _count_groups_and_episodes(dataset: Dataset) -> dict[str, Any]:
    """Count an attack's groups, episodes and seconds. Each is NaN if most rows do not tell it."""
    store = dataset.store
    counts = {"dataset": dataset.name, "groups": np.nan, "episodes": np.nan, "seconds": np.nan}
    groups = store.groups[dataset.attack_rows]
    if are_known(groups):
        counts["groups"] = len(np.setdiff1d(groups, [UNKNOWN]))
    times = store.times[dataset.attack_rows]
    if are_known(times):
        normal_rows = draw_at_most(dataset.normal_rows, MAX_NORMAL_TIMES, np.random.default_rng(0))
        starts, ends = episode_bounds(times, store.times[normal_rows])
        counts["episodes"] = len(starts)
        counts["seconds"] = round(ends[-1] - starts[0])
    return counts
