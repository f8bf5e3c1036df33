"""What it takes to read Suricata's and nfdump's output as tables."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featpop.io.cells import texts
from featpop.io.formats import Format
from featpop.io.source import Blocks, Cells, Source

PROTOCOLS = {"1": "ICMP", "2": "IGMP", "6": "TCP", "17": "UDP", "41": "IPv6", "47": "GRE"}
PROTOCOLS |= {"50": "ESP", "51": "AH", "58": "ICMP6", "89": "OSPF", "112": "VRRP", "132": "SCTP"}
"""nfdump prints either, by its release and its output format."""

_STARTS = {
    "suricata": r'\s*\{.*("flow_id".*"event_type"|"event_type".*"(flow_id|stats|engine)")',
    "nfdump": r'\s*\[?\s*\{[^{}]*"type"\s*:\s*"(FLOW|EVENT)"[^{}]*"export_sysid"',
}
_OTHER_EVENT = re.compile(rb'^(?!.*"event_type" ?: ?"flow").+', re.MULTILINE)
_NFDUMP_FOOTER = re.compile(
    rb'^"?(No matching flows.*|Summary.*|flows\W+bytes\W.*|\d+([,;\t" ]+\d+){5}[,;\t" ]*)$', re.M
)


def sensor_of(start: str) -> str | None:
    """The format of a file that starts with this JSON. Their CSV files are told by the header."""
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), None)


def flow_events(blocks: Blocks) -> Blocks:
    """Of eve.json. Every other event becomes an empty line."""
    return ((lines, _OTHER_EVENT.sub(b"", block)) for lines, block in blocks)


def without_footer(blocks: Blocks) -> Blocks:
    return ((lines, _NFDUMP_FOOTER.sub(b"", block)) for lines, block in blocks)


def one_to_a_line(blocks: Blocks) -> Blocks:
    """nfdump's JSON is an array of flat objects, each over many lines."""
    rest, done = b"", 1
    for _, block in blocks:
        whole, brace, rest = (rest + block).rpartition(b"}")
        objects = re.findall(rb"\{[^{}]*\}", (whole + brace).replace(b"\n", b""))
        # A flow's own label is no class of traffic.
        found = re.sub(rb',\s*"label" ?: ?"<none>"', b"", b"\n".join([*objects, b""]))
        yield range(done, done := done + len(objects)), found
    if b"{" in rest:  # cut short, which the parser will report
        yield range(done, done + 1), rest


def with_protocol_names(source: Source, form: Format) -> Source:
    places = [at for at, name in enumerate(source.header) if form.rename(name) == "pr"]

    def read(wanted: Collection[int], numbers: Collection[int]) -> Iterator[Cells]:
        for cells in source.read(wanted, set(numbers) - set(places)):
            named = {
                at: texts(cells.columns[at], lambda cell: PROTOCOLS.get(cell.strip(), cell.strip()))
                for at in places
                if at in wanted
            }
            yield replace(cells, columns=cells.columns | named)

    return replace(source, read=read)


def with_duration(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """nfdump's JSON has only the start and the end. `columns` are by the format's names."""
    if "td" in columns or not {"ts", "te"} <= columns.keys():
        return columns
    from featpop.io.times import seconds

    duration = np.round(seconds(columns["te"]) - seconds(columns["ts"]), 3)
    return columns | {"td": pc.if_else(np.isnan(duration), None, duration)}
