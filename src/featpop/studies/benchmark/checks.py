"""The benchmark's scorecard. docs/benchmark.md defines the criterion of each check."""

from featpop.phrases import count, names
from featpop.report.content import Check, Status
from featpop.studies.benchmark.results import BenchmarkResults
from featpop.studies.benchmark.statistics import ALPHA, networks_needed


def checks(results: BenchmarkResults) -> list[Check]:
    """Return the conditions under which the ranking of the selectors can be trusted."""
    return [
        _enough_data_sets(results),
        _ranks_differ(results),
        _strict_splits(results),
        _all_attacks_tested(results),
        _no_empty_lists(results),
    ]


def _enough_data_sets(results: BenchmarkResults) -> Check:
    """Check that there are enough data sets for a pairwise test to be able to be significant."""
    name = "Enough data sets to compare selectors"
    n_networks, n_others = len(results.networks), len(results.selectors) - 1
    if not n_others:
        return Check(name, Status.NOT_TESTED, "The run has only one selector.")
    needed = networks_needed(n_others)
    detail = (
        f"A difference between {results.settings.reference} and another selector can be significant"
        f" only with at least {needed} data sets, and this run has {n_networks}."
    )
    if n_networks >= needed:
        return Check(name, Status.PASSED, detail, see="comparison")
    advice = "Add data sets under the key networks in the config."
    return Check(name, Status.FAILED, detail, advice, "comparison")


def _ranks_differ(results: BenchmarkResults) -> Check:
    """Check that Friedman's test is significant for every number of features."""
    name = "The ranks differ by more than chance"
    p_by_size = results.lead_rows("ranks").groupby("size")["friedman_p"].first()
    if p_by_size.isna().any():
        reason = "Friedman's test needs at least three selectors and two data sets."
        return Check(name, Status.NOT_TESTED, reason)
    inconclusive = p_by_size[p_by_size >= ALPHA]
    if inconclusive.empty:
        detail = (
            f"Friedman's test gives a p-value below {ALPHA} for every number of features. This"
            " shows that some selectors differ, but not that the first is better than the second."
        )
        return Check(name, Status.PASSED, detail, see="ranks")
    detail = (
        f"With {results.sizes_phrase(inconclusive.index)}, Friedman's test gives a p-value of"
        f" {ALPHA} or more, so the order of the selectors may be due to chance."
    )
    return Check(name, Status.FAILED, detail, "Do not name a winner from these ranks.", "ranks")


def _strict_splits(results: BenchmarkResults) -> Check:
    """Check that no data set had to be tested on random rows."""
    name = "Tested on unseen hosts or later traffic"
    on_random_rows = results.table("attacks").query("split == 'rows'")["network"].unique()
    if not len(on_random_rows):
        detail = "Every data set was tested on unseen hosts or on later traffic."
        return Check(name, Status.PASSED, detail, see="networks")
    detail = (
        f"{len(on_random_rows)} of {count(len(results.networks), 'data set')} could be tested only"
        f" on random rows: {names(on_random_rows)}."
    )
    advice = "Expect lower results on unseen hosts or later traffic."
    return Check(name, Status.FAILED, detail, advice, "networks")


def _all_attacks_tested(results: BenchmarkResults) -> Check:
    """Check that no attack was left out for having too few rows."""
    name = "Every attack was tested"
    untested = results.table("attacks", tested=False)
    if untested.empty:
        detail = "Every attack has enough distinct rows for all folds."
        return Check(name, Status.PASSED, detail, see="networks")
    left_out = [f"{row.dataset} in {row.network}" for row in untested.itertuples()]
    detail = f"These attacks were left out for having too few distinct rows: {names(left_out)}."
    advice = "Add rows of these attacks, or lower evaluation.folds in the config."
    return Check(name, Status.FAILED, detail, advice, "networks")


def _no_empty_lists(results: BenchmarkResults) -> Check:
    """Check that every selector chose at least one feature in every fold."""
    name = "Every selector always chose a feature"
    empty = results.table("evaluation", n_features=0)
    if empty.empty:
        detail = "Every selector chose at least one feature in every fold."
        return Check(name, Status.PASSED, detail)
    cases = [
        f"{selector} chose no feature in some folds of {names(folds['network'].unique())}"
        for selector, folds in empty.groupby("selector")
    ]
    detail = f"The selector {'; '.join(cases)}. Such a fold counts as guessing, with an AUC of 0.5."
    return Check(name, Status.FAILED, detail, see="auc")
