"""The `benchmark` section of the config."""

from typing import Annotated, Self

from pydantic import AfterValidator, NonNegativeInt, PositiveInt, model_validator

from featpop.components import Component
from featpop.errors import did_you_mean
from featpop.selection import EVERY_RANKER
from featpop.selection.component_settings import Classifiers, Components, check_known
from featpop.settings import LIST, NOT_EMPTY, Section, one_of

ALL_FEATURES = "all"
"""The name under which the results show all features, as if a selector had chosen them."""
FEATPOP_SELECTORS = ("shortlist", "paper")
"""The selectors that are not a single ranker."""
METRIC_TITLES = {
    "auc": "AUC",
    "recall_1pct": "recall at 1% false alarms",
    "f1": "F1",
    "mcc": "MCC",
    "macro_f1": "multi-class macro F1",
}
"""The metrics by which the selectors are ranked, each with its name in a sentence."""


def _check_selectors(selectors: list[str]) -> list[str]:
    """Return the selectors unchanged if each is known, and none takes a reserved name."""
    if ALL_FEATURES in map(str.lower, selectors):
        raise ValueError(
            f"all features are always tested, as {ALL_FEATURES!r}; leave that name out"
        )
    return check_known(selectors, (*FEATPOP_SELECTORS, *EVERY_RANKER))


class Benchmark(Section):
    """The settings of the benchmark of selectors across networks."""

    selectors: Annotated[Components, NOT_EMPTY, AfterValidator(_check_selectors)] = [
        "shortlist",
        "paper",
        "anova_f",
        "mutual_info",
        "lasso",
        "rfe",
    ]
    """The feature selectors to compare.

    Each is `shortlist`, `paper`, a built-in ranker or baseline, or your own ranker.
    """
    reference: str | None = None
    """The selector that is tested against each of the others. By default, it is the first."""
    sizes: Annotated[list[PositiveInt], LIST, NOT_EMPTY, AfterValidator(sorted)] = [2, 4, 8]
    """The numbers of features that each selector is asked to select."""
    classifiers: Annotated[Classifiers, NOT_EMPTY] = ["lightgbm"]
    """The classifiers with which each list of features is tested.

    The report's conclusion and its figures use the first.
    """
    metric: Annotated[str, one_of(METRIC_TITLES)] = "auc"
    """The metric for the report's conclusion and its critical-difference diagram.

    Choose `auc`, `recall_1pct` (the recall at 1% false alarms), `f1`, `mcc` or `macro_f1`. The
    tables show all five in any case.
    """
    decoy_runs: NonNegativeInt = 2
    """The number of times that each selection is repeated on each network with decoys.

    A decoy is a shuffled copy of a real feature, which a good selector does not pick.
    """

    @model_validator(mode="after")
    def _check_and_complete(self) -> Self:
        """Fill in the reference, and check that it and each selector's parameters can be used."""
        self.reference = self.reference or str(self.selectors[0])
        if self.reference not in self.selectors:
            raise ValueError(
                f"the reference {self.reference!r} is not among the selectors;"
                f" {did_you_mean(self.reference, self.selectors)}"
            )
        for selector in map(Component.of, self.selectors):
            if selector.params and selector.source in FEATPOP_SELECTORS:
                raise ValueError(f"{selector} takes no params; leave them out")
        return self
