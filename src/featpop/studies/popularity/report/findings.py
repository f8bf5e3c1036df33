"""Write the study's answer, in sentences that are computed from its results."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.data.store.datasets import labelled
from featpop.evaluation.statistics import MARGIN
from featpop.phrases import count, how_to_detect, names, span
from featpop.report.content import Answer
from featpop.report.copies import resting_on_copies
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.selection import ListName
from featpop.selection.chance.thresholds import ALPHA
from featpop.studies.popularity.detector.sentences import (
    describe_false_alerts,
    means_on_hardest_split,
)
from featpop.studies.popularity.report.cautions import (
    WEAK_AUC,
    cautions,
    detector_means,
    explained_by,
)
from featpop.studies.popularity.report.coverage import (
    coverage_sentences,
    screen_levels_phrase,
    tested_on_phrase,
)
from featpop.studies.popularity.report.methods import methods_paragraph
from featpop.studies.popularity.report.misses import missed_attack_sentences
from featpop.studies.popularity.report.results import PopularityResults
from featpop.studies.popularity.report.tables.answer import (
    detection_table,
    detector_tables,
    features_table,
    held_out_table,
)
from featpop.studies.popularity.report.tables.audit import audit_tables
from featpop.studies.popularity.report.tables.metrics import metric_tables
from featpop.studies.popularity.report.tables.paper import calibrated_tables, paper_tables
from featpop.studies.popularity.report.tables.trust import families_table, trust_tables


def tables_section(results: PopularityResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the report's `section` with the answer and all tables, and the tables' `files`."""
    details = [
        *metric_tables(results),
        *trust_tables(results),
        *audit_tables(results),
        *calibrated_tables(results),
        *paper_tables(results),
    ]
    title = "Feature popularity"
    methods = methods_paragraph(results)
    return publish(results, deliverables, title, answer(results), details, methods=methods)


def answer(results: PopularityResults) -> Answer:
    """Return the headline, sentences, cautions and tables with which the study's section opens."""
    tables = [held_out_table(results)] if results.has("held_out") else []
    if results.lead_list.method == "paper":
        headline, sentences = _answer_for_paper_method(results)
    elif results.features(results.lead_list):
        headline, sentences = _answer_with_list(results)
        tables += [detection_table(results, results.lead_list), features_table(results)]
    elif len(results.passed_screen(ds_a=1)):
        headline, sentences = _answer_without_shared_features(results)
        tables += [families_table(results), detection_table(results, ListName("all"))]
    else:
        headline, sentences = _answer_without_features(results)
        tables += [detection_table(results, ListName("all"))]
    if results.config["data"]["normal"] and results.features(results.lead_list):
        sentences = [*missed_attack_sentences(results), *sentences, *_detector_sentences(results)]
        tables += detector_tables(results)
    return Answer(headline, sentences, list(cautions(results)), tables)


def _answer_with_list(results: PopularityResults) -> tuple[str, list[str]]:
    """Return the headline and sentences for a leading list that has features.

    The headline makes one claim. The sentences give what it covers, and then the evidence.
    """
    features, means = results.features(results.lead_list), results.mean_metrics(results.lead_list)
    n_features_text = count(len(features), "feature")
    headline_means = means
    if results.has("held_out") and len(tested := _test_file_scores(results)):
        headline_means = detector_means(tested)
        # No alarm at all, although a threshold that cut through a tie would catch some attacks.
        is_tied = (tested["recall"] + tested["false_alarms"] == 0) & (tested["recall_1pct"] > 0.015)
        without_alarms, tested = tested[is_tied], tested[~is_tied]
        false_alarms = tested["false_alarms"].dropna()
        headline = (
            f"On the test files, {n_features_text} caught {span(tested['recall'], '.0%')} of"
            f" {_attacks_phrase(results, len(tested))}"
            + (f", with {span(false_alarms, '.1%')} false alarms." if len(false_alarms) else ".")
        )
        if is_tied.all():
            auc_range = span(without_alarms["auc"], ".2f")
            headline = f"On the test files, {n_features_text} reach AUC {auc_range}."
        if is_tied.any():
            headline += (
                f" For {names(without_alarms['dataset'])}, too many normal"
                " rows tie with the attacks for any alarm; raise popularity.false_alarms."
            )
    elif means["auc"].isna().all():
        headline = f"{n_features_text.capitalize()} beat chance."
    else:
        headline = (
            f"{n_features_text.capitalize()} caught {span(means['recall_1pct'], '.0%')} of "
            f"{_attacks_phrase(results, len(means))} at 1% false alarms,"
            f" {tested_on_phrase(results)}."
        )
    for peers, shortcut in (("same_port", "port"), ("same_file", "source file")):
        if explained := explained_by(results, peers):
            for_datasets = "" if len(explained) == len(means) else f"for {names(explained, 3)} "
            headline += f" But {for_datasets}they mostly recognise the {shortcut}."
            break
    if len(copied := resting_on_copies(headline_means)):
        headline += f" The result for {names(copied.index, 3)} rests on copies of training rows."
    listed = f"The {'features are' if len(features) > 1 else 'feature is'} {names(features, 12)}."
    evidence = (
        *_test_file_sentences(results),
        *_performance_sentences(results),
        *_other_list_sentences(results),
        *_trait_sentences(results),
        *_chance_sentences(results),
    )
    return headline, [listed, *coverage_sentences(results), *evidence, *_family_sentences(results)]


def _answer_without_shared_features(results: PopularityResults) -> tuple[str, list[str]]:
    """Return the headline and sentences if features beat chance, but the leading list is empty."""
    needed = results.settings.ds_a[0]
    if results.passed_screen(needed)["feature"].value_counts().max() >= needed:
        fix = "Lower fst_a, or add the method `shortlist`."
        return "Features beat chance, but the rankers agree on none.", [fix]
    passed = results.passed_screen(ds_a=1)
    sentences = [
        f"Some features beat chance for {names(passed['dataset'].unique())}, but none was chosen"
        f" for {count(needed, 'dataset')} at once. Each family has its own list, which was not"
        " cross-validated:"
    ]
    for _, members, features in families_table(results).rows:
        sentences.append(f"{members}: {features}")
    return "Nothing is shared: these attacks need different features.", [
        *sentences,
        *coverage_sentences(results),
    ]


def _answer_without_features(results: PopularityResults) -> tuple[str, list[str]]:
    """Return the headline and sentences if no feature passes the screen."""
    auc, screen = results.mean_metrics(ListName("all"))["auc"], results.table("screen")
    cause = (
        f"None of the {len(results.store.features):,} features, alone or in a pair,"
        f" tells the labels apart better than chance {screen_levels_phrase(results)},"
        " so there is no list to use."
    )
    if n_passing_among_rows := screen["feature"][screen["p_rows"] <= ALPHA].nunique():
        cause += (
            f" Among rows alone {n_passing_among_rows} would pass, but rows of one"
            f" {results.group_words[0]} or episode are alike whatever their label."
        )
    with_all_features = (
        f"With all features, {results.settings.lead_classifier} reaches AUC {span(auc, '.2f')};"
        " guessing reaches 0.5."
    )
    if auc.max() >= WEAK_AUC:
        with_all_features += " The rows, hosts or episodes may be too few to show why."
    return "Nothing beat chance.", [
        cause,
        *coverage_sentences(results),
        with_all_features,
        *_paper_method_sentences(results),
    ]


def _answer_for_paper_method(results: PopularityResults) -> tuple[str, list[str]]:
    """Return the headline and sentences for a run that has only the method `paper`."""
    list_title = results.list_title(results.lead_list, with_method=False)
    rates = results.listing_rates(results.lead_list)
    listed = (
        f"{feature} ({rates.rate[feature]:.0%} / {rates.chance_rate[feature]:.0%})"
        for feature in results.features(results.lead_list)
    )
    return "The paper's tables are regenerated. Its lists are not findings.", [
        (
            f"Its {list_title} list, with how often each feature is"
            f" on it again / with shuffled labels: {names(listed, 14) or 'empty'}."
        ),
        "For a list that beats chance, add the methods `calibrated` and `shortlist`.",
    ]


def _detector_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on the saved detector: its scores, false alerts, drift and use."""
    if not results.has_detector:
        yield "No detector was saved, since its training rows are all alike in these features."
        return
    scores = results.table("detector")
    means = means_on_hardest_split(scores, scores)
    rule_means = means_on_hardest_split(results.table("rule"), scores)
    yield (
        f"The saved detector is one model for all attacks. On held-out rows it catches"
        f" {span(means['recall'], '.0%')} at {span(means['false_alarms'], '.1%')} false alarms, and"
        f" its rule {span(rule_means['recall'], '.0%')} at"
        f" {span(rule_means['false_alarms'], '.1%')}."
    )
    yield from filter(None, [describe_false_alerts(results.table("false_alerts"))])
    if results.has("drift"):
        drift = results.table("drift")
        yield (
            f"The test files lie far from the training rows in {names(drift['feature'])}: up to"
            f" {drift['share'].max():.0%} of their rows differ."
        )
    yield how_to_detect(results.config["name"], "popularity")


def _attacks_phrase(results: PopularityResults, n_datasets: int) -> str:
    """Return the object of "caught 90% of", such as `each of 3 attacks`."""
    singular, plural = (
        ("attack", "attacks") if results.config["data"]["normal"] else ("class", "classes")
    )
    return f"each of {n_datasets} {plural}" if n_datasets > 1 else f"the {singular}'s rows"


def _test_file_scores(results: PopularityResults) -> pd.DataFrame:
    """Return the saved detector's scores on the test files, for the attacks that occur in them."""
    return results.table("held_out", method=results.lead_list.method).query("attack_rows > 0")


def _test_file_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on the test files: other seeds, absent attacks and unscored rows."""
    if results.has("held_out"):
        repeats = results.table("held_out_repeats", method=results.lead_list.method).query(
            "attack_rows > 0"
        )
        ranges = [
            f"{span(recall, '.0%')} of {name}"
            for name, recall in repeats.groupby("dataset")["recall"]
        ]
        if ranges:
            yield f"Trained with other seeds too, the detector catches {names(ranges, 4)}."
        if untested := [
            dataset
            for dataset in results.datasets
            if dataset not in set(_test_file_scores(results)["dataset"])
        ]:
            yield (
                f"The test files have no rows of {names(untested)}: for those there is only"
                " cross-validation."
            )
        known_labels = list(
            chain(results.config["data"]["normal"], *results.config["datasets"].values())
        )
        strata = results.store.strata
        unscored = strata[
            strata["test"] & ~strata["also_normal"] & ~labelled(results.store, known_labels)
        ]
        if len(unscored) and results.config["data"]["normal"]:
            yield (
                f"{unscored['rows'].sum():,} test rows are in no dataset, and were not scored:"
                f" {names(unscored['label'].unique())}."
            )


def _performance_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on the leading list's cross-validation, and compare all features."""
    means, all_features_means = (
        results.mean_metrics(results.lead_list),
        results.mean_metrics(ListName("all")),
    )
    if means["auc"].isna().all():
        return
    recalls = {
        kind: results.mean_metrics(results.lead_list, split=kind)["recall_1pct"].dropna()
        for kind in SPLIT_KINDS
    }
    recall_phrases = [
        f"{span(recall, '.0%')} on {results.split_words(kind)}"
        for kind, recall in recalls.items()
        if len(recall)
    ]
    if len(recall_phrases) > 1 or results.has("held_out"):
        yield (
            f"In cross-validation, lists chosen this way catch {names(recall_phrases)}, with"
            f" {results.settings.lead_classifier} at 1% false alarms."
        )
    settings = results.settings
    values = {"classifier": settings.lead_classifier, **results.lead_list._asdict()}
    tests = results.on_hardest_splits("comparison", settings.lead_protocol, **values)
    inconclusive = tests["dataset"][~tests["as_good"]]
    yield (
        f"AUC is {span(means['auc'], '.3f')}, against {span(all_features_means['auc'], '.3f')}"
        f" with all {len(results.store.features):,} features. The list "
        + (
            f"may be over {MARGIN} worse for {results.dataset_words(inconclusive)}."
            if len(inconclusive)
            else "is as good."
        )
    )


def _other_list_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield a sentence on the AUC of each given list, and one on the best baseline."""
    for name in results.settings.lists:
        auc = results.mean_metrics(ListName(name))["auc"]
        yield f"The list {name} reaches AUC {span(auc, '.3f')} on the same splits."
    if results.settings.baselines:
        best, n_baselines = results.best_baseline, len(results.settings.baselines)
        lead_auc, best_auc = (
            results.mean_metrics(name)["auc"].mean() for name in (results.lead_list, ListName(best))
        )
        yield f"Mean AUC is {lead_auc:.3f}, against {best_auc:.3f} for {best}" + (
            f", the best of {n_baselines} baselines." if n_baselines > 1 else "."
        )


def _trait_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield a remark on the machine traits in the leading list, if it has any."""
    if traits := [
        name for name in results.features(results.lead_list) if name in results.store.traits()
    ]:
        text = (
            f"{names(traits)} {'describe' if len(traits) > 1 else 'describes'} a machine,"
            " not what it does."
        )
        if results.has("traits"):
            rows = results.table("traits")
            rows = rows[rows["split"] == rows["dataset"].map(results.hardest_splits)]
            recall = rows.pivot_table("recall_1pct", "dataset", "traits")
            text += (
                f" In a separate check, LightGBM catches {span(recall[False], '.0%')} without"
                f" such traits, and {span(recall[True], '.0%')} with them."
            )
        yield text


def _chance_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the evidence that the leading list is no accident: shuffled labels and new draws."""
    draws, features = results.settings.draws, results.features(results.lead_list)
    n_empty, min_draws = (
        round(results.with_shuffled_labels(results.lead_list)["empty"] * draws),
        math.ceil(0.8 * draws),
    )
    n_stable = (
        results.listing_rates(results.lead_list)["rate"][features] * draws > min_draws - 0.5
    ).sum()
    yield (
        f"Each feature beats chance {screen_levels_phrase(results)}. With shuffled labels the same"
        f" search found nothing in {n_empty} of {draws} tries."
        f" {n_stable} of the {len(features)} were chosen again in"
        f" {'all' if min_draws == draws else f'at least {min_draws} of'} {draws} new undersamples."
    )


def _paper_method_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield a sentence on what the paper's method lists with shuffled labels, if it ran."""
    if "paper" in results.settings.methods:
        name = results.loosest_list("paper")
        yield (
            f"The paper's method lists {count(len(results.features(name)), 'feature')} here, and"
            f" {results.with_shuffled_labels(name)['mean_length']:.0f} on average with shuffled"
            " labels: its tables below are no finding."
        )


def _family_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield a pointer to the families, if there are several and no feature reaches every `ds_a`."""
    families = results.table("families").groupby("family")["dataset"]
    settings = results.settings
    strictest = ListName(settings.lead_vote, settings.fst_a[0], settings.ds_a[-1])
    if len(families) > 1 and not results.features(strictest):
        yield (
            f"No feature wins the vote in {strictest.ds_a} datasets at once. The datasets fall into"
            f" {len(families)} families, whose own lists are under Attack families."
        )
