"""The scorecard of the UIAD study. docs/uiad.md defines the criterion of each check."""

import pandas as pd

from featpop.evaluation.statistics import MARGIN
from featpop.phrases import count, detects, names, span
from featpop.report.content import Check, Status
from featpop.report.results import Results
from featpop.studies.uiad.traffic import Traffic

FALSE_ALARM_TOLERANCE = 2
"""The threshold fails if it gives over this multiple of the false alarms that it was set for."""
MIN_UNSEEN_RECALL = 0.5
"""The least recall on the rows of the unseen kinds of attack together."""
MIN_UNSEEN_KINDS = 3
"""With fewer unseen kinds of attack than this, the report warns that others may be harder."""
MAX_RECALL_RANGE = 0.1
"""The largest difference in recall between two runs that counts as stable."""


def checks(results: Results, traffic: Traffic) -> list[Check]:
    """Return the conditions under which UIAD's rates can be trusted."""
    means = results.table("evaluation").set_index("model")
    return [
        _separate_test_files(traffic),
        _detects_unseen_attacks(results, means.loc["uiad"]),
        _threshold_holds(means.loc["uiad"], results.config["uiad"]["false_alarms"]),
        _stable(results.table("runs", model="uiad")),
        _as_good_as_a_forest(means.loc["uiad"], means.loc["random_forest_same_threshold"]),
        _all_rows_used(traffic),
    ]


def _separate_test_files(traffic: Traffic) -> Check:
    """Check that the test rows come from test files, and not from a random split."""
    name = "Tested on separate files"
    if traffic.rows["held_out"].any():
        return Check(name, Status.PASSED, "The results come from files not used in training.")
    detail = "The test rows are a random 30% of the data, so they resemble the training rows."
    advice = "Name files from another day or network under data.test_files in the config."
    return Check(name, Status.FAILED, detail, advice)


def _detects_unseen_attacks(results: Results, uiad: pd.Series) -> Check:
    """Check that UIAD detects most rows of the kinds of attack that training did not have."""
    name = "Detects unseen attacks"
    unseen = results.table("attacks", model="uiad", seen=False)
    if unseen.empty:
        return Check(name, Status.NOT_TESTED, "The test rows hold no kind of attack that is new.")
    recall = uiad["unseen_detection_rate"]
    detail = (
        f"UIAD detects {recall:.1%} of the {count(unseen['rows'].sum(), 'row')} of attacks that"
        f" training never saw: {names(unseen['label'])}."
    )
    advice = ""
    if len(unseen) < MIN_UNSEEN_KINDS:
        advice = f"This covers only {count(len(unseen), 'kind')} of attack. Others may be harder."
    return Check(name, Status.of(recall >= MIN_UNSEEN_RECALL), detail, advice, "attacks")


def _threshold_holds(uiad: pd.Series, target: float) -> Check:
    """Check that the test rows have about the false-alarm rate that the threshold was set for."""
    name = "False alarms stay near the target"
    rate = uiad["false_alarm_rate"]
    if pd.isna(rate):
        return Check(name, Status.NOT_TESTED, "The test rows hold no normal traffic.")
    detail = (
        f"The threshold was set on training rows for {target:.2%} false alarms, and gives"
        f" {rate:.2%} on the test rows."
    )
    if rate <= FALSE_ALARM_TOLERANCE * target:
        return Check(name, Status.PASSED, detail, see="runs")
    advice = "Reset the threshold on your own normal traffic, with featpop detect --normal."
    return Check(name, Status.FAILED, detail, advice, "runs")


def _stable(runs: pd.DataFrame) -> Check:
    """Check that UIAD's recall depends little on the random seed."""
    name = "Stable across random seeds"
    recall = runs["detection_rate"].dropna()
    if len(recall) < 2:
        reason = "This needs at least two runs (uiad.runs), and attacks among the test rows."
        return Check(name, Status.NOT_TESTED, reason)
    detail = (
        f"Over {len(runs)} runs with different seeds, recall is {span(recall, '.1%')}, and the"
        f" false-alarm rate is {span(runs['false_alarm_rate'], '.2%')}."
    )
    if recall.max() - recall.min() <= MAX_RECALL_RANGE:
        return Check(name, Status.PASSED, detail, see="runs")
    advice = "A single detector, such as the saved one, may be far from the mean."
    return Check(name, Status.FAILED, detail, advice, "runs")


def _as_good_as_a_forest(uiad: pd.Series, forest: pd.Series) -> Check:
    """Check that a plain random forest with the same kind of threshold detects no more."""
    name = "Detects as much as a plain random forest"
    if pd.isna(uiad["detection_rate"]):
        return Check(name, Status.NOT_TESTED, "The test rows hold no attack.")
    detail = (
        "With its threshold set in the same way, a random forest"
        f" {detects(forest['detection_rate'], forest['false_alarm_rate'])}."
    )
    status = Status.of(forest["detection_rate"] - uiad["detection_rate"] <= MARGIN)
    return Check(name, status, detail, see="evaluation")


def _all_rows_used(traffic: Traffic) -> Check:
    """Check that `uiad.max_rows` has not changed the mix of the classes."""
    name = "Uses the true mix of traffic"
    capped = traffic.rows["category"][traffic.rows["weight"] > 1].unique()
    if not len(capped):
        return Check(name, Status.PASSED, "No class was cut down by uiad.max_rows.", see="sizes")
    detail = (
        f"Only a sample of the rows of {names(capped)} was used, so the overall rates may differ on"
        " the full traffic."
    )
    return Check(name, Status.FAILED, detail, "Raise uiad.max_rows in the config.", "sizes")
