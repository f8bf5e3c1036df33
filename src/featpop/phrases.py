"""Pieces of sentences."""

import shlex
from collections.abc import Iterable

import numpy as np


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def names(items: Iterable[object], most: int = 6) -> str:
    """
    >>> names("abc"), names("abcde", most=3)
    ('a, b and c', 'a, b, c and 2 more')
    """
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(values: Iterable[float], form: str) -> str:
    """
    >>> span([0.5, 0.75], ".0%"), span([0.501, 0.502], ".0%")
    ('50% to 75%', '50%')
    """
    known = sorted(value for value in values if not np.isnan(value))
    ends = dict.fromkeys(format(value, form) for value in known[:1] + known[-1:])
    return " to ".join(ends) or "an unknown share"


def how_to_detect(name: str, study: str) -> str:
    return (
        f"For new traffic: featpop detect {shlex.quote(f'results/{name}/{study}/detector.npz')}"
        " FILE"
    )


def detects(recall: float, false_alarms: float) -> str:
    """
    >>> detects(0.9, 0.0123), detects(0.9, np.nan)
    ('detects 90.0% of the attack rows at 1.23% false alarms', 'detects 90.0% of the attack rows')
    """
    if np.isnan(recall):
        return f"flags {false_alarms:.2%} of the test rows, which are all normal"
    alarms = "" if np.isnan(false_alarms) else f" at {false_alarms:.2%} false alarms"
    return f"detects {recall:.1%} of the attack rows{alarms}"
