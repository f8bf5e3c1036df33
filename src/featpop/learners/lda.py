"""Linear discriminant analysis."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

ENCODED = True


def build(seed: int, threads: int, rows: int) -> LinearDiscriminantAnalysis:
    # The default solver fails if no feature varies within a class.
    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=1e-6)
