"""Rank one dataset's features with one ranker."""

from collections.abc import Sequence

import pandas as pd

from featpop.data.sample import Sample
from featpop.seeds import generator, learner_seed
from featpop.selection.rankers import ranks, score


def rank(
    pool: Sample,
    *,
    dataset: str,
    ranker: str,
    methods: Sequence[str],
    seed: int,
    max_rows: int,
    threads: int = 1,
) -> pd.DataFrame:
    rng = generator(seed, "paper", dataset, "all")
    sample = pool.balanced(rng, max_rows)
    scores = score(ranker, sample, learner_seed(rng), threads)
    return pd.DataFrame(
        {
            "scope": "all",
            "method": "paper",
            "dataset": dataset,
            "ranker": ranker,
            "feature": pool.features,
            "score": scores,
            "rank": ranks(scores, pool.features),
        }
    )
