"""Selection against known truths. benchmarks/chance.py runs the same checks on more seeds."""

import runpy

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, sample_of
from sklearn.feature_selection import mutual_info_classif

from featpop import FeaturePopularity
from featpop.selection.chance.screen import screen
from featpop.selection.families import families, square
from featpop.selection.pools import Pool
from featpop.selection.rankers.bins import binned
from featpop.selection.voting import borda, similarity

CHECKS = runpy.run_path(str(ROOT / "benchmarks/chance.py"))


@pytest.fixture(scope="module")
def flows(shared):
    return CHECKS["web_flows"](shared / "ids2018/sample.csv")


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("method", ["calibrated", "shortlist"])
def test_shuffled_labels_give_no_list(flows, method, copies):
    lists = [CHECKS["selected"](CHECKS["shuffled"](flows, s, copies), method, s) for s in range(3)]
    assert lists == [set()] * 3


def test_shuffled_labels_do_give_the_papers_method_a_list(flows):
    assert len(CHECKS["selected"](CHECKS["shuffled"](flows, 0), "paper", 0)) > 10


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("method", ["calibrated", "shortlist"])
def test_planted_features_are_found(flows, method, seed):
    found = CHECKS["selected"](CHECKS["planted"](flows, seed), method, seed)
    assert found >= CHECKS["PLANTED"]
    assert len(found) <= 5


def test_the_screen_holds_its_level_on_repeated_rows():
    """Some rows are far more common than others, whatever their label."""
    wrong = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        kinds = rng.normal(size=(2000, 8))
        weights = np.exp(2 * kinds[:, 0])
        pool = sample_of(rng.choice(kinds, 3000, p=weights / weights.sum()), np.arange(3000) < 150)
        wrong += screen(Pool("x", pool, seed, 5000))["p"].min() <= 0.05
    assert wrong <= 10


def test_the_screens_gain_is_mutual_information_of_the_bins():
    values = np.random.default_rng(0).normal(size=(200, 70))
    pool = sample_of(values, values[:, 69] > np.median(values[:, 69]))
    found = screen(Pool("x", pool, 0, 5000))
    nats = mutual_info_classif(binned(pool).values, pool.attack, discrete_features=True)
    assert list(found["gain"]) == pytest.approx(nats / np.log(2))
    assert found["p_rows"][69] == pytest.approx(1 / 500)
    assert found["p"][69] == pytest.approx(1 / 500 / 0.95)  # pairs have the rest of the error rate


def test_bins_keep_rare_flags_and_equal_values():
    rows = np.arange(160)
    bins = binned(
        sample_of(
            np.column_stack([rows, rows == 7, np.maximum(rows, 120), rows % 40]),
            rows < 80,
            text=[3],
        )
    )
    assert np.bincount(bins.values[:, 0].astype(int)).tolist() == [10] * 16
    assert np.bincount(bins.values[:, 1].astype(int)).tolist() == [159, 1]
    assert (bins.values[:, 2] == bins.values[0, 2]).sum() == 121
    assert np.bincount(bins.values[:, 3].astype(int)).tolist() == [4] * 15 + [100]


def test_a_large_attack_does_not_drown_a_small_one():
    rng = np.random.default_rng(0)
    labels = np.repeat(["normal", "large", "small"], [3000, 3000, 100])
    table = pd.DataFrame(rng.normal(size=(6100, 4)), columns=list("abcd"))
    table.loc[labels == "large", ["a", "b", "c"]] += 1.5
    table.loc[labels == "small", "d"] += 4
    selector = FeaturePopularity("normal", rankers=["chi2"], ds_a=1, shortlist_size=2)
    assert "d" in selector.fit(table, labels).get_feature_names_out()


def test_families_by_hand():
    lists = {"a": "pqr", "b": "xy", "c": "pqs", "d": "xyz", "e": "", "f": "pqs"}
    agreement = pd.DataFrame(
        [
            ("calibrated", 4, dataset, feature, 0.002)
            for dataset, own in lists.items()
            for feature in own
        ],
        columns=["method", "fst_a", "dataset", "feature", "p"],
    )
    members, found = families(
        square(similarity(agreement, ["calibrated"], [4], lists), lists), agreement
    )
    assert members.groupby("family")["dataset"].sum().tolist() == ["acf", "bd", "e"]
    assert found.groupby("family")["feature"].sum().to_dict() == {1: "pqs", 2: "xy"}


def test_borda_by_hand():
    rankings = pd.DataFrame(
        {"method": "paper", "feature": list("abcabc"), "rank": [1, 2, 3, np.nan, 1, 2]}
    )
    assert borda(rankings)[["points", "borda_rank"]].values.tolist() == [[3, 2], [5, 1], [3, 2]]


def test_a_perfect_feature_of_eight_attack_rows_is_found():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 30))).add_prefix("x")
    table.loc[:7, "x3"] += 20
    selector = FeaturePopularity(False, rankers=["chi2"]).fit(table, table.index < 8)
    assert list(selector.get_feature_names_out()) == ["x3"]


def test_a_flag_too_rare_for_a_leaf_of_lightgbm_is_kept():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (500, 20))).add_prefix("x")
    table["flag"] = table.index < 18
    selector = FeaturePopularity(False, rankers=["chi2"]).fit(table, table.index < 60)
    assert list(selector.get_feature_names_out()) == ["flag"]
