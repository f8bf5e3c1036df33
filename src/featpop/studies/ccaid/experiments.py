"""Train CCAID's two engines, and test them on a split or in cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Mask, Scores
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.samples import NORMAL, Sample, fill_missing, medians
from featpop.data.splitting.splits import Split, folds_of, stratified_folds
from featpop.data.store.categories import sample_of, split_of
from featpop.data.store.store import Store
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier, Vote
from featpop.detection.file_format import to_bytes
from featpop.evaluation.crossval import (
    Candidate,
    Trial,
    all_training_rows,
    cross_validate,
    timed,
    timed_call,
)
from featpop.evaluation.thresholds import Threshold
from featpop.evaluation.verdicts import confusion, counted, tested_rows, verdicts
from featpop.learners.catalog import LEARNERS
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.seeds import seeded_generator
from featpop.studies.ccaid.baselines import model_seed
from featpop.studies.ccaid.hefsm import features_of
from featpop.studies.ccaid.results import category_accuracy
from featpop.studies.ccaid.splits import NO_DATASET
from featpop.tidy import where
from featpop.trees.converters import scikit_learn
from featpop.trees.forest import Forest


@dataclass(frozen=True, eq=False)
class _TrainedEngines:
    """A detector that holds both engines, and the CPU seconds that training each of them took."""

    detector: Detector
    binary_seconds: float
    multiclass_seconds: float


@dataclass(frozen=True, eq=False)
class _Predictions:
    """A detector, and what it says of each test row of one split."""

    detector: Detector
    scores: Scores
    categories: NDArray[np.object_]
    """The chain's verdicts, each of which is `normal` or an attack's type."""


def evaluate_engines(
    store: Store,
    rows: pd.DataFrame,
    rankings: pd.DataFrame,
    feature_set: str,
    read_settings: ReadSettings,
    bags: int,
    seed: int,
) -> dict[str, Any]:
    """Train both engines on the training rows, and test them on the test rows.

    Return the `counts` of verdicts of each engine and of the chain, a table of `verdicts` with a
    row for each test row, and the content of the `detector` file.
    """
    features = features_of(rankings, feature_set)
    counts, predictions = _train_and_test(
        store, rows, [split_of(rows)], features, read_settings, bags, seed
    )
    assert predictions
    is_flagged = predictions.categories != NORMAL
    test_rows = where(rows, part="test")[["label", "category"]].reset_index(drop=True)
    return {
        "counts": counts.assign(split=rows["split"].iloc[0], features=feature_set),
        "verdicts": test_rows.assign(
            score=predictions.scores,
            verdict=verdicts(is_flagged),
            attack_type=np.where(is_flagged, predictions.categories, ""),
        ),
        "detector": to_bytes(predictions.detector),
    }


def validate_engines(
    store: Store,
    rows: pd.DataFrame,
    rankings: pd.DataFrame,
    feature_set: str,
    read_settings: ReadSettings,
    bags: int,
    seed: int,
    folds: int,
) -> pd.DataFrame:
    """Cross-validate within the validation rows, and return each engine's accuracy in each fold.

    The chain counts as a third engine. The table is empty if no fold can be trained.
    """
    validation_rows = where(rows, part="validation")
    splits = _trainable_folds(validation_rows, folds, seed)
    features = features_of(rankings, feature_set)
    counts, _ = _train_and_test(store, validation_rows, splits, features, read_settings, bags, seed)
    accuracies = []
    if splits:
        for (fold, engine), fold_counts in counts.groupby(["fold", "classifier"]):
            if engine == "binary_engine":
                accuracy = confusion(fold_counts).rates()["accuracy"]
            else:
                accuracy = category_accuracy(fold_counts)
            accuracies.append((engine, fold, accuracy))
    table = pd.DataFrame(accuracies, columns=["classifier", "fold", "accuracy"])
    return table.assign(features=feature_set)


def fit_binary_engine(sample: Sample, seed: int) -> Vote:
    """Train the majority vote of a decision tree, a random forest and the nearest neighbours."""
    return Vote(
        tree=_fit_trees("decision_tree", sample, seed),
        forest=_fit_trees("random_forest", sample, seed),
        rows=sample.values.astype(np.float32),
        attack=sample.attack,
    )


def _fit_trees(learner: str, sample: Sample, seed: int) -> Forest:
    """Train one of scikit-learn's tree learners, and return the model as plain arrays."""
    model = LEARNERS[learner].fit(sample, seed)
    return scikit_learn(model.estimator) if model.estimator else Forest.constant()


def _trainable_folds(rows: pd.DataFrame, folds: int, seed: int) -> list[Split]:
    """Return folds that are stratified by category, less those that cannot train both engines."""
    category_numbers, _ = pd.factorize(rows["category"])
    fold_numbers = stratified_folds(category_numbers, folds, seeded_generator(seed, "validate"))
    has_type = _has_attack_type(rows)
    trainable = []
    for split in folds_of(rows.index.to_numpy(), fold_numbers):
        training_has_type = has_type[fold_numbers != split.test]
        if training_has_type.any() and not training_has_type.all():
            trainable.append(split)
    return trainable


def _train_and_test(
    store: Store,
    rows: pd.DataFrame,
    splits: Sequence[Split],
    features: Sequence[str],
    read_settings: ReadSettings,
    bags: int,
    seed: int,
) -> tuple[pd.DataFrame, _Predictions | None]:
    """Return the counts of verdicts on all splits, and the predictions on the last one, if any."""
    preparation = store.preparation.only(features)
    last_predictions = None

    def fit(train: Sample, training_seed: int) -> _TrainedEngines:
        training_rows = rows.loc[train.rows]
        return _train_engines(train, training_rows, read_settings, preparation, bags, training_seed)

    def measure(trial: Trial) -> pd.DataFrame:
        nonlocal last_predictions
        trial_counts, last_predictions = _test_engines(trial, rows)
        return trial_counts

    sample = sample_of(store, rows).only(features)
    training = all_training_rows(sample, model_seed(seed))
    counts = cross_validate({"": sample}, splits, [Candidate({}, fit)], training, measure)
    return counts.drop(columns="dataset", errors="ignore"), last_predictions


def _train_engines(
    train: Sample,
    training_rows: pd.DataFrame,
    read_settings: ReadSettings,
    preparation: Preparation,
    bags: int,
    seed: int,
) -> _TrainedEngines:
    """Train the binary engine on all rows, and the multi-class engine on those that have a type."""
    fill = medians(train.values)
    train = replace(train, values=fill_missing(train.values, fill))
    binary_engine, binary_seconds = timed(fit_binary_engine, train, seed)

    has_type = _has_attack_type(training_rows)
    attack_types = training_rows["category"][has_type].tolist()
    multiclass_engine, multiclass_seconds = timed(
        AttackClassifier.fit, train.values[has_type], attack_types, bags, seed
    )

    detector = Detector(
        read_settings=read_settings,
        preparation=preparation,
        fill=fill,
        engine=binary_engine,
        threshold=Threshold(DEFAULT_THRESHOLD, "that of the majority vote"),
        reference=Reference.of(train.values, training_rows["label"], train.values[~train.attack]),
        classifier=multiclass_engine,
    )
    return _TrainedEngines(detector, binary_seconds, multiclass_seconds)


def _test_engines(trial: Trial, rows: pd.DataFrame) -> tuple[pd.DataFrame, _Predictions]:
    """Return the counts of verdicts of each engine and of the chain, and the chain's predictions.

    By itself, the multi-class engine is tested on every attack row that has a type, whether or not
    the binary engine flags that row.
    """
    engines: _TrainedEngines = trial.model
    detector = engines.detector
    assert trial.test
    assert detector.classifier
    test_rows = tested_rows(rows, trial)
    values = fill_missing(trial.test.values, detector.fill)

    scores, test_seconds = timed_call(detector, values)
    binary_verdicts = verdicts(scores > DEFAULT_THRESHOLD)
    binary_counts = counted(test_rows, binary_verdicts, engines.binary_seconds, test_seconds)

    has_type = _has_attack_type(test_rows)
    attack_types, test_seconds = timed_call(detector.classifier, values[has_type])
    multiclass_counts = counted(
        test_rows[has_type], attack_types, engines.multiclass_seconds, test_seconds
    )

    (_, categories), test_seconds = timed_call(detector.judge, values)
    train_seconds = engines.binary_seconds + engines.multiclass_seconds
    chain_counts = counted(test_rows, categories, train_seconds, test_seconds)

    counts = pd.concat(
        [
            binary_counts.assign(classifier="binary_engine"),
            multiclass_counts.assign(classifier="multiclass_engine"),
            chain_counts.assign(classifier="chain"),
        ]
    )
    return counts, _Predictions(detector, scores, categories)


def _has_attack_type(rows: pd.DataFrame) -> Mask:
    """Return which rows are attacks whose label is in a dataset."""
    return (rows["attack"] & (rows["category"] != NO_DATASET)).to_numpy()
