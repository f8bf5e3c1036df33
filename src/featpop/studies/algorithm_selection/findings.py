"""The study's answer, in sentences that are computed from its results."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from featpop.phrases import count, names
from featpop.report.content import Answer
from featpop.report.deliverables import Deliverables
from featpop.report.results import Results
from featpop.report.section import publish
from featpop.studies.algorithm_selection.figures import draw_figures
from featpop.studies.algorithm_selection.recommendation import STRATEGIES
from featpop.studies.algorithm_selection.settings import SUBSETS, TARGET
from featpop.studies.algorithm_selection.tables import (
    detail_tables,
    new_tables_table,
    recall_table,
    techniques_table,
)
from featpop.studies.algorithm_selection.taxonomy import Taxonomy
from featpop.tidy import where


def build_section(
    results: Results, taxonomy: Taxonomy, deliverables: Deliverables
) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    settings = results.config["algorithm_selection"]
    n_target_rows = results.table("meta_features", role=TARGET)["all_rows"].item()
    details = [
        techniques_table(taxonomy, settings["task"], settings["resources"], n_target_rows),
        *detail_tables(results),
    ]
    answer = _answer(results, settings["max_rows"])
    drawings = draw_figures(results)
    return publish(results, deliverables, "Algorithm selection", answer, details, drawings)


def _answer(results: Results, max_rows: int) -> Answer:
    """Return the headline, sentences, cautions and main tables that open the section."""
    challengers = results.table("comparison").query("strategy != 'best_on_average'")
    sentences = [
        *_advice_for_new_tables(results),
        *_advice_for_target(results),
        *(_lead_sentence(comparison) for _, comparison in challengers.iterrows()),
    ]
    cautions = list(_cautions(results, max_rows))
    tables = [table for table in (recall_table(results), new_tables_table(results)) if table.rows]
    return Answer(_headline(results, challengers), sentences, cautions, tables)


def _headline(results: Results, challengers: pd.DataFrame) -> str:
    """Return the sentence on which strategies beat always choosing the best on average."""
    winners = [STRATEGIES[name] for name in challengers["strategy"][challengers["low"] > 0]]
    average_choice = results.table("efficiency", dataset=TARGET, strategy="best_on_average")
    algorithm = average_choice["algorithm"].item()
    fixed_choice = f"always choosing the algorithm that is best on average, {algorithm}"
    if winners:
        return f"Following {names(winners)} beats {fixed_choice}."
    return f"No way to recommend a learner is shown to beat {fixed_choice}."


def _advice_for_new_tables(results: Results) -> Iterator[str]:
    """Yield a sentence for each of the config's `new_tables`, with each strategy's first choice."""
    recommendations = results.table("recommendations", role="new")
    for name, algorithms in recommendations.groupby("dataset", sort=False):
        choices = []
        for strategy, title in STRATEGIES.items():
            first_choice = algorithms["algorithm"][algorithms[f"{strategy}_rank"].idxmin()]
            choices.append(f"{first_choice} by {title}")
        yield f"For {name}: {names(choices)}."


def _advice_for_target(results: Results) -> Iterator[str]:
    """Yield which algorithm is best on the target, and how the recommended ones compare."""
    recall = results.table("recall")
    best = recall.loc[recall["observed_recall"].idxmax()]
    yield (
        f"On the test files, the target, {best['algorithm']} has the best recall,"
        f" {best['observed_recall']:.3f}, at {best['false_alarms']:.1%} false alarms. A choice's"
        " recall efficiency is its recall over the best."
    )
    rules_reason = results.table("recommendations", role=TARGET)["why"].iloc[0]
    for choice in results.table("efficiency", dataset=TARGET).itertuples():
        if choice.strategy == "best_on_average":
            continue
        text = (
            f"By {STRATEGIES[choice.strategy]}, the first choice is {choice.algorithm}: a recall"
            f" efficiency of {choice.efficiency:.3f}, at {choice.false_alarms:.1%} false alarms."
        )
        if choice.strategy == "rules":
            text += f" The reason: {rules_reason}."
        yield text


def _lead_sentence(comparison: pd.Series) -> str:
    """Return the sentence for one strategy's row of the result `comparison`."""
    efficiency = comparison["efficiency"]
    return (
        f"Leaving out each of the {comparison['sources']} sources of data sets in turn, following"
        f" {STRATEGIES[comparison['strategy']]} has a recall efficiency of {efficiency:.3f},"
        f" against {efficiency - comparison['lead']:.3f} for the best on average: better on"
        f" {comparison['wins']}, worse on {comparison['losses']}."
    )


def _cautions(results: Results, max_rows: int) -> Iterator[str]:
    """Yield the sentences that limit the answer."""
    data_sets = results.table("meta_features")
    repository = where(data_sets, role="repository")["dataset"]
    yield (
        f"The meta-learner has only {count(len(repository), 'data set')} to learn from. Add tables"
        " like yours under algorithm_selection.tables."
    )
    yield "Recall alone rewards flagging everything. Read the false alarms beside it."
    yield "Recall is from random splits of each data set, so says nothing about unseen attacks."
    yield "The rules of thumb are a reconstruction: the paper's figure of them is missing."
    if left_out := [name for name in SUBSETS if name not in set(repository)]:
        yield f"Left out, for too few rows of one class: {names(left_out, 9)}."
    cut_down = data_sets["dataset"][(data_sets["rows"] == max_rows) & (data_sets["role"] != "new")]
    if len(cut_down):
        yield f"algorithm_selection.max_rows holds {names(cut_down)} to {max_rows:,} rows."
