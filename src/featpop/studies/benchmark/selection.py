"""Run one selector on the training rows of each of a network's folds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from inspect import isfunction, signature

import numpy as np
import pandas as pd

from featpop.components import Component
from featpop.data.splitting.splits import Split
from featpop.evaluation.crossval import timed
from featpop.progress import progress
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection import RANKERS
from featpop.selection.baselines import best_features
from featpop.selection.chance.screen import screen
from featpop.selection.chance.thresholds import default_ds_a, default_fst_a
from featpop.selection.pools import ALL, Pool, Scope
from featpop.selection.select import DEFAULT_TOP_N, Selection
from featpop.selection.shortlist import shortlist
from featpop.selection.voting import borda
from featpop.studies.benchmark.networks import PreparedNetwork

MAX_DECOYS = 10
"""The number of real columns of which a shuffled copy is added as a decoy."""
DECOY_PREFIX = " decoy of "
"""The start of a decoy's name. No column of a file starts with a space."""

ListOfSize = Callable[[int], list[str]]
"""A function that returns a selector's list of at most this many features, the best first."""


def select_lists(
    prepared: PreparedNetwork,
    network: str,
    selector: Component,
    sizes: Sequence[int],
    decoy_runs: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Select a list of each size in each fold, and repeat the largest selection with decoys.

    Returns
    -------
    lists : DataFrame
        A row for each listed feature: network, selector, size, repeat, fold, feature and position.
    runs : DataFrame
        A row for each selection of the largest size: network, selector, whether it had `decoys`,
        the CPU `seconds` that it took, and its numbers of features (`n_listed`, `n_decoys_listed`).
    """
    largest = max(sizes)
    list_rows, run_rows = [], []

    def run(pools: Sequence[Pool], has_decoys: bool) -> ListOfSize:
        list_of_size, seconds = timed(_start_selection, selector, pools, largest)
        features, further_seconds = timed(list_of_size, largest)
        n_decoys = sum(feature.startswith(DECOY_PREFIX) for feature in features)
        run_rows.append((has_decoys, seconds + further_seconds, len(features), n_decoys))
        return list_of_size

    for split in progress(selector, prepared.splits):
        list_of_size = run(training_pools(prepared.pools, split), has_decoys=False)
        for size in sizes:
            for position, feature in enumerate(list_of_size(size), start=1):
                list_rows.append(
                    (size, split.tags["repeat"], split.tags["fold"], feature, position)
                )
    for number in range(decoy_runs):
        pools = training_pools(prepared.pools, prepared.splits[number % len(prepared.splits)])
        run(with_decoys(pools, seeded_generator(pools[0].seed, "decoys", number)), has_decoys=True)

    types = {"size": int, "repeat": int, "fold": int, "feature": str, "position": int}
    lists = pd.DataFrame(list_rows, columns=list(types)).astype(types)
    runs = pd.DataFrame(run_rows, columns=["decoys", "seconds", "n_listed", "n_decoys_listed"])
    for table in (lists, runs):
        table.insert(0, "selector", str(selector))
        table.insert(0, "network", network)
    return lists, runs


def training_pools(pools: Sequence[Pool], split: Split) -> list[Pool]:
    """Return the pools with only a split's training rows, so that no selector can see a test row.

    They get a seed of the split's own. A pool that is left with only one class is omitted.
    """
    scope = Scope.of(split)
    seed = learner_seed(seeded_generator(pools[0].seed, "benchmark", scope.name))
    narrowed = [replace(pool, sample=pool.visible(scope), seed=seed) for pool in pools]
    return [pool for pool in narrowed if 0 < pool.sample.attack.mean() < 1]


def with_decoys(pools: Sequence[Pool], rng: np.random.Generator) -> list[Pool]:
    """Return the pools with shuffled copies of some random columns as further features."""
    columns = np.sort(rng.permutation(len(pools[0].sample.features))[:MAX_DECOYS])
    extended = []
    for pool in pools:
        sample = pool.sample
        sample = replace(
            sample,
            values=np.hstack([sample.values, rng.permuted(sample.values[:, columns], axis=0)]),
            features=np.append(
                sample.features, np.strings.add(DECOY_PREFIX, sample.features[columns])
            ),
            text=np.append(sample.text, sample.text[columns]),
        )
        extended.append(replace(pool, sample=sample))
    return extended


def _start_selection(selector: Component, pools: Sequence[Pool], largest: int) -> ListOfSize:
    """Do the work that a selector's lists of all sizes share, and return the way to get each."""
    if selector.source == "shortlist":
        screened = pd.concat(screen(pool, len(pools)) for pool in pools)
        ds_a = default_ds_a(len(pools))[0]
        return cache(
            lambda size: list(shortlist(pools, screened, ds_a, size).query("listed")["feature"])
        )
    if selector.source == "paper":
        best_first = _by_popularity(pools)
    elif _order_depends_on_size(selector):
        return cache(lambda size: best_features(pools, ALL, selector, size, pooling=True))
    else:
        best_first = best_features(pools, ALL, selector, largest, pooling=True)
    return lambda size: best_first[:size]


def _order_depends_on_size(selector: Component) -> bool:
    """Return whether a ranker must run once for each size, since its shorter lists may differ."""
    if not selector.is_user_defined:
        return selector.source == "rfe"
    implementation = selector.imported()
    return isfunction(implementation) and "size" in signature(implementation).parameters


def _by_popularity(pools: Sequence[Pool]) -> list[str]:
    """Return the features on any agreement list of the paper's vote, the most popular first.

    The paper's thresholds do not give a list of a chosen size. So the features are ordered by the
    number of attacks for which a majority of the rankers list them, and then by their Borda count.
    """
    rankers = [Component(name) for name in RANKERS]
    selection = Selection(pools, rankers, DEFAULT_TOP_N, vote="paper")
    n_attacks = selection.agreement(default_fst_a(len(rankers))[0])["feature"].value_counts()
    points = borda(selection.rankings).set_index("feature")["points"]
    return sorted(n_attacks.index, key=lambda name: (-n_attacks[name], -points[name], name))
