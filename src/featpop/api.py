"""Use featpop from Python: run a config, read files as the workflow does, and apply a detector."""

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
    from featpop.data.ingest.layout import ReadSettings
    from featpop.detection.detector import Detector

_ERROR_PREFIX = "error: "
"""The start of each line in which the `featpop` command reports an error."""


def run(config: str | Path | Mapping[str, Any], *options: str, cores: int | None = None) -> Results:
    """Run a config as `featpop run` does, and open its results.

    Jobs that have already finished do not run again. Progress is printed to standard error.

    Parameters
    ----------
    config : str, Path or dict
        The path of a YAML config, or the content of such a file as a dict.
    *options : str
        Further command-line options for Snakemake, such as `"--profile", "profiles/slurm"`.
    cores : int, optional
        The number of cores to use. By default, a local run uses all of them.

    Returns
    -------
    Results
        The results in `results/<name>/` under the working directory.

    Raises
    ------
    InputError
        If the config is not valid, or if the run fails. The message gives the cause.

    Examples
    --------
    >>> import featpop
    >>> config = {"name": "web", "data": {"files": ["flows/*.csv"]}}
    >>> results = featpop.run(config)  # doctest: +SKIP
    >>> results.table("popularity/shortlist")  # doctest: +SKIP

    The config is checked before any job starts:

    >>> featpop.run({"name": "web", "sead": 1})  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    featpop.errors.InputError: ... unknown key 'sead'; did you mean 'seed'?
    """
    with TemporaryDirectory() as folder:
        if isinstance(config, Mapping):
            config = _write_config(config, Path(folder))
        config_path = Path(here_or_packaged(str(config))).absolute()
        name = configuration.load([config_path]).name
        arguments = ["run", str(config_path), *options]
        if cores:
            arguments += ["--cores", str(cores)]
        _run_command(arguments)
    return Results(Path("results", name).absolute())


def _write_config(config: Mapping[str, Any], folder: Path) -> Path:
    """Write a config into the folder as JSON, which is valid YAML, and return the file's path."""
    text = json.dumps(config, default=_as_json, ensure_ascii=False)
    path = folder / "config"
    path.write_text(text, "utf-8")
    return path


def _as_json(value: Any) -> Any:
    """Convert a path, a NumPy value or an array to a plain value. Refuse any other object."""
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(
        f"A config cannot hold {value!r}. Put it in a module, and give its import path."
    )


def _run_command(arguments: Sequence[str]) -> None:
    """Run the `featpop` command in a new process, and raise an `InputError` if it fails."""
    command = [sys.executable, "-P", "-c", "from featpop.cli import main; main()", *arguments]
    lines = []
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        # Each line is printed again, because a notebook shows only what Python itself prints.
        for line in process.stderr or ():
            print(line, end="", file=sys.stderr)
            lines.append(line)
    if process.returncode:
        errors = [
            line.removeprefix(_ERROR_PREFIX) for line in lines if line.startswith(_ERROR_PREFIX)
        ]
        raise InputError("".join(errors or lines[-10:]).strip())


def read(
    *files: str | Path,
    label: str | None = None,
    normal: str | Sequence[str] | None = None,
    format: str | None = None,
    **dialect: str,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read files into the features and labels that the workflow would use.

    Whatever you do not specify is guessed as `featpop init` guesses it. Warnings about those
    guesses are printed to standard error.

    Parameters
    ----------
    *files : str or Path
        The paths or glob patterns of the files.
    label : str, optional
        The name of the label column.
    normal : str or list of str, optional
        The label, or the labels, of normal traffic.
    format : str, optional
        The name of a built-in format, or the path of a YAML file that describes a format.
    **dialect : str
        The keywords `encoding`, `delimiter` and `decimal`, which say how a text file is written.
        They take the same values as the options of `featpop init`.

    Returns
    -------
    X : pandas.DataFrame
        The features of each row that cleaning keeps. Addresses, times and further label columns are
        left out. Text columns are categorical, and a missing number is NaN.
    y : pandas.Series
        The label of each row. If the workflow studies several labels as one attack, they are
        replaced by that attack's name. For example, NSL-KDD's attacks become its four categories.
        `y.attrs["normal"]` lists the normal labels, which you can pass to `FeaturePopularity` as
        `normal`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> import pandas as pd
    >>> import featpop
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "flows.csv")
    ...     flows = {"bytes": [60, 75, 900, 950], "label": ["normal", "normal", "dos", "dos"]}
    ...     pd.DataFrame(flows).to_csv(path, index=False)
    ...     X, y = featpop.read(path)
    >>> X["bytes"].tolist()
    [60.0, 75.0, 900.0, 950.0]
    >>> y.attrs["normal"]
    ['normal']
    """
    from featpop.guess.attacks import COUNTS_AS_NORMAL
    from featpop.guess.formats import common_format
    from featpop.guess.study import guess_study
    from featpop.io.formats import load_format
    from featpop.io.names import label_key
    from featpop.io.source import Dialect
    from featpop.yamlfile import validated

    patterns = [str(file) for file in files]
    paths = [Path(path) for path in configuration.find_files("read", patterns)]
    user_dialect = validated(Dialect, dialect, "")
    file_format = load_format(format or common_format(paths, user_dialect))
    user_normal = [normal] if isinstance(normal, str) else normal
    guess = guess_study(paths, file_format, user_dialect, label, user_normal, fewest_rows=1)
    for warning in guess.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    X, labels = _read_through_store(paths, guess.read_settings)
    normal_labels = list(guess.read_settings.normal)
    dataset_by_label: dict[str, str] = {}
    for name, attack in guess.datasets.items():
        dataset_by_label |= {label_key(label): name for label in attack.labels}
        if attack.objection == COUNTS_AS_NORMAL:
            normal_labels.append(name)
    y = pd.Series(labels, name=guess.read_settings.label, dtype=str)
    y = y.map({label: dataset_by_label.get(label_key(label), label) for label in y.unique()})
    y.attrs["normal"] = normal_labels
    return X, y


def _read_through_store(
    paths: Sequence[Path], read_settings: "ReadSettings"
) -> tuple[pd.DataFrame, np.ndarray]:
    """Ingest the files into a temporary store, and return its rows' exact values and labels."""
    from featpop.data.ingest.stage import ingest
    from featpop.data.store.assemble import assemble
    from featpop.data.store.store import Store

    with TemporaryDirectory() as folder:
        ingested_files = [Path(folder, f"{i}.parquet") for i in range(len(paths))]
        for path, ingested_file in zip(paths, ingested_files, strict=True):
            ingest(path, ingested_file, read_settings)
        store_folder = Path(folder, "store")
        assemble(ingested_files, [], store_folder, read_settings)
        store = Store(store_folder)
        rows = np.arange(len(store))
        values = store.sample(rows, exact=ingested_files).values
        labels = store.labels(rows)

    columns = {}
    for feature, column in zip(store.coding.features, values.T, strict=True):
        if feature.categories is None:
            columns[feature.name] = column + feature.offset
        else:
            codes = column.astype(int)
            columns[feature.name] = pd.Categorical.from_codes(codes, feature.categories)
    return pd.DataFrame(columns), labels


@dataclass(frozen=True)
class SavedDetector:
    """A detector that a study has saved, ready to classify the rows of a data frame.

    You do not construct this class yourself. `load_detector` returns an instance of it.

    Attributes
    ----------
    features : list of str
        The names of the columns that the detector needs.
    threshold : float
        The score above which the detector flags a row as an attack.
    """

    _detector: "Detector"

    @property
    def features(self) -> list[str]:
        """The names of the columns that the detector needs."""
        return self._detector.preparation.names

    @property
    def threshold(self) -> float:
        """The score above which the detector flags a row as an attack."""
        return self._detector.threshold.value

    def predict(self, frame: Any, filtered: bool = False) -> pd.DataFrame:
        """Return the verdict that `featpop detect` would give on each row.

        Parameters
        ----------
        frame : pandas.DataFrame or polars.DataFrame
            The rows to classify. Name the columns as a raw file does, or as `read` does.
        filtered : bool, default=False
            Set this if the frame holds only rows that pass the study's `data.where`. The frame may
            then lack the columns that `data.where` tests.

        Returns
        -------
        pandas.DataFrame
            One row for each row of `frame`, with the same index. The columns are `score`, `verdict`
            (`attack`, `normal` or `unscored`), `attack_type` and `note`.

        Raises
        ------
        InputError
            If the command would refuse these rows: a needed column is absent or has no value, or no
            row can be scored. The command's warnings are printed to standard error.
        """
        from featpop.commands.detect import FileTotals, report_on_file
        from featpop.commands.verdicts import verdicts_of
        from featpop.detection.input_rows import read_rows
        from featpop.io.tabular.records import in_memory

        if hasattr(frame, "to_pandas"):
            frame = frame.to_pandas()
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                f"predict takes a frame with the columns {quoted_list(self.features)}."
            )
        detector = self._detector
        if detector.needs_adapting:
            raise InputError(
                "This detector was trained on other networks, and would flag much of the normal"
                " traffic of yours. Run `featpop adapt` on it, and load the adapted detector."
            )
        source = in_memory(frame)
        batches = read_rows(source, detector.read_settings, detector.preparation, filtered=filtered)
        totals = FileTotals(detector)
        tables = []
        for batch in batches:
            scores, attack_types = detector.judge(batch.values[batch.usable])
            tables.append(verdicts_of(batch, scores, attack_types).to_pandas())
            totals.add(batch, scores)
        if tables:
            report_on_file(totals, source.path, has_local_threshold=False)
        else:
            tables = [pd.DataFrame(columns=["score", "verdict", "attack_type", "note"])]
        return pd.concat(tables).set_axis(frame.index)


def load_detector(path: str | Path) -> SavedDetector:
    """Open a detector that a study has saved.

    Opening a detector never runs code from its file.

    Parameters
    ----------
    path : str or Path
        The detector's file, such as `results/demo/popularity/detector.npz`.

    Returns
    -------
    SavedDetector
        The detector, whose method `predict` classifies the rows of a data frame.

    Raises
    ------
    InputError
        If the file is not a detector, is damaged, or is in a newer format than this release reads.

    Examples
    --------
    This example runs in a checkout of featpop, whose tests include a detector and some rows.

    >>> import pandas as pd
    >>> import featpop
    >>> detector = featpop.load_detector("tests/format_3/popularity.npz")
    >>> verdicts = detector.predict(pd.read_csv("tests/format_3/rows.csv"))
    >>> verdicts.columns.tolist()
    ['score', 'verdict', 'attack_type', 'note']
    >>> flagged = verdicts[verdicts["verdict"] == "attack"]
    >>> bool(flagged["score"].min() > detector.threshold)
    True
    """
    from featpop.detection.file_format import load

    return SavedDetector(load(Path(path)))
