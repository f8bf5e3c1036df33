"""What users stored with an earlier release still opens, and gives the same answers."""

import io

import pandas as pd
import pytest
from helpers import ROOT, connections, verdicts_in

import featpop
from featpop.commands.adapt import adapt
from featpop.commands.detect import detect
from featpop.commands.printer import Output
from featpop.commands.rule import rule_text

FORMAT_2 = ROOT / "tests/format_2"
FORMAT_3 = ROOT / "tests/format_3"
FORMAT_4 = ROOT / "tests/format_4"
DETECTORS = [
    path
    for folder in (FORMAT_2, FORMAT_3, FORMAT_4)
    for path in sorted(folder.glob("*.npz"))
    if not path.name.endswith(".attacks.npz")
]


def traffic_for(detector_path):
    """Return the path of the traffic that a stored detector's verdicts were made on."""
    is_zeek = detector_path.name.startswith("zeek")
    return detector_path.with_name("conn.log" if is_zeek else "rows.csv")


def assert_same_verdicts(detector_path, expected_path, **options):
    """Assert that a detector gives the verdicts that a CSV file holds, apart from their notes."""
    out = io.StringIO()
    detect(detector_path, traffic_for(detector_path), out, **options)
    columns = ["row", "score", "verdict", "attack_type"]
    pd.testing.assert_frame_equal(
        verdicts_in(out.getvalue())[columns], verdicts_in(expected_path.read_text())[columns]
    )


@pytest.mark.parametrize("path", DETECTORS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_detector_keeps_its_verdicts(path):
    assert_same_verdicts(path, path.with_suffix(".csv"))


def test_no_stored_detector_is_left_out():
    assert len(DETECTORS) == 15


@pytest.mark.parametrize("name", ["popularity", "zeek"])
def test_a_rule_keeps_its_verdicts(name):
    """The stored verdicts are those that `detect --rule` gave when the detector was saved."""
    expected_path = FORMAT_3 / f"{name}.rule.csv"
    assert_same_verdicts(FORMAT_3 / f"{name}.npz", expected_path, output=Output(rule=True))


def test_a_rule_keeps_its_clauses():
    """Only the clauses, which are the indented lines, must keep their wording."""
    stored_lines = (FORMAT_3 / "popularity.rule.txt").read_text().splitlines()
    clauses = [line.strip() for line in stored_lines if line.startswith(" ")]
    assert clauses
    text = rule_text(FORMAT_3 / "popularity.npz", sql=False)
    assert all(clause in text for clause in clauses)


@pytest.mark.parametrize("folder", [FORMAT_2, FORMAT_3], ids=lambda folder: folder.name)
def test_a_detector_can_still_be_adapted_with_its_attack_rows(folder, tmp_path):
    """The adapted detector flags most rows of a known attack, and few normal rows."""
    quiet = connections({"ok": 400}, seed=5).drop(columns="kind")
    quiet.to_csv(tmp_path / "quiet.csv", index=False)
    adapt(folder / "popularity.npz", tmp_path / "quiet.csv", tmp_path / "mine.npz")
    traffic = connections({"ok": 100, "upload": 100}, seed=6)
    verdicts = featpop.load_detector(tmp_path / "mine.npz").predict(traffic)["verdict"]
    flagged_share = (verdicts == "attack").groupby(traffic["kind"]).mean()
    assert flagged_share["ok"] < 0.1
    assert flagged_share["upload"] > 0.5


def test_a_results_folder_opens_whole():
    """`Results` returns every stored table, with the values that pandas reads from its file."""
    folder = FORMAT_3 / "results"
    results = featpop.Results(folder)
    stored = {f"{path.parent.name}/{path.stem}": path for path in folder.glob("*/*.parquet")}
    assert set(results.names) == set(stored)
    assert "popularity/held_out" in stored
    for name, path in stored.items():
        table = pd.read_parquet(path)
        pd.testing.assert_frame_equal(results.table(name)[table.columns], table)
    assert results.summary.startswith("On the test files")
