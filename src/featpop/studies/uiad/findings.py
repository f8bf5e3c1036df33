"""The UIAD study's section of the report, and the sentences of its answer."""

from collections.abc import Iterator
from typing import Any

from featpop.phrases import count, detects, how_to_detect, names, span
from featpop.report.content import Answer
from featpop.report.deliverables import Deliverables
from featpop.report.results import Results
from featpop.report.section import publish
from featpop.studies.uiad.figures import figures
from featpop.studies.uiad.tables import detail_tables, overview_table
from featpop.studies.uiad.traffic import Traffic
from featpop.tidy import where


def section(results: Results, traffic: Traffic, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    tables = list(detail_tables(results, traffic))
    study_answer = answer(results, traffic)
    return publish(results, deliverables, "UIAD", study_answer, tables, figures(results))


def answer(results: Results, traffic: Traffic) -> Answer:
    """Return the study's answer: how well UIAD detects attacks, and how other models compare."""
    headline = f"UIAD {_detection_phrase(results, 'uiad')}."
    sentences = [
        *_uiad_sentences(results),
        *_comparison_sentences(results),
        _selection_sentence(results),
        how_to_detect(results.config["name"], "uiad"),
    ]
    return Answer(headline, sentences, list(_cautions(results, traffic)), [overview_table(results)])


def _mean_rate(results: Results, model: str, rate: str) -> float:
    """Return one of a model's rates, as the mean over the runs."""
    return results.table("evaluation", model=model)[rate].iloc[0]


def _detection_phrase(results: Results, model: str) -> str:
    """Return a phrase such as "detects 90.0% of the attack rows at 1.23% false alarms"."""
    recall = _mean_rate(results, model, "detection_rate")
    return detects(recall, _mean_rate(results, model, "false_alarm_rate"))


def _uiad_sentences(results: Results) -> Iterator[str]:
    """Give UIAD's spread over the runs and its recall on unseen attacks, where those exist."""
    runs = results.table("runs", model="uiad")
    if len(runs) > 1:
        yield (
            f"Over {len(runs)} seeds, detection is {span(runs['detection_rate'], '.1%')} and false"
            f" alarms are {span(runs['false_alarm_rate'], '.2%')}."
        )
    unseen = results.table("attacks", model="uiad", seen=False)
    if len(unseen):
        recall = _mean_rate(results, "uiad", "unseen_detection_rate")
        yield (
            f"It detects {recall:.1%} of the {count(unseen['rows'].sum(), 'row')} of attacks that"
            f" training never saw: {names(unseen['label'])}."
        )


def _comparison_sentences(results: Results) -> Iterator[str]:
    """Give the rates of UIAD as published, of its first stage alone, and of a random forest."""
    yield (
        "As published, on the selected features and at a score of 0.5, it"
        f" {_detection_phrase(results, 'uiad_as_published')}."
    )
    yield f"The first stage alone {_detection_phrase(results, 'statistical')}."
    text = (
        "With its threshold set in the same way, a random forest"
        f" {_detection_phrase(results, 'random_forest_same_threshold')}."
    )
    if len(results.table("evaluation", model="random_forest")):
        text += f" At a score of 0.5, it {_detection_phrase(results, 'random_forest')}."
    yield text


def _selection_sentence(results: Results) -> str:
    """Say how many features were selected, and how often all features did better."""
    choices = results.table("choices", features="selected")
    n_rejected = (~choices["chosen"]).sum()
    return (
        f"Hybrid selection keeps {span(choices['n_features'], 'd')} of the features. On attacks"
        f" held out of training, all features did better in {n_rejected} of"
        f" {count(len(choices), 'run')}; each run uses the better set."
    )


def _cautions(results: Results, traffic: Traffic) -> Iterator[str]:
    """Yield the limits that a reader must know before relying on the rates."""
    false_alarms = results.config["uiad"]["false_alarms"]
    if _mean_rate(results, "uiad", "false_alarm_rate") > 2 * false_alarms:
        yield (
            f"The threshold was set for {false_alarms:.2%} false alarms on training rows, and does"
            " not hold on the test rows. `featpop detect --normal` resets it on local traffic."
        )

    rows = traffic.rows
    if not rows["held_out"].any():
        yield "Without data.test_files, the test rows are a random 30%, and so are like the rest."

    n_unseen = len(results.table("attacks", model="uiad", seen=False))
    if n_unseen == 0 and len(results.table("attacks")):
        yield "Every attack in the test rows is of a kind that training saw."
    elif 0 < n_unseen < 3:
        yield f"The unseen attacks are of only {count(n_unseen, 'kind')}. Others may fare worse."

    if where(rows, part="train", attack=True)["label"].nunique() == 1:
        yield "Training has one kind of attack, so settings were chosen on its rows held out."
    if not traffic.size_feature:
        yield "Without data.size, the first stage flags every row that has a new value."

    capped_categories = rows["category"][rows["weight"] > 1].unique()
    if len(capped_categories):
        yield (
            f"uiad.max_rows cut down {names(capped_categories)}, so the rates are not those of the"
            " true mix."
        )
    yield "The paper's equations are missing from its text. These stages are a reconstruction."
