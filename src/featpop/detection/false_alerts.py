"""Estimate how many false alerts a detector raises in a day."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from featpop.arrays import Times
from featpop.data.ingest.cleaning import Outcome
from featpop.data.splitting.samples import NORMAL
from featpop.detection.alerts import AlertTracker
from featpop.detection.bursts import HOUR
from featpop.detection.detector import Detector
from featpop.detection.input_rows import read_rows
from featpop.io.times import SECONDS_PER_DAY
from featpop.phrases import count

MAX_ALERT_ROWS = 1_000_000
"""About this many normal rows at most are searched for false alerts. The earliest are taken."""
CAPTURE_GAP_SECONDS = 3600
"""A pause this long is a gap between captures, and does not count as time that was watched."""


def watched_seconds(times: Times) -> float:
    """Return the time that some flows cover, without the gaps between captures.

    >>> watched_seconds(np.array([0, 60, 90_000, 90_010.0]))
    70.0
    """
    pauses = np.diff(np.sort(times))
    return float(pauses[pauses < CAPTURE_GAP_SECONDS].sum())


def false_alerts_sentence(
    traffic: str, seconds: float, n_flagged: int, n_alerts: int, lacks_background: bool
) -> str:
    """Return a sentence on the false alerts per day in this `traffic`, or "" if it covers no time.

    >>> print(false_alerts_sentence("traffic", 864000, 3, 0, False))  # doctest: +ELLIPSIS
    On 240.0 hours of traffic, ... 0.0 alerts a day, and with 95% confidence fewer than 1.
    """
    if not seconds:
        return ""
    per_day = n_alerts * SECONDS_PER_DAY / seconds
    # This is the one-sided 95% upper bound on the mean of a Poisson count.
    max_per_day = math.ceil(gammaincinv(n_alerts + 1, 0.95) * SECONDS_PER_DAY / seconds)
    sentence = (
        f"On {seconds / HOUR:,.1f} hours of {traffic}, the detector wrongly flagged"
        f" {count(n_flagged, 'row')}, which led to {count(n_alerts, 'false alert')} about a host."
        f" That is {per_day:,.1f} alerts a day, and with 95% confidence fewer than {max_per_day:,}."
    )
    if lacks_background:
        sentence += " This leaves out the background rows, so all traffic may raise many more."
    return sentence


def false_alerts_after_adapting(
    detector: Detector, normal: Path, filtered: bool, out_of_bag: pd.Series
) -> str:
    """Return a sentence on the alerts that a detector raises on the file that it was adapted to.

    `out_of_bag` has the scores of the rows that the detector learned from, by their numbers from 1.
    They replace its own scores, which would be too low. Return "" without hosts or times.
    """
    tracker = AlertTracker(detector, keep=[], from_pipe=False)
    n_read, n_scored, n_flagged = 0, 0, 0
    lacks_background = False
    read_settings, preparation = detector.read_settings, detector.preparation
    for batch in read_rows(normal, read_settings, preparation, filtered=filtered, only="normal"):
        if not (batch.hosts and batch.time_readings) or n_scored >= MAX_ALERT_ROWS:
            break
        scores = out_of_bag.reindex(n_read + 1 + np.flatnonzero(batch.usable)).to_numpy(copy=True)
        is_new = np.isnan(scores)
        if is_new.any():
            scores[is_new] = detector(batch.values[batch.usable][is_new])
        flagged = scores > detector.threshold.value
        tracker.add(batch, scores, np.where(flagged, "", NORMAL).astype(object))
        n_read += len(batch.usable)
        n_scored += len(scores)
        n_flagged += int(flagged.sum())
        lacks_background |= str(Outcome.BACKGROUND) in batch.notes
    n_alerts = len(tracker.take_due_alerts(include_ongoing=True))
    seconds = watched_seconds(tracker.file_times)
    traffic = "the normal traffic that it was adapted to"
    sentence = false_alerts_sentence(traffic, seconds, n_flagged, n_alerts, lacks_background)
    return sentence and f"{sentence} Other days may bring new kinds of traffic, and more alerts."
