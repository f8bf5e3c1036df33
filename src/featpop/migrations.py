"""Bring the tidy results of an earlier release up to the current columns, as they are read."""

import pandas as pd

_TABLES_WITH_SPLITS = {
    "popularity/evaluation",
    "popularity/comparison",
    "sampling/evaluation",
    "sampling/comparison",
    "sampling/anova",
    "sampling/tukey",
}
"""The tables that lack the column `split` before release 0.3.0, when all tests used random rows."""


def migrated(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return a stored table, adding any column that earlier releases did not write in it."""
    if name in _TABLES_WITH_SPLITS and "split" not in table:
        return table.assign(split="rows")
    return table
