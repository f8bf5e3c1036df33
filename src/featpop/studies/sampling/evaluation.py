"""Cross-validate one classifier at one ratio, on one fold of each repeat."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.store import Store
from featpop.evaluation.crossval import Holdout, Rows, score_normal_rows
from featpop.evaluation.scorer import Scorer
from featpop.learners.fitting import fit
from featpop.progress import progress
from featpop.seeds import generator, learner_seed
from featpop.studies.sampling.ratios import kept


def undersample(holdout: Holdout, dataset: Dataset, ratio: str, rng: np.random.Generator) -> Rows:
    """All training rows of the smaller class, and as many of the larger as the ratio takes."""
    smaller, larger = sorted(map(holdout.training_rows, (dataset.attack, dataset.normal)), key=len)
    drawn = rng.choice(larger, kept(ratio, len(larger), len(smaller)), replace=False)
    return np.sort(np.concatenate([smaller, drawn]))


def evaluate(
    store: Store,
    datasets: Sequence[Dataset],
    assignment: NDArray[np.int8],
    *,
    classifier: str,
    ratio: str,
    fold: int,
    repeats: Sequence[int],
    seed: int,
    threads: int = 1,
) -> pd.DataFrame:
    """Every classifier gets the same rows, and no ratio's draw depends on another's."""
    holdouts = {repeat: Holdout(store, assignment[repeat], fold) for repeat in repeats}
    columns, one_group = np.arange(len(store.features)), np.zeros(len(store.strata), np.int8)
    trials = []
    for dataset, repeat in progress(f"{classifier} at {ratio}", list(product(datasets, repeats))):
        rng = generator(seed, "sampling", dataset.name, ratio, repeat, fold)
        rows = undersample(holdouts[repeat], dataset, ratio, rng)
        attack = dataset.attack[store.stratum[rows]]
        model = fit(classifier, store.take(rows), attack, learner_seed(rng), threads, store.text)
        scorer = Scorer(model, columns)
        facts = {"dataset": dataset.name, "classifier": classifier, "ratio": ratio}
        counts = {"repeat": repeat, "fold": fold, "n_train": len(rows)}
        work = {"n_train_attack": attack.sum(), "fitted": scorer.fitted}
        (tally,) = holdouts[repeat].submit(dataset, [scorer], one_group)
        trials.append((facts | counts | work, tally))
    if trials:
        score_normal_rows(store, list(holdouts.values()))
    curves = [(facts, tally.curve()) for facts, tally in trials]
    return pd.DataFrame(
        facts
        | {"n_test": curve.attacks + curve.normals}
        | curve.metrics()
        | curve.confusion().rates()
        for facts, curve in curves
    )
