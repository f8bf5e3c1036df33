"""The packets of a pcap or pcapng file, or of several such files joined with `cat`.

dpkt's header classes decode the blocks. Its readers are not used, since they give every packet
the first interface's clock and link type, and skip simple packet blocks.
"""

import struct
from collections.abc import Generator, Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dpkt import UnpackError, pcap, pcapng

from featpop.errors import InputError

_ByteOrder = Literal["big", "little"]

Packet = tuple[int, float | None, bytes, int]
"""Its link type, its seconds since 1970 if it has a time, its frame and its length on the wire."""
_Packets = Generator[Packet, None, bytes]
"""Returns the first bytes of the next joined file, if any."""

_START = 12
"""Bytes that tell a file's header from a packet. No header, record or block is shorter."""

# Wireshark's limits. A greater length is damage, and must not be allocated.
_LARGEST_FRAME = 1 << 18
_LARGEST_BLOCK = 1 << 27

_PCAPNG = bytes.fromhex("0a0d0d0a")
_PCAPNG_ORDERS: dict[bytes, _ByteOrder] = {
    bytes.fromhex("1a2b3c4d"): "big",
    bytes.fromhex("4d3c2b1a"): "little",
}
# The magic number and version 2.4, since the magic number alone can also be a packet's time.
_PCAP_STARTS = {
    struct.pack(f"{order}IHH", magic, 2, 4)
    for order in "<>"
    for magic in (pcap.TCPDUMP_MAGIC, pcap.TCPDUMP_MAGIC_NANO, pcap.MODPCAP_MAGIC)
}
_BLOCKS = {
    pcapng.PCAPNG_BT_IDB: (pcapng.InterfaceDescriptionBlock, pcapng.InterfaceDescriptionBlockLE),
    pcapng.PCAPNG_BT_EPB: (pcapng.EnhancedPacketBlock, pcapng.EnhancedPacketBlockLE),
    pcapng.PCAPNG_BT_PB: (pcapng.PacketBlock, pcapng.PacketBlockLE),
    pcapng.PCAPNG_BT_SHB: (pcapng.SectionHeaderBlock, pcapng.SectionHeaderBlockLE),
}


class _Interface(NamedTuple):
    link_type: int
    snap_length: int
    ticks_per_second: float
    offset_seconds: int


def is_capture(start: bytes) -> bool:
    return start[:4] == _PCAPNG or int.from_bytes(start[:4]) in pcap.MAGIC_TO_PKT_HDR


def frames(stream: BufferedReader, path: Path) -> Iterator[tuple[float | None, bytes]]:
    """Each packet's time and its Ethernet frame."""
    for number, (link_type, time, frame, _) in enumerate(packets(stream, path), 1):
        if link_type != pcap.DLT_EN10MB:
            raise InputError(
                f"{path}, packet {number:,}: it has link type {link_type}, not Ethernet."
                " Capture on an Ethernet interface, and not on `any`, or keep the Ethernet"
                " packets with `tshark -r IN -Y frame.encap_type==1 -w OUT`."
            )
        yield time, frame


def packets(stream: BufferedReader, path: Path) -> Iterator[Packet]:
    number = 0
    try:
        for packet in _packets(stream):
            number += 1
            yield packet
    except UnpackError as error:
        raise InputError(
            f"{path} is damaged or cut short after packet {number:,}: {error}."
            " `editcap IN OUT` copies the packets up to there."
        ) from None


def _packets(stream: BufferedReader) -> Iterator[Packet]:
    start = stream.read(_START)
    while start:
        start = yield from (_pcapng_section if start[:4] == _PCAPNG else _pcap)(stream, start)


def _starts_file(start: bytes) -> bool:
    return start[:8] in _PCAP_STARTS or (start[:4] == _PCAPNG and start[8:] in _PCAPNG_ORDERS)


def _read(stream: BufferedReader, size: int, start: bytes = b"") -> bytes:
    """Complete `start` to `size` bytes."""
    data = start + stream.read(size - len(start))
    if len(data) < size:
        raise UnpackError("the file ends inside a packet or header")
    return data


def _pcap(stream: BufferedReader, start: bytes) -> _Packets:
    magic = int.from_bytes(start[:4])
    if magic not in pcap.MAGIC_TO_PKT_HDR:
        raise UnpackError("it starts with neither a pcap nor a pcapng header")
    record = pcap.MAGIC_TO_PKT_HDR[magic]()
    file_header = pcap.LEFileHdr if record.__hdr_fmt__[0] == "<" else pcap.FileHdr
    header = file_header(_read(stream, file_header.__hdr_len__, start))
    link_type = header.linktype & 0xFFFF  # the upper bits describe the frames' checksums
    ticks_per_second = 1e9 if header.magic == pcap.TCPDUMP_MAGIC_NANO else 1e6
    while (start := stream.read(_START)) and not _starts_file(start):
        record.unpack(_read(stream, record.__hdr_len__, start))
        if record.caplen > _LARGEST_FRAME:
            raise UnpackError(f"the next packet claims {record.caplen:,} bytes")
        time = record.tv_sec + record.tv_usec / ticks_per_second
        yield link_type, time, _read(stream, record.caplen), record.len
    return start


def _pcapng_section(stream: BufferedReader, start: bytes) -> _Packets:
    """A section has its own byte order, and numbers its interfaces from 0."""
    if not (order := _PCAPNG_ORDERS.get(_read(stream, _START, start)[8:])):
        raise UnpackError("a section header gives no byte order")
    headers = {kind: classes[order == "little"]() for kind, classes in _BLOCKS.items()}
    interfaces: list[_Interface] = []
    while True:
        kind, block = int.from_bytes(start[:4], order), _block(stream, start, order)
        if kind in headers:
            if len(block) < headers[kind].__hdr_len__:
                raise UnpackError("the next block is too short for its type")
            headers[kind].unpack_hdr(block)  # a full `unpack` fails on comments that are not UTF-8
        if kind == pcapng.PCAPNG_BT_SHB and headers[kind].v_major != 1:
            raise UnpackError(f"a section claims pcapng version {headers[kind].v_major}")
        if kind == pcapng.PCAPNG_BT_IDB:
            interfaces.append(_interface(headers[kind], block[16:-4], order))
        elif kind in (pcapng.PCAPNG_BT_EPB, pcapng.PCAPNG_BT_PB):
            packet = headers[kind]
            interface = _described(interfaces, packet.iface_id)
            seconds = (packet.ts_high << 32 | packet.ts_low) / interface.ticks_per_second
            frame = _frame(block[28:-4], packet.caplen)
            yield interface.link_type, interface.offset_seconds + seconds, frame, packet.pkt_len
        elif kind == pcapng.PCAPNG_BT_SPB:  # only a length and a frame, from the first interface
            interface, size = _described(interfaces, 0), int.from_bytes(block[8:12], order)
            frame = _frame(block[12:-4], min(size, interface.snap_length or size))
            yield interface.link_type, None, frame, size
        if not (start := stream.read(_START)) or _starts_file(start):
            return start


def _block(stream: BufferedReader, start: bytes, order: _ByteOrder) -> bytes:
    size = int.from_bytes(_read(stream, _START, start)[4:8], order)
    if not _START <= size <= _LARGEST_BLOCK:
        raise UnpackError(f"the next block claims {size:,} bytes")
    block = _read(stream, size + -size % 4, start)
    if block[-4:] != block[4:8]:
        raise UnpackError("the lengths at the two ends of the next block differ")
    return block


def _interface(header: Any, options: bytes, order: _ByteOrder) -> _Interface:
    ticks_per_second, offset, at = 1e6, 0, 0
    while code := int.from_bytes(options[at : at + 2], order):
        size = int.from_bytes(options[at + 2 : at + 4], order)
        value = options[at + 4 : at + 4 + size]
        if len(value) < size:
            raise UnpackError("an interface's option is longer than its block")
        if code == pcapng.PCAPNG_OPT_IF_TSRESOL and size == 1:
            ticks_per_second = float((2 if value[0] & 0x80 else 10) ** (value[0] & 0x7F))
        elif code == pcapng.PCAPNG_OPT_IF_TSOFFSET and size == 8:
            offset = int.from_bytes(value, order, signed=True)
        at += 4 + size + -size % 4
    return _Interface(header.linktype, header.snaplen, ticks_per_second, offset)


def _described(interfaces: list[_Interface], number: int) -> _Interface:
    if number >= len(interfaces):
        raise UnpackError(f"the next packet is from interface {number}, which is not described")
    return interfaces[number]


def _frame(body: bytes, size: int) -> bytes:
    if size > len(body):
        raise UnpackError("the next packet is longer than its block")
    return body[:size]
