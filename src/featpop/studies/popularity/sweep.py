"""What `top_n` changes in the votes. Rankings hold every feature, so nothing is ranked again."""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from featpop.data.splitting.splits import Split, Splits
from featpop.evaluation.crossval import Candidate
from featpop.selection import ListName, every_list
from featpop.selection.pools import ALL, Pool, Scope
from featpop.selection.shortlist import LEARNER
from featpop.selection.voting import agree, popular
from featpop.studies.popularity.curve import on_pools
from featpop.studies.popularity.lists import lists_in
from featpop.studies.popularity.trust import NAME, kinds_of_scopes, stability
from featpop.tidy import where


def sweep(
    rankings: pd.DataFrame,
    pools: Sequence[Pool],
    top_n: Sequence[int],
    methods: Sequence[str],
    fst_a: Sequence[int],
    ds_a: Sequence[int],
    draws: int,
    splits: Splits | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """For each `top_n`: the lists, their length and stability, and the loosest's nested AUC."""

    def voted(length: int) -> pd.DataFrame:
        agreed = pd.concat(agree(rankings, length, rankers) for rankers in fst_a)
        return pd.concat(popular(agreed, needed, len(pools)) for needed in ds_a)

    lists = {length: voted(length) for length in sorted(top_n)}
    kinds = kinds_of_scopes(draws, splits)
    names, width = every_list(methods, fst_a, ds_a), len(pools[0].sample.features)

    def candidates(split: Split) -> list[Candidate]:
        found = {length: lists_in(own, Scope.of(split)) for length, own in lists.items()}
        return [
            Candidate(
                {"method": method, "top_n": length},
                LEARNER.fit,
                found[length].get(ListName.loosest(method, fst_a, ds_a), ()),
            )
            for method, length in product(methods, lists)
        ]

    shown = (where(own, scope=ALL.name).assign(top_n=length) for length, own in lists.items())
    steady = (
        stability(own.reset_index(), kinds, names, width).assign(top_n=length)
        for length, own in lists.items()
    )
    scores = on_pools(pools, splits or Splits(), candidates)
    return (
        pd.concat(shown)[["top_n", *NAME, "feature", "datasets"]],
        pd.concat(steady),
        scores.reindex(columns=["top_n", "method", "dataset", "fold", "auc"]),
    )
