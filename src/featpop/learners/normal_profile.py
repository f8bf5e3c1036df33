"""UIAD's first stage as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from featpop.errors import quoted_list
from featpop.io.labels.guessing import normal_of
from featpop.learners.base import BinaryClassifier
from featpop.learners.profile import Profile


class NormalProfile(BinaryClassifier):
    """A classifier that flags the rows which depart from a profile of normal traffic.

    A row is flagged if it has a value that no normal training row had in that column, and if its
    size is also unlikely. Only the normal rows are learned from. The attack rows merely supply the
    label that `predict` gives to a flagged row.

    This is the first stage of the detector in the study `uiad`.

    Parameters
    ----------
    attributes : list of int, optional
        The indices of the columns in which to look for new values. By default, all columns.
    size : int, optional
        The index of the column that holds each row's size, such as the bytes sent. Without it,
        every row with a new value is flagged.
    sender : int, optional
        The index of the column that identifies each row's sender. A size is then compared with the
        normal sizes of its own sender, if that sender has at least 30 normal rows. Otherwise it is
        compared with those of all senders.
    bound : float, default=0.05
        A size is unlikely if Chebyshev's inequality gives it at most this probability.
    normal : str or number, optional
        The label of normal rows. By default it is the text label that has a name like `normal` or
        `benign`, or the lower of two numeric labels if neither is negative. With any other labels,
        `fit` raises an error that asks for this parameter.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two labels, in sorted order.
    normal_ : str or number
        The label that was taken for normal.
    profile_ : Profile
        The values and sizes of the normal training rows.
    n_features_in_ : int
        The number of features seen during `fit`.

    Examples
    --------
    The columns are a port and a size. The second row to classify has a new port, but it is not
    flagged, because its size is usual. The third row has a new size, which is also unlikely.

    >>> from featpop import NormalProfile
    >>> X = [[80, 100], [80, 120], [80, 100], [80, 120], [22, 900]]
    >>> y = ["good", "good", "good", "good", "bad"]
    >>> model = NormalProfile(size=1, normal="good").fit(X, y)
    >>> model.predict([[80, 120], [22, 110], [80, 500]]).tolist()
    ['good', 'good', 'bad']
    """

    def __init__(
        self,
        attributes: Sequence[int] | None = None,
        size: int | None = None,
        sender: int | None = None,
        bound: float = 0.05,
        normal: Any = None,
    ) -> None:
        self.attributes = attributes
        self.size = size
        self.sender = sender
        self.bound = bound
        self.normal = normal

    def fit(self, X: Any, y: Any) -> Self:
        """Build the profile of the normal rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The training rows, which must be numbers without missing values.
        y : array-like of shape (n_rows,)
            The label of each row. There must be exactly two distinct labels.

        Returns
        -------
        self
            The fitted classifier.
        """
        X, is_second_class = self._validate_training_rows(X, y)
        classes = self.classes_.tolist()
        self.normal_ = self._normal_label(classes)
        is_normal = is_second_class if self.normal_ == classes[1] else ~is_second_class
        attributes = range(X.shape[1]) if self.attributes is None else self.attributes
        self.profile_ = Profile.of(X[is_normal], attributes, self.size, self.sender, self.bound)
        return self

    def _normal_label(self, classes: list[Any]) -> Any:
        """Return which of the two sorted labels is normal, or raise an error if that is unclear."""
        if self.normal is not None:
            likely_labels = [self.normal]
        elif isinstance(classes[0], str):
            likely_labels = normal_of(classes)
        else:
            likely_labels = classes[:1] if classes[0] >= 0 else []
        if len(likely_labels) != 1 or likely_labels[0] not in classes:
            raise ValueError(
                "NormalProfile cannot tell which label is normal:"
                f" pass normal= with one of {quoted_list(classes)}."
            )
        return likely_labels[0]

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the attack label for each flagged row, and the normal label for all others.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes_` for each row.
        """
        X = self._validate_new_rows(X)
        flagged = self.profile_.fields(X)[:, 0] > 0
        is_second_class = ~flagged if self.classes_[1] == self.normal_ else flagged
        return self.classes_[is_second_class.astype(np.intp)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # It matches values exactly, so it scores poorly on scikit-learn's continuous test data.
        tags.classifier_tags.poor_score = True
        return tags
