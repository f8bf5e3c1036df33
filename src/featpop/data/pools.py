"""A pool is a random share of a dataset, large enough to draw every ranking sample from.

Pools hold exact values, since float32 merges distinct ones, and spare each ranking job a pass over
the Parquet files.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from featpop.data.assemble import exact_batches
from featpop.data.datasets import Dataset
from featpop.data.sample import Sample, at_most
from featpop.data.store import Store
from featpop.seeds import generator

POOL_FACTOR = 4
"""A pool holds up to this many times `max_rows` of each class."""


def draw_pools(
    store: Store,
    datasets: Sequence[Dataset],
    *,
    seed: int,
    max_rows: int,
    parts: Sequence[Path] | None = None,
) -> list[Sample]:
    """Values are exact if the ingested `parts` are given, and else the store's float32."""
    chosen = []
    for dataset in datasets:
        rng = generator(seed, "pool", dataset.name)
        sides = (store.rows(strata) for strata in (dataset.attack, dataset.normal))
        drawn = [at_most(rows, POOL_FACTOR * max_rows, rng) for rows in sides]
        chosen.append(np.sort(np.concatenate(drawn)))
    wanted = np.unique(np.concatenate(chosen))
    values = store.take(wanted) if parts is None else _exact(store, parts, wanted)
    return [
        Sample(
            values=values[np.searchsorted(wanted, rows)],
            attack=dataset.attack[store.stratum[rows]],
            rows=rows,
            twins=store.twins[rows],
            features=np.array(store.features),
            text=store.text,
        )
        for dataset, rows in zip(datasets, chosen, strict=True)
    ]


def _exact(store: Store, parts: Sequence[Path], rows: NDArray[np.intp]) -> NDArray[np.float64]:
    taken, start = np.empty((len(rows), len(store.features))), 0
    for path in parts:
        for values, _ in exact_batches(path, store.features, store.categories):
            first, last = np.searchsorted(rows, (start, start + len(values)))
            taken[first:last] = values[rows[first:last] - start]
            start += len(values)
    return taken
