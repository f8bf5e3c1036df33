"""Test the flows of captures that have large IPv6 packets, a wrong order, or a tunnel."""

import struct

import dpkt
import pytest
from helpers import ROOT, need, run

from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store.assemble import assemble
from featpop.data.store.store import Store
from featpop.io.network.flows import COLUMNS, flows

CASES = ROOT / "tests/cases"
NOW = 1_700_000_000


def write_capture(path, frames, times=None, snap_length=65535):
    """Write Ethernet frames as a pcap file, by default one each second, and return its path."""
    records = [
        struct.pack("<4I", NOW + int(time), round(time % 1 * 1e6), len(cut), len(frame)) + cut
        for time, frame in zip(times or range(len(frames)), frames, strict=True)
        for cut in [frame[:snap_length]]
    ]
    path.write_bytes(bytes(dpkt.pcap.LEFileHdr(snaplen=snap_length)) + b"".join(records))
    return path


def ipv4(protocol, payload, source=1, destination=2):
    """Return a frame with an IPv4 packet between two hosts of 10.0.0.0/24."""
    hosts = {"src": bytes([10, 0, 0, source]), "dst": bytes([10, 0, 0, destination])}
    return bytes(dpkt.ethernet.Ethernet(data=dpkt.ip.IP(p=protocol, data=payload, **hosts)))


def udp(port, payload=b""):
    """Return a UDP datagram to this port."""
    return bytes(dpkt.udp.UDP(sport=40000, dport=port, ulen=8 + len(payload), data=payload))


def ipv6(payload_bytes):
    """Return a frame with a TCP segment of this size in IPv6."""
    segment = bytes(dpkt.tcp.TCP(sport=40000, dport=80, data=b"x" * payload_bytes))
    header = struct.pack(">IHBB", 0x60000000, len(segment), 6, 64)
    return bytes(12) + b"\x86\xdd" + header + b"\x01" * 16 + b"\x02" * 16 + segment


@pytest.mark.parametrize("snap_length", [65535, 96])
def test_large_ipv6_packets_give_nfstreams_flows_of_the_whole_capture(tmp_path, snap_length):
    """This holds even if only the packets' headers were captured."""
    from nfstream import NFStreamer

    frames = [ipv6(size) for size in (10, 500, 1400, 9000)]
    table, unused = flows(write_capture(tmp_path / "a.pcap", frames, snap_length=snap_length))
    assert (table["bidirectional_packets"].to_pylist(), unused) == ([4], {})
    whole = str(write_capture(tmp_path / "whole.pcap", frames))
    options = {"statistical_analysis": True, "accounting_mode": 1, "n_dissections": 0}
    [expected] = NFStreamer(whole, n_meters=1, **options)
    assert table.to_pylist() == [{name: getattr(expected, name) for name in COLUMNS}]


def test_files_joined_in_the_wrong_order_give_the_flows_of_the_sorted_capture():
    table, _ = flows(CASES / "joined_wrong_order.pcap")
    assert table["bidirectional_packets"].to_pylist() == [3, 1, 2]
    assert table.equals(flows(CASES / "sorted.pcap")[0])


def test_jitter_does_not_swap_the_client_and_the_server(tmp_path):
    """The reply follows its request in the file, but has a slightly earlier time."""
    reply = bytes(dpkt.udp.UDP(sport=53, dport=40000))
    frames = [ipv4(17, udp(53)), ipv4(17, reply, source=2, destination=1)]
    table, _ = flows(write_capture(tmp_path / "a.pcap", frames, times=[0.502, 0.5]))
    assert table["src_ip"].to_pylist() == ["10.0.0.1"]


TUNNELS = {
    "VXLAN": lambda frame: ipv4(17, udp(4789, b"\x08" + bytes(7) + frame), 8, 9),
    "ERSPAN": lambda frame: ipv4(47, b"\x10\x00\x88\xbe" + bytes(4) + b"\x10" + bytes(7) + frame),
}


@pytest.mark.parametrize("tunnel", TUNNELS)
def test_a_mirror_gets_a_warning_with_a_fix_that_works(tmp_path, capsys, tunnel):
    frames = [ipv4(17, udp(port, bytes(40))) for port in (53, 123, 161)]
    flows(write_capture(tmp_path / "IN", list(map(TUNNELS[tunnel], frames))))
    warning = capsys.readouterr().err
    assert warning.startswith("warning:")
    assert tunnel in warning.partition(" tunnel")[0]
    need("editcap")
    run(warning.split("`")[1].split(), tmp_path)
    plain_table, _ = flows(write_capture(tmp_path / "plain.pcap", frames))
    assert flows(tmp_path / "OUT")[0].equals(plain_table)


def test_the_warning_about_a_mirror_is_kept_for_the_report(tmp_path):
    capture = write_capture(tmp_path / "a.pcap", [TUNNELS["VXLAN"](ipv4(17, udp(53)))])
    incidents, ingested = tmp_path / "incidents.csv", tmp_path / "a.parquet"
    incidents.write_text(f"start,end,label\n{NOW},{NOW + 1},scan\n")
    read_settings = ReadSettings(format="flows", label="incident")
    ingest(capture, ingested, read_settings, incidents=incidents)
    assemble([ingested], [], tmp_path / "store", read_settings, keep_constant=True)
    [warning] = Store(tmp_path / "store").losses
    assert "100% of the IP packets are in a VXLAN tunnel" in warning


def test_a_scan_of_a_tunnels_port_gets_no_warning(tmp_path, capsys):
    flows(write_capture(tmp_path / "a.pcap", [ipv4(17, udp(port)) for port in range(4750, 4800)]))
    assert not capsys.readouterr().err
