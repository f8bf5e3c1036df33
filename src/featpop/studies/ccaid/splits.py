"""The paper's split, and the official one."""

import pandas as pd

from featpop.data.splitting.samples import NORMAL
from featpop.data.store.categories import categorised_rows, in_parts_by_file, in_random_parts
from featpop.data.store.datasets import Datasets, labelled
from featpop.errors import InputError
from featpop.seeds import seeded_generator

SHARES = {"train": 7, "test": 2, "validation": 1}
FEWEST_ROWS = 20
"""Of each class, so that each part has both."""
UNNAMED = "(no dataset)"


def split_rows(datasets: Datasets, split: str, max_rows: int, seed: int) -> pd.DataFrame:
    store = datasets.store
    # The test files are judged whole: no config can be expected to name the attacks new in them.
    category = pd.Series(None, store.strata.index, object).mask(store.strata["test"], UNNAMED)
    category[datasets.normal_strata] = NORMAL
    for name, labels in datasets.attacks.items():
        category[labelled(store, labels)] = name
    rows = categorised_rows(store, category, max_rows, seed)
    if split == "official":
        return in_parts_by_file(rows)
    if (fewest := min(rows["attack"].sum(), (~rows["attack"]).sum())) < FEWEST_ROWS:
        raise InputError(
            f"ccaid needs {FEWEST_ROWS} attack rows and as many normal ones, and one side has"
            f" {fewest}."
        )
    return in_random_parts(rows, SHARES, seeded_generator(seed, "ccaid", "split"))
