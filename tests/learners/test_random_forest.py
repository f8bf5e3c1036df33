"""The quick random forest must be the very forest that scikit-learn fits."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from featpop.data.splitting.samples import Sample
from featpop.learners.catalog import LEARNERS


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 9)).round(1).astype(np.float32)
    return Sample.of(values, values[:, 0] + values[:, 1] + rng.normal(size=300) > 1)


@pytest.mark.parametrize("params", [{}, {"n_estimators": 5, "max_depth": 6}])
@pytest.mark.parametrize("seed", [0, 7])
def test_it_equals_scikit_learns_forest(sample, params, seed):
    model = LEARNERS["random_forest"].with_params(**params).fit(sample, seed)
    expected = RandomForestClassifier(random_state=seed, **params).fit(sample.values, sample.attack)
    new_rows = sample.values + np.float32(0.33)
    assert (model(new_rows) == expected.predict_proba(new_rows)[:, 1]).all()
    assert model.importances() == pytest.approx(expected.feature_importances_, abs=1e-15)


def test_weighted_rows_go_to_scikit_learns_own_class(sample):
    model = LEARNERS["random_forest"].balanced_by("weights").fit(sample, 0)
    assert isinstance(model.estimator, RandomForestClassifier)
