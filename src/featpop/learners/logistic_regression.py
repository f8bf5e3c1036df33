"""Logistic regression."""

from sklearn.linear_model import LogisticRegression

ENCODED = True


def build(seed: int, threads: int, rows: int) -> LogisticRegression:
    return LogisticRegression(max_iter=1000)  # the default of 100 stops short on flows
