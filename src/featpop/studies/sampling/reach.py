"""How far each dataset can be undersampled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.store import Store


def reach(
    store: Store, datasets: Sequence[Dataset], assignment: NDArray[np.int8], folds: int
) -> dict[str, Any]:
    """Each dataset's class sizes in its most even training part.

    A ratio runs only if that part reaches it, so that every ratio has the same folds.
    """
    parts = {}
    for dataset in datasets:
        training = [
            [len(rows) - np.bincount(repeat[rows], minlength=folds) for repeat in assignment]
            for rows in map(store.rows, (dataset.attack, dataset.normal))
        ]
        smaller, larger = np.sort(np.reshape(training, (2, -1)), axis=0)
        at = np.argmin(larger / np.maximum(smaller, 1))
        parts[dataset.name] = {"larger": int(larger[at]), "smaller": int(smaller[at])}
    return {"features": len(store.features), "datasets": parts}
