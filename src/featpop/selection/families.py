"""Group attacks with similar agreement lists into families, and list each family's features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from featpop.selection.voting import popular, similarity
from featpop.tidy import where

ALIKE = 1 / 3
"""The lowest mean Jaccard similarity at which two clusters of datasets join into one family.

It is the similarity of two equally long lists that share half their features.
"""


def compare_datasets(
    agreement: pd.DataFrame,
    methods: Sequence[str],
    fst_a: Sequence[int],
    datasets: Sequence[str],
    lead: str,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the similarity of all agreement lists, the families' members, and their features.

    The first table is that of `voting.similarity`, and the other two are those of `families`. The
    families come from the agreement lists of the vote `lead` at the lowest `fst_a`.
    """
    similarities = similarity(agreement, methods, fst_a, datasets)
    loosest = {"method": lead, "fst_a": min(fst_a)}
    jaccard = square(where(similarities, **loosest), datasets)
    members, family_lists = families(jaccard, where(agreement, **loosest))
    return similarities, members, family_lists


def square(similarities: pd.DataFrame, datasets: Sequence[str]) -> pd.DataFrame:
    """Arrange the similarities of one method and `fst_a` as a matrix of datasets x datasets."""
    matrix = similarities.pivot(index="dataset_a", columns="dataset_b", values="jaccard")
    return matrix.loc[list(datasets), list(datasets)]


def tree(jaccard: pd.DataFrame) -> NDArray[np.float64]:
    """Cluster two or more datasets by average linkage, and return SciPy's linkage matrix.

    The distance is 1 minus the similarity. An empty list has the similarity 0 with every list.
    """
    distances = 1 - jaccard.fillna(0).to_numpy()
    return hierarchy.linkage(squareform(distances, checks=False), "average")


def families(jaccard: pd.DataFrame, agreement: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Group the datasets into families, and find the features on which each family agrees.

    Returns
    -------
    members : DataFrame
        A row for each dataset: its family, numbered from 1, and the dataset.
    family_lists : DataFrame
        A row for each family and each feature that more than half of its members list: family,
        feature, and the number of those members as `datasets`.
    """
    members = pd.DataFrame({"family": _family_numbers(jaccard), "dataset": jaccard.index})
    lists = []
    for family, datasets in members.groupby("family")["dataset"]:
        family_agreement = agreement[agreement["dataset"].isin(datasets)].assign(scope="")
        majority = len(datasets) // 2 + 1
        family_list = popular(family_agreement, ds_a=majority, datasets=len(jaccard))
        lists.append(family_list[["feature", "datasets"]].assign(family=family))
    return members, pd.concat(lists, ignore_index=True)[["family", "feature", "datasets"]]


def _family_numbers(jaccard: pd.DataFrame) -> NDArray[np.intp]:
    """Return each dataset's family. Families are numbered from 1, in order of appearance."""
    if len(jaccard) > 1:
        # The small margin keeps a similarity of exactly `ALIKE` from being lost to rounding.
        clusters = hierarchy.fcluster(tree(jaccard), 1 - ALIKE + 1e-9, "distance")
    else:
        clusters = np.ones(1)
    return pd.factorize(clusters)[0] + 1
