"""Build the tables of the leading list's features and recall, and those of the saved detector."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.evaluation.statistics import corrected_t_test, units
from featpop.phrases import names
from featpop.report.table import Columns, Table, percent, percents
from featpop.selection import ListName
from featpop.studies.popularity.audit.direction import describe_direction
from featpop.studies.popularity.detector.sentences import means_on_hardest_split
from featpop.studies.popularity.report.notes import lead_classifier, where_selected
from featpop.studies.popularity.report.results import PopularityResults
from featpop.tidy import where

CONTROL_HEADINGS = {"same_port": "Chosen on the same port", "placebo": "Chosen by the placebo"}
MAX_FIRST_SCREEN_FEATURES = 10


def meanings_table(results: PopularityResults) -> Table:
    """Return the first screen's narrow table of the leading list's features and their meanings."""
    features = results.features(results.lead_list)
    shown = features[:MAX_FIRST_SCREEN_FEATURES]
    rows = [[feature, _describe_meaning(results, feature)] for feature in shown]
    note = ""
    if further := features[len(shown) :]:
        note = f"The list also has {names(further, MAX_FIRST_SCREEN_FEATURES)}."
    table = Table("features", "The chosen features", ["Feature", "Meaning"], rows, note)
    return table.without_empty_columns()


def answer_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the tables with the details of the first screen, and those of the saved detector."""
    if results.has("held_out"):
        yield held_out_table(results)
    if results.lead_list.method != "paper":
        yield detection_table(results, results.tested_list)
        if results.features(results.lead_list):
            yield features_table(results)
    yield from detector_tables(results)


def features_table(results: PopularityResults) -> Table:
    """Return the table of the leading list, with each feature's meaning and the evidence for it."""
    rates = results.listing_rates(results.lead_list)
    passed = results.passed_screen(results.settings.ds_a[0])
    control_headings = CONTROL_HEADINGS if results.has("placebo") else {}
    header = [
        "Feature",
        "Meaning",
        "In attacks",
        "Beats chance for",
        "Chosen again",
        "Chosen by chance",
        *control_headings.values(),
    ]
    rows = []
    for feature in results.features(results.lead_list):
        screen_rows = where(passed, feature=feature)
        supporting_datasets = set(screen_rows["dataset"])
        chosen_by_controls = [
            "no" if results.table("controls", control=control, feature=feature).empty else "yes"
            for control in control_headings
        ]
        rows.append(
            [
                feature,
                _describe_meaning(results, feature),
                describe_direction(
                    results.table("directions", feature=feature), supporting_datasets
                ),
                _describe_support(results.datasets, supporting_datasets, screen_rows["partner"]),
                percent(rates["rate"][feature]),
                percent(rates["chance_rate"][feature]),
                *chosen_by_controls,
            ]
        )
    note = (
        '"In attacks" compares the values of the attacks with those of normal rows. "Chosen again"'
        f" is the share of {results.settings.draws} new undersamples that chose the feature, and"
        ' "Chosen by chance" is that share with shuffled labels. A feature that is seldom chosen'
        " again is weak, or a very similar feature takes its place."
    )
    if control_headings:
        note += (
            ' "Chosen on the same port" says whether the feature is still chosen when each attack'
            ' is compared only with the normal rows on its own ports. "Chosen by the placebo" says'
            " whether it is chosen when those normal rows are labelled as the attack."
        )
    return Table(
        "shortlist", "The evidence for each feature", header, rows, note
    ).without_empty_columns()


def _describe_meaning(results: PopularityResults, feature: str) -> str:
    """Return the format's description of a feature, with a remark if it is a machine trait."""
    sentences = []
    if meaning := results.store.meaning(feature):
        sentences.append(meaning)
    if feature in results.store.traits():
        sentences.append("A trait of the machine")
    return ". ".join(sentences)


def _describe_support(datasets: list[str], supporting: Collection[str], partners: pd.Series) -> str:
    """Return a phrase for the `supporting` datasets, for which a feature passes the screen.

    `partners` has, for each of those, the other feature of the pair that passed, or null if the
    feature passed alone. The partners are named if it never passed alone.
    """
    is_majority_of_many = len(datasets) > 3 and 2 * len(supporting) > len(datasets)
    if is_majority_of_many:
        exceptions = ", ".join(dataset for dataset in datasets if dataset not in supporting)
        phrase = f"all but {exceptions}" if exceptions else "all"
    else:
        phrase = ", ".join(dataset for dataset in datasets if dataset in supporting)
    if len(partners) and partners.notna().all():
        phrase += f" (together with {names(partners.unique())})"
    return phrase


def detection_table(results: PopularityResults, name: ListName) -> Table:
    """Return the table of each dataset's size, and of its recall and AUC with this list."""
    is_all_features = name.method == "all"
    groups_word = results.group_words[1]
    rows = (
        results.mean_metrics(name)
        .join(results.table("data/groups").set_index("dataset"))
        .join(results.table("data/datasets").set_index("dataset"))
    )
    for kind in SPLIT_KINDS:
        recall_by_dataset = results.mean_metrics(name, split=kind)["recall_1pct"]
        rows[f"recall_on_{kind}"] = [
            replace(percent(recall), bold=results.hardest_splits[dataset] == kind)
            for dataset, recall in recall_by_dataset.items()
        ]
    rows[["low", "high"]] = [recall_interval(results, name, dataset) for dataset in rows.index]
    rows["auc_all"] = None if is_all_features else results.mean_metrics(ListName("all"))["auc"]

    columns: Columns = {
        "Attack": "dataset",
        "Rows": "attack_rows",
        groups_word.capitalize(): "groups",
        "Episodes": "episodes",
        **{f"Recall on {results.split_words(kind)}": f"recall_on_{kind}" for kind in SPLIT_KINDS},
        "95% interval, low": percents("low"),
        "95% interval, high": percents("high"),
        "Recall at 0.1% false alarms": percents("recall_01pct"),
        "AUC": "auc",
        "AUC, all features": "auc_all",
        "AUC, same port": "auc_same_port",
        "AUC, same file": "auc_same_file",
    }
    few_units = ""
    if set(results.hardest_splits.values()) != {"rows"}:
        few_units = f" The interval is wider where an attack has few {groups_word} or episodes."
    note = (
        "Each recall is a mean over the test folds, at 1% false alarms unless a heading says"
        " otherwise. The interval and the columns after it are for the test with the lowest recall,"
        f" which is in bold.{few_units} A cell says na if the data does not allow that test. Each"
        f" attack has its own {lead_classifier(results)} model."
        f" {where_selected(results.settings.lead_protocol)}"
    )
    title = f"Detection with {'' if is_all_features else 'the '}{results.list_title(name)}"
    return Table.of("detection", title, rows.reset_index(), columns, note).without_empty_columns()


def recall_interval(results: PopularityResults, name: ListName, dataset: str) -> list[float]:
    """Return the ends of the 95% interval of the dataset's recall on its hardest kind of split.

    If that is the split of random rows, the interval gets the widest margin of any kind of split.
    Rows of one group or episode are alike, so a margin that counts rows would be too narrow.
    """
    scores = results.table(
        "evaluation",
        protocol=results.settings.lead_protocol,
        classifier=results.settings.lead_classifier,
        dataset=dataset,
        **name._asdict(),
    )
    folds = results.config["evaluation"]["folds"]
    margins = {}
    for kind, recall in scores.groupby("split")["recall_1pct"]:
        test = corrected_t_test(recall, folds, units(results.table("data/groups"), kind, dataset))
        margins[kind] = test.high - test.difference
    hardest = results.hardest_splits[dataset]
    if hardest == "rows":
        margin = pd.Series(margins, dtype=float).max()
    else:
        margin = margins.get(hardest, np.nan)
    mean = where(scores, split=hardest)["recall_1pct"].mean()
    return list(np.clip([mean - margin, mean + margin], 0, 1))


def held_out_table(results: PopularityResults) -> Table:
    """Return the table of how the saved detector, its rule and other lists do on the test files."""
    keys = ["method", "dataset"]
    recall_of_repeats = results.table("held_out_repeats").groupby(keys)["recall"]
    rows = results.table("held_out").join(recall_of_repeats.agg(["min", "max"]), on=keys)
    order = [results.lead_list.method, "rule", "all", *results.settings.other_list_names]
    rows = rows.sort_values("method", key=lambda methods: methods.map(order.index), kind="stable")
    columns: Columns = {
        "List": lambda row: results.list_title(results.loosest_list(row["method"])),
        "Attack": "dataset",
        "Attack rows": "attack_rows",
        "Recall": percents("recall"),
        "Lowest recall of any seed": percents("min"),
        "Highest recall of any seed": percents("max"),
        "False alarms": percents("false_alarms", 1),
        "AUC": "auc",
        "Recall at 1% false alarms": percents("recall_1pct"),
        "Recall at 0.1% false alarms": percents("recall_01pct"),
    }
    n_seeds = recall_of_repeats.size().max()
    note = (
        "The rows are the saved detector, its rule, and detectors that were trained in the same way"
        f" on other lists. Each was trained with {n_seeds} random seeds. The thresholds come from"
        " the training files, except that the last two columns set them on the test files' own"
        " normal rows."
    )
    return Table.of("held_out", "Detection on the test files", rows, columns, note, keys=2)


def detector_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the saved detector's rule and the cross-validated scores of both, if one was saved."""
    if not results.has_detector:
        return
    if results.has("rule_text"):
        yield _rule_table(results)
    yield _detector_scores_table(results)


def _rule_table(results: PopularityResults) -> Table:
    lines = [[line] for line in results.table("rule_text")["line"]]
    note = (
        "In this rule, a condition on a missing number is false."
        " `featpop rule MODEL --sql` prints the rule as SQL."
    )
    return Table("rule", "The detector's rule", ["Flag a row"], lines, note, keys=0)


def _detector_scores_table(results: PopularityResults) -> Table:
    keys = ["dataset", "split"]
    detector_scores = results.table("detector")
    detector_means = means_on_hardest_split(detector_scores, detector_scores)
    rule_means = means_on_hardest_split(results.table("rule"), detector_scores)
    name_counts = results.table("names").groupby(keys)[["flagged", "named_right"]].sum()
    share_named_right = (name_counts["named_right"] / name_counts["flagged"]).astype(float)
    rows = (
        detector_means.merge(rule_means, on=keys, suffixes=("", "_rule"))
        .join(share_named_right.rename("share_named_right"), on=keys)
        .sort_values("dataset", key=lambda datasets: datasets.map(results.datasets.index))
    )
    columns: Columns = {
        "Attack": "dataset",
        "Tested on": lambda row: results.split_words(row["split"]),
        "Detector's recall": percents("recall"),
        "Detector's false alarms": percents("false_alarms", 1),
        "Attack type correct": percents("share_named_right"),
        "Rule's recall": percents("recall_rule"),
        "Rule's false alarms": percents("false_alarms_rule", 1),
    }
    note = (
        "The detector and its rule are trained anew in each fold of one cross-validation. The"
        " recalls and false alarms are means over those folds, in the test where the detector has"
        ' its lowest recall. "Attack type correct" is the share of the attack\'s flagged rows for'
        " which the detector names the right attack."
    )
    return Table.of("detector", "The saved detector and its rule", rows, columns, note)
