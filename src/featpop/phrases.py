"""Phrases from which reports and messages build their sentences."""

import shlex
from collections.abc import Iterable

import numpy as np


def count(number: int, noun: str) -> str:
    """Return the number followed by the noun, which gets an "s" unless the number is 1.

    >>> count(1, "row"), count(2500, "row")
    ('1 row', '2,500 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def names(items: Iterable[object], most: int = 6) -> str:
    """List the first `most` items as in a sentence, and count the rest.

    >>> names("abc"), names("abcde", most=3)
    ('a, b and c', 'a, b, c and 2 more')
    """
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most} more"]
    all_but_last = ", ".join(words[:-1])
    return " and ".join(text for text in (all_but_last, *words[-1:]) if text)


def span(values: Iterable[float], number_format: str) -> str:
    """Return the range from the lowest to the highest value in words, ignoring NaN.

    If both ends look the same in this format, only one is given.

    >>> span([0.5, 0.75], ".0%"), span([0.501, 0.502], ".0%"), span([np.nan], ".0%")
    ('50% to 75%', '50%', 'an unknown share')
    """
    known_values = sorted(value for value in values if not np.isnan(value))
    if not known_values:
        return "an unknown share"
    lowest = format(known_values[0], number_format)
    highest = format(known_values[-1], number_format)
    return lowest if lowest == highest else f"{lowest} to {highest}"


def how_to_detect(name: str, study: str) -> str:
    """Return the sentence that gives the command to apply a study's detector in the run `name`."""
    detector_path = shlex.quote(f"results/{name}/{study}/detector.npz")
    return f"To apply the saved detector to new traffic, run: featpop detect {detector_path} FILE"


def detects(recall: float, false_alarms: float) -> str:
    """Return a phrase, without its subject, that states a recall and a false-alarm rate.

    The recall is NaN if the test had no attack rows, and the rate is NaN if it had no normal rows.

    >>> detects(0.9, 0.0123)
    'detects 90.0% of the attack rows and flags 1.23% of the normal rows'
    >>> detects(0.9, np.nan)
    'detects 90.0% of the attack rows'
    """
    if np.isnan(recall):
        return f"flags {false_alarms:.2%} of the test rows, which are all normal"
    alarms = "" if np.isnan(false_alarms) else f" and flags {false_alarms:.2%} of the normal rows"
    return f"detects {recall:.1%} of the attack rows{alarms}"
