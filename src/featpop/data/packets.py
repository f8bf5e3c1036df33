"""The 33 header fields of each packet in a capture, which the UIAD paper takes as features."""

from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from socket import inet_ntoa
from typing import Any

import dpkt

from featpop.errors import InputError

LAYERS = {
    "ether": "size destination_high destination_low source_high source_low type",
    "ip": (
        "header_length service length id fragment_offset ttl protocol checksum source destination"
    ),
    "tcp": (
        "source_port destination_port sequence acknowledgement header_length flags window"
        " checksum urgent options"
    ),
    "udp": "source_port destination_port length checksum",
    "icmp": "type code checksum",
}
FEATURES = [f"{layer}_{name}" for layer, names in LAYERS.items() for name in names.split()]
COLUMNS = (*FEATURES, "time", "server", "server_port")

ABSENT = -1
"""A field of a protocol that the packet does not use."""

_PCAPNG = bytes.fromhex("0a0d0d0a")


def is_capture(start: bytes) -> bool:
    return start[:4] == _PCAPNG or int.from_bytes(start[:4]) in dpkt.pcap.MAGIC_TO_PKT_HDR


def records(stream: BufferedReader, path: Path) -> Iterator[list[Any]]:
    number = 0
    try:
        capture = (dpkt.pcapng if stream.peek(4)[:4] == _PCAPNG else dpkt.pcap).Reader(stream)
        if capture.datalink() != dpkt.pcap.DLT_EN10MB:
            raise InputError(
                f"{path} has link type {capture.datalink()}, not Ethernet. Capture on one"
                " interface, and not on `any`."
            )
        for time, frame in capture:
            yield _fields(float(time), frame)
            number += 1
    except InputError:
        raise
    except (dpkt.Error, ValueError):
        raise InputError(
            f"{path} is damaged or cut short after packet {number:,}. `editcap` copies what is"
            " whole."
        ) from None


def _fields(time: float, frame: bytes) -> list[Any]:
    ether: list[int] = [len(frame), *(int.from_bytes(frame[at : at + 3]) for at in (0, 3, 6, 9))]
    ether.append(int.from_bytes(frame[12:14]))
    ip: list[Any] = [ABSENT] * 8 + [None] * 2
    tcp, udp, icmp = [ABSENT] * 10, [ABSENT] * 4, [ABSENT] * 3
    server: tuple[Any, Any] = (None, None)
    try:
        packet = dpkt.ethernet.Ethernet(frame).data
    except (dpkt.Error, LookupError, AttributeError):  # as dpkt fails on malformed frames
        packet = None
    if isinstance(packet, dpkt.ip.IP):
        ether[0] = max(len(frame), 14 + packet.len)  # the capture may hold only the headers
        hosts, own = (inet_ntoa(packet.src), inet_ntoa(packet.dst)), packet.data
        ip = [4 * packet.hl, packet.tos, packet.len, packet.id, packet.offset, packet.ttl]
        ip += [packet.p, packet.sum, *hosts]
        if isinstance(own, dpkt.tcp.TCP):
            tcp = [own.sport, own.dport, own.seq, own.ack, 4 * own.off, own.flags, own.win, own.sum]
            tcp += [own.urp, int.from_bytes(own.opts[:4])]
        elif isinstance(own, dpkt.udp.UDP):
            udp = [own.sport, own.dport, own.ulen, own.sum]
        elif isinstance(own, dpkt.icmp.ICMP):
            icmp = [own.type, own.code, own.sum]
        if isinstance(own, dpkt.tcp.TCP | dpkt.udp.UDP):  # the server has the lower port
            server = (hosts[0], own.sport) if own.sport < own.dport else (hosts[1], own.dport)
    return [*ether, *ip, *tcp, *udp, *icmp, time, *server]
