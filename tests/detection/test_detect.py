"""The verdicts of `featpop detect`, its threshold and warnings, and the detector's file."""

import io
import json
import pickle
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import (
    FEATPOP,
    ROOT,
    WEB,
    connections,
    run,
    save,
    store_of,
    training,
    verdicts_in,
    write_flows,
)
from scipy.optimize import nnls

from featpop.commands.detect import detect
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Preparation
from featpop.data.store.datasets import Datasets
from featpop.data.store.store import Store
from featpop.detection import drift
from featpop.detection.file_format import load
from featpop.errors import InputError
from featpop.evaluation.thresholds import Threshold
from featpop.io.tabular import text as text_module

FORMAT_1 = ROOT / "tests/format_1"
CLASS_SIZES = {"ok": 3000, "flood": 200, "scan": 200}
READ_SETTINGS = {"format": "table", "label": "kind", "normal": ["ok"], "where": {}}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Return the path of a detector on the features `rate` and `flag` of made-up traffic."""
    folder = tmp_path_factory.mktemp("model")
    connections(CLASS_SIZES).to_csv(folder / "a.csv", index=False)
    store = store_of(folder, [folder / "a.csv"], format="table", label="kind")
    datasets = Datasets(store, {"a": ["flood"], "b": ["scan"]}, ["ok"])
    return save(folder / "m.npz", training(datasets, READ_SETTINGS).detector(["rate", "flag"]))


@pytest.fixture
def judge(model, tmp_path):
    """Return a function that gives the table of verdicts for a data frame or a CSV's text."""

    def judge_content(content, model=model, **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "new.csv").write_text(text)
        out = io.StringIO()
        detect(model, tmp_path / "new.csv", out, **options)
        return verdicts_in(out.getvalue())

    return judge_content


def test_the_threshold_holds_its_false_alarms_on_new_rows(judge, capsys):
    """A threshold for 1% flags under 2% of new normal rows, and most rows of both attacks."""
    new = connections(CLASS_SIZES | {"ok": 10_000}, seed=1)
    flagged_share = (judge(new)["verdict"] == "attack").groupby(new["kind"]).mean()
    assert flagged_share["ok"] < 0.02
    assert min(flagged_share["flood"], flagged_share["scan"]) > 0.85
    assert "warning" not in capsys.readouterr().err


def test_the_threshold_by_hand():
    """At 1%, 2 of 200 rows may be flagged: a new row, and one of the 199 known ones."""
    scores = np.arange(199.0)
    assert (scores > Threshold.at(0.01, scores, "").value).sum() == 1
    assert Threshold.at(0.01, scores[:9], "rows") == Threshold(
        8, "set for 10% false alarms on 9 rows"
    )


def test_a_common_normal_row_that_looks_like_an_attack_keeps_to_the_false_alarms(tmp_path):
    """One flood row makes up 5% of the normal rows, so the threshold has to rise above it."""
    table = connections({"ok": 570, "flood": 100})
    backup = table[table["kind"] == "flood"].dropna().head(1).assign(kind="ok")
    pd.concat([table, *[backup] * 30]).to_csv(tmp_path / "a.csv", index=False)
    store = store_of(tmp_path, [tmp_path / "a.csv"], format="table", label="kind")
    datasets = Datasets(store, {"a": ["flood"]}, ["ok"])
    normal = store.take(datasets.within()["a"].normal_rows)[:, store.columns(["rate"])]
    for seed in range(8):
        detector = training(datasets, READ_SETTINGS, seed).detector(["rate"])
        _, types = detector.judge(normal)
        assert (types != "normal").mean() <= 0.01


def test_only_the_selected_columns_count_however_they_are_saved(judge):
    """Other columns, the order, letter case, delimiter and decimal mark change no verdict."""
    new = connections(CLASS_SIZES, seed=1)
    bare = new[["flag", "rate"]].assign(flag=new["flag"].str.lower()).rename(columns=str.upper)
    assert judge(bare.to_csv(sep=";", decimal=",")).equals(judge(new))
    with pytest.raises(InputError, match="lacks columns that the detector needs: 'rate'"):
        judge(new.drop(columns="rate"))


def test_no_row_vanishes(judge):
    """Each kind of faulty line keeps its row number and gets a note. An empty line is no row."""
    expected_by_line = {
        "0.1,SF,x": ("normal", ""),
        "0.1,SF": ("unscored", "2 fields in place of 3"),
        "0.1,REJ,x": ("attack", ""),
        "rate,flag,other": ("unscored", "repeated header"),
        ",,": ("unscored", "blank"),
        "fast,SF,x": ("unscored", "not a number: rate"),
        "?,REJ,x": ("attack", "missing, and scored as the training median: rate"),
        "9,,x": ("attack", "a value that training never saw: flag"),
        "9,never seen,x": ("attack", "a value that training never saw: flag"),
        "1,2,3,4": ("unscored", "4 fields in place of 3"),
    }
    verdicts = judge("rate,flag,other\n" + "\n\n".join(expected_by_line))
    assert verdicts["row"].tolist() == list(range(1, 11))
    verdicts_and_notes = list(zip(verdicts["verdict"], verdicts["note"], strict=True))
    assert verdicts_and_notes == list(expected_by_line.values())


def test_ragged_rows_keep_their_place_across_batches(judge, monkeypatch):
    """Rows with too few fields are mixed at random with whole ones, and read in tiny batches."""
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 200)
    kinds = np.random.default_rng(0).choice(
        ["normal", "attack", "unscored"], 500, p=[0.4, 0.3, 0.3]
    )
    lines = {"normal": "0.1,SF,x\n", "attack": "0.1,REJ,x\n \n", "unscored": "0.1,SF\n"}
    verdicts = judge("rate,flag,other\n" + "".join(map(lines.get, kinds)))
    assert verdicts["verdict"].tolist() == kinds.tolist()


@pytest.mark.parametrize("line", ['1,"SF,x', '1,SF,"x', '1,"SF,x\n1,SF,x\n1,"SF,x'])
def test_an_open_quote_swallows_no_rows(judge, line):
    """The file is refused, since the quote would turn the following lines into one cell."""
    with pytest.raises(InputError, match="quote not closed"):
        judge("rate,flag,other\n" + "1,SF,x\n" * 30 + line + "\n1,SF,x\n2,SF,x\n")


def test_far_rows_get_a_warning_and_a_local_threshold(judge, tmp_path, capsys):
    """A shifted feature causes false alarms and a warning, and `--normal` restores the rate."""
    local = connections(CLASS_SIZES, seed=1).eval("rate = rate + 1.5")
    new = connections(CLASS_SIZES, seed=2).eval("rate = rate + 1.5")
    local.to_csv(tmp_path / "local.csv", index=False)
    is_normal = new["kind"] == "ok"
    assert (judge(new)["verdict"][is_normal] == "attack").mean() > 0.05
    assert "far from the training rows in rate:" in capsys.readouterr().err
    recalibrated = judge(new, normal=tmp_path / "local.csv", false_alarms=0.02)
    assert (recalibrated["verdict"][is_normal] == "attack").mean() < 0.03
    assert "on 3,000 normal rows of" in capsys.readouterr().err
    local.rename(columns={"kind": "Label"}).to_csv(tmp_path / "renamed.csv", index=False)
    assert judge(new, normal=tmp_path / "renamed.csv", false_alarms=0.02).equals(recalibrated)
    with pytest.raises(InputError, match=r"0\.01% false alarms need 9,999"):
        judge(new, normal=tmp_path / "local.csv", false_alarms=0.0001)


def test_a_local_threshold_that_would_flag_nothing_is_refused(judge, tmp_path):
    """Unlabelled attacks in the normal file get the highest score, which no row can exceed."""
    connections({"ok": 280, "flood": 20}).drop(columns="kind").to_csv(tmp_path / "local.csv")
    with pytest.raises(InputError, match="get the highest score there is"):
        judge(connections(CLASS_SIZES), FORMAT_1 / "ccaid.npz", normal=tmp_path / "local.csv")


def test_a_first_line_cut_short_is_a_row(judge, model, tmp_path):
    """A short first line must not be taken for a header if the format has none."""
    detector = load(model)
    flag, rate = detector.preparation.features
    preparation = Preparation([flag, replace(rate, name="duration")])
    read_settings = ReadSettings(format="nsl-kdd")
    save(tmp_path / "m", replace(detector, read_settings=read_settings, preparation=preparation))
    verdicts = judge("0,0,0\n" + ("0,tcp,http,SF" + ",0" * 37 + "\n") * 5, tmp_path / "m")
    assert verdicts["verdict"].tolist() == ["unscored"] + ["normal"] * 5


def test_another_mix_of_known_traffic_is_no_drift(judge, capsys):
    """A file of only attacks, only normal rows or very few rows draws no warning."""
    for sizes in ({"flood": 2000}, {"ok": 2000}, {"ok": 3}):
        judge(connections(sizes, seed=1))
    assert "warning" not in capsys.readouterr().err


def test_rows_outside_the_filter_are_not_scored(judge, model, tmp_path):
    """A file must have the column of `data.where`, unless it is declared to be filtered."""
    read_settings = ReadSettings(**READ_SETTINGS | {"where": {"port": ["80"]}})
    save(tmp_path / "m", replace(load(model), read_settings=read_settings))
    verdicts = judge("rate,flag,Port\n0,SF,80.0\n0,SF,22\n", tmp_path / "m")
    assert verdicts["note"].tolist() == ["", "outside data.where: Port"]
    with pytest.raises(InputError, match=r"lacks 'port', by which.*pass --filtered"):
        judge("rate,flag\n0,SF\n", tmp_path / "m")
    assert judge("rate,flag\n0,SF\n", tmp_path / "m", filtered=True)["note"].tolist() == [""]


def test_an_empty_column_gives_no_all_clear(judge):
    with pytest.raises(InputError, match="has no value in 'rate'"):
        judge(connections(CLASS_SIZES).assign(rate=None))


def test_flows_that_training_would_drop(judge, tmp_path):
    """An infinite or impossibly negative number in a CIC format gets a note with its column."""
    store = store_of(tmp_path, write_flows(tmp_path))
    trainer = training(Datasets(store, WEB, ["Benign"]), READ_SETTINGS | {"format": "cic-ids2018"})
    save(tmp_path / "m", trainer.detector(["Flow_Bytes_s", "Flow_IAT_Min"]))
    verdicts = judge("Flow Byts/s,Flow IAT Min\n1,2\nInfinity,2\n1,-2\n", tmp_path / "m")
    assert verdicts["note"].tolist() == [
        "",
        "missing or infinite: Flow_Bytes_s",
        "negative: Flow_IAT_Min",
    ]


@pytest.mark.parametrize("study", ["popularity", "ccaid", "uiad"])
def test_detectors_of_format_1_keep_their_verdicts(judge, study):
    """The stored verdicts have no notes on unseen categories, so those are left out."""
    verdicts = judge((FORMAT_1 / "rows.csv").read_text(), FORMAT_1 / f"{study}.npz")
    verdicts["note"] = verdicts["note"].mask(verdicts["note"].str.contains("never saw"), "")
    pd.testing.assert_frame_equal(verdicts, verdicts_in((FORMAT_1 / f"{study}.csv").read_text()))


class Trap:
    """An object that creates a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_loading_runs_no_pickle(tmp_path):
    """Neither a bare pickle nor one within a NumPy archive is run."""
    trap = Trap(tmp_path / "ran")
    (tmp_path / "a.npz").write_bytes(pickle.dumps(trap))
    np.savez(tmp_path / "b.npz", header=np.array([trap], object))
    for name in ("a.npz", "b.npz"):
        with pytest.raises(InputError, match="not a featpop detector"):
            load(tmp_path / name)
    assert not trap.path.exists()


def test_a_damaged_or_later_file_is_refused(model, tmp_path):
    """The damage here is trees whose indices lie out of range, in an intact archive."""
    arrays = dict(np.load(model))
    header = json.loads(arrays["header"].item())
    np.savez(tmp_path / "later.npz", header=json.dumps(header | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        load(tmp_path / "later.npz")
    forest = header["detector"]["fields"]["engine"]["fields"]["forest"]["fields"]
    for field in ("children", "feature", "roots"):
        name = forest[field]["name"]
        np.savez(tmp_path / "bad.npz", **arrays | {name: arrays[name] + 10**6})
        with pytest.raises(InputError, match="damaged"):
            load(tmp_path / "bad.npz")


def test_an_empty_list_or_no_normal_class_gives_no_detector(model):
    """Training returns None in both cases, and raises no error."""
    store = Store(model.with_name("store"))
    attacks = {"a": ["flood"]}
    assert training(Datasets(store, attacks, ["ok"]), READ_SETTINGS).detector([]) is None
    assert training(Datasets(store, attacks, []), READ_SETTINGS).detector(["rate"]) is None


def test_a_detector_is_saved_where_featpop_has_no_metadata(model, tmp_path):
    """This is the case in a conda environment, whose jobs get the package alone."""
    script = f"""
import importlib.metadata as metadata, pathlib
discover = metadata.Distribution.discover
metadata.Distribution.discover = lambda **query: (
    entry for entry in discover(**query) if entry.name != "featpop"
)
assert not list(metadata.distributions(name="featpop"))
import featpop.workflow.jobs.runner, featpop.studies.popularity.detector.training
from featpop.detection.file_format import load, to_bytes
pathlib.Path("again.npz").write_bytes(to_bytes(load(pathlib.Path({str(model)!r}))))
"""
    run([sys.executable, "-c", script], tmp_path)
    assert load(tmp_path / "again.npz").threshold == load(model).threshold


@pytest.mark.slow
def test_detect_needs_no_place_for_compiled_code(judge, model, tmp_path):
    """The verdicts are the same if Numba cannot cache the kernel anywhere."""
    expected = judge(connections({"ok": 20_000, "flood": 20}))  # So many rows need the kernel.
    # Numba may then cache only under NUMBA_CACHE_DIR, which not even root can make within a file.
    unwritable_cache = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(model / "cache"),
    }
    run(
        ["bash", "-c", '"$@" > out.csv', "-", FEATPOP, "detect", model, "new.csv"],
        tmp_path,
        env=unwritable_cache,
    )
    assert verdicts_in((tmp_path / "out.csv").read_text()).equals(expected)


@pytest.mark.parametrize("command", [["rule"], ["detect", "new.csv"]])
def test_small_commands_import_no_slow_library(judge, model, tmp_path, command):
    """Without Numba and pandas, `detect` prints the very same verdicts as with them."""
    expected = judge(connections({"ok": 150, "flood": 30, "scan": 20}))
    arguments = [sys.executable, "-X", "importtime", FEATPOP, command[0], model, *command[1:]]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    # A package is listed even if its import fails, but then its modules are not.
    imported = set(re.findall(r"\| +(\w+)\.", done.stderr))
    assert "numpy" in imported
    assert not imported & {"numba", "pandas", "scipy", "sklearn", "clevercsv", "dpkt"}
    if command[0] == "detect":
        assert verdicts_in(done.stdout).equals(expected)


@pytest.mark.parametrize("seed", range(40))
def test_drift_mixes_the_labels_as_scipy_would(seed):
    rng = np.random.default_rng(seed)
    columns, target = rng.random((8, 6)) - 0.3, rng.random(8)
    assert drift._best_weights(columns, target) == pytest.approx(nnls(columns, target)[0], abs=1e-9)


def test_the_command_names_the_cause(model, tmp_path):
    """The last line that a failed `featpop detect` prints says what is wrong."""
    reason = {"kind": "json", "value": "its study's list of features is empty."}
    np.savez(tmp_path / "none.npz", header=json.dumps({"format_version": 1, "detector": reason}))
    for arguments, cause in (
        (["none.npz", "a.csv"], "list of features is empty"),
        (["absent.npz", "a.csv"], "its report says why"),
        ([model, "a.csv", "--false-alarms", "5"], "write it like 0.01 or 1%"),
        ([model, "/dev/null"], "has no row that can be scored"),
    ):
        assert cause in run([FEATPOP, "detect", *arguments], tmp_path, ok=False).splitlines()[-1]
