"""The `Learner` class, and the table of all built-in classifiers.

The Snakefile imports this module, so it must stay light: NumPy and each learner's library are
imported only when a learner is first used.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from featpop.components import Component
from featpop.errors import InputError

if TYPE_CHECKING:
    from featpop.data.splitting.samples import Sample
    from featpop.learners.model import Model

MAX_MEDIAN_ROWS = 1_000_000
"""The most training rows from which to compute medians. Of more, evenly spaced rows are taken."""
SMALL_SAMPLE_ROWS = 100
"""Below this many training rows, the boosters' minimum leaf sizes shrink in proportion."""

BALANCINGS = ("undersample", "none", "weights", "smote")
"""The ways to treat training rows whose classes differ in size. The first is the default."""

Params = Mapping[str, Any]
"""Keyword arguments for a classifier's constructor."""


@dataclass(frozen=True, eq=False)
class Learner:
    """A classifier's class, together with the parameters that featpop gives it.

    A learner never changes. `fit` builds a new estimator each time, and returns it in a `Model`.

    Parameters
    ----------
    estimator : str or callable
        A class with scikit-learn's interface, a function that returns an instance of one, or the
        import path of either. If it takes `random_state`, it is given the seed.
    params : dict, optional
        The keyword arguments for `estimator`.
    published : dict, optional
        The parameters that the feature popularity paper sets. `as_published` applies them.
    quick : dict, optional
        The parameters that make the model small enough to fit thousands of times, for uses that
        need only its feature importances. `as_quick` applies them.
    by_rows : callable, optional
        A function from the number of training rows to further parameters. `params` overrides them.
    threads : str, optional
        The name of the parameter for the number of threads, which is always set to 1.
    synonyms : dict, optional
        Maps a parameter's alias to the name used here, such as `depth` to `max_depth`.
    encoded : bool, default=False
        Whether the classifier needs standardised numbers and one-hot categories.
    trees : str, optional
        The name of the function in `featpop.trees.converters` that turns the fitted estimator into
        a `Forest`, for fast scoring. Without it, the estimator itself scores all rows.
    general_estimator : str, optional
        The import path that replaces `estimator` when a user sets parameters, or weights that
        `estimator` does not take, because that is a quick wrapper with only some of its library's
        options.
    balancing : str, default="none"
        What `fit` does about classes of unequal size. `balanced_by` sets it.

    Examples
    --------
    >>> import numpy as np
    >>> from featpop.data.splitting.samples import Sample
    >>> sample = Sample.of(np.array([[1.0], [2.0], [8.0], [9.0]]), np.arange(4) >= 2)
    >>> learner = Learner("sklearn.tree.DecisionTreeClassifier", {"max_depth": 3})
    >>> model = learner.fit(sample, seed=0)
    >>> model(np.array([[0.0], [10.0]])).tolist()
    [0.0, 1.0]

    `LEARNERS` holds the built-in learners:

    >>> LEARNERS["random_forest"].as_published().params
    {'n_estimators': 5, 'max_depth': 6}
    """

    estimator: str | Callable[..., Any]
    params: Params = field(default_factory=dict)
    published: Params = field(default_factory=dict)
    quick: Params = field(default_factory=dict)
    by_rows: Callable[[int], Params] | None = None
    threads: str | None = None
    synonyms: Mapping[str, str] = field(default_factory=dict)
    encoded: bool = False
    trees: str | None = None
    general_estimator: str | None = None
    balancing: str = "none"

    def with_params(self, **params: Any) -> "Learner":
        """Return a copy in which these parameters are added to `params`, or replace those there."""
        return replace(self, params={**self.params, **params})

    def as_published(self) -> "Learner":
        """Return a copy with the parameters of the feature popularity paper."""
        return self.with_params(**self.published)

    def as_quick(self) -> "Learner":
        """Return a copy with the parameters that make it quick to fit."""
        return self.with_params(**self.quick)

    def balanced_by(self, balancing: str) -> "Learner":
        """Return a copy whose `fit` balances the classes in one of the ways of `BALANCINGS`.

        With `weights`, both classes get the same total weight. With `smote`, the smaller class gets
        synthetic rows until both are equal. With `none` and `undersample`, `fit` takes the rows as
        they are, because an undersample is drawn before the rows are read.

        Raise an `InputError` if weights are asked of an estimator that takes none.
        """
        from featpop.learners.balancing import weight_keyword

        if balancing not in BALANCINGS:
            raise ValueError(f"balancing must be one of {BALANCINGS}, not {balancing!r}.")
        if balancing == "weights":
            estimator = self._new_estimator(SMALL_SAMPLE_ROWS, seed=0)
            if not weight_keyword(estimator) and self.general_estimator:
                return replace(self, estimator=self.general_estimator, balancing=balancing)
            if not weight_keyword(estimator):
                raise InputError(
                    f"evaluation.balancing is `weights`, but {type(estimator).__name__} takes no"
                    " sample_weight. Leave this classifier out, or use `smote` or `undersample`."
                )
        return replace(self, balancing=balancing)

    def imported(self) -> "Learner":
        """Import the library now, so that this does not count as training time, and return self."""
        self.build()
        return self

    def params_for(self, rows: int) -> dict[str, Any]:
        """Return the parameters for this number of training rows, apart from seed and threads."""
        size_params = self.by_rows(rows) if self.by_rows else {}
        return {**size_params, **self.params}

    def build(self) -> Callable[..., Any]:
        """Return the class or function that constructs the estimator, importing it if necessary."""
        return _import(self.estimator) if isinstance(self.estimator, str) else self.estimator

    def fit(self, sample: "Sample", seed: int) -> "Model":
        """Train a new model to tell a sample's attack rows from its other rows.

        The values are converted to float32, and each missing cell gets its column's median. The
        classes are then balanced, if `balanced_by` has asked for that.

        Parameters
        ----------
        sample : Sample
            The training rows.
        seed : int
            The estimator's `random_state`, unless the learner's parameters already set one.

        Returns
        -------
        Model
            The trained model. It scores every row 0.5 if there was nothing to learn: if the sample
            has no rows or features, only one class, or only identical rows.
        """
        import numpy as np

        from featpop.data.splitting.samples import fill_missing, medians
        from featpop.learners.balancing import class_weights, oversampled, weight_keyword
        from featpop.learners.model import Model

        values = np.ascontiguousarray(sample.values, np.float32)
        if not values.size:
            return Model(estimator=None, fill=np.zeros(values.shape[1], np.float32))
        row_step = math.ceil(len(values) / MAX_MEDIAN_ROWS)
        fill = medians(values[::row_step])
        values = fill_missing(values, fill)
        has_one_class = sample.attack.all() or not sample.attack.any()
        if has_one_class or (values == values[0]).all():
            return Model(estimator=None, fill=fill)

        attack = sample.attack
        if self.balancing == "smote":
            values, attack = oversampled(values, attack, sample.text, seed)
        estimator = self._new_estimator(len(values), seed)
        if self.encoded:
            from featpop.learners.estimators import standardised

            estimator = standardised(sample.text, estimator)
        weights = {}
        if self.balancing == "weights":
            weights[weight_keyword(estimator) or "sample_weight"] = class_weights(attack)
        has_plain_trees = self.trees == "scikit_learn"
        if has_plain_trees:
            values = np.asfortranarray(values)  # A tree reads one column at a time.
        with _without_checks() if has_plain_trees else nullcontext():
            estimator.fit(values, attack.astype(np.int8), **weights)
        return Model(estimator, fill, converter=self.trees)

    def _new_estimator(self, n_rows: int, seed: int) -> Any:
        """Construct an unfitted, seeded estimator for this number of training rows."""
        constructor = self.build()
        params = self.params_for(n_rows)
        if _takes_seed(constructor):
            params.setdefault("random_state", seed)
        if self.threads:
            params[self.threads] = 1
        estimator = constructor(**params)
        if not isinstance(self.estimator, str) and hasattr(estimator, "set_params"):
            _seed_unset_random_states(estimator, seed)
        return estimator


_import = cache(resolve_name)


@lru_cache(maxsize=32)
def _takes_seed(constructor: Callable[..., Any]) -> bool:
    return "random_state" in signature(constructor).parameters


def _seed_unset_random_states(estimator: Any, seed: int) -> None:
    """Seed each `random_state` of a user's estimator that is None, including nested ones.

    The constructor cannot do this if the estimator is a pipeline, or was already constructed.
    """
    seeds = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    }
    estimator.set_params(**seeds)


def _without_checks() -> AbstractContextManager[Any]:
    """Return a context that skips scikit-learn's checks, which take longer than a small tree.

    It is meant only for featpop's own parameters, and not for a user's.
    """
    from sklearn import config_context

    return config_context(skip_parameter_validation=True, assume_finite=True)


def learner_of(name: str) -> Learner:
    """Return the learner for a config's `Component`, or for the plain name of a built-in."""
    component = Component.of(name)
    if not component.is_user_defined:
        return _with_user_params(LEARNERS[component.source], component.params)
    source = component.imported()
    is_instance = hasattr(source, "fit") and not isinstance(source, type)
    if is_instance:
        from sklearn.base import clone

        return Learner(lambda: clone(source, safe=False))
    return Learner(source, component.params)


def _with_user_params(learner: Learner, params: Params) -> Learner:
    """Return a built-in learner in which the user's parameters override all of featpop's."""
    if not params:
        return learner
    user_params = {learner.synonyms.get(key, key): value for key, value in params.items()}
    return replace(
        learner,
        estimator=learner.general_estimator or learner.estimator,
        params={**learner.params, **user_params},
        published={**learner.published, **user_params},
        quick={**learner.quick, **user_params},
        trees=None,  # Some parameters make trees that the converter would misread.
    )


def _lightgbm_params(rows: int) -> Params:
    """Return those parameters of LightGBM that depend on the number of training rows."""
    # Left to itself, LightGBM picks a layout by timing both, so results may vary from run to run.
    # The row-wise layout takes more memory.
    layout = "force_row_wise" if rows < 100_000 else "force_col_wise"
    return {
        layout: True,
        "min_child_samples": max(1, round(20 * min(1, rows / SMALL_SAMPLE_ROWS))),
        "min_data_in_bin": 1 if rows < SMALL_SAMPLE_ROWS else 3,
    }


_ESTIMATORS = "featpop.learners.estimators"

PAPER_CLASSIFIERS = ("decision_tree", "random_forest", "catboost", "lightgbm", "xgboost")
"""The classifiers of the feature popularity paper."""

LEARNERS = {
    "decision_tree": Learner(
        "sklearn.tree.DecisionTreeClassifier",
        published={"max_depth": 5},
        trees="scikit_learn",
    ),
    "random_forest": Learner(
        "featpop.learners.native_scikit_learn.RandomForest",
        published={"n_estimators": 5, "max_depth": 6},
        threads="n_jobs",
        trees="scikit_learn",
        general_estimator="sklearn.ensemble.RandomForestClassifier",
    ),
    "catboost": Learner(
        "featpop.learners.native_catboost.CatBoost",
        {"iterations": 1000, "logging_level": "Silent", "allow_writing_files": False},
        published={"iterations": 4, "max_depth": 5},
        threads="thread_count",
        synonyms={
            "depth": "max_depth",
            "n_estimators": "iterations",
            "num_boost_round": "iterations",
            "num_trees": "iterations",
            "random_seed": "random_state",
        },
        trees="catboost",
    ),
    "lightgbm": Learner(
        "featpop.learners.native_lightgbm.LightGBM",
        {"verbose": -1, "deterministic": True},
        quick={
            "n_estimators": 25,
            "num_leaves": 8,
            "max_bin": 31,
            "learning_rate": 0.3,
            "importance_type": "gain",
        },
        by_rows=_lightgbm_params,
        threads="n_jobs",
        trees="lightgbm",
        general_estimator="lightgbm.LGBMClassifier",
    ),
    "xgboost": Learner(
        "featpop.learners.native_xgboost.XGBoost",
        published={"n_estimators": 4, "max_depth": 5},
        by_rows=lambda rows: {"min_child_weight": min(1.0, rows / SMALL_SAMPLE_ROWS)},
        threads="n_jobs",
        trees="xgboost",
        general_estimator="featpop.learners.native_xgboost.library_classifier",
    ),
    # Without scaling, its smoothing follows the largest variance and drowns small columns.
    "naive_bayes": Learner("sklearn.naive_bayes.GaussianNB", encoded=True),
    "logistic_regression": Learner(
        "sklearn.linear_model.LogisticRegression",
        {"max_iter": 1000},
        # The tolerance applies to a mean over all rows, to which a few attack rows add very little.
        by_rows=lambda rows: {"tol": 1e-4 * min(1, 10_000 / rows)},
        encoded=True,
    ),
    # It learns from raw values and category codes, as in the CCAID paper.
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
        # The default solver fails if no feature varies within a class.
        {"solver": "lsqr", "shrinkage": 1e-6},
        encoded=True,
    ),
    "linear_svm": Learner("sklearn.svm.LinearSVC", encoded=True),
    "svm": Learner("sklearn.svm.SVC", encoded=True),
    "decision_table": Learner(f"{_ESTIMATORS}.DecisionTable"),
    "adaboost_forest": Learner(f"{_ESTIMATORS}.adaboost_forest"),
    "svr": Learner(f"{_ESTIMATORS}.ClassifyingSVR", encoded=True),
    "multinomial_nb": Learner(f"{_ESTIMATORS}.multinomial_nb", encoded=True),
}
"""The built-in classifiers, by the names that a config uses."""
