"""Compare each strategy's recommendations with the recall that the algorithms really reached."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from featpop.studies.algorithm_selection.recommendation import STRATEGIES, source_of
from featpop.studies.algorithm_selection.settings import TARGET

RECALL_CONFIDENCE = 0.9
"""The level at which the intervals for all algorithms' recall on a data set hold together."""


def summarise_splits(scores: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each data set and algorithm, with its means over the splits and its rank.

    `low` and `high` bound the recall. They are Bonferroni's simultaneous t intervals for the
    algorithms on one data set.
    """
    groups = scores.groupby(["dataset", "algorithm"], sort=False)
    table = groups.agg(
        observed_recall=("recall", "mean"),
        sd=("recall", "std"),
        false_alarms=("false_alarms", "mean"),
        seconds=("seconds", "mean"),
    )
    recall = table["observed_recall"]
    n_splits = groups.size()
    tail_probability = (1 - RECALL_CONFIDENCE) / 2 / scores["algorithm"].nunique()
    margin = stats.t.isf(tail_probability, n_splits - 1) * table["sd"] / np.sqrt(n_splits)
    table = table.assign(
        low=(recall - margin).clip(lower=0),
        high=(recall + margin).clip(upper=1),
        observed_rank=recall.groupby("dataset").rank(method="min", ascending=False).astype(int),
    )
    return table.reset_index()


def recall_efficiency(recommendations: pd.DataFrame, observed: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each strategy and each data set that was trained on.

    A row names the strategy's first choice. `efficiency` is that algorithm's recall as a share of
    the best. `spearman` and `p` compare the strategy's whole ranking with the observed one.
    """
    testable = recommendations[recommendations["role"] != "new"]
    joined = testable.merge(observed, on=["dataset", "algorithm"])
    rows = []
    for dataset, algorithms in joined.groupby("dataset", sort=False):
        best_recall = algorithms["observed_recall"].max()
        for strategy in STRATEGIES:
            ranks = algorithms[f"{strategy}_rank"]
            first_choice = algorithms.loc[ranks.idxmin()]
            recall = first_choice["observed_recall"]
            correlation, p_value = spearman(ranks, algorithms["observed_rank"])
            rows.append(
                {
                    "dataset": dataset,
                    "source": source_of(dataset),
                    "strategy": strategy,
                    "algorithm": first_choice["algorithm"],
                    "observed_recall": recall,
                    "false_alarms": first_choice["false_alarms"],
                    "efficiency": recall / best_recall if best_recall else 1.0,
                    "spearman": correlation,
                    "p": p_value,
                }
            )
    return pd.DataFrame(rows)


def spearman(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """Return Spearman's rank correlation and its two-sided p-value, or NaNs for a constant input.

    The p-value comes from permutations, because the usual approximation needs hundreds of ranks.
    """
    if min(len(set(first)), len(set(second))) < 2:
        return np.nan, np.nan
    permutations = stats.PermutationMethod(rng=np.random.default_rng(0))
    result = stats.pearsonr(stats.rankdata(first), stats.rankdata(second), method=permutations)
    return result.statistic, result.pvalue


def compare_with_average(efficiency: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each strategy, with its lead in efficiency over the best on average.

    Each source of data sets counts once. `low` and `high` are the lead's 95% t interval, and `wins`
    and `losses` count sources. The target is left out, since the meta-learner trains on slices of
    the same traffic.
    """
    efficiency = efficiency[efficiency["dataset"] != TARGET]
    by_source = efficiency.groupby(["strategy", "source"])[["efficiency", "false_alarms"]].mean()
    rows = []
    for strategy in STRATEGIES:
        sources = by_source.loc[strategy]
        means = sources.mean()
        leads = sources["efficiency"] - by_source.loc["best_on_average"]["efficiency"]
        margin = stats.t.isf(0.025, len(leads) - 1) * leads.sem()
        rows.append(
            {
                "strategy": strategy,
                "sources": len(sources),
                "efficiency": means["efficiency"],
                "false_alarms": means["false_alarms"],
                "lead": leads.mean(),
                "low": leads.mean() - margin,
                "high": leads.mean() + margin,
                "wins": (leads > 0).sum(),
                "losses": (leads < 0).sum(),
            }
        )
    return pd.DataFrame(rows)


def recall_on_target(recommendations: pd.DataFrame, observed: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each algorithm, with its observed and predicted recall on the target.

    The prediction and the strategies' ranks are null for an algorithm that the target's size rules
    out.
    """
    on_target = observed[observed["dataset"] == TARGET]
    table = on_target.merge(recommendations, how="left", on=["dataset", "algorithm"])
    nullable_ranks = {f"{strategy}_rank": "Int64" for strategy in STRATEGIES}
    return table.drop(columns=["dataset", "role", "why"]).astype(nullable_ranks)
