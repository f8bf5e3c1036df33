"""Support vector regression on the labels 0 and 1, which says attack above 0.5."""

from typing import Any

from sklearn.svm import SVR

ENCODED = True


class Classifying(SVR):
    def decision_function(self, X: Any) -> Any:
        return self.predict(X) - 0.5


def build(seed: int, threads: int, rows: int) -> Classifying:
    return Classifying()
