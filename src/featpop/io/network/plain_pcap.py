"""Copy a capture to one plain pcap file, in the order of time, for NFStream to read.

NFStream needs this copy. It reads no compressed or joined file, stops silently at damage, and gives
a packet that is out of order the latest time that it has seen.
"""

import struct
from array import array
from collections import Counter
from pathlib import Path

import numpy as np
from dpkt import ethernet, pcap

from featpop.errors import InputError
from featpop.io.files import opened
from featpop.io.network.capture import LARGEST_FRAME, read_packets

JITTER_MICROSECONDS = 1_000_000
"""A capture keeps its order unless a packet is older than an earlier one by more than this.

Smaller steps back come from the network card's queues. Sorting them could put a reply before its
request, which would swap the client and the server.
"""

_KINDS_BY_ETHER_TYPE = {0x0800: "IP", 0x86DD: "IP", 0x0806: "ARP", 0x88CC: "LLDP"}
_VLAN_TAGS = (b"\x81\x00", b"\x88\xa8")
_IPV6_AND_TCP_HEADER_BYTES = 60


def copy_as_plain_pcap(path: Path, copy: Path) -> Counter[str]:
    """Write a capture's packets to the file `copy`. Return their number by kind, such as ARP."""
    packet_counts = Counter[str]()
    first_link_type = None
    microseconds = array("q")
    record_starts = array("q")
    with opened(path) as stream, copy.open("wb") as file:
        for link_type, time, frame, wire_length in read_packets(stream, path):
            if first_link_type is None:
                first_link_type = link_type
                file.write(bytes(pcap.LEFileHdr(snaplen=LARGEST_FRAME, linktype=link_type)))
            if link_type != first_link_type or time is None:
                raise InputError(
                    f"{path} has packets without a time, or of several link types. Split it by"
                    " interface, as with `tshark -r IN -Y frame.interface_id==0 -w OUT`."
                )
            kind = "IP"
            if link_type == pcap.DLT_EN10MB:
                kind, frame = _kind_and_padded_frame(frame, wire_length)
            packet_counts[kind] += 1
            microseconds.append(round(time * 1e6))
            record_starts.append(file.tell())
            file.write(_record(microseconds[-1], frame, wire_length))
        record_starts.append(file.tell())
    _sort_by_time(copy, microseconds, record_starts)
    return packet_counts


def _kind_and_padded_frame(frame: bytes, wire_length: int) -> tuple[str, bytes]:
    """Return what an Ethernet frame carries (IP, ARP, LLDP or `other`), and the frame to copy.

    NFStream rejects an IPv6 packet of which only the start was captured. If that start holds the
    headers, zeros take the place of the rest.
    """
    offset = 12
    while frame[offset : offset + 2] in _VLAN_TAGS:
        offset += 4
    ether_type = int.from_bytes(frame[offset : offset + 2])
    has_headers = len(frame) >= offset + 2 + _IPV6_AND_TCP_HEADER_BYTES
    if ether_type == ethernet.ETH_TYPE_IP6 and has_headers:
        frame = frame.ljust(min(wire_length, LARGEST_FRAME), b"\0")
    return _KINDS_BY_ETHER_TYPE.get(ether_type, "other"), frame


def _record(microseconds: int, frame: bytes, wire_length: int) -> bytes:
    """Return the record that stores one packet in a little-endian pcap file."""
    captured = frame[:LARGEST_FRAME]
    lengths = (len(captured), max(wire_length, len(frame)))
    return struct.pack("<4I", *divmod(microseconds, 10**6), *lengths) + captured


def _sort_by_time(path: Path, microseconds: "array[int]", record_starts: "array[int]") -> None:
    """Rewrite a pcap file in the order of time, unless it has that order apart from jitter.

    `record_starts` holds the offset of each packet's record, and then the size of the file.
    """
    times = np.asarray(microseconds)
    if (np.maximum.accumulate(times) - times <= JITTER_MICROSECONDS).all():
        return
    sorted_path = path.with_suffix(".sorted")
    with path.open("rb") as unsorted_file, sorted_path.open("wb") as sorted_file:
        sorted_file.write(unsorted_file.read(record_starts[0]))
        for packet in np.argsort(times, kind="stable"):
            unsorted_file.seek(record_starts[packet])
            sorted_file.write(unsorted_file.read(record_starts[packet + 1] - record_starts[packet]))
    sorted_path.replace(path)
