"""Cross-validate one classifier at one class ratio."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from featpop.components import Component
from featpop.data.splitting.samples import Sample, undersample
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Dataset, Datasets
from featpop.evaluation.copies import copy_metrics
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.learners.catalog import learner_of
from featpop.migrations import COPY_COLUMNS
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.sampling.ratios import TrainingSizes, is_reachable, ratio_value


def evaluate(
    datasets: Datasets,
    splits: Splits,
    sizes: TrainingSizes,
    classifier: Component,
    ratio: str,
    fold: int,
    repeats: Sequence[int],
    seed: int,
) -> pd.DataFrame:
    """Train the classifier at this ratio, and test it on one fold of each of these repeats.

    Return a row of scores for each split of each dataset that can reach the ratio. Every classifier
    gets the same training rows, and the undersample at one ratio does not depend on other ratios.
    """
    reachable_datasets = {
        name: dataset
        for name, dataset in datasets.within().items()
        if is_reachable(ratio, sizes["datasets"][name])
    }

    def training_sample_and_seed(name: str, split: Split) -> tuple[Sample, int]:
        rng = seeded_generator(seed, "sampling", name, ratio, *split.purpose)
        sample = _undersample_training_rows(reachable_datasets[name], split, ratio, rng)
        return sample, learner_seed(rng)

    tags = {"classifier": classifier, "ratio": ratio}
    candidate = Candidate(tags, learner_of(classifier).as_published().fit)
    job_splits = [split for split in splits.where(fold=fold) if split.tags["repeat"] in repeats]
    scores = cross_validate(
        reachable_datasets,
        job_splits,
        [candidate],
        training_sample_and_seed,
        _measure,
        find_copies=True,
    )
    if scores.empty:
        return scores
    leading_columns = ["dataset", *tags]
    middle_columns = scores.columns.drop([*leading_columns, "protocol", "split", *COPY_COLUMNS])
    return scores[[*leading_columns, *middle_columns, "split", *COPY_COLUMNS]]


def _undersample_training_rows(
    dataset: Dataset, split: Split, ratio: str, rng: np.random.Generator
) -> Sample:
    """Return the split's training rows, with the larger class cut down to the ratio."""
    attack_rows = dataset.attack_rows[split.trains(dataset.attack_rows)]
    normal_rows = dataset.normal_rows[split.trains(dataset.normal_rows)]
    smaller, larger = sorted([attack_rows, normal_rows], key=len)
    return dataset.sample(undersample(smaller, larger, rng, ratio=ratio_value(ratio)))


def _measure(trial: Trial) -> dict[str, Any]:
    """Return a trial's numbers of rows, its metrics such as AUC, and the rates of its verdicts."""
    assert trial.counts
    curve = trial.counts.tally.curve()
    return {
        "n_train": trial.n_train,
        "n_train_attack": trial.n_train_attack,
        "fitted": trial.counts.fitted,
        "n_test": curve.attacks + curve.normals,
        **curve.metrics(),
        **curve.confusion().rates(),
        **copy_metrics(trial.counts.tally),
    }
