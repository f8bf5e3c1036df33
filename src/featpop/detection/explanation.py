"""Why a detector flagged a row: the features that lift its score above a usual normal row's."""

from collections import Counter

import numpy as np

from featpop.arrays import FeatureValues
from featpop.data.ingest.preparation import Feature
from featpop.data.splitting.samples import fill_missing
from featpop.detection.detector import Detector
from featpop.seeds import seeded_generator

ORDERS = 4
"""Random orders of the features, each also taken backwards."""
MOST, SMALLEST = 3, 0.15
"""The features that are named, and the least share of the strongest's lift that each has."""


def explain(detector: Detector, values: FeatureValues) -> list[str]:
    """For each row, such as `bytes 0 (usual 40 to 5200); state REJ (usual SF, S1)`."""
    features, usual = detector.preparation.features, detector.reference.usual
    assert usual is not None
    ranges = [_usual(feature, own) for feature, own in zip(features, usual, strict=True)]
    lifts, texts = contributions(detector, values), []
    for row, lift in zip(values, lifts, strict=True):
        strongest = np.argsort(-lift, kind="stable")[:MOST]
        texts.append(
            "; ".join(
                f"{features[at].name} {_cell(features[at], row[at])} (usual {ranges[at]})"
                for at in strongest
                if lift[at] > max(0, SMALLEST * lift[strongest[0]])
            )
        )
    return texts


def contributions(detector: Detector, values: FeatureValues) -> FeatureValues:
    """Rows x features: Shapley values against the usual row, from a few fixed orders.

    In each order, the usual row takes on this row's values one by one. They add up to the
    difference between the two scores.
    """
    assert detector.reference.usual is not None
    values, text = fill_missing(values, detector.fill), detector.preparation.text
    typical = [
        Counter(own).most_common(1)[0][0] if is_text else np.median(own)
        for own, is_text in zip(detector.reference.usual, text, strict=True)
    ]
    rng, total = seeded_generator(0, "explanation"), np.zeros(values.shape)
    orders = [rng.permutation(len(text)) for _ in range(ORDERS)]
    for order in (*orders, *(own[::-1] for own in orders)):
        mixed = np.tile(np.array(typical, np.float64), (len(values), 1))
        before = detector(mixed[:1])
        for at in order:
            mixed[:, at] = values[:, at]
            total[:, at] += (after := detector(mixed)) - before
            before = after
    return total / (2 * ORDERS)


def _cell(feature: Feature, value: float) -> str:
    if feature.categories is not None:
        known = value < len(feature.categories)
        return (feature.categories[int(value)] or "missing") if known else "a new value"
    if np.isnan(value):
        return "missing"
    value = float(value) + feature.offset
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _usual(feature: Feature, quantiles: FeatureValues) -> str:
    """The middle 90% of the normal training rows, or their commonest categories."""
    if feature.categories is not None:
        return ", ".join(_cell(feature, code) for code, _ in Counter(quantiles).most_common(3))
    return " to ".join(dict.fromkeys(_cell(feature, end) for end in quantiles[[0, -1]]))
