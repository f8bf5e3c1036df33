"""A baseline on a split, with all features and with the selected ones."""

from functools import partial

import pandas as pd

from featpop.components import Component
from featpop.data.store.categories import sample_of, split_of
from featpop.data.store.store import Store
from featpop.evaluation.crossval import Candidate, all_training_rows, cross_validate
from featpop.evaluation.verdicts import verdict_counts
from featpop.learners.catalog import learner_of
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.ccaid import FEATURE_SETS
from featpop.studies.ccaid.hefsm import features_of


def baseline(
    store: Store, rows: pd.DataFrame, rankings: pd.DataFrame, classifier: Component, seed: int
) -> pd.DataFrame:
    sample, fit = sample_of(store, rows), learner_of(classifier).imported().fit
    candidates = [
        Candidate({"classifier": classifier, "features": name}, fit, features_of(rankings, name))
        for name in FEATURE_SETS
    ]
    training, measure = all_training_rows(sample, model_seed(seed)), partial(verdict_counts, rows)
    counts = cross_validate({"": sample}, [split_of(rows)], candidates, training, measure)
    return counts.drop(columns="dataset").assign(split=rows["split"].iloc[0])


def model_seed(seed: int) -> int:
    return learner_seed(seeded_generator(seed, "ccaid", "models"))
