"""The evaluation gives the same scores as the classifiers' own libraries, however it is batched."""

import json
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from helpers import ROOT, WEB, fit, frame_of, store_of, write_flows
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from featpop.components import Component
from featpop.data.splitting.samples import undersample
from featpop.data.store import matrix
from featpop.data.store.datasets import Datasets
from featpop.data.store.protocols import protocol_splits
from featpop.evaluation import scoring
from featpop.evaluation.training import Trainer
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.popularity.evaluation import evaluate

# Each classifier with the paper's parameters, built directly from its library.
LIBRARY_CLASSIFIERS = {
    "decision_tree": lambda seed: DecisionTreeClassifier(max_depth=5, random_state=seed),
    "random_forest": lambda seed: RandomForestClassifier(5, max_depth=6, random_state=seed),
    "catboost": lambda seed: CatBoostClassifier(
        iterations=4, max_depth=5, random_seed=seed, verbose=0, allow_writing_files=False
    ),
    "lightgbm": lambda seed: LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1),
    "xgboost": lambda seed: XGBClassifier(n_estimators=4, max_depth=5, random_state=seed, n_jobs=1),
}
LISTED_FEATURES = ["Flow_IAT_Std", "Idle_Max"]
LISTS = pd.DataFrame(
    [
        *(("all", "paper", 4, 2, feature) for feature in LISTED_FEATURES),
        ("all", "paper", 5, 2, "Idle_Max"),
    ],
    columns=["scope", "method", "fst_a", "ds_a", "feature"],
)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    return store_of(folder, write_flows(folder))


def paper_splits(store, repeats):
    return protocol_splits(Datasets(store, WEB, ["Benign"]), "paper", 5, repeats, seed=0)


def test_folds_are_stratified_by_label_and_differ_by_repeat(store):
    splits = paper_splits(store, repeats=2)
    folds_by_repeat = [split.subsets for split in splits.where(fold=0)]
    for folds in folds_by_repeat:
        counts = pd.crosstab(frame_of(store)["label"], folds)
        assert (counts.max(axis=1) - counts.min(axis=1) <= 1).all()
    assert (folds_by_repeat[0] == folds_by_repeat[1]).mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("classifier", LIBRARY_CLASSIFIERS)
def test_evaluation_agrees_with_a_plain_loop(store, classifier, monkeypatch):
    # Small limits make the evaluation read and score the store in several batches.
    monkeypatch.setattr(scoring, "GATHERED_BYTES", 600_000)
    monkeypatch.setattr(matrix, "CHUNK_BYTES", 70_000)
    datasets = Datasets(store, WEB, ["Benign"])
    splits = paper_splits(store, repeats=2)
    scores = evaluate(
        datasets,
        splits,
        LISTS,
        nested_lists=[],
        classifier=classifier,
        fold=3,
        repeats=[0, 1],
        seed=0,
        max_rows=5000,
    )
    # There are three datasets and two repeats. Besides all features, only one list is evaluated,
    # since the other has a single feature.
    assert len(scores) == 3 * 2 * 2

    flows = frame_of(store)
    normal = flows["label"] == "Benign"
    for row in scores.itertuples():
        dataset = datasets.within()[row.dataset]
        (split,) = splits.where(repeat=row.repeat, fold=3)
        attack = flows["label"].isin(WEB[row.dataset])
        held_out = split.subsets == 3
        rng = seeded_generator(0, "train", "paper", row.dataset, row.repeat, 3)
        train = undersample(
            dataset.attack_rows, dataset.normal_rows, rng, 5000, allowed=split.trains
        )
        assert not held_out[train].any()
        assert attack[train].sum() == normal[train].sum() == (attack & ~held_out).sum()

        test = held_out & (attack | normal)
        X = flows[store.features if row.method == "all" else LISTED_FEATURES].to_numpy()
        model = LIBRARY_CLASSIFIERS[classifier](learner_seed(rng)).fit(
            X[train], attack[train].astype(int)
        )
        probability = model.predict_proba(X[test])[:, 1]
        assert (row.n_train, row.n_test) == (len(train), test.sum())
        assert row.auc == pytest.approx(roc_auc_score(attack[test], probability), abs=1e-9)
        assert row.auprc == pytest.approx(
            average_precision_score(attack[test], probability), abs=1e-9
        )


@pytest.mark.parametrize("balancing", ["none", "weights", "smote"])
def test_without_undersampling_all_training_rows_but_the_calibration_set_train(store, balancing):
    """The calibration set is a fifth of the normal training rows, or 2,000 if that is fewer."""
    split = paper_splits(store, repeats=1)[0]
    trainer = Trainer(Datasets(store, WEB, ["Benign"]), "decision_tree", 0, 10, 0.01, balancing)
    name, dataset = next(iter(trainer.datasets.items()))
    sample, seed = trainer.draw(name, split)
    n_normal = split.trains(dataset.normal_rows).sum()
    assert split.trains(sample.rows).all()
    assert sample.attack.sum() == split.trains(dataset.attack_rows).sum()
    assert (~sample.attack).sum() == n_normal - min(2000, n_normal // 5)

    tree = trainer.fit(sample, seed).estimator.tree_
    attack_share = sample.attack.mean() if balancing == "none" else 0.5
    assert tree.value[0, 0, 1] == pytest.approx(attack_share)


@pytest.mark.parametrize(("published", "depth"), [(True, 5), (False, None)])
def test_the_papers_parameters_can_be_turned_off(store, published, depth):
    datasets = Datasets(store, WEB, ["Benign"])
    trainer = Trainer(datasets, "decision_tree", 0, 50, 0.01, published=published)
    sample, seed = trainer.draw(next(iter(WEB)), paper_splits(store, repeats=1)[0])
    assert trainer.fit(sample, seed).estimator.max_depth == depth


@pytest.mark.parametrize("balancing", ["undersample", "weights"])
def test_the_manuals_tuned_classifier_records_its_choices(store, balancing):
    """A classifier that is not tuned has a null in that column."""
    manual = (ROOT / "docs/own-methods.md").read_text()
    module = {}
    exec(re.search(r"`my_classifiers.py`:\s+```python\n(.*?)```", manual, re.DOTALL)[1], module)
    datasets, splits = Datasets(store, WEB, ["Benign"]), paper_splits(store, repeats=1)
    run = partial(evaluate, datasets, splits, LISTS, [], fold=0, repeats=[0], seed=0, max_rows=99)
    tuned = run(Component("tuned", module["tuned_tree"]), balancing=balancing, methods=["paper"])
    assert {json.loads(text)["max_depth"] for text in tuned["chosen_params"]} <= {2, 4, 8}
    assert (tuned["n_train"] > 2 * 99).all() == (balancing == "weights")
    assert run("decision_tree")["chosen_params"].isna().all()


def test_the_larger_class_is_cut_down_and_both_are_capped(store):
    split = paper_splits(store, repeats=1)[0]
    # In this dataset, the attack is the larger class.
    dataset = Datasets(store, {"many": ["Benign"]}, ["SQL Injection"]).within()["many"]
    for max_rows, expected_size in ((5000, 80), (30, 30)):
        rng = seeded_generator(0)
        rows = undersample(
            dataset.attack_rows, dataset.normal_rows, rng, max_rows, allowed=split.trains
        )
        assert np.bincount(dataset.sample(rows).attack).tolist() == [expected_size, expected_size]


@pytest.mark.parametrize("classifier", LIBRARY_CLASSIFIERS)
def test_a_model_is_fitted_on_few_rows_but_not_on_constant_ones(classifier):
    attack = np.arange(8) < 4
    assert fit(classifier, attack[:, None] * 1.0, attack, 0).has_learned
    assert not fit(classifier, np.ones((8, 1)), attack, 0).has_learned


def test_scoring_in_several_jobs_or_passes_changes_nothing(store, monkeypatch):
    run = partial(
        evaluate,
        Datasets(store, WEB, ["Benign"]),
        paper_splits(store, repeats=2),
        LISTS,
        nested_lists=[],
        classifier="decision_tree",
        fold=0,
        repeats=[0, 1],
        seed=0,
        max_rows=99,
    )
    at_once = run()
    in_two_jobs = pd.concat([run(repeats=[0]), run(repeats=[1])], ignore_index=True)
    assert in_two_jobs.equals(at_once)
    monkeypatch.setattr(scoring, "TALLY_BYTES", 0)
    assert run().equals(at_once)
