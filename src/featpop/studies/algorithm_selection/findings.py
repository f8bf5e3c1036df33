"""The study's answer."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from featpop.phrases import count, names
from featpop.report.deliverables import Deliverables
from featpop.report.page import Answer
from featpop.report.results import Results
from featpop.report.section import publish
from featpop.studies.algorithm_selection.figures import figures
from featpop.studies.algorithm_selection.recommendation import STRATEGIES
from featpop.studies.algorithm_selection.settings import SUBSETS, TARGET
from featpop.studies.algorithm_selection.tables import (
    KDD_TEST_ROWS,
    details,
    new_tables,
    published,
    recall_table,
    techniques,
)
from featpop.studies.algorithm_selection.taxonomy import Taxonomy
from featpop.tidy import where


def section(results: Results, taxonomy: Taxonomy, deliverables: Deliverables) -> dict[str, Any]:
    settings = results.config["algorithm_selection"]
    rows = results.table("meta_features", role=TARGET)["all_rows"].item()
    tables = [
        techniques(taxonomy, settings["task"], settings["resources"], rows),
        *details(results),
    ]
    if results.config["data"]["format"] == "nsl-kdd" and rows == KDD_TEST_ROWS:
        tables.insert(0, published(results))
    found = answer(results, settings["max_rows"])
    return publish(results, deliverables, "Algorithm selection", found, tables, figures(results))


def answer(results: Results, max_rows: int) -> Answer:
    rivals = results.table("comparison").query("strategy != 'best_on_average'")
    better = [STRATEGIES[name] for name in rivals["strategy"][rivals["low"] > 0]]
    (usual,) = results.table("efficiency", dataset=TARGET, strategy="best_on_average")["algorithm"]
    always = f"always choosing the algorithm that is best on average, {usual}"
    headline = (
        f"Following {names(better)} beats {always}."
        if better
        else f"No way to recommend a learner is shown to beat {always}."
    )
    sentences = [
        *_new_tables(results),
        *_target(results),
        *(_lead(row) for _, row in rivals.iterrows()),
    ]
    tables = [table for table in (recall_table(results), new_tables(results)) if table.rows]
    return Answer(headline, sentences, list(_cautions(results, max_rows)), tables)


def _new_tables(results: Results) -> Iterator[str]:
    for name, own in results.table("recommendations", role="new").groupby("dataset", sort=False):
        first = [
            f"{own['algorithm'][own[f'{s}_rank'].idxmin()]} by {STRATEGIES[s]}" for s in STRATEGIES
        ]
        yield f"For {name}: {names(first)}."


def _target(results: Results) -> Iterator[str]:
    best = results.table("recall").loc[results.table("recall")["observed_recall"].idxmax()]
    yield (
        f"On the test files, the target, {best['algorithm']} has the best recall,"
        f" {best['observed_recall']:.3f}, at {best['false_alarms']:.1%} false alarms. A choice's"
        " recall efficiency is its recall over the best."
    )
    why = results.table("recommendations", role=TARGET)["why"].iloc[0]
    for row in results.table("efficiency", dataset=TARGET).itertuples():
        if row.strategy != "best_on_average":
            yield (
                f"By {STRATEGIES[row.strategy]}, the first choice is {row.algorithm}: a recall"
                f" efficiency of {row.efficiency:.3f}, at {row.false_alarms:.1%} false alarms."
                + (f" The reason: {why}." if row.strategy == "rules" else "")
            )


def _lead(row: pd.Series) -> str:
    return (
        f"Leaving out each of the {row['sources']} sources of data sets in turn, following"
        f" {STRATEGIES[row['strategy']]} has a recall efficiency of {row['efficiency']:.3f},"
        f" against {row['efficiency'] - row['lead']:.3f} for the best on average: better on"
        f" {row['wins']}, worse on {row['losses']}."
    )


def _cautions(results: Results, max_rows: int) -> Iterator[str]:
    meta = results.table("meta_features")
    learned = where(meta, role="repository")["dataset"]
    yield (
        f"The meta-learner has only {count(len(learned), 'data set')} to learn from. Add tables"
        " like yours under algorithm_selection.tables."
    )
    yield "Recall alone rewards flagging everything. Read the false alarms beside it."
    yield "Recall is from random splits of each data set, so says nothing about unseen attacks."
    yield "The rules of thumb are a reconstruction: the paper's figure of them is missing."
    if absent := [name for name in SUBSETS if name not in set(learned)]:
        yield f"Left out, for too few rows of one class: {names(absent, 9)}."
    if len(cut := meta["dataset"][(meta["rows"] == max_rows) & (meta["role"] != "new")]):
        yield f"algorithm_selection.max_rows holds {names(cut)} to {max_rows:,} rows."
