"""Test the built-in rankers against other libraries, and the votes against worked examples."""

import numpy as np
import pandas as pd
import pytest
from helpers import sample_of
from info_gain import info_gain as reference
from scipy.stats import chi2_contingency
from sklearn.feature_selection import chi2

from featpop.selection import RANKERS
from featpop.selection.rankers.scoring import ranks, score
from featpop.selection.voting import agree, popular, similarity


def random_sample(seed, **options):
    """Return random rows of both classes, in four columns with ever more distinct values."""
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(6, 120)
    values = np.column_stack([rng.integers(0, limit, n_rows) for limit in (2, 5, 30, 10**9)])
    values[:2] = [[0], [1]]
    attack = np.concatenate([[True, False], rng.random(n_rows - 2) < rng.uniform(0.1, 0.9)])
    return sample_of(values, attack, **options)


@pytest.mark.parametrize("seed", range(30))
def test_information_gain_and_ratio_agree_with_the_info_gain_package(seed):
    """The paper computed both scores with that package."""
    sample = random_sample(seed)
    for ranker, reference_function in (
        ("info_gain", reference.info_gain),
        ("gain_ratio", reference.info_gain_ratio),
    ):
        # The package measures the gain in nats, but the split information in bits.
        expected = [
            reference_function(list(sample.attack), list(column)) / np.log(2)
            for column in sample.values.T
        ]
        assert score(ranker, sample, 0) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_chi2_agrees_with_scikit_learn_and_for_text_with_scipy(seed):
    """Column 1 holds categories, so it gets the chi-squared of its contingency table."""
    sample = random_sample(seed, text=[1])
    expected = chi2(sample.values, sample.attack)[0]
    contingency_table = pd.crosstab(sample.values[:, 1], sample.attack)
    expected[1] = chi2_contingency(contingency_table, correction=False).statistic
    assert score("chi2", sample, 0) == pytest.approx(expected)


def test_chi2_shifts_negative_values_to_zero():
    """Columns that start at -3 score the same as when they start at 0."""
    sample = random_sample(0)
    shifted = sample_of(sample.values - 3, sample.attack)
    assert score("chi2", shifted, 0) == pytest.approx(score("chi2", sample, 0))


@pytest.mark.parametrize("n_rows", [24, 400])
@pytest.mark.parametrize("ranker", RANKERS)
def test_every_ranker_finds_a_plain_signal_and_lists_no_constant(ranker, n_rows):
    """The case of 24 rows needs the smaller leaves that the boosters get on small samples."""
    attack = np.arange(n_rows) % 2 == 0
    noise = np.random.default_rng(0).integers(0, 3, n_rows)
    sample = sample_of(np.column_stack([np.ones(n_rows), noise, attack * 5]), attack)
    constant_rank, _, signal_rank = ranks(score(ranker, sample, 0), sample.features)
    assert signal_rank == 1
    assert np.isnan(constant_rank)


def test_ties_go_by_name_whatever_the_column_order():
    """Scores that differ only by rounding are tied, and 0 and NaN get no rank."""
    scores = np.array([0.3, 0.1 + 0.2, 0.4, 0, np.nan])
    names = np.array(["a", "B", "z", "y", "x"])
    np.testing.assert_equal(ranks(scores, names), [2, 3, 1, np.nan, np.nan])
    np.testing.assert_equal(ranks(scores[::-1], names[::-1]), [np.nan, np.nan, 1, 3, 2])


def test_voting_by_hand():
    """Three rankers each rank the features, written as letters, of the datasets x, y and z."""
    lists = {"x": ["abc", "bad", "cab"], "y": ["bda", "dbc", "bc"], "z": ["a", "b", "c"]}
    rows = []
    for dataset, lists_of_rankers in lists.items():
        for features in lists_of_rankers:
            for rank, feature in enumerate(features, start=1):
                rows.append(("all", "paper", dataset, feature, rank, np.nan))
    rankings = pd.DataFrame(rows, columns=["scope", "method", "dataset", "feature", "rank", "p"])
    agreement = agree(rankings, top_n=2, fst_a=2)
    votes = agreement[["dataset", "feature", "votes"]].values.tolist()
    assert votes == [["x", "a", 3], ["x", "b", 2], ["y", "b", 3], ["y", "d", 2]]
    assert list(popular(agreement, ds_a=2, datasets=3)["feature"]) == ["b"]
    assert popular(agreement, ds_a=3, datasets=3).empty
    similarities = similarity(agreement, ["paper"], [2], list(lists))
    jaccard = similarities.query("dataset_a == 'x'")["jaccard"]
    np.testing.assert_equal(list(jaccard), [1, 1 / 3, np.nan])
