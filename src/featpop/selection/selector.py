"""Feature popularity as a scikit-learn selector."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from featpop.arrays import Mask
from featpop.components import Component
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.groups import group_hashes
from featpop.data.splitting.samples import Sample
from featpop.errors import quoted_list
from featpop.io.names import by_name
from featpop.io.times import likeliest, seconds
from featpop.selection import EVERY_RANKER
from featpop.selection.component_settings import Rankers, check_known
from featpop.selection.pools import Pool
from featpop.selection.select import select
from featpop.selection.tryout import check_parameters
from featpop.settings import Section
from featpop.yamlfile import validated


class FeaturePopularity(SelectorMixin, BaseEstimator):
    """Select the few features that tell several kinds of attack from normal rows.

    Each label in `y` that is not normal makes a dataset. Where no feature beats chance, none is
    selected. The cells of a pandas or polars frame are read as the workflow reads a file's: text is
    categories, and cells may be missing. A column of datetimes is never selected.

    Parameters
    ----------
    normal : the normal label or labels. With None, each class is set against the rest.
    method : "shortlist", "calibrated" or "paper". The last lists features even of shuffled labels.
    rankers : those that vote: names, functions `f(X, y)` that score columns, estimators with
        importances, or entries as in a config. With None, the paper's seven.
    top_n : the length of a ranker's list. With None, 20.
    fst_a : how many rankers must list a feature. With None, a majority; for the shortlist, one.
        The shortlist needs no vote, unless one of these three is given. It is then cut from the
        calibrated vote's list.
    ds_a : how many datasets must agree. With None, two, or one if there is only one.
    shortlist_size : the most features to select. With None, 8 for the shortlist, and a vote's all.
    max_rows : the most rows of each class in an undersample.
    random_state : as a config's `seed`.

    Attributes
    ----------
    votes_ : DataFrame, features x datasets. How many rankers list each feature; under
        "shortlist", by the calibrated method, which runs when this or `scores_` is first read.
    scores_ : DataFrame, features x (dataset, ranker).
    p_values_ : DataFrame, features x datasets. From the screen against shuffled labels.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> y = rng.choice(["Benign", "dos", "scan"], 600)
    >>> X = pd.DataFrame(rng.normal(size=(600, 3)), columns=["bytes", "gap", "rate"])
    >>> X["gap"] += 3 * (y != "Benign")
    >>> FeaturePopularity(normal="Benign").fit(X, y).get_feature_names_out().tolist()
    ['gap']
    """

    def __init__(
        self,
        normal: Any = None,
        *,
        method: str = "shortlist",
        rankers: Sequence[Any] | None = None,
        top_n: int | None = None,
        fst_a: int | None = None,
        ds_a: int | None = None,
        shortlist_size: int | None = None,
        max_rows: int = 5000,
        random_state: Any = 0,
    ) -> None:
        self.normal = normal
        self.method = method
        self.rankers = rankers
        self.top_n = top_n
        self.fst_a = fst_a
        self.ds_a = ds_a
        self.shortlist_size = shortlist_size
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """Select features.

        Parameters
        ----------
        X : a frame or an array, with a row for each flow.
        y : each row's label.
        groups : each row's group, or several columns such as the two addresses. Rows of one group
            are not taken to be independent.
        time : each row's time, as datetimes, text or seconds. Nor are the rows of one episode.
            With None, the first column of datetimes in X, if it has one.
        """
        X, groups, time = map(_as_pandas, (X, groups, time))
        if time is None and isinstance(X, pd.DataFrame):
            time = next((column for _, column in X.items() if column.dtype.kind == "M"), None)
        X = _without_times(X)
        values, labels, text = self._prepared(X, y)
        check_classification_targets(labels)
        names = list(getattr(self, "feature_names_in_", [f"x{at}" for at in range(len(text))]))
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        # By name, as in the workflow, so that the order of the columns does not matter.
        order = pd.Index(names).get_indexer(by_name(names))
        table = Sample.of(values[:, order], labels, by_name(names), text[order])
        check_consistent_length(labels, groups, time)
        if groups is not None:
            columns = [_cells(column) for _, column in pd.DataFrame(groups).items()]
            table = replace(table, groups=group_hashes(columns))
        times = None
        if time is not None:
            cells = _cells(pd.Series(time))
            times = likeliest([seconds(cells, day_first=day_first) for day_first in (True, False)])
        pools = [
            Pool.draw(name, attack, normal, table.__getitem__, int(seed), self.max_rows, times)
            for name, attack, normal in self._datasets(labels)
        ]
        keys = ("method", "top_n", "fst_a", "ds_a", "shortlist_size")
        settings: Any = {key: getattr(self, key) for key in keys} | {"rankers": self._rankers()}
        self._selection, self._names = select(pools, **settings), names
        self.support_ = np.isin(names, self._selection.features)
        screen = self._selection.screen
        self.p_values_ = screen.pivot(index="feature", columns="dataset", values="p").loc[names]
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns, with durations in seconds."""
        return super().transform(_without_times(_as_pandas(X)))

    @property
    def votes_(self) -> pd.DataFrame:
        top_n = self._selection.top_n
        rankings = self._selection.rankings.assign(votes=lambda rows: rows["rank"] <= top_n)
        return rankings.pivot_table("votes", "feature", "dataset", aggfunc="sum").loc[self._names]

    @property
    def scores_(self) -> pd.DataFrame:
        scores = self._selection.rankings.pivot(
            index="feature", columns=["dataset", "ranker"], values="score"
        )
        return scores.loc[self._names]

    def _rankers(self) -> list[Component] | None:
        if self.rankers is None:
            return None
        found: list[Component] = []
        for given in self.rankers if isinstance(self.rankers, list | tuple) else [self.rankers]:
            if isinstance(given, str | dict):
                ranker = Component.of(validated(_Named, {"rankers": given}, "").rankers[0])
            else:
                name = getattr(given, "__name__", type(given).__name__)
                ranker = Component(f"{name} {len(found) + 1}" if name in found else name, given)
            check_parameters(ranker)
            found += [ranker] * (not isinstance(given, str) or given not in found)
        return list(map(Component.of, check_known(list(found), EVERY_RANKER)))

    def _prepared(self, X: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[Any], Mask]:
        """The values as the workflow prepares them, the labels, and which columns are codes."""
        is_frame = isinstance(X, pd.DataFrame)
        shape = pd.DataFrame(0.0, X.index, X.columns) if is_frame else X  # text is no error
        values, labels = validate_data(self, shape, y, dtype=np.float64, ensure_all_finite=False)
        columns = (X.infer_objects() if is_frame else pd.DataFrame(values)).items()
        table = {str(at): _cells(column) for at, (_, column) in enumerate(columns)}
        preparation = Preparation.fit(table)
        return preparation.transform(table), labels, preparation.text

    def _datasets(self, labels: NDArray[Any]) -> list[tuple[Any, ...]]:
        """Each dataset's name, attack rows and normal rows."""
        classes = np.unique(labels).tolist()
        normal = (
            [] if self.normal is None else np.atleast_1d(np.array(self.normal, object)).tolist()
        )
        if absent := [label for label in normal if label not in classes]:
            raise ValueError(f"normal: y has no label {absent[0]!r}, only {quoted_list(classes)}.")
        attacks = [label for label in classes if label not in normal]
        if len(classes) < 2 or not attacks:
            raise ValueError("y has 1 class, or only normal ones: there is nothing to tell apart.")
        if len(classes) == 2:  # each against the rest would be the same dataset twice
            attacks = attacks[-1:]
        is_normal = pd.Index(labels).isin(normal)
        sides = [(labels == a, is_normal if normal else labels != a) for a in attacks]
        return [
            (str(a), *map(np.flatnonzero, both)) for a, both in zip(attacks, sides, strict=True)
        ]

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class _Named(Section):
    rankers: Rankers


def _as_pandas(table: Any) -> Any:
    return table.to_pandas() if hasattr(table, "to_pandas") else table


def _without_times(X: Any) -> Any:
    """Durations become seconds, and datetimes a constant, which no method selects."""
    if isinstance(X, pd.DataFrame):
        X = X.copy(deep=False)
        for at, (_, column) in enumerate(list(X.items())):
            kind = pd.api.types.infer_dtype(column)
            if kind.startswith("timedelta"):
                X.isetitem(at, pd.to_timedelta(column).dt.total_seconds())
            elif kind.startswith(("date", "time", "period")):
                X.isetitem(at, np.zeros(len(X)))
    return X


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column.to_numpy(float, na_value=np.nan))
    return pa.array(column.astype("string").to_numpy(object, na_value=None), pa.string())
