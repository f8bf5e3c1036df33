"""One run of the study: every model is settled on the training rows, and then tested once."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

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
from featpop.studies.uiad.stages import Design, folds_by_kind, held_out_detection
from featpop.studies.uiad.traffic import Traffic
from featpop.tidy import where


def experiment(
    store: Store,
    traffic: Traffic,
    selected: pd.DataFrame,
    read_settings: ReadSettings,
    false_alarms: float,
    run: int,
    seed: int,
) -> dict[str, Any]:
    """The counts of verdicts, how each set of features did out of fold, and the run's detector."""
    (train, rows), run_seed = traffic.part("train"), model_seed(seed, run)
    folds = folds_by_kind(train, rows["category"], seeded_generator(seed, "uiad", "folds", run))
    out_of_fold = partial(
        held_out_detection,
        kinds=rows["category"],
        folds=folds,
        false_alarms=false_alarms,
        seed=run_seed,
    )
    sets = {"selected": list(where(selected, stage="wrapper")["feature"]), "all": traffic.features}
    designs = {
        name: Design(features, traffic.size, false_alarms) for name, features in sets.items()
    }
    tried = {name: out_of_fold(d.train, train.only(d.columns)) for name, d in designs.items()}
    best = max(tried, key=lambda name: tried[name][1])
    design, threshold, published = designs[best], tried[best][0], designs["selected"]
    forest = LEARNERS["random_forest"].fit
    forest_cut = out_of_fold(forest, train.only(traffic.features))[0].value
    models: dict[str, tuple[Fit, Sequence[str], float]] = {
        "statistical": (design.train_first_stage, design.columns, DEFAULT_THRESHOLD),
        "uiad": (design.train, design.columns, threshold.value),
        "uiad_as_published": (published.train, published.columns, DEFAULT_THRESHOLD),
        "random_forest_same_threshold": (forest, traffic.features, forest_cut),
    }
    engines = {}

    def measure(trial: Trial) -> pd.DataFrame:
        engines[trial.tags["model"]] = trial.model
        return verdict_counts(traffic.rows, trial, models[trial.tags["model"]][2])

    candidates = [
        Candidate({"model": name}, fit, columns) for name, (fit, columns, _) in models.items()
    ]
    training = all_training_rows(traffic.sample, run_seed)
    counts = cross_validate(
        {"": traffic.sample}, [split_of(traffic.rows)], candidates, training, measure
    )
    choices = pd.DataFrame(
        {"features": name, "n_features": len(sets[name]), "threshold": cut.value}
        | {"held_out_detection": detection, "chosen": name == best, "run": run}
        for name, (cut, detection) in tried.items()
    )

    features = store.preparation.only(design.columns).features
    if traffic.sender:  # the last column, with categories of its own
        features.append(Feature(traffic.sender, traffic.senders))
    used = np.isin(train.features, design.columns)
    fill, reference = (
        np.array(traffic.fill)[used],
        Reference.of(train.values[:, used], rows["category"], train.values[~train.attack][:, used]),
    )
    # To the profile, a category that training never saw is the very sign of an attack.
    detector = Detector(
        read_settings,
        Preparation(features),
        fill,
        engines["uiad"],
        threshold,
        reference,
        averages_unseen=False,
    )
    return {"counts": counts.assign(run=run), "choices": choices, "detector": to_bytes(detector)}
