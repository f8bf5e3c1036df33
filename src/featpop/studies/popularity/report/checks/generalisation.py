"""Check that the features still detect on traffic that differs from the training rows."""

from functools import partial

import pandas as pd

from featpop.phrases import names, span
from featpop.report.content import Check, Status
from featpop.report.copies import attack_copy_share, resting_on_copies
from featpop.studies.popularity.report.checks.criteria import (
    MAX_NAMED,
    MAX_RECALL_DROP,
    MAX_UNSEEN_ATTACK_DROP,
    MOSTLY_MISSED,
    NO_LIST,
)
from featpop.studies.popularity.report.results import PopularityResults


def holds_on_unseen_hosts(results: PopularityResults) -> Check:
    """Check that each attack's recall on unseen groups is close to that on random rows."""
    return _holds_on_split(results, "groups", "Add attacks from more hosts.")


def holds_on_later_traffic(results: PopularityResults) -> Check:
    """Check that each attack's recall on later traffic is close to that on random rows."""
    return _holds_on_split(results, "time", "Add attacks from more days.")


def detects_unseen_attacks(results: PopularityResults) -> Check:
    """Check that a model detects each attack when only the other attacks are in its training."""
    outcome = partial(Check, "Detects unseen attacks", see="unseen")
    if not results.features(results.lead_list):
        return outcome(Status.NOT_TESTED, NO_LIST)
    if not results.has("unseen"):
        return outcome(
            Status.NOT_TESTED,
            "This test needs normal rows, two or more attacks, the method `shortlist` and the"
            " protocol `nested`.",
        )
    scores = results.table("unseen", method="shortlist")
    recall = scores.groupby(["dataset", "seen"])["recall_1pct"].mean().unstack()
    seen, left_out = recall[True], recall[False]
    if len(failing := _failing_attacks(seen, left_out, MAX_UNSEEN_ATTACK_DROP)):
        change = "In one model for all attacks, leaving an attack out of training"
        detail = _describe_failures(change, seen, left_out, failing, MAX_UNSEEN_ATTACK_DROP)
        return outcome(Status.FAILED, detail, "Do not count on detecting new attacks.")
    return outcome(
        Status.PASSED,
        f"In one model for all attacks, an attack's recall is {span(left_out, '.0%')} when it is"
        f" left out of training, and {span(seen, '.0%')} when it is included.",
    )


def _holds_on_split(results: PopularityResults, kind: str, advice: str) -> Check:
    """Compare the recall on one kind of split with that on random rows.

    One attack is enough to fail, but the check passes only if the split tested every attack.
    """
    tested_on = results.split_words(kind)
    outcome = partial(Check, f"Holds on {tested_on}", see="detection")
    if not results.has_findings:
        return outcome(Status.NOT_TESTED, NO_LIST)
    if results.settings.lead_protocol != "nested":
        detail = "The protocol `paper` tests only on random rows."
        return outcome(Status.NOT_TESTED, detail, "Add the protocol `nested`.")
    means = results.mean_metrics(results.tested_list, split=kind)
    recall = means["recall_1pct"].dropna()
    on_random_rows = results.mean_metrics(results.tested_list, split="rows")["recall_1pct"]
    if len(failing := _failing_attacks(on_random_rows, recall, MAX_RECALL_DROP)):
        change = f"Testing on {tested_on} in place of random rows"
        detail = _describe_failures(change, on_random_rows, recall, failing, MAX_RECALL_DROP)
        return outcome(Status.FAILED, detail, advice)
    if len(copied := resting_on_copies(means)):
        detail = _describe_copies(copied)
        return outcome(Status.FAILED, detail, "Add more varied traffic.", see="copies")
    if gap := _gap_in_test(results, kind, recall.index):
        return outcome(Status.NOT_TESTED, gap, advice if len(recall) else _how_to_test(kind))
    return outcome(
        Status.PASSED,
        f"Recall is {span(recall, '.0%')} on {tested_on}, against {span(on_random_rows, '.0%')} on"
        " random rows.",
    )


def _gap_in_test(results: PopularityResults, kind: str, tested: pd.Index) -> str:
    """Return why a kind of split did not test every attack, or "" if it did."""
    counts = results.table("data/groups").set_index("dataset")
    units = counts["groups" if kind == "groups" else "episodes"]
    if units.isna().all():
        return f"The attacks' rows have no {'addresses' if kind == 'groups' else 'readable times'}."
    if untested := [name for name in results.datasets if name not in tested]:
        too_few = results.group_words[1] if kind == "groups" else "different times"
        others = ", although the result holds for the other attacks" if len(tested) else ""
        return f"There are too few {too_few} to test {results.dataset_words(untested)}{others}."
    if kind == "time" and len(single := units.index[units.eq(1).fillna(False)]):
        return (
            f"For {results.dataset_words(single)}, the later traffic is only the rest of a single"
            " episode."
        )
    return ""


def _how_to_test(kind: str) -> str:
    """Return the advice for a kind of split that could test no attack at all."""
    if kind == "groups":
        return "Use data with addresses, in which each attack comes from several hosts."
    return "Use data with times, in which each attack occurs several times."


def _failing_attacks(easy: pd.Series, hard: pd.Series, max_drop: float) -> pd.Index:
    """Return the attacks whose recall in the hard test is too low, with the largest drop first."""
    drop = easy.reindex(hard.index) - hard
    is_failing = (drop > max_drop) | (hard < MOSTLY_MISSED)
    return drop[is_failing].sort_values(ascending=False, kind="stable").index


def _describe_failures(
    change: str, easy: pd.Series, hard: pd.Series, failing: pd.Index, max_drop: float
) -> str:
    """Return sentences on the `failing` attacks whose recall falls, and those where it stays low.

    `change` is the subject of the first sentence. It says how the hard test differs from the easy.
    """
    staying_low = [
        name
        for name in failing
        if easy[name] < MOSTLY_MISSED and easy[name] - hard[name] <= max_drop
    ]
    falls = [
        f"from {easy[name]:.0%} to {hard[name]:.0%} for {name}"
        for name in failing
        if name not in staying_low
    ]
    low_recall = f"under {MOSTLY_MISSED:.0%}"
    if not falls:
        return f"{change} leaves recall {low_recall} for {names(staying_low, MAX_NAMED)}."
    if len(falls) > MAX_NAMED:
        falls = [f"{falls[0]}, and lowers it for {len(falls) - 1} more attacks"]
    sentence = f"{change} takes recall {names(falls)}."
    if staying_low:
        sentence += f" For {names(staying_low, MAX_NAMED)}, it is {low_recall} either way."
    return sentence


def _describe_copies(copied: pd.DataFrame) -> str:
    """Return sentences on the attacks' share of copies, and on their results without them."""
    sentence = (
        f"The result for {names(copied.index, MAX_NAMED)} rests on copies:"
        f" {attack_copy_share(copied)} of the attack's test rows equal a training row."
    )
    if copied["auc_without_copies"].isna().any():
        return f"{sentence} Too few other rows are left for a test."
    return (
        f"{sentence} Without the copies, recall is"
        f" {span(copied['recall_1pct_without_copies'], '.0%')} instead of"
        f" {span(copied['recall_1pct'], '.0%')}, and AUC is"
        f" {span(copied['auc_without_copies'], '.2f')}."
    )
