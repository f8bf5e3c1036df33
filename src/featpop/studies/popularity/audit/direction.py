"""Which way each feature points: whether an attack's values lie above or below the normal ones."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.splitting.samples import fill_missing
from featpop.data.store.store import Store
from featpop.selection.pools import ALL, Pool

CLEAR = 2 / 3
"""A feature is `higher` or `lower` if it is so in this share of untied (attack, normal) pairs."""


def directions(store: Store, pools: Sequence[Pool]) -> pd.DataFrame:
    """By dataset and feature: the share of pairs in which the attack is `higher`, or the `category`
    that it has most in excess."""
    rows: list[Any] = []
    for pool in pools:
        sample = pool.sample.balanced(pool.rng("directions", ALL), pool.max_rows)
        for feature, column in zip(
            store.coding.features, fill_missing(sample.values).T, strict=True
        ):
            attack, normal = column[sample.attack], np.sort(column[~sample.attack])
            if feature.categories is None:
                rows.append((pool.dataset, feature.name, _higher(attack, normal), None))
            else:
                excess = np.bincount(column.astype(int), np.where(sample.attack, 1, -1))
                rows.append(
                    (pool.dataset, feature.name, np.nan, feature.categories[excess.argmax()])
                )
    table = pd.DataFrame(rows, columns=["dataset", "feature", "higher", "category"])
    return table.astype({"category": "string"})


def _higher(attack: NDArray[Any], normal: NDArray[Any]) -> float:
    above = np.searchsorted(normal, attack, "left").sum()
    below = (len(normal) - np.searchsorted(normal, attack, "right")).sum()
    return above / (above + below) if above + below else np.nan


def in_words(rows: pd.DataFrame, datasets: Iterable[str]) -> str:
    """One feature's direction in these datasets.

    >>> rows = pd.DataFrame({"dataset": list("abc"), "higher": [0.9, 0.5, 0.8], "category": None})
    >>> in_words(rows, "ac"), in_words(rows, "abc")
    ('higher', 'higher: a, c; both ways: b')
    """
    by_word: dict[str, list[str]] = {}
    for dataset, higher, category in rows[["dataset", "higher", "category"]].itertuples(False):
        word = "higher" if higher >= CLEAR else "lower" if higher <= 1 - CLEAR else "both ways"
        if pd.notna(category):
            word = f"more often {category or 'empty'}"
        if dataset in datasets:
            by_word.setdefault(word, []).append(dataset)
    if len(by_word) == 1:
        return next(iter(by_word))
    return "; ".join(
        f"{word}: {', '.join(own) if len(own) < 4 else f'{len(own)} datasets'}"
        for word, own in by_word.items()
    )
