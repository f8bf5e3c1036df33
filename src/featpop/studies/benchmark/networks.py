"""Prepare one network for the benchmark: its attacks, its strictest split, and its pools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from featpop.data.splitting.splits import Splits
from featpop.data.store.datasets import Datasets, count_distinct, labelled
from featpop.data.store.protocols import protocol_splits
from featpop.data.store.store import Store
from featpop.errors import InputError
from featpop.evaluation.statistics import strictest_split
from featpop.io.names import label_key
from featpop.selection.pools import Pool

DISTINCT_ROWS_PER_FOLD = 2
"""An attack is left out unless it has this many distinct rows for each fold."""


@dataclass(frozen=True, eq=False)
class PreparedNetwork:
    """All that the jobs of one network share, so that every selector sees the same rows."""

    datasets: Datasets
    """The attacks that have enough rows."""
    splits: Splits
    """The folds of the strictest kind of split that can test all those attacks."""
    pools: list[Pool]

    def save(self, folder: Path) -> None:
        """Write the network into a new folder."""
        folder.mkdir()
        self.datasets.save(folder / "datasets.json")
        self.splits.save(folder / "splits")
        for number, pool in enumerate(self.pools):
            pool.save(folder / f"pool-{number}.npz")

    @classmethod
    def load(cls, folder: Path) -> "PreparedNetwork":
        """Read a network that `save` wrote."""
        datasets = Datasets.load(folder / "datasets.json")
        pools = [
            Pool.load(folder / f"pool-{number}.npz") for number in range(len(datasets.attacks))
        ]
        return cls(datasets, Splits.load(folder / "splits"), pools)


def prepare_network(
    store: Store,
    name: str,
    attack_labels: Mapping[str, Sequence[str]],
    normal: Sequence[str],
    folds: int,
    repeats: int,
    max_rows: int,
    seed: int,
    optional: Sequence[str] = (),
) -> tuple[PreparedNetwork, pd.DataFrame]:
    """Choose a network's attacks and split, and draw its pools.

    Without `attack_labels`, each label that is not normal is an attack. A label that no row has is
    an error, unless it is `optional`.

    Returns
    -------
    prepared : PreparedNetwork
        The network.
    attacks : DataFrame
        A row for each attack, with the columns of the tidy result `attacks`.
    """
    if optional:
        attack_labels = {
            attack: labels
            for attack, labels in attack_labels.items()
            if labelled(store, labels).any()
        }
    try:
        everything = Datasets(store, attack_labels or _each_label(store, normal), normal)
        everything.check_labels(optional)
    except InputError as error:
        raise InputError(f"networks.{name}: {error}") from None
    fewest_rows = DISTINCT_ROWS_PER_FOLD * folds
    usable = {
        attack: everything.attacks[attack]
        for attack, dataset in everything.within().items()
        if count_distinct(store.hashes, dataset.attack_rows, fewest_rows) >= fewest_rows
    }
    if not usable:
        raise InputError(
            f"networks.{name}: no attack has the {fewest_rows} distinct rows that {folds} folds"
            " need. Leave the network out, or lower evaluation.folds."
        )
    datasets = Datasets(store, usable, normal)
    splits = _strictest_splits(datasets, folds, repeats, seed)

    pools = [
        Pool.draw(
            attack, rows.attack_rows, rows.normal_rows, store.sample, seed, max_rows, store.times
        )
        for attack, rows in datasets.within().items()
    ]
    table = pd.DataFrame(
        {
            "network": name,
            "dataset": attack,
            "attack_rows": len(dataset.attack_rows),
            "normal_rows": len(dataset.normal_rows),
            "n_features": len(store.features),
            "split": splits[0].tags["split"],
            "tested": attack in usable,
        }
        for attack, dataset in everything.within().items()
    )
    return PreparedNetwork(datasets, splits, pools), table


def _each_label(store: Store, normal: Sequence[str]) -> dict[str, list[str]]:
    """Return each label that is not normal as an attack of its own."""
    is_normal = Datasets(store, {}, normal).normal_strata
    spellings = {label_key(label): label for label in store.strata["label"][~is_normal]}
    return {label: [label] for label in sorted(spellings.values())}


def _strictest_splits(datasets: Datasets, folds: int, repeats: int, seed: int) -> Splits:
    """Return the folds of the strictest kind of split that can test every attack in every fold."""
    splits = protocol_splits(datasets, "nested", folds, repeats, seed)
    tested = pd.DataFrame(
        {"dataset": attack, **split.tags}
        for split in splits
        for attack in datasets.attacks
        if split.is_for(attack)
    )
    return splits.where(split=strictest_split(tested, folds))
