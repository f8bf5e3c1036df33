"""Cross-validation: the one loop of training and testing that all studies' experiments use."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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

if TYPE_CHECKING:  # Importing `scoring` loads Numba, so it waits until a function needs it.
    from featpop.evaluation.copies import CopyFinder
    from featpop.evaluation.scoring import Counts, StorePass

T = TypeVar("T")
Tags = Mapping[str, Any]
"""Some columns of one row of results, by name."""
Fit = Callable[[Sample, int], Any]
"""A function from training rows and a seed to a model that scores rows, such as `Learner.fit`."""
Training = Callable[[str, Split], tuple[Sample, int]]
"""A function from a dataset's name and a split to the training rows and the seed."""

_ModelKey = tuple[Fit, frozenset[str]]
"""A candidate's `fit` and features. Candidates with the same key share one model."""


@dataclass(frozen=True)
class Candidate:
    """One classifier and list of features, which a cross-validation compares with others.

    Parameters
    ----------
    tags : dict
        The columns that identify the candidate in the results, such as `{"classifier": "knn"}`.
    fit : callable
        A function that takes the training rows as a `Sample` and a seed, and returns a model.
        `Learner.fit` is such a function.
    features : collection of str, optional
        The names of the features to train and test on. By default, all features.

    Examples
    --------
    >>> from featpop.learners.catalog import LEARNERS
    >>> candidate = Candidate({"list": "short"}, LEARNERS["lightgbm"].fit, ["bytes", "duration"])
    >>> candidate.features
    ['bytes', 'duration']
    """

    tags: Tags
    fit: Fit
    features: Collection[str] | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    """One candidate, trained on one split of one dataset and ready to be measured.

    `cross_validate` creates the trials, and passes each to its argument `measure`. A trial on a
    `Sample` has `model` and `test`. A trial on a `Dataset` has `counts` instead, because its test
    rows may be too many to hold in memory.

    Attributes
    ----------
    split : Split
        The split that gave the training and test rows.
    model : object or None
        What the candidate's `fit` returned, or None for a `Dataset`.
    n_features : int
        The number of features that the model was trained on.
    n_train : int
        The number of training rows.
    n_train_attack : int
        The number of attack rows among the training rows.
    train_seconds : float
        The CPU time that training took.
    test : Sample or None
        The test rows with only the candidate's features, or None for a `Dataset`.
    counts : Counts or None
        The test rows counted by their scores, or None for a `Sample`.
    tags : dict
        The name of the dataset under `dataset`, and the tags of the split and of the candidate.
    chosen_params : str or None
        The model's `chosen_params`, if it has any. They are kept even where the model is not.

    Examples
    --------
    >>> from featpop.data.splitting.splits import each_fold
    >>> from featpop.learners.catalog import LEARNERS
    >>> is_odd = np.arange(40) % 2 == 1
    >>> sample = Sample.of(is_odd[:, None].astype(float), is_odd)
    >>> splits = each_fold(np.arange(40, dtype=np.int8) // 20, folds=[0, 1])
    >>> tree = Candidate({}, LEARNERS["decision_tree"].fit)
    >>> def count_flagged(trial):
    ...     return {"flagged": np.sum(trial.model(trial.test.values) > 0.5)}
    >>> training = all_training_rows(sample, seed=0)
    >>> cross_validate({"odd": sample}, splits, [tree], training, measure=count_flagged)
      dataset  fold  flagged
    0     odd     0       10
    1     odd     1       10
    """

    split: Split
    model: Any
    n_features: int
    n_train: int
    n_train_attack: int
    train_seconds: float
    test: Sample | None = None
    counts: "Counts | None" = None
    tags: Tags = field(default_factory=dict)
    chosen_params: str | None = None

    @cached_property
    def timed_scores(self) -> tuple[Scores, float]:
        """The test rows' scores, and the CPU seconds that scoring took. This needs `test`."""
        assert self.test
        return timed_call(self.model, self.test.values)

    def ranking_metrics(self) -> dict[str, float]:
        """Return the AUC, the AUPRC, and the recall at fixed false-alarm rates, by name."""
        from featpop.evaluation.scoring import curve_on

        if self.counts:
            return self.counts.tally.curve().metrics()
        assert self.test
        return curve_on(self.model, self.test).metrics()


def cross_validate(
    datasets: Mapping[str, Sample | Dataset],
    splits: Iterable[Split],
    candidates: Sequence[Candidate] | Callable[[Split], Sequence[Candidate]],
    training: Training,
    measure: Callable[[Trial], Tags | pd.DataFrame] = Trial.ranking_metrics,
    peers: Mapping[str, np.ndarray] | None = None,
    find_copies: bool = False,
) -> pd.DataFrame:
    """Train every candidate on every split of every dataset, and test it on that split's test rows.

    Parameters
    ----------
    datasets : dict of str to Sample or Dataset
        The rows to test on, by the dataset's name. A `Sample` holds its rows in memory. A `Dataset`
        leaves them in the store, which is then read once for many models. All `Dataset`s must
        belong to the same store.
    splits : iterable of Split
        The divisions into training and test rows; see `featpop.data.splitting.splits`. A split that
        names its datasets is used only for those.
    candidates : list of Candidate, or callable
        The candidates to compare, or a function that returns them for a split. Candidates that have
        the same `fit` and features share one model.
    training : callable
        A function that takes a dataset's name and a split, and returns the training rows as a
        `Sample` and the seed. If it returns the very same `Sample` object for successive datasets
        of a split, those datasets share their models. `all_training_rows` makes such a function.
    measure : callable, default=Trial.ranking_metrics
        A function that takes a `Trial`. It returns one row of results as a dict, or several rows as
        a data frame, and must do the same for every trial.
    peers : dict of str to ndarray, optional
        For each `Dataset`, the peer class of each stratum of the store: a number from 0 to 3 that
        stands for something like "on the attack's port". `measure` can then compute metrics on the
        rows of some classes alone, with `Tally.curve`.
    find_copies : bool, default=False
        Whether a trial on a `Dataset` counts the test rows that equal one of the model's training
        rows in classes of their own. `featpop.evaluation.copies.copy_metrics` then gives their
        number, and the metrics without them.

    Returns
    -------
    pandas.DataFrame
        The rows that `measure` returned, ordered by split, then dataset, then candidate. They also
        have the column `dataset`, and a column for each tag of the split and of the candidate.

    Examples
    --------
    The one feature of these 40 rows gives their class away. The first 20 rows are fold 0.

    >>> from featpop.data.splitting.splits import each_fold
    >>> from featpop.learners.catalog import LEARNERS
    >>> is_odd = np.arange(40) % 2 == 1
    >>> sample = Sample.of(is_odd[:, None].astype(float), is_odd)
    >>> splits = each_fold(np.arange(40, dtype=np.int8) // 20, folds=[0, 1])
    >>> tree = Candidate({"model": "tree"}, LEARNERS["decision_tree"].fit)
    >>> results = cross_validate({"odd": sample}, splits, [tree], all_training_rows(sample, seed=0))
    >>> results[["dataset", "fold", "model", "auc"]]
      dataset  fold model  auc
    0     odd     0  tree  1.0
    1     odd     1  tree  1.0
    """
    store_pass = _store_pass_for(datasets.values())
    results: list[Any] = []
    unmeasured: list[Trial] = []

    def measure_pending_trials() -> None:
        if store_pass:
            store_pass.run()
        results.extend(_with_tags(measure(trial), trial.tags) for trial in unmeasured)
        unmeasured.clear()

    for split in progress("splits", list(splits)):
        split_candidates = candidates(split) if callable(candidates) else candidates
        unmeasured.extend(
            _trials(split, datasets, split_candidates, training, store_pass, peers, find_copies)
        )
        # Trials on the store wait for as long as memory allows, so that one pass serves many.
        if not store_pass or store_pass.is_full:
            measure_pending_trials()
    measure_pending_trials()
    if results and isinstance(results[0], pd.DataFrame):
        return pd.concat(results, ignore_index=True)
    return pd.DataFrame(results)


def _store_pass_for(datasets: Iterable[Sample | Dataset]) -> "StorePass | None":
    """Return a pass over the store of the first `Dataset`, or None if all rows are in memory."""
    for dataset in datasets:
        if isinstance(dataset, Dataset):
            from featpop.evaluation.scoring import StorePass

            return StorePass(dataset.store)
    return None


def _trials(
    split: Split,
    datasets: Mapping[str, Sample | Dataset],
    candidates: Sequence[Candidate],
    training: Training,
    store_pass: "StorePass | None",
    peers: Mapping[str, np.ndarray] | None,
    find_copies: bool,
) -> Iterator[Trial]:
    """Train the models of one split, and yield a trial for each dataset and candidate.

    The counts of a trial on a `Dataset` are complete only after `store_pass` has run.
    """
    previous_train = None
    copy_finder = None
    trained: dict[_ModelKey, Trial] = {}  # These trials have a model, but no test rows yet.
    for name, dataset in datasets.items():
        if not split.is_for(name):
            continue
        train, seed = training(name, split)
        if train is not previous_train:
            trained = {}
            copy_finder = _copy_finder_for(train) if find_copies else None
        previous_train = train
        test = dataset[split.tests(dataset.rows)] if isinstance(dataset, Sample) else None
        trials: dict[_ModelKey, Trial] = {}
        for candidate in candidates:
            features = train.features if candidate.features is None else candidate.features
            key = (candidate.fit, frozenset(features))
            if key not in trained:
                trained[key] = _train(candidate.fit, train.only(features), split, seed)
            if key not in trials:
                if test is not None:
                    trials[key] = replace(trained[key], test=test.only(features))
                else:
                    assert store_pass
                    assert isinstance(dataset, Dataset)
                    peer_classes = peers[name] if peers else None
                    model = trained[key].model
                    counts = store_pass.add(
                        dataset, split, model, features, peer_classes, copy_finder
                    )
                    trials[key] = replace(trained[key], model=None, counts=counts)
            yield replace(trials[key], tags={"dataset": name, **split.tags, **candidate.tags})


def _copy_finder_for(train: Sample) -> "CopyFinder":
    """Return what recognises the copies of these training rows."""
    from featpop.evaluation.copies import CopyFinder

    return CopyFinder(train.hashes)


def _train(fit: Fit, train: Sample, split: Split, seed: int) -> Trial:
    """Fit a model to the training rows, and return it in a trial that has no test rows yet."""
    model, seconds = timed(fit, train, seed)
    return Trial(
        split=split,
        model=model,
        n_features=len(train.features),
        n_train=len(train.attack),
        n_train_attack=int(train.attack.sum()),
        train_seconds=seconds,
        chosen_params=getattr(model, "chosen_params", None),
    )


def _with_tags(result: Tags | pd.DataFrame, tags: Tags) -> Tags | pd.DataFrame:
    """Add a trial's tags to the row, or the table of rows, that `measure` has returned."""
    if isinstance(result, pd.DataFrame):
        return result.assign(**tags)
    return {**tags, **result}


def all_training_rows(sample: Sample, seed: int) -> Training:
    """Return a `training` for `cross_validate` that takes all of a split's training rows."""
    return lambda _name, split: (sample[split.trains(sample.rows)], seed)


def out_of_fold_scores(sample: Sample, splits: Iterable[Split], fit: Fit, seed: int) -> Scores:
    """Score each row with the model of the split that tests it, and return the scores.

    They are in the order of the sample, without the rows that no split tests. No row may be tested
    twice. If the model gives several numbers for a row, the result has a column for each.
    """
    rows_by_split = []
    scores_by_split = []

    def collect_scores(trial: Trial) -> Tags:
        assert trial.test
        rows_by_split.append(trial.test.rows)
        scores_by_split.append(trial.model(trial.test.values))
        return {}

    training = all_training_rows(sample, seed)
    cross_validate({"": sample}, splits, [Candidate({}, fit)], training, collect_scores)
    positions = pd.Index(np.concatenate(rows_by_split)).get_indexer(sample.rows)
    is_tested = positions >= 0
    return np.concatenate(scores_by_split)[positions[is_tested]]


def timed(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """Call `work` with the arguments, and return its result and the CPU seconds that it took."""
    start = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - start


def timed_call(model: Callable[[Any], T], values: Any) -> tuple[T, float]:
    """Apply a model to rows, and return its result and the CPU seconds that it took.

    The model is first applied to one row, so that the time does not include any compiling.
    """
    model(values[:1])
    return timed(model, values)
