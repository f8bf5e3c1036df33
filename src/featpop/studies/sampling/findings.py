"""The undersampling study's section of the report, and the sentences of its answer."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.evaluation.statistics import MARGIN
from featpop.phrases import names
from featpop.report.content import Answer
from featpop.report.copies import copy_cautions
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.studies.sampling.figures import figures
from featpop.studies.sampling.ratios import NO_UNDERSAMPLING
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.settings import METRICS
from featpop.studies.sampling.tables import advice_table, detail_tables

SIGNIFICANCE_LEVEL = 0.05


def section(results: DatasetResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    datasets = [_narrow_to_dataset(results, name) for name in results.config["datasets"]]
    tested = [dataset for dataset in datasets if dataset.ratios]
    tables = [table for dataset in tested for table in detail_tables(dataset)]
    study_answer = answer(datasets, results.config["sampling"]["protocol"])
    return publish(results, deliverables, "Undersampling", study_answer, tables, figures(tested))


def answer(datasets: Sequence[DatasetResults], protocol: str) -> Answer:
    """Return the advice for each dataset that can reach a ratio, with the evidence and cautions."""
    tested = [results for results in datasets if results.ratios]
    cautions = list(_unreachable_ratio_cautions(datasets))
    if not tested:
        return Answer("No ratio can be reached.", ["Add `none` or a lower ratio."], cautions, [])
    cautions += _score_cautions(tested, protocol)
    cautions += [caution for results in tested for caution in _copy_cautions(results)]

    if len(tested) == 1:
        results = tested[0]
        headline = f"Undersampling: use {_pair_phrase(results.advice)}."
        sentences = [
            *_main_sentences(results),
            _verdict_rates_sentence(results),
            *_anova_sentences(results),
        ]
    else:
        advice = [f"{_pair_phrase(results.advice)} for {results.dataset}" for results in tested]
        headline = f"Undersampling: use {names(advice, most=3)}."
        sentences = [
            f"{results.dataset}: {' '.join(_main_sentences(results))}" for results in tested
        ]
    return Answer(headline, sentences, cautions, [advice_table(tested)])


def _narrow_to_dataset(results: DatasetResults, dataset: str) -> DatasetResults:
    """Return one dataset's results on the kind of split that its statistical tests rest on."""
    dataset_results = results.only(dataset=dataset)
    if not dataset_results.ratios:
        return dataset_results
    split = dataset_results.table("comparison")["split"].iloc[0]
    return dataset_results.only(split=split)


def _copy_cautions(results: DatasetResults) -> list[str]:
    """Return a caution if the recommended pair's result rests on copies of training rows."""
    advice = results.advice
    scores = results.table("evaluation", classifier=advice["classifier"], ratio=advice["ratio"])
    means_by_test = {
        SPLIT_KINDS[str(kind)]: rows.groupby("dataset").mean(numeric_only=True)
        for kind, rows in scores.groupby("split")
    }
    return copy_cautions(_pair_phrase(advice), means_by_test)


def _ratio_phrase(ratio: str) -> str:
    return "without undersampling" if ratio == NO_UNDERSAMPLING else f"at {ratio}"


def _pair_phrase(pair: pd.Series) -> str:
    """Return a phrase such as "lightgbm at 3:1" for a row of results."""
    return f"{pair['classifier']} {_ratio_phrase(pair['ratio'])}"


def _main_sentences(results: DatasetResults) -> Iterator[str]:
    """Yield the sentences that a dataset gets even when the study has several datasets."""
    yield _best_pair_sentence(results)
    yield from _other_classifier_sentences(results)
    if len(results.ratios) > 1:
        yield _ratio_effect_sentence(results)


def _best_pair_sentence(results: DatasetResults) -> str:
    """Name the best pair, and say how far its ratio can be lowered without a loss."""
    best = results.tests_against_best.iloc[0]
    advice = results.advice
    text = f"The highest AUPRC, {best['mean']:.3f}, is that of {_pair_phrase(best)}."
    if advice["ratio"] != best["ratio"]:
        text += (
            f" At {advice['ratio']} it is {advice['mean']:.3f}, and a loss of {MARGIN} is ruled"
            " out."
        )
    lower_ratios = results.ratios[results.ratios.index(advice["ratio"]) + 1 :]
    if lower_ratios:
        text += f" For {names(lower_ratios, most=8)}, a loss of {MARGIN} is not ruled out."
    return text


def _other_classifier_sentences(results: DatasetResults) -> Iterator[str]:
    """Say whether the other classifiers, if there are any, are shown to be worse than the best."""
    tests = results.tests_against_best
    best_classifier = tests["classifier"].iloc[0]
    rival_tests = tests[tests["classifier"] != best_classifier]
    is_worse = rival_tests["p_holm"] < SIGNIFICANCE_LEVEL
    close_rivals = rival_tests[~is_worse]["classifier"].unique()
    if len(close_rivals):
        yield f"The corrected t-test cannot tell it from {names(close_rivals)} at some ratio."
    elif len(rival_tests):
        yield "By the corrected t-test, every other classifier is worse at every ratio."


def _ratio_effect_sentence(results: DatasetResults) -> str:
    """Say which classifiers score significantly differently at a ratio below the mildest."""
    effects = []
    for metric, title in METRICS.items():
        tests = results.table("comparison", metric=metric, against="mildest")
        significant = tests[tests["p_holm"] < SIGNIFICANCE_LEVEL]
        tests_by_verb = {
            "lowers": significant[significant["difference"] < 0],
            "raises": significant[significant["difference"] > 0],
        }
        for verb, changes in tests_by_verb.items():
            if len(changes):
                classifiers = names(changes["classifier"].unique(), most=7)
                effects.append(f"{verb} {title} for {classifiers}")
    opening = f"Against training {_ratio_phrase(results.ratios[0])}"
    if effects:
        return f"The ratio matters. {opening}, at least one lower ratio {'; '.join(effects)}."
    return f"{opening}, no ratio is shown to change any classifier's AUC or AUPRC."


def _verdict_rates_sentence(results: DatasetResults) -> str:
    """Give the advised classifier's rates at the advised ratio and at the lowest ratio."""
    advice = results.advice
    ratios = [advice["ratio"]]
    if results.ratios[-1] != advice["ratio"]:
        ratios.append(results.ratios[-1])

    sentences = [f"The data has {results.true_ratio} normal to attack rows."]
    for ratio in ratios:
        rates = results.pooled_rates(advice["classifier"], ratio)
        if rates["tp"]:
            precision = f"{rates['precision']:.1%} of its alarms are right"
        else:
            precision = "none is right"
        sentences.append(
            f"Trained {_ratio_phrase(ratio)}, it catches {rates['recall']:.0%} of the attack rows"
            f" and flags {rates['fpr']:.3%} of the normal ones; {precision}."
        )
    return " ".join(sentences)


def _anova_sentences(results: DatasetResults) -> Iterator[str]:
    """Name the effects that the paper's ANOVA finds significant, if it could test any."""
    terms = results.table("anova")
    if terms.empty or terms["p"].isna().all():
        return
    phrases = []
    for metric, title in METRICS.items():
        significant = terms[(terms["metric"] == metric) & (terms["p"] < SIGNIFICANCE_LEVEL)]
        effects = significant["term"].replace("ratio:classifier", "their interaction")
        phrases.append(f"{names(effects) or 'nothing'} for {title}")
    yield (
        f"The paper's ANOVA finds significant: {'; '.join(phrases)}. Folds overlap, so it"
        " overstates certainty."
    )


def _unreachable_ratio_cautions(datasets: Sequence[DatasetResults]) -> Iterator[str]:
    for results in datasets:
        unreachable = results.table("ratios", reachable=False)
        if len(unreachable):
            yield (
                f"{results.dataset} cannot reach {names(unreachable['ratio'], most=8)}, which did"
                f" not run: a training part has only {unreachable['highest'].iloc[0]:,.2f} rows of"
                " the larger class for each of the smaller."
            )


def _score_cautions(tested: Sequence[DatasetResults], protocol: str) -> Iterator[str]:
    """Yield the limits that a reader must know before relying on the scores."""
    yield "The best pair was picked on the folds that score it, so its score is a little high."
    yield (
        "Precision holds only at this data's ratio of normal to attack rows: with ten times the"
        " normal traffic, there are ten times the false alarms."
    )
    for split, description in SPLIT_KINDS.items():
        datasets = [results.dataset for results in tested if results.narrowed.get("split") == split]
        if datasets:
            yield f"The figures for {names(datasets)} are from tests on {description}."
    if protocol == "paper":
        yield "Under the paper's protocol, a test row may have a duplicate in training."
