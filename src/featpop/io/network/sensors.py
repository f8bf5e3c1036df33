"""Adjust the output of Suricata and nfdump, so that the readers of tables can read it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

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


def with_duration(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """Add the duration `td` to nfdump's columns if they have only the start `ts` and the end `te`.

    That is the case in its JSON. The columns must already have the format's names.
    """
    if "td" in columns or not {"ts", "te"} <= columns.keys():
        return columns
    from featpop.io.times import seconds

    duration = np.round(seconds(columns["te"]) - seconds(columns["ts"]), 3)
    return columns | {"td": pc.if_else(np.isnan(duration), None, duration)}
