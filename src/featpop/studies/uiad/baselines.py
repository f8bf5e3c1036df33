"""A baseline, trained and tested with every run's seed."""

from dataclasses import replace
from functools import partial

import pandas as pd

from featpop.components import Component
from featpop.data.store.categories import split_of
from featpop.evaluation.crossval import Candidate, cross_validate
from featpop.evaluation.verdicts import verdict_counts
from featpop.learners.catalog import learner_of
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.uiad.traffic import Traffic


def baseline(traffic: Traffic, model: Component, runs: int, seed: int) -> pd.DataFrame:
    train, split = traffic.part("train")[0], split_of(traffic.rows)
    return cross_validate(
        {"": traffic.sample},
        [replace(split, tags={"run": run}) for run in range(runs)],
        [Candidate({"model": model}, learner_of(model).imported().fit, traffic.features)],
        lambda _, split: (train, model_seed(seed, split.tags["run"])),
        partial(verdict_counts, traffic.rows),
    )


def model_seed(seed: int, run: int) -> int:
    return learner_seed(seeded_generator(seed, "uiad", "models", run))
