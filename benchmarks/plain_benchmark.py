"""The study `benchmark` as one plain scikit-learn script, which is that study's speed baseline.

    python benchmarks/plain_benchmark.py FILE...

Each file holds one network, with numbers only. Its column `label` is 0 for a normal row and else
the attack's number, and `fold` is the fold that tests the row. `speed.py` writes these files from a
run of featpop, so that both sides have the same rows and folds.

It is meant to be fair. It selects once in each fold, trains on samples of the same sizes as
featpop, and uses one thread. It does not clean data, set thresholds on calibration rows, count
copies of training rows, run statistical tests or draw figures, all of which featpop does too.
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.feature_selection import RFE, f_classif, mutual_info_classif
from sklearn.linear_model import lasso_path
from sklearn.metrics import auc, f1_score, matthews_corrcoef, roc_curve
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import scale

SELECTORS = ["anova_f", "mutual_info", "lasso", "rfe"]
SIZES = [2, 4, 8]
MAX_ROWS = 2000
"""The most training rows of each class, as in `config/benchmark.yaml`."""
MAX_MULTICLASS_ROWS = 4 * MAX_ROWS
"""The most rows of each class on which the model for all classes is trained or tested."""
RNG = np.random.default_rng(0)


def new_classifier() -> LGBMClassifier:
    """Return LightGBM with its default parameters, on one thread."""
    return LGBMClassifier(importance_type="gain", n_jobs=1, force_row_wise=True, verbose=-1)


def at_most(rows: np.ndarray, n_rows: int) -> np.ndarray:
    """Return up to `n_rows` of these row indices, drawn at random."""
    return RNG.permutation(rows)[:n_rows]


def undersample(labels: np.ndarray, rows: np.ndarray, attack: int, max_rows: int) -> np.ndarray:
    """Return equally many of an attack's rows and of the normal rows, from among `rows`."""
    rows_by_class = [rows[labels[rows] == label] for label in (attack, 0)]
    n_rows = min(max_rows, *map(len, rows_by_class))
    return np.concatenate([at_most(class_rows, n_rows) for class_rows in rows_by_class])


def select(selector: str, X: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Return the columns that a selector chooses, for each of the `SIZES`."""
    if selector == "rfe":
        return [
            RFE(new_classifier(), n_features_to_select=size, step=0.1).fit(X, y).get_support(True)
            for size in SIZES
        ]
    if selector == "anova_f":
        scores = np.nan_to_num(f_classif(X, y)[0])
    elif selector == "mutual_info":
        scores = mutual_info_classif(X, y, random_state=0)
    else:
        scores = (lasso_path(scale(X), y - y.mean())[1] != 0).sum(axis=1)
    return [np.argsort(-scores)[:size] for size in SIZES]


def binary_metrics(y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Return the metrics by which the study ranks the selectors."""
    false_alarms, recall, _ = roc_curve(y, scores)
    return {
        "auc": auc(false_alarms, recall),
        "recall_1pct": np.interp(0.01, false_alarms, recall),
        "f1": f1_score(y, scores > 0.5),
        "mcc": matthews_corrcoef(y, scores > 0.5),
    }


def evaluate_network(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield the metrics of each selector and size, for each attack and for all classes at once."""
    labels, folds = table.pop("label").to_numpy(), table.pop("fold").to_numpy()
    X = table.fillna(table.median()).to_numpy(np.float32)
    classes = np.unique(labels)
    attacks = classes[1:]
    multiclass_rows = np.concatenate(
        [at_most(np.flatnonzero(labels == label), MAX_MULTICLASS_ROWS) for label in classes]
    )
    for fold in np.unique(folds):
        train = np.flatnonzero(folds != fold)
        pooled = np.concatenate(
            [undersample(labels, train, attack, MAX_ROWS // len(attacks)) for attack in attacks]
        )
        lists = [("all", np.arange(X.shape[1]))]
        for selector in SELECTORS:
            lists += [
                (selector, chosen) for chosen in select(selector, X[pooled], labels[pooled] > 0)
            ]

        for attack in attacks:
            rows = undersample(labels, train, attack, MAX_ROWS)
            test = np.flatnonzero((folds == fold) & np.isin(labels, [0, attack]))
            X_train, X_test = X[rows], X[test]
            for selector, columns in lists:
                model = new_classifier().fit(X_train[:, columns], labels[rows] > 0)
                scores = np.asarray(model.predict_proba(X_test[:, columns]))[:, 1]
                metrics = binary_metrics(labels[test] > 0, scores)
                yield {"selector": selector, "size": len(columns), **metrics}

        candidates = multiclass_rows[folds[multiclass_rows] != fold]
        rows_per_class = 2 * MAX_ROWS // len(classes)
        rows = np.concatenate(
            [at_most(candidates[labels[candidates] == label], rows_per_class) for label in classes]
        )
        test = multiclass_rows[folds[multiclass_rows] == fold]
        for selector, columns in lists:
            model = OneVsRestClassifier(new_classifier()).fit(X[rows][:, columns], labels[rows])
            macro_f1 = f1_score(labels[test], model.predict(X[test][:, columns]), average="macro")
            yield {"selector": selector, "size": len(columns), "macro_f1": macro_f1}


def main() -> None:
    """Print each network's mean metrics by selector and size."""
    warnings.simplefilter("ignore")
    for file in sys.argv[1:]:
        results = pd.DataFrame(evaluate_network(pd.read_csv(file)))
        print(file, results.groupby(["selector", "size"]).mean().round(3), sep="\n")


if __name__ == "__main__":
    main()
