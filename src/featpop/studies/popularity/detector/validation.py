"""Test the detector and its rule at their own thresholds, by cross-validation and on test files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from featpop.data.splitting.groups import are_known
from featpop.data.splitting.samples import Sample, draw_at_most, fill_missing
from featpop.data.splitting.splits import Split, Splits
from featpop.data.store.datasets import Dataset, Datasets
from featpop.data.store.protocols import by_test_files
from featpop.detection.detector import Detector
from featpop.evaluation.copies import copy_metrics
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.learners.model import Model
from featpop.seeds import seeded_generator
from featpop.selection import ListName
from featpop.selection.pools import ALL, Scope
from featpop.studies.popularity.detector.deployment import count_correct_names, count_false_alerts
from featpop.studies.popularity.detector.training import DetectorSettings, DetectorTrainer
from featpop.studies.popularity.lists import listed_features

TEST_FILE_REPEATS = 10
"""The number of trainings that are tested on the test files, since recall there varies by seed.

The first of them is the saved detector.
"""
MAX_DRIFT_ROWS = 200_000
"""The most rows of the test files on which drift is measured."""


def cross_validate_detector(
    datasets: Datasets,
    splits: Splits,
    lists: pd.DataFrame,
    lead_list: ListName,
    settings: DetectorSettings,
) -> dict[str, pd.DataFrame]:
    """Train and test a detector and a rule on each fold of the first repeat.

    Under the nested protocol, each fold uses the list that was selected on its training rows.

    Return four tables by name. `detector` and `rule` have a row of metrics for each dataset and
    fold. `names` counts the correctly named attack rows, and `false_alerts` the alerts on later
    normal traffic.
    """
    trainer = DetectorTrainer(datasets, settings)
    detectors: dict[Split, Detector] = {}

    def fit_and_keep(split: Split, sample: Sample, seed: int) -> Detector | Model:
        detector = trainer.fit(sample, seed)
        if isinstance(detector, Detector) and datasets.normal:
            detectors[split] = trainer.with_attack_classifier(detector, sample, seed)
        return detector

    def candidates(split: Split) -> list[Candidate]:
        scope = Scope.of(split) if split.tags["protocol"] == "nested" else ALL
        features = listed_features(lists, lead_list, scope)
        return [
            Candidate({"table": "detector"}, partial(fit_and_keep, split), features),
            Candidate({"table": "rule"}, trainer.fit_rule, features),
        ]

    scores = _train_and_test(trainer, datasets.within(), splits.where(repeat=0), candidates)
    scores = scores.drop(columns=["protocol", "repeat"])
    tables = {name: rows.drop(columns="table") for name, rows in scores.groupby("table")}
    return tables | {
        "names": _names_table(datasets, detectors, settings.seed),
        "false_alerts": _false_alerts_table(datasets, detectors),
    }


def validate_on_test_files(
    datasets: Datasets,
    lists: pd.DataFrame,
    lead_list: ListName,
    settings: DetectorSettings,
    other_list_names: Sequence[str] = (),
) -> dict[str, pd.DataFrame]:
    """Test the saved detector and its rule on the test files.

    For comparison, detectors are trained in the same way on all features and on the other lists.

    Return three tables by name. `held_out_repeats` has a row of metrics for each list, dataset and
    training, and `held_out` the rows of the first training. `drift` has the features in which the
    test files lie far from the training rows.
    """
    trainer = DetectorTrainer(datasets, settings)
    lead_features = listed_features(lists, lead_list)
    candidates = [
        Candidate({"method": "all"}, trainer.fit),
        Candidate({"method": lead_list.method}, trainer.fit, lead_features),
        *(
            Candidate({"method": name}, trainer.fit, listed_features(lists, ListName(name)))
            for name in other_list_names
        ),
        Candidate({"method": "rule"}, trainer.fit_rule, lead_features),
    ]
    split = by_test_files(datasets.store)
    splits = [replace(split, tags={"repeat": repeat}) for repeat in range(TEST_FILE_REPEATS)]
    test_datasets = datasets.within(test_files=True)
    scores = _train_and_test(trainer, test_datasets, splits, lambda _: candidates)
    scores = scores[["method", *scores.columns.drop("method")]]
    return {
        "held_out": scores.query("repeat == 0").drop(columns="repeat"),
        "held_out_repeats": scores,
        "drift": _drift_table(trainer, lead_features),
    }


def _train_and_test(
    trainer: DetectorTrainer,
    test_datasets: Mapping[str, Dataset],
    splits: Sequence[Split],
    candidates: Callable[[Split], Sequence[Candidate]],
) -> pd.DataFrame:
    """Return a row of metrics for each split, test dataset and candidate.

    All datasets share one model for all attacks. Without a normal class, no single model can serve
    them all, so each dataset gets its own.
    """
    training_datasets = trainer.datasets.within()

    # Datasets share their models only if `cross_validate` gets the very same sample for them.
    @lru_cache(maxsize=1)
    def draw(names: tuple[str, ...], split: Split) -> tuple[Sample, int]:
        return trainer.draw([training_datasets[name] for name in names], split)

    def training_rows(name: str, split: Split) -> tuple[Sample, int]:
        return draw(tuple(training_datasets) if trainer.datasets.normal else (name,), split)

    return cross_validate(
        test_datasets, splits, candidates, training_rows, _measure, find_copies=True
    )


def _measure(trial: Trial) -> dict[str, Any]:
    """Return a trial's test rows, rates at its own threshold, ranking metrics and copies."""
    assert trial.counts
    curve = trial.counts.tally.curve()
    rates = curve.confusion().rates()
    return {
        "attack_rows": curve.attacks,
        "normal_rows": curve.normals,
        "recall": rates["recall"],
        "false_alarms": rates["fpr"],
        **curve.metrics(),
        **copy_metrics(trial.counts.tally),
    }


def _names_table(
    datasets: Datasets, detectors: Mapping[Split, Detector], seed: int
) -> pd.DataFrame:
    """Count the flagged and the correctly named attack rows, for each split and dataset."""
    rows = []
    for split, detector in detectors.items():
        tags = {"split": split.tags["split"], "fold": split.tags["fold"]}
        rows += [tags | counts for counts in count_correct_names(datasets, detector, split, seed)]
    return pd.DataFrame(rows, columns=["split", "fold", "dataset", "flagged", "named_right"])


def _false_alerts_table(datasets: Datasets, detectors: Mapping[Split, Detector]) -> pd.DataFrame:
    """Count the false alerts on each fold that tests later traffic, if the hosts are known."""
    rows = []
    for split, detector in detectors.items():
        if split.tags["split"] == "time" and are_known(datasets.store.hosts):
            # All datasets have the same normal rows.
            normal_rows = next(iter(datasets.within().values())).normal_rows
            test_rows = normal_rows[split.tests(normal_rows)]
            counts = count_false_alerts(datasets.store, detector, test_rows)
            rows.append({"fold": split.tags["fold"], **counts})
    columns = ["fold", "flows", "seconds", "flagged", "alerts", "background"]
    return pd.DataFrame(rows, columns=columns)


def _drift_table(trainer: DetectorTrainer, features: Sequence[str]) -> pd.DataFrame:
    """Return the detector's drifting features, each with the share of test rows that differ."""
    store = trainer.datasets.store
    shares = {}
    if detector := trainer.detector(features):
        rng = seeded_generator(trainer.settings.seed, "drift")
        test_rows = np.arange(store.training_rows, len(store))
        drawn_rows = np.sort(draw_at_most(test_rows, MAX_DRIFT_ROWS, rng))
        values = fill_missing(store.take(drawn_rows)[:, store.columns(features)], detector.fill)
        shares = detector.far(detector.reference.count(values))
    return pd.DataFrame(
        {"feature": pd.Series(list(shares), dtype=str), "share": list(shares.values())}
    )
