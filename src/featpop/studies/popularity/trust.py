"""Each scope's lists, and how far to trust them: against chance, and across samples."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from featpop.data.splitting.splits import Splits
from featpop.selection import ListName
from featpop.selection.pools import ALL, scopes
from featpop.selection.shortlist import candidates_table
from featpop.selection.stability import nogueira
from featpop.selection.voting import borda
from featpop.studies.popularity.lists import LEVELS
from featpop.tidy import where

NAME = list(ListName._fields)


def publish_votes(
    screened: pd.DataFrame,
    ranked: pd.DataFrame,
    agreed: pd.DataFrame,
    popular: pd.DataFrame,
    top_n: int,
    draws: int,
) -> dict[str, pd.DataFrame]:
    """Return the results of the votes, which do not wait for the shortlist or the baselines.

    The first three tables hold the scope `all` alone. The result `lists` has every scope's
    popularity lists, and `chance` how often each feature is on them.
    """
    rankings = ranked.assign(listed=ranked["rank"] <= top_n)
    lists = popular[["scope", *NAME, "feature"]].astype(LEVELS)
    return {
        "lists": lists,
        "chance": chance(lists, kinds_of_scopes(draws), draws),
        "screen": screened.drop(columns="scope"),
        "rankings": rankings.astype({"rank": "Int64"}).drop(columns=["scope", "p"]),
        "borda": borda(rankings),
        "agreement": agreed.drop(columns=["scope", "p"]),
        "popularity": where(popular, scope=ALL.name).drop(columns=["scope", "p"]),
    }


def publish_lists(
    voted: pd.DataFrame,
    rankings: pd.DataFrame,
    names: Sequence[Any],
    draws: int,
    candidates: pd.DataFrame | None = None,
    baselines: pd.DataFrame | None = None,
    given: pd.DataFrame | None = None,
    splits: Splits | None = None,
) -> dict[str, pd.DataFrame]:
    """Return every scope's `lists` in one table, the lists from all rows, and their stability."""
    listed = (candidates_table() if candidates is None else candidates).query("listed")
    kinds = kinds_of_scopes(draws, splits)
    made = [voted, listed.assign(method="shortlist"), baselines]
    if given is not None:  # the same in every scope that is evaluated
        made += [given.assign(scope=scope.name) for scope in scopes(splits=splits)]
    lists = pd.concat(made, ignore_index=True)[["scope", *NAME, "feature"]].astype(LEVELS)
    others = where(lists, scope=ALL.name, fst_a=None).query("method != 'shortlist'")
    return {
        "lists": lists,
        "shortlist": where(listed, scope=ALL.name)[["feature", "position"]],
        "other_lists": others[["method", "feature"]],
        "chance": chance(lists[lists["method"].isin([name[0] for name in names])], kinds, draws),
        "stability": stability(
            lists, kinds, [ListName(*name) for name in names], rankings["feature"].nunique()
        ),
    }


def kinds_of_scopes(draws: int, splits: Splits | None = None) -> pd.Series:
    """Return the kind of each scope, by the scope's name."""
    return pd.Series({scope.name: scope.kind for scope in scopes(draws, splits)})


def chance(lists: pd.DataFrame, kind_of_scope: pd.Series, draws: int) -> pd.DataFrame:
    """How often each feature is listed over new undersamples, and with shuffled labels."""
    kinds = lists["scope"].map(kind_of_scope)
    counted = lists.assign(rate=kinds == "draw", chance_rate=kinds == "shuffled")[
        kinds.isin(["all", "draw", "shuffled"])
    ]
    rates = counted.groupby([*NAME, "feature"], dropna=False)[["rate", "chance_rate"]].sum() / draws
    return rates.reset_index().astype(LEVELS)


def stability(
    lists: pd.DataFrame, kind_of_scope: pd.Series, names: Sequence[ListName], features: int
) -> pd.DataFrame:
    """Each list's mean length, share of empty ones and stability, by kind of scope."""
    total = kind_of_scope.value_counts().drop("all")
    by_list = lists.groupby([lists["scope"].map(kind_of_scope), *NAME], dropna=False)
    found = {(across, ListName.of(*name)): rows for (across, *name), rows in by_list}
    rows = []
    for name in names:
        for across, count in total.items():
            listed = found.get((across, name), lists[:0])
            index = nogueira(listed["feature"].value_counts(), count, features)
            rows.append(
                (*name, across, len(listed) / count, 1 - listed["scope"].nunique() / count, index)
            )
    columns = [*NAME, "across", "mean_length", "empty", "stability"]
    return pd.DataFrame(rows, columns=columns).astype(LEVELS)
