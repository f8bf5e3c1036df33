"""The two votes of feature popularity: among rankers, then among datasets.

A scope names the rows that a ranking saw. Each scope and method has a vote of its own.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from featpop.selection.chance.thresholds import level


def agree(rankings: pd.DataFrame, top_n: int, fst_a: int) -> pd.DataFrame:
    """Agreement lists: per dataset, the features that at least `fst_a` rankers list."""
    listed = rankings[rankings["rank"] <= top_n].assign(fst_a=fst_a)
    return _vote(listed, ["scope", "method", "dataset", "fst_a"], "votes", fst_a)


def popular(agreement: pd.DataFrame, ds_a: int, datasets: int) -> pd.DataFrame:
    """Popularity lists: the features on at least `ds_a` datasets' agreement lists."""
    agreement = agreement[~(agreement["p"] > level(ds_a, datasets))]  # the paper's method has no p
    return _vote(
        agreement.assign(ds_a=ds_a), ["scope", "method", "fst_a", "ds_a"], "datasets", ds_a
    )


def _vote(ballots: pd.DataFrame, within: list[str], name: str, needed: int) -> pd.DataFrame:
    votes = ballots.groupby([*within, "feature"], as_index=False)["p"].agg(
        **{name: "size"}, p="min"
    )
    return votes[votes[name] >= needed].reset_index(drop=True)


def similarity(
    agreement: pd.DataFrame, methods: Sequence[str], fst_a: Sequence[int], datasets: Sequence[str]
) -> pd.DataFrame:
    """Jaccard similarity of agreement lists, |A & B| / |A | B|. Null if either is empty."""
    lists = {
        key: set(rows) for key, rows in agreement.groupby(["method", "fst_a", "dataset"])["feature"]
    }
    found = []
    for method, needed, one, other in product(methods, fst_a, datasets, datasets):
        a, b = (lists.get((method, needed, dataset)) for dataset in (one, other))
        found.append((method, needed, one, other, len(a & b) / len(a | b) if a and b else np.nan))
    return pd.DataFrame(found, columns=["method", "fst_a", "dataset_a", "dataset_b", "jaccard"])


def borda(rankings: pd.DataFrame) -> pd.DataFrame:
    """Borda's count over all rankers and datasets: a first place is worth a point per feature."""
    points = (rankings["feature"].nunique() + 1 - rankings["rank"]).fillna(0).astype(int)
    totals = (
        points.groupby([rankings["method"], rankings["feature"]]).sum().reset_index(name="points")
    )
    place = totals.groupby("method")["points"].rank(method="min", ascending=False)
    return totals.assign(borda_rank=place.astype(int))
