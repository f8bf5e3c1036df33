"""Test whether the ratio, the classifier and their interaction affect the scores.

The paper answers these three questions with an analysis of variance and Tukey's test. featpop's
advice rests on corrected t-tests instead, since those allow for folds that overlap.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from featpop.evaluation.anova import anova, tukey
from featpop.evaluation.statistics import Difference, corrected_t_test, holm, strictest_split, units
from featpop.studies.sampling.ratios import TrainingSizes, highest_ratio, is_reachable
from featpop.studies.sampling.settings import METRICS

FACTORS = ["ratio", "classifier"]

NO_DIFFERENCE = Difference(difference=0.0, low=0.0, high=0.0, p=float("nan"))
"""The result of comparing a pair with itself, which does not count as a test."""


def analyse_scores(
    scores: pd.DataFrame,
    groups: pd.DataFrame,
    sizes: TrainingSizes,
    ratio_names: Sequence[str],
    folds: int,
) -> dict[str, pd.DataFrame]:
    """Return the study's tidy results by name, as docs/outputs.md describes them.

    `scores` holds the rows of all `evaluate` jobs, and `groups` is the table `data/groups`.
    """
    test_tables: dict[str, list[pd.DataFrame]] = {"anova": [], "tukey": [], "comparison": []}
    if not scores.empty:
        scores = _in_standard_order(scores)
        for dataset, dataset_scores in scores.groupby("dataset"):
            for name, table in _test_dataset(dataset, dataset_scores, groups, folds):
                test_tables[name].append(table)
    return {
        "ratios": _reachability(sizes, ratio_names),
        "evaluation": scores,
        **{name: _concatenate(tables) for name, tables in test_tables.items()},
    }


def _reachability(sizes: TrainingSizes, ratios: Sequence[str]) -> pd.DataFrame:
    """Return a row for each dataset and ratio, which says whether the dataset can reach it."""
    rows = [
        (dataset, ratio, is_reachable(ratio, class_sizes), highest_ratio(class_sizes))
        for dataset, class_sizes in sizes["datasets"].items()
        for ratio in ratios
    ]
    return pd.DataFrame(rows, columns=["dataset", "ratio", "reachable", "highest"])


def _in_standard_order(scores: pd.DataFrame) -> pd.DataFrame:
    """Sort the scores, so that their order does not depend on how repeats were batched into jobs.

    The pairs keep the order in which they first appear.
    """
    pair_numbers, _ = pd.factorize(scores["ratio"] + " " + scores["classifier"])
    numbered = scores.assign(pair=pair_numbers)
    ordered = numbered.sort_values(["dataset", "split", "pair", "repeat", "fold"])
    return ordered.drop(columns="pair").reset_index(drop=True)


def _test_dataset(
    dataset: str, scores: pd.DataFrame, groups: pd.DataFrame, folds: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the results of all tests on one dataset, each as a table's name and rows for it."""
    split = strictest_split(scores, folds)
    split_scores = scores[scores["split"] == split]
    independent_units = units(groups, split, dataset)
    for metric in METRICS:
        # A fold that lacks a class has no score. All pairs lose that fold alike.
        scored = split_scores.dropna(subset=metric)
        tags = {"dataset": dataset, "metric": metric, "split": split}
        yield "comparison", _compare_pairs(scored, metric, folds, independent_units).assign(**tags)
        for name, table in _analyse_variance(scored, metric):
            yield name, table.assign(**tags)


def _analyse_variance(scores: pd.DataFrame, metric: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the table `anova` and then a table `tukey` for each of its terms, with those names."""
    if len(scores) == scores.groupby(FACTORS).ngroups:
        return  # A single score for each pair has no variance.
    terms = anova(scores, metric, FACTORS)
    yield "anova", terms
    residual = terms.iloc[-1]
    for factors in (["ratio"], ["classifier"], FACTORS):
        means = tukey(scores, metric, factors, residual["sum_sq"], residual["df"])
        yield "tukey", means.assign(term=":".join(factors))


def _compare_pairs(
    scores: pd.DataFrame, metric: str, folds: int, independent_units: float
) -> pd.DataFrame:
    """Return two corrected t-tests for each pair, as one row each.

    One is against the pair with the best mean. The other is against the same classifier at the
    mildest ratio, which must come first in `scores`. Holm's adjustment covers each kind separately.
    """
    fold_scores = scores.pivot(index=["repeat", "fold"], columns=FACTORS, values=metric)
    best_pair = fold_scores.mean().idxmax()
    mildest_ratio = scores["ratio"].iloc[0]
    rows: list[dict[str, Any]] = []
    for ratio, classifier in scores[FACTORS].drop_duplicates().itertuples(index=False):
        pair_scores = fold_scores[ratio, classifier]
        references = {"best": best_pair, "mildest": (mildest_ratio, classifier)}
        for against, reference in references.items():
            if reference == (ratio, classifier):
                test = NO_DIFFERENCE
            else:
                differences = pair_scores - fold_scores[reference]
                test = corrected_t_test(differences, folds, independent_units)
                test = test.within_possible_range()
            tags = {"classifier": classifier, "ratio": ratio, "against": against}
            rows.append({**tags, "mean": pair_scores.mean(), **test._asdict()})
    table = pd.DataFrame(rows)
    return table.assign(p_holm=table.groupby("against")["p"].transform(holm))


def _concatenate(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables of tests. The result starts with the columns of the tags, even if it is empty."""
    tag_columns = pd.DataFrame(columns=["dataset", "metric", "split"], dtype=str)
    return pd.concat([tag_columns, *tables], ignore_index=True)
