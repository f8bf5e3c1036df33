"""LightGBM through its own interface: the models of `LGBMClassifier`, at less cost."""

import re
from typing import Any, Self

import lightgbm
import numpy as np
from numpy.typing import NDArray


class LightGBM:
    """`params` are LightGBM's, by their main names or those of `LGBMClassifier`."""

    def __init__(
        self,
        n_estimators: int = 100,
        importance_type: str = "split",
        random_state: int = 0,
        **params: Any,
    ) -> None:
        self.n_estimators, self.importance_type = n_estimators, importance_type
        self.params: dict[str, Any] = {"objective": "binary", "seed": random_state} | params

    @staticmethod
    def parameters() -> set[str]:
        """The library ignores any other without a word. A model's text lists its main names."""
        booster = LightGBM(1, verbose=-1).fit(np.eye(2), np.arange(2)).booster_
        main = re.findall(r"^\[(\w+):", booster.model_to_string(), re.MULTILINE)
        without_effect = {"class_weight", "early_stopping_round"}  # no rows are held out to stop on
        return {*main, *lightgbm.LGBMClassifier().get_params()} - without_effect

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        self.booster_ = lightgbm.Booster(self.params, lightgbm.Dataset(X, y, params=self.params))
        # On few rows, `lightgbm.train` spends a good part of its time around this loop.
        for _ in range(self.params.get("num_iterations", self.n_estimators)):
            self.booster_.update()
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float64]:
        share = np.asarray(self.booster_.predict(X, num_threads=self.params.get("n_jobs", 0)))
        return np.column_stack([1 - share, share])

    @property
    def feature_importances_(self) -> NDArray[Any]:
        return self.booster_.feature_importance(self.importance_type)
