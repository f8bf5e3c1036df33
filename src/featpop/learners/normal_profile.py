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
    """Flags a row that has a value which normal traffic never had, and also an unlikely size.

    Only the normal rows are learned.

    Parameters
    ----------
    attributes : the numbers of the columns to profile. With None, all.
    size : the number of the column of sizes. With None, every row with a new value is flagged.
    sender : the number of the column that says whose usual size counts.
    bound : a size is unlikely if Chebyshev's inequality gives it at most this probability.
    normal : the normal label. With None it is the one named like `normal` or `benign`, or the lower
        of two numbers from 0 up. Other labels are an error.

    Examples
    --------
    >>> rows = [[80, 100], [80, 120], [80, 100], [80, 120], [22, 900]]
    >>> model = NormalProfile(size=1, normal="good").fit(rows, ["good"] * 4 + ["bad"])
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
        self.attributes, self.size, self.sender, self.bound = attributes, size, sender, bound
        self.normal = normal

    def fit(self, X: Any, y: Any) -> Self:
        X, is_second = self._training(X, y)
        classes = self.classes_.tolist()
        if self.normal is not None:
            normal = [self.normal]
        elif isinstance(classes[0], str):
            normal = normal_of(classes)
        else:
            normal = classes[:1] if classes[0] >= 0 else []
        if len(normal) != 1 or normal[0] not in classes:
            raise ValueError(
                f"Say which label is normal: pass normal= one of {quoted_list(classes)}."
            )
        self.normal_ = normal[0]
        rows = X[is_second == classes.index(self.normal_)]
        attributes = range(X.shape[1]) if self.attributes is None else self.attributes
        self.profile_ = Profile.of(rows, attributes, self.size, self.sender, self.bound)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        X = self._new(X)
        flagged = self.profile_.fields(X)[:, 0] > 0
        return self.classes_[(flagged ^ (self.classes_[1] == self.normal_)).astype(np.intp)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # it matches values exactly
        return tags
