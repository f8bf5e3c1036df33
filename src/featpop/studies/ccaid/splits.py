"""The paper's split, and the official one."""

from collections.abc import Collection, Mapping

import pandas as pd

from featpop.data.datasets import labelled, normal_strata
from featpop.data.splits import NORMAL, by_file, chosen_rows, dealt
from featpop.data.store import Store
from featpop.errors import InputError
from featpop.seeds import generator

SHARES = {"train": 7, "test": 2, "validation": 1}
FEWEST_ROWS = 20
"""Of each class, so that each part has both."""
UNNAMED = "(no dataset)"


def split_rows(
    store: Store,
    *,
    split: str,
    datasets: Mapping[str, Collection[str]],
    normal: Collection[str],
    max_rows: int,
    seed: int,
) -> pd.DataFrame:
    # The test files are judged whole: no config can be expected to name the attacks new in them.
    category = pd.Series(None, store.strata.index, object).mask(store.strata["test"], UNNAMED)
    category[normal_strata(store, datasets, normal)] = NORMAL
    for name, labels in datasets.items():
        category[labelled(store, labels)] = name
    rows = chosen_rows(store, category, max_rows, seed)
    if split == "official":
        return by_file(rows)
    if (fewest := min(rows["attack"].sum(), (~rows["attack"]).sum())) < FEWEST_ROWS:
        raise InputError(
            f"ccaid needs {FEWEST_ROWS} attack rows and as many normal ones, and one side has"
            f" {fewest}."
        )
    return dealt(rows, SHARES, generator(seed, "ccaid", "split"))
