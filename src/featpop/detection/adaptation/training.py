"""A detector for one network, from its normal rows and from attacks that were seen elsewhere.

`featpop adapt` and the study `transfer` both call `adapted`.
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
from featpop.detection.detector import Detector, Threshold
from featpop.detection.drift import Reference
from featpop.trees.forest import Forest

NOVELTY_TREES, LABELLED_TREES = 300, 100
NOVELTY_SHARE = 0.15
"""The novelty trees' share of the score when labelled rows exist, to catch unlabelled attacks."""
DOUBTED, DOUBTING_TREES = 0.03, 100
"""Further trees do without this share of the normal rows, the most suspicious ones."""
SPARE_ONE_IN = 3


@dataclass(frozen=True, eq=False)
class Traffic:
    """A network's normal rows."""

    values: FeatureValues
    groups: GroupHashes
    times: Times


def rows_needed(false_alarms: float) -> int:
    """The fewest normal rows from which `adapted` can vouch for this rate.

    >>> rows_needed(0.01)
    297
    """
    return SPARE_ONE_IN * math.ceil(1 / false_alarms - 1 - 1e-9)


def adapted(
    read_settings: ReadSettings,
    preparation: Preparation,
    normal: Traffic,
    known: FeatureValues,
    labelled: FeatureValues,
    false_alarms: float,
    rng: np.random.Generator,
) -> Detector:
    """`known` are attack rows from elsewhere, and `labelled` local ones. Either may be empty."""
    spare, basis = calibration_rows(normal, false_alarms, rng)
    fill = medians(normal.values[~spare]).astype(np.float32)
    sides = [fill_missing(values, fill) for values in (normal.values[~spare], known, labelled)]
    forest = _forest(*sides, text=preparation.text, rng=rng)
    scores = forest(fill_missing(normal.values[spare], fill))
    threshold = Threshold.at(false_alarms, scores, f"normal rows {basis}kept out of training")
    reference = Reference.of(np.vstack(sides), np.repeat(range(3), list(map(len, sides))), sides[0])
    return Detector(
        read_settings, preparation, fill, forest, threshold, reference, averages_unseen=False
    )


def suspicion(
    normal: FeatureValues, known: FeatureValues, text: Mask, rng: np.random.Generator
) -> Scores:
    """An outlier score for each normal row: high if few other normal rows share its leaves."""
    fill = medians(normal)
    normal, known = fill_missing(normal, fill), fill_missing(known, fill)
    grower = Grower(Grid.of(np.vstack([normal, known]), text), normal, rng)
    return Forest.of(list(grower.novelty_trees(known, NOVELTY_TREES)))(normal)


def calibration_rows(
    normal: Traffic, false_alarms: float, rng: np.random.Generator
) -> tuple[Mask, str]:
    """The rows to set a threshold on, and words for them: whole groups or periods, or else any."""
    enough = rows_needed(false_alarms) / SPARE_ONE_IN
    at_random = rng.permutation(len(normal.values)) % SPARE_ONE_IN == 0
    return calibration_units(normal.groups, normal.times, enough, rng) or (at_random, "")


def _forest(
    normal: FeatureValues,
    known: FeatureValues,
    labelled: FeatureValues,
    *,
    text: Mask,
    rng: np.random.Generator,
) -> Forest:
    grid = Grid.of(np.vstack([normal, known, labelled]), text)
    grower, novelty, specific = Grower(grid, normal, rng), [], []
    if len(known):
        novelty = list(grower.novelty_trees(known, NOVELTY_TREES))
        scores = Forest.of(novelty)(normal)
        trusted = Grower(grid, normal[scores <= np.quantile(scores, 1 - DOUBTED)], rng)
        novelty += trusted.novelty_trees(known, DOUBTING_TREES)
    if len(labelled):
        specific = list(grower.labelled_trees(labelled, LABELLED_TREES))
    share = NOVELTY_SHARE if novelty and specific else float(bool(novelty))
    total = len(novelty) + len(specific)
    return Forest.of(
        [
            tree._replace(value=tree.value * weight * total / len(trees))
            for trees, weight in ((novelty, share), (specific, 1 - share))
            for tree in trees
        ]
    )
