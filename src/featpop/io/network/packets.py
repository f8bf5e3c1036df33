"""The 33 header fields of each packet in a capture, which the UIAD paper takes as features."""

from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from operator import itemgetter
from pathlib import Path
from socket import AF_INET6, inet_ntoa, inet_ntop
from typing import Any

import dpkt

from featpop.io.network.capture import frames, is_capture

__all__ = ["ABSENT", "COLUMNS", "FEATURES", "LAYERS", "is_capture", "records"]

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

_ETHER_FIELDS = itemgetter(slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12), slice(12, 14))
"""Cuts a frame into the halves of its two addresses, and its type."""

_IP6_EXTENSIONS = {
    protocol: header
    for protocol, header in dpkt.ip6.EXT_HDRS_CLS.items()
    if protocol != dpkt.ip.IP_PROTO_ESP  # what follows it is encrypted
}


class _IP6(dpkt.ip6.IP6):
    """Leaves the payload as bytes, since dpkt misreads fragments with further extension headers."""

    def unpack(self, buf: bytes) -> None:
        dpkt.Packet.unpack(self, buf)


class _Ethernet(dpkt.ethernet.Ethernet):
    _typesw = dpkt.ethernet.Ethernet._typesw | {dpkt.ethernet.ETH_TYPE_IP6: _IP6}


def records(stream: BufferedReader, path: Path) -> Iterator[list[Any]]:
    """The values of `COLUMNS` for each packet. `path` names the file in errors."""
    for time, frame in frames(stream, path):
        yield _fields(time, frame)


def _fields(time: float | None, frame: bytes) -> list[Any]:
    ether = [len(frame), *map(int.from_bytes, _ETHER_FIELDS(frame))]
    ip: list[Any] = [ABSENT] * 8 + [None] * 2
    tcp, udp, icmp = [ABSENT] * 10, [ABSENT] * 4, [ABSENT] * 3
    server: tuple[Any, Any] = (None, None)
    try:
        packet = _Ethernet(frame).data
    except (dpkt.Error, LookupError, AttributeError):  # as dpkt fails on malformed frames
        packet = None
    if isinstance(packet, (dpkt.ip.IP, _IP6)):
        ip, inner = _ipv6(packet) if isinstance(packet, _IP6) else _ipv4(packet)
        length, source, destination = ip[2], ip[8], ip[9]
        ether[0] = max(len(frame), 14 + length)  # the capture may hold only the headers
        if isinstance(inner, dpkt.tcp.TCP):
            tcp = [inner.sport, inner.dport, inner.seq, inner.ack, 4 * inner.off, inner.flags]
            tcp += [inner.win, inner.sum, inner.urp, int.from_bytes(inner.opts[:4])]
        elif isinstance(inner, dpkt.udp.UDP):
            udp = [inner.sport, inner.dport, inner.ulen, inner.sum]
        elif isinstance(inner, dpkt.icmp.ICMP):
            icmp = [inner.type, inner.code, inner.sum]
        if isinstance(inner, (dpkt.tcp.TCP, dpkt.udp.UDP)):
            from_server = inner.sport < inner.dport  # the server has the lower port
            server = (source, inner.sport) if from_server else (destination, inner.dport)
    return [*ether, *ip, *tcp, *udp, *icmp, time, *server]


def _ipv4(packet: dpkt.ip.IP) -> tuple[list[Any], Any]:
    """The `ip_` fields, and the decoded payload."""
    ip = [4 * packet.hl, packet.tos, packet.len, packet.id, packet.offset, packet.ttl, packet.p]
    return [*ip, packet.sum, inet_ntoa(packet.src), inet_ntoa(packet.dst)], packet.data


def _ipv6(packet: _IP6) -> tuple[list[Any], Any]:
    """The counterparts of the IPv4 fields, and the decoded payload.

    Extension headers count as header, like IPv4's options. Only fragments have an id.
    """
    payload = packet.data[: packet.plen or None]  # 0 where the network card splits the packet
    protocol, header_length, fragment_id, offset, inner = packet.nxt, 40, ABSENT, 0, None
    with suppress(dpkt.UnpackError):  # the capture may end inside any header
        while protocol in _IP6_EXTENSIONS and not offset:
            extension = _IP6_EXTENSIONS[protocol](payload)
            if protocol == dpkt.ip.IP_PROTO_FRAGMENT:
                fragment_id, offset = extension.id, extension.frag_off
            protocol, payload = extension.nxt, payload[extension.length :]
            header_length += extension.length
        if not offset:  # only the first fragment holds the next header
            inner = _ipv6_transport(protocol, payload)
    ip = [header_length, packet.fc, 40 + packet.plen, fragment_id, offset, packet.hlim, protocol]
    return [*ip, ABSENT, inet_ntop(AF_INET6, packet.src), inet_ntop(AF_INET6, packet.dst)], inner


def _ipv6_transport(protocol: int, payload: bytes) -> Any:
    match protocol:
        case dpkt.ip.IP_PROTO_TCP:
            return dpkt.tcp.TCP(payload)
        case dpkt.ip.IP_PROTO_UDP:
            return dpkt.udp.UDP(payload)
        case dpkt.ip.IP_PROTO_ICMP6:  # type, code and checksum lie as in ICMP
            return dpkt.icmp.ICMP(payload[:4])
    return None
