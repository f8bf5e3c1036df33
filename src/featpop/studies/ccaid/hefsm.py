"""HEFSM, the paper's feature selection, which keeps the features that three rankers all list.

The rankers are chi-squared (a filter), a random forest (a wrapper) and AdaBoost (embedded).
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
from featpop.tidy import where


def split_and_select(
    datasets: Datasets, split: str, max_rows: int, forest_ranking: str, top_n: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of the split's rows, and HEFSM's rankings on its training rows."""
    rows = split_rows(datasets, split, max_rows, seed)
    train = sample_of(datasets.store, where(rows, part="train"))
    rankings = hefsm(train, forest_ranking=forest_ranking, top_n=top_n, seed=seed)
    return rows.assign(split=split), rankings.assign(split=split)


def hefsm(train: Sample, *, forest_ranking: str, top_n: int, seed: int) -> pd.DataFrame:
    """Rank the features, and return a row for each ranker and feature with its score and rank.

    The column `listed` says whether the feature is on that ranker's list, and `selected` whether it
    is on all three lists. `forest_ranking` is `importance` or `forward`, as in `ccaid.forest`.
    """
    scores_by_ranker = _score_features(train, forest_ranking, top_n, seed)
    tables = []
    for ranker, scores in scores_by_ranker.items():
        table = pd.DataFrame({"ranker": ranker, "feature": train.features, "score": scores})
        table["rank"] = ranks(scores, train.features)
        # AdaBoost's list is not cut. It holds every feature that its stumps use.
        list_length = np.inf if ranker == "adaboost" else top_n
        table["listed"] = table["rank"] <= list_length
        tables.append(table)
    rankings = pd.concat(tables, ignore_index=True)

    # The vote expects these columns, although HEFSM has no use for them.
    ballots = rankings[rankings["listed"]].assign(scope="", method="hefsm", dataset="", p=np.nan)
    selected = agree(ballots, top_n=len(train.features), fst_a=len(scores_by_ranker))["feature"]
    if selected.empty:
        raise InputError(
            "ccaid selects no feature, since none is on all three lists of its rankers. Raise"
            f" ccaid.top_n above {top_n} to make the lists longer."
        )
    return rankings.assign(selected=rankings["feature"].isin(selected))


def features_of(rankings: pd.DataFrame, feature_set: str) -> list[str]:
    """Return the names of `all` features in the rankings, or of the `selected` ones."""
    if feature_set != "all":
        rankings = rankings[rankings["selected"]]
    return list(rankings["feature"].unique())


def _score_features(
    train: Sample, forest_ranking: str, top_n: int, seed: int
) -> dict[str, NDArray[np.float64]]:
    """Return each ranker's scores of the features, by the ranker's name."""
    rng = seeded_generator(seed, "hefsm")
    chi2_scores = chi2(train)
    if forest_ranking == "forward":
        forest_scores = forward(forest_accuracy(train, rng), len(train.features), top_n)
    else:
        forest_scores = LEARNERS["random_forest"].fit(train, learner_seed(rng)).importances()
    adaboost_scores = LEARNERS["adaboost"].fit(train, learner_seed(rng)).importances()
    return {"chi2": chi2_scores, "random_forest": forest_scores, "adaboost": adaboost_scores}
