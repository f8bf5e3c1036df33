"""The `sampling` section of the config."""

from typing import Annotated

from pydantic import BeforeValidator, field_validator

from featpop.learners.catalog import PAPER_CLASSIFIERS
from featpop.selection.component_settings import Classifiers
from featpop.settings import LIST, NOT_EMPTY, PROTOCOLS, Section, one_of
from featpop.studies.sampling.ratios import PAPER_RATIOS, size, spelt

METRICS = {"auc": "AUC", "auprc": "AUPRC"}


class Sampling(Section):
    ratios: Annotated[list[Annotated[str, BeforeValidator(spelt)]], LIST, NOT_EMPTY] = list(
        PAPER_RATIOS
    )
    """The larger class's training rows to the smaller's, or `none` for all rows."""
    classifiers: Annotated[Classifiers, NOT_EMPTY] = [
        *PAPER_CLASSIFIERS,
        "naive_bayes",
        "logistic_regression",
    ]
    protocol: Annotated[str, one_of(PROTOCOLS)] = "nested"
    """Under `nested`, identical rows share a fold; under `paper` they need not."""

    @field_validator("ratios")
    @classmethod
    def _mildest_first(cls, ratios: list[str]) -> list[str]:
        by_size = {size(ratio): ratio for ratio in ratios}
        for ratio in ratios:
            if (other := by_size[size(ratio)]) != ratio:
                raise ValueError(f"{ratio} and {other} are the same ratio")
        return sorted(by_size.values(), key=size, reverse=True)
