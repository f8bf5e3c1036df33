"""What the study publishes from all networks together."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from featpop.data.ingest.layout import ReadSettings
from featpop.detection.adaptation.training import adapted
from featpop.detection.file_format import detector_files
from featpop.seeds import seeded_generator
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.repeat import Elsewhere
from featpop.studies.transfer.selection import popularity
from featpop.studies.transfer.settings import Transfer


def gather(
    networks: Sequence[Network], each: pd.DataFrame, scores: pd.DataFrame, settings: Transfer
) -> tuple[pd.DataFrame, ...]:
    """The tables evaluation, controls, votes and features. `each` has every network's votes."""
    is_control, keys = scores["method"] != "adapted", ["network", "attack"]
    scores = scores[[*keys, *scores.columns.drop(keys)]]
    return (
        scores[~is_control].drop(columns="method"),
        scores[is_control].rename(columns={"method": "control"}),
        each,
        popularity(networks, each, settings),
    )


def save_detector(
    networks: Sequence[Network], read_settings: ReadSettings, settings: Transfer, seed: int
) -> dict[str, Any]:
    """The setting `frozen`, from all networks, and beside it the rows that adapting it needs."""
    rng, preparation = seeded_generator(seed, "transfer detector"), networks[0].preparation
    rows = Elsewhere.draw(networks, settings.normal_rows, rng)
    sides = rows.normal, rows.attacks, rows.attacks[:0]
    detector = adapted(read_settings, preparation, *sides, settings.false_alarms, rng)
    return {"files": detector_files("transfer", detector, preparation, rows.attacks)}
