"""LightGBM."""

import numpy as np
from lightgbm import LGBMClassifier

from featpop.learners.trees import SMALL, Ensemble, Tree, leaf_scale, round_down

_ZERO = np.float32(1e-35)
"""LightGBM reads any value up to this size as 0, its own threshold below zero too."""


def build(seed: int, threads: int, rows: int) -> LGBMClassifier:
    return LGBMClassifier(
        min_child_samples=max(1, round(20 * leaf_scale(rows))),
        min_data_in_bin=1 if rows < SMALL else 3,
        random_state=seed,
        n_jobs=threads,
        verbose=-1,
        # Else LightGBM times two ways of summing and takes the faster, so results may vary.
        force_col_wise=True,
        deterministic=True,
    )


def ensemble(estimator: LGBMClassifier) -> Ensemble:
    # The text form is read ten times faster than `dump_model`.
    text = estimator.booster_.model_to_string().partition("end of trees")[0]
    return Ensemble([_tree(block) for block in text.split("\nTree=")[1:]], logistic=True)


def _tree(block: str) -> Tree:
    fields = dict(line.split("=") for line in block.splitlines() if "=" in line)
    leaves = [float(value) for value in fields["leaf_value"].split()]
    splits, padding = len(leaves) - 1, [-1] * len(leaves)

    def children(side: str) -> list[int]:
        """LightGBM numbers splits from 0 up, and leaves from -1 down."""
        return [at if at >= 0 else splits + ~at for at in map(int, fields[side].split())] + padding

    thresholds = round_down([float(value) for value in fields["threshold"].split()] + padding)
    thresholds[thresholds == -_ZERO] = np.nextafter(-_ZERO, np.float32(-1))
    return Tree(
        children("left_child"),
        children("right_child"),
        [int(feature) for feature in fields["split_feature"].split()] + padding,
        thresholds,
        [0.0] * splits + leaves,
    )
