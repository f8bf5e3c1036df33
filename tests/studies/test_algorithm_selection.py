import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, connections, nsl_kdd_store, sample_of, table_project

from featpop.config import load
from featpop.errors import InputError
from featpop.studies.algorithm_selection import recommendation, repository
from featpop.studies.algorithm_selection.base_learning import learn, preprocessing
from featpop.studies.algorithm_selection.meta_features import meta_features
from featpop.studies.algorithm_selection.tables import PUBLISHED
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES, load_taxonomy


def test_step_1_for_the_papers_task():
    taxonomy = load_taxonomy()
    approaches = ["regression", "classification", "multivariate", "reinforcement"]
    assert taxonomy.approaches_for("classify") == approaches
    assert list(taxonomy.candidates("classify", [])) == list(PUBLISHED)
    assert taxonomy.objection("deep_network", "classify", []) == "needs gpu"
    assert taxonomy.objection("deep_network", "classify", ["gpu"], 50) == "needs 10,000 rows"
    assert taxonomy.objection("svm", "classify", [], 10**6) == "takes at most 200,000 rows"


def test_users_extend_the_taxonomy(tmp_path):
    (path := tmp_path / "more.yaml").write_text(
        "techniques: {knn: {approach: classification, learner: knn}}"
    )
    taxonomy = load_taxonomy(path)
    meta = {"rows": 500, "rows_per_column": 50, "columns": 10, "discrete": 8}
    ranking, why = taxonomy.rank(meta, list(taxonomy.candidates("classify", [])))
    assert (ranking[0], ranking[-1]) == ("random_forest", "knn")
    assert "rows is not above 10,000, discrete_share is above 0.5: trees" in why
    path.write_text("rules: [{ranking: [svn], why: habit}]")
    with pytest.raises(InputError, match="'svn' is not defined; did you mean 'sv"):
        load_taxonomy(path)


def test_meta_features_by_hand():
    # The first column has one value too many to be discrete, and is standardised to -1 and 1.
    sample = sample_of([[0, 5], [2, 5], [0, 5]], [0, 1, 0])
    found = meta_features(sample)
    gradient = 5 - np.array([-1, 2, -1]) / 2**0.5
    expected = [3, 3, 1, 1, 1, 1, 1, 1, 5, gradient.min(), gradient.max(), 1]
    assert list(found.values()) == pytest.approx(expected)


def test_meta_features_are_williamss(shared):
    expected = pd.read_csv(shared / "small/expected_meta_features.csv", index_col=0)
    tables = load([ROOT / "config/algorithm_selection.yaml"]).algorithm_selection.tables
    for name, row in expected.rename({"bank_personal_loan": "loan"}).iterrows():
        sample = repository.table(
            **tables[name].model_dump() | {"file": shared / tables[name].file}
        )
        assert list(meta_features(sample).values()) == pytest.approx(row.tolist(), rel=1e-7)


def test_preprocessing_is_fitted_on_the_training_part():
    values = np.column_stack([np.arange(10), np.arange(10) % 3])
    sample = sample_of(values, np.arange(10) % 2, text=[1])
    train, test = map(preprocessing(sample[np.arange(6)]), (values[:6], values[6:]))
    np.testing.assert_allclose(train[:, 0], np.arange(6) / 5, atol=1e-12)
    np.testing.assert_allclose(
        test, np.column_stack([np.arange(6, 10) / 5, np.eye(3)[[0, 1, 2, 0]]])
    )


def test_intervals_and_spearman_by_hand():
    scores = pd.DataFrame(
        {"algorithm": np.repeat(list("abcde"), 4), "recall": [0.5, 0.5, 0.7, 0.7] * 5}
    )
    found = recommendation.observations(scores.assign(dataset="d", false_alarms=0, seconds=0))
    assert found["high"][0] == pytest.approx(0.6 + 4.541 * 0.1 / 3**0.5, abs=1e-4)  # t(0.01, 3)
    # The paper's observed ranks and its rules': the squared differences sum to 22.
    assert recommendation.spearman([2, 1, 5, 4, 3], [4, 3, 2, 5, 1])[0] == pytest.approx(-0.1)
    assert recommendation.spearman(range(5), range(5)) == pytest.approx((1, 2 / 120))


def compared(recall):
    """`recall` gives each data set's rows, and the recall of the tree and of the SVM."""
    meta = pd.DataFrame(
        dict.fromkeys(META_FEATURES, 2) | {"dataset": name, "role": "repository", "rows": rows}
        for name, (rows, *_) in recall.items()
    )
    scores = pd.DataFrame(
        {"dataset": name, "algorithm": algorithm, "recall": value, "false_alarms": 0, "seconds": 0}
        for name, (_, *own) in recall.items()
        for algorithm, value in zip(("decision_tree", "svm"), own, strict=True)
    )
    observed = recommendation.observations(scores)
    ranked = recommendation.recommendations(
        load_taxonomy(), lambda *_: True, meta.assign(all_rows=meta["rows"]), observed
    )
    return recommendation.efficiency(ranked, observed)


def test_the_meta_learner_beats_the_average_where_size_decides():
    recall = {f"small {at}": (100 + at, 0.9, 0.3) for at in range(5)}
    recall |= {f"large {at}": (9000 + at, 0.3, 0.9) for at in range(4)}
    lead = (
        recommendation.against_average(compared(recall)).set_index("strategy").loc["meta_learner"]
    )
    assert (lead["efficiency"], lead["losses"], lead["low"] > 0) == (1, 0, True)


def test_the_subsets_are_left_out_together():
    recall = {f"subset {at}": (9000, 0.3, 0.9) for at in range(1, 10)} | {"other": (100, 0.9, 0.3)}
    learned = compared(recall).query("strategy != 'rules'")
    assert learned["efficiency"].tolist() == pytest.approx([1 / 3] * 20)


@pytest.mark.workflow
def test_the_study(tmp_path):
    tables = {"=a": {"file": "a.csv", "label": "kind", "positive": ["flood"], "drop": ["noise"]}}
    settings = {"splits": 2, "taxonomy": "two.yaml", "tables": tables}
    settings["new_tables"] = {"mine": {"file": "a.csv", "label": "kind"}}
    project = table_project(tmp_path, "algorithm_selection", **settings)
    connections({"ok": 50, "flood": 30}).to_csv(tmp_path / "a.csv", index=False)
    others = ", ".join(f"{name}: {{needs: gpu}}" for name in ("random_forest", "svm", "svr"))
    (tmp_path / "two.yaml").write_text(f"techniques: {{{others}}}")
    assert "For mine: naive_bayes by the rules of thumb" in " ".join(project.run().split())
    recall = project.read("algorithm_selection/recall").set_index("algorithm")
    assert list(recall.index) == ["decision_tree", "naive_bayes"]
    assert recall["observed_recall"]["decision_tree"] > 0.85
    assert "mine" not in set(project.read("algorithm_selection/splits")["dataset"])

    own = project.config["algorithm_selection"]
    own["tables"]["b"] = {"file": "a.csv", "label": "kind", "positive": ["Flod"]}
    jobs = {"selection_table": 1, "selection_learn": 2, "selection_results": 1}
    assert project.planned() == jobs | {"selection_section": 1, "report": 1}
    assert "no row has the positive label 'Flod'" in project.run(ok=False)[-300:]


def test_recall_on_kddtest_is_the_papers(shared, tmp_path):
    store, parts = nsl_kdd_store(tmp_path, shared), [tmp_path / f"{at}.parquet" for at in (0, 1)]
    settings = {"normal": ["normal"], "max_rows": 30_000, "seed": 0}
    *subsets, target = repository.traffic(store, parts, **settings)
    assert np.concatenate([own.rows for own in subsets]).tolist() == list(range(125_973))
    for algorithm, learner in load_taxonomy().candidates("classify", []).items():
        recall = learn(target, "target", algorithm, learner, splits=1, seed=0)["recall"].item()
        assert recall == pytest.approx(PUBLISHED[algorithm][0], abs=0.02)  # one split of the twenty
