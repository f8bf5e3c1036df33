"""A ranker as a selector of its own, to set beside the shortlist."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.components import Component
from featpop.data.splitting.splits import Splits
from featpop.evaluation.crossval import timed
from featpop.progress import progress
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.pools import Pool, Scope, pooled, scopes
from featpop.selection.rankers.scoring import positive, ranks, score
from featpop.selection.select import select
from featpop.selection.shortlist import LEARNER


def baseline(
    pools: Sequence[Pool],
    ranker: Component,
    size: int,
    pooling: bool,
    draws: int = 0,
    splits: Splits | None = None,
    batch: int = 0,
    batches: int = 1,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each scope's list and its CPU seconds. Scopes are shared out as for the shortlist."""
    lists, times = [], []
    for scope in progress(ranker, scopes(draws, splits)[batch::batches]):
        features, seconds = timed(best_features, pools, scope, ranker, size, pooling)
        lists += [(scope.name, str(ranker), name, at + 1) for at, name in enumerate(features)]
        times.append((scope.name, str(ranker), seconds))
    return (
        pd.DataFrame(lists, columns=["scope", "method", "feature", "position"]),
        pd.DataFrame(times, columns=["scope", "method", "seconds"]),
    )


def best_features(
    pools: Sequence[Pool], scope: Scope, ranker: Component, size: int, pooling: bool
) -> list[str]:
    """With `pooling`, of all attacks against the normal rows. Else by summed reciprocal ranks.

    Pooling makes no sense where one dataset's normal rows are another's attacks.
    """
    features = pools[0].sample.features
    seed = learner_seed(seeded_generator(pools[0].seed, "baseline", scope.name))
    points = np.zeros(len(features))
    for together in [pools] if pooling else [[pool] for pool in pools]:
        scores = score(ranker, pooled(together, scope, "baseline"), seed, size=size)
        points += np.nan_to_num(1 / ranks(positive(scores), features))
    place = ranks(points, features)
    return features[np.argsort(place)[: min(size, np.count_nonzero(place > 0))]].tolist()


def selection_time(
    pools: Sequence[Pool], times: pd.DataFrame, ds_a: int, size: int
) -> pd.DataFrame:
    """The CPU seconds of one selection from all rows. The shortlist's include the screen."""
    LEARNER.imported()
    _, seconds = timed(lambda: select(pools, ds_a=ds_a, shortlist_size=size))
    real = times[times["scope"].str.match("all|draw")].groupby("method", sort=False)["seconds"]
    return (
        pd.concat([pd.Series({"shortlist": seconds}), real.median()])
        .rename_axis("method")
        .reset_index(name="seconds")
    )
