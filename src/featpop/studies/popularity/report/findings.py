"""The study's answer, in sentences that are computed from its results."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.data.store.datasets import labelled
from featpop.evaluation.statistics import MARGIN
from featpop.phrases import count, how_to_detect, names, span
from featpop.report.deliverables import Deliverables
from featpop.report.page import Answer
from featpop.report.section import publish
from featpop.selection import ListName
from featpop.selection.chance.thresholds import ALPHA
from featpop.studies.popularity.detector.sentences import alerts_in_words, on_hardest_split
from featpop.studies.popularity.report.cautions import WEAK, cautions, explained_by
from featpop.studies.popularity.report.coverage import levels, scope, tested_on
from featpop.studies.popularity.report.methods import methods
from featpop.studies.popularity.report.results import PopularityResults
from featpop.studies.popularity.report.tables.answer import (
    detection_table,
    detector_tables,
    features_table,
    held_out_table,
)
from featpop.studies.popularity.report.tables.audit import audit_tables
from featpop.studies.popularity.report.tables.claims import claims
from featpop.studies.popularity.report.tables.metrics import metric_tables
from featpop.studies.popularity.report.tables.paper import vote_tables
from featpop.studies.popularity.report.tables.trust import families, trust_tables


def tables_section(results: PopularityResults, deliverables: Deliverables) -> dict[str, Any]:
    details = {
        "Metrics, baselines and given lists": list(metric_tables(results)),
        "How far to trust the lists": list(trust_tables(results)),
        "The audit": list(audit_tables(results)),
        "The calibrated vote": list(vote_tables(results, "calibrated")),
        "The paper's tables": [*vote_tables(results, "paper"), *claims(results)],
    }
    title = "Feature popularity"
    return publish(results, deliverables, title, answer(results), details, methods=methods(results))


def answer(results: PopularityResults) -> Answer:
    tables = [held_out_table(results)] if results.has("held_out") else []
    if results.lead.method == "paper":
        headline, sentences = _unchecked(results)
    elif results.features(results.lead):
        headline, sentences = _found(results)
        tables += [detection_table(results, results.lead), features_table(results)]
    elif len(results.beat_chance(ds_a=1)):
        headline, sentences = _not_shared(results)
        tables += [families(results), detection_table(results, ListName("all"))]
    else:
        headline, sentences = _nothing(results)
        tables += [detection_table(results, ListName("all"))]
    if results.config["data"]["normal"] and results.features(results.lead):
        sentences += _detector(results)
        tables += detector_tables(results)
    return Answer(headline, sentences, list(cautions(results)), tables)


def _found(results: PopularityResults) -> tuple[str, list[str]]:
    """One claim, its scope, and then the evidence."""
    features, means = results.features(results.lead), results.means(results.lead)
    these = count(len(features), "feature")
    if results.has("held_out") and len(tested := _tested(results)):
        # No alarm at all, although a threshold that cut through a tie would catch some attacks.
        tied = (tested["recall"] + tested["false_alarms"] == 0) & (tested["recall_1pct"] > 0.015)
        silent, tested = tested[tied], tested[~tied]
        alarms = tested["false_alarms"].dropna()
        headline = (
            f"On the test files, {these} caught {span(tested['recall'], '.0%')} of"
            f" {_each(results, len(tested))}"
            + (f", with {span(alarms, '.1%')} false alarms." if len(alarms) else ".")
        )
        if tied.all():
            headline = f"On the test files, {these} reach AUC {span(silent['auc'], '.2f')}."
        if tied.any():
            headline += (
                f" For {names(silent['dataset'])}, too many normal"
                " rows tie with the attacks for any alarm; raise popularity.false_alarms."
            )
    elif means["auc"].isna().all():
        headline = f"{these.capitalize()} beat chance."
    else:
        headline = (
            f"{these.capitalize()} caught {span(means['recall_1pct'], '.0%')} of "
            f"{_each(results, len(means))} at 1% false alarms, {tested_on(results)}."
        )
    for peers, what in (("same_port", "port"), ("same_file", "source file")):
        if explained := explained_by(results, peers):
            which = "" if len(explained) == len(means) else f"for {names(explained, 3)} "
            headline += f" But {which}they mostly recognise the {what}."
            break
    listed = f"{'They are' if len(features) > 1 else 'It is'} {names(features, 12)}."
    evidence = (
        *_test_files(results),
        *_performance(results),
        *_others(results),
        *_traits(results),
        *_chance(results),
    )
    return headline, [listed, *scope(results), *evidence, *_sharing(results)]


def _not_shared(results: PopularityResults) -> tuple[str, list[str]]:
    needed = results.settings.ds_a[0]
    if results.beat_chance(needed)["feature"].value_counts().max() >= needed:
        cure = "Lower fst_a, or add the method `shortlist`."
        return "Features beat chance, but the rankers agree on none.", [cure]
    found = results.beat_chance(ds_a=1)
    sentences = [
        f"Some features beat chance for {names(found['dataset'].unique())}, but none was chosen for"
        f" {count(needed, 'dataset')} at once. Each family has its own list, which was not"
        " cross-validated:"
    ]
    for _, members, features in families(results).rows:
        sentences.append(f"{members}: {features}")
    return "Nothing is shared: these attacks need different features.", [
        *sentences,
        *scope(results),
    ]


def _nothing(results: PopularityResults) -> tuple[str, list[str]]:
    auc, screen = results.means(ListName("all"))["auc"], results.table("screen")
    cause = (
        f"None of the {len(results.store.features):,} features, alone or in a pair,"
        f" tells the labels apart better than chance {levels(results)},"
        " so there is no list to use."
    )
    if among_rows := screen["feature"][screen["p_rows"] <= ALPHA].nunique():
        cause += (
            f" Among rows alone {among_rows} would pass, but rows of one"
            f" {results.group_words[0]} or episode are alike whatever their label."
        )
    reached = (
        f"With all features, {results.settings.lead_classifier} reaches AUC {span(auc, '.2f')};"
        " guessing reaches 0.5."
    ) + " The rows, hosts or episodes may be too few to show why." * bool(auc.max() >= WEAK)
    return "Nothing beat chance.", [cause, *scope(results), reached, *_paper_by_chance(results)]


def _unchecked(results: PopularityResults) -> tuple[str, list[str]]:
    rates = results.rates(results.lead)
    listed = (
        f"{f} ({rates.rate[f]:.0%} / {rates.chance_rate[f]:.0%})"
        for f in results.features(results.lead)
    )
    return "The paper's tables are regenerated. Its lists are not findings.", [
        (
            f"Its {results.title(results.lead, method=False)} list, with how often each feature is"
            f" on it again / with shuffled labels: {names(listed, 14) or 'empty'}."
        ),
        "For a list that beats chance, add the methods `calibrated` and `shortlist`.",
    ]


def _detector(results: PopularityResults) -> Iterator[str]:
    if not results.has_detector:
        yield "No detector was saved, since its training rows are all alike in these features."
        return
    folds = results.table("detector")
    means, rule = (on_hardest_split(own, by=folds) for own in (folds, results.table("rule")))
    yield (
        f"The saved detector is one model for all attacks. On held-out rows it catches"
        f" {span(means['recall'], '.0%')} at {span(means['false_alarms'], '.1%')} false alarms, and"
        f" its rule {span(rule['recall'], '.0%')} at {span(rule['false_alarms'], '.1%')}."
    )
    yield from filter(None, [alerts_in_words(results.table("false_alerts"))])
    if results.has("drift"):
        drift = results.table("drift")
        yield (
            f"The test files lie far from the training rows in {names(drift['feature'])}: up to"
            f" {drift['share'].max():.0%} of their rows differ."
        )
    yield how_to_detect(results.config["name"], "popularity")


def _each(results: PopularityResults, datasets: int) -> str:
    one, many = ("attack", "attacks") if results.config["data"]["normal"] else ("class", "classes")
    return f"each of {datasets} {many}" if datasets > 1 else f"the {one}'s rows"


def _tested(results: PopularityResults) -> pd.DataFrame:
    return results.table("held_out", method=results.lead.method).query("attack_rows > 0")


def _test_files(results: PopularityResults) -> Iterator[str]:
    if results.has("held_out"):
        again = results.table("held_out_repeats", method=results.lead.method).query(
            "attack_rows > 0"
        )
        ranges = [
            f"{span(rows, '.0%')} of {name}" for name, rows in again.groupby("dataset")["recall"]
        ]
        if ranges:
            yield f"Trained with other seeds too, the detector catches {names(ranges, 4)}."
        if untested := [d for d in results.datasets if d not in set(_tested(results)["dataset"])]:
            yield (
                f"The test files have no rows of {names(untested)}: for those there is only"
                " cross-validation."
            )
        known = list(chain(results.config["data"]["normal"], *results.config["datasets"].values()))
        strata = results.store.strata
        other = strata[strata["test"] & ~strata["also_normal"] & ~labelled(results.store, known)]
        if len(other) and results.config["data"]["normal"]:
            yield (
                f"{other['rows'].sum():,} test rows are in no dataset, and were not scored:"
                f" {names(other['label'].unique())}."
            )


def _performance(results: PopularityResults) -> Iterator[str]:
    means, everything = results.means(results.lead), results.means(ListName("all"))
    if means["auc"].isna().all():
        return
    recalls = {
        kind: results.means(results.lead, split=kind)["recall_1pct"].dropna()
        for kind in SPLIT_KINDS
    }
    each = [
        f"{span(r, '.0%')} on {results.split_words(kind)}" for kind, r in recalls.items() if len(r)
    ]
    if len(each) > 1 or results.has("held_out"):
        yield (
            f"In cross-validation, lists chosen this way catch {names(each)}, with"
            f" {results.settings.lead_classifier} at 1% false alarms."
        )
    settings = results.settings
    values = {"classifier": settings.lead_classifier, **results.lead._asdict()}
    tests = results.of_lead_splits("comparison", settings.lead_protocol, **values)
    unsure = tests["dataset"][~tests["as_good"]]
    yield (
        f"AUC is {span(means['auc'], '.3f')}, against {span(everything['auc'], '.3f')} with all"
        f" {len(results.store.features):,} features. The list "
        + (
            f"may be over {MARGIN} worse for {results.which(unsure)}."
            if len(unsure)
            else "is as good."
        )
    )


def _others(results: PopularityResults) -> Iterator[str]:
    for name in results.settings.lists:
        auc = results.means(ListName(name))["auc"]
        yield f"The list {name} reaches AUC {span(auc, '.3f')} on the same splits."
    if results.settings.baselines:
        best, tried = results.best_baseline, len(results.settings.baselines)
        ours, theirs = (results.means(n)["auc"].mean() for n in (results.lead, ListName(best)))
        yield f"Mean AUC is {ours:.3f}, against {theirs:.3f} for {best}" + (
            f", the best of {tried} baselines." if tried > 1 else "."
        )


def _traits(results: PopularityResults) -> Iterator[str]:
    if traits := [
        name for name in results.features(results.lead) if name in results.store.traits()
    ]:
        text = (
            f"{names(traits)} {'describe' if len(traits) > 1 else 'describes'} a machine,"
            " not what it does."
        )
        if results.has("traits"):
            rows = results.table("traits")
            rows = rows[rows["split"] == rows["dataset"].map(results.lead_splits)]
            recall = rows.pivot_table("recall_1pct", "dataset", "traits")
            text += (
                f" In a separate check, LightGBM catches {span(recall[False], '.0%')} without"
                f" such traits, and {span(recall[True], '.0%')} with them."
            )
        yield text


def _chance(results: PopularityResults) -> Iterator[str]:
    draws, features = results.settings.draws, results.features(results.lead)
    empty, often = round(results.by_chance(results.lead)["empty"] * draws), math.ceil(0.8 * draws)
    firm = (results.rates(results.lead)["rate"][features] * draws > often - 0.5).sum()
    yield (
        f"Each feature beats chance {levels(results)}. With shuffled labels the same search"
        f" found nothing in {empty} of {draws} tries."
        f" {firm} of the {len(features)} were chosen again in"
        f" {'all' if often == draws else f'at least {often} of'} {draws} new undersamples."
    )


def _paper_by_chance(results: PopularityResults) -> Iterator[str]:
    if "paper" in results.settings.methods:
        name = results.loosest("paper")
        yield (
            f"The paper's method lists {count(len(results.features(name)), 'feature')} here, and"
            f" {results.by_chance(name)['mean_length']:.0f} on average with shuffled labels: its"
            " tables below are no finding."
        )


def _sharing(results: PopularityResults) -> Iterator[str]:
    groups = results.table("families").groupby("family")["dataset"]
    settings = results.settings
    strictest = ListName(settings.lead_vote, settings.fst_a[0], settings.ds_a[-1])
    if len(groups) > 1 and not results.features(strictest):
        yield (
            f"No feature wins the vote in {strictest.ds_a} datasets at once. The datasets fall into"
            f" {len(groups)} families, whose own lists are under Attack families."
        )
