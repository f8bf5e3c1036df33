"""The algorithm selection study, against worked examples and the published values."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, connections, nsl_kdd_store, sample_of, table_project

from featpop.config import load
from featpop.errors import InputError
from featpop.studies.algorithm_selection import assessment, recommendation, repository
from featpop.studies.algorithm_selection.base_learning import evaluate_algorithm, fit_preprocessing
from featpop.studies.algorithm_selection.meta_features import compute_meta_features
from featpop.studies.algorithm_selection.reproduction import PAPER
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES, load_taxonomy

PUBLISHED_RECALL = {
    claim.of["algorithm"]: float(claim.published)
    for claim in PAPER.claims
    if claim.measure == "mean_recall"
}


def test_step_1_for_the_papers_task():
    """The task `classify` must lead to the paper's four approaches and five algorithms."""
    taxonomy = load_taxonomy()
    approaches = ["regression", "classification", "multivariate", "reinforcement"]
    assert taxonomy.approaches_for("classify") == approaches
    assert list(taxonomy.candidates("classify", [])) == list(PUBLISHED_RECALL)
    assert taxonomy.objection("deep_network", "classify", []) == "needs gpu"
    assert taxonomy.objection("deep_network", "classify", ["gpu"], 50) == "needs 10,000 rows"
    assert taxonomy.objection("svm", "classify", [], 10**6) == "takes at most 200,000 rows"


def test_users_extend_the_taxonomy(tmp_path):
    """An added technique ranks last, and a misspelt one is refused with a hint."""
    path = tmp_path / "more.yaml"
    path.write_text("techniques: {knn: {approach: classification, learner: knn}}")
    taxonomy = load_taxonomy(path)
    meta_features = {"rows": 500, "rows_per_column": 50, "columns": 10, "discrete": 8}
    ranking, why = taxonomy.rank(meta_features, list(taxonomy.candidates("classify", [])))
    assert (ranking[0], ranking[-1]) == ("random_forest", "knn")
    assert "rows is not above 10,000, discrete_share is above 0.5: trees" in why
    path.write_text("rules: [{ranking: [svn], why: habit}]")
    with pytest.raises(InputError, match="'svn' is not defined; did you mean 'sv"):
        load_taxonomy(path)


def test_meta_features_by_hand():
    """Compare with the values worked out for three rows and two columns."""
    # The first column has one value too many to be discrete, so it is standardised.
    sample = sample_of([[0, 5], [2, 5], [0, 5]], [0, 1, 0])
    meta_features = compute_meta_features(sample)
    gradient = 5 - np.array([-1, 2, -1]) / 2**0.5
    expected = [3, 3, 1, 1, 1, 1, 1, 1, 5, gradient.min(), gradient.max(), 1]
    assert list(meta_features) == list(META_FEATURES)
    assert list(meta_features.values()) == pytest.approx(expected)


def test_meta_features_match_those_that_williams_published(shared):
    """Compare all twelve meta-features of the small real tables."""
    expected = pd.read_csv(shared / "small/expected_meta_features.csv", index_col=0)
    tables = load([ROOT / "config/algorithm_selection.yaml"]).algorithm_selection.tables
    for name, row in expected.rename({"bank_personal_loan": "loan"}).iterrows():
        table_config = tables[name].model_dump() | {"file": shared / tables[name].file}
        meta_features = compute_meta_features(repository.read_table(**table_config))
        assert list(meta_features.values()) == pytest.approx(row.tolist(), rel=1e-7)


def test_preprocessing_is_fitted_on_the_training_rows():
    """Test rows beyond the training range must scale to values above 1."""
    values = np.column_stack([np.arange(10), np.arange(10) % 3])
    sample = sample_of(values, np.arange(10) % 2, text=[1])
    preprocess = fit_preprocessing(sample[np.arange(6)])
    train, test = preprocess(values[:6]), preprocess(values[6:])
    np.testing.assert_allclose(train[:, 0], np.arange(6) / 5, atol=1e-12)
    np.testing.assert_allclose(
        test, np.column_stack([np.arange(6, 10) / 5, np.eye(3)[[0, 1, 2, 0]]])
    )


def test_intervals_and_spearman_by_hand():
    """Compare with a t table, and with Spearman's formula for five ranks."""
    scores = pd.DataFrame(
        {"algorithm": np.repeat(list("abcde"), 4), "recall": [0.5, 0.5, 0.7, 0.7] * 5}
    )
    observed = assessment.summarise_splits(scores.assign(dataset="d", false_alarms=0, seconds=0))
    t_quantile = 4.541  # This leaves a tail of 0.01 with three degrees of freedom.
    assert observed["high"][0] == pytest.approx(0.6 + t_quantile * 0.1 / 3**0.5, abs=1e-4)
    # These are the paper's observed ranks and its rules' ranks. The squared differences sum to 22.
    assert assessment.spearman([2, 1, 5, 4, 3], [4, 3, 2, 5, 1])[0] == pytest.approx(-0.1)
    assert assessment.spearman(range(5), range(5)) == pytest.approx((1, 2 / 120))


def efficiency_on(data_sets):
    """Return the recall efficiency of each strategy on made-up data sets.

    `data_sets` holds, by name, a number of rows, the recall of the tree, and that of the SVM.
    """
    meta_features = pd.DataFrame(
        dict.fromkeys(META_FEATURES, 2) | {"dataset": name, "role": "repository", "rows": rows}
        for name, (rows, *_) in data_sets.items()
    )
    scores = pd.DataFrame(
        {"dataset": name, "algorithm": algorithm, "recall": value, "false_alarms": 0, "seconds": 0}
        for name, (_, *recalls) in data_sets.items()
        for algorithm, value in zip(("decision_tree", "svm"), recalls, strict=True)
    )
    meta_features["all_rows"] = meta_features["rows"]
    observed = assessment.summarise_splits(scores)
    recommendations = recommendation.recommend_for_all(
        load_taxonomy(), lambda *_: True, meta_features, observed
    )
    return assessment.recall_efficiency(recommendations, observed)


def test_the_meta_learner_beats_the_average_where_size_decides():
    """The tree wins on small data sets and the SVM on large ones, which can be learned."""
    data_sets = {f"small {i}": (100 + i, 0.9, 0.3) for i in range(5)}
    data_sets |= {f"large {i}": (9000 + i, 0.3, 0.9) for i in range(4)}
    comparison = assessment.compare_with_average(efficiency_on(data_sets))
    meta_learner = comparison.set_index("strategy").loc["meta_learner"]
    assert meta_learner["efficiency"] == 1
    assert meta_learner["losses"] == 0
    assert meta_learner["low"] > 0


def test_the_subsets_are_left_out_together():
    """Each source sees only the other, on which the opposite algorithm wins."""
    data_sets = {f"subset {i}": (9000, 0.3, 0.9) for i in range(1, 10)} | {"other": (100, 0.9, 0.3)}
    learned = efficiency_on(data_sets).query("strategy != 'rules'")
    assert learned["efficiency"].tolist() == pytest.approx([1 / 3] * 20)


@pytest.mark.workflow
def test_the_study_recommends_for_a_new_table_and_reruns_only_for_an_added_one(tmp_path):
    """Run the workflow with a user's taxonomy and tables, and then add a faulty table."""
    tables = {"=a": {"file": "a.csv", "label": "kind", "positive": ["flood"], "drop": ["noise"]}}
    settings = {"splits": 2, "taxonomy": "two.yaml", "tables": tables}
    settings["new_tables"] = {"mine": {"file": "a.csv", "label": "kind"}}
    project = table_project(tmp_path, "algorithm_selection", **settings)
    connections({"ok": 50, "flood": 30}).to_csv(tmp_path / "a.csv", index=False)
    # The three slow techniques are ruled out by a need that the config does not meet.
    slow_techniques = ", ".join(
        f"{name}: {{needs: gpu}}" for name in ("random_forest", "svm", "svr")
    )
    (tmp_path / "two.yaml").write_text(f"techniques: {{{slow_techniques}}}")
    printed = " ".join(project.run().split())
    assert "mine, the recommended algorithm is naive_bayes by the rules of thumb" in printed
    recall = project.read("algorithm_selection/recall").set_index("algorithm")
    assert list(recall.index) == ["decision_tree", "naive_bayes"]
    assert recall["observed_recall"]["decision_tree"] > 0.85
    assert "mine" not in set(project.read("algorithm_selection/splits")["dataset"])

    configured_tables = project.config["algorithm_selection"]["tables"]
    configured_tables["b"] = {"file": "a.csv", "label": "kind", "positive": ["Flod"]}
    jobs = {"selection_table": 1, "selection_learn": 2, "selection_results": 1}
    assert project.planned() == jobs | {
        "selection_section": 1,
        "selection_reproduction": 1,
        "report": 1,
    }
    assert "no row has the positive label 'Flod'" in project.run(ok=False)[-500:]


@pytest.mark.slow
def test_recall_on_kddtest_is_the_papers(shared, tmp_path):
    """The slices must cover KDDTrain+, and each recall must be near the paper's Table 1."""
    store = nsl_kdd_store(tmp_path, shared)
    ingested_files = [tmp_path / "0.parquet", tmp_path / "1.parquet"]
    *subsets, target = repository.slice_traffic(
        store, ingested_files, normal_labels=["normal"], max_rows=30_000, seed=0
    )
    assert np.concatenate([subset.rows for subset in subsets]).tolist() == list(range(125_973))
    for algorithm, learner in load_taxonomy().candidates("classify", []).items():
        scores = evaluate_algorithm(target, "target", algorithm, learner, n_splits=1, seed=0)
        # The tolerance is wide because the paper averages twenty splits, and this is only one.
        published_recall = PUBLISHED_RECALL[algorithm]
        assert scores["recall"].item() == pytest.approx(published_recall, abs=0.02)
