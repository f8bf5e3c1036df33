"""Read the packets of a pcap or pcapng file, or of several such files joined with `cat`.

dpkt's header classes decode the blocks. Its readers are not used, because they give every packet
the first interface's clock and link type, and they skip simple packet blocks.
"""

import struct
from collections.abc import Generator, Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dpkt import UnpackError, pcap, pcapng

from featpop.errors import InputError
from featpop.io.network.magic import PCAP_MAGICS, PCAPNG_MAGIC

Packet = tuple[int, float | None, bytes, int]
"""A packet's link type, its seconds since 1970 or None, its frame, and its length on the wire."""

_PacketsOfOneFile = Generator[Packet, None, bytes]
"""A generator of packets that finally returns the first bytes of the next joined file, if any."""
_ByteOrder = Literal["big", "little"]

_START_BYTES = 12
"""How many bytes tell a file's header from a packet. No header, record or block is shorter."""

# These are Wireshark's limits. A greater length is damage, and must not be allocated.
LARGEST_FRAME = 1 << 18
_LARGEST_BLOCK = 1 << 27

_PCAPNG_BYTE_ORDERS: dict[bytes, _ByteOrder] = {
    bytes.fromhex("1a2b3c4d"): "big",
    bytes.fromhex("4d3c2b1a"): "little",
}
_PCAP_STARTS = {struct.pack(f"{order}IHH", magic, 2, 4) for order in "<>" for magic in PCAP_MAGICS}
"""Each magic number followed by version 2.4. The number alone could also be a packet's time."""
_HEADER_CLASSES = {
    pcapng.PCAPNG_BT_IDB: (pcapng.InterfaceDescriptionBlock, pcapng.InterfaceDescriptionBlockLE),
    pcapng.PCAPNG_BT_EPB: (pcapng.EnhancedPacketBlock, pcapng.EnhancedPacketBlockLE),
    pcapng.PCAPNG_BT_PB: (pcapng.PacketBlock, pcapng.PacketBlockLE),
    pcapng.PCAPNG_BT_SHB: (pcapng.SectionHeaderBlock, pcapng.SectionHeaderBlockLE),
}
"""For each type of pcapng block, dpkt's classes for its big-endian and little-endian header."""


class _Interface(NamedTuple):
    """A network interface, as a pcapng file describes it."""

    link_type: int
    snap_length: int
    """The most bytes that were captured of each packet, or 0 if there was no limit."""
    ticks_per_second: float
    offset_seconds: int
    """The seconds to add to the time of each packet."""


def read_ethernet_frames(
    stream: BufferedReader, path: Path
) -> Iterator[tuple[float | None, bytes]]:
    """Yield each packet's time and its Ethernet frame, and refuse any other link type."""
    for number, (link_type, time, frame, _) in enumerate(read_packets(stream, path), 1):
        if link_type != pcap.DLT_EN10MB:
            raise InputError(
                f"{path}, packet {number:,}: it has link type {link_type}, not Ethernet."
                " Capture on an Ethernet interface, and not on `any`, or keep the Ethernet"
                " packets with `tshark -r IN -Y frame.encap_type==1 -w OUT`."
            )
        yield time, frame


def read_packets(stream: BufferedReader, path: Path) -> Iterator[Packet]:
    """Yield the packets of a capture, and refuse a damaged one. `path` names it in errors."""
    packet_count = 0
    try:
        for packet in _read_joined_files(stream):
            packet_count += 1
            yield packet
    except UnpackError as error:
        raise InputError(
            f"{path} is damaged or cut short after packet {packet_count:,}: {error}."
            " `editcap IN OUT` copies the packets up to there."
        ) from None


def _read_joined_files(stream: BufferedReader) -> Iterator[Packet]:
    """Yield the packets of each pcap file and each pcapng section in the stream."""
    start = stream.read(_START_BYTES)
    while start:
        read_file = _read_pcapng_section if start[:4] == PCAPNG_MAGIC else _read_pcap
        start = yield from read_file(stream, start)


def _starts_file(start: bytes) -> bool:
    """Return whether these bytes begin another pcap file or pcapng section, and not a packet."""
    if start[:8] in _PCAP_STARTS:
        return True
    return start[:4] == PCAPNG_MAGIC and start[8:] in _PCAPNG_BYTE_ORDERS


def _read_exactly(stream: BufferedReader, size: int, start: bytes = b"") -> bytes:
    """Return `size` bytes: those in `start`, which were read already, and then the stream's."""
    data = start + stream.read(size - len(start))
    if len(data) < size:
        raise UnpackError("the file ends inside a packet or header")
    return data


def _read_pcap(stream: BufferedReader, start: bytes) -> _PacketsOfOneFile:
    """Yield the packets of one pcap file, whose first bytes are `start`."""
    magic = int.from_bytes(start[:4])
    if magic not in pcap.MAGIC_TO_PKT_HDR:
        raise UnpackError("it starts with neither a pcap nor a pcapng header")
    record = pcap.MAGIC_TO_PKT_HDR[magic]()
    is_little_endian = record.__hdr_fmt__[0] == "<"
    header_class = pcap.LEFileHdr if is_little_endian else pcap.FileHdr
    header = header_class(_read_exactly(stream, header_class.__hdr_len__, start))
    link_type = header.linktype & 0xFFFF  # The upper bits describe the frames' checksums.
    ticks_per_second = 1e9 if header.magic == pcap.TCPDUMP_MAGIC_NANO else 1e6
    while (start := stream.read(_START_BYTES)) and not _starts_file(start):
        record.unpack(_read_exactly(stream, record.__hdr_len__, start))
        if record.caplen > LARGEST_FRAME:
            raise UnpackError(f"the next packet claims {record.caplen:,} bytes")
        time = record.tv_sec + record.tv_usec / ticks_per_second
        yield link_type, time, _read_exactly(stream, record.caplen), record.len
    return start


def _read_pcapng_section(stream: BufferedReader, start: bytes) -> _PacketsOfOneFile:
    """Yield the packets of one pcapng section, whose first bytes are `start`.

    Each section has its own byte order, and numbers its interfaces from 0.
    """
    byte_order = _PCAPNG_BYTE_ORDERS.get(_read_exactly(stream, _START_BYTES, start)[8:])
    if not byte_order:
        raise UnpackError("a section header gives no byte order")
    headers = {
        block_type: little_endian() if byte_order == "little" else big_endian()
        for block_type, (big_endian, little_endian) in _HEADER_CLASSES.items()
    }
    interfaces: list[_Interface] = []
    while True:
        block_type = int.from_bytes(start[:4], byte_order)
        block = _read_block(stream, start, byte_order)
        if block_type in headers:
            header = headers[block_type]
            if len(block) < header.__hdr_len__:
                raise UnpackError("the next block is too short for its type")
            header.unpack_hdr(block)  # A full `unpack` fails on comments that are not UTF-8.

        if block_type == pcapng.PCAPNG_BT_SHB and header.v_major != 1:
            raise UnpackError(f"a section claims pcapng version {header.v_major}")
        if block_type == pcapng.PCAPNG_BT_IDB:
            interfaces.append(_parse_interface(header, block, byte_order))
        elif block_type in (pcapng.PCAPNG_BT_EPB, pcapng.PCAPNG_BT_PB):
            yield _parse_packet(header, block, interfaces)
        elif block_type == pcapng.PCAPNG_BT_SPB:
            yield _parse_simple_packet(block, byte_order, interfaces)

        start = stream.read(_START_BYTES)
        if not start or _starts_file(start):
            return start


def _read_block(stream: BufferedReader, start: bytes, byte_order: _ByteOrder) -> bytes:
    """Return the whole pcapng block whose first bytes are `start`."""
    size = int.from_bytes(_read_exactly(stream, _START_BYTES, start)[4:8], byte_order)
    if not _START_BYTES <= size <= _LARGEST_BLOCK:
        raise UnpackError(f"the next block claims {size:,} bytes")
    block = _read_exactly(stream, _padded_size(size), start)
    if block[-4:] != block[4:8]:
        raise UnpackError("the lengths at the two ends of the next block differ")
    return block


def _padded_size(size: int) -> int:
    """Round a size up to a multiple of four bytes, to which pcapng pads blocks and options."""
    return size + -size % 4


def _parse_interface(header: Any, block: bytes, byte_order: _ByteOrder) -> _Interface:
    """Parse an interface description block, whose options may set the interface's clock."""
    options = block[16:-4]
    ticks_per_second = 1e6
    offset_seconds = 0
    position = 0
    while code := int.from_bytes(options[position : position + 2], byte_order):
        size = int.from_bytes(options[position + 2 : position + 4], byte_order)
        value = options[position + 4 : position + 4 + size]
        if len(value) < size:
            raise UnpackError("an interface's option is longer than its block")
        if code == pcapng.PCAPNG_OPT_IF_TSRESOL and size == 1:
            base = 2 if value[0] & 0x80 else 10
            ticks_per_second = float(base ** (value[0] & 0x7F))
        elif code == pcapng.PCAPNG_OPT_IF_TSOFFSET and size == 8:
            offset_seconds = int.from_bytes(value, byte_order, signed=True)
        position += 4 + _padded_size(size)
    return _Interface(header.linktype, header.snaplen, ticks_per_second, offset_seconds)


def _parse_packet(header: Any, block: bytes, interfaces: list[_Interface]) -> Packet:
    """Parse an enhanced packet block, or the obsolete packet block that it replaced."""
    interface = _find_interface(interfaces, header.iface_id)
    seconds = (header.ts_high << 32 | header.ts_low) / interface.ticks_per_second
    frame = _cut_frame(block[28:-4], header.caplen)
    return interface.link_type, interface.offset_seconds + seconds, frame, header.pkt_len


def _parse_simple_packet(
    block: bytes, byte_order: _ByteOrder, interfaces: list[_Interface]
) -> Packet:
    """Parse a simple packet block, which has no time and belongs to the first interface."""
    interface = _find_interface(interfaces, 0)
    wire_length = int.from_bytes(block[8:12], byte_order)
    captured_length = min(wire_length, interface.snap_length or wire_length)
    return interface.link_type, None, _cut_frame(block[12:-4], captured_length), wire_length


def _find_interface(interfaces: list[_Interface], number: int) -> _Interface:
    if number >= len(interfaces):
        raise UnpackError(f"the next packet is from interface {number}, which is not described")
    return interfaces[number]


def _cut_frame(block_body: bytes, size: int) -> bytes:
    """Return the frame of this size with which the body of a block starts."""
    if size > len(block_body):
        raise UnpackError("the next packet is longer than its block")
    return block_body[:size]
