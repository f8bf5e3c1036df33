"""The paper's 19 tables, for any number of datasets and rankers, and for either vote."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from featpop.components import Component
from featpop.io.names import slug
from featpop.phrases import count, names
from featpop.report.deliverables import Deliverables
from featpop.report.section import table_files
from featpop.report.table import Cell, Table, percent, side_by_side
from featpop.selection import RANKERS, ListName
from featpop.selection.families import square
from featpop.studies.popularity.comparison import in_order
from featpop.studies.popularity.report.results import PopularityResults
from featpop.tidy import where

PAPER_FST_A = (4, 5, 6, 7)
VOTES = "Beside each feature: how many rankers list it."


def publish_paper_tables(
    results: PopularityResults, deliverables: Deliverables, scores: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Return the files of the paper's tables, given the scores under the paper's protocol."""
    if scores is not None:
        results = results.with_table("evaluation", in_order(scores))
    return {"files": table_files(results, deliverables, list(vote_tables(results, "paper")))}


def vote_tables(results: PopularityResults, method: str) -> Iterator[Table]:
    if method not in results.settings.methods:
        return
    tables = [
        _first_agreement(results, method),
        _agreement(results, method),
        *(_popularity(results, method, fst_a) for fst_a in results.settings.fst_a),
        *(_similarity(results, method, fst_a) for fst_a in results.settings.fst_a),
        *_rankings(results, method),
    ]
    if method == "paper":
        tables = [_files(results), _datasets(results), *tables]
        if "paper" in results.settings.protocols:
            at = 4 + 2 * len(results.settings.fst_a)
            tables.insert(at, replace(performance(results, "paper", ("all", "paper")), number=13))
        yield from tables
    else:
        for table in tables:
            yield replace(
                table, name=f"{method}_{table.name}", title=f"{table.title} ({method})", number=None
            )


def performance(results: PopularityResults, protocol: str, methods: tuple[str, ...]) -> Table:
    lists = {n: s for n, s in results.evaluated(protocol).items() if n.method in methods}
    rows: list[list[object]] = []
    for classifier in results.settings.classifiers:
        auc = {
            name: where(scores, classifier=classifier)
            .groupby("dataset")
            .agg(mean=("auc", "mean"), sd=("auc", "std"), fitted=("fitted", "any"))
            for name, scores in lists.items()
        }
        for name, own in auc.items():
            row: list[object] = [classifier, results.title(name, method=len(methods) > 2)]
            for dataset in results.datasets:
                mean, sd, fitted = own.loc[dataset]
                best = max(other["mean"][dataset] for other in auc.values())
                row += [Cell(mean, bold=mean == best), sd] if fitted else ["not fitted", None]
            rows.append(row)
    header = [
        "Classifier",
        "List",
        *(f"{d} {what}" for d in results.datasets for what in ("AUC", "SD")),
    ]
    evaluation = results.config["evaluation"]
    note = (
        f"Mean and standard deviation over {evaluation['folds']} folds x"
        f" {count(evaluation['repeats'], 'repeat')}. Bold: the best list for that classifier and"
        " dataset. A list's name gives the datasets and the rankers that agree."
    )
    if protocol == "paper":
        note += " The lists were chosen on the rows that test them, which can flatter them."
    elif tested := {
        split: results.split_words(split) for split in results.lead_splits.values()
    }.values():
        note += f" Each dataset is on its hardest kind of split: {names(tested)}."
    stem = "performance" if protocol == "paper" else f"performance_{protocol}"
    return Table(
        stem, f"AUC by classifier and list, {protocol} protocol", header, rows, note, keys=2
    )


def _files(results: PopularityResults) -> Table:
    strata, normal = results.store.strata, results.normal_strata
    files = [part.file for part in results.store.files]
    counts = [
        [int(strata["rows"][(strata["file"] == file) & side].sum()) for side in (normal, ~normal)]
        for file in files
    ]
    names = [Path(file).name for file in files]
    rows = [
        [n, *c]
        for n, c in zip(names if len(set(names)) == len(names) else files, counts, strict=True)
    ]
    rows.append(["Total", *map(sum, zip(*counts, strict=True))])
    header = ["File", "Normal rows", "Attack rows"]
    return Table("files", "Rows per file", header, rows, "Counted after cleaning.", number=1)


def _datasets(results: PopularityResults) -> Table:
    sizes = results.table("data/datasets").set_index("dataset").loc[results.datasets]
    rows = [
        [
            name,
            ", ".join(results.config["datasets"][name]),
            attack,
            normal,
            Cell(normal / attack, digits=1),
        ]
        for name, attack, normal in sizes.itertuples()
    ]
    header = ["Dataset", "Labels", "Attack rows", "Normal rows", "Normal rows per attack row"]
    return Table("datasets", "Rows per dataset", header, rows, number=2)


def _voted(results: PopularityResults, method: str, dataset: str, fst_a: int) -> list[Cell]:
    rows = results.table("agreement", method=method, dataset=dataset, fst_a=fst_a)
    return [Cell(row.feature, superscript=str(row.votes)) for row in rows.itertuples()]


def _first_agreement(results: PopularityResults, method: str) -> Table:
    dataset, rankers = results.datasets[0], len(results.settings.rankers)
    lists = {
        f"{fst_a}/{rankers} rankers": _voted(results, method, dataset, fst_a)
        for fst_a in results.settings.fst_a
    }
    return Table(
        "agreement_first", f"Agreement lists of {dataset}", *side_by_side(lists), VOTES, 3, keys=0
    )


def _agreement(results: PopularityResults, method: str) -> Table:
    loosest = results.settings.fst_a[0]
    lists = {dataset: _voted(results, method, dataset, loosest) for dataset in results.datasets}
    return Table(
        "agreement", "Agreement lists of all datasets", *side_by_side(lists), VOTES, 4, keys=0
    )


def _popularity(results: PopularityResults, method: str, fst_a: int) -> Table:
    header = []
    lists: list[list[list[object]]] = []
    blank: list[object] = [None] * 3
    for ds_a in results.settings.ds_a:
        name = ListName(method, fst_a, ds_a)
        rates = results.rates(name)
        header += [f"{ds_a}/{len(results.datasets)} datasets", "Again", "By chance"]
        entries = [
            [feature, *map(percent, rates.loc[feature])] for feature in results.features(name)
        ]
        lists.append(entries or [["(empty)", None, None]])
    rows = [
        [cell for entry in row for cell in entry] for row in zip_longest(*lists, fillvalue=blank)
    ]
    title = f"Popularity lists where {fst_a}/{len(results.settings.rankers)} rankers agree"
    note = (
        f"Again: how often the feature is on the list over {results.settings.draws} new "
        "undersamples. By chance: how often when their labels are shuffled."
    )
    return Table(f"popularity_fst{fst_a}", title, header, rows, note, _number(5, fst_a), keys=0)


def _similarity(results: PopularityResults, method: str, fst_a: int) -> Table:
    return Table(
        f"similarity_fst{fst_a}",
        f"Jaccard similarity where {fst_a}/{len(results.settings.rankers)} rankers agree",
        ["Dataset", *results.datasets],
        list(
            square(
                results.table("similarity", method=method, fst_a=fst_a), results.datasets
            ).itertuples()
        ),
        "na: one of the two agreement lists is empty.",
        _number(9, fst_a),
    )


def _rankings(results: PopularityResults, method: str) -> Iterator[Table]:
    listed = results.table("rankings", method=method, listed=True).sort_values("rank")
    for at, dataset in enumerate(results.datasets):
        for offset, kind in enumerate(("filter", "model", "other")):
            lists = {
                ranker: where(listed, dataset=dataset, ranker=ranker)["feature"]
                for ranker in results.settings.rankers
                if RANKERS.get(Component.of(ranker).source, "other") == kind
            }
            if lists:
                header, rows = side_by_side(lists)
                yield Table(
                    f"top_{kind}_{slug(dataset)}",
                    f"Top {results.settings.top_n[0]} features of {dataset} by {kind} rankers",
                    ["Rank", *header],
                    [[rank, *row] for rank, row in enumerate(rows, 1)],
                    number=14 + 2 * at + offset if at < 3 and offset < 2 else None,
                )


def _number(first: int, fst_a: int) -> int | None:
    return first + PAPER_FST_A.index(fst_a) if fst_a in PAPER_FST_A else None
