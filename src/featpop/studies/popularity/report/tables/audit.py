"""Tables on what the detectors really learned."""

from collections.abc import Iterator

from featpop.report.table import Table, percent, side_by_side
from featpop.selection import ListName
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY
from featpop.studies.popularity.report.results import PopularityResults


def audit_tables(results: PopularityResults) -> Iterator[Table]:
    counts = results.table("duplicates").set_index("dataset").loc[results.datasets]
    if counts[["same_port", "same_file"]].notna().any(axis=None):
        yield _peers(results)
    if results.has("placebo"):
        yield _controls(results)
    if results.has("unseen"):
        yield _unseen(results)
    if results.has("traits"):
        recall = results.table("traits").pivot_table("recall_1pct", ["dataset", "split"], "traits")
        rows = [
            [d, results.split_words(s), percent(own[True]), percent(own[False])]
            for (d, s), own in recall.iterrows()
        ]
        header = ["Dataset", "Tested on", "With traits", "Without"]
        note = (
            "The recall of LightGBM with its defaults, at 1% false alarms, on the first repeat."
            " The next best features take the traits' places."
        )
        yield Table(
            "traits", "The shortlist without traits of a machine", header, rows, note, keys=2
        )
    yield Table(
        "duplicates",
        "Repeated and clashing attack rows",
        ["Dataset", "Rows", "Distinct", "Equal to a row of another label", "Equal to a normal row"],
        list(counts[["rows", "distinct", "other_label", "normal_label"]].itertuples()),
        "Rows are equal if all their features are.",
    )
    if results.has("giveaways"):
        best = results.table("giveaways").groupby("dataset").head(5)
        yield Table(
            "giveaways",
            "Single features that nearly give the label",
            ["Dataset", "Feature", "Accuracy alone"],
            [
                [dataset, feature, percent(accuracy, 1)]
                for dataset, feature, accuracy in best.itertuples(index=False)
            ],
            f"At least {GIVEAWAY_ACCURACY:.0%} on balanced rows. Up to five per dataset.",
        )


def _peers(results: PopularityResults) -> Table:
    counts = results.table("duplicates").set_index("dataset").astype(object)
    rows = []
    for name in (ListName("all"), results.lead):
        for dataset, own in results.means(name).iterrows():
            rows.append([results.title(name), dataset, own["auc"]])
            for peers in ("same_port", "same_file"):
                rows[-1] += [counts[peers][dataset], own[f"auc_{peers}"]]
    return Table(
        "peers",
        f"AUC against normal rows of the same port or file, {results.settings.lead_classifier}",
        [
            "List",
            "Dataset",
            "AUC",
            "Normal rows, same port",
            "AUC, same port",
            "Normal rows, same file",
            "AUC, same file",
        ],
        rows,
        "The same models and scores, with fewer normal rows. A port is an attack's if it has a"
        " tenth of its rows. na: no normal row shares it, or all do.",
        keys=2,
    )


def _controls(results: PopularityResults) -> Table:
    lists = {
        "Shortlist": results.features(ListName("shortlist")),
        "Against same-port normal rows": results.table("controls", control="same_port")["feature"],
        "Placebo": results.table("controls", control="placebo")["feature"],
    }
    placebo = ", ".join(
        f"{row.dataset} {row.auc:.3f}" for row in results.table("placebo").itertuples()
    )
    note = (
        "In the placebo, normal rows on an attack's port stand in for that attack. "
        f"Its AUC with all features: {placebo}."
    )
    return Table("controls", "The shortlist and its controls", *side_by_side(lists), note, keys=0)


def _unseen(results: PopularityResults) -> Table:
    recall = results.table("unseen").groupby(["dataset", "method", "seen"])["recall_1pct"].mean()
    cases = [(method, seen) for method in ("shortlist", "all") for seen in (True, False)]
    return Table(
        "unseen",
        "Recall at 1% false alarms on an attack that training never saw",
        [
            "Dataset",
            "Shortlist, seen",
            "Shortlist, left out",
            "All features, seen",
            "All features, left out",
        ],
        [
            [d, *(percent(recall[d, method, seen]) for method, seen in cases)]
            for d in results.datasets
        ],
        "One LightGBM detector for all attacks. The attack that is left out of training still had "
        "its say in the shortlist; with all features it has none.",
    )
