"""The sentences on held-out tests that both the report and the saved detector hold."""

import pandas as pd
from scipy.special import gammaincinv

from featpop.phrases import count, span


def on_hardest_split(folds: pd.DataFrame, by: pd.DataFrame) -> pd.DataFrame:
    """Each dataset's means, on the kind of split where the recall in `by` is lowest."""
    lowest = by.groupby(["dataset", "split"])["recall"].mean().dropna().sort_values(kind="stable")
    means = folds.groupby(["dataset", "split"])[["recall", "false_alarms"]].mean()
    return means.loc[lowest.groupby("dataset").head(1).index].reset_index()


def rule_in_words(rule: pd.DataFrame, model: pd.DataFrame) -> str:
    """A sentence that compares the rule with the model, from their cross-validation tables."""
    ours, theirs = (
        f"{span(own['recall'], '.0%')} at {span(own['false_alarms'], '.1%')} false alarms"
        for own in (on_hardest_split(folds, by=model) for folds in (rule, model))
    )
    return f"Of each attack's held-out rows, rules learned so catch {ours}; the model {theirs}."


def alerts_in_words(periods: pd.DataFrame) -> str:
    """
    >>> alerts_in_words(pd.DataFrame({"seconds": [7200], "flagged": [90], "alerts": [1]}))[:86]
    'On 2.0 hours of held-out normal traffic, 90 false alarms made 1 false alert: 12.0 a da'
    """
    seconds, flagged, alerts = periods[["seconds", "flagged", "alerts"]].sum()
    if not seconds:
        return ""
    rate, most = (n * 86400 / seconds for n in (alerts, gammaincinv(alerts + 1, 0.95)))
    return (
        f"On {seconds / 3600:,.1f} hours of held-out normal traffic,"
        f" {count(int(flagged), 'false alarm')} made {count(int(alerts), 'false alert')}:"
        f" {rate:,.1f} a day, and with 95% confidence under {most:,.0f}."
    )
