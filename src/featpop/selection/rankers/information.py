"""Filter scores from the table of a feature's values against the label."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[Any]
"""Rows per value, along the last axis."""


def plogp(counts: Counts) -> Counts:
    """n log2 n of each count. By a table, since the screen has millions of small counts."""
    every = np.arange(counts.max(initial=0) + 1)
    return (every * np.log2(np.maximum(every, 1))).take(counts)


def entropy(counts: Counts) -> Counts:
    total = counts.sum(axis=-1)
    return (plogp(total) - plogp(counts).sum(axis=-1)) / total


def info_gain(attack: Counts, normal: Counts) -> Counts:
    """Mutual information in bits: H(label) + H(value) - H(value, label)."""
    label = np.stack([attack.sum(axis=-1), normal.sum(axis=-1)], axis=-1)
    joint = np.concatenate([attack, normal], axis=-1)
    return entropy(label) + entropy(attack + normal) - entropy(joint)


def gain_ratio(attack: Counts, normal: Counts) -> Counts:
    """Quinlan's gain ratio: information gain / H(value). A constant column has none."""
    split = entropy(attack + normal)
    return info_gain(attack, normal) / np.where(split > 0, split, np.nan)


def chi2(attack: Counts, normal: Counts) -> Counts:
    """Pearson's chi-squared of the contingency table, without continuity correction."""
    share = attack.sum(axis=-1, keepdims=True) / (attack + normal).sum(axis=-1, keepdims=True)
    variance = np.maximum(attack + normal, 1) * share * (1 - share)
    return ((attack - (attack + normal) * share) ** 2 / variance).sum(axis=-1)


def codes(values: NDArray[np.floating]) -> NDArray[np.intp]:
    """Features x rows: each value's place among the distinct values of its column."""
    columns = np.ascontiguousarray(values.T)
    order = np.argsort(columns)
    ordered = np.take_along_axis(columns, order, axis=1)
    found = np.empty_like(order)
    np.put_along_axis(
        found, order, np.cumsum(np.diff(ordered, prepend=ordered[:, :1]) > 0, axis=1), axis=1
    )
    return found


def counts(coded: NDArray[np.intp], width: int) -> Counts:
    """Features x codes: how many rows have each."""
    offsets = width * np.arange(len(coded))[:, None]
    return np.bincount((coded + offsets).ravel(), minlength=width * len(coded)).reshape(-1, width)


def by_value(
    score: Callable[[Counts, Counts], Counts],
    values: NDArray[Any],
    attack: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """Score each column with every distinct value as a category, in O(n log n)."""
    coded = values.T if values.dtype.kind == "i" else codes(values)  # bins are codes already
    width = coded.max(initial=0) + 1
    return score(counts(coded[:, attack], width), counts(coded[:, ~attack], width))
