"""The calibration of an adapted detector, and what `featpop adapt` takes and refuses."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import save, verdicts_in

from featpop import load_detector
from featpop.commands.adapt import adapt
from featpop.commands.detect import detect
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.detection.adaptation.engine import HigherOf, RankedForest
from featpop.detection.adaptation.training import Traffic, train_adapted
from featpop.detection.file_format import detector_files, load
from featpop.errors import InputError
from featpop.trees.forest import Forest

FEATURES = ["bytes", "packets", "duration", "jitter"]
PREPARATION = Preparation([Feature(name) for name in FEATURES])
READ_SETTINGS = ReadSettings(format="table", label="label", normal=["normal"], port="service_no")


def values(n_rows, seed, level=1):
    """Return made-up rows. Normal ones have the level 1."""
    return level * np.random.default_rng(seed).lognormal(5, 0.3, (n_rows, len(FEATURES)))


def flows(n_rows, seed, level=1, **columns):
    """Return made-up rows as a table, with further columns."""
    return pd.DataFrame(values(n_rows, seed, level), columns=FEATURES).round(2).assign(**columns)


def trained(normal, groups=0, seed=0):
    """Adapt to these normal rows, with known attacks that are much larger."""
    groups = np.broadcast_to(groups, len(normal)).astype(np.uint64)
    traffic = Traffic(normal, groups, np.full(len(normal), np.nan))
    known = values(200, 1, level=50)
    rng = np.random.default_rng(seed)
    return train_adapted(READ_SETTINGS, PREPARATION, traffic, known, known[:0], 0.01, rng)


def flagged_share(detector, rows):
    """Return the share of these rows that score above the detector's threshold."""
    return np.mean(detector(rows) > detector.threshold.value)


def write(path, *tables):
    """Write tables as one CSV file, and return its path."""
    pd.concat(tables).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Return the path of a study's detector, with its known attacks beside it."""
    folder = tmp_path_factory.mktemp("study")
    (folder / "transfer").mkdir()
    detector = replace(trained(values(200, 0)).detector, needs_adapting=True)
    files = detector_files("transfer", detector, PREPARATION, values(200, 1, level=50))
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder / "transfer/detector.npz"


@pytest.fixture
def quiet(tmp_path):
    """Return the path of a file with only normal rows, and without labels."""
    return write(tmp_path / "quiet.csv", flows(400, 2))


def test_a_small_file_sets_the_threshold_with_all_its_rows():
    """On average over several files, new normal rows are flagged at about the rate asked for."""
    detectors = [trained(values(300, seed), seed=seed).detector for seed in range(10, 14)]
    assert "on 300 normal rows" in detectors[0].threshold.basis
    assert 0.002 < np.mean([flagged_share(each, values(5000, 3)) for each in detectors]) < 0.02
    assert min(flagged_share(each, values(200, 4, level=20)) for each in detectors) > 0.95


def test_the_rate_holds_for_new_hosts():
    """Each host repeats a row of its own, so holding out random rows would flag most new hosts."""
    hosts = np.repeat(np.arange(200), 10)
    detector = trained(values(200, 2)[hosts], groups=hosts + 1).detector
    assert "its group" in detector.threshold.basis
    assert flagged_share(detector, values(3000, 3)) < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_the_copies_of_an_odd_normal_row_do_not_exceed_the_rate(seed):
    """One normal row in twenty equals a known attack. Other attacks must still be flagged."""
    odd_rows = np.repeat(values(1, 1, level=50), 30, axis=0)
    normal = np.vstack([values(570, 2), odd_rows])
    detector = trained(normal, seed=seed).detector
    assert flagged_share(detector, normal) <= 0.01
    assert flagged_share(detector, values(200, 4, level=12)) > 0.9


def test_a_forest_whose_top_scores_tie_does_not_blind_the_other():
    """The first forest gives all rows one score, so the second must decide."""
    tied = RankedForest.of(Forest.constant(), np.full(1000, 0.5), share=0.5)
    telling = RankedForest.of(Forest.constant(), np.linspace(0, 0.4, 1000), share=0.5)
    row = np.zeros((1, 1))
    assert tied(row) < 0.01
    assert HigherOf(tied, telling)(row) > telling.ranked(0.4)
    assert telling.ranked(0.4 * 0.9955) == pytest.approx(0.5, abs=0.03)


def test_rows_without_a_label_are_not_learned_as_attacks(model, quiet, tmp_path, capsys):
    """Only the labelled rows are learned, and a file without any is refused."""
    unlabelled = flows(400, 3, label="")
    attacks = write(tmp_path / "attacks.csv", unlabelled, flows(20, 4, level=0.1, label="scan"))
    adapt(model, quiet, tmp_path / "new", attacks)
    output = capsys.readouterr().out
    assert "learned from 20 rows" in output
    assert "left out 400 rows" in output
    assert flagged_share(load(tmp_path / "new"), values(2000, 5)) < 0.03
    with pytest.raises(InputError, match="empty label is no attack"):
        adapt(model, quiet, tmp_path / "new", write(attacks, unlabelled))


@pytest.mark.parametrize(
    ("column", "normal_value", "attack_value"),
    [("verdict", "good", "bad"), ("review", "fine", "port scan"), ("is_bad", 0, 1)],
)
def test_a_new_column_that_judges_the_rows_is_refused(
    model, tmp_path, column, normal_value, attack_value
):
    normal = flows(400, 2, **{column: normal_value})
    file = write(tmp_path / "n.csv", normal, flows(60, 3, level=20, **{column: attack_value}))
    with pytest.raises(InputError, match=f"n.csv has a column '{column}' .*'{attack_value}'"):
        adapt(model, file, tmp_path / "new")


def test_new_columns_that_judge_nothing_are_ignored(model, tmp_path):
    """Neither a sensor's name nor a verdict that is the same for all rows hides an attack."""
    rows = flows(400, 2, sensor=["east", "west"] * 200, verdict="good")
    adapt(model, write(tmp_path / "normal.csv", rows), tmp_path / "new")
    assert "400 normal rows" in load(tmp_path / "new").threshold.basis


def test_only_a_detector_is_replaced(model, quiet, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt, which is not a detector"):
        adapt(model, quiet, notes)
    assert notes.read_text() == "mine"
    older = save(tmp_path / "older.npz", load(model))
    adapt(model, quiet, older)
    assert not load(older).needs_adapting


def test_the_file_that_was_adapted_to_has_not_drifted(model, tmp_path, capsys):
    """That holds although most of its rows are attacks of a new kind. Another file has drifted."""
    attacks = flows(900, 3, level=[0.01, 1, 1e4, 1], label="beacon")
    file = write(tmp_path / "day.csv", flows(400, 2, label="normal"), attacks)
    adapt(model, file, tmp_path / "new")
    detect(tmp_path / "new", file, io.StringIO())
    assert "lies far" not in capsys.readouterr().err
    other_file = write(tmp_path / "other.csv", flows(900, 4, level=[1e4, 0.01, 1, 1]))
    detect(tmp_path / "new", other_file, io.StringIO())
    assert "lies far" in capsys.readouterr().err


def test_suspicious_rows_have_their_addresses_and_ports(model, tmp_path, capsys):
    normal = flows(400, 2, src_ip="10.0.0.1", sport=5000, dst_ip="10.0.1.1", service_no=80)
    hidden = flows(1, 3, level=50, src_ip="10.6.6.6", sport=666, dst_ip="10.0.1.2", service_no=22)
    adapt(model, write(tmp_path / "normal.csv", normal, hidden), tmp_path / "new")
    first_line = capsys.readouterr().out.partition("rows alike\n")[2].splitlines()[0]
    assert first_line.split()[:5] == ["401", "10.6.6.6", "666", "10.0.1.2", "22"]


def test_an_unadapted_transfer_detector_needs_normal_rows(model, quiet):
    with pytest.raises(InputError, match=r"other networks.*featpop adapt"):
        detect(model, quiet, io.StringIO())
    with pytest.raises(InputError, match=r"other networks.*featpop adapt"):
        load_detector(model).predict(pd.read_csv(quiet))
    verdicts = io.StringIO()
    detect(model, quiet, verdicts, normal=quiet)
    assert len(verdicts_in(verdicts.getvalue())) == 400
