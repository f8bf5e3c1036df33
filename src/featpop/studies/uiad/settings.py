"""The `uiad` section of the config."""

from pydantic import Field

from featpop.selection.component_settings import Classifiers
from featpop.settings import Section, Share


class Uiad(Section):
    """The settings of the UIAD study."""

    runs: int = Field(default=5, ge=1, le=100)
    """How often to select, train and test, each time with another seed."""
    false_alarms: Share = 0.005
    """The share of normal training rows that each stage may flag out of sample.

    The default is half of the paper's 1%.
    """
    classifiers: Classifiers = [
        "naive_bayes",
        "svm",
        "mlp",
        "decision_table",
        "decision_tree",
        "random_forest",
        "adaboost_forest",
    ]
    """The baseline classifiers with which UIAD is compared."""
    max_rows: int = Field(default=50_000, ge=100)
    """The most rows of normal traffic and of each attack, from `files` and from `test_files`."""
