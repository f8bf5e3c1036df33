"""The config: the one source of its defaults, its validation and its JSON schema."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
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
from featpop.settings import LIST, Names, Section, ValuesByColumn, one_of, zone
from featpop.studies.algorithm_selection.settings import AlgorithmSelection
from featpop.studies.ccaid.settings import Ccaid, check_categories
from featpop.studies.popularity.settings import Popularity
from featpop.studies.sampling.settings import Sampling
from featpop.studies.transfer.settings import Transfer
from featpop.studies.uiad.settings import Uiad
from featpop.yamlfile import read_yaml

STUDIES = ("popularity", "sampling", "ccaid", "uiad", "algorithm_selection", "transfer")
ON_DATASETS = {"popularity", "sampling", "ccaid"}
"""To the other studies, every label that is not normal is an attack."""


class Data(Dialect):
    format: str = "cic-ids2018"
    """A built-in format, or the path of a YAML file that describes one."""
    source: Annotated[str, one_of(("demo", "official"))] | None = None
    """Instead of `files`: synthetic flows, or the official CSE-CIC-IDS2018 files."""
    mirror: str | None = None
    """Where to download the official files from, instead of their own address."""
    files: Names = []
    """Paths or glob patterns, from the working directory."""
    test_files: Names = []
    """Held-out traffic, which reaches no selection or training."""
    label: str | None = None
    """The label column. Unset: the format's."""
    normal: Names | None = None
    """The labels of normal traffic. Unset: the format's. Empty: each dataset against the rest."""
    normal_where: ValuesByColumn = {}
    """Rows with one of these values take the first normal label. Unset: the format's."""
    background_where: ValuesByColumn = {}
    """Rows with one of these values are neither normal nor attacks. Unset: the format's."""
    port: str | None = None
    """The column that tells a row's service, for the audit. Unset: the format's, if it has one."""
    groups: Names | None = None
    """Rows that share these columns' values are not independent. Unset: the format's addresses."""
    time: Annotated[Names, Field(max_length=2)] | None = None
    """The column of each row's time, or those of its start and end. Unset: the format's."""
    drop: Names = []
    """Columns to leave out, besides the format's."""
    keep: Names = []
    """Columns that the format leaves out, to be features all the same."""
    where: ValuesByColumn = {}
    """Keep only the rows that have one of these values in each of these columns."""
    size: str | None = None
    """The feature that tells how many bytes were sent, for UIAD. Unset: the format's, if any."""
    sender: str | None = None
    """The column that tells who sent them. Unset: the format's, if it has one."""
    truth: str | None = None
    """For `pcap`: the list of attacks that labels the packets."""
    incidents: str | None = None
    """In place of a label column: a CSV file of start, end, label and source, destination, port."""
    timezone: Annotated[str, AfterValidator(zone)] | None = None
    """Of the times that name no zone, for `incidents`. For `truth`, unset: America/New_York."""

    @cached_property
    def file_format(self) -> Format:
        return load_format(self.format)

    @field_validator("format")
    @classmethod
    def _known_format(cls, name: str) -> str:
        load_format(name)
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.files) == bool(self.source):
            raise ValueError("give either `files` or `source`")
        if self.source and self.format != "cic-ids2018":
            raise ValueError(f"source {self.source!r} has the format cic-ids2018")
        form = self.file_format
        if self.truth and (self.incidents or form.container != "capture"):
            raise ValueError("`truth` is for the format pcap, in place of `incidents`")
        if form.container == "capture" and not (self.truth or self.incidents):
            raise ValueError("the format pcap needs `truth` or `incidents`, a list of attacks")
        if self.incidents:
            if self.label not in (None, "incident") or self.normal_where:
                raise ValueError(
                    "`incidents` give the labels; leave out `label` and `normal_where`"
                )
            self.label = "incident"
            self.normal = self.normal and list(dict.fromkeys(["normal", *self.normal]))
            self.normal = ["normal"] if self.normal is None else self.normal
        self.label = self.label or next(iter(form.label), None)
        if self.normal is None and form.normal:
            self.normal = list(form.normal)
        for key in ("label", "normal"):
            if getattr(self, key) is None:
                raise ValueError(
                    f"format {self.format!r} needs `{key}` or `incidents`; `featpop init` helps"
                )
        if self.normal_where and not self.normal:
            raise ValueError("`normal_where` needs a label under `normal` to give its rows")
        return self

    def without_identifiers(self) -> None:
        """A model that sees a packet's addresses learns the attacker, and not the attack."""
        self.drop = list(dict.fromkeys([*self.drop, *self.file_format.identifiers]))
        if self.groups is None and "ip_source" in self.file_format.identifiers:
            self.groups = ["ip_source", "ip_destination"]

    def read_settings(self) -> dict[str, Any]:
        """The keys of a `ReadSettings`. A user's format goes along whole, since its file may change."""
        others = {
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
        form = self.format if self.format in BUILT_IN else self.file_format.model_dump()
        return self.model_dump(exclude=others) | {"format": form}


class Network(Data):
    datasets: dict[str, Annotated[Names, Field(min_length=1)]] = {}
    """Each attack's labels. Unset: each label that is not normal is an attack."""

    @model_validator(mode="after")
    def _one_capture(self) -> Self:
        if self.source or self.test_files:
            raise ValueError("a network takes `files` alone, and no `source` or `test_files`")
        if not self.normal:
            raise ValueError("a network needs the labels of its normal traffic under `normal`")
        _check_labels(self.datasets, self.normal)
        self.without_identifiers()
        return self


class Evaluation(Section):
    folds: int = Field(default=5, ge=2, le=100)
    repeats: int = Field(default=10, ge=1, le=100)
    repeats_per_job: PositiveInt | None = None
    """The repeats in one evaluation job. Unset: all, but fewer for slow ones of `popularity`."""
    max_rows: int = Field(default=5000, ge=10)
    """The most rows of each class in a 1:1 undersample."""

    def batches(self, unless_set: int | None = None) -> list[list[int]]:
        """The repeats of each job: `repeats_per_job`, or else so many, or else all."""
        repeats, size = range(self.repeats), self.repeats_per_job or unless_set or self.repeats
        return [list(repeats[first : first + size]) for first in repeats[::size]]


class Config(Section):
    name: str
    """Results go to results/<name>/."""
    seed: NonNegativeInt = 0
    studies: Annotated[list[Annotated[str, one_of(STUDIES)]], LIST, Field(min_length=1)] = [
        "popularity"
    ]
    data: Data | None = None
    networks: dict[str, Network] = {}
    """For the study `transfer`, in place of `data`: two or more captures, by their names."""
    datasets: dict[str, Annotated[Names, Field(min_length=1)]] = {}
    """Each dataset's attack labels. Unset: the format's."""
    evaluation: Evaluation = Evaluation()
    popularity: Popularity = Popularity()
    sampling: Sampling = Sampling()
    ccaid: Ccaid = Ccaid()
    uiad: Uiad = Uiad()
    algorithm_selection: AlgorithmSelection = AlgorithmSelection()
    transfer: Transfer = Transfer()

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        name = normalize("NFC", name)
        if not name[:1].isalnum() or not all(c.isalnum() or c in " ._+-" for c in name):
            raise ValueError("use letters, digits, spaces and . _ + -, from a letter or digit on")
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = self.model_fields_set
        if self.networks or ("transfer" in self.studies):
            return self._across_networks()
        if not self.data:
            raise ValueError("give `data`, or `networks`; `featpop init` writes either")
        if "studies" not in given and (idle := [name for name in STUDIES[1:] if name in given]):
            raise ValueError(
                f"{idle[0]} has settings, but would not run. Add `studies: [{idle[0]}]`"
            )
        if "uiad" not in self.studies:
            self.data.without_identifiers()
        elif self.data.file_format.identifiers and len(self.studies) > 1:
            raise ValueError(
                "on packets, uiad needs a config of its own: it alone takes addresses as features"
            )
        if not self.data.incidents:
            self.datasets = self.datasets or dict(self.data.file_format.datasets)
        if not self.datasets and ON_DATASETS & set(self.studies):
            raise ValueError(
                f"format {self.data.format!r} needs `datasets`; `featpop init` writes them"
            )
        _check_labels(self.datasets, normal := self.data.normal or [])
        if not normal and (needy := sorted(set(self.studies) - {"popularity", "sampling"})):
            raise ValueError(f"{needy[0]} needs the labels of normal traffic under data.normal")
        if "algorithm_selection" in self.studies and not self.data.test_files:
            raise ValueError("algorithm_selection needs data.test_files, which are its target")
        if "ccaid" in self.studies:
            check_categories(self.datasets)
        if "popularity" in self.studies:
            self.popularity = self.popularity.resolved(len(self.datasets))
        return self

    def components(self) -> Iterator[tuple[str, Component]]:
        """Each ranker and classifier of the studies that run, after its kind."""
        kinds = {"rankers": "ranker", "baselines": "ranker", "classifiers": "classifier"}
        for study, (key, kind) in product(self.studies, kinds.items()):
            yield from (
                (kind, Component.of(name)) for name in getattr(getattr(self, study), key, ())
            )

    def _across_networks(self) -> Self:
        others = self.model_fields_set & {"studies"} and set(self.studies) - {"transfer"}
        if self.data or self.datasets or others:
            raise ValueError(
                "the study transfer runs alone, on `networks`: leave out other studies, and move"
                " `data` and `datasets` into each network"
            )
        if len(self.networks) < 2:
            raise ValueError("the study transfer needs two or more `networks`")
        self.studies = ["transfer"]
        return self


def _check_labels(datasets: Mapping[str, Sequence[str]], normal: Sequence[str]) -> None:
    for name, labels in datasets.items():
        if both := [label for label in labels if label_key(label) in map(label_key, normal)]:
            raise ValueError(f"datasets.{name}: {both[0]!r} is also under data.normal")


def load(paths: Sequence[str | Path], overrides: Mapping[str, Any] = {}) -> Config:
    return read_yaml(Config, paths, overrides)


def find_files(key: str, patterns: Sequence[str]) -> list[str]:
    """Expand patterns. Each file comes once, and in an order that the patterns' does not change."""
    found: dict[Path, str] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))
        files = [match for match in matches if match.is_file()]
        if not files:
            cure = (
                f"It is a folder; try {path / '*.csv'}"
                if path.is_dir()
                else f"Relative paths start at {Path.cwd()}"
            )
            raise InputError(f"{key}: no file matches {pattern!r}. {cure}")
        for file in files:
            found.setdefault(file.resolve(), str(file))
    return [found[path] for path in sorted(found)]


def find_file(key: str, pattern: str) -> str:
    files = find_files(key, [pattern])
    if len(files) > 1:
        raise InputError(f"{key} takes one file, and {pattern!r} matches {len(files)}.")
    return files[0]
