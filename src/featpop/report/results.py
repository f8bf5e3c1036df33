"""Read a run's tidy results, from which all its sentences, tables and figures derive."""

import json
from collections.abc import Collection, Mapping
from copy import copy
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import pandas as pd

from featpop.errors import InputError, did_you_mean, quoted_list
from featpop.migrations import migrated
from featpop.tidy import where

FORMAT_VERSION = 1
"""The version of the layout of `results/<name>/`, which docs/outputs.md describes."""
MAX_LISTED_VALUES = 30
"""An error about a filter lists at most this many of the valid values."""


def is_synthetic(config: dict[str, Any]) -> bool:
    """Return whether a run with this config uses the synthetic demo data."""
    return bool(config["data"] and config["data"]["source"] == "demo")


class Results:
    """The result tables of a finished run, as pandas data frames.

    A table's name is its folder and the stem of its file, as in `popularity/evaluation`. Each
    table is read when it is first asked for. The manual's page on outputs describes all tables.

    Parameters
    ----------
    folder : str or Path
        The results folder of a finished run, such as `results/demo`.
    study : str, optional
        The study whose tables may be named without their folder. With `study="popularity"`, the
        name `evaluation` stands for `popularity/evaluation`.
    config : dict, optional
        The run's config, with its defaults filled in. Leave it out, and it is read from the
        folder's `run.json`. Only featpop's own jobs pass it. That turns off the check for misspelt
        filter values, because a report may ask for a kind of test that the run did not make.

    Attributes
    ----------
    folder : Path
        The results folder.
    study : str
        The study whose tables may be named without their folder.
    config : dict
        The run's config.
    narrowed : dict
        The filters that `only` has set, as a value for each column. It is empty at first.

    Raises
    ------
    InputError
        If the folder holds no finished run, or one from a later release of featpop.

    Examples
    --------
    This example runs in a checkout of featpop, whose tests include the results of a small run.

    >>> from featpop import Results
    >>> results = Results("tests/format_3/results")
    >>> "popularity/evaluation" in results.names
    True
    >>> scores = results.table("popularity/evaluation", classifier="lightgbm", split="rows")
    >>> scores["split"].unique().tolist()
    ['rows']
    """

    def __init__(
        self, folder: Path | str, study: str = "", config: dict[str, Any] | None = None
    ) -> None:
        self.folder = Path(folder)
        self.study = study
        run = {"config": config} if config else _read_run_file(self.folder)
        self.config: dict[str, Any] = run["config"]
        self.narrowed: dict[str, Any] = {}
        self._checks_filters = not config
        self._paths = {_table_name(path): path for path in _table_paths(self.folder, run)}
        self._tables: dict[str, pd.DataFrame] = {}

    @classmethod
    def load(cls, *paths: Path, study: str, config: dict[str, Any]) -> Self:
        """Open an unfinished run for one of its jobs, which sees only the files that it declares.

        Any other file in the folder may be an outdated result, or the user's own.

        Parameters
        ----------
        *paths : Path
            The job's Parquet files. Any that is not in a folder `data` counts as the study's.
        study : str
            The study to which the job belongs.
        config : dict
            The run's config, with its defaults filled in.

        Returns
        -------
        Results
            The results, which consist of just these tables.
        """
        results = cls(Path("results", config["name"]), study, config)
        results._paths = {}
        for path in paths:
            prefix = "data" if path.parent.name == "data" else study
            results._paths[f"{prefix}/{path.stem}"] = path
        return results

    def table(self, name: str, **values: object) -> pd.DataFrame:
        """Return a table, or only its rows with certain values.

        Parameters
        ----------
        name : str
            The table's name, which is one of `names`. A table of `study` needs no folder in it.
        **values
            The filters, each written as `column=value`. A row must match all of them. A list
            matches any of its values, and None matches a missing value.

        Returns
        -------
        DataFrame
            The matching rows.

        Raises
        ------
        InputError
            If the run has no such table, or the table has no such column. It is also raised for a
            text value that none of the run's tables has in that column, such as `split="row"` for
            `split="rows"`. In a list that has valid values too, an unknown text is refused only if
            it looks like a misspelling.
        """
        table = self._whole_table(name)
        for column in values:
            if column not in table:
                raise InputError(f"{name} has no column {column!r}; {did_you_mean(column, table)}")
        self._check_filters(values, name)
        narrowed = {column: value for column, value in self.narrowed.items() if column in table}
        return where(table, **(narrowed | values))

    @property
    def names(self) -> list[str]:
        """The names of all tables that the run made."""
        return list(self._paths)

    @property
    def summary(self) -> str:
        """The run's main findings as plain text. A run prints the first paragraph when it ends."""
        return (self.folder / "summary.txt").read_text("utf-8")

    @property
    def synthetic(self) -> bool:
        """Whether the run used the synthetic demo data."""
        return is_synthetic(self.config)

    def has(self, name: str) -> bool:
        """Return whether this table exists and has any rows that pass the filters of `only`."""
        return self._full_name(name) in self._paths and not self.table(name).empty

    def only(self, **values: object) -> Self:
        """Return a view of the results that has only the rows with certain values.

        Parameters
        ----------
        **values
            The filters, written as in `table`. Each applies to every table that has its column.

        Returns
        -------
        Results
            The filtered view. The original object is unchanged.

        Raises
        ------
        InputError
            If no table has one of the columns, or one of the values, as in `table`.
        """
        self._check_filters(values)
        view = copy(self)
        view.narrowed = self.narrowed | values
        return view

    def with_table(self, name: str, table: pd.DataFrame) -> Self:
        """Return a view in which this table stands for the result of that name."""
        view = copy(self)
        view._tables = self._tables | {name: table}
        return view

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _whole_table(self, name: str) -> pd.DataFrame:
        """Return all rows of a table, whose file is read only once."""
        if name not in self._tables:
            self._tables[name] = self._read(name)
        return self._tables[name]

    def _check_filters(self, values: Mapping[str, object], name: str | None = None) -> None:
        """Raise an InputError for a misspelt filter of the named table, or else of all tables."""
        if not self._checks_filters:
            return
        for column, value in values.items():
            items = value if isinstance(value, list | tuple | set) else [value]
            texts = [item for item in items if isinstance(item, str)]
            valid = self._values_of(column, [name] if name else self.names)
            if not valid or set(texts) <= set(valid):
                continue
            # It is no mistake to ask a table for an attack that only other tables have rows of.
            if misspelt := _misspelt(texts, self._values_of(column, self.names) + valid):
                raise InputError(
                    f"{name or self.folder} has no row whose {column} is {misspelt[0]!r}. The valid"
                    f" values are {quoted_list(valid, most=MAX_LISTED_VALUES)}."
                )

    def _values_of(self, column: str, names: Collection[str]) -> list[Any]:
        """Return the distinct values of a column in these tables, of which some must have it."""
        tables = [self._whole_table(name) for name in names]
        columns = [table[column] for table in tables if column in table]
        if not columns:
            headings = dict.fromkeys(heading for table in tables for heading in table)
            raise InputError(
                f"{self.folder} has no column {column!r}; {did_you_mean(column, headings)}"
            )
        return list(
            dict.fromkeys(value for cells in columns for value in cells.dropna().unique().tolist())
        )

    def _read(self, name: str) -> pd.DataFrame:
        """Read a table from its file, and add any column that an earlier release did not write."""
        return migrated(self._full_name(name), pd.read_parquet(self._path(name)))

    def _path(self, name: str) -> Path:
        """Return a table's file, or raise an InputError if the run has no such table."""
        full_name = self._full_name(name)
        if full_name not in self._paths:
            raise InputError(
                f"{self.folder} has no table {name!r}; {did_you_mean(name, self.names)}"
            )
        return self._paths[full_name]

    def _full_name(self, name: str) -> str:
        """Return a table's name with its folder, which is that of `study` if none is named."""
        return name if "/" in name else f"{self.study}/{name}"


def _misspelt(texts: list[str], valid: list[Any]) -> list[str]:
    """Return the texts that resemble a valid value without being one, or all if none is valid.

    >>> _misspelt(["rows", "Time", "weekly"], ["rows", "groups", "time"])
    ['Time']
    """
    unknown = [text for text in texts if text not in valid]
    if unknown == texts:
        return unknown
    not_asked_for = [str(value).lower() for value in valid if value not in texts]
    return [text for text in unknown if get_close_matches(text.lower(), not_asked_for, cutoff=0.8)]


def _table_name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def _table_paths(folder: Path, run: dict[str, Any]) -> list[Path]:
    """Return the run's tidy results. Releases up to 0.4.0 did not list them in `run.json`."""
    paths = []
    for subfolder in ("data", *run["config"]["studies"]):
        paths += sorted((folder / subfolder).glob("*.parquet"))
    if "files" not in run:
        return paths
    return [path for path in paths if path.relative_to(folder).as_posix() in run["files"]]


def _read_run_file(folder: Path) -> dict[str, Any]:
    """Return the content of `run.json`, which a run writes only when it has finished."""
    run_file = folder / "run.json"
    if not run_file.is_file():
        raise InputError(
            f"{folder} holds no finished run, because it has no run.json."
            " Name the results folder of a run, such as results/demo."
        )
    run = json.loads(run_file.read_bytes())
    if run["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a later release. Upgrade featpop to open it.")
    return run
