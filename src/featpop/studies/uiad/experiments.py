"""One run of the UIAD study: settle every model on the training rows, and then test it once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from featpop.arrays import Scorer
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.data.store.categories import split_of
from featpop.data.store.store import Store
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.detection.file_format import to_bytes
from featpop.evaluation.crossval import Candidate, Fit, Trial, all_training_rows, cross_validate
from featpop.evaluation.verdicts import verdict_counts
from featpop.learners.catalog import LEARNERS
from featpop.learners.model import DEFAULT_THRESHOLD
from featpop.seeds import seeded_generator
from featpop.studies.uiad.baselines import model_seed
from featpop.studies.uiad.traffic import Traffic
from featpop.studies.uiad.training import (
    HeldOutResult,
    UiadTrainer,
    evaluate_held_out,
    folds_by_kind,
)
from featpop.tidy import where


@dataclass(frozen=True)
class _ModelPlan:
    """How to train one of the compared models, and above which score it flags a row."""

    fit: Fit
    columns: Sequence[str]
    threshold: float = DEFAULT_THRESHOLD


def run_experiment(
    store: Store,
    traffic: Traffic,
    selection: pd.DataFrame,
    read_settings: ReadSettings,
    false_alarms: float,
    run: int,
    seed: int,
) -> dict[str, Any]:
    """Choose UIAD's features and threshold on the training rows, then train and test it.

    `selection` is the run's table from `hybrid_selection`. UIAD takes the selected features or all
    features, whichever detect held-out kinds of attack better. A tie goes to the selected ones.

    Return the `counts` of verdicts of UIAD and of three models for comparison, a table of `choices`
    with a row for each of the two sets of features, and the content of the `detector` file.
    """
    train = traffic.training_sample()
    kinds = traffic.training_rows()["category"]
    run_seed = model_seed(seed, run)
    folds = folds_by_kind(train, kinds, seeded_generator(seed, "uiad", "folds", run))
    evaluate = partial(
        evaluate_held_out, kinds=kinds, folds=folds, false_alarms=false_alarms, seed=run_seed
    )

    selected_features = list(where(selection, stage="wrapper")["feature"])
    trainers = {
        "selected": UiadTrainer(selected_features, traffic.size_feature, false_alarms),
        "all": UiadTrainer(traffic.features, traffic.size_feature, false_alarms),
    }
    held_out = {
        feature_set: evaluate(trainer.fit, train.only(trainer.columns))
        for feature_set, trainer in trainers.items()
    }
    best_set = max(held_out, key=lambda feature_set: held_out[feature_set].detection_rate)
    best_trainer = trainers[best_set]
    threshold = held_out[best_set].threshold

    fit_forest = LEARNERS["random_forest"].fit
    forest_threshold = evaluate(fit_forest, train.only(traffic.features)).threshold
    plans = {
        "statistical": _ModelPlan(best_trainer.fit_first_stage, best_trainer.columns),
        "uiad": _ModelPlan(best_trainer.fit, best_trainer.columns, threshold.value),
        "uiad_as_published": _ModelPlan(trainers["selected"].fit, trainers["selected"].columns),
        "random_forest_same_threshold": _ModelPlan(
            fit_forest, traffic.features, forest_threshold.value
        ),
    }
    counts, models = _train_and_test(traffic, plans, run_seed)

    columns = best_trainer.columns
    is_used = np.isin(train.features, columns)
    used_values = train.values[:, is_used]
    detector = Detector(
        read_settings=read_settings,
        preparation=_preparation(store, traffic, columns),
        fill=np.array(traffic.fill)[is_used],
        engine=models["uiad"],
        threshold=threshold,
        reference=Reference.of(used_values, kinds, used_values[~train.attack]),
        # To the profile, a category that training never saw is the very sign of an attack.
        averages_unseen=False,
    )
    return {
        "counts": counts.assign(run=run),
        "choices": _choices_table(trainers, held_out, best_set).assign(run=run),
        "detector": to_bytes(detector),
    }


def _train_and_test(
    traffic: Traffic, plans: Mapping[str, _ModelPlan], seed: int
) -> tuple[pd.DataFrame, dict[str, Scorer]]:
    """Return the counts of each model's verdicts on the test rows, and the models by name."""
    models = {}

    def measure(trial: Trial) -> pd.DataFrame:
        name = trial.tags["model"]
        models[name] = trial.model
        return verdict_counts(traffic.rows, trial, plans[name].threshold)

    counts = cross_validate(
        {"": traffic.sample},
        [split_of(traffic.rows)],
        [Candidate({"model": name}, plan.fit, plan.columns) for name, plan in plans.items()],
        training=all_training_rows(traffic.sample, seed),
        measure=measure,
    )
    return counts, models


def _choices_table(
    trainers: Mapping[str, UiadTrainer], held_out: Mapping[str, HeldOutResult], best_set: str
) -> pd.DataFrame:
    """Return a row for each set of features, with its result out of fold and whether it won."""
    return pd.DataFrame(
        {
            "features": feature_set,
            "n_features": len(trainers[feature_set].features),
            "threshold": result.threshold.value,
            "held_out_detection": result.detection_rate,
            "chosen": feature_set == best_set,
        }
        for feature_set, result in held_out.items()
    )


def _preparation(store: Store, traffic: Traffic, columns: Sequence[str]) -> Preparation:
    """Return how a detector turns the cells of new traffic into these columns of the sample."""
    features = store.preparation.only(columns).features
    if traffic.sender_column:
        # The sender is the sample's last column, and has categories that the store does not know.
        features.append(Feature(traffic.sender_column, traffic.known_senders))
    return Preparation(features)
