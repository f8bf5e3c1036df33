"""Tables on how far each list can be trusted."""

from collections.abc import Iterator

import pandas as pd

from featpop.evaluation.statistics import MARGIN
from featpop.report.table import Cell, Columns, Table, p_values, percent
from featpop.selection import every_list
from featpop.studies.popularity.report.results import PopularityResults
from featpop.studies.popularity.report.tables.paper import performance
from featpop.tidy import where


def trust_tables(results: PopularityResults) -> Iterator[Table]:
    protocols = results.settings.protocols
    if "nested" in protocols:
        yield performance(
            results, "nested", ("all", *results.settings.methods, *results.settings.others)
        )
    yield from (_comparison(results, protocol) for protocol in sorted(protocols))
    if len(protocols) > 1:
        yield _flattery(results)
    yield _stability(results)
    yield _borda(results)
    if len(results.datasets) > 1:
        yield families(results)


def families(results: PopularityResults) -> Table:
    rows = [
        [
            family,
            ", ".join(members),
            ", ".join(results.table("family_lists", family=family)["feature"]) or "(empty)",
        ]
        for family, members in results.table("families").groupby("family")["dataset"]
    ]
    note = (
        f"Datasets whose {results.settings.lead_vote} agreement lists share about half their"
        " features or more are a family. Its list has the features that most of its members"
        " agree on."
    )
    return Table("families", "Attack families", ["Family", "Datasets", "List"], rows, note)


def _comparison(results: PopularityResults, protocol: str) -> Table:
    classifier, lists = results.settings.lead_classifier, []
    for name, scores in list(results.evaluated(protocol).items())[1:]:
        tests = results.of_lead_splits(
            "comparison", protocol, classifier=classifier, **name._asdict()
        )
        empty = where(scores, classifier=classifier, n_features=0)["dataset"].value_counts()
        tests = tests.set_index("dataset").loc[results.datasets].assign(list=results.title(name))
        lists.append(tests.assign(empty=empty.reindex(tests.index, fill_value=0)).reset_index())
    columns: Columns = {
        "List": "list",
        "Dataset": "dataset",
        "AUC": "auc",
        "Difference": "difference",
    }
    columns |= {"From": "low", "To": "high", "p": p_values("p"), "Holm's p": p_values("p_holm")}
    columns |= {
        "As good": lambda row: "yes" if row["as_good"] else "not shown",
        "Empty folds": "empty",
    }
    title = f"Each list against all features, {protocol} protocol, {classifier}"
    note = (
        "The corrected resampled t-test, with its 95% interval. A list is as good where the"
        f" interval excludes a loss of {MARGIN}. A fold whose list is empty scores 0.5."
        " Each dataset is on its hardest kind of split."
    )
    rows = pd.concat(lists or [pd.DataFrame()])
    return Table.of(f"comparison_{protocol}", title, rows, columns, note, keys=2)


def _flattery(results: PopularityResults) -> Table:
    rows = []
    for name in results.evaluated("nested"):
        paper, nested = (results.means(name, protocol)["auc"] for protocol in ("paper", "nested"))
        rows += [
            [results.title(name), d, paper[d], nested[d], paper[d] - nested[d]]
            for d in results.datasets
        ]
    return Table(
        "flattery",
        f"How much the paper's protocol flatters, {results.settings.lead_classifier}",
        ["List", "Dataset", "Paper's AUC", "Nested AUC", "Difference"],
        rows,
        "The protocols have different folds, so a small difference may be noise. "
        "na: the list has fewer than two features.",
        keys=2,
    )


def _stability(results: PopularityResults) -> Table:
    settings, rows = results.settings, []
    for name in every_list([*settings.methods, *settings.baselines], settings.fst_a, settings.ds_a):
        own = results.table("stability", **name._asdict()).set_index("across")
        lengths = [Cell(own["mean_length"][across], digits=1) for across in ("draw", "shuffled")]
        stable = own["stability"].reindex(["draw", "fold"])
        rows.append(
            [
                results.title(name),
                len(results.features(name)),
                *lengths,
                percent(own["empty"]["shuffled"]),
                *stable,
            ]
        )
    header = ["List", "Length", "Mean length", "Mean length, shuffled", "Empty, shuffled"]
    header += ["Stability over undersamples", "Stability over training folds"]
    note = (
        f"Over {settings.draws} new undersamples, and as many with shuffled labels. Nogueira's "
        "stability is 1 if the list is always the same, and near 0 if it is random."
    )
    return Table("stability", "Each list against chance, and its stability", header, rows, note)


def _borda(results: PopularityResults) -> Table:
    name = results.loosest(results.settings.lead_vote)
    places = (
        results.table("borda", method=name.method).query("points > 0").sort_values("borda_rank")
    )
    listed = results.table("rankings", method=name.method, listed=True)["feature"].value_counts()
    agreed = results.table("agreement", method=name.method, fst_a=name.fst_a)[
        "feature"
    ].value_counts()
    shown = places[
        (places["borda_rank"] <= results.settings.top_n[0]) | places["feature"].isin(agreed.index)
    ]
    return Table(
        "borda",
        f"Borda's rank beside the {name.method} vote",
        [
            "Feature",
            "Borda's rank",
            "Rankers' lists that hold it",
            f"Datasets with {name.fst_a} votes",
        ],
        [
            [f, place, listed.get(f, 0), agreed.get(f, 0)]
            for f, place in zip(shown["feature"], shown["borda_rank"], strict=True)
        ],
        "Borda's count adds up a feature's places in every ranker's order for every dataset.",
    )
