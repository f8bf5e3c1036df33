"""Families of attacks whose agreement lists are alike, each with its own list of features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from featpop.selection.voting import popular, similarity
from featpop.tidy import where

ALIKE = 1 / 3
"""The Jaccard similarity of two equally long lists that share half their features."""


def square(similarity: pd.DataFrame, datasets: Sequence[str]) -> pd.DataFrame:
    """One method's and level's similarities as datasets x datasets."""
    table = similarity.pivot(index="dataset_a", columns="dataset_b", values="jaccard")
    return table.loc[list(datasets), list(datasets)]


def tree(jaccard: pd.DataFrame) -> NDArray[np.float64]:
    """SciPy's average linkage, for two datasets or more. An empty list is like no other."""
    return hierarchy.linkage(squareform(1 - jaccard.fillna(0).to_numpy(), checks=False), "average")


def compare_datasets(
    agreement: pd.DataFrame,
    methods: Sequence[str],
    fst_a: Sequence[int],
    datasets: Sequence[str],
    lead: str,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The similarity of all agreement lists, and the families for `lead` at the lowest `fst_a`."""
    pairs, loosest = (
        similarity(agreement, methods, fst_a, datasets),
        {"method": lead, "fst_a": min(fst_a)},
    )
    return pairs, *families(square(where(pairs, **loosest), datasets), where(agreement, **loosest))


def families(jaccard: pd.DataFrame, agreement: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each dataset's family, and the features that most of a family's members agree on."""
    clusters = np.ones(1)
    if len(jaccard) > 1:
        clusters = hierarchy.fcluster(tree(jaccard), 1 - ALIKE + 1e-9, "distance")
    members = pd.DataFrame({"family": pd.factorize(clusters)[0] + 1, "dataset": jaccard.index})
    lists = []
    for family, datasets in members.groupby("family")["dataset"]:
        of_family = agreement[agreement["dataset"].isin(datasets)].assign(scope="")
        found = popular(of_family, ds_a=len(datasets) // 2 + 1, datasets=len(jaccard))
        lists.append(found[["feature", "datasets"]].assign(family=family))
    return members, pd.concat(lists, ignore_index=True)[["family", "feature", "datasets"]]
