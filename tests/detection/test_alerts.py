"""What an analyst gets from `featpop detect`: pipes, kept columns, reasons, alerts and the rule."""

import gzip
import io
import json
import os
import select
import signal
import sqlite3
import subprocess
from dataclasses import replace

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
from featpop.detection import bursts
from featpop.detection.explanation import contributions
from featpop.detection.file_format import load
from featpop.detection.rules.rule import Rule
from featpop.detection.rules.search import learn_rule
from featpop.errors import InputError
from featpop.io import pipe as pipe_module

ZEEK_HEADER_LINES = 8
"""The number of comment lines with which a Zeek log starts."""


def output_for_file(model, file, **output_options):
    """Return what `detect` prints for a file. The options are the fields of `Output`."""
    out = io.StringIO()
    detect(model, file, out, output=Output(**output_options))
    return out.getvalue()


def output_for_stdin(model, content, *options):
    """Return what the command `featpop detect` prints for these bytes on its standard input."""
    process = subprocess.run(
        [FEATPOP, "detect", model, "-", *options], input=content, capture_output=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.decode()


def alerts_through_named_pipe(model, log):
    """Return the table of alerts for a log that is sent through a named pipe."""
    fifo = log.with_name("fifo")
    os.mkfifo(fifo)
    with subprocess.Popen(["cp", log, fifo]):
        return pd.read_csv(io.StringIO(output_for_file(model, fifo, alerts=True)))


def write_zeek_log(path, original_lines, rows):
    """Write a log with the header of another, and these lists of cells. Return its path.

    The last cell of each row must end with a line break.
    """
    path.write_text("".join([*original_lines[:ZEEK_HEADER_LINES], *map("\t".join, rows)]))
    return path


def in_sqlite(table):
    """Return a database in memory that holds this table under the name `flows`."""
    database = sqlite3.connect(":memory:")
    table.to_sql("flows", database)
    return database


def train_on_table(folder, file):
    """Return a detector on all features of a table whose column `kind` says `ok` or `bad`."""
    read_settings = {"format": "table", "label": "kind"}
    store = store_of(folder, [file], **read_settings)
    datasets = Datasets(store, {"bad": ["bad"]}, ["ok"])
    return training(datasets, read_settings).detector(store.features)


@pytest.mark.workflow
def test_the_manual_goes_from_a_capture_to_alerts(tmp_path):
    """The commands of docs/alerts.md find two attacks planted in the next day's traffic."""
    attacks = [(10 + 20 * i, ["scan", "guessing"][i % 2], f"10.0.9.{i + 1}") for i in range(6)]
    office(tmp_path / "monday.pcap", MONDAY, attacks)
    new_attacks = [(33, "guessing", "203.0.113.7"), (77, "scan", "10.0.0.77")]
    attackers = [attacker for _, _, attacker in new_attacks]
    office(tmp_path / "tuesday.pcap", MONDAY + 86400, new_attacks, seed=1)
    _, alerts_output, verdicts_output, sql_output = follow(ROOT / "docs/alerts.md", tmp_path)

    alerts = pd.read_csv(io.StringIO("\n".join(alerts_output.splitlines()[:3])))
    assert alerts[["start", "host", "flagged", "attack_type"]].values.tolist() == [
        ["2024-05-07T08:33:01Z", "203.0.113.7", 60, "guessing"],
        ["2024-05-07T09:17:01Z", "10.0.0.77", 60, "scan"],
    ]

    json_lines = [line for line in verdicts_output.splitlines() if line.startswith("{")]
    verdicts = pd.DataFrame(map(json.loads, json_lines))
    flagged = verdicts[verdicts["verdict"] == "attack"]
    assert flagged["src_ip"].isin(attackers).sum() == 120
    assert len(flagged) < 160
    assert flagged["because"].str.contains("usual").all()

    database = in_sqlite(pd.read_csv(tmp_path / "tuesday.csv"))
    condition = sql_output[sql_output.index("((") :]
    sources = pd.read_sql(f"SELECT src_ip FROM flows WHERE {condition}", database)["src_ip"]
    assert sources.isin(attackers).sum() > 110
    assert len(sources) < 160

    results = Results(tmp_path / "results/monday")
    assert "held-out normal traffic" in results.summary
    assert results.table("popularity/false_alerts")["seconds"].sum() > 1000


@pytest.fixture(scope="module")
def zeek(shared, tmp_path_factory):
    """Return the paths of a detector that is trained on one Zeek log, and of another log."""
    folder = tmp_path_factory.mktemp("zeek")
    read_settings = {"format": "zeek", "label": "label"}
    store = store_of(folder, [shared / "zeek/ctu_normal_40.conn.log.gz"], **read_settings)
    assert not {"local_orig", "local_resp"} & set(store.features)
    trainer = training(Datasets(store, {"attack": ["Malicious"]}, ["Benign"]), read_settings)
    log = gzip.decompress((shared / "zeek/ctu_normal_42.conn.log.gz").read_bytes())
    (folder / "conn.log").write_bytes(log)
    return save(folder / "m.npz", trainer.detector(store.features)), folder / "conn.log"


def test_a_pipe_gives_the_files_output_also_from_tail_and_across_rotations(zeek):
    """The pipe starts without a header, then repeats one, and then changes the columns' order."""
    model, log = zeek
    options = ["--keep", "uid,id.orig_h", "--explain"]
    expected = output_for_file(model, log, keep=["uid", "id.orig_h"], explain=True)
    assert 0.2 < (verdicts_in(expected)["verdict"] == "attack").mean() < 0.9
    assert output_for_stdin(model, log.read_bytes(), *options) == expected

    def without_labels(row):
        return b"\t".join(row.split(b"\t")[:21]) + b"\n"

    def with_first_cells_swapped(row):
        time, uid, rest = row.split(b"\t", 2)
        return b"\t".join([uid, time, rest])

    lines = log.read_bytes().splitlines(keepends=True)
    header = lines[:ZEEK_HEADER_LINES]
    swapped_header = [line.replace(b"\tts\tuid", b"\tuid\tts") for line in header]
    rows = [line for line in lines if not line.startswith(b"#")]
    rotated_lines = [
        *map(without_labels, rows[:1000]),
        b"#close\tx\n",
        *header,
        *header,
        *rows[1000:2000],
        *swapped_header,
        *map(with_first_cells_swapped, rows[2000:]),
    ]
    assert output_for_stdin(model, b"".join(rotated_lines), *options) == expected


def test_a_pipe_answers_each_row_before_the_next_comes(zeek):
    """Each row is sent in two writes, and its verdict must arrive while the pipe is still open."""
    model, log = zeek
    command = [FEATPOP, "detect", model, "-", "--json", "--keep", "uid"]
    lines = log.read_bytes().splitlines(keepends=True)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"".join(lines[:ZEEK_HEADER_LINES]))
        for line in lines[ZEEK_HEADER_LINES : ZEEK_HEADER_LINES + 4]:
            process.stdin.write(line[:30])
            process.stdin.write(line[30:])
            readable, _, _ = select.select([process.stdout], [], [], 60)
            assert readable
            assert json.loads(process.stdout.readline())["uid"] == line.split(b"\t")[1].decode()


def test_json_from_a_pipe_may_lack_keys_and_have_damaged_lines(shared, zeek):
    """A line that is cut short is unscored, and the lines after it are still judged."""
    model, _ = zeek
    json_log = shared / "zeek/nmap_scans.conn.log.gz"
    content = gzip.decompress(json_log.read_bytes())
    assert output_for_stdin(model, content) == output_for_file(model, json_log)

    line = content.splitlines(keepends=True)[0]
    damaged_line = line[:40] + b"\n"
    verdicts = verdicts_in(output_for_stdin(model, line + damaged_line + line))["verdict"]
    assert (verdicts == "unscored").tolist() == [False, True, False]


def test_text_from_the_log_stays_text(zeek, tmp_path):
    """CSV disarms the cells that a spreadsheet would run as formulas. JSON does not."""
    model, log = zeek
    lines = log.read_text().splitlines(keepends=True)
    uids = ["=1+1", '-2+cmd|"x",y', "-", "007", "a;=b"]
    rows = [line.split("\t") for line in lines[ZEEK_HEADER_LINES:][: len(uids)]]
    for cells, uid in zip(rows, uids, strict=True):
        cells[1] = uid
    edited_log = write_zeek_log(tmp_path / "a.log", lines, rows)

    csv_text = output_for_file(model, edited_log, keep=["uid"])
    printed_uids = pd.read_csv(io.StringIO(csv_text), dtype=str)["uid"].tolist()
    assert printed_uids == ["'=1+1", '\'-2+cmd|"x",y', "-", "007", "a;=b"]
    assert '"a;=b"' in csv_text
    json_text = output_for_file(model, edited_log, keep=["uid"], json=True)
    assert [json.loads(line)["uid"] for line in json_text.splitlines()] == uids
    with pytest.raises(InputError, match="no column 'uuid'; did you mean 'uid'"):
        output_for_file(model, log, keep=["uuid"])


def test_contributions_add_up_to_the_score(zeek):
    """They differ from the score by a constant, and are zero for features that no tree uses."""
    model, _ = zeek
    detector = load(model)
    values = detector.reference.edges.T.astype(float)
    contribution_matrix = contributions(detector, values)
    assert np.ptp(detector(values) - contribution_matrix.sum(axis=1)) < 1e-9

    forests = (detector.engine.forest, detector.engine.kind_tree)
    used_columns = np.concatenate([forest.feature[forest.children[:, 0] > 0] for forest in forests])
    unused_columns = np.setdiff1d(range(values.shape[1]), used_columns)
    assert contribution_matrix.any()
    assert not contribution_matrix[:, unused_columns].any()


def test_detectors_of_format_1_say_what_they_lack():
    """Each option that needs more than such a detector holds gets an error of its own."""
    folder = ROOT / "tests/format_1"
    for option, message in (
        ("explain", "Train it again"),
        ("rule", "no rule"),
        ("alerts", "addresses"),
    ):
        with pytest.raises(InputError, match=message):
            output_for_file(folder / "popularity.npz", folder / "rows.csv", **{option: True})


def test_a_burst_is_one_alert_for_the_host_that_it_is_about():
    """A scanner and a slow attacker get an alert each. Their targets and a busy host get none."""
    rng = np.random.default_rng(0)
    n_flows = 200_000
    times = rng.uniform(0, 600, n_flows)
    hosts = np.column_stack([np.ones(n_flows), rng.integers(100, 999, n_flows)])
    flagged = rng.random(n_flows) < 0.01  # Host 1 is so busy that its false alarms never pause.
    assert not bursts.alerts(times, hosts.astype("u8"), flagged, 0.01)

    # Each flow is a time and two hosts. Host 7 scans three hosts.
    scan = [(100 + i / 4, 7, 2 + i % 3) for i in range(90)]
    slow_attack = [(11 * i, 8, 9) for i in range(50)]
    attack_flows = np.array(scan + slow_attack)
    times = np.append(times, attack_flows[:, 0])
    hosts = np.vstack([hosts, attack_flows[:, 1:]])
    flagged = np.append(flagged, np.ones(len(attack_flows), bool))
    alerts = bursts.alerts(times, hosts.astype("u8"), flagged, 0.01)
    summaries = [(alert.host, alert.n_flagged, alert.first.time) for alert in alerts]
    assert summaries == [(8, 50, 0), (7, 90, 100)]


def test_a_pipe_gives_the_files_alerts(zeek, tmp_path, monkeypatch):
    """Three short scans get the same alerts, and a long one is reported once, before its end."""
    model, original_log = zeek
    lines = original_log.read_text().splitlines(keepends=True)
    refused_flow = next(line for line in lines if "\tS0\t" in line and "Malicious" in line)
    other_cells = refused_flow.split("\t")[5:]
    short_scans = [
        (start + second, f"198.51.100.{i}")
        for i, start in enumerate((0, 500, 3000))
        for second in range(40)
    ]
    long_scan = [(4000 + 2 * i, "198.51.100.9") for i in range(1500)]
    rows = [
        [f"{1.7e9 + time}", "x", scanner, "1", f"10.0.0.{time % 7}", *other_cells]
        for time, scanner in short_scans + long_scan
    ]
    log = write_zeek_log(tmp_path / "a.log", lines, rows)
    expected = pd.read_csv(io.StringIO(output_for_file(model, log, alerts=True)))
    assert expected["flagged"].tolist() == [40, 40, 40, 1500]

    monkeypatch.setattr(pipe_module, "BLOCK_BYTES", 3000)
    alerts = alerts_through_named_pipe(model, log)
    pd.testing.assert_frame_equal(alerts[:3], expected[:3])
    assert alerts["host"].tolist() == expected["host"].tolist()
    assert alerts["flagged"][3] < 150


def test_the_search_finds_a_planted_rule():
    """Random rows are labelled by a rule of two clauses, which must be recovered exactly."""
    rng = np.random.default_rng(0)
    numbers = rng.integers(0, 20, (6000, 3))
    protocol_codes = rng.integers(0, 3, 6000)
    values = np.column_stack([numbers, protocol_codes]).astype(float)
    features = [*map(Feature, "abc"), Feature("proto", ["icmp", "tcp", "udp"])]
    planted = Rule(features, [[(0, ">", 15), (3, "=", 2)], [(1, "<=", 1), (2, ">", 9)]])
    learned = learn_rule(values, planted(values), features, 0.001)
    clauses = [line.removeprefix("if ").removeprefix("or ") for line in learned.lines()]
    assert sorted(clauses) == ["a > 15 and proto is udp", "b <= 1 and c > 9"]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_sqlite_flags_exactly_the_rules_rows(tmp_path, as_text, seed):
    """A random rule is applied to awkward names and cells, by `detect --rule` and by SQLite."""
    rng = np.random.default_rng(seed)
    n_rows = 600
    numbers = ["0", "1.5", "-3", "1e3", "250", "", "Infinity", "-Infinity", "NaN", "-"]
    table = pd.DataFrame(
        {
            " Flow Byts/s": rng.choice(numbers, n_rows),
            'say "x"': rng.choice(["tcp", "TCP", "it's", "Éa", "80", "", "-", "?"], n_rows),
            "select": rng.choice(["3000000001", "3000000002", "3000000003", ""], n_rows),
            "größe; --": np.where(
                rng.random(n_rows) < 0.2, "", rng.normal(size=n_rows).round(3).astype(str)
            ),
        }
    )
    file = tmp_path / "a.csv"
    table.assign(kind=rng.choice(["ok", "bad"], n_rows)).to_csv(file, index=False)
    detector = train_on_table(tmp_path, file)
    features = detector.preparation.features

    def random_condition(column):
        feature = features[column]
        if feature.categories:
            return column, rng.choice(["=", "!="]), int(rng.integers(len(feature.categories)))
        return column, rng.choice(["<=", ">"]), feature.offset + float(rng.choice([0, 1, 1.5]))

    def random_clause():
        return [random_condition(int(column)) for column in rng.choice(4, 2, replace=False)]

    rule = Rule(features, [random_clause(), random_clause()])
    model = save(tmp_path / "m.npz", replace(detector, rule=rule))
    flagged = verdicts_in(output_for_file(model, file, rule=True))["verdict"] == "attack"
    assert 0 < flagged.sum() < n_rows

    database = in_sqlite(table if as_text else pd.read_csv(file, na_values=["-", "?"]))
    query = f'SELECT "index" FROM flows WHERE {rule_text(model, sql=True)}'
    assert pd.read_sql(query, database)["index"].tolist() == np.flatnonzero(flagged).tolist()


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """Return the paths of a detector and of its JSON file, in which only attacks have `rst`."""
    folder = tmp_path_factory.mktemp("refusals")
    rng = np.random.default_rng(0)
    rows = [{"size": int(rng.integers(99)), "gap": rng.random(), "kind": "ok"} for _ in range(1000)]
    for row in rows[::5]:
        row.update(rst=True, kind="bad")
    file = folder / "a.json"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return save(folder / "m.npz", train_on_table(folder, file)), file


@pytest.mark.parametrize("rule", [False, True])
def test_a_truth_value_that_is_true_or_absent(refusals, rule):
    """An absent key counts as a value of its own, for the engine and for the rule."""
    model, file = refusals
    verdicts = verdicts_in(output_for_file(model, file, rule=rule))["verdict"]
    assert verdicts.tolist() == ["attack", "normal", "normal", "normal", "normal"] * 200


def test_csv_on_a_pipe_survives_other_columns_and_a_stray_quote(refusals):
    """The first row has the training file's columns, and two different headers follow it."""
    model, _ = refusals
    lines = [
        "5,0.5,bad,true",
        "size,gap,rst",
        '"5,0.5,true',
        "5,0.5,",
        "rst,size,gap",
        "true,5,0.5",
        ",5,0.5",
    ]
    content = "".join(f"{line}\n" for line in lines).encode()
    verdicts = verdicts_in(output_for_stdin(model, content))["verdict"]
    assert verdicts.tolist() == ["attack", "attack", "normal", "attack", "normal"]


def test_sql_takes_another_files_spelling(refusals, tmp_path):
    """The letter case and the leading space of a column's name are both taken over."""
    model, _ = refusals
    (tmp_path / "b.csv").write_text("size,gap, RST\n1,2,true\n")
    assert "CAST(` RST` AS" in rule_text(model, sql=True, columns=tmp_path / "b.csv")


def test_ctrl_c_ends_a_pipe_with_the_totals(zeek):
    """The command is interrupted amid an endless log, and still exits with status 0."""
    model, log = zeek
    command = [FEATPOP, "detect", model, "-", "--explain"]
    feed = subprocess.Popen(["sh", "-c", 'while cat "$0"; do :; done', log], stdout=subprocess.PIPE)
    pipes = {"stdin": feed.stdout, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with feed, subprocess.Popen(command, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, messages = process.communicate()
        assert b" rows: " in messages
        feed.kill()
    assert process.returncode == 0


def test_flows_that_are_logged_late_or_with_a_wrong_stamp_still_alert(zeek, tmp_path, monkeypatch):
    """An attack's flows are logged over an hour late, and one normal flow is dated far ahead."""
    model, original_log = zeek
    lines = original_log.read_text().splitlines(keepends=True)
    verdicts = verdicts_in(output_for_file(model, original_log))["verdict"]

    def cells_of_first_flow_with(verdict):
        """Return the cells that follow the flow's time, uid, source, source port and target."""
        return lines[ZEEK_HEADER_LINES + (verdicts == verdict).idxmax()].split("\t")[5:]

    attack_cells = cells_of_first_flow_with("attack")
    normal_cells = cells_of_first_flow_with("normal")
    normal_cells[2] = "ssl"
    flows = []
    for second in range(40):
        flows += [(5000 + second, "10.0.0.1", normal_cells)] * 30
        flows.append((1000 + second, "198.51.100.1", attack_cells))
        if second == 8:
            flows.append((99_999, "10.0.0.1", normal_cells))
    flows += [(5040 + second, "10.0.0.1", normal_cells) for second in range(900)]
    rows = [[f"{1.7e9 + time}", "x", host, "1", "10.0.0.2", *cells] for time, host, cells in flows]
    log = write_zeek_log(tmp_path / "a.log", lines, rows)

    monkeypatch.setattr(pipe_module, "BLOCK_BYTES", 1500)
    alerts = alerts_through_named_pipe(model, log)
    assert alerts[["host", "flagged"]].values.tolist() == [["198.51.100.1", 40]]
