"""The study's tables."""

from collections.abc import Iterator

import pandas as pd

from featpop.evaluation.verdicts import TIMES
from featpop.phrases import count
from featpop.report.results import Results
from featpop.report.table import Columns, Table, percent, percents
from featpop.studies.uiad.results import KINDS, RATES
from featpop.studies.uiad.traffic import Traffic
from featpop.tidy import where

MODELS = (
    "statistical is the first stage alone, and uiad both. uiad_as_published has the selected"
    " features and alarms above a score of 0.5. random_forest_same_threshold has its threshold set"
    " as uiad's is. The baselines have all features."
)


def overview(results: Results) -> Table:
    rows = []
    for _, row in results.table("evaluation").iterrows():
        cells = [row[rate + end] for rate in RATES for end in ("", "_sd")] + [row[k] for k in KINDS]
        rows.append([row["model"], *(percent(cell, 2) for cell in cells), *row[TIMES]])
    header = ["Model", *(own for title in RATES.values() for own in (title, "SD")), *KINDS.values()]
    note = (
        f"Means over {count(results.table('runs')['run'].nunique(), 'run')}."
        f" Times are CPU seconds. {MODELS}"
    )
    table = Table(
        "evaluation", "UIAD and its baselines", [*header, "Train", "Test"], rows, note, 12
    )
    return table.without_empty_columns()


def details(results: Results, traffic: Traffic) -> Iterator[Table]:
    sizes = traffic.rows.pivot_table("label", "category", "part", "count", fill_value=0)
    rows = list(sizes.reindex(columns=["train", "test"]).itertuples())
    yield Table("sizes", "Rows by label", ["Label", "Train", "Test"], rows, number=3)
    yield _features(results.table("features"))
    yield _choices(results.table("choices"))
    if len(results.table("attacks")):
        yield _attacks(results.table("attacks"))
    runs = (
        results.table("runs")
        .query("model in ['statistical', 'uiad']")
        .sort_values(["model", "run"])
    )
    columns: Columns = {"Model": "model", "Run": "run"}
    columns |= {title: percents(rate, 2) for rate, title in RATES.items()}
    yield Table.of("runs", "The first stage and the whole, by run", runs, columns, number=7, keys=2)


def _features(features: pd.DataFrame) -> Table:
    rows = []
    for run, own in features.groupby("run"):
        first, second = where(own, stage="filter"), where(own, stage="wrapper")
        names = [", ".join(stage["feature"]) for stage in (first, second)]
        rows.append([run, *names, percent(second["accuracy"].iloc[0], 2)])
    header = ["Run", "After the filter", "After the wrapper", "Ten-fold accuracy"]
    return Table("features", "Hybrid feature selection", header, rows, "On training rows.", 5)


def _choices(choices: pd.DataFrame) -> Table:
    columns: Columns = {"Run": "run", "Features": "features", "Count": "n_features"}
    columns["Held-out attacks detected"] = percents("held_out_detection", 1)
    columns["Chosen"] = lambda row: "yes" * row["chosen"]
    note = (
        "Within the training rows, with each kind of attack held out in turn: the mean over kinds."
    )
    return Table.of("choices", "Selected features, or all?", choices, columns, note, keys=2)


def _attacks(attacks: pd.DataFrame) -> Table:
    models = list(attacks["model"].unique())
    grid = attacks.pivot(index=["seen", "label", "rows"], columns="model", values="detection_rate")
    rows = [
        [label, "seen" if seen else "unseen", size, *(percent(rate, 1) for rate in rates)]
        for (seen, label, size), *rates in grid[models].itertuples()
    ]
    header = ["Attack", "In training", "Rows", *(model.replace("_", " ") for model in models)]
    return Table("attacks", "Detection rate by attack", header, rows, "Means over the runs.", 8)
