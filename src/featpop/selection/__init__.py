"""Make lists of features from labelled rows.

This module names the methods, the built-in rankers and the lists. The Snakefile imports it, so it
must import no large library.
"""

from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

VOTES = ("paper", "calibrated")
"""The methods that make their lists by a vote among rankers and then among datasets."""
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
"""The paper's seven rankers, each with its kind.

A filter is the function of that name in `rankers.filters`. A model is the learner of that name.
"""

BASELINES = ("anova_f", "mutual_info", "lasso", "rfe", "mrmr", "shap", "boruta", "forward")
"""The built-in baselines. Each is the function of that name in `rankers.classic`."""
EVERY_RANKER = (*RANKERS, *BASELINES)


class ListName(NamedTuple):
    """The values that identify one list of features in a table of results."""

    method: str
    """One of `METHODS`, the name of a baseline, or the name that the user gave their own list."""
    fst_a: int | None = None
    """The number of rankers that must agree on a feature, or None if the method is no vote."""
    ds_a: int | None = None
    """The number of datasets that must agree on a feature, or None if the method is no vote."""

    @classmethod
    def of(cls, method: str, fst_a: Any = None, ds_a: Any = None) -> "ListName":
        """Build a name from the cells of a table's row, reading a null cell as None."""
        return cls(method, _int_or_none(fst_a), _int_or_none(ds_a))

    @classmethod
    def loosest(cls, method: str, fst_a: Sequence[int], ds_a: Sequence[int]) -> "ListName":
        """Return the name of the method's list that needs the fewest rankers and datasets to agree.

        A method that is no vote has only one list, so `fst_a` and `ds_a` are then ignored.
        """
        return cls(method, min(fst_a), min(ds_a)) if method in VOTES else cls(method)


def every_list(methods: Sequence[str], fst_a: Sequence[int], ds_a: Sequence[int]) -> list[ListName]:
    """Return the names of all lists that these methods make, with those of the votes first.

    A vote makes a list for each combination of `fst_a` and `ds_a`. Any other method makes one.
    """
    votes = [method for method in methods if method in VOTES]
    voted_lists = [ListName(*combination) for combination in product(votes, fst_a, ds_a)]
    single_lists = [ListName(method) for method in methods if method not in VOTES]
    return voted_lists + single_lists


def _int_or_none(cell: Any) -> int | None:
    return int(cell) if isinstance(cell, Integral) else None
