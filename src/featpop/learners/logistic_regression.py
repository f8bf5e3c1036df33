"""Logistic regression."""

from sklearn.linear_model import LogisticRegression

ENCODED = True


def build(seed: int, threads: int, rows: int) -> LogisticRegression:
    # The defaults stop far from the optimum: the tolerance is on a mean over the rows, in which a
    # few attacks among millions count for next to nothing.
    return LogisticRegression(max_iter=1000, tol=1e-4 * min(1, 10_000 / rows))
