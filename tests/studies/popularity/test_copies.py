"""Copies of training rows are counted, and do not pass for generalisation."""

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, store_of
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from featpop.data.store.datasets import Datasets
from featpop.data.store.protocols import protocol_splits
from featpop.evaluation import scoring
from featpop.evaluation.copies import copy_metrics
from featpop.evaluation.crossval import Candidate, cross_validate
from featpop.report.copies import copy_cautions
from featpop.studies.popularity.evaluation import evaluate

FILE = CASES / "identical_rows_random_labels.csv"
FEATURES = list("abcd")


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    options = {"label": "label", "time": ["time"], "groups": ["src_ip", "dst_ip"]}
    options["drop"] = ["time", "src_ip", "dst_ip"]
    store = store_of(tmp_path_factory.mktemp("copies"), [FILE], format="table", **options)
    assert store.features == FEATURES
    return Datasets(store, {"attack": ["attack"]}, ["normal"])


def test_counts_and_metrics_agree_with_a_plain_loop(datasets, monkeypatch):
    monkeypatch.setattr(scoring, "GATHERED_BYTES", 5000)  # The store is read in many slices.
    table = pd.read_csv(FILE)
    values, attack = table[FEATURES].to_numpy(), (table["label"] == "attack").to_numpy()
    expected = []

    def fit(sample, seed):
        tree = DecisionTreeClassifier(random_state=seed).fit(sample.values, sample.attack)
        return lambda rows: tree.predict_proba(rows)[:, 1]

    def training(name, split):
        # Training on every fifth row leaves both copies and other rows to test on.
        rows = np.flatnonzero(split.trains(np.arange(len(table))))[::5]
        sample = datasets.within()[name].sample(rows)
        seen = set(map(tuple, values[rows]))
        is_copy = np.array([tuple(row) in seen for row in values])
        is_tested = split.tests(slice(None))
        copies, others = is_tested & is_copy, is_tested & ~is_copy
        scores = fit(sample, 0)(values[others])
        expected.append(
            {
                "n_copies": copies.sum(),
                "n_attack_copies": attack[copies].sum(),
                "auc_without_copies": roc_auc_score(attack[others], scores),
                "recall_without_copies": np.mean(scores[attack[others]] > 0.5),
            }
        )
        return sample, 0

    scores = cross_validate(
        datasets.within(),
        protocol_splits(datasets, "nested", 2, 1, seed=0),
        [Candidate({}, fit)],
        training,
        lambda trial: copy_metrics(trial.counts.tally),
        find_copies=True,
    )
    assert set(scores["split"]) == {"rows", "groups", "time"}
    assert scores["n_copies"].max() > 0
    pd.testing.assert_frame_equal(scores[list(expected[0])], pd.DataFrame(expected))


def test_remembered_random_labels_get_a_caution(datasets):
    scores = evaluate(
        datasets,
        protocol_splits(datasets, "nested", 5, 1, seed=0),
        pd.DataFrame(columns=["scope", "method", "fst_a", "ds_a", "feature"]),
        nested_lists=[],
        classifier="lightgbm",
        fold=0,
        repeats=[0],
        seed=0,
        max_rows=5000,
    )
    by_split = {kind: rows.set_index("dataset") for kind, rows in scores.groupby("split")}
    assert by_split["rows"]["n_copies"].item() == 0
    for kind in ("groups", "time"):
        assert by_split[kind]["auc"].item() > 0.9
        assert (by_split[kind]["n_copies"] / by_split[kind]["n_test"]).item() > 0.9
    cautions = copy_cautions("all features", by_split)
    assert [caution.split(",")[0] for caution in cautions] == ["On groups", "On time"]
