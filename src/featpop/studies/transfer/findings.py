"""The study's answer, in sentences that are computed from its results."""

import shlex
from collections.abc import Iterator
from typing import Any

from featpop.phrases import count, names, span
from featpop.report.deliverables import Deliverables
from featpop.report.page import Answer
from featpop.report.section import publish
from featpop.studies.transfer.results import HOLDS, TELLS_APART, TransferResults
from featpop.studies.transfer.tables import attacks_table, drawings, features_table, summary_table

NOTHING = 0.01
"""A smaller gain in recall is none."""


def section(results: TransferResults, deliverables: Deliverables) -> dict[str, Any]:
    local, few, frozen = map(results.mean, ("local_normal", "few_labels", "frozen"))
    headline = (
        f"On a new network, its normal traffic alone caught {local['recall']:.0%} of the attack"
        f" rows, and {count(results.lead_labels, 'labelled row')} of each attack"
        f" {few['recall']:.0%}, at {span([local['false_alarms'], few['false_alarms']], '.1%')}"
        " false alarms."
    )
    model = shlex.quote(f"results/{results.config['name']}/transfer/detector.npz")
    by_network = results.means("network")["recall"].loc["local_normal", 0, "all"]
    sentences = [
        f"Each of {names(results.networks)} was left out in turn, with"
        f" {count(len(results.features), 'shared feature')}. These are means over attacks and"
        f" networks; without labels, recall is {span(by_network, '.0%')} by network."
        f" With nothing from"
        f" the new network, the detector catches {frozen['recall']:.0%} at"
        f" {frozen['false_alarms']:.1%} false alarms.",
        *_features(results),
        *_other_networks(results),
        f"For your own network: featpop adapt {model} --normal FILE --output NEW",
    ]
    answer = Answer(headline, sentences, list(_cautions(results)), [summary_table(results)])
    tested = results.table("evaluation")["features"].unique()
    details = [features_table(results), *(attacks_table(results, own) for own in tested)]
    return publish(results, deliverables, "Across networks", answer, details, drawings(results))


def _features(results: TransferResults) -> Iterator[str]:
    holding = results.features.query(f"lowest >= {HOLDS}")
    if holding.empty:
        yield "No feature holds everywhere: none was chosen for half the attacks of every network."
    else:
        apart = holding.index[holding["distance"] >= TELLS_APART]
        yield (
            f"Chosen for at least half the attacks of every network: {names(holding.index, 12)}."
            + f" Normal traffic differs by network in {names(apart, 12)}, so no fixed limit on"
            f" {'it' if len(apart) == 1 else 'them'} carries over." * bool(len(apart))
        )
    listed = results.table("shortlist")["feature"]
    tested = results.table("evaluation", features="shortlist")["network"].nunique()
    if listed.empty:
        yield "There is no shortlist, since no feature won a vote."
    elif tested == len(results.networks):
        local, few = (
            results.mean(s, "shortlist")["recall"] for s in ("local_normal", "few_labels")
        )
        yield (
            f"The shortlist is {names(listed, 12)}. Lists chosen this way without the new network"
            f" catch {local:.0%} from normal traffic alone, and {few:.0%} with the labels."
        )


def _other_networks(results: TransferResults) -> Iterator[str]:
    for setting, control, when, than in (
        ("local_normal", "random_reference", "Without local labels", "random rows in their place"),
        ("few_labels", "labels_alone", "With the local labels", "those labels alone"),
    ):
        gains, reached = results.gains(setting, "all", control), results.mean(setting, control)
        adds = gains.mean() >= NOTHING and gains.min() > 0
        gain = count(round(100 * gains.mean()), "point") if adds else "nothing"
        yield f"{when}, the other networks add {gain}: {than} catch {reached['recall']:.0%}."


def _cautions(results: TransferResults) -> Iterator[str]:
    settings, attacks = results.settings, results.table("attacks")
    alarms = results.means("network")["false_alarms"].xs("all", level="method")
    alarms = alarms.drop("frozen", level="setting").groupby("network", observed=True).max()
    if len(high := alarms[alarms > 1.5 * settings.false_alarms]):
        yield f"The threshold fails for {names(high.index)}: up to {high.max():.1%} false alarms."
    recall = results.means("network", "attack")["recall"].loc["local_normal", 0, "all"]
    if missed := [f"{attack} ({network})" for network, attack in recall.index[recall < 0.2]]:
        yield f"Normal traffic alone catches under a fifth of {names(missed, 8)}."
    yield (
        "With 1% of attacks hidden among the normal rows, recall without labels is"
        f" {results.mean('local_normal', 'hidden_attacks')['recall']:.0%}."
    )
    splits = results.table("evaluation").drop_duplicates(["network", "attack", "split"])
    if len(same := splits[splits["split"].isin(["rows", "time"])]):
        total, some = (len(own.groupby(["network", "attack"])) for own in (splits, same))
        yield (
            f"For {some} of {count(total, 'attack')}, labelled and tested rows may be of the same"
            " hosts and campaign, which flatters the labels. Of the rows that equal no labelled"
            f" one, {results.mean('few_labels')['recall_new']:.0%} are caught."
        )
    if len(small := attacks["attack"][attacks["rows"] < settings.fewest_rows]):
        yield f"Not tested, with fewer than {settings.fewest_rows} rows: {names(small.unique())}."
