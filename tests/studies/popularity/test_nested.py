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
    """Return a store of noise with each row five times. Ten attack rows are also normal rows."""
    folder = tmp_path_factory.mktemp("repeated")
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 5)), columns=list("abcde"))
    rows["Label"] = np.where(rows.index < 300, "attack", "Benign")
    repeated_rows = pd.concat([rows] * 5)
    conflicting_rows = rows[:10].assign(Label="Benign")
    pd.concat([repeated_rows, conflicting_rows]).to_csv(folder / "a.csv", index=False)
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
    splits = Splits()
    for protocol in ("paper", "nested"):
        splits += protocol_splits(datasets, protocol, folds=5, repeats=3, seed=0)
    no_lists = pd.DataFrame(columns=["scope", "method", "fst_a", "ds_a", "feature"])
    scores = evaluate(
        datasets,
        splits,
        no_lists,
        nested_lists=[ListName("shortlist")],
        classifier="lightgbm",
        fold=0,
        repeats=range(3),
        seed=0,
        max_rows=5000,
    )
    auc = scores.groupby(["protocol", "method"])["auc"].mean()
    assert auc["paper", "all"] > 0.8
    assert auc["nested", "all"] == pytest.approx(0.5, abs=0.06)
    empty = scores.query("method == 'shortlist'")[["auc", "n_features", "fitted"]]
    assert empty.values.tolist() == [[0.5, 0, False]] * 3


def test_changing_a_test_fold_changes_nothing_that_is_selected_for_it():
    rng = np.random.default_rng(0)
    attack = rng.random(600) < 0.3
    folds = rng.integers(0, 3, 600)
    values = rng.normal(size=(600, 6)) + np.outer(attack, [1, 1, 1, 0, 0, 0])
    values[rng.random(values.shape) < 0.05] = np.nan
    # In the rows of fold 1, every feature gives the label away.
    tampered = np.where(folds[:, None] == 1, 99 * attack[:, None], values)

    def selection(values, fold):
        """Return the screen, both rankings and the shortlist of this fold as one table."""
        pool = Pool("x", sample_of(values, attack), 0, 5000)
        splits = each_fold(folds.astype(np.int8), range(3), repeat=0).where(fold=fold)
        screened = screen(pool, splits=splits)
        ranked = pd.concat(
            [
                rank(pool, "info_gain", None, splits=splits),
                rank(pool, "info_gain", screened, splits=splits),
            ]
        )
        listed = shortlist([pool], screened, ds_a=1, size=2, splits=splits)
        tables = [table[table["scope"] == f"fold 0 {fold}"] for table in (screened, ranked, listed)]
        assert not any(table.empty for table in tables)
        return pd.concat(tables, ignore_index=True)

    assert selection(values, 1).equals(selection(tampered, 1))
    assert not selection(values, 2).equals(selection(tampered, 2))
