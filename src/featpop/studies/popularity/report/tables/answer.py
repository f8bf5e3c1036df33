"""The tables that stand beside the answer."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.evaluation.statistics import corrected_t_test, units
from featpop.phrases import names
from featpop.report.table import Columns, Table, percent, percents
from featpop.selection import ListName
from featpop.studies.popularity.audit.direction import in_words
from featpop.studies.popularity.detector.sentences import on_hardest_split
from featpop.studies.popularity.report.results import PopularityResults


def features_table(results: PopularityResults) -> Table:
    rates, passed = results.rates(results.lead), results.beat_chance(results.settings.ds_a[0])
    header = [
        "Feature",
        "Meaning",
        "In attacks",
        "Beats chance for",
        "Chosen again",
        "Chosen by chance",
    ]
    controls = {"same_port": "Chosen on the same port", "placebo": "Chosen by the placebo"}
    controls = controls if results.has("placebo") else {}
    rows = []
    for feature in results.features(results.lead):
        supporters = set(passed["dataset"][passed["feature"] == feature])
        support = ", ".join(dataset for dataset in results.datasets if dataset in supporters)
        if 3 < len(results.datasets) < 2 * len(supporters):
            others = ", ".join(dataset for dataset in results.datasets if dataset not in supporters)
            support = f"all but {others}" if others else "all"
        meaning = [
            results.store.meaning(feature),
            "A trait of the machine" * (feature in results.store.traits()),
        ]
        partners = passed["partner"][passed["feature"] == feature]
        if partners.notna().all() and len(partners):
            support += f" (together with {names(partners.unique())})"
        marks = [
            "yes" if len(results.table("controls", control=c, feature=feature)) else "no"
            for c in controls
        ]
        rows.append(
            [
                feature,
                ". ".join(filter(None, meaning)),
                in_words(results.table("directions", feature=feature), supporters),
                support,
                *map(percent, rates.loc[feature]),
                *marks,
            ]
        )
    note = (
        "In attacks: against normal rows, where it beats chance."
        f" Again: over {results.settings.draws} new undersamples. By chance: with their labels"
        " shuffled. A feature that seldom comes back is weak, or has a near copy to take its place."
    )
    return Table(
        "shortlist", "The features", [*header, *controls.values()], rows, note
    ).without_empty_columns()


def detection_table(results: PopularityResults, name: ListName) -> Table:
    behind = results.table("data/groups").set_index("dataset")
    rows = (
        results.means(name).join(behind).join(results.table("data/datasets").set_index("dataset"))
    )
    columns: Columns = {"Dataset": "dataset", "Rows": "attack_rows"}
    columns |= {results.group_words[1].capitalize(): "groups", "Episodes": "episodes"}
    for kind in SPLIT_KINDS:
        recall = results.means(name, split=kind)["recall_1pct"]
        rows[f"on_{kind}"] = [
            replace(percent(share), bold=results.lead_splits[dataset] == kind)
            for dataset, share in recall.items()
        ]
        columns[f"Caught on {results.split_words(kind)}"] = f"on_{kind}"
    rows[["low", "high"]] = [_interval(results, name, dataset) for dataset in rows.index]
    rows["of_all"] = None if name.method == "all" else results.means(ListName("all"))["auc"]
    columns |= {
        "From": percents("low"),
        "To": percents("high"),
        "At 0.1%": percents("recall_01pct"),
        "AUC": "auc",
    }
    columns |= {
        "AUC, all features": "of_all",
        "AUC, same port": "auc_same_port",
        "AUC, same file": "auc_same_file",
    }
    note = (
        "Caught: at 1% false alarms. The columns to its right are for the lowest, in bold;"
        f" its 95% interval counts {results.group_words[1]} or episodes where the split does."
        " na: the attack has too few for that test."
        f" One {results.settings.lead_classifier} model per dataset,"
        f" {results.settings.lead_protocol} cross-validation."
    )
    title = f"Detection with {'' if name.method == 'all' else 'the '}{results.title(name)}"
    return Table.of("detection", title, rows.reset_index(), columns, note).without_empty_columns()


def _interval(results: PopularityResults, name: ListName, dataset: str) -> list[float]:
    """That of the lowest recall. If there are groups or episodes, never one that counts rows."""
    values = {"classifier": results.settings.lead_classifier, "dataset": dataset, **name._asdict()}
    scores = results.table("evaluation", protocol=results.settings.lead_protocol, **values)
    lead, folds, margins = results.lead_splits[dataset], results.config["evaluation"]["folds"], {}
    for kind, recall in scores.groupby("split")["recall_1pct"]:
        found = corrected_t_test(recall, folds, units(results.table("data/groups"), kind, dataset))
        margins[kind] = found.high - found.difference
    margin = margins.get(lead) if lead != "rows" else pd.Series(margins, dtype=float).max()
    mean = scores["recall_1pct"][scores["split"] == lead].mean()
    return list(np.clip(mean + np.array([-1, 1]) * np.float64(margin), 0, 1))


def held_out_table(results: PopularityResults) -> Table:
    keys = ["method", "dataset"]
    spread = results.table("held_out_repeats").groupby(keys)["recall"]
    columns: Columns = {
        "List": lambda row: results.title(results.loosest(row["method"])),
        "Dataset": "dataset",
        "Attack rows": "attack_rows",
        "Caught": percents("recall"),
        "Other trainings, from": percents("min"),
        "To": percents("max"),
        "False alarms": percents("false_alarms", 1),
        "AUC": "auc",
        "Caught at 1% false alarms": percents("recall_1pct"),
        "At 0.1%": percents("recall_01pct"),
    }
    note = (
        "The saved detector, its rule, and others like it on other lists, with thresholds from"
        f" the training files. Other trainings: the range over {spread.size().max()} seeds. The"
        " last two columns reset the threshold on the test files' own normal rows."
    )
    rows = results.table("held_out").join(spread.agg(["min", "max"]), on=keys)
    order = [results.lead.method, "rule", "all", *results.settings.others]
    rows = rows.sort_values("method", key=lambda names: names.map(order.index), kind="stable")
    return Table.of("held_out", "Detection on the test files", rows, columns, note, keys=2)


def detector_tables(results: PopularityResults) -> Iterator[Table]:
    """The saved detector beside its rule."""
    if not results.has_detector:
        return
    if results.has("rule_text"):
        note = "A missing number meets no condition. For SQL: featpop rule MODEL --sql"
        lines = [[line] for line in results.table("rule_text")["line"]]
        yield Table("rule", "The detector's rule", ["Flag a row"], lines, note, keys=0)
    keys, folds = ["dataset", "split"], results.table("detector")
    rows = on_hardest_split(folds, by=folds).merge(
        on_hardest_split(results.table("rule"), by=folds), on=keys, suffixes=("", "_rule")
    )
    named = results.table("names").groupby(keys)[["flagged", "named_right"]].sum()
    rows = rows.join(
        (named["named_right"] / named["flagged"]).rename("right").astype(float), on=keys
    )
    columns: Columns = {
        "Dataset": "dataset",
        "Tested on": lambda r: results.split_words(r["split"]),
    }
    columns |= {
        "Model catches": percents("recall"),
        "Its false alarms": percents("false_alarms", 1),
    }
    columns |= {"Named right": percents("right"), "Rule catches": percents("recall_rule")}
    columns["Rule's false alarms"] = percents("false_alarms_rule", 1)
    note = (
        "Both are trained anew in each fold of the first repeat, and tested on the kind of split"
        " where the model does worst. Named right: of the attack's flagged rows."
    )
    rows = rows.sort_values("dataset", key=lambda names: names.map(results.datasets.index))
    yield Table.of("detector", "The saved detector and its rule", rows, columns, note)
