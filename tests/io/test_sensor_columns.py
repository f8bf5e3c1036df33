"""Test what the columns of Zeek, Suricata, nfdump, Argus, NetFlow and CIC-DDoS2019 hold."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from helpers import frame_of, store_of

from featpop.commands.init import config_text
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.data.ingest.stage import ingest
from featpop.detection.input_rows import read_rows
from featpop.errors import InputError
from featpop.io.formats import load_format
from featpop.studies.transfer.matching import match_features

ZEEK = "duration,orig_pkts,orig_ip_bytes,label\n1.5,1,50,Benign\n2,3,60,dos\n"


def store_from(folder, text, format):
    """Return the store of a file with this text, in a new folder within `folder`."""
    name = str(len(list(folder.iterdir())))
    (folder / f"{name}.log").write_text(text)
    label = "label" if format == "zeek" else None
    return store_of(folder / name, [folder / f"{name}.log"], format=format, label=label)


def shared_names(folder, *networks):
    """Return the features that networks share. Each network is a file's text and its format."""
    stores = [store_from(folder, text, format) for text, format in networks]
    formats = [load_format(format) for _, format in networks]
    return {shared.feature.name for shared in match_features(stores, formats)}


def detector_reads(path, format, *names):
    """Return the one batch in which a detector with these numeric features reads a file."""
    [batch] = read_rows(path, ReadSettings(format=format), Preparation(list(map(Feature, names))))
    return batch


@pytest.mark.parametrize(
    "text",
    [
        "#fields\tduration\torig_bytes\torig_pkts\tlabel\n2.5\t9\t4\ta\n-\t-\t1\tb\n1\t3\t-\tb\n",
        "duration,orig_bytes,orig_pkts,label\n2.5,9,4,a\n,,1,b\n1,3,,b\n",
        '{"duration":2.5,"orig_bytes":9,"orig_pkts":4,"label":"a"}\n{"orig_pkts":1,"label":"b"}\n'
        '{"duration":1,"orig_bytes":3,"label":"b"}\n',
    ],
    ids=["log", "csv", "json"],
)
def test_zeeks_unset_duration_and_bytes_are_zero(tmp_path, text):
    """Other columns stay missing, and a row is not blank if a detector reads only unset cells."""
    values = frame_of(store_from(tmp_path, text, "zeek")).drop(columns="label")
    np.testing.assert_array_equal(values, [[2.5, 9, 4], [0, 0, 1], [1, 3, np.nan]])
    batch = detector_reads(tmp_path / "0.log", "zeek", "duration")
    assert batch.values[batch.usable].tolist() == [[2.5], [0], [1]]


def test_a_zeek_row_without_a_duration_or_a_service_is_not_blank(tmp_path):
    path = tmp_path / "conn.json"
    path.write_text('{"ts":1.5e9,"duration":2.5,"service":"dns"}\n{"ts":1.6e9}\n')
    preparation = Preparation([Feature("duration"), Feature("service", ["", "dns"])])
    [batch] = read_rows(path, ReadSettings(format="zeek"), preparation)
    assert batch.values[batch.usable].tolist() == [[2.5, 1], [0, 0]]


def test_a_word_or_a_blank_row_of_zeek_is_not_zero(tmp_path):
    (tmp_path / "conn.csv").write_text("duration,proto\nlong,tcp\n,\n-,tcp\n")
    batch = detector_reads(tmp_path / "conn.csv", "zeek", "duration")
    assert batch.usable.tolist() == [False, False, True]


def flow_event(start, end, label):
    """Return Suricata's record of a flow between two seconds of one minute."""
    flow = {"start": f"2024-05-06T10:10:{start:09.6f}+0200", "age": int(end) - int(start)}
    flow |= {"end": f"2024-05-06T10:10:{end:09.6f}+0200", "pkts_toserver": int(end)}
    return {"event_type": "flow", "flow": flow, "label": label}


EVENTS = [flow_event(1.9, 2.100001, "a"), flow_event(3.1, 3.9, "b")]
EVE = "".join(json.dumps(event) + "\n" for event in EVENTS)


@pytest.mark.parametrize("text", [EVE, pd.json_normalize(EVENTS).to_csv()], ids=["json", "csv"])
def test_suricatas_duration_is_its_end_minus_its_start(tmp_path, text):
    """It is this duration that matches Zeek's. An older detector still gets `flow.age`."""
    store = store_from(tmp_path, text, "suricata")
    assert frame_of(store)["flow.duration"].tolist() == pytest.approx([0.200001, 0.8])
    assert detector_reads(tmp_path / "0.log", "suricata", "flow.age").values.tolist() == [[1], [0]]
    shared = shared_names(tmp_path, (text, "suricata"), (ZEEK, "zeek"))
    assert shared == {"flow.duration", "flow.pkts_toserver"}


def test_suricatas_other_events_are_counted_to_the_end_of_the_file(tmp_path):
    """These events fill several blocks after the last flow."""
    statistics = json.dumps({"event_type": "stats", "stats": "x" * 10_000}) + "\n"
    [sentence] = store_from(tmp_path, EVE + statistics * 2000, "suricata").losses
    assert "2,000 events" in sentence


def test_init_counts_the_other_events_of_a_real_log(shared, capsys):
    path = shared / "suricata/westermo_right.eve.json.gz"
    with gzip.open(path) as file:
        assert sum(json.loads(line)["event_type"] != "flow" for line in file) == 564
    text = config_text([str(path)], incidents=str(shared / "westermo/incidents.csv"))
    assert "564 events" in text + capsys.readouterr().err


def test_nfdumps_one_way_rows_match_only_each_other(tmp_path):
    nfdump = ("td,pr,ipkt,ibyt,label\n1,TCP,2,80,a\n3,TCP,4,90,b\n", "nfdump")
    assert not shared_names(tmp_path, nfdump, (ZEEK, "zeek"))
    assert shared_names(tmp_path, nfdump, nfdump) == {"td", "ipkt", "ibyt"}


def test_netflows_damaged_duration_is_described_and_matches_nothing(tmp_path):
    """A file with the same header and real durations is not affected."""
    text = "FLOW_DURATION_MILLISECONDS,IN_PKTS,Attack\n0,1,Benign\n{},2,dos\n"
    damaged, intact = (text.format(4294951), "netflow"), (text.format(16), "netflow")
    assert "Damaged" in store_from(tmp_path, *damaged).meaning("FLOW_DURATION_MILLISECONDS")
    for other in (damaged, intact, (ZEEK, "zeek")):
        assert shared_names(tmp_path, damaged, other) == {"IN_PKTS"}
        assert len(shared_names(tmp_path, other, damaged)) == 1
    assert "duration" in shared_names(tmp_path, (ZEEK, "zeek"), intact)


def test_ddos2019_has_its_own_order_of_flags():
    ddos = load_format("cic-ddos2019")
    held = {"RST": "PSH", "ACK": "SYN", "URG": "ACK", "CWE": "FIN", "SYN": "RST"}
    for column, flag in held.items():
        assert f"flag {flag} " in ddos.features[f"{column}_Flag_Count"]
    for column in ("FIN", "PSH", "ECE"):
        assert "unknown" in ddos.features[f"{column}_Flag_Count"]
    assert not ddos.is_trait("RST_Flag_Count", [])


@pytest.mark.parametrize(
    ("start", "port", "cause"),
    [
        ("22:13:25.000000", "22", "line 2: StartTime is '22:13:25.000000'"),
        ("1700000005.0", "ssh", "line 2: Dport is 'ssh'"),
        ("1700000005.0", "0x0303", None),
    ],
)
def test_argus_default_output_is_refused_with_the_right_command(tmp_path, start, port, cause):
    flows, incidents = tmp_path / "flows.csv", tmp_path / "incidents.csv"
    flows.write_text(f"StartTime,Dport,TotPkts\n{start},{port},1\n{start},22,2\n")
    incidents.write_text("start,end,label,port\n1700000000,1700000030,guessing,22\n")
    arguments = (flows, tmp_path / "out", ReadSettings(format="argus", label="incident"))
    if cause:
        with pytest.raises(InputError, match=f"{cause}.*`ra -u -n -c ,`"):
            ingest(*arguments, incidents=incidents)
    else:
        ingest(*arguments, incidents=incidents)


def test_argus_aligned_columns_are_refused_with_the_right_command(tmp_path):
    path = tmp_path / "flows.txt"
    path.write_text("      StartTime      Flgs  Proto   SrcAddr\n22:13:25.0  e   tcp  10.0.0.1\n")
    with pytest.raises(InputError, match="ra -u -n -c ,"):
        config_text([str(path)])


@pytest.mark.parametrize("heading", ["TotAppByte", "TotAppBytes"])
def test_argus_names_and_traits(tmp_path, heading):
    """An older detector, whose feature is `TotAppByte`, reads either heading."""
    store = store_from(
        tmp_path, f"{heading},sHops,dHops,TcpOpt,Label\n1,2,3,M,a\n5,6,7,w,b\n", "argus"
    )
    assert store.meaning("TotAppBytes")
    assert set(store.traits()) == {"sHops", "dHops", "TcpOpt"}
    assert detector_reads(tmp_path / "0.log", "argus", "TotAppByte").values.tolist() == [[1], [5]]
