"""A support vector machine with the radial kernel. Its time grows with the square of the rows."""

from sklearn.svm import SVC

ENCODED = True


def build(seed: int, threads: int, rows: int) -> SVC:
    return SVC()
