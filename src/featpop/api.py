"""featpop from Python: run a config, read files as the workflow does, and use a detector."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from featpop import config as configuration
from featpop.commands.run import here_or_packaged
from featpop.errors import InputError, quoted_list
from featpop.report.results import Results

if TYPE_CHECKING:
    from featpop.detection.detector import Detector


def run(config: str | Path | Mapping[str, Any], *options: str, cores: int | None = None) -> Results:
    """Run a config as `featpop run` does, and open its results. Finished jobs do not run again.

    Parameters
    ----------
    config : a YAML file, or its content as a dict.
    options : further ones for Snakemake, such as "--profile", "profiles/slurm".
    cores : with None, all.

    Examples
    --------
    >>> results = run({"name": "web", "data": {"files": ["flows/*.csv"]}})  # doctest: +SKIP
    >>> results.table("popularity/shortlist")  # doctest: +SKIP
    """
    with TemporaryDirectory() as folder:
        if isinstance(config, Mapping):
            text = json.dumps(config, default=_as_json, ensure_ascii=False)
            (config := Path(folder, "config")).write_text(text, "utf-8")
        path = Path(here_or_packaged(str(config))).absolute()
        name = configuration.load([path]).name
        command = [sys.executable, "-P", "-c", "from featpop.cli import main; main()", "run"]
        command += [str(path), *options, *["--cores", str(cores)] * bool(cores)]
        pipes: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as snakemake:
            said = []
            for line in snakemake.stderr or ():  # a notebook shows only what Python prints
                print(line, end="", file=sys.stderr)
                said.append(line)
    if snakemake.returncode:
        errors = [line.removeprefix("error: ") for line in said if line.startswith("error: ")]
        raise InputError("".join(errors or said[-10:]).strip())
    return Results(Path("results", name).absolute())


def _as_json(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(
        f"A config cannot hold {value!r}. Put it in a module, and give its import path."
    )


def read(
    *files: str | Path,
    label: str | None = None,
    normal: str | Sequence[str] | None = None,
    format: str | None = None,
    **dialect: str,
) -> tuple[pd.DataFrame, pd.Series]:
    """The features and labels that the workflow would use, with the config of `featpop init`.

    Addresses, times and other labels are left out. Text is categorical, and a missing number NaN.

    Parameters
    ----------
    files : paths or glob patterns.
    label, normal, format, dialect : as the options of `featpop init`, where a guess would be wrong.
        `dialect` is `encoding`, `delimiter` and `decimal`.

    Returns
    -------
    X, y : a row for each that cleaning keeps. `y.attrs["normal"]` lists the normal labels.

    Examples
    --------
    >>> X, y = read("flows.csv")  # doctest: +SKIP
    >>> FeaturePopularity(normal=y.attrs["normal"]).fit(X, y)  # doctest: +SKIP
    """
    from featpop.data.ingest.stage import ingest
    from featpop.data.store.assemble import assemble
    from featpop.data.store.store import Store
    from featpop.guess.formats import common_format
    from featpop.guess.study import guess_study
    from featpop.io.formats import load_format
    from featpop.io.source import Dialect
    from featpop.yamlfile import validated

    paths = list(map(Path, configuration.find_files("read", list(map(str, files)))))
    written = validated(Dialect, dialect, "")
    form = load_format(format or common_format(paths, written))
    normal = [normal] if isinstance(normal, str) else normal
    guess = guess_study(paths, form, written, label, normal, fewest_rows=1)
    for warning in guess.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    with TemporaryDirectory() as folder:
        parts = [Path(folder, f"{at}.parquet") for at in range(len(paths))]
        for path, part in zip(paths, parts, strict=True):
            ingest(path, part, guess.read_settings)
        assemble(parts, [], Path(folder, "store"), guess.read_settings)
        rows = np.arange(len(store := Store(Path(folder, "store"))))
        values, labels = store.sample(rows, rows < 0, exact=parts).values, store.labels(rows)
    columns = {
        own.name: column + own.offset
        if own.categories is None
        else pd.Categorical.from_codes(column.astype(int), own.categories)
        for own, column in zip(store.coding.features, values.T, strict=True)
    }
    y = pd.Series(labels, name=guess.read_settings.label, dtype=str)
    y.attrs["normal"] = guess.read_settings.normal
    return pd.DataFrame(columns), y


@dataclass(frozen=True)
class SavedDetector:
    """What `load_detector` returns."""

    _detector: "Detector"

    @property
    def features(self) -> list[str]:
        """The columns that it needs."""
        return self._detector.preparation.names

    @property
    def threshold(self) -> float:
        """A score above it is an attack."""
        return self._detector.threshold.value

    def predict(self, frame: Any, filtered: bool = False) -> pd.DataFrame:
        """The verdicts of `featpop detect`.

        Parameters
        ----------
        frame : a pandas or polars frame, with the columns as a file or `read` names them.
        filtered : as the option of `featpop detect`.

        Returns
        -------
        For each row its score, verdict (`attack`, `normal` or `unscored`), attack_type and note.
        """
        from featpop.commands.verdicts import verdicts_of
        from featpop.detection.input_rows import read_rows
        from featpop.io.tabular.records import in_memory

        frame, own = frame.to_pandas() if hasattr(frame, "to_pandas") else frame, self._detector
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"predict takes a frame with the columns {quoted_list(self.features)}."
            )
        batches = read_rows(in_memory(frame), own.read_settings, own.preparation, filtered=filtered)
        found = [verdicts_of(rows, *own.judge(rows.values[rows.usable])) for rows in batches]
        empty = pd.DataFrame(columns=["score", "verdict", "attack_type", "note"])
        return pd.concat([table.to_pandas() for table in found] or [empty]).set_axis(frame.index)


def load_detector(path: str | Path) -> SavedDetector:
    """Open a study's detector. No code in the file is run.

    Parameters
    ----------
    path : such as `results/demo/popularity/detector.npz`.

    Examples
    --------
    >>> detector = load_detector("results/web/popularity/detector.npz")  # doctest: +SKIP
    >>> detector.predict(pd.read_csv("new.csv"))["verdict"].value_counts()  # doctest: +SKIP
    """
    from featpop.detection.file_format import load

    return SavedDetector(load(Path(path)))
