"""Observe the values that the CCAID paper publishes, for `reproduction.yaml`."""

from typing import Any

from featpop.report.reproduction.claims import read_paper
from featpop.report.reproduction.tolerances import Number, Outcome, yes_or_no
from featpop.report.reproduction.verdicts import PaperRun, publish_reproduction
from featpop.studies.ccaid.split_results import SplitResults

PAPER = read_paper(__file__)
NSL_KDD_ROWS = 148_517
"""The rows of KDDTrain+ and KDDTest+ together, which are the paper's data."""
CATEGORIES = {"dos", "probe", "r2l", "u2r"}
COUNTS_BY_RATE = {
    "accuracy": ["tp", "fn", "fp", "tn"],
    "precision": ["tp", "fp"],
    "recall": ["tp", "fn"],
    "fnr": ["tp", "fn"],
    "fpr": ["fp", "tn"],
}
"""The confusion counts that add up to the number of rows on which each rate rests."""


def reproduce(results: SplitResults) -> dict[str, Any]:
    """Compare the run's results on the paper's split with the paper."""
    return publish_reproduction(results, PAPER, CcaidRun(results.only(split="paper")))


class CcaidRun(PaperRun):
    """A run of the CCAID study, with a method for each kind of value in the paper."""

    def __init__(self, results: SplitResults) -> None:
        self.results = results
        self.config = results.config

    def has_papers_data(self) -> bool:
        """Return whether the input has NSL-KDD's format, and no more rows than that data set."""
        n_rows = self.results.table("sizes")["of"].sum()
        return self.config["data"]["format"] == "nsl-kdd" and n_rows <= NSL_KDD_ROWS

    def is_sample(self) -> bool:
        """Return whether the split lacks any row of NSL-KDD."""
        return self.results.table("sizes")["rows"].sum() < NSL_KDD_ROWS

    def inputs(self) -> dict[str, bool]:
        """Return which of the paper's data and settings the run has."""
        changes_columns = self.config["data"]["drop"] or self.config["data"]["keep"]
        return {
            "all_rows": not (self.is_sample() or changes_columns),
            "top_n": self.config["ccaid"]["top_n"] == 20,
            "categories": {name.lower() for name in self.config["datasets"]} == CATEGORIES,
            "random_forest": "random_forest" in self.config["ccaid"]["classifiers"],
        }

    def selected_count(self) -> Number:
        """Count the features that HEFSM selects."""
        return Number.exact(len(self.results.selected_features))

    def is_selected(self, feature: str) -> Outcome:
        """Observe whether HEFSM selects this feature."""
        return Outcome(yes_or_no(feature in self.results.selected_features))

    def binary_rate(
        self, rate: str, classifier: str = "binary_engine", features: str = "selected"
    ) -> Number:
        """Observe one of a classifier's rates of attack against normal."""
        rates = self.results.table("evaluation", classifier=classifier, features=features).iloc[0]
        return Number.rate(rates[rate], int(rates[COUNTS_BY_RATE[rate]].sum()))

    def mean_category_accuracy(self) -> Number:
        """Observe the multi-class engine's mean accuracy of each category against the rest."""
        rates = self.results.multiclass_rates()
        n_rows = int(rates[COUNTS_BY_RATE["accuracy"]].iloc[0].sum())
        return Number.rate(rates["accuracy"].mean(), n_rows)
