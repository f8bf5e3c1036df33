"""Decide whether an observed value agrees with a published one.

A tolerance comes from the rounding of the published value and from the spread of the observed one.
It never depends on how far apart the two are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from featpop.report.reproduction.claims import Claim

ERROR_RATE = 0.05
"""A tolerance leaves out this share of the results that chance alone would give."""
_QUANTILE = 1 - ERROR_RATE / 2


class Comparison(NamedTuple):
    """The result of comparing an observation with a claim."""

    agrees: bool
    observed: str
    """The observed value, written like the published one."""
    reason: str


@dataclass(frozen=True)
class Number:
    """An observed number, with the range in which a faithful repetition would fall."""

    value: float
    low: float
    high: float
    spread: str = ""
    """Where the range comes from, as in `the spread over 21 undersamples`."""

    @classmethod
    def exact(cls, value: float) -> Self:
        """Return a number that has no spread, such as a count of rows."""
        return cls(value, value, value)

    @classmethod
    def repeated(
        cls, value: float, repetitions: ArrayLike, noun: str, most: float = np.inf
    ) -> Self:
        """Return a value from 0 to `most`, with the prediction interval for one more repetition."""
        values = np.asarray(repetitions, float)
        margin = _t_times_sd(values) * np.sqrt(1 + 1 / len(values))
        low, high = max(values.mean() - margin, 0), min(values.mean() + margin, most)
        return cls(value, low, high, f"the spread over {len(values)} {noun}")

    @classmethod
    def mean(cls, repetitions: ArrayLike, noun: str) -> Self:
        """Return a mean, with the prediction interval for the mean of as many new repetitions."""
        values = np.asarray(repetitions, float)
        mean, margin = values.mean(), _t_times_sd(values) * np.sqrt(2 / len(values))
        spread = f"the spread over {len(values)} {noun}"
        return cls(mean, max(mean - margin, 0), mean + margin, spread)

    @classmethod
    def rate(cls, rate: float, rows: int) -> Self:
        """Return a rate from one split, with the interval for another test set of as many rows."""
        # Agresti and Coull's four added rows keep the interval open at a rate of 0 or 1.
        adjusted = (rate * rows + 2) / (rows + 4)
        margin = ndtri(_QUANTILE) * np.sqrt(2 * adjusted * (1 - adjusted) / (rows + 4))
        spread = f"the sampling error of {rows:,} test rows"
        return cls(rate, max(rate - margin, 0), min(rate + margin, 1), spread)

    def compare(self, claim: Claim) -> Comparison:
        """Check whether the published number lies in the range, once that is rounded like it."""
        if claim.bound:
            return self._compare_with_bound(claim)
        low, high = (_written_like(claim.published, end) for end in (self.low, self.high))
        agrees = _parsed(low) <= _parsed(claim.published) <= _parsed(high)
        if self.spread:
            allowed = low if low == high else f"{low} to {high}"
            reason = f"Given {self.spread}, the paper's value should be {allowed}."
        else:
            reason = _exact_reason(agrees)
        return Comparison(agrees, _written_like(claim.published, self.value), reason)

    def _compare_with_bound(self, claim: Claim) -> Comparison:
        """Check whether any of the range keeps to the published bound, which is not rounded."""
        bound = _parsed(claim.published)
        agrees = self.low <= bound if claim.bound == "at most" else self.high >= bound
        value, low, high = (
            _written_like(claim.published, number, extra_digits=1)
            for number in (self.value, self.low, self.high)
        )
        reason = f"Given {self.spread}, the value lies between {low} and {high}."
        return Comparison(bool(agrees), value, reason)


@dataclass(frozen=True)
class Outcome:
    """An observed result that is no number, such as a name or `yes`."""

    value: str
    repetitions: Sequence[str] = ()
    """The result of each undersample or repeat, if the run has several."""
    noun: str = ""
    """What to call the repetitions."""

    def compare(self, claim: Claim) -> Comparison:
        """Check whether the run gives the published result, or enough of its repetitions do."""
        agrees = self.value == claim.published
        if not self.repetitions:
            return Comparison(agrees, self.value, _exact_reason(agrees))
        n_matches = list(self.repetitions).count(claim.published)
        how_often = f"in {n_matches} of {len(self.repetitions)} {self.noun}"
        if not agrees and n_matches / len(self.repetitions) >= ERROR_RATE:
            reason = f'The run itself reports "{self.value}", which chance can explain.'
            return Comparison(True, f"{claim.published}, {how_often}", reason)
        return Comparison(agrees, self.value, f"The paper's result occurs {how_often}.")


def yes_or_no(condition: object) -> str:
    """Return the word by which a file of claims says whether something holds."""
    return "yes" if condition else "no"


def _exact_reason(agrees: bool) -> str:
    if agrees:
        return "The values are equal."
    return "The values are not equal, and the run has no spread that could explain it."


def _t_times_sd(values: np.ndarray) -> float:
    """Return the values' standard deviation, times Student's quantile for their number."""
    return float(stdtrit(len(values) - 1, _QUANTILE) * values.std(ddof=1))


def _parsed(text: str) -> float:
    """Return the number that a text such as `16,232,943` or `99.55%` spells."""
    number = float(text.removesuffix("%").replace(",", ""))
    return number / 100 if text.endswith("%") else number


def _written_like(published: str, value: float, extra_digits: int = 0) -> str:
    """Write a value with the decimal places and the percent sign of a published number.

    >>> _written_like("99.55%", 0.993567), _written_like("14,429", 2258.9)
    ('99.36%', '2,259')
    """
    digits = len(published.removesuffix("%").partition(".")[2]) + extra_digits
    return f"{value:z,.{digits}{'%' if published.endswith('%') else 'f'}}"
