"""Make a capture into bidirectional flows with NFStream, and account for its other packets."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pyarrow as pa
import pyarrow.compute as pc

from featpop.errors import InputError
from featpop.io.formats import load_format
from featpop.io.network.plain_pcap import copy_as_plain_pcap
from featpop.io.source import BATCH_ROWS, Source, in_batches, source_from_columns

_FORMAT = load_format("flows")
COLUMNS = [*_FORMAT.time, "src_ip", "src_port", "dst_ip", "dst_port", *_FORMAT.features]
"""The columns of a table of flows, under NFStream's names."""
IDLE_SECONDS = 120
"""A flow ends after a pause of this length. This is NFStream's default."""
LONGEST_SECONDS = 1800
"""A flow also ends when it has lasted this long. This is NFStream's default."""

_SORT_COLUMNS = COLUMNS[:7]
"""Flows are ordered by their start and end, then their addresses and ports, then their protocol."""
_NFSTREAM_OPTIONS = {
    "n_meters": 1,  # With one meter, the flows do not depend on the number of cores.
    "n_dissections": 0,
    "statistical_analysis": True,
    "accounting_mode": 1,  # Bytes are those of the IP packets.
    "idle_timeout": IDLE_SECONDS,
    "active_timeout": LONGEST_SECONDS,
}
_UDP_PORT = pc.if_else(pc.field("protocol") == 17, pc.field("dst_port"), -1)
_TUNNELS = {
    "VXLAN": _UDP_PORT.isin([4789, 8472]),  # The second port is Linux's default.
    "Geneve": _UDP_PORT == 6081,
    "GRE or ERSPAN": pc.field("protocol") == 47,
}
"""The tunnels that carry mirrored traffic, each with the condition that its flows meet."""
_TUNNEL_WARNING_SHARE = 0.05
"""A tunnel gets a warning if it has this share of the packets. A port scan's probes have less."""
_UNUSED_IP = "IP, but a later fragment or damaged"


def flow_source(path: Path) -> Source:
    """Open a capture as a table of flows. The flows are made once, when they are first read."""

    @cache
    def flow_table() -> pa.Table:
        table, _ = flows(path)
        return table

    def read_columns(positions: list[int]) -> Iterator[list[pa.Array]]:
        batches = flow_table().select(positions).to_batches(BATCH_ROWS)
        return (batch.columns for batch in batches)

    source = source_from_columns(path, COLUMNS, read_columns)
    return replace(source, warnings=lambda: _tunnel_warnings(path, flow_table()))


def flows(path: Path) -> tuple[pa.Table, Counter[str]]:
    """Make a capture into flows.

    Return a table with a row for each flow, in the order of their start. Also return the number of
    packets that belong to no flow, by their kind, such as ARP. Warn on standard error if a tunnel
    hides much of the traffic.
    """
    try:
        from nfstream import NFStreamer
    except ModuleNotFoundError:
        raise InputError(
            f"{path} is a capture, and making its flows needs NFStream. Install that with:"
            " pip install 'featpop[flows]'"
        ) from None

    with TemporaryDirectory() as folder:
        plain_copy = Path(folder, "plain.pcap")
        packet_counts = copy_as_plain_pcap(path, plain_copy)
        streamer = NFStreamer(str(plain_copy), **_NFSTREAM_OPTIONS) if packet_counts else ()
        with _restoring_cpu_affinity():
            try:
                batches = list(in_batches(map(attrgetter(*COLUMNS), streamer)))
            except ValueError as error:
                raise InputError(f"{path} cannot be made into flows: {error}") from None
    if not batches:
        raise InputError(f"{path} has no IP flow in its {packet_counts.total():,} packets.")
    tables = (pa.table(columns, COLUMNS) for columns in batches)
    table = pa.concat_tables(tables, promote_options="permissive")
    table = table.sort_by([(name, "ascending") for name in _SORT_COLUMNS])
    for warning in _tunnel_warnings(path, table):
        print(f"warning: {warning}", file=sys.stderr)
    return table, _count_unused_packets(packet_counts, _count_packets(table))


@contextmanager
def _restoring_cpu_affinity() -> Iterator[None]:
    """Give the process its cores back afterwards. On Linux, NFStream pins its caller to two."""
    process = psutil.Process()
    cores = process.cpu_affinity() if hasattr(process, "cpu_affinity") else []
    try:
        yield
    finally:
        with suppress(AttributeError):  # Some systems have no CPU affinity.
            process.cpu_affinity(cores)


def _count_packets(table: pa.Table) -> int:
    """Return the number of packets in a table of flows."""
    return int(pc.sum(table["bidirectional_packets"], min_count=0).as_py())


def _tunnel_warnings(path: Path, table: pa.Table) -> list[str]:
    """Describe each kind of tunnel that holds many packets, since NFStream does not look inside."""
    warnings = []
    for tunnel, condition in _TUNNELS.items():
        share = _count_packets(table.filter(condition)) / _count_packets(table)
        if share >= _TUNNEL_WARNING_SHARE:
            warnings.append(
                f"{path}: {share:.0%} of the IP packets are in a {tunnel} tunnel, as those"
                " of a mirror port often are. The flows describe only the tunnel, and not the"
                " traffic inside it. Capture on the tunnel's own interface, or cut off the outer"
                " headers. For VXLAN or ERSPAN II over IPv4 without a VLAN tag, that is"
                " `editcap -L -C 50 IN OUT`."
            )
    return warnings


def _count_unused_packets(packet_counts: Counter[str], packets_in_flows: int) -> Counter[str]:
    """Return the number of packets of each kind that belong to no flow."""
    unused = packet_counts.copy()
    unused_ip = unused.pop("IP", 0) - packets_in_flows
    # NFStream also finds IP within MPLS and PPPoE. The flows may thus hold more packets than were
    # counted as IP, and the surplus was counted as `other`.
    unused["other" if unused_ip < 0 else _UNUSED_IP] += unused_ip
    return +unused  # The plus drops the kinds of which no packet is left.
