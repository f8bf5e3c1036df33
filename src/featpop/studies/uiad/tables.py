"""The study's tables."""

from collections.abc import Iterator, Mapping

import pandas as pd

from featpop.data.parquet import where
from featpop.evaluation.trials import TIMES
from featpop.report.phrases import count
from featpop.report.table import Table, percent
from featpop.studies.uiad.results import KINDS, RATES
from featpop.studies.uiad.traffic import Traffic

Tidy = Mapping[str, pd.DataFrame]

MODELS = (
    "statistical is the first stage alone, and uiad both. uiad_as_published has the selected"
    " features and alarms above a score of 0.5. random_forest_same_threshold has its threshold set"
    " as uiad's is. The baselines have all features."
)


def overview(tidy: Tidy) -> Table:
    rows = []
    for _, row in tidy["evaluation"].iterrows():
        cells = [row[rate + end] for rate in RATES for end in ("", "_sd")] + [row[k] for k in KINDS]
        rows.append([row["model"], *(percent(cell, 2) for cell in cells), *row[TIMES]])
    header = ["Model", *(own for title in RATES.values() for own in (title, "SD")), *KINDS.values()]
    note = (
        f"Means over {count(tidy['runs']['run'].nunique(), 'run')}. Times are CPU seconds. {MODELS}"
    )
    table = Table(
        "evaluation", "UIAD and its baselines", [*header, "Train", "Test"], rows, note, 12
    )
    return table.without_empty_columns()


def details(tidy: Tidy, traffic: Traffic) -> Iterator[Table]:
    sizes = traffic.rows.pivot_table("row", "category", "part", "count", fill_value=0)
    rows = list(sizes.reindex(columns=["train", "test"]).itertuples())
    yield Table("sizes", "Rows by label", ["Label", "Train", "Test"], rows, number=3)
    yield _features(tidy["features"])
    yield _choices(tidy["choices"])
    if len(tidy["attacks"]):
        yield _attacks(tidy["attacks"])
    each = [
        [row["model"], row["run"], *(percent(row[rate], 2) for rate in RATES)]
        for _, row in tidy["runs"][tidy["runs"]["model"].isin(["statistical", "uiad"])].iterrows()
    ]
    header = ["Model", "Run", *RATES.values()]
    yield Table(
        "runs",
        "The first stage and the whole, by run",
        header,
        sorted(each, key=lambda row: row[:2]),
        number=7,
        keys=2,
    )


def _features(features: pd.DataFrame) -> Table:
    rows = []
    for run, own in features.groupby("run"):
        first, second = where(own, stage="filter"), where(own, stage="wrapper")
        names = [", ".join(stage["feature"]) for stage in (first, second)]
        rows.append([run, *names, percent(second["accuracy"].iloc[0], 2)])
    header = ["Run", "After the filter", "After the wrapper", "Ten-fold accuracy"]
    return Table("features", "Hybrid feature selection", header, rows, "On training rows.", 5)


def _choices(choices: pd.DataFrame) -> Table:
    rows = [
        [
            row.run,
            row.features,
            row.n_features,
            percent(row.held_out_detection, 1),
            "yes" * row.chosen,
        ]
        for row in choices.itertuples()
    ]
    header = ["Run", "Features", "Count", "Held-out attacks detected", "Chosen"]
    note = (
        "Within the training rows, with each kind of attack held out in turn: the mean over kinds."
    )
    return Table("choices", "Selected features, or all?", header, rows, note, keys=2)


def _attacks(attacks: pd.DataFrame) -> Table:
    models = list(attacks["model"].unique())
    grid = attacks.pivot(index=["seen", "label", "rows"], columns="model", values="detection_rate")
    rows = [
        [label, "seen" if seen else "unseen", size, *(percent(rate, 1) for rate in rates)]
        for (seen, label, size), *rates in grid[models].itertuples()
    ]
    header = ["Attack", "In training", "Rows", *(model.replace("_", " ") for model in models)]
    return Table("attacks", "Detection rate by attack", header, rows, "Means over the runs.", 8)
