"""Compare the compiled scorer with each library, and the counted metrics with scikit-learn."""

from dataclasses import replace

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

from featpop.data.splitting.samples import Sample, fill_missing
from featpop.evaluation.scoring import ColumnScorer
from featpop.evaluation.tally import Tally, curve_of
from featpop.learners.catalog import LEARNERS, PAPER_CLASSIFIERS
from featpop.trees import walk
from featpop.trees.forest import Forest, Tree

COLUMNS = np.arange(6)


def awkward_rows(rng, size):
    """Return six features and the attack mask of some made-up rows.

    The features include flags, small integers, integers that float32 cannot hold exactly, and
    negative and tiny numbers.
    """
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


def move_cells_onto_thresholds(model, values, rng):
    """Set some cells to the first ten trees' thresholds, and to the float32 values next to them."""
    forest = model.forest
    end = forest.roots[10] if len(forest.roots) > 10 else len(forest.value)
    for node in np.flatnonzero(forest.children[:end, 0]):
        threshold = forest.threshold[node]
        just_below = np.nextafter(threshold, np.float32(-np.inf))
        just_above = np.nextafter(threshold, np.float32(np.inf))
        rows = rng.integers(len(values), size=30)
        values[rows, forest.feature[node]] = [threshold, just_below, just_above] * 10


def stump(threshold):
    """Return a tree that scores 1 if the first feature exceeds the threshold, and 0 otherwise."""
    return Tree(
        left=[1, -1, -1],
        right=[2, -1, -1],
        feature=[0, 0, 0],
        threshold=np.full(3, threshold),
        value=[0, 0, 1],
    )


def assert_same_as_library(model, values, attack):
    """Check that featpop's scores and metrics equal those of the model's library."""
    scores = ColumnScorer(model, COLUMNS)(np.ascontiguousarray(values.T))
    expected = model(values)
    assert model.forest(fill_missing(values, model.fill)) == pytest.approx(expected, abs=1e-6)
    assert scores == pytest.approx(expected, abs=1e-6)
    curve = curve_of(scores, attack)
    assert curve.auc() == pytest.approx(roc_auc_score(attack, expected), abs=1e-6)
    assert curve.auprc() == pytest.approx(average_precision_score(attack, expected), abs=1e-6)


def assert_same_as_scikit_learn(curve, scores, attack):
    """Check each metric of a curve against what scikit-learn computes from the rows' scores."""
    assert curve.auc() == pytest.approx(roc_auc_score(attack, scores))
    assert curve.auprc() == pytest.approx(average_precision_score(attack, scores))

    rates = np.array([0.00013, 0.0107, 0.5003, 1])
    false_alarms, recall, _ = roc_curve(attack, scores, drop_intermediate=False)
    assert curve.recall(rates) == pytest.approx(np.interp(rates, false_alarms, recall))
    precision, recall, _ = precision_recall_curve(attack, scores)
    expected_precision = [precision[recall >= rate][-1] for rate in rates]
    assert curve.precision(rates) == pytest.approx(expected_precision)

    flagged = scores > 0.5
    summaries = curve.confusion().summaries()
    assert summaries["f1"] == pytest.approx(f1_score(attack, flagged))
    assert summaries["mcc"] == pytest.approx(matthews_corrcoef(attack, flagged))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("classifier", PAPER_CLASSIFIERS)
def test_scores_and_metrics_equal_the_librarys(classifier, seed):
    """The fast path agrees with each library, also on missing cells and at thresholds."""
    rng = np.random.default_rng(seed)
    train, attack = awkward_rows(rng, [8, 30, 150, 1200][seed % 4])
    if seed % 3 == 0:
        train = train[:, [0, 1, 0, 1, 0, 1]]  # This leaves few distinct scores, so many tie.
    model = fit(classifier, train, attack, seed)
    values, attack = awkward_rows(rng, 4500)
    move_cells_onto_thresholds(model, values, rng)
    values[rng.random(values.shape) < 0.02] = np.nan
    assert model.forest.compiled(COLUMNS, model.fill)
    assert_same_as_library(model, values, attack)


@pytest.mark.parametrize("cuts", [255, 256, 300])
def test_as_many_cuts_as_a_byte_holds_are_compiled_and_more_are_walked(cuts):
    """A feature with over 255 thresholds takes the general path, and the scores stay right."""
    thresholds = np.random.default_rng(0).permutation(np.tile(np.arange(cuts, dtype="f4"), 2))
    forest = Forest.of([stump(threshold) for threshold in thresholds])
    values = np.arange(cuts + 1.0)[:, None]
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
    """A model without any split is converted correctly, and reports that it learned nothing."""
    values, attack = awkward_rows(np.random.default_rng(0), 200)
    model = fit(classifier, values, attack, 0, **no_split)
    assert not model.has_learned
    assert_same_as_library(model, values, attack)


@pytest.mark.parametrize("large", [{"max_depth": None}, {"n_estimators": 200}])
def test_models_too_large_for_the_kernel_use_their_library(large):
    """A forest with too many leaves or thresholds skips the fast path, and scores the same."""
    rng = np.random.default_rng(0)
    model = fit("random_forest", *awkward_rows(rng, 4000), 0, **large)
    assert not model.forest.compiled(COLUMNS, model.fill)
    assert_same_as_library(model, *awkward_rows(rng, 500))


@pytest.mark.parametrize("seed", range(20))
def test_counted_metrics_by_peer_class_and_in_batches(seed):
    """Counting normal rows in batches gives scikit-learn's metrics, for all classes or one."""
    rng = np.random.default_rng(seed)
    attack = rng.random(5000) < rng.uniform(0.02, 0.6)
    scores = (rng.normal(size=5000) + 2 * attack).round(seed % 4)
    peer_classes = rng.integers(0, 2, 5000).astype(np.int8)
    tally = Tally(scores[attack], peer_classes[attack], n_classes=2)
    for batch in np.array_split(np.flatnonzero(~attack), 3):
        tally.add(scores[batch], peer_classes[batch])
    assert_same_as_scikit_learn(tally.curve(), scores, attack)
    in_class_1 = peer_classes == 1
    assert_same_as_scikit_learn(tally.curve([1]), scores[in_class_1], attack[in_class_1])


def test_a_tie_at_the_highest_score_gives_partial_recall():
    """All attack rows and 4% of the normal rows tie, so 1% false alarms flag a quarter of them."""
    scores = np.repeat([0.9, 0.9, 0.1], [10, 40, 960])
    attack = np.arange(1010) < 10
    assert curve_of(scores, attack).recall(0.01) == pytest.approx(0.25)


@pytest.mark.parametrize("size", [0, 1, 255, 2049, 40_000])
def test_rows_between_the_same_cuts_are_scored_once(size):
    """Near copies of 500 rows need little more than 500 scores, whatever the number of rows."""
    rng = np.random.default_rng(size)
    model = fit("lightgbm", *awkward_rows(rng, 300), 0)
    values = awkward_rows(rng, 500)[0][rng.integers(500, size=size)]
    values[:, 3] += rng.normal(0, 1e-6, size)
    scorer = ColumnScorer(model, COLUMNS)
    scores, score_indices = scorer.score_distinct(np.ascontiguousarray(values.T))
    assert len(scores) <= min(size, 500 + size // 20)
    if size:
        assert scores[score_indices] == pytest.approx(model(values), abs=1e-12)


@pytest.mark.parametrize("classifier", ["lightgbm", "random_forest", "logitboost"])
def test_scores_are_the_same_to_the_last_bit_without_the_kernel(classifier, monkeypatch):
    """A threshold is one of the scores, so the last bit can decide a verdict."""
    values, attack = awkward_rows(np.random.default_rng(0), 300)
    forest = LEARNERS[classifier].fit(Sample.of(values, attack), 0).forest
    compiled_scores = forest(values)
    monkeypatch.setattr(Forest, "_loops_for", lambda *_: walk)
    assert (forest(values) == compiled_scores).all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [({"threshold": np.zeros(1, np.float16)}, "type"), ({"roots": np.zeros(2, np.int32)}, "share")],
)
def test_a_forest_that_only_the_kernel_would_stumble_on_is_refused(damage, message):
    with pytest.raises(ValueError, match=message):
        replace(Forest.constant(), **damage)
