"""The CCAID study's section of the report, and the sentences of its answer."""

from collections.abc import Iterator, Sequence
from typing import Any

from featpop.phrases import count, detects, how_to_detect, names
from featpop.report.content import Answer, Question, figure_name
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.report.table import Table
from featpop.studies.ccaid.checks import checks
from featpop.studies.ccaid.figures import figures
from featpop.studies.ccaid.results import category_accuracy
from featpop.studies.ccaid.split_results import SplitResults
from featpop.studies.ccaid.splits import NO_DATASET
from featpop.studies.ccaid.tables import (
    detail_tables,
    overview_table,
    validation_table,
)
from featpop.tidy import where


def section(results: SplitResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    splits = [results.only(split=split) for split in results.table("counts")["split"].unique()]
    paper_split = splits[-1]
    tables: list[Table] = []
    for split in splits:
        tables += detail_tables(split)
    tables.append(validation_table(paper_split))
    study_answer = answer(splits, results.config["name"])
    drawings, questions = figures(splits), _questions(splits)
    return publish(results, deliverables, "CCAID", study_answer, tables, drawings, "", questions)


def answer(splits: Sequence[SplitResults], run_name: str) -> Answer:
    """Return the study's answer, which leads with the first split. The last must be the paper's."""
    leading_split, paper_split = splits[0], splits[-1]
    rates = leading_split.binary_rates()
    tested_on = "a random fifth of the rows" if leading_split is paper_split else "the test files"
    headline = f"On {tested_on}, CCAID {detects(rates['recall'], rates['fpr'])}."
    sentences = [
        "CCAID first decides whether a row is an attack, and then names the type of attack.",
        _features_sentence(leading_split),
    ]
    if leading_split is not paper_split:
        sentences.append(
            f"Its accuracy is {rates['accuracy']:.2%} on the test files, and"
            f" {paper_split.binary_rates()['accuracy']:.2%} on the paper's easier split, where"
            " training sees the same kinds of attack as the test."
        )
    return Answer(
        headline,
        sentences,
        tables=[overview_table(splits)],
        checks=checks(leading_split),
        terminal=[*sentences[1:], how_to_detect(run_name, "ccaid")],
    )


def _questions(splits: Sequence[SplitResults]) -> list[Question]:
    """Return the reader's questions. The leading split's tables are open, and the rest folded."""
    leading_split = splits[0]
    split = leading_split.split
    usage = [
        how_to_detect(leading_split.config["name"], "ccaid"),
        "The saved detector contains its training rows, because its nearest-neighbour classifier"
        " needs them. Share it only with people who may see those rows.",
    ]
    engine = (
        "CCAID's binary engine calls a row an attack if most of its three classifiers do: a"
        " decision tree, a random forest and a nearest-neighbour classifier. The other classifiers"
        " shown here are for comparison."
    )
    selection = (
        "CCAID's selection method, HEFSM, keeps the features that are on the lists of all three of"
        " its rankers."
    )
    return [
        Question(
            "How well are attacks told from normal traffic?",
            [engine],
            [[figure_name("accuracy"), f"{split}_binary_engine_confusion"]],
            ["*_binary", "*_attacks", "*_binary_engine_confusion", "validation"],
        ),
        Question(
            "Is the type of attack named correctly?",
            list(_attack_type_sentences(leading_split)),
            [[figure_name("confusion"), f"{split}_chain_confusion"]],
            ["*_multiclass_engine", "*_chain", "*_confusion"],
        ),
        Question(
            "Which features were selected?", [selection], [[f"{split}_features"]], ["*_features"]
        ),
        Question("How many rows and how much time did it take?", folded=["*_sizes", "*_times"]),
        Question("How do I use the saved detector?", usage),
    ]


def _features_sentence(results: SplitResults) -> str:
    """Name the selected features."""
    features = results.selected_features
    return f"It uses {count(len(features), 'selected feature')}: {names(features, most=12)}."


def _attack_type_sentences(results: SplitResults) -> Iterator[str]:
    """Say how often an attack's type is named correctly, and which rows have no type."""
    if len(results.multiclass_rates()) > 1:
        engine_accuracy = category_accuracy(results.counts("multiclass_engine"))
        chain_accuracy = category_accuracy(results.counts("chain"))
        yield (
            "CCAID's multi-class engine names the type. If it is given all attack rows of"
            f" {results.title}, it names {engine_accuracy:.1%} of them correctly. In real use, it"
            f" gets only the rows that the binary engine flags. Then {chain_accuracy:.1%} of all"
            " rows are correctly called normal or given their type."
        )
    n_without_type = where(results.table("sizes"), category=NO_DATASET)["rows"].sum()
    if n_without_type:
        yield (
            f"The config gives no type for the label of {count(n_without_type, 'test row')}."
            " Such rows count as attacks to detect, but are left out of the results on types."
        )
