"""Verdicts counted by label, for the studies that train once and test once."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from featpop.arrays import Mask
from featpop.data.splitting.samples import NORMAL
from featpop.evaluation.confusion import Confusion
from featpop.evaluation.crossval import Trial
from featpop.learners.model import DEFAULT_THRESHOLD

TIMES = ["train_seconds", "test_seconds"]


def verdicts(flagged: Mask) -> NDArray[np.str_]:
    return np.where(flagged, "attack", NORMAL)


def tested_rows(rows: pd.DataFrame, trial: Trial) -> pd.DataFrame:
    """The trial's test rows among `categorised_rows`, and if training has `seen` each label."""
    assert trial.test
    tested, trained = rows.loc[trial.test.rows], rows[trial.split.trains(rows.index.to_numpy())]
    return tested.assign(seen=tested["label"].isin(trained["label"]))


def verdict_counts(
    rows: pd.DataFrame, trial: Trial, cut: float = DEFAULT_THRESHOLD
) -> pd.DataFrame:
    """A `measure` for `cross_validate`, once it is given `categorised_rows`."""
    scores, seconds = trial.timed_scores
    return counted(tested_rows(rows, trial), verdicts(scores > cut), trial.train_seconds, seconds)


def counted(rows: pd.DataFrame, verdict: ArrayLike, *seconds: float) -> pd.DataFrame:
    """How many rows of each label got each verdict."""
    keys = ["category", "label", "attack", "seen", "verdict"]
    counts = rows.assign(verdict=verdict).groupby(keys).size().reset_index(name="rows")
    return counts.assign(**dict(zip(TIMES, seconds, strict=True)))


def confusion(counts: pd.DataFrame) -> Confusion:
    """Of attack against normal, whatever the type."""
    return Confusion.of(counts["attack"], counts["verdict"] != NORMAL, counts["rows"])


def detected(counts: pd.DataFrame) -> float:
    """The share of the attack rows that were flagged."""
    return confusion(counts).rates()["recall"]


def rates(counts: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each trial's rates and times."""
    return pd.DataFrame(
        dict(zip(by, key, strict=True)) | confusion(trial).rates() | trial[TIMES].iloc[0].to_dict()
        for key, trial in counts.groupby(by, sort=False)
    )
