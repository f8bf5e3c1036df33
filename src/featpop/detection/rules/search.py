"""Learn a `Rule` from labelled rows by sequential covering.

Clauses are added one by one. Each is found by a beam search on the rows that no earlier clause
covers. For speed, a set of rows is held as bits, so that the search only has to count bits.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask, Scores
from featpop.data.ingest.preparation import Feature
from featpop.detection.rules.rule import Condition, Rule, meets

MAX_CONDITIONS = 10
"""The largest number of conditions in a whole rule."""
MAX_CLAUSE_LENGTH = 4
CUTS = 32
"""How many categories of a feature are tried, or about how many quantiles of a number."""
BEAM_WIDTH = 4
"""The number of clauses that the beam keeps for each of the `ALARM_DISCOUNTS`."""
ALARM_DISCOUNTS = (1, 4, 16, 64)
"""The divisors of the price of a false alarm, with each of which unfinished clauses are ranked."""
ALARM_PRICES = (0.1, 0.25, 0.6, 1.5)
"""The penalties to try for using the whole budget of false alarms, as shares of all attacks."""
CONDITION_PRICES = (0.003, 0.015, 0.04)
"""The penalties to try for one condition, as shares of all attacks."""

Bits = NDArray[np.uint64]
"""An array whose first axis holds one bit for each row, in words of 64."""
Clause = tuple[int, ...]
"""The indices of a clause's conditions in the list of all conditions that are tried."""


class Prices(NamedTuple):
    """The share of the attacks that a clause must catch to pay for a false alarm or a condition."""

    alarm: float
    condition: float


class Covering(NamedTuple):
    """The clauses that one search found."""

    merit: float
    """The share of the attacks that they catch, less the lowest price for each condition."""
    clauses: list[Clause]


def learn_rule(
    values: FeatureValues, weights: Scores, features: list[Feature], false_alarms: float
) -> Rule:
    """Search for the rule that catches the most attacks within a false-alarm rate.

    `weights` says how much catching each row is worth, and must be 0 for the normal rows. The
    search runs once for each pair of an alarm's and a condition's price, and the best rule is
    returned. It has no clauses if none pays its price.
    """
    conditions: list[Condition] = []
    for column, feature in enumerate(features):
        conditions += _conditions_to_try(values, weights, column, feature)
    if not conditions or not weights.any():
        return Rule(features, [])

    is_met = np.array([meets(values, condition, features) for condition in conditions])
    distinct_weights = np.unique(weights)
    search = _Search(
        condition_bits=[_pack_rows(is_met[:, weights == weight]) for weight in distinct_weights],
        row_gains=distinct_weights / weights.sum(),
    )

    allowed_alarms = false_alarms * np.count_nonzero(weights == 0)
    # The search overfits, so its budget is the 95% lower bound of the allowed false alarms.
    alarm_budget = max(allowed_alarms - 1.645 * np.sqrt(allowed_alarms), 0)
    alarm_prices = np.divide(ALARM_PRICES, max(alarm_budget, 1))
    coverings = [
        search.cover(Prices(alarm_price, condition_price), alarm_budget)
        for alarm_price, condition_price in product(alarm_prices, CONDITION_PRICES)
    ]
    best = max(coverings, key=lambda covering: covering.merit)
    return Rule(features, [sorted(conditions[i] for i in clause) for clause in best.clauses])


def _conditions_to_try(
    values: FeatureValues, weights: Scores, column: int, feature: Feature
) -> Iterator[Condition]:
    """Yield the conditions on one feature from which the search may choose."""
    has_value = ~np.isnan(values[:, column])
    feature_values = values[has_value, column].astype(np.float64)
    is_attack = weights[has_value] > 0
    if feature.categories is not None:
        for code in _commonest_codes(feature_values, is_attack, len(feature.categories)):
            yield Condition(column, "=", code)
            yield Condition(column, "!=", code)
    else:
        for cut in _cuts(feature_values, is_attack, feature.offset):
            yield Condition(column, "<=", cut)
            yield Condition(column, ">", cut)


def _commonest_codes(codes: FeatureValues, is_attack: Mask, n_categories: int) -> list[int]:
    """Return the commonest category codes, with attack rows weighted up to as many as all rows."""
    row_weights = np.where(is_attack, 1 / max(is_attack.mean(), 1e-9), 1)
    counts = np.bincount(codes.astype(int), row_weights)
    return np.argsort(-counts[:n_categories], kind="stable")[:CUTS].tolist()


def _cuts(numbers: FeatureValues, is_attack: Mask, offset: float) -> Iterator[float]:
    """Yield round thresholds next to the quantiles of each class, with the offset added back."""
    levels = np.linspace(0, 1, CUTS // 2 + 1)
    class_quantiles = [
        np.quantile(class_numbers, levels, method="lower")
        for class_numbers in (numbers[is_attack], numbers[~is_attack])
        if len(class_numbers)
    ]
    distinct_numbers = np.unique(numbers)
    ranks = np.searchsorted(distinct_numbers, np.concatenate([[], *class_quantiles]))
    # Each quantile gets a cut below and a cut above it, so two conditions can single out one value.
    for rank in np.unique([ranks - 1, ranks]).tolist():
        if 0 <= rank < len(distinct_numbers) - 1:
            low, high = distinct_numbers[rank : rank + 2] + offset
            yield _roundest_cut(low, high)


def _roundest_cut(low: float, high: float) -> float:
    """Return a number of few digits that is at least `low` and less than `high`.

    It is their midpoint, rounded as far as possible, or else `low`. A cut between two whole numbers
    is a whole number.

    >>> _roundest_cut(0.0312, 0.0487), _roundest_cut(1234, 5000), _roundest_cut(7, 8)
    (0.04, 3000.0, 7.0)
    """
    must_be_whole = low % 1 == 0 and high % 1 == 0
    for digits in range(1, 17):
        cut = float(f"{(low + high) / 2:.{digits}g}")
        if low < cut < high and (cut % 1 == 0 or not must_be_whole):
            return cut
    return float(low)


def _pack_rows(is_met: Mask) -> Bits:
    """Convert a mask of conditions x rows to words x conditions, with one bit for each row."""
    padded = np.pad(is_met, ((0, 0), (0, -is_met.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64).T.copy()


@dataclass(frozen=True, eq=False)
class _Search:
    """The search for clauses among a fixed list of conditions.

    The rows are divided by their weight, so that counting them is enough to sum their weights.
    Every list of `Bits` here has one entry for each distinct weight, with the normal rows first.
    """

    condition_bits: list[Bits]
    """Which rows meet each condition, as words x conditions."""
    row_gains: Scores
    """For each distinct weight, the share of all attacks that one row of that weight stands for."""

    def cover(self, prices: Prices, alarm_budget: float) -> Covering:
        """Add the best clause for the uncovered rows, until none pays or the rule is full."""
        uncovered = [np.full(len(bits), ~np.uint64(0)) for bits in self.condition_bits]
        clauses: list[Clause] = []
        merit = 0.0
        conditions_left = MAX_CONDITIONS
        while conditions_left:
            max_length = min(conditions_left, MAX_CLAUSE_LENGTH)
            clause = self._best_clause(uncovered, prices, alarm_budget, max_length)
            if not clause:
                break
            clauses.append(clause)
            conditions_left -= len(clause)

            covered = self._rows_that_meet(clause, uncovered)
            counts = np.array([np.bitwise_count(rows).sum() for rows in covered])
            # All coverings pay the same price here, so that their merits can be compared.
            merit = merit + self.row_gains @ counts - CONDITION_PRICES[0] * len(clause)
            alarm_budget -= counts[0]
            uncovered = [rows & ~taken for rows, taken in zip(uncovered, covered, strict=True)]
        return Covering(merit, clauses)

    def _best_clause(
        self, uncovered: list[Bits], prices: Prices, alarm_budget: float, max_length: int
    ) -> Clause:
        """Return the most profitable clause within the budget, or an empty one if none pays."""
        beam: list[Clause] = [()]
        best_clause: Clause = ()
        best_profit = 0.0
        for length in range(1, max_length + 1):
            # These are the counts for each way to extend a clause, as beam x weights x conditions.
            counts = np.array(
                [
                    self._count_by_condition(self._rows_that_meet(clause, uncovered))
                    for clause in beam
                ]
            )
            caught = np.tensordot(self.row_gains, counts, (0, 1))
            alarms = counts[:, 0]
            profits = caught - prices.alarm * alarms - prices.condition * length
            profits = np.where(alarms <= alarm_budget, profits, 0)

            beam_index, condition = np.unravel_index(profits.argmax(), profits.shape)
            if profits[beam_index, condition] > best_profit:
                best_profit = profits[beam_index, condition]
                best_clause = (*beam[beam_index], int(condition))
            beam = _next_beam(beam, caught, alarms, prices.alarm)
        return best_clause

    def _rows_that_meet(self, clause: Clause, row_sets: list[Bits]) -> list[Bits]:
        """Return those of these rows that meet all conditions of a clause."""
        return [
            np.bitwise_and.reduce([rows, *bits.T[list(clause)]])
            for bits, rows in zip(self.condition_bits, row_sets, strict=True)
        ]

    def _count_by_condition(self, row_sets: list[Bits]) -> list[NDArray[np.int32]]:
        """Return for each weight how many of these rows meet each condition."""
        counts = []
        for bits, rows in zip(self.condition_bits, row_sets, strict=True):
            occupied_words = np.flatnonzero(rows)
            meeting_rows = bits[occupied_words] & rows[occupied_words, None]
            counts.append(np.bitwise_count(meeting_rows).sum(axis=0, dtype=np.int32))
        return counts


def _next_beam(
    beam: list[Clause], caught: Scores, alarms: NDArray[np.int32], alarm_price: float
) -> list[Clause]:
    """Return the most promising extensions of the beam's clauses by one condition.

    `caught` and `alarms` hold each extension's share of the attacks and its number of false alarms,
    as beam x conditions.
    """
    # Later conditions can still remove false alarms, so broad clauses are kept beside pure ones.
    chosen: set[int] = set()
    for discount in ALARM_DISCOUNTS:
        promise = caught**2 / np.maximum(caught + alarm_price * alarms / discount, 1e-12)
        chosen.update(_take_highest(promise.ravel()))
    n_conditions = caught.shape[1]
    extensions = (divmod(flat_index, n_conditions) for flat_index in sorted(chosen))
    return [(*beam[beam_index], condition) for beam_index, condition in extensions]


def _take_highest(values: Scores) -> Iterator[int]:
    """Yield the first index of each of the `BEAM_WIDTH` highest distinct values, and erase them."""
    for _ in range(BEAM_WIDTH):
        index = int(values.argmax())
        if values[index] > -np.inf:
            yield index
            values[values == values[index]] = -np.inf
