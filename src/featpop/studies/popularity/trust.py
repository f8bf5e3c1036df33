"""Collect the lists of every scope, and measure how far they can be trusted.

A list deserves trust if new undersamples give it again, and shuffled labels do not.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from featpop.data.splitting.splits import Splits
from featpop.selection import ListName
from featpop.selection.pools import ALL, scopes
from featpop.selection.shortlist import candidates_table
from featpop.selection.stability import nogueira
from featpop.selection.voting import borda
from featpop.studies.popularity.lists import NAME_COLUMNS, VOTE_DTYPES
from featpop.tidy import where

LIST_COLUMNS = ["scope", *NAME_COLUMNS, "feature"]


def publish_votes(
    screened_features: pd.DataFrame,
    ranked_features: pd.DataFrame,
    agreement_lists: pd.DataFrame,
    popularity_lists: pd.DataFrame,
    top_n: int,
    draws: int,
) -> dict[str, pd.DataFrame]:
    """Return the results of the votes, which do not wait for the shortlist or the baselines.

    The first three arguments hold only the scope `all`, and so do the tidy results `screen`,
    `rankings`, `borda`, `agreement` and `popularity`. The result `lists` has the popularity lists
    of every scope, and `chance` says how often each feature is on them.
    """
    rankings = ranked_features.assign(listed=ranked_features["rank"] <= top_n)
    lists = popularity_lists[LIST_COLUMNS].astype(VOTE_DTYPES)
    return {
        "lists": lists,
        "chance": listing_rates(lists, kinds_of_scopes(draws), draws),
        "screen": screened_features.drop(columns="scope"),
        "rankings": rankings.astype({"rank": "Int64"}).drop(columns=["scope", "p"]),
        "borda": borda(rankings),
        "agreement": agreement_lists.drop(columns=["scope", "p"]),
        "popularity": where(popularity_lists, scope=ALL.name).drop(columns=["scope", "p"]),
    }


def publish_lists(
    voted_lists: pd.DataFrame,
    rankings: pd.DataFrame,
    list_names: Sequence[Any],
    draws: int,
    elimination_orders: pd.DataFrame | None = None,
    baseline_lists: pd.DataFrame | None = None,
    given_lists: pd.DataFrame | None = None,
    splits: Splits | None = None,
) -> dict[str, pd.DataFrame]:
    """Join the lists of all methods and scopes into the table `lists`, and summarise them.

    The results `shortlist` and `other_lists` hold the lists from all rows that no vote made.
    `chance` and `stability` cover the lists in `list_names`, each of which is given as the fields
    of a `ListName`. `elimination_orders` is the output of the Snakemake rule `shortlist`.
    """
    if elimination_orders is None:
        elimination_orders = candidates_table()
    shortlists = elimination_orders.query("listed")
    tables = [voted_lists, shortlists.assign(method="shortlist"), baseline_lists]
    if given_lists is not None:
        # A given list is the same in every scope that is evaluated.
        tables += [given_lists.assign(scope=scope.name) for scope in scopes(splits=splits)]
    lists = pd.concat(tables, ignore_index=True)[LIST_COLUMNS].astype(VOTE_DTYPES)

    names = [ListName(*fields) for fields in list_names]
    named_lists = lists[lists["method"].isin([name.method for name in names])]
    other_lists = where(lists, scope=ALL.name, fst_a=None).query("method != 'shortlist'")
    kind_of_scope = kinds_of_scopes(draws, splits)
    return {
        "lists": lists,
        "shortlist": where(shortlists, scope=ALL.name)[["feature", "position"]],
        "other_lists": other_lists[["method", "feature"]],
        "chance": listing_rates(named_lists, kind_of_scope, draws),
        "stability": stability(lists, kind_of_scope, names, rankings["feature"].nunique()),
    }


def kinds_of_scopes(draws: int, splits: Splits | None = None) -> pd.Series:
    """Return the kind of each scope, by the scope's name."""
    return pd.Series({scope.name: scope.kind for scope in scopes(draws, splits)})


def listing_rates(lists: pd.DataFrame, kind_of_scope: pd.Series, draws: int) -> pd.DataFrame:
    """Return how often each feature is on each list, with real and with shuffled labels.

    `rate` is the share of the draws in which it is listed, and `chance_rate` the share of the draws
    with shuffled labels. A feature that is listed only in the scope `all` has a row of zeros.
    """
    kinds = lists["scope"].map(kind_of_scope)
    listings = lists.assign(rate=kinds == "draw", chance_rate=kinds == "shuffled")
    listings = listings[kinds.isin(["all", "draw", "shuffled"])]
    by_feature = listings.groupby([*NAME_COLUMNS, "feature"], dropna=False)
    rates = by_feature[["rate", "chance_rate"]].sum() / draws
    return rates.reset_index().astype(VOTE_DTYPES)


def stability(
    lists: pd.DataFrame, kind_of_scope: pd.Series, names: Sequence[ListName], n_features: int
) -> pd.DataFrame:
    """Return a row for each named list and each kind of scope, except the kind `all`.

    The column `across` has the kind. Over the scopes of that kind, the row gives the list's
    `mean_length`, the share of scopes in which it is `empty`, and Nogueira's `stability`.
    `n_features` is the number of features from which the lists were selected.
    """
    scopes_per_kind = kind_of_scope.value_counts().drop("all")
    grouped = lists.groupby([lists["scope"].map(kind_of_scope), *NAME_COLUMNS], dropna=False)
    listings = {(kind, ListName.of(*fields)): listed for (kind, *fields), listed in grouped}
    rows = []
    for name in names:
        for kind, n_scopes in scopes_per_kind.items():
            listed = listings.get((kind, name), lists[:0])
            mean_length = len(listed) / n_scopes
            share_empty = 1 - listed["scope"].nunique() / n_scopes
            stability_index = nogueira(listed["feature"].value_counts(), n_scopes, n_features)
            rows.append((*name, kind, mean_length, share_empty, stability_index))
    columns = [*NAME_COLUMNS, "across", "mean_length", "empty", "stability"]
    return pd.DataFrame(rows, columns=columns).astype(VOTE_DTYPES)
