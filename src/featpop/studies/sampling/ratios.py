"""Class ratios such as "9:1", which set the larger class's rows against the smaller class's."""

import re
from fractions import Fraction
from typing import TypedDict

NO_UNDERSAMPLING = "none"
"""The ratio that keeps all rows."""

PAPER_RATIOS = (NO_UNDERSAMPLING, "999:1", "99:1", "95:5", "9:1", "3:1", "65:35", "1:1")


class ClassSizes(TypedDict):
    """The number of training rows in each class of one dataset, before undersampling."""

    larger: int
    smaller: int


class TrainingSizes(TypedDict):
    """The number of features, and each dataset's class sizes by the dataset's name."""

    features: int
    datasets: dict[str, ClassSizes]


def normalise_ratio(setting: object) -> str:
    """Return a ratio from the config in its standard spelling, or raise a ValueError.

    >>> normalise_ratio(" 65 : 35"), normalise_ratio("None"), normalise_ratio(None)
    ('65:35', 'none', 'none')
    """
    text = "".join(str(setting).lower().split())
    if text in (NO_UNDERSAMPLING, "null", "~"):
        return NO_UNDERSAMPLING
    if isinstance(setting, int):  # YAML 1.1 reads 9:1 as a number in base 60.
        raise ValueError(
            f'{setting} is not a ratio. Put the ratio in quotes, as in "9:1", so that YAML does not'
            " read it as a number."
        )
    match = re.fullmatch(r"(?P<larger>\d+(?:\.\d+)?):(?P<smaller>\d+(?:\.\d+)?)", text, re.ASCII)
    if not match or float(match["smaller"]) == 0:
        raise ValueError(
            f'{setting!r} is not a ratio. Write two positive numbers, as in "9:1", or `none` to'
            " keep all rows."
        )
    if ratio_value(text) < 1:
        raise ValueError(
            f"{text} has the smaller class first. The larger class must come first, so write"
            f" {match['smaller']}:{match['larger']}."
        )
    return text


def ratio_value(ratio: str) -> Fraction | float:
    """Return the larger class's rows for each row of the smaller class, or infinity for `none`."""
    if ratio == NO_UNDERSAMPLING:
        return float("inf")
    larger, smaller = map(Fraction, ratio.split(":"))
    return larger / smaller


def highest_ratio(sizes: ClassSizes) -> float:
    """Return the class ratio before undersampling. An empty class counts as one row."""
    return sizes["larger"] / max(sizes["smaller"], 1)


def is_reachable(ratio: str, sizes: ClassSizes) -> bool:
    """Return whether the larger class has enough rows for this ratio."""
    return ratio == NO_UNDERSAMPLING or ratio_value(ratio) * sizes["smaller"] <= sizes["larger"]


def undersampled_size(ratio: str, sizes: ClassSizes) -> int:
    """Return the number of rows of both classes that remain after undersampling to this ratio.

    >>> sizes = ClassSizes(larger=5000, smaller=742)
    >>> undersampled_size("65:35", sizes), undersampled_size("none", sizes)
    (2120, 5742)
    """
    larger, smaller = sizes["larger"], sizes["smaller"]
    if ratio != NO_UNDERSAMPLING:
        larger = min(larger, round(ratio_value(ratio) * smaller))
    return larger + smaller
