"""CatBoost, restricted to one thread throughout."""

from typing import Any

from catboost import CatBoostClassifier


class CatBoost(CatBoostClassifier):
    """A `CatBoostClassifier` that also scores rows and computes importances on one thread.

    The parameter `thread_count` applies to neither, so each would start a thread for every core of
    the machine. That affects training too, because `fit` ends by computing importances.
    """

    def get_feature_importance(self, **options: Any) -> Any:
        """Return CatBoost's feature importances, computed on one thread."""
        return super().get_feature_importance(**options, thread_count=1)

    def predict_proba(self, X: Any) -> Any:
        """Return each row's probability of each class, computed on one thread."""
        return super().predict_proba(X, thread_count=1)
