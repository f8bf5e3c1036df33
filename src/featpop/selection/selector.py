"""Offer feature popularity as a scikit-learn selector."""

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

from featpop.arrays import Mask, RowIndices, Times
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

    Each label in `y` that is not normal is an attack. Its rows and the normal rows form a dataset.
    The features are first screened against shuffled labels. If no feature passes this screen, none
    is selected, except by the method "paper".

    This is a scikit-learn selector. After `fit`, `get_feature_names_out()` returns the names of the
    selected features, and `get_support()` returns a mask of them.

    The cells of a pandas or polars frame are read as the workflow reads those of a file: text
    becomes categories, and cells may be missing. A column of datetimes is never selected.

    Parameters
    ----------
    normal : label or list of labels, default=None
        The labels in `y` that stand for harmless traffic. With None, each class is set against
        all other classes.
    method : {"shortlist", "calibrated", "paper"}, default="shortlist"
        The way to select features. "shortlist" picks the few features that together detect all
        attacks best. "calibrated" lets rankers vote among the features that pass the screen.
        "paper" votes exactly as published, and selects features even if the labels are shuffled.
        If you set `rankers`, `top_n` or `fst_a`, the shortlist is chosen from the result of the
        calibrated vote. Otherwise it needs no vote.
    rankers : list, default=None
        The rankers that vote. Each is the name of a built-in ranker, a function `f(X, y)` that
        scores the columns, an estimator with importances, or a dict like an entry in a config.
        With None, the paper's seven rankers vote.
    top_n : int, default=None
        The number of features that each ranker lists. None means 20.
    fst_a : int, default=None
        The number of rankers that must list a feature. None means a majority for the methods
        "paper" and "calibrated", and one ranker for the method "shortlist".
    ds_a : int, default=None
        The number of datasets that must agree on a feature. None means two, or one if there is
        only one dataset.
    shortlist_size : int, default=None
        The largest number of features to select. None means 8 for the method "shortlist", and no
        limit for the other methods.
    max_rows : int, default=5000
        The largest number of rows of each class in the balanced sample on which features are
        selected.
    random_state : int, RandomState instance or None, default=0
        The seed of all random draws. An integer has the same meaning as `seed` in a config.

    Attributes
    ----------
    support_ : ndarray of bool, shape (n_features,)
        Whether each feature is selected.
    p_values_ : DataFrame, shape (n_features, n_datasets)
        The p-value of each feature in the screen against shuffled labels.
    votes_ : DataFrame, shape (n_features, n_datasets)
        The number of rankers that list each feature. For the method "shortlist", these are the
        calibrated votes. If `fit` needed no vote, the rankers run when this attribute or `scores_`
        is first read.
    scores_ : DataFrame, shape (n_features, n_datasets * n_rankers)
        The score of each feature, with a column for each pair of a dataset and a ranker.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of str, shape (n_features,)
        The names of those features. It exists only if `X` has column names that are all strings.

    Examples
    --------
    Of these three random features, only `gap` differs between the attacks and the normal rows.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from featpop import FeaturePopularity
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
        """Select the features.

        Parameters
        ----------
        X : DataFrame or array-like, shape (n_rows, n_features)
            The feature values, with a row for each flow.
        y : array-like, shape (n_rows,)
            The label of each row.
        groups : array-like or DataFrame, default=None
            The group of each row, or several columns that together give it, such as the two
            addresses. The screen does not treat the rows of one group as independent.
        time : array-like, shape (n_rows,), default=None
            The time of each row, as datetimes, text or seconds. The times divide an attack into
            episodes, and the screen does not treat the rows of one episode as independent. With
            None, the first column of datetimes in `X` is used, if there is one.

        Returns
        -------
        self : FeaturePopularity
            The fitted selector.
        """
        X, groups, time = map(_as_pandas, (X, groups, time))
        if time is None:
            time = _first_datetime_column(X)
        values, labels, is_text = self._prepare(_times_to_numbers(X), y)
        check_classification_targets(labels)
        default_names = [f"x{i}" for i in range(len(is_text))]
        names = list(getattr(self, "feature_names_in_", default_names))
        seed = self._seed()
        sample = _sample_sorted_by_name(values, labels, names, is_text)
        check_consistent_length(labels, groups, time)
        if groups is not None:
            group_columns = [_as_arrow(column) for _, column in pd.DataFrame(groups).items()]
            sample = replace(sample, groups=group_hashes(group_columns))
        times = None if time is None else _parse_times(time)
        pools = [
            Pool.draw(
                dataset, attack_rows, normal_rows, sample.__getitem__, seed, self.max_rows, times
            )
            for dataset, attack_rows, normal_rows in self._datasets(labels)
        ]
        self._selection = select(
            pools,
            method=self.method,
            rankers=self._checked_rankers(),
            top_n=self.top_n,
            fst_a=self.fst_a,
            ds_a=self.ds_a,
            shortlist_size=self.shortlist_size,
        )
        self._feature_names = names
        self.support_ = np.isin(names, self._selection.features)
        screened = self._selection.screen
        self.p_values_ = screened.pivot(index="feature", columns="dataset", values="p").loc[names]
        return self

    def transform(self, X: Any) -> Any:
        """Reduce `X` to the selected features.

        Parameters
        ----------
        X : DataFrame or array-like, shape (n_rows, n_features)
            Rows with the same columns as in `fit`.

        Returns
        -------
        ndarray or DataFrame, shape (n_rows, n_selected_features)
            The selected columns, with durations in seconds. `set_output` chooses the type.
        """
        return super().transform(_times_to_numbers(_as_pandas(X)))

    @property
    def votes_(self) -> pd.DataFrame:
        """The number of rankers that list each feature, with a column for each dataset."""
        rankings = self._selection.rankings
        ballots = rankings.assign(votes=rankings["rank"] <= self._selection.top_n)
        votes = ballots.pivot_table("votes", index="feature", columns="dataset", aggfunc="sum")
        return votes.loc[self._feature_names]

    @property
    def scores_(self) -> pd.DataFrame:
        """The score of each feature, with a column for each pair of a dataset and a ranker."""
        rankings = self._selection.rankings
        scores = rankings.pivot(index="feature", columns=["dataset", "ranker"], values="score")
        return scores.loc[self._feature_names]

    def _seed(self) -> int:
        """Return `random_state` if it is an integer, and otherwise draw a seed from it."""
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _checked_rankers(self) -> list[Component] | None:
        """Return the parameter `rankers` as components. A bare name that repeats counts once."""
        if self.rankers is None:
            return None
        entries = self.rankers if isinstance(self.rankers, list | tuple) else [self.rankers]
        rankers: list[Component] = []
        for entry in entries:
            ranker = _as_ranker(entry, earlier_rankers=rankers)
            check_parameters(ranker)
            is_repeated_name = isinstance(entry, str) and entry in rankers
            if not is_repeated_name:
                rankers.append(ranker)
        check_known(list(rankers), EVERY_RANKER)
        return rankers

    def _prepare(self, X: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[Any], Mask]:
        """Validate the input, and turn its cells into numbers as the workflow does.

        Return the values, the labels, and a mask of the columns that hold category codes.
        """
        is_frame = isinstance(X, pd.DataFrame)
        # scikit-learn would refuse text, so it checks a frame of zeros with the same columns.
        numeric = pd.DataFrame(0.0, X.index, X.columns) if is_frame else X
        values, labels = validate_data(self, numeric, y, dtype=np.float64, ensure_all_finite=False)
        frame = X.infer_objects() if is_frame else pd.DataFrame(values)
        columns = {str(i): _as_arrow(column) for i, (_, column) in enumerate(frame.items())}
        preparation = Preparation.fit(columns)
        return preparation.transform(columns), labels, preparation.text

    def _datasets(self, labels: NDArray[Any]) -> list[tuple[str, RowIndices, RowIndices]]:
        """Return the name, the attack rows and the normal rows of each dataset."""
        classes = np.unique(labels).tolist()
        normal_labels = self._normal_labels(classes)
        attack_labels = [label for label in classes if label not in normal_labels]
        if len(classes) < 2 or not attack_labels:
            raise ValueError(
                "y has only 1 class, or only normal ones, so there is nothing to tell apart."
                " Pass rows of at least two classes, of which at least one is not in `normal`."
            )
        if len(classes) == 2:
            # Setting each of two classes against the other would give the same dataset twice.
            attack_labels = attack_labels[-1:]
        has_normal_label = pd.Index(labels).isin(normal_labels)
        datasets = []
        for label in attack_labels:
            is_attack = labels == label
            is_normal = has_normal_label if normal_labels else ~is_attack
            datasets.append((str(label), np.flatnonzero(is_attack), np.flatnonzero(is_normal)))
        return datasets

    def _normal_labels(self, classes: list[Any]) -> list[Any]:
        """Return the parameter `normal` as a list, and check that each label is a class of `y`."""
        if self.normal is None:
            return []
        normal_labels = np.atleast_1d(np.array(self.normal, object)).tolist()
        for label in normal_labels:
            if label not in classes:
                raise ValueError(
                    f"y has no label {label!r}, only {quoted_list(classes)}."
                    " Set `normal` to one or more of these."
                )
        return normal_labels

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class _RankerSettings(Section):
    """A config section with one key, through which a ranker gets the checks of a config."""

    rankers: Rankers


def _as_ranker(entry: Any, earlier_rankers: Sequence[Component]) -> Component:
    """Turn one entry of the parameter `rankers` into a component.

    A function or estimator is named after itself or its class. If an earlier ranker has that name,
    the entry's position is appended.
    """
    if isinstance(entry, str | dict):
        settings = validated(_RankerSettings, {"rankers": entry}, "")
        return Component.of(settings.rankers[0])
    name = getattr(entry, "__name__", type(entry).__name__)
    if name in earlier_rankers:
        name = f"{name} {len(earlier_rankers) + 1}"
    return Component(name, entry)


def _sample_sorted_by_name(
    values: NDArray[np.float64], labels: NDArray[Any], names: list[str], is_text: Mask
) -> Sample:
    """Return a sample whose columns are sorted by name, so that their order in `X` has no effect.

    The workflow sorts them in the same way. The sample's field `attack` holds the labels until
    `Pool.draw` replaces it for each dataset.
    """
    sorted_names = by_name(names)
    order = pd.Index(names).get_indexer(sorted_names)
    return Sample.of(values[:, order], labels, sorted_names, is_text[order])


def _as_pandas(table: Any) -> Any:
    """Convert a frame or series of a library such as polars, and return anything else unchanged."""
    return table.to_pandas() if hasattr(table, "to_pandas") else table


def _first_datetime_column(X: Any) -> pd.Series | None:
    if isinstance(X, pd.DataFrame):
        for _, column in X.items():
            if column.dtype.kind == "M":
                return column
    return None


def _parse_times(time: Any) -> Times:
    """Return each time in seconds. Dates are read day first or month first, as is likelier."""
    cells = _as_arrow(pd.Series(time))
    return likeliest([seconds(cells, day_first=day_first) for day_first in (True, False)])


def _times_to_numbers(X: Any) -> Any:
    """Return a frame with its durations in seconds, and with zeros in place of dates and times.

    No method selects a constant column. An input that is no frame is returned unchanged.
    """
    if not isinstance(X, pd.DataFrame):
        return X
    X = X.copy(deep=False)
    for i, (_, column) in enumerate(list(X.items())):
        kind = pd.api.types.infer_dtype(column)
        if kind.startswith("timedelta"):
            X.isetitem(i, pd.to_timedelta(column).dt.total_seconds())
        elif kind.startswith(("date", "time", "period")):
            X.isetitem(i, np.zeros(len(X)))
    return X


def _as_arrow(column: pd.Series) -> pa.Array:
    """Return a column as an Arrow array: of floats if it is numeric, and otherwise of strings."""
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column.to_numpy(float, na_value=np.nan))
    return pa.array(column.astype("string").to_numpy(object, na_value=None), pa.string())
