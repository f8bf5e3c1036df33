"""Compare the packets read from captures with planted values, and with tshark if installed."""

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
from featpop.io.network.magic import is_capture

CASES = Path(__file__).parents[1] / "cases"
NOW = 1_700_000_000
TCP = bytes(dpkt.tcp.TCP(sport=40000, dport=80, seq=7))
UDP = bytes(dpkt.udp.UDP(sport=53, dport=40000, sum=9))
FRAME = bytes(dpkt.ethernet.Ethernet(data=dpkt.ip.IP(p=6, data=TCP)))


def read(path):
    """Return each packet of a capture as a dictionary of its columns."""
    with path.open("rb") as stream:
        assert is_capture(stream.peek(4))
        rows = packets.read_rows(stream, path)
        return [dict(zip(packets.COLUMNS, row, strict=True)) for row in rows]


def values(path, *columns):
    """Return a tuple of these columns' values for each packet."""
    return [tuple(row[name] for name in columns) for row in read(path)]


def run(program, *arguments):
    """Return a program's output. If it is not installed, skip the test, or fail it in CI."""
    if not shutil.which(program):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{program} is not installed")
    return subprocess.check_output([program, *arguments], text=True)


def assert_like_tshark(path, **fields):
    """Compare some columns with tshark's output. `fields` gives tshark's name for each."""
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
    """Provide a function that joins bytes into a file and returns its path."""

    def write(*chunks):
        (tmp_path / "capture").write_bytes(b"".join(chunks))
        return tmp_path / "capture"

    return write


def pcap(*frames, order="<", magic=0xA1B2C3D4, link=1, time=(NOW, 500_000)):
    """Return a pcap file of these frames, which all have the same time."""
    header = struct.pack(f"{order}IHHIIII", magic, 2, 4, 0, 0, 65535, link)
    records = [struct.pack(f"{order}4I", *time, len(frame), len(frame)) + frame for frame in frames]
    return header + b"".join(records)


def padded(data):
    """Return the data, padded to a multiple of four bytes."""
    return data + bytes(-len(data) % 4)


def block(kind, body, order="<"):
    """Return a pcapng block of this type."""
    size = struct.pack(f"{order}I", 12 + len(padded(body)))
    return struct.pack(f"{order}I", kind) + size + padded(body) + size


def section(order="<"):
    """Return the block that starts a pcapng section."""
    return block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order)


def interface(order="<", resolution=6, offset=0, snap=0, comment=b"eth"):
    """Return a pcapng block that describes an Ethernet interface and its clock."""
    options = {1: comment, 9: bytes([resolution]), 14: struct.pack(f"{order}q", offset), 0: b""}
    body = b"".join(
        struct.pack(f"{order}HH", code, len(value)) + padded(value)
        for code, value in options.items()
    )
    return block(1, struct.pack(f"{order}HHI", 1, 0, snap) + body, order)


def packet(ticks, number=0, order="<", obsolete=False):
    """Return a pcapng block that holds `FRAME`, from the interface with this number."""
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
def test_awkward_captures(name, server, times):
    """Two clocks, a packet without a time and IPv6 each give the planted values."""
    rows = values(CASES / name, "time", "server", "server_port", "tcp_sequence")
    assert rows == [(time, server, 80, 0xDEADBEEF) for time in times]
    assert_like_tshark(CASES / name)


def test_another_link_type_is_refused_with_a_fix_that_works(tmp_path):
    """Running the command that the error suggests gives a readable capture."""
    path = CASES / "two_link_types.pcapng"
    with pytest.raises(InputError, match=r"types\.pcapng, packet 2: .* 101, not Ethernet") as error:
        read(path)
    suggested_command = str(error.value).split("`")[-2]
    paths = {"IN": path, "OUT": tmp_path / "ethernet_only"}
    run(*(paths.get(word, word) for word in suggested_command.split()))
    assert values(tmp_path / "ethernet_only", "time", "server_port") == [(NOW, 80)]


@pytest.mark.parametrize("orders", ["<<", "<>", "><"])
def test_each_section_and_interface_has_its_clock(write, orders):
    """Resolutions and offsets are applied for each interface, in either byte order."""
    first, second = orders
    path = write(
        section(first) + interface(first, 3, offset=-100) + interface(first, 0x80 | 10, offset=NOW),
        packet(512, 1, first) + packet(NOW * 1000, 0, first) + packet(256, 1, first, obsolete=True),
        section(second) + interface(second, 9, comment=b"caf\xe9") + block(4, bytes(4), second),
        packet(NOW * 10**9, 0, second),
    )
    assert values(path, "time") == [(NOW + 0.5,), (NOW - 100,), (NOW + 0.25,), (NOW,)]
    assert_like_tshark(path)


def test_a_simple_packet_is_cut_to_the_snap_length(write):
    """The padding after a truncated frame does not complete its TCP header."""
    path = write(section(), interface(snap=53), block(3, struct.pack("<I", 54) + FRAME[:53]))
    assert values(path, "time", "ether_size", "tcp_sequence") == [(None, 54, -1)]


def test_joined_files_are_read_in_turn(write):
    """Each of the joined files keeps its own byte order, clock and link type."""
    nanoseconds = pcap(FRAME, order=">", magic=0xA1B23C4D, time=(NOW, 250_000_000))
    path = write(pcap(FRAME), pcap(), nanoseconds, PCAPNG, pcap(FRAME))
    assert values(path, "time") == [(NOW + 0.5,), (NOW + 0.25,), (NOW,), (NOW + 0.5,)]
    with pytest.raises(InputError, match="packet 2: it has link type 113"):
        read(write(pcap(FRAME), pcap(FRAME, link=113)))


def test_a_time_that_spells_a_magic_number_starts_no_file(write):
    """A packet's record is not mistaken for the header of a joined file."""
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
    """The error gives the last intact packet and the kind of damage."""
    with pytest.raises(InputError, match=rf"capture is damaged .* after packet 1: .*{cause}"):
        read(write(DAMAGE[cause]))


def ipv6(protocol, payload, tag=b""):
    """Return an Ethernet frame with an IPv6 packet, and optionally a VLAN tag."""
    header = struct.pack(">IHBB", 0x6B800000, len(payload), protocol, 61)
    hosts = inet_pton(AF_INET6, "2001:db8::1") + inet_pton(AF_INET6, "2001:db8::2")
    return bytes(12) + tag + b"\x86\xdd" + header + hosts + payload


def options(protocol):
    """Return an IPv6 header of options that is followed by this protocol."""
    return bytes([protocol, 0, 1, 4, 0, 0, 0, 0])


def fragment(protocol, offset):
    """Return an IPv6 fragment header with the id 77 that is followed by this protocol."""
    return struct.pack(">BxHI", protocol, offset << 3 | 1, 77)


# Each entry holds a frame, and then its expected ip_header_length, ip_protocol, ip_id,
# ip_fragment_offset and server_port.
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
    """Extension headers and fragments give the planted counterparts of the IPv4 fields."""
    frame, *expected = IPV6[name]
    columns = ["ip_header_length", "ip_protocol", "ip_id", "ip_fragment_offset", "server_port"]
    assert values(write(pcap(frame)), *columns) == [tuple(expected)]


def test_ipv6_reads_as_in_tshark(write):
    """The addresses and the remaining IPv6 fields agree with tshark's."""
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
