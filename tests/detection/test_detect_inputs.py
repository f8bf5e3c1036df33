"""Awkward input for a detector: damaged or headerless pipes, frames, and a database's tables."""

import io
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from helpers import CASES, FEATPOP, save, store_of, training, verdicts_in

import featpop
from featpop.commands.detect import detect
from featpop.commands.printer import Output
from featpop.commands.rule import rule_text
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.data.store.datasets import Datasets
from featpop.detection.drift import Reference
from featpop.detection.explanation import explain
from featpop.detection.file_format import load
from featpop.detection.rules.rule import Rule
from featpop.detection.rules.sql import DIALECTS, as_sql
from featpop.errors import InputError
from featpop.io.pipe import Pipe

HEADER, *SCANS = (CASES / "pipe_two_quotes.csv").read_bytes().splitlines(keepends=True)[:13]
"""A header, and twelve rows of one scan."""
FEATURES = ["dbytes", "duration", "proto"]


def train(folder, **dialect):
    """Return the path of a detector for invented rows, in which scans are the short flows."""
    rng = np.random.default_rng(0)
    n_rows = 1500
    is_scan = np.arange(n_rows) % 5 == 0
    table = pd.DataFrame(
        {
            "time": pd.date_range("2024-05-06", periods=n_rows, freq="4s").astype(str),
            "src_ip": [f"10.0.0.{host}" for host in rng.integers(1, 40, n_rows)],
            "dst_ip": "10.0.1.1",
            "dst_port": 80,
            "proto": rng.choice(["tcp", "udp"], n_rows),
            "duration": np.where(is_scan, *rng.uniform([0, 1], [0.2, 9], (n_rows, 2)).T).round(3),
            "sbytes": rng.integers(40, 3000, n_rows),
            "dbytes": rng.integers(0, 9000, n_rows),
            "pkts": rng.integers(1, 40, n_rows),
            "jitter": rng.integers(0, 100, n_rows),
            "label": np.where(is_scan, "scan", "normal"),
        }
    )
    table.to_csv(folder / "train.csv", index=False, **dialect)
    settings = {"format": "table", "label": "label", "groups": ["src_ip", "dst_ip"]}
    settings["time"] = ["time"]
    store = store_of(folder, [folder / "train.csv"], **settings)
    trainer = training(Datasets(store, {"scan": ["scan"]}, ["normal"]), settings)
    return save(folder / "m.npz", trainer.detector(FEATURES))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("inputs"))


def from_file(model, file, **options):
    """Return the verdicts for a file. The options are the fields of `Output`."""
    out = io.StringIO()
    detect(model, file, out, output=Output(**options))
    return verdicts_in(out.getvalue())


@pytest.fixture(params=["line by line", "at once"])
def from_pipe(request, monkeypatch):
    """Return a function like `from_file` for lines that arrive on a pipe."""

    def run(model, lines, **options):
        chunks = iter(lines if request.param == "line by line" else [b"".join(lines)])

        def receive_bytes(pipe):
            chunk = next(chunks, b"")
            pipe._has_ended = not chunk.endswith(b"\n")
            return chunk

        monkeypatch.setattr(Pipe, "_receive_bytes", receive_bytes)
        return from_file(model, Path(os.devnull), **options)

    return run


@pytest.mark.parametrize("position", [0, 6])
@pytest.mark.parametrize(
    "damaged",
    [
        b'a"b,"c\n',
        b'"a"",b\n',
        b"\0\0\0" + SCANS[0],
        SCANS[0].replace(b"tcp", b"t\0cp"),
        SCANS[0].replace(b"tcp", b"t\rcp"),
        b"\x1f\x8b\n",
    ],
)
def test_a_damaged_line_is_unscored_and_the_pipe_goes_on(model, from_pipe, damaged, position):
    lines = [HEADER, *SCANS[:position], damaged, *SCANS[position:]]
    expected = ["attack"] * position + ["unscored"] + ["attack"] * (12 - position)
    assert from_pipe(model, lines)["verdict"].tolist() == expected


def test_a_pipe_whose_lines_all_end_in_carriage_returns_is_refused(model, from_pipe):
    with pytest.raises(InputError, match="carriage returns"):
        from_pipe(model, [b"".join([HEADER, *SCANS]).replace(b"\n", b"\r")])


def test_the_alert_survives_two_stray_quotes(model, from_pipe):
    lines = (CASES / "pipe_two_quotes.csv").read_bytes().splitlines(keepends=True)
    assert from_pipe(model, lines, alerts=True)["host"].tolist() == ["10.0.9.9"]


def test_closed_quotes_on_a_pipe_are_read_as_in_a_file(model, from_pipe):
    labels = [b'"a,""b"""', b'5" disk', b'""']
    lines = [HEADER, *(SCANS[0].replace(b"scan", label) for label in labels)]
    assert from_pipe(model, lines, keep=["label"])["label"].tolist() == ['a,"b"', '5" disk', ""]


def test_a_pipe_takes_the_decimal_mark_of_training(model, from_pipe):
    lines = (CASES / "tsv_pipe.tsv").read_bytes().splitlines(keepends=True)
    expected = from_file(model, CASES / "tsv_pipe.tsv")
    pd.testing.assert_frame_equal(from_pipe(model, lines), expected)


def with_durations(*durations):
    """Return a header and a row for each duration, with semicolons between the cells."""
    header, row = (line.replace(b",", b";") for line in (HEADER, SCANS[0]))
    return [header, *(row.replace(b"0.109", duration) for duration in durations)]


def test_a_decimal_comma_comes_from_training_or_from_the_rows(model, from_pipe, tmp_path):
    """A rule that flags durations up to 7 shows whether 6,244 was read as a fraction."""
    comma_model = with_rule(train(tmp_path, sep=";", decimal=","), tmp_path, "duration", "<=", 7)
    verdicts = from_pipe(comma_model, with_durations(b"6,244", b"8,244"), rule=True)["verdict"]
    assert verdicts.tolist() == ["attack", "normal"]

    point_model = with_rule(model, tmp_path, "duration", "<=", 7)
    verdicts = from_pipe(point_model, with_durations(b"8", b"0,109", b"6,244"), rule=True)
    assert verdicts["verdict"].tolist() == ["normal", "attack", "attack"]


def test_alerts_say_at_once_that_a_key_is_renamed(model, from_pipe, capsys):
    first, *later = (CASES / "json_renamed.jsonl").read_bytes().splitlines(keepends=True)
    with pytest.raises(InputError, match="no value in 'duration'"):
        from_pipe(model, [first, *later * 4], alerts=True)
    first_message = capsys.readouterr().err.splitlines()[0]
    assert "row 1 " in first_message
    assert "duration" in first_message


def test_alerts_say_at_once_that_rows_gained_a_column(model, tmp_path):
    """The warnings must arrive while the pipe is still open."""
    command = [FEATPOP, "detect", model, "-", "--alerts"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        process.stdin.write(b"".join([HEADER, SCANS[0], *(b"x," + row for row in SCANS)]))
        assert b"row 2 cannot be scored (12 fields in place of 11)" in process.stderr.readline()
        assert b"row 11: none of the last 10 rows" in process.stderr.readline()
        process.communicate()


@pytest.mark.parametrize("rule", [False, True])
@pytest.mark.parametrize("other", ["proto", "dbytes", "jitter", "dst_ip"])
def test_a_pipe_without_a_header_must_fit_its_assumed_columns(model, from_pipe, other, rule):
    assert from_pipe(model, SCANS, rule=rule)["verdict"].tolist() == ["attack"] * 12
    table = pd.read_csv(io.BytesIO(b"".join([HEADER, *SCANS])))
    table[["duration", other]] = table[[other, "duration"]]
    lines = table.to_csv(header=False, index=False).encode().splitlines(keepends=True)
    for some_lines in (lines, lines[:1]):
        with pytest.raises(InputError, match=r"no header.*'duration'.*tail -n \+1"):
            from_pipe(model, some_lines, rule=rule)


def test_one_odd_row_does_not_refuse_a_pipe_without_a_header(model, from_pipe):
    verdicts = from_pipe(model, [SCANS[0].replace(b"0.109", b"500.5"), *SCANS])["verdict"]
    assert verdicts.tolist() == ["normal"] + ["attack"] * 12


def test_a_new_category_does_not_refuse_a_pipe_without_a_header(model, from_pipe):
    assert len(from_pipe(model, [row.replace(b"tcp", b"sctp") for row in SCANS])) == 12
    with pytest.raises(InputError, match="in the place of 'proto'"):
        from_pipe(model, [row.replace(b"tcp", b"10.0.0.1") for row in SCANS])


def test_predict_refuses_an_empty_column_as_the_command_does(model):
    with pytest.raises(InputError, match="no value in 'duration'"):
        from_file(model, CASES / "empty_duration.csv")
    with pytest.raises(InputError, match="The frame has no value in 'duration'"):
        featpop.load_detector(model).predict(pd.read_csv(CASES / "empty_duration.csv"))


def test_a_missing_cell_does_not_turn_normal_rows_into_attacks(model):
    rows = pd.read_csv(model.with_name("train.csv")).query("label == 'normal'").reset_index()
    rows.loc[::2, "duration"] = None
    verdicts = featpop.load_detector(model).predict(rows)["verdict"]
    assert (verdicts[::2] == "attack").mean() < 0.05


def test_an_explanation_names_an_unusual_value_or_else_the_combination(model):
    """Each normal row has `sent` equal to `received`. An attack sends much and receives little."""
    normal = np.repeat(np.arange(101.0)[:, None], 2, axis=1)
    detector = replace(
        load(model),
        preparation=Preparation([Feature("sent"), Feature("received")]),
        fill=np.array([50.0, 50.0]),
        engine=lambda values: ((values[:, 0] > 70) & (values[:, 1] < 30)).astype(float),
        reference=Reference.of(normal, ["ok"] * 101, normal),
    )
    assert explain(detector, np.array([[500.0, 10.0], [90.0, 10.0]])) == [
        "sent 500 (usual 5 to 95)",
        "unusual together: sent 90, received 10",
    ]


def test_detect_counts_suricatas_other_events(model, from_pipe, tmp_path, capsys):
    """Other events come before, between and after the flows."""
    detector = replace(
        load(model),
        read_settings=ReadSettings(format="suricata"),
        rule=Rule([Feature("flow.pkts_toserver")], [[(0, ">", 1.0)]]),
        preparation=Preparation([Feature("flow.pkts_toserver"), Feature("b"), Feature("c")]),
    )
    model = save(tmp_path / "m.npz", detector)
    flow = {"event_type": "flow", "flow": {"pkts_toserver": 3}}
    events = [{"event_type": "dns"}, flow, {"event_type": "alert"}, flow, {"event_type": "stats"}]
    lines = [json.dumps(event, separators=",:").encode() + b"\n" for event in events]
    (tmp_path / "eve.json").write_bytes(b"".join(lines))
    assert len(from_file(model, tmp_path / "eve.json", rule=True)) == 2
    assert "Passed over 3 events" in capsys.readouterr().err
    assert len(from_pipe(model, lines, rule=True)) == 2
    assert "Passed over 3 events" in capsys.readouterr().err


def with_rule(model, folder, name, operator, value):
    """Save the detector with a rule of this one condition, and return the new file's path."""
    detector = load(model)
    condition = (detector.preparation.names.index(name), operator, value)
    rule = Rule(detector.preparation.features, [[condition]])
    return save(folder / "rule.npz", replace(detector, rule=rule))


def selected_rows(table, condition, dialect):
    """Return the index of each row of a frame that a real database selects."""
    query = f'SELECT "index" FROM flows WHERE {condition} ORDER BY 1'
    with closing((duckdb if dialect == "duckdb" else sqlite3).connect(":memory:")) as database:
        if dialect == "duckdb":
            database.register("flows", table.reset_index())
        else:
            table.to_sql("flows", database)
        return [row for (row,) in database.execute(query).fetchall()]


@pytest.mark.parametrize("dialect", [None, "duckdb"])
@pytest.mark.parametrize("operator", ["<=", ">"])
def test_sql_selects_the_rules_rows_or_fails(model, tmp_path, dialect, operator):
    model = with_rule(model, tmp_path, "dbytes", operator, 400.0)
    condition = rule_text(model, sql=True, dialect=dialect)
    is_flagged = from_file(model, CASES / "sql.csv", rule=True)["verdict"] == "attack"
    table = pd.read_csv(CASES / "sql.csv", dtype=str, keep_default_na=False, na_values=[""])
    unclear_cells = ["0x50", "0x500", "6.0 M", "1,234", "12 %", "5000ms", "2024-01-01"]
    plain = table[~table["dbytes"].isin(unclear_cells)]
    expected = plain.index[is_flagged[plain.index]].tolist()
    assert len(expected) == (6 if operator == "<=" else 2)
    assert selected_rows(plain, condition, dialect) == expected
    as_numbers = plain.assign(dbytes=pd.to_numeric(plain["dbytes"], errors="coerce"))
    assert selected_rows(as_numbers, condition, dialect) == expected

    for cell in unclear_cells:
        with pytest.raises((sqlite3.Error, duckdb.Error), match=f"not a plain number: {cell}"):
            selected_rows(table[table["dbytes"] == cell], condition, dialect)
    with pytest.raises((sqlite3.Error, duckdb.Error), match="dbytes"):
        selected_rows(plain.drop(columns="dbytes"), condition, dialect)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_sql_with_categories_truth_values_a_filter_and_unset_values(dialect):
    name = 'a "b" `c`.d'
    table = pd.DataFrame(
        {
            name: ["It's", " it's", None, "-", "x", "it's", "it's"],
            "duration": [None, 0.0, None, 5.0, None, None, 0.0],
            "alerted": [True, True, False, True, True, False, True],
            "port": [80, 80, 80, 80, 80, 80, 22],
        }
    )
    features = [Feature(name, ["", "it's", "x"]), Feature("duration"), Feature("alerted")]
    clauses = [[(0, "=", 1), (1, "<=", 2.0), (2, ">", 0.5)], [(0, "=", 0), (0, "!=", 2)]]
    read_settings = ReadSettings(format="zeek", where={"port": ["80"]})
    condition = as_sql(Rule(features, clauses), read_settings, list(table), dialect)
    assert selected_rows(table, condition, dialect) == [0, 1, 2, 3]


def test_each_dialect_quotes_the_column_as_a_column(model):
    """These databases are not run. sqlglot's parser for each must find a column, and no text."""
    for dialect in DIALECTS:
        condition = sqlglot.parse_one(rule_text(model, sql=True, dialect=dialect), dialect=dialect)
        assert "duration" in {column.name for column in condition.find_all(sqlglot.exp.Column)}
    with pytest.raises(InputError, match="did you mean 'postgres'"):
        rule_text(model, sql=True, dialect="postgresql")


def test_the_command_takes_a_dialect_and_loads_sqlglot_only_for_sql(model):
    printed = subprocess.check_output([FEATPOP, "rule", model, "--dialect", "bigquery"], text=True)
    assert "FLOAT64" in printed
    script = "import sys, featpop.commands.detect; assert 'sqlglot' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
