"""XGBoost through its native interface, which fits the models of `XGBClassifier` at less cost."""

from typing import Any, Self

import numpy as np
import xgboost
from numpy.typing import NDArray


def library_classifier(random_state: int = 0, **params: Any) -> xgboost.XGBClassifier:
    """Return XGBoost's own classifier, whose signature does not show that it takes a seed."""
    return xgboost.XGBClassifier(random_state=random_state, **params)


class XGBoost:
    """An XGBoost classifier for the labels 0 and 1, with featpop's own parameters.

    Further parameters are passed to the booster, so those that only `XGBClassifier` knows, such as
    `missing`, have no effect. A user's parameters therefore go to `library_classifier`.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        importance_type: str = "gain",
        random_state: int = 0,
        **params: Any,
    ) -> None:
        self.n_estimators = n_estimators
        self.importance_type = importance_type
        self.params = {"objective": "binary:logistic", "seed": random_state} | params

    @staticmethod
    def parameters() -> set[str]:
        """Return the names of the parameters that a user may set.

        Callers check names against these, because XGBoost only warns of an unknown one.
        """
        return {"eta", "alpha", "lambda", *xgboost.XGBClassifier().get_params()}

    def fit(self, X: NDArray[Any], y: NDArray[Any], sample_weight: Any = None) -> Self:
        """Train the model. `y` is 1 for an attack row and 0 otherwise."""
        rows = xgboost.DMatrix(X, y, weight=sample_weight, nthread=self.params.get("n_jobs"))
        self.booster_ = xgboost.Booster(self.params, [rows])
        # This loop replaces `xgboost.train`, which would end by copying the model.
        for iteration in range(self.n_estimators):
            self.booster_.update(rows, iteration)
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float32]:
        """Return each row's probabilities of being normal and of being an attack, as rows x 2."""
        scores = self.booster_.inplace_predict(X)
        return np.column_stack([1 - scores, scores])

    @property
    def feature_importances_(self) -> NDArray[np.float32]:
        """Each feature's share of the total importance, which is 0 if no split uses the feature."""
        by_name = self.booster_.get_score(importance_type=self.importance_type)
        names = [f"f{i}" for i in range(self.booster_.num_features())]
        importances = np.array([by_name.get(name, 0) for name in names], np.float32)
        return importances / (importances.sum() or 1)
