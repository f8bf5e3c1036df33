"""Draw and split a table of rows, for the studies that count verdicts by category of attack.

The table's index holds row indices of the store, and its columns are:

- `label` and `category`: the row's label, and the kind of attack or `normal`.
- `attack`: whether the category is an attack.
- `held_out`: whether the row is from a test file.
- `weight`: how many rows of the store the row stands for.
- `part`: what the row is used for, such as `train` or `test`. Splitting the table adds this column.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from featpop.data.splitting.samples import NORMAL, Sample, draw_at_most
from featpop.data.splitting.splits import Split, stratified_folds, subset_numbers
from featpop.data.store.store import Store
from featpop.seeds import seeded_generator


def categorised_rows(store: Store, category: pd.Series, max_rows: int, seed: int) -> pd.DataFrame:
    """Draw up to `max_rows` rows of each category from the training files, and from the test files.

    `category` names the category of each stratum, and is null for the strata to leave out. Return
    the table that this module describes, in the order of the store.
    """
    tables = []
    for (name, held_out), strata in store.strata.groupby([category, "test"]):
        all_rows = store.rows(store.strata.index.isin(strata.index))
        rng = seeded_generator(seed, "chosen", name, held_out)
        drawn_rows = draw_at_most(all_rows, max_rows, rng)
        columns = {
            "label": store.labels(drawn_rows),
            "category": name,
            "attack": name != NORMAL,
            "held_out": held_out,
            "weight": len(all_rows) / len(drawn_rows),
        }
        tables.append(pd.DataFrame(columns, index=drawn_rows))
    return pd.concat(tables).sort_index().rename_axis("row")


def in_random_parts(
    rows: pd.DataFrame, shares: Mapping[str, int], rng: np.random.Generator
) -> pd.DataFrame:
    """Return the table with a random column `part`, stratified by class, category and label.

    `shares` gives the column's values and their proportions, as in `{"train": 7, "test": 3}`.
    """
    name_of_fold = np.repeat(list(shares), list(shares.values()))
    kind_of_row = rows.groupby(["attack", "category", "label"]).ngroup().to_numpy()
    fold_of_row = stratified_folds(kind_of_row, len(name_of_fold), rng)
    return rows.assign(part=name_of_fold[fold_of_row])


def in_parts_by_file(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the table with a column `part` that is `test` for test files, or else `train`."""
    return rows.assign(part=np.where(rows["held_out"], "test", "train"))


def split_of(rows: pd.DataFrame) -> Split:
    """Return the split that the column `part` describes. Only `train` and `test` rows are used."""
    # Any other value gets the position -1, which is `NO_SUBSET`.
    subset_of_row = pd.Index(["train", "test"]).get_indexer(rows["part"])
    return Split(subset_numbers(rows.index.to_numpy(), subset_of_row), train=(0,), test=1)


def sample_of(store: Store, rows: pd.DataFrame, exact: Sequence[Path] = ()) -> Sample:
    """Read the table's rows from the store. `exact` has the same meaning as in `Store.sample`."""
    return store.sample(rows.index.to_numpy(), rows["attack"].to_numpy(), exact)
