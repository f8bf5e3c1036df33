"""A linear support vector machine."""

from sklearn.svm import LinearSVC

ENCODED = True


def build(seed: int, threads: int, rows: int) -> LinearSVC:
    return LinearSVC(random_state=seed)
