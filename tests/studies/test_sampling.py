import numpy as np
import pandas as pd
import pytest
from helpers import SMALLEST, WEB, Project, fit, loaded, store_of, write_flows
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from featpop.data.store.datasets import Datasets
from featpop.data.store.protocols import protocol_splits
from featpop.errors import InputError
from featpop.evaluation.anova import anova, letters, tukey
from featpop.learners.catalog import Learner
from featpop.studies.sampling.evaluation import evaluate
from featpop.studies.sampling.findings import answer
from featpop.studies.sampling.reach import reach
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.statistics import FACTORS, statistics

SAMPLING = SMALLEST + "studies: sampling\n"


def grid(cells):
    return pd.DataFrame(
        {"dataset": "d", "ratio": ratio, "classifier": classifier, "repeat": 0, "fold": fold}
        | {"auc": score, "auprc": score, "split": "rows"}
        for (ratio, classifier), scores in cells.items()
        for fold, score in enumerate(scores)
    )


# Cell means 2, 4, 6 and 12 around 6. Ratios lie 3 off, classifiers 2, cells 1 more, scores 1.
BY_HAND = grid(
    {("none", "a"): [1, 3], ("none", "b"): [3, 5], ("1:1", "a"): [5, 7], ("1:1", "b"): [11, 13]}
)


def test_anova_by_hand():
    terms = anova(BY_HAND, "auc", FACTORS)
    assert list(terms["term"]) == ["ratio", "classifier", "ratio:classifier", "residual"]
    assert list(terms["df"]) == [1, 1, 1, 4]
    np.testing.assert_allclose(terms["sum_sq"], [72, 32, 8, 8])
    np.testing.assert_allclose(terms["f"][:3], [36, 16, 4])
    np.testing.assert_allclose(terms["p"][:3], 2 * stats.t.sf([6, 4, 2], 4))
    np.testing.assert_allclose(terms["eta_sq"], np.array([72, 32, 8, 8]) / 120)
    np.testing.assert_allclose(terms["partial_eta_sq"][:3], [0.9, 0.8, 0.5])
    np.testing.assert_allclose(terms["omega_sq"][:3], np.array([70, 30, 6]) / 122)


def test_tukey_by_hand():
    # The tables give q(4, 4) = 5.757 and q(2, 4) = 3.926; the residual's mean square is 2.
    pairs = tukey(BY_HAND, "auc", FACTORS, sum_sq=8, df=4)
    assert pairs["hsd"][0] == pytest.approx(5.757, abs=1e-3)
    assert list(zip(pairs["mean"], pairs["letters"], strict=True)) == [
        (12, "a"),
        (6, "b"),
        (4, "b"),
        (2, "b"),
    ]
    ratios = tukey(BY_HAND, "auc", ["ratio"], sum_sq=8, df=4)
    assert ratios["hsd"][0] == pytest.approx(3.926 / 2**0.5, abs=1e-3)


def test_groups_share_a_letter_just_where_scipy_finds_no_difference():
    scores = np.random.default_rng(0).normal(np.arange(6)[:, None] * 0.6, 1, (6, 10))
    table = grid({("none", str(at)): row for at, row in enumerate(scores)})
    residual = anova(table, "auc", FACTORS).iloc[-1]
    groups = tukey(table, "auc", ["classifier"], residual["sum_sq"], residual["df"])
    own = groups.sort_values("classifier")["letters"].map(set)
    shared = np.array([[bool(one & other) for other in own] for one in own])
    assert 6 < shared.sum() < 36
    np.testing.assert_array_equal(shared, stats.tukey_hsd(*scores).pvalue > 0.05)
    assert len(set(letters(range(60, 0, -1), 0.5))) == 60


def test_perfect_scores_are_no_effect():
    table = grid({(ratio, c): [1.0] * 3 for ratio in ("none", "1:1") for c in "ab"})
    assert anova(table, "auc", FACTORS)["p"].isna().all()


def results_of(scores, ratios, folder):
    groups = pd.DataFrame({"dataset": ["d"], "groups": None, "episodes": None})
    tidy = statistics(scores, groups, {"datasets": {"d": {"larger": 9, "smaller": 1}}}, ratios, 5)
    for name, table in tidy.items():
        table.to_parquet(folder / f"{name}.parquet")
    config = {"name": "a", "studies": ["sampling"]}
    results = DatasetResults.load(*folder.glob("*.parquet"), study="sampling", config=config)
    return results.only(dataset="d")


def advice(lowest, folder):
    best = np.array([0.90, 0.92, 0.88, 0.91, 0.89])
    cells = {("none", "a"): best, ("3:1", "a"): best - 0.001, ("1:1", "a"): best + lowest}
    return results_of(grid(cells), ["none", "3:1", "1:1"], folder).advice["ratio"]


def test_the_advice_undersamples_only_as_far_as_a_loss_is_ruled_out(tmp_path):
    assert advice(-0.002, tmp_path) == "1:1"
    assert advice(-0.05, tmp_path) == "3:1"
    # The plain paired interval ends at -0.0089, and the corrected one at -0.0128.
    assert advice(np.array([-0.009, -0.005, -0.001, 0.003, 0.007]), tmp_path) == "3:1"


def test_no_reachable_ratio_is_an_answer(tmp_path):
    results = results_of(pd.DataFrame(), ["99:1"], tmp_path)
    assert "d cannot reach 99:1" in answer([results], "nested").text()


def test_ratios_survive_yaml(tmp_path):
    text = "sampling:\n  ratios:\n  - 1:1\n  - 65:35\n  - None\n  - 9 :1"
    assert loaded(tmp_path, SAMPLING + text).sampling.ratios == ["none", "9:1", "65:35", "1:1"]
    assert loaded(tmp_path, SAMPLING + "sampling: {ratios: [9:1, ~]}").sampling.ratios[1] == "9:1"


@pytest.mark.parametrize(
    ("ratios", "message"),
    [
        ("541", "'541' is not a ratio"),
        ("1:0", "'1:0' is not a ratio"),
        ("1:9", "write 9:1"),
        ("95:5, 19:1", "the same ratio"),
    ],
)
def test_refused_ratios(tmp_path, ratios, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, SAMPLING + f"sampling: {{ratios: [{ratios}]}}")


@pytest.fixture(scope="module")
def flows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flows")
    store = store_of(folder, write_flows(folder))
    splits = protocol_splits(Datasets(store, WEB, ["Benign"]), "nested", 2, repeats=1, seed=0)
    return store, splits.where(split="rows")


def first_fold(datasets, splits, classifier, ratio):
    sizes = reach(datasets, splits)
    return evaluate(datasets, splits, sizes, classifier, ratio, fold=0, repeats=[0], seed=0).iloc[0]


def test_only_the_larger_class_of_the_training_part_is_cut(flows, monkeypatch):
    (store, splits), trained, unwatched = flows, [], Learner.fit

    def watched(learner, sample, seed):
        trained.append(sample.rows)
        return unwatched(learner, sample, seed)

    monkeypatch.setattr(Learner, "fit", watched)
    for attacks, normal in ((WEB["bf"], ["Benign"]), (["Benign"], WEB["bf"])):
        first_fold(Datasets(store, {"d": attacks}, normal), splits, "decision_tree", "65:35")
        rows = trained.pop()
        attack = store.labels(rows) != "Benign"
        assert (attack.sum(), (~attack).sum(), len(set(rows))) == (125, 232, 357)
        assert (splits[0].subsets[rows] == 1).all()


def test_an_unsampled_fold_equals_a_plain_script(flows):
    store, splits = flows
    datasets = Datasets(store, {"bf": WEB["bf"]}, ["Benign"])
    found = first_fold(datasets, splits, "logistic_regression", "none")
    dataset = datasets.within()["bf"]
    rows = store.rows(dataset.attack | dataset.normal)
    x, y, test = store.take(rows), dataset.attack[store.stratum[rows]], splits[0].subsets[rows] == 0
    x = (x - x[~test].mean(axis=0, dtype=float)) / x[~test].std(axis=0, dtype=float)
    scores = LogisticRegression().fit(x[~test], y[~test]).predict_proba(x[test])[:, 1]
    assert found["auc"] == pytest.approx(roc_auc_score(y[test], scores), abs=1e-4)
    assert found["auprc"] == pytest.approx(average_precision_score(y[test], scores), abs=1e-3)
    counts = confusion_matrix(y[test], scores > 0.5).ravel().tolist()
    assert list(found[["tn", "fp", "fn", "tp", "n_train"]]) == [*counts, (~test).sum()]


def test_a_linear_model_takes_codes_for_categories():
    codes = np.tile([0, 1, 2], 50)[:, None].astype(float)
    model = fit("logistic_regression", codes, codes[:, 0] == 1, 0, text=[0])
    assert list(model(np.array([[0.0], [1], [2], [7]])) > 0.5) == [0, 1, 0, 0]


@pytest.mark.workflow
def test_the_study(tmp_path):
    sampling = {"ratios": ["none", "99:1", "1:1"], "classifiers": ["catboost"]}
    project = Project(tmp_path)
    project.config |= {"studies": ["sampling"], "sampling": sampling}
    write_flows(tmp_path / "flows")
    output = project.run()
    assert "bf cannot reach 99:1" in output
    scores = project.read("sampling/evaluation")
    assert set(scores["ratio"]) == {"none", "1:1"}
    assert (scores.groupby(["dataset", "fold"])["n_test"].nunique() == 1).all()
    assert set(scores.query("ratio == '1:1' and dataset == 'bf'")["n_train"]) == {250}
    assert len(project.read("sampling/anova").query("term == 'ratio'")) == 4
    assert "bf_tukey_pairs.tex" in project.tables("sampling")

    sampling["ratios"].insert(0, "3:1")
    assert project.planned() == {
        "sampling_evaluate": 2,
        "sampling_statistics": 1,
        "sampling_section": 1,
        "report": 1,
    }
