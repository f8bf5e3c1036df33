"""What the study's sentences, tables and figures ask of its results."""

import re
from collections.abc import Iterable
from functools import cached_property
from zipfile import ZipFile

import pandas as pd

from featpop.arrays import Mask
from featpop.data import SPLIT_KINDS
from featpop.data.store.datasets import Datasets, labelled
from featpop.data.store.store import Store
from featpop.phrases import names
from featpop.report.results import Results
from featpop.selection import ListName
from featpop.selection.chance.thresholds import level
from featpop.studies.popularity.settings import Popularity

CLAIMED = {"Brute Force -Web": 611, "SQL Injection": 87, "Brute Force -XSS": 230}
"""The paper's attacks and their rows."""


class PopularityResults(Results):
    @cached_property
    def store(self) -> Store:
        return Store(self._path("store"))

    @cached_property
    def has_detector(self) -> bool:
        """Whether the run saved a detector, which not all data allows."""
        with ZipFile(self._path("detector_files")) as archive:
            return bool(archive.namelist())

    @cached_property
    def normal_strata(self) -> Mask:
        return Datasets(
            self.store, self.config["datasets"], self.config["data"]["normal"]
        ).normal_strata

    @cached_property
    def settings(self) -> Popularity:
        return Popularity(**self.config["popularity"])

    @property
    def datasets(self) -> list[str]:
        return list(self.config["datasets"])

    @property
    def lead(self) -> ListName:
        return self.loosest(self.settings.lead_method)

    def loosest(self, method: str) -> ListName:
        return ListName.loosest(method, self.settings.fst_a, self.settings.ds_a)

    def features(self, name: ListName) -> list[str]:
        if name.method == "shortlist":
            return list(self.table("shortlist")["feature"])
        if name.method in self.settings.others:
            return list(self.table("other_lists", method=name.method)["feature"])
        return list(self.table("popularity", **name._asdict())["feature"])

    def which(self, datasets: Iterable[str]) -> str:
        """These datasets, for a sentence."""
        chosen = sorted(set(datasets), key=self.datasets.index)
        return (
            f"all {len(chosen)} datasets"
            if len(chosen) == len(self.datasets) > 2
            else names(chosen, 4)
        )

    def title(self, name: ListName, method: bool = True) -> str:
        if name.fst_a is None:
            return "all features" if name.method == "all" else name.method
        votes = f"{name.ds_a}/{len(self.datasets)} & {name.fst_a}/{len(self.settings.rankers)}"
        return f"{name.method} {votes}" if method else votes

    def rates(self, name: ListName) -> pd.DataFrame:
        """Columns rate and chance_rate, by feature."""
        return self.table("chance", **name._asdict()).set_index("feature")[["rate", "chance_rate"]]

    def by_chance(self, name: ListName) -> pd.Series:
        """The list's mean_length, and how often it is empty, with shuffled labels."""
        return self.table("stability", **name._asdict(), across="shuffled").iloc[0]

    def beat_chance(self, ds_a: int) -> pd.DataFrame:
        """The screen's rows that pass, where `ds_a` datasets must agree."""
        screen = self.table("screen")
        return screen[screen["p"] <= level(ds_a, len(self.datasets))]

    @cached_property
    def lead_splits(self) -> dict[str, str]:
        """For each dataset, the kind of split on which the leading list catches the least."""
        name = self.lead if self.features(self.lead) else ListName("all")
        recall = pd.DataFrame(
            {kind: self.means(name, split=kind)["recall_1pct"] for kind in reversed(SPLIT_KINDS)}
        )
        return recall.fillna({"rows": 2}).idxmin(axis=1).to_dict()

    def of_lead_splits(self, table: str, protocol: str, **values: object) -> pd.DataFrame:
        """A protocol's rows of this table. Under `nested`, only each dataset's lead split."""
        rows = self.table(table, protocol=protocol, **values)
        return (
            rows[rows["split"] == rows["dataset"].map(self.lead_splits)]
            if protocol == "nested"
            else rows
        )

    @cached_property
    def group_words(self) -> tuple[str, str]:
        """What to call one group, and several."""
        columns = next((part.groups for part in self.store.files if part.groups), ["ip", "ip"])
        are_hosts = len(columns) == 2 and all(
            re.search("(?i)ip|addr|host|mac|_h$|source|dest", c) for c in columns
        )
        return ("pair of hosts", "pairs of hosts") if are_hosts else ("group", "groups")

    def split_words(self, kind: str) -> str:
        return SPLIT_KINDS[kind].replace("groups", self.group_words[1].split()[-1])

    def evaluated(self, protocol: str) -> dict[ListName, pd.DataFrame]:
        """Each list's scores: all features first, then each method's from the loosest on."""
        lists = self.of_lead_splits("evaluation", protocol).groupby(
            list(ListName._fields), dropna=False
        )
        found = {ListName.of(*name): rows for name, rows in lists}
        order = ["all", *self.settings.methods, *self.settings.others]
        ordered = sorted(found, key=lambda name: (order.index(name.method), name.ds_a, name.fst_a))
        return {name: found[name] for name in ordered}

    def means(
        self, name: ListName, protocol: str | None = None, split: str | None = None
    ) -> pd.DataFrame:
        """The lead classifier's mean metrics by dataset; NaN if the list was not evaluated."""
        protocol = protocol or self.settings.lead_protocol
        values = {"classifier": self.settings.lead_classifier, **name._asdict()}
        if split:
            scores = self.table("evaluation", protocol=protocol, split=split, **values)
        else:
            scores = self.of_lead_splits("evaluation", protocol, **values)
        return scores.groupby("dataset").mean(numeric_only=True).reindex(self.datasets)

    @property
    def best_baseline(self) -> str:
        return max(self.settings.baselines, key=lambda m: self.means(ListName(m))["auc"].mean())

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
