"""From labelled rows to lists of features."""

from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

VOTES = ("paper", "calibrated")
METHODS = (*VOTES, "shortlist")

RANKERS = {
    "chi2": "filter",
    "info_gain": "filter",
    "gain_ratio": "filter",
    "random_forest": "model",
    "xgboost": "model",
    "catboost": "model",
    "lightgbm": "model",
}
"""A filter is the function of that name in `filters`; a model is the learner of that name."""

BASELINES = ("anova_f", "mutual_info", "lasso", "rfe", "mrmr", "shap", "boruta")
"""Each is the function of that name in `classic`."""
EVERY_RANKER = (*RANKERS, *BASELINES)


class ListName(NamedTuple):
    """A list of features: its method and, for a vote, how many rankers and datasets agree.

    A baseline's method is its ranker's name, and a given list's is the name that the user gave it.
    """

    method: str
    fst_a: int | None = None
    ds_a: int | None = None

    @classmethod
    def of(cls, method: str, *levels: Any) -> "ListName":
        """From a table's row, where a level that does not apply is null."""
        return cls(
            method,
            *(int(n) if isinstance(n, Integral) else None for n in levels),
        )

    @classmethod
    def loosest(cls, method: str, fst_a: Sequence[int], ds_a: Sequence[int]) -> "ListName":
        return cls(method, min(fst_a), min(ds_a)) if method in VOTES else cls(method)


def every_list(methods: Sequence[str], fst_a: Sequence[int], ds_a: Sequence[int]) -> list[ListName]:
    voted = product((method for method in methods if method in VOTES), fst_a, ds_a)
    return [ListName(*name) for name in voted] + [ListName(m) for m in methods if m not in VOTES]
