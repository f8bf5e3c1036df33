"""Adjust the output of Suricata, nfdump and Argus for the readers of tables, or refuse it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featpop.errors import InputError
from featpop.io.cells import texts
from featpop.io.formats import Format
from featpop.io.source import Blocks, Cells, Source

PROTOCOLS = {
    "1": "ICMP",
    "2": "IGMP",
    "6": "TCP",
    "17": "UDP",
    "41": "IPv6",
    "47": "GRE",
    "50": "ESP",
    "51": "AH",
    "58": "ICMP6",
    "89": "OSPF",
    "112": "VRRP",
    "132": "SCTP",
}
"""The name for each protocol number. nfdump prints either, depending on its release and output."""

OTHER_EVENTS = "no flow record"
"""The reason under which those of Suricata's events that are not flows are counted as skipped."""

_DURATIONS = {"nfdump": ("td", 3), "suricata": ("flow.duration", 6)}
"""For each sensor, the column that holds end minus start, and the decimal places of its times."""
_TIME_OF_DAY = r"^\d\d?:\d\d:\d\d([.,]\d+)?$"
_SERVICE_NAME = r"^([A-Za-z]|[1-9]\d*[A-Za-z])"
"""Matches a name such as `ssh` or `3com-tsmux`, but not a number such as `0x0303`."""
_JSON_STARTS = {
    "suricata": r'\s*\{.*("flow_id".*"event_type"|"event_type".*"(flow_id|stats|engine)")',
    "nfdump": r'\s*\[?\s*\{[^{}]*"type"\s*:\s*"(FLOW|EVENT)"[^{}]*"export_sysid"',
}
_NON_FLOW_EVENT = re.compile(rb'^(?!.*"event_type" ?: ?"flow").+', re.MULTILINE)
_NFDUMP_FOOTER = re.compile(
    rb'^"?(No matching flows.*|Summary.*|flows\W+bytes\W.*|\d+([,;\t" ]+\d+){5}[,;\t" ]*)$', re.M
)


def sensor_of(start: str) -> str | None:
    """Return the sensor whose JSON output starts with this text, or None if there is none.

    A sensor's CSV output is recognised by the `signatures` of its format instead.
    """
    return next((name for name, pattern in _JSON_STARTS.items() if re.match(pattern, start)), None)


def only_flow_events(blocks: Blocks) -> Blocks:
    """Yield the blocks of Suricata's eve.json, with an empty line for each event but a flow."""
    return ((line_numbers, _NON_FLOW_EVENT.sub(b"", block)) for line_numbers, block in blocks)


def is_nfdump_csv(start: str) -> bool:
    """Return whether a text starts with the header of nfdump's CSV, in an old or a new release."""
    return bool(re.match(r'"?(ts\W+te\W+td|firstSeen)\W', start))


def without_nfdump_footer(block: bytes) -> bytes:
    """Empty the lines of the summary that nfdump prints below the rows of its CSV."""
    return _NFDUMP_FOOTER.sub(b"", block)


def nfdump_json_as_lines(blocks: Blocks) -> Blocks:
    """Convert nfdump's JSON to blocks with one object on each line, and number those lines.

    nfdump prints an array of flat objects, and spreads each of them over many lines.
    """
    unfinished = b""
    next_line = 1
    for _, block in blocks:
        finished, brace, unfinished = (unfinished + block).rpartition(b"}")
        objects = re.findall(rb"\{[^{}]*\}", (finished + brace).replace(b"\n", b""))
        lines = b"\n".join([*objects, b""])
        # nfdump gives each flow a key `label`, which is not a class of traffic.
        lines = re.sub(rb',\s*"label" ?: ?"<none>"', b"", lines)
        yield range(next_line, next_line + len(objects)), lines
        next_line += len(objects)
    if b"{" in unfinished:  # The text is cut short, which the JSON parser will report.
        yield range(next_line, next_line + 1), unfinished


def with_protocol_names(source: Source, file_format: Format) -> Source:
    """Return nfdump's table with names, such as TCP, in place of the known protocol numbers."""
    protocol_positions = [
        position for position, name in enumerate(source.header) if file_format.rename(name) == "pr"
    ]

    def read(wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
        for cells in source.read(wanted, set(likely_numeric) - set(protocol_positions)):
            named_columns = {
                position: texts(cells.columns[position], _protocol_name)
                for position in protocol_positions
                if position in wanted
            }
            yield replace(cells, columns=cells.columns | named_columns)

    return replace(source, read=read)


def _protocol_name(cell: str) -> str:
    return PROTOCOLS.get(cell.strip(), cell.strip())


def with_duration(columns: dict[str, pa.Array], file_format: Format) -> dict[str, pa.Array]:
    """Add the duration to a sensor's columns if they have only the start and the end.

    That is the case in the JSON of Suricata and nfdump. The columns must have the format's names.
    """
    if not _lacks_duration(columns, file_format):
        return columns
    from featpop.io.times import seconds

    name, decimal_places = _DURATIONS[str(file_format.sensor)]
    start, end = (seconds(columns[time_name]) for time_name in file_format.time)
    duration = np.round(end - start, decimal_places)
    return columns | {name: pc.if_else(np.isnan(duration), None, duration)}


def with_duration_column(source: Source, file_format: Format) -> Source:
    """Return a sensor's table with a last column from `with_duration`, if it lacks the duration.

    This serves the flows that were converted from JSON to another kind of table.
    """
    names = [file_format.rename(heading) for heading in source.header]
    if not _lacks_duration(names, file_format):
        return source
    duration_name, _ = _DURATIONS[str(file_format.sensor)]
    duration_position = len(names)
    time_positions = {names.index(name) for name in file_format.time}

    def read(wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
        positions = {*wanted, *time_positions} - {duration_position}
        for cells in source.read(positions, positions.intersection(likely_numeric)):
            times = {names[position]: cells.columns[position] for position in time_positions}
            duration = with_duration(times, file_format)[duration_name]
            columns = cells.columns | {duration_position: duration}
            yield replace(cells, columns={position: columns[position] for position in wanted})

    return replace(source, header=[*source.header, duration_name], read=read)


def _lacks_duration(names: Collection[str], file_format: Format) -> bool:
    """Return whether these columns of a sensor include the start and the end, but no duration."""
    if not file_format.sensor or len(file_format.time) != 2:
        return False
    duration_name, _ = _DURATIONS[file_format.sensor]
    return duration_name not in names and all(name in names for name in file_format.time)


def refusing_display_values(
    source: Source, export_command: str, start_position: int, port_positions: Collection[int]
) -> Source:
    """Return a source that refuses a start without a date, and a service's name as a port.

    Argus prints both by default, and neither can be compared with an incident.
    """
    checks = dict.fromkeys(port_positions, (_SERVICE_NAME, "a name, not a number"))
    checks[start_position] = (_TIME_OF_DAY, "a time without a date")

    def read(wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
        for cells in source.read(wanted, likely_numeric):
            for position in sorted(checks.keys() & set(wanted)):
                pattern, problem = checks[position]
                column = texts(cells.columns[position])
                row = pc.index(pc.match_substring_regex(column, pattern), True).as_py()
                if row >= 0:
                    raise InputError(
                        f"{cells.place(row)}: {source.header[position]} is {column[row].as_py()!r},"
                        f" which is {problem}, so it cannot be compared with the incidents. Print"
                        f" the flows with `{export_command}`."
                    )
            yield cells

    return replace(source, read=read)
