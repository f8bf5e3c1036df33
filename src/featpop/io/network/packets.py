"""Read a capture as a table with a row for each packet.

The features are the 33 header fields that the UIAD paper uses.
"""

from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from operator import itemgetter
from pathlib import Path
from socket import AF_INET6, inet_ntoa, inet_ntop
from typing import Any, NamedTuple

import dpkt

from featpop.io.network.capture import read_ethernet_frames

FIELDS_BY_LAYER = {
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
FEATURES = [f"{layer}_{name}" for layer, names in FIELDS_BY_LAYER.items() for name in names.split()]
COLUMNS = (*FEATURES, "time", "server", "server_port")
"""The columns of the table. The server is the host that has the lower TCP or UDP port."""

ABSENT = -1
"""The value of a numeric field of a protocol that the packet does not use."""

_ETHERNET_HEADER_BYTES = 14
_IPV6_HEADER_BYTES = 40
_split_ethernet_header = itemgetter(
    slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12), slice(12, 14)
)
"""Cut a frame's header into the halves of its two addresses, and its type."""

_IPV6_EXTENSIONS = {
    protocol: header_class
    for protocol, header_class in dpkt.ip6.EXT_HDRS_CLS.items()
    if protocol != dpkt.ip.IP_PROTO_ESP  # What follows this header is encrypted.
}


class _IpFields(NamedTuple):
    """The values of the `ip_` columns. The defaults are those of a packet that is not IP."""

    header_length: int = ABSENT
    service: int = ABSENT
    length: int = ABSENT
    id: int = ABSENT
    fragment_offset: int = ABSENT
    ttl: int = ABSENT
    protocol: int = ABSENT
    checksum: int = ABSENT
    source: str | None = None
    destination: str | None = None


_NO_IP = _IpFields()
_NO_TCP = (ABSENT,) * 10
_NO_UDP = (ABSENT,) * 4
_NO_ICMP = (ABSENT,) * 3


class _IPv6(dpkt.ip6.IP6):
    """An IPv6 packet whose payload stays bytes.

    dpkt's own class misreads the fragments that have further extension headers.
    """

    def unpack(self, buffer: bytes) -> None:
        dpkt.Packet.unpack(self, buffer)


class _Ethernet(dpkt.ethernet.Ethernet):
    """An Ethernet frame that decodes IPv6 with `_IPv6`."""

    _typesw = dpkt.ethernet.Ethernet._typesw | {dpkt.ethernet.ETH_TYPE_IP6: _IPv6}


def read_rows(stream: BufferedReader, path: Path) -> Iterator[list[Any]]:
    """Yield the values of `COLUMNS` for each packet. `path` names the file in errors."""
    for time, frame in read_ethernet_frames(stream, path):
        yield _packet_row(time, frame)


def _packet_row(time: float | None, frame: bytes) -> list[Any]:
    """Return the values of `COLUMNS` for one packet."""
    ip, transport = _decode_ip(frame)
    size = len(frame)
    if ip is not _NO_IP:
        size = max(size, _ETHERNET_HEADER_BYTES + ip.length)  # Only the headers may be captured.
    ethernet = map(int.from_bytes, _split_ethernet_header(frame))

    server = server_port = None
    if isinstance(transport, (dpkt.tcp.TCP, dpkt.udp.UDP)):
        if transport.sport < transport.dport:
            server, server_port = ip.source, transport.sport
        else:
            server, server_port = ip.destination, transport.dport
    return [size, *ethernet, *ip, *_transport_fields(transport), time, server, server_port]


def _transport_fields(transport: Any) -> tuple[int, ...]:
    """Return the values of the `tcp_`, `udp_` and `icmp_` columns for an IP packet's payload."""
    if isinstance(transport, dpkt.tcp.TCP):
        tcp = (
            transport.sport,
            transport.dport,
            transport.seq,
            transport.ack,
            4 * transport.off,
            transport.flags,
            transport.win,
            transport.sum,
            transport.urp,
            int.from_bytes(transport.opts[:4]),
        )
        return tcp + _NO_UDP + _NO_ICMP
    if isinstance(transport, dpkt.udp.UDP):
        udp = (transport.sport, transport.dport, transport.ulen, transport.sum)
        return _NO_TCP + udp + _NO_ICMP
    if isinstance(transport, dpkt.icmp.ICMP):
        icmp = (transport.type, transport.code, transport.sum)
        return _NO_TCP + _NO_UDP + icmp
    return _NO_TCP + _NO_UDP + _NO_ICMP


def _decode_ip(frame: bytes) -> tuple[_IpFields, Any]:
    """Return a frame's IP fields and the decoded IP payload, or else `_NO_IP` and None."""
    try:
        packet = _Ethernet(frame).data
    except (dpkt.Error, LookupError, AttributeError):  # dpkt raises these on malformed frames.
        return _NO_IP, None
    if isinstance(packet, dpkt.ip.IP):
        return _ipv4_fields(packet), packet.data
    if isinstance(packet, _IPv6):
        return _decode_ipv6(packet)
    return _NO_IP, None


def _ipv4_fields(packet: dpkt.ip.IP) -> _IpFields:
    return _IpFields(
        header_length=4 * packet.hl,
        service=packet.tos,
        length=packet.len,
        id=packet.id,
        fragment_offset=packet.offset,
        ttl=packet.ttl,
        protocol=packet.p,
        checksum=packet.sum,
        source=inet_ntoa(packet.src),
        destination=inet_ntoa(packet.dst),
    )


def _decode_ipv6(packet: _IPv6) -> tuple[_IpFields, Any]:
    """Return an IPv6 packet's counterparts of the IPv4 fields, and its decoded payload or None.

    Extension headers count towards the header, as IPv4's options do. Only fragments have an id.
    """
    # The payload's length is 0 where the network card is left to split the packet.
    payload = packet.data[: packet.plen or None]
    protocol = packet.nxt
    header_length = _IPV6_HEADER_BYTES
    fragment_id = ABSENT
    fragment_offset = 0
    transport = None
    with suppress(dpkt.UnpackError):  # The captured bytes may end inside any header.
        while protocol in _IPV6_EXTENSIONS and not fragment_offset:
            extension = _IPV6_EXTENSIONS[protocol](payload)
            if protocol == dpkt.ip.IP_PROTO_FRAGMENT:
                fragment_id, fragment_offset = extension.id, extension.frag_off
            protocol = extension.nxt
            payload = payload[extension.length :]
            header_length += extension.length
        if not fragment_offset:  # Only the first fragment holds the next header.
            transport = _decode_ipv6_transport(protocol, payload)
    fields = _IpFields(
        header_length=header_length,
        service=packet.fc,
        length=_IPV6_HEADER_BYTES + packet.plen,
        id=fragment_id,
        fragment_offset=fragment_offset,
        ttl=packet.hlim,
        protocol=protocol,
        checksum=ABSENT,
        source=inet_ntop(AF_INET6, packet.src),
        destination=inet_ntop(AF_INET6, packet.dst),
    )
    return fields, transport


def _decode_ipv6_transport(protocol: int, payload: bytes) -> Any:
    """Decode the payload as TCP, UDP or ICMP. Return None for any other protocol."""
    match protocol:
        case dpkt.ip.IP_PROTO_TCP:
            return dpkt.tcp.TCP(payload)
        case dpkt.ip.IP_PROTO_UDP:
            return dpkt.udp.UDP(payload)
        case dpkt.ip.IP_PROTO_ICMP6:  # Its type, code and checksum are laid out as in ICMP.
            return dpkt.icmp.ICMP(payload[:4])
    return None
