"""The attack rows of a study, from which `featpop adapt` learns.

They are saved in a file beside the detector, so that the detector can be shared without them.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featpop.data.ingest.preparation import Preparation

ROWS = 400
"""The largest number of rows that are kept of each attack."""


@dataclass(frozen=True, eq=False)
class KnownAttacks:
    """A sample of a study's attack rows, in all the study's features."""

    preparation: Preparation
    """The features of the rows, which may be more than the detector uses."""
    values: NDArray[np.float32]
    """The attack rows, as rows x features."""
    detector_sha256: str
    """The SHA-256 of the detector's file, which tells these rows from those of another study."""


def known_attacks_path(detector_path: Path) -> Path:
    """Return the path of the file that holds a detector's known attacks.

    >>> known_attacks_path(Path("transfer/detector.npz")).name
    'detector.attacks.npz'
    """
    return detector_path.with_suffix(".attacks.npz")
