"""Turn the counts of verdicts into the UIAD study's tidy results."""

import pandas as pd

from featpop.evaluation.verdicts import TIMES, detected, rates
from featpop.tidy import where

OVERALL_RATES = {
    "detection_rate": "Recall",
    "false_alarm_rate": "False alarms",
    "accuracy": "Accuracy",
}
"""The main rates of a model: each one's title, by its column in the results."""

RATES_BY_NOVELTY = {
    "seen_detection_rate": "Recall on seen attacks",
    "unseen_detection_rate": "Recall on unseen attacks",
}
"""The titles of the recall on the kinds of attack that training saw, and on the other kinds."""

MEASURES = [*OVERALL_RATES, *RATES_BY_NOVELTY, *TIMES]
"""The columns that are averaged over the runs."""


def collect_results(
    counts: pd.DataFrame, selections: pd.DataFrame, all_choices: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Return the study's tidy results by name, as docs/outputs.md describes them."""
    run_rates = _rates_by_run(counts)
    return {
        "runs": run_rates,
        "attacks": _rates_by_attack(counts),
        "features": selections,
        "choices": all_choices,
        "evaluation": _means_over_runs(run_rates),
    }


def _rates_by_run(counts: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each model and run, with its rates, times and confusion counts."""
    tags = ["model", "run"]
    table = rates(counts, tags)
    table = table.rename(columns={"recall": "detection_rate", "fpr": "false_alarm_rate"})
    trials = [trial for _, trial in counts.groupby(tags, sort=False)]
    table["seen_detection_rate"] = [detected(where(trial, seen=True)) for trial in trials]
    table["unseen_detection_rate"] = [detected(where(trial, seen=False)) for trial in trials]
    return table[[*tags, *MEASURES, "tp", "fn", "fp", "tn"]]


def _means_over_runs(run_rates: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each model, with each measure's mean and standard deviation (`_sd`)."""
    by_model = run_rates.groupby("model", sort=False)[MEASURES]
    return by_model.mean().join(by_model.std().add_suffix("_sd")).reset_index()


def _rates_by_attack(counts: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each model and attack label, with its test rows and its mean recall."""
    tags = ["model", "label", "seen"]
    rows = []
    for (model, label, seen), label_counts in counts[counts["attack"]].groupby(tags, sort=False):
        rows_per_run = label_counts["rows"].sum() // label_counts["run"].nunique()
        rows.append((model, label, seen, rows_per_run, detected(label_counts)))
    return pd.DataFrame(rows, columns=[*tags, "rows", "detection_rate"])
