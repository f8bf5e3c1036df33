"""The rows that selection works on: a pool for each dataset, and the scopes within it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from featpop.arrays import RowIndices, Times
from featpop.data.splitting.groups import episode_numbers
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.splitting.splits import Split, Splits, batch_slice
from featpop.data.store.datasets import Datasets
from featpop.seeds import seeded_generator

POOL_FACTOR = 4
"""A pool holds up to this many times `max_rows` of each class."""


@dataclass(frozen=True)
class Scope:
    """Which of a pool's rows a selection sees. Each scope gets lists of its own.

    - `all`: every row. These are the lists that users are shown.
    - `draw`: every row, undersampled anew.
    - `shuffled`: an undersample whose labels are shuffled.
    - `fold`: the training rows of a fold of random rows. `groups` and `time` are for other splits.
    """

    kind: str
    name: str
    """Unique. It stands for the scope in tables, and seeds its random draws."""
    split: Split | None = None

    @classmethod
    def of(cls, split: Split) -> "Scope":
        kind = split.tags.get("split", "rows").replace("rows", "fold")
        return cls(kind, " ".join(map(str, ["fold", *split.purpose])), split)


ALL = Scope("all", "all")


def scopes(draws: int = 0, splits: Splits | None = None) -> list[Scope]:
    drawn = [Scope(kind, f"{kind} {at}") for kind in ("draw", "shuffled") for at in range(draws)]
    return [ALL, *drawn, *map(Scope.of, splits or ())]


@dataclass(frozen=True, eq=False)
class Pool:
    """A random share of a dataset, large enough to draw every ranker's samples from.

    It holds exact values, since float32 merges distinct ones. Every ranker gets the same samples.
    """

    dataset: str
    sample: Sample
    seed: int
    max_rows: int

    @classmethod
    def draw(
        cls,
        dataset: str,
        attack: RowIndices,
        normal: RowIndices,
        take: Callable[[RowIndices], Sample],
        seed: int,
        max_rows: int,
        times: Times | None = None,
    ) -> "Pool":
        """`take` reads the rows that are drawn, and `times` has every row's."""
        rows = pool_rows(dataset, attack, normal, seed, max_rows)
        sample = replace(take(rows), attack=np.isin(rows, attack))
        if times is not None:
            sample = replace(
                sample, episodes=episode_numbers(times[rows], sample.attack, times[attack])
            )
        return cls(dataset, sample, seed, max_rows)

    def rng(self, purpose: str, scope: Scope) -> np.random.Generator:
        return seeded_generator(self.seed, purpose, self.dataset, scope.name)

    def visible(self, scope: Scope) -> Sample:
        if scope.kind == "shuffled":
            rng = self.rng("shuffle", scope)
            return self.sample.balanced(rng, self.max_rows).shuffled(rng)
        return self.sample[scope.split.trains(self.sample.rows)] if scope.split else self.sample

    def distinct(self, scope: Scope, balanced: bool = True) -> Sample:
        return self.visible(scope).distinct(self.rng("distinct", scope), self.max_rows, balanced)

    def save(self, path: Path) -> None:
        facts: Any = {"dataset": self.dataset, "seed": str(self.seed), "max_rows": self.max_rows}
        np.savez(path, **facts, **vars(self.sample))

    @classmethod
    def load(cls, path: Path) -> "Pool":
        with np.load(path) as file:
            arrays = dict(file)
        dataset, seed, max_rows = (
            arrays.pop(key).item() for key in ("dataset", "seed", "max_rows")
        )
        return cls(dataset, Sample(**arrays), int(seed), max_rows)


def pooled(pools: Sequence[Pool], scope: Scope, purpose: str) -> Sample:
    """A 1:1 undersample of each pool, joined. Together they are no larger than one may be."""
    rows = max(1, pools[0].max_rows // len(pools))
    return Sample.joined([p.visible(scope).balanced(p.rng(purpose, scope), rows) for p in pools])


def pool_rows(
    dataset: str, attack: RowIndices, normal: RowIndices, seed: int, max_rows: int
) -> RowIndices:
    rng = seeded_generator(seed, "pool", dataset)
    drawn = [draw_at_most(rows, POOL_FACTOR * max_rows, rng) for rows in (attack, normal)]
    return np.sort(np.concatenate(drawn))


def exact_rows(
    datasets: Datasets,
    parts: Sequence[Path],
    seed: int,
    max_rows: int,
    batch: int = 0,
    batches: int = 1,
) -> Sample:
    """The rows of all pools, from the ingested files; or one of `batches` jobs' share of them."""
    drawn = [pool_rows(*side, seed, max_rows) for side in _sides(datasets)]
    wanted = np.unique(np.concatenate(drawn))
    wanted = wanted[batch_slice(len(wanted), batch, batches)]
    return datasets.store.sample(wanted, wanted < 0, exact=parts)


def draw_pools(datasets: Datasets, exact: Sequence[Sample], seed: int, max_rows: int) -> list[Pool]:
    """Every dataset's pool, from what `exact_rows` has read."""
    read = Sample.joined(exact)
    return [
        Pool.draw(
            *side,
            lambda rows: read[np.searchsorted(read.rows, rows)],
            seed,
            max_rows,
            datasets.store.times,
        )
        for side in _sides(datasets)
    ]


def _sides(datasets: Datasets) -> list[tuple[str, RowIndices, RowIndices]]:
    return [(name, d.attack_rows, d.normal_rows) for name, d in datasets.within().items()]
