"""Find the one recall of each attack with which the report leads, and draw its chart."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter
from scipy.stats import binomtest

from featpop.report.figures import ACCENT, Drawing, canvas
from featpop.studies.popularity.report.results import PopularityResults
from featpop.studies.popularity.report.tables.answer import recall_interval

MAX_ROOMY_ATTACKS = 5
"""With up to this many attacks, each label of the chart has room for two lines."""
MAX_NAME_LENGTH = 26
"""The most characters of an attack's name that fit on one line of the chart."""


def lead_recalls(results: PopularityResults) -> pd.DataFrame:
    """Return each attack's `recall`, its 95% interval (`low`, `high`), and what it was `tested_on`.

    If the test files hold attacks, these are the detector's results there. Otherwise they are those
    of each attack's hardest kind of split. An attack that was not tested has a row of NaN.
    """
    columns = ["recall", "low", "high", "tested_on"]
    rows = {}
    if len(results.test_file_scores):
        for score in results.test_file_scores.itertuples():
            n_rows = int(score.attack_rows)
            interval = binomtest(round(score.recall * n_rows), n_rows).proportion_ci()
            rows[score.dataset] = [score.recall, interval.low, interval.high, "test files"]
    else:
        name = results.tested_list
        for dataset, recall in results.mean_metrics(name)["recall_1pct"].dropna().items():
            tested_on = results.split_words(results.hardest_splits[dataset])
            rows[dataset] = [recall, *recall_interval(results, name, dataset), tested_on]
    recalls = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns)
    return recalls.reindex(results.datasets).astype(dict.fromkeys(columns[:3], float))


def recall_drawings(results: PopularityResults) -> Iterator[Drawing]:
    """Yield the chart of the first screen, unless no attack was tested."""
    recalls = lead_recalls(results)
    if recalls["recall"].isna().all():
        return
    is_roomy = len(recalls) <= MAX_ROOMY_ATTACKS
    figure = canvas(0.3 + (0.24 if is_roomy else 0.105) * len(recalls) + 0.1 * results.synthetic)
    axes = figure.subplots()
    positions = np.arange(len(recalls))
    axes.barh(positions, recalls["recall"], height=0.6, color=ACCENT, alpha=0.45, linewidth=0)
    axes.hlines(positions, recalls["low"], recalls["high"], color=ACCENT)
    axes.plot(recalls["recall"], positions, "o", color=ACCENT, markersize=2.5, clip_on=False)
    axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(len(recalls) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(False, axis="y")
    axes.set_yticks(positions, [_name_label(name, is_roomy) for name in recalls.index])
    values = axes.secondary_yaxis("right")
    values.set_yticks(positions, [_value_label(row, is_roomy) for _, row in recalls.iterrows()])
    for labelled_axes in (axes, values):
        labelled_axes.tick_params(labelsize=6 if is_roomy else 5, pad=3, length=0)

    features = " with all features" if results.tested_list.method == "all" else ""
    caption = "Recall is the share of an attack's rows that are detected. Lines and brackets give"
    if len(results.test_file_scores):
        caption += " 95% intervals, which treat the rows as independent."
    else:
        caption += " 95% intervals."
    yield Drawing("recall", f"Recall of each attack{features}", caption, figure)


def _name_label(name: str, is_roomy: bool) -> str:
    """Return an attack's name on two lines, or on one line with its middle left out if need be."""
    if is_roomy and len(lines := textwrap.wrap(name, MAX_NAME_LENGTH)) <= 2:
        return "\n".join(lines)
    if len(name) <= MAX_NAME_LENGTH:
        return name
    half = MAX_NAME_LENGTH // 2
    return f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"


def _value_label(row: pd.Series, is_roomy: bool) -> str:
    """Return the text beside an attack's bar, for its row of `lead_recalls`."""
    if pd.isna(row["recall"]):
        return "not in this test"
    interval = "no interval" if pd.isna(row["low"]) else f"{row['low']:.0%} to {row['high']:.0%}"
    separator = "\non " if is_roomy else ", "
    return f"{row['recall']:.0%} ({interval}){separator}{row['tested_on']}"
