"""The CCAID study: its engines, its feature selection, its splits and its workflow."""

import numpy as np
import pytest
from helpers import (
    SMALLEST,
    detected,
    loaded,
    need,
    nsl_kdd_store,
    run,
    sample_of,
    store_of,
    table_project,
)
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from featpop.data.store import categories
from featpop.data.store.datasets import Datasets
from featpop.detection.engines import AttackClassifier
from featpop.errors import InputError
from featpop.io.formats import load_format
from featpop.learners.catalog import LEARNERS
from featpop.studies.ccaid.experiments import fit_binary_engine
from featpop.studies.ccaid.hefsm import features_of, hefsm
from featpop.studies.ccaid.splits import split_rows


def values_and_signal(n_rows, seed):
    """Return six random features, and the sum of features 1 and 4 with added noise."""
    rng = np.random.default_rng(seed)
    values = rng.random((n_rows, 6)).astype(np.float32)
    return values, values[:, 1] + values[:, 4] + rng.normal(0, 0.2, n_rows)


def test_the_binary_engine_is_scikit_learns_hard_vote():
    """Compare the verdicts with those of a `VotingClassifier` that has the same three voters."""
    values, signal = values_and_signal(400, seed=0)
    new_values, _ = values_and_signal(500, seed=1)
    voters = {
        "tree": DecisionTreeClassifier(random_state=3),
        "forest": RandomForestClassifier(random_state=3),
        "knn": KNeighborsClassifier(),
    }
    reference = VotingClassifier(list(voters.items())).fit(values, signal > 1)
    scores = fit_binary_engine(sample_of(values, signal > 1), seed=3)(new_values)
    np.testing.assert_array_equal(scores > 0.5, reference.predict(new_values))
    # The forest is sometimes outvoted, so the other two voters are tested too.
    forest_verdicts = reference.named_estimators_["forest"].predict(new_values)
    assert (reference.predict(new_values) != forest_verdicts).any()


def test_the_multiclass_engine_is_scikit_learns_bagging():
    """Compare the types with those of a `BaggingClassifier` of random forests."""
    values, signal = values_and_signal(200, seed=0)
    new_values, _ = values_and_signal(300, seed=1)
    types = np.array(["dos", "probe", "r2l"])[np.digitize(signal, [0.8, 1.2])]
    types[0] = "aaa"  # Some bags never draw this single row, and so lack its type.
    reference = BaggingClassifier(RandomForestClassifier(), 3, random_state=5).fit(values, types)
    classifier = AttackClassifier.fit(values, types, bags=3, seed=5)
    # The engine scores equal rows only once, so the test includes some.
    new_values = np.vstack([new_values, new_values[:50]])
    np.testing.assert_array_equal(classifier(new_values), reference.predict(new_values))


@pytest.mark.parametrize("forest_ranking", ["importance", "forward"])
def test_hefsm_keeps_what_all_three_rankers_list(forest_ranking):
    """HEFSM must find the two planted features, however the forest ranks them."""
    values, signal = values_and_signal(600, seed=0)
    rankings = hefsm(sample_of(values, signal > 1), forest_ranking=forest_ranking, top_n=2, seed=0)
    assert features_of(rankings, "selected") == ["f01", "f04"]
    assert rankings.groupby("ranker")["listed"].sum()[["chi2", "random_forest"]].tolist() == [2, 2]


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_learns_numbers_categories_and_missing_cells(learner):
    """Any learner can be a baseline, so each must cope with every kind of column."""
    rng = np.random.default_rng(0)
    attack = rng.random(400) < 0.5
    numbers = rng.normal(np.where(attack, 3, 0))
    category_codes = np.where(attack, 1, rng.choice([0, 1, 2], 400))
    values = np.column_stack([numbers, category_codes])
    values[::50, 0] = np.nan
    sample = sample_of(values, attack, text=[1])
    scores = LEARNERS[learner].fit(sample[np.arange(300)], 0)(values[300:])
    assert ((scores > 0.5) == attack[300:]).mean() > 0.8
    assert 0 <= scores.min() <= scores.max() <= 1


def test_no_attack_in_the_test_files_is_left_out(tmp_path):
    """Labels that are in no dataset are left out of training, but are still tested."""
    table_project(tmp_path, "ccaid")
    store = store_of(
        tmp_path, [tmp_path / "train.csv"], [tmp_path / "test.csv"], format="table", label="kind"
    )
    datasets = Datasets(store, {"dos": ["flood"]}, ["ok"])
    attacks = split_rows(datasets, "official", max_rows=1000, seed=0).query("attack")
    assert attacks["part"].value_counts().to_dict() == {"test": 300, "train": 120}


def test_a_label_in_two_datasets_is_refused(tmp_path):
    with pytest.raises(InputError, match="'X' is in both 'a' and 'b'"):
        loaded(tmp_path, SMALLEST + "studies: ccaid\ndatasets: {a: [x], b: [X]}")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Return a project in which the study has run. One type's name looks like a formula."""
    settings = {"classifiers": ["naive_bayes"], "bags": 1, "validation_folds": 2, "top_n": 3}
    project = table_project(tmp_path_factory.mktemp("ccaid"), "ccaid", **settings)
    project.config["datasets"] = {"dos": ["flood"], "=probe": ["scan", "upload"]}
    project.run()
    return project


@pytest.mark.workflow
def test_the_study_reports_on_both_splits(study):
    """Check the sizes of the splits, the accuracies, the summary and the LaTeX tables."""
    sizes = study.read("ccaid/sizes").groupby(["split", "part"])["rows"].sum()
    assert sizes["official"].to_dict() == {"test": 900, "train": 860}
    assert sizes["paper"].to_dict() == {"test": 352, "train": 1232, "validation": 176}
    engine = study.read("ccaid/evaluation").query("classifier == 'binary_engine'")
    assert len(engine) == 4
    assert engine["accuracy"].min() > 0.95
    validation = study.read("ccaid/validation").query("classifier == 'multiclass_engine'")
    assert validation["accuracy"].mean() > 0.9
    summary = " ".join((study.results / "summary.txt").read_text().split())
    assert summary.startswith("On the test files")
    assert "Tested on separate files: passed" in summary
    assert "of the 40 test rows whose kind of attack was not in training" in summary
    assert "no type for the label of 40 test rows" in summary
    need("pdflatex")
    run(["pdflatex", "-halt-on-error", "all.tex"], study.results / "ccaid/tables")


@pytest.mark.workflow
def test_detect_gives_the_studys_verdicts(study):
    """The saved detector must repeat each test row's verdict, type and score."""
    output, _ = detected(study.results / "ccaid/detector.npz", study.folder / "test.csv")
    expected = study.read("ccaid/verdicts")
    assert output["verdict"].tolist() == expected["verdict"].tolist()
    # The output escapes a cell that a spreadsheet would take for a formula.
    expected_types = expected["attack_type"].replace("=probe", "'=probe")
    assert output["attack_type"].tolist() == expected_types.tolist()
    np.testing.assert_allclose(output["score"], expected["score"])


@pytest.mark.slow
def test_nsl_kdd_on_the_papers_split(shared, tmp_path):
    """On the paper's own data, the binary engine must come close to the published 99.55%."""
    store = nsl_kdd_store(tmp_path, shared)
    datasets = Datasets(store, load_format("nsl-kdd").datasets, ["normal"])
    rows = split_rows(datasets, "paper", max_rows=100_000, seed=0)
    assert rows["part"].value_counts().tolist() == pytest.approx([103_961, 29_704, 14_852], abs=3)
    train = categories.sample_of(store, rows[rows["part"] == "train"])
    test = categories.sample_of(store, rows[rows["part"] == "test"])
    selected = features_of(hefsm(train, forest_ranking="importance", top_n=20, seed=0), "selected")
    engine = fit_binary_engine(train.only(selected), seed=0)
    scores = engine(test.only(selected).values)
    assert ((scores > 0.5) == test.attack).mean() >= 0.992
