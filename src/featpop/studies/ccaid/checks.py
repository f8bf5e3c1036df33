"""The scorecard of the CCAID study. docs/ccaid.md defines the criterion of each check."""

from featpop.evaluation.statistics import MARGIN
from featpop.evaluation.verdicts import detected
from featpop.phrases import count, names
from featpop.report.content import Check, Status
from featpop.studies.ccaid.split_results import SplitResults
from featpop.tidy import where

MIN_RECALL = 0.5
"""The least recall for the unseen kinds of attack together, and for naming each type."""


def checks(results: SplitResults) -> list[Check]:
    """Return the conditions under which the results on the leading split can be trusted."""
    return [
        _separate_test_files(results),
        _detects_unseen_attacks(results),
        _as_good_as_all_features(results),
        _names_every_type(results),
        _all_rows_used(results),
    ]


def _separate_test_files(results: SplitResults) -> Check:
    """Check that the leading results come from test files, and not from a random split."""
    name = "Tested on separate files"
    if results.split == "official":
        return Check(name, Status.PASSED, "The main results come from files not used in training.")
    detail = (
        "The test rows were drawn at random, so they hold the same attacks as the training rows,"
        " and often copies of them. The results are likely to be too high."
    )
    advice = "Name files from another day or network under data.test_files in the config."
    return Check(name, Status.FAILED, detail, advice)


def _detects_unseen_attacks(results: SplitResults) -> Check:
    """Check that the binary engine detects most rows of the kinds that training did not have."""
    name = "Detects unseen attacks"
    counts = results.counts("binary_engine")
    seen, unseen = (where(counts, attack=True, seen=is_seen) for is_seen in (True, False))
    if unseen.empty:
        return Check(name, Status.NOT_TESTED, "The test rows hold no kind of attack that is new.")
    detail = (
        f"CCAID detects {detected(unseen):.0%} of the {count(unseen['rows'].sum(), 'test row')}"
        " whose kind of attack was not in training"
    )
    detail += f", against {detected(seen):.0%} for the other kinds." if len(seen) else "."
    table = f"{results.split}_attacks"
    if detected(unseen) >= MIN_RECALL:
        return Check(name, Status.PASSED, detail, see=table)
    return Check(name, Status.FAILED, detail, "Train on every kind that you need to detect.", table)


def _as_good_as_all_features(results: SplitResults) -> Check:
    """Check that the selected features cost the binary engine little accuracy."""
    name = "As good as all features"
    selected, of_all = results.binary_rates()["accuracy"], results.binary_rates("all")["accuracy"]
    detail = f"Accuracy is {selected:.2%} with the selected features, and {of_all:.2%} with all."
    table = f"{results.split}_binary"
    if of_all - selected <= MARGIN:
        return Check(name, Status.PASSED, detail, see=table)
    advice = "The saved detector uses the selected features. Raise ccaid.top_n to keep more."
    return Check(name, Status.FAILED, detail, advice, table)


def _names_every_type(results: SplitResults) -> Check:
    """Check that the multi-class engine names each type correctly for most of its rows."""
    name = "Names every type of attack"
    category_rates = results.multiclass_rates()
    if len(category_rates) < 2:
        return Check(name, Status.NOT_TESTED, "The test rows hold fewer than two types of attack.")
    worst = category_rates.loc[category_rates["recall"].idxmin()]
    detail = (
        f"The hardest type is {worst['category']}: {worst['recall']:.0%} of its rows are given the"
        " correct type."
    )
    table = f"{results.split}_multiclass_engine"
    if worst["recall"] >= MIN_RECALL:
        return Check(name, Status.PASSED, detail, see=table)
    return Check(name, Status.FAILED, detail, "Add training rows of that type.", table)


def _all_rows_used(results: SplitResults) -> Check:
    """Check that `ccaid.max_rows` has not changed the mix of the classes."""
    name = "Uses the true mix of traffic"
    capped = results.table("sizes").query("of > rows")["category"].unique()
    table = f"{results.split}_sizes"
    if not len(capped):
        return Check(name, Status.PASSED, "No class was cut down by ccaid.max_rows.", see=table)
    detail = (
        f"Only a sample of the rows of {names(capped)} was used, so accuracy and precision may"
        " differ on the full traffic. The false-alarm rate and each type's recall still apply."
    )
    return Check(name, Status.FAILED, detail, "Raise ccaid.max_rows in the config.", table)
