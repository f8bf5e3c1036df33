"""The study's answer."""

from collections.abc import Iterator, Sequence
from typing import Any

from featpop.data import SPLIT_KINDS
from featpop.evaluation.statistics import MARGIN
from featpop.phrases import names
from featpop.report.deliverables import Deliverables
from featpop.report.page import Answer
from featpop.report.section import publish
from featpop.studies.sampling.figures import figures
from featpop.studies.sampling.ratios import NONE
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.settings import METRICS
from featpop.studies.sampling.tables import advice_table, details


def section(results: DatasetResults, deliverables: Deliverables) -> dict[str, Any]:
    every = [results.only(dataset=dataset) for dataset in results.config["datasets"]]
    every = [
        one.only(split=one.table("comparison")["split"].iloc[0]) if one.ratios else one
        for one in every
    ]
    ran = [one for one in every if one.ratios]
    tables = [table for one in ran for table in details(one)]
    found = answer(every, results.config["sampling"]["protocol"])
    return publish(results, deliverables, "Undersampling", found, tables, figures(ran))


def answer(every: Sequence[DatasetResults], protocol: str) -> Answer:
    ran, cautions = [results for results in every if results.ratios], list(_unreachable(every))
    if not ran:
        return Answer("No ratio can be reached.", ["Add `none` or a lower ratio."], cautions, [])
    cautions.append(
        "The best pair was picked on the folds that score it, so its score is a little high."
    )
    cautions.append(
        "Precision holds only at this data's ratio of normal to attack rows: with ten times the"
        " normal traffic, there are ten times the false alarms."
    )
    for split, words in SPLIT_KINDS.items():
        if tested := [one.dataset for one in ran if one.narrowed.get("split") == split]:
            cautions.append(f"The figures for {names(tested)} are from tests on {words}.")
    if protocol == "paper":
        cautions.append("Under the paper's protocol, a test row may have a duplicate in training.")
    if len(ran) == 1:
        headline = f"Undersampling: use {_pair(*ran[0].advice[['classifier', 'ratio']])}."
        sentences = [*_choice(ran[0]), *_matters(ran[0]), *_alarms(ran[0]), *_questions(ran[0])]
    else:
        pairs = [f"{_pair(*r.advice[['classifier', 'ratio']])} for {r.dataset}" for r in ran]
        headline = f"Undersampling: use {names(pairs, 3)}."
        sentences = [f"{r.dataset}: {' '.join([*_choice(r), *_matters(r)])}" for r in ran]
    return Answer(headline, sentences, cautions, [advice_table(ran)])


def _at(ratio: str) -> str:
    return "without undersampling" if ratio == NONE else f"at {ratio}"


def _pair(classifier: str, ratio: str) -> str:
    return f"{classifier} {_at(ratio)}"


def _choice(results: DatasetResults) -> Iterator[str]:
    tests, advice = results.against_best, results.advice
    best = tests.iloc[0]
    lower = results.ratios[results.ratios.index(advice["ratio"]) + 1 :]
    text = (
        f"The highest AUPRC, {best['mean']:.3f}, is that of"
        f" {_pair(*best[['classifier', 'ratio']])}."
    )
    if advice["ratio"] != best["ratio"]:
        text += (
            f" At {advice['ratio']} it is {advice['mean']:.3f}, and a loss of {MARGIN} is ruled"
            " out."
        )
    if lower:
        text += f" For {names(lower, 8)}, a loss of {MARGIN} is not ruled out."
    yield text
    others = tests[tests["classifier"] != best["classifier"]]
    if len(close := others[~(others["p_holm"] < 0.05)]["classifier"].unique()):
        yield f"The corrected t-test cannot tell it from {names(close)} at some ratio."
    elif len(others):
        yield "By the corrected t-test, every other classifier is worse at every ratio."


def _matters(results: DatasetResults) -> Iterator[str]:
    if len(results.ratios) < 2:
        return
    effects = []
    for metric, name in METRICS.items():
        tests = results.table("comparison", metric=metric, against="mildest").query("p_holm < 0.05")
        for verb, side in (
            ("lowers", tests["difference"] < 0),
            ("raises", tests["difference"] > 0),
        ):
            if side.any():
                effects.append(f"{verb} {name} for {names(tests[side]['classifier'].unique(), 7)}")
    against = f"Against training {_at(results.ratios[0])}"
    if effects:
        yield f"The ratio matters. {against}, at least one lower ratio {'; '.join(effects)}."
    else:
        yield f"{against}, no ratio is shown to change any classifier's AUC or AUPRC."


def _alarms(results: DatasetResults) -> Iterator[str]:
    classifier, said = results.advice["classifier"], []
    for ratio in dict.fromkeys([results.advice["ratio"], results.ratios[-1]]):
        rates = results.rates(classifier, ratio)
        right = f"{rates['precision']:.1%} of its alarms are right"
        said.append(
            f"Trained {_at(ratio)}, it catches {rates['recall']:.0%} of the attack rows and flags"
            f" {rates['fpr']:.3%} of the normal ones; {right if rates['tp'] else 'none is right'}."
        )
    yield f"The data has {results.true_ratio} normal to attack rows. {' '.join(said)}"


def _questions(results: DatasetResults) -> Iterator[str]:
    terms = results.table("anova")
    if terms.empty or terms["p"].isna().all():
        return
    found = []
    for metric, name in METRICS.items():
        significant = terms[(terms["metric"] == metric) & (terms["p"] < 0.05)]["term"]
        effects = significant.replace("ratio:classifier", "their interaction")
        found.append(f"{names(effects) or 'nothing'} for {name}")
    yield (
        f"The paper's ANOVA finds significant: {'; '.join(found)}. Folds overlap, so it overstates"
        " certainty."
    )


def _unreachable(every: Sequence[DatasetResults]) -> Iterator[str]:
    for results in every:
        if len(left_out := results.table("ratios", reachable=False)):
            yield (
                f"{results.dataset} cannot reach {names(left_out['ratio'], 8)}, which did not run:"
                f" a training part has only {left_out['highest'].iloc[0]:,.2f} rows of the larger"
                " class for each of the smaller."
            )
