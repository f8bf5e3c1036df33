"""Filter scores from the table of a feature's values against the label."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[Any]
"""Rows per value, along the last axis."""


def _plogp(counts: Counts) -> Counts:
    return counts * np.log2(np.maximum(counts, 1))


def _entropy(counts: Counts) -> Counts:
    total = counts.sum(axis=-1)
    return (_plogp(total) - _plogp(counts).sum(axis=-1)) / total


def info_gain(attack: Counts, normal: Counts) -> Counts:
    """Mutual information in bits: H(label) + H(value) - H(value, label)."""
    label = np.stack([attack.sum(axis=-1), normal.sum(axis=-1)], axis=-1)
    joint = np.concatenate([attack, normal], axis=-1)
    return _entropy(label) + _entropy(attack + normal) - _entropy(joint)


def gain_ratio(attack: Counts, normal: Counts) -> Counts:
    """Quinlan's gain ratio: information gain / H(value). A constant column has none."""
    split = _entropy(attack + normal)
    return info_gain(attack, normal) / np.where(split > 0, split, np.nan)


def chi2(attack: Counts, normal: Counts) -> Counts:
    """Pearson's chi-squared of the contingency table, without continuity correction."""
    share = attack.sum(axis=-1, keepdims=True) / (attack + normal).sum(axis=-1, keepdims=True)
    variance = np.maximum(attack + normal, 1) * share * (1 - share)
    return ((attack - (attack + normal) * share) ** 2 / variance).sum(axis=-1)


def by_value(
    score: Callable[[Counts, Counts], Counts],
    values: NDArray[np.floating],
    attack: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """Score each column with every distinct value as a category, in O(n log n)."""
    scores = []
    for column in values.T:
        _, codes = np.unique(column, return_inverse=True)
        scores.append(score(np.bincount(codes, attack), np.bincount(codes, ~attack)))
    return np.array(scores, np.float64)
