"""Rank the selectors across networks, and test their differences as Demšar (2006) recommends.

The unit of every test is a network. Folds and attacks are averaged first, because they share rows.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import friedmanchisquare, studentized_range, wilcoxon

from featpop.evaluation.statistics import holm
from featpop.selection.stability import nogueira
from featpop.studies.benchmark.evaluation import KEY_COLUMNS
from featpop.studies.benchmark.multiclass import f1_by_class
from featpop.studies.benchmark.settings import ALL_FEATURES, METRIC_TITLES

ALPHA = 0.05
"""The significance level of all tests."""
_DIGITS = 10
"""Results are rounded to this many decimals, so that a rounding error cannot break a tie."""
_CELL_COLUMNS = ["network", "selector", "size", "classifier"]


def gather_results(
    attack_sizes: pd.DataFrame,
    selected: pd.DataFrame,
    runs: pd.DataFrame,
    scores: pd.DataFrame,
    predictions: pd.DataFrame,
    reference: str,
) -> dict[str, pd.DataFrame]:
    """Turn the outputs of all jobs into the tidy results that docs/outputs.md describes."""
    per_class = f1_by_class(predictions, KEY_COLUMNS)
    multiclass = per_class.groupby(KEY_COLUMNS, as_index=False).agg(macro_f1=("f1", "mean"))
    means = network_means(scores, multiclass)
    ranks, comparisons = [], []
    for (metric, size, classifier), results in result_matrices(means):
        keys = {"metric": metric, "size": size, "classifier": classifier}
        ranks += [keys | row for row in mean_ranks(results)]
        comparisons += [keys | row for row in compare_with(results, reference)]
    comparison_columns = ["selector", "reference", "difference", "wins", "losses", "p", "p_holm"]
    return {
        "attacks": attack_sizes,
        "lists": selected,
        "evaluation": scores,
        "confusion": predictions,
        "per_class": per_class,
        "multiclass": multiclass,
        "means": means,
        "ranks": pd.DataFrame(ranks),
        "comparison": pd.DataFrame(
            comparisons, columns=["metric", "size", "classifier", *comparison_columns]
        ),
        "selectors": _describe_selectors(attack_sizes, selected, runs),
    }


def network_means(scores: pd.DataFrame, multiclass: pd.DataFrame) -> pd.DataFrame:
    """Return each metric's mean over the folds, and then over the attacks, of each network."""
    binary_metrics = [metric for metric in METRIC_TITLES if metric in scores]
    by_attack = scores.groupby([*_CELL_COLUMNS, "dataset"], sort=False)[binary_metrics].mean()
    means = by_attack.groupby(_CELL_COLUMNS, sort=False).mean()
    return means.join(multiclass.groupby(_CELL_COLUMNS)["macro_f1"].mean()).reset_index()


def result_matrices(means: pd.DataFrame) -> Iterator[tuple[tuple[str, int, str], pd.DataFrame]]:
    """Yield each metric, size and classifier, with its results as networks x selectors."""
    of_selectors = means[means["selector"] != ALL_FEATURES]
    for metric in METRIC_TITLES:
        for (size, classifier), rows in of_selectors.groupby(["size", "classifier"], sort=False):
            yield (metric, size, classifier), result_matrix(rows, metric)


def result_matrix(means: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return one size's and classifier's results as networks x selectors, in the config's order.

    A metric that is undefined, as MCC is if no row was flagged, counts as 0.
    """
    matrix = means.pivot(index="network", columns="selector", values=metric)
    ordered = matrix.loc[means["network"].unique(), means["selector"].unique()]
    return ordered.fillna(0).round(_DIGITS)


def mean_ranks(results: pd.DataFrame) -> list[dict[str, object]]:
    """Return each selector's mean rank, where 1 is best, with the p-value of Friedman's test.

    Tied selectors share the mean of their ranks. The test needs three selectors and two networks,
    and its p-value is otherwise NaN.
    """
    ranks = results.rank(axis="columns", ascending=False).mean()
    n_networks, n_selectors = results.shape
    if n_selectors < 3 or n_networks < 2:
        p_value = np.nan
    elif (results.nunique(axis="columns") == 1).all():
        p_value = 1.0  # SciPy would divide by zero.
    else:
        p_value = friedmanchisquare(*results.to_numpy().T).pvalue
    return [
        {"selector": selector, "mean_rank": rank, "friedman_p": p_value}
        for selector, rank in ranks.items()
    ]


def compare_with(results: pd.DataFrame, reference: str) -> list[dict[str, object]]:
    """Test the reference against each other selector, by Wilcoxon's two-sided signed-rank test.

    `difference` is the mean of the reference's result minus the selector's. `wins` and `losses`
    count the networks on which the reference is better and worse.
    """
    rows = []
    for selector in results.columns.drop(reference):
        differences = (results[reference] - results[selector]).round(_DIGITS)
        untied = differences[differences != 0]
        rows.append(
            {
                "selector": selector,
                "reference": reference,
                "difference": differences.mean(),
                "wins": int((differences > 0).sum()),
                "losses": int((differences < 0).sum()),
                "p": wilcoxon(untied).pvalue if len(untied) > 1 else 1.0,
            }
        )
    adjusted = holm([row["p"] for row in rows])
    return [row | {"p_holm": p_holm} for row, p_holm in zip(rows, adjusted, strict=True)]


def networks_needed(n_comparisons: int) -> int:
    """Return the fewest networks with which any of these Wilcoxon tests can be significant.

    With n networks, the lowest p-value is 2 / 2^n, and Holm's correction multiplies it by the
    number of comparisons.

    >>> networks_needed(1), networks_needed(9)
    (6, 9)
    """
    return math.floor(math.log2(2 * max(1, n_comparisons) / ALPHA)) + 1


def critical_difference(n_selectors: int, n_networks: int) -> float:
    """Return the least difference in mean rank that Nemenyi's test finds significant.

    >>> round(critical_difference(4, 14), 2)  # The example in Demšar's section 3.2.2.
    1.25
    """
    q = studentized_range.ppf(1 - ALPHA, n_selectors, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(n_selectors * (n_selectors + 1) / (6 * n_networks)))


def _describe_selectors(
    attacks: pd.DataFrame, lists: pd.DataFrame, runs: pd.DataFrame
) -> pd.DataFrame:
    """Return the stability, time and share of decoys of each selector on each network."""
    n_features = attacks.groupby("network")["n_features"].first()
    largest_lists = lists[lists["size"] == lists["size"].max()]
    rows = []
    for (network, selector), selections in runs.groupby(["network", "selector"], sort=False):
        plain, with_decoys = selections[~selections["decoys"]], selections[selections["decoys"]]
        is_listed = (largest_lists["network"] == network) & (largest_lists["selector"] == selector)
        times_listed: Sequence[int] = largest_lists["feature"][is_listed].value_counts().tolist()
        rows.append(
            {
                "network": network,
                "selector": selector,
                "stability": nogueira(times_listed, len(plain), n_features[network]),
                "seconds": plain["seconds"].median(),
                "picks": with_decoys["n_listed"].sum(),
                "decoy_picks": with_decoys["n_decoys_listed"].sum(),
            }
        )
    return pd.DataFrame(rows)
