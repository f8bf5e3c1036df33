"""Captures against planted values, and against tshark where it is installed."""

import os
import shutil
import struct
import subprocess
from pathlib import Path
from socket import AF_INET6, inet_pton

import dpkt
import pytest

from featpop.errors import InputError
from featpop.io.network import packets

CASES = Path(__file__).parents[1] / "cases"
NOW = 1_700_000_000
TCP = bytes(dpkt.tcp.TCP(sport=40000, dport=80, seq=7))
UDP = bytes(dpkt.udp.UDP(sport=53, dport=40000, sum=9))
FRAME = bytes(dpkt.ethernet.Ethernet(data=dpkt.ip.IP(p=6, data=TCP)))


def read(path):
    with path.open("rb") as stream:
        assert packets.is_capture(stream.peek(4))
        rows = packets.records(stream, path)
        return [dict(zip(packets.COLUMNS, row, strict=True)) for row in rows]


def values(path, *columns):
    return [tuple(row[name] for name in columns) for row in read(path)]


def run(program, *arguments):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return subprocess.check_output([program, *arguments], text=True)


def assert_like_tshark(path, **fields):
    fields |= {"time": "frame.time_epoch", "tcp_destination_port": "tcp.dstport"}
    options = ["-n", "-o", "ipv6.defragment:false", "-T", "fields"]
    lines = run("tshark", "-r", path, *options, *(f"-e{name}" for name in fields.values()))
    for row, line in zip(read(path), lines.splitlines(), strict=True):
        for name, cell in zip(fields, line.split("\t"), strict=True):
            if not cell:
                assert row[name] in (None, packets.ABSENT), name
            elif name == "time":
                assert row[name] == pytest.approx(float(cell), abs=1e-6, rel=0)
            else:
                assert row[name] == (cell if ":" in cell else int(cell, 0)), name


@pytest.fixture
def write(tmp_path):
    def write(*parts):
        (tmp_path / "capture").write_bytes(b"".join(parts))
        return tmp_path / "capture"

    return write


def pcap(*frames, order="<", magic=0xA1B2C3D4, link=1, time=(NOW, 500_000)):
    header = struct.pack(f"{order}IHHIIII", magic, 2, 4, 0, 0, 65535, link)
    return header + b"".join(struct.pack(f"{order}4I", *time, len(f), len(f)) + f for f in frames)


def padded(data):
    return data + bytes(-len(data) % 4)


def block(kind, body, order="<"):
    size = struct.pack(f"{order}I", 12 + len(padded(body)))
    return struct.pack(f"{order}I", kind) + size + padded(body) + size


def section(order="<"):
    return block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)


def interface(order="<", resolution=6, offset=0, snap=0, comment=b"eth"):
    options = {1: comment, 9: bytes([resolution]), 14: struct.pack(f"{order}q", offset), 0: b""}
    body = b"".join(struct.pack(f"{order}HH", c, len(v)) + padded(v) for c, v in options.items())
    return block(1, struct.pack(f"{order}HHI", 1, 0, snap) + body, order)


def packet(ticks, number=0, order="<", obsolete=False):
    source = struct.pack(f"{order}HH", number, 3) if obsolete else struct.pack(f"{order}I", number)
    header = struct.pack(f"{order}4I", *divmod(ticks, 2**32), len(FRAME), len(FRAME))
    return block(2 if obsolete else 6, source + header + FRAME, order)


PCAPNG = section() + interface() + packet(NOW * 10**6)


@pytest.mark.parametrize(
    ("name", "server", "times"),
    [
        ("two_clocks.pcapng", "10.0.0.2", [NOW, NOW]),
        ("simple_packet_block.pcapng", "10.0.0.2", [NOW, None]),
        ("ipv6.pcap", "202:202:202:202:202:202:202:202", [NOW + 5e-6] * 2),
    ],
)
def test_the_cases(name, server, times):
    found = values(CASES / name, "time", "server", "server_port", "tcp_sequence")
    assert found == [(time, server, 80, 0xDEADBEEF) for time in times]
    assert_like_tshark(CASES / name)


def test_another_link_type_is_refused_with_a_cure_that_works(tmp_path):
    path = CASES / "two_link_types.pcapng"
    with pytest.raises(InputError, match=r"types\.pcapng, packet 2: .* 101, not Ethernet") as error:
        read(path)
    names = {"IN": path, "OUT": tmp_path / "cured"}
    run(*(names.get(word, word) for word in str(error.value).split("`")[-2].split()))
    assert values(tmp_path / "cured", "time", "server_port") == [(NOW, 80)]


@pytest.mark.parametrize("orders", ["<<", "<>", "><"])
def test_each_section_and_interface_has_its_clock(write, orders):
    a, b = orders
    path = write(
        section(a) + interface(a, 3, offset=-100) + interface(a, 0x80 | 10, offset=NOW),
        packet(512, 1, a) + packet(NOW * 1000, 0, a) + packet(256, 1, a, obsolete=True),
        section(b) + interface(b, 9, comment=b"caf\xe9") + block(4, bytes(4), b),
        packet(NOW * 10**9, 0, b),
    )
    assert values(path, "time") == [(NOW + 0.5,), (NOW - 100,), (NOW + 0.25,), (NOW,)]
    assert_like_tshark(path)


def test_a_simple_packet_is_cut_to_the_snap_length(write):
    path = write(section(), interface(snap=53), block(3, struct.pack("<I", 54) + FRAME[:53]))
    assert values(path, "time", "ether_size", "tcp_sequence") == [(None, 54, -1)]


def test_joined_files_are_read_in_turn(write):
    nanoseconds = pcap(FRAME, order=">", magic=0xA1B23C4D, time=(NOW, 250_000_000))
    path = write(pcap(FRAME), pcap(), nanoseconds, PCAPNG, pcap(FRAME))
    assert values(path, "time") == [(NOW + 0.5,), (NOW + 0.25,), (NOW,), (NOW + 0.5,)]
    with pytest.raises(InputError, match="packet 2: it has link type 113"):
        read(write(pcap(FRAME), pcap(FRAME, link=113)))


def test_a_time_that_spells_a_magic_number_starts_no_file(write):
    assert values(write(pcap(FRAME, time=(0x4D3CB2A1, 0))), "time") == [(0x4D3CB2A1,)]


DAMAGE = {
    "ends inside a packet": pcap(FRAME, FRAME)[:-1],
    "packet claims 1,073,741,824 bytes": pcap(FRAME) + struct.pack("<4I", NOW, 0, 2**30, 60),
    "ends inside": PCAPNG + b"half",
    "block claims 0 bytes": PCAPNG + bytes(12),
    "two ends": PCAPNG + packet(0)[:-4] + bytes(4),
    "too short": PCAPNG + block(6, bytes(4)),
    "longer than its block": PCAPNG + block(6, struct.pack("<5I", 0, 0, 0, 60, 60)),
    "interface 0, which is not described": PCAPNG + section() + packet(0),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_placed_and_named(write, cause):
    with pytest.raises(InputError, match=rf"capture is damaged .* after packet 1: .*{cause}"):
        read(write(DAMAGE[cause]))


def ipv6(protocol, payload, tag=b""):
    header = struct.pack(">IHBB", 0x6B800000, len(payload), protocol, 61)
    hosts = inet_pton(AF_INET6, "2001:db8::1") + inet_pton(AF_INET6, "2001:db8::2")
    return bytes(12) + tag + b"\x86\xdd" + header + hosts + payload


def options(protocol):
    return bytes([protocol, 0, 1, 4, 0, 0, 0, 0])


def fragment(protocol, offset):
    return struct.pack(">BxHI", protocol, offset << 3 | 1, 77)


# The frame, then ip_header_length, ip_protocol, ip_id, ip_fragment_offset and server_port.
IPV6 = {
    "tcp": (ipv6(6, TCP), 40, 6, -1, 0, 80),
    "udp in a vlan": (ipv6(17, UDP, tag=b"\x81\0\0\5"), 40, 17, -1, 0, 53),
    "icmp": (ipv6(0, options(58) + bytes([128, 0, 1, 2, 0, 0, 0, 0])), 48, 58, -1, 0, None),
    "extensions": (ipv6(0, options(43) + bytes([6, 0]) + bytes(6) + TCP), 56, 6, -1, 0, 80),
    "first fragment": (ipv6(44, fragment(60, 0) + options(6) + TCP), 56, 6, 77, 0, 80),
    "later fragment": (ipv6(0, options(44) + fragment(6, 5) + TCP), 56, 6, 77, 5, None),
    "later, like a header": (ipv6(44, fragment(60, 5) + options(6) + TCP), 48, 60, 77, 5, None),
    "encrypted": (ipv6(50, TCP), 40, 50, -1, 0, None),
    "cut in an extension": (ipv6(0, options(6) + TCP)[:55], 40, 0, -1, 0, None),
}


@pytest.mark.parametrize("name", IPV6)
def test_ipv6(write, name):
    frame, *expected = IPV6[name]
    columns = ["ip_header_length", "ip_protocol", "ip_id", "ip_fragment_offset", "server_port"]
    assert values(write(pcap(frame)), *columns) == [tuple(expected)]


def test_ipv6_reads_as_in_tshark(write):
    path = write(pcap(*(frame for frame, *_ in IPV6.values())))
    assert values(path, "ip_length", "ip_checksum", "server")[:2] == [
        (60, -1, "2001:db8::2"),
        (48, -1, "2001:db8::1"),
    ]
    assert_like_tshark(
        path,
        ip_source="ipv6.src",
        ip_destination="ipv6.dst",
        ip_service="ipv6.tclass",
        ip_ttl="ipv6.hlim",
        ip_id="ipv6.fraghdr.ident",
        udp_source_port="udp.srcport",
        icmp_type="icmpv6.type",
        icmp_checksum="icmpv6.checksum",
    )
