"""One algorithm on one data set."""

from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from featpop.data.sample import Sample, filled, medians
from featpop.evaluation.confusion import CUT, Confusion
from featpop.evaluation.trials import timed
from featpop.learners import LEARNERS
from featpop.learners.encoding import encoded
from featpop.learners.fitting import fit_default
from featpop.progress import progress
from featpop.seeds import generator, learner_seed


def prepared(train: Sample, test: Sample) -> tuple[Sample, Sample]:
    """The paper's preprocessing, fitted on the training part: numbers are scaled to 0 to 1, turned
    to their principal components and scaled again, and text is one-hot."""
    fill = medians(train.values)
    values = filled(train.values, fill)
    steps = encoded(train.text, make_pipeline(MinMaxScaler(), PCA(), MinMaxScaler()))
    with np.errstate(invalid="ignore"):  # constant columns have no variance to explain
        values = steps.fit(values).transform(values)
    return replace(train, values=values), replace(
        test, values=steps.transform(filled(test.values, fill))
    )


def learn(sample: Sample, *, dataset: str, learner: str, splits: int, seed: int) -> pd.DataFrame:
    """Every algorithm gets the same stratified 80/20 splits."""
    import_module(LEARNERS[learner])  # which is no part of the time
    rng, found = generator(seed, "base learning", dataset), []
    splitter = StratifiedShuffleSplit(splits, test_size=0.2, random_state=learner_seed(rng))
    for rows in progress(
        f"{learner} on {dataset}", list(splitter.split(sample.rows, sample.attack))
    ):
        train, test = prepared(sample[rows[0]], sample[rows[1]])
        model, fitting = timed(
            partial(fit_default, encode=False), learner, train, learner_seed(rng)
        )
        scores, scoring = timed(model.predict, test.values)
        rates = Confusion.of(test.attack, scores > CUT, np.ones(len(scores), int)).rates()
        found.append((rates["recall"], rates["fpr"], fitting + scoring))
    table = pd.DataFrame(found, columns=["recall", "false_alarms", "seconds"])
    return table.reset_index(names="split")
