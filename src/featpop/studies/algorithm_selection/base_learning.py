"""One algorithm on one data set."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from featpop.arrays import FeatureValues, Scorer
from featpop.data.splitting.samples import Sample, fill_missing, medians
from featpop.data.splitting.splits import shuffle_splits
from featpop.evaluation.confusion import Confusion
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.learners.catalog import LEARNERS
from featpop.learners.estimators import encoded
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.algorithm_selection.repository import usable


def preprocessing(train: Sample) -> Callable[[FeatureValues], FeatureValues]:
    """The paper's: numbers are scaled to 0 to 1, turned to their principal components and scaled
    again, and text is one-hot."""
    fill = medians(train.values)
    steps = encoded(train.text, make_pipeline(MinMaxScaler(), PCA(), MinMaxScaler()))
    with np.errstate(invalid="ignore"):  # constant columns have no variance to explain
        steps.fit(fill_missing(train.values, fill))
    return lambda values: steps.transform(fill_missing(values, fill))


def learn(
    sample: Sample, dataset: str, algorithm: str, learner: str, splits: int, seed: int
) -> pd.DataFrame:
    """Every algorithm gets the same stratified 80/20 splits. Its times include preprocessing."""
    rng, plain = (
        seeded_generator(seed, "base learning", dataset),
        replace(LEARNERS[learner], encoded=False).imported(),
    )
    if not usable(sample):
        return pd.DataFrame({"dataset": [], "algorithm": []})

    def fit(train: Sample, seed: int) -> Scorer:
        prepared = preprocessing(train)
        model = plain.fit(replace(train, values=prepared(train.values)), seed)
        return lambda values: model(prepared(values))

    def measure(trial: Trial) -> dict[str, float]:
        assert trial.test
        scores, seconds = trial.timed_scores
        rates = Confusion.of(
            trial.test.attack, scores > DEFAULT_THRESHOLD, np.ones(len(scores), int)
        ).rates()
        return {
            "recall": rates["recall"],
            "false_alarms": rates["fpr"],
            "seconds": trial.train_seconds + seconds,
        }

    return cross_validate(
        {dataset: sample},
        shuffle_splits(sample, splits, 0.2, learner_seed(rng)),
        [Candidate({"algorithm": algorithm}, fit)],
        lambda _, split: (sample[split.trains(sample.rows)], learner_seed(rng)),
        measure,
    )
