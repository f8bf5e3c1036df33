"""Gaussian naive Bayes."""

from sklearn.naive_bayes import GaussianNB

ENCODED = True
"""Else its smoothing, a share of the largest variance, drowns every column of small values."""


def build(seed: int, threads: int, rows: int) -> GaussianNB:
    return GaussianNB()
