"""Run all checks of the scorecard."""

from featpop.report.content import Check
from featpop.studies.popularity.report.checks import (
    detector,
    generalisation,
    selection,
    shortcuts,
)
from featpop.studies.popularity.report.results import PopularityResults

CHECKS = (
    selection.better_than_shuffled_labels,
    generalisation.holds_on_unseen_hosts,
    generalisation.holds_on_later_traffic,
    detector.saved_detector_works,
    shortcuts.not_explained_by_the_service,
    shortcuts.consistent_labels,
    shortcuts.no_giveaway_feature,
    generalisation.detects_unseen_attacks,
    selection.as_good_as_all_features,
    selection.stable,
)
"""The checks, beginning with those whose failure casts the most doubt on the answer."""


def scorecard(results: PopularityResults) -> list[Check]:
    """Return the outcome of each check."""
    return [check(results) for check in CHECKS]
