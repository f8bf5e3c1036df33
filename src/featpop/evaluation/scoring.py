"""Score test rows by the compiled kernel. A store's normal rows are read once for many models."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, RowIndices, Scores
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Dataset
from featpop.data.store.store import Store
from featpop.evaluation.tally import Curve, Tally, curve_of
from featpop.learners.model import DEFAULT_THRESHOLD, Model
from featpop.progress import progress
from featpop.trees import kernel
from featpop.trees.forest import DistinctScorer, Forest

GROUPS = 4
"""A tally counts rows apart by their peer class: on the attack's port, in its file, both or not."""
TALLY_BYTES = 200 << 20
"""Tallies grow with an attack's rows. Once those that wait are this large, the store is read."""
GATHERED_BYTES = 64 << 20
"""Of test rows in memory at a time, for all splits together."""


class ColumnScorer:
    """Scores a float32 array of features x rows. `columns` picks the model's features from it."""

    def __init__(self, model: Any, columns: RowIndices) -> None:
        def by_library(values: FeatureValues) -> tuple[Scores, NDArray[np.uint32]]:
            scores = model(values[columns].T) if values.shape[1] else np.empty(0)
            return scores, np.arange(len(scores), dtype=np.uint32)

        forest = model.forest if isinstance(model, Model) else None
        compiled = forest and forest.compiled(columns, model.fill)
        self.distinct: DistinctScorer = compiled or by_library
        self.reads = columns[np.unique(forest.feature)] if forest and compiled else columns

    def __call__(self, values: FeatureValues) -> Scores:
        scores, which = self.distinct(values)
        return scores[which]


def curve_on(model: Any, test: Sample) -> Curve:
    """Score test rows that are in memory, and return their curve."""
    scorer = ColumnScorer(model, np.arange(len(test.features)))
    return curve_of(scorer(np.ascontiguousarray(test.values.T, np.float32)), test.attack)


@dataclass(frozen=True)
class Counts:
    tally: Tally
    fitted: bool
    """False if the model gives every row the same score."""


class StorePass:
    """Models that wait to be scored on their test folds' normal rows."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._attack: tuple[Any, Any, Any] = (None, None, None)
        self._waiting: dict[Split, dict[ColumnScorer, list[tuple[bytes, Tally]]]] = {}
        self._scorers: dict[int, tuple[Any, ColumnScorer]] = {}  # of one split, by the model's id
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
        if split not in self._waiting:
            self._waiting[split], self._scorers = defaultdict(list), {}
        if id(model) not in self._scorers:  # datasets that share a model share its scores
            self._scorers[id(model)] = model, ColumnScorer(model, store.columns(features))
        _, scorer = self._scorers[id(model)]
        cut = (
            model.threshold.value
            if hasattr(model, "threshold")
            else getattr(model, "alarm_threshold", DEFAULT_THRESHOLD)
        )
        tally = Tally(scorer(values), groups[store.stratum[rows]], GROUPS, cut)
        counted = np.where(dataset.normal, groups, np.int8(-1)).tobytes()
        self._waiting[split][scorer].append((counted, tally))
        self._bytes += tally.nbytes
        return Counts(tally, getattr(model, "has_learned", True))

    def run(self) -> None:
        store, waiting = self._store, self._waiting
        keys = {key for own in waiting.values() for tallies in own.values() for key, _ in tallies}
        groups = {key: np.frombuffer(key, np.int8) for key in keys}
        needed = np.any([of_strata >= 0 for of_strata in groups.values()], axis=0)
        reads = [np.unique(np.concatenate([one.reads for one in own])) for own in waiting.values()]

        def count(span: slice) -> None:
            wanted = needed.take(strata := store.stratum[span].astype(np.intp))
            tested = [np.flatnonzero(split.tests(span) & wanted) for split in waiting]
            gathered = _columns(store, span, tested, reads)
            for scorers, rows, values in zip(waiting.values(), tested, gathered, strict=True):
                tested_strata = strata.take(rows)
                of_rows = {key: own.take(tested_strata) for key, own in groups.items()}
                for scorer, tallies in scorers.items():
                    scores, which = scorer.distinct(values)
                    for key, tally in tallies:
                        tally.add(scores, of_rows[key], which)

        tested_share = sum(1 / (len(split.train) + 1) for split in waiting)
        with progress("scoring", total=len(store), unit=" rows", unit_scale=True) as bar:
            for span in store.spans(GATHERED_BYTES / max(tested_share, 1)) if waiting else ():
                count(span)
                bar.update(span.stop - span.start)
        self._waiting, self._bytes = {}, 0


def _columns(
    store: Store, span: slice, rows: list[RowIndices], features: list[RowIndices]
) -> list[FeatureValues]:
    """Each set of this span's rows as features x rows. Features not asked for stay unset."""
    found = [np.empty((len(store.features), len(own)), np.float32) for own in rows]
    done = [0] * len(rows)
    for start, chunk in store.matrix.chunks(span):
        for at, own in enumerate(rows):
            done[at] = kernel.gather(
                chunk, start - span.start, own, features[at], found[at], done[at]
            )
    return found


def compile_kernel() -> bytes:
    """Fill Numba's cache, so that the jobs that follow load the kernel instead of compiling it."""
    values = np.zeros((2, 2), np.float32)
    kernel.gather(values, 0, np.arange(2), np.arange(2), values, 0)
    Forest.constant().likeliest(values)
    curve_of(Forest.constant()(values), np.array([True, False]))
    return b""
