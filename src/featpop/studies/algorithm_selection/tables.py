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


def recall_table(results: Results) -> Table:
    """Return the main table: each algorithm's recall and ranks on the target."""
    columns: Columns = {
        "Algorithm": "algorithm",
        **_TABLE_1_COLUMNS,
        "False alarms": percents("false_alarms", 1),
        "SD of recall": rounded("sd", 4),
        "From": "low",
        "To": "high",
        "CPU seconds": "seconds",
    }
    note = (
        f"Means over the splits. From and To are Bonferroni's {RECALL_CONFIDENCE:.0%} intervals for"
        " recall; the splits overlap, so they are too narrow for new data."
    )
    title = "Recall on the target, and its predictions"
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
    return Table("new_tables", "Recommendations, without training", header, rows, "The best first.")


def techniques_table(
    taxonomy: Taxonomy, task: str, resources: Sequence[str], n_target_rows: float
) -> Table:
    """Return the table of all techniques, which says of each whether it suits the target."""
    rows = []
    for name, technique in taxonomy.techniques.items():
        status = taxonomy.objection(name, task, resources, n_target_rows)
        if not status:
            status = "a candidate" if technique.learner else "suits, but has no learner here"
        rows.append([name, technique.approach, status])
    note = (
        f"Categories: {', '.join(taxonomy.tasks[task])}. Approaches:"
        f" {', '.join(taxonomy.approaches_for(task))}. The taxonomy is mostly a reconstruction."
    )
    header = ["Technique", "Approach", "For the target"]
    return Table("techniques", f"Step 1: techniques for the task {task}", header, rows, note)


def detail_tables(results: Results) -> list[Table]:
    """Return the tables on the strategies and on all data sets, for the end of the page."""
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
        "Spearman": rounded("spearman", 2),
        "p": p_values("p"),
    }
    note = "Recall efficiency is the first choice's recall over the best. p is by permutation."
    on_target = results.table("efficiency", dataset=TARGET)
    return Table.of("efficiency", "The strategies on the target", on_target, columns, note)


def _comparison_table(results: Results) -> Table:
    """Return the table of each strategy's lead over the best on average."""
    lead_columns = {"Lead": "lead", "From": "low", "To": "high", "Wins": "wins", "Losses": "losses"}
    rows = results.table("comparison").astype(object)
    # A strategy's lead over itself says nothing, so those cells stay blank.
    rows.loc[rows["strategy"] == "best_on_average", list(lead_columns.values())] = None
    columns: Columns = {
        "Strategy": _strategy_title,
        "Recall efficiency": "efficiency",
        "False alarms": percents("false_alarms", 1),
        **lead_columns,
    }
    note = "Means over the repository's sources, with the lead's 95% interval."
    title = "Leaving one source out: against the best on average"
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
        "Each is recommended for without its own source, and the nine subsets are one. The target"
        " has the whole repository."
    )
    return Table("sources", "Leaving one source out: by source", header, rows, note, keys=2)


def _rate_table(results: Results, column: str, title: str) -> Table:
    """Return the table of one observed rate, by data set and algorithm."""
    grid = results.table("observed").pivot_table(column, "dataset", "algorithm", sort=False)
    rows = [
        [dataset, *(percent(rate, 1) for rate in rates)] for dataset, *rates in grid.itertuples()
    ]
    return Table(column, f"{title} on every data set", ["Data set", *grid.columns], rows)


def _meta_features_table(results: Results) -> Table:
    """Return the table of each data set's meta-features."""
    table = results.table("meta_features")[["dataset", *META_FEATURES]]
    table = table.astype(dict.fromkeys(_INTEGER_META_FEATURES, int))
    header = ["Data set", *(name.replace("_", " ").capitalize() for name in META_FEATURES)]
    rows = [[Cell(value, digits=1) for value in row] for row in table.itertuples(index=False)]
    return Table("meta_features", "Meta-features", header, rows)


def _strategy_title(row: Mapping[str, Any]) -> str:
    return STRATEGIES[row["strategy"]].capitalize()
