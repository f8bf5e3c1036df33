"""How to read a file, and the role that this gives each of its columns."""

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


class ReadSettings(Dialect):
    """A format, with what the config's section `data` adds to it. A detector keeps its own.

    A file may lack a column that only the format names, but none that is named here.
    """

    format: Annotated[
        Format, BeforeValidator(lambda own: load_format(own) if isinstance(own, str) else own)
    ]
    label: str | None = None
    """None to read a file without regard to its labels."""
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
    """For `groups` and `time`, None means the format's own columns."""

    @field_serializer("format")
    def _by_name_if_built_in(self, form: Format) -> Any:
        return form.name if form.name in BUILT_IN else form.model_dump()

    def open(self, path: Path, piece: Piece = WHOLE) -> Source:
        return open_source(path, self.format, self, piece)


def positions(source: Source, form: Format) -> dict[str, int]:
    """Each column's place, by the format's name for it."""
    at: dict[str, int] = {}
    for index, header in enumerate(source.header):
        if header:
            at.setdefault(form.rename(header), index)
    return at


@dataclass(frozen=True)
class ColumnLayout:
    """The role of each column of one file."""

    at: dict[str, int]
    features: list[str]
    label: str | None
    where: dict[str, list[str]]
    background_where: dict[str, list[str]]
    normal_where: dict[str, list[str]]
    normal_label: str
    """What the rows of `normal_where` are called."""
    not_negative: list[str]
    port: str | None
    groups: list[str]
    time: str | None
    for_dependence: list[str]
    """The context that is read only to give rows their groups and times."""
    context: list[str]
    """Stored beside the features, and never fed to a model."""
    left_out: list[str]

    @classmethod
    def of(
        cls, source: Source, read_settings: ReadSettings, features: Sequence[str] = ()
    ) -> "ColumnLayout":
        """`features` are a detector's. Without them, each column that has no other role is one."""
        form, at = read_settings.format, positions(source, read_settings.format)

        def optional(name: str | None) -> str | None:
            return find_column(form.rename(name or ""), at)

        def required(key: str, name: str, *otherwise: str) -> str:
            if found := next(filter(None, map(optional, (name, *otherwise))), None):
                return found
            raise InputError(
                f"{source.path} has no {key} column {name!r}; set data.{key} to one of "
                f"{quoted_list(filter(None, reversed(source.header)), 12)}."
            )

        def conditions(key: str, of_format: ValuesByColumn) -> ValuesByColumn:
            given = {required(key, name): own for name, own in getattr(read_settings, key).items()}
            return given or {str(optional(n)): own for n, own in of_format.items() if optional(n)}

        # The format's rules for labels hold unless the config takes another column as the label.
        usual = form.rename(read_settings.label or "") in form.label
        label = read_settings.label and required("label", read_settings.label, *form.label * usual)
        normal_where = conditions("normal_where", form.normal_where if usual else {})
        if not read_settings.normal_where:
            normal_where.pop(label or "", None)  # that column speaks for itself
        background_where = conditions("background_where", form.background_where if usual else {})
        port = required("port", read_settings.port) if read_settings.port else optional(form.port)
        sender = (
            required("sender", read_settings.sender)
            if read_settings.sender
            else optional(form.sender)
        )

        addresses = [name for name in map(optional, form.addresses) if name]
        groups = (
            addresses
            if read_settings.groups is None
            else [required("groups", n) for n in read_settings.groups]
        )
        times = (
            map(optional, form.time[:1])
            if read_settings.time is None
            else (required("time", n) for n in read_settings.time)
        )
        time = next(iter(times), None)
        dependence = list(dict.fromkeys([*groups, *filter(None, [time])]))

        never = (
            *dependence,
            *(read_settings.time or ()),
            *form.drop,
            *form.leaks,
            *form.addresses,
            *form.time,
            *form.label,
            *read_settings.drop,
        )
        dropped = {*map(optional, never), *normal_where, *background_where}
        dropped |= set(at) - set(form.features) if form.only_features else set()
        dropped -= {required("keep", name) for name in read_settings.keep} - {*dependence}
        left_out = [name for name in at if name in dropped and name != label]
        wanted = dependence if features else (port, sender, *dependence)
        context = [name for name in left_out if name in wanted and name not in features]
        if absent := [name for name in features if not optional(name)]:
            raise InputError(
                f"{source.path} lacks columns that the detector needs: {quoted_list(absent)}. It was"
                f" trained on the format {form.name}."
            )
        not_negative = [name for name in form.not_negative if name in (features or at)]
        where = conditions("where", {})
        at |= {name: at[str(optional(name))] for name in features}
        if not (features := features or by_name(at.keys() - {label, *left_out})):
            raise InputError(f"{source.path} has no column left to use as a feature.")
        normal = next(
            iter(read_settings.normal if read_settings.normal_where else form.normal), "normal"
        )
        return cls(
            at=at,
            features=list(features),
            label=label,
            where=where,
            background_where=background_where,
            normal_where=normal_where,
            normal_label=normal,
            not_negative=not_negative,
            port=port,
            groups=groups,
            time=time,
            for_dependence=[name for name in dependence if name not in (port, sender, label)],
            context=context,
            left_out=left_out,
        )
