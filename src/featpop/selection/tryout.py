"""Try a ranker or classifier on a few made-up rows, so a mistake shows before the long work."""

from inspect import signature
from numbers import Integral

import numpy as np

from featpop.components import Component
from featpop.data.splitting.samples import Sample
from featpop.errors import InputError, did_you_mean
from featpop.learners.catalog import LEARNERS, learner_of
from featpop.selection.rankers.scoring import score

ROWS, COLUMNS = 200, 12
_ON_LIGHTGBM = {"rfe": {"size", "step"}, "shap": set()}
"""The baselines whose parameters are LightGBM's, each with those that it has besides."""
_ROUNDS = ("n_estimators", "num_iterations", "rounds")


def try_out(kind: str, method: Component) -> bytes:
    attack = np.arange(ROWS) % 2 == 1
    values = np.random.default_rng(0).integers(8, size=(ROWS, COLUMNS)) + attack[:, None]
    sample = Sample.of(values.astype(float), attack)
    check_parameters(method)
    with method.explaining_failures():
        if kind == "ranker":
            score(method, sample, seed=0)
            return b""
        model = learner_of(method).as_published().fit(sample, 0)
        if not _tells_classes(model.estimator):
            raise InputError(f"{method} is no classifier: it does not learn from the labels.")
        if model(sample.values).shape != (ROWS,):
            raise InputError(f"{method} must give one score for each row.")
    return b""


def check_parameters(method: Component) -> None:
    """Refuse a built-in's unknown parameter, which LightGBM and XGBoost would pass over."""
    source = "lightgbm" if str(method.source) in _ON_LIGHTGBM else method.source
    if method.is_user_defined or not method.params or source not in LEARNERS:
        return
    build = learner_of(Component(source, params=method.params)).build()
    parameters = getattr(build, "parameters", lambda: set(signature(build).parameters))()
    known = sorted(parameters | _ON_LIGHTGBM.get(method.source, set()))
    for key, value in method.params.items():
        if key not in known:
            hint = did_you_mean(key, known) if known else "it takes none"
            raise InputError(f"{method}: unknown parameter {key!r}; {hint}")
        if key in _ROUNDS and not (isinstance(value, Integral) and int(value) > 0):
            raise InputError(f"{method}: {key} must be a whole number above 0, not {value!r}.")


def _tells_classes(estimator: object) -> bool:
    from sklearn.utils import get_tags

    kind = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    return kind not in ("outlier_detector", "clusterer", "density_estimator")
