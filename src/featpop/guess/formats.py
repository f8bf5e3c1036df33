"""Recognise which built-in format a file has."""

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
    """Return the name of the built-in format that fits a file best, or `table` if none fits."""
    if (container := container_of(path)) in CONTAINERS:
        return "flows" if container == "capture" else CONTAINERS[container]
    with opened(path) as stream:
        if sensor := sensor_of(stream.read(1 << 16).decode("utf-8-sig", "replace")):
            return sensor
    formats, plain_table = list(map(load_format, BUILT_IN)), load_format("table")
    try:
        source = open_source(path, plain_table, dialect)
    except NoHeader:
        if headless_format := _format_without_header(path, formats, dialect):
            return headless_format
        raise
    if is_numbered(source.header):
        return _format_without_header(path, formats, dialect) or "table"
    names = list(filter(None, source.header))
    fit_by_format = {
        file_format.name: (length, _relabelling_score(source, file_format))
        for file_format in formats
        if (length := matched(file_format.signatures, names))
        and (file_format.sensor or 2 * sum(map(file_format.knows, names)) >= len(names))
    }
    return max(fit_by_format, key=fit_by_format.__getitem__, default="table")


def _format_without_header(path: Path, formats: list[Format], dialect: Dialect) -> str | None:
    """Return the name of the format that fits a file without a header, or None.

    The file must have the format's width, and names of protocols in the format's column for them.
    """
    fit_by_format = {}
    for file_format in (file_format for file_format in formats if file_format.headless):
        with suppress(InputError):
            source = open_source(path, file_format, dialect)
            protocol_positions = [
                position for position, name in enumerate(source.header) if name.startswith("proto")
            ]
            for cells in (
                next(source.batches()).columns[position] for position in protocol_positions
            ):
                if among(cells, ["tcp", "udp", "icmp"]).any():
                    fit_by_format[file_format.name] = _relabelling_score(source, file_format)
    return max(fit_by_format, key=fit_by_format.__getitem__, default=None)


def _relabelling_score(source: Source, file_format: Format) -> int:
    """Return a score that breaks ties between formats which have the same columns.

    It is 1 if the format rewrites a label in the file's first batch, 0 if the format has no rules
    to rewrite labels, and -1 if it has rules but none applies. Batches whose rows the format would
    all drop as background are no evidence, and are skipped.
    """
    if not file_format.relabel:
        return 0
    column_positions = positions(source, file_format)
    label = next((name for name in file_format.label if name in column_positions), None)
    if label is None:
        return -1
    position, background = column_positions[label], file_format.background_where.get(label, [])
    for cells in source.read([position], ()):
        labels = texts(cells.columns[position]).unique().drop_null().to_pylist()
        if labels := [name for name in labels if file_format.relabelled(name) not in background]:
            return 1 if any(file_format.relabelled(name) != name for name in labels) else -1
    return -1


def common_format(files: Sequence[str | Path], dialect: Dialect) -> str:
    """Return the name of the format that all the files have. Raise an `InputError` if they differ.

    A mix of CIC-IDS2017 and CSE-CIC-IDS2018 files is read in the format of the latter.
    """
    file_by_format = {format_of(Path(file), dialect): file for file in files}
    if set(file_by_format) == {"cic-ids2017", "cic-ids2018"}:
        return "cic-ids2018"
    if len(file_by_format) > 1:
        differences = "; ".join(f"{file} is {format}" for format, file in file_by_format.items())
        raise InputError(
            f"The files differ in format: {differences}. Leave some out, or pass --format."
            " If they are from different networks, pass --networks."
        )
    return next(iter(file_by_format))
