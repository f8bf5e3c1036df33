"""The config's Pydantic models: the one source of its defaults, validation and JSON schema.

The docstrings of the models and their fields become the descriptions in `featpop schema`.
"""

import glob
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from featpop.components import Component
from featpop.errors import InputError
from featpop.io.formats import BUILT_IN, Format, load_format
from featpop.io.names import label_key
from featpop.io.source import Dialect
from featpop.learners.catalog import BALANCINGS
from featpop.settings import LIST, NOT_EMPTY, Names, Section, ValuesByColumn, check_timezone, one_of
from featpop.studies.algorithm_selection.settings import AlgorithmSelection
from featpop.studies.benchmark.settings import FEATPOP_SELECTORS, Benchmark
from featpop.studies.ccaid.settings import Ccaid, check_categories
from featpop.studies.popularity.settings import Popularity
from featpop.studies.sampling.settings import Sampling
from featpop.studies.transfer.settings import Transfer
from featpop.studies.uiad.settings import Uiad
from featpop.yamlfile import read_yaml

STUDIES = (
    "popularity",
    "sampling",
    "ccaid",
    "uiad",
    "algorithm_selection",
    "transfer",
    "benchmark",
)

_STUDIES_OF_NETWORKS = ("transfer", "benchmark")
"""These studies take `networks` in place of `data`, and each of them runs alone."""

_STUDIES_THAT_NEED_DATASETS = {"popularity", "sampling", "ccaid"}
"""The other studies take every label that is not normal for an attack."""

_STUDIES_WITH_OPTIONAL_NORMAL = {"popularity", "sampling"}
"""These studies can set each attack against all other rows if there are no normal labels."""

_STUDIES_WITH_BALANCING = ("popularity", "benchmark")
"""The studies that follow `evaluation.balancing`. The others balance as their methods prescribe."""

_COMPONENT_KIND_BY_KEY = {
    "rankers": "ranker",
    "baselines": "ranker",
    "selectors": "ranker",
    "classifiers": "classifier",
}
"""The keys under which a study may list components, and the kind of component that each holds."""

_KEYS_OUTSIDE_READ_SETTINGS = {
    "source",
    "mirror",
    "files",
    "test_files",
    "size",
    "truth",
    "incidents",
    "timezone",
    "datasets",
}


class Data(Dialect):
    """Which files to read, and how to read and label their rows."""

    format: str = "cic-ids2018"
    """The name of a built-in format, or the path of a YAML file that describes your own.

    A format says how to read one kind of file, and supplies the defaults of many other keys.
    """
    source: Annotated[str, one_of(("demo", "official", "official-web"))] | None = None
    """A built-in input to use in place of `files`.

    `demo` generates synthetic flows. `official` downloads the data set CSE-CIC-IDS2018, and
    `official-web` downloads only its two files with web attacks.
    """
    mirror: str | None = None
    """An HTTP address from which to download the official files, in place of their usual one."""
    files: Names = []
    """The paths or glob patterns of the input files.

    Give either this key or `source`. Relative paths start at the working directory.
    """
    test_files: Names = []
    """The paths or glob patterns of held-out traffic, which is used only for testing.

    The report shows the results on these files first. Three studies treat them differently:
    `sampling` ignores them, `algorithm_selection` recommends a classifier for them, and `ccaid`
    pools them with `files` in its split `paper`.
    """
    label: str | None = None
    """The column that holds each row's label. By default, the format names it."""
    normal: Names | None = None
    """The labels of normal traffic.

    By default, the format names them. With `[]`, there is no normal class, and each attack is set
    against all other rows.
    """
    normal_where: ValuesByColumn = {}
    """The column values that mark a row as normal, such as `{Label: [0]}`.

    A row with one of these values gets the first label of `normal`, even if its own label is
    different or blank. The format supplies the default.
    """
    background_where: ValuesByColumn = {}
    """The column values that mark a row as neither normal nor an attack.

    These rows are dropped. The key is written like `normal_where`, and the format supplies the
    default.
    """
    port: str | None = None
    """The column that identifies a row's service, such as the destination port.

    The audit uses it to compare an attack with the normal rows of the same service. The format
    supplies the default.
    """
    groups: Names | None = None
    """The columns that identify a group of related rows, such as `[src_ip, dst_ip]`.

    Rows with the same values in these columns, in any order, are not treated as independent. The
    columns are not used as features. The default is the format's address columns, and `[]` turns
    grouping off.
    """
    time: Annotated[Names, Field(max_length=2)] | None = None
    """The column of each row's time, or the two columns of its start and its end.

    Only `incidents` uses the end. The columns are not used as features. The format supplies the
    default, and `[]` means that the rows have no time.
    """
    drop: Names = []
    """The columns to exclude from the features, in addition to those that the format excludes."""
    keep: Names = []
    """The columns to use as features although the format excludes them.

    For example, you may need the port in order to test a list of features from another paper.
    """
    where: ValuesByColumn = {}
    """A filter on the rows, such as `{service: [http]}`.

    A row is kept only if it has one of the listed values in each of the named columns. Letter case
    and leading zeros in an address are ignored. By default, all rows are kept.
    """
    size: str | None = None
    """The feature that holds the number of bytes sent.

    Only the study `uiad` uses it. The format supplies the default.
    """
    sender: str | None = None
    """The column that identifies who sent a row's bytes.

    Only the study `uiad` uses it. The column remains a feature unless you also list it under
    `drop`. The format supplies the default.
    """
    truth: str | None = None
    """The file that lists the attacks in a capture, for labelling packets in the format `pcap`."""
    incidents: str | None = None
    """A CSV file of incidents, which labels the rows in place of a label column.

    Its columns are `start`, `end` and `label`, and optionally `source`, `destination` and `port`. A
    row that matches no incident gets the label `normal`.
    """
    timezone: Annotated[str, AfterValidator(check_timezone)] | None = None
    """The time zone, such as `Europe/Paris`, of any time that is written without one.

    It is used to match rows with `incidents` or `truth`. For `truth`, the default is
    `America/New_York`.
    """

    @cached_property
    def file_format(self) -> Format:
        """The format that the key `format` names."""
        return load_format(self.format)

    @field_validator("format")
    @classmethod
    def _check_format_loads(cls, name: str) -> str:
        load_format(name)
        return name

    @model_validator(mode="after")
    def _check_and_complete(self) -> Self:
        """Refuse keys that contradict each other, and fill in `label` and `normal`."""
        self._check_source()
        self._check_truth()
        if self.incidents:
            self._label_by_incidents()
        self._default_to_format_labels()
        if self.normal_where and not self.normal:
            raise ValueError(
                "`normal_where` gives its rows the first normal label, but `normal` is empty;"
                " add a label to `normal`"
            )
        return self

    def _check_source(self) -> None:
        if bool(self.files) == bool(self.source):
            raise ValueError("give either `files` or `source`, but not both")
        if self.source and self.format != "cic-ids2018":
            raise ValueError(
                f"the source {self.source!r} always has the format cic-ids2018; leave out `format`"
            )

    def _check_truth(self) -> None:
        """Check that a capture has exactly one list of attacks, and that no table has `truth`."""
        is_capture = self.file_format.container == "capture"
        if self.truth and (self.incidents or not is_capture):
            raise ValueError(
                "`truth` works only with the format pcap, and cannot be combined with `incidents`"
            )
        if is_capture and not (self.truth or self.incidents):
            raise ValueError(
                "the format pcap needs a list of attacks to label its packets;"
                " give `truth` or `incidents`"
            )

    def _label_by_incidents(self) -> None:
        """Use the label column that incidents add, in which all other rows are `normal`."""
        if self.label not in (None, "incident") or self.normal_where:
            raise ValueError("`incidents` give the labels; leave out `label` and `normal_where`")
        self.label = "incident"
        if self.normal is None:
            self.normal = ["normal"]
        elif self.normal:  # An empty list stays empty, to set each attack against all other rows.
            self.normal = list(dict.fromkeys(["normal", *self.normal]))

    def _default_to_format_labels(self) -> None:
        """Take `label` and `normal` from the format where they are unset. Both must be known."""
        self.label = self.label or next(iter(self.file_format.label), None)
        if self.normal is None and self.file_format.normal:
            self.normal = list(self.file_format.normal)
        for key in ("label", "normal"):
            if getattr(self, key) is None:
                raise ValueError(
                    f"the format {self.format!r} needs `{key}` or `incidents`;"
                    " `featpop init` can write a config for your files"
                )

    def drop_identifiers(self) -> None:
        """Add the format's identifiers to `drop`, and group by IP address unless `groups` is set.

        A model that sees a packet's addresses learns the attacker, and not the attack.
        """
        self.drop = list(dict.fromkeys([*self.drop, *self.file_format.identifiers]))
        if self.groups is None and "ip_source" in self.file_format.identifiers:
            self.groups = ["ip_source", "ip_destination"]

    def read_settings(self) -> dict[str, Any]:
        """Return the keys and values from which a job builds its `ReadSettings`.

        A built-in format is given by its name. A user's format is given in full, because its file
        may change.
        """
        file_format = self.format if self.format in BUILT_IN else self.file_format.model_dump()
        return self.model_dump(exclude=_KEYS_OUTSIDE_READ_SETTINGS) | {"format": file_format}


class Network(Data):
    """The files and attacks of one of the networks of the study `transfer` or `benchmark`."""

    datasets: dict[str, Annotated[Names, NOT_EMPTY]] = {}
    """The attacks of this network, written like the top-level key `datasets`.

    By default, each label that is not normal is one attack. For the KDD formats, however,
    `benchmark` uses their four categories of attack.
    """

    @model_validator(mode="after")
    def _check_network(self) -> Self:
        """Refuse what a study of networks cannot use, and drop the format's identifiers."""
        if self.source or self.test_files:
            raise ValueError("a network takes only `files`; leave out `source` and `test_files`")
        if not self.normal:
            raise ValueError("a network needs the labels of its normal traffic under `normal`")
        _check_no_attack_is_normal(self.datasets, self.normal)
        self.drop_identifiers()
        return self


class Evaluation(Section):
    """The settings of the cross-validation."""

    folds: int = Field(default=5, ge=2, le=100)
    """The number of folds in the cross-validation.

    Each attack needs at least this many distinct rows, also in the study `ccaid`.
    """
    repeats: int = Field(default=10, ge=1, le=100)
    """The number of times that the cross-validation on random rows is repeated with new folds.

    The tests on unseen groups and on later traffic have fewer repeats. Run time is nearly
    proportional to this number, so 2 is a good value for a first look.
    """
    repeats_per_job: PositiveInt | None = None
    """The number of repeats that one job of `popularity` or `sampling` evaluates.

    A lower number divides the evaluation among more jobs, and changes no result. By default, one
    job runs all repeats. On over 1.5 GB of input, however, a job of `popularity` runs only five,
    unless its classifier is one of the paper's four small ones.
    """
    max_rows: int = Field(default=5000, ge=10)
    """The largest number of rows of each class in an undersample.

    An undersample is a random sample with equally many attack rows and normal rows, on which a
    ranker or classifier is fitted. This key does not limit the test rows, and `sampling` does not
    use it.
    """
    balancing: Annotated[str, one_of(BALANCINGS)] = "undersample"
    """How to treat classes of unequal size in a classifier's training rows.

    `undersample` trains on an undersample. The other values train on all training rows outside the
    calibration set: `none` takes the rows as they are, `weights` gives both classes the same total
    weight, and `smote` adds synthetic rows to the smaller class. Only `popularity` and `benchmark`
    accept a value other than the default.
    """

    def check_balancing_applies(self, studies: Sequence[str]) -> None:
        """Raise a `ValueError` if `balancing` is not the default and a study would ignore it."""
        for study in studies:
            if self.balancing != "undersample" and study not in _STUDIES_WITH_BALANCING:
                raise ValueError(
                    f"evaluation.balancing: the study {study} would ignore {self.balancing!r};"
                    f" leave the key out, or run {study} from a config of its own"
                )

    def batches(self, default_size: int | None = None) -> list[list[int]]:
        """Divide the repeats among jobs, and return the numbers of each job's repeats.

        A job gets `repeats_per_job` repeats. If the config does not set that key, a job gets
        `default_size` repeats, or all of them if that is None too.

        >>> Evaluation(repeats=5).batches(2)
        [[0, 1], [2, 3], [4]]
        """
        repeats = range(self.repeats)
        batch_size = self.repeats_per_job or default_size or self.repeats
        return [list(repeats[first : first + batch_size]) for first in repeats[::batch_size]]


class Config(Section):
    """The config of one run: its data, its studies, and each study's settings."""

    name: str
    """The name of the run.

    Its results go to `results/<name>/`, where they replace those of an earlier run with the same
    name.
    """
    seed: NonNegativeInt = 0
    """The seed of all random choices in the run."""
    studies: Annotated[list[Annotated[str, one_of(STUDIES)]], LIST, NOT_EMPTY] = ["popularity"]
    """The studies to run.

    You can combine `popularity`, `sampling`, `ccaid`, `uiad` and `algorithm_selection`, which then
    share one report. `transfer` and `benchmark` must each run alone. In a config with `networks`,
    the default is `benchmark` if the config has a section of that name, and otherwise `transfer`.
    """
    data: Data | None = None
    """The input files, and how to read them. A config needs either `data` or `networks`."""
    networks: dict[str, Network] = {}
    """The inputs of `transfer` and `benchmark`, which take this key in place of `data`.

    It maps a name of your choice to the description of each network.
    """
    datasets: dict[str, Annotated[Names, NOT_EMPTY]] = {}
    """The attacks to study, such as `{dos: [neptune, smurf], scan: [nmap]}`.

    Each entry maps a name of your choice to the labels that count as that attack. Some formats
    supply a default: `cic-ids2018` has its three web attacks, and `nsl-kdd` its four categories.
    Otherwise, `featpop init` can write this key for you. `uiad` and `algorithm_selection` ignore
    it, and treat every label that is not normal as an attack.
    """
    evaluation: Evaluation = Evaluation()
    """The settings of the cross-validation, which several studies share."""
    popularity: Popularity = Popularity()
    """The settings of the study `popularity`."""
    sampling: Sampling = Sampling()
    """The settings of the study `sampling`."""
    ccaid: Ccaid = Ccaid()
    """The settings of the study `ccaid`."""
    uiad: Uiad = Uiad()
    """The settings of the study `uiad`."""
    algorithm_selection: AlgorithmSelection = AlgorithmSelection()
    """The settings of the study `algorithm_selection`."""
    transfer: Transfer = Transfer()
    """The settings of the study `transfer`."""
    benchmark: Benchmark = Benchmark()
    """The settings of the study `benchmark`."""

    def components(self) -> Iterator[tuple[str, Component]]:
        """Yield the kind, `ranker` or `classifier`, and each component of the studies that run."""
        for study in self.studies:
            settings = getattr(self, study)
            for key, kind in _COMPONENT_KIND_BY_KEY.items():
                for component in map(Component.of, getattr(settings, key, ())):
                    if component.source not in FEATPOP_SELECTORS:
                        yield kind, component

    @field_validator("name")
    @classmethod
    def _check_folder_name(cls, name: str) -> str:
        """Return the name in Unicode's composed form, if it is safe as the name of a folder."""
        name = normalize("NFC", name)
        is_safe = all(character.isalnum() or character in " ._+-" for character in name)
        if not (name[:1].isalnum() and is_safe):
            raise ValueError(
                "use letters, digits, spaces and . _ + - only, and start with a letter or digit"
            )
        return name

    @model_validator(mode="after")
    def _check_and_complete(self) -> Self:
        """Check that the studies suit the data, and fill in the defaults that depend on both."""
        if self.networks or set(self.studies) & set(_STUDIES_OF_NETWORKS):
            if "studies" not in self.model_fields_set:
                self.studies = ["benchmark" if "benchmark" in self.model_fields_set else "transfer"]
            self._check_networks()
            return self
        if not self.data:
            raise ValueError(
                "the config names no input; give `data`, or `networks`."
                " `featpop init` can write either for your files"
            )
        self._check_no_settings_are_idle()
        self._drop_identifiers_unless_uiad(self.data)
        self._complete_datasets(self.data)
        self._check_needs_of_studies(self.data)
        if "popularity" in self.studies:
            self.popularity = self.popularity.resolved(len(self.datasets))
        return self

    def _check_networks(self) -> None:
        """Check that a study of networks is the only study, and that it has enough networks."""
        study = next((name for name in self.studies if name in _STUDIES_OF_NETWORKS), "transfer")
        if self.data or self.datasets or self.studies != [study]:
            raise ValueError(
                f"the study {study} runs alone, on `networks`: leave out other studies, and move"
                " `data` and `datasets` into each network"
            )
        if study == "transfer" and len(self.networks) < 2:
            raise ValueError("the study transfer needs two or more `networks`")
        if not self.networks:
            raise ValueError(
                "the study benchmark needs `networks`; `featpop init --benchmark` writes them"
            )

    @model_validator(mode="after")
    def _check_balancing(self) -> Self:
        """Refuse a balancing that one of the studies would ignore."""
        self.evaluation.check_balancing_applies(self.studies)
        return self

    def _check_no_settings_are_idle(self) -> None:
        """Refuse settings for a study that does not run because the user has left out `studies`."""
        if "studies" in self.model_fields_set:
            return
        for study in STUDIES:
            if study in self.model_fields_set and study not in self.studies:
                raise ValueError(
                    f"{study} has settings, but would not run. Add `studies: [{study}]`"
                )

    def _drop_identifiers_unless_uiad(self, data: Data) -> None:
        """Drop the format's identifiers, except for `uiad`, which must then be the only study."""
        if "uiad" not in self.studies:
            data.drop_identifiers()
        elif data.file_format.identifiers and len(self.studies) > 1:
            raise ValueError(
                "on packets, uiad needs a config of its own, because it takes addresses as"
                " features and the other studies must not"
            )

    def _complete_datasets(self, data: Data) -> None:
        """Take the attacks from the format if the config names none, and check their labels."""
        if not data.incidents:
            self.datasets = self.datasets or dict(data.file_format.datasets)
        if not self.datasets and _STUDIES_THAT_NEED_DATASETS & set(self.studies):
            raise ValueError(
                f"the format {data.format!r} needs `datasets`, which lists the labels of each"
                " attack; `featpop init` can write that list for your files"
            )
        _check_no_attack_is_normal(self.datasets, data.normal or [])

    def _check_needs_of_studies(self, data: Data) -> None:
        """Check that each study has the normal labels, test files or categories that it needs."""
        need_normal = sorted(set(self.studies) - _STUDIES_WITH_OPTIONAL_NORMAL)
        if need_normal and not data.normal:
            raise ValueError(
                f"{need_normal[0]} needs the labels of normal traffic under data.normal"
            )
        if "algorithm_selection" in self.studies and not data.test_files:
            raise ValueError(
                "algorithm_selection needs data.test_files, the traffic for which it recommends"
                " a classifier"
            )
        if "ccaid" in self.studies:
            check_categories(self.datasets)


def _check_no_attack_is_normal(
    datasets: Mapping[str, Sequence[str]], normal: Sequence[str]
) -> None:
    normal_keys = {label_key(label) for label in normal}
    for name, labels in datasets.items():
        for label in labels:
            if label_key(label) in normal_keys:
                raise ValueError(
                    f"datasets.{name}: {label!r} is also under data.normal;"
                    " remove it from one of the two"
                )


def load(paths: Sequence[str | Path], overrides: Mapping[str, Any] = {}) -> Config:
    """Read and validate a config. Later files override earlier ones, and `overrides` all files."""
    return read_yaml(Config, paths, overrides)


def find_files(key: str, patterns: Sequence[str]) -> list[str]:
    """Return the files that match these paths or glob patterns.

    Each file is listed once. They are sorted by their resolved paths, so the order of the patterns
    does not matter. A pattern that matches no file is an error, whose message starts with `key`.
    """
    spelling_by_file: dict[Path, str] = {}
    for pattern in patterns:
        for file in _matching_files(key, pattern):
            spelling_by_file.setdefault(file.resolve(), str(file))
    return [spelling_by_file[file] for file in sorted(spelling_by_file)]


def _matching_files(key: str, pattern: str) -> list[Path]:
    """Return the files that match one pattern, or raise an `InputError` if there are none."""
    path = Path(pattern).expanduser()
    # An existing path is taken literally, because its name may contain characters such as `[`.
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))
    files = [match for match in matches if match.is_file()]
    if files:
        return files
    if path.is_dir():
        hint = f"It is a folder; try {path / '*.csv'}"
    else:
        hint = f"Relative paths start at {Path.cwd()}"
    raise InputError(f"{key}: no file matches {pattern!r}. {hint}")


def find_file(key: str, pattern: str) -> str:
    """Return the one file that matches a path or glob pattern. Errors start with `key`."""
    files = find_files(key, [pattern])
    if len(files) > 1:
        raise InputError(f"{key} takes one file, but {pattern!r} matches {len(files)} files.")
    return files[0]
