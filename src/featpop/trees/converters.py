"""Convert each library's fitted trees into a `Forest` that gives the library's own scores.

`Learner.trees` selects one of the public functions here by its name.
"""

import json
import re
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from featpop.arrays import Mask
from featpop.trees.forest import Forest, Tree

_LIGHTGBM_ZERO = np.float32(1e-35)
"""LightGBM reads any value of at most this magnitude as 0."""


def scikit_learn(estimator: Any) -> Forest:
    """Convert a decision tree of scikit-learn, or a forest that averages such trees."""
    trees = []
    for tree in getattr(estimator, "estimators_", [estimator]):
        attack_shares = tree.tree_.value[:, 0, 1]
        trees.append(scikit_learn_tree(tree, attack_shares))
    return Forest.of(trees)


def scikit_learn_tree(estimator: Any, value: NDArray[np.float64]) -> Tree:
    """Convert one tree of scikit-learn. `value` gives each node's output, or row of outputs."""
    nodes = estimator.tree_
    return Tree(
        left=nodes.children_left,
        right=nodes.children_right,
        feature=nodes.feature,
        threshold=_round_down(nodes.threshold),
        value=value,
    )


def logitboost(estimator: Any) -> Forest:
    """Return the forest that a fitted `LogitBoost` already holds."""
    return estimator.engine_


def lightgbm(estimator: Any) -> Forest:
    """Convert a fitted LightGBM model."""
    # Parsing the model's text is ten times faster than `dump_model`.
    text = estimator.booster_.model_to_string().partition("end of trees")[0]
    leaf_counts = _lightgbm_field(text, "num_leaves", "int64")
    split_counts = leaf_counts - 1

    # The trees are laid end to end. Within each tree the splits come first, and then the leaves.
    run_lengths = np.column_stack([split_counts, leaf_counts]).ravel()
    is_split = np.repeat([True, False] * len(leaf_counts), run_lengths)

    def child_nodes(field: str) -> NDArray[np.int64]:
        # LightGBM numbers a tree's splits from 0 up, and its leaves from -1 down.
        child = _lightgbm_field(text, field, "int64")
        first_leaf = np.repeat(split_counts, split_counts)
        return _scatter(np.where(child >= 0, child, first_leaf + ~child), is_split)

    thresholds = _round_down(_scatter(_lightgbm_field(text, "threshold", "float64"), is_split))
    # LightGBM reads a value that equals this negative threshold as 0, so that value must go right.
    thresholds[thresholds == -_LIGHTGBM_ZERO] = np.nextafter(-_LIGHTGBM_ZERO, np.float32(-1))
    all_trees = Tree(
        left=child_nodes("left_child"),
        right=child_nodes("right_child"),
        feature=_scatter(_lightgbm_field(text, "split_feature", "int64"), is_split),
        threshold=thresholds,
        value=_scatter(_lightgbm_field(text, "leaf_value", "float64"), ~is_split),
    )
    return Forest.of([all_trees], split_counts + leaf_counts, logistic=True)


def _lightgbm_field(model_text: str, name: str, dtype: str) -> NDArray[Any]:
    """Return the numbers on all lines `name=...` of a LightGBM model, one tree after another."""
    lines = pa.array(re.findall(f"\n{name}=(.+)", model_text), pa.string())
    return pc.split_pattern(lines, " ").flatten().cast(dtype).to_numpy()


def _scatter(values: NDArray[Any], mask: Mask) -> NDArray[Any]:
    """Return an array that holds the values where the mask is true, and -1 elsewhere."""
    scattered = np.full(len(mask), -1, values.dtype)
    scattered[mask] = values
    return scattered


def xgboost(estimator: Any) -> Forest:
    """Convert a fitted XGBoost model."""
    model = json.loads(estimator.booster_.save_raw("json"))["learner"]
    trees = [_xgboost_tree(nodes) for nodes in model["gradient_booster"]["model"]["trees"]]
    prior = np.float32(model["learner_model_param"]["base_score"].strip("[]"))
    prior_log_odds = float(-np.log(1 / prior - 1))
    return Forest.of(trees, logistic=True, base=prior_log_odds, float32=True)


def _xgboost_tree(nodes: dict[str, Any]) -> Tree:
    """Convert one tree of XGBoost's JSON, whose "conditions" are thresholds and leaf values."""
    conditions = np.array(nodes["split_conditions"], np.float32)
    return Tree(
        left=nodes["left_children"],
        right=nodes["right_children"],
        feature=nodes["split_indices"],
        # XGBoost sends a value that equals the threshold right, whereas a `Forest` sends it left.
        threshold=np.nextafter(conditions, np.float32(-np.inf)),
        value=conditions,
    )


def catboost(estimator: Any) -> Forest:
    """Convert a fitted CatBoost model."""
    with NamedTemporaryFile() as file:
        estimator.save_model(file.name, format="json")
        model = json.load(file)
    _scale, (bias,) = model["scale_and_bias"]  # Training leaves the scale at 1.
    trees = [_catboost_tree(tree) for tree in model["oblivious_trees"]]
    return Forest.of(trees, logistic=True, base=bias)


def _catboost_tree(oblivious_tree: dict[str, Any]) -> Tree:
    """Expand one of CatBoost's oblivious trees into a complete binary tree, level by level.

    All nodes on one level of an oblivious tree share a split. CatBoost's last split decides the
    highest bit of the leaf's number, so that split becomes the root.
    """
    split_by_depth = (oblivious_tree["splits"] or [])[::-1]
    splits = []
    for depth, split in enumerate(split_by_depth):
        splits += [split] * 2**depth
    unused_at_leaves = [-1] * (len(splits) + 1)
    return Tree(
        left=[2 * node + 1 for node in range(len(splits))] + unused_at_leaves,
        right=[2 * node + 2 for node in range(len(splits))] + unused_at_leaves,
        feature=[split["float_feature_index"] for split in splits] + unused_at_leaves,
        threshold=np.array([split["border"] for split in splits] + unused_at_leaves, np.float32),
        value=[0.0] * len(splits) + oblivious_tree["leaf_values"],
    )


def _round_down(thresholds: ArrayLike) -> NDArray[np.float32]:
    """Round float64 thresholds down to float32, so that they split float32 values as before."""
    exact = np.asarray(thresholds, np.float64)
    nearest = exact.astype(np.float32)
    return np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest)
