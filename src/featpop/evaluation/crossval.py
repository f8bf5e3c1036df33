"""Train, then test: the one loop that every study's experiments run in."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from featpop.arrays import Scores
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Dataset
from featpop.progress import progress

if TYPE_CHECKING:
    from featpop.evaluation.scoring import Counts

T = TypeVar("T")
Tags = Mapping[str, Any]
Fit = Callable[[Sample, int], Any]
"""Takes training rows and a seed, and returns a `Scorer`. `Learner.fit` is one."""


@dataclass(frozen=True)
class Candidate:
    """One of the models that are compared."""

    tags: Tags
    """The columns that tell its results from the others'."""
    fit: Fit
    features: Collection[str] | None = None
    """With None, all."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One candidate, trained and tested on one split of one dataset."""

    split: Split
    model: Any
    n_features: int
    n_train: int
    n_train_attack: int
    train_seconds: float
    test: Sample | None = None
    """The test rows, unless they are too many to hold, as those of a `Dataset` may be."""
    counts: "Counts | None" = None
    """For a `Dataset`: the test rows counted by score, in place of the scores."""
    tags: Tags = field(default_factory=dict)

    @cached_property
    def timed_scores(self) -> tuple[Scores, float]:
        """The test rows' scores, and the CPU seconds that they took."""
        assert self.test
        return timed_call(self.model, self.test.values)

    def ranking(self) -> dict[str, float]:
        """AUC, AUPRC, and recall at fixed rates of false alarms."""
        from featpop.evaluation.scoring import curve_on

        if self.counts:
            return self.counts.tally.curve().metrics()
        assert self.test
        return curve_on(self.model, self.test).metrics()


def cross_validate(
    datasets: Mapping[str, Sample | Dataset],
    splits: Iterable[Split],
    candidates: Sequence[Candidate] | Callable[[Split], Sequence[Candidate]],
    training: Callable[[str, Split], tuple[Sample, int]],
    measure: Callable[[Trial], Tags | pd.DataFrame] = Trial.ranking,
    peers: Mapping[str, np.ndarray] | None = None,
) -> pd.DataFrame:
    """Train every candidate on every split of every dataset, and test it on that split's test rows.

    Parameters
    ----------
    datasets : by name, rows in memory or in the store. The store is read once for many models.
    splits : see `featpop.data.splitting.splits`.
    candidates : the models to compare, or a function that gives each split's. Equal ones are fitted
        once.
    training : gives the training rows and the seed, for a dataset's name and a split. If it gives
        several datasets the very same sample, they share their models.
    measure : turns a trial into a row of results, or into several.
    peers : by dataset, a class from 0 to 3 for each stratum, such as "on the attack's port".
        Metrics can then use the rows of some classes alone.

    Returns
    -------
    The rows of `measure`, with the column `dataset` and the facts of the split and the candidate.

    Examples
    --------
    >>> from featpop.data.splitting.splits import each_fold
    >>> from featpop.learners.catalog import LEARNERS
    >>> rows = Sample.of(np.arange(40.0)[:, None] % 2, np.arange(40) % 2 == 1)
    >>> splits = each_fold(np.arange(40, dtype=np.int8) // 20, folds=[0, 1])
    >>> tree = Candidate({"model": "tree"}, LEARNERS["decision_tree"].fit)
    >>> found = cross_validate({"odd": rows}, splits, [tree], all_training_rows(rows, seed=0))
    >>> found[["dataset", "fold", "model", "auc"]].values.tolist()
    [['odd', 0, 'tree', 1.0], ['odd', 1, 'tree', 1.0]]
    """
    results: list[Any] = []
    waiting: list[Trial] = []
    store_pass = None
    for stored in [data for data in datasets.values() if isinstance(data, Dataset)][:1]:
        from featpop.evaluation.scoring import StorePass  # which loads Numba

        store_pass = StorePass(stored.store)

    def finish_waiting() -> None:
        if store_pass:
            store_pass.run()
        for trial in waiting:
            found: Any = measure(trial)
            is_table = isinstance(found, pd.DataFrame)
            results.append(found.assign(**trial.tags) if is_table else {**trial.tags, **found})
        waiting.clear()

    for split in progress("splits", list(splits)):
        compared = candidates(split) if callable(candidates) else candidates
        previous, fitted = None, dict[Any, Trial]()
        for name, data in filter(lambda item: split.is_for(item[0]), datasets.items()):
            train, seed = training(name, split)
            fitted, previous = fitted if train is previous else {}, train
            test = data[split.tests(data.rows)] if isinstance(data, Sample) else None
            trials: dict[Any, Trial] = {}
            for candidate in compared:
                features = train.features if candidate.features is None else candidate.features
                if (key := (candidate.fit, frozenset(features))) not in fitted:
                    rows = train.only(features)
                    model, seconds = timed(candidate.fit, rows, seed)
                    sizes = len(rows.features), len(rows.attack), int(rows.attack.sum())
                    fitted[key] = Trial(split, model, *sizes, seconds)
                if key not in trials and store_pass and isinstance(data, Dataset):
                    groups = peers[name] if peers else None
                    counts = store_pass.add(data, split, fitted[key].model, features, groups)
                    trials[key] = replace(fitted[key], model=None, counts=counts)
                elif key not in trials:
                    trials[key] = replace(fitted[key], test=test and test.only(features))
                facts = {"dataset": name, **split.tags, **candidate.tags}
                waiting.append(replace(trials[key], tags=facts))
        if not store_pass or store_pass.is_full:
            finish_waiting()
    finish_waiting()
    is_tables = results and isinstance(results[0], pd.DataFrame)
    return pd.concat(results, ignore_index=True) if is_tables else pd.DataFrame(results)


def all_training_rows(sample: Sample, seed: int) -> Callable[[str, Split], tuple[Sample, int]]:
    """A `training` for `cross_validate` that undersamples nothing."""
    return lambda _, split: (sample[split.trains(sample.rows)], seed)


def out_of_fold_scores(sample: Sample, splits: Iterable[Split], fit: Fit, seed: int) -> Scores:
    """Each tested row's score, or scores, by the model of the split that tests it."""
    rows, scores = [], []

    def keep(trial: Trial) -> Tags:
        assert trial.test
        rows.append(trial.test.rows)
        scores.append(trial.model(trial.test.values))
        return {}

    cross_validate(
        {"": sample}, splits, [Candidate({}, fit)], all_training_rows(sample, seed), keep
    )
    places = pd.Index(np.concatenate(rows)).get_indexer(sample.rows)
    return np.concatenate(scores)[places[places >= 0]]


def timed(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def timed_call(model: Callable[[Any], T], values: Any) -> tuple[T, float]:
    model(values[:1])  # compiling is no part of the time
    return timed(model, values)
