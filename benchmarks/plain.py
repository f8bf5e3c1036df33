"""The paper's study as one plain script with stock libraries, which is featpop's speed baseline.

It is meant to be fair. It uses float32 arrays, one thread and only the needed columns. It computes
information gain by counting, and not with the far slower `info-gain` package, and it fits equal
lists only once.
"""

import argparse
import json
import resource
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy.stats import entropy
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import chi2
from sklearn.metrics import average_precision_score, mutual_info_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from featpop.io.formats import load_format

FILE_FORMAT = load_format("cic-ids2018")
N_FOLDS = 50
"""The folds of the paper's ten repeats of five-fold cross-validation."""
TOP_N = 20
RNG = np.random.default_rng(0)

FeatureList = tuple[int, ...]
"""The positions of some features among the columns of `X`."""


class Dataset(NamedTuple):
    """One attack, set against the normal rows."""

    rows: np.ndarray
    """The indices of the attack's rows and of the normal rows."""
    y: np.ndarray
    """Whether each row of the whole data set belongs to the attack."""


def new_classifiers() -> dict[str, Any]:
    """Return the paper's five classifiers, untrained."""
    return {
        "decision_tree": DecisionTreeClassifier(max_depth=5, random_state=0),
        "random_forest": RandomForestClassifier(5, max_depth=6, random_state=0),
        "catboost": CatBoostClassifier(
            4, depth=5, thread_count=1, verbose=0, allow_writing_files=False
        ),
        "lightgbm": LGBMClassifier(n_jobs=1, verbose=-1),
        "xgboost": XGBClassifier(n_estimators=4, max_depth=5, n_jobs=1),
    }


def read_flows(folder: Path) -> pd.DataFrame:
    """Read the features and labels of all files, without the rows that have impossible values."""
    # The duration is no feature, but it is read because a negative one rules a row out.
    unused = {*FILE_FORMAT.drop, *FILE_FORMAT.addresses, *FILE_FORMAT.time} - {"Flow_Duration"}
    days = []
    for path in sorted(folder.glob("*.csv")):
        header = pd.read_csv(path, nrows=0).columns
        columns = [name for name in header if FILE_FORMAT.rename(name) not in unused]
        dtypes = {name: "category" if name == "Label" else "float32" for name in columns}
        # With the column names as missing values, a repeated header reads as an empty row.
        day = pd.read_csv(path, usecols=columns, dtype=dtypes, na_values=columns)
        day = day.rename(columns=FILE_FORMAT.rename)
        is_valid = np.isfinite(day.drop(columns="Label")).all(axis=1)
        is_valid &= (day[list(FILE_FORMAT.not_negative)] >= 0).all(axis=1)
        days.append(day[is_valid].drop(columns="Flow_Duration"))
    return pd.concat(days, ignore_index=True)


def undersample(rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return all attack rows among these row indices, and as many random normal rows."""
    attack_rows = rows[y[rows]]
    normal_rows = RNG.choice(rows[~y[rows]], len(attack_rows), replace=False)
    return np.concatenate([attack_rows, normal_rows])


def count_votes(X: np.ndarray, y: np.ndarray) -> Counter[int]:
    """Count, for each column, how many of the seven rankers have it in their top 20."""
    value_codes = [np.unique(column, return_inverse=True)[1] for column in X.T]
    information_gain = np.array([mutual_info_score(y, codes) for codes in value_codes])
    gain_ratio = information_gain / [entropy(np.bincount(codes)) or np.inf for codes in value_codes]
    ranker_scores = [chi2(X, y)[0], information_gain, gain_ratio]
    for name, classifier in new_classifiers().items():
        if name != "decision_tree":
            ranker_scores.append(classifier.fit(X, y).feature_importances_)
    votes: Counter[int] = Counter()
    for scores in ranker_scores:
        top_columns = np.argsort(-scores.astype(float))[:TOP_N]
        votes.update(column for column in top_columns if scores[column] > 0)
    return votes


def popularity_lists(X: np.ndarray, datasets: Iterable[Dataset]) -> set[FeatureList]:
    """Return the distinct popularity lists for the paper's values of `fst_a` and `ds_a`."""
    votes_by_dataset = []
    for rows, y in datasets:
        sample = undersample(rows, y)
        votes_by_dataset.append(count_votes(X[sample], y[sample]))
    columns = range(X.shape[1])
    lists = set()
    for fst_a in (4, 5, 6, 7):
        n_agreeing = [
            sum(votes[column] >= fst_a for votes in votes_by_dataset) for column in columns
        ]
        for ds_a in (2, 3):
            lists.add(tuple(column for column in columns if n_agreeing[column] >= ds_a))
    return lists


def read_lists(path: Path, features: list[str]) -> set[FeatureList]:
    """Return the distinct lists of the method `paper` in a `popularity.parquet` of featpop's."""
    lists = pd.read_parquet(path).query("method == 'paper'").groupby(["fst_a", "ds_a"])["feature"]
    return {tuple(sorted(map(features.index, names))) for _, names in lists}


def evaluate(
    X: np.ndarray, datasets: Mapping[str, Dataset], lists: Iterable[FeatureList], n_folds: int
) -> pd.DataFrame:
    """Return the AUC and AUPRC of each classifier and list, on the first folds of each dataset.

    List 0 stands for all features. A list of fewer than two features is skipped.
    """
    column_choices: list[Any] = [slice(None)]
    column_choices += [list(columns) for columns in lists if len(columns) > 1]
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=10, random_state=0)
    results = []
    for dataset, (rows, y) in datasets.items():
        for train, test in islice(splitter.split(rows, y[rows]), n_folds):
            training_rows = undersample(rows[train], y)
            test_rows = rows[test]
            X_test, y_test = X[test_rows], y[test_rows]
            for list_number, columns in enumerate(column_choices):
                X_test_listed = np.ascontiguousarray(X_test[:, columns])
                for name, classifier in new_classifiers().items():
                    classifier.fit(X[training_rows][:, columns], y[training_rows])
                    one_thread = {"thread_count": 1} if name == "catboost" else {}
                    scores = classifier.predict_proba(X_test_listed, **one_thread)[:, 1]
                    auc = roc_auc_score(y_test, scores)
                    auprc = average_precision_score(y_test, scores)
                    results.append((dataset, name, list_number, auc, auprc))
    return pd.DataFrame(results, columns=["dataset", "classifier", "list", "auc", "auprc"])


def main() -> None:
    """Print the mean AUCs, and then a line of JSON with each step's CPU seconds and the peak MB."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--folds", type=int, default=N_FOLDS, help="time this many of 50, and scale"
    )
    parser.add_argument(
        "--lists", type=Path, help="evaluate this popularity.parquet, for equal work"
    )
    options = parser.parse_args()

    flows = read_flows(options.folder)
    labels = flows.pop("Label")
    features = list(flows.columns)
    X = np.ascontiguousarray(flows.to_numpy())
    del flows
    seconds = {"read": time.process_time()}

    datasets = {
        name: Dataset(
            rows=np.flatnonzero(labels.isin(["Benign", *attack_labels])),
            y=labels.isin(attack_labels).to_numpy(),
        )
        for name, attack_labels in FILE_FORMAT.datasets.items()
    }
    # The selection runs even if `--lists` replaces its result, because its time counts.
    lists = popularity_lists(X, datasets.values())
    if options.lists:
        lists = read_lists(options.lists, features)
    seconds["select"] = time.process_time() - seconds["read"]

    results = evaluate(X, datasets, lists, options.folds)
    print(results.pivot_table("auc", ["classifier", "list"], "dataset").round(3))
    seconds["evaluate"] = (time.process_time() - sum(seconds.values())) * N_FOLDS / options.folds
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(json.dumps(seconds | {"total": sum(seconds.values()), "peak_mb": peak_mb}))


if __name__ == "__main__":
    main()
