"""The study's tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from featpop.report.results import Results
from featpop.report.table import Cell, Columns, Table, p_values, percent, percents, rounded
from featpop.studies.algorithm_selection.recommendation import CONFIDENCE, STRATEGIES
from featpop.studies.algorithm_selection.settings import TARGET
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES, Taxonomy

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


def recall_table(results: Results) -> Table:
    columns: Columns = {
        "Algorithm": "algorithm",
        **{title: name for name, title in COLUMNS.items()},
    }
    columns |= {"False alarms": percents("false_alarms", 1), "SD of recall": rounded("sd", 4)}
    columns |= {"From": "low", "To": "high", "CPU seconds": "seconds"}
    note = (
        f"Means over the splits. From and To are Bonferroni's {CONFIDENCE:.0%} intervals for"
        " recall; the splits overlap, so they are too narrow for new data."
    )
    return Table.of(
        "recall",
        "Recall on the target, and its predictions",
        results.table("recall"),
        columns,
        note,
        1,
    )


def new_tables(results: Results) -> Table:
    rows = []
    for name, own in results.table("recommendations", role="new").groupby("dataset", sort=False):
        ranked = [", ".join(own.sort_values(f"{s}_rank")["algorithm"]) for s in STRATEGIES]
        rows.append([name, *ranked, own["why"].iloc[0]])
    header = ["Table", *(f"By {title}" for title in STRATEGIES.values()), "The rules' reason"]
    return Table("new_tables", "Recommendations, without training", header, rows, "The best first.")


def published(results: Results) -> Table:
    rows = []
    for _, row in results.table("recall").iterrows():
        if (name := row["algorithm"]) in PUBLISHED:
            rows += [[name, "the paper", *PUBLISHED[name]], [name, "here", *row[list(COLUMNS)]]]
    header = ["Whose", *COLUMNS.values()]
    note = (
        "The rules' ranks agree by construction: their branch for this size is the paper's ranking."
    )
    return Table(
        "published", "Beside the paper's Table 1", ["Algorithm", *header], rows, note, keys=2
    )


def details(results: Results) -> Iterator[Table]:
    columns: Columns = {"Strategy": _strategy, "First choice": "algorithm"}
    columns |= {"Recall efficiency": "efficiency", "False alarms": percents("false_alarms", 1)}
    columns |= {"Spearman": rounded("spearman", 2), "p": p_values("p")}
    note = "Recall efficiency is the first choice's recall over the best. p is by permutation."
    on_target = results.table("efficiency", dataset=TARGET)
    yield Table.of("efficiency", "The strategies on the target", on_target, columns, note)
    yield _against_average(results.table("comparison"))
    yield _sources(results.table("efficiency"))
    for name, title in (("observed_recall", "Recall"), ("false_alarms", "False alarms")):
        grid = results.table("observed").pivot_table(name, "dataset", "algorithm", sort=False)
        rows = [
            [dataset, *(percent(v, 1) for v in values)] for dataset, *values in grid.itertuples()
        ]
        yield Table(name, f"{title} on every data set", ["Data set", *grid.columns], rows)
    whole = [name for name in META_FEATURES if not name.startswith(("gradient", "mean", "rows_"))]
    meta = results.table("meta_features").astype(dict.fromkeys(whole, int))[
        ["dataset", *META_FEATURES]
    ]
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


def _strategy(row: Mapping[str, Any]) -> str:
    return STRATEGIES[row["strategy"]].capitalize()


def _against_average(comparison: pd.DataFrame) -> Table:
    leads = {"Lead": "lead", "From": "low", "To": "high", "Wins": "wins", "Losses": "losses"}
    rows = comparison.astype(object)
    rows.loc[rows["strategy"] == "best_on_average", list(leads.values())] = None
    columns: Columns = {"Strategy": _strategy, "Recall efficiency": "efficiency"}
    columns |= {"False alarms": percents("false_alarms", 1), **leads}
    note = "Means over the repository's sources, with the lead's 95% interval."
    return Table.of(
        "comparison", "Leaving one source out: against the best on average", rows, columns, note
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
