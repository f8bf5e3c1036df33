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
from featpop.studies.ccaid.experiments import fit_vote
from featpop.studies.ccaid.hefsm import features_of, hefsm
from featpop.studies.ccaid.splits import split_rows


def noisy(rows, seed):
    rng = np.random.default_rng(seed)
    values = rng.random((rows, 6)).astype(np.float32)
    return values, values[:, 1] + values[:, 4] + rng.normal(0, 0.2, rows)


def test_the_binary_engine_is_scikit_learns_hard_vote():
    (values, signal), (new, _) = noisy(400, 0), noisy(500, 1)
    voters = {
        "tree": DecisionTreeClassifier(random_state=3),
        "forest": RandomForestClassifier(random_state=3),
        "knn": KNeighborsClassifier(),
    }
    plain = VotingClassifier(list(voters.items())).fit(values, signal > 1)
    scores = fit_vote(sample_of(values, signal > 1), seed=3)(new)
    np.testing.assert_array_equal(scores > 0.5, plain.predict(new))
    assert (plain.predict(new) != plain.named_estimators_["forest"].predict(new)).any()


def test_the_multiclass_engine_is_scikit_learns_bagging():
    (values, signal), (new, _) = noisy(200, 0), noisy(300, 1)
    types = np.array(["dos", "probe", "r2l"])[np.digitize(signal, [0.8, 1.2])]
    types[0] = "aaa"  # which some bags never draw
    plain = BaggingClassifier(RandomForestClassifier(), 3, random_state=5).fit(values, types)
    classifier = AttackClassifier.fit(values, types, bags=3, seed=5)
    new = np.vstack([new, new[:50]])  # equal rows are scored once
    np.testing.assert_array_equal(classifier(new), plain.predict(new))


@pytest.mark.parametrize("forest", ["importance", "forward"])
def test_hefsm_keeps_what_all_three_list(forest):
    values, signal = noisy(600, 0)
    rankings = hefsm(sample_of(values, signal > 1), forest=forest, top_n=2, seed=0)
    assert features_of(rankings, "selected") == ["f01", "f04"]
    assert rankings.groupby("ranker")["listed"].sum()[["chi2", "random_forest"]].tolist() == [2, 2]


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_learns_numbers_categories_and_gaps(learner):
    rng = np.random.default_rng(0)
    attack = rng.random(400) < 0.5
    values = np.column_stack(
        [rng.normal(3 * attack), np.where(attack, 1, rng.choice([0, 1, 2], 400))]
    )
    values[::50, 0] = np.nan
    sample = sample_of(values, attack, text=[1])
    scores = LEARNERS[learner].fit(sample[np.arange(300)], 0)(values[300:])
    assert ((scores > 0.5) == attack[300:]).mean() > 0.8
    assert 0 <= scores.min() <= scores.max() <= 1


def test_no_attack_in_the_test_files_is_left_out(tmp_path):
    table_project(tmp_path, "ccaid")
    files = [tmp_path / "train.csv"], [tmp_path / "test.csv"]
    store = store_of(tmp_path, *files, format="table", label="kind")
    datasets = Datasets(store, {"dos": ["flood"]}, ["ok"])
    attacks = split_rows(datasets, "official", max_rows=1000, seed=0).query("attack")
    assert attacks["part"].value_counts().to_dict() == {"test": 300, "train": 120}


def test_an_attack_has_one_type(tmp_path):
    with pytest.raises(InputError, match="'X' is in both 'a' and 'b'"):
        loaded(tmp_path, SMALLEST + "studies: ccaid\ndatasets: {a: [x], b: [X]}")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    settings = {"classifiers": ["naive_bayes"], "bags": 1, "validation_folds": 2, "top_n": 3}
    project = table_project(tmp_path_factory.mktemp("ccaid"), "ccaid", **settings)
    project.config["datasets"] = {"dos": ["flood"], "=probe": ["scan", "upload"]}
    project.run()
    return project


@pytest.mark.workflow
def test_the_study(study):
    sizes = study.read("ccaid/sizes").groupby(["split", "part"])["rows"].sum()
    assert sizes["official"].to_dict() == {"test": 900, "train": 860}
    assert sizes["paper"].to_dict() == {"test": 352, "train": 1232, "validation": 176}
    engine = study.read("ccaid/evaluation").query("classifier == 'binary_engine'")
    assert len(engine) == 4
    assert engine["accuracy"].min() > 0.95
    assert (
        study.read("ccaid/validation").query("classifier == 'multiclass_engine'")["accuracy"].mean()
        > 0.9
    )
    summary = " ".join((study.results / "summary.txt").read_text().split())
    assert summary.index("accurate on the test files") < 30
    assert "of the 40 whose kind is new" in summary
    assert "40 test rows have a label that is in no dataset" in summary
    need("pdflatex")
    run(["pdflatex", "-halt-on-error", "all.tex"], study.results / "ccaid/tables")


@pytest.mark.workflow
def test_detect_gives_the_studys_verdicts(study):
    found, _ = detected(study.results / "ccaid/detector.npz", study.folder / "test.csv")
    expected = study.read("ccaid/verdicts")
    assert found["verdict"].tolist() == expected["verdict"].tolist()
    assert (
        found["attack_type"].tolist()
        == expected["attack_type"].replace("=probe", "'=probe").tolist()
    )
    np.testing.assert_allclose(found["score"], expected["score"])


def test_nsl_kdd_on_the_papers_split(shared, tmp_path):
    store = nsl_kdd_store(tmp_path, shared)
    datasets = Datasets(store, load_format("nsl-kdd").datasets, ["normal"])
    rows = split_rows(datasets, "paper", max_rows=100_000, seed=0)
    assert rows["part"].value_counts().tolist() == pytest.approx([103_961, 29_704, 14_852], abs=3)
    train, test = (categories.sample_of(store, rows[rows["part"] == p]) for p in ("train", "test"))
    selected = features_of(hefsm(train, forest="importance", top_n=20, seed=0), "selected")
    scores = fit_vote(train.only(selected), 0)(test.only(selected).values)
    assert ((scores > 0.5) == test.attack).mean() >= 0.992
