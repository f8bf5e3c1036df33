"""The two engines on a split, and their ten-fold validation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from featpop.arrays import Mask
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.samples import NORMAL, Sample, fill_missing, medians
from featpop.data.splitting.splits import Split, folds_of, stratified_folds
from featpop.data.store.categories import sample_of, split_of
from featpop.data.store.store import Store
from featpop.detection.detector import Detector, Threshold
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
from featpop.evaluation.verdicts import confusion, counted, tested_rows, verdicts
from featpop.learners.catalog import LEARNERS
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.seeds import seeded_generator
from featpop.studies.ccaid.baselines import model_seed
from featpop.studies.ccaid.hefsm import features_of
from featpop.studies.ccaid.results import right
from featpop.studies.ccaid.splits import UNNAMED
from featpop.tidy import where
from featpop.trees.converters import scikit_learn
from featpop.trees.forest import Forest


def fit_vote(sample: Sample, seed: int) -> Vote:
    models = (LEARNERS[name].fit(sample, seed) for name in ("decision_tree", "random_forest"))
    tree, forest = (scikit_learn(m.estimator) if m.estimator else Forest.constant() for m in models)
    return Vote(tree, forest, sample.values.astype("f4"), sample.attack)


def engines(
    store: Store,
    rows: pd.DataFrame,
    rankings: pd.DataFrame,
    features: str,
    read_settings: ReadSettings,
    bags: int,
    seed: int,
) -> dict[str, Any]:
    """The counts of each engine and of the chain, each row's verdict, and the detector."""
    names, split = features_of(rankings, features), split_of(rows)
    counts, (detector, scores, types) = _trials(
        store, rows, [split], names, read_settings, bags, seed
    )
    tested = where(rows, part="test")
    each = (
        tested[["label", "category"]]
        .reset_index(drop=True)
        .assign(score=scores, verdict=verdicts(types != NORMAL))
    )
    return {
        "counts": counts.assign(split=rows["split"].iloc[0], features=features),
        "verdicts": each.assign(attack_type=np.where(types == NORMAL, "", types)),
        "detector": to_bytes(detector),
    }


def validate(
    store: Store,
    rows: pd.DataFrame,
    rankings: pd.DataFrame,
    features: str,
    read_settings: ReadSettings,
    bags: int,
    seed: int,
    folds: int,
) -> pd.DataFrame:
    """Each engine's accuracy in cross-validation within the validation part."""
    rows = where(rows, part="validation")
    fold = stratified_folds(
        pd.factorize(rows["category"])[0], folds, seeded_generator(seed, "validate")
    )
    splits = folds_of(rows.index.to_numpy(), fold)
    usable = [split for split in splits if len(set(_typed(rows[fold != split.test]))) == 2]
    counts, _ = _trials(
        store, rows, usable, features_of(rankings, features), read_settings, bags, seed
    )
    found = [
        (name, at, confusion(one).rates()["accuracy"] if name == "binary_engine" else right(one))
        for (at, name), one in (counts.groupby(["fold", "classifier"]) if usable else ())
    ]
    return pd.DataFrame(found, columns=["classifier", "fold", "accuracy"]).assign(features=features)


def _trials(
    store: Store,
    rows: pd.DataFrame,
    splits: Sequence[Split],
    features: Sequence[str],
    read_settings: ReadSettings,
    bags: int,
    seed: int,
) -> tuple[pd.DataFrame, list[Any]]:
    """The counts of verdicts; and the last split's detector, with its scores and types."""
    last: list[Any] = []

    def fit(train: Sample, seed: int) -> tuple[Detector, float, float]:
        fill, described = medians(train.values), rows.loc[train.rows]
        train, typed = replace(train, values=fill_missing(train.values, fill)), _typed(described)
        vote, voting = timed(fit_vote, train, seed)
        types = described["category"][typed].tolist()
        classifier, naming = timed(AttackClassifier.fit, train.values[typed], types, bags, seed)
        threshold = Threshold(DEFAULT_THRESHOLD, "that of the majority vote")
        reference = Reference.of(train.values, described["label"], train.values[~train.attack])
        preparation = store.preparation.only(features)
        detector = Detector(
            read_settings, preparation, fill, vote, threshold, reference, classifier
        )
        return detector, voting, naming

    sample = sample_of(store, rows).only(features)
    training = all_training_rows(sample, model_seed(seed))
    counts = cross_validate(
        {"": sample}, splits, [Candidate({}, fit)], training, partial(_counts, rows, last)
    )
    return counts.drop(columns="dataset", errors="ignore"), last


def _counts(rows: pd.DataFrame, last: list[Any], trial: Trial) -> pd.DataFrame:
    assert trial.test
    (detector, voting, naming), tested = trial.model, tested_rows(rows, trial)
    values, typed = fill_missing(trial.test.values, detector.fill), _typed(tested)
    scores, scoring = timed_call(detector, values)
    named, classifying = timed_call(detector.classifier, values[typed])
    (_, chained), chaining = timed_call(detector.judge, values)
    last[:] = detector, scores, chained
    counts = {
        "binary_engine": counted(tested, verdicts(scores > DEFAULT_THRESHOLD), voting, scoring),
        "multiclass_engine": counted(tested[typed], named, naming, classifying),
        "chain": counted(tested, chained, voting + naming, chaining),
    }
    return pd.concat(found.assign(classifier=name) for name, found in counts.items())


def _typed(rows: pd.DataFrame) -> Mask:
    """The attack rows whose type a dataset names."""
    return (rows["attack"] & (rows["category"] != UNNAMED)).to_numpy()
