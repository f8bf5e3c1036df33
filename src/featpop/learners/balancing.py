"""Make both classes count equally in training, by class weights or by synthetic rows."""

from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Mask

SMOTE_NEIGHBOURS = 5
"""The number of nearest rows of its class towards which SMOTE may move a row."""


def weight_keyword(estimator: Any) -> str | None:
    """Return the keyword under which `fit` takes the rows' weights, or None if it takes none.

    A pipeline hands them to its last step, and a search such as `GridSearchCV` to its estimator.
    """
    if hasattr(estimator, "steps"):
        step_name, last_step = estimator.steps[-1]
        keyword = weight_keyword(last_step)
        return f"{step_name}__{keyword}" if keyword else None
    parameters = signature(estimator.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    takes_any_keyword = any(item.kind is item.VAR_KEYWORD for item in parameters.values())
    if takes_any_keyword and hasattr(estimator, "estimator"):
        return weight_keyword(estimator.estimator)
    return None


def class_weights(attack: Mask) -> NDArray[np.float64]:
    """Return each row's weight, such that the two classes weigh the same and the mean is 1."""
    from sklearn.utils.class_weight import compute_sample_weight

    return compute_sample_weight("balanced", attack)


def oversampled(
    values: FeatureValues, attack: Mask, text: Mask, seed: int
) -> tuple[FeatureValues, Mask]:
    """Add rows to the smaller class by SMOTE until both are equal, and return values and classes.

    No cell may be missing. The columns that `text` marks get only existing categories. A class of
    few rows uses as many neighbours as it has, and a single row is simply repeated.
    """
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC, RandomOverSampler

    n_neighbours = min(SMOTE_NEIGHBOURS, int(np.bincount(attack).min()) - 1)
    if n_neighbours == 0:
        sampler = RandomOverSampler(random_state=seed)
    elif text.all():
        sampler = SMOTEN(k_neighbors=n_neighbours, random_state=seed)
    elif text.any():
        categorical = np.flatnonzero(text).tolist()
        sampler = SMOTENC(categorical, k_neighbors=n_neighbours, random_state=seed)
    else:
        sampler = SMOTE(k_neighbors=n_neighbours, random_state=seed)
    new_values, labels = sampler.fit_resample(values, attack.astype(np.int8))
    return np.ascontiguousarray(new_values, np.float32), labels == 1
