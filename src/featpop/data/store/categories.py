"""A table of rows for the studies that count verdicts by kind of attack.

Its index is the row's number in the store. Its columns are label, category, attack, held_out (from
`test_files`), weight (the rows that it stands for), and once it is split also part.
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
    """Up to `max_rows` of each category from `files`, and as many from `test_files`.

    `category` names that of each stratum, and is null for those to leave out.
    """
    tables = []
    for (name, held_out), strata in store.strata.groupby([category, "test"]):
        every = store.rows(store.strata.index.isin(strata.index))
        rows = draw_at_most(every, max_rows, seeded_generator(seed, "chosen", name, held_out))
        facts = {"label": store.labels(rows), "category": name, "attack": name != NORMAL}
        facts |= {"held_out": held_out, "weight": len(every) / len(rows)}
        tables.append(pd.DataFrame(facts, rows))
    return pd.concat(tables).sort_index().rename_axis("row")


def in_random_parts(
    rows: pd.DataFrame, shares: Mapping[str, int], rng: np.random.Generator
) -> pd.DataFrame:
    """Add the column `part` at random in these shares, stratified by class, category and label."""
    parts = np.repeat(list(shares), list(shares.values()))
    kinds = rows.groupby(["attack", "category", "label"]).ngroup().to_numpy()
    return rows.assign(part=parts[stratified_folds(kinds, len(parts), rng)])


def in_parts_by_file(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(part=np.where(rows["held_out"], "test", "train"))


def split_of(rows: pd.DataFrame) -> Split:
    """The parts `train` and `test`."""
    part = pd.Index(["train", "test"]).get_indexer(rows["part"])
    return Split(subset_numbers(rows.index.to_numpy(), part), (0,), 1)


def sample_of(store: Store, rows: pd.DataFrame, exact: Sequence[Path] = ()) -> Sample:
    return store.sample(rows.index.to_numpy(), rows["attack"].to_numpy(), exact)
