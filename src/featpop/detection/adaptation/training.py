"""Train a detector for one network, from its normal rows and from attacks seen elsewhere.

The command `featpop adapt` and the study `transfer` both train their detectors here.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featpop.arrays import FeatureValues, Mask, Scores, Times
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.groups import GroupHashes
from featpop.data.splitting.holdout import calibration_folds
from featpop.data.splitting.samples import Sample, fill_missing, medians
from featpop.detection.adaptation.engine import HigherOf, RankedForest
from featpop.detection.adaptation.subspaces import Grid, Grower
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.evaluation.thresholds import Threshold
from featpop.trees.forest import Forest, Tree

DIVISIONS = 20
"""How often the normal rows are divided into folds. Leaving out one fold gives one bag."""
NARROW_FEATURES = 3
"""The number of features that a narrow novelty tree sees. A wide one sees all."""
NARROW_TREES_PER_BAG = 5
WIDE_TREES_PER_BAG = 3
LABELLED_TREES_PER_BAG = 2
SUSPICION_TREES = 300
LABELLED_WEIGHT = 8
"""The labelled forest gets this many times the false alarms of each novelty forest."""


@dataclass(frozen=True, eq=False)
class Traffic:
    """A network's normal rows, with the group and the time of each."""

    values: FeatureValues
    groups: GroupHashes
    times: Times


@dataclass(frozen=True, eq=False)
class Adaptation:
    """An adapted detector, and how it scores normal rows that are new to it."""

    detector: Detector
    normal_scores: Scores
    """The out-of-bag score of each normal row. The threshold is a quantile of these."""


@dataclass(frozen=True, eq=False)
class _ForestPlan:
    """How one of the detector's forests is grown."""

    grow: Callable[[Mask], list[Tree]]
    """Takes the mask of a bag of normal rows, and returns that bag's trees."""
    weight: float
    """The forests share the false alarms in proportion to their weights."""


def rows_needed(false_alarms: float) -> int:
    """Return the fewest normal rows with which an adapted detector can keep to a false-alarm rate.

    >>> rows_needed(0.01)
    99
    """
    # The small subtrahend keeps a rounding error from taking a whole number up by one.
    return max(2, math.ceil(1 / false_alarms - 1 - 1e-9))


def train_adapted(
    read_settings: ReadSettings,
    preparation: Preparation,
    normal: Traffic,
    known_attacks: FeatureValues,
    labelled_attacks: FeatureValues,
    false_alarms: float,
    rng: np.random.Generator,
) -> Adaptation:
    """Train a detector for a network. Every normal row both trains it and sets its threshold.

    `known_attacks` holds attack rows from other networks, and `labelled_attacks` holds local ones.
    One of the two may be empty.
    """
    fill = medians(normal.values).astype(np.float32)
    row_sets = [
        fill_missing(rows, fill) for rows in (normal.values, known_attacks, labelled_attacks)
    ]
    normal_values, known_attacks, labelled_attacks = row_sets
    bags, unit_name = _draw_bags(normal, false_alarms, rng)
    plans = _plan_forests(normal_values, known_attacks, labelled_attacks, preparation.text, rng)

    total_weight = sum(plan.weight for plan in plans)
    forests = []
    normal_scores = np.zeros(len(normal_values))
    for plan in plans:
        forest, scores = _grow_forest(plan, bags, normal_values)
        ranked_forest = RankedForest.of(forest, scores, plan.weight / total_weight)
        forests.append(ranked_forest)
        normal_scores = np.maximum(normal_scores, ranked_forest.ranked(scores))
    engine: RankedForest | HigherOf = forests[0]
    for ranked_forest in forests[1:]:
        engine = HigherOf(engine, ranked_forest)

    rows_description = f"normal rows, each scored by trees that never saw {unit_name}"
    # For measuring drift, each of the three sets of rows counts as one label.
    labels = np.repeat(range(len(row_sets)), [len(rows) for rows in row_sets])
    detector = Detector(
        read_settings=read_settings,
        preparation=preparation,
        fill=fill,
        engine=engine,
        threshold=Threshold.at(false_alarms, normal_scores, rows_description),
        reference=Reference.of(np.vstack(row_sets), labels, normal_values),
        averages_unseen=False,
    )
    return Adaptation(detector, normal_scores)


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
    # Splits that are wholly random give a row that lies far out a small leaf more often.
    trees = Grower(grid, normal, rng, min_tried_features=1).novelty_trees(
        grid.to_positions(known_attacks),
        np.ones(len(normal), bool),
        SUSPICION_TREES,
        NARROW_FEATURES,
    )
    # Hidden attacks come in small clusters, so a leaf with a few rows must still score fairly high.
    return Forest.of([tree._replace(value=np.sqrt(tree.value)) for tree in trees])(normal)


def _draw_bags(
    normal: Traffic, false_alarms: float, rng: np.random.Generator
) -> tuple[list[Mask], str]:
    """Return masks of the normal rows, which leave out whole groups or periods where possible.

    Each row is left out of `DIVISIONS` bags. The second result says what is left out with a row.
    """
    n_rows = len(normal.values)
    sample = Sample.of(normal.values, np.zeros(n_rows, bool))
    # Copies of a row are divided like any other rows, since new traffic repeats old rows too.
    row_numbers = np.arange(1, n_rows + 1, dtype=np.uint64)  # The hash 0 would mean "unknown".
    sample = replace(sample, groups=normal.groups, hashes=row_numbers)
    bags = []
    for _ in range(DIVISIONS):
        folds, _, unit_name = calibration_folds(sample, normal.times, false_alarms, rng)
        bags += [folds != fold for fold in np.unique(folds)]
    return bags, {"groups": "its group", "periods": "its period"}.get(unit_name, "it")


def _plan_forests(
    normal: FeatureValues,
    known_attacks: FeatureValues,
    labelled_attacks: FeatureValues,
    text: Mask,
    rng: np.random.Generator,
) -> list[_ForestPlan]:
    """Plan two forests of novelty trees for the known attacks, and one for the labelled attacks.

    Narrow trees notice a row that is odd in a few features, whatever the known attacks are like.
    Wide trees notice a row that departs from the normal rows in the way that known attacks do.
    """
    grid = Grid.of(np.vstack([normal, known_attacks, labelled_attacks]), text)
    grower = Grower(grid, normal, rng)
    plans = []
    if len(known_attacks):
        novelty_trees = partial(grower.novelty_trees, grid.to_positions(known_attacks))
        narrow = partial(novelty_trees, n_trees=NARROW_TREES_PER_BAG, max_features=NARROW_FEATURES)
        wide = partial(novelty_trees, n_trees=WIDE_TREES_PER_BAG, max_features=len(text))
        plans += [_ForestPlan(narrow, weight=1), _ForestPlan(wide, weight=1)]
    if len(labelled_attacks):
        positions = grid.to_positions(labelled_attacks)
        labelled = partial(grower.labelled_trees, positions, n_trees=LABELLED_TREES_PER_BAG)
        plans.append(_ForestPlan(labelled, LABELLED_WEIGHT))
    return plans


def _grow_forest(
    plan: _ForestPlan, bags: Sequence[Mask], normal: FeatureValues
) -> tuple[Forest, Scores]:
    """Return a forest of the trees of all bags, and the out-of-bag score of each normal row."""
    trees = []
    score_sums = np.zeros(len(normal))
    for in_bag in bags:
        bag_trees = plan.grow(in_bag)
        score_sums[~in_bag] += Forest.of(bag_trees)(normal[~in_bag])
        trees += bag_trees
    forest = Forest.of(trees)
    # The copies of a frequent row have out-of-bag scores on both sides of the one score that the
    # whole forest gives them. A threshold just below that score would flag them all.
    return forest, np.maximum(score_sums / DIVISIONS, forest(normal))
