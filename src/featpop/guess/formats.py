"""Which built-in format a file has."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from featpop.data.ingest.layout import positions
from featpop.errors import InputError
from featpop.io.cells import among, texts
from featpop.io.files import opened
from featpop.io.formats import BUILT_IN, Format, load_format, matched
from featpop.io.network.sensors import sensor_of
from featpop.io.reader import CONTAINERS, container_of, open_source
from featpop.io.source import Dialect, Source
from featpop.io.tabular.head import NoHeader, is_numbered


def format_of(path: Path, dialect: Dialect) -> str:
    if (container := container_of(path)) in CONTAINERS:
        return "flows" if container == "capture" else CONTAINERS[container][0]
    with opened(path) as stream:
        if sensor := sensor_of(stream.read(1 << 16).decode("utf-8-sig", "replace")):
            return sensor
    formats, table = list(map(load_format, BUILT_IN)), load_format("table")
    try:
        source = open_source(path, table, dialect)
    except NoHeader:
        if found := _by_position(path, formats, dialect):
            return found
        raise
    if is_numbered(source.header):
        return _by_position(path, formats, dialect) or "table"
    names = list(filter(None, source.header))
    fits = {
        form.name: (length, _relabels(source, form))
        for form in formats
        if (length := matched(form.signatures, names))
        and (form.sensor or 2 * sum(map(form.knows, names)) >= len(names))
    }
    return max(fits, key=fits.__getitem__, default="table")


def _by_position(path: Path, formats: list[Format], dialect: Dialect) -> str | None:
    """A file without names has a format's width, and protocols in that format's column for them."""
    fits = {}
    for form in (form for form in formats if form.headless):
        with suppress(InputError):
            source = open_source(path, form, dialect)
            places = [at for at, name in enumerate(source.header) if name.startswith("proto")]
            for cells in (next(source.batches()).columns[at] for at in places):
                if among(cells, ["tcp", "udp", "icmp"]).any():
                    fits[form.name] = _relabels(source, form)
    return max(fits, key=fits.__getitem__, default=None)


def _relabels(source: Source, form: Format) -> int:
    """Of formats with the same columns, one wins if it rewrites this file's labels."""
    at = positions(source, form)
    if not form.relabel:
        return 0
    for place in [at[name] for name in form.label if name in at][:1]:
        for cells in source.read([place], ()):
            labels = texts(cells.columns[place]).unique().drop_null().to_pylist()
            return 1 if any(form.relabelled(label) != label for label in labels) else -1
    return -1


def common_format(files: Sequence[str | Path], dialect: Dialect) -> str:
    formats = {format_of(Path(file), dialect): file for file in files}
    if set(formats) == {"cic-ids2017", "cic-ids2018"}:
        return "cic-ids2018"
    if len(formats) > 1:
        kinds = "; ".join(f"{file} is {format}" for format, file in formats.items())
        raise InputError(
            f"The files differ in format: {kinds}. Leave some out, or pass --format."
            " If they are from different networks, pass --networks."
        )
    return next(iter(formats))
