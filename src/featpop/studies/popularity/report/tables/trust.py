"""Build the tables that show how far each list can be trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from featpop.evaluation.statistics import MARGIN
from featpop.phrases import count
from featpop.report.table import EMPTY_LIST, Cell, Columns, Table, p_values, percent
from featpop.selection import every_list
from featpop.selection.families import ALIKE
from featpop.studies.popularity.report.notes import (
    how_tested,
    lead_classifier,
    nested_test_rows,
    protocol_title,
)
from featpop.studies.popularity.report.results import PopularityResults
from featpop.studies.popularity.report.tables.paper import performance_table
from featpop.tidy import where


def trust_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the tables on the lists' scores and stability, Borda's count and the families."""
    settings = results.settings
    if "nested" in settings.protocols:
        methods = ("all", *settings.methods, *settings.other_list_names)
        yield performance_table(results, "nested", methods)
    for protocol in sorted(settings.protocols):
        yield _comparison_table(results, protocol)
    if len(settings.protocols) > 1:
        yield _flattery_table(results)
    yield _stability_table(results)
    yield _borda_table(results)
    if len(results.datasets) > 1:
        families = families_table(results)
        yield families if results.has("family_lists") else replace(families, rows=[])


def families_table(results: PopularityResults) -> Table:
    """Return the table with a row for each family: its number, its datasets and its features."""
    rows = []
    for family, datasets in results.table("families").groupby("family")["dataset"]:
        features = results.table("family_lists", family=family)["feature"]
        rows.append([family, ", ".join(datasets), ", ".join(features) or EMPTY_LIST])
    note = (
        f"Attacks are grouped by their agreement lists in the {results.settings.lead_vote} vote."
        " Two attacks or groups join into a family if the mean Jaccard similarity between their"
        f" lists is at least {ALIKE:.2f}. That similarity is the number of features on both lists,"
        " divided by the number on either. A family's features are those on the lists of most of"
        " its attacks."
    )
    header = ["Family", "Attacks", "Features of the family"]
    return Table("families", "Families of attacks that have similar features", header, rows, note)


def _comparison_table(results: PopularityResults, protocol: str) -> Table:
    """Return the table that tests each list's AUC against that of all features, on each dataset."""
    classifier = results.settings.lead_classifier
    tests_of_each_list = []
    for name, scores in results.scores_by_list(protocol).items():
        if name.method == "all":
            continue
        tests = results.on_hardest_splits(
            "comparison", protocol, classifier=classifier, **name._asdict()
        )
        tests = tests.set_index("dataset").loc[results.datasets]
        empty_folds = where(scores, classifier=classifier, n_features=0)["dataset"].value_counts()
        tests = tests.assign(
            list=results.list_title(name),
            empty_folds=empty_folds.reindex(tests.index, fill_value=0),
        )
        tests_of_each_list.append(tests.reset_index())
    rows = pd.concat(tests_of_each_list) if tests_of_each_list else pd.DataFrame()
    columns: Columns = {
        "List": "list",
        "Attack": "dataset",
        "AUC of the list": "auc",
        "Difference from all features": "difference",
        "95% interval, lower end": "low",
        "95% interval, upper end": "high",
        "p-value": p_values("p"),
        "p-value after Holm's correction": p_values("p_holm"),
        "As good as all features": _as_good_verdict,
        "Folds with an empty list": "empty_folds",
    }
    title = f"The AUC of each list compared with that of all features ({protocol_title(protocol)})"
    note = (
        f"The difference is the AUC of {lead_classifier(results)} with the list minus its AUC with"
        " all features. A list is as good as all features if the whole interval lies above"
        f" -{MARGIN}, and is not if the whole interval lies below that. The interval and the"
        " p-value come from the corrected resampled t-test. Holm's correction allows for the number"
        " of comparisons. A fold in which no feature was selected counts as guessing, with an AUC"
        f" of 0.5. {how_tested(results, protocol)}"
    )
    table = Table.of(f"comparison_{protocol}", title, rows, columns, note, keys=2)
    return table.with_missing_as("not tested")


def _as_good_verdict(comparison: Mapping[str, Any]) -> str:
    """Say whether a row of the tidy result `comparison` shows a list to match all features."""
    if comparison["as_good"]:
        return "yes"
    return "no" if comparison["high"] < -MARGIN else "inconclusive"


def _flattery_table(results: PopularityResults) -> Table:
    """Return the table of how much higher AUC is under the paper's protocol than under `nested`."""
    rows = []
    for name in results.scores_by_list("nested"):
        paper_auc = results.mean_metrics(name, "paper")["auc"]
        nested_auc = results.mean_metrics(name, "nested")["auc"]
        difference = paper_auc - nested_auc
        list_title = results.list_title(name)
        rows += [
            [list_title, dataset, paper_auc[dataset], nested_auc[dataset], difference[dataset]]
            for dataset in difference.dropna().index
        ]
    title = "How much the paper's protocol changes the AUC"
    header = [
        "List",
        "Attack",
        "AUC under the paper's protocol",
        "AUC under the nested protocol",
        "Paper's AUC minus nested AUC",
    ]
    note = (
        "The paper's protocol selects features on all rows, including the test rows, and tests on"
        " random rows. The nested protocol selects on the training rows alone."
        f" {nested_test_rows(results)} A positive difference suggests that the paper's protocol is"
        " too optimistic, but a small one may be noise, because the protocols use different folds."
        f" The classifier is {lead_classifier(results)}. The paper's protocol does not test lists"
        " of fewer than two features, so those are left out."
    )
    return Table("flattery", title, header, rows, note, keys=2)


def _stability_table(results: PopularityResults) -> Table:
    """Return the table of each list's length with real and shuffled labels, and its stability."""
    settings = results.settings
    if_no_fold_stability = "undefined" if "nested" in settings.protocols else "not tested"
    rows = []
    for name in every_list([*settings.methods, *settings.baselines], settings.fst_a, settings.ds_a):
        by_scope_kind = results.table("stability", **name._asdict()).set_index("across")
        # Only the nested protocol selects on folds, so that stability may be missing.
        over_draws, over_folds = by_scope_kind["stability"].reindex(["draw", "fold"])
        rows.append(
            [
                results.list_title(name),
                len(results.features(name)),
                Cell(by_scope_kind["mean_length"]["draw"], digits=1),
                Cell(by_scope_kind["mean_length"]["shuffled"], digits=1),
                percent(by_scope_kind["empty"]["shuffled"]),
                over_draws,
                Cell(over_folds, if_missing=if_no_fold_stability),
            ]
        )
    header = [
        "List",
        "Features on the list",
        "Mean number of features on new undersamples",
        "Mean number of features with shuffled labels",
        "How often the list is empty with shuffled labels",
        "Stability over undersamples",
        "Stability over training folds",
    ]
    note = (
        f"Each selection was repeated on {count(settings.draws, 'new undersample')}, and as often"
        " with shuffled labels. With shuffled labels there is nothing to find, so the list should"
        " be empty. Stability is Nogueira's index. It is 1 if the list is always the same, near 0"
        " if the list is random, and undefined if the list always has no features or all of them."
    )
    title = "How stable each list is, and whether shuffled labels also give a list"
    return Table("stability", title, header, rows, note).with_missing_as("undefined")


def _borda_table(results: PopularityResults) -> Table:
    """Return the table that compares Borda's count with the lead vote.

    It has the features that are in Borda's top `top_n`, or on any of the loosest agreement lists.
    """
    vote = results.loosest_list(results.settings.lead_vote)
    borda = results.table("borda", method=vote.method).query("points > 0").sort_values("borda_rank")
    rankers_lists = results.table("rankings", method=vote.method, listed=True)
    agreement_lists = results.table("agreement", method=vote.method, fst_a=vote.fst_a)
    n_rankers_lists = rankers_lists["feature"].value_counts()
    n_agreement_lists = agreement_lists["feature"].value_counts()

    is_in_top = borda["borda_rank"] <= results.settings.top_n[0]
    shown = borda[is_in_top | borda["feature"].isin(n_agreement_lists.index)]
    rows = [
        [feature, rank, n_rankers_lists.get(feature, 0), n_agreement_lists.get(feature, 0)]
        for feature, rank in zip(shown["feature"], shown["borda_rank"], strict=True)
    ]
    header = [
        "Feature",
        "Rank by Borda count",
        "Times listed by a ranker, over all attacks",
        f"Attacks for which at least {vote.fst_a} rankers list it",
    ]
    note = (
        "The vote counts only whether a ranker has a feature among its top"
        f" {results.settings.top_n[0]}. The Borda count has no such cut-off: it adds up the"
        " feature's positions in the rankings of all rankers for all attacks. Rank 1 is the best."
    )
    title = f"The {vote.method} vote compared with a Borda count of the same rankings"
    return Table("borda", title, header, rows, note)
