"""Test flows from captures, the output of Suricata and nfdump, and labels from incidents."""

import gzip
import json
import subprocess

import dpkt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import FEATPOP, frame_of, loaded, need, run
from traffic import MONDAY, office

from featpop.commands.init import config_text
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store.assemble import assemble
from featpop.data.store.store import Store
from featpop.errors import InputError
from featpop.io.network.flows import flows
from featpop.io.times import seconds

ATTACKS = [(10, "scan", "10.0.9.1"), (30, "guessing", "10.0.9.2")]
INCIDENTS = """start,end,label,source
2024-05-06T08:10:00Z,2024-05-06T08:10:30Z,scan,10.0.9.1
2024-05-06T08:30:00Z,2024-05-06T08:31:00Z,guessing,10.0.9.2
"""


@pytest.fixture
def labelled(tmp_path):
    """Provide a function that returns the store of flows and incidents, each a path or text."""

    def as_file(path_or_text, name):
        if not isinstance(path_or_text, str):
            return path_or_text
        (tmp_path / name).write_text(path_or_text)
        return tmp_path / name

    def store(file, incidents, format="table", timezone=None, **options):
        file = as_file(file, "flows.csv")
        incidents = as_file(incidents, "incidents.csv")
        folder = tmp_path / f"store-{len(list(tmp_path.iterdir()))}"
        read_settings = ReadSettings(format=format, label="incident", **options)
        ingested_file = tmp_path / "ingested.parquet"
        ingest(file, ingested_file, read_settings, None, timezone, incidents)
        assemble([ingested_file], [], folder, read_settings, keep_constant=True)
        return Store(folder)

    return store


def labels(store):
    """Return the label of each row of a store."""
    return frame_of(store)["label"].tolist()


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    """Provide a capture of 300 normal flows and the two `ATTACKS`."""
    return office(tmp_path_factory.mktemp("office") / "a.pcap", MONDAY, ATTACKS, flows=300)


@pytest.mark.slow
def test_westermos_packets_are_all_accounted_for(shared, tmp_path):
    """`featpop flows` prints the same on every run, and agrees with NFStream used directly."""
    command = [FEATPOP, "flows", shared / "westermo/right.pcap.gz"]
    first, second = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert first.stdout == second.stdout
    assert first.stderr.startswith("35,067 packets: 22,896 in 15,649 flows, and 12,171 in none")

    from nfstream import NFStreamer

    plain = tmp_path / "plain.pcap"
    ours = tmp_path / "ours.csv"
    plain.write_bytes(gzip.decompress(command[-1].read_bytes()))
    ours.write_text(first.stdout)
    options = {
        "statistical_analysis": True,
        "accounting_mode": 1,
        "n_dissections": 0,
        "n_meters": 1,
    }
    table = pd.read_csv(ours)
    direct = NFStreamer(str(plain), **options).to_pandas()[table.columns]
    direct = direct.sort_values(list(table.columns[:7]), ignore_index=True)
    pd.testing.assert_frame_equal(table, direct, check_dtype=False)


def test_pcapng_and_joined_captures_give_the_same_flows(capture, tmp_path):
    """The kind of capture file changes no flow, and a truncated one is refused."""
    with capture.open("rb") as file:
        packets = list(dpkt.pcap.Reader(file))
    with (tmp_path / "joined.pcapng").open("wb") as file:
        for half in (packets[:500], packets[500:]):
            dpkt.pcapng.Writer(file).writepkts(half)
    table, unused_packets = flows(capture)
    assert (len(table), unused_packets) == (420, {})
    assert flows(tmp_path / "joined.pcapng")[0].equals(table)
    (tmp_path / "cut.pcap").write_bytes(capture.read_bytes()[:-10])
    with pytest.raises(InputError, match="cut short"):
        flows(tmp_path / "cut.pcap")


def test_a_capture_and_its_csv_give_the_same_rows_and_no_address(capture, labelled, tmp_path):
    """Reading a capture equals reading the output of `featpop flows` for it."""
    printed = subprocess.run([FEATPOP, "flows", capture], capture_output=True, text=True).stdout
    from_capture = frame_of(labelled(capture, INCIDENTS, "flows"))
    from_csv = frame_of(labelled(printed, INCIDENTS, "flows"))
    pd.testing.assert_frame_equal(from_capture, from_csv)
    assert from_csv["label"].value_counts().to_dict() == {"normal": 300, "scan": 60, "guessing": 60}
    assert not [name for name in from_csv if name.endswith(("_ip", "_port", "seen_ms"))]
    with pytest.raises(InputError, match="Pass --incidents"):
        config_text([str(capture)])


def test_only_uiad_sees_a_packets_addresses(tmp_path):
    """Other studies drop the identifiers, so they cannot share a config with UIAD."""
    config = "name: a\ndata: {format: pcap, files: a, truth: b}\ndatasets: {c: d}\n"
    assert not loaded(tmp_path, config + "studies: uiad").data.drop
    dropped = loaded(tmp_path, config).data.drop
    assert {"ip_source", "ether_source_low", "tcp_sequence", "udp_checksum"} <= set(dropped)
    with pytest.raises(InputError, match="uiad needs a config of its own"):
        loaded(tmp_path, config + "studies: [uiad, popularity]")


@pytest.mark.parametrize("point", ["left", "right", "bottom"])
def test_westermos_incidents_give_the_authors_labels(shared, labelled, point):
    """Every flow gets its published label, and local times do so once their zone is named."""
    file = shared / f"westermo/flows_{point}.csv.gz"
    incidents = shared / "westermo/incidents.csv"
    published = pd.read_csv(file, usecols=["IT_M_Label"])["IT_M_Label"].replace("Normal", "normal")
    assert labels(labelled(file, incidents, time=["start", "end"])) == published.tolist()
    if point == "right":
        local = {"time": ["startDate", "endDate"]}
        assert (
            labels(labelled(file, incidents, timezone="Europe/Stockholm", **local))
            == published.tolist()
        )
        with pytest.raises(InputError, match=r"only some have a zone.*data\.timezone"):
            labelled(file, incidents, **local)


FLOWS = """from,to,port,start,end,bytes
10.0.0.1,10.0.1.7,22,1700000000,1700000009,1
10.0.1.7,10.0.0.1,22,1700000009,1700000010,2
10.0.0.2,10.0.1.7,80,1700000015,1700000016,3
2001:db8::1,2001:db8::2,22,1700000020,1700000021,4
10.0.0.1,10.0.1.7,22,1700000021,1700000022,5
"""
COLUMNS = {"time": ["start", "end"], "groups": ["from", "to"], "port": "port"}


@pytest.mark.parametrize(
    ("incidents", "expected"),
    [
        ("start,end,label\n1700000010,1700000020,a", "-aaa-"),
        ("Start,End,Label\n2023-11-14T23:13:30+01:00,2023-11-14 22:13:40Z,a", "-aaa-"),
        ("label;start;end\na;1700000000;1700000030\nb;1700000014;1700000017", "aabaa"),
        ("start,end,label,source\n1700000000,1700000030,a,10.0.0.1", "aa--a"),
        ("start,end,label,source\n1700000000,1700000030,a,10.0.0.2/31 2001:DB8::/32", "--aa-"),
        ("start,end,label,source,destination\n1700000000,1700000030,a,,010.000.001.007", "aaa-a"),
        (
            "start,end,label,port\n1700000000,1700000030,a,70 - 90\n1700000021,1700000021,b,",
            "--abb",
        ),
    ],
)
def test_which_flows_an_incident_labels(labelled, incidents, expected):
    """Times, hosts and ports select the `FLOWS`. In `expected`, a dash is a normal flow."""
    flow_labels = labels(labelled(FLOWS, incidents, **COLUMNS))
    assert "".join(flow_labels).replace("normal", "-") == expected


@pytest.mark.parametrize(
    ("incidents", "message"),
    [
        ("start,stop,label\n1,2,a", "lacks 'end'"),
        ("start,end,label,src_ip\n1,2,a,10.0.0.1", "call its column 'src_ip' source"),
        ("start,end,label\n1700000010,1700000000,a", "line 2: it ends before it starts"),
        (
            "start,end,label\nyesterday,2023-11-14T22:13:40Z,a",
            "line 2: 'yesterday' is not one clear time",
        ),
        (
            "start,end,label\n2023-11-14T22:13:40Z,2023-11-15,a",
            "'2023-11-15' is not one clear time",
        ),
        ("start,end,label\n1.7E+09,1700000030,a", "is not one clear time"),
        ("start,end,label,Attacker IP(s)\n1,2,a,x", "call its column"),
        ("start,end,label,who\n1,2,a,10.0.0.1", "call its column 'who'"),
        ("start,end,label,source\n1,2,a,10.0.0.1 - 10.0.0.9", "'-' is not an address"),
        ("start,end,label,source\n1,2,a,not 10.0.0.1", "'not' is not an address"),
        ("start,end,label,source\n1,2,a,10.0.0.1:22", "is not an address"),
        ("start,end,label,port\n1,2,a,90-80", "is not a port"),
        ("start,end,label\n01/02/2023 10:00,01/02/2023 11:00,a", "day and month could be swapped"),
        ("start,end,label,source\n1700000000,1700000030,a,10.0.0.300", "is not an address"),
        ("start,end,label\n2023-11-14 22:13,2023-11-14 22:14,a", "only some have a zone"),
        ("start,end,label\n1600000000,1600000001,a", "No incident matches.*2023-11-14.*2020-09-13"),
    ],
)
def test_a_wrong_list_of_incidents(labelled, incidents, message):
    """A list that is malformed, ambiguous or matches nothing is refused with its cause."""
    with pytest.raises(InputError, match=message):
        labelled(FLOWS, incidents, **COLUMNS)


def test_an_incident_without_a_row_is_named_with_both_ranges(labelled):
    """The warning gives the period of the rows, and the line and period of the incident."""
    incidents = "start,end,label\n1700000000,1700000001,a\n1700003600,1700003660,late"
    (loss,) = labelled(FLOWS, incidents, **COLUMNS).losses
    assert "The rows run from 2023-11-14T22:13:20Z to 2023-11-14T22:13:42Z." in loss
    assert loss.endswith("line 3 (late, from 2023-11-14T23:13:20Z to 2023-11-14T23:14:20Z).")


@pytest.mark.parametrize(
    "time",
    ["2024-05-06 08:10:00 UTC", "2024-05-06 8:10 AM", "2024/05/06 08:10", "2024-05-06 10:10 UTC+2"],
)
def test_a_date_that_starts_with_its_year_has_the_month_next(time):
    """Such a date is never read with the day before the month, and UTC+2 is ahead of UTC."""
    assert seconds(pa.array([time])).tolist() == [MONDAY + 600]


def test_dates_are_read_in_the_order_that_meets_the_incidents(labelled):
    """The date 01/02/2023 is in January or in February, depending on the incident's date."""
    rows = "at,bytes\n01/02/2023 10:00:05,1\n01/02/2023 10:30:00,2\n"
    for day in ("2023-01-02", "2023-02-01"):
        incidents = f"start,end,label\n{day} 10:00,{day} 10:01,a"
        assert labels(labelled(rows, incidents, time=["at"])) == ["a", "normal"]


def test_a_zeek_flow_lasts_for_its_duration(labelled):
    """A flow that starts before an incident matches it if its duration reaches that far."""
    log = "#fields\tts\tduration\torig_bytes\n1700000000\t12\t1\n1700000000\t-\t2\n"
    flow_labels = labels(labelled(log, "start,end,label\n1700000010,1700000020,a", "zeek"))
    assert flow_labels == ["a", "normal"]


def eve(second, **overrides):
    """Return one of Suricata's flow events, at this second of the scan's minute."""
    stamp = f"2024-05-06T10:10:{second:02}+0200"
    flow = {"pkts_toserver": second, "pkts_toclient": 1, "bytes_toserver": 60, "bytes_toclient": 54}
    flow |= {"start": stamp, "end": stamp, "age": 0, "state": "new", "alerted": second < 31}
    hosts = {"src_ip": "10.0.9.1", "src_port": 4000, "dest_ip": "10.0.0.2", "dest_port": 22}
    return {
        "timestamp": stamp,
        "flow_id": second,
        "event_type": "flow",
        **hosts,
        "flow": flow,
    } | overrides


def test_suricatas_flow_records(labelled, tmp_path):
    """Other events are counted and skipped, and Suricata's own verdict is not a feature."""
    events = [
        {"timestamp": "2024-05-06T10:00:00.1+0200", "event_type": "stats", "stats": {"uptime": 8}},
        eve(5, proto="TCP", tcp={"syn": True, "rst": True, "tcp_flags": "16"}),
        eve(6, event_type="alert", payload_printable='{"event_type":"flow"}', proto=6),
        eve(50, proto="UDP", app_proto="dns"),
    ]
    file = tmp_path / "eve.json"
    file.write_text("".join(json.dumps(event) + "\n" for event in events))
    store = labelled(file, INCIDENTS, "suricata")
    assert frame_of(store)[["flow.pkts_toserver", "label"]].values.tolist() == [
        [5, "scan"],
        [50, "normal"],
    ]
    assert store.files[0].outcomes == {"kept": 2, "no flow record": 2}
    assert {"tcp.syn", "tcp.urg", "app_proto"} <= set(store.features)
    assert not {"flow.alerted", "flow_id", "src_port"} & set(store.features)


def test_nfdumps_own_csv_and_json_give_the_same_rows(capture, labelled, tmp_path):
    """Both outputs of the real nfdump are recognised, and they hold all of the packets."""
    need("nfdump")
    (tmp_path / "nf").mkdir()
    run(["nfpcapd", "-r", capture, "-w", "nf"], tmp_path)
    (tmp_path / "incidents.csv").write_text(INCIDENTS)
    frames = []
    for output_format in ("csv", "json"):
        text = run(["nfdump", "-R", "nf", "-o", output_format], tmp_path, env={"TZ": "Asia/Tokyo"})
        file = tmp_path / f"out.{output_format}"
        file.write_text(text)
        options = {"incidents": str(tmp_path / "incidents.csv"), "timezone": "Asia/Tokyo"}
        assert loaded(tmp_path, config_text([str(file)], **options)).data.format == "nfdump"
        store = labelled(file, INCIDENTS, "nfdump", "Asia/Tokyo")
        frames.append(frame_of(store).drop(columns=["opkt", "obyt"]))
        assert store.preparation.only(["pr"]).features[0].categories == ["TCP"]
    pd.testing.assert_frame_equal(*frames, atol=0.0011)
    assert frames[0]["label"].value_counts()[["scan", "guessing"]].tolist() == [120, 120]
    assert frames[0]["ipkt"].sum() == np.sum(flows(capture)[0]["bidirectional_packets"].to_numpy())


def test_nfdumps_later_csv(labelled):
    """The column names of later releases are understood, and the footer is skipped."""
    text = "firstSeen,duration,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes,flows\n"
    text += "2024-05-06 08:09:59.500,1.0000,6,10.0.0.2,22,10.0.9.1,4000,6,693,1\n"
    text += "2024-05-06 08:09:58.500,1.0000,17,10.0.9.1,53,10.0.0.2,53,1,70,1\n"
    text += "Summary\nflows,bytes,packets,avg_bps,avg_pps,avg_bpp\n2,763,7,1,1,109\n"
    saved_by_spreadsheet = text.replace(",", ";")
    store = labelled(saved_by_spreadsheet, INCIDENTS, "nfdump", "UTC")
    assert (store.features, labels(store)) == (["ibyt", "ipkt", "pr", "td"], ["scan", "normal"])
