"""The paper's 19 tables, for any number of datasets and rankers."""

from collections.abc import Iterator
from pathlib import Path

from featpop.data.datasets import labelled
from featpop.data.names import slug
from featpop.report.table import Cell, Table, side_by_side
from featpop.selection import RANKERS
from featpop.studies.popularity.evaluation import ListName
from featpop.studies.popularity.results import Results, where

PAPER_FST_A = (4, 5, 6, 7)


def paper_tables(results: Results) -> Iterator[Table]:
    yield _files(results)
    yield _datasets(results)
    for method in results.settings["methods"]:
        yield _first_agreement(results, method)
        yield _agreement(results, method)
        yield from (_popularity(results, method, level) for level in results.settings["fst_a"])
        yield from (_similarity(results, method, level) for level in results.settings["fst_a"])
        yield _performance(results)
        yield from _rankings(results, method)


def _files(results: Results) -> Table:
    strata = results.store.strata
    normal = labelled(results.store, results.config["data"]["normal"])
    files = [part.file for part in results.store.parts]
    names = [Path(file).name for file in files]
    rows: list[list[object]] = []
    totals = [0, 0]
    for file, name in zip(files, names if len(set(names)) == len(names) else files, strict=True):
        counts = [
            int(strata["rows"][(strata["file"] == file) & side].sum()) for side in (normal, ~normal)
        ]
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
        rows.append([name, *counts])
    rows.append(["Total", *totals])
    header = ["File", "Normal rows", "Attack rows"]
    return Table("files", "Rows per file", header, rows, "Counted after cleaning.", number=1)


def _datasets(results: Results) -> Table:
    rows = [
        [
            name,
            ", ".join(results.config["datasets"][name]),
            attack,
            normal,
            Cell(normal / attack, digits=1),
        ]
        for name, attack, normal in results.sizes.set_index("dataset")
        .loc[results.datasets]
        .itertuples()
    ]
    header = ["Dataset", "Labels", "Attack rows", "Normal rows", "Normal rows per attack row"]
    return Table("datasets", "Rows per dataset", header, rows, number=2)


def _voted(results: Results, method: str, dataset: str, fst_a: int) -> list[Cell]:
    rows = where(results.agreement, method=method, dataset=dataset, fst_a=fst_a)
    return [Cell(row.feature, superscript=str(row.votes)) for row in rows.itertuples()]


def _first_agreement(results: Results, method: str) -> Table:
    dataset, rankers = results.datasets[0], len(results.settings["rankers"])
    lists = {
        f"{level}/{rankers} rankers": _voted(results, method, dataset, level)
        for level in results.settings["fst_a"]
    }
    note = "Beside each feature: how many rankers list it."
    return _of(
        method, "agreement_first", f"Agreement lists of {dataset}", *side_by_side(lists), note, 3
    )


def _agreement(results: Results, method: str) -> Table:
    loosest = results.settings["fst_a"][0]
    lists = {dataset: _voted(results, method, dataset, loosest) for dataset in results.datasets}
    note = "Beside each feature: how many rankers list it."
    return _of(
        method, "agreement", "Agreement lists of all datasets", *side_by_side(lists), note, 4
    )


def _popularity(results: Results, method: str, fst_a: int) -> Table:
    names = (ListName(method, fst_a, ds_a) for ds_a in results.settings["ds_a"])
    lists = {
        f"{name.ds_a}/{len(results.datasets)} datasets": results.features(name) for name in names
    }
    title = f"Popularity lists where {fst_a}/{len(results.settings['rankers'])} rankers agree"
    return _of(method, f"popularity_fst{fst_a}", title, *side_by_side(lists), "", _number(5, fst_a))


def _similarity(results: Results, method: str, fst_a: int) -> Table:
    pairs = where(results.similarity, method=method, fst_a=fst_a)
    jaccard = pairs.set_index(["dataset_a", "dataset_b"])["jaccard"]
    rows = [[a, *(jaccard[a, b] for b in results.datasets)] for a in results.datasets]
    title = f"Jaccard similarity where {fst_a}/{len(results.settings['rankers'])} rankers agree"
    note = "na: one of the two agreement lists is empty."
    header = ["Dataset", *results.datasets]
    return _of(
        method, f"similarity_fst{fst_a}", title, header, rows, note, _number(9, fst_a), keys=1
    )


def _performance(results: Results) -> Table:
    lists = results.evaluated("paper")
    rows: list[list[object]] = []
    for classifier in results.settings["classifiers"]:
        auc = {
            name: where(scores, classifier=classifier)
            .groupby("dataset")
            .agg(mean=("auc", "mean"), sd=("auc", "std"), fitted=("fitted", "any"))
            for name, scores in lists.items()
        }
        for name, own in auc.items():
            row: list[object] = [classifier, results.title(name)]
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
        f"Mean and standard deviation over {evaluation['folds']} folds x {evaluation['repeats']} "
        "repeats. Bold: the best list for that classifier and dataset. A list's name gives the "
        "datasets and the rankers that agree."
    )
    return Table("performance", "AUC by classifier and list", header, rows, note, 13, keys=2)


def _rankings(results: Results, method: str) -> Iterator[Table]:
    listed = where(results.rankings, method=method, listed=True).sort_values("rank")
    for at, dataset in enumerate(results.datasets):
        for offset, kind in enumerate(("filter", "model")):
            lists = {
                ranker: where(listed, dataset=dataset, ranker=ranker)["feature"]
                for ranker in results.settings["rankers"]
                if RANKERS[ranker] == kind
            }
            if lists:
                header, rows = side_by_side(lists)
                yield _of(
                    method,
                    f"top_{kind}_{slug(dataset)}",
                    f"Top {results.settings['top_n']} features of {dataset} by {kind} rankers",
                    ["Rank", *header],
                    [[rank, *row] for rank, row in enumerate(rows, 1)],
                    "",
                    14 + 2 * at + offset if at < 3 else None,
                    keys=1,
                )


def _number(first: int, fst_a: int) -> int | None:
    return first + PAPER_FST_A.index(fst_a) if fst_a in PAPER_FST_A else None


def _of(
    method: str,
    name: str,
    title: str,
    header: list[str],
    rows: list[list[object]],
    note: str,
    number: int | None,
    keys: int = 0,
) -> Table:
    return Table(name, title, header, rows, note, number, keys)
