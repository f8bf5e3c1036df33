"""Input formats. Each is a YAML file: one in this folder, or one that a user names by its path."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveFloat

from featpop.errors import InputError, did_you_mean
from featpop.io.names import letters
from featpop.settings import Names, Section, ValuesByColumn
from featpop.yamlfile import read_mapping, read_yaml

FOLDER = Path(__file__).parent
BUILT_IN = sorted(path.stem for path in FOLDER.glob("[a-z]*.yaml"))
"""A file whose name starts with an underscore only holds what several formats share."""


TRAITS = (
    r"(?i).*(ttl(?!.*answer)|hop.?limit|init.*win|win.?(tcp|max|size)|tcp.?win|ecn).*"
    r"|[sd](rc|st)?win|ether_.*_(high|low)"
)
"""Times to live, TCP windows, ECN and MAC addresses, as they are usually named."""


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


class Release(Section):
    """Files in which some columns hold something other than the format's `features` say."""

    signatures: list[Names]
    features: dict[str, str]
    traits: Names | None = None


class Format(Section):
    """What a publisher's files hold. docs/formats.md describes each key."""

    name: str
    extends: str | None = None
    """A built-in format whose keys hold unless this one sets them. Mappings are merged."""
    container: Literal["xml", "capture", "flows"] | None = None
    """What its files are, if they are no tables. With `flows`, a capture is made into flows."""
    sensor: Literal["suricata", "nfdump"] | None = None
    """The program whose other events, footers or JSON arrays its files have."""
    signatures: list[Names] = []
    """`init` takes a file for this format if its header has all the names of one of these."""
    headless: Names = []
    """The columns, in order, of a file without a header. It may lack the last two."""
    default_fields: Names = []
    """The columns of a Zeek log, for a pipe that starts below the line that names them."""
    aliases: dict[str, Names] = {}
    """Other spellings of a column. Letter case, spaces and punctuation never matter."""

    features: dict[str, str] = {}
    """The meaning of each."""
    quantities: dict[str, tuple[str, PositiveFloat]] = {}
    """For features that other formats have too: a name for what each measures, and its unit."""
    releases: dict[str, Release] = {}
    only_features: bool = False
    """Columns that `features` does not list are left out."""
    drop: Names = []
    leaks: dict[str, str] = {}
    """Columns that are left out because they give the label away, each with the reason."""
    identifiers: Names = []
    """Columns that only the study `uiad` takes as features."""
    drop_constant: bool = True
    case_sensitive: Names = []
    """Text columns in which `S` and `s` are two categories."""
    numeric: bool = False
    """Every feature is a number, and a row with a missing or infinite one is dropped."""
    not_negative: Names = []
    """A row with a negative value in one of these is dropped."""

    addresses: Names = Field(default=[], max_length=2)
    """The source and the destination, whose pairs are the groups. Like `time`, no features."""
    time: Names = Field(default=[], max_length=2)
    """The start, and the end if there is one."""
    workday_clock: bool = False
    """Its times have the day first and a 12-hour clock without AM or PM, from 8 AM on."""
    traits: list[Annotated[str, AfterValidator(_pattern)]] = [TRAITS]
    """Patterns for the names of features that describe a machine, and not what it does."""
    port: str | None = None
    """The column that tells a row's service. It is a feature unless `drop` lists it."""
    source_port: str | None = None
    """An incident's port may be this one too, as it is in a reply."""
    size: str | None = None
    """The feature that tells how many bytes were sent."""
    sender: str | None = None
    """The column that tells who sent them."""

    label: Names = []
    """The label column: the first of these that a file has."""
    relabel: dict[Annotated[str, AfterValidator(_pattern)], str] = {}
    """The first pattern that matches a whole label, in any letter case, replaces it."""
    normal: Names = []
    normal_where: ValuesByColumn = {}
    """Rows with one of these values take the first normal label, whatever their own."""
    background_where: ValuesByColumn = {}
    """Rows with one of these values are neither normal nor attacks, and are dropped."""
    normal_suffix: str | None = None
    """A label that ends so counts as normal, unless a dataset names it."""
    datasets: dict[str, Names] = {}
    optional_labels: bool = False
    """Whether a file need not have every label of `datasets`."""

    @cached_property
    def _names(self) -> dict[str, str]:
        roles = (
            *self.headless,
            *self.features,
            *self.drop,
            *self.leaks,
            *self.addresses,
            *self.time,
        )
        names = {letters(name): name for name in (*roles, *self.label, *self.aliases)}
        return names | {letters(a): name for name, also in self.aliases.items() for a in also}

    def knows(self, header: str) -> bool:
        return self.rename(header) in self._names.values()

    def rename(self, header: str) -> str:
        """The format's name for a column. Any other column keeps its name."""
        # CIC-IDS2017 has one column twice, and readers number the second.
        return self._names.get(letters(re.sub(r"(\.\d+)+$", "", header)), header)

    def relabelled(self, label: str) -> str:
        for pattern, replacement in self.relabel.items():
            if match := re.fullmatch(pattern, label, re.IGNORECASE):
                return match.expand(replacement)
        return label

    def meanings(self, header: Sequence[str]) -> dict[str, str]:
        """What the features hold in a file with this header."""
        meanings = dict(self.features)
        for release in self.releases.values():
            if matched(release.signatures, header):
                meanings |= release.features
        return meanings

    def is_trait(self, feature: str, header: Sequence[str]) -> bool:
        releases = (r for r in self.releases.values() if r.traits and matched(r.signatures, header))
        return any(re.fullmatch(trait, feature) for trait in next(releases, self).traits or ())


def matched(signatures: Sequence[Sequence[str]], header: Sequence[str]) -> int:
    """The length of the longest signature whose names are all in the header, or 0."""
    names = set(map(letters, header))
    return max((len(s) for s in signatures if names.issuperset(map(letters, s))), default=0)


def load_format(name: str) -> Format:
    """A built-in format by its name, or the format in a YAML file."""
    if name in BUILT_IN:
        return _built_in(name)
    if not name.lower().endswith((".yaml", ".yml")):
        raise InputError(f"unknown format {name!r}; {did_you_mean(name, BUILT_IN)}")
    return _read(Path(name).expanduser(), name)


@cache
def _built_in(name: str) -> Format:
    return _read(FOLDER / f"{name}.yaml", name)


def _read(path: Path, name: str) -> Format:
    layers = [path]
    keys: dict[str, Any] = read_mapping(path)
    while base := keys.get("extends"):
        layers.insert(0, FOLDER / f"{base}.yaml")
        if not layers[0].is_file():
            raise InputError(f"{path}: extends: {did_you_mean(str(base), BUILT_IN)}")
        keys = read_mapping(layers[0])
    return read_yaml(Format, layers, {"name": name})
