"""Test `FeaturePopularity` as a scikit-learn selector."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from featpop import FeaturePopularity


@pytest.fixture
def flows():
    """Return features and labels in which `débit` marks both attacks, and `a[0]` only `dos`."""
    rng = np.random.default_rng(0)
    labels = rng.choice(["Benign", "dos", "scan"], 600)
    table = pd.DataFrame(rng.normal(size=(600, 4)), columns=["x,y", "débit", "a[0]", "noise"])
    table["débit"] += 2 * (labels != "Benign")
    table["a[0]"] += 2 * (labels == "dos")
    return table, labels


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([FeaturePopularity(rankers=["chi2", "gain_ratio"])])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_votes_scores_and_names(flows):
    """Only the feature that both attacks share is selected, and the attributes show why."""
    selector = FeaturePopularity(normal="Benign").fit(*flows)
    assert list(selector.get_feature_names_out()) == ["débit"]
    assert list(selector.votes_.loc["débit"] >= 4) == [True, True]
    assert selector.votes_.loc["a[0]", "scan"] == 0
    assert selector.scores_["scan", "info_gain"].idxmax() == "débit"
    assert list(selector.p_values_.index) == list(flows[0].columns)


def test_the_selector_works_in_a_pipeline(flows):
    """Cross-validation clones the selector and fits it anew on each fold."""
    pipeline = make_pipeline(
        FeaturePopularity("Benign", rankers=["chi2"], ds_a=1), LogisticRegression()
    )
    assert cross_val_score(pipeline, *flows, cv=3).mean() > 0.7


def test_text_missing_cells_and_column_order(flows):
    """Text, missing and infinite cells are accepted, and reversing the columns changes no score."""
    table, labels = flows
    table["proto"] = np.where((labels == "Benign") ^ (table.index % 6 == 0), "udp", None)
    table.loc[::9, "débit"] = np.nan
    table.loc[::11, "noise"] = np.inf
    rankers = ["chi2", "xgboost"]
    selector = FeaturePopularity("Benign", rankers=rankers).fit(table, labels)
    reversed_selector = FeaturePopularity("Benign", rankers=rankers).fit(
        table.iloc[:, ::-1], labels
    )
    assert list(selector.set_output(transform="pandas").transform(table)) == ["débit", "proto"]
    assert selector.scores_.equals(reversed_selector.scores_[::-1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"normal": "benign"}, "no label 'benign', only 'Benign'"),
        ({"rankers": ["chi"]}, "'chi2'"),
        ({"fst_a": 8}, "1 to 7"),
    ],
)
def test_a_wrong_parameter_is_refused(flows, settings, message):
    with pytest.raises(ValueError, match=message):
        FeaturePopularity(**settings).fit(*flows)
