"""Every model's scores, each list against all features, and the baselines against the shortlist."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.evaluation.statistics import MARGIN, Difference, corrected_t_test, holm, units
from featpop.evaluation.tally import CURVES
from featpop.selection import ListName
from featpop.studies.popularity.lists import LEVELS

NAME = list(ListName._fields)
MODEL = ["protocol", "split", *NAME, "dataset", "classifier"]


def in_order(scores: pd.DataFrame) -> pd.DataFrame:
    """Sort the scores of all evaluation jobs, so that no sum depends on the order of jobs."""
    return scores.sort_values([*MODEL, "repeat", "fold"], ignore_index=True)


def publish_evaluation(
    scores: pd.DataFrame, groups: pd.DataFrame, folds: int, baselines: Sequence[str] = ()
) -> dict[str, pd.DataFrame]:
    scores = in_order(scores)
    rivals = scores[scores["method"].isin(["shortlist", *baselines])]
    return {
        "evaluation": scores.drop(columns=list(CURVES)),
        "comparison": comparison(scores, groups, folds),
        "baseline_comparison": comparison(rivals, groups, folds, against="shortlist"),
        "roc": _mean_curves(scores, MODEL, "roc", "false_alarms", "recall"),
        "precision_recall": _mean_curves(scores, MODEL, "precision_recall", "recall", "precision"),
    }


def _mean_curves(scores: pd.DataFrame, by: list[str], curve: str, x: str, y: str) -> pd.DataFrame:
    """The mean height over the folds, at each point of the curve's grid."""
    heights = pd.DataFrame(np.vstack(scores[curve]), columns=pd.Index(CURVES[curve], name=x))
    means = heights.groupby([scores[key] for key in by], dropna=False).mean()
    return means.melt(value_name=y, ignore_index=False).reset_index().astype({x: float, **LEVELS})


def comparison(
    evaluation: pd.DataFrame, groups: pd.DataFrame, folds: int, against: str = "all"
) -> pd.DataFrame:
    """Each list's AUC less that of the method `against`, fold by fold.

    Holm's correction spans the lists and datasets of one protocol, split and classifier.
    """
    pair = ["protocol", "split", "dataset", "classifier", "repeat", "fold"]
    other = evaluation[evaluation["method"] == against].set_index(pair)["auc"].rename("other")
    paired = evaluation[evaluation["method"] != against].join(other, on=pair)
    keys = ["protocol", *NAME, "classifier", "split", "dataset"]
    table = pd.DataFrame(
        [
            (
                *key,
                rows["auc"].mean(),
                *corrected_t_test(rows["auc"] - rows["other"], folds, units(groups, *key[-2:])),
            )
            for key, rows in paired.groupby(keys, dropna=False)
        ],
        columns=[*keys, "auc", *Difference._fields],
    ).astype(LEVELS | dict.fromkeys(["auc", *Difference._fields], "float64"))
    table["p_holm"] = table.groupby(["protocol", "split", "classifier"])["p"].transform(holm)
    first = ["protocol", *NAME, "dataset", "classifier"]
    table = table.assign(as_good=table["low"] > -MARGIN)
    return table[[*first, *table.columns.drop([*first, "split"]), "split"]]
