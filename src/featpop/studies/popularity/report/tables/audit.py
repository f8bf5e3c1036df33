"""Build the tables of the audit, which show what the models really learned."""

from collections.abc import Iterator

import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.report.copies import COPY_HEADINGS, COPY_NOTE, copy_cells
from featpop.report.table import Table, percent, side_by_side
from featpop.selection import ListName
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY
from featpop.studies.popularity.report.results import PopularityResults


def audit_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the tables of duplicates and copies, and one for each other check with results."""
    counts = results.table("duplicates").set_index("dataset").loc[results.datasets]
    if counts[["same_port", "same_file"]].notna().any(axis=None):
        yield _peers_table(results, counts)
    if results.has("placebo"):
        yield _controls_table(results)
    if results.has("unseen"):
        yield _unseen_table(results)
    if results.has("traits"):
        yield _traits_table(results)
    yield _duplicates_table(counts)
    yield _copies_table(results)
    if results.has("giveaways"):
        yield _giveaways_table(results)


def _peers_table(results: PopularityResults, counts: pd.DataFrame) -> Table:
    """Return the table of AUC against all normal rows, and against those of the same port or file.

    `counts` is the tidy result `duplicates`, indexed by dataset.
    """
    counts = counts.astype(object)
    rows = []
    for name in (ListName("all"), results.lead_list):
        for dataset, means in results.mean_metrics(name).iterrows():
            row = [results.list_title(name), dataset, means["auc"]]
            for peers in ("same_port", "same_file"):
                row += [counts[peers][dataset], means[f"auc_{peers}"]]
            rows.append(row)
    title = f"AUC against normal rows of the same port or file, {results.settings.lead_classifier}"
    header = [
        "List",
        "Dataset",
        "AUC",
        "Normal rows, same port",
        "AUC, same port",
        "Normal rows, same file",
        "AUC, same file",
    ]
    note = (
        "The same models and scores, with fewer normal rows. A port is an attack's if it has a"
        " tenth of its rows. na: no normal row shares it, or all do."
    )
    return Table("peers", title, header, rows, note, keys=2)


def _controls_table(results: PopularityResults) -> Table:
    """Return the table of the shortlist, beside those of the same-port control and the placebo."""
    lists = {
        "Shortlist": results.features(ListName("shortlist")),
        "Against same-port normal rows": results.table("controls", control="same_port")["feature"],
        "Placebo": results.table("controls", control="placebo")["feature"],
    }
    header, rows = side_by_side(lists)
    placebo_auc = ", ".join(
        f"{row.dataset} {row.auc:.3f}" for row in results.table("placebo").itertuples()
    )
    note = (
        "In the placebo, normal rows on an attack's port stand in for that attack. "
        f"Its AUC with all features: {placebo_auc}."
    )
    return Table("controls", "The shortlist and its controls", header, rows, note, keys=0)


def _unseen_table(results: PopularityResults) -> Table:
    """Return the table of each attack's recall when training had it, and when it did not."""
    recall = results.table("unseen").groupby(["dataset", "method", "seen"])["recall_1pct"].mean()
    method_and_seen = {
        "Shortlist, seen": ("shortlist", True),
        "Shortlist, left out": ("shortlist", False),
        "All features, seen": ("all", True),
        "All features, left out": ("all", False),
    }
    rows = []
    for dataset in results.datasets:
        cells = [
            percent(recall[dataset, method, seen]) for method, seen in method_and_seen.values()
        ]
        rows.append([dataset, *cells])
    title = "Recall at 1% false alarms on an attack that training never saw"
    note = (
        "One LightGBM detector for all attacks. The attack that is left out of training still had "
        "its say in the shortlist; with all features it has none."
    )
    return Table("unseen", title, ["Dataset", *method_and_seen], rows, note)


def _traits_table(results: PopularityResults) -> Table:
    """Return the table of the shortlist's recall with and without its machine traits."""
    recall = results.table("traits").pivot_table(
        values="recall_1pct", index=["dataset", "split"], columns="traits"
    )
    rows = [
        [dataset, results.split_words(kind), percent(by_traits[True]), percent(by_traits[False])]
        for (dataset, kind), by_traits in recall.iterrows()
    ]
    header = ["Dataset", "Tested on", "With traits", "Without"]
    note = (
        "The recall of LightGBM with its defaults, at 1% false alarms, on the first repeat."
        " The next best features take the traits' places."
    )
    return Table("traits", "The shortlist without traits of a machine", header, rows, note, keys=2)


def _duplicates_table(counts: pd.DataFrame) -> Table:
    """Return the table of the tidy result `duplicates`, which `counts` holds indexed by dataset."""
    header = [
        "Dataset",
        "Rows",
        "Distinct",
        "Equal to a row of another label",
        "Equal to a normal row",
    ]
    rows = list(counts[["rows", "distinct", "other_label", "normal_label"]].itertuples())
    note = "Rows are equal if all their features are."
    return Table("duplicates", "Repeated and clashing attack rows", header, rows, note)


def _copies_table(results: PopularityResults) -> Table:
    """Return the table of each split's copies of training rows, and its results without them."""
    rows = []
    for name in (ListName("all"), results.lead_list):
        for kind in SPLIT_KINDS:
            tested = results.mean_metrics(name, split=kind).dropna(subset="n_copies")
            for dataset, means in tested.iterrows():
                keys = [results.list_title(name), results.split_words(kind), dataset]
                rows.append([*keys, *copy_cells(means)])
    title = f"Results with and without copies of training rows, {results.settings.lead_classifier}"
    header = ["List", "Tested on", "Dataset", *COPY_HEADINGS]
    return Table("copies", title, header, rows, COPY_NOTE, keys=3)


def _giveaways_table(results: PopularityResults) -> Table:
    """Return the table of each dataset's five most accurate give-away features."""
    most_accurate = results.table("giveaways").groupby("dataset").head(5)
    header = ["Dataset", "Feature", "Accuracy alone"]
    rows = [
        [row.dataset, row.feature, percent(row.accuracy, 1)] for row in most_accurate.itertuples()
    ]
    note = f"At least {GIVEAWAY_ACCURACY:.0%} on balanced rows. Up to five per dataset."
    return Table("giveaways", "Single features that nearly give the label", header, rows, note)
