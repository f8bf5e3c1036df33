"""The paper's hybrid feature selection: a filter, a wrapper on what remains, and a validation."""

import numpy as np
import pandas as pd
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem

from featpop.arrays import Mask, Scorer
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import folds_of, stratified_folds
from featpop.evaluation.crossval import out_of_fold_scores
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.subsets import SMALL_FOREST, Merit, correlation_merit, forest_accuracy
from featpop.studies.uiad.traffic import Traffic

POPULATION_SIZE = 20
"""The number of sets of features in each generation of the genetic search."""

FILTER_GENERATIONS = 100
"""The filter can search for longer than the wrapper, since its merit costs next to nothing."""

WRAPPER_GENERATIONS = 20
VALIDATION_FOLDS = 10

COST_PER_FEATURE = 1e-9
"""A cost so small that it only decides between sets of equal merit."""


def select_for_run(traffic: Traffic, run: int, seed: int) -> pd.DataFrame:
    """Return the table of `hybrid_selection` on the training rows, with this run's seed."""
    train = traffic.training_sample().only(traffic.features)
    rng = seeded_generator(seed, "uiad", "hybrid", run)
    return hybrid_selection(train, rng).assign(run=run)


def hybrid_selection(train: Sample, rng: np.random.Generator) -> pd.DataFrame:
    """Return a row for each feature that the filter keeps, and for each that the wrapper keeps.

    The column `stage` is `filter` or `wrapper`. In the wrapper's rows, `accuracy` is that of a
    small forest on all of the wrapper's features, in ten-fold cross-validation.
    """
    filtered = _keep_best_features(train, correlation_merit(train, rng), FILTER_GENERATIONS, rng)
    wrapper_merit = forest_accuracy(filtered, rng)
    selected = _keep_best_features(filtered, wrapper_merit, WRAPPER_GENERATIONS, rng)
    accuracy = _cross_validated_accuracy(selected, rng)
    tables = [
        pd.DataFrame({"stage": "filter", "feature": filtered.features}),
        pd.DataFrame({"stage": "wrapper", "feature": selected.features, "accuracy": accuracy}),
    ]
    return pd.concat(tables, ignore_index=True)


def genetic_search(
    merit: Merit, n_features: int, generations: int, rng: np.random.Generator
) -> Mask:
    """Return the set of features with the highest merit that a genetic algorithm finds, as a mask.

    If two sets have the same merit, the smaller one wins.
    """
    cost_by_mask: dict[bytes, float] = {}

    def cost(mask: Mask) -> float:
        if not mask.any():
            return 1  # The empty set has no merit, and must lose to every other set.
        key = mask.tobytes()
        if key not in cost_by_mask:
            cost_by_mask[key] = COST_PER_FEATURE * mask.sum() - merit(mask)
        return cost_by_mask[key]

    algorithm = GA(
        POPULATION_SIZE,
        sampling=BinaryRandomSampling(),
        crossover=UniformCrossover(),
        mutation=BitflipMutation(),
    )
    problem = FunctionalProblem(n_features, cost, xl=0, xu=1, vtype=bool)
    return minimize(problem, algorithm, ("n_gen", generations), seed=learner_seed(rng)).X


def _keep_best_features(
    sample: Sample, merit: Merit, generations: int, rng: np.random.Generator
) -> Sample:
    """Return the sample with only the features that `genetic_search` chooses."""
    is_kept = genetic_search(merit, len(sample.features), generations, rng)
    return sample.only(sample.features[is_kept])


def _cross_validated_accuracy(sample: Sample, rng: np.random.Generator) -> float:
    """Return the share of rows to which a small forest gives the right verdict out of fold."""

    def fit_with_new_seed(train: Sample, _seed: int) -> Scorer:
        return SMALL_FOREST.fit(train, learner_seed(rng))

    folds = stratified_folds(sample.attack.astype(np.int8), VALIDATION_FOLDS, rng)
    scores = out_of_fold_scores(sample, folds_of(sample.rows, folds), fit_with_new_seed, seed=0)
    return np.mean((scores > DEFAULT_THRESHOLD) == sample.attack)
