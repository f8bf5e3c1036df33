"""Describe what the audit found: shortcuts that a model may take, copies, and odd rows.

The scorecard gives one sentence on each. These sentences give the rest, under the questions.
"""

from collections.abc import Iterator

from featpop.data import SPLIT_KINDS
from featpop.phrases import count, names, span
from featpop.report.copies import copy_cautions
from featpop.studies.popularity.report.checks.criteria import MAX_CONFLICTING_SHARE
from featpop.studies.popularity.report.checks.detector import detector_means_by_test
from featpop.studies.popularity.report.checks.shortcuts import (
    SHORTCUTS,
    chosen_by_placebo,
    explained_by,
    missing_peers_sentences,
)
from featpop.studies.popularity.report.results import PopularityResults

MANY_REPEATS = 0.1
"""The report mentions an attack's repeated rows once they make up this share of it."""


def shortcut_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the evidence that a port, a file, one feature or a machine stands in for the attack."""
    if not results.has_findings:
        return
    means = results.mean_metrics(results.tested_list)
    for peers, shortcut in SHORTCUTS.items():
        if len(auc := means[f"auc_{peers}"].dropna()):
            sentence = (
                f"Against only the normal rows of an attack's own {shortcut}, AUC is"
                f" {span(auc, '.2f')} for {results.dataset_words(auc.index)}."
            )
            if explained := explained_by(results, peers):
                attacks = results.dataset_words(explained)
                sentence += f" The {shortcut} explains most of the detection of {attacks}."
            yield sentence
    yield from missing_peers_sentences(results)
    if results.has("placebo") and (listed := results.features(results.lead_list)):
        yield (
            "In a placebo test, harmless rows on the attacks' ports are labelled as attacks. They"
            f" reach AUC {span(results.table('placebo')['auc'], '.2f')}, and lead to"
            f" {len(chosen_by_placebo(results))} of the {count(len(listed), 'chosen feature')} too."
            " Whatever the placebo achieves comes from the service, since it holds no attack."
        )
    if results.has("giveaways"):
        giveaways = results.table("giveaways").sort_values(
            "accuracy", ascending=False, kind="stable"
        )
        yield (
            f"One feature alone nearly gives the label of"
            f" {results.dataset_words(giveaways['dataset'])}:"
            f" {names(giveaways['feature'].unique(), 4)}."
        )
    yield from _trait_sentences(results)


def copy_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on results of the list, or of the detector, that rest on copies.

    The detector gets a sentence only for a kind of test rows on which the list has none.
    """
    has_list = bool(results.features(results.lead_list))
    described = set()
    for kind in SPLIT_KINDS:
        tested_on = results.split_words(kind)
        means = results.mean_metrics(results.tested_list, split=kind)
        for sentence in copy_cautions(
            "the chosen features" if has_list else "all features", {tested_on: means}
        ):
            described.add(tested_on)
            yield sentence
    if has_list:
        for tested_on, means in detector_means_by_test(results).items():
            if tested_on not in described:
                yield from copy_cautions("the detector", {tested_on: means})


def row_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on rows that are conflicting, repeated, only attempted or capped."""
    counts = results.table("duplicates").set_index("dataset").loc[results.datasets]
    for affected_rows, min_share, problem in (
        (counts["other_label"], MAX_CONFLICTING_SHARE, "equal a row with another label"),
        (counts["rows"] - counts["distinct"], MANY_REPEATS, "repeat another row of their attack"),
    ):
        many = affected_rows[affected_rows >= min_share * counts["rows"]]
        phrases = [f"{n:,} of {counts.rows[name]:,} in {name}" for name, n in many.items()]
        if phrases:
            yield f"Many rows {problem}: {names(phrases, 3)}."
        else:
            yield f"Under {min_share:.0%} of each attack's rows {problem}."
    strata = results.store.strata
    if attempted := strata["rows"][strata["also_normal"] & results.normal_strata].sum():
        yield (
            f"{attempted:,} rows whose label ends in Attempted count as normal, as the corrected"
            " releases advise."
        )
    max_rows = results.config["evaluation"]["max_rows"]
    sizes = results.table("data/datasets").set_index("dataset").min(axis=1)
    if capped := list(sizes.index[sizes > max_rows]):
        balancing = results.config["evaluation"].get("balancing", "undersample")
        stages = "Ranking and training" if balancing == "undersample" else "Ranking"
        yield (
            f"{stages} drew {max_rows:,} rows of each class for"
            f" {results.dataset_words(capped)}; testing used all."
        )


def _trait_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield a remark on the machine traits in the leading list, if it has any."""
    listed = results.features(results.lead_list)
    traits = [name for name in listed if name in results.store.traits()]
    if not traits:
        return
    verb = "describe" if len(traits) > 1 else "describes"
    text = f"{names(traits)} {verb} a machine, not what it does."
    if results.has("traits"):
        rows = results.table("traits")
        rows = rows[rows["split"] == rows["dataset"].map(results.hardest_splits)]
        recall = rows.pivot_table("recall_1pct", "dataset", "traits")
        text += (
            f" In a separate test with LightGBM, recall is {span(recall[False], '.0%')} without"
            f" such traits, and {span(recall[True], '.0%')} with them."
        )
    yield text
