"""Every classifier, in one table. A learner's library is imported only when it is first fitted."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from featpop.components import Component

if TYPE_CHECKING:
    from featpop.data.splitting.samples import Sample
    from featpop.learners.model import Model

MEDIAN_ROWS = 1_000_000
"""With more training rows, evenly spaced ones give the medians."""
SMALL = 100
"""Below this many training rows, the boosters' least leaf sizes shrink in proportion."""

Params = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Learner:
    """A scikit-learn classifier, and how to set it up.

    >>> LEARNERS["random_forest"].as_published().params
    {'n_estimators': 5, 'max_depth': 6}
    """

    estimator: str | Callable[..., Any]
    """Its class or a function that returns it, or their import path. `random_state` is seeded."""
    params: Params = field(default_factory=dict)
    published: Params = field(default_factory=dict)
    """What the feature popularity paper sets on top of `params`."""
    quick: Params = field(default_factory=dict)
    """What makes it small enough to fit thousands of times, where only importances are wanted."""
    by_rows: Callable[[int], Params] | None = None
    """Parameters that depend on the number of training rows."""
    threads: str | None = None
    """The parameter for its number of threads, which is set to 1."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Maps a parameter's alias to the name used here, such as `depth` to `max_depth`."""
    encoded: bool = False
    """Whether it needs numbers on one scale, and categories one-hot."""
    trees: str | None = None
    """The function in `featpop.trees.converters` that reads its trees, for fast scoring."""

    def with_params(self, **params: Any) -> "Learner":
        return replace(self, params={**self.params, **params})

    def as_published(self) -> "Learner":
        return self.with_params(**self.published)

    def as_quick(self) -> "Learner":
        return self.with_params(**self.quick)

    def imported(self) -> "Learner":
        """Import its library now, so that this does not count as time spent on training."""
        self.build()
        return self

    def params_for(self, rows: int) -> dict[str, Any]:
        return {**(self.by_rows(rows) if self.by_rows else {}), **self.params}

    def build(self) -> Callable[..., Any]:
        return _imported(self.estimator) if isinstance(self.estimator, str) else self.estimator

    def fit(self, sample: "Sample", seed: int) -> "Model":
        import numpy as np

        from featpop.data.splitting.samples import fill_missing, medians
        from featpop.learners.model import Model

        values = np.ascontiguousarray(sample.values, np.float32)
        if not values.size:
            return Model(None, np.zeros(values.shape[1], np.float32))
        fill = medians(values[:: math.ceil(len(values) / MEDIAN_ROWS)])
        values = fill_missing(values, fill)
        if (values == values[0]).all() or sample.attack.all() or not sample.attack.any():
            return Model(None, fill)
        build = self.build()
        params = self.params_for(len(values))
        if _takes_seed(build):
            params.setdefault("random_state", seed)
        estimator = build(**params | ({self.threads: 1} if self.threads else {}))
        if not isinstance(self.estimator, str) and hasattr(estimator, "set_params"):
            # A user's own may be a pipeline, or have been built already.
            given = estimator.get_params().items()
            estimator.set_params(
                **{k: seed for k, v in given if k.endswith("random_state") and v is None}
            )
        if self.encoded:
            from featpop.learners.estimators import standardised

            estimator = standardised(sample.text, estimator)
        with _without_checks() if self.trees == "scikit_learn" else nullcontext():
            estimator.fit(values, sample.attack.astype(np.int8))
        return Model(estimator, fill, self.trees)


def _without_checks() -> AbstractContextManager[Any]:
    """Skip scikit-learn's checks of built-in parameters, which take longer than a small tree."""
    from sklearn import config_context

    return config_context(skip_parameter_validation=True, assume_finite=True)


_imported = cache(resolve_name)


@lru_cache(maxsize=32)
def _takes_seed(build: Callable[..., Any]) -> bool:
    return "random_state" in signature(build).parameters


def learner_of(name: str) -> Learner:
    """The learner that a config's `Component` stands for."""
    method = Component.of(name)
    if not method.is_user_defined:
        learner = LEARNERS[method.source]
        given = {learner.synonyms.get(key, key): value for key, value in method.params.items()}
        if not given:
            return learner
        # The user's parameters always hold. Some make trees that the compiled scorer would misread.
        layers: Any = {
            key: {**getattr(learner, key), **given} for key in ("params", "published", "quick")
        }
        return replace(learner, trees=None, **layers)
    own = method.imported()
    if hasattr(own, "fit") and not isinstance(own, type):
        from sklearn.base import clone

        return Learner(lambda: clone(own, safe=False))
    return Learner(own, method.params)


_OWN = "featpop.learners.estimators"
PAPER_CLASSIFIERS = ("decision_tree", "random_forest", "catboost", "lightgbm", "xgboost")

LEARNERS = {
    "decision_tree": Learner(
        "sklearn.tree.DecisionTreeClassifier",
        published={"max_depth": 5},
        trees="scikit_learn",
    ),
    "random_forest": Learner(
        "sklearn.ensemble.RandomForestClassifier",
        published={"n_estimators": 5, "max_depth": 6},
        threads="n_jobs",
        trees="scikit_learn",
    ),
    "catboost": Learner(
        "featpop.learners.native_catboost.CatBoost",
        {"iterations": 1000, "logging_level": "Silent", "allow_writing_files": False},
        published={"iterations": 4, "max_depth": 5},
        threads="thread_count",
        synonyms={
            "depth": "max_depth",
            "n_estimators": "iterations",
            "random_seed": "random_state",
        },
        trees="catboost",
    ),
    "lightgbm": Learner(
        "featpop.learners.native_lightgbm.LightGBM",
        {"verbose": -1, "deterministic": True},
        quick={"n_estimators": 25, "num_leaves": 8, "max_bin": 31, "learning_rate": 0.3}
        | {"importance_type": "gain"},
        by_rows=lambda rows: {
            # Unless told, LightGBM picks one by timing both, and results may vary.
            # Row-wise takes more memory.
            "force_row_wise" if rows < 100_000 else "force_col_wise": True,
            "min_child_samples": max(1, round(20 * min(1, rows / SMALL))),
            "min_data_in_bin": 1 if rows < SMALL else 3,
        },
        threads="n_jobs",
        trees="lightgbm",
    ),
    "xgboost": Learner(
        "featpop.learners.native_xgboost.XGBoost",
        published={"n_estimators": 4, "max_depth": 5},
        by_rows=lambda rows: {"min_child_weight": min(1.0, rows / SMALL)},
        threads="n_jobs",
        trees="xgboost",
    ),
    # Without scaling, its smoothing follows the largest variance and drowns small columns.
    "naive_bayes": Learner("sklearn.naive_bayes.GaussianNB", encoded=True),
    "logistic_regression": Learner(
        "sklearn.linear_model.LogisticRegression",
        {"max_iter": 1000},
        # The tolerance is on a mean over rows, in which a few attacks count for next to nothing.
        by_rows=lambda rows: {"tol": 1e-4 * min(1, 10_000 / rows)},
        encoded=True,
    ),
    # On raw values and category codes, as in the CCAID paper.
    "knn": Learner(
        "sklearn.neighbors.KNeighborsClassifier",
        by_rows=lambda rows: {"n_neighbors": min(5, rows)},
        threads="n_jobs",
    ),
    "mlp": Learner(
        "sklearn.neural_network.MLPClassifier",
        {"max_iter": 1000},
        by_rows=lambda rows: {"early_stopping": rows >= 10_000},
        encoded=True,
    ),
    "adaboost": Learner("sklearn.ensemble.AdaBoostClassifier"),
    "logitboost": Learner("featpop.learners.logitboost.LogitBoost", trees="logitboost"),
    "lda": Learner(
        "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
        {"solver": "lsqr", "shrinkage": 1e-6},  # the default fails if no feature varies in a class
        encoded=True,
    ),
    "linear_svm": Learner("sklearn.svm.LinearSVC", encoded=True),
    "svm": Learner("sklearn.svm.SVC", encoded=True),
    "decision_table": Learner(f"{_OWN}.DecisionTable"),
    "adaboost_forest": Learner(f"{_OWN}.adaboost_forest"),
    "svr": Learner(f"{_OWN}.ClassifyingSVR", encoded=True),
    "multinomial_nb": Learner(f"{_OWN}.multinomial_nb", encoded=True),
}
