"""Rows for the studies that train on one part and test on another, as a table.

Its columns are: row (in the store), label, category, attack, held_out (from `test_files`), weight
(the rows that it stands for), and after `divided` also part and seen.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from featpop.data.datasets import check_labels, normal_strata
from featpop.data.folds import deal
from featpop.data.pools import pool_of
from featpop.data.sample import Sample, at_most
from featpop.data.store import Store
from featpop.seeds import generator

NORMAL = "normal"


def chosen_rows(store: Store, category: pd.Series, max_rows: int, seed: int) -> pd.DataFrame:
    """Up to `max_rows` of each category from `files`, and as many from `test_files`.

    `category` names that of each stratum, and is null for those to leave out.
    """
    tables = []
    for (name, held_out), strata in store.strata.groupby([category, "test"]):
        every = store.rows(store.strata.index.isin(strata.index))
        rows = at_most(every, max_rows, generator(seed, "chosen", name, held_out))
        labels = store.strata["label"].to_numpy()[store.stratum[rows]]
        facts = {"row": rows, "label": labels, "category": name, "attack": name != NORMAL}
        tables.append(
            pd.DataFrame(facts | {"held_out": held_out, "weight": len(every) / len(rows)})
        )
    return pd.concat(tables).sort_values("row", ignore_index=True)


def by_label(store: Store, normal: Collection[str]) -> pd.Series:
    """Each stratum's category, where every label that is not normal is an attack of its own."""
    check_labels(store, normal)
    labels = store.strata["label"].astype(str).replace(NORMAL, f"'{NORMAL}'")
    return labels.mask(normal_strata(store, {}, normal), NORMAL)


def dealt(rows: pd.DataFrame, shares: Mapping[str, int], rng: np.random.Generator) -> pd.DataFrame:
    """Divide at random, each label alike, and so each category and class."""
    parts = np.repeat(list(shares), list(shares.values()))
    kinds = rows.groupby(["attack", "category", "label"]).ngroup().to_numpy()
    return divided(rows, parts[deal(kinds, len(parts), rng)])


def by_file(rows: pd.DataFrame) -> pd.DataFrame:
    return divided(rows, np.where(rows["held_out"], "test", "train"))


def divided(rows: pd.DataFrame, part: ArrayLike) -> pd.DataFrame:
    rows = rows.assign(part=part)
    return rows.assign(seen=rows["label"].isin(rows["label"][rows["part"] == "train"]))


def sample_of(store: Store, rows: pd.DataFrame) -> Sample:
    numbers = rows["row"].to_numpy()
    return pool_of(store, numbers, store.take(numbers), rows["attack"].to_numpy())
