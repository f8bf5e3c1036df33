"""Make the shortlist: take the features that pass the screen, and keep the most useful."""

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
from featpop.selection.search import search

LEARNER = LEARNERS["lightgbm"].as_quick()
"""The small LightGBM that scores the features in the early rounds of the elimination."""
LATE_LEARNER = LEARNER.with_params(n_estimators=40, max_bin=255)
"""The finer model of the late rounds, which can tell near-duplicate features apart.

A round is late if at most twice as many features remain as the list may hold.
"""
EARLY_CARRY_OVER = 0.7
"""The fraction of its score from earlier rounds that a feature keeps in an early round."""
LATE_CARRY_OVER = 0.3
"""The fraction of its score from earlier rounds that a feature keeps in a late round."""
MAX_ROUND_ROWS = 1000
"""The largest number of rows of each class on which a round fits a model."""
MAX_CLASS_RATIO = 4
"""In a round, one class has at most this many times the rows of the other."""
SURVIVING_FRACTION = 0.6
"""The fraction of the surplus features, those beyond the list's size, that survive a round."""
MAX_SEARCHED_SIZE = 4
"""A list of up to this many features is found by `search`.

For longer lists the search gained little, and elimination gives more stable lists.
"""
SEARCH_CANDIDATES = 12
"""The number of features, the last that an elimination to eight leaves, that `search` tries."""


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
    """Find, in each scope, the few features that together detect all attacks best.

    A feature is eligible if it passes the screen for at least `ds_a` datasets. `eliminate` then
    cuts the eligible features down, using the datasets for which any of them passed. For a very
    short list, `search` makes the final choice among the last survivors.

    Parameters
    ----------
    pools : list of Pool
        The pool of each dataset.
    screened : DataFrame
        The results of `screen` for all these pools and scopes.
    ds_a : int
        The number of datasets for which a feature must pass the screen.
    size : int
        The largest number of features on the list.
    draws : int, default=0
        The number of draws that get a list of their own. As many shuffled draws get one too.
    splits : Splits, optional
        The splits whose training rows get a list of their own.
    batch, batches : int, default=0 and 1
        The scopes are dealt out in turn to `batches` jobs, of which this is number `batch`.

    Returns
    -------
    DataFrame
        A row for each scope and eligible feature, with the columns scope, feature, position and
        listed. Position 1 is the most useful feature, and the last position is the first to be
        eliminated. `listed` is true for the features on the shortlist.

    Examples
    --------
    >>> from featpop.selection.chance.screen import screen
    >>> attack = np.arange(200) < 100
    >>> values = np.random.default_rng(0).normal(size=(200, 3)) + np.outer(attack, [1, 3, 0])
    >>> sample = Sample.of(values, attack, ["bytes", "gap", "noise"])
    >>> pool = Pool("scan", sample, seed=0, max_rows=100)
    >>> shortlist([pool], screen(pool), ds_a=1, size=1)
      scope feature  position  listed
    0   all     gap         1    True
    1   all   bytes         2   False
    """
    passed = screened[screened["p"] <= level(ds_a, len(pools))]
    rows = []
    for scope in progress("shortlist", scopes(draws, splits)[batch::batches]):
        passed_in_scope = passed[passed["scope"] == scope.name]
        eligible, datasets = _eligible_features(passed_in_scope, ds_a)
        scope_pools = pools if eligible else []
        samples = {pool.dataset: pool.distinct(scope, balanced=False) for pool in scope_pools}
        detected = [sample for dataset, sample in samples.items() if dataset in datasets]
        rng = seeded_generator(pools[0].seed, "eliminate", scope.name)
        if size > MAX_SEARCHED_SIZE or len(eligible) <= size:
            best_first, n_listed = eliminate(detected, eligible, size, rng)
        else:
            survivors, _ = eliminate(detected, eligible, 2 * MAX_SEARCHED_SIZE, rng)
            testable = [sample for sample in samples.values() if 0 < sample.attack.mean() < 1]
            chosen = search(testable, survivors[:SEARCH_CANDIDATES], size, rng)
            best_first = chosen + [feature for feature in survivors if feature not in chosen]
            n_listed = size
        for position, feature in enumerate(best_first, start=1):
            rows.append((scope.name, feature, position, position <= n_listed))
    return candidates_table(rows)


def candidates_table(rows: Sequence[tuple[str, str, int, bool]] = ()) -> pd.DataFrame:
    """Return the rows as a table with the columns and types of `shortlist`, even if it is empty."""
    types = {"scope": str, "feature": str, "position": int, "listed": bool}
    return pd.DataFrame(list(rows), columns=list(types)).astype(types)


def eliminate(
    samples: Sequence[Sample], features: Collection[str], size: int, rng: np.random.Generator
) -> tuple[list[str], int]:
    """Return the features from the most to the least useful, and how many of them to keep.

    `samples` has the rows of each dataset. Each round fits a small booster to a new undersample of
    each, and drops the features with the lowest scores, until at most `size` remain. Scores carry
    over between rounds, so that no single undersample decides.
    """
    if not len(features):
        return [], 0
    samples = [sample.only(features) for sample in samples]
    names = samples[0].features
    scores = np.zeros(len(names))
    best_first = np.arange(len(names))
    n_remaining = len(names)
    while True:
        remaining = np.sort(best_first[:n_remaining])
        is_late = n_remaining <= 2 * size
        learner = LATE_LEARNER if is_late else LEARNER
        scores[remaining] *= LATE_CARRY_OVER if is_late else EARLY_CARRY_OVER
        for sample in samples:
            undersample = _draw_round_rows(sample, rng).only(names[remaining])
            scores[remaining] += _importance_shares(learner, undersample)
        best_first[:n_remaining] = remaining[np.argsort(-scores[remaining], kind="stable")]
        n_remaining = _count_survivors(scores[remaining], size)
        if n_remaining <= size:
            return names[best_first].tolist(), n_remaining


def _eligible_features(passed: pd.DataFrame, ds_a: int) -> tuple[list[str], set[str]]:
    """Return the eligible features, and the datasets for which any of them passed the screen."""
    n_datasets = passed["feature"].value_counts()
    features = list(n_datasets.index[n_datasets >= ds_a])
    return features, set(passed["dataset"][passed["feature"].isin(features)])


def _count_survivors(scores: Scores, size: int) -> int:
    """Return how many of the features with these scores survive the round."""
    surplus = max(0, len(scores) - size)
    n_survivors = size + int(SURVIVING_FRACTION * surplus)
    # A feature that no model has used is dropped, unless the models have used none at all. That
    # happens if a leaf must hold more rows than a rare flag marks.
    n_used = int(np.count_nonzero(scores)) or len(scores)
    return min(n_used, n_survivors)


def _draw_round_rows(sample: Sample, rng: np.random.Generator) -> Sample:
    """Draw the rows for one round, within `MAX_ROUND_ROWS` and `MAX_CLASS_RATIO`."""
    rows_by_class = np.flatnonzero(sample.attack), np.flatnonzero(~sample.attack)
    smaller_class_size = min(map(len, rows_by_class))
    max_rows = min(MAX_ROUND_ROWS, MAX_CLASS_RATIO * smaller_class_size)
    return sample[np.concatenate([draw_at_most(rows, max_rows, rng) for rows in rows_by_class])]


def _importance_shares(learner: Learner, sample: Sample) -> Scores:
    """Fit a model, and return the square root of each feature's gain as a share of their sum.

    Shares give each dataset the same weight. Without the root, one strong feature would leave too
    little to tell the others apart.
    """
    roots = np.sqrt(learner.fit(sample, 0).importances())
    return roots / (roots.sum() or 1)
