"""A detector that a person can read: a few clauses, of which a row must meet one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featpop.arrays import FeatureValues, Mask, Scores
from featpop.data.ingest.preparation import Feature

_TESTS = {"<=": np.less_equal, ">": np.greater, "=": np.equal, "!=": np.not_equal}


class Condition(NamedTuple):
    """A missing number meets none. `value` is as the file has it, or a category's code."""

    column: int
    test: str
    value: float


@dataclass(frozen=True, eq=False)
class Rule:
    features: list[Feature]
    clauses: Sequence[Sequence[Condition]]
    record: str = ""
    """How it did on rows that it was not learned from, as a sentence."""

    def __post_init__(self) -> None:
        clauses = [[Condition(*own) for own in clause] for clause in self.clauses]
        object.__setattr__(self, "clauses", clauses)  # a detector's file holds plain lists

    def __call__(self, values: FeatureValues) -> Scores:
        """1 for the rows that it flags, and else 0."""
        flagged = np.zeros(len(values), bool)
        for clause in self.clauses:
            flagged |= np.all([meets(values, own, self.features) for own in clause], axis=0)
        return flagged.astype(np.float64)

    @property
    def used(self) -> list[str]:
        return list(
            dict.fromkeys(self.features[c.column].name for own in self.clauses for c in own)
        )

    def lines(self) -> list[str]:
        """
        >>> features = [Feature("bytes"), Feature("proto", ["tcp", "udp"])]
        >>> Rule(features, [[(0, "<=", 40.0), (1, "!=", 1)], [(0, ">", 2e6)]]).lines()
        ['if bytes <= 40 and proto is not udp', 'or bytes > 2000000']
        """

        def words(condition: Condition) -> str:
            feature = self.features[condition.column]
            if feature.categories is None:
                return f"{feature.name} {condition.test} {condition.value:.15g}"
            category = feature.categories[int(condition.value)] or "missing"
            return f"{feature.name} is {'not ' * (condition.test == '!=')}{category}"

        return [
            f"{'or' if at else 'if'} {' and '.join(map(words, clause))}"
            for at, clause in enumerate(self.clauses)
        ]


def meets(values: FeatureValues, condition: Condition, features: list[Feature]) -> Mask:
    column, value = values[:, condition.column], condition.value - features[condition.column].offset
    return np.asarray(_TESTS[condition.test](column.astype(np.float64), value))
