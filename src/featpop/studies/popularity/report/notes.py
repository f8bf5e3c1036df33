"""Write the sentences that the notes of several tables and the captions of figures share."""

from featpop.phrases import names
from featpop.report.titles import proper_name
from featpop.studies.popularity.report.results import PopularityResults

MAIN_RECALL = "the report's main recall"
"""What to call the recall on the first screen, when a note says how another one differs."""


def lead_classifier(results: PopularityResults) -> str:
    """Return the proper name of the classifier of the main results."""
    return proper_name(results.settings.lead_classifier)


def how_tested(results: PopularityResults, protocol: str | None = None) -> str:
    """Return sentences on where the features were selected, and on which rows they were tested.

    By default, they describe the lead protocol.
    """
    if (protocol or results.settings.lead_protocol) == "paper":
        return (
            "The models were tested on random rows. As in the paper, those rows also helped to"
            " select the features, so the results may be too high."
        )
    return f"The test rows had no part in selecting the features. {nested_test_rows(results)}"


def where_selected(protocol: str) -> str:
    """Return a sentence that says on which rows a protocol chooses the features."""
    if protocol == "paper":
        return "The features were chosen on all rows, including the test rows."
    return "Each fold chose its own features on its training rows."


def protocol_title(protocol: str) -> str:
    """Return the words by which a title tells the two protocols' results apart."""
    return "features chosen on all rows" if protocol == "paper" else "features chosen in each fold"


def nested_test_rows(results: PopularityResults) -> str:
    """Return a sentence that says on which kind of split each attack's nested results are."""
    attacks_by_test: dict[str, list[str]] = {}
    for attack, kind in results.hardest_splits.items():
        attacks_by_test.setdefault(results.split_words(kind), []).append(attack)
    if results.table("evaluation", protocol="nested")["split"].nunique() == 1:
        return f"The models were tested on {names(attacks_by_test)}."
    if len(attacks_by_test) == 1:
        return f"The results are for the test with the lowest recall: {names(attacks_by_test)}."
    tests = [f"{test} for {names(attacks, 4)}" for test, attacks in attacks_by_test.items()]
    return f"The results are for the test with the lowest recall: {'; '.join(tests)}."
