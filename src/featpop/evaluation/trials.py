"""Train once, test once, and count the verdicts by label."""

import time
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from featpop.data.sample import Sample
from featpop.data.splits import NORMAL
from featpop.evaluation.confusion import CUT, Confusion
from featpop.learners import LEARNERS
from featpop.learners.fitting import fit_default

T = TypeVar("T")

TIMES = ["train_seconds", "test_seconds"]


def timed(work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def tested(predict: Callable[[Any], T], values: NDArray[np.floating]) -> tuple[T, float]:
    predict(values[:1])  # compiling is no part of the time
    return timed(predict, values)


def baseline(
    learner: str, train: Sample, test: Sample, rows: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """`rows` describes `test`."""
    import_module(LEARNERS[learner])  # nor is importing
    model, training = timed(fit_default, learner, train, seed)
    scores, testing = tested(model.predict, test.values)
    return counted(rows, verdicts(scores > CUT), training, testing)


def verdicts(flagged: NDArray[np.bool_]) -> NDArray[np.str_]:
    return np.where(flagged, "attack", NORMAL)


def counted(rows: pd.DataFrame, verdict: ArrayLike, *seconds: float) -> pd.DataFrame:
    """How many rows of each label got each verdict."""
    groups = rows.assign(verdict=verdict).groupby(
        ["category", "label", "attack", "seen", "verdict"]
    )
    counts = groups.size().reset_index(name="rows")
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
        dict(zip(by, key, strict=True)) | confusion(own).rates() | own[TIMES].iloc[0].to_dict()
        for key, own in counts.groupby(by, sort=False)
    )
