"""Score rows with a fitted model: by the compiled kernel where it can, else by the library."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.evaluation import kernel
from featpop.learners.fitting import Fitted
from featpop.learners.trees import Ensemble

BYTE = 255
"""The kernel holds a leaf's number, and a value's rank among its feature's cuts, in one byte."""


class Scorer:
    def __init__(self, model: Fitted, columns: NDArray[np.intp]) -> None:
        """`columns` says which of the store's features the model was fitted on."""
        ensemble = model.ensemble()
        self.fitted = ensemble is None or any(len(tree.left) > 1 for tree in ensemble.trees)
        self._columns = columns
        self._packed = pack(ensemble, columns, model.fill) if ensemble else None
        self.compiled = self._packed is not None
        self._model = None if self.compiled else model

    def __call__(self, columns: NDArray[np.float32]) -> NDArray[np.float64]:
        """The probability of attack for rows given as features x rows."""
        if not columns.shape[1]:
            return np.empty(0)
        if self._model:
            return self._model.predict(columns[self._columns].T)
        assert self._packed
        return kernel.score_trees(columns, *self._packed)

    def score_rows(self, values: NDArray[np.floating]) -> NDArray[np.float64]:
        return self(np.ascontiguousarray(values.T, np.float32))


def pack(
    ensemble: Ensemble, columns: NDArray[np.intp], fill: NDArray[np.floating]
) -> tuple[Any, ...] | None:
    """The arguments of `kernel.score_trees`, or None if the trees are too large for it.

    A feature's thresholds in all trees, sorted, are its cuts. A tree becomes steps (feature, cut,
    leaf): the rows of that leaf above that cut move to a new leaf.
    """
    if any(len(tree.left) > 2 * BYTE + 1 for tree in ensemble.trees):
        return None
    features, thresholds, parents, values, step_starts = [], [], [], [], [0]
    for tree in ensemble.trees:
        limits, nodes = tree.threshold.tolist(), [0]
        for leaf, node in enumerate(nodes):  # each split adds its right child to the list
            while tree.left[node] >= 0:
                features.append(tree.feature[node])
                thresholds.append(limits[node])
                parents.append(leaf)
                nodes.append(tree.right[node])
                node = tree.left[node]
            values.append(tree.value[node])
        step_starts.append(len(features))

    used, slots = np.unique(np.array(features, np.intp), return_inverse=True)
    steps = np.column_stack([slots, slots, parents]).astype(np.uint16)
    cuts, cut_starts, every = [], [0], np.array(thresholds)
    for slot in range(len(used)):
        own, steps[slots == slot, 1] = np.unique(every[slots == slot], return_inverse=True)
        if len(own) > BYTE:
            return None
        cuts += [*own, *[np.inf] * (-len(own) % 4)]
        cut_starts.append(len(cuts))
    return (
        columns[used],
        fill[used].astype(np.float32),
        np.array(cuts, np.float32),
        np.array(cut_starts, np.intp),
        steps,
        np.array(step_starts, np.intp),
        np.array(values, np.float64),
        float(ensemble.base),
        ensemble.logistic,
        ensemble.float32,
    )
