"""What in the data itself should make a reader wary."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.data.datasets import Dataset
from featpop.data.giveaway import NEARLY, accuracy_alone
from featpop.data.store import Store
from featpop.selection.sampler import Sampler
from featpop.selection.scopes import ALL
from featpop.studies.popularity.peers import same_file, same_port


def duplicates(store: Store, datasets: Sequence[Dataset]) -> pd.DataFrame:
    """Each attack's rows: all, distinct, and with an identical row under another label.

    Also how many normal rows share its ports and files; null where that does not tell them apart.
    """
    rows, learned_from = [], ~store.strata["test"].to_numpy()
    for dataset in datasets:
        twins = pd.Series(store.exact_twins[dataset.attack[store.stratum]])
        seen_again = np.flatnonzero(pd.Series(store.exact_twins, copy=False).isin(twins.unique()))
        clashes = [
            twins.isin(store.exact_twins[seen_again[others[store.stratum[seen_again]]]]).sum()
            for others in (learned_from & ~dataset.attack, dataset.normal)
        ]
        peers = [
            store.strata["rows"][strata & dataset.normal].sum() if strata.any() else None
            for strata in (same_port(store, dataset), same_file(store, dataset))
        ]
        rows.append((dataset.name, len(twins), twins.nunique(), *clashes, *peers))
    columns = ["rows", "distinct", "other_label", "normal_label", "same_port", "same_file"]
    return pd.DataFrame(rows, columns=["dataset", *columns]).astype(dict.fromkeys(columns, "Int64"))


def giveaways(samplers: Sequence[Sampler]) -> pd.DataFrame:
    """The single features that nearly give a dataset's label."""
    tables = []
    for sampler in samplers:
        rng = sampler.rng("giveaways", ALL)
        accuracy = accuracy_alone(sampler.pool.balanced(rng, sampler.max_rows), rng)
        found = {"dataset": sampler.dataset, "feature": sampler.pool.features, "accuracy": accuracy}
        tables.append(pd.DataFrame(found)[accuracy >= NEARLY])
    return pd.concat(tables).sort_values(
        ["dataset", "accuracy"], ascending=[True, False], ignore_index=True
    )
