"""CatBoost on one thread throughout."""

from typing import Any

from catboost import CatBoostClassifier


class CatBoost(CatBoostClassifier):
    """Its `fit` ends by computing importances, and `thread_count` applies to neither that nor
    scoring. Each would start a thread for every core of the machine.
    """

    def get_feature_importance(self, **options: Any) -> Any:
        return super().get_feature_importance(**options, thread_count=1)

    def predict_proba(self, X: Any) -> Any:
        return super().predict_proba(X, thread_count=1)
