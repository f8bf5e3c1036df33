"""Read each library's fitted trees into a `Forest` that gives the library's own scores."""

import json
import re
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from featpop.trees.forest import Forest, Tree

_LIGHTGBM_ZERO = np.float32(1e-35)
"""LightGBM reads any value up to this size as 0, its own threshold below zero too."""


def scikit_learn(estimator: Any) -> Forest:
    trees = getattr(estimator, "estimators_", [estimator])
    return Forest.of([scikit_learn_tree(tree, tree.tree_.value[:, 0, 1]) for tree in trees])


def scikit_learn_tree(estimator: Any, value: NDArray[np.float64]) -> Tree:
    """`value` has a number, or a row of them, for each node."""
    nodes = estimator.tree_
    return Tree(
        nodes.children_left,
        nodes.children_right,
        nodes.feature,
        _round_down(nodes.threshold),
        value,
    )


def logitboost(estimator: Any) -> Forest:
    return estimator.engine_


def lightgbm(estimator: Any) -> Forest:
    # The text form is read ten times faster than `dump_model`.
    text = estimator.booster_.model_to_string().partition("end of trees")[0]

    def field(name: str, kind: str) -> NDArray[Any]:
        """Its numbers in all trees."""
        lines = pa.array(re.findall(f"\n{name}=(.+)", text), pa.string())
        return pc.split_pattern(lines, " ").flatten().cast(kind).to_numpy()

    # A tree's nodes are its splits, and then its leaves.
    leaves = field("num_leaves", "int64")
    splits = leaves - 1
    is_split = np.repeat([True, False] * len(leaves), np.column_stack([splits, leaves]).ravel())

    def nodes(values: NDArray[Any], at: NDArray[np.bool_] = is_split) -> NDArray[Any]:
        found = np.full(len(at), -1, values.dtype)
        found[at] = values
        return found

    # LightGBM numbers splits from 0 up, and leaves from -1 down.
    left, right = (
        nodes(np.where(child >= 0, child, np.repeat(splits, splits) + ~child))
        for child in (field("left_child", "int64"), field("right_child", "int64"))
    )
    thresholds = _round_down(nodes(field("threshold", "float64")))
    thresholds[thresholds == -_LIGHTGBM_ZERO] = np.nextafter(-_LIGHTGBM_ZERO, np.float32(-1))
    features, values = field("split_feature", "int64"), field("leaf_value", "float64")
    joined = Tree(left, right, nodes(features), thresholds, nodes(values, ~is_split))
    return Forest.of([joined], splits + leaves, logistic=True)


def xgboost(estimator: Any) -> Forest:
    learner = json.loads(estimator.booster_.save_raw("json"))["learner"]
    trees = []
    for nodes in learner["gradient_booster"]["model"]["trees"]:
        # A leaf's "condition" is its value. At a split, XGBoost sends an equal value right.
        conditions = np.array(nodes["split_conditions"], np.float32)
        thresholds = np.nextafter(conditions, np.float32(-np.inf))
        left, right = nodes["left_children"], nodes["right_children"]
        trees.append(Tree(left, right, nodes["split_indices"], thresholds, conditions))
    prior = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
    return Forest.of(trees, logistic=True, base=float(-np.log(1 / prior - 1)), float32=True)


def catboost(estimator: Any) -> Forest:
    with NamedTemporaryFile() as file:
        estimator.save_model(file.name, format="json")
        model = json.load(file)
    _, (bias,) = model["scale_and_bias"]  # training leaves the scale at 1
    return Forest.of(list(map(_catboost_tree, model["oblivious_trees"])), logistic=True, base=bias)


def _catboost_tree(oblivious: dict[str, Any]) -> Tree:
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


def _round_down(thresholds: ArrayLike) -> NDArray[np.float32]:
    """The float32 thresholds that split float32 values just as these float64 ones do."""
    exact = np.asarray(thresholds, np.float64)
    near = exact.astype(np.float32)
    return np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
