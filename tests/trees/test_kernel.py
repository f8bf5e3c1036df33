"""The compiled scorer and the counted metrics, against the libraries and scikit-learn."""

import numpy as np
import pytest
from helpers import fit
from sklearn.metrics import (
    average_precision_score,
    f1_score,
    matthews_corrcoef,
    precision_recall_curve,
    roc_auc_score,
    roc_curve,
)

from featpop.data.splitting.samples import fill_missing
from featpop.evaluation.scoring import ColumnScorer
from featpop.evaluation.tally import Tally, curve_of
from featpop.learners.catalog import PAPER_CLASSIFIERS
from featpop.trees.forest import Forest, Tree

COLUMNS = np.arange(6)


def rows(rng, size):
    """Flags, small integers, values beyond float32's integers, and negative and tiny ones."""
    values = np.column_stack(
        [
            rng.integers(0, 2, size),
            rng.integers(-2, 3, size),
            2**24 + rng.integers(0, 12, size),
            rng.normal(size=size),
            rng.lognormal(0, 8, size),
            rng.normal(size=size).round(1) * 1e-20,
        ]
    ).astype(np.float32)
    attack = values[:, 0] + values[:, 1] / 2 + values[:, 3] + rng.normal(size=size) > 0.7
    attack[:2] = True, False
    return values, attack


def on_thresholds(model, values, rng):
    """Put cells on the model's thresholds, and on the float32 values next to them."""
    forest = model.forest
    end = [*forest.roots[10:], len(forest.value)][0]
    for node in np.flatnonzero(forest.children[:end, 0]):
        threshold = forest.threshold[node]
        around = [np.nextafter(threshold, np.float32(s * np.inf)) for s in (-1, 1)]
        values[rng.integers(len(values), size=30), forest.feature[node]] = [threshold, *around] * 10


def assert_same_as_library(model, values, attack):
    ours, theirs = ColumnScorer(model, COLUMNS)(np.ascontiguousarray(values.T)), model(values)
    assert model.forest(fill_missing(values, model.fill)) == pytest.approx(theirs, abs=1e-6)
    assert ours == pytest.approx(theirs, abs=1e-6)
    curve = curve_of(ours, attack)
    assert curve.auc() == pytest.approx(roc_auc_score(attack, theirs), abs=1e-6)
    assert curve.auprc() == pytest.approx(average_precision_score(attack, theirs), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("classifier", PAPER_CLASSIFIERS)
def test_scores_and_metrics_equal_the_librarys(classifier, seed):
    rng = np.random.default_rng(seed)
    train, attack = rows(rng, [8, 30, 150, 1200][seed % 4])
    if seed % 3 == 0:
        train = train[:, [0, 1, 0, 1, 0, 1]]  # few distinct scores, so many ties
    model = fit(classifier, train, attack, seed)
    values, attack = rows(rng, 4500)
    on_thresholds(model, values, rng)
    values[rng.random(values.shape) < 0.02] = np.nan
    assert model.forest.compiled(COLUMNS, model.fill)
    assert_same_as_library(model, values, attack)


@pytest.mark.parametrize("cuts", [255, 256, 300])
def test_as_many_cuts_as_a_byte_holds_are_compiled_and_more_are_walked(cuts):
    thresholds = np.random.default_rng(0).permutation(np.tile(np.arange(cuts, dtype="f4"), 2))
    stumps = [Tree([1, -1, -1], [2, -1, -1], [0] * 3, np.full(3, t), [0, 0, 1]) for t in thresholds]
    forest, values = Forest.of(stumps), np.arange(cuts + 1.0)[:, None]
    assert bool(forest.compiled(np.arange(1), np.zeros(1))) == (cuts == 255)
    assert forest(values) == pytest.approx(values[:, 0] / cuts)


@pytest.mark.parametrize(
    ("classifier", "no_split"),
    [
        ("decision_tree", {"min_samples_split": 999}),
        ("random_forest", {"min_samples_split": 999}),
        ("catboost", {"max_depth": 0}),
        ("lightgbm", {"min_child_samples": 999}),
        ("xgboost", {"min_child_weight": 999}),
    ],
)
def test_single_leaf_trees(classifier, no_split):
    values, attack = rows(np.random.default_rng(0), 200)
    model = fit(classifier, values, attack, 0, **no_split)
    assert not model.has_learned
    assert_same_as_library(model, values, attack)


@pytest.mark.parametrize("large", [{"max_depth": None}, {"n_estimators": 200}])
def test_models_too_large_for_the_kernel_use_their_library(large):
    rng = np.random.default_rng(0)
    model = fit("random_forest", *rows(rng, 4000), 0, **large)
    assert not model.forest.compiled(COLUMNS, model.fill)
    assert_same_as_library(model, *rows(rng, 500))


@pytest.mark.parametrize("seed", range(20))
def test_counted_metrics_by_group_and_in_pieces(seed):
    rng = np.random.default_rng(seed)
    attack = rng.random(5000) < rng.uniform(0.02, 0.6)
    scores = (rng.normal(size=5000) + 2 * attack).round(seed % 4)
    groups = rng.integers(0, 2, 5000).astype(np.int8)
    tally = Tally(scores[attack], groups[attack], groups=2)
    for piece in np.array_split(np.flatnonzero(~attack), 3):
        tally.add(scores[piece], groups[piece])
    for curve, kept in ((tally.curve(), groups >= 0), (tally.curve([1]), groups == 1)):
        assert curve.auc() == pytest.approx(roc_auc_score(attack[kept], scores[kept]))
        assert curve.auprc() == pytest.approx(average_precision_score(attack[kept], scores[kept]))
        false_alarms, recall, _ = roc_curve(attack[kept], scores[kept], drop_intermediate=False)
        rates = np.array([0.00013, 0.0107, 0.5003, 1])
        assert curve.recall(rates) == pytest.approx(np.interp(rates, false_alarms, recall))
        precision, recall, _ = precision_recall_curve(attack[kept], scores[kept])
        assert curve.precision(rates) == pytest.approx([precision[recall >= r][-1] for r in rates])
        verdicts, summaries = scores[kept] > 0.5, curve.confusion().summaries()
        assert summaries["f1"] == pytest.approx(f1_score(attack[kept], verdicts))
        assert summaries["mcc"] == pytest.approx(matthews_corrcoef(attack[kept], verdicts))


def test_a_tie_at_the_top_is_no_recall_of_zero():
    """Every attack and 4% of the normal rows have the highest score."""
    scores, attack = np.repeat([0.9, 0.9, 0.1], [10, 40, 960]), np.arange(1010) < 10
    assert curve_of(scores, attack).recall(0.01) == pytest.approx(0.25)


@pytest.mark.parametrize("size", [0, 1, 255, 2049, 40_000])
def test_rows_between_the_same_cuts_are_scored_once(size):
    rng = np.random.default_rng(size)
    model = fit("lightgbm", *rows(rng, 300), 0)
    values = rows(rng, 500)[0][rng.integers(500, size=size)]
    values[:, 3] += rng.normal(0, 1e-6, size)
    scores, which = ColumnScorer(model, COLUMNS).distinct(np.ascontiguousarray(values.T))
    assert len(scores) <= min(size, 500 + size // 20)
    assert not size or scores[which] == pytest.approx(model(values), abs=1e-12)
