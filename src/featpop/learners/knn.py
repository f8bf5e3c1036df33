"""k nearest neighbours, on raw values and category codes as in the CCAID paper."""

from sklearn.neighbors import KNeighborsClassifier


def build(seed: int, threads: int, rows: int) -> KNeighborsClassifier:
    return KNeighborsClassifier(min(5, rows), n_jobs=threads)
