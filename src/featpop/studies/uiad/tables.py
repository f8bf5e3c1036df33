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

MAIN_MODELS = {
    "uiad": "UIAD",
    "uiad_as_published": "UIAD with the paper's settings",
    "statistical": "UIAD's first stage alone",
    "random_forest_same_threshold": "Random forest, threshold set as for UIAD",
}
"""The title of each model that the first screen shows."""
MODELS_NOTE = (
    "The model uiad has both stages, and statistical is its first stage alone. uiad_as_published"
    " uses the selected features, and flags a row whose score is above 0.5. The other models use"
    " all features. Of these, random_forest_same_threshold has its threshold set in the same way as"
    " uiad."
)


def overview_table(results: Results) -> Table:
    """Return the main rates of UIAD, of its variants and of a comparable random forest."""
    means = results.table("evaluation").set_index("model").loc[list(MAIN_MODELS)]
    columns: Columns = {
        "Model": lambda row: MAIN_MODELS[row["model"]],
        "Recall": percents("detection_rate", 1),
        "Recall on unseen attacks": percents("unseen_detection_rate", 1),
        "False alarms": percents("false_alarm_rate", 2),
    }
    n_runs = results.table("runs")["run"].nunique()
    note = (
        f"Each rate is the mean of {count(n_runs, 'run')}. An unseen attack is of a kind that the"
        " training rows do not have."
    )
    title = "How UIAD does on the test rows"
    return Table.of("overview", title, means.reset_index(), columns, note).without_empty_columns()


def _evaluation_table(results: Results) -> Table:
    """Return each model's mean rates and times over the runs, without any empty column."""
    rate_titles = {}
    for rate, title in OVERALL_RATES.items():
        rate_titles[rate] = title
        rate_titles[f"{rate}_sd"] = f"{title}: standard deviation"
    rate_titles |= RATES_BY_NOVELTY

    rows = []
    for _, means in results.table("evaluation").iterrows():
        rate_cells = [percent(means[rate], 2) for rate in rate_titles]
        rows.append([means["model"], *rate_cells, *means[TIMES]])
    header = ["Model", *rate_titles.values(), "CPU seconds to train", "CPU seconds to test"]
    n_runs = results.table("runs")["run"].nunique()
    note = f"Means and standard deviations are over {count(n_runs, 'run')}. {MODELS_NOTE}"
    table = Table("evaluation", "All results of every model", header, rows, note, number=12)
    return table.without_empty_columns()


def detail_tables(results: Results, traffic: Traffic) -> Iterator[Table]:
    """Yield the tables of the study's models, rows, features, attacks and runs."""
    yield _evaluation_table(results)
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
    header = ["Label", "Training rows", "Test rows"]
    return Table("sizes", "The number of rows of each label", header, rows, number=3)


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
    header = ["Run", "Kept by the filter", "Kept by the wrapper", "Accuracy"]
    note = (
        "The filter keeps features that correlate with the label but little with each other. The"
        " wrapper then keeps those with which a random forest is most accurate. The accuracy is"
        " that of the wrapper's features, in a ten-fold cross-validation on the training rows."
    )
    return Table(
        "features", "The features that hybrid selection keeps", header, rows, note, number=5
    )


def _choices_table(choices: pd.DataFrame) -> Table:
    """Return how the selected features and all features did on held-out attacks in each run."""
    columns: Columns = {
        "Run": "run",
        "Features": "features",
        "Number of features": "n_features",
        "Recall on held-out attacks": percents("held_out_detection", 1),
        "Used": lambda row: "yes" if row["chosen"] else "no",
    }
    note = (
        "Each kind of attack in the training rows was held out in turn, and detected by a model"
        " trained on the rest. The recall is the mean over the kinds."
    )
    title = "The selected features against all features"
    return Table.of("choices", title, choices, columns, note=note, keys=2)


def _attacks_table(attacks: pd.DataFrame) -> Table:
    """Return the recall with a row for each attack label and a column for each model."""
    models = list(attacks["model"].unique())
    grid = attacks.pivot(index=["seen", "label", "rows"], columns="model", values="detection_rate")
    rows = []
    for (seen, label, n_rows), *recalls in grid[models].itertuples():
        cells = [percent(recall, 1) for recall in recalls]
        rows.append([label, "yes" if seen else "no", n_rows, *cells])
    header = ["Attack", "Seen in training", "Test rows"]
    header += [model.replace("_", " ") for model in models]
    note = f"Each recall is a mean over the runs. {MODELS_NOTE}"
    return Table("attacks", "Each model's recall for each attack", header, rows, note, number=8)


def _runs_table(runs: pd.DataFrame) -> Table:
    """Return the rates of the first stage alone and of both stages, in each run."""
    shown = where(runs, model=["statistical", "uiad"]).sort_values(["model", "run"])
    columns: Columns = {"Model": lambda row: MAIN_MODELS[row["model"]], "Run": "run"}
    columns |= {title: percents(rate, 2) for rate, title in OVERALL_RATES.items()}
    title = "The results of each run, for UIAD and for its first stage"
    return Table.of("runs", title, shown, columns, number=7, keys=2)
