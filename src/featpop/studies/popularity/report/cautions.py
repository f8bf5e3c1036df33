"""Write the cautions that a reader should know before acting on the answer."""

from collections.abc import Iterator

import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.io.names import label_key
from featpop.phrases import names, span
from featpop.report.copies import copy_cautions
from featpop.selection import ListName
from featpop.studies.popularity.report.results import PAPER_ATTACK_ROWS, PopularityResults

FEW_ROWS = 30
"""An attack with fewer distinct rows than this gets a caution that its results are rough."""
WEAK_AUC = 0.7
"""Below this AUC an attack is hardly detected, so there is nothing to explain."""


def explained_by(results: PopularityResults, peers: str) -> list[str]:
    """Return the datasets whose detection is mostly explained by their port or their file.

    `peers` is `same_port` or `same_file`. A dataset is returned if its AUC is at least `WEAK_AUC`,
    but loses over half of its excess over 0.5 when it is tested against only those normal rows.
    """
    means = results.mean_metrics(results.lead_list)
    is_explained = (means["auc"] >= WEAK_AUC) & (
        means[f"auc_{peers}"] - 0.5 < (means["auc"] - 0.5) / 2
    )
    return list(means.index[is_explained])


def cautions(results: PopularityResults) -> Iterator[str]:
    """Yield each caution that applies to this run, the most important ones first."""
    if results.features(results.lead_list) or len(results.passed_screen(ds_a=1)):
        yield from _shortcut_cautions(results)
    yield from _copy_cautions(results)
    if results.features(results.lead_list):
        yield from _generalisation_cautions(results)
    yield from _row_cautions(results)
    yield from _data_set_cautions(results)


def _shortcut_cautions(results: PopularityResults) -> Iterator[str]:
    """Yield the cautions that a port, a file or one feature may stand in for the attack."""
    means = results.mean_metrics(results.lead_list)
    counts = results.table("duplicates").set_index("dataset")
    for peers, shortcut in (("same_port", "port"), ("same_file", "file")):
        if explained := explained_by(results, peers):
            yield (
                f"The {shortcut} explains most of the detection of"
                f" {results.dataset_words(explained)}: AUC is"
                f" {span(means['auc'][explained], '.2f')}, but against normal rows of the same"
                f" {shortcut} only {span(means[f'auc_{peers}'][explained], '.2f')}."
            )
        if without_peers := list(counts.index[counts[peers].eq(0).fillna(False)]):
            # Only the ports that have a good share of an attack's rows count as its own.
            places = "main ports" if shortcut == "port" else "files"
            yield (
                f"The {places} of {results.dataset_words(without_peers)} have no normal rows,"
                f" so the {shortcut} may be what is detected."
            )
    if results.has("giveaways"):
        giveaways = results.table("giveaways").sort_values(
            "accuracy", ascending=False, kind="stable"
        )
        yield (
            "One feature alone nearly gives the label of"
            f" {results.dataset_words(giveaways['dataset'])}:"
            f" {names(giveaways['feature'].unique(), 4)}. If that is an identifier or a trace of"
            " the labelling, list it under data.drop."
        )
    if results.has("placebo") and (listed := results.features(results.lead_list)):
        placebo_features = results.table("controls", control="placebo")["feature"]
        n_shared = len(set(placebo_features) & set(listed))
        auc = results.table("placebo")["auc"]
        if n_shared or auc.max() >= WEAK_AUC:
            yield (
                "Harmless rows on the attacks' ports, passed off as attacks, reach AUC"
                f" {span(auc, '.2f')} and pick {n_shared} of the {len(listed)} features too. That"
                " much tells the service, not the attack."
            )


def _copy_cautions(results: PopularityResults) -> Iterator[str]:
    """Yield the cautions on results of the list, or of the detector, that rest on copies.

    If the leading list is empty, all features take its place. The detector's cross-validation gets
    a caution only for a kind of split on which the list has none.
    """
    has_list = bool(results.features(results.lead_list))
    name = results.lead_list if has_list else ListName("all")
    model = "the list" if has_list else "all features"
    if has_list and results.has("held_out"):
        scores = results.table("held_out", method=name.method)
        yield from copy_cautions("the detector", {"the test files": detector_means(scores)})
    for kind in SPLIT_KINDS:
        tested_on = results.split_words(kind)
        sentences = copy_cautions(model, {tested_on: results.mean_metrics(name, split=kind)})
        if not sentences and has_list and results.has("detector"):
            scores = results.table("detector", split=kind)
            sentences = copy_cautions("the detector", {tested_on: detector_means(scores)})
        yield from sentences


def detector_means(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the means of a detector's scores, indexed by dataset, with the column `n_test`."""
    scores = scores.assign(n_test=scores["attack_rows"] + scores["normal_rows"])
    return scores.groupby("dataset").mean(numeric_only=True)


def _generalisation_cautions(results: PopularityResults) -> Iterator[str]:
    """Yield the cautions on weakly detected attacks, unseen attacks and the paper's protocol."""
    weak = results.mean_metrics(results.lead_list).query(f"auc < {WEAK_AUC}")
    if len(weak):
        yield f"The list hardly detects {names(weak.index)}: AUC {span(weak['auc'], '.2f')}."
    if results.has("unseen"):
        recall = results.table("unseen", method="shortlist").pivot_table(
            "recall_1pct", "dataset", "seen"
        )
        lost = recall[recall[True] - recall[False] > 0.2]
        if len(lost):
            worst_first = (
                (lost[True] - lost[False]).sort_values(ascending=False, kind="stable").index
            )
            falls = (
                f"from {lost[True][dataset]:.0%} to {lost[False][dataset]:.0%} for {dataset}"
                for dataset in worst_first
            )
            yield (
                "Do not count on it for new attacks. Left out of training, LightGBM's recall falls"
                f" {names(falls, 2)}."
            )
    if results.settings.lead_protocol == "paper":
        yield "The features were chosen on the rows that test them. Add the protocol `nested`."


def _row_cautions(results: PopularityResults) -> Iterator[str]:
    """Yield the cautions on rows that are few, repeated, conflicting, only attempted or capped."""
    counts = results.table("duplicates").set_index("dataset").loc[results.datasets]
    few = counts[counts["distinct"] < FEW_ROWS]
    if len(few):
        listed = names(f"{name} ({rows})" for name, rows in few["distinct"].items())
        yield f"Under {FEW_ROWS} distinct rows make the figures rough for {listed}."
    for affected_rows, problem in (
        (counts["other_label"], "Some rows are identical to a row with another label"),
        (counts["rows"] - counts["distinct"], "Many rows are repeats"),
    ):
        many = affected_rows[affected_rows >= 0.1 * counts["rows"]]
        if len(many):
            phrases = [f"{n:,} of {counts.rows[name]:,} in {name}" for name, n in many.items()]
            yield f"{problem}: {names(phrases, 3)}."
    strata = results.store.strata
    if attempted := strata["rows"][strata["also_normal"] & results.normal_strata].sum():
        yield (
            f"{attempted:,} rows whose label ends in Attempted count as normal, as the corrected"
            " releases advise."
        )
    max_rows = results.config["evaluation"]["max_rows"]
    sizes = results.table("data/datasets").set_index("dataset").min(axis=1)
    if capped := list(sizes.index[sizes > max_rows]):
        balancing = results.config["evaluation"].get("balancing", "undersample")
        stages = "Ranking and training" if balancing == "undersample" else "Ranking"
        yield (
            f"{stages} drew {max_rows:,} rows of each class for"
            f" {results.dataset_words(capped)}; testing used all."
        )


def _data_set_cautions(results: PopularityResults) -> Iterator[str]:
    """Yield the published doubts about the CIC data sets' web attacks, if the run has them."""
    data = results.config["data"]
    if not data["format"].startswith("cic-") or results.synthetic:
        return
    labels = {
        label_key(label)
        for dataset_labels in results.config["datasets"].values()
        for label in dataset_labels
    }
    has_2018_web_attacks = bool(labels & set(map(label_key, PAPER_ATTACK_ROWS)))
    if has_2018_web_attacks or any(label.startswith("web attack") for label in labels):
        yield (
            "Web attacks live in the application layer, which flow statistics cannot see. Zuech et"
            " al. suspect that detectors learn how the data was collected (J Big Data 9:119, 2022)."
        )
    if has_2018_web_attacks:
        yield (
            "When Liu, Engelen et al. relabelled CSE-CIC-IDS2018, only 283 of its 928 web-attack "
            "flows remained attacks (IEEE CNS 2022; counted in their saved outputs)."
        )
