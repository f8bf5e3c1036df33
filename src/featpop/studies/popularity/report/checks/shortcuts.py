"""Check whether a service, a single feature or faulty labels could account for the results."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from featpop.phrases import count, names, span
from featpop.report.content import Check, Status
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY
from featpop.studies.popularity.report.checks.criteria import (
    MAX_CONFLICTING_SHARE,
    MAX_NAMED,
    MAX_PLACEBO_SHARE,
    NO_LIST,
    WEAK_AUC,
    copies_objection,
)
from featpop.studies.popularity.report.results import PopularityResults

SHORTCUTS = {"same_port": "port", "same_file": "source file"}
"""What the normal rows of each kind of peer have in common with an attack."""


def explained_by(results: PopularityResults, peers: str) -> list[str]:
    """Return the datasets whose detection is mostly explained by their port or their file.

    `peers` is a key of `SHORTCUTS`. A dataset is returned if its AUC is at least `WEAK_AUC`, but
    loses over half of its excess over 0.5 when it is tested against only those normal rows.
    """
    means = results.mean_metrics(results.tested_list)
    is_explained = (means["auc"] >= WEAK_AUC) & (
        means[f"auc_{peers}"] - 0.5 < (means["auc"] - 0.5) / 2
    )
    return list(means.index[is_explained])


def chosen_by_placebo(results: PopularityResults) -> list[str]:
    """Return the features of the leading list that the placebo chose too."""
    if not results.has("placebo"):
        return []
    placebo_features = set(results.table("controls", control="placebo")["feature"])
    return [name for name in results.features(results.lead_list) if name in placebo_features]


def missing_peers_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield a sentence on the attacks whose ports have no normal rows, and one on their files."""
    counts = results.table("duplicates").set_index("dataset")
    # Only the ports that have a good share of an attack's rows count as its own.
    for peers, places in (("same_port", "main ports"), ("same_file", "source files")):
        if len(without_peers := counts.index[counts[peers].eq(0).fillna(False)]):
            yield (
                f"The {places} of {results.dataset_words(without_peers)} have no normal rows, so"
                f" the {SHORTCUTS[peers]} may be what is detected."
            )


def not_explained_by_the_service(results: PopularityResults) -> Check:
    """Check that the attacks are also told from the normal rows of their own ports and files."""
    outcome = partial(Check, "Not explained by the service", see="peers")
    advice = "Add normal traffic from the same ports and captures as the attacks."
    if not results.has_findings:
        return outcome(Status.NOT_TESTED, NO_LIST)
    means = results.mean_metrics(results.tested_list)
    for peers, shortcut in SHORTCUTS.items():
        if explained := explained_by(results, peers):
            detail = (
                f"For {names(explained, MAX_NAMED)}, AUC falls from"
                f" {span(means['auc'][explained], '.2f')} overall to"
                f" {span(means[f'auc_{peers}'][explained], '.2f')} against normal rows of the same"
                f" {shortcut}."
            )
            return outcome(Status.FAILED, detail, advice)
    n_shared, n_listed = len(chosen_by_placebo(results)), len(results.features(results.lead_list))
    if n_shared > MAX_PLACEBO_SHARE * n_listed:
        detail = (
            f"Harmless rows on the attacks' ports, when labelled as attacks, lead to {n_shared} of"
            f" the {count(n_listed, 'feature')} too."
        )
        return outcome(Status.FAILED, detail, "Prefer the other features.", see="controls")
    if gap := _gap_in_service_test(results, means) or copies_objection(results):
        return outcome(Status.NOT_TESTED, gap, advice)
    detail = (
        f"Against normal rows on the attacks' own ports, AUC is"
        f" {span(means['auc_same_port'], '.2f')}, compared with {span(means['auc'], '.2f')} against"
        " all normal rows."
    )
    if results.has("placebo") and (placebo := results.table("placebo")["auc"]).max() >= WEAK_AUC:
        detail += (
            " Harmless rows on those ports can be told from other normal rows (AUC"
            f" {span(placebo, '.2f')}), but the models also tell the attacks from them."
        )
    return outcome(Status.PASSED, detail)


def no_giveaway_feature(results: PopularityResults) -> Check:
    """Check that no single feature nearly gives an attack's label."""
    outcome = partial(Check, "No give-away feature", see="giveaways")
    if not results.has("giveaways"):
        detail = (
            f"No single feature gives the label of {GIVEAWAY_ACCURACY:.0%} or more of the rows."
        )
        return outcome(Status.PASSED, detail)
    giveaways = results.table("giveaways").sort_values("accuracy", ascending=False, kind="stable")
    best, n_others = giveaways.iloc[0], giveaways["feature"].nunique() - 1
    others = f", and featpop found {count(n_others, 'more such feature')}" if n_others else ""
    return outcome(
        Status.FAILED,
        f"{best['feature']} alone identifies {best['dataset']} with {best['accuracy']:.1%}"
        f" accuracy{others}.",
        "If it leaks the label, list it under data.drop.",
    )


def consistent_labels(results: PopularityResults) -> Check:
    """Check that few of each attack's rows equal a row with another label."""
    outcome = partial(Check, "Consistent labels", see="duplicates")
    counts = results.table("duplicates").set_index("dataset")
    shares = (counts["other_label"] / counts["rows"]).astype(float)
    conflicting = shares[shares >= MAX_CONFLICTING_SHARE].sort_values(ascending=False)
    if conflicting.empty:
        detail = f"Of each attack's rows, {span(shares, '.1%')} equal a row with another label."
        return outcome(Status.PASSED, detail)
    phrases = [f"{share:.0%} of {name}" for name, share in conflicting.items()]
    return outcome(
        Status.FAILED,
        f"Some rows are identical to a row with another label: {names(phrases, 3)}.",
        "Check how the rows were labelled.",
    )


def _gap_in_service_test(results: PopularityResults, means: pd.DataFrame) -> str:
    """Return why some attack could not be tested against its peers, or "" if all could."""
    if sentence := next(missing_peers_sentences(results), ""):
        return sentence
    if len(untested := means.index[means["auc_same_port"].isna()]):
        return (
            f"There is no comparison by port for {results.dataset_words(untested)}, which needs"
            " normal rows both on an attack's main ports and on other ports."
        )
    return ""
