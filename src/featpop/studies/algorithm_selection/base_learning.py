"""Base learning: train and test one algorithm on one data set, to see how well it really does."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from featpop.arrays import FeatureValues, Scorer
from featpop.data.splitting.samples import Sample, fill_missing, medians
from featpop.data.splitting.splits import Split, shuffle_splits
from featpop.evaluation.confusion import Confusion
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.learners.catalog import LEARNERS
from featpop.learners.estimators import encoded
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.algorithm_selection.repository import has_enough_rows

TEST_SHARE = 0.2
"""The share of a data set's rows that each split tests on."""


def fit_preprocessing(train: Sample) -> Callable[[FeatureValues], FeatureValues]:
    """Fit the paper's preprocessing to the training rows, and return a function that applies it.

    Numbers are scaled to the range 0 to 1, turned into their principal components, and scaled
    again. Text is one-hot encoded. A missing number is replaced by the training rows' median.
    """
    fill_values = medians(train.values)
    pipeline = encoded(train.text, make_pipeline(MinMaxScaler(), PCA(), MinMaxScaler()))
    with np.errstate(invalid="ignore"):  # Constant columns have no variance to explain.
        pipeline.fit(fill_missing(train.values, fill_values))
    return lambda values: pipeline.transform(fill_missing(values, fill_values))


def evaluate_algorithm(
    sample: Sample, dataset: str, algorithm: str, learner: str, n_splits: int, seed: int
) -> pd.DataFrame:
    """Return an algorithm's recall, false-alarm rate and CPU seconds on each split of a data set.

    `algorithm` is the technique's name in the taxonomy, and `learner` the classifier that
    implements it. Every algorithm gets the same stratified 80/20 splits. The seconds include
    preprocessing. The result is empty if the data set has too few rows of a class.
    """
    rng = seeded_generator(seed, "base learning", dataset)
    # The paper's preprocessing takes the place of the learner's usual encoding.
    bare_learner = replace(LEARNERS[learner], encoded=False).imported()
    if not has_enough_rows(sample):
        return pd.DataFrame({"dataset": [], "algorithm": []})

    def fit(train: Sample, seed: int) -> Scorer:
        preprocess = fit_preprocessing(train)
        model = bare_learner.fit(replace(train, values=preprocess(train.values)), seed)
        return lambda values: model(preprocess(values))

    def training_sample_and_seed(_dataset: str, split: Split) -> tuple[Sample, int]:
        return sample[split.trains(sample.rows)], learner_seed(rng)

    splits = shuffle_splits(sample, n_splits, TEST_SHARE, learner_seed(rng))
    candidate = Candidate({"algorithm": algorithm}, fit)
    return cross_validate(
        {dataset: sample}, splits, [candidate], training_sample_and_seed, _measure
    )


def _measure(trial: Trial) -> dict[str, float]:
    """Return a trial's recall, its false-alarm rate, and the CPU seconds to train and test."""
    assert trial.test
    scores, test_seconds = trial.timed_scores
    row_weights = np.ones(len(scores), int)
    rates = Confusion.of(trial.test.attack, scores > DEFAULT_THRESHOLD, row_weights).rates()
    return {
        "recall": rates["recall"],
        "false_alarms": rates["fpr"],
        "seconds": trial.train_seconds + test_seconds,
    }
