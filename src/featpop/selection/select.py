"""Run a whole selection in one process. The workflow runs the same stages as separate jobs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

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

DEFAULT_TOP_N = 20
DEFAULT_SHORTLIST_SIZE = 8


@dataclass(eq=False)
class Selection:
    """The result of each step of a selection in the scope `all`.

    The screen and the rankings are computed on first use, because the shortlist usually needs no
    rankings.

    Attributes
    ----------
    pools : list of Pool
        The pool of each dataset.
    rankers : list of Component
        The rankers that vote.
    top_n : int
        The number of features that each ranker lists.
    vote : {"calibrated", "paper"}
        The vote for which the rankings are made.
    features : list of str
        The selected features. It is empty until `select` sets it.

    Examples
    --------
    >>> import numpy as np
    >>> from featpop.data.splitting.samples import Sample
    >>> attack = np.arange(200) < 100
    >>> values = np.random.default_rng(0).normal(size=(200, 2)) + np.outer(attack, [3, 0])
    >>> pool = Pool("scan", Sample.of(values, attack, ["gap", "noise"]), seed=0, max_rows=100)
    >>> selection = Selection([pool], [Component("chi2"), Component("info_gain")], top_n=1)
    >>> selection.agreement(fst_a=2)[["dataset", "feature", "votes"]]
      dataset feature  votes
    0    scan     gap      2
    """

    pools: Sequence[Pool]
    rankers: Sequence[Component]
    top_n: int
    vote: str = "calibrated"
    features: Sequence[str] = ()

    @cached_property
    def screen(self) -> pd.DataFrame:
        """The results of the screen, with a row for each dataset and feature."""
        return pd.concat(screen(pool, len(self.pools)) for pool in self.pools)

    @cached_property
    def rankings(self) -> pd.DataFrame:
        """The scores and ranks, with a row for each dataset, ranker and feature."""
        screened = self.screen if self.vote == "calibrated" else None
        return pd.concat(
            rank(pool, ranker, screened) for pool in self.pools for ranker in self.rankers
        )

    def agreement(self, fst_a: int) -> pd.DataFrame:
        """Return a row for each dataset and each feature that at least `fst_a` rankers list."""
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
    """Make one method's list of features from all rows of the pools.

    The shortlist needs no vote, unless `rankers`, `top_n` or `fst_a` is set. It is then chosen
    from the list of the calibrated vote.

    Parameters
    ----------
    pools : list of Pool
        The pool of each dataset.
    method : {"shortlist", "calibrated", "paper"}, default="shortlist"
        The way to make the list.
    rankers : list of Component, optional
        The rankers that vote. The default is the paper's seven.
    top_n : int, optional
        The number of features that each ranker lists. The default is 20.
    fst_a : int, optional
        The number of rankers that must list a feature. The default is a majority for a vote, and
        one for the shortlist.
    ds_a : int, optional
        The number of datasets that must agree on a feature. The default is two, or one if there
        is only one pool.
    shortlist_size : int, optional
        The largest number of features to select. The default is 8 for the shortlist, and no limit
        for a vote. A vote's list that is longer is cut down as the shortlist is.

    Returns
    -------
    Selection
        The selected `features`, with the results of the steps that led to them.

    Raises
    ------
    ValueError
        If the method is unknown, or a number is out of range.

    Examples
    --------
    >>> import numpy as np
    >>> from featpop.data.splitting.samples import Sample
    >>> attack = np.arange(200) < 100
    >>> values = np.random.default_rng(0).normal(size=(200, 2)) + np.outer(attack, [3, 0])
    >>> pool = Pool("scan", Sample.of(values, attack, ["gap", "noise"]), seed=0, max_rows=100)
    >>> select([pool]).features
    ['gap']
    """
    is_shortlist = method == "shortlist"
    has_vote_settings = any(setting is not None for setting in (rankers, top_n, fst_a))
    rankers = rankers or [Component(name) for name in RANKERS]
    if method not in METHODS:
        raise ValueError(f"method: unknown value {method!r}; {did_you_mean(method, METHODS)}")
    _check_count("fst_a", fst_a, maximum=len(rankers))
    _check_count("ds_a", ds_a, maximum=len(pools))
    _check_count("top_n", top_n)
    _check_count("shortlist_size", shortlist_size)
    _check_count("max_rows", pools[0].max_rows)
    if fst_a is None:
        fst_a = 1 if is_shortlist else default_fst_a(len(rankers))[0]
    if ds_a is None:
        ds_a = default_ds_a(len(pools))[0]

    vote = "paper" if method == "paper" else "calibrated"
    selection = Selection(pools, rankers, top_n or DEFAULT_TOP_N, vote)
    screened = selection.screen
    if has_vote_settings or not is_shortlist:
        winners = popular(selection.agreement(fst_a), ds_a, len(pools))["feature"]
        selection.features = list(winners)
        # Only the features that won the vote may enter the elimination below.
        screened = screened[screened["feature"].isin(winners)]
        if method == "paper":
            # The paper's method has no screen, so every winner counts as having passed it.
            screened = screened.assign(p=0.0)
    is_too_long = shortlist_size is not None and len(selection.features) > shortlist_size
    if is_shortlist or is_too_long:
        candidates = shortlist(pools, screened, ds_a, shortlist_size or DEFAULT_SHORTLIST_SIZE)
        selection.features = list(candidates["feature"][candidates["listed"]])
    return selection


def _check_count(name: str, value: object, maximum: float = math.inf) -> None:
    """Raise a ValueError unless the value is None or a whole number from 1 to the maximum."""
    if value is None or (isinstance(value, Integral) and 1 <= int(value) <= maximum):
        return
    allowed = "above 0" if maximum == math.inf else f"from 1 to {maximum}"
    raise ValueError(f"{name} must be a whole number {allowed}, not {value}.")
