"""Collect the scores of all evaluation jobs, and test the differences in AUC between lists."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.evaluation.statistics import MARGIN, Difference, corrected_t_test, holm, units
from featpop.evaluation.tally import CURVES
from featpop.studies.popularity.lists import NAME_COLUMNS, VOTE_DTYPES

EXPERIMENT_COLUMNS = ["protocol", "split", *NAME_COLUMNS, "dataset", "classifier"]
"""The rows of scores that agree in these columns differ only in their repeat and fold."""


def publish_evaluation(
    scores: pd.DataFrame, groups: pd.DataFrame, folds: int, baselines: Sequence[str] = ()
) -> dict[str, pd.DataFrame]:
    """Return the tidy results of the cross-validation, by name.

    They are the scores of all trials, the tests of each list against all features and of each
    baseline against the shortlist, and the mean ROC and precision-recall curves. `scores` has the
    rows that `evaluate` returned in all jobs, and `groups` is the table `data/groups`.
    """
    scores = sort_scores(scores)
    selector_scores = scores[scores["method"].isin(["shortlist", *baselines])]
    return {
        "evaluation": scores.drop(columns=list(CURVES)),
        "comparison": comparison(scores, groups, folds),
        "baseline_comparison": comparison(selector_scores, groups, folds, against="shortlist"),
        "roc": _mean_curves(scores, "roc", x_name="false_alarms", y_name="recall"),
        "precision_recall": _mean_curves(
            scores, "precision_recall", x_name="recall", y_name="precision"
        ),
    }


def sort_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Sort the scores of all evaluation jobs, so that no sum depends on the order of jobs."""
    return scores.sort_values([*EXPERIMENT_COLUMNS, "repeat", "fold"], ignore_index=True)


def comparison(
    scores: pd.DataFrame, groups: pd.DataFrame, folds: int, against: str = "all"
) -> pd.DataFrame:
    """Test each list's AUC against that of the method `against`, on the same folds.

    The result has one row for each protocol, list, classifier, kind of split and dataset. It gives
    the list's mean `auc`, its mean `difference` from the other method, the 95% interval from `low`
    to `high`, and `p`. The column `p_holm` corrects `p` over the lists and datasets of one
    protocol, kind of split and classifier. `as_good` is true if the interval excludes a loss of
    `MARGIN`.
    """
    paired = _with_reference_auc(scores, against)
    keys = ["protocol", *NAME_COLUMNS, "classifier", "split", "dataset"]
    rows = []
    for key, trials in paired.groupby(keys, dropna=False):
        split_kind, dataset = key[-2:]
        differences = trials["auc"] - trials["reference_auc"]
        test = corrected_t_test(differences, folds, units(groups, split_kind, dataset))
        rows.append((*key, trials["auc"].mean(), *test.within_possible_range()))

    statistics = ["auc", *Difference._fields]
    table = pd.DataFrame(rows, columns=[*keys, *statistics])
    table = table.astype(VOTE_DTYPES | dict.fromkeys(statistics, "float64"))
    table["p_holm"] = table.groupby(["protocol", "split", "classifier"])["p"].transform(holm)
    table["as_good"] = table["low"] > -MARGIN
    first_columns = ["protocol", *NAME_COLUMNS, "dataset", "classifier"]
    return table[[*first_columns, *statistics, "p_holm", "as_good", "split"]]


def _with_reference_auc(scores: pd.DataFrame, method: str) -> pd.DataFrame:
    """Return the other methods' scores, each with this method's AUC on the same fold."""
    same_fold = ["protocol", "split", "dataset", "classifier", "repeat", "fold"]
    is_reference = scores["method"] == method
    reference_auc = scores[is_reference].set_index(same_fold)["auc"].rename("reference_auc")
    return scores[~is_reference].join(reference_auc, on=same_fold)


def _mean_curves(scores: pd.DataFrame, curve: str, x_name: str, y_name: str) -> pd.DataFrame:
    """Average a curve over the folds. Return a row for each experiment and point of its grid."""
    grid = pd.Index(CURVES[curve], name=x_name)
    heights = pd.DataFrame(np.vstack(scores[curve]), columns=grid)
    experiments = [scores[column] for column in EXPERIMENT_COLUMNS]
    mean_heights = heights.groupby(experiments, dropna=False).mean()
    points = mean_heights.melt(value_name=y_name, ignore_index=False).reset_index()
    return points.astype({x_name: float, **VOTE_DTYPES})
