"""A run's tidy results, from which all its sentences, tables and figures derive."""

import json
from copy import copy
from pathlib import Path
from typing import Any, Self

import pandas as pd

from featpop.errors import InputError, did_you_mean
from featpop.migrations import migrated
from featpop.tidy import where

FORMAT_VERSION = 1
"""The layout of results/<name>/, as docs/outputs.md gives it."""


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
        run = {"config": config} if config else _finished_run(self.folder)
        self.config: dict[str, Any] = run["config"]
        self._paths = {_table_name(path): path for path in _table_paths(self.folder, run)}
        self.narrowed: dict[str, Any] = {}
        self._tables: dict[str, pd.DataFrame] = {}

    @classmethod
    def load(cls, *paths: Path, study: str, config: dict[str, Any]) -> Self:
        """Open an unfinished run for one of its jobs, which sees only the files that it declares.

        Any other file in the folder may be an outdated result, or the user's own.
        """
        results = cls(Path("results", config["name"]), study, config)
        in_data = {path: path.parent.name == "data" for path in paths}
        results._paths = {
            f"{'data' if in_data[path] else study}/{path.stem}": path for path in paths
        }
        return results

    def table(self, name: str, **values: object) -> pd.DataFrame:
        """The rows of a table in docs/outputs.md that have these values.

        A list stands for any of its values, and None for null.
        """
        if name not in self._tables:
            self._tables[name] = self._read(name)
        table = self._tables[name]
        for key in values.keys() - set(table):
            raise InputError(f"{name} has no column {key!r}; {did_you_mean(key, table)}")
        return where(table, **{key: v for key, v in self.narrowed.items() if key in table} | values)

    @property
    def names(self) -> list[str]:
        """Of every table that the run made."""
        return list(self._paths)

    @property
    def summary(self) -> str:
        """The answer, as the terminal shows it."""
        return (self.folder / "summary.txt").read_text("utf-8")

    def has(self, name: str) -> bool:
        """Whether the run made this table, and it has rows."""
        return self._full_name(name) in self._paths and not self.table(name).empty

    def only(self, **values: object) -> Self:
        """A view in which every table with these columns keeps just the rows with these values."""
        view = copy(self)
        view.narrowed = self.narrowed | values
        return view

    def with_table(self, name: str, table: pd.DataFrame) -> Self:
        """Return a view in which this table stands for the result of that name."""
        view = copy(self)
        view._tables = self._tables | {name: table}
        return view

    @property
    def synthetic(self) -> bool:
        return is_synthetic(self.config)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _read(self, name: str) -> pd.DataFrame:
        return migrated(self._full_name(name), pd.read_parquet(self._path(name)))

    def _path(self, name: str) -> Path:
        if self._full_name(name) not in self._paths:
            raise InputError(
                f"{self.folder} has no table {name!r}; {did_you_mean(name, self.names)}"
            )
        return self._paths[self._full_name(name)]

    def _full_name(self, name: str) -> str:
        return name if "/" in name else f"{self.study}/{name}"


def _table_name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def _table_paths(folder: Path, run: dict[str, Any]) -> list[Path]:
    """Return the run's tidy results. Releases up to 0.4.0 did not list them in `run.json`."""
    parts = ("data", *run["config"]["studies"])
    paths = [path for part in parts for path in sorted((folder / part).glob("*.parquet"))]
    if "files" not in run:
        return paths
    return [path for path in paths if path.relative_to(folder).as_posix() in run["files"]]


def _finished_run(folder: Path) -> dict[str, Any]:
    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} holds no finished run. Name a folder like results/demo.")
    run = json.loads((folder / "run.json").read_bytes())
    if run["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} is from a later release. Upgrade featpop.")
    return run
