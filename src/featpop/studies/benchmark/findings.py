"""The benchmark's answer, its methods paragraph, and its section of the report."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from featpop import __version__
from featpop.data import SPLIT_KINDS
from featpop.phrases import count, names
from featpop.report.baselines import category_sentences
from featpop.report.content import Answer, Question, figure_name
from featpop.report.deliverables import Deliverables
from featpop.report.methods import (
    NAME_ALL,
    balancing_sentence,
    describe_components,
    shortlist_procedure,
)
from featpop.report.section import publish
from featpop.studies.benchmark import tables
from featpop.studies.benchmark.checks import checks
from featpop.studies.benchmark.figures import figures
from featpop.studies.benchmark.results import BenchmarkResults
from featpop.studies.benchmark.selection import MAX_DECOYS
from featpop.studies.benchmark.settings import ALL_FEATURES, METRIC_TITLES
from featpop.studies.benchmark.statistics import ALPHA


def build_section(results: BenchmarkResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the benchmark's `section` of the report, and the `files` of its tables and figures."""
    details = [
        tables.ranks_table(results),
        tables.networks_table(results),
        tables.selectors_table(results),
    ]
    if len(results.selectors) > 1:
        details.insert(0, tables.comparison_table(results))
    details += [*tables.metric_tables(results), tables.per_class_table(results)]
    answer = Answer(
        _headline(results),
        _test_sentences(results),
        tables=[tables.overview_table(results)],
        checks=checks(results),
        terminal=list(_comparison_sentences(results)),
    )
    title = "The benchmark of selectors"
    methods = " ".join(_methods_sentences(results))
    drawings = figures(results)
    questions = _questions(results)
    return publish(results, deliverables, title, answer, details, drawings, methods, questions)


def _headline(results: BenchmarkResults) -> str:
    """Say which selector has the best mean rank at each size."""
    sizes_by_winners: dict[tuple[str, ...], list[int]] = {}
    for size in results.settings.sizes:
        ranks = results.lead_rows("ranks", size=size)
        winners = ranks["selector"][ranks["mean_rank"] == ranks["mean_rank"].min()]
        sizes_by_winners.setdefault(tuple(winners), []).append(size)
    clauses = []
    for winners, sizes in sizes_by_winners.items():
        if len(winners) == 1:
            outcome = f"the selector “{winners[0]}” ranks best"
        else:
            outcome = f"the selectors {names(winners, 3)} tie for first place"
        clauses.append(f"{outcome} with {results.sizes_phrase(sizes)}")
    return f"Across {count(len(results.networks), 'data set')}, {', and '.join(clauses)}."


def _test_sentences(results: BenchmarkResults) -> list[str]:
    """Say how the selectors were ranked, and give the result of all features for comparison."""
    of_all = results.table("means", selector=ALL_FEATURES, classifier=results.lead_classifier)
    return [
        "Each selector chose features on training rows, and the classifier"
        f" {results.lead_classifier} then used them to detect each attack in separate test rows.",
        f"The selectors are ranked by {results.metric_title}, which is"
        f" {of_all[results.settings.metric].mean():.3f} on average if all features are used.",
    ]


def _questions(results: BenchmarkResults) -> list[Question]:
    """Return the reader's questions, with the tables and figures that answer each."""
    metric = results.settings.metric
    return [
        Question(
            "Which differences are significant?",
            list(_comparison_sentences(results)),
            [[figure_name("critical_difference"), "comparison"]],
            ["ranks"],
        ),
        Question(
            "How many features are needed, and how do the selectors behave?",
            rows=[[figure_name("by_size"), "selectors"]],
        ),
        Question(
            "How does each selector do on each data set?",
            rows=[[metric]],
            folded=[other for other in METRIC_TITLES if other != metric],
        ),
        Question(
            "Can the features tell the attacks from each other?",
            rows=[[figure_name("confusion")]],
            folded=["per_class"],
        ),
        Question("What were the selectors tested on?", rows=[["networks"]]),
    ]


def _comparison_sentences(results: BenchmarkResults) -> Iterator[str]:
    """Yield a sentence for each size on how the reference compares with the other selectors."""
    reference = results.settings.reference
    n_others = len(results.selectors) - 1
    for size in results.settings.sizes if n_others else ():
        tests = results.lead_rows("comparison", size=size)
        significant = tests[tests["p_holm"] < ALPHA]
        beaten = significant["selector"][significant["wins"] > significant["losses"]]
        better = significant["selector"][significant["wins"] <= significant["losses"]]
        findings = [
            f"significantly {relation} than {names(selectors, NAME_ALL)}"
            for relation, selectors in (("better", beaten), ("worse", better))
            if len(selectors)
        ]
        verdict = "None of these differences is significant."
        if findings:
            verdict = f"It is {', and '.join(findings)}."
        yield (
            f"With {count(size, 'feature')}, the selector “{reference}” has a higher mean result"
            f" than {(tests['difference'] > 0).sum()} of the {count(n_others, 'other selector')}."
            f" {verdict}"
        )


def _methods_sentences(results: BenchmarkResults) -> Iterator[str]:
    """Yield the sentences of a paragraph for the methods section of a paper."""
    settings, evaluation = results.settings, results.config["evaluation"]
    yield (
        f"We used featpop {__version__} with seed {results.config['seed']} to compare"
        f" {count(len(results.selectors), 'feature selector')} on"
        f" {count(len(results.networks), 'data set')}:"
        f" {describe_components(settings.selectors)}."
    )
    yield (
        f"In each of {evaluation['folds']} folds, with {count(evaluation['repeats'], 'repeat')},"
        f" each selector chose up to {names(settings.sizes, NAME_ALL)} features on the training"
        " rows alone. A selector that is a single ranker saw equally many attack rows and normal"
        f" rows, with all attacks pooled, and at most {evaluation['max_rows']:,} of each class."
    )
    if "shortlist" in settings.selectors:
        yield (
            "The shortlist takes the features that pass a permutation test [@westfall1993], and"
            f" chooses among them by {shortlist_procedure(settings.sizes)}."
        )
    if "paper" in settings.selectors:
        yield (
            "The vote orders features by the number of attacks for which most of its seven rankers"
            " list them, and then by their Borda count."
        )
    yield from category_sentences(settings.selectors)
    attacks = results.table("attacks")
    splits = [
        f"on {SPLIT_KINDS[kind]} for {names(rows['network'].unique(), NAME_ALL)}"
        for kind, rows in attacks.groupby("split")
    ]
    yield (
        f"Each data set was tested on the strictest split that it allows: {'; '.join(splits)}."
        " Tests on unseen groups had a third as many repeats as tests on random rows, and tests on"
        " later traffic had one."
    )
    yield (
        f"For each attack, {describe_components(settings.classifiers, published=False)} learned to"
        f" tell that attack from normal traffic. {balancing_sentence(evaluation)} F1 and MCC use a"
        " threshold that was set for 1% false alarms on normal training rows which the model had"
        " not seen. Where no such rows were left, the threshold was 0.5. Recall at 1% false alarms"
        " does not use that threshold, but is read off each test fold's ROC curve. The multi-class"
        " results come from one model for each class against the rest, on a sample in which each"
        " test row is weighted by the size of its class."
    )
    yield (
        "We averaged each metric over the folds and attacks of a data set, and took the data set as"
        f" the unit of all tests [@demsar2006]. {_rank_tests_sentence(results.table('ranks'))}"
        f" We compared {settings.reference} with each other"
        " selector by the two-sided signed-rank test [@wilcoxon1945], with Holm's correction"
        " [@holm1979] within each metric, size and classifier. Stability [@nogueira2018] is"
        " measured over the folds."
    )
    if settings.decoy_runs:
        yield (
            f"In {count(settings.decoy_runs, 'further selection')} on each data set, shuffled"
            f" copies of up to {MAX_DECOYS} columns were added as decoys."
        )


def _rank_tests_sentence(ranks: pd.DataFrame) -> str:
    """Name the tests of the mean ranks, without Friedman's if it could not be run.

    >>> _rank_tests_sentence(pd.DataFrame({"friedman_p": [None]}))
    "There were too few selectors or data sets for Friedman's test of the mean ranks."
    """
    if ranks["friedman_p"].isna().all():
        return "There were too few selectors or data sets for Friedman's test of the mean ranks."
    return "The mean ranks were compared by Friedman's test [@friedman1937] and Nemenyi's test."
