"""Look up lists of features in the table that holds them all.

That table, which the stages call `lists`, has one row for each feature of each list in each scope.
Its columns are `scope`, the `NAME_COLUMNS` and `feature`. An empty list has no rows.
"""

import pandas as pd

from featpop.selection import ListName
from featpop.selection.pools import ALL, Scope

NAME_COLUMNS = list(ListName._fields)
"""The columns that identify a list: `method`, `fst_a` and `ds_a`."""
VOTE_DTYPES = {"fst_a": "Int64", "ds_a": "Int64"}
"""These columns need nullable integers, since they are null for a list that no vote made."""


def lists_by_name(lists: pd.DataFrame, scope: Scope = ALL) -> dict[ListName, tuple[str, ...]]:
    """Return the sorted features of each list in this scope. Empty lists have no entry."""
    in_scope = lists[lists["scope"] == scope.name]
    features_by_name = in_scope.groupby(NAME_COLUMNS, dropna=False)["feature"]
    return {ListName.of(*name): tuple(sorted(features)) for name, features in features_by_name}


def listed_features(lists: pd.DataFrame, name: ListName, scope: Scope = ALL) -> tuple[str, ...]:
    """Return the sorted features of one list in this scope, which may be none."""
    return lists_by_name(lists, scope).get(name, ())
