"""Score test rows, by the compiled kernel wherever a model allows it.

A store may hold millions of normal rows, so `StorePass` reads them once for many models.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask, RowIndices, Scores
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Dataset
from featpop.data.store.store import Store
from featpop.evaluation.copies import CopyFinder
from featpop.evaluation.tally import (
    N_PEER_CLASSES,
    NOT_COUNTED,
    Curve,
    PeerClasses,
    Tally,
    curve_of,
)
from featpop.learners.model import DEFAULT_THRESHOLD, Model
from featpop.progress import progress
from featpop.trees import kernel
from featpop.trees.forest import DistinctScorer, Forest

TALLY_BYTES = 200 << 20
"""The memory that waiting tallies may take before the store is read. They grow with attack rows."""
GATHERED_BYTES = 64 << 20
"""The approximate size of the test rows that are in memory at a time, for all splits together."""


class ColumnScorer:
    """Scores a float32 array of features x rows with a model.

    It uses the kernel's fast path if the model's trees allow that, and otherwise calls the model.

    Parameters
    ----------
    model : callable
        A `Model`, or any function that scores an array of rows x features.
    columns : ndarray of int
        For each of the model's features, its index among the features of the array.

    Attributes
    ----------
    score_distinct : DistinctScorer
        Scores the array, without repeating the score of each row that was merged with another.
    needed_columns : ndarray of int
        The features of the array that scoring needs. The others may hold anything.
    """

    def __init__(self, model: Any, columns: RowIndices) -> None:
        def score_by_model(values: FeatureValues) -> tuple[Scores, NDArray[np.uint32]]:
            scores = model(values[columns].T) if values.shape[1] else np.empty(0)
            return scores, np.arange(len(scores), dtype=np.uint32)

        self.score_distinct: DistinctScorer = score_by_model
        self.needed_columns = columns
        forest = model.forest if isinstance(model, Model) else None
        if forest and (score_by_kernel := forest.compiled(columns, model.fill)):
            self.score_distinct = score_by_kernel
            self.needed_columns = columns[np.unique(forest.feature)]

    def __call__(self, values: FeatureValues) -> Scores:
        """Return the score of each row of a float32 array of features x rows."""
        scores, score_indices = self.score_distinct(values)
        return scores[score_indices]


def curve_on(model: Any, test: Sample) -> Curve:
    """Score test rows that are in memory, and return their curve."""
    scorer = ColumnScorer(model, np.arange(len(test.features)))
    scores = scorer(np.ascontiguousarray(test.values.T, np.float32))
    return curve_of(scores, test.attack)


@dataclass(frozen=True)
class Counts:
    """The outcome of testing one model on rows in the store."""

    tally: Tally
    """The test rows, counted by their scores."""
    fitted: bool
    """False if the model has learned nothing, and so gives every row the same score."""


class _WaitingTally(NamedTuple):
    """A tally that still lacks its normal rows."""

    tally: Tally
    classes_key: bytes
    """The peer class of each stratum, or `NOT_COUNTED` for a stratum that is not normal.

    The int8 array is held as bytes, so that it can be a key under which tallies share their work.
    """
    copy_finder: CopyFinder | None
    """What recognises the copies of the model's training rows, if they are counted apart."""


class _AttackRows(NamedTuple):
    """The attack rows of a dataset that a split tests."""

    dataset: Dataset
    split: Split
    rows: RowIndices
    values: FeatureValues
    """The rows' values, as features x rows."""


class StorePass:
    """Scores many models on their splits' normal test rows, in one pass over the store.

    `add` each model, and then `run` the pass. The object can then take further models. All models
    of one split must be added before those of the next.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_attack_rows: _AttackRows | None = None
        self._waiting: dict[Split, dict[ColumnScorer, list[_WaitingTally]]] = {}
        self._waiting_bytes = 0
        self._copy_finders: set[CopyFinder] = set()  # These are counted in `_waiting_bytes`.
        # This holds the current split's scorers. Keeping each model stops its id from being reused.
        self._scorer_by_model_id: dict[int, tuple[Any, ColumnScorer]] = {}

    @property
    def is_full(self) -> bool:
        """Whether the waiting tallies take so much memory that the pass should run now."""
        return self._waiting_bytes > TALLY_BYTES

    def add(
        self,
        dataset: Dataset,
        split: Split,
        model: Any,
        features: Collection[str],
        peer_classes: PeerClasses | None,
        copy_finder: CopyFinder | None = None,
    ) -> Counts:
        """Score a model on a split's attack test rows, and queue it for the normal test rows.

        `features` names the model's features. `peer_classes` gives the class of each stratum, and
        None puts all strata in class 0. With a `copy_finder`, the class of a row that it recognises
        also has `COPY_FLAG`. The counts that are returned are complete only after `run`.
        """
        store = self._store
        if peer_classes is None:
            peer_classes = np.zeros(len(store.strata), np.int8)
        if split not in self._waiting:
            self._waiting[split] = defaultdict(list)
            self._scorer_by_model_id = {}
        attack = self._attack_rows(dataset, split)
        scorer = self._scorer(model, features)
        attack_classes = peer_classes[store.stratum[attack.rows]]
        if copy_finder:
            attack_classes |= copy_finder.flags(store.hashes[attack.rows])
            if copy_finder not in self._copy_finders:
                self._copy_finders.add(copy_finder)
                self._waiting_bytes += copy_finder.nbytes
        tally = Tally(
            attack_scores=scorer(attack.values),
            attack_classes=attack_classes,
            n_classes=2 * N_PEER_CLASSES if copy_finder else N_PEER_CLASSES,
            threshold=_threshold_of(model),
        )
        normal_classes = np.where(dataset.normal, peer_classes, np.int8(NOT_COUNTED))
        self._waiting[split][scorer].append(
            _WaitingTally(tally, normal_classes.tobytes(), copy_finder)
        )
        self._waiting_bytes += tally.nbytes
        return Counts(tally, fitted=getattr(model, "has_learned", True))

    def _attack_rows(self, dataset: Dataset, split: Split) -> _AttackRows:
        """Return the split's attack test rows, reading them only once for successive models."""
        last = self._last_attack_rows
        if last is not None and last.dataset is dataset and last.split is split:
            return last
        rows = dataset.attack_rows[split.tests(dataset.attack_rows)]
        values = np.ascontiguousarray(self._store.take(rows).T)
        self._last_attack_rows = _AttackRows(dataset, split, rows, values)
        return self._last_attack_rows

    def _scorer(self, model: Any, features: Collection[str]) -> ColumnScorer:
        """Return the model's one scorer, so that datasets which share a model share its scores."""
        if id(model) not in self._scorer_by_model_id:
            scorer = ColumnScorer(model, self._store.columns(features))
            self._scorer_by_model_id[id(model)] = model, scorer
        _, scorer = self._scorer_by_model_id[id(model)]
        return scorer

    def run(self) -> None:
        """Read the store, and complete each waiting tally with its normal test rows."""
        if not self._waiting:
            return
        stratum_classes: dict[bytes, PeerClasses] = {}
        columns_by_split = []
        for tallies_by_scorer in self._waiting.values():
            needed_columns = [scorer.needed_columns for scorer in tallies_by_scorer]
            columns_by_split.append(np.unique(np.concatenate(needed_columns)))
            for tallies in tallies_by_scorer.values():
                stratum_classes |= {key: np.frombuffer(key, np.int8) for _, key, _ in tallies}
        needed_strata = np.any([classes >= 0 for classes in stratum_classes.values()], axis=0)

        # A split tests one subset and trains on the others, so it gathers about this share of rows.
        gathered_share = sum(1 / (len(split.train) + 1) for split in self._waiting)
        spans = self._store.spans(GATHERED_BYTES / max(gathered_share, 1))
        with progress("scoring", total=len(self._store), unit=" rows", unit_scale=True) as bar:
            for span in spans:
                self._count_span(span, needed_strata, stratum_classes, columns_by_split)
                bar.update(span.stop - span.start)
        self._waiting = {}
        self._copy_finders = set()
        self._waiting_bytes = 0

    def _count_span(
        self,
        span: slice,
        needed_strata: Mask,
        stratum_classes: Mapping[bytes, PeerClasses],
        columns_by_split: list[RowIndices],
    ) -> None:
        """Score the normal test rows in one slice of the store, and add them to the tallies.

        `needed_strata` marks the strata that any tally counts, and `stratum_classes` maps each
        tally's `classes_key` to its array. `columns_by_split` lists the features that each waiting
        split's models need.
        """
        strata = self._store.stratum[span].astype(np.intp)
        is_needed = needed_strata.take(strata)
        rows_by_split = [np.flatnonzero(split.tests(span) & is_needed) for split in self._waiting]
        values_by_split = _gather(self._store, span, rows_by_split, columns_by_split)
        for tallies_by_scorer, rows, values in zip(
            self._waiting.values(), rows_by_split, values_by_split, strict=True
        ):
            row_classes = _row_classes(
                chain.from_iterable(tallies_by_scorer.values()),
                stratum_classes,
                strata.take(rows),
                self._store.hashes[span],
                rows,
            )
            for scorer, tallies in tallies_by_scorer.items():
                scores, score_indices = scorer.score_distinct(values)
                for tally, classes_key, copy_finder in tallies:
                    tally.add(scores, row_classes[classes_key, copy_finder], score_indices)


def _row_classes(
    tallies: Iterable[_WaitingTally],
    stratum_classes: Mapping[bytes, PeerClasses],
    row_strata: RowIndices,
    span_hashes: NDArray[np.uint64],
    rows: RowIndices,
) -> dict[tuple[bytes, CopyFinder | None], PeerClasses]:
    """Return the classes of a slice's test rows, for each `classes_key` and finder of the tallies.

    `span_hashes` covers the whole slice, and `rows` gives the positions of the test rows in it.
    """
    keys = {(waiting.classes_key, waiting.copy_finder) for waiting in tallies}
    finders = {finder for _, finder in keys if finder}
    copy_flags = {finder: finder.flags(span_hashes.take(rows)) for finder in finders}
    row_classes = {}
    for classes_key, finder in keys:
        classes = stratum_classes[classes_key].take(row_strata)
        # `NOT_COUNTED` has all bits set, so the flag does not change it.
        row_classes[classes_key, finder] = classes | copy_flags[finder] if finder else classes
    return row_classes


def _threshold_of(model: Any) -> float:
    """Return the score above which a `Detector`, a `Model` or any other scorer flags a row."""
    if hasattr(model, "threshold"):
        return model.threshold.value
    return getattr(model, "alarm_threshold", DEFAULT_THRESHOLD)


def _gather(
    store: Store, span: slice, rows_by_split: list[RowIndices], columns_by_split: list[RowIndices]
) -> list[FeatureValues]:
    """Read a slice of the store once, and return each split's rows as an array of features x rows.

    The row indices count from the start of the slice. Each array has room for all features of the
    store, but only the split's own columns are filled.
    """
    arrays = [np.empty((len(store.features), len(rows)), np.float32) for rows in rows_by_split]
    n_copied = [0] * len(rows_by_split)
    for chunk_start, chunk in store.matrix.chunks(span):
        for i, rows in enumerate(rows_by_split):
            n_copied[i] = kernel.gather(
                chunk, chunk_start - span.start, rows, columns_by_split[i], arrays[i], n_copied[i]
            )
    return arrays


def compile_kernel() -> bytes:
    """Fill Numba's cache, so that later jobs load the kernel instead of compiling it.

    Return the content of the empty file that marks this stage as done.
    """
    values = np.zeros((2, 2), np.float32)
    kernel.gather(values, 0, np.arange(2), np.arange(2), values, 0)
    Forest.constant().likeliest(values)
    curve_of(Forest.constant()(values), np.array([True, False]))
    return b""
