"""Compute filter scores from the contingency table of a feature's values against the label."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Mask

Counts = NDArray[Any]
"""The number of rows with each value, along the last axis. Any other axes are kept apart."""


def n_log_n(counts: Counts) -> NDArray[np.float64]:
    """Return n log2(n) for each count n, and 0 for a count of 0."""
    # A table is faster than a logarithm for each, since the screen has millions of small counts.
    n = np.arange(counts.max(initial=0) + 1)
    return (n * np.log2(np.maximum(n, 1))).take(counts)


def entropy(counts: Counts) -> NDArray[np.float64]:
    """Return the entropy, in bits, of the distribution that the counts describe."""
    total = counts.sum(axis=-1)
    return (n_log_n(total) - n_log_n(counts).sum(axis=-1)) / total


def info_gain(attack_counts: Counts, normal_counts: Counts) -> NDArray[np.float64]:
    """Return the mutual information in bits, which is H(label) + H(value) - H(value, label)."""
    label_counts = np.stack([attack_counts.sum(axis=-1), normal_counts.sum(axis=-1)], axis=-1)
    joint_counts = np.concatenate([attack_counts, normal_counts], axis=-1)
    return entropy(label_counts) + entropy(attack_counts + normal_counts) - entropy(joint_counts)


def gain_ratio(attack_counts: Counts, normal_counts: Counts) -> NDArray[np.float64]:
    """Return Quinlan's gain ratio, which is the information gain divided by H(value).

    A constant column gets NaN.
    """
    value_entropy = entropy(attack_counts + normal_counts)
    gain = info_gain(attack_counts, normal_counts)
    return gain / np.where(value_entropy > 0, value_entropy, np.nan)


def chi2(attack_counts: Counts, normal_counts: Counts) -> NDArray[np.float64]:
    """Return Pearson's chi-squared of the contingency table, without continuity correction."""
    totals = attack_counts + normal_counts
    attack_share = attack_counts.sum(axis=-1, keepdims=True) / totals.sum(axis=-1, keepdims=True)
    variance = np.maximum(totals, 1) * attack_share * (1 - attack_share)
    return ((attack_counts - totals * attack_share) ** 2 / variance).sum(axis=-1)


def value_codes(values: NDArray[np.floating]) -> NDArray[np.intp]:
    """Return each value's position among the sorted distinct values of its column.

    `values` is rows x features, and the result is transposed: features x rows.
    """
    columns = np.ascontiguousarray(values.T)
    order = np.argsort(columns)
    sorted_values = np.take_along_axis(columns, order, axis=1)
    is_new_value = np.diff(sorted_values, prepend=sorted_values[:, :1]) > 0
    codes = np.empty_like(order)
    np.put_along_axis(codes, order, np.cumsum(is_new_value, axis=1), axis=1)
    return codes


def count_codes(codes: NDArray[np.intp], n_codes: int) -> Counts:
    """Count the rows with each code, turning features x rows into features x codes."""
    # Each feature's codes get a range of their own, so that one `bincount` counts them all.
    offsets = n_codes * np.arange(len(codes))[:, None]
    counts = np.bincount((codes + offsets).ravel(), minlength=n_codes * len(codes))
    return counts.reshape(-1, n_codes)


def score_as_categories(
    statistic: Callable[[Counts, Counts], NDArray[np.float64]],
    values: NDArray[Any],
    is_attack: Mask,
) -> NDArray[np.float64]:
    """Score each column with every distinct value as a category, in O(n log n) time.

    `statistic` gets the counts of the attack rows and those of the normal rows. Integer values are
    taken to be the numbers of bins, which can serve as codes as they are.
    """
    codes = values.T if values.dtype.kind == "i" else value_codes(values)
    n_codes = codes.max(initial=0) + 1
    attack_counts = count_codes(codes[:, is_attack], n_codes)
    normal_counts = count_codes(codes[:, ~is_attack], n_codes)
    return statistic(attack_counts, normal_counts)
