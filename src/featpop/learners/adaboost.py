"""AdaBoost over stumps."""

from sklearn.ensemble import AdaBoostClassifier


def build(seed: int, threads: int, rows: int) -> AdaBoostClassifier:
    return AdaBoostClassifier(random_state=seed)
