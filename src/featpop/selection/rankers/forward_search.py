"""Run scikit-learn's forward selection with little overhead, and keep the order of its picks."""

from collections.abc import Callable
from typing import Any, Self

from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold


def forward_order(
    X: NDArray[Any],
    y: NDArray[Any],
    size: int,
    folds: StratifiedKFold,
    new_model: Callable[[], Any],
) -> list[int]:
    """Return the indices of up to `size` columns, in the order that forward selection picks them.

    Each step adds the column that gives a model from `new_model` the highest mean AUC over `folds`.
    """
    columns = range(X.shape[1])
    n_searched = min(size, len(columns) - 1)  # scikit-learn refuses to select every column.
    picks: list[int] = []
    if n_searched > 0:
        selector = _OrderedSelector(
            _Clonable(new_model),
            n_features_to_select=n_searched,
            scoring=_auc,
            cv=list(folds.split(X, y)),
        )
        with config_context(skip_parameter_validation=True, assume_finite=True):
            picks = selector.fit(X, y).picks_
    return [*picks, *(column for column in columns if column not in picks)][:size]


class _OrderedSelector(SequentialFeatureSelector):
    """A `SequentialFeatureSelector` that also lists its picks in order, as `picks_`."""

    def _get_best_new_feature_score(self, *args: Any, **kwargs: Any) -> tuple[int, float]:
        """Take one step of scikit-learn's search, and record the column that it picks."""
        column, score = super()._get_best_new_feature_score(*args, **kwargs)
        self.picks_: list[int] = [*getattr(self, "picks_", []), int(column)]
        return column, score


class _Clonable(BaseEstimator):
    """An estimator that scikit-learn can clone, around one that it cannot, such as `LightGBM`."""

    def __init__(self, new_model: Callable[[], Any]) -> None:
        self.new_model = new_model

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        """Train the model, which is then `model_`."""
        self.model_ = self.new_model().fit(X, y)
        return self


def _auc(estimator: _Clonable, X: NDArray[Any], y: NDArray[Any]) -> float:
    """Return the AUC from the ranks of the attack rows, without `roc_auc_score`'s slow checks."""
    attack_ranks = rankdata(estimator.model_.predict_proba(X)[:, 1])[y == 1]
    n_attacks = len(attack_ranks)
    return (attack_ranks.mean() - (n_attacks + 1) / 2) / (len(y) - n_attacks)
