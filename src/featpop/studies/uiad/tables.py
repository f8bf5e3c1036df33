"""The tables of the UIAD study."""

from collections.abc import Iterator

import pandas as pd

from featpop.evaluation.verdicts import TIMES
from featpop.phrases import count
from featpop.report.results import Results
from featpop.report.table import Columns, Table, percent, percents
from featpop.studies.uiad.results import OVERALL_RATES, RATES_BY_NOVELTY
from featpop.studies.uiad.traffic import Traffic
from featpop.tidy import where

MODELS_NOTE = (
    "statistical is the first stage alone, and uiad both. uiad_as_published has the selected"
    " features and alarms above a score of 0.5. random_forest_same_threshold has its threshold set"
    " as uiad's is. The baselines have all features."
)


def overview_table(results: Results) -> Table:
    """Return each model's mean rates and times over the runs, without any empty column."""
    rate_titles = {}
    for rate, title in OVERALL_RATES.items():
        rate_titles[rate] = title
        rate_titles[f"{rate}_sd"] = "SD"
    rate_titles |= RATES_BY_NOVELTY

    rows = []
    for _, means in results.table("evaluation").iterrows():
        rate_cells = [percent(means[rate], 2) for rate in rate_titles]
        rows.append([means["model"], *rate_cells, *means[TIMES]])
    header = ["Model", *rate_titles.values(), "Train", "Test"]
    n_runs = results.table("runs")["run"].nunique()
    note = f"Means over {count(n_runs, 'run')}. Times are CPU seconds. {MODELS_NOTE}"
    table = Table("evaluation", "UIAD and its baselines", header, rows, note, number=12)
    return table.without_empty_columns()


def detail_tables(results: Results, traffic: Traffic) -> Iterator[Table]:
    """Yield the tables of the study's rows, features, attacks and runs."""
    yield _sizes_table(traffic)
    yield _features_table(results.table("features"))
    yield _choices_table(results.table("choices"))
    if len(results.table("attacks")):
        yield _attacks_table(results.table("attacks"))
    yield _runs_table(results.table("runs"))


def _sizes_table(traffic: Traffic) -> Table:
    """Return the number of training and test rows of each category."""
    sizes = traffic.rows.pivot_table(
        values="label", index="category", columns="part", aggfunc="count", fill_value=0
    )
    rows = list(sizes.reindex(columns=["train", "test"]).itertuples())
    return Table("sizes", "Rows by label", ["Label", "Train", "Test"], rows, number=3)


def _features_table(selections: pd.DataFrame) -> Table:
    """Return the features that the filter and the wrapper keep in each run."""
    rows = []
    for run, selection in selections.groupby("run"):
        after_filter = where(selection, stage="filter")
        after_wrapper = where(selection, stage="wrapper")
        rows.append(
            [
                run,
                ", ".join(after_filter["feature"]),
                ", ".join(after_wrapper["feature"]),
                percent(after_wrapper["accuracy"].iloc[0], 2),
            ]
        )
    header = ["Run", "After the filter", "After the wrapper", "Ten-fold accuracy"]
    note = "On training rows."
    return Table("features", "Hybrid feature selection", header, rows, note, number=5)


def _choices_table(choices: pd.DataFrame) -> Table:
    """Return how the selected features and all features did on held-out attacks in each run."""
    columns: Columns = {
        "Run": "run",
        "Features": "features",
        "Count": "n_features",
        "Held-out attacks detected": percents("held_out_detection", 1),
        "Chosen": lambda row: "yes" if row["chosen"] else "",
    }
    note = (
        "Within the training rows, with each kind of attack held out in turn: the mean over kinds."
    )
    return Table.of("choices", "Selected features, or all?", choices, columns, note=note, keys=2)


def _attacks_table(attacks: pd.DataFrame) -> Table:
    """Return the recall with a row for each attack label and a column for each model."""
    models = list(attacks["model"].unique())
    grid = attacks.pivot(index=["seen", "label", "rows"], columns="model", values="detection_rate")
    rows = []
    for (seen, label, n_rows), *recalls in grid[models].itertuples():
        cells = [percent(recall, 1) for recall in recalls]
        rows.append([label, "seen" if seen else "unseen", n_rows, *cells])
    header = ["Attack", "In training", "Rows", *(model.replace("_", " ") for model in models)]
    note = "Means over the runs."
    return Table("attacks", "Detection rate by attack", header, rows, note, number=8)


def _runs_table(runs: pd.DataFrame) -> Table:
    """Return the rates of the first stage alone and of both stages, in each run."""
    shown = where(runs, model=["statistical", "uiad"]).sort_values(["model", "run"])
    columns: Columns = {"Model": "model", "Run": "run"}
    columns |= {title: percents(rate, 2) for rate, title in OVERALL_RATES.items()}
    title = "The first stage and the whole, by run"
    return Table.of("runs", title, shown, columns, number=7, keys=2)
