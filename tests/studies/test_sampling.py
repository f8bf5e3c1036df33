"""The undersampling study: its statistics, its ratios, its training rows and its workflow."""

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
from featpop.studies.sampling.reach import count_training_rows
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.statistics import FACTORS, analyse_scores

SAMPLING_CONFIG = SMALLEST + "studies: sampling\n"


def score_table(scores_by_pair):
    """Return a table as `evaluate` makes it, from the folds' scores by ratio and classifier."""
    rows = []
    for (ratio, classifier), scores in scores_by_pair.items():
        tags = {"dataset": "d", "ratio": ratio, "classifier": classifier, "repeat": 0}
        for fold, score in enumerate(scores):
            rows.append({**tags, "fold": fold, "auc": score, "auprc": score, "split": "rows"})
    return pd.DataFrame(rows)


# The pairs' means are 2, 4, 6 and 12, and the grand mean is 6. Each ratio's effect is 3 in size,
# each classifier's is 2, and the interaction's is 1. Each score lies 1 from its pair's mean.
WORKED_EXAMPLE = score_table(
    {("none", "a"): [1, 3], ("none", "b"): [3, 5], ("1:1", "a"): [5, 7], ("1:1", "b"): [11, 13]}
)


def test_anova_by_hand():
    """Check each term's F test and effect sizes against the worked example."""
    terms = anova(WORKED_EXAMPLE, "auc", FACTORS)
    assert list(terms["term"]) == ["ratio", "classifier", "ratio:classifier", "residual"]
    assert list(terms["df"]) == [1, 1, 1, 4]
    np.testing.assert_allclose(terms["sum_sq"], [72, 32, 8, 8])
    np.testing.assert_allclose(terms["f"][:3], [36, 16, 4])
    np.testing.assert_allclose(terms["p"][:3], 2 * stats.t.sf([6, 4, 2], 4))
    np.testing.assert_allclose(terms["eta_sq"], np.array([72, 32, 8, 8]) / 120)
    np.testing.assert_allclose(terms["partial_eta_sq"][:3], [0.9, 0.8, 0.5])
    np.testing.assert_allclose(terms["omega_sq"][:3], np.array([70, 30, 6]) / 122)


def test_tukey_by_hand():
    """Check Tukey's HSD and the letter groups against the worked example."""
    # Printed tables give q(4, 4) = 5.757 and q(2, 4) = 3.926. The residual's mean square is 2.
    pairs = tukey(WORKED_EXAMPLE, "auc", FACTORS, sum_sq=8, df=4)
    assert pairs["hsd"][0] == pytest.approx(5.757, abs=1e-3)
    assert list(pairs["mean"]) == [12, 6, 4, 2]
    assert list(pairs["letters"]) == ["a", "b", "b", "b"]
    ratios = tukey(WORKED_EXAMPLE, "auc", ["ratio"], sum_sq=8, df=4)
    assert ratios["hsd"][0] == pytest.approx(3.926 / 2**0.5, abs=1e-3)


def test_groups_share_a_letter_exactly_where_scipy_finds_no_difference():
    """Compare the letter groups of six classifiers with SciPy's pairwise p-values."""
    scores = np.random.default_rng(0).normal(np.arange(6)[:, None] * 0.6, 1, (6, 10))
    table = score_table({("none", str(i)): row for i, row in enumerate(scores)})
    residual = anova(table, "auc", FACTORS).iloc[-1]
    groups = tukey(table, "auc", ["classifier"], residual["sum_sq"], residual["df"])
    letter_sets = groups.sort_values("classifier")["letters"].map(set)
    share_a_letter = np.array(
        [[bool(first & second) for second in letter_sets] for first in letter_sets]
    )
    assert 6 < share_a_letter.sum() < 36  # Some classifiers differ, and some do not.
    np.testing.assert_array_equal(share_a_letter, stats.tukey_hsd(*scores).pvalue > 0.05)


def test_letters_stay_distinct_beyond_the_alphabet():
    assert len(set(letters(range(60, 0, -1), 0.5))) == 60


def test_perfect_scores_show_no_effect():
    """Scores without any variance must give no p-value, whatever the rounding noise."""
    pairs = [("none", "a"), ("none", "b"), ("1:1", "a"), ("1:1", "b")]
    table = score_table({pair: [1.0, 1.0, 1.0] for pair in pairs})
    assert anova(table, "auc", FACTORS)["p"].isna().all()


def analysed_results(scores, ratios, folder):
    """Analyse the scores of the dataset `d`, whose classes are at 9:1, and open the results."""
    groups = pd.DataFrame({"dataset": ["d"], "groups": None, "episodes": None})
    sizes = {"datasets": {"d": {"larger": 9, "smaller": 1}}}
    for name, table in analyse_scores(scores, groups, sizes, ratios, folds=5).items():
        table.to_parquet(folder / f"{name}.parquet")
    config = {"name": "a", "studies": ["sampling"]}
    results = DatasetResults.load(*folder.glob("*.parquet"), study="sampling", config=config)
    return results.only(dataset="d")


def advised_ratio(change_at_one_to_one, folder):
    """Return the advised ratio if 3:1 loses 0.001, and 1:1 changes the scores by this much."""
    best = np.array([0.90, 0.92, 0.88, 0.91, 0.89])
    scores = score_table(
        {("none", "a"): best, ("3:1", "a"): best - 0.001, ("1:1", "a"): best + change_at_one_to_one}
    )
    return analysed_results(scores, ["none", "3:1", "1:1"], folder).advice["ratio"]


def test_the_advice_undersamples_only_as_far_as_a_loss_is_ruled_out(tmp_path):
    """A ratio is advised only if its corrected interval excludes a loss of 0.01."""
    assert advised_ratio(-0.002, tmp_path) == "1:1"
    assert advised_ratio(-0.05, tmp_path) == "3:1"
    # The plain paired interval ends at -0.0089, and the corrected one at -0.0128.
    assert advised_ratio(np.array([-0.009, -0.005, -0.001, 0.003, 0.007]), tmp_path) == "3:1"


def test_the_answer_says_so_if_no_ratio_is_reachable(tmp_path):
    """A run with no scores at all must still give an answer, which names the ratio."""
    results = analysed_results(pd.DataFrame(), ["99:1"], tmp_path)
    (check,) = answer([results], "nested").checks
    assert check.status == "failed"
    assert "d cannot reach 99:1" in check.detail


def configured_ratios(folder, yaml_text):
    return loaded(folder, SAMPLING_CONFIG + yaml_text).sampling.ratios


def test_ratios_need_no_quotes_in_yaml(tmp_path):
    """Check ratios that YAML could take for numbers or null, in both styles of list."""
    block_style = "sampling:\n  ratios:\n  - 1:1\n  - 65:35\n  - None\n  - 9 :1"
    assert configured_ratios(tmp_path, block_style) == ["none", "9:1", "65:35", "1:1"]
    assert configured_ratios(tmp_path, "sampling: {ratios: [9:1, ~]}")[1] == "9:1"


@pytest.mark.parametrize(
    ("ratios", "message"),
    [
        ("541", "'541' is not a ratio"),
        ("1:0", "'1:0' is not a ratio"),
        ("1:9", "write 9:1"),
        ("95:5, 19:1", "the same ratio"),
    ],
)
def test_invalid_ratios_are_refused(tmp_path, ratios, message):
    with pytest.raises(InputError, match=message):
        configured_ratios(tmp_path, f"sampling: {{ratios: [{ratios}]}}")


@pytest.fixture(scope="module")
def store_and_splits(tmp_path_factory):
    """Return a store of synthetic flows, and two folds of its random rows."""
    folder = tmp_path_factory.mktemp("flows")
    store = store_of(folder, write_flows(folder))
    splits = protocol_splits(Datasets(store, WEB, ["Benign"]), "nested", 2, repeats=1, seed=0)
    return store, splits.where(split="rows")


def evaluate_first_fold(datasets, splits, classifier, ratio):
    """Return the row of scores for the first fold of the first dataset."""
    sizes = count_training_rows(datasets, splits)
    return evaluate(datasets, splits, sizes, classifier, ratio, fold=0, repeats=[0], seed=0).iloc[0]


def test_only_the_larger_class_of_the_training_rows_is_cut(store_and_splits, monkeypatch):
    """Record the rows that reach the classifier, and check their classes and their fold."""
    store, splits = store_and_splits
    rows_by_fit = []
    original_fit = Learner.fit

    def recording_fit(learner, sample, seed):
        rows_by_fit.append(sample.rows)
        return original_fit(learner, sample, seed)

    monkeypatch.setattr(Learner, "fit", recording_fit)
    # The second case swaps the classes, so that the attack is the larger one.
    for attack_labels, normal_labels in ((WEB["bf"], ["Benign"]), (["Benign"], WEB["bf"])):
        datasets = Datasets(store, {"d": attack_labels}, normal_labels)
        evaluate_first_fold(datasets, splits, "decision_tree", "65:35")
        rows = rows_by_fit.pop()
        is_benign = store.labels(rows) == "Benign"
        assert (~is_benign).sum() == 125
        assert is_benign.sum() == 232
        assert len(set(rows)) == 357
        assert (splits[0].subsets[rows] == 1).all()


def test_a_fold_without_undersampling_equals_a_plain_script(store_and_splits):
    """Compare one fold's scores with those of scikit-learn on standardised features."""
    store, splits = store_and_splits
    datasets = Datasets(store, {"bf": WEB["bf"]}, ["Benign"])
    result = evaluate_first_fold(datasets, splits, "logistic_regression", "none")

    dataset = datasets.within()["bf"]
    rows = store.rows(dataset.attack | dataset.normal)
    X = store.take(rows)
    y = dataset.attack[store.stratum[rows]]
    test = splits[0].subsets[rows] == 0
    X = (X - X[~test].mean(axis=0, dtype=float)) / X[~test].std(axis=0, dtype=float)
    scores = LogisticRegression().fit(X[~test], y[~test]).predict_proba(X[test])[:, 1]

    assert result["auc"] == pytest.approx(roc_auc_score(y[test], scores), abs=1e-4)
    assert result["auprc"] == pytest.approx(average_precision_score(y[test], scores), abs=1e-3)
    counts = confusion_matrix(y[test], scores > 0.5).ravel().tolist()
    assert list(result[["tn", "fp", "fn", "tp"]]) == counts
    assert result["n_train"] == (~test).sum()


def test_a_linear_model_treats_codes_as_categories():
    """Only the code 1 is an attack, which no line through the codes 0, 1 and 2 can separate."""
    codes = np.tile([0, 1, 2], 50)[:, None].astype(float)
    model = fit("logistic_regression", codes, codes[:, 0] == 1, 0, text=[0])
    assert list(model(np.array([[0.0], [1], [2], [7]])) > 0.5) == [0, 1, 0, 0]


@pytest.mark.workflow
def test_the_study_runs_and_a_new_ratio_adds_only_its_own_jobs(tmp_path):
    """Run the study with a ratio that cannot be reached, and then plan one more ratio."""
    sampling = {"ratios": ["none", "99:1", "1:1"], "classifiers": ["catboost"]}
    project = Project(tmp_path)
    project.config |= {"studies": ["sampling"], "sampling": sampling}
    write_flows(tmp_path / "flows")
    output = project.run()
    assert "Every ratio was tested" in " ".join(output.split()).partition("Failed checks:")[2]
    assert "bf cannot reach 99:1" in " ".join((project.results / "summary.txt").read_text().split())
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
        "sampling_reproduction": 1,
        "report": 1,
    }
