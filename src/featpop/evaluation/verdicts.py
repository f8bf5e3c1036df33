"""Count verdicts by label, for the studies that train once and test once.

Two kinds of table occur here. A table of *rows* is indexed by row index, and has the columns
`category`, `label` and `attack`, as `categorised_rows` makes it. A table of *counts* says how many
test rows of each label got each verdict, as `counted` makes it.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from featpop.arrays import Mask
from featpop.data.splitting.samples import NORMAL
from featpop.evaluation.confusion import Confusion
from featpop.evaluation.crossval import Trial
from featpop.learners.model import DEFAULT_THRESHOLD

TIMES = ["train_seconds", "test_seconds"]
"""The columns of a table of counts that hold the CPU time of training and of testing."""


def verdicts(flagged: Mask) -> NDArray[np.str_]:
    """Return the verdict `attack` for each flagged row, and `normal` for every other row."""
    return np.where(flagged, "attack", NORMAL)


def tested_rows(rows: pd.DataFrame, trial: Trial) -> pd.DataFrame:
    """Return the trial's test rows from a table of rows, with the further column `seen`.

    That column tells whether the row's label also occurs among the split's training rows.
    """
    assert trial.test
    test_rows = rows.loc[trial.test.rows]
    training_rows = rows[trial.split.trains(rows.index.to_numpy())]
    return test_rows.assign(seen=test_rows["label"].isin(training_rows["label"].unique()))


def verdict_counts(
    rows: pd.DataFrame, trial: Trial, cut: float = DEFAULT_THRESHOLD
) -> pd.DataFrame:
    """Flag the trial's test rows that score above `cut`, and return the table of counts.

    With `rows` bound to a table of rows, this function is a `measure` for `cross_validate`.
    """
    scores, test_seconds = trial.timed_scores
    flagged = scores > cut
    return counted(tested_rows(rows, trial), verdicts(flagged), trial.train_seconds, test_seconds)


def counted(
    rows: pd.DataFrame, verdict: ArrayLike, train_seconds: float, test_seconds: float
) -> pd.DataFrame:
    """Count how many rows of each label got each verdict.

    `rows` comes from `tested_rows`, and `verdict` has an entry for each of them. The result has a
    row for each combination of `category`, `label`, `attack`, `seen` and `verdict` that occurs. Its
    column `rows` holds the count, and the two times are repeated in every row.
    """
    keys = ["category", "label", "attack", "seen", "verdict"]
    counts = rows.assign(verdict=verdict).groupby(keys).size().reset_index(name="rows")
    return counts.assign(train_seconds=train_seconds, test_seconds=test_seconds)


def confusion(counts: pd.DataFrame) -> Confusion:
    """Return the confusion matrix of a table of counts. Any verdict but `normal` is a flag."""
    return Confusion.of(counts["attack"], counts["verdict"] != NORMAL, counts["rows"])


def detected(counts: pd.DataFrame) -> float:
    """Return the share of the attack rows in a table of counts that were flagged."""
    return confusion(counts).rates()["recall"]


def rates(counts: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Summarise a table of counts in one row for each trial, which the columns `by` identify.

    The result has the columns `by`, those of `Confusion.rates`, and `TIMES`.
    """
    summaries = []
    for key, trial_counts in counts.groupby(by, sort=False):
        tags = dict(zip(by, key, strict=True))
        times = trial_counts[TIMES].iloc[0].to_dict()
        summaries.append(tags | confusion(trial_counts).rates() | times)
    return pd.DataFrame(summaries)
