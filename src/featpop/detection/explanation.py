"""Explain an alarm by the features that raise a row's score above that of a typical normal row."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues
from featpop.data.ingest.preparation import Feature
from featpop.data.splitting.samples import fill_missing
from featpop.detection.detector import Detector
from featpop.seeds import seeded_generator

RANDOM_ORDERS = 4
"""The number of random orders of the features. Each order is also taken backwards."""
MAX_NAMED_FEATURES = 3
MIN_RELATIVE_CONTRIBUTION = 0.15
"""A feature is named only if it contributes more than this share of what the strongest does."""


def explain(detector: Detector, values: FeatureValues) -> list[str]:
    """Return a text for each row that names the features which raise its score most.

    An example is `bytes 0 (usual 40 to 5200); state REJ (usual SF, S1)`. If none of those features
    has an unusual value, the text names their combination. The detector must have usual values,
    which those before format 3 lack.
    """
    assert detector.reference.usual is not None
    features = detector.preparation.features
    usual = detector.reference.usual
    usual_texts = list(map(_describe_usual_values, features, usual))
    explanations = []
    for row, row_contributions in zip(values, contributions(detector, values), strict=True):
        strongest = _strongest_columns(row_contributions)
        reasons = [
            f"{_describe_cell(features[column], row[column])} (usual {usual_texts[column]})"
            for column in strongest
            if _is_unusual(features[column], row[column], usual[column])
        ]
        if reasons:
            explanations.append("; ".join(reasons[:MAX_NAMED_FEATURES]))
        else:
            explanations.append(_describe_combination(features, row, row_contributions))
    return explanations


def _is_unusual(feature: Feature, value: float, quantiles: FeatureValues) -> bool:
    """Return whether a value is missing, visibly outside the usual range, or no usual category."""
    if feature.categories is not None:
        return value not in quantiles
    if np.isnan(value):
        return True
    low, high = quantiles[0], quantiles[-1]
    printed_bounds = (_describe_value(feature, low), _describe_value(feature, high))
    is_outside = np.float32(value) < low or np.float32(value) > high
    return bool(is_outside) and _describe_value(feature, value) not in printed_bounds


def _describe_combination(
    features: list[Feature], row: FeatureValues, row_contributions: FeatureValues
) -> str:
    """Return the reason for an alarm on a row whose strongest values are each usual."""
    columns = _strongest_columns(row_contributions)[:MAX_NAMED_FEATURES]
    if len(columns) < 2:
        # A value that equals the typical row's contributes nothing, but may be half of the reason.
        columns = np.argsort(-row_contributions, kind="stable")[:MAX_NAMED_FEATURES].tolist()
    cells = [_describe_cell(features[column], row[column]) for column in columns]
    if len(cells) == 1:
        return f"{cells[0]}, which is within the usual range but typical of attacks"
    return f"unusual together: {', '.join(cells)}"


def contributions(detector: Detector, values: FeatureValues) -> FeatureValues:
    """Return how much each feature adds to each row's score, as rows x features.

    These are Shapley values against a typical normal row, estimated from a few fixed orders of the
    features. In each order the typical row takes on the explained row's values one by one, and each
    change in the score is credited to the feature that caused it. A row's contributions therefore
    add up to the difference between its score and the typical row's.
    """
    values = fill_missing(values, detector.fill)
    typical_row = _typical_row(detector)
    rng = seeded_generator(0, "explanation")
    orders = [rng.permutation(len(typical_row)) for _ in range(RANDOM_ORDERS)]
    reversed_orders = [order[::-1] for order in orders]

    totals = np.zeros(values.shape)
    for order in orders + reversed_orders:
        mixed_rows = np.tile(typical_row, (len(values), 1))
        scores_before = detector(mixed_rows[:1])
        for column in order:
            mixed_rows[:, column] = values[:, column]
            scores_after = detector(mixed_rows)
            totals[:, column] += scores_after - scores_before
            scores_before = scores_after
    return totals / (2 * RANDOM_ORDERS)


def _typical_row(detector: Detector) -> NDArray[np.float64]:
    """Return a row with each feature's median, or commonest category, among the normal rows."""
    assert detector.reference.usual is not None
    typical_values = [
        Counter(quantiles).most_common(1)[0][0] if is_text else np.median(quantiles)
        for quantiles, is_text in zip(
            detector.reference.usual, detector.preparation.text, strict=True
        )
    ]
    return np.array(typical_values, np.float64)


def _strongest_columns(row_contributions: FeatureValues) -> list[int]:
    """Return the column indices of the features that are worth naming, the strongest first."""
    columns = np.argsort(-row_contributions, kind="stable")
    cutoff = max(0, MIN_RELATIVE_CONTRIBUTION * row_contributions[columns[0]])
    return [column for column in columns if row_contributions[column] > cutoff]


def _describe_cell(feature: Feature, value: float) -> str:
    """Return a feature's name, followed by a prepared value as the user knows it."""
    return f"{feature.name} {_describe_value(feature, value)}"


def _describe_value(feature: Feature, value: float) -> str:
    """Return a prepared value as the user knows it: a category's name, or the original number."""
    if feature.categories is not None:
        if value < len(feature.categories):
            return feature.categories[int(value)] or "missing"
        return "a new value"
    if np.isnan(value):
        return "missing"
    number = float(value) + feature.offset
    return f"{number:.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def _describe_usual_values(feature: Feature, quantiles: FeatureValues) -> str:
    """Return the range of the middle 90% of the normal rows, or their commonest categories."""
    if feature.categories is not None:
        commonest = Counter(quantiles).most_common(3)
        return ", ".join(_describe_value(feature, code) for code, _ in commonest)
    low = _describe_value(feature, quantiles[0])
    high = _describe_value(feature, quantiles[-1])
    return low if low == high else f"{low} to {high}"
