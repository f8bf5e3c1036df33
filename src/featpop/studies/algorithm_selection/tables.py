"""The study's tables."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from featpop.data.parquet import where
from featpop.report.table import Cell, Table, p_value, percent
from featpop.studies.algorithm_selection.recommendation import CONFIDENCE, STRATEGIES
from featpop.studies.algorithm_selection.settings import TARGET
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES, Taxonomy

Tidy = Mapping[str, pd.DataFrame]

KDD_TEST_ROWS = 22_544
PUBLISHED = {
    "decision_tree": (0.975, 0.891, 2, 4, 5),
    "random_forest": (0.982, 0.936, 1, 3, 3),
    "naive_bayes": (0.863, 0.953, 5, 2, 2),
    "svm": (0.959, 0.925, 4, 5, 4),
    "svr": (0.962, 0.965, 3, 1, 1),
}
COLUMNS = {
    "observed_recall": "Observed recall",
    "predicted_recall": "Predicted recall",
    "observed_rank": "Observed rank",
    "rules_rank": "Rules' rank",
    "meta_learner_rank": "Meta-learner's rank",
}


def recall_table(tidy: Tidy) -> Table:
    rows = [
        [
            row["algorithm"],
            *row[list(COLUMNS)],
            percent(row["false_alarms"], 1),
            Cell(row["sd"], digits=4),
            *row[["low", "high", "seconds"]],
        ]
        for _, row in tidy["recall"].iterrows()
    ]
    header = [
        "Algorithm",
        *COLUMNS.values(),
        "False alarms",
        "SD of recall",
        "From",
        "To",
        "CPU seconds",
    ]
    note = (
        f"Means over the splits. From and To are Bonferroni's {CONFIDENCE:.0%} intervals for"
        " recall; the splits overlap, so they are too narrow for new data."
    )
    return Table("recall", "Recall on the target, and its predictions", header, rows, note, 1)


def new_tables(tidy: Tidy) -> Table:
    rows = []
    for name, own in where(tidy["recommendations"], role="new").groupby("dataset", sort=False):
        ranked = [", ".join(own.sort_values(f"{s}_rank")["algorithm"]) for s in STRATEGIES]
        rows.append([name, *ranked, own["why"].iloc[0]])
    header = ["Table", *(f"By {title}" for title in STRATEGIES.values()), "The rules' reason"]
    return Table("new_tables", "Recommendations, without training", header, rows, "The best first.")


def published(tidy: Tidy) -> Table:
    rows = []
    for _, row in tidy["recall"].iterrows():
        if (name := row["algorithm"]) in PUBLISHED:
            rows += [[name, "the paper", *PUBLISHED[name]], [name, "here", *row[list(COLUMNS)]]]
    header = ["Whose", *COLUMNS.values()]
    note = (
        "The rules' ranks agree by construction: their branch for this size is the paper's ranking."
    )
    return Table(
        "published", "Beside the paper's Table 1", ["Algorithm", *header], rows, note, keys=2
    )


def details(tidy: Tidy) -> Iterator[Table]:
    rows = [
        [
            STRATEGIES[row.strategy].capitalize(),
            row.algorithm,
            row.efficiency,
            percent(row.false_alarms, 1),
            Cell(row.spearman, digits=2),
            p_value(row.p),
        ]
        for row in where(tidy["efficiency"], dataset=TARGET).itertuples()
    ]
    header = ["Strategy", "First choice", "Recall efficiency", "False alarms", "Spearman", "p"]
    note = "Recall efficiency is the first choice's recall over the best. p is by permutation."
    yield Table("efficiency", "The strategies on the target", header, rows, note)
    yield _against_average(tidy["comparison"])
    yield _sources(tidy["efficiency"])
    for name, title in (("observed_recall", "Recall"), ("false_alarms", "False alarms")):
        grid = tidy["observed"].pivot_table(name, "dataset", "algorithm", sort=False)
        rows = [
            [dataset, *(percent(v, 1) for v in values)] for dataset, *values in grid.itertuples()
        ]
        yield Table(name, f"{title} on every data set", ["Data set", *grid.columns], rows)
    whole = [name for name in META_FEATURES if not name.startswith(("gradient", "mean", "rows_"))]
    meta = tidy["meta_features"].astype(dict.fromkeys(whole, int))[["dataset", *META_FEATURES]]
    header = ["Data set", *(name.replace("_", " ").capitalize() for name in META_FEATURES)]
    rows = [[Cell(value, digits=1) for value in row] for row in meta.itertuples(index=False)]
    yield Table("meta_features", "Meta-features", header, rows)


def techniques(taxonomy: Taxonomy, task: str, resources: Sequence[str], rows: float) -> Table:
    body = [
        [
            name,
            own.approach,
            taxonomy.objection(name, task, resources, rows)
            or ("a candidate" if own.learner else "suits, but has no learner here"),
        ]
        for name, own in taxonomy.techniques.items()
    ]
    note = (
        f"Categories: {', '.join(taxonomy.tasks[task])}. Approaches:"
        f" {', '.join(taxonomy.approaches_for(task))}. The taxonomy is mostly a reconstruction."
    )
    header = ["Technique", "Approach", "For the target"]
    return Table("techniques", f"Step 1: techniques for the task {task}", header, body, note)


def _against_average(comparison: pd.DataFrame) -> Table:
    rows = [
        [STRATEGIES[row.strategy].capitalize(), row.efficiency, percent(row.false_alarms, 1)]
        + (
            [row.lead, row.low, row.high, row.wins, row.losses]
            if row.strategy != "best_on_average"
            else [None] * 5
        )
        for row in comparison.itertuples()
    ]
    header = [
        "Strategy",
        "Recall efficiency",
        "False alarms",
        "Lead",
        "From",
        "To",
        "Wins",
        "Losses",
    ]
    note = "Means over the repository's sources, with the lead's 95% interval."
    return Table(
        "comparison", "Leaving one source out: against the best on average", header, rows, note
    )


def _sources(efficiency: pd.DataFrame) -> Table:
    rows = [
        [
            source,
            STRATEGIES[strategy],
            ", ".join(own["algorithm"].unique()),
            own["efficiency"].mean(),
        ]
        + [percent(own[rate].mean(), 1) for rate in ("observed_recall", "false_alarms")]
        for (source, strategy), own in efficiency.groupby(["source", "strategy"], sort=False)
    ]
    header = ["Source", "Strategy", "First choice", "Recall efficiency", "Recall", "False alarms"]
    note = (
        "Each is recommended for without its own source, and the nine subsets are one. The target"
        " has the whole repository."
    )
    return Table("sources", "Leaving one source out: by source", header, rows, note, keys=2)
