"""Build the tables of the audit, which show what the models really learned."""

from collections.abc import Iterator

import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.report.copies import COPY_HEADINGS, COPY_NOTE, copy_cells
from featpop.report.table import Cell, Table, percent, side_by_side
from featpop.selection import ListName
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY
from featpop.studies.popularity.audit.peers import MIN_PORT_SHARE
from featpop.studies.popularity.report.notes import MAIN_RECALL, how_tested, lead_classifier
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
        for dataset, means in results.mean_metrics(name).dropna(subset="auc").iterrows():
            row = [results.list_title(name), dataset, means["auc"]]
            for peers, if_uncounted in (("same_port", "all, or no port"), ("same_file", "all")):
                n_peers = Cell(counts[peers][dataset], if_missing=if_uncounted)
                row += [n_peers, means[f"auc_{peers}"]]
            rows.append(row)
    title = "How well attacks are told from normal rows on the same port or in the same file"
    header = [
        "List",
        "Attack",
        "AUC against all normal rows",
        "Normal rows on the attack's main ports",
        "AUC against normal rows on those ports",
        "Normal rows in the attack's files",
        "AUC against normal rows in those files",
    ]
    note = (
        f"Each line compares the same {lead_classifier(results)} models with different normal rows."
        " If the AUC falls towards 0.5, the models recognise the service or the file, and not the"
        f" attack. A main port is one that carries at least {MIN_PORT_SHARE:.0%} of the attack's"
        " rows. The comparison needs some normal rows that share the ports or files, and some that"
        f" do not. {how_tested(results)}"
    )
    table = Table("peers", title, header, rows, note, keys=2)
    return table.without_empty_columns().with_missing_as("not tested") if rows else table


def _controls_table(results: PopularityResults) -> Table:
    """Return the table of the shortlist, beside those of the same-port control and the placebo."""
    same_port = results.table("controls", control="same_port")
    lists = {
        "Shortlist": results.features(ListName("shortlist")),
        "Chosen against normal rows on the same ports": same_port["feature"],
        "Chosen for the placebo": results.table("controls", control="placebo")["feature"],
    }
    header, rows = side_by_side(lists)
    if not any(map(len, lists.values())):
        rows = []
    placebo_auc = ", ".join(
        f"{row.auc:.3f} for {row.dataset}" for row in results.table("placebo").itertuples()
    )
    note = (
        "The selection was repeated in two ways. First, each attack was compared only with the"
        " normal rows on its main ports, so the service could not help. Second, as a placebo,"
        " normal rows on those ports were labelled as the attack. A feature that is chosen for the"
        " placebo may describe the service and not the attack. With all features, LightGBM tells"
        f" the placebo from other normal rows with an AUC of {placebo_auc}."
    )
    title = "Whether the shortlist describes the attacks or only the services that they use"
    return Table("controls", title, header, rows, note, keys=0)


def _unseen_table(results: PopularityResults) -> Table:
    """Return the table of each attack's recall when training had it, and when it did not."""
    recall = results.table("unseen").groupby(["dataset", "method", "seen"])["recall_1pct"].mean()
    method_and_seen = {
        "Shortlist: recall if trained on the attack": ("shortlist", True),
        "Shortlist: recall if not trained on it": ("shortlist", False),
        "All features: recall if trained on the attack": ("all", True),
        "All features: recall if not trained on it": ("all", False),
    }
    rows = []
    for dataset in results.datasets:
        cells = [
            percent(recall[dataset, method, seen]) for method, seen in method_and_seen.values()
        ]
        rows.append([dataset, *cells])
    title = "How well a model detects an attack that it was not trained on"
    note = (
        f"Recall is measured at 1% false alarms. Unlike {MAIN_RECALL}, it comes from a single"
        " LightGBM model for several attacks, and always from one cross-validation on random rows."
        " An attack that was left out of training still helped to select the shortlist, so the"
        " columns for all features are the stricter test."
    )
    table = Table("unseen", title, ["Attack", *method_and_seen], rows, note)
    return table.with_missing_as("not tested")


def _traits_table(results: PopularityResults) -> Table:
    """Return the table of the shortlist's recall with and without its machine traits."""
    recall = results.table("traits").pivot_table(
        values="recall_1pct", index=["dataset", "split"], columns="traits"
    )
    rows = [
        [dataset, results.split_words(kind), percent(by_traits[True]), percent(by_traits[False])]
        for (dataset, kind), by_traits in recall.iterrows()
    ]
    header = ["Attack", "Tested on", "Recall with machine traits", "Recall without machine traits"]
    note = (
        "A machine trait describes a computer and not its behaviour. For the last column, the next"
        " best features replace the shortlist's machine traits. Recall is measured at 1% false"
        f" alarms. Unlike {MAIN_RECALL}, it always comes from LightGBM with its default settings,"
        " and from only one cross-validation on a sample of the rows."
    )
    title = "How much the shortlist relies on machine traits"
    return Table("traits", title, header, rows, note, keys=2).with_missing_as("not tested")


def _duplicates_table(counts: pd.DataFrame) -> Table:
    """Return the table of the tidy result `duplicates`, which `counts` holds indexed by dataset."""
    header = [
        "Attack",
        "Attack rows",
        "Distinct attack rows",
        "Attack rows equal to a row outside the attack",
        "Attack rows equal to a normal row",
    ]
    title = "Attack rows that are repeated, or that also occur with another label"
    if (counts["rows"] == counts["distinct"]).all() and not counts["other_label"].any():
        return Table("duplicates", title, header, [], "There are no such rows.")
    rows = list(counts[["rows", "distinct", "other_label", "normal_label"]].itertuples())
    note = (
        "Two rows are equal if they have the same value in every feature. No model can tell an"
        " attack row from a normal row that equals it: it flags both or neither. So such attack"
        " rows can be detected, but only at the cost of false alarms."
    )
    return Table("duplicates", title, header, rows, note)


def _copies_table(results: PopularityResults) -> Table:
    """Return the table of each split's copies of training rows, and its results without them."""
    rows = []
    has_copies = False
    for name in (ListName("all"), results.lead_list):
        for kind in SPLIT_KINDS:
            tested = results.mean_metrics(name, split=kind).dropna(subset="n_copies")
            has_copies |= tested["n_copies"].any()
            for dataset, means in tested.iterrows():
                keys = [results.list_title(name), results.split_words(kind), dataset]
                rows.append([*keys, *copy_cells(means)])
    title = "Results with and without the test rows that are copies of training rows"
    header = ["List", "Tested on", "Attack", *COPY_HEADINGS]
    if not has_copies:
        return Table("copies", title, header, [], "No test row is a copy.", keys=3)
    note = (
        f"{COPY_NOTE} The classifier is {lead_classifier(results)}. The table shows every kind of"
        f" test, whereas {MAIN_RECALL} is for the test with the lowest recall and includes the"
        " copies."
    )
    return Table("copies", title, header, rows, note, keys=3)


def _giveaways_table(results: PopularityResults) -> Table:
    """Return the table of each dataset's five most accurate give-away features."""
    most_accurate = results.table("giveaways").groupby("dataset").head(5)
    header = ["Attack", "Feature", "Accuracy of this feature alone"]
    rows = [
        [row.dataset, row.feature, percent(row.accuracy, 1)] for row in most_accurate.itertuples()
    ]
    note = (
        f"Each of these features alone classifies at least {GIVEAWAY_ACCURACY:.0%} of the rows"
        " correctly, in a sample with equally many attack rows and normal rows. Such a feature"
        " often reflects how the data was recorded or labelled. Up to five are shown for each"
        " attack. A give-away feature may still fail the screen against chance, because the screen"
        " counts only distinct rows, and an attack may have very few."
    )
    return Table("giveaways", "Features that nearly give the label away", header, rows, note)
