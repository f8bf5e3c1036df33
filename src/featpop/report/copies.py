"""Tell the reader how far a study's results rest on test rows that are copies of training rows."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from featpop.phrases import names, span
from featpop.report.table import Cell, percent

MAX_AUC_LOSS = 0.05
"""A result rests on copies if its AUC is lower by more than this without them."""
MAX_RECALL_LOSS = 0.1
"""A result also rests on copies if its recall at 1% false alarms is lower by more than this."""

COPY_HEADINGS = [
    "Test rows",
    "Test rows that are copies",
    "Attack rows that are copies",
    "AUC with copies",
    "AUC without copies",
    "Recall with copies",
    "Recall without copies",
]
"""The headings of the cells that `copy_cells` returns."""
COPY_NOTE = (
    "A copy is a test row that has the same value in every feature as one of the model's training"
    " rows. A model may simply remember such a row. All numbers are means over the test folds, and"
    " recall is measured at 1% false alarms. A result without copies needs at least one attack row"
    " and one normal row that are not copies."
)
_NOTHING_LEFT = "too few rows left"


def copy_cells(means: pd.Series) -> list[object]:
    """Return a table's cells on the copies, from one experiment's means over its folds."""
    return [
        round(means["n_test"]),
        round(means["n_copies"]),
        round(means["n_attack_copies"]),
        means["auc"],
        Cell(means["auc_without_copies"], if_missing=_NOTHING_LEFT),
        percent(means["recall_1pct"]),
        replace(percent(means["recall_1pct_without_copies"]), if_missing=_NOTHING_LEFT),
    ]


def resting_on_copies(means: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of mean metrics that are clearly worse, or unknown, without the copies."""
    is_unknown = means["auc"].notna() & means["auc_without_copies"].isna()
    loses_auc = means["auc"] - means["auc_without_copies"] > MAX_AUC_LOSS
    loses_recall = means["recall_1pct"] - means["recall_1pct_without_copies"] > MAX_RECALL_LOSS
    return means[(means["n_copies"] > 0) & (is_unknown | loses_auc | loses_recall)]


def attack_copy_share(means: pd.DataFrame) -> str:
    """Return words for the share of the attacks' test rows that are copies, such as `4% to 9%`."""
    attack_rows = means["attack_rows"] if "attack_rows" in means else means["tp"] + means["fn"]
    shares = means["n_attack_copies"] / attack_rows
    words = span(shares, ".0%")
    # Rounding must not claim that no other rows are left.
    return "over 99%" if words == "100%" and shares.min() < 1 else words


def copy_cautions(model: str, means_by_test: Mapping[str, pd.DataFrame]) -> list[str]:
    """Return a caution for each kind of test rows on which some result rests on copies.

    `model` names what was tested, such as `the detector`. Each key of `means_by_test` names test
    rows, such as `later traffic`, and its value has the mean metrics there, indexed by dataset.
    """
    cautions = []
    for tested_on, all_means in means_by_test.items():
        means = resting_on_copies(all_means)
        if means.empty:
            continue
        cautions.append(
            f"On {tested_on}, the result of {model} for {names(means.index, 4)} rests on copies:"
            f" {attack_copy_share(means)} of the attack's test rows equal a training"
            f" row, as do {span(means['n_copies'] / means['n_test'], '.0%')} of all test rows."
            f" {_results_without_copies(means)}"
        )
    return cautions


def _results_without_copies(means: pd.DataFrame) -> str:
    """Return the sentences that compare the datasets' results with and without the copies."""
    is_known = means["auc_without_copies"].notna()
    known = means[is_known]
    sentences = []
    if is_known.any():
        sentences.append(
            f"Without them, AUC is {span(known['auc_without_copies'], '.2f')} instead of"
            f" {span(known['auc'], '.2f')}, and recall at 1% false alarms is"
            f" {span(known['recall_1pct_without_copies'], '.0%')} instead of"
            f" {span(known['recall_1pct'], '.0%')}. That fall is what counts, and not the share of"
            " copies, since a few copies in a small fold can move a mean over folds a long way."
        )
    if not is_known.all():
        sentences.append(
            f"For {names(means.index[~is_known], 4)}, all attack rows or all normal rows are"
            " copies, so the test says nothing about new rows."
        )
    return " ".join(sentences)
