"""Nothing from a test fold, or from a test file, reaches selection or training."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame_of, sample_of, store_of

from featpop.data.splitting.splits import NO_SUBSET, Splits, each_fold
from featpop.data.store.datasets import Datasets
from featpop.data.store.protocols import protocol_splits
from featpop.selection import ListName
from featpop.selection.chance.screen import screen
from featpop.selection.pools import Pool
from featpop.selection.ranking import rank
from featpop.selection.shortlist import shortlist
from featpop.studies.popularity.evaluation import evaluate


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Noise, each row five times; ten attack rows also occur as normal ones."""
    folder = tmp_path_factory.mktemp("repeated")
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 5)), columns=list("abcde"))
    rows["Label"] = np.where(rows.index < 300, "attack", "Benign")
    pd.concat([rows] * 5 + [rows[:10].assign(Label="Benign")]).to_csv(folder / "a.csv", index=False)
    rows.to_csv(folder / "test.csv", index=False)
    return store_of(folder, [folder / "a.csv"], [folder / "test.csv"])


@pytest.fixture
def datasets(store):
    return Datasets(store, {"x": ["attack"]}, ["Benign"])


def test_identical_rows_share_a_fold_and_test_files_have_none(store, datasets):
    folds = protocol_splits(datasets, "nested", folds=5, repeats=1, seed=0)[0].subsets
    assert (folds[-1200:] == NO_SUBSET).all()
    rows = frame_of(store).assign(fold=folds)[:-1200]
    assert rows.groupby("a")["fold"].nunique().max() == 1
    assert rows.query("label == 'attack'")["fold"].value_counts().tolist() == [300] * 5


def test_repeated_noise_fools_only_the_papers_protocol(datasets):
    scores = evaluate(
        datasets,
        Splits(s for p in ("paper", "nested") for s in protocol_splits(datasets, p, 5, 3, seed=0)),
        pd.DataFrame(columns=["scope", "method", "fst_a", "ds_a", "feature"]),
        **{"nested_lists": [ListName("shortlist")], "classifier": "lightgbm"},
        **{"fold": 0, "repeats": range(3), "seed": 0, "max_rows": 5000},
    )
    auc = scores.groupby(["protocol", "method"])["auc"].mean()
    assert auc["paper", "all"] > 0.8
    assert auc["nested", "all"] == pytest.approx(0.5, abs=0.06)
    empty = scores.query("method == 'shortlist'")[["auc", "n_features", "fitted"]]
    assert empty.values.tolist() == [[0.5, 0, False]] * 3


def test_changing_a_test_fold_changes_nothing_that_is_selected_for_it():
    rng = np.random.default_rng(0)
    attack, folds = rng.random(600) < 0.3, rng.integers(0, 3, (1, 600))
    values = rng.normal(size=(600, 6)) + np.outer(attack, [1, 1, 1, 0, 0, 0])
    values[rng.random(values.shape) < 0.05] = np.nan
    tampered = np.where(folds.T == 1, 99 * attack[:, None], values)

    def selection(values, fold):
        pool = Pool("x", sample_of(values, attack), 0, 5000)
        splits = each_fold(folds[0].astype(np.int8), range(3), repeat=0).where(fold=fold)
        screened = screen(pool, splits=splits)
        ranked = pd.concat(rank(pool, "info_gain", p, splits=splits) for p in (None, screened))
        listed = shortlist([pool], screened, ds_a=1, size=2, splits=splits)
        found = [table[table["scope"] == f"fold 0 {fold}"] for table in (screened, ranked, listed)]
        assert all(map(len, found))
        return pd.concat(found, ignore_index=True)

    assert selection(values, 1).equals(selection(tampered, 1))
    assert not selection(values, 2).equals(selection(tampered, 2))
