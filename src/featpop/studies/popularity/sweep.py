"""Repeat the votes with several values of `top_n`, to show what that setting changes.

A ranking does not depend on `top_n`, so nothing has to be ranked again.
"""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from featpop.data.splitting.splits import Split, Splits
from featpop.evaluation.crossval import Candidate
from featpop.selection import ListName, every_list
from featpop.selection.pools import ALL, Pool, Scope
from featpop.selection.shortlist import LEARNER
from featpop.selection.voting import agree, popular
from featpop.studies.popularity.curve import on_pools
from featpop.studies.popularity.lists import NAME_COLUMNS, listed_features
from featpop.studies.popularity.trust import kinds_of_scopes, stability
from featpop.tidy import where


def sweep_top_n(
    rankings: pd.DataFrame,
    pools: Sequence[Pool],
    top_n: Sequence[int],
    methods: Sequence[str],
    fst_a: Sequence[int],
    ds_a: Sequence[int],
    draws: int,
    splits: Splits | None = None,
) -> dict[str, pd.DataFrame]:
    """Vote once for each value of `top_n`, and return three tables that each have that column.

    `sweep_lists` has the popularity lists from all rows, and `sweep_stability` their mean length
    and stability. `sweep_auc` has the AUC of a small LightGBM on each method's loosest list, by
    dataset and fold. It is empty without the `splits` of the nested protocol.
    """
    lists_by_top_n = {n: _vote(rankings, n, fst_a, ds_a, len(pools)) for n in sorted(top_n)}
    kind_of_scope = kinds_of_scopes(draws, splits)
    list_names = every_list(methods, fst_a, ds_a)
    n_features = len(pools[0].sample.features)

    from_all_rows, stabilities = [], []
    for n, lists in lists_by_top_n.items():
        from_all_rows.append(where(lists, scope=ALL.name).assign(top_n=n))
        stabilities.append(stability(lists, kind_of_scope, list_names, n_features).assign(top_n=n))

    def candidates(split: Split) -> list[Candidate]:
        loosest_lists = []
        for method, n in product(methods, lists_by_top_n):
            name = ListName.loosest(method, fst_a, ds_a)
            features = listed_features(lists_by_top_n[n], name, Scope.of(split))
            loosest_lists.append(Candidate({"method": method, "top_n": n}, LEARNER.fit, features))
        return loosest_lists

    scores = on_pools(pools, splits or Splits(), candidates)
    return {
        "sweep_lists": pd.concat(from_all_rows)[["top_n", *NAME_COLUMNS, "feature", "datasets"]],
        "sweep_stability": pd.concat(stabilities),
        "sweep_auc": scores.reindex(columns=["top_n", "method", "dataset", "fold", "auc"]),
    }


def _vote(
    rankings: pd.DataFrame, top_n: int, fst_a: Sequence[int], ds_a: Sequence[int], n_datasets: int
) -> pd.DataFrame:
    """Return the popularity lists of every scope, for each combination of `fst_a` and `ds_a`."""
    agreement_lists = pd.concat(agree(rankings, top_n, needed) for needed in fst_a)
    popularity_lists = [popular(agreement_lists, needed, n_datasets) for needed in ds_a]
    return pd.concat(popularity_lists, ignore_index=True)
