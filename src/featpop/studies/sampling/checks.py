"""The scorecard of the undersampling study. docs/sampling.md defines each check's criterion."""

from collections.abc import Sequence

from featpop.data import SPLIT_KINDS
from featpop.io.names import slug
from featpop.phrases import names
from featpop.report.content import Check, Status
from featpop.report.copies import copy_cautions
from featpop.studies.sampling.results import SIGNIFICANCE_LEVEL, DatasetResults, pair_phrase


def checks(datasets: Sequence[DatasetResults]) -> list[Check]:
    """Return the conditions under which the advice for these datasets can be trusted."""
    tested = [results for results in datasets if results.ratios]
    if not tested:
        return [_all_ratios_tested(datasets)]
    return [
        _strict_splits(tested),
        _holds_without_copies(tested),
        _classifier_is_clearly_best(tested),
        _all_ratios_tested(datasets),
    ]


def _strict_splits(tested: Sequence[DatasetResults]) -> Check:
    """Check that no dataset's advice rests on a test on random rows."""
    name = "Tested on unseen hosts or later traffic"
    on_random_rows = [results.dataset for results in tested if results.narrowed["split"] == "rows"]
    if not on_random_rows:
        return Check(name, Status.PASSED, "No advice rests on a test on random rows.")
    detail = (
        f"The advice for {names(on_random_rows)} rests on a test on random rows, which come from"
        " the same traffic as the training rows."
    )
    return Check(name, Status.FAILED, detail, "Expect lower scores on new traffic.")


def _holds_without_copies(tested: Sequence[DatasetResults]) -> Check:
    """Check that no recommended pair's result rests on copies of training rows."""
    name = "Holds without copies of training rows"
    cautions = []
    for results in tested:
        advice = results.advice
        scores = results.table("evaluation", classifier=advice["classifier"], ratio=advice["ratio"])
        means = scores.groupby("dataset").mean(numeric_only=True)
        tested_on = SPLIT_KINDS[results.narrowed["split"]]
        cautions += copy_cautions(pair_phrase(advice), {tested_on: means})
    if cautions:
        remedy = "Expect lower scores on rows that are unlike the training rows."
        return Check(name, Status.FAILED, " ".join(cautions), remedy)
    detail = "AUC and recall are not clearly lower without the test rows that equal a training row."
    return Check(name, Status.PASSED, detail)


def _classifier_is_clearly_best(tested: Sequence[DatasetResults]) -> Check:
    """Check that every other classifier is significantly worse than the best, at every ratio."""
    name = "The recommended classifier is clearly the best"
    if all(len(results.classifiers) == 1 for results in tested):
        return Check(name, Status.NOT_TESTED, "The run has only one classifier.")
    close_calls = {}
    for results in tested:
        tests, best_classifier = results.tests_against_best, results.advice["classifier"]
        is_worse = tests["p_holm"] < SIGNIFICANCE_LEVEL
        rivals = tests["classifier"][(tests["classifier"] != best_classifier) & ~is_worse].unique()
        if len(rivals):
            close_calls[results.dataset] = (
                f"For {results.dataset}, the lead of {best_classifier} over {names(rivals)} is not"
                " significant at one or more of their ratios."
            )
    table = f"{slug(next(iter(close_calls), tested[0].dataset))}_comparison"
    if close_calls:
        advice = "Another classifier may do as well. More folds or repeats make the test sharper."
        return Check(name, Status.FAILED, " ".join(close_calls.values()), advice, table)
    detail = "By the corrected t-test, every other classifier has a lower AUPRC at every ratio."
    return Check(name, Status.PASSED, detail, see=table)


def _all_ratios_tested(datasets: Sequence[DatasetResults]) -> Check:
    """Check that every dataset has enough rows of the larger class for every ratio."""
    name = "Every ratio was tested"
    sentences = []
    for results in datasets:
        unreachable = results.table("ratios", reachable=False)
        if len(unreachable):
            sentences.append(
                f"{results.dataset} cannot reach {names(unreachable['ratio'], most=8)}, because one"
                f" fold has only {unreachable['highest'].iloc[0]:,.2f} training rows of the larger"
                " class for each row of the smaller class."
            )
    if not sentences:
        return Check(name, Status.PASSED, "The training rows of every fold allow every ratio.")
    advice = "Add normal traffic, or remove these ratios from sampling.ratios in the config."
    return Check(name, Status.FAILED, " ".join(sentences), advice)
