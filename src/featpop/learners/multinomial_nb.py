"""Multinomial naive Bayes. It takes no negative value, so each column is scaled to 0 to 1."""

from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler

ENCODED = True


def build(seed: int, threads: int, rows: int) -> Pipeline:
    return make_pipeline(MinMaxScaler(clip=True), MultinomialNB())
