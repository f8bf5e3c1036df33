"""The benchmark's answer, its methods paragraph, and its section of the report."""

from collections.abc import Iterator
from typing import Any

from featpop import __version__
from featpop.data import SPLIT_KINDS
from featpop.phrases import count, names
from featpop.report.baselines import category_sentences
from featpop.report.content import Answer
from featpop.report.deliverables import Deliverables
from featpop.report.methods import (
    NAME_ALL,
    balancing_sentence,
    describe_components,
    shortlist_procedure,
)
from featpop.report.section import publish
from featpop.studies.benchmark import tables
from featpop.studies.benchmark.figures import figures
from featpop.studies.benchmark.results import BenchmarkResults
from featpop.studies.benchmark.selection import MAX_DECOYS
from featpop.studies.benchmark.statistics import ALPHA, networks_needed


def build_section(results: BenchmarkResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the benchmark's `section` of the report, and the `files` of its tables and figures."""
    details = [tables.networks_table(results), tables.selectors_table(results)]
    if len(results.selectors) > 1:
        details.insert(0, tables.comparison_table(results))
    details += [*tables.metric_tables(results), tables.per_class_table(results)]
    answer = Answer(
        _headline(results),
        list(_comparison_sentences(results)),
        list(_cautions(results)),
        [tables.ranks_table(results)],
    )
    title = "The benchmark of selectors"
    methods = " ".join(_methods_sentences(results))
    return publish(results, deliverables, title, answer, details, figures(results), methods)


def _headline(results: BenchmarkResults) -> str:
    """Say which selector has the best mean rank at each size."""
    sizes_by_winner: dict[str, list[int]] = {}
    for size in results.settings.sizes:
        ranks = results.lead_rows("ranks", size=size)
        winners = ranks["selector"][ranks["mean_rank"] == ranks["mean_rank"].min()]
        winner = winners.iloc[0] if len(winners) == 1 else f"a tie of {names(winners, 3)}"
        sizes_by_winner.setdefault(winner, []).append(size)
    results_by_size = [
        f"{winner} with {names(sizes)} {'feature' if sizes == [1] else 'features'}"
        for winner, sizes in sizes_by_winner.items()
    ]
    return (
        f"By {results.metric_title} on {count(len(results.networks), 'network')}, the best mean"
        f" rank goes to {', and to '.join(results_by_size)}."
    )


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
        verdict = (
            f"It is {', and '.join(findings)}." if findings else "No difference is significant."
        )
        yield (
            f"With {count(size, 'feature')}, {reference} has a higher mean than"
            f" {(tests['difference'] > 0).sum()} of the {count(n_others, 'other selector')}."
            f" {verdict}"
        )


def _cautions(results: BenchmarkResults) -> Iterator[str]:
    """Yield the limits of this benchmark's results."""
    n_networks, n_others = len(results.networks), len(results.selectors) - 1
    if n_others and n_networks < (needed := networks_needed(n_others)):
        yield (
            f"There are too few networks for any difference to be significant. The tests against"
            f" {count(n_others, 'selector')} need at least {needed} networks, and this run has"
            f" {n_networks}."
        )
    attacks = results.table("attacks")
    if on_random_rows := list(attacks["network"][attacks["split"] == "rows"].unique()):
        yield (
            f"{names(on_random_rows)} could be tested only on random rows. Results on unseen hosts"
            " or later traffic are usually lower."
        )
    untested = attacks[~attacks["tested"]]
    if len(untested):
        left_out = [f"{row.dataset} in {row.network}" for row in untested.itertuples()]
        yield f"Some attacks have too few distinct rows, and were left out: {names(left_out)}."
    scores = results.table("evaluation")
    for selector, empty in scores[scores["n_features"] == 0].groupby("selector"):
        yield (
            f"In some folds of {names(empty['network'].unique())}, {selector} chose no feature."
            " Such a fold counts as guessing, with an AUC of 0.5."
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
        " Folds of unseen groups were repeated a third as often, and those of later traffic once."
    )
    yield (
        f"For each attack, {describe_components(settings.classifiers, published=False)} learned to"
        f" tell that attack from normal traffic. {balancing_sentence(evaluation)} F1 and MCC use a"
        " threshold that was set for 1% false alarms on normal training rows which the model had"
        " not seen, or 0.5 where none were left. The multi-class results come from one model for"
        " each class against the rest, on a sample in which each test row is weighted by the size"
        " of its class."
    )
    yield (
        "We averaged each metric over the folds and attacks of a data set, and took the data set as"
        " the unit of all tests [@demsar2006]. The mean ranks were compared by Friedman's test"
        f" [@friedman1937] and Nemenyi's test. We compared {settings.reference} with each other"
        " selector by the two-sided signed-rank test [@wilcoxon1945], with Holm's correction"
        " [@holm1979] within each metric, size and classifier. Stability [@nogueira2018] is"
        " measured over the folds."
    )
    if settings.decoy_runs:
        yield (
            f"In {count(settings.decoy_runs, 'further selection')} on each data set, shuffled"
            f" copies of up to {MAX_DECOYS} columns were added as decoys."
        )
