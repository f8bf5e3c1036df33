"""Save the detector, together with what its cross-validation found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featpop.arrays import FeatureValues
from featpop.data.splitting.samples import draw_at_most
from featpop.data.store.datasets import Datasets
from featpop.detection.adaptation import known_attacks
from featpop.detection.detector import Detector
from featpop.detection.file_format import detector_files
from featpop.seeds import seeded_generator
from featpop.selection import ListName
from featpop.studies.popularity.detector.sentences import describe_false_alerts, describe_rule
from featpop.studies.popularity.detector.training import DetectorSettings, DetectorTrainer
from featpop.studies.popularity.lists import listed_features

MAX_RECALL_ROWS = 20_000
"""The most rows of each attack on which the saved detector's recall is measured."""


def save_detector(
    datasets: Datasets,
    lists: pd.DataFrame,
    lead_list: ListName,
    settings: DetectorSettings,
    detector_scores: pd.DataFrame,
    rule_scores: pd.DataFrame,
    name_counts: pd.DataFrame,
    false_alert_counts: pd.DataFrame,
) -> dict[str, Any]:
    """Train the detector on the leading list, and return its `files` and tidy results by name.

    The last four arguments are the tables of `cross_validate_detector`. They are returned
    unchanged, and the detector stores a summary of them in two sentences. If the data allows no
    detector, there are no `files`, and `rule_text` and `training_recall` have no rows.
    """
    test_results: dict[str, Any] = {
        "detector": detector_scores,
        "rule": rule_scores,
        "names": name_counts,
        "false_alerts": false_alert_counts,
    }
    detector = DetectorTrainer(datasets, settings).detector(listed_features(lists, lead_list))
    if not (detector and detector.rule):
        no_recalls = _recall_table({})
        return test_results | {
            "rule_text": _rule_text([]),
            "training_recall": no_recalls,
            "files": {},
        }

    rule = replace(detector.rule, record=describe_rule(rule_scores, detector_scores))
    detector = replace(detector, rule=rule, false_alerts=describe_false_alerts(false_alert_counts))
    attack_values = _draw_known_attacks(datasets, settings.seed)
    files = detector_files("popularity", detector, datasets.store.preparation, attack_values)
    return test_results | {
        "rule_text": _rule_text(rule.lines()),
        "training_recall": _recall_table(_training_recalls(datasets, detector, settings)),
        "files": files,
    }


def _training_recalls(
    datasets: Datasets, detector: Detector, settings: DetectorSettings
) -> dict[str, float]:
    """Return the share of each attack's rows in the training files that the detector flags.

    Cross-validation tests other trainings, so it cannot show that this one misses an attack.
    """
    rng = seeded_generator(settings.seed, "training recall")
    columns = datasets.store.columns(detector.preparation.names)
    recalls = {}
    for name, dataset in datasets.within().items():
        rows = np.sort(draw_at_most(dataset.attack_rows, MAX_RECALL_ROWS, rng))
        scores = detector(datasets.store.take(rows)[:, columns])
        recalls[name] = float(np.mean(scores > detector.threshold.value))
    return recalls


def _recall_table(recalls: Mapping[str, float]) -> pd.DataFrame:
    table = pd.DataFrame(recalls.items(), columns=["dataset", "recall"])
    return table.astype({"dataset": "str", "recall": float})


def _rule_text(lines: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({"line": pd.array(lines, "str")})


def _draw_known_attacks(datasets: Datasets, seed: int) -> FeatureValues:
    """Return all features of some rows of each attack, which `featpop adapt` needs."""
    rng = seeded_generator(seed, "known attacks")
    drawn_rows = [
        draw_at_most(dataset.attack_rows, known_attacks.ROWS, rng)
        for dataset in datasets.within().values()
    ]
    return datasets.store.take(np.unique(np.concatenate(drawn_rows)))
