"""What an analyst gets from `featpop detect`: pipes, kept columns, reasons, alerts and the rule."""

import gzip
import io
import json
import os
import select
import signal
import sqlite3
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import FEATPOP, ROOT, follow, save, store_of, training, verdicts_in
from traffic import MONDAY, office

from featpop import Results
from featpop.commands.detect import detect
from featpop.commands.printer import Output
from featpop.commands.rule import rule_text
from featpop.data.ingest.preparation import Feature
from featpop.data.store.datasets import Datasets
from featpop.detection import alerts as alerts_module
from featpop.detection import bursts
from featpop.detection.explanation import contributions
from featpop.detection.file_format import load
from featpop.detection.rules.rule import Rule
from featpop.detection.rules.search import learn_rule
from featpop.errors import InputError
from featpop.io import pipe as pipe_module


def printed(model, file, **output):
    detect(model, file, out := io.StringIO(), output=Output(**output))
    return out.getvalue()


def piped(model, content, *options):
    done = subprocess.run(
        [FEATPOP, "detect", model, "-", *options], input=content, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.mark.workflow
def test_the_manual_goes_from_a_capture_to_alerts(tmp_path):
    attacks = [(10 + 20 * at, ["scan", "guessing"][at % 2], f"10.0.9.{at + 1}") for at in range(6)]
    office(tmp_path / "monday.pcap", MONDAY, attacks)
    others = [(33, "guessing", "203.0.113.7"), (77, "scan", "10.0.0.77")]
    office(tmp_path / "tuesday.pcap", MONDAY + 86400, others, seed=1)
    _, alerts, rows, sql = follow(ROOT / "docs/alerts.md", tmp_path)

    alerts = pd.read_csv(io.StringIO("\n".join(alerts.splitlines()[:3])))
    assert alerts[["start", "host", "flagged", "attack_type"]].values.tolist() == [
        ["2024-05-07T08:33:01Z", "203.0.113.7", 60, "guessing"],
        ["2024-05-07T09:17:01Z", "10.0.0.77", 60, "scan"],
    ]
    rows = pd.DataFrame(json.loads(line) for line in rows.splitlines() if line.startswith("{"))
    flagged = rows[rows["verdict"] == "attack"]
    assert flagged["src_ip"].isin([host for *_, host in others]).sum() == 120 > len(flagged) - 40
    assert flagged["because"].str.contains("usual").all()
    pd.read_csv(tmp_path / "tuesday.csv").to_sql("flows", database := sqlite3.connect(":memory:"))
    condition = sql[sql.index("((") :]
    found = pd.read_sql(f"SELECT src_ip FROM flows WHERE {condition}", database)["src_ip"]
    assert found.isin([host for *_, host in others]).sum() > 110 > len(found) - 50
    results = Results(tmp_path / "results/monday")
    assert "held-out normal traffic" in results.summary
    assert results.table("popularity/false_alerts")["seconds"].sum() > 1000


@pytest.fixture(scope="module")
def zeek(shared, tmp_path_factory):
    """A detector from one day, and another day's log."""
    folder = tmp_path_factory.mktemp("zeek")
    read_settings = {"format": "zeek", "label": "label"}
    store = store_of(folder, [shared / "zeek/ctu_normal_40.conn.log.gz"], **read_settings)
    assert not {"local_orig", "local_resp"} & set(store.features)
    recipe = training(Datasets(store, {"attack": ["Malicious"]}, ["Benign"]), read_settings)
    log = gzip.decompress((shared / "zeek/ctu_normal_42.conn.log.gz").read_bytes())
    (folder / "conn.log").write_bytes(log)
    return save(folder / "m.npz", recipe.detector(store.features)), folder / "conn.log"


def test_a_pipe_gives_the_files_output_also_from_tail_and_across_rotations(zeek):
    model, file = zeek
    options, lines = ["--keep", "uid,id.orig_h", "--explain"], file.read_bytes().splitlines(True)
    expected = printed(model, file, keep=["uid", "id.orig_h"], explain=True)
    assert 0.2 < (verdicts_in(expected)["verdict"] == "attack").mean() < 0.9
    assert piped(model, file.read_bytes(), *options) == expected

    header, rows = lines[:8], [line for line in lines if not line.startswith(b"#")]
    swapped = [b"\t".join(np.array(row.split(b"\t"))[[1, 0, *range(2, 23)]]) for row in rows[2000:]]
    other = [line.replace(b"\tts\tuid", b"\tuid\tts") for line in header]
    live = [b"\t".join(row.split(b"\t")[:21]) + b"\n" for row in rows[:1000]]
    rotated = [*live, b"#close\tx\n", *header, *header, *rows[1000:2000], *other, *swapped]
    assert piped(model, b"".join(rotated), *options) == expected


def test_a_pipe_answers_each_row_before_the_next_comes(zeek):
    model, file = zeek
    command = [FEATPOP, "detect", model, "-", "--json", "--keep", "uid"]
    lines = file.read_bytes().splitlines(True)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"".join(lines[:8]))
        for line in lines[8:12]:
            process.stdin.write(line[:30])
            process.stdin.write(line[30:])
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["uid"] == line.split(b"\t")[1].decode()


def test_json_from_a_pipe_may_lack_keys_and_have_damaged_lines(shared, zeek):
    log = gzip.decompress((file := shared / "zeek/nmap_scans.conn.log.gz").read_bytes())
    assert piped(zeek[0], log) == printed(zeek[0], file)
    first = log.splitlines(True)[0]
    verdicts = verdicts_in(piped(zeek[0], first + first[:40] + b"\n" + first))["verdict"]
    assert (verdicts == "unscored").tolist() == [False, True, False]


def test_text_from_the_log_stays_text(zeek, tmp_path):
    model, file = zeek
    lines, uids = file.read_text().splitlines(True), ["=1+1", '-2+cmd|"x",y', "-", "007", "a;=b"]
    rows = [
        "\t".join([own[0], uid, *own[2:]])
        for uid, own in zip(uids, (r.split("\t") for r in lines[8:]), strict=False)
    ]
    (tmp_path / "a.log").write_text("".join([*lines[:8], *rows]))
    text = printed(model, tmp_path / "a.log", keep=["uid"])
    kept = pd.read_csv(io.StringIO(text), dtype=str)["uid"].tolist()
    assert kept == ["'=1+1", '\'-2+cmd|"x",y', "-", "007", "a;=b"]
    assert '"a;=b"' in text
    text = printed(model, tmp_path / "a.log", keep=["uid"], json=True)
    assert [json.loads(line)["uid"] for line in text.splitlines()] == uids
    with pytest.raises(InputError, match="no column 'uuid'; did you mean 'uid'"):
        printed(model, file, keep=["uuid"])


def test_contributions_add_up_to_the_score(zeek):
    detector = load(zeek[0])
    values = detector.reference.edges.T.astype(float)
    lifts = contributions(detector, values)
    assert np.ptp(detector(values) - lifts.sum(axis=1)) < 1e-9
    unused = np.setdiff1d(
        range(values.shape[1]), detector.engine.feature[detector.engine.children[:, 0] > 0]
    )
    assert lifts.any()
    assert not lifts[:, unused].any()


def test_detectors_of_format_1_say_what_they_lack():
    model, rows = ROOT / "tests/format_1/popularity.npz", ROOT / "tests/format_1/rows.csv"
    for option, message in (
        ("explain", "Train it again"),
        ("rule", "no rule"),
        ("alerts", "addresses"),
    ):
        with pytest.raises(InputError, match=message):
            printed(model, rows, **{option: True})


def test_a_burst_is_one_alert_for_the_host_that_it_is_about():
    rng = np.random.default_rng(0)
    times, hosts = (
        rng.uniform(0, 600, 200_000),
        np.column_stack([np.ones(200_000), rng.integers(100, 999, 200_000)]),
    )
    flagged = rng.random(200_000) < 0.01  # host 1 is so busy that these never pause
    assert not bursts.alerts(times, hosts.astype("u8"), flagged, 0.01)

    # 7 scans three hosts, which the sensor puts first; 8 is flagged only every 11 seconds.
    scan = [(100 + at / 4, 2 + at % 3, 7) for at in range(90)] + [
        (11 * at, 8, 9) for at in range(50)
    ]
    times, hosts = (
        np.append(times, [t for t, *_ in scan]),
        np.vstack([hosts, [h for _, *h in scan]]),
    )
    (alert,) = bursts.alerts(times, hosts.astype("u8"), np.append(flagged, [True] * 140), 0.01)
    assert (alert.host, len(alert.rows), alert.flows, alert.start) == (7, 90, 90, 100)


def test_a_pipe_gives_the_files_alerts_and_forgets_old_flows(zeek, tmp_path, monkeypatch):
    model, file = zeek
    lines = file.read_text().splitlines(True)
    refused = next(line for line in lines if "\tS0\t" in line and "Malicious" in line).split("\t")
    scans = [
        (start + at, f"198.51.100.{n}")
        for n, start in enumerate((0, 500, 3000))
        for at in range(40)
    ]
    scans += [(4000 + 2 * at, "198.51.100.9") for at in range(1500)]
    rows = [[f"{1.7e9 + t}", "x", host, "1", f"10.0.0.{t % 7}", *refused[5:]] for t, host in scans]
    (log := tmp_path / "a.log").write_text("".join([*lines[:8], *map("\t".join, rows)]))
    expected = pd.read_csv(io.StringIO(printed(model, log, alerts=True)))
    assert expected["flagged"].tolist() == [40, 40, 40, 1500]

    held, due = [], alerts_module.Alerts.due
    monkeypatch.setattr(
        alerts_module.Alerts,
        "due",
        lambda self, **own: held.append(sum(len(f[0]) for f in self._flows)) or due(self, **own),
    )
    monkeypatch.setattr(pipe_module, "BLOCK_BYTES", 3000)
    os.mkfifo(fifo := tmp_path / "fifo")
    with subprocess.Popen(["cp", log, fifo]):
        found = pd.read_csv(io.StringIO(printed(model, fifo, alerts=True)))
    pd.testing.assert_frame_equal(found[:3], expected[:3])
    assert found["host"].tolist() == expected["host"].tolist()
    assert max(held) < 500


def test_the_search_finds_a_planted_rule():
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.integers(0, 20, (6000, 3)), rng.integers(0, 3, 6000)]).astype(
        float
    )
    features = [*map(Feature, "abc"), Feature("proto", ["icmp", "tcp", "udp"])]
    planted = Rule(features, [[(0, ">", 15), (3, "=", 2)], [(1, "<=", 1), (2, ">", 9)]])
    found = learn_rule(values, planted(values), features, 0.001)
    assert sorted(line[3:] for line in found.lines()) == [
        "a > 15 and proto is udp",
        "b <= 1 and c > 9",
    ]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_sqlite_flags_exactly_the_rules_rows(tmp_path, as_text, seed):
    rng = np.random.default_rng(seed)
    names, size = [" Flow Byts/s", 'say "x"', "select", "größe; --"], 600
    cells = [
        rng.choice(["0", "1.5", "-3", "1e3", "250", "", "Infinity", "-Infinity", "NaN", "-"], size),
        rng.choice(["tcp", "TCP", "it's", "Éa", "80", "", "-", "?"], size),
        rng.choice(["3000000001", "3000000002", "3000000003", ""], size),
        np.where(rng.random(size) < 0.2, "", rng.normal(size=size).round(3).astype(str)),
    ]
    table = pd.DataFrame(dict(zip(names, cells, strict=True)))
    table.assign(kind=rng.choice(["ok", "bad"], size)).to_csv(
        file := tmp_path / "a.csv", index=False
    )
    store = store_of(tmp_path, [file], format="table", label="kind")
    read_settings = {"format": "table", "label": "kind"}
    detector = training(Datasets(store, {"bad": ["bad"]}, ["ok"]), read_settings).detector(
        store.features
    )

    def condition(at):
        feature = store.preparation.features[at]
        if feature.categories:
            return at, rng.choice(["=", "!="]), int(rng.integers(len(feature.categories)))
        return at, rng.choice(["<=", ">"]), feature.offset + float(rng.choice([0, 1, 1.5]))

    clauses = [[condition(int(at)) for at in rng.choice(4, 2, replace=False)] for _ in range(2)]
    object.__setattr__(detector, "rule", Rule(store.preparation.features, clauses))
    model = save(tmp_path / "m.npz", detector)
    ours = verdicts_in(printed(model, file, rule=True))["verdict"] == "attack"
    assert 0 < ours.sum() < size

    loaded = table if as_text else pd.read_csv(file, na_values=["-", "?"])
    loaded.to_sql("flows", database := sqlite3.connect(":memory:"))
    query = f'SELECT "index" FROM flows WHERE {rule_text(model, sql=True)}'
    assert pd.read_sql(query, database)["index"].tolist() == np.flatnonzero(ours).tolist()


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """JSON in which only attacks have the key `rst`, and a detector for it."""
    folder, rng = tmp_path_factory.mktemp("refusals"), np.random.default_rng(0)
    rows = [
        {"size": int(rng.integers(99)), "gap": rng.random(), "kind": "ok"}
        | ({"rst": True, "kind": "bad"} if at % 5 == 0 else {})
        for at in range(1000)
    ]
    (file := folder / "a.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    store, read_settings = (
        store_of(folder, [file], format="table", label="kind"),
        {"format": "table", "label": "kind"},
    )
    detector = training(Datasets(store, {"bad": ["bad"]}, ["ok"]), read_settings).detector(
        store.features
    )
    return save(folder / "m.npz", detector), file


@pytest.mark.parametrize("rule", [False, True])
def test_a_truth_value_that_is_true_or_absent(refusals, rule):
    verdicts = verdicts_in(printed(*refusals, rule=rule))["verdict"]
    assert verdicts.tolist() == ["attack", *["normal"] * 4] * 200


def test_csv_on_a_pipe_survives_other_columns_and_a_stray_quote(refusals):
    text = '5,0.5,bad,true\nsize,gap,rst\n"5,0.5,true\n5,0.5,\nrst,size,gap\ntrue,5,0.5\n,5,0.5\n'
    verdicts = verdicts_in(piped(refusals[0], text.encode()))["verdict"]
    assert verdicts.tolist() == ["attack", "attack", "normal", "attack", "normal"]


def test_sql_takes_another_files_spelling(refusals, tmp_path):
    (tmp_path / "b.csv").write_text("size,gap, RST\n1,2,true\n")
    assert 'CAST(" RST" AS' in rule_text(refusals[0], True, tmp_path / "b.csv")


def test_ctrl_c_ends_a_pipe_with_the_totals(zeek):
    command, log = [FEATPOP, "detect", zeek[0], "-", "--explain"], zeek[1]
    feed = subprocess.Popen(["sh", "-c", 'while cat "$0"; do :; done', log], stdout=subprocess.PIPE)
    pipes = {"stdin": feed.stdout, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with feed, subprocess.Popen(command, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b" rows: " in process.communicate()[1]
        feed.kill()
    assert process.returncode == 0


def test_flows_that_are_logged_late_or_with_a_wrong_stamp_still_alert(zeek, tmp_path, monkeypatch):
    model, file = zeek
    lines = file.read_text().splitlines(True)
    verdicts = verdicts_in(printed(model, file))["verdict"]
    bad, good = (lines[8 + (verdicts == v).idxmax()].split("\t")[5:] for v in ("attack", "normal"))
    flows, good[2] = [], "ssl"
    for at in range(40):
        flows += [(5000 + at, "10.0.0.1", good)] * 30 + [(1000 + at, "198.51.100.1", bad)]
        flows += [(99_999, "10.0.0.1", good)] * (at == 8)
    flows += [(5040 + at, "10.0.0.1", good) for at in range(900)]
    rows = ([f"{1.7e9 + t}", "x", host, "1", "10.0.0.2", *rest] for t, host, rest in flows)
    (log := tmp_path / "a.log").write_text("".join([*lines[:8], *map("\t".join, rows)]))
    monkeypatch.setattr(pipe_module, "BLOCK_BYTES", 1500)
    os.mkfifo(fifo := tmp_path / "fifo")
    with subprocess.Popen(["cp", log, fifo]):
        found = pd.read_csv(io.StringIO(printed(model, fifo, alerts=True)))
    assert found[["host", "flagged"]].values.tolist() == [["198.51.100.1", 40]]
