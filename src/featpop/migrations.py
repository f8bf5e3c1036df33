"""Bring the tidy results of an earlier release up to today's columns, as they are read."""

import pandas as pd

_TABLES_WITH_SPLITS = {
    "popularity/evaluation",
    "popularity/comparison",
    "sampling/evaluation",
    "sampling/comparison",
    "sampling/anova",
    "sampling/tukey",
}
"""These gained the column `split` in release 0.3.0. Until then, every test was on random rows."""


def migrated(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return a stored table with any column that it lacks because an earlier release wrote it."""
    if name in _TABLES_WITH_SPLITS and "split" not in table:
        return table.assign(split="rows")
    return table
