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
    """The class ratios to which the training rows are undersampled.

    `9:1` means nine rows of the larger class for each row of the smaller class, and `none` keeps
    all rows. A ratio needs no quotes in YAML.
    """
    classifiers: Annotated[Classifiers, NOT_EMPTY] = [
        *PAPER_CLASSIFIERS,
        "naive_bayes",
        "logistic_regression",
    ]
    """The classifiers to train at each ratio."""
    protocol: Annotated[str, one_of(PROTOCOLS)] = "nested"
    """How the classifiers are tested.

    `nested` tests on random rows, unseen groups and later traffic, and keeps identical rows in the
    same random fold. `paper` tests only on random rows, and a test row may then be identical to a
    training row.
    """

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
