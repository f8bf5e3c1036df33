"""Train and test the baseline classifiers with which CCAID's binary engine is compared."""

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


def evaluate_baseline(
    store: Store, rows: pd.DataFrame, rankings: pd.DataFrame, classifier: Component, seed: int
) -> pd.DataFrame:
    """Train a classifier on all features and on the selected ones, and count its verdicts.

    Return a row for each set of features, label and verdict, with the number of such test rows.
    """
    sample = sample_of(store, rows)
    fit = learner_of(classifier).imported().fit
    candidates = []
    for feature_set in FEATURE_SETS:
        tags = {"classifier": classifier, "features": feature_set}
        candidates.append(Candidate(tags, fit, features_of(rankings, feature_set)))
    counts = cross_validate(
        {"": sample},
        [split_of(rows)],
        candidates,
        training=all_training_rows(sample, model_seed(seed)),
        measure=partial(verdict_counts, rows),
    )
    return counts.drop(columns="dataset").assign(split=rows["split"].iloc[0])


def model_seed(seed: int) -> int:
    """Return the seed with which the engines and the baselines are all trained."""
    return learner_seed(seeded_generator(seed, "ccaid", "models"))
