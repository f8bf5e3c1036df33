"""Try a ranker or classifier on a few made-up rows, so a mistake shows before the long work."""

from inspect import signature
from numbers import Integral

import numpy as np

from featpop.components import Component
from featpop.data.splitting.samples import Sample
from featpop.errors import InputError, did_you_mean
from featpop.learners.catalog import LEARNERS, learner_of
from featpop.selection.rankers.scoring import score

N_ROWS = 200
N_COLUMNS = 12
_LIGHTGBM_BASELINES = {"rfe": {"size", "step"}, "shap": set(), "forward": {"size", "folds"}}
"""The baselines that take LightGBM's parameters, each with the parameters that it takes besides."""
_ROUND_COUNT_PARAMETERS = ("n_estimators", "num_iterations", "rounds")
"""The names under which the built-in learners take their number of trees or rounds."""


def try_out(kind: str, method: Component, balancing: str = "undersample") -> bytes:
    """Run a component on made-up rows, and raise an InputError if it fails.

    `kind` is "ranker" or "classifier", and a classifier is fitted with this `balancing`. The result
    is the empty content of the file that marks the job as done.
    """
    sample = _made_up_sample()
    check_parameters(method)
    with method.explaining_failures():
        if kind == "ranker":
            score(method, sample, seed=0)
        else:
            _try_classifier(method, sample, balancing)
    return b""


def check_parameters(component: Component) -> None:
    """Raise an InputError if a built-in learner gets an unknown parameter or no rounds.

    LightGBM and XGBoost would silently ignore an unknown parameter. The user's own components,
    and rankers that are not based on a learner, are not checked.
    """
    if component.is_user_defined or not component.params:
        return
    learner_name = "lightgbm" if component.source in _LIGHTGBM_BASELINES else component.source
    if learner_name not in LEARNERS:
        return
    known = _known_parameters(component, learner_name)
    for key, value in component.params.items():
        if key not in known:
            hint = did_you_mean(key, known) if known else "it takes none"
            raise InputError(f"{component}: unknown parameter {key!r}; {hint}")
        if key in _ROUND_COUNT_PARAMETERS and not (isinstance(value, Integral) and int(value) > 0):
            raise InputError(f"{component}: {key} must be a whole number above 0, not {value!r}.")


def _known_parameters(component: Component, learner_name: str) -> list[str]:
    """Return the sorted names of the parameters of a component that is based on this learner."""
    build = LEARNERS[learner_name].build()
    # featpop's wrappers of the boosters list their parameters, which no signature shows.
    parameters = build.parameters() if hasattr(build, "parameters") else signature(build).parameters
    return sorted({*parameters, *_LIGHTGBM_BASELINES.get(component.source, ())})


def _made_up_sample() -> Sample:
    """Return rows of small whole numbers, which are higher by 1 on average in the attack rows."""
    attack = np.arange(N_ROWS) % 2 == 1
    values = np.random.default_rng(0).integers(8, size=(N_ROWS, N_COLUMNS)) + attack[:, None]
    return Sample.of(values.astype(float), attack)


def _try_classifier(classifier: Component, sample: Sample, balancing: str) -> None:
    model = learner_of(classifier).as_published().balanced_by(balancing).fit(sample, 0)
    if _is_unsupervised(model.estimator):
        raise InputError(
            f"{classifier} is no classifier: it does not learn from the labels."
            " Name a supervised estimator in its place."
        )
    shape = model(sample.values).shape
    if shape != (N_ROWS,):
        raise InputError(
            f"{classifier} must give one score for each row, but for {N_ROWS} rows it gave an array"
            f" of the shape {shape}."
        )


def _is_unsupervised(estimator: object) -> bool:
    """Return whether the estimator's scikit-learn tags say that it ignores the labels."""
    from sklearn.utils import get_tags

    if not hasattr(estimator, "__sklearn_tags__"):
        return False
    estimator_type = get_tags(estimator).estimator_type
    return estimator_type in ("outlier_detector", "clusterer", "density_estimator")
