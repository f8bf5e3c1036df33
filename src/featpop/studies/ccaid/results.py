"""Turn the counts of verdicts into the CCAID study's tidy results."""

import numpy as np
import pandas as pd

from featpop.evaluation.confusion import Confusion
from featpop.evaluation.verdicts import rates
from featpop.studies.ccaid.splits import NO_DATASET

TRIAL_TAGS = ["split", "classifier", "features"]
"""The columns that identify one trial among the counts of verdicts."""

TYPE_NAMING_ENGINES = ("multiclass_engine", "chain")
"""The classifiers whose verdict on an attack is its type. The others only say `attack`."""


def collect_results(
    all_counts: pd.DataFrame,
    rows: pd.DataFrame,
    all_rankings: pd.DataFrame,
    fold_accuracies: pd.DataFrame,
    detector_verdicts: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    """Return the study's tidy results by name, as docs/outputs.md describes them."""
    return {
        "counts": all_counts,
        "rankings": all_rankings,
        "validation": fold_accuracies,
        "verdicts": detector_verdicts,
        "evaluation": _binary_rates(all_counts),
        "categories": _category_rates(all_counts),
        "sizes": _subset_sizes(rows),
    }


def category_accuracy(counts: pd.DataFrame) -> float:
    """Return the share of the counted rows whose verdict is their category.

    Attacks that are in no dataset are left out. If no row remains, the result is NaN.
    """
    categorised = counts[counts["category"] != NO_DATASET]
    if categorised.empty:
        return np.nan
    is_correct = categorised["verdict"] == categorised["category"]
    return np.average(is_correct, weights=categorised["rows"])


def _binary_rates(counts: pd.DataFrame) -> pd.DataFrame:
    """Return the rates of attack against normal, for each trial of a baseline or binary engine.

    The multi-class engine sees only attacks, so it has no such rates.
    """
    return rates(counts[~counts["classifier"].isin(TYPE_NAMING_ENGINES)], TRIAL_TAGS)


def _category_rates(counts: pd.DataFrame) -> pd.DataFrame:
    """Return the rates of each category against the rest, for each trial that names types."""
    type_counts = counts[counts["classifier"].isin(TYPE_NAMING_ENGINES)]
    rows = []
    for tag_values, trial_counts in type_counts.groupby(TRIAL_TAGS, sort=False):
        tags = dict(zip(TRIAL_TAGS, tag_values, strict=True))
        for category in sorted(set(trial_counts["category"]) - {NO_DATASET}):
            is_actual = trial_counts["category"] == category
            is_predicted = trial_counts["verdict"] == category
            confusion = Confusion.of(is_actual, is_predicted, trial_counts["rows"])
            rows.append({**tags, "category": category, **confusion.rates()})
    return pd.DataFrame(rows)


def _subset_sizes(rows: pd.DataFrame) -> pd.DataFrame:
    """Count the rows of each split, subset and category.

    The column `rows` counts those that were used, and `of` those before `ccaid.max_rows` applied.
    """
    grouped_weights = rows.groupby(["split", "part", "category"], as_index=False)["weight"]
    sizes = grouped_weights.agg(rows="size", of=lambda weights: round(weights.sum()))
    return sizes.astype({"of": int})
