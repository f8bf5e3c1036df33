"""A run's tidy results, from which all its sentences, tables and figures derive."""

import json
from copy import copy
from pathlib import Path
from typing import Any, Self

import pandas as pd

from featpop.errors import InputError, nearest
from featpop.report.tidy import where

FORMAT_VERSION = 1
"""The layout of results/<name>/, as docs/outputs.md gives it."""
_BY_SPLIT = ("evaluation", "comparison", "anova", "tukey")
"""Before release 0.3.0, these tables of `popularity` and `sampling` had only random rows."""


def is_synthetic(config: dict[str, Any]) -> bool:
    return bool(config["data"] and config["data"]["source"] == "demo")


class Results:
    """Opens the folder of a run.

    Parameters
    ----------
    folder : such as `results/demo`.
    study : the study whose tables need no prefix.
    config : the run's config, with its defaults. With None, that in the folder's `run.json`.

    Examples
    --------
    >>> results = Results("results/demo")  # doctest: +SKIP
    >>> scores = results.table("popularity/evaluation", classifier="lightgbm")  # doctest: +SKIP
    >>> scores["auc"].mean()  # doctest: +SKIP
    0.97
    """

    def __init__(
        self, folder: Path | str, study: str = "", config: dict[str, Any] | None = None
    ) -> None:
        self.folder, self.study = Path(folder), study
        self.config = config or _config_of(self.folder)
        self.narrowed: dict[str, Any] = {}
        self._tables: dict[str, pd.DataFrame] = {}

    def table(self, name: str, **values: object) -> pd.DataFrame:
        """The rows of a table in docs/outputs.md that have these values.

        A list stands for any of its values, and None for null.
        """
        if name not in self._tables:
            self._tables[name] = self._read(name)
        table = self._tables[name]
        for key in values.keys() - set(table):
            raise InputError(f"{name} has no column {key!r}; {nearest(key, table)}")
        return where(table, **{key: v for key, v in self.narrowed.items() if key in table} | values)

    @property
    def names(self) -> list[str]:
        """Of every table that the run made."""
        folders = (self.folder / part for part in ("data", *self.config["studies"]))
        return [f"{own.name}/{f.stem}" for own in folders for f in sorted(own.glob("*.parquet"))]

    @property
    def summary(self) -> str:
        """The answer, as the terminal shows it."""
        return (self.folder / "summary.txt").read_text("utf-8")

    def has(self, name: str) -> bool:
        """Whether the run made this table, and it has rows."""
        return self._path(name).exists() and not self.table(name).empty

    def only(self, **values: object) -> Self:
        """A view in which every table with these columns keeps just the rows with these values."""
        view = copy(self)
        view.narrowed = self.narrowed | values
        return view

    @property
    def synthetic(self) -> bool:
        return is_synthetic(self.config)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _read(self, name: str) -> pd.DataFrame:
        if not (path := self._path(name)).exists():
            raise InputError(f"{self.folder} has no table {name!r}; {nearest(name, self.names)}")
        table = pd.read_parquet(path)
        if path.parent.name in ("popularity", "sampling") and path.stem in _BY_SPLIT:
            return table if "split" in table else table.assign(split="rows")
        return table

    def _path(self, name: str) -> Path:
        return self.folder / ("" if "/" in name else self.study) / f"{name}.parquet"


def _config_of(folder: Path) -> dict[str, Any]:
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} holds no finished run. Name a folder like results/demo.")
    run = json.loads((folder / "run.json").read_bytes())
    if run["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} is from a later release. Upgrade featpop.")
    return run["config"]
