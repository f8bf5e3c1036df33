"""The UIAD study's section of the report, and the sentences of its answer."""

from collections.abc import Iterator
from typing import Any

from featpop.phrases import count, detects, how_to_detect, span
from featpop.report.content import Answer, Question, figure_name
from featpop.report.deliverables import Deliverables
from featpop.report.results import Results
from featpop.report.section import publish
from featpop.studies.uiad.checks import checks
from featpop.studies.uiad.figures import figures
from featpop.studies.uiad.tables import detail_tables, overview_table
from featpop.studies.uiad.traffic import Traffic
from featpop.tidy import where


def section(results: Results, traffic: Traffic, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    tables = list(detail_tables(results, traffic))
    study_answer = answer(results, traffic)
    drawings, questions = figures(results), _questions(results, traffic)
    return publish(results, deliverables, "UIAD", study_answer, tables, drawings, "", questions)


def answer(results: Results, traffic: Traffic) -> Answer:
    """Return the study's answer: how well UIAD detects attacks, and how far that can be trusted."""
    tested_on = "the test files" if traffic.rows["held_out"].any() else "a random 30% of the rows"
    headline = f"On {tested_on}, UIAD {_detection_phrase(results, 'uiad')}."
    sentences = [
        "UIAD is a detector for attacks that training never saw.",
        "Its first stage compares each row with a profile of normal traffic, and its second stage,"
        " a boosted classifier, makes the decision.",
        "featpop reconstructs both stages from the paper's prose, because the equations are missing"
        " from its text.",
    ]
    return Answer(
        headline,
        sentences,
        tables=[overview_table(results)],
        checks=checks(results, traffic),
        terminal=[how_to_detect(results.config["name"], "uiad")],
    )


def _questions(results: Results, traffic: Traffic) -> list[Question]:
    """Return the reader's questions, with the tables and figures that answer each."""
    return [
        Question(
            "How does UIAD compare with other models?",
            list(_comparison_sentences(results)),
            [[figure_name("rates"), "runs"]],
            ["evaluation"],
        ),
        Question("Which attacks are detected?", rows=[["attacks"]]),
        Question(
            "Which features are used?", [_selection_sentence(results)], [["choices"]], ["features"]
        ),
        Question("What was UIAD trained on?", list(_training_limits(traffic)), folded=["sizes"]),
        Question(
            "How do I use the saved detector?", [how_to_detect(results.config["name"], "uiad")]
        ),
    ]


def _mean_rate(results: Results, model: str, rate: str) -> float:
    """Return one of a model's rates, as the mean over the runs."""
    return results.table("evaluation", model=model)[rate].iloc[0]


def _detection_phrase(results: Results, model: str) -> str:
    """Return a phrase that gives a model's recall and false-alarm rate."""
    recall = _mean_rate(results, model, "detection_rate")
    return detects(recall, _mean_rate(results, model, "false_alarm_rate"))


def _comparison_sentences(results: Results) -> Iterator[str]:
    """Give the rates of UIAD as published, of its first stage alone, and of a random forest."""
    yield (
        "featpop chooses UIAD's threshold and features on the training rows. With the paper's"
        " settings instead, which are the selected features and a threshold of 0.5, UIAD"
        f" {_detection_phrase(results, 'uiad_as_published')}."
    )
    yield f"UIAD's first stage alone {_detection_phrase(results, 'statistical')}."
    if len(results.table("evaluation", model="random_forest")):
        yield (
            "A plain random forest with a threshold of 0.5"
            f" {_detection_phrase(results, 'random_forest')}."
        )


def _selection_sentence(results: Results) -> str:
    """Say how many features were selected, and how often all features were used instead."""
    choices = results.table("choices", features="selected")
    n_rejected = (~choices["chosen"]).sum()
    return (
        f"The paper's hybrid selection keeps {span(choices['n_features'], 'd')} of the features."
        " Each run then uses either those or all features, whichever detect more of the attacks"
        " that it holds out of its training rows. All features were used in"
        f" {n_rejected} of {count(len(choices), 'run')}."
    )


def _training_limits(traffic: Traffic) -> Iterator[str]:
    """Yield the ways in which the data or the config keep UIAD from working as designed."""
    if where(traffic.rows, part="train", attack=True)["label"].nunique() == 1:
        yield (
            "The training rows have only one kind of attack. UIAD's settings were therefore chosen"
            " on held-out rows of that kind, and may not suit other kinds."
        )
    if not traffic.size_feature:
        yield (
            "The config names no column of bytes under data.size. The first stage therefore flags"
            " every row with a value that no normal training row has."
        )
