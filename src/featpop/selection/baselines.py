"""Select features with a single ranker, as a baseline against which the shortlist is compared."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.components import Component
from featpop.data.splitting.splits import Splits
from featpop.evaluation.crossval import timed
from featpop.progress import progress
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.pools import Pool, Scope, pooled, scopes
from featpop.selection.rankers.scoring import on_positive_scale, ranks, score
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
    """Select the ranker's best features in each scope, and time each selection.

    The scopes are dealt out in turn to `batches` jobs, of which this is number `batch`. See
    `best_features` for `size` and `pooling`.

    Returns
    -------
    lists : DataFrame
        A row for each scope and listed feature: scope, method, feature, and position from 1.
    times : DataFrame
        A row for each scope: scope, method, and the CPU seconds of the selection.
    """
    method = str(ranker)
    list_rows = []
    time_rows = []
    for scope in progress(ranker, scopes(draws, splits)[batch::batches]):
        features, seconds = timed(best_features, pools, scope, ranker, size, pooling)
        for position, feature in enumerate(features, start=1):
            list_rows.append((scope.name, method, feature, position))
        time_rows.append((scope.name, method, seconds))
    return (
        pd.DataFrame(list_rows, columns=["scope", "method", "feature", "position"]),
        pd.DataFrame(time_rows, columns=["scope", "method", "seconds"]),
    )


def best_features(
    pools: Sequence[Pool], scope: Scope, ranker: Component, size: int, pooling: bool
) -> list[str]:
    """Return the names of up to `size` features that the ranker scores highest, the best first.

    With `pooling`, the ranker runs once, on all attacks together against the normal rows. Without
    it, the ranker runs on each dataset, and a feature's reciprocal ranks are summed. Pooling makes
    no sense where one dataset's normal rows are another's attack rows.
    """
    features = pools[0].sample.features
    seed = learner_seed(seeded_generator(pools[0].seed, "baseline", scope.name))
    pool_sets = [pools] if pooling else [[pool] for pool in pools]
    reciprocal_ranks = np.zeros(len(features))
    for pool_set in pool_sets:
        scores = score(ranker, pooled(pool_set, scope, "baseline"), seed, size=size)
        reciprocal_ranks += np.nan_to_num(1 / ranks(on_positive_scale(scores), features))
    overall_ranks = ranks(reciprocal_ranks, features)
    n_ranked = np.count_nonzero(overall_ranks > 0)
    best_first = np.argsort(overall_ranks)  # A feature without a rank has NaN, which sorts last.
    return features[best_first[: min(size, n_ranked)]].tolist()


def selection_time(
    pools: Sequence[Pool], times: pd.DataFrame, ds_a: int, size: int
) -> pd.DataFrame:
    """Return a row for each method, with the CPU seconds that one selection from all rows takes.

    The shortlist is timed here, including its screen. A baseline gets the median of its `times`
    over the scope `all` and the draws.
    """
    LEARNER.imported()  # The import of LightGBM must not count as time spent on selecting.
    _, shortlist_seconds = timed(lambda: select(pools, ds_a=ds_a, shortlist_size=size))
    on_all_rows = times[times["scope"].str.match("all|draw")]
    baseline_seconds = on_all_rows.groupby("method", sort=False)["seconds"].median()
    seconds = pd.concat([pd.Series({"shortlist": shortlist_seconds}), baseline_seconds])
    return seconds.rename_axis("method").reset_index(name="seconds")
