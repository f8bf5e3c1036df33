"""The `sampling` section of the config."""

from typing import Annotated

from pydantic import BeforeValidator, field_validator

from featpop.learners.catalog import PAPER_CLASSIFIERS
from featpop.selection.component_settings import Classifiers
from featpop.settings import LIST, NOT_EMPTY, PROTOCOLS, Section, one_of
from featpop.studies.sampling.ratios import PAPER_RATIOS, normalise_ratio, ratio_value

METRICS = {"auc": "AUC", "auprc": "AUPRC"}
"""The metrics that the study tests: each one's title, by its column in the results."""

Ratio = Annotated[str, BeforeValidator(normalise_ratio)]


class Sampling(Section):
    """The settings of the undersampling study."""

    ratios: Annotated[list[Ratio], LIST, NOT_EMPTY] = list(PAPER_RATIOS)
    """The ratios of the larger class's training rows to the smaller's. `none` keeps all rows."""
    classifiers: Annotated[Classifiers, NOT_EMPTY] = [
        *PAPER_CLASSIFIERS,
        "naive_bayes",
        "logistic_regression",
    ]
    """The classifiers to train at each ratio."""
    protocol: Annotated[str, one_of(PROTOCOLS)] = "nested"
    """Under `nested`, identical rows share a random fold. Under `paper`, they need not."""

    @field_validator("ratios")
    @classmethod
    def _mildest_first(cls, ratios: list[str]) -> list[str]:
        """Sort the ratios from highest to lowest, and refuse two spellings of the same one."""
        spelling_by_value = {ratio_value(ratio): ratio for ratio in ratios}
        for ratio in ratios:
            last_spelling = spelling_by_value[ratio_value(ratio)]
            if last_spelling != ratio:
                raise ValueError(
                    f"{ratio} and {last_spelling} are the same ratio. Remove one of them."
                )
        return sorted(spelling_by_value.values(), key=ratio_value, reverse=True)
