"""Every classifier by name. Its module, and so its library, is imported when first used.

A learner's module has `build(seed, threads, rows)`, which returns a scikit-learn estimator: with
the popularity paper's settings if it has any, else with its library's. It may have:

- `LIBRARY_DEFAULTS`, which undo that paper's settings;
- `ensemble(estimator)`, which hands its trees to the fast scorer;
- `ENCODED = True`, if it needs numbers on one scale and categories one-hot.
"""

PAPER_CLASSIFIERS = ("decision_tree", "random_forest", "catboost", "lightgbm", "xgboost")
_OTHERS = (
    "naive_bayes",
    "logistic_regression",
    "knn",
    "mlp",
    "adaboost",
    "lda",
    "linear_svm",
    "svm",
    "decision_table",
    "adaboost_forest",
    "svr",
    "multinomial_nb",
)

LEARNERS = {name: f"featpop.learners.{name}" for name in (*PAPER_CLASSIFIERS, *_OTHERS)}
