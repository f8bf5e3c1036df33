"""Check that the saved detector catches each attack, at about the false alarms it was set for."""

from functools import partial

import pandas as pd

from featpop.phrases import names, span
from featpop.report.content import Check, Status
from featpop.report.copies import resting_on_copies
from featpop.studies.popularity.detector.sentences import means_on_hardest_split
from featpop.studies.popularity.report.checks.criteria import (
    FALSE_ALARM_FACTOR,
    MAX_NAMED,
    MOSTLY_MISSED,
)
from featpop.studies.popularity.report.results import PopularityResults

IN_TRAINING_FILES = "on its own training data"
IN_TEST_FILES = "in the test files"


def saved_detector_works(results: PopularityResults) -> Check:
    """Check the saved detector's recall, false alarms and reliance on copies in all its tests."""
    outcome = partial(Check, "The saved detector works", see="detector")
    if not results.config["data"]["normal"]:
        return outcome(Status.NOT_TESTED, "No detector is saved for data without normal rows.")
    if not results.features(results.lead_list):
        return outcome(Status.NOT_TESTED, "No features were chosen, so no detector was saved.")
    if not results.has_detector:
        detail = "No detector was saved, since its training rows are all alike in these features."
        return outcome(Status.FAILED, detail, "Add more varied traffic.")
    if misses := missed_attacks_sentence(results):
        return outcome(Status.FAILED, misses, "Do not rely on it for what it misses.")
    means_by_test = detector_means_by_test(results)
    target = results.settings.false_alarms
    for tested_on, means in means_by_test.items():
        if (false_alarms := means["false_alarms"].max()) > FALSE_ALARM_FACTOR * target:
            detail = (
                f"On {tested_on}, it flags {false_alarms:.1%} of the normal rows, although it was"
                f" set for {100 * target:g}%."
            )
            return outcome(Status.FAILED, detail, "Train it on more varied normal traffic.")
        if len(copied := resting_on_copies(means)):
            detail = (
                f"On {tested_on}, its result for {names(copied.index, MAX_NAMED)} rests on copies"
                " of training rows."
            )
            return outcome(Status.FAILED, detail, "Test it on new traffic with data.test_files.")
    means = pd.concat(means_by_test.values())
    lowest_recall = means.groupby("dataset")["recall"].min()
    if untested := [name for name in results.datasets if pd.isna(lowest_recall.get(name))]:
        return outcome(Status.NOT_TESTED, f"No test had rows of {results.dataset_words(untested)}.")
    return outcome(
        Status.PASSED,
        f"This single model for all attacks detects {span(lowest_recall, '.0%')} of each in the"
        f" test with the lowest recall, with at most {means['false_alarms'].max():.1%} false"
        " alarms.",
    )


def missed_attacks_sentence(results: PopularityResults) -> str:
    """Return a sentence on the attacks that the saved detector mostly misses, or "" if none.

    Each attack's lowest recall is given, unless it is missed even in the training files.
    """
    if not results.has_detector:
        return ""
    recalls = recalls_in_each_test(results)
    misses = recalls[recalls["recall"] < MOSTLY_MISSED]
    if misses.empty:
        return ""
    misses = misses.assign(is_held_out=misses["tested_on"] != IN_TRAINING_FILES)
    worst = misses.sort_values(["is_held_out", "recall"]).drop_duplicates("dataset")
    phrases = [
        f"{miss.dataset} (recall {miss.recall:.0%} {miss.tested_on})" for miss in worst.itertuples()
    ]
    return f"The saved detector misses most of {names(phrases, 3)}."


def recalls_in_each_test(results: PopularityResults) -> pd.DataFrame:
    """Return the saved detector's `recall` for each `dataset`, and what it was `tested_on`."""
    scores = results.table("detector")
    means = means_on_hardest_split(scores, scores)
    tests = [means.assign(tested_on=[f"on {results.split_words(kind)}" for kind in means["split"]])]
    if len(results.test_file_scores):
        tests.append(results.test_file_scores.assign(tested_on=IN_TEST_FILES))
    if results.has("training_recall"):
        tests.append(results.table("training_recall").assign(tested_on=IN_TRAINING_FILES))
    return pd.concat([test[["dataset", "recall", "tested_on"]] for test in tests])


def detector_means_by_test(results: PopularityResults) -> dict[str, pd.DataFrame]:
    """Return the detector's `detector_means` for each kind of test rows, by the words for them."""
    scores_by_test = {}
    if results.has("held_out"):
        scores_by_test["the test files"] = results.table(
            "held_out", method=results.lead_list.method
        )
    if results.has("detector"):
        for kind, scores in results.table("detector").groupby("split"):
            scores_by_test[results.split_words(kind)] = scores
    return {tested_on: detector_means(scores) for tested_on, scores in scores_by_test.items()}


def detector_means(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the means of a detector's scores, indexed by dataset, with the column `n_test`."""
    scores = scores.assign(n_test=scores["attack_rows"] + scores["normal_rows"])
    return scores.groupby("dataset").mean(numeric_only=True)
