"""Score test rows by the compiled kernel. A store's normal rows are read once for many models."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.sampling import Rows, Values
from featpop.data.splits import Split
from featpop.data.store import Store
from featpop.evaluation.tally import Curve, Tally, curve_of
from featpop.models import kernel
from featpop.models.forest import Forest
from featpop.models.model import CUT, Model, Scores
from featpop.progress import progress

if TYPE_CHECKING:
    from featpop.evaluation.crossval import Trial

GROUPS = 4
"""How many groups of rows a tally keeps apart."""
TALLY_BYTES = 200 << 20
"""Tallies grow with an attack's rows. Past this, they are completed in a pass of their own."""


class ColumnScorer:
    """Scores float32 as features x rows, of which `columns` are the model's."""

    def __init__(self, model: Any, columns: Rows) -> None:
        forest = model.forest if isinstance(model, Model) else None
        self._model, self._compiled = model, forest and forest.compiled(columns, model.fill)
        self.reads = columns[np.unique(forest.feature)] if forest and self._compiled else columns

    def __call__(self, values: Values) -> Scores:
        scores, which = self.distinct(values)
        return scores[which]

    def distinct(self, values: Values) -> tuple[Scores, NDArray[np.uint32]]:
        """Some scores, and which of them each row has."""
        if self._compiled:
            return self._compiled(values)
        scores = self._model(values[self.reads].T) if values.shape[1] else np.empty(0)
        return scores, np.arange(len(scores), dtype=np.uint32)


def curve_on(trial: "Trial") -> Curve:
    """Of a trial whose test rows are in memory."""
    assert trial.test
    scorer = ColumnScorer(trial.model, np.arange(trial.n_features))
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
        self._waiting: dict[Split, dict[bytes, list[tuple[ColumnScorer, Tally]]]] = {}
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
        scorer = ColumnScorer(model, store.columns(features))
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
        reads = [
            np.unique(np.concatenate([one.reads for own in models.values() for one, _ in own]))
            for models in waiting.values()
        ]
        with progress("scoring", total=len(store), unit=" rows", unit_scale=True) as bar:
            for span in store.spans() if waiting else ():
                strata = store.stratum[span]
                wanted = needed.take(strata)
                tested = [np.flatnonzero(split.tests(span) & wanted) for split in waiting]
                gathered = _columns(store, span, tested, reads)
                for models, rows, values in zip(waiting.values(), tested, gathered, strict=True):
                    for key, scorers in models.items():
                        of_rows = groups[key].take(strata.take(rows))
                        for scorer, tally in scorers:
                            scores, which = scorer.distinct(values)
                            tally.add(scores, of_rows, which)
                bar.update(len(strata))


def _columns(store: Store, span: slice, rows: list[Rows], features: list[Rows]) -> list[Values]:
    """Each choice among this span's rows as features x rows, with only its features filled in."""
    found = [np.empty((len(store.features), len(own)), np.float32) for own in rows]
    for start, chunk in store.chunks(span):
        for own, wanted, columns in zip(rows, features, found, strict=True):
            first, last = own.searchsorted((start, start + len(chunk)))
            kernel.gather(chunk, own[first:last] - start, wanted, columns, first)
    return found


def compile_kernel() -> bytes:
    """Fill Numba's cache, so that the jobs that follow load the kernel instead of compiling it."""
    values = np.zeros((2, 2), np.float32)
    kernel.gather(values, np.arange(2), np.arange(2), values, 0)
    curve_of(Forest.constant()(values), np.array([True, False]))
    return b""
