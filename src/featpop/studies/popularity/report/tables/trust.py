"""Build the tables that show how far each list can be trusted."""

from collections.abc import Iterator

import pandas as pd

from featpop.evaluation.statistics import MARGIN
from featpop.report.table import Cell, Columns, Table, p_values, percent
from featpop.selection import every_list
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
        yield families_table(results)


def families_table(results: PopularityResults) -> Table:
    """Return the table with a row for each family: its number, its datasets and its features."""
    rows = []
    for family, datasets in results.table("families").groupby("family")["dataset"]:
        features = results.table("family_lists", family=family)["feature"]
        rows.append([family, ", ".join(datasets), ", ".join(features) or "(empty)"])
    note = (
        f"Datasets whose {results.settings.lead_vote} agreement lists share about half their"
        " features or more are a family. Its list has the features that most of its members"
        " agree on."
    )
    return Table("families", "Attack families", ["Family", "Datasets", "List"], rows, note)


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
        "Dataset": "dataset",
        "AUC": "auc",
        "Difference": "difference",
        "From": "low",
        "To": "high",
        "p": p_values("p"),
        "Holm's p": p_values("p_holm"),
        "As good": lambda row: "yes" if row["as_good"] else "not shown",
        "Empty folds": "empty_folds",
    }
    title = f"Each list against all features, {protocol} protocol, {classifier}"
    note = (
        "The corrected resampled t-test, with its 95% interval. A list is as good where the"
        f" interval excludes a loss of {MARGIN}. A fold whose list is empty scores 0.5."
        " Each dataset is on its hardest kind of split."
    )
    return Table.of(f"comparison_{protocol}", title, rows, columns, note, keys=2)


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
            for dataset in results.datasets
        ]
    title = f"How much the paper's protocol flatters, {results.settings.lead_classifier}"
    header = ["List", "Dataset", "Paper's AUC", "Nested AUC", "Difference"]
    note = (
        "The protocols have different folds, so a small difference may be noise. "
        "na: the list has fewer than two features."
    )
    return Table("flattery", title, header, rows, note, keys=2)


def _stability_table(results: PopularityResults) -> Table:
    """Return the table of each list's length with real and shuffled labels, and its stability."""
    settings = results.settings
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
                over_folds,
            ]
        )
    header = [
        "List",
        "Length",
        "Mean length",
        "Mean length, shuffled",
        "Empty, shuffled",
        "Stability over undersamples",
        "Stability over training folds",
    ]
    note = (
        f"Over {settings.draws} new undersamples, and as many with shuffled labels. Nogueira's "
        "stability is 1 if the list is always the same, and near 0 if it is random."
    )
    return Table("stability", "Each list against chance, and its stability", header, rows, note)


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
        "Borda's rank",
        "Rankers' lists that hold it",
        f"Datasets with {vote.fst_a} votes",
    ]
    note = "Borda's count adds up a feature's places in every ranker's order for every dataset."
    return Table("borda", f"Borda's rank beside the {vote.method} vote", header, rows, note)
