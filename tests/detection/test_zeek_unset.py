"""Zeek's unset values are 0 for a new detector, and stay missing for one of the formats 1 to 3."""

import io
import json
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import FEATPOP, ROOT, save, verdicts_in

from featpop.commands.adapt import adapt
from featpop.commands.detect import detect
from featpop.commands.printer import Output
from featpop.commands.rule import rule_text
from featpop.data.ingest.layout import ReadSettings
from featpop.detection.file_format import load
from featpop.detection.rules.rule import Rule

OLD = ROOT / "tests/format_3/zeek.npz"
LOG = OLD.with_name("conn.log")
LINES = [line.split("\t") for line in LOG.read_text().splitlines()]
TABLE = pd.DataFrame(
    [line for line in LINES if not line[0].startswith("#")],
    columns=next(line[1:] for line in LINES if line[0] == "#fields"),
)
IS_UNSET = TABLE["duration"] == "-"


def verdicts(model, path=LOG, **options):
    """Return the table that `featpop detect` prints."""
    out = io.StringIO()
    detect(model, path, out, output=Output(**options))
    return verdicts_in(out.getvalue())


def is_median_filled(model):
    """Return for each row of the log whether the detector fills in a median."""
    return verdicts(model)["note"].str.contains("median").tolist()


def with_rule_on_duration(path, detector):
    """Save a detector with the rule `duration <= 0.39`, and return its path."""
    features = detector.rule.features
    column = [feature.name for feature in features].index("duration")
    return save(path, replace(detector, rule=Rule(features, [[(column, "<=", 0.39)]])))


@pytest.fixture
def new(tmp_path):
    """Provide the path of a detector with the read settings that a study now saves."""
    detector = replace(load(OLD), read_settings=ReadSettings(format="zeek"))
    return with_rule_on_duration(tmp_path / "new.npz", detector)


def test_a_new_detector_scores_unset_values_as_zeros(new, tmp_path):
    with np.load(new) as archive:
        assert json.loads(archive["header"].item())["format_version"] == 4
    zeros = TABLE.copy()
    zeros.loc[IS_UNSET, ["duration", "orig_bytes", "resp_bytes"]] = "0"
    zeros.to_csv(tmp_path / "zeros.csv", index=False)
    pd.testing.assert_frame_equal(verdicts(new), verdicts(OLD, tmp_path / "zeros.csv"))


@pytest.mark.parametrize("version", [2, 3])
def test_an_old_detector_and_those_adapted_from_it_keep_the_median(version, tmp_path):
    old = ROOT / f"tests/format_{version}/zeek.npz"
    assert IS_UNSET.sum() == 12
    assert is_median_filled(old) == IS_UNSET.tolist()
    quiet = TABLE.sample(400, replace=True, random_state=0).drop(columns=["id.orig_h", "ts"])
    quiet["orig_ip_bytes"] = range(100, 500)
    quiet.to_csv(tmp_path / "quiet.csv", index=False)
    adapt(old, tmp_path / "quiet.csv", tmp_path / "adapted.npz", false_alarms=0.1)
    assert is_median_filled(tmp_path / "adapted.npz") == IS_UNSET.tolist()


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("is_text", [True, False])
def test_a_rule_and_its_sql_read_unset_values_as_their_detector(new, tmp_path, is_new, is_text):
    model = new if is_new else with_rule_on_duration(tmp_path / "old.npz", load(OLD))
    durations = pd.to_numeric(TABLE["duration"], errors="coerce")
    expected = ((durations <= 0.39) | (IS_UNSET & is_new)).tolist()
    assert (verdicts(model, rule=True)["verdict"] == "attack").tolist() == expected
    with closing(sqlite3.connect(":memory:")) as database:
        (TABLE if is_text else TABLE.assign(duration=durations)).to_sql("conn", database)
        query = f'SELECT "index" FROM conn WHERE {rule_text(model, sql=True)}'
        assert [row for (row,) in database.execute(query)] == np.flatnonzero(expected).tolist()


def test_a_pipe_of_json_tells_unset_values_from_a_damaged_line(new):
    """The damaged line has no duration, not even 0, so it meets no condition of the rule."""
    lines = '{"ts":1540000000.0,"duration":5.0}\n{"ts":1540000001.0}\n{"ts":\n'
    command = [FEATPOP, "detect", new, "-", "--rule"]
    printed = subprocess.run(command, input=lines, capture_output=True, text=True).stdout
    assert verdicts_in(printed)["verdict"].tolist() == ["normal", "attack", "normal"]
