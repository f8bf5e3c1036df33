"""Write the study's answer, which is the first screen of its report, from its results."""

from pathlib import Path
from typing import Any

import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.phrases import count, names, span
from featpop.report.content import Answer, checks_table
from featpop.report.copies import resting_on_copies
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.studies.popularity.report.cautions import cautions
from featpop.studies.popularity.report.checks.detector import (
    detector_means,
    missed_attacks_sentence,
)
from featpop.studies.popularity.report.checks.scorecard import scorecard
from featpop.studies.popularity.report.checks.shortcuts import SHORTCUTS, explained_by
from featpop.studies.popularity.report.methods import methods_paragraph
from featpop.studies.popularity.report.notes import lead_classifier
from featpop.studies.popularity.report.questions import questions
from featpop.studies.popularity.report.recall import lead_recalls, recall_drawings
from featpop.studies.popularity.report.results import PopularityResults
from featpop.studies.popularity.report.tables.answer import answer_tables, meanings_table
from featpop.studies.popularity.report.tables.audit import audit_tables
from featpop.studies.popularity.report.tables.metrics import metric_tables
from featpop.studies.popularity.report.tables.paper import calibrated_tables, paper_tables
from featpop.studies.popularity.report.tables.trust import families_table, trust_tables

MAX_PRINTED_FEATURES = 12
MAX_PRINTED_FAMILIES = 4


def tables_section(results: PopularityResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the report's `section` with the answer and tables, their `files`, and the `checks`."""
    details = [
        *answer_tables(results),
        *metric_tables(results),
        *trust_tables(results),
        *audit_tables(results),
        *calibrated_tables(results),
        *paper_tables(results),
    ]
    study_answer = answer(results)
    on_first_screen = {table.name for table in study_answer.tables}
    published = publish(
        results,
        deliverables,
        "Feature popularity",
        study_answer,
        [table for table in details if table.name not in on_first_screen],
        drawings=recall_drawings(results),
        methods=methods_paragraph(results),
        questions=questions(results),
    )
    return published | {"checks": checks_table(study_answer.checks)}


def answer(results: PopularityResults) -> Answer:
    """Return the first screen of the report, and the lines that the terminal prints."""
    tables = []
    terminal = list(filter(None, [missed_attacks_sentence(results)]))
    if features := results.features(results.lead_list):
        tables.append(meanings_table(results))
        subject = "The features are" if len(features) > 1 else "The feature is"
        terminal.append(f"{subject} {names(features, MAX_PRINTED_FEATURES)}.")
    elif results.has_findings and len(results.datasets) > 1:
        tables.append(families_table(results))
        families = tables[0].rows[:MAX_PRINTED_FAMILIES]
        terminal += [f"Features for {members}: {listed}" for _, members, listed in families]
    sentences = []
    if lead_recalls(results)["recall"].notna().any():
        describe = _test_file_sentences if len(results.test_file_scores) else _split_sentences
        sentences = describe(results)
    return Answer(
        _headline(results),
        sentences,
        cautions=list(cautions(results)),
        tables=tables,
        checks=scorecard(results),
        figure="recall",
        terminal=terminal,
    )


def _headline(results: PopularityResults) -> str:
    """Return the answer in one sentence."""
    if results.lead_list.method == "paper":
        n_features = count(len(results.features(results.lead_list)), "feature")
        return f"The paper's method lists {n_features}, but it does not test them against chance."
    if results.features(results.lead_list):
        return f"{_detection_claim(results)}{_reservation(results)}."
    if not results.has_findings:
        return "Nothing beat chance, so there are no features to recommend."
    if results.rankers_disagree:
        return "Some features beat chance, but the rankers agree on none of them."
    with_signal = results.passed_screen(ds_a=1)["dataset"]
    if with_signal.nunique() < len(results.datasets):
        attacks = results.dataset_words(with_signal)
        return f"Nothing is shared: features beat chance only for {attacks}."
    return "Nothing is shared: these attacks need different features."


def _detection_claim(results: PopularityResults) -> str:
    """Return the main clause of the headline for a leading list that has features."""
    n_features = len(results.features(results.lead_list))
    features, verb_ending = count(n_features, "feature"), "s" if n_features == 1 else ""
    recalls = lead_recalls(results)["recall"].dropna()
    if recalls.empty:
        return f"{features} beat{verb_ending} chance"
    plural = "attacks" if results.config["data"]["normal"] else "classes"
    attacks = f"each of {len(recalls)} {plural}" if len(recalls) > 1 else recalls.index[0]
    claim = f"{features} detect{verb_ending} {span(recalls, '.0%')} of the rows of {attacks}"
    if results.test_file_scores.empty:
        return f"{claim}, at 1% false alarms"
    false_alarms = results.test_file_scores["false_alarms"].dropna()
    with_false_alarms = f", at {span(false_alarms, '.1%')} false alarms"
    return f"On the test files, {claim}{with_false_alarms if len(false_alarms) else ''}"


def _reservation(results: PopularityResults) -> str:
    """Return a clause without which the headline would mislead, or "" if none is needed."""
    for peers, shortcut in SHORTCUTS.items():
        if explained := explained_by(results, peers):
            is_general = len(explained) == len(results.datasets)
            scope = "" if is_general else f"for {names(explained, 2)} "
            return f", but {scope}the models mostly recognise the {shortcut}"
    if len(results.test_file_scores):
        means = detector_means(results.test_file_scores)
    else:
        means = results.mean_metrics(results.lead_list)
    if len(copied := resting_on_copies(means)):
        return f", but the result for {names(copied.index, 2)} rests on copies of training rows"
    return ""


def _split_sentences(results: PopularityResults) -> list[str]:
    """Return the sentences that say which data, models, lists and splits gave the recalls."""
    settings = results.settings
    model = (
        "The recalls are means over the folds of a cross-validation on"
        f" {_data_phrase(results, is_test=False)}, with one {lead_classifier(results)} model per"
        " attack."
    )
    tested_kinds = set(results.table("evaluation", protocol=settings.lead_protocol)["split"])
    tests = [results.split_words(kind) for kind in SPLIT_KINDS if kind in tested_kinds]
    if settings.lead_protocol == "paper":
        return [
            model,
            "The models were tested on random rows, which also served to choose the features.",
        ]
    if results.tested_list.method == "all":
        selection = "Since no list is shared, these models use all features."
    else:
        selection = "Each fold chose its own features, which may differ from those below."
    if tested_kinds == {"rows"}:
        split = "The models were tested only on random rows, so new traffic may give less recall."
    else:
        split = f"The chart shows each attack's lowest recall in the tests on {names(tests)}."
    return [model, selection, split]


def _test_file_sentences(results: PopularityResults) -> list[str]:
    """Return the sentences that say how the recalls on the test files came about."""
    model = "the saved detector, a single model for all attacks"
    if not results.config["data"]["normal"]:
        model = "one model per class"
    sentences = [
        f"The recalls are those of {model}, which was trained on"
        f" {_data_phrase(results, is_test=False)} and tested on"
        f" {_data_phrase(results, is_test=True)}."
    ]
    if len(tied := _attacks_without_alarms(results.test_file_scores)):
        return [
            *sentences,
            f"For {names(tied['dataset'], 3)}, AUC is {span(tied['auc'], '.2f')}, but too many"
            " normal rows score as high as the attack for any alarm; raise"
            " popularity.false_alarms.",
        ]
    target = 100 * results.settings.false_alarms
    return [*sentences, f"The threshold was set for {target:g}% false alarms in training."]


def _attacks_without_alarms(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the scores with no alarm at all, where a threshold within a tie would catch some."""
    clearly_above_guessing = 0.015
    is_silent = scores["recall"] + scores["false_alarms"] == 0
    return scores[is_silent & (scores["recall_1pct"] > clearly_above_guessing)]


def _data_phrase(results: PopularityResults, is_test: bool) -> str:
    """Return a phrase for the training files or the test files, such as `flows.csv`."""
    if results.synthetic:
        return "synthetic flows"
    strata = results.store.strata
    files = [Path(file).name for file in strata["file"][strata["test"] == is_test].unique()]
    return names(files) if len(files) <= 2 else f"{files[0]} and {len(files) - 1} more files"
