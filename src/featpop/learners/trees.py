"""The one form in which every tree learner describes a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

SMALL = 100
"""With fewer training rows than this, which the paper never has, leaf sizes shrink in step."""


def leaf_scale(rows: int) -> float:
    return min(1.0, rows / SMALL)


@dataclass(frozen=True)
class Tree:
    """Nodes, with the root first. A row goes right if its value exceeds the threshold."""

    left: Sequence[int]
    """Negative at a leaf."""
    right: Sequence[int]
    feature: Sequence[int]
    threshold: NDArray[np.float32]
    value: Sequence[Any]
    """A number for each node or, with several classes, a list of them."""


@dataclass(frozen=True)
class Ensemble:
    """The score is the trees' mean or, with `logistic`, the sigmoid of `base` plus their sum."""

    trees: list[Tree]
    logistic: bool = False
    base: float = 0.0
    float32: bool = False
    """The library adds in float32. That decides which scores tie, so the scorer does so too."""


def round_down(thresholds: ArrayLike) -> NDArray[np.float32]:
    """The float32 thresholds that split float32 values just as these float64 ones do."""
    exact = np.asarray(thresholds, np.float64)
    near = exact.astype(np.float32)
    return np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
