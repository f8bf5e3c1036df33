"""Learn a `Rule` from labelled rows, by sequential covering."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask, Scores
from featpop.data.ingest.preparation import Feature
from featpop.detection.rules.rule import Condition, Rule, meets

MOST_CONDITIONS, LONGEST_CLAUSE = 10, 4
CUTS = 32
"""How many thresholds, or categories, are tried on a feature."""
BEAM, DISCOUNTS = 4, (1, 4, 16, 64)
"""The beam keeps `BEAM` clauses for each discount, which divides the penalty for false alarms."""
ALARM_PRICES, CONDITION_PRICES = (0.1, 0.25, 0.6, 1.5), (0.003, 0.015, 0.04)
"""Penalties to try, as shares of the attacks: for the whole alarm budget, and for one condition."""

Bits = NDArray[np.uint64]


class Prices(NamedTuple):
    alarm: float
    condition: float


def learn_rule(
    values: FeatureValues, weights: Scores, features: list[Feature], false_alarms: float
) -> Rule:
    """The rule that covers the most weight of attacks within the rate. Normal rows weigh 0.

    Clauses are added one by one, each found by a beam search on the rows that are still uncovered.
    That is done at several prices of an alarm and of a condition, and the best result is kept.
    """
    conditions = [
        own for at in range(len(features)) for own in _conditions(values, weights, features, at)
    ]
    if not conditions or not weights.any():
        return Rule(features, [])
    met = np.array([meets(values, own, features) for own in conditions])
    # Attack rows of one weight share an array of bits, so that counting them is all it takes.
    levels = np.unique(weights)
    bits = [_packed(met[:, weights == level]) for level in levels]
    allowed = false_alarms * np.count_nonzero(weights == 0)
    # The search overfits, so its budget is the 95% lower bound of the allowed false alarms.
    budget = max(allowed - 1.645 * np.sqrt(allowed), 0)
    gains = levels / weights.sum()
    prices = product(np.divide(ALARM_PRICES, max(budget, 1)), CONDITION_PRICES)
    found = [_covered(bits, gains, Prices(*own), budget) for own in prices]
    _, clauses = max(found, key=lambda own: own[0])
    return Rule(features, [sorted(conditions[at] for at in clause) for clause in clauses])


def _conditions(
    values: FeatureValues, weights: Scores, features: list[Feature], at: int
) -> Iterator[Condition]:
    known = ~np.isnan(values[:, at])
    column, attack = values[known, at].astype(np.float64), weights[known] > 0
    if (categories := features[at].categories) is not None:
        counts = np.bincount(column.astype(int), np.where(attack, 1 / max(attack.mean(), 1e-9), 1))
        for code in np.argsort(-counts[: len(categories)], kind="stable")[:CUTS].tolist():
            yield from (Condition(at, test, code) for test in ("=", "!="))
        return
    distinct, shares = np.unique(column), np.linspace(0, 1, CUTS // 2 + 1)
    marks = [
        np.quantile(own, shares, method="lower")
        for own in (column[attack], column[~attack])
        if len(own)
    ]
    # A cut on either side of each mark, so that two conditions can single out one value.
    places = np.searchsorted(distinct, np.concatenate([[], *marks]))
    for low in np.unique([places - 1, places]).tolist():
        if 0 <= low < len(distinct) - 1:
            cut = _roundest(*distinct[low : low + 2] + features[at].offset)
            yield from (Condition(at, test, cut) for test in ("<=", ">"))


def _roundest(low: float, high: float) -> float:
    """The number of fewest digits that tells these two apart.

    >>> _roundest(0.0312, 0.0487), _roundest(1234, 5000), _roundest(7, 8)
    (0.04, 3000.0, 7.0)
    """
    for digits in range(1, 17):
        if low < (cut := float(f"{(low + high) / 2:.{digits}g}")) < high and (
            cut % 1 == 0 or low % 1 or high % 1
        ):
            return cut
    return float(low)


def _packed(met: Mask) -> Bits:
    """From conditions x rows to words x conditions, with a bit for each row."""
    padded = np.pad(met, ((0, 0), (0, -met.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64).T.copy()


def _covered(
    bits: list[Bits], gains: Scores, prices: Prices, budget: float
) -> tuple[float, list[tuple[int, ...]]]:
    """Add clauses greedily. Returns the attack weight covered less a penalty per condition, and
    the clauses. `bits[0]` holds the normal rows.
    """
    left = [np.full(len(own), ~np.uint64(0)) for own in bits]
    clauses: list[tuple[int, ...]] = []
    total, room = 0.0, MOST_CONDITIONS
    while room and (
        best := _best_clause(bits, left, gains, prices, budget, min(room, LONGEST_CLAUSE))
    ):
        rows = _rows(bits, left, best)
        counts = np.array([np.bitwise_count(own).sum() for own in rows])
        left = [own & ~covered for own, covered in zip(left, rows, strict=True)]
        total, budget = total + gains @ counts - CONDITION_PRICES[0] * len(best), budget - counts[0]
        clauses, room = [*clauses, best], room - len(best)
    return total, clauses


def _rows(bits: list[Bits], left: list[Bits], clause: tuple[int, ...]) -> list[Bits]:
    return [
        np.bitwise_and.reduce([rows, *own.T[list(clause)]])
        for own, rows in zip(bits, left, strict=True)
    ]


def _best_clause(
    bits: list[Bits],
    left: list[Bits],
    gains: Scores,
    prices: Prices,
    budget: float,
    longest: int,
) -> tuple[int, ...]:
    beam: list[tuple[int, ...]] = [()]
    best: tuple[float, tuple[int, ...]] = 0.0, ()
    for length in range(1, longest + 1):
        counts = np.array([_counts(bits, _rows(bits, left, clause)) for clause in beam])
        caught, alarms = np.tensordot(gains, counts, (0, 1)), counts[:, 0]
        worth = np.where(
            alarms <= budget, caught - prices.alarm * alarms - prices.condition * length, 0
        )
        at = np.unravel_index(worth.argmax(), worth.shape)
        best = max(best, (worth[at], (*beam[at[0]], int(at[1]))), key=lambda own: own[0])
        # Later conditions can still shed alarms, so both broad and pure clauses go on.
        places: set[int] = set()
        for discount in DISCOUNTS:
            promise = caught**2 / np.maximum(caught + prices.alarm * alarms / discount, 1e-12)
            places.update(_highest(promise.ravel()))
        width = caught.shape[1]
        beam = [(*beam[place // width], place % width) for place in sorted(places)]
    return best[1]


def _highest(values: Scores) -> Iterator[int]:
    """Where each of the `BEAM` highest distinct values first occurs. It overwrites them."""
    for _ in range(BEAM):
        if values[place := int(values.argmax())] > -np.inf:
            yield place
            values[values == values[place]] = -np.inf


def _counts(bits: list[Bits], rows: list[Bits]) -> list[NDArray[np.int32]]:
    """Of these rows, by weight: how many meet each condition."""
    return [
        np.bitwise_count(own[words] & some[words, None]).sum(axis=0, dtype=np.int32)
        for own, some, words in zip(bits, rows, map(np.flatnonzero, rows), strict=True)
    ]
