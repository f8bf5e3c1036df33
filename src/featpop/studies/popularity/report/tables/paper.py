"""Build the paper's 19 tables, for any number of datasets and rankers, and for either vote."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from featpop.io.names import slug
from featpop.phrases import count
from featpop.report.deliverables import Deliverables
from featpop.report.section import table_files
from featpop.report.table import EMPTY_LIST, Cell, Table, percent, side_by_side
from featpop.report.titles import proper_name
from featpop.selection import ListName
from featpop.selection.families import square
from featpop.studies.popularity.comparison import sort_scores
from featpop.studies.popularity.report.deliverables import ranker_kind
from featpop.studies.popularity.report.notes import how_tested, protocol_title
from featpop.studies.popularity.report.results import PopularityResults
from featpop.tidy import where

POPULARITY_TABLE_NUMBERS = {4: 5, 5: 6, 6: 7, 7: 8}
"""The number of the paper's table of popularity lists, by `fst_a`."""
SIMILARITY_TABLE_NUMBERS = {4: 9, 5: 10, 6: 11, 7: 12}
"""The number of the paper's table of similarities, by `fst_a`."""
RANKING_TABLE_NUMBERS = {
    (0, "filter"): 14,
    (0, "model"): 15,
    (1, "filter"): 16,
    (1, "model"): 17,
    (2, "filter"): 18,
    (2, "model"): 19,
}
"""The number of the paper's table of rankings, by the dataset's position and the kind of ranker."""
RANKER_KINDS = {
    "filter": "statistical ranker",
    "model": "model-based ranker",
    "other": "ranker that the paper does not use",
}
"""What a title calls each kind of ranker."""


def publish_paper_tables(
    results: PopularityResults, deliverables: Deliverables, scores: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Return the `files` of the paper's tables, given the scores under the paper's protocol."""
    if scores is not None:
        results = results.with_table("evaluation", sort_scores(scores))
    return {"files": table_files(results, deliverables, list(paper_tables(results)))}


def paper_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the paper's tables in its order, or nothing if the run has no method `paper`."""
    if "paper" not in results.settings.methods:
        return
    yield _files_table(results)
    yield _datasets_table(results)
    yield from _vote_tables(results, "paper")
    if "paper" in results.settings.protocols:
        yield replace(performance_table(results, "paper", ("all", "paper")), number=13)
    yield from _ranking_tables(results, "paper")


def calibrated_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the paper's tables of lists and rankings for the calibrated vote, if the run has it."""
    method = "calibrated"
    if method not in results.settings.methods:
        return
    for table in chain(_vote_tables(results, method), _ranking_tables(results, method)):
        if not _has_findings(table):
            table = replace(table, rows=[], note="The vote leaves nothing to show in this table.")
        title = f"{table.title} ({method} vote)"
        yield replace(table, name=f"{method}_{table.name}", title=title, number=None)


def _has_findings(table: Table) -> bool:
    """Return whether a table of a vote names any feature, or compares any two different attacks."""
    is_similarity = table.name.startswith("similarity")
    for row_index, row in enumerate(table.cells):
        for column_index, cell in enumerate(row[table.keys :]):
            is_on_diagonal = is_similarity and row_index == column_index
            if not (is_on_diagonal or cell.is_missing or cell.text() in ("", EMPTY_LIST)):
                return True
    return False


def performance_table(results: PopularityResults, protocol: str, methods: Sequence[str]) -> Table:
    """Return the table of the AUC on each dataset, with a row for each classifier and list.

    Only the lists of these `methods` are shown, where `all` stands for all features.
    """
    scores_by_list = {
        name: scores
        for name, scores in results.scores_by_list(protocol).items()
        if name.method in methods
    }
    with_method = len(methods) > 2  # Beside `all`, a single method need not be named.
    rows = []
    for classifier in results.settings.classifiers:
        auc_by_list = {
            name: _summarise_auc(where(scores, classifier=classifier))
            for name, scores in scores_by_list.items()
        }
        best_auc = {
            dataset: max(auc["mean"][dataset] for auc in auc_by_list.values())
            for dataset in results.datasets
        }
        for name, auc in auc_by_list.items():
            row: list[object] = [proper_name(classifier), results.list_title(name, with_method)]
            for dataset in results.datasets:
                mean, sd, fitted = auc.loc[dataset]
                if fitted:
                    row += [Cell(mean, bold=mean == best_auc[dataset]), sd]
                else:
                    row += ["not fitted", None]
            rows.append(row)
    header = ["Classifier", "List"]
    for dataset in results.datasets:
        header += [f"{dataset} AUC", f"{dataset} standard deviation"]
    table_name = "performance" if protocol == "paper" else f"performance_{protocol}"
    title = f"The AUC of each classifier with each list of features ({protocol_title(protocol)})"
    table = Table(table_name, title, header, rows, _performance_note(results, protocol), keys=2)
    return table.with_missing_as("undefined")


def _summarise_auc(scores: pd.DataFrame) -> pd.DataFrame:
    """Return, by dataset, the `mean` and `sd` of the AUC, and whether any model was `fitted`."""
    by_dataset = scores.groupby("dataset")
    return by_dataset.agg(mean=("auc", "mean"), sd=("auc", "std"), fitted=("fitted", "any"))


def _performance_note(results: PopularityResults, protocol: str) -> str:
    """Return the note of the table of AUC by classifier and list."""
    evaluation = results.config["evaluation"]
    return (
        "Each AUC is a mean over the test folds of a cross-validation with"
        f" {count(evaluation['repeats'], 'repeat')} of up to {evaluation['folds']} folds. An attack"
        " with few hosts, episodes or distinct rows may be tested in fewer. The best list for each"
        " classifier and attack is in bold. The fractions in a list's name say how many of the"
        " attacks and how many of the rankers must agree on a feature."
        f" {how_tested(results, protocol)}"
    )


def _files_table(results: PopularityResults) -> Table:
    """Return the table of the normal rows and all other rows in each file, with their totals."""
    strata = results.store.strata
    paths = [ingested_file.file for ingested_file in results.store.files]
    file_names = [Path(path).name for path in paths]
    if len(set(file_names)) < len(file_names):
        file_names = paths
    normal_rows, attack_rows = [], []
    for path in paths:
        in_file = strata["file"] == path
        normal_rows.append(int(strata["rows"][in_file & results.normal_strata].sum()))
        attack_rows.append(int(strata["rows"][in_file & ~results.normal_strata].sum()))
    rows = list(zip(file_names, normal_rows, attack_rows, strict=True))
    rows.append(("Total", sum(normal_rows), sum(attack_rows)))
    header = ["File", "Normal rows", "Attack rows"]
    note = "Records that were dropped while the files were read are not counted."
    return Table("files", "The number of rows in each file", header, rows, note, number=1)


def _datasets_table(results: PopularityResults) -> Table:
    """Return the table of each dataset's labels, sizes and ratio of classes."""
    sizes = results.table("data/datasets").set_index("dataset").loc[results.datasets]
    rows = []
    for dataset, attack_rows, normal_rows in sizes.itertuples():
        labels = ", ".join(results.config["datasets"][dataset])
        ratio = Cell(normal_rows / attack_rows, digits=1)
        rows.append([dataset, labels, attack_rows, normal_rows, ratio])
    header = ["Attack", "Labels", "Attack rows", "Normal rows", "Normal rows per attack row"]
    return Table("datasets", "The number of rows of each attack", header, rows, number=2)


def _vote_tables(results: PopularityResults, method: str) -> Iterator[Table]:
    """Yield one vote's tables of agreement lists, popularity lists and similarities."""
    yield _first_agreement_table(results, method)
    yield _agreement_table(results, method)
    for fst_a in results.settings.fst_a:
        yield _popularity_table(results, method, fst_a)
    for fst_a in results.settings.fst_a:
        yield _similarity_table(results, method, fst_a)


def _first_agreement_table(results: PopularityResults, method: str) -> Table:
    """Return the table of the first dataset's agreement lists, with a column for each `fst_a`."""
    dataset = results.datasets[0]
    n_rankers = len(results.settings.rankers)
    lists = {
        _at_least(fst_a, n_rankers, "ranker"): _agreement_cells(results, method, dataset, fst_a)
        for fst_a in results.settings.fst_a
    }
    header, rows = side_by_side(lists)
    title = f"Features on which the rankers agree for {dataset}"
    return Table("agreement_first", title, header, rows, _agreement_note(results), number=3, keys=0)


def _agreement_table(results: PopularityResults, method: str) -> Table:
    """Return the table of the agreement lists at the lowest `fst_a`, with a column per dataset."""
    fst_a = results.settings.fst_a[0]
    lists = {
        dataset: _agreement_cells(results, method, dataset, fst_a) for dataset in results.datasets
    }
    header, rows = side_by_side(lists)
    title = f"Features on which {_enough_rankers(results, fst_a)} agree, for each attack"
    return Table("agreement", title, header, rows, _agreement_note(results), number=4, keys=0)


def _agreement_note(results: PopularityResults) -> str:
    """Return the note of a table of agreement lists."""
    return (
        "Each column is an agreement list. The raised number beside a feature says how many rankers"
        f" have it among their top {results.settings.top_n[0]}."
    )


def _at_least(needed: int, total: int, noun: str) -> str:
    """Return a heading such as `At least 4 of 7 rankers`."""
    return f"At least {needed} of {count(total, noun)}"


def _enough_rankers(results: PopularityResults, fst_a: int) -> str:
    """Return a phrase such as `at least 4 of 7 rankers`."""
    return _at_least(fst_a, len(results.settings.rankers), "ranker").lower()


def _agreement_cells(
    results: PopularityResults, method: str, dataset: str, fst_a: int
) -> list[Cell]:
    """Return a cell for each feature of an agreement list, with its votes as a superscript."""
    rows = results.table("agreement", method=method, dataset=dataset, fst_a=fst_a)
    return [Cell(row.feature, superscript=str(row.votes)) for row in rows.itertuples()]


def _popularity_table(results: PopularityResults, method: str, fst_a: int) -> Table:
    """Return the table of the popularity lists at one `fst_a`, with three columns per `ds_a`."""
    header = []
    lists = []
    for ds_a in results.settings.ds_a:
        header += [
            _at_least(ds_a, len(results.datasets), "attack"),
            "Chosen on new undersamples",
            "Chosen with shuffled labels",
        ]
        lists.append(_popularity_entries(results, ListName(method, fst_a, ds_a)))
    blank_entry = (None, None, None)
    rows = [
        list(chain.from_iterable(entries)) for entries in zip_longest(*lists, fillvalue=blank_entry)
    ]
    title = f"Features that attacks share, when {_enough_rankers(results, fst_a)} must agree"
    note = (
        "Each column of features is a popularity list. Its heading says for how many attacks the"
        " rankers must agree on a feature. The vote was repeated on"
        f" {count(results.settings.draws, 'new undersample')}, and as often with shuffled labels."
        " The percentages say how often the feature was chosen then. If a feature is often chosen"
        " with shuffled labels, its place on the list says little about the attacks."
    )
    number = POPULARITY_TABLE_NUMBERS.get(fst_a)
    return Table(f"popularity_fst{fst_a}", title, header, rows, note, number=number, keys=0)


def _popularity_entries(results: PopularityResults, name: ListName) -> list[tuple[object, ...]]:
    """Return each feature of a list, with how often it is listed with real and shuffled labels."""
    features = results.features(name)
    if not features:
        return [(EMPTY_LIST, None, None)]
    rates = results.listing_rates(name)
    return [
        (feature, percent(rates["rate"][feature]), percent(rates["chance_rate"][feature]))
        for feature in features
    ]


def _similarity_table(results: PopularityResults, method: str, fst_a: int) -> Table:
    """Return the table of the Jaccard similarity between each two datasets' agreement lists."""
    jaccard = square(results.table("similarity", method=method, fst_a=fst_a), results.datasets)
    title = (
        f"How similar the attacks' features are, when {_enough_rankers(results, fst_a)} must agree"
    )
    header = ["Attack", *results.datasets]
    rows = list(jaccard.itertuples())
    note = (
        "Each number is the Jaccard similarity of two attacks' agreement lists: the number of"
        " features on both lists, divided by the number on either. It is 1 for equal lists, and 0"
        " for lists that share nothing. It is not computed if one of the lists is empty."
    )
    number = SIMILARITY_TABLE_NUMBERS.get(fst_a)
    table = Table(f"similarity_fst{fst_a}", title, header, rows, note, number=number)
    return table.with_missing_as("empty list")


def _ranking_tables(results: PopularityResults, method: str) -> Iterator[Table]:
    """Yield a table for each dataset and kind of ranker, with the top features of each ranker."""
    top_features = results.table("rankings", method=method, listed=True).sort_values("rank")
    for position, dataset in enumerate(results.datasets):
        for kind in RANKER_KINDS:
            lists = {
                ranker: where(top_features, dataset=dataset, ranker=ranker)["feature"]
                for ranker in results.settings.rankers
                if ranker_kind(ranker) == kind
            }
            if not lists:
                continue
            rankers, features_by_rank = side_by_side(lists)
            title = (
                f"The top {results.settings.top_n[0]} features for {dataset}, according to each"
                f" {RANKER_KINDS[kind]}"
            )
            header = ["Rank", *map(proper_name, rankers)]
            rows = [[rank, *features] for rank, features in enumerate(features_by_rank, start=1)]
            number = RANKING_TABLE_NUMBERS.get((position, kind))
            yield Table(f"top_{kind}_{slug(dataset)}", title, header, rows, number=number)
