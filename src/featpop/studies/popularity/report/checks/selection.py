"""Check the list of features itself: against chance, against all features, and for stability."""

from functools import partial

from scipy.special import bdtrc

from featpop.evaluation.statistics import MARGIN
from featpop.phrases import count, names
from featpop.report.content import Check, Status, figure_name
from featpop.selection.chance.thresholds import ALPHA
from featpop.studies.popularity.report.checks.criteria import (
    MIN_CHOSEN_AGAIN,
    NO_LIST,
    UNINFORMATIVE_LOSS,
    copies_objection,
)
from featpop.studies.popularity.report.results import PopularityResults


def better_than_shuffled_labels(results: PopularityResults) -> Check:
    """Check that features pass the screen, and that shuffled labels seldom give a list."""
    outcome = partial(Check, "Better than shuffled labels", see="stability")
    draws, shuffled = results.settings.draws, results.with_shuffled_labels(results.lead_list)
    n_lists = round((1 - shuffled["empty"]) * draws)
    evidence = f"With shuffled labels, the same search chose features in {n_lists} of {draws} tries"
    is_paper_method = results.lead_list.method == "paper"
    advice = "Add the methods `calibrated` and `shortlist`." if is_paper_method else ""
    # The screen lets a share ALPHA of the tries through, so only significantly more is a failure.
    if n_lists and bdtrc(n_lists - 1, draws, ALPHA) < ALPHA:
        return outcome(Status.FAILED, f"{evidence}.", advice or "Do not rely on this list.")
    if is_paper_method:
        detail = "The paper's method does not test its features against chance."
        return outcome(Status.NOT_TESTED, detail, advice)
    if results.features(results.lead_list):
        return outcome(Status.PASSED, f"{evidence}, and each listed feature beats chance.")
    if len(passed := results.passed_screen(ds_a=1)):
        attacks = results.dataset_words(passed["dataset"])
        detail = f"Some features beat chance for {attacks}, although the list is empty."
        return outcome(Status.PASSED, detail, see="families")
    return outcome(
        Status.FAILED,
        "No feature tells the attacks from normal rows better than it does with shuffled labels.",
        "Check the labels, or add traffic from more hosts and days.",
    )


def as_good_as_all_features(results: PopularityResults) -> Check:
    """Check that, with 95% confidence, the list loses less than `MARGIN` in AUC on each attack."""
    settings = results.settings
    table = f"comparison_{settings.lead_protocol}"
    outcome = partial(Check, "As good as all features", see=table)
    if not results.features(results.lead_list):
        return outcome(Status.NOT_TESTED, NO_LIST)
    tests = results.on_hardest_splits(
        "comparison",
        settings.lead_protocol,
        classifier=settings.lead_classifier,
        **results.lead_list._asdict(),
    ).set_index("dataset")
    all_features = f"all {count(len(results.store.features), 'feature')}"
    if len(losses := -tests["difference"][tests["difference"] < -MARGIN]):
        detail = f"For {losses.idxmax()}, AUC is {losses.max():.3f} lower than with {all_features}."
        return outcome(Status.FAILED, detail, "Try a longer list, or one list for each attack.")
    tests = tests[tests["low"] > -UNINFORMATIVE_LOSS]
    if len(possible_losses := -tests["low"][~tests["as_good"]]):
        detail = (
            f"This could not be shown for {possible_losses.idxmax()}, because the 95% interval"
            f" allows an AUC up to {possible_losses.max():.3f} lower than with {all_features}."
        )
        return outcome(Status.FAILED, detail, "More data or repeats may settle this.")
    if untested := [name for name in results.datasets if name not in tests.index]:
        detail = f"There are too few hosts, episodes or folds to compare for {names(untested, 4)}."
        return outcome(Status.NOT_TESTED, detail)
    if objection := copies_objection(results):
        return outcome(Status.NOT_TESTED, objection, see="copies")
    return outcome(
        Status.PASSED,
        f"With 95% confidence, the list loses less than {MARGIN} AUC against {all_features}.",
    )


def stable(results: PopularityResults) -> Check:
    """Check that new undersamples choose most of the list's features again."""
    outcome = partial(Check, "Stable choice of features", see=figure_name("chance"))
    features = results.features(results.lead_list)
    if not features:
        return outcome(Status.NOT_TESTED, NO_LIST)
    rates = results.listing_rates(results.lead_list)["rate"].reindex(features, fill_value=0)
    evidence = (
        f"On average, {results.settings.draws} new undersamples of the rows chose"
        f" {rates.mean():.0%} of these features again."
    )
    if round(rates.mean(), 9) >= MIN_CHOSEN_AGAIN:
        return outcome(Status.PASSED, evidence)
    return outcome(Status.FAILED, evidence, "Treat the list as one of several possible lists.")
