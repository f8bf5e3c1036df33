"""Try a ranker or classifier on a few made-up rows, so a mistake shows before the long work."""

import numpy as np

from featpop.data.sampling import Sample
from featpop.errors import InputError, nearest
from featpop.methods import Method
from featpop.models.learners import LEARNERS, learner_of
from featpop.selection.rankers import score

ROWS, COLUMNS = 200, 12
_ON_LIGHTGBM = {"rfe": {"size", "step"}, "shap": set()}
"""The baselines whose parameters are LightGBM's, each with those that it has besides."""


def try_out(kind: str, method: Method) -> bytes:
    attack = np.arange(ROWS) % 2 == 1
    values = np.random.default_rng(0).integers(8, size=(ROWS, COLUMNS)) + attack[:, None]
    sample = Sample.of(values.astype(float), attack)
    check_parameters(method)
    with method.blamed():
        if kind == "ranker":
            score(method, sample, seed=0)
            return b""
        model = learner_of(method).as_published().fit(sample, 0)
        if not _tells_classes(model.estimator):
            raise InputError(f"{method} is no classifier: it does not learn from the labels.")
        if model(sample.values).shape != (ROWS,):
            raise InputError(f"{method} must give one score for each row.")
    return b""


def check_parameters(method: Method) -> None:
    """LightGBM and XGBoost pass over a parameter that they do not know."""
    if method.is_own or not method.params:
        return
    learner = LEARNERS.get("lightgbm" if method.source in _ON_LIGHTGBM else method.source)
    if learner and (parameters := getattr(learner.build(), "parameters", None)):
        known = sorted(parameters() | _ON_LIGHTGBM.get(method.source, set()))
        for key in method.params.keys() - known:
            raise InputError(f"{method}: unknown parameter {key!r}; {nearest(key, known)}")


def _tells_classes(estimator: object) -> bool:
    from sklearn.utils import get_tags

    kind = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    return kind not in ("outlier_detector", "clusterer", "density_estimator")
