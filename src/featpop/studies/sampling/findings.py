"""The undersampling study's section of the report, and the sentences of its answer."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from featpop.data import SPLIT_KINDS
from featpop.evaluation.statistics import MARGIN
from featpop.io.names import slug
from featpop.phrases import names
from featpop.report.content import Answer, Question, figure_name
from featpop.report.deliverables import Deliverables
from featpop.report.section import publish
from featpop.studies.sampling.checks import checks
from featpop.studies.sampling.figures import figures
from featpop.studies.sampling.results import (
    SIGNIFICANCE_LEVEL,
    DatasetResults,
    pair_phrase,
    ratio_phrase,
)
from featpop.studies.sampling.settings import METRICS
from featpop.studies.sampling.tables import TERM_TITLES, advice_table, detail_tables, overview_table


def section(results: DatasetResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the study's `section` of the report, and the `files` of its tables and figures."""
    datasets = [_narrow_to_dataset(results, name) for name in results.config["datasets"]]
    tested = [dataset for dataset in datasets if dataset.ratios]
    tables = [advice_table(tested)] if tested else []
    tables += [table for dataset in tested for table in detail_tables(dataset)]
    study_answer = answer(datasets, results.config["sampling"]["protocol"])
    questions = _questions(tested) if tested else []
    title, drawings = "Undersampling", figures(tested)
    return publish(results, deliverables, title, study_answer, tables, drawings, "", questions)


def answer(datasets: Sequence[DatasetResults], protocol: str) -> Answer:
    """Return the advice for each dataset that can reach a ratio, with the checks of it."""
    tested = [results for results in datasets if results.ratios]
    if not tested:
        headline = "Nothing was tested, because the data cannot reach any of the ratios."
        fix = "Add none, or a ratio nearer to 1:1, to sampling.ratios in the config."
        return Answer(headline, [fix], checks=checks(datasets), terminal=[fix])
    advice = [f"{pair_phrase(results.advice)} for {results.dataset}" for results in tested]
    if len(tested) == 1:
        headline = f"For the attack “{tested[0].dataset}”, train {pair_phrase(tested[0].advice)}."
    else:
        headline = f"Train {names(advice, most=3)}."
    sentences = [
        "Undersampling to a ratio such as 3:1 keeps three training rows of the larger class,"
        " usually normal traffic, for each row of the smaller class.",
        "The advice is the classifier with the best AUPRC, undersampled as far as it is shown to"
        f" lose less than {MARGIN}.",
        _test_rows_sentence(tested),
    ]
    cautions = [
        "The best classifier and ratio were picked on the same folds that give their scores, so"
        " those scores are slightly too high."
    ]
    if protocol == "paper":
        cautions.append("This run follows the paper, so a test row may equal a training row.")
    return Answer(headline, sentences, cautions, [overview_table(tested)], checks(datasets))


def _narrow_to_dataset(results: DatasetResults, dataset: str) -> DatasetResults:
    """Return one dataset's results on the kind of split that its statistical tests rest on."""
    dataset_results = results.only(dataset=dataset)
    if not dataset_results.ratios:
        return dataset_results
    split = dataset_results.table("comparison")["split"].iloc[0]
    return dataset_results.only(split=split)


def _test_rows_sentence(tested: Sequence[DatasetResults]) -> str:
    """Say on which kind of test rows each dataset's results were measured."""
    phrases = []
    for split, description in SPLIT_KINDS.items():
        datasets = [results.dataset for results in tested if results.narrowed["split"] == split]
        if len(datasets) == len(tested):
            phrases.append(f"on {description}")
        elif datasets:
            phrases.append(f"on {description} for {names(datasets, len(datasets))}")
    return f"The models were tested {'; '.join(phrases)}."


def _questions(tested: Sequence[DatasetResults]) -> list[Question]:
    """Return the reader's questions, with the tables and figures that answer each."""
    stems = [slug(results.dataset) for results in tested]

    def for_each_dataset(*tables: str) -> list[str]:
        return [f"{stem}_{table}" for stem in stems for table in tables]

    def paragraphs(sentences_of: Callable[[DatasetResults], Iterator[str]]) -> list[str]:
        texts = {results.dataset: " ".join(sentences_of(results)) for results in tested}
        if len(tested) > 1:
            return [f"{dataset}: {text}" for dataset, text in texts.items() if text]
        return [text for text in texts.values() if text]

    precision_limit = (
        "Precision holds only for this data's ratio of normal rows to attack rows. With ten times"
        " as much normal traffic, there would be ten times as many false alarms."
    )
    return [
        Question(
            "Which classifier and ratio score best?",
            paragraphs(_best_pair_sentences),
            [[figure_name(f"{stem}_interaction"), f"{stem}_auprc"] for stem in stems],
            ["advice", *for_each_dataset("auc", "comparison")],
        ),
        Question(
            "What does undersampling do to recall and false alarms?",
            [*paragraphs(_verdict_rate_sentences), precision_limit],
            [[f"{stem}_recall", f"{stem}_fpr"] for stem in stems],
            for_each_dataset("precision"),
        ),
        Question(
            "Does the ratio change the scores by more than chance?",
            [*paragraphs(_ratio_effect_sentences), *paragraphs(_anova_sentences)],
            [[figure_name(f"{stem}_boxes")] for stem in stems],
            for_each_dataset("anova", "tukey_ratios", "tukey_classifiers", "tukey_pairs"),
        ),
    ]


def _best_pair_sentences(results: DatasetResults) -> Iterator[str]:
    """Name the best pair, and say how far its ratio can be lowered without a loss."""
    tests, advice = results.tests_against_best, results.advice
    best = tests.iloc[0]
    yield f"Training {pair_phrase(best)} gives the highest AUPRC, {best['mean']:.3f}."
    if advice["ratio"] != best["ratio"]:
        yield (
            f"At {advice['ratio']}, its AUPRC is {advice['mean']:.3f}, and with 95% confidence the"
            f" loss is less than {MARGIN}."
        )
    lower_ratios = results.ratios[results.ratios.index(advice["ratio"]) + 1 :]
    if lower_ratios:
        is_lower = (tests["classifier"] == best["classifier"]) & tests["ratio"].isin(lower_ratios)
        worst_loss = -tests["low"][is_lower].min()
        loss = f"up to {worst_loss:.3f}" if math.isfinite(worst_loss) else f"more than {MARGIN}"
        yield f"Undersampling it to {names(lower_ratios, most=8)} may lower its AUPRC by {loss}."


def _ratio_effect_sentences(results: DatasetResults) -> Iterator[str]:
    """Say which classifiers score significantly differently at a ratio below the mildest."""
    if len(results.ratios) < 2:
        return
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
                effects.append(f"{verb} the {title} of {classifiers}")
    mildest = ratio_phrase(results.ratios[0])
    yield f"The corrected t-test compares each ratio with training {mildest}."
    for effect in effects:
        yield f"At least one ratio significantly {effect}."
    if not effects:
        yield "It finds no significant change in any classifier's AUC or AUPRC."


def _verdict_rate_sentences(results: DatasetResults) -> Iterator[str]:
    """Give the advised classifier's rates at the advised ratio and at the lowest ratio."""
    classifier = results.advice["classifier"]
    yield f"In the data, the ratio of normal rows to attack rows is {results.true_ratio}."
    for ratio in dict.fromkeys([results.advice["ratio"], results.ratios[-1]]):
        rates = results.pooled_rates(classifier, ratio)
        yield (
            f"Trained {ratio_phrase(ratio)}, {classifier} detects {rates['recall']:.0%} of the"
            f" attack rows and flags {rates['fpr']:.3%} of the normal rows."
        )
        if rates["tp"]:
            yield f"Of the rows that it flags, {rates['precision']:.1%} are attacks."


def _anova_sentences(results: DatasetResults) -> Iterator[str]:
    """Name the effects that the paper's ANOVA finds significant, if it could test any."""
    terms = results.table("anova")
    if terms.empty or terms["p"].isna().all():
        return
    yield "The paper uses another test, the analysis of variance (ANOVA)."
    for metric, title in METRICS.items():
        significant = terms[(terms["metric"] == metric) & (terms["p"] < SIGNIFICANCE_LEVEL)]
        effects = [f"the {TERM_TITLES[term].lower()}" for term in significant["term"]]
        if effects:
            yield f"For {title}, it finds a significant effect of {names(effects)}."
        else:
            yield f"For {title}, it finds no significant effect."
    yield "The folds share training rows, so the ANOVA calls effects significant too easily."
