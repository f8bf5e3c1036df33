"""Splits, the screen and thresholds respect the groups and episodes that rows belong to.

benchmarks/dependence.py runs the checks on real flows with more seeds.
"""

import runpy

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, TINY, Project, store_of, training

from featpop import FeaturePopularity
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.holdout import calibration_folds
from featpop.data.splitting.splits import Splits
from featpop.data.store.datasets import Datasets, define_datasets
from featpop.data.store.protocols import protocol_splits
from featpop.selection.chance.screen import screen
from featpop.selection.chance.thresholds import level, shuffles
from featpop.selection.pools import draw_pools

CHECKS = runpy.run_path(str(ROOT / "benchmarks/dependence.py"))
READ_SETTINGS = {"format": "table", "label": "kind", "groups": ["src_ip", "dst_ip"], "time": ["at"]}
ATTACKS = {"spread": ["spread"], "burst": ["burst"]}
START = 1_700_000_000


def traffic():
    """Make ten hours of traffic from 100 normal hosts, with two attacks.

    `spread` comes from 12 hosts in 6 episodes, and `burst` from one host in one episode. Both have
    a low `ttl`, and most of their rows a high `rate`. `habit` depends only on the host.
    """
    rng = np.random.default_rng(0)
    kind = np.repeat(["ok", "spread", "burst"], [2000, 240, 100])
    host = np.r_[np.arange(2000) % 100, 100 + np.arange(240) % 12, [112] * 100]
    spread_seconds = 3000 + 6000 * (np.arange(240) // 40) + rng.uniform(0, 50, 240)
    seconds = np.r_[rng.uniform(0, 36_000, 2000), spread_seconds, 5000 + np.arange(100)]
    is_attack = kind != "ok"
    table = {
        "src_ip": [f"192.0.2.{n}" for n in host],
        "dst_ip": "198.51.100.1",
        "at": START + seconds.round(),
        "ttl": np.where(is_attack, 64, 128),
        "rate": rng.normal(6 * (is_attack & (rng.random(len(kind)) < 0.7))),
        "habit": rng.normal(size=113)[host],
        "noise": rng.normal(size=len(kind)),
        "kind": kind,
    }
    return pd.DataFrame(table).sort_values("at", ignore_index=True)


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """The two attacks of `traffic`, in a store with groups and times."""
    folder = tmp_path_factory.mktemp("traffic")
    traffic().to_csv(folder / "a.csv", index=False)
    return Datasets(store_of(folder, [folder / "a.csv"], **READ_SETTINGS), ATTACKS, ["ok"])


def train_and_test_tables(datasets, kind):
    """Return the training rows and the test rows of each nested split of this kind, as tables."""
    table = traffic()
    splits = protocol_splits(datasets, "nested", folds=3, repeats=1, seed=0).where(split=kind)
    assert len(splits) == 3
    rows = np.arange(len(table))
    return [(table[split.trains(rows)], table[split.tests(rows)]) for split in splits]


def test_hosts_and_episodes_are_counted(datasets):
    """The counts equal those that `traffic` plants."""
    *_, group_table = define_datasets(datasets.store, ATTACKS, ["ok"], folds=3)
    counts = group_table[["dataset", "groups", "episodes"]].values.tolist()
    assert counts == [["spread", 12, 6], ["burst", 1, 1]]


def test_no_group_is_on_both_sides(datasets):
    """Each host is tested once, apart from the only host of `burst`, which always trains."""
    tested = []
    for train, test in train_and_test_tables(datasets, "groups"):
        assert set(train["src_ip"]).isdisjoint(test["src_ip"])
        assert (set(train["kind"]), set(test["kind"])) == ({"ok", *ATTACKS}, {"ok", "spread"})
        tested += set(test["src_ip"])
    assert len(tested) == len(set(tested)) == 112


def test_only_later_rows_are_tested_after_a_gap(datasets):
    """This holds for each label, so the short `burst` is tested on periods of its own."""
    table = traffic()
    for train, test in train_and_test_tables(datasets, "time"):
        for kind, times in test.groupby("kind")["at"]:
            assert train["at"][train["kind"] == kind].max() < times.min()
        last = train.query("kind == 'ok'")["at"].max()
        first = test.query("kind == 'ok'")["at"].min()
        # A third of the later five hours is 6,000 seconds, and the gap a fifth of that.
        assert first - last == pytest.approx(1200, rel=0.2)
        assert table["at"].between(last, first, "neither").sum() > 30
        assert "burst" in set(test["kind"])


def test_splits_are_the_same_after_saving_and_loading(datasets, tmp_path):
    whole = protocol_splits(datasets, "nested", 3, 3, 0)
    whole.save(tmp_path / "splits")
    loaded = Splits.load(tmp_path / "splits")
    assert {split.tags["split"] for split in loaded} == {"rows", "groups", "time"}
    for split, expected in zip(loaded, whole, strict=True):
        assert (split.tags, split.train, split.test) == (
            expected.tags,
            expected.train,
            expected.test,
        )
        assert (split.subsets == expected.subsets).all()


def test_the_papers_protocol_has_only_random_rows(datasets):
    """It makes no folds of groups or time, although the store has both."""
    splits = protocol_splits(datasets, "paper", folds=3, repeats=2, seed=0)
    assert [split.tags["split"] for split in splits] == ["rows"] * 6


def test_the_screen_tests_at_each_level_that_has_enough(datasets):
    """`habit` fools a test of rows. Only `spread` has enough groups and episodes to reject it."""
    ingested_paths = [datasets.store.folder.parent / "0.parquet"]
    pools = draw_pools(datasets, ingested_paths, 0, 5000)
    spread, burst = (screen(pool).set_index("feature") for pool in pools)
    assert (set(spread["levels"]), set(burst["levels"])) == ({"rows, groups, episodes"}, {"rows"})
    assert spread["p_rows"]["habit"] < 0.05
    assert set(spread.query("p <= 0.05").index) == {"rate", "ttl"}
    assert burst["p"]["habit"] < 0.05


@pytest.mark.parametrize("count", [1, 3, 25, 100, 1000])
def test_the_error_rate_holds_for_any_number_of_datasets(count):
    """The datasets share a level of 5%, and get enough shuffles to reach their share."""
    assert count * level(1, count) == pytest.approx(0.05)
    assert 1 / (1 + shuffles(count)) / 0.95 < level(1, count)  # A feature can still pass.


def test_the_threshold_is_set_on_groups_that_did_not_train(datasets):
    """Each of the three folds has a third of the 100 normal hosts, with all their rows."""
    table = traffic()
    sample = datasets.store.sample(np.arange(len(table)), (table["kind"] != "ok").to_numpy())
    folds, *_ = calibration_folds(sample, datasets.store.times, 0.01, np.random.default_rng(0))
    normal = table.assign(fold=folds).query("kind == 'ok'")
    assert (normal.groupby("src_ip")["fold"].nunique() == 1).all()
    assert sorted(normal.groupby("fold")["src_ip"].nunique()) == [33, 33, 34]
    detector = training(datasets, ReadSettings(**READ_SETTINGS)).detector(["rate", "noise"])
    assert detector.threshold.basis.endswith(
        "2,000 normal rows, in folds of groups kept out of training"
    )


def selected_features(table, labels, **dependence):
    """Return the features that the selector chooses, given any groups or times."""
    selector = FeaturePopularity("ok", random_state=0).fit(table, labels, **dependence)
    return set(selector.feature_names_in_[selector.support_])


def test_the_selector_takes_groups_and_times_in_their_usual_forms():
    """Sixty hosts take turns every ten minutes. A third of them attack, which only `rate` shows."""
    rng, host = np.random.default_rng(0), np.arange(1800) // 30
    labels = np.where(host % 3 == 1, "attack", "ok")
    table = pd.DataFrame(rng.normal(size=(60, 4))[host], columns=list("abcd"))
    table["rate"] = rng.normal(1.5 * (labels == "attack"))
    assert selected_features(table, labels) > {"rate"}

    names = pd.Series(host).map("192.0.2.{}".format)
    for groups in (host, list(names), pd.DataFrame({"from": names, "to": "198.51.100.1"})):
        assert selected_features(table, labels, groups=groups) == {"rate"}
    seconds = START + 600 * host + np.arange(1800) % 30
    stamps = pd.to_datetime(seconds, unit="s")
    for time in (seconds, stamps, stamps.tz_localize("CET"), stamps.strftime("%d/%m/%Y %H:%M:%S")):
        assert selected_features(table, labels, time=time) == {"rate"}
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        selected_features(table, labels, groups=host[1:])


def test_an_exclusive_or_among_independent_rows():
    """Two features are selected that tell the label only together."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 10))).add_prefix("x")
    labels = np.where((table["x2"] > 0) ^ (table["x7"] > 0), "attack", "ok")
    assert selected_features(table, labels) == {"x2", "x7"}


@pytest.fixture(scope="module")
def zeek(shared):
    return CHECKS["normal_flows"](shared / "zeek/ctu_normal_43.conn.log.gz")


@pytest.fixture(scope="module")
def westermo(shared):
    return CHECKS["normal_flows"](shared / "westermo/flows_bottom.csv.gz", "IT_M_Label")


@pytest.fixture(params=[("zeek", None), ("zeek", 120), ("westermo", 60)], ids=str)
def labelled(request):
    """A function from a seed to real normal flows, labelled at random by host pair or period."""
    source, period = request.param
    return lambda seed: CHECKS["labelled"](request.getfixturevalue(source), period, seed)


def test_random_labels_give_a_list_only_if_rows_count_as_independent(labelled):
    """Nothing is selected with groups and times, whereas without them the selector is fooled."""
    draws = {seed: labelled(seed) for seed in range(3)}
    for seed, flows in draws.items():
        assert CHECKS["lists"](flows, seed, ("shortlist",)) == [set()]
    assert CHECKS["lists"](draws[0], 0, ("calibrated",)) == [set()]
    unaware = FeaturePopularity("normal", random_state=0)
    assert any(unaware.fit(flows.table, flows.labels).support_.any() for flows in draws.values())


def test_planted_features_are_found(labelled):
    """Allowing for dependence does not hide features that really tell the label."""
    flows, planted_features = CHECKS["planted"](labelled(0), 0)
    for selected in CHECKS["lists"](flows, 0):
        assert planted_features <= selected
        assert len(selected) <= 4


def test_the_exclusive_or_is_found(labelled):
    """The shortlist has both features of a planted pair, even among dependent rows."""
    (selected,) = CHECKS["lists"](CHECKS["exclusive_or"](labelled(0), 0), 0, ("shortlist",))
    assert {"one", "other"} <= selected


def test_random_labels_by_host_are_learnt_only_in_folds_of_rows(zeek):
    """Folds of rows reward recognising a host. Folds of groups score about as well as guessing."""
    flows = CHECKS["labelled"](zeek, None, 0)
    assert CHECKS["auc"](flows, "rows", 0) > 0.7
    assert CHECKS["auc"](flows, "groups", 0) == pytest.approx(0.5, abs=0.1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A finished run of the studies `popularity` and `sampling` on `traffic`."""
    data = READ_SETTINGS | {"files": "a.csv", "normal": "ok"}
    project = Project(tmp_path_factory.mktemp("study"), TINY | {"data": data, "datasets": ATTACKS})
    project.config["popularity"] |= {"rankers": ["chi2"], "classifiers": ["lightgbm"]}
    project.config["studies"] = ["popularity", "sampling"]
    project.config["sampling"] = {"ratios": ["1:1"], "classifiers": ["catboost"]}
    traffic().to_csv(project.folder / "a.csv", index=False)
    project.run()
    return project


@pytest.mark.workflow
def test_the_first_screen_says_what_it_rests_on(study):
    """The summary counts each attack's hosts and episodes, and warns where there is only one."""
    summary = " ".join((study.results / "summary.txt").read_text().split())
    for words in (
        "each attack's lowest recall",
        "spread comes from 12 pairs of hosts in 6 episodes",
        "burst comes from 1 pair of hosts in 1 episode.",
        "burst comes from one pair of hosts, so nothing shows that another attacker",
        "burst comes from one episode, so later traffic is only the rest of that episode.",
        "a feature also had to pass a further test",
        "on unseen hosts",
        "ttl describes a machine",
    ):
        assert words in summary


@pytest.mark.workflow
def test_the_table_counts_hosts_and_episodes_beside_each_splits_recall(study):
    """The recall on unseen hosts is blank for the attack that has only one host."""
    table = pd.read_csv(study.results / "popularity/tables/detection.csv", dtype=str).fillna("")
    columns = ["Attack", "Pairs of hosts", "Episodes", "Recall on unseen hosts"]
    assert table[columns].values.tolist() == [
        ["spread", "12", "6", "1"],
        ["burst", "1", "1", ""],
    ]


@pytest.mark.workflow
def test_each_attack_is_tested_on_the_splits_that_it_allows(study):
    """`burst` has no folds of groups, so later traffic is its strictest test."""
    allowed = {"spread": {"rows", "groups", "time"}, "burst": {"rows", "time"}}
    nested = study.read("popularity/evaluation").query("protocol == 'nested'")
    for scores in (nested, study.read("sampling/evaluation")):
        assert scores.groupby("dataset")["split"].agg(set).to_dict() == allowed
    strictest = study.read("sampling/comparison").groupby("dataset")["split"].agg(set)
    assert strictest.to_dict() == {"spread": {"groups"}, "burst": {"time"}}


@pytest.mark.workflow
def test_what_is_caught_without_traits(study):
    """Without `ttl`, only the 70% of the attack's rows that have a high `rate` are caught."""
    recall = study.read("popularity/traits").query("dataset == 'spread' and split == 'rows'")
    assert recall.groupby("traits")["recall_1pct"].mean().to_dict() == pytest.approx(
        {True: 1, False: 0.7}, abs=0.1
    )
    assert "spread,unseen hosts,1," in study.tables()["traits.csv"]
