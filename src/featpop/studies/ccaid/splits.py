"""Choose the study's rows, and divide them by the paper's split or the official one."""

import pandas as pd

from featpop.data.splitting.samples import NORMAL
from featpop.data.store.categories import categorised_rows, in_parts_by_file, in_random_parts
from featpop.data.store.datasets import Datasets, labelled
from featpop.errors import InputError
from featpop.seeds import seeded_generator

PAPER_SHARES = {"train": 7, "test": 2, "validation": 1}
"""The tenths of the rows that each subset of the paper's split gets."""

MIN_ROWS_PER_CLASS = 20
"""The fewest attack rows and normal rows for the paper's split, so that each subset has both."""

NO_DATASET = "(no dataset)"
"""The category of an attack in the test files whose label is in no dataset. It has no type."""


def split_rows(datasets: Datasets, split: str, max_rows: int, seed: int) -> pd.DataFrame:
    """Return a table of the study's rows, with each row's subset in the column `part`.

    The split `official` trains on `data.files` and tests on `data.test_files`. The split `paper`
    pools them, and deals the rows out at random. Each category gets at most `max_rows` rows from
    `data.files`, and as many from `data.test_files`.
    """
    rows = categorised_rows(datasets.store, _category_by_stratum(datasets), max_rows, seed)
    if split == "official":
        return in_parts_by_file(rows)
    n_attack = rows["attack"].sum()
    n_normal = len(rows) - n_attack
    if min(n_attack, n_normal) < MIN_ROWS_PER_CLASS:
        raise InputError(
            f"ccaid needs at least {MIN_ROWS_PER_CLASS} attack rows and as many normal rows, but"
            f" the data has {n_attack} and {n_normal}. Add more traffic to data.files, or check"
            " the labels under datasets and data.normal."
        )
    return in_random_parts(rows, PAPER_SHARES, seeded_generator(seed, "ccaid", "split"))


def _category_by_stratum(datasets: Datasets) -> pd.Series:
    """Return the category of each stratum of the store, or null for a stratum to leave out."""
    strata = datasets.store.strata
    # No row of the test files is left out, since a config cannot be expected to name the attacks
    # that are new in them.
    category = pd.Series(None, index=strata.index, dtype=object).mask(strata["test"], NO_DATASET)
    category[datasets.normal_strata] = NORMAL
    for dataset, labels in datasets.attacks.items():
        category[labelled(datasets.store, labels)] = dataset
    return category
