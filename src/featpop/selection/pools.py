"""Draw the rows on which features are selected: a pool for each dataset, and scopes within it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from featpop.arrays import RowIndices, Times
from featpop.data.splitting.groups import episode_numbers
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Datasets
from featpop.seeds import seeded_generator

POOL_FACTOR = 4
"""A pool holds up to this many times `max_rows` rows of each class."""


@dataclass(frozen=True)
class Scope:
    """The rows of a pool that one selection sees. Each scope gets lists of its own.

    Attributes
    ----------
    kind : str
        Which rows the selection sees:

        - `all`: the whole pool. The lists from this scope are those that users are shown.
        - `draw`: the whole pool, from which the selection takes new undersamples.
        - `shuffled`: an undersample whose labels are shuffled.
        - `fold`, `groups` or `time`: the training rows of a split that tests on random rows, on
          unseen groups or on later traffic.
    name : str
        A unique name, which stands for the scope in tables and seeds its random draws.
    split : Split or None
        The split whose training rows the selection sees. It is None for the first three kinds.

    Examples
    --------
    >>> [scope.name for scope in scopes(draws=2)]
    ['all', 'draw 0', 'draw 1', 'shuffled 0', 'shuffled 1']
    >>> split = Split(np.array([0, 1], np.int8), train=(0,), test=1, tags={"repeat": 0, "fold": 1})
    >>> Scope.of(split).name
    'fold 0 1'
    """

    kind: str
    name: str
    split: Split | None = None

    @classmethod
    def of(cls, split: Split) -> "Scope":
        """Return the scope that sees the training rows of a split."""
        tests_on = split.tags.get("split", "rows")
        kind = "fold" if tests_on == "rows" else tests_on
        name = " ".join(["fold", *map(str, split.purpose)])
        return cls(kind, name, split)


ALL = Scope("all", "all")


def scopes(draws: int = 0, splits: Splits | None = None) -> list[Scope]:
    """Return the scope `all`, `draws` draws, as many shuffled draws, and a scope for each split."""
    plain_draws = [Scope("draw", f"draw {i}") for i in range(draws)]
    shuffled_draws = [Scope("shuffled", f"shuffled {i}") for i in range(draws)]
    folds = [Scope.of(split) for split in splits or ()]
    return [ALL, *plain_draws, *shuffled_draws, *folds]


@dataclass(frozen=True, eq=False)
class Pool:
    """The random sample of one dataset on which features are selected.

    A pool is large enough to draw all the undersamples of a selection from. These do not depend on
    the ranker, so every ranker sees the same rows.

    Attributes
    ----------
    dataset : str
        The name of the dataset.
    sample : Sample
        The attack rows and the normal rows. Their values are exact, because float32 would merge
        distinct values.
    seed : int
        The seed of the run, from which all draws within the pool derive.
    max_rows : int
        The largest number of rows of each class in an undersample.

    Examples
    --------
    >>> sample = Sample.of(np.arange(100.0)[:, None], attack=np.arange(100) < 30)
    >>> pool = Pool("scan", sample, seed=0, max_rows=20)
    >>> len(pool.visible(ALL).rows), len(pool.distinct(ALL).rows)
    (100, 40)
    """

    dataset: str
    sample: Sample
    seed: int
    max_rows: int

    @classmethod
    def draw(
        cls,
        dataset: str,
        attack_rows: RowIndices,
        normal_rows: RowIndices,
        read_rows: Callable[[RowIndices], Sample],
        seed: int,
        max_rows: int,
        times: Times | None = None,
    ) -> "Pool":
        """Draw a pool from the rows of a dataset.

        Parameters
        ----------
        dataset : str
            The name of the dataset.
        attack_rows, normal_rows : array of int
            The row indices of all the dataset's rows of each class.
        read_rows : callable
            Takes the sorted indices of the drawn rows, and returns those rows as a `Sample`. The
            labels of that sample are replaced.
        seed : int
            The seed of the run.
        max_rows : int
            The largest number of rows of each class in an undersample. The pool gets up to
            `POOL_FACTOR` times as many.
        times : array of float, optional
            The time of every row, drawn or not, by its row index. The times give the episodes.

        Returns
        -------
        Pool
            The new pool.
        """
        rows = _draw_pool_rows(dataset, attack_rows, normal_rows, seed, max_rows)
        sample = replace(read_rows(rows), attack=np.isin(rows, attack_rows))
        if times is not None:
            episodes = episode_numbers(times[rows], sample.attack, times[attack_rows])
            sample = replace(sample, episodes=episodes)
        return cls(dataset, sample, seed, max_rows)

    def rng(self, purpose: str, scope: Scope) -> np.random.Generator:
        """Return a new generator that depends only on the seed, purpose, dataset and scope."""
        return seeded_generator(self.seed, purpose, self.dataset, scope.name)

    def visible(self, scope: Scope) -> Sample:
        """Return the rows that a selection in this scope may see, as `Scope` describes them."""
        if scope.kind == "shuffled":
            rng = self.rng("shuffle", scope)
            return self.sample.balanced(rng, self.max_rows).shuffled(rng)
        if scope.split:
            return self.sample[scope.split.trains(self.sample.rows)]
        return self.sample

    def distinct(self, scope: Scope, balanced: bool = True) -> Sample:
        """Return a random choice of the scope's rows in which none occurs twice with one label.

        It has at most `max_rows` rows of each class, and equally many if `balanced` is true.
        """
        return self.visible(scope).distinct(self.rng("distinct", scope), self.max_rows, balanced)

    def save(self, path: Path) -> None:
        """Write the pool to an `.npz` file."""
        # The seed is saved as text, because it may be too large for NumPy's integers.
        scalars: Any = {"dataset": self.dataset, "seed": str(self.seed), "max_rows": self.max_rows}
        np.savez(path, **scalars, **vars(self.sample))

    @classmethod
    def load(cls, path: Path) -> "Pool":
        """Read a pool that `save` wrote."""
        with np.load(path) as file:
            arrays = dict(file)
        dataset = arrays.pop("dataset").item()
        seed = int(arrays.pop("seed").item())
        max_rows = arrays.pop("max_rows").item()
        return cls(dataset, Sample(**arrays), seed, max_rows)


def pooled(pools: Sequence[Pool], scope: Scope, purpose: str) -> Sample:
    """Draw a 1:1 undersample from each pool, and join them into one sample.

    The pools share `max_rows` equally, so the result is no larger than one undersample may be.
    `purpose` seeds the draws.
    """
    rows_per_pool = max(1, pools[0].max_rows // len(pools))
    undersamples = [
        pool.visible(scope).balanced(pool.rng(purpose, scope), rows_per_pool) for pool in pools
    ]
    return Sample.joined(undersamples)


def draw_pools(
    datasets: Datasets, ingested: Sequence[Path], seed: int, max_rows: int
) -> list[Pool]:
    """Return the pool of each dataset, with exact values from the ingested files.

    The float32 matrix lacks those values. The files are read once for all pools together.
    """
    rows_of_pools = [
        _draw_pool_rows(name, dataset.attack_rows, dataset.normal_rows, seed, max_rows)
        for name, dataset in datasets.within().items()
    ]
    exact_sample = datasets.store.sample(np.unique(np.concatenate(rows_of_pools)), exact=ingested)
    times = datasets.store.times

    def read_rows(rows: RowIndices) -> Sample:
        return exact_sample[np.searchsorted(exact_sample.rows, rows)]

    return [
        Pool.draw(name, dataset.attack_rows, dataset.normal_rows, read_rows, seed, max_rows, times)
        for name, dataset in datasets.within().items()
    ]


def _draw_pool_rows(
    dataset: str, attack_rows: RowIndices, normal_rows: RowIndices, seed: int, max_rows: int
) -> RowIndices:
    """Return the sorted row indices of a dataset's pool. Equal arguments give equal rows."""
    rng = seeded_generator(seed, "pool", dataset)
    drawn = [draw_at_most(rows, POOL_FACTOR * max_rows, rng) for rows in (attack_rows, normal_rows)]
    return np.sort(np.concatenate(drawn))
