"""A multilayer perceptron."""

from sklearn.neural_network import MLPClassifier

ENCODED = True


def build(seed: int, threads: int, rows: int) -> MLPClassifier:
    return MLPClassifier(max_iter=1000, early_stopping=rows >= 10_000, random_state=seed)
