"""Describe how to read a file, and work out the role that this gives each of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, field_serializer

from featpop.errors import InputError, quoted_list
from featpop.io.formats import BUILT_IN, Format, load_format
from featpop.io.names import by_name, find_column
from featpop.io.pieces import WHOLE, Piece
from featpop.io.reader import open_source
from featpop.io.source import Dialect, Source
from featpop.settings import ValuesByColumn


def _load_if_named(file_format: Any) -> Any:
    return load_format(file_format) if isinstance(file_format, str) else file_format


class ReadSettings(Dialect):
    """A format, together with the keys of the config's section `data` that say how to read a file.

    A detector saves the read settings that it was trained with.

    A file may lack a column that only the format names. It must have each column that is named
    here, apart from those in `drop` and the end in `time`.

    Parameters
    ----------
    format : Format or str
        The format, the name of a built-in format, or the path of a YAML file that describes one.
    label : str, optional
        The label column. With None, a file is read without regard to its labels.
    normal : list of str
        The labels of normal rows.
    normal_where : dict of str to list of str
        A row with one of these values in one of these columns gets the first label in `normal`.
        If this is empty, the format's rule applies.
    background_where : dict of str to list of str
        A row with one of these values in one of these columns is neither normal nor an attack, and
        is dropped. If this is empty, the format's rule applies.
    where : dict of str to list of str
        A row is kept only if it has one of these values in each of these columns.
    drop : list of str
        The columns to leave out, besides those that the format leaves out.
    keep : list of str
        The columns to use as features although they would be left out. The columns that give the
        groups and the start time cannot be kept.
    port : str, optional
        The column that tells a row's service. None means the format's column.
    sender : str, optional
        The column that tells who sent a row. None means the format's column.
    groups : list of str, optional
        The columns whose values make a group. None means the format's addresses, and an empty list
        means that there are no groups.
    time : list of str, optional
        The column of each row's start, and optionally that of its end. None means the format's
        columns, and an empty list means that there are no times.
    encoding, delimiter, decimal : str, optional
        How a table is written as text. Each is inferred from the file by default.

    Examples
    --------
    >>> read_settings = ReadSettings(format="table", label="kind", where={"port": ["80"]})
    >>> read_settings.format.name
    'table'
    >>> read_settings.model_dump(exclude_defaults=True)
    {'format': 'table', 'label': 'kind', 'where': {'port': ['80']}}
    """

    format: Annotated[Format, BeforeValidator(_load_if_named)]
    label: str | None = None
    normal: list[str] = []
    normal_where: ValuesByColumn = {}
    background_where: ValuesByColumn = {}
    where: ValuesByColumn = {}
    drop: list[str] = []
    keep: list[str] = []
    port: str | None = None
    sender: str | None = None
    groups: list[str] | None = None
    time: list[str] | None = None

    @field_serializer("format")
    def _serialise_format(self, file_format: Format) -> Any:
        """Save a built-in format by its name, and a user's or an altered format in full."""
        name = file_format.name
        is_built_in = name in BUILT_IN and file_format == load_format(name)
        return name if is_built_in else file_format.model_dump()

    def open(self, path: Path, piece: Piece = WHOLE) -> Source:
        """Open a raw file, or one piece of it, as a source of cells."""
        return open_source(path, self.format, self, piece)


def positions(source: Source, file_format: Format) -> dict[str, int]:
    """Return each column's position in the header, by the format's name for the column.

    Columns without a name are omitted. If several get the same name, the first one counts.
    """
    column_positions: dict[str, int] = {}
    for position, heading in enumerate(source.header):
        if heading:
            column_positions.setdefault(file_format.rename(heading), position)
    return column_positions


@dataclass(frozen=True)
class ColumnLayout:
    """The role of each column of one file. Columns go by the format's names for them."""

    at: dict[str, int]
    """Each column's position in the header."""
    features: list[str]
    label: str | None
    where: dict[str, list[str]]
    """The values by column that a row must have to be kept."""
    background_where: dict[str, list[str]]
    """The values by column that make a row background, so that it is dropped."""
    normal_where: dict[str, list[str]]
    """The values by column that make a row normal, whatever its label."""
    normal_label: str
    """The label that the rows of `normal_where` get."""
    not_negative: list[str]
    """The columns in which a negative value causes the row to be dropped."""
    port: str | None
    groups: list[str]
    """The columns whose values make a row's group."""
    time: str | None
    """The column of each row's start time."""
    dependence_only: list[str]
    """The columns that are read only to give rows their groups and times, and are not stored."""
    context: list[str]
    """The columns that are read beside the features, but never reach a model."""
    left_out: list[str]
    """The columns other than the label that the format and the read settings exclude."""

    @classmethod
    def of(
        cls, source: Source, read_settings: ReadSettings, features: Sequence[str] = ()
    ) -> "ColumnLayout":
        """Work out the roles of a file's columns. Raise an `InputError` if it lacks a needed one.

        Pass `features` to read the features of a detector. By default, every column is a feature
        unless it is the label or is left out.
        """
        file_format = read_settings.format
        finder = _ColumnFinder(source, read_settings)
        label = finder.label()
        normal_where = finder.normal_where(label)
        background_where = finder.background_where()
        port = finder.configured_or_default("port", read_settings.port, file_format.port)
        sender = finder.configured_or_default("sender", read_settings.sender, file_format.sender)
        groups = finder.groups()
        time = finder.start_time()

        dependence = list(dict.fromkeys([*groups, time] if time else groups))
        excluded = finder.excluded(dependence, conditions=[*normal_where, *background_where])
        left_out = [name for name in finder.positions if name in excluded and name != label]
        useful_context = dependence if features else [port, sender, *dependence]
        context = [name for name in left_out if name in useful_context and name not in features]

        column_positions = finder.positions | finder.detector_positions(features)
        where = finder.conditions("where", read_settings.where, default={})
        checked_columns = features or finder.positions
        features = features or by_name(column_positions.keys() - {label, *left_out})
        if not features:
            raise InputError(
                f"{source.path} has no column left to use as a feature. Remove one from data.drop,"
                " or name one under data.keep."
            )
        normal_labels = read_settings.normal if read_settings.normal_where else file_format.normal
        return cls(
            at=column_positions,
            features=list(features),
            label=label,
            where=where,
            background_where=background_where,
            normal_where=normal_where,
            normal_label=normal_labels[0] if normal_labels else "normal",
            not_negative=[name for name in file_format.not_negative if name in checked_columns],
            port=port,
            groups=groups,
            time=time,
            dependence_only=[name for name in dependence if name not in (port, sender, label)],
            context=context,
            left_out=left_out,
        )

    def find(self, name: str, file_format: Format) -> str | None:
        """Return the column of this name in any spelling, or None if the file has none."""
        return find_column(file_format.rename(name), self.at)


class _ColumnFinder:
    """Finds the columns of one file that the read settings or their format name.

    Each method returns columns by the names that they have in `positions`.
    """

    def __init__(self, source: Source, read_settings: ReadSettings) -> None:
        self._source = source
        self._settings = read_settings
        self._format = read_settings.format
        self.positions = positions(source, self._format)
        # The format's rules about labels apply unless the config takes another column as the label.
        self._has_usual_label = self._format.rename(read_settings.label or "") in self._format.label

    def find(self, name: str | None) -> str | None:
        """Return the column of this name in any spelling, or None if the file has none."""
        return find_column(self._format.rename(name or ""), self.positions)

    def require(self, config_key: str, name: str, alternatives: Sequence[str] = ()) -> str:
        """Return the column of this name or of an alternative, or else raise an `InputError`."""
        for candidate in (name, *alternatives):
            if column := self.find(candidate):
                return column
        # The label is usually among the last columns, so those are listed first.
        choices = quoted_list(filter(None, reversed(self._source.header)), 12)
        raise InputError(
            f"{self._source.path} has no {config_key} column {name!r}; set data.{config_key} to one"
            f" of {choices}."
        )

    def configured_or_default(
        self, config_key: str, configured: str | None, default: str | None
    ) -> str | None:
        """Return the configured column, which must exist, or else the default if it exists."""
        return self.require(config_key, configured) if configured else self.find(default)

    def conditions(
        self, config_key: str, configured: ValuesByColumn, default: ValuesByColumn
    ) -> ValuesByColumn:
        """Return the configured values by column, or else the defaults whose columns exist."""
        if configured:
            return {self.require(config_key, name): values for name, values in configured.items()}
        return {column: values for name, values in default.items() if (column := self.find(name))}

    def label(self) -> str | None:
        """Return the label column. Any of the format's label columns can stand in for another."""
        if not self._settings.label:
            return None
        alternatives = self._format.label if self._has_usual_label else []
        return self.require("label", self._settings.label, alternatives)

    def normal_where(self, label: str | None) -> ValuesByColumn:
        """Return the values by column that make a row normal."""
        default = self._format.normal_where if self._has_usual_label else {}
        conditions = self.conditions("normal_where", self._settings.normal_where, default)
        if label and not self._settings.normal_where:
            # If the format's rule is about the label column itself, the labels need no help.
            conditions.pop(label, None)
        return conditions

    def background_where(self) -> ValuesByColumn:
        """Return the values by column that make a row neither normal nor an attack."""
        default = self._format.background_where if self._has_usual_label else {}
        return self.conditions("background_where", self._settings.background_where, default)

    def groups(self) -> list[str]:
        """Return the columns whose values make a row's group."""
        if self._settings.groups is None:
            return [column for column in map(self.find, self._format.addresses) if column]
        return [self.require("groups", name) for name in self._settings.groups]

    def start_time(self) -> str | None:
        """Return the column of each row's start time, if there is one."""
        if self._settings.time is None:
            return self.find(self._format.time[0]) if self._format.time else None
        return self.require("time", self._settings.time[0]) if self._settings.time else None

    def excluded(self, dependence: Sequence[str], conditions: Sequence[str]) -> set[str]:
        """Return the columns that are not to be features.

        `dependence` are the columns of the groups and times, and `conditions` those that decide a
        row's class. Both are excluded, and `data.keep` can bring back only the latter.
        """
        names = [
            *dependence,
            *(self._settings.time or ()),
            *self._settings.drop,
            *self._format.drop,
            *self._format.leaks,
            *self._format.addresses,
            *self._format.time,
            *self._format.label,
        ]
        excluded = {column for column in map(self.find, names) if column}
        excluded.update(conditions)
        if self._format.only_features:
            excluded.update(self.positions.keys() - self._format.features)
        kept = {self.require("keep", name) for name in self._settings.keep}
        return excluded - (kept - set(dependence))

    def detector_positions(self, features: Sequence[str]) -> dict[str, int]:
        """Return the positions of a detector's features, by the detector's names for them."""
        absent = [name for name in features if not self.find(name)]
        if absent:
            raise InputError(
                f"{self._source.path} lacks columns that the detector needs: {quoted_list(absent)}."
                f" It was trained on the format {self._format.name}."
            )
        return {name: self.positions[str(self.find(name))] for name in features}
