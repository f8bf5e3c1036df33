"""Look for flaws in the data itself: duplicate rows, conflicting labels and give-away features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.arrays import Mask
from featpop.data.store.datasets import Dataset, Datasets
from featpop.selection.pools import ALL, Pool
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY, accuracy_alone
from featpop.studies.popularity.audit.direction import directions
from featpop.studies.popularity.audit.peers import same_file, same_port


def find_oddities(datasets: Datasets, pools: Sequence[Pool]) -> dict[str, pd.DataFrame]:
    """Return the tidy results `duplicates`, `giveaways` and `directions`, by name."""
    return {
        "duplicates": duplicates(datasets),
        "giveaways": giveaways(pools),
        "directions": directions(datasets.store, pools),
    }


def duplicates(datasets: Datasets) -> pd.DataFrame:
    """Return a row of counts for each attack. The test files are not counted.

    `rows` counts the attack's rows, and `distinct` the different ones. `other_label` counts those
    that equal a row outside the attack, and `normal_label` those that equal a normal row.

    `same_port` and `same_file` count the normal rows that share the attack's ports and files. Each
    is null if all normal rows do, and `same_port` also if the attack has no port.
    """
    rows = [
        {
            "dataset": dataset.name,
            **_count_duplicates(dataset),
            "same_port": _count_normal_rows(dataset, same_port(dataset)),
            "same_file": _count_normal_rows(dataset, same_file(dataset)),
        }
        for dataset in datasets.within().values()
    ]
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(table.columns.drop("dataset"), "Int64"))


def _count_duplicates(dataset: Dataset) -> dict[str, int]:
    """Return the counts `rows`, `distinct`, `other_label` and `normal_label` of one attack."""
    store = dataset.store
    attack_hashes = pd.Series(store.exact_hashes[dataset.attack[store.stratum]])
    all_hashes = pd.Series(store.exact_hashes, copy=False)
    rows_equal_to_attack = np.flatnonzero(all_hashes.isin(attack_hashes.unique()))

    def count_with_copy_in(strata: Mask) -> int:
        copies = rows_equal_to_attack[strata[store.stratum[rows_equal_to_attack]]]
        return attack_hashes.isin(store.exact_hashes[copies]).sum()

    training_strata = ~store.strata["test"].to_numpy()
    return {
        "rows": len(attack_hashes),
        "distinct": attack_hashes.nunique(),
        "other_label": count_with_copy_in(training_strata & ~dataset.attack),
        "normal_label": count_with_copy_in(dataset.normal),
    }


def _count_normal_rows(dataset: Dataset, strata: Mask) -> int | None:
    """Count the dataset's normal rows in these strata. Return None if the mask has no stratum."""
    return dataset.store.strata["rows"][strata & dataset.normal].sum() if strata.any() else None


def giveaways(pools: Sequence[Pool]) -> pd.DataFrame:
    """Return each dataset's give-away features and their accuracy, the most accurate one first."""
    tables = []
    for pool in pools:
        rng = pool.rng("giveaways", ALL)
        accuracy = accuracy_alone(pool.sample.balanced(rng, pool.max_rows), rng)
        table = pd.DataFrame(
            {"dataset": pool.dataset, "feature": pool.sample.features, "accuracy": accuracy}
        )
        tables.append(table[accuracy >= GIVEAWAY_ACCURACY])
    return pd.concat(tables).sort_values(
        ["dataset", "accuracy"], ascending=[True, False], ignore_index=True
    )
