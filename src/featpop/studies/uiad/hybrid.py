"""The paper's hybrid feature selection: a filter, a wrapper on what remains, and a validation."""

import numpy as np
import pandas as pd
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem

from featpop.arrays import Mask
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import folds_of, stratified_folds
from featpop.evaluation.crossval import out_of_fold_scores
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.subsets import SMALL_FOREST, Merit, correlation_merit, forest_accuracy
from featpop.studies.uiad.traffic import Traffic

POPULATION, FOLDS = 20, 10
GENERATIONS = {"filter": 100, "wrapper": 20}
"""The filter's merit costs next to nothing."""


def hybrid(traffic: Traffic, run: int, seed: int) -> pd.DataFrame:
    train = traffic.part("train")[0].only(traffic.features)
    return select(train, seeded_generator(seed, "uiad", "hybrid", run)).assign(run=run)


def select(train: Sample, rng: np.random.Generator) -> pd.DataFrame:
    """The features that each stage keeps, and a forest's ten-fold accuracy on them."""
    stages = []
    for stage, merit in (("filter", correlation_merit), ("wrapper", forest_accuracy)):
        kept = genetic(merit(train, rng), len(train.features), GENERATIONS[stage], rng)
        train = train.only(train.features[kept])
        stages.append(pd.DataFrame({"stage": stage, "feature": train.features}))
    stages[-1]["accuracy"] = _cross_validated(train, rng)
    return pd.concat(stages, ignore_index=True)


def genetic(merit: Merit, features: int, generations: int, rng: np.random.Generator) -> Mask:
    """The best set that the search finds. Of two that are as good, the smaller."""
    known: dict[bytes, float] = {}

    def cost(mask: Mask) -> float:
        if (key := mask.tobytes()) not in known:
            known[key] = 1e-9 * mask.sum() - merit(mask) if mask.any() else 1
        return known[key]

    search = GA(
        POPULATION,
        sampling=BinaryRandomSampling(),
        crossover=UniformCrossover(),
        mutation=BitflipMutation(),
    )
    problem = FunctionalProblem(features, cost, xl=0, xu=1, vtype=bool)
    return minimize(problem, search, ("n_gen", generations), seed=learner_seed(rng)).X


def _cross_validated(sample: Sample, rng: np.random.Generator) -> float:
    folds = stratified_folds(sample.attack.astype(np.int8), FOLDS, rng)
    splits = folds_of(sample.rows, folds)
    scores = out_of_fold_scores(
        sample, splits, lambda rows, _: SMALL_FOREST.fit(rows, learner_seed(rng)), 0
    )
    return np.mean((scores > DEFAULT_THRESHOLD) == sample.attack)
