"""The study's answer, in sentences that are computed from its results."""

import shlex
from collections.abc import Iterator
from typing import Any

from featpop.phrases import count, names, span
from featpop.report.content import Answer
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.studies.transfer.figures import draw_figures
from featpop.studies.transfer.results import TransferResults
from featpop.studies.transfer.tables import attacks_table, features_table, summary_table

SHARE_TO_HOLD = 0.5
"""A feature holds if at least this share of the attacks voted for it in every network."""
DISTANCE_TO_DIFFER = 0.5
"""Two networks differ in a feature if their normal rows lie at least this far apart in it."""
SMALLEST_GAIN = 0.01
"""The report calls a smaller mean gain in recall nothing."""
FALSE_ALARM_TOLERANCE = 1.5
"""A threshold fails if it gives over this multiple of the false alarms that it was set for."""
LOW_RECALL = 0.2
"""The report names the attacks whose recall without labels is below this."""


def build_section(results: TransferResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    detector_path = shlex.quote(f"results/{results.config['name']}/transfer/detector.npz")
    sentences = [
        _overview(results),
        _features_that_hold(results),
        *_shortlist_sentences(results),
        *_gains_from_other_networks(results),
        f"For your own network: featpop adapt {detector_path} --normal FILE --output NEW",
    ]
    answer = Answer(_headline(results), sentences, _cautions(results), [summary_table(results)])
    tested_lists = results.table("evaluation")["features"].unique()
    details = [features_table(results), *(attacks_table(results, name) for name in tested_lists)]
    return publish(results, deliverables, "Across networks", answer, details, draw_figures(results))


def _headline(results: TransferResults) -> str:
    """Return the sentence on what normal rows alone catch, and what a few labels add."""
    unlabelled = results.headline_rates("local_normal")
    labelled = results.headline_rates("few_labels")
    false_alarms = span([unlabelled["false_alarms"], labelled["false_alarms"]], ".1%")
    return (
        f"On a new network, its normal traffic alone caught {unlabelled['recall']:.0%} of the"
        f" attack rows, and {count(results.headline_labels, 'labelled row')} of each attack"
        f" {labelled['recall']:.0%}, at {false_alarms} false alarms."
    )


def _overview(results: TransferResults) -> str:
    """Return the sentences on what was tested, and on how a detector does without adapting."""
    frozen = results.headline_rates("frozen")
    recall_by_network = results.mean_rates("network")["recall"].loc["local_normal", 0, "all"]
    return (
        f"Each of {names(results.networks)} was left out in turn, with"
        f" {count(len(results.features), 'shared feature')}. These are means over attacks and"
        f" networks; without labels, recall is {span(recall_by_network, '.0%')} by network."
        f" With nothing from the new network, the detector catches {frozen['recall']:.0%} at"
        f" {frozen['false_alarms']:.1%} false alarms."
    )


def _features_that_hold(results: TransferResults) -> str:
    """Return the sentences on the features that hold everywhere, and on how networks differ."""
    holding = results.features[results.features["lowest_share"] >= SHARE_TO_HOLD]
    if holding.empty:
        return "No feature holds everywhere: none was chosen for half the attacks of every network."
    text = f"Chosen for at least half the attacks of every network: {names(holding.index, 12)}."
    differing = holding.index[holding["distance"] >= DISTANCE_TO_DIFFER]
    if len(differing):
        pronoun = "it" if len(differing) == 1 else "them"
        text += (
            f" Normal traffic differs by network in {names(differing, 12)}, so no fixed limit on"
            f" {pronoun} carries over."
        )
    return text


def _shortlist_sentences(results: TransferResults) -> Iterator[str]:
    """Yield what the shortlist catches, if every network had one to test, or that there is none."""
    shortlist = results.table("shortlist")["feature"]
    n_tested_networks = results.table("evaluation", features="shortlist")["network"].nunique()
    if shortlist.empty:
        yield "There is no shortlist, since no feature won a vote."
    elif n_tested_networks == len(results.networks):
        unlabelled = results.headline_rates("local_normal", "shortlist")["recall"]
        labelled = results.headline_rates("few_labels", "shortlist")["recall"]
        yield (
            f"The shortlist is {names(shortlist, 12)}. Lists chosen this way without the new"
            f" network catch {unlabelled:.0%} from normal traffic alone, and {labelled:.0%} with"
            " the labels."
        )


def _gains_from_other_networks(results: TransferResults) -> Iterator[str]:
    """Yield how much recall the other networks' attacks add, without local labels and with them."""
    comparisons = (
        ("local_normal", "random_reference", "Without local labels", "random rows in their place"),
        ("few_labels", "labels_alone", "With the local labels", "those labels alone"),
    )
    for setting, control, setting_phrase, control_phrase in comparisons:
        gains = results.recall_gains(setting, "all", control)
        is_real_gain = gains.mean() >= SMALLEST_GAIN and gains.min() > 0
        gain = count(round(100 * gains.mean()), "point") if is_real_gain else "nothing"
        control_recall = results.headline_rates(setting, control)["recall"]
        yield (
            f"{setting_phrase}, the other networks add {gain}: {control_phrase} catch"
            f" {control_recall:.0%}."
        )


def _cautions(results: TransferResults) -> list[str]:
    """Return the sentences that limit the answer."""
    hidden_recall = results.headline_rates("local_normal", "hidden_attacks")["recall"]
    return [
        *_failed_thresholds(results),
        *_missed_attacks(results),
        "With 1% of attacks hidden among the normal rows, recall without labels is"
        f" {hidden_recall:.0%}.",
        *_flattering_splits(results),
        *_untested_attacks(results),
    ]


def _failed_thresholds(results: TransferResults) -> Iterator[str]:
    """Yield a caution if the adapted detector has too many false alarms on some networks."""
    rates = results.mean_rates("network")["false_alarms"].xs("all", level="model")
    highest = rates.drop("frozen", level="setting").groupby("network", observed=True).max()
    failed = highest[highest > FALSE_ALARM_TOLERANCE * results.settings.false_alarms]
    if len(failed):
        yield (
            f"The threshold fails for {names(failed.index)}: up to {failed.max():.1%} false alarms."
        )


def _missed_attacks(results: TransferResults) -> Iterator[str]:
    """Yield a caution if some attacks have a low recall without labels."""
    recall = results.mean_rates("network", "attack")["recall"].loc["local_normal", 0, "all"]
    missed = [f"{attack} ({network})" for network, attack in recall.index[recall < LOW_RECALL]]
    if missed:
        yield f"Normal traffic alone catches under a fifth of {names(missed, 8)}."


def _flattering_splits(results: TransferResults) -> Iterator[str]:
    """Yield a caution if some attacks could not be split by groups."""
    splits = results.table("evaluation").drop_duplicates(["network", "attack", "split"])
    sharing_groups = splits[splits["split"].isin(["rows", "time"])]
    if len(sharing_groups):
        n_attacks = len(splits.groupby(["network", "attack"]))
        n_affected = len(sharing_groups.groupby(["network", "attack"]))
        recall_new = results.headline_rates("few_labels")["recall_new"]
        yield (
            f"For {n_affected} of {count(n_attacks, 'attack')}, labelled and tested rows may be of"
            " the same hosts and campaign, which flatters the labels. Of the rows that equal no"
            f" labelled one, {recall_new:.0%} are caught."
        )


def _untested_attacks(results: TransferResults) -> Iterator[str]:
    """Yield a caution if some attacks had too few rows to be tested."""
    fewest_rows = results.settings.fewest_rows
    attacks = results.table("attacks")
    too_small = attacks["attack"][attacks["rows"] < fewest_rows]
    if len(too_small):
        yield f"Not tested, with fewer than {fewest_rows} rows: {names(too_small.unique())}."
