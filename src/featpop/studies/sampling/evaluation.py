"""Cross-validate one classifier at one ratio, on one fold of each repeat."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from featpop.components import Component
from featpop.data.splitting.samples import Sample, undersample
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Datasets
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.learners.catalog import learner_of
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.sampling.ratios import reachable, size


def evaluate(
    datasets: Datasets,
    splits: Splits,
    reach: Mapping[str, Any],
    classifier: Component,
    ratio: str,
    fold: int,
    repeats: Sequence[int],
    seed: int,
) -> pd.DataFrame:
    """Every classifier gets the same rows, and no ratio's draw depends on another's."""
    sizes = reach["datasets"]
    within = {name: d for name, d in datasets.within().items() if reachable(ratio, **sizes[name])}

    def training(name: str, split: Split) -> tuple[Sample, int]:
        dataset, rng = within[name], seeded_generator(seed, "sampling", name, ratio, *split.purpose)
        sides = (rows[split.trains(rows)] for rows in (dataset.attack_rows, dataset.normal_rows))
        smaller, larger = sorted(sides, key=len)
        return dataset.sample(undersample(smaller, larger, rng, ratio=size(ratio))), learner_seed(
            rng
        )

    facts = {"classifier": classifier, "ratio": ratio}
    candidate = Candidate(facts, learner_of(classifier).as_published().fit)
    chosen = [split for split in splits.where(fold=fold) if split.tags["repeat"] in repeats]
    scores = cross_validate(within, chosen, [candidate], training, _measure)
    first = ["dataset", *facts]
    return (
        scores[[*first, *scores.columns.drop([*first, "protocol", "split"]), "split"]]
        if len(scores)
        else scores
    )


def _measure(trial: Trial) -> dict[str, Any]:
    assert trial.counts
    curve = trial.counts.tally.curve()
    sizes = {"n_train": trial.n_train, "n_train_attack": trial.n_train_attack}
    sizes |= {"fitted": trial.counts.fitted, "n_test": curve.attacks + curve.normals}
    return sizes | curve.metrics() | curve.confusion().rates()
