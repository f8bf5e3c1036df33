"""scikit-learn's random forest."""

from sklearn.ensemble import RandomForestClassifier

from featpop.learners import decision_tree
from featpop.learners.trees import Ensemble

LIBRARY_DEFAULTS = {"n_estimators": 100, "max_depth": None}


def build(seed: int, threads: int, rows: int) -> RandomForestClassifier:
    return RandomForestClassifier(n_estimators=5, max_depth=6, random_state=seed, n_jobs=threads)


def ensemble(estimator: RandomForestClassifier) -> Ensemble:
    return Ensemble([decision_tree.ensemble(tree).trees[0] for tree in estimator.estimators_])
