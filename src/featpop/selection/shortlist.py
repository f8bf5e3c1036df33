"""The few features worth keeping: screen against chance, then eliminate backwards."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from featpop.arrays import Scores
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.splitting.splits import Splits
from featpop.learners.catalog import LEARNERS, Learner
from featpop.progress import progress
from featpop.seeds import seeded_generator
from featpop.selection.chance.thresholds import level
from featpop.selection.pools import Pool, scopes

LEARNER = LEARNERS["lightgbm"].as_quick()
EARLY, LATE = (LEARNER, 0.7), (LEARNER.with_params(n_estimators=40, max_bin=255), 0.3)
"""A round's learner, and the part of its score that a feature brings from the rounds before.

Late rounds, among at most twice the list's size, use finer models, to tell
near-duplicate features apart.
"""
ROWS, RATIO = 1000, 4
"""Of each class in a round: at most so many rows, and so many times those of the other class."""
SURVIVING = 0.6
"""The part of the features beyond the list's size that a round leaves."""


def shortlist(
    pools: Sequence[Pool],
    screened: pd.DataFrame,
    ds_a: int,
    size: int,
    draws: int = 0,
    splits: Splits | None = None,
    batch: int = 0,
    batches: int = 1,
) -> pd.DataFrame:
    """Each scope's candidates, the last to be eliminated first, and which of them are listed.

    The scopes are shared out among `batches` jobs, of which this is number `batch`.
    """
    rows, passed = [], screened[screened["p"] <= level(ds_a, len(pools))]
    for scope in progress("shortlist", scopes(draws, splits)[batch::batches]):
        found = passed[passed["scope"] == scope.name]
        support = found["feature"].value_counts()
        candidates = list(support.index[support >= ds_a])
        supporters = set(found["dataset"][found["feature"].isin(candidates)])
        samples = [p.distinct(scope, balanced=False) for p in pools if p.dataset in supporters]
        rng = seeded_generator(pools[0].seed, "eliminate", scope.name)
        order, kept = eliminate(samples, candidates, size, rng)
        rows += [(scope.name, feature, at + 1, at < kept) for at, feature in enumerate(order)]
    return candidates_table(rows)


def candidates_table(rows: Sequence[tuple[str, str, int, bool]] = ()) -> pd.DataFrame:
    types = {"scope": str, "feature": str, "position": int, "listed": bool}
    return pd.DataFrame(list(rows), columns=list(types)).astype(types)


def eliminate(
    samples: Sequence[Sample], features: Collection[str], size: int, rng: np.random.Generator
) -> tuple[list[str], int]:
    """Order features from the most to the least useful, and say how many to keep.

    Each round fits a small booster to a new undersample of each dataset, and drops the features
    with the lowest score. Scores carry over, so that no one undersample decides.
    """
    if not len(features):
        return [], 0
    samples = [sample.only(features) for sample in samples]
    names = samples[0].features
    order, scores, left = np.arange(len(names)), np.zeros(len(names)), len(names)
    while True:
        kept = np.sort(order[:left])
        learner, memory = LATE if left <= 2 * size else EARLY
        scores[kept] *= memory
        for sample in samples:
            scores[kept] += _shares(learner, _undersample(sample, rng).only(names[kept]))
        order[:left] = kept[np.argsort(-scores[kept], kind="stable")]
        # A model uses no column at all if its leaves must be larger than what a rare flag marks.
        used = int(np.count_nonzero(scores[kept])) or left
        left = min(used, size + int(SURVIVING * max(0, left - size)))
        if left <= size:
            return names[order].tolist(), left


def _undersample(sample: Sample, rng: np.random.Generator) -> Sample:
    sides = np.flatnonzero(sample.attack), np.flatnonzero(~sample.attack)
    most = min(ROWS, RATIO * min(map(len, sides)))
    return sample[np.concatenate([draw_at_most(rows, most, rng) for rows in sides])]


def _shares(learner: Learner, sample: Sample) -> Scores:
    """The square root of each feature's gain, scaled to sum to 1 so that datasets weigh alike.

    Without the root, one strong feature would leave too little to tell the others apart.
    """
    roots = np.sqrt(learner.fit(sample, 0).importances())
    return roots / (roots.sum() or 1)
