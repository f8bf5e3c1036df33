"""XGBoost through its own interface: the models of `XGBClassifier`, at less cost."""

from typing import Any, Self

import numpy as np
import xgboost
from numpy.typing import NDArray


class XGBoost:
    """`params` are XGBoost's."""

    def __init__(
        self,
        n_estimators: int = 100,
        importance_type: str = "gain",
        random_state: int = 0,
        **params: Any,
    ) -> None:
        self.n_estimators, self.importance_type = n_estimators, importance_type
        self.params = {"objective": "binary:logistic", "seed": random_state} | params

    @staticmethod
    def parameters() -> set[str]:
        """The library only warns of any other."""
        return {"eta", "alpha", "lambda", *xgboost.XGBClassifier().get_params()}

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        rows = xgboost.DMatrix(X, y, nthread=self.params.get("n_jobs"))
        self.booster_ = xgboost.Booster(self.params, [rows])
        for at in range(self.n_estimators):  # `xgboost.train` would end by copying the model
            self.booster_.update(rows, at)
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float32]:
        share = self.booster_.inplace_predict(X)
        return np.column_stack([1 - share, share])

    @property
    def feature_importances_(self) -> NDArray[np.float32]:
        used = self.booster_.get_score(importance_type=self.importance_type)
        scores = np.array(
            [used.get(f"f{at}", 0) for at in range(self.booster_.num_features())], "f4"
        )
        return scores / (scores.sum() or 1)
