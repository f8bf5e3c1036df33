"""Make a capture into bidirectional flows with NFStream, and account for its other packets."""

import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import psutil
import pyarrow as pa
from dpkt import pcap

from featpop.errors import InputError
from featpop.io.files import opened
from featpop.io.formats import load_format
from featpop.io.network.capture import read_packets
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
_HEADER_BYTES = 512
"""This many bytes at the start of a packet are enough to hold all its headers."""
_KINDS_BY_ETHER_TYPE = {0x0800: "IP", 0x86DD: "IP", 0x0806: "ARP", 0x88CC: "LLDP"}
_VLAN_TAGS = (b"\x81\x00", b"\x88\xa8")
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

    return source_from_columns(path, COLUMNS, read_columns)


def flows(path: Path) -> tuple[pa.Table, Counter[str]]:
    """Make a capture into flows.

    Return a table with a row for each flow, in the order of their start. Also return the number of
    packets that belong to no flow, by their kind, such as ARP.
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
        with plain_copy.open("wb") as file:
            packet_counts = _copy_as_plain_pcap(path, file)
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
    packets_in_flows = sum(table["bidirectional_packets"].to_pylist())
    return table, _count_unused_packets(packet_counts, packets_in_flows)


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


def _copy_as_plain_pcap(path: Path, copy: BinaryIO) -> Counter[str]:
    """Write the headers of a capture's packets as one pcap file. Return their number by kind.

    NFStream needs this copy, as it reads no compressed or joined file and stops silently at damage.
    """
    packet_counts = Counter[str]()
    first_link_type = None
    with opened(path) as stream:
        for link_type, time, frame, wire_length in read_packets(stream, path):
            if first_link_type is None:
                first_link_type = link_type
                copy.write(bytes(pcap.LEFileHdr(snaplen=_HEADER_BYTES, linktype=link_type)))
            if link_type != first_link_type or time is None:
                raise InputError(
                    f"{path} has packets without a time, or of several link types. Split it by"
                    " interface, as with `tshark -r IN -Y frame.interface_id==0 -w OUT`."
                )
            seconds, microseconds = divmod(round(time * 1e6), 10**6)
            headers = frame[:_HEADER_BYTES]
            full_length = max(wire_length, len(frame))
            record = struct.pack("<4I", seconds, microseconds, len(headers), full_length)
            copy.write(record + headers)
            packet_counts[_kind_of_frame(frame) if link_type == pcap.DLT_EN10MB else "IP"] += 1
    return packet_counts


def _kind_of_frame(frame: bytes) -> str:
    """Return what an Ethernet frame carries after any VLAN tags: IP, ARP, LLDP or `other`."""
    offset = 12
    while frame[offset : offset + 2] in _VLAN_TAGS:
        offset += 4
    return _KINDS_BY_ETHER_TYPE.get(int.from_bytes(frame[offset : offset + 2]), "other")


def _count_unused_packets(packet_counts: Counter[str], packets_in_flows: int) -> Counter[str]:
    """Return the number of packets of each kind that belong to no flow."""
    unused = packet_counts.copy()
    unused_ip = unused.pop("IP", 0) - packets_in_flows
    # NFStream also finds IP within MPLS and PPPoE. The flows may thus hold more packets than were
    # counted as IP, and the surplus was counted as `other`.
    unused["other" if unused_ip < 0 else _UNUSED_IP] += unused_ip
    return +unused  # The plus drops the kinds of which no packet is left.
