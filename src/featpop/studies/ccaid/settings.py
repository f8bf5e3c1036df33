"""The `ccaid` section of the config."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field, PositiveInt

from featpop.io.names import label_key
from featpop.selection.component_settings import Classifiers
from featpop.settings import Section, one_of


class Ccaid(Section):
    forest: Annotated[str, one_of(("importance", "forward"))] = "importance"
    """How the random forest makes its list."""
    top_n: PositiveInt = 20
    """The length of the lists of chi-squared and the forest."""
    classifiers: Classifiers = [
        "decision_tree",
        "random_forest",
        "knn",
        "naive_bayes",
        "mlp",
        "adaboost",
        "logistic_regression",
        "lda",
        "linear_svm",
        "lightgbm",
    ]
    """The baselines."""
    bags: PositiveInt = 10
    """The forests in the multi-class engine."""
    validation_folds: int = Field(default=10, ge=2, le=100)
    max_rows: int = Field(default=100_000, ge=100)
    """The most rows of normal traffic and of each category, from the files and the test files."""


def check_categories(datasets: Mapping[str, Sequence[str]]) -> None:
    if "normal" in datasets:
        raise ValueError("datasets: to ccaid, `normal` is no attack. Give the dataset another name")
    owners: dict[str, str] = {}
    for name, labels in datasets.items():
        for label in labels:
            if (owner := owners.setdefault(label_key(label), name)) != name:
                raise ValueError(
                    f"datasets: ccaid gives each attack one type, but {label!r} is in both"
                    f" {owner!r} and {name!r}"
                )
