"""Train a detector for one network, from its normal rows and from attacks seen elsewhere.

The command `featpop adapt` and the study `transfer` both train their detectors here.
"""

import math
from dataclasses import dataclass

import numpy as np

from featpop.arrays import FeatureValues, Mask, Scores, Times
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.groups import GroupHashes
from featpop.data.splitting.holdout import calibration_units
from featpop.data.splitting.samples import fill_missing, medians
from featpop.detection.adaptation.subspaces import Grid, Grower
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.evaluation.thresholds import Threshold
from featpop.trees.forest import Forest, Tree

NOVELTY_TREES = 300
LABELLED_TREES = 100
NOVELTY_SHARE = 0.15
"""The novelty trees' share of the score when labelled rows exist, to catch unlabelled attacks."""
SUSPECT_SHARE = 0.03
"""The share of the normal rows, those with the highest scores, that may be hidden attacks."""
TREES_WITHOUT_SUSPECTS = 100
"""The number of further novelty trees that are grown without those suspect rows."""
CALIBRATION_ONE_IN = 3
"""One in this many normal rows goes to the calibration set."""


@dataclass(frozen=True, eq=False)
class Traffic:
    """A network's normal rows, with the group and the time of each."""

    values: FeatureValues
    groups: GroupHashes
    times: Times


def rows_needed(false_alarms: float) -> int:
    """Return the fewest normal rows with which an adapted detector can keep to a false-alarm rate.

    >>> rows_needed(0.01)
    297
    """
    # The small subtrahend keeps a rounding error from taking a whole number up by one.
    return CALIBRATION_ONE_IN * math.ceil(1 / false_alarms - 1 - 1e-9)


def adapted(
    read_settings: ReadSettings,
    preparation: Preparation,
    normal: Traffic,
    known_attacks: FeatureValues,
    labelled_attacks: FeatureValues,
    false_alarms: float,
    rng: np.random.Generator,
) -> Detector:
    """Train a detector for a network, and set its threshold on some of the network's normal rows.

    `known_attacks` holds attack rows from other networks, and `labelled_attacks` holds local ones.
    One of the two may be empty.
    """
    is_calibration, basis = calibration_rows(normal, false_alarms, rng)
    training_normal = normal.values[~is_calibration]
    fill = medians(training_normal).astype(np.float32)
    training_normal = fill_missing(training_normal, fill)
    known_attacks = fill_missing(known_attacks, fill)
    labelled_attacks = fill_missing(labelled_attacks, fill)
    forest = _grow_forest(training_normal, known_attacks, labelled_attacks, preparation.text, rng)

    scores = forest(fill_missing(normal.values[is_calibration], fill))
    threshold = Threshold.at(false_alarms, scores, f"normal rows {basis}kept out of training")

    # For measuring drift, each of the three sets of rows counts as one label.
    row_sets = [training_normal, known_attacks, labelled_attacks]
    labels = np.repeat(range(len(row_sets)), [len(rows) for rows in row_sets])
    return Detector(
        read_settings=read_settings,
        preparation=preparation,
        fill=fill,
        engine=forest,
        threshold=threshold,
        reference=Reference.of(np.vstack(row_sets), labels, training_normal),
        averages_unseen=False,
    )


def suspicion_scores(
    normal: FeatureValues, known_attacks: FeatureValues, text: Mask, rng: np.random.Generator
) -> Scores:
    """Return an outlier score for each normal row, which is high if few others share its leaves.

    `text` says which features are categories.
    """
    fill = medians(normal)
    normal = fill_missing(normal, fill)
    known_attacks = fill_missing(known_attacks, fill)
    grid = Grid.of(np.vstack([normal, known_attacks]), text)
    trees = list(Grower(grid, normal, rng).novelty_trees(known_attacks, NOVELTY_TREES))
    return Forest.of(trees)(normal)


def calibration_rows(
    normal: Traffic, false_alarms: float, rng: np.random.Generator
) -> tuple[Mask, str]:
    """Choose the calibration set: whole groups or periods if possible, and else random rows.

    Return a mask of its rows, and a phrase for the threshold's basis. The phrase is "of groups " or
    "of periods ", and empty for random rows.
    """
    min_rows = rows_needed(false_alarms) / CALIBRATION_ONE_IN
    random_rows = rng.permutation(len(normal.values)) % CALIBRATION_ONE_IN == 0
    return calibration_units(normal.groups, normal.times, min_rows, rng) or (random_rows, "")


def _grow_forest(
    normal: FeatureValues,
    known_attacks: FeatureValues,
    labelled_attacks: FeatureValues,
    text: Mask,
    rng: np.random.Generator,
) -> Forest:
    """Return one forest of novelty trees for known attacks and labelled trees for local ones."""
    grid = Grid.of(np.vstack([normal, known_attacks, labelled_attacks]), text)
    grower = Grower(grid, normal, rng)

    novelty_trees: list[Tree] = []
    if len(known_attacks):
        novelty_trees += grower.novelty_trees(known_attacks, NOVELTY_TREES)
        scores = Forest.of(novelty_trees)(normal)
        is_trusted = scores <= np.quantile(scores, 1 - SUSPECT_SHARE)
        trusted_grower = Grower(grid, normal[is_trusted], rng)
        novelty_trees += trusted_grower.novelty_trees(known_attacks, TREES_WITHOUT_SUSPECTS)

    labelled_trees: list[Tree] = []
    if len(labelled_attacks):
        labelled_trees += grower.labelled_trees(labelled_attacks, LABELLED_TREES)

    if novelty_trees and labelled_trees:
        novelty_share = NOVELTY_SHARE
    else:
        novelty_share = 1.0 if novelty_trees else 0.0
    forest_size = len(novelty_trees) + len(labelled_trees)
    return Forest.of(
        _weighted(novelty_trees, novelty_share, forest_size)
        + _weighted(labelled_trees, 1 - novelty_share, forest_size)
    )


def _weighted(trees: list[Tree], share: float, forest_size: int) -> list[Tree]:
    """Scale the trees' values, so that they make up this share of the mean over a whole forest."""
    return [tree._replace(value=tree.value * share * forest_size / len(trees)) for tree in trees]
