"""What in the data itself should make a reader wary."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.data.store.datasets import Datasets
from featpop.selection.pools import ALL, Pool
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY, accuracy_alone
from featpop.studies.popularity.audit.direction import directions
from featpop.studies.popularity.audit.peers import same_file, same_port


def oddities(datasets: Datasets, pools: Sequence[Pool]) -> tuple[pd.DataFrame, ...]:
    return duplicates(datasets), giveaways(pools), directions(datasets.store, pools)


def duplicates(datasets: Datasets) -> pd.DataFrame:
    """Each attack's rows: all, distinct, and with an identical row under another label.

    Also how many normal rows share its ports and files; null where that does not tell them apart.
    """
    store, rows = datasets.store, []
    learned_from = ~store.strata["test"].to_numpy()
    for dataset in datasets.within().values():
        hashes = pd.Series(store.exact_hashes[dataset.attack[store.stratum]])
        seen_again = np.flatnonzero(pd.Series(store.exact_hashes, copy=False).isin(hashes.unique()))
        clashes = [
            hashes.isin(store.exact_hashes[seen_again[others[store.stratum[seen_again]]]]).sum()
            for others in (learned_from & ~dataset.attack, dataset.normal)
        ]
        peers = [
            store.strata["rows"][strata & dataset.normal].sum() if strata.any() else None
            for strata in (same_port(dataset), same_file(dataset))
        ]
        rows.append((dataset.name, len(hashes), hashes.nunique(), *clashes, *peers))
    columns = ["rows", "distinct", "other_label", "normal_label", "same_port", "same_file"]
    return pd.DataFrame(rows, columns=["dataset", *columns]).astype(dict.fromkeys(columns, "Int64"))


def giveaways(pools: Sequence[Pool]) -> pd.DataFrame:
    """The single features that nearly give a dataset's label."""
    tables = []
    for pool in pools:
        rng = pool.rng("giveaways", ALL)
        accuracy = accuracy_alone(pool.sample.balanced(rng, pool.max_rows), rng)
        found = {"dataset": pool.dataset, "feature": pool.sample.features, "accuracy": accuracy}
        tables.append(pd.DataFrame(found)[accuracy >= GIVEAWAY_ACCURACY])
    return pd.concat(tables).sort_values(
        ["dataset", "accuracy"], ascending=[True, False], ignore_index=True
    )
