"""Build the tidy results and the detector that the study publishes from all networks together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from featpop.data.ingest.layout import ReadSettings
from featpop.detection.adaptation.training import train_adapted
from featpop.detection.file_format import detector_files
from featpop.seeds import seeded_generator
from featpop.studies.transfer.models import ADAPTED
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.repeat import ForeignRows
from featpop.studies.transfer.selection import feature_popularity
from featpop.studies.transfer.settings import Transfer


def gather_results(
    networks: Sequence[Network],
    network_votes: pd.DataFrame,
    scores: pd.DataFrame,
    settings: Transfer,
) -> dict[str, pd.DataFrame]:
    """Turn the votes and scores of all networks into the study's tidy results.

    Returns
    -------
    evaluation : DataFrame
        The scores of the adapted detector.
    controls : DataFrame
        The scores of the other models, which the column `control` names.
    votes : DataFrame
        The agreement list of each attack of each network.
    features : DataFrame
        A row for each feature and network, as `feature_popularity` gives it.
    """
    leading_columns = ["network", "attack"]
    scores = scores[[*leading_columns, *scores.columns.drop(leading_columns)]]
    is_control = scores["model"] != ADAPTED
    return {
        "evaluation": scores[~is_control].drop(columns="model"),
        "controls": scores[is_control].rename(columns={"model": "control"}),
        "votes": network_votes,
        "features": feature_popularity(networks, network_votes, settings),
    }


def train_detector(
    networks: Sequence[Network], read_settings: ReadSettings, settings: Transfer, seed: int
) -> dict[str, Any]:
    """Train a detector on all networks, as in the setting `frozen`.

    Return, under `files`, the saved detector and the attack rows that `featpop adapt` needs.
    """
    rng = seeded_generator(seed, "transfer detector")
    preparation = networks[0].preparation
    rows = ForeignRows.draw(networks, settings.normal_rows, rng)
    no_local_attacks = rows.attacks[:0]
    adaptation = train_adapted(
        read_settings,
        preparation,
        rows.normal,
        rows.attacks,
        no_local_attacks,
        settings.false_alarms,
        rng,
    )
    detector = replace(adaptation.detector, needs_adapting=True)
    return {"files": detector_files("transfer", detector, preparation, rows.attacks)}
