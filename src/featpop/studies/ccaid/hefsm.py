"""HEFSM: the features that a filter, a wrapper and an embedded method all list."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.folds import deal
from featpop.data.sample import Sample
from featpop.errors import InputError
from featpop.evaluation.confusion import CUT
from featpop.learners.fitting import fit_default
from featpop.progress import progress
from featpop.seeds import generator, learner_seed
from featpop.selection.filters import chi2
from featpop.selection.rankers import ranks
from featpop.selection.voting import agree

FORWARD_ROWS, FORWARD_TREES = 5000, 20
"""Forward selection fits hundreds of forests, so each is small and sees this many of each class."""


def hefsm(train: Sample, *, forest: str, top_n: int, seed: int) -> pd.DataFrame:
    """Each ranker's score and rank of each feature, and whether all three list it."""
    rng = generator(seed, "hefsm")
    scores = {"chi2": chi2(train)}
    if forest == "forward":
        scores["random_forest"] = forward(train.balanced(rng, FORWARD_ROWS), top_n, rng)
    else:
        scores["random_forest"] = fit_default(
            "random_forest", train, learner_seed(rng)
        ).importances()
    scores["adaboost"] = fit_default("adaboost", train, learner_seed(rng)).importances()
    table = pd.concat(
        pd.DataFrame({"ranker": ranker, "feature": train.features, "score": own}).assign(
            rank=ranks(own, train.features)
        )
        for ranker, own in scores.items()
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


def forward(sample: Sample, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Add the feature that makes the forest most accurate on a third of the rows, `size` times.

    A feature's score is `size` if it came first, and 0 if it never did.
    """
    spare, seed = deal(sample.attack.astype(np.int8), 3, rng) == 0, learner_seed(rng)

    def accuracy(columns: NDArray[np.bool_]) -> float:
        own = sample.only(sample.features[columns])
        model = fit_default("random_forest", own[~spare], seed, n_estimators=FORWARD_TREES)
        return np.mean((model.predict(own.values[spare]) > CUT) == own.attack[spare])

    scores, every = np.zeros(len(sample.features)), np.arange(len(sample.features))
    for step in progress("forward selection", range(min(size, len(scores)))):
        best = max(every[scores == 0], key=lambda at: accuracy((scores > 0) | (every == at)))
        scores[best] = size - step
    return scores


def features_of(rankings: pd.DataFrame, feature_set: str) -> list[str]:
    return list(rankings["feature"][rankings["selected"] | (feature_set == "all")].unique())
