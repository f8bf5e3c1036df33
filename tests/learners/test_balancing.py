"""Test class weights and SMOTE against the libraries' own ways to apply them."""

import numpy as np
import pytest
from helpers import sample_of
from imblearn.over_sampling import SMOTE
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from featpop.components import Component
from featpop.errors import InputError
from featpop.learners.balancing import oversampled
from featpop.learners.catalog import LEARNERS, learner_of
from featpop.selection.tryout import try_out

WITHOUT_WEIGHTS = ["knn", "lda", "logitboost", "decision_table"]
ATTACK = np.arange(300) < 30
VALUES = (np.random.default_rng(0).normal(size=(300, 2)) + ATTACK[:, None]).astype(np.float32)
SAMPLE = sample_of(VALUES, ATTACK)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("lightgbm", LGBMClassifier(class_weight="balanced", verbose=-1, n_jobs=1)),
        (
            "logistic_regression",
            make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
        ),
    ],
)
def test_weights_are_the_libraries_balanced_class_weights(name, reference):
    model = LEARNERS[name].balanced_by("weights").fit(SAMPLE, 0)
    expected = reference.fit(VALUES, ATTACK).predict_proba(VALUES)[:, 1]
    np.testing.assert_allclose(model(VALUES), expected, atol=1e-5)


@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in WITHOUT_WEIGHTS])
@pytest.mark.filterwarnings("ignore")
def test_weights_reach_every_classifier_that_takes_them(name):
    """They change its scores."""
    learner = LEARNERS[name].as_published().as_quick()
    plain, weighted = (learner.balanced_by(way).fit(SAMPLE, 0) for way in ("none", "weights"))
    assert not np.allclose(weighted(VALUES), plain(VALUES), atol=0.01)


@pytest.mark.parametrize("name", WITHOUT_WEIGHTS)
def test_a_classifier_without_weights_fails_its_tryout(name):
    with pytest.raises(InputError, match=r"evaluation\.balancing.*takes no sample_weight"):
        try_out("classifier", Component(name), "weights")


@pytest.mark.filterwarnings("ignore")
def test_weights_reach_a_pipeline_within_a_search():
    """The grid holds a NumPy integer, which the JSON gives as a plain one."""
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier())
    search = GridSearchCV(pipeline, {"decisiontreeclassifier__max_depth": np.array([2])}, cv=2)
    model = learner_of(Component("tuned", search)).balanced_by("weights").fit(SAMPLE, 0)
    assert model.estimator.best_estimator_[-1].tree_.value[0, 0, 1] == pytest.approx(0.5)
    assert model.chosen_params == '{"decisiontreeclassifier__max_depth": 2}'


def test_smote_is_that_of_imbalanced_learn():
    model = LEARNERS["decision_tree"].balanced_by("smote").fit(SAMPLE, 4)
    resampled = SMOTE(random_state=4).fit_resample(VALUES, ATTACK.astype(int))
    reference = DecisionTreeClassifier(random_state=4).fit(*resampled)
    np.testing.assert_array_equal(model(VALUES + 0.1), reference.predict_proba(VALUES + 0.1)[:, 1])


@pytest.mark.parametrize("n_attacks", [1, 2, 5, 20, 39])
@pytest.mark.parametrize("text", [[False, False], [True, False], [True, True]])
@pytest.mark.parametrize("is_constant", [False, True])
def test_smote_takes_few_rows_and_invents_no_category(n_attacks, text, is_constant):
    """With 39 attack rows, the normal class is the one that has a single row."""
    attack, text = np.arange(40) < n_attacks, np.array(text)
    values = 10 * np.random.default_rng(0).integers(0, 3, (40, 2)).astype(np.float32)
    values[attack, 0] += 30
    if is_constant:
        values[:, 1] = 10
    new_values, new_attack = oversampled(values, attack, text, 0)
    assert new_attack.sum() == (~new_attack).sum() == max(n_attacks, 40 - n_attacks)
    np.testing.assert_array_equal(new_values[:40], values)
    np.testing.assert_array_equal(new_values[:, 0] >= 30, new_attack)
    assert (new_values[:, text] % 10 == 0).all()
