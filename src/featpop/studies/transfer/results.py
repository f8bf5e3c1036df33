"""The study's tidy results, averaged as its report gives them."""

from functools import cached_property

import pandas as pd

from featpop.phrases import count
from featpop.report.results import Results
from featpop.studies.transfer.settings import SETTINGS, Transfer

HOLDS, TELLS_APART = 0.5, 0.5
"""A feature holds if this share of the attacks chose it in every network. It tells networks apart
if their normal rows lie this far from each other in it."""
METHODS = {
    "all": "All features",
    "shortlist": "The shortlist",
    "labels_alone": "Without the other networks",
    "random_reference": "Random rows for the other networks",
    "hidden_attacks": "With 1% of attacks among the normal rows",
    "pooled_lightgbm": "Pooled LightGBM",
    "isolation_forest": "Isolation forest",
}
_RATES = ["recall", "recall_new", "false_alarms"]


class TransferResults(Results):
    @cached_property
    def settings(self) -> Transfer:
        return Transfer(**self.config["transfer"])

    @property
    def networks(self) -> list[str]:
        return list(self.config["networks"])

    @property
    def lead_labels(self) -> int:
        """The number of labels that the headline gives: the nearest to five."""
        return min(self.settings.labels, key=lambda labels: abs(labels - 5))

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The detector's and the controls', told apart by `method`, in the order of the report."""
        own = self.table("evaluation").assign(method=lambda table: table["features"])
        rows = pd.concat([own, self.table("controls").rename(columns={"control": "method"})])
        orders = {"setting": list(SETTINGS), "method": list(METHODS), "network": self.networks}
        return rows.astype({key: pd.CategoricalDtype(order) for key, order in orders.items()})

    def means(self, *by: str) -> pd.DataFrame:
        """Over attacks, then networks, then repeats, unless one of them is among `by`."""
        keys = ["setting", "labels", "method", *by]
        each = self.scores.groupby([*dict.fromkeys([*keys, "network", "repeat"])], observed=True)
        return each[_RATES].mean().groupby(keys, observed=True).mean()

    def mean(self, setting: str, method: str = "all") -> pd.Series:
        """With `lead_labels` under `few_labels`."""
        rows = self.means().xs((setting, method), level=("setting", "method"))
        return rows.loc[self.lead_labels] if setting == "few_labels" else rows.iloc[0]

    def gains(self, setting: str, method: str, over: str) -> pd.Series:
        """In each repeat, the recall that one method has more than another."""
        labels = self.lead_labels if setting == "few_labels" else 0
        recall = self.means("repeat")["recall"].loc[setting, labels]
        return recall[method] - recall[over]

    @cached_property
    def features(self) -> pd.DataFrame:
        """By feature, the most widely chosen first: `lowest` and `mean` share, and `distance`."""
        rows = self.table("features").groupby("feature")
        found = rows.agg(
            lowest=("share", "min"), mean=("share", "mean"), distance=("distance", "max")
        )
        return found.sort_values(["lowest", "mean"], ascending=False, kind="stable")


def given(setting: str, labels: int) -> str:
    """
    >>> given("few_labels", 5)
    'And 5 labels'
    """
    return SETTINGS[setting].format(labels=count(labels, "label"))
