"""The attack rows that `featpop adapt` needs. They lie beside a detector, and never in it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featpop.data.ingest.preparation import Preparation

ROWS = 400
"""Of each attack."""


@dataclass(frozen=True, eq=False)
class KnownAttacks:
    preparation: Preparation
    values: NDArray[np.float32]
    detector: str
    """The SHA-256 of the detector's file, which tells these rows from another study's."""


def beside(detector: Path) -> Path:
    """
    >>> beside(Path("transfer/detector.npz")).name
    'detector.attacks.npz'
    """
    return detector.with_suffix(".attacks.npz")
