"""The base class that gives featpop's public classifiers scikit-learn's checks of their input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier that accepts exactly two classes."""

    def _validate_training_rows(
        self, X: Any, y: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Check the input of `fit`, and set `classes_` to the two labels in sorted order.

        Return X as an array, and a mask of the rows that have the second label.
        """
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, class_indices = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported.")
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, but the classifier needs two.")
        return X, class_indices == 1

    def _validate_new_rows(self, X: Any) -> NDArray[np.float64]:
        """Check that the classifier is fitted and that X has its features. Return X as an array."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
