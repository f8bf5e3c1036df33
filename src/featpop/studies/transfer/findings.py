"""The study's answer, in sentences that are computed from its results."""

import shlex
from collections.abc import Iterator
from typing import Any

from featpop.phrases import count, names, span
from featpop.report.content import Answer, Question, figure_name
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.studies.transfer.checks import checks
from featpop.studies.transfer.figures import draw_figures
from featpop.studies.transfer.results import TransferResults
from featpop.studies.transfer.tables import (
    attacks_table,
    features_table,
    overview_table,
    summary_table,
)

SHARE_TO_HOLD = 0.5
"""A feature holds if at least this share of the attacks voted for it in every network."""
DISTANCE_TO_DIFFER = 0.5
"""Two networks differ in a feature if their normal rows lie at least this far apart in it."""
SMALLEST_GAIN = 0.01
"""The report does not count a smaller mean gain in recall as a gain."""


def build_section(results: TransferResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    answer = Answer(
        _headline(results),
        _test_sentences(results),
        tables=[overview_table(results)],
        checks=checks(results),
        terminal=[_false_alarms_sentence(results), _how_to_adapt(results)],
    )
    tested_lists = results.table("evaluation")["features"].unique()
    details = [summary_table(results), features_table(results)]
    details += [attacks_table(results, name) for name in tested_lists]
    drawings, questions = draw_figures(results), _questions(results)
    title = "Across networks"
    return publish(results, deliverables, title, answer, details, drawings, questions=questions)


def _headline(results: TransferResults) -> str:
    """Return the sentence on what the detector finds from normal rows, and with a few labels."""
    unlabelled = results.headline_rates("local_normal")["recall"]
    labelled = results.headline_rates("few_labels")["recall"]
    return (
        f"On a new network, the detector finds {unlabelled:.0%} of the attack rows after learning"
        f" that network's normal traffic, and {labelled:.0%} if it also gets"
        f" {count(results.headline_labels, 'labelled row')} of each attack."
    )


def _test_sentences(results: TransferResults) -> list[str]:
    """Return the sentences on what was tested, and on how a detector does without adapting."""
    frozen = results.headline_rates("frozen")
    return [
        f"Each of {names(results.networks)} was treated as the new network in turn, with the"
        f" {count(len(results.features), 'feature')} that all of them share.",
        _false_alarms_sentence(results),
        f"A detector that gets nothing from the new network finds {frozen['recall']:.0%} of the"
        f" attack rows, and flags {frozen['false_alarms']:.1%} of the normal rows.",
    ]


def _false_alarms_sentence(results: TransferResults) -> str:
    """Return the sentence on the false alarms at which the headline's recalls were measured."""
    settings = ("local_normal", "few_labels")
    rates = [results.headline_rates(setting)["false_alarms"] for setting in settings]
    return (
        "Both results are means over the attacks and networks, at a false-alarm rate of"
        f" {span(rates, '.1%')}."
    )


def _questions(results: TransferResults) -> list[Question]:
    """Return the reader's questions, with the tables and figures that answer each."""
    return [
        Question(
            "How much do labelled attack rows help?",
            rows=[[figure_name("labels")], ["attacks_all"]],
        ),
        Question(
            "Does it help to know the other networks' attacks?",
            list(_gains_from_other_networks(results)),
            folded=["transfer"],
        ),
        Question(
            "Which features are useful in every network?",
            [_features_that_hold(results), *_shortlist_sentences(results)],
            folded=["features", "attacks_shortlist"],
        ),
        Question("How do I use this on my network?", [_how_to_adapt(results)]),
    ]


def _how_to_adapt(results: TransferResults) -> str:
    """Return the sentence that gives the command to adapt the saved detector."""
    detector_path = shlex.quote(f"results/{results.config['name']}/transfer/detector.npz")
    return (
        "To adapt the saved detector to a file of your own normal traffic, run:"
        f" featpop adapt {detector_path} --normal FILE --output NEW"
    )


def _features_that_hold(results: TransferResults) -> str:
    """Return the sentences on the features that hold everywhere, and on how networks differ."""
    holding = results.features[results.features["lowest_share"] >= SHARE_TO_HOLD]
    condition = "chosen for at least half of the attacks in every network"
    if holding.empty:
        return f"No feature was {condition}."
    text = f"These features were {condition}: {names(holding.index, 12)}."
    differing = holding.index[holding["distance"] >= DISTANCE_TO_DIFFER]
    if len(differing):
        text += (
            f" The networks' normal traffic differs widely in {names(differing, 12)}, so a limit on"
            " such a feature that suits one network may not suit another."
        )
    return text


def _shortlist_sentences(results: TransferResults) -> Iterator[str]:
    """Yield the shortlist and, if every network had one to test, its recall."""
    shortlist = results.table("shortlist")["feature"]
    if shortlist.empty:
        yield "There is no shortlist, because no feature was chosen for any attack."
        return
    yield f"The shortlist from all networks together is {names(shortlist, 12)}."
    n_tested_networks = results.table("evaluation", features="shortlist")["network"].nunique()
    if n_tested_networks == len(results.networks):
        unlabelled = results.headline_rates("local_normal", "shortlist")["recall"]
        labelled = results.headline_rates("few_labels", "shortlist")["recall"]
        yield (
            "For a fair test, each new network got a shortlist that was chosen on the other"
            f" networks alone. On those features, the detector finds {unlabelled:.0%} of the attack"
            f" rows given only normal rows, and {labelled:.0%} if it also gets"
            f" {count(results.headline_labels, 'labelled row')} of each attack."
        )


def _gains_from_other_networks(results: TransferResults) -> Iterator[str]:
    """Yield how much recall the other networks' attacks add, without local labels and with them."""
    with_labels = f"With {count(results.headline_labels, 'labelled row')} of each attack"
    comparisons = (
        ("local_normal", "random_reference", "Without labelled rows", "with made-up rows instead"),
        ("few_labels", "labels_alone", with_labels, "without them"),
    )
    for setting, control, setting_phrase, control_phrase in comparisons:
        gains = results.recall_gains(setting, "all", control)
        effect = "bring no consistent gain"
        if gains.mean() >= SMALLEST_GAIN and gains.min() > 0:
            effect = f"raise recall by {count(round(100 * gains.mean()), 'percentage point')}"
        yield (
            f"{setting_phrase}, the other networks' attacks {effect}. Recall is"
            f" {results.headline_rates(setting)['recall']:.0%} with those attacks, and"
            f" {results.headline_rates(setting, control)['recall']:.0%} {control_phrase}."
        )
