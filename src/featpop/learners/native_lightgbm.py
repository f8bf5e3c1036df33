"""LightGBM through its native interface, which fits the models of `LGBMClassifier` at less cost."""

import re
from typing import Any, Self

import lightgbm
import numpy as np
from numpy.typing import NDArray


class LightGBM:
    """A LightGBM classifier for the labels 0 and 1.

    Further parameters are passed to LightGBM, under their main names or those of `LGBMClassifier`.
    Only that class honours all of them, such as `class_weight`, so a user's parameters go to it.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        importance_type: str = "split",
        random_state: int = 0,
        **params: Any,
    ) -> None:
        self.n_estimators = n_estimators
        self.importance_type = importance_type
        self.params: dict[str, Any] = {"objective": "binary", "seed": random_state} | params

    @staticmethod
    def parameters() -> set[str]:
        """Return the names of the parameters that a user may set.

        Callers check names against these, because LightGBM silently ignores an unknown one.
        """
        # The text of any fitted model lists the main names.
        booster = LightGBM(1, verbose=-1).fit(np.eye(2), np.arange(2)).booster_
        main_names = re.findall(r"^\[(\w+):", booster.model_to_string(), re.MULTILINE)
        without_effect = {"early_stopping_round"}  # No rows are held out to stop early on.
        return {*main_names, *lightgbm.LGBMClassifier().get_params()} - without_effect

    def fit(self, X: NDArray[Any], y: NDArray[Any], sample_weight: Any = None) -> Self:
        """Train the model. `y` is 1 for an attack row and 0 otherwise."""
        rows = lightgbm.Dataset(X, y, weight=sample_weight, params=self.params)
        self.booster_ = lightgbm.Booster(self.params, rows)
        # On few rows, `lightgbm.train` would spend much of its time on the work around this loop.
        for _ in range(self.params.get("num_iterations", self.n_estimators)):
            self.booster_.update()
        return self

    def predict_proba(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """Return each row's probabilities of being normal and of being an attack, as rows x 2."""
        scores = np.asarray(self.booster_.predict(X, num_threads=self.params.get("n_jobs", 0)))
        return np.column_stack([1 - scores, scores])

    @property
    def feature_importances_(self) -> NDArray[Any]:
        """The importance of each feature, of the kind that `importance_type` names."""
        return self.booster_.feature_importance(self.importance_type)
