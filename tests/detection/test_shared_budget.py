"""The popularity study's detector catches each attack that can be caught, at its false alarms."""

import numpy as np
import pandas as pd
import pytest
from helpers import TINY, Project, connections, save, store_of, training

from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.holdout import ALWAYS_TRAINS, calibration_folds
from featpop.data.splitting.samples import Sample
from featpop.data.store.datasets import Datasets
from featpop.detection.engines import SharedBudget
from featpop.detection.file_format import load
from featpop.evaluation.thresholds import Threshold
from featpop.trees.forest import Forest, Tree

TABLE = {"format": "table", "label": "kind"}
ZEEK = {"format": "zeek", "label": "detailed-label"}
ZEEK_FEATURES = ["conn_state", "duration", "history", "orig_bytes", "orig_ip_bytes", "proto"]


def datasets_of(store, normal):
    """Make each label but the normal one an attack."""
    attacks = {label: [label] for label in store.strata["label"].unique() if label != normal}
    return Datasets(store, attacks, [normal])


def flags(store, detector):
    """Return a table with each stored row's label and source host, and whether it is flagged."""
    rows = np.arange(len(store))
    values = store.take(rows)[:, store.columns(detector.preparation.names)]
    flagged = detector(values) > detector.threshold.value
    labels = np.asarray(store.strata["label"])[store.stratum]
    return pd.DataFrame({"label": labels, "host": store.hosts, "flagged": flagged})


def traffic_with_a_mimic(n_odd_hosts, repeats_rows):
    """Make 40 normal hosts, a separable flood, and a mimic that copies the odd hosts' rows."""
    rng = np.random.default_rng(0)
    hosts = np.repeat(np.arange(40), 75)
    normal = pd.DataFrame(rng.normal(size=(len(hosts), 2)), columns=["rate", "size"]).round(3)
    is_odd = hosts < n_odd_hosts
    normal.loc[is_odd, "size"] += 10
    if repeats_rows:
        normal.loc[is_odd] = [0, 10]
    mimic = normal[is_odd].sample(3000, replace=True, random_state=0)
    flood = pd.DataFrame({"rate": rng.normal(10, 1, 200), "size": rng.normal(-10, 1, 200)})
    parts = [
        normal.assign(kind="ok", src_ip=[f"10.0.0.{host}" for host in hosts]),
        mimic.assign(kind="mimic", src_ip="10.0.1.1"),
        flood.assign(kind="flood", src_ip="10.0.1.2"),
    ]
    return pd.concat(parts)


@pytest.mark.parametrize("repeats_rows", [False, True])
@pytest.mark.parametrize("n_odd_hosts", [1, 3])
def test_an_inseparable_attack_does_not_hide_a_separable_one(tmp_path, n_odd_hosts, repeats_rows):
    """The odd hosts have 2.5% or 7.5% of the normal rows. The detector is saved and loaded."""
    traffic_with_a_mimic(n_odd_hosts, repeats_rows).to_csv(tmp_path / "a.csv", index=False)
    store = store_of(tmp_path, [tmp_path / "a.csv"], **TABLE, groups=["src_ip"])
    for seed in range(2):
        trainer = training(datasets_of(store, "ok"), ReadSettings(**TABLE), seed)
        sample, training_seed = trainer.draw(list(trainer.datasets.within().values()))
        detector = load(save(tmp_path / "detector.npz", trainer.fit(sample, training_seed)))
        shares = flags(store, detector).groupby("label")["flagged"].mean()
        assert "folds of groups" in detector.threshold.basis
        assert shares["flood"] >= 0.95
        assert shares["ok"] <= 0.01


def test_ranks_by_hand():
    """Ten tied rivals of kind 0 outscore kind 1, whose rows still rank first. Ties stay whole."""

    def stump(left_value, right_value):
        thresholds = np.array([5, 0, 0], np.float32)
        values = [0, left_value, right_value]
        return Forest.of([Tree([1, -1, -1], [2, -1, -1], [0, -1, -1], thresholds, values)])

    engine = SharedBudget(stump(0.9, 0.75), stump(0, 1), [np.full(10, 0.9), np.array([0.6])])
    ranks = (1 - engine(np.array([[0.0], [9.0]]))) * 2 * 12
    assert ranks == pytest.approx([10 + 0.1, 0 + 0.25])


def test_a_threshold_on_separate_rankings_holds_its_rate():
    """Each of four parts is ranked on its own, so a new row can come first in any of them."""
    rng = np.random.default_rng(0)
    false_alarms = []
    for _ in range(500):
        parts = np.sort(rng.random((4, 50)))
        threshold = Threshold.at(0.05, np.tile(np.arange(50), 4), "rows", n_rankings=4)
        false_alarms.append(np.mean(1 - parts[:, int(threshold.value)]))
    assert 0.03 < np.mean(false_alarms) <= 0.05
    assert Threshold.at(0.01, np.arange(99.0), "rows", n_rankings=4).rate == 0.04


def test_copies_share_a_fold_and_a_frequent_row_always_trains():
    """Each of 300 rows occurs twice as normal and once as an attack. One more occurs 50 times."""
    values = np.concatenate([np.tile(np.arange(300.0), 3), np.full(50, -1)])[:, None]
    sample = Sample.of(values, np.arange(950) < 300)
    folds, *_ = calibration_folds(sample, np.full(950, np.nan), 0.01, np.random.default_rng(0))
    assert (folds[:900].reshape(3, 300) == folds[:300]).all()
    assert np.bincount(folds[:300]).tolist() == [100, 100, 100]
    assert (folds[900:] == ALWAYS_TRAINS).all()


def test_a_small_file_sets_its_threshold_on_all_normal_rows(tmp_path):
    """A third of 150 rows could not promise 1% false alarms, but all of them can."""
    connections({"ok": 150, "flood": 100}).to_csv(tmp_path / "a.csv", index=False)
    store = store_of(tmp_path, [tmp_path / "a.csv"], **TABLE)
    detector = training(datasets_of(store, "ok"), ReadSettings(**TABLE)).detector(["rate"])
    assert detector.threshold.rate == 0.01
    assert "on 150 normal rows" in detector.threshold.basis


def test_the_ddos_of_iot23_is_caught(tmp_path, shared):
    """Some normal rows of this capture equal those of its two other attacks."""
    store = store_of(tmp_path, [shared / "zeek/iot23_34-1.conn.log.labeled.gz"], **ZEEK)
    trainer = training(datasets_of(store, "Benign"), ReadSettings(**ZEEK))
    detector = trainer.detector([*ZEEK_FEATURES, "orig_pkts", "resp_bytes"])
    shares = flags(store, detector).groupby("label")["flagged"].mean()
    assert shares["DDoS"] >= 0.95
    assert shares["Benign"] <= 0.015


def test_each_scanner_of_a_later_day_is_caught(tmp_path, shared):
    """Eight outside addresses have 30 or more attack flows on day 43 of CTU-Normal."""
    *earlier, later = (shared / f"zeek/ctu_normal_{day}.conn.log.gz" for day in (40, 42, 43))
    store = store_of(tmp_path, earlier, [later], **ZEEK)
    trainer = training(datasets_of(store, "Benign"), ReadSettings(**ZEEK))
    detector = trainer.detector([*ZEEK_FEATURES, "resp_bytes", "resp_ip_bytes"])
    attacks = flags(store, detector)[store.training_rows :].query("label != 'Benign'")
    scanners = attacks.groupby("host")["flagged"].agg(["size", "mean"]).query("size >= 30")
    assert len(scanners) == 8
    assert scanners["mean"].min() >= 0.9


@pytest.mark.workflow
def test_the_summary_first_says_which_attack_is_missed(tmp_path):
    """The mimic cannot be caught, and the flood can."""
    table = traffic_with_a_mimic(n_odd_hosts=3, repeats_rows=False).drop(columns="src_ip")
    table.to_csv(tmp_path / "a.csv", index=False)
    config = {
        "name": "mimic",
        "data": TABLE | {"normal": "ok", "files": "a.csv"},
        "datasets": {"mimic": ["mimic"], "flood": ["flood"]},
        "evaluation": {"folds": 2, "repeats": 1},
        "popularity": TINY["popularity"] | {"classifiers": ["lightgbm"], "protocols": ["nested"]},
    }
    project = Project(tmp_path, config)
    project.run()
    recalls = project.read("popularity/training_recall").set_index("dataset")["recall"]
    assert recalls["mimic"] < 0.5 < 0.95 < recalls["flood"]
    summary = " ".join((project.results / "summary.txt").read_text().split())
    _headline, first, *_ = summary.split(". ")
    assert first.startswith("The saved detector misses most of mimic")
    assert f"{recalls['mimic']:.0%} on its own training data" in first
    assert "flood" not in first
