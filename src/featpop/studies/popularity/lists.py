"""Lists of features, by name."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from featpop.selection.scopes import ALL

LEVELS = {"fst_a": "Int64", "ds_a": "Int64"}

FEWEST_FEATURES = 2
"""The paper evaluates no shorter list."""


class ListName(NamedTuple):
    method: str
    fst_a: int | None = None
    ds_a: int | None = None

    @classmethod
    def of(cls, method: str, *levels: Any) -> "ListName":
        """From a table's row, where a level that does not apply is null."""
        return cls(method, *(None if pd.isna(level) else int(level) for level in levels))

    @classmethod
    def loosest(cls, method: str, fst_a: Sequence[int], ds_a: Sequence[int]) -> "ListName":
        return cls(method) if method == "shortlist" else cls(method, min(fst_a), min(ds_a))


Lists = dict[ListName, tuple[str, ...]]


def every_list(methods: Sequence[str], fst_a: Sequence[int], ds_a: Sequence[int]) -> list[ListName]:
    voted = product((method for method in methods if method != "shortlist"), fst_a, ds_a)
    return [ListName(*name) for name in voted] + [ListName("shortlist")] * ("shortlist" in methods)


def joined(popularity: pd.DataFrame, candidates: pd.DataFrame) -> pd.DataFrame:
    """Every scope's lists in one table."""
    shortlists = candidates[candidates["listed"]].assign(method="shortlist")
    lists = pd.concat([popularity, shortlists], ignore_index=True)
    return lists[["scope", *ListName._fields, "feature"]].astype(LEVELS)


def lists_in(lists: pd.DataFrame, scope: str) -> Lists:
    """A scope's lists that are not empty."""
    found = lists[lists["scope"] == scope].groupby(list(ListName._fields), dropna=False)
    return {ListName.of(*name): tuple(sorted(features)) for name, features in found["feature"]}


def to_evaluate(
    lists: pd.DataFrame, protocol: str, scope: str, nested: Sequence[ListName]
) -> Lists:
    if protocol == "paper":
        return {n: f for n, f in lists_in(lists, ALL).items() if len(f) >= FEWEST_FEATURES}
    found = lists_in(lists, scope)
    return {name: found.get(name, ()) for name in nested}
