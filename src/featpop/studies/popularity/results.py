"""The study's tidy results, from which its tables, figures and sentences all derive."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from featpop.data.datasets import labelled
from featpop.data.store import Store
from featpop.studies.popularity.evaluation import ListName

CLAIMED = {"Brute Force -Web": 611, "SQL Injection": 87, "Brute Force -XSS": 230}
"""The paper's attacks and their rows."""


@dataclass(frozen=True, eq=False)
class Results:
    config: dict[str, Any]
    store: Store
    sizes: pd.DataFrame
    rankings: pd.DataFrame
    agreement: pd.DataFrame
    popularity: pd.DataFrame
    similarity: pd.DataFrame
    evaluation: pd.DataFrame

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.config["popularity"])

    @property
    def datasets(self) -> list[str]:
        return list(self.config["datasets"])

    @property
    def synthetic(self) -> bool:
        return bool(self.config["data"]["source"] == "demo")

    @property
    def lead_classifier(self) -> str:
        """Fixed beforehand, since picking the best would pick on test rows."""
        classifiers = self.settings["classifiers"]
        return str("lightgbm" if "lightgbm" in classifiers else classifiers[0])

    def loosest(self, method: str) -> ListName:
        return ListName(method, self.settings["fst_a"][0], self.settings["ds_a"][0])

    def features(self, name: ListName) -> list[str]:
        return list(where(self.popularity, **name._asdict())["feature"])

    def title(self, name: ListName) -> str:
        if name.method == "all":
            return "all features"
        return f"{name.ds_a}/{len(self.datasets)} & {name.fst_a}/{len(self.settings['rankers'])}"

    def evaluated(self, protocol: str) -> dict[ListName, pd.DataFrame]:
        """Each list's scores: all features first, then from the loosest to the strictest."""
        scores = where(self.evaluation, protocol=protocol)
        found = {
            ListName(method, *(None if pd.isna(level) else int(level) for level in levels)): rows
            for (method, *levels), rows in scores.groupby(list(ListName._fields), dropna=False)
        }
        order = ["all", *self.settings["methods"]]
        return dict(
            sorted(
                found.items(),
                key=lambda item: (order.index(item[0].method), item[0].ds_a, item[0].fst_a),
            )
        )

    @cached_property
    def web_attacks(self) -> dict[str, str]:
        """The dataset of each of the paper's attacks, if the datasets are just those."""
        if self.config["data"]["format"] != "cic-ids2018" or self.synthetic:
            return {}
        found = {
            label: name
            for label in CLAIMED
            for name, labels in self.config["datasets"].items()
            if (labelled(self.store, labels) == labelled(self.store, [label])).all()
        }
        return found if len(found) == len(self.datasets) == len(CLAIMED) else {}


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with these values."""
    for column, value in values.items():
        table = table[table[column].isna() if value is None else table[column] == value]
    return table
