"""Every classifier by name. Its module, and so its library, is imported when first used.

A learner's module has `build(seed, threads, rows)`, which returns a scikit-learn estimator with
the paper's settings, and may have `ensemble(estimator)`, which hands its trees to the fast scorer.
"""

PAPER_CLASSIFIERS = ("decision_tree", "random_forest", "catboost", "lightgbm", "xgboost")

LEARNERS = {name: f"featpop.learners.{name}" for name in PAPER_CLASSIFIERS}
