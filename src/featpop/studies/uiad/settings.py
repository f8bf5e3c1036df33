"""The `uiad` section of the config."""

from pydantic import Field

from featpop.selection.component_settings import Classifiers
from featpop.settings import Section, Share


class Uiad(Section):
    """The settings of the UIAD study."""

    runs: int = Field(default=5, ge=1, le=100)
    """The number of times to select features, train and test, each time with another seed."""
    false_alarms: Share = 0.005
    """The share of normal rows that each of UIAD's two stages may flag.

    It is measured on normal training rows that are held out in turn. The default is half of the
    paper's 1%.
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
    """The largest number of rows to use of normal traffic, and of each attack.

    The limit applies separately to `data.files` and to `data.test_files`.
    """
