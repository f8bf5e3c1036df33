"""Count the two votes of feature popularity: first among rankers, and then among datasets.

Each scope and each method has a vote of its own.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from featpop.selection.chance.thresholds import level


def agree(rankings: pd.DataFrame, top_n: int, fst_a: int) -> pd.DataFrame:
    """Return the agreement lists: the features that at least `fst_a` rankers have in their top.

    A ranker votes for its `top_n` best features. The result has a row for each listed feature of
    each dataset: scope, method, dataset, fst_a, feature, votes, and the screen's p.
    """
    ballots = rankings[rankings["rank"] <= top_n].assign(fst_a=fst_a)
    list_columns = ["scope", "method", "dataset", "fst_a"]
    return _count_votes(ballots, list_columns, count_column="votes", min_votes=fst_a)


def popular(agreement: pd.DataFrame, ds_a: int, datasets: int) -> pd.DataFrame:
    """Return the popularity lists: the features that are on at least `ds_a` agreement lists.

    `datasets` is the number of datasets in the study. A dataset's vote counts only if its p-value
    is within the significance level for `ds_a` of that many datasets.

    The result has a row for each listed feature: scope, method, fst_a, ds_a, feature, the number
    of votes as `datasets`, and the lowest p among them.
    """
    # The method `paper` has NaN for p, which this comparison lets through.
    is_too_weak = agreement["p"] > level(ds_a, datasets)
    ballots = agreement[~is_too_weak].assign(ds_a=ds_a)
    list_columns = ["scope", "method", "fst_a", "ds_a"]
    return _count_votes(ballots, list_columns, count_column="datasets", min_votes=ds_a)


def _count_votes(
    ballots: pd.DataFrame, list_columns: list[str], count_column: str, min_votes: int
) -> pd.DataFrame:
    """Return a row for each list and each feature with enough votes, with its count and lowest p.

    Each row of `ballots` is one vote for one feature, and `list_columns` identify the list.
    """
    p_values = ballots.groupby([*list_columns, "feature"], as_index=False)["p"]
    votes = p_values.agg(**{count_column: "size", "p": "min"})
    return votes[votes[count_column] >= min_votes].reset_index(drop=True)


def similarity(
    agreement: pd.DataFrame, methods: Sequence[str], fst_a: Sequence[int], datasets: Sequence[str]
) -> pd.DataFrame:
    """Return the Jaccard similarity of the agreement lists of each ordered pair of datasets.

    `agreement` holds the lists of one scope. The result has the columns method, fst_a, dataset_a,
    dataset_b and jaccard. The similarity is null if either list is empty.
    """
    by_list = agreement.groupby(["method", "fst_a", "dataset"])["feature"]
    lists = {key: set(features) for key, features in by_list}
    rows = []
    for method, min_votes, dataset_a, dataset_b in product(methods, fst_a, datasets, datasets):
        list_a = lists.get((method, min_votes, dataset_a))
        list_b = lists.get((method, min_votes, dataset_b))
        jaccard = len(list_a & list_b) / len(list_a | list_b) if list_a and list_b else np.nan
        rows.append((method, min_votes, dataset_a, dataset_b, jaccard))
    return pd.DataFrame(rows, columns=["method", "fst_a", "dataset_a", "dataset_b", "jaccard"])


def borda(rankings: pd.DataFrame) -> pd.DataFrame:
    """Return each feature's Borda count over all rankers and datasets, and its rank by that count.

    Among n features, a first place earns n points, a second n - 1, and no rank earns none. The
    result has a row for each method and feature: method, feature, points and borda_rank.
    """
    n_features = rankings["feature"].nunique()
    points = (n_features + 1 - rankings["rank"]).fillna(0).astype(int)
    by_feature = points.groupby([rankings["method"], rankings["feature"]])
    totals = by_feature.sum().reset_index(name="points")
    borda_ranks = totals.groupby("method")["points"].rank(method="min", ascending=False)
    return totals.assign(borda_rank=borda_ranks.astype(int))
