"""Test selection against known truths. benchmarks/chance.py runs some checks on more seeds."""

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

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/chance.py"))
"""The functions and constants of the benchmark, by name."""


@pytest.fixture(scope="module")
def flows(shared):
    """Return the features and labels of the normal flows and web attacks of CSE-CIC-IDS2018."""
    return BENCHMARK["web_flows"](shared / "ids2018/sample.csv")


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("method", ["calibrated", "shortlist"])
def test_shuffled_labels_give_no_list(flows, method, copies):
    """This holds even if every row occurs several times with the same label."""
    for seed in range(3):
        shuffled_flows = BENCHMARK["shuffled"](flows, seed, copies)
        assert BENCHMARK["selected"](shuffled_flows, method, seed) == set()


def test_shuffled_labels_do_give_the_papers_method_a_list(flows):
    """The paper's vote has no screen, so it lists features that mean nothing."""
    shuffled_flows = BENCHMARK["shuffled"](flows, 0)
    assert len(BENCHMARK["selected"](shuffled_flows, "paper", 0)) > 10


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("method", ["calibrated", "shortlist"])
def test_planted_features_are_found(flows, method, seed):
    """All four planted features are selected, and at most one other."""
    selected = BENCHMARK["selected"](BENCHMARK["planted"](flows, seed), method, seed)
    assert selected >= BENCHMARK["PLANTED"]
    assert len(selected) <= 5


def test_the_screen_holds_its_level_on_repeated_rows():
    """The label is random, and some rows are far more common than others in both classes."""
    n_false_passes = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        distinct_rows = rng.normal(size=(2000, 8))
        weights = np.exp(2 * distinct_rows[:, 0])
        values = rng.choice(distinct_rows, 3000, p=weights / weights.sum())
        pool = Pool("x", sample_of(values, np.arange(3000) < 150), seed, 5000)
        if screen(pool)["p"].min() <= 0.05:
            n_false_passes += 1
    assert n_false_passes <= 10


def test_the_screens_gain_is_mutual_information_of_the_bins():
    """The gain equals scikit-learn's, and a perfect feature gets the lowest possible p-value."""
    values = np.random.default_rng(0).normal(size=(200, 70))
    sample = sample_of(values, values[:, 69] > np.median(values[:, 69]))
    screened = screen(Pool("x", sample, 0, 5000))
    nats = mutual_info_classif(binned(sample).values, sample.attack, discrete_features=True)
    assert list(screened["gain"]) == pytest.approx(nats / np.log(2))
    assert screened["p_rows"][69] == pytest.approx(1 / 500)
    # Single features have 95% of the error rate, and pairs have the rest.
    assert screened["p"][69] == pytest.approx(1 / 500 / 0.95)


def test_bins_keep_rare_flags_and_equal_values():
    """Each of four kinds of column is cut into the bins that one would count by hand."""
    numbers = np.arange(160)
    values = np.column_stack([numbers, numbers == 7, np.maximum(numbers, 120), numbers % 40])
    sample = binned(sample_of(values, numbers < 80, text=[3]))
    all_distinct, rare_flag, mostly_equal, categories = sample.values.T.astype(int)
    assert np.bincount(all_distinct).tolist() == [10] * 16
    assert np.bincount(rare_flag).tolist() == [159, 1]
    assert (mostly_equal == mostly_equal[0]).sum() == 121
    assert np.bincount(categories).tolist() == [4] * 15 + [100]


def test_a_large_attack_does_not_drown_a_small_one():
    """A list of two holds the only feature of a small attack, though a large attack has three."""
    rng = np.random.default_rng(0)
    labels = np.repeat(["normal", "large", "small"], [3000, 3000, 100])
    table = pd.DataFrame(rng.normal(size=(6100, 4)), columns=list("abcd"))
    table.loc[labels == "large", ["a", "b", "c"]] += 1.5
    table.loc[labels == "small", "d"] += 4
    selector = FeaturePopularity("normal", rankers=["chi2"], ds_a=1, shortlist_size=2)
    assert "d" in selector.fit(table, labels).get_feature_names_out()


def test_families_by_hand():
    """Each letter is a feature. The dataset with an empty list forms a family of its own."""
    lists = {"a": "pqr", "b": "xy", "c": "pqs", "d": "xyz", "e": "", "f": "pqs"}
    agreement = pd.DataFrame(
        [
            ("calibrated", 4, dataset, feature, 0.002)
            for dataset, features in lists.items()
            for feature in features
        ],
        columns=["method", "fst_a", "dataset", "feature", "p"],
    )
    jaccard = square(similarity(agreement, ["calibrated"], [4], lists), lists)
    members, family_lists = families(jaccard, agreement)
    assert members.groupby("family")["dataset"].sum().tolist() == ["acf", "bd", "e"]
    assert family_lists.groupby("family")["feature"].sum().to_dict() == {1: "pqs", 2: "xy"}


def test_borda_by_hand():
    """Two rankings of three features give 3 points for a first place, and none for no rank."""
    rankings = pd.DataFrame(
        {"method": "paper", "feature": list("abcabc"), "rank": [1, 2, 3, np.nan, 1, 2]}
    )
    assert borda(rankings)[["points", "borda_rank"]].values.tolist() == [[3, 2], [5, 1], [3, 2]]


def test_a_perfect_feature_of_eight_attack_rows_is_found():
    """The undersample has only 16 rows, so it is cut into two bins instead of 16."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 30))).add_prefix("x")
    table.loc[:7, "x3"] += 20
    selector = FeaturePopularity(False, rankers=["chi2"]).fit(table, table.index < 8)
    assert list(selector.get_feature_names_out()) == ["x3"]


def test_a_flag_too_rare_for_a_leaf_of_lightgbm_is_kept():
    """The flag marks 18 rows and a leaf needs 20, so no model of the elimination can use it."""
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (500, 20))).add_prefix("x")
    table["flag"] = table.index < 18
    selector = FeaturePopularity(False, rankers=["chi2"]).fit(table, table.index < 60)
    assert list(selector.get_feature_names_out()) == ["flag"]
