"""XGBoost."""

import json

import numpy as np
from xgboost import XGBClassifier

from featpop.learners.trees import Ensemble, Tree, leaf_scale

LIBRARY_DEFAULTS = {"n_estimators": 100, "max_depth": 6}


def build(seed: int, threads: int, rows: int) -> XGBClassifier:
    return XGBClassifier(
        n_estimators=4,
        max_depth=5,
        objective="binary:logistic",
        min_child_weight=leaf_scale(rows),
        random_state=seed,
        n_jobs=threads,
    )


def ensemble(estimator: XGBClassifier) -> Ensemble:
    learner = json.loads(estimator.get_booster().save_raw("json"))["learner"]
    trees = []
    for nodes in learner["gradient_booster"]["model"]["trees"]:
        # A leaf's "condition" is its value. At a split, XGBoost sends an equal value right.
        conditions = np.array(nodes["split_conditions"], np.float32)
        trees.append(
            Tree(
                nodes["left_children"],
                nodes["right_children"],
                nodes["split_indices"],
                np.nextafter(conditions, np.float32(-np.inf)),
                conditions.tolist(),
            )
        )
    prior = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
    return Ensemble(trees, logistic=True, base=float(-np.log(1 / prior - 1)), float32=True)
