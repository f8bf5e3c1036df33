"""Test the formats `pcap` and `iscx2012`, on made-up files and on a capture of loopback."""

import gzip
import socket
import subprocess
from datetime import UTC, datetime

import dpkt
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import Project, detected, frame_of, need, store_of

from featpop.commands.init import config_text
from featpop.errors import InputError
from featpop.io.formats import load_format
from featpop.io.labels.truth import read_truth, with_labels
from featpop.io.network import iscx2012, packets
from featpop.io.reader import open_source

SERVER, ATTACKER = "172.16.114.50", "10.0.0.9"
QUICK_CONFIG = {"studies": ["uiad"], "uiad": {"runs": 1, "classifiers": []}, "name": "made-up"}
NOON = datetime(1999, 3, 29, 17, tzinfo=UTC).timestamp()  # This is noon in New York.
TRUTH = """ID: 1
Date: 03/29/1999
Name: New_Attack_1999 (burst)
Start_Time: 12:00:00
Duration: 00:01:00
Attacker: 010.000.000.008-009
Victim: 172.016.114.*
Ports:
\tAt_Victim: 80{1},
\t443{1}
"""

TSHARK_FIELDS = {
    "ether_size": "frame.len",
    "ether_type": "eth.type",
    "ip_header_length": "ip.hdr_len",
    "ip_service": "ip.dsfield",
    "ip_length": "ip.len",
    "ip_id": "ip.id",
    "ip_fragment_offset": "ip.frag_offset",
    "ip_ttl": "ip.ttl",
    "ip_protocol": "ip.proto",
    "ip_checksum": "ip.checksum",
    "tcp_source_port": "tcp.srcport",
    "tcp_destination_port": "tcp.dstport",
    "tcp_sequence": "tcp.seq_raw",
    "tcp_acknowledgement": "tcp.ack_raw",
    "tcp_header_length": "tcp.hdr_len",
    "tcp_flags": "tcp.flags",
    "tcp_window": "tcp.window_size_value",
    "tcp_checksum": "tcp.checksum",
    "tcp_urgent": "tcp.urgent_pointer",
    "udp_source_port": "udp.srcport",
    "udp_destination_port": "udp.dstport",
    "udp_length": "udp.length",
    "udp_checksum": "udp.checksum",
    "icmp_type": "icmp.type",
    "icmp_code": "icmp.code",
    "icmp_checksum": "icmp.checksum",
}


def read(path, format, truth=None):
    """Return all columns of a file as a frame, with labels from a list of attacks if given."""
    source = open_source(path, load_format(format))
    if truth:
        source = with_labels(source, read_truth(truth, "America/New_York"), "label")
    frames = []
    for cells in source.batches():
        columns = [column.to_pylist() for column in cells.columns.values()]
        frames.append(pd.DataFrame(dict(zip(source.header, columns, strict=True))))
    return pd.concat(frames)


def by_tshark(path):
    """Return a capture's features and times as tshark decodes them, under featpop's names."""
    other_fields = ["ip.src", "ip.dst", "eth.dst", "eth.src", "tcp.options", "frame.time_epoch"]
    fields = [*TSHARK_FIELDS.values(), *other_fields]
    command = ["tshark", "-n", "-r", path, "-T", "fields", "-E", "occurrence=f"]
    lines = subprocess.check_output([*command, *(f"-e{name}" for name in fields)], text=True)
    table = pd.DataFrame([line.split("\t") for line in lines.splitlines()], columns=fields)
    # tshark also decodes the UDP header that an ICMP error quotes.
    table.loc[table["icmp.type"] != "", table.columns.str.startswith("udp")] = ""
    columns = {
        name: [int(cell or "-1", 0) for cell in table[field]]
        for name, field in TSHARK_FIELDS.items()
    }
    for name, field in (("destination", "eth.dst"), ("source", "eth.src")):
        address = table[field].str.replace(":", "").map(lambda cell: int(cell, 16))
        columns |= {f"ether_{name}_high": address // 2**24, f"ether_{name}_low": address % 2**24}
    options = table["tcp.options"].map(lambda cell: int(cell.replace(":", "")[:8] or "0", 16))
    return pd.DataFrame(columns).assign(
        tcp_options=options.where(table["tcp.flags"] != "", -1),
        ip_source=table["ip.src"],
        ip_destination=table["ip.dst"],
        time=table["frame.time_epoch"].astype(float),
    )


def assert_like_tshark(path):
    """Check that all features and times equal tshark's, and return those as a frame."""
    expected = by_tshark(path)
    assert len(expected.columns) == len(packets.FEATURES) + 1 == 34
    pd.testing.assert_frame_equal(read(path, "pcap")[expected.columns], expected, rtol=1e-15)
    return expected


def test_a_capture_of_loopback_reads_as_in_tshark(tmp_path):
    """Real TCP, UDP and ICMP packets agree with tshark, even where they are cut short."""
    need("tshark")
    host = "127.0.0.77"
    command = ["dumpcap", "-i", "lo", "-f", f"host {host}", "-c", "7", "-s", "96"]
    command += ["-a", "duration:60", "-w", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as capture:
        if not (start := capture.stdout.read(4)):
            pytest.skip("capturing needs root")
        with (
            socket.create_server((host, 0)) as server,
            socket.socket(type=socket.SOCK_DGRAM) as udp,
        ):
            udp.bind((host, 0))
            udp.connect((host, server.getsockname()[1]))
            udp.send(b"to a closed port, which ICMP answers")
            with socket.create_connection(server.getsockname()) as client:
                client.sendall(b"x" * 500)
        (tmp_path / "a.pcapng").write_bytes(start + capture.stdout.read())
    rows = assert_like_tshark(tmp_path / "a.pcapng")
    assert set(rows["ip_protocol"]) == {1, 6, 17}
    assert rows["ether_size"].max() > 500


def write_packets(path, rows):
    """Write a pcap file of TCP packets, each from a time, two hosts, two ports and a size."""
    with path.open("wb") as file:
        writer = dpkt.pcap.Writer(file)
        for time, source, destination, ports, size in rows:
            tcp = dpkt.tcp.TCP(sport=ports[0], dport=ports[1], seq=2**31 + size, data=b"x" * size)
            addresses = {"src": socket.inet_aton(source), "dst": socket.inet_aton(destination)}
            ip = dpkt.ip.IP(p=6, data=tcp, **addresses)
            writer.writepkt(dpkt.ethernet.Ethernet(src=b"abcdef", dst=b"uvwxyz", data=ip), time)
    return path


def test_packets_are_labelled_by_time_and_hosts(tmp_path):
    """An attack covers both directions between its hosts, up to the end of its last second."""
    (tmp_path / "truth").write_text(TRUTH, "utf-16", newline="\r\n")
    rows = {
        (NOON - 0.5, ATTACKER, SERVER): "normal",
        (NOON, ATTACKER, SERVER): "burst",
        (NOON + 1, "10.0.0.7", SERVER): "normal",
        (NOON + 60.9, SERVER, ATTACKER): "burst",
        (NOON + 61, ATTACKER, SERVER): "normal",
    }
    path = write_packets(tmp_path / "a.pcap", [(*row, (1, 2), 0) for row in rows])
    (tmp_path / "a.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert read(tmp_path / "a.gz", "pcap", tmp_path / "truth")["label"].tolist() == [*rows.values()]
    need("tshark")
    assert_like_tshark(path)


def test_darpas_truth_list(shared):
    """All 201 attacks of DARPA 1999's real list are read."""
    attacks = read_truth(shared / "darpa1999/master_identifications.list", "America/New_York")
    assert len(attacks) == 201
    assert datetime.fromtimestamp(attacks[0].start, UTC).isoformat() == "1999-03-29T13:18:35+00:00"
    assert (attacks[0].attackers, attacks[2].name) == ({"209.154.98.104"}, "ntfsdos")
    assert all(attack.victims for attack in attacks)


def test_refusals(tmp_path):
    """A wrong format, a malformed duration and a truncated capture are each refused."""
    path = write_packets(tmp_path / "a.pcap", [(NOON, ATTACKER, SERVER, (1, 2), 0)])
    with pytest.raises(InputError, match="it has the format flows"):
        read(path, "table")
    (tmp_path / "truth").write_text(TRUTH.replace("Duration: 00:01:00", "Duration: 1 min"))
    with pytest.raises(InputError, match="attack 1: the duration '1 min' is not like"):
        read(path, "pcap", tmp_path / "truth")
    path.write_bytes(path.read_bytes() + b"half")
    with pytest.raises(InputError, match="cut short after packet 1"):
        read(path, "pcap")


@pytest.mark.workflow
def test_a_capture_through_the_study(tmp_path):
    """UIAD trains on the packets within `data.where`, and its detector flags the attack."""
    rng = np.random.default_rng(0)
    rows = [
        (NOON + second, f"10.0.1.{second % 4}", SERVER, (2000, 80), int(rng.integers(40, 60)))
        for second in range(300)
    ]
    rows += [(NOON + second, SERVER, "10.0.1.1", (80, 2000), 100) for second in range(50)]
    rows += [(NOON + second, ATTACKER, SERVER, (2000, 80), 900 + second) for second in range(60)]
    rows += [(NOON + second, "10.0.1.1", SERVER, (2000, 25), 50) for second in range(30)]
    write_packets(tmp_path / "a.pcap", rows)
    write_packets(tmp_path / "mail.pcap", rows[-30:])
    (tmp_path / "truth.list").write_text(TRUTH)
    where = {"server": "172.016.114.050", "server_port": 80}
    data = {"format": "pcap", "files": "*.pcap", "truth": "truth.list", "where": where}
    project = Project(tmp_path, QUICK_CONFIG | {"data": data})
    project.run()
    outcomes = project.read("data/cleaning").groupby("outcome")["rows"].sum()
    assert outcomes.to_dict() == {"kept": 410, "outside the filter": 60}
    verdicts, _ = detected(project.results / "uiad/detector.npz", tmp_path / "a.pcap")
    assert (verdicts["verdict"][:350] == "normal").mean() > 0.97
    assert verdicts["verdict"][350:].tolist() == ["attack"] * 60 + ["unscored"] * 30


def flows_xml(count):
    """Return so many flows in ISCX 2012's XML. Every fifth is an attack that sends more."""
    rng = np.random.default_rng(0)
    flows = []
    for i in range(count):
        attack = i % 5 == 0
        fields = {
            "appName": "HTTPWeb",
            "totalSourceBytes": rng.integers(300, 400) * (31 if attack else 1),
            "totalDestinationBytes": i % 7,
            "totalDestinationPackets": 3,
            "totalSourcePackets": 4,
            "direction": "R2L",
            "sourceTCPFlagsDescription": "F,S,A",
            "destinationTCPFlagsDescription": "N/A",
            "protocolName": "tcp_ip",
            "sourcePort": 3000 + i,
            "destinationPort": 80,
        }
        fields |= {"source": f"10.0.0.{i % 3}", "destination": "192.168.5.122"}
        fields |= {"sourcePayloadAsUTF": "GET /?a&amp;b", "Tag": "Attack" if attack else "Normal"}
        elements = "".join(f"<{name}>{value}</{name}>\n" for name, value in fields.items())
        flows.append(f"<Day>{elements}</Day>")
    return f'<?xml version="1.0"?>\n<dataroot>{"".join(flows)}</dataroot>'


@pytest.mark.workflow
def test_xml_through_init_and_the_study(tmp_path):
    """UIAD runs on the config that `init` writes for XML, and its detector reads XML too."""
    (tmp_path / "a.xml").write_text(flows_xml(300))
    project = Project(
        tmp_path, yaml.safe_load(config_text([str(tmp_path / "a.xml")])) | QUICK_CONFIG
    )
    project.config["data"]["where"] = {"destination": ["192.168.5.122"], "destinationPort": [80]}
    project.run()
    assert project.read("uiad/evaluation").set_index("model")["accuracy"]["uiad"] > 0.97
    verdicts, _ = detected(project.results / "uiad/detector.npz", tmp_path / "a.xml")
    assert (verdicts["verdict"][::5] == "attack").all()


def test_xml_equals_its_copy_in_csv(tmp_path):
    """A copy in CSV, with an index and a renamed label column, gives the same rows."""
    (tmp_path / "a.xml").write_text(flows_xml(20))
    read(tmp_path / "a.xml", "iscx2012").rename(columns={"Tag": "Label"}).to_csv(tmp_path / "a.csv")
    xml, csv = (
        store_of(tmp_path / suffix, [tmp_path / f"a.{suffix}"], format="iscx2012")
        for suffix in ("xml", "csv")
    )
    assert frame_of(xml).equals(frame_of(csv))
    assert set(xml.features) == set(iscx2012.FEATURES)


def test_real_iscx_flows(shared):
    """Two real flows are read with their sizes and tags."""
    flows = pd.concat(read(path, "iscx2012") for path in sorted(shared.glob("iscx2012/*.xml")))
    assert flows[["totalSourceBytes", "Tag"]].values.tolist() == [
        ["358", "Attack"],
        ["16076", "Normal"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE d [<!ENTITY a "b">]><dataroot><f><Tag>&a;</Tag></f></dataroot>', "entities"),
        (flows_xml(2)[:-30], "not valid XML.* line 31"),
    ],
)
def test_refused_xml(tmp_path, text, message):
    """XML that declares entities or is cut short is refused."""
    (tmp_path / "a.xml").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.xml", "iscx2012")
