"""Summarise the detector's cross-validation, both for the report and for the saved detector."""

import pandas as pd

from featpop.detection.false_alerts import false_alerts_sentence
from featpop.phrases import span


def means_on_hardest_split(scores: pd.DataFrame, detector_scores: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each dataset, with the mean `recall` and `false_alarms` of `scores`.

    The means are over one kind of `split`: that on which `detector_scores` has the lowest mean
    recall. The detector and its rule are thus compared on the same test rows.
    """
    keys = ["dataset", "split"]
    detector_recall = detector_scores.groupby(keys)["recall"].mean().dropna()
    hardest = detector_recall.sort_values(kind="stable").groupby("dataset").head(1).index
    means = scores.groupby(keys)[["recall", "false_alarms"]].mean()
    return means.loc[hardest].reset_index()


def describe_rule(rule_scores: pd.DataFrame, detector_scores: pd.DataFrame) -> str:
    """Return a sentence that compares the rule with the model, from their scores on each fold."""

    def performance(scores: pd.DataFrame) -> str:
        means = means_on_hardest_split(scores, detector_scores)
        return (
            f"{span(means['recall'], '.0%')} at {span(means['false_alarms'], '.1%')} false alarms"
        )

    return (
        f"In cross-validation, the rule detects {performance(rule_scores)}, and the model detects"
        f" {performance(detector_scores)}."
    )


def describe_false_alerts(periods: pd.DataFrame) -> str:
    """Return a sentence on the false alerts per day, or "" if the periods cover no time.

    `periods` is the tidy result `false_alerts`.

    >>> periods = pd.DataFrame({"seconds": [7200], "flagged": [90], "alerts": [1]})
    >>> print(describe_false_alerts(periods))  # doctest: +NORMALIZE_WHITESPACE
    On 2.0 hours of held-out normal traffic, the detector wrongly flagged 90 rows,
    which led to 1 false alert about a host.
    That is 12.0 alerts a day, and with 95% confidence fewer than 57.
    """
    seconds, flagged, alerts = periods[["seconds", "flagged", "alerts"]].sum()
    lacks_background = "background" in periods and bool(periods["background"].any())
    traffic = "held-out normal traffic"
    return false_alerts_sentence(traffic, seconds, int(flagged), int(alerts), lacks_background)
