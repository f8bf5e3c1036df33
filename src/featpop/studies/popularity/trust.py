"""How far to trust each list: against chance, across samples, and against all features."""

from collections.abc import Sequence

import pandas as pd

from featpop.evaluation.statistics import MARGIN, Difference, corrected_t_test, holm
from featpop.selection.scopes import kind
from featpop.selection.stability import nogueira
from featpop.studies.popularity.lists import LEVELS, ListName

NAME = list(ListName._fields)


def chance(lists: pd.DataFrame, draws: int) -> pd.DataFrame:
    """How often each feature is listed over new undersamples, and with shuffled labels."""
    kinds = lists["scope"].map(kind)
    counted = lists.assign(rate=kinds == "draw", chance_rate=kinds == "shuffled")[kinds != "fold"]
    rates = counted.groupby([*NAME, "feature"], dropna=False)[["rate", "chance_rate"]].sum() / draws
    return rates.reset_index().astype(LEVELS)


def stability(
    lists: pd.DataFrame, names: Sequence[ListName], scopes: Sequence[str], features: int
) -> pd.DataFrame:
    """Each list's mean length, share of empty ones and stability, by kind of scope."""
    total = pd.Series(scopes).map(kind).value_counts().drop("all")
    by_list = lists.groupby([lists["scope"].map(kind), *NAME], dropna=False)
    found = {(across, ListName.of(*name)): rows for (across, *name), rows in by_list}
    rows = []
    for name in names:
        for across, count in total.items():
            own = found.get((across, name), lists[:0])
            index = nogueira(own["feature"].value_counts(), count, features)
            rows.append(
                (*name, across, len(own) / count, 1 - own["scope"].nunique() / count, index)
            )
    columns = [*NAME, "across", "mean_length", "empty", "stability"]
    return pd.DataFrame(rows, columns=columns).astype(LEVELS)


def comparison(evaluation: pd.DataFrame, folds: int) -> pd.DataFrame:
    """Each list's AUC less that of all features, fold by fold.

    Holm's correction spans the lists and datasets of one protocol and classifier.
    """
    pair = ["protocol", "dataset", "classifier", "repeat", "fold"]
    everything = evaluation[evaluation["method"] == "all"].set_index(pair)["auc"].rename("of_all")
    paired = evaluation[evaluation["method"] != "all"].join(everything, on=pair)
    keys = ["protocol", *NAME, "dataset", "classifier"]
    table = pd.DataFrame(
        [
            (*key, rows["auc"].mean(), *corrected_t_test(rows["auc"] - rows["of_all"], folds))
            for key, rows in paired.groupby(keys, dropna=False)
        ],
        columns=[*keys, "auc", *Difference._fields],
    ).astype(LEVELS)
    table["p_holm"] = table.groupby(["protocol", "classifier"])["p"].transform(holm)
    return table.assign(as_good=table["low"] > -MARGIN)
