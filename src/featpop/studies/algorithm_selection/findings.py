"""The study's answer, in sentences that are computed from its results."""

from collections.abc import Iterator
from typing import Any

from featpop.phrases import count, detects, names
from featpop.report.content import Answer, Question, figure_name
from featpop.report.deliverables import Deliverables
from featpop.report.results import Results
from featpop.report.section import publish
from featpop.studies.algorithm_selection.checks import checks
from featpop.studies.algorithm_selection.figures import draw_figures
from featpop.studies.algorithm_selection.recommendation import STRATEGIES
from featpop.studies.algorithm_selection.settings import TARGET
from featpop.studies.algorithm_selection.tables import (
    detail_tables,
    new_tables_table,
    overview_table,
    recall_table,
    techniques_table,
)
from featpop.studies.algorithm_selection.taxonomy import Taxonomy


def build_section(
    results: Results, taxonomy: Taxonomy, deliverables: Deliverables
) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    settings = results.config["algorithm_selection"]
    n_target_rows = results.table("meta_features", role=TARGET)["all_rows"].item()
    details = [
        recall_table(results),
        techniques_table(taxonomy, settings["task"], settings["resources"], n_target_rows),
        *detail_tables(results),
    ]
    if (new_tables := new_tables_table(results)).rows:
        details.append(new_tables)
    answer, drawings, questions = _answer(results), draw_figures(results), _questions(results)
    title = "Algorithm selection"
    return publish(results, deliverables, title, answer, details, drawings, questions=questions)


def _answer(results: Results) -> Answer:
    """Return the headline, sentences, table and checks that open the section."""
    sentences = [
        "Two strategies recommend an algorithm for a data set without training on it: rules of"
        " thumb, and a meta-learner that predicts each algorithm's recall.",
        "Both are compared with a fixed choice, which is the algorithm with the best mean recall on"
        " the other data sets.",
    ]
    n_data_sets = len(results.table("meta_features", role="repository"))
    cautions = [
        f"The meta-learner has only {count(n_data_sets, 'data set')} to learn from. Add tables that"
        " resemble yours under algorithm_selection.tables in the config.",
        "featpop reconstructs the rules of thumb, because the paper's figure of them is missing"
        " from its text.",
    ]
    terminal = [_best_on_target(results), *_advice_for_new_tables(results)]
    tables = [overview_table(results)]
    return Answer(_headline(results), sentences, cautions, tables, checks(results), "", terminal)


def _headline(results: Results) -> str:
    """Return the sentence on which strategies beat the fixed choice."""
    challengers = results.table("comparison").query("strategy != 'best_on_average'")
    winners = [STRATEGIES[name] for name in challengers["strategy"][challengers["low"] > 0]]
    fixed_choice = "always using the algorithm that is best on average"
    if winners:
        return f"Following {names(winners)} gives a higher recall than {fixed_choice}."
    return f"Neither way to recommend an algorithm is clearly better than {fixed_choice}."


def _questions(results: Results) -> list[Question]:
    """Return the reader's questions, with the tables and figures that answer each."""
    return [
        Question(
            "Which algorithm is recommended for my new tables?",
            list(_advice_for_new_tables(results)),
            [["new_tables"]],
        ),
        Question(
            "Which algorithm is best on the test files, and was it recommended?",
            [_best_on_target(results), *_advice_for_target(results)],
            [[figure_name("recall"), "efficiency"]],
            ["recall"],
        ),
        Question(
            "How good are the recommendations on the other data sets?",
            rows=[["comparison"]],
            folded=["sources", "observed_recall", "false_alarms"],
        ),
        Question("What are the recommendations based on?", folded=["techniques", "meta_features"]),
    ]


def _advice_for_new_tables(results: Results) -> Iterator[str]:
    """Yield a sentence for each of the config's `new_tables`, with each strategy's first choice."""
    recommendations = results.table("recommendations", role="new")
    for name, algorithms in recommendations.groupby("dataset", sort=False):
        choices = []
        for strategy, title in STRATEGIES.items():
            first_choice = algorithms["algorithm"][algorithms[f"{strategy}_rank"].idxmin()]
            choices.append(f"{first_choice} by {title}")
        yield f"For the table {name}, the recommended algorithm is {names(choices)}."


def _best_on_target(results: Results) -> str:
    """Return the sentence on which algorithm has the best recall on the target."""
    recall = results.table("recall")
    best = recall.loc[recall["observed_recall"].idxmax()]
    return (
        f"Trained and tested within the test files, {best['algorithm']} has the best recall: it"
        f" {detects(best['observed_recall'], best['false_alarms'])}."
    )


def _advice_for_target(results: Results) -> Iterator[str]:
    """Yield what each strategy recommends for the target, and the reason that the rules give."""
    for choice in results.table("efficiency", dataset=TARGET).itertuples():
        yield (
            f"Following {STRATEGIES[choice.strategy]} leads to {choice.algorithm}, which reaches"
            f" {choice.efficiency:.1%} of the best recall and flags {choice.false_alarms:.1%} of"
            " the normal rows."
        )
    if reason := results.table("recommendations", role=TARGET)["why"].iloc[0]:
        yield (
            "The rules of thumb test properties of the data in turn, such as its number of rows and"
            " its share of discrete columns. Their findings and their reason here are as follows:"
            f" {reason}."
        )
