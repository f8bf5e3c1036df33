"""Save the detector, with what its tests found."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featpop.data.splitting.samples import draw_at_most
from featpop.data.store.datasets import Datasets
from featpop.detection.adaptation import known_attacks as known
from featpop.detection.file_format import detector_files
from featpop.seeds import seeded_generator
from featpop.selection import ListName
from featpop.studies.popularity.detector.sentences import alerts_in_words, rule_in_words
from featpop.studies.popularity.detector.training import DetectorSettings, DetectorTrainer
from featpop.studies.popularity.lists import lists_in


def save_detector(
    datasets: Datasets,
    lists: pd.DataFrame,
    lead: ListName,
    settings: DetectorSettings,
    model_folds: pd.DataFrame,
    rule_folds: pd.DataFrame,
    named: pd.DataFrame,
    periods: pd.DataFrame,
) -> dict[str, Any]:
    """The tables are those of `cross_validated`, joined over its jobs. They are published here."""
    tests: dict[str, Any] = {
        "detector": model_folds,
        "rule": rule_folds,
        "names": named,
        "false_alerts": periods,
    }
    detector = DetectorTrainer(datasets, settings).detector(lists_in(lists).get(lead, ()))
    if not (detector and detector.rule):
        return tests | {"rule_text": pd.DataFrame({"line": pd.array([], "str")}), "files": {}}
    rule = replace(detector.rule, record=rule_in_words(rule_folds, model_folds))
    detector = replace(detector, rule=rule, false_alerts=alerts_in_words(periods))
    rng, store = seeded_generator(settings.seed, "known attacks"), datasets.store
    drawn = [draw_at_most(own.attack_rows, known.ROWS, rng) for own in datasets.within().values()]
    attacks = store.take(np.unique(np.concatenate(drawn)))
    return tests | {
        "rule_text": pd.DataFrame({"line": pd.array(rule.lines(), "str")}),
        "files": detector_files("popularity", detector, store.preparation, attacks),
    }
