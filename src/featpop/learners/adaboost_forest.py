"""AdaBoost over random forests, as small as those of the UIAD study's LogitBoost."""

from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier


def build(seed: int, threads: int, rows: int) -> AdaBoostClassifier:
    forest = RandomForestClassifier(10, n_jobs=threads)
    return AdaBoostClassifier(forest, n_estimators=10, random_state=seed)
