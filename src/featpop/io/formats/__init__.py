"""Load the descriptions of input files.

Each format is a YAML file: one in this folder, or one that a user names by its path.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat

from featpop.errors import InputError, did_you_mean
from featpop.io.names import letters
from featpop.settings import Names, Section, ValuesByColumn
from featpop.yamlfile import read_mapping, read_yaml

FOLDER = Path(__file__).parent
BUILT_IN = sorted(path.stem for path in FOLDER.glob("[a-z]*.yaml"))
"""The names of the built-in formats.

A file whose name starts with an underscore is not among them. It holds what several formats share.
"""

USUAL_TRAITS = (
    r"(?i).*(ttl(?!.*answer)|hop.?limit|init.*win|win.?(tcp|max|size)|tcp.?win|ecn).*"
    r"|[sd](rc|st)?win|[sd]hops|tcpopt|ether_.*_(high|low)"
)
"""Matches the usual names of machine traits.

These are times to live, hop counts, TCP windows and options, ECN and MAC addresses.
"""


def _check_pattern(text: str) -> str:
    """Return the text unchanged if it is a valid regular expression."""
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


_Pattern = Annotated[str, AfterValidator(_check_pattern)]


class Release(Section):
    """A release of a data set in which some columns mean something else than its format says."""

    signatures: list[Names]
    """A file belongs to this release if its header has all the names in one of these lists."""
    features: dict[str, str]
    """The meaning of each feature that differs in this release."""
    traits: Names | None = None
    """Patterns for the machine traits of this release, if they differ from the format's."""


class Damage(Section):
    """A fault that a feature has in some files, and that its largest value gives away."""

    largest: tuple[float, float]
    """A file has the fault if the feature's largest value lies within these bounds."""
    meaning: str
    """What the feature holds in such a file."""


class Format(Section):
    """A description of one kind of input file: its label, its addresses and times, its features.

    Use `load_format` to get one. `docs/formats.md` explains how to write a format as a YAML file.

    Parameters
    ----------
    name : str
        The name of a built-in format, or the path of the YAML file.
    extends : str, optional
        A built-in format whose keys hold unless this one sets them. Mappings are merged.
    container : {"xml", "capture", "flows"}, optional
        What the files are, if they are not tables. With `flows`, a capture is made into flows.
    sensor : {"suricata", "nfdump"}, optional
        The program that wrote the files. Its other events, footers and JSON arrays are understood.
    export_command : str, optional
        The command that prints the files with full times and with ports as numbers. An error
        recommends it if incidents cannot label a file for lack of those.
    signatures : list of list of str
        `featpop init` recognises the format by a header that has all the names in one such list.
    headless : list of str
        The columns, in order, of a file without a header. The file may lack the last two.
    default_fields : list of str
        The columns of a Zeek log, for a pipe that starts below the line that names them.
    aliases : dict of str to list of str
        For a column, its other names. Letter case, spaces and punctuation never matter.
    features : dict of str to str
        The meaning of each feature.
    quantities : dict of str to (str, float)
        For a feature that other formats have too, a name for what it measures, and its unit.
    releases : dict of str to Release
        The releases of the data set in which some columns have another meaning.
    damaged : dict of str to Damage
        For a feature that is damaged in some files, how to tell. It then matches no other feature.
    zero_if_unset : list of str
        Numeric columns in which a cell without a value stands for 0.
    only_features : bool, default=False
        Whether to leave out the columns that `features` does not list.
    drop : list of str
        Columns that are not features.
    leaks : dict of str to str
        Columns that are left out because they give the label away, each with the reason.
    identifiers : list of str
        Columns that only the study `uiad` takes as features.
    drop_constant : bool, default=True
        Whether to leave out constant columns.
    case_sensitive : list of str
        Text columns in which `S` and `s` are two categories.
    numeric : bool, default=False
        Whether every feature is a number. If so, a row with a missing or infinite one is dropped.
    not_negative : list of str
        Columns in which a negative value drops the row.
    addresses : list of str
        The columns of the source and the destination, whose pairs are the groups. They are not
        features.
    time : list of str
        The column of the start and, if there is one, that of the end. They are not features.
    workday_clock : bool, default=False
        Whether times have the day first and a 12-hour clock without AM or PM that starts at 8 AM.
    traits : list of str, default=[USUAL_TRAITS]
        Patterns for the whole names of the features that are machine traits.
    port : str, optional
        The column that tells a row's service. It is a feature unless `drop` lists it.
    source_port : str, optional
        The column of the other port. An incident's port may match it too, as it does in a reply.
    size : str, optional
        The feature that tells how many bytes were sent.
    sender : str, optional
        The column that tells who sent those bytes.
    label : list of str
        The possible label columns. The first that a file has is used.
    relabel : dict of str to str
        Patterns for labels, each with its replacement. See `relabelled`.
    normal : list of str
        The labels of normal rows.
    normal_where : dict of str to list of str
        For a column, the values that give a row the first normal label, whatever label it has.
    background_where : dict of str to list of str
        For a column, the values that drop a row because it is neither normal nor an attack.
    normal_suffix : str, optional
        A label with this ending counts as normal, unless a dataset names it.
    datasets : dict of str to list of str
        For each dataset, its attack labels.
    optional_labels : bool, default=False
        Whether the files may lack some of the labels in `datasets`.

    Examples
    --------
    >>> cic = load_format("cic-ids2018")
    >>> cic.label, cic.normal
    (['Label'], ['Benign'])
    >>> cic.rename("Flow Byts/s")
    'Flow_Bytes_s'
    """

    name: str
    extends: str | None = None
    container: Literal["xml", "capture", "flows"] | None = None
    sensor: Literal["suricata", "nfdump"] | None = None
    export_command: str | None = None
    signatures: list[Names] = []
    headless: Names = []
    default_fields: Names = []
    aliases: dict[str, Names] = {}

    features: dict[str, str] = {}
    quantities: dict[str, tuple[str, PositiveFloat]] = {}
    releases: dict[str, Release] = {}
    damaged: dict[str, Damage] = {}
    zero_if_unset: Names = []
    only_features: bool = False
    drop: Names = []
    leaks: dict[str, str] = {}
    identifiers: Names = []
    drop_constant: bool = True
    case_sensitive: Names = []
    numeric: bool = False
    not_negative: Names = []

    addresses: Names = Field(default=[], max_length=2)
    time: Names = Field(default=[], max_length=2)
    workday_clock: bool = False
    traits: list[_Pattern] = [USUAL_TRAITS]
    port: str | None = None
    source_port: str | None = None
    size: str | None = None
    sender: str | None = None

    label: Names = []
    relabel: dict[_Pattern, str] = {}
    normal: Names = []
    normal_where: ValuesByColumn = {}
    background_where: ValuesByColumn = {}
    normal_suffix: str | None = None
    datasets: dict[str, Names] = {}
    optional_labels: bool = False

    @cached_property
    def _names_by_key(self) -> dict[str, str]:
        """Map the `letters` of every known name or alias to the format's name for that column."""
        columns = (
            *self.headless,
            *self.features,
            *self.zero_if_unset,
            *self.drop,
            *self.leaks,
            *self.addresses,
            *self.time,
            *self.label,
            *self.aliases,
        )
        names = {letters(name): name for name in columns}
        for name, aliases in self.aliases.items():
            for alias in aliases:
                names[letters(alias)] = name
        return names

    def knows(self, heading: str) -> bool:
        """Return whether the format knows a column, under any of its names.

        Parameters
        ----------
        heading : str
            The column's name in a file.

        Returns
        -------
        bool
            True if `rename` finds the column among those that the format names.
        """
        return self.rename(heading) in self._names_by_key.values()

    def rename(self, heading: str) -> str:
        """Return the format's name for a column.

        Parameters
        ----------
        heading : str
            The column's name in a file or a config. Letter case, spaces and punctuation are
            ignored, and so is a suffix like `.1`.

        Returns
        -------
        str
            The format's name, or the heading itself if the format does not know the column.
        """
        # CIC-IDS2017 has one column twice, and readers add a number to the second.
        unnumbered = re.sub(r"(\.\d+)+$", "", heading)
        return self._names_by_key.get(letters(unnumbered), heading)

    def relabelled(self, label: str) -> str:
        """Return a label as the patterns in `relabel` rewrite it.

        Parameters
        ----------
        label : str
            A label from a file.

        Returns
        -------
        str
            The replacement for the first pattern that matches the whole label in any letter case,
            or the label itself if none matches.

        Examples
        --------
        >>> load_format("ctu-13").relabelled("flow=From-Botnet-V42-UDP-DNS")
        'Botnet'
        """
        for pattern, replacement in self.relabel.items():
            if match := re.fullmatch(pattern, label, re.IGNORECASE):
                return match.expand(replacement)
        return label

    def meanings(
        self, header: Sequence[str], largest: Mapping[str, float] | None = None
    ) -> dict[str, str]:
        """Return what each feature means in a file with this header.

        Parameters
        ----------
        header : sequence of str
            The file's column names, which identify its release.
        largest : mapping of str to float, optional
            The largest value of each numeric feature in the file, which shows if it is `damaged`.

        Returns
        -------
        dict of str to str
            The meaning of each of the format's features, whether or not the file has it.
        """
        meanings = dict(self.features)
        for release in self.releases.values():
            if matched(release.signatures, header):
                meanings |= release.features
        for name, damage in self.damaged.items():
            lower_bound, upper_bound = damage.largest
            if largest and name in largest and lower_bound <= largest[name] <= upper_bound:
                meanings[name] = damage.meaning
        return meanings

    def is_trait(self, feature: str, header: Sequence[str]) -> bool:
        """Return whether a feature is a machine trait in a file with this header.

        Parameters
        ----------
        feature : str
            The format's name for the feature.
        header : sequence of str
            The file's column names, which identify its release.

        Returns
        -------
        bool
            True if the name matches the `traits` of the file's release, or else of the format.
        """
        patterns = self.traits
        for release in self.releases.values():
            if release.traits and matched(release.signatures, header):
                patterns = release.traits
                break
        return any(re.fullmatch(pattern, feature) for pattern in patterns)


def matched(signatures: Sequence[Sequence[str]], header: Sequence[str]) -> int:
    """Return the length of the longest signature whose names are all in the header, or else 0."""
    header_keys = set(map(letters, header))
    lengths = [len(names) for names in signatures if header_keys.issuperset(map(letters, names))]
    return max(lengths, default=0)


def load_format(name: str) -> Format:
    """Return the built-in format of this name, or the format in the YAML file at this path."""
    if name in BUILT_IN:
        return _built_in_format(name)
    if not name.lower().endswith((".yaml", ".yml")):
        raise InputError(f"unknown format {name!r}; {did_you_mean(name, BUILT_IN)}")
    return _read_format(Path(name).expanduser(), name)


@cache
def _built_in_format(name: str) -> Format:
    return _read_format(FOLDER / f"{name}.yaml", name)


def _read_format(path: Path, name: str) -> Format:
    """Read a format's YAML file on top of the chain of formats that it extends."""
    layers = [path]
    while base := read_mapping(layers[0]).get("extends"):
        base_path = FOLDER / f"{base}.yaml"
        if not base_path.is_file():
            raise InputError(
                f"{path}: extends: unknown format {base!r}; {did_you_mean(str(base), BUILT_IN)}"
            )
        layers.insert(0, base_path)
    return read_yaml(Format, layers, {"name": name})
