"""Reading the tables that jobs wrote."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd


def read_all(paths: Iterable[Path], filters: Iterable[Sequence[Any]] = ()) -> pd.DataFrame:
    """The rows of these Parquet files that pass every filter, such as ("rank", "<=", 20)."""
    conditions = [tuple(condition) for condition in filters] or None
    tables = [pd.read_parquet(path, filters=conditions) for path in paths]
    return pd.concat(
        [table for table in tables if len(table)] or tables, ignore_index=not tables[0].index.name
    )


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with these values. A list stands for any of its values, and None for null."""
    for column, value in values.items():
        if isinstance(value, list | tuple | set):
            table = table[table[column].isin(value)]
        else:
            table = table[table[column].isna() if value is None else table[column] == value]
    return table
