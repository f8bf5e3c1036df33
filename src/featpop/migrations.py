"""Bring the tidy results of an earlier release up to the current columns, as they are read."""

import numpy as np
import pandas as pd

COPY_COLUMNS = (
    "n_copies",
    "n_attack_copies",
    "auc_without_copies",
    "recall_1pct_without_copies",
    "recall_without_copies",
)
"""The columns of a table of scores that describe the copies of training rows among test rows."""

_TABLES_WITH_SPLITS = {
    "popularity/evaluation",
    "popularity/comparison",
    "sampling/evaluation",
    "sampling/comparison",
    "sampling/anova",
    "sampling/tukey",
}
"""The tables that lack the column `split` before release 0.3.0, when all tests used random rows."""
_TABLES_WITH_COPIES = {
    "popularity/evaluation",
    "popularity/detector",
    "popularity/rule",
    "popularity/held_out",
    "popularity/held_out_repeats",
    "sampling/evaluation",
}
"""The tables that have `COPY_COLUMNS`. Where a release did not count the copies, they are null."""


def migrated(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return a stored table, adding any column that earlier releases did not write in it."""
    if name in _TABLES_WITH_SPLITS and "split" not in table:
        table = table.assign(split="rows")
    if name in _TABLES_WITH_COPIES and "n_copies" not in table:
        table = table.assign(**dict.fromkeys(COPY_COLUMNS, np.nan))
    if name == "popularity/evaluation" and "chosen_params" not in table:
        table = table.assign(chosen_params=pd.Series(dtype="string"))
    return table
