"""Joining the tables that parallel jobs wrote."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd


def read_all(paths: Iterable[Path], *filters: tuple[str, str, Any]) -> pd.DataFrame:
    """The rows of these Parquet files that pass every filter, such as ("rank", "<=", 20)."""
    tables = (pd.read_parquet(path, filters=list(filters) or None) for path in paths)
    return pd.concat(tables, ignore_index=True)
