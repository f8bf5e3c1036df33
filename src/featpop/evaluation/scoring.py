"""Score test rows by the compiled kernel. A store's normal rows are read once for many models."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.sampling import Rows
from featpop.data.splits import Split
from featpop.data.store import Store
from featpop.evaluation.tally import Curve, Tally, curve_of
from featpop.models import kernel
from featpop.models.forest import Forest
from featpop.models.model import CUT, Model, Scorer
from featpop.progress import progress

if TYPE_CHECKING:
    from featpop.evaluation.crossval import Trial

GROUPS = 4
"""How many groups of rows a tally keeps apart."""
TALLY_BYTES = 200 << 20
"""Tallies grow with an attack's rows. Past this, they are completed in a pass of their own."""


def column_scorer(model: Any, columns: Rows) -> Scorer:
    """Scores in the model's order, for float32 as features x rows. `columns` are the model's."""
    forest = model.forest if isinstance(model, Model) else None
    if forest and (ranking := forest.ranking(columns, model.fill)):
        return ranking
    return lambda values: model(values[columns].T) if values.shape[1] else np.empty(0)


def curve_on(trial: "Trial") -> Curve:
    """Of a trial whose test rows are in memory."""
    assert trial.test
    scorer = column_scorer(trial.model, np.arange(trial.n_features))
    return curve_of(
        scorer(np.ascontiguousarray(trial.test.values.T, np.float32)), trial.test.attack
    )


@dataclass(frozen=True)
class Counts:
    tally: Tally
    fitted: bool
    """False if the model gives every row the same score."""


class Pass:
    """Models that wait to be scored on their test folds' normal rows."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._attack: tuple[Any, Any, Any] = (None, None, None)
        self._waiting: dict[Split, dict[bytes, list[tuple[Scorer, Tally]]]] = {}
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self._bytes > TALLY_BYTES

    def add(
        self,
        dataset: Dataset,
        split: Split,
        model: Any,
        features: Collection[str],
        groups: NDArray[np.int8] | None,
    ) -> Counts:
        """Score the attack rows now. The tally is complete after `run`."""
        store = self._store
        if self._attack[0] != (dataset, split):
            rows = dataset.attack_rows[split.tests(dataset.attack_rows)]
            self._attack = (dataset, split), np.ascontiguousarray(store.take(rows).T), rows
        _, values, rows = self._attack
        groups = np.zeros(len(store.strata), np.int8) if groups is None else groups
        scorer = column_scorer(model, store.columns(features))
        cut = model.threshold.value if hasattr(model, "threshold") else getattr(model, "cut", CUT)
        tally = Tally(scorer(values), groups[store.stratum[rows]], GROUPS, cut)
        counted = np.where(dataset.normal, groups, np.int8(-1)).tobytes()
        self._waiting.setdefault(split, defaultdict(list))[counted].append((scorer, tally))
        self._bytes += tally.nbytes
        return Counts(tally, getattr(model, "has_learned", True))

    def run(self) -> None:
        store, waiting, self._waiting, self._bytes = self._store, self._waiting, {}, 0
        groups = {key: np.frombuffer(key, np.int8) for models in waiting.values() for key in models}
        needed = np.any([of_strata >= 0 for of_strata in groups.values()], axis=0)
        with progress("scoring", total=len(store), unit=" rows", unit_scale=True) as bar:
            for span in store.spans() if waiting else ():
                strata = store.stratum[span]
                wanted = needed.take(strata)
                tested = [np.flatnonzero(split.tests(span) & wanted) for split in waiting]
                for models, rows, values in zip(
                    waiting.values(), tested, _columns(store, span, tested), strict=True
                ):
                    for key, scorers in models.items():
                        of_rows = groups[key].take(strata.take(rows))
                        for scorer, tally in scorers:
                            tally.add(scorer(values), of_rows)
                bar.update(len(strata))


def _columns(store: Store, span: slice, choices: list[Rows]) -> list[NDArray[np.float32]]:
    """Each choice among the rows of this span, as features x rows. The span is read once."""
    found = [np.empty((len(store.features), len(rows)), np.float32) for rows in choices]
    for start, chunk in store.chunks(span):
        for rows, columns in zip(choices, found, strict=True):
            first, last = rows.searchsorted((start, start + len(chunk)))
            kernel.gather(chunk, rows[first:last] - start, columns, first)
    return found


def compile_kernel() -> bytes:
    """Fill Numba's cache, so that the jobs that follow load the kernel instead of compiling it."""
    values, stump = np.zeros((2, 2), np.float32), replace(Forest.constant(), logistic=True)
    kernel.gather(values, np.arange(2), values, 0)
    curve_of(kernel.squash(stump(values)), np.array([True, False]))
    return b""
