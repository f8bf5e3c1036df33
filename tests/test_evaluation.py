from functools import partial

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from helpers import WEB, frame_of, store_of, write_flows
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from featpop.data import store as store_module
from featpop.data.datasets import define
from featpop.data.folds import assign
from featpop.evaluation.crossval import Holdout
from featpop.evaluation.scorer import Scorer
from featpop.learners.fitting import fit
from featpop.seeds import generator, learner_seed
from featpop.studies.popularity import evaluation
from featpop.studies.popularity.evaluation import evaluate

AS_IN_THE_PAPER = {
    "decision_tree": lambda seed: DecisionTreeClassifier(max_depth=5, random_state=seed),
    "random_forest": lambda seed: RandomForestClassifier(5, max_depth=6, random_state=seed),
    "catboost": lambda seed: CatBoostClassifier(
        iterations=4, max_depth=5, random_seed=seed, verbose=0, allow_writing_files=False
    ),
    "lightgbm": lambda seed: LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1),
    "xgboost": lambda seed: XGBClassifier(n_estimators=4, max_depth=5, random_state=seed, n_jobs=1),
}
LISTED = ["Flow_IAT_Std", "Idle_Max"]
LISTS = pd.DataFrame(
    [("all", "paper", 4, 2, feature) for feature in LISTED] + [("all", "paper", 5, 2, "Idle_Max")],
    columns=["scope", "method", "fst_a", "ds_a", "feature"],
)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    return store_of(folder, write_flows(folder))


def test_folds_are_stratified_by_label_and_differ_by_repeat(store):
    assignment = assign(store, "paper", folds=5, repeats=2, seed=0)
    for folds in assignment:
        counts = pd.crosstab(frame_of(store)["label"], folds)
        assert (counts.max(axis=1) - counts.min(axis=1) <= 1).all()
    assert (assignment[0] == assignment[1]).mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("classifier", AS_IN_THE_PAPER)
def test_evaluation_agrees_with_a_plain_loop(store, classifier, monkeypatch):
    monkeypatch.setattr(store_module, "CHUNK_BYTES", 300_000)
    datasets = define(store, WEB, ["Benign"])
    folds = assign(store, "paper", folds=5, repeats=2, seed=0)
    scores = evaluate(
        store,
        datasets,
        {"paper": folds},
        LISTS,
        methods=["paper"],
        fst_a=[4, 5],
        ds_a=[2],
        classifier=classifier,
        fold=3,
        repeats=[0, 1],
        seed=0,
        max_rows=5000,
    )
    assert len(scores) == 3 * 2 * 2  # the list of one feature is not evaluated

    flows = frame_of(store)
    for row in scores.itertuples():
        dataset = next(dataset for dataset in datasets if dataset.name == row.dataset)
        attack = flows["label"].isin(WEB[row.dataset])
        held_out = folds[row.repeat] == 3
        rng = generator(0, "train", "paper", row.dataset, row.repeat, 3)
        train, _ = Holdout(store, folds[row.repeat], 3).undersample(dataset, rng, 5000)
        assert not held_out[train].any()
        assert (
            attack[train].sum()
            == (flows["label"][train] == "Benign").sum()
            == (attack & ~held_out).sum()
        )

        test = held_out & (attack | (flows["label"] == "Benign"))
        x = flows[store.features if row.method == "all" else LISTED].to_numpy()
        model = AS_IN_THE_PAPER[classifier](learner_seed(rng)).fit(
            x[train], attack[train].astype(int)
        )
        probability = model.predict_proba(x[test])[:, 1]
        assert (row.n_train, row.n_test) == (len(train), test.sum())
        assert row.auc == pytest.approx(roc_auc_score(attack[test], probability), abs=1e-9)
        assert row.auprc == pytest.approx(
            average_precision_score(attack[test], probability), abs=1e-9
        )


def test_the_larger_class_is_cut_down_and_both_are_capped(store):
    holdout = Holdout(store, assign(store, "paper", folds=5, repeats=1, seed=0)[0], 0)
    (reverse,) = define(store, {"many": ["Benign"]}, ["SQL Injection"])
    assert np.bincount(holdout.undersample(reverse, generator(0), 5000)[1]).tolist() == [80, 80]
    assert np.bincount(holdout.undersample(reverse, generator(0), 30)[1]).tolist() == [30, 30]


@pytest.mark.parametrize("classifier", AS_IN_THE_PAPER)
def test_a_model_is_fitted_on_few_rows_but_not_on_constant_ones(classifier):
    attack, column = np.arange(8) < 4, np.array([0])
    assert Scorer(fit(classifier, attack[:, None] * 1.0, attack, 0), column).fitted
    assert not Scorer(fit(classifier, np.ones((8, 1)), attack, 0), column).fitted


def test_scoring_in_several_jobs_or_passes_changes_nothing(store, monkeypatch):
    folds = {"paper": assign(store, "paper", folds=5, repeats=2, seed=0)}
    settings = {"methods": [], "fst_a": [4], "ds_a": [2], "classifier": "decision_tree", "fold": 0}
    run = partial(
        evaluate,
        store,
        define(store, WEB, ["Benign"]),
        folds,
        LISTS,
        **settings,
        repeats=[0, 1],
        seed=0,
        max_rows=99,
    )
    at_once = run()
    assert pd.concat([run(repeats=[0]), run(repeats=[1])], ignore_index=True).equals(at_once)
    monkeypatch.setattr(evaluation, "TALLY_BYTES", 0)
    assert run().equals(at_once)
