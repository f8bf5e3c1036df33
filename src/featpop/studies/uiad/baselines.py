"""Train and test the baseline classifiers with which UIAD is compared."""

from dataclasses import replace
from functools import partial

import pandas as pd

from featpop.components import Component
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split
from featpop.data.store.categories import split_of
from featpop.evaluation.crossval import Candidate, cross_validate
from featpop.evaluation.verdicts import verdict_counts
from featpop.learners.catalog import learner_of
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.uiad.traffic import Traffic


def evaluate_baseline(
    traffic: Traffic, classifier: Component, runs: int, seed: int
) -> pd.DataFrame:
    """Train a classifier on all features with each run's seed, and count its verdicts.

    Return a row for each run, label and verdict, with the number of such test rows.
    """
    train = traffic.training_sample()

    def training_sample_and_seed(_dataset: str, run_split: Split) -> tuple[Sample, int]:
        return train, model_seed(seed, run_split.tags["run"])

    split = split_of(traffic.rows)
    fit = learner_of(classifier).imported().fit
    return cross_validate(
        {"": traffic.sample},
        [replace(split, tags={"run": run}) for run in range(runs)],
        [Candidate({"model": classifier}, fit, traffic.features)],
        training=training_sample_and_seed,
        measure=partial(verdict_counts, traffic.rows),
    )


def model_seed(seed: int, run: int) -> int:
    """Return the seed with which UIAD and the baselines are all trained in one run."""
    return learner_seed(seeded_generator(seed, "uiad", "models", run))
