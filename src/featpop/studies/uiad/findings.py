"""The study's answer."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from featpop.phrases import count, detects, how_to_detect, names, span
from featpop.report.deliverables import Deliverables
from featpop.report.page import Answer
from featpop.report.results import Results
from featpop.report.section import publish
from featpop.studies.uiad.figures import figures
from featpop.studies.uiad.tables import details, overview
from featpop.studies.uiad.traffic import Traffic
from featpop.tidy import where


def section(results: Results, traffic: Traffic, deliverables: Deliverables) -> dict[str, Any]:
    tables = list(details(results, traffic))
    return publish(
        results, deliverables, "UIAD", answer(results, traffic), tables, figures(results)
    )


def answer(results: Results, traffic: Traffic) -> Answer:
    name, false_alarms = results.config["name"], results.config["uiad"]["false_alarms"]
    means = results.table("evaluation").set_index("model")
    sentences = [*_spread(results, means.loc["uiad"]), *_others(means), *_features(results)]
    sentences.append(how_to_detect(name, "uiad"))
    headline = f"UIAD {_detects(means.loc['uiad'])}."
    cautions = list(_cautions(results, traffic))
    if means["false_alarm_rate"]["uiad"] > 2 * false_alarms:
        cautions.insert(
            0,
            f"The threshold was set for {false_alarms:.2%} false alarms on training rows, and does"
            " not hold on the test rows. `featpop detect --normal` resets it on local traffic.",
        )
    return Answer(headline, sentences, cautions, [overview(results)])


def _detects(mean: pd.Series) -> str:
    return detects(mean["detection_rate"], mean["false_alarm_rate"])


def _spread(results: Results, mean: pd.Series) -> Iterator[str]:
    runs, unseen = (
        results.table("runs", model="uiad"),
        results.table("attacks", model="uiad", seen=False),
    )
    if len(runs) > 1:
        yield (
            f"Over {len(runs)} seeds, detection is {span(runs['detection_rate'], '.1%')} and false"
            f" alarms are {span(runs['false_alarm_rate'], '.2%')}."
        )
    if len(unseen):
        yield (
            f"It detects {mean['unseen_detection_rate']:.1%} of the"
            f" {count(unseen['rows'].sum(), 'row')} of attacks that training never saw:"
            f" {names(unseen['label'])}."
        )


def _others(means: pd.DataFrame) -> Iterator[str]:
    yield (
        "As published, on the selected features and at a score of 0.5, it"
        f" {_detects(means.loc['uiad_as_published'])}."
    )
    yield f"The first stage alone {_detects(means.loc['statistical'])}."
    plain = f"a random forest {_detects(means.loc['random_forest_same_threshold'])}."
    yield f"With its threshold set in the same way, {plain}" + (
        f" At a score of 0.5, it {_detects(means.loc['random_forest'])}."
        if "random_forest" in means.index
        else ""
    )


def _features(results: Results) -> Iterator[str]:
    selected = results.table("choices", features="selected")
    yield (
        f"Hybrid selection keeps {span(selected['n_features'], 'd')} of the features. On attacks"
        f" held out of training, all features did better in {(~selected['chosen']).sum()} of"
        f" {count(len(selected), 'run')}; each run uses the better set."
    )


def _cautions(results: Results, traffic: Traffic) -> Iterator[str]:
    rows, unseen = traffic.rows, results.table("attacks", model="uiad", seen=False)
    if not rows["held_out"].any():
        yield "Without data.test_files, the test rows are a random 30%, and so are like the rest."
    if unseen.empty and len(results.table("attacks")):
        yield "Every attack in the test rows is of a kind that training saw."
    elif 0 < len(unseen) < 3:
        yield f"The unseen attacks are of only {count(len(unseen), 'kind')}. Others may fare worse."
    if where(rows, part="train", attack=True)["label"].nunique() == 1:
        yield "Training has one kind of attack, so settings were chosen on its rows held out."
    if not traffic.size:
        yield "Without data.size, the first stage flags every row that has a new value."
    if len(cut := rows["category"][rows["weight"] > 1].unique()):
        yield f"uiad.max_rows cut down {names(cut)}, so the rates are not those of the true mix."
    yield "The paper's equations are missing from its text. These stages are a reconstruction."
