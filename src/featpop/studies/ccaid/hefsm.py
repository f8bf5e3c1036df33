"""HEFSM: the features that a filter, a wrapper and an embedded method all list."""

import numpy as np
import pandas as pd

from featpop.data.splitting.samples import Sample
from featpop.data.store.categories import sample_of
from featpop.data.store.datasets import Datasets
from featpop.errors import InputError
from featpop.learners.catalog import LEARNERS
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.rankers.filters import chi2
from featpop.selection.rankers.scoring import ranks
from featpop.selection.subsets import forest_accuracy, forward
from featpop.selection.voting import agree
from featpop.studies.ccaid.splits import split_rows


def select(
    datasets: Datasets, split: str, max_rows: int, forest: str, top_n: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split the rows, and rank the features on the training part."""
    rows = split_rows(datasets, split, max_rows, seed).assign(split=split)
    train = sample_of(datasets.store, rows[rows["part"] == "train"])
    return rows, hefsm(train, forest=forest, top_n=top_n, seed=seed).assign(split=split)


def hefsm(train: Sample, *, forest: str, top_n: int, seed: int) -> pd.DataFrame:
    """Each ranker's score and rank of each feature, and whether all three list it."""
    rng = seeded_generator(seed, "hefsm")
    scores = {"chi2": chi2(train)}
    if forest == "forward":
        scores["random_forest"] = forward(forest_accuracy(train, rng), len(train.features), top_n)
    else:
        scores["random_forest"] = (
            LEARNERS["random_forest"].fit(train, learner_seed(rng)).importances()
        )
    scores["adaboost"] = LEARNERS["adaboost"].fit(train, learner_seed(rng)).importances()
    table = pd.concat(
        pd.DataFrame({"ranker": ranker, "feature": train.features, "score": found}).assign(
            rank=ranks(found, train.features)
        )
        for ranker, found in scores.items()
    ).reset_index(drop=True)
    # AdaBoost's list is not cut: it ends with the features that its stumps use.
    table["listed"] = table["rank"] <= np.where(table["ranker"] == "adaboost", np.inf, top_n)
    ballots = table[table["listed"]].assign(scope="", method="hefsm", dataset="", p=np.nan)
    selected = agree(ballots, len(train.features), fst_a=len(scores))["feature"]
    if selected.empty:
        raise InputError(
            f"ccaid: no feature is on all three lists. Raise ccaid.top_n from {top_n}."
        )
    return table.assign(selected=table["feature"].isin(selected))


def features_of(rankings: pd.DataFrame, feature_set: str) -> list[str]:
    return list(rankings["feature"][rankings["selected"] | (feature_set == "all")].unique())
