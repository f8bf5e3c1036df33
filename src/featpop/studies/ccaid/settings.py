"""The `ccaid` section of the config."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field, PositiveInt

from featpop.io.names import label_key
from featpop.selection.component_settings import Classifiers
from featpop.settings import Section, one_of


class Ccaid(Section):
    """The settings of the CCAID study."""

    forest: Annotated[str, one_of(("importance", "forward"))] = "importance"
    """How the random forest makes its list of features.

    `importance` ranks them by the forest's importances, and `forward` adds one at a time by forward
    selection.
    """
    top_n: PositiveInt = 20
    """The largest number of features that chi-squared and the random forest each list."""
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
    """The baseline classifiers to compare with CCAID's binary engine, which detects attacks."""
    bags: PositiveInt = 10
    """The number of random forests in the multi-class engine, which names an attack's type."""
    validation_folds: int = Field(default=10, ge=2, le=100)
    """The number of folds of the cross-validation within the validation rows."""
    max_rows: int = Field(default=100_000, ge=100)
    """The largest number of rows to use of normal traffic, and of each attack.

    The limit applies separately to `data.files` and to `data.test_files`.
    """


def check_categories(datasets: Mapping[str, Sequence[str]]) -> None:
    """Raise a ValueError if a dataset is named `normal`, or if a label is in two datasets."""
    if "normal" in datasets:
        raise ValueError(
            "datasets: ccaid reserves the name `normal` for normal traffic. Give the dataset"
            " another name."
        )
    dataset_by_label: dict[str, str] = {}
    for dataset, labels in datasets.items():
        for label in labels:
            first_dataset = dataset_by_label.setdefault(label_key(label), dataset)
            if first_dataset != dataset:
                raise ValueError(
                    f"datasets: ccaid gives each attack one type, but {label!r} is in both"
                    f" {first_dataset!r} and {dataset!r}. Remove the label from one of them."
                )
