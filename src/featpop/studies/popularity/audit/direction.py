"""Find each feature's direction: whether an attack's values lie above or below the normal ones."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.splitting.samples import fill_missing
from featpop.data.store.store import Store
from featpop.selection.pools import ALL, Pool

CLEAR_SHARE = 2 / 3
"""A feature is called `higher` or `lower` if it is so in at least this share of the pairs."""
MAX_NAMED_DATASETS = 3
"""If more datasets than this share a direction, a description gives only their number."""


def directions(store: Store, pools: Sequence[Pool]) -> pd.DataFrame:
    """Return a row for each dataset and feature, which says how the attack differs in that feature.

    For a number, take all pairs of an attack row and a normal row whose values differ: `higher` is
    the share in which the attack's value is the higher one. For a categorical feature, `category`
    is the one in which attack rows outnumber normal rows the most. Both come from an undersample.
    """
    rows: list[Any] = []
    for pool in pools:
        sample = pool.sample.balanced(pool.rng("directions", ALL), pool.max_rows)
        columns = fill_missing(sample.values).T
        for feature, column in zip(store.coding.features, columns, strict=True):
            if feature.categories is None:
                higher = _share_higher(column[sample.attack], column[~sample.attack])
                rows.append((pool.dataset, feature.name, higher, None))
            else:
                attack_excess = np.bincount(column.astype(int), np.where(sample.attack, 1, -1))
                category = feature.categories[attack_excess.argmax()]
                rows.append((pool.dataset, feature.name, np.nan, category))
    table = pd.DataFrame(rows, columns=["dataset", "feature", "higher", "category"])
    return table.astype({"category": "string"})


def _share_higher(attack_values: NDArray[Any], normal_values: NDArray[Any]) -> float:
    """Return the share of unequal pairs in which the attack value is higher, or NaN without any."""
    normal_values = np.sort(normal_values)
    n_higher = np.searchsorted(normal_values, attack_values, "left").sum()
    n_lower = (len(normal_values) - np.searchsorted(normal_values, attack_values, "right")).sum()
    n_unequal = n_higher + n_lower
    return n_higher / n_unequal if n_unequal else np.nan


def describe_direction(rows: pd.DataFrame, datasets: Collection[str]) -> str:
    """Describe one feature's direction in these datasets, given its rows of `directions`.

    >>> rows = pd.DataFrame({"dataset": list("abc"), "higher": [0.9, 0.5, 0.8], "category": None})
    >>> describe_direction(rows, ["a", "c"])
    'higher'
    >>> describe_direction(rows, ["a", "b", "c"])
    'higher: a, c; neither mostly higher nor lower: b'
    """
    datasets_by_direction: dict[str, list[str]] = {}
    for row in rows.itertuples():
        if row.dataset in datasets:
            direction = _direction(row.higher, row.category)
            datasets_by_direction.setdefault(direction, []).append(row.dataset)
    if len(datasets_by_direction) == 1:
        return next(iter(datasets_by_direction))
    phrases = []
    for direction, names in datasets_by_direction.items():
        listed = ", ".join(names) if len(names) <= MAX_NAMED_DATASETS else f"{len(names)} attacks"
        phrases.append(f"{direction}: {listed}")
    return "; ".join(phrases)


def _direction(share_higher: float, category: str | None) -> str:
    """Return the words for one row of `directions`."""
    if pd.notna(category):
        return f'more often "{category}"' if category else "more often empty"
    if share_higher >= CLEAR_SHARE:
        return "higher"
    if share_higher <= 1 - CLEAR_SHARE:
        return "lower"
    return "neither mostly higher nor lower"
