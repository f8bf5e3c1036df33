"""Linear discriminant analysis."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

ENCODED = True


def build(seed: int, threads: int, rows: int) -> LinearDiscriminantAnalysis:
    return LinearDiscriminantAnalysis()
