"""A dataset is a choice of strata: one attack's, and those that it is set against."""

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
from featpop.data.splitting.groups import UNKNOWN, are_known, episodes
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.store.store import Store
from featpop.errors import InputError, quoted_list
from featpop.io.names import label_key


@dataclass(frozen=True, eq=False)
class Dataset:
    """`attack` and `normal` are masks over `Store.strata`."""

    store: Store
    name: str
    attack: Mask
    normal: Mask

    @property
    def attack_rows(self) -> RowIndices:
        return _rows(self.store, self.attack.tobytes())

    @property
    def normal_rows(self) -> RowIndices:
        return _rows(self.store, self.normal.tobytes())

    def sample(self, rows: RowIndices, exact: Sequence[Path] = ()) -> Sample:
        return self.store.sample(rows, self.attack[self.store.stratum[rows]], exact)


@dataclass(frozen=True, eq=False)
class Datasets:
    """A config's datasets within a store."""

    store: Store
    attacks: Mapping[str, Sequence[str]]
    """Each dataset's attack labels."""
    normal: Sequence[str]
    """The normal labels. Without any, each dataset is set against all other rows."""

    def within(self, test_files: bool = False) -> dict[str, Dataset]:
        """The datasets within `data.files`, or within `data.test_files`."""
        inside, found = np.asarray(self.store.strata["test"] == test_files), {}
        for name, labels in self.attacks.items():
            attack = labelled(self.store, labels)
            rest = self.normal_strata if self.normal else ~attack
            found[name] = Dataset(self.store, name, attack & inside, rest & inside)
        return found

    @cached_property
    def normal_strata(self) -> Mask:
        """The normal labels, and those that the format counts as normal and no dataset names."""
        named = labelled(
            self.store, [label for labels in self.attacks.values() for label in labels]
        )
        also = self.store.strata["also_normal"].to_numpy() & ~named & bool(self.normal)
        return labelled(self.store, self.normal) | also

    def check_labels(self, optional: Collection[str] = ()) -> "Datasets":
        """Refuse a label that no row has, unless it is `optional`."""
        present = self.store.strata["label"].unique()
        known = {label_key(label) for label in (*present, *optional)}
        named = {f"datasets.{name}": labels for name, labels in self.attacks.items()}
        for key, labels in ({"data.normal": self.normal} | named).items():
            absent = [label for label in labels if label_key(label) not in known]
            if labels and (absent or not labelled(self.store, labels).any()):
                problem = f"{key}: no row has the label {quoted_list(absent or labels, 3)}."
                found = f"The labels are {quoted_list(sorted(present), 40)}."
                raise InputError(" ".join([problem, found, *self.store.losses]))
        return self

    def save(self, path: Path) -> None:
        path.write_text(json.dumps([str(self.store.folder), self.attacks, self.normal]), "utf-8")

    @classmethod
    def load(cls, path: Path) -> "Datasets":
        store, attacks, normal = json.loads(path.read_bytes())
        return cls(Store(Path(store)), attacks, normal)


@lru_cache(maxsize=16)
def _rows(store: Store, strata: bytes) -> RowIndices:
    """Cached, since datasets share their normal rows."""
    return store.rows(np.frombuffer(strata, bool))


def labelled(store: Store, labels: Collection[str]) -> Mask:
    """The strata that have one of these labels, however it is spelt."""
    keys = {label_key(label) for label in labels}
    column = store.strata["label"]
    return np.asarray(column.isin([name for name in column.unique() if label_key(name) in keys]))


def define(
    store: Store,
    attacks: Mapping[str, Sequence[str]],
    normal: Sequence[str],
    folds: int,
    optional: Collection[str] = (),
) -> tuple[Datasets, pd.DataFrame, pd.DataFrame]:
    """The datasets, their sizes, and their groups and episodes. Too small a one is refused."""
    datasets, sizes = Datasets(store, attacks, normal).check_labels(optional), []
    for name, dataset in datasets.within().items():
        sizes.append((name, len(dataset.attack_rows), len(dataset.normal_rows)))
        for side, rows in (("attack", dataset.attack_rows), ("normal", dataset.normal_rows)):
            if (count := _distinct(store.hashes, rows, enough=folds)) < folds:
                raise InputError(
                    f"Dataset {name!r} has {count} distinct {side} rows, fewer than the "
                    f"{folds} folds. Leave it out, join it to another, or lower evaluation.folds."
                )
    columns = ["dataset", "attack_rows", "normal_rows"]
    behind = pd.DataFrame(map(_groups_and_episodes, datasets.within().values()))
    return datasets, pd.DataFrame(sizes, columns=columns), behind.convert_dtypes()


def _groups_and_episodes(dataset: Dataset) -> dict[str, Any]:
    """Count the attack's groups, episodes and seconds; null if most of its rows have none."""
    store, rows = dataset.store, dataset.attack_rows
    found = {"dataset": dataset.name, "groups": np.nan, "episodes": np.nan, "seconds": np.nan}
    if are_known(groups := store.groups[rows]):
        found["groups"] = len(np.setdiff1d(groups, [UNKNOWN]))
    if are_known(times := store.times[rows]):
        normal = draw_at_most(dataset.normal_rows, 100_000, np.random.default_rng(0))
        starts, ends = episodes(times, store.times[normal])
        found |= {"episodes": len(starts), "seconds": round(ends[-1] - starts[0])}
    return found


def _distinct(hashes: NDArray[np.uint64], rows: RowIndices, enough: int) -> int:
    count = len(np.unique(hashes[rows[:10_000]]))
    return count if count >= enough else len(np.unique(hashes[rows]))
