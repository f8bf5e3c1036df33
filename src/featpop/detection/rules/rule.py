"""A rule, which flags rows by a few conditions that a person can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featpop.arrays import FeatureValues, Mask, Scores
from featpop.data.ingest.preparation import Feature

_COMPARISONS = {"<=": np.less_equal, ">": np.greater, "=": np.equal, "!=": np.not_equal}


class Condition(NamedTuple):
    """A comparison of one feature with a constant. A missing number meets no condition."""

    column: int
    """The index of the feature among the rule's features."""
    operator: str
    """`<=` or `>` for a number, and `=` or `!=` for a category."""
    value: float
    """A category's code, or a number as the file has it, with no offset subtracted."""


@dataclass(frozen=True, eq=False)
class Rule:
    """A few clauses, which flag a row if it meets all conditions of at least one of them."""

    features: list[Feature]
    """The features of the rows that the rule takes, including those that no condition uses."""
    clauses: Sequence[Sequence[Condition]]
    record: str = ""
    """A sentence on how the rule performed on rows that it was not learned from."""

    def __post_init__(self) -> None:
        # A detector's file holds each condition as a plain list.
        clauses = [list(map(Condition._make, clause)) for clause in self.clauses]
        object.__setattr__(self, "clauses", clauses)

    def __call__(self, values: FeatureValues) -> Scores:
        """Return 1 for each row that the rule flags, and 0 for each other row."""
        flagged = np.zeros(len(values), bool)
        for clause in self.clauses:
            is_met = [meets(values, condition, self.features) for condition in clause]
            flagged |= np.all(is_met, axis=0)
        return flagged.astype(np.float64)

    @property
    def used_features(self) -> list[str]:
        """Return the names of the features that the conditions use, in order of first use."""
        columns = [condition.column for clause in self.clauses for condition in clause]
        return list(dict.fromkeys(self.features[column].name for column in columns))

    def lines(self) -> list[str]:
        """Return the rule in words, with one line for each clause.

        >>> features = [Feature("bytes"), Feature("proto", ["tcp", "udp"])]
        >>> Rule(features, [[(0, "<=", 40.0), (1, "!=", 1)], [(0, ">", 2e6)]]).lines()
        ['if bytes <= 40 and proto is not udp', 'or bytes > 2000000']
        """
        lines = []
        for i, clause in enumerate(self.clauses):
            conjunction = "if" if i == 0 else "or"
            lines.append(f"{conjunction} {' and '.join(map(self._describe, clause))}")
        return lines

    def _describe(self, condition: Condition) -> str:
        """Return one condition in words."""
        feature = self.features[condition.column]
        if feature.categories is None:
            return f"{feature.name} {condition.operator} {condition.value:.15g}"
        category = feature.categories[int(condition.value)] or "missing"
        verb = "is not" if condition.operator == "!=" else "is"
        return f"{feature.name} {verb} {category}"


def meets(values: FeatureValues, condition: Condition, features: list[Feature]) -> Mask:
    """Return which rows meet a condition. `features` describes the columns of `values`."""
    column = values[:, condition.column].astype(np.float64)
    prepared_value = condition.value - features[condition.column].offset
    return np.asarray(_COMPARISONS[condition.operator](column, prepared_value))
