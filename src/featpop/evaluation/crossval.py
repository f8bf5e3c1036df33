"""Cross-validation over the store: fit many small models, then score them all in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.store import Store
from featpop.evaluation import kernel
from featpop.evaluation.scorer import Scorer
from featpop.evaluation.tally import Tally
from featpop.progress import progress

Rows = NDArray[np.intp]
GROUPS = 4


@dataclass(frozen=True, eq=False)
class Holdout:
    """One repeat's test fold, and the models that wait to be scored on its normal rows."""

    store: Store
    assignment: NDArray[np.int8]
    fold: int
    _waiting: list[tuple[NDArray[np.int8], list[tuple[Scorer, Tally]]]] = field(
        default_factory=list
    )

    def draw(self, strata: NDArray[np.bool_], size: int, rng: np.random.Generator) -> Rows:
        """Up to `size` of the training rows of these strata, in random order."""
        rows = _rows(self.store, strata.tobytes())
        # Looking up the fold of a few thousand rows nearly always spares that of millions.
        for tried in (min(len(rows), 3 * size + 100), len(rows)):
            drawn = rng.choice(rows, tried, replace=False)
            drawn = drawn[self.assignment[drawn] != self.fold]
            if len(drawn) >= size:
                break
        return drawn[:size]

    def undersample(
        self, dataset: Dataset, rng: np.random.Generator, max_rows: int
    ) -> tuple[Rows, NDArray[np.bool_]]:
        """A 1:1 undersample of the training part, in order, with its labels."""
        attack = self.draw(dataset.attack, max_rows, rng)
        normal = self.draw(dataset.normal, len(attack), rng)
        rows = np.concatenate([attack[: len(normal)], normal])
        order = np.argsort(rows)
        return rows[order], order < len(normal)

    def training_rows(self, strata: NDArray[np.bool_]) -> Rows:
        rows = _rows(self.store, strata.tobytes())
        return rows[self.assignment[rows] != self.fold]

    def test_rows(self, strata: NDArray[np.bool_]) -> Rows:
        rows = _rows(self.store, strata.tobytes())
        return rows[self.assignment[rows] == self.fold]

    def submit(
        self, dataset: Dataset, scorers: Sequence[Scorer], groups: NDArray[np.int8]
    ) -> list[Tally]:
        """Score the fold's attack rows now. The tallies are complete after `score_normal_rows`.

        `groups` gives each stratum one of `GROUPS` groups, to be counted apart.
        """
        rows = self.test_rows(dataset.attack)
        columns = np.ascontiguousarray(self.store.take(rows).T)
        of_rows = groups[self.store.stratum[rows]]
        tallies = [Tally(scorer(columns), of_rows, GROUPS) for scorer in scorers]
        counted = np.where(dataset.normal, groups, np.int8(-1))
        self._waiting.append((counted, list(zip(scorers, tallies, strict=True))))
        return tallies

    def _score(self, span: slice, chunk: NDArray[np.float32], wanted: NDArray[np.bool_]) -> None:
        rows = np.flatnonzero((self.assignment[span] == self.fold) & wanted)
        columns = kernel.gather(chunk, rows)
        strata = self.store.stratum[span][rows]
        for groups, models in self._waiting:
            of_rows = groups.take(strata)
            for scorer, tally in models:
                tally.add(scorer(columns), of_rows)


def score_normal_rows(store: Store, holdouts: Sequence[Holdout]) -> None:
    """Read the matrix once, whatever the number of repeats and models."""
    if not holdouts:
        return
    needed = np.zeros(len(store.strata), bool)
    for holdout in holdouts:
        for groups, _ in holdout._waiting:
            needed |= groups >= 0
    with progress("scoring", total=len(store), unit=" rows", unit_scale=True) as bar:
        for span, chunk in store.chunks():
            wanted = needed.take(store.stratum[span])
            for holdout in holdouts:
                holdout._score(span, chunk, wanted)
            bar.update(len(chunk))


@lru_cache(maxsize=16)
def _rows(store: Store, strata: bytes) -> Rows:
    return store.rows(np.frombuffer(strata, bool))
