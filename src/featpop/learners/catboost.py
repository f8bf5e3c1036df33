"""CatBoost."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from catboost import CatBoostClassifier

from featpop.learners.trees import Ensemble, Tree

LIBRARY_DEFAULTS = {"iterations": 1000, "max_depth": 6}


def build(seed: int, threads: int, rows: int) -> CatBoostClassifier:
    return CatBoostClassifier(
        iterations=4,
        max_depth=5,
        random_seed=seed,
        thread_count=threads,
        logging_level="Silent",
        allow_writing_files=False,
    )


def ensemble(estimator: CatBoostClassifier) -> Ensemble:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        estimator.save_model(str(path), format="json")
        model = json.loads(path.read_bytes())
    _, (bias,) = model["scale_and_bias"]  # training leaves the scale at 1
    return Ensemble([_tree(tree) for tree in model["oblivious_trees"]], logistic=True, base=bias)


def _tree(oblivious: dict[str, Any]) -> Tree:
    """Each level has one split, and the last split is the highest bit of the leaf's number."""
    levels = (oblivious["splits"] or [])[::-1]
    splits = [split for depth, split in enumerate(levels) for _ in range(2**depth)]
    padding = [-1] * (len(splits) + 1)
    return Tree(
        [2 * at + 1 for at in range(len(splits))] + padding,
        [2 * at + 2 for at in range(len(splits))] + padding,
        [split["float_feature_index"] for split in splits] + padding,
        np.array([split["border"] for split in splits] + padding, np.float32),
        [0.0] * len(splits) + oblivious["leaf_values"],
    )
