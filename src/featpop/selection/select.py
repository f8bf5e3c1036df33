"""Selection from start to end in one process. The workflow runs the same stages as jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from featpop.components import Component
from featpop.errors import did_you_mean
from featpop.selection import METHODS, RANKERS
from featpop.selection.chance.screen import screen
from featpop.selection.chance.thresholds import default_ds_a, default_fst_a
from featpop.selection.pools import Pool
from featpop.selection.ranking import rank
from featpop.selection.shortlist import shortlist
from featpop.selection.voting import agree, popular

TOP_N, SHORTLIST_SIZE = 20, 8


@dataclass(eq=False)
class Selection:
    """The results of each step on all rows, made on first use: the shortlist needs no rankings."""

    pools: Sequence[Pool]
    rankers: Sequence[Component]
    top_n: int
    vote: str = "calibrated"
    features: Sequence[str] = ()

    @cached_property
    def screen(self) -> pd.DataFrame:
        return pd.concat(screen(pool, len(self.pools)) for pool in self.pools)

    @cached_property
    def rankings(self) -> pd.DataFrame:
        screened = self.screen if self.vote == "calibrated" else None
        return pd.concat(rank(p, r, screened) for p in self.pools for r in self.rankers)

    def agreement(self, fst_a: int) -> pd.DataFrame:
        return agree(self.rankings, self.top_n, fst_a)


def select(
    pools: Sequence[Pool],
    method: str = "shortlist",
    rankers: Sequence[Component] | None = None,
    top_n: int | None = None,
    fst_a: int | None = None,
    ds_a: int | None = None,
    shortlist_size: int | None = None,
) -> Selection:
    """One method's list from all rows. The parameters are those of `FeaturePopularity`."""
    is_shortlist = method == "shortlist"
    needs_vote = not is_shortlist or (rankers, top_n, fst_a) != (None, None, None)
    rankers = rankers or list(map(Component, RANKERS))
    if method not in METHODS:
        raise ValueError(f"method: unknown value {method!r}; {did_you_mean(method, METHODS)}")
    for key, count, most in (
        ("fst_a", fst_a, len(rankers)),
        ("ds_a", ds_a, len(pools)),
        ("top_n", top_n, np.inf),
        ("shortlist_size", shortlist_size, np.inf),
        ("max_rows", pools[0].max_rows, np.inf),
    ):
        if count is not None and not (isinstance(count, Integral) and 1 <= int(count) <= most):
            raise ValueError(f"{key} must be from 1 to {most}, not {count}.")
    fst_a = fst_a or (1 if is_shortlist else default_fst_a(len(rankers))[0])
    ds_a = ds_a or default_ds_a(len(pools))[0]

    vote = "paper" if method == "paper" else "calibrated"
    found = Selection(pools, rankers, top_n or TOP_N, vote)
    screened = found.screen
    if needs_vote:
        voted = popular(found.agreement(fst_a), ds_a, len(pools))["feature"]
        # Only features that won the vote may enter the shortlist.
        screened = screened[screened["feature"].isin(voted)]
        screened = screened.assign(p=0.0) if method == "paper" else screened
        found.features = list(voted)
    if is_shortlist or len(found.features) > (shortlist_size or np.inf):
        chosen = shortlist(pools, screened, ds_a, shortlist_size or SHORTLIST_SIZE)
        found.features = list(chosen["feature"][chosen["listed"]])
    return found
