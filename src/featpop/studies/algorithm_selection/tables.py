"""The tables of the study's section of the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from featpop.report.results import Results
from featpop.report.table import Cell, Columns, Table, p_values, percent, percents, rounded
from featpop.studies.algorithm_selection.assessment import RECALL_CONFIDENCE
from featpop.studies.algorithm_selection.recommendation import STRATEGIES
from featpop.studies.algorithm_selection.settings import TARGET
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES, Taxonomy

_TABLE_1_COLUMNS = {
    "Observed recall": "observed_recall",
    "Predicted recall": "predicted_recall",
    "Observed rank": "observed_rank",
    "Rules' rank": "rules_rank",
    "Meta-learner's rank": "meta_learner_rank",
}
"""The column under each heading that the paper's Table 1 has too."""

_INTEGER_META_FEATURES = (
    "rows",
    "columns",
    "discrete",
    "most_factors",
    "fewest_factors",
    "continuous",
)


EFFICIENCY_NOTE = (
    "Recall efficiency is the recall of the recommended algorithm divided by that of the best"
    " algorithm, so 1 is perfect."
)
SOURCES_NOTE = (
    "The recommendation for each source of data was made without that source. The slices of the"
    " training files count as one source."
)


def overview_table(results: Results) -> Table:
    """Return each strategy's mean result over the sources, and its choice for the target."""
    choices = results.table("efficiency", dataset=TARGET).set_index("strategy")["algorithm"]
    columns: Columns = {
        "Strategy": _strategy_title,
        "Mean recall efficiency": "efficiency",
        "Mean false alarms": percents("false_alarms", 1),
        "Choice for the test files": lambda row: choices[row["strategy"]],
    }
    note = f"{EFFICIENCY_NOTE} The means are over the sources of data. {SOURCES_NOTE}"
    title = "How good each strategy's recommendations are"
    return Table.of("overview", title, results.table("comparison"), columns, note)


def recall_table(results: Results) -> Table:
    """Return each algorithm's recall and ranks on the target."""
    columns: Columns = {
        "Algorithm": "algorithm",
        **_TABLE_1_COLUMNS,
        "False alarms": percents("false_alarms", 1),
        "Standard deviation of recall": rounded("sd", 4),
        f"{RECALL_CONFIDENCE:.0%} interval, lower end": "low",
        f"{RECALL_CONFIDENCE:.0%} interval, upper end": "high",
        "CPU seconds": "seconds",
    }
    note = (
        "The observed results are means over random splits of the test files, and the predicted"
        " recall is the meta-learner's. The intervals are those of the observed recall, with"
        " Bonferroni's correction. The splits share rows, so the intervals are too narrow for new"
        " data."
    )
    title = "Observed and predicted recall on the test files"
    return Table.of("recall", title, results.table("recall"), columns, note, number=1)


def new_tables_table(results: Results) -> Table:
    """Return the table of each strategy's ranking for each of the config's `new_tables`."""
    recommendations = results.table("recommendations", role="new")
    rows = []
    for name, algorithms in recommendations.groupby("dataset", sort=False):
        rankings = [
            ", ".join(algorithms.sort_values(f"{strategy}_rank")["algorithm"])
            for strategy in STRATEGIES
        ]
        rows.append([name, *rankings, algorithms["why"].iloc[0]])
    header = ["Table", *(f"By {title}" for title in STRATEGIES.values()), "The rules' reason"]
    note = "Each list starts with the best algorithm. No algorithm was trained on these tables."
    return Table("new_tables", "The recommended algorithms for each new table", header, rows, note)


def techniques_table(
    taxonomy: Taxonomy, task: str, resources: Sequence[str], n_target_rows: float
) -> Table:
    """Return the table of all techniques, which says of each whether it suits the target."""
    rows = []
    for name, technique in taxonomy.techniques.items():
        status = taxonomy.objection(name, task, resources, n_target_rows)
        if not status:
            status = "a candidate" if technique.learner else "suitable, but not implemented"
        rows.append([name, technique.approach, status])
    note = (
        f"The task “{task}” calls for these categories of analysis:"
        f" {', '.join(taxonomy.tasks[task])}. They lead to these approaches:"
        f" {', '.join(taxonomy.approaches_for(task))}. featpop reconstructs most of this taxonomy,"
        " because the paper's figures are missing from its text."
    )
    header = ["Technique", "Approach", "Suitability for the test files"]
    return Table("techniques", "Which techniques are candidates", header, rows, note)


def detail_tables(results: Results) -> list[Table]:
    """Return the tables on the strategies and on all data sets."""
    return [
        _efficiency_table(results),
        _comparison_table(results),
        _sources_table(results),
        _rate_table(results, "observed_recall", "Recall"),
        _rate_table(results, "false_alarms", "False alarms"),
        _meta_features_table(results),
    ]


def _efficiency_table(results: Results) -> Table:
    """Return the table of how good each strategy's advice was for the target."""
    columns: Columns = {
        "Strategy": _strategy_title,
        "First choice": "algorithm",
        "Recall efficiency": "efficiency",
        "False alarms": percents("false_alarms", 1),
        "Rank correlation": rounded("spearman", 2),
        "p-value": p_values("p"),
    }
    note = (
        f"{EFFICIENCY_NOTE} Spearman's rank correlation is 1 if the strategy puts all algorithms in"
        " the order of their observed recall. Its p-value comes from a permutation test."
    )
    on_target = results.table("efficiency", dataset=TARGET)
    title = "Each strategy's recommendation for the test files"
    return Table.of("efficiency", title, on_target, columns, note)


def _comparison_table(results: Results) -> Table:
    """Return the table of each strategy's lead over the best on average."""
    lead_columns = {
        "Lead over the fixed choice": "lead",
        "95% interval, lower end": "low",
        "95% interval, upper end": "high",
        "Sources won": "wins",
        "Sources lost": "losses",
    }
    rows = results.table("comparison").astype(object)
    # A strategy's lead over itself says nothing, so those cells stay blank.
    rows.loc[rows["strategy"] == "best_on_average", list(lead_columns.values())] = None
    columns: Columns = {
        "Strategy": _strategy_title,
        "Recall efficiency": "efficiency",
        "False alarms": percents("false_alarms", 1),
        **lead_columns,
    }
    note = (
        f"{EFFICIENCY_NOTE} The lead is the difference in recall efficiency, and the interval is"
        f" that of the lead. The results are means over the sources of data. {SOURCES_NOTE}"
    )
    title = "Each strategy against the fixed choice"
    return Table.of("comparison", title, rows, columns, note)


def _sources_table(results: Results) -> Table:
    """Return the table of each strategy's first choices for each source of data sets."""
    groups = results.table("efficiency").groupby(["source", "strategy"], sort=False)
    rows = [
        [
            source,
            STRATEGIES[strategy],
            ", ".join(choices["algorithm"].unique()),
            choices["efficiency"].mean(),
            percent(choices["observed_recall"].mean(), 1),
            percent(choices["false_alarms"].mean(), 1),
        ]
        for (source, strategy), choices in groups
    ]
    header = ["Source", "Strategy", "First choice", "Recall efficiency", "Recall", "False alarms"]
    note = (
        f"{SOURCES_NOTE} They are named subsets here. The source named {TARGET} is the test files,"
        f" for which the strategies learn from all other sources. {EFFICIENCY_NOTE}"
    )
    title = "Each strategy's recommendations for each source of data"
    return Table("sources", title, header, rows, note, keys=2)


def _rate_table(results: Results, column: str, title: str) -> Table:
    """Return the table of one observed rate, by data set and algorithm."""
    grid = results.table("observed").pivot_table(column, "dataset", "algorithm", sort=False)
    rows = [
        [dataset, *(percent(rate, 1) for rate in rates)] for dataset, *rates in grid.itertuples()
    ]
    note = f"Each rate is a mean over random splits. The data set {TARGET} is the test files."
    title = f"{title} of each algorithm on each data set"
    return Table(column, title, ["Data set", *grid.columns], rows, note)


def _meta_features_table(results: Results) -> Table:
    """Return the table of each data set's meta-features."""
    table = results.table("meta_features")[["dataset", *META_FEATURES]]
    table = table.astype(dict.fromkeys(_INTEGER_META_FEATURES, int))
    header = ["Data set", *(name.replace("_", " ").capitalize() for name in META_FEATURES)]
    rows = [[Cell(value, digits=1) for value in row] for row in table.itertuples(index=False)]
    note = (
        "Discrete and continuous count the columns of each kind. Factors are the distinct values of"
        " a discrete column. The gradient is the change from one standardised continuous column to"
        " the next within a row, and sd is its standard deviation."
    )
    title = "The properties of each data set that the strategies use (meta-features)"
    return Table("meta_features", title, header, rows, note)


def _strategy_title(row: Mapping[str, Any]) -> str:
    return STRATEGIES[row["strategy"]].capitalize()
