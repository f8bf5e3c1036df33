"""A capture's bidirectional flows, by NFStream, and what became of its other packets."""

import struct
from collections import Counter
from contextlib import suppress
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
from featpop.io.network.capture import packets
from featpop.io.source import BATCH_ROWS, Source, in_batches, of_columns

_FORM = load_format("flows")
COLUMNS = [*_FORM.time, "src_ip", "src_port", "dst_ip", "dst_port", *_FORM.features]
IDLE_SECONDS, LONGEST_SECONDS = 120, 1800
"""A flow ends after such a pause, or at this length. Both are NFStream's defaults."""

_HEADERS = 512
"""Bytes of each packet that are enough for all its headers."""
_ETHER_TYPES = {0x0800: "IP", 0x86DD: "IP", 0x0806: "ARP", 0x88CC: "LLDP"}
_VLAN_TAGS = (b"\x81\x00", b"\x88\xa8")
_UNUSED_IP = "IP, but a later fragment or damaged"


def flow_source(path: Path) -> Source:
    """The flows are made once, when they are first read."""
    table = cache(lambda: flows(path)[0])
    return of_columns(
        path, COLUMNS, lambda at: (own.columns for own in table().select(at).to_batches(BATCH_ROWS))
    )


def flows(path: Path) -> tuple[pa.Table, Counter[str]]:
    """The flows by their start, and the packets that are in none by their kind."""
    try:
        from nfstream import NFStreamer
    except ModuleNotFoundError:
        raise InputError(
            f"{path} is a capture, whose flows need: pip install 'featpop[flows]'"
        ) from None

    with TemporaryDirectory() as folder:
        with (plain := Path(folder, "plain.pcap")).open("wb") as file:
            kinds = _as_plain_pcap(path, file)
        # With one meter, the flows do not depend on the number of cores.
        options = {"n_meters": 1, "n_dissections": 0, "statistical_analysis": True}
        options |= {"idle_timeout": IDLE_SECONDS, "active_timeout": LONGEST_SECONDS}
        streamer = NFStreamer(str(plain), accounting_mode=1, **options) if kinds else ()
        process = psutil.Process()
        cores: list[int] = getattr(process, "cpu_affinity", list)()
        try:
            batches = list(in_batches(map(attrgetter(*COLUMNS), streamer)))
        except ValueError as error:
            raise InputError(f"{path} cannot be made into flows: {error}") from None
        finally:
            with suppress(AttributeError):  # on Linux, NFStream pins its caller to two cores
                process.cpu_affinity(cores)
    if not batches:
        raise InputError(f"{path} has no IP flow in its {kinds.total():,} packets.")
    tables = (pa.table(columns, COLUMNS) for columns in batches)
    table = pa.concat_tables(tables, promote_options="permissive")
    in_flows = sum(table["bidirectional_packets"].to_pylist())
    return table.sort_by([(name, "ascending") for name in COLUMNS[:7]]), _unused(kinds, in_flows)


def _as_plain_pcap(path: Path, out: BinaryIO) -> Counter[str]:
    """A copy for NFStream, which takes no packed or joined file, and stops silently at damage."""
    kinds, first = Counter[str](), None
    with opened(path) as stream:
        for link_type, time, frame, length in packets(stream, path):
            if first is None:
                out.write(bytes(pcap.LEFileHdr(snaplen=_HEADERS, linktype=(first := link_type))))
            if link_type != first or time is None:
                raise InputError(
                    f"{path} has packets without a time, or of several link types. Split it by"
                    " interface, as with `tshark -r IN -Y frame.interface_id==0 -w OUT`."
                )
            stamp, start = divmod(round(time * 1e6), 10**6), frame[:_HEADERS]
            out.write(struct.pack("<4I", *stamp, len(start), max(length, len(frame))) + start)
            kinds[_kind(frame) if link_type == pcap.DLT_EN10MB else "IP"] += 1
    return kinds


def _kind(frame: bytes) -> str:
    at = 12
    while frame[at : at + 2] in _VLAN_TAGS:
        at += 4
    return _ETHER_TYPES.get(int.from_bytes(frame[at : at + 2]), "other")


def _unused(kinds: Counter[str], in_flows: int) -> Counter[str]:
    """NFStream also finds IP within MPLS and PPPoE, which count as `other` here."""
    unused = kinds.pop("IP", 0) - in_flows
    kinds["other" if unused < 0 else _UNUSED_IP] += unused
    return +kinds
