"""Test how the baselines treat categories, and forward selection against scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
from helpers import sample_of
from lightgbm import LGBMClassifier
from sklearn.feature_selection import SequentialFeatureSelector, f_classif
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import StratifiedKFold

from featpop.learners.catalog import LEARNERS
from featpop.selection.rankers.scoring import ranks, score

CATEGORY_AWARE = ["anova_f", "mutual_info", "lasso", "mrmr"]


def categorical_sample():
    """Return rows sorted by class, whose first column holds the only strong signal.

    Its middle category marks attacks, so its codes do not correlate with the label. The other
    categorical columns are noise, an identifier, a constant and a near-constant. The last column
    is a weak number.
    """
    rng = np.random.default_rng(0)
    attack = np.arange(400) < 200
    service = np.where(attack ^ (rng.random(400) < 0.1), 1, rng.choice([0, 2], 400))
    useless = [rng.integers(0, 6, 400), np.arange(400), np.zeros(400), np.arange(400) == 7]
    weak = rng.normal(size=400) + 0.7 * attack
    return sample_of(np.column_stack([service, *useless, weak]), attack, text=range(5))


@pytest.mark.parametrize("baseline", CATEGORY_AWARE)
def test_the_order_of_category_codes_changes_no_score(baseline):
    """The planted category comes first and the weak number second, under any codes."""
    sample = categorical_sample()
    expected = score(baseline, sample, 0)
    assert ranks(expected, sample.features)[[0, -1]].tolist() == [1, 2]
    for seed in range(3):
        values = sample.values.copy()
        new_codes = np.random.default_rng(seed).permutation(400)
        values[:, :5] = new_codes[values[:, :5].astype(int)]
        recoded = sample_of(values, sample.attack, text=range(5))
        np.testing.assert_array_equal(score(baseline, recoded, 0), expected)


def test_the_scores_of_a_category_are_those_of_scikit_learn():
    """ANOVA scores the best indicator, and mutual information the contingency table."""
    sample = categorical_sample()
    service = sample.values[:, 0]
    best_f = f_classif(pd.get_dummies(service).astype(float), sample.attack)[0].max()
    assert score("anova_f", sample, 0)[0] == pytest.approx(best_f)
    information = mutual_info_score(service.astype(int), sample.attack)
    assert score("mutual_info", sample, 0)[0] == pytest.approx(information)


def test_forward_ranks_in_the_order_in_which_scikit_learn_picks():
    """The best features of one long search are what each shorter search selects."""
    rng = np.random.default_rng(0)
    attack = np.arange(300) % 2 == 0
    sample = sample_of(rng.normal(size=(300, 5)) + np.outer(attack, [0, 0.8, 0, 2, 1.2]), attack)
    feature_ranks = ranks(score("forward", sample, 3, size=9), sample.features)
    assert sorted(feature_ranks) == [1, 2, 3, 4, 5]
    model = LGBMClassifier(**LEARNERS["lightgbm"].as_quick().params_for(200), n_jobs=1)
    folds = StratifiedKFold(3, shuffle=True, random_state=3)
    for size in (1, 2, 3):
        selector = SequentialFeatureSelector(
            model, n_features_to_select=size, scoring="roc_auc", cv=folds
        )
        expected = selector.fit(sample.values.astype(float), attack).support_
        np.testing.assert_array_equal(feature_ranks <= size, expected)
        np.testing.assert_array_equal(score("forward", sample, 3, size=size) > 0, expected)


@pytest.mark.parametrize(("n_attacks", "expected"), [(1, np.nan), (2, 1)])
def test_forward_copes_with_few_rows_and_skips_a_constant(n_attacks, expected):
    """Two attack rows allow two folds, and one allows none."""
    attack = np.arange(12) < n_attacks
    sample = sample_of(np.column_stack([np.ones(12), attack]), attack)
    feature_ranks = ranks(score("forward", sample, 0, size=2), sample.features)
    np.testing.assert_equal(feature_ranks, [np.nan, expected])
