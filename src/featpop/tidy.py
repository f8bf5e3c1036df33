"""Read and filter the tables that jobs have written."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd


def read_all(paths: Iterable[Path], filters: Iterable[Sequence[Any]] = ()) -> pd.DataFrame:
    """Read Parquet files into one table, keeping only the rows that pass every filter.

    A filter is a column, an operator and a value, such as `("rank", "<=", 20)`. The files' index is
    kept if it has a name. Otherwise the rows are numbered from 0.
    """
    conditions = [tuple(condition) for condition in filters] or None
    tables = [pd.read_parquet(path, filters=conditions) for path in paths]
    # An empty table could change the columns' types, so it counts only if all tables are empty.
    tables_with_rows = [table for table in tables if len(table)]
    return pd.concat(tables_with_rows or tables, ignore_index=not tables[0].index.name)


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """Return the rows in which each column that is named by a keyword has that keyword's value.

    A list, tuple or set matches any of its items, and None matches a null.
    """
    for column, value in values.items():
        if isinstance(value, list | tuple | set):
            matches = table[column].isin(value)
        elif value is None:
            matches = table[column].isna()
        else:
            matches = table[column] == value
        table = table[matches]
    return table
