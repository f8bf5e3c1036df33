"""Class ratios as people write them: the larger class's rows to the smaller's."""

import re
from fractions import Fraction

NONE = "none"
PAPER_RATIOS = (NONE, "999:1", "99:1", "95:5", "9:1", "3:1", "65:35", "1:1")


def spelt(given: object) -> str:
    """
    >>> spelt(" 65 : 35"), spelt("None"), spelt(None)
    ('65:35', 'none', 'none')
    """
    text = "".join(str(given).lower().split())
    if text in (NONE, "null", "~"):
        return NONE
    parts = re.fullmatch(r"(\d+(?:\.\d+)?):(\d+(?:\.\d+)?)", text, re.ASCII)
    if isinstance(given, int):  # YAML 1.1 reads 9:1 in base 60.
        raise ValueError(f'{given} is not a ratio; quote it, as in "9:1", so that it stays text')
    if not parts or not float(parts[2]):
        raise ValueError(f'{given!r} is not a ratio; write it like "9:1", or `none`')
    if size(text) < 1:
        raise ValueError(f"{text} has the smaller class first; write {parts[2]}:{parts[1]}")
    return text


def size(ratio: str) -> Fraction | float:
    """Rows of the larger class for each of the smaller. `none` has no bound."""
    if ratio == NONE:
        return float("inf")
    larger, smaller = map(Fraction, ratio.split(":"))
    return larger / smaller


def reachable(ratio: str, larger: int, smaller: int) -> bool:
    return ratio == NONE or size(ratio) * smaller <= larger


def kept(ratio: str, larger: int, smaller: int) -> int:
    """The larger class's rows after undersampling.

    >>> kept("65:35", 5000, 742), kept("none", 5000, 742)
    (1378, 5000)
    """
    return larger if ratio == NONE else min(larger, round(size(ratio) * smaller))
