"""Look up what the study's sentences, tables and figures need in its tidy results."""

import re
from collections.abc import Iterable
from functools import cached_property
from zipfile import ZipFile

import pandas as pd

from featpop.arrays import Mask
from featpop.data import SPLIT_KINDS
from featpop.data.store.datasets import Datasets, labelled
from featpop.data.store.store import Store
from featpop.io.sources import official
from featpop.phrases import names
from featpop.report.results import Results
from featpop.report.titles import proper_name
from featpop.selection import ListName
from featpop.selection.chance.thresholds import level
from featpop.studies.popularity.lists import NAME_COLUMNS
from featpop.studies.popularity.settings import Popularity

PAPER_ATTACK_ROWS = official.WEB_ATTACK_ROWS
"""The number of rows that the paper reports for each of its attacks, by label."""
HOST_COLUMN = re.compile("(?i)ip|addr|host|mac|_h$|source|dest")
"""Matches the name of a column that probably holds the address of a host."""


class PopularityResults(Results):
    """The tidy results of the popularity study, with the look-ups that its report shares."""

    @cached_property
    def settings(self) -> Popularity:
        """The `popularity` section of the run's config."""
        return Popularity(**self.config["popularity"])

    @cached_property
    def store(self) -> Store:
        """The store of the run's rows."""
        return Store(self._path("store"))

    @property
    def datasets(self) -> list[str]:
        """The names of the datasets, in the order of the config."""
        return list(self.config["datasets"])

    @cached_property
    def normal_strata(self) -> Mask:
        """A mask of the store's strata that hold normal rows."""
        datasets = Datasets(self.store, self.config["datasets"], self.config["data"]["normal"])
        return datasets.normal_strata

    @cached_property
    def has_detector(self) -> bool:
        """Whether the run saved a detector, which not all data allows."""
        with ZipFile(self._path("detector_files")) as archive:
            return bool(archive.namelist())

    @cached_property
    def web_attacks(self) -> dict[str, str]:
        """The name of the dataset for each of the paper's three labels.

        This is empty unless the run has exactly those three datasets, in real data of the paper's
        format.
        """
        if self.config["data"]["format"] != "cic-ids2018" or self.synthetic:
            return {}
        dataset_of_label = {}
        for label in PAPER_ATTACK_ROWS:
            for dataset, labels in self.config["datasets"].items():
                if (labelled(self.store, labels) == labelled(self.store, [label])).all():
                    dataset_of_label[label] = dataset
        is_complete = len(dataset_of_label) == len(self.datasets) == len(PAPER_ATTACK_ROWS)
        return dataset_of_label if is_complete else {}

    # The lists of features.

    @property
    def lead_list(self) -> ListName:
        """The name of the leading list, which the report presents and the detector uses."""
        return self.loosest_list(self.settings.lead_method)

    @property
    def tested_list(self) -> ListName:
        """The list whose scores the report presents: the leading list, or all features if none."""
        return self.lead_list if self.features(self.lead_list) else ListName("all")

    @property
    def has_findings(self) -> bool:
        """Whether the leading list has features, or any feature beats chance for some attack."""
        if self.features(self.lead_list):
            return True
        return self.lead_list.method != "paper" and not self.passed_screen(ds_a=1).empty

    @property
    def rankers_disagree(self) -> bool:
        """Whether the leading list is empty although a feature beats chance for enough attacks."""
        needed = self.settings.ds_a[0]
        is_shared = (self.passed_screen(needed)["feature"].value_counts() >= needed).any()
        return bool(is_shared) and not self.features(self.lead_list)

    def loosest_list(self, method: str) -> ListName:
        """Return the name of the method's only list, or of its list that needs the fewest votes."""
        return ListName.loosest(method, self.settings.fst_a, self.settings.ds_a)

    def features(self, name: ListName) -> list[str]:
        """Return the features of this list, as selected from all rows."""
        if name.method == "shortlist":
            return list(self.table("shortlist")["feature"])
        if name.method in self.settings.other_list_names:
            return list(self.table("other_lists", method=name.method)["feature"])
        return list(self.table("popularity", **name._asdict())["feature"])

    def listing_rates(self, name: ListName) -> pd.DataFrame:
        """Return how often each feature is on this list, indexed by feature.

        The column `rate` is for the draws with real labels, and `chance_rate` for shuffled ones.
        """
        rates = self.table("chance", **name._asdict()).set_index("feature")
        return rates[["rate", "chance_rate"]]

    def with_shuffled_labels(self, name: ListName) -> pd.Series:
        """Return this list's `mean_length`, and how often it is `empty`, with shuffled labels."""
        return self.table("stability", **name._asdict(), across="shuffled").iloc[0]

    def passed_screen(self, ds_a: int) -> pd.DataFrame:
        """Return the rows of the table `screen` that pass when `ds_a` datasets must agree."""
        screen = self.table("screen")
        return screen[screen["p"] <= level(ds_a, len(self.datasets))]

    # The scores of the cross-validation.

    @cached_property
    def hardest_splits(self) -> dict[str, str]:
        """The kind of split on which the leading list has the lowest recall, by dataset.

        If that list is empty, all features take its place. A tie goes to the kind that comes last
        in `SPLIT_KINDS`, and a dataset without any score gets `rows`.
        """
        recall_by_kind = {
            kind: self.mean_metrics(self.tested_list, split=kind)["recall_1pct"]
            for kind in reversed(SPLIT_KINDS)
        }
        above_any_recall = 2
        recall = pd.DataFrame(recall_by_kind).fillna({"rows": above_any_recall})
        return recall.idxmin(axis=1).to_dict()

    def on_hardest_splits(self, table: str, protocol: str, **values: object) -> pd.DataFrame:
        """Return the table's rows with this protocol and these values, on the hardest splits.

        The paper's protocol has only one kind of split, so all its rows are returned.
        """
        rows = self.table(table, protocol=protocol, **values)
        if protocol != "nested":
            return rows
        return rows[rows["split"] == rows["dataset"].map(self.hardest_splits)]

    def scores_by_list(self, protocol: str) -> dict[ListName, pd.DataFrame]:
        """Return each evaluated list's rows of the table `evaluation`, on the hardest splits.

        All features come first. The lists of each method follow, from the loosest to the strictest.
        """
        scores = self.on_hardest_splits("evaluation", protocol)
        by_name = {
            ListName.of(*fields): rows
            for fields, rows in scores.groupby(NAME_COLUMNS, dropna=False)
        }
        methods = ["all", *self.settings.methods, *self.settings.other_list_names]
        order = sorted(
            by_name, key=lambda name: (methods.index(name.method), name.ds_a, name.fst_a)
        )
        return {name: by_name[name] for name in order}

    def mean_metrics(
        self, name: ListName, protocol: str | None = None, split: str | None = None
    ) -> pd.DataFrame:
        """Return the lead classifier's mean metrics with this list, indexed by dataset.

        By default, they are for the lead protocol and each dataset's hardest kind of split. A
        dataset on which the list was not evaluated has a row of NaN.
        """
        protocol = protocol or self.settings.lead_protocol
        values = {"classifier": self.settings.lead_classifier, **name._asdict()}
        if split:
            scores = self.table("evaluation", protocol=protocol, split=split, **values)
        else:
            scores = self.on_hardest_splits("evaluation", protocol, **values)
        return scores.groupby("dataset").mean(numeric_only=True).reindex(self.datasets)

    @cached_property
    def best_baseline(self) -> str:
        """The baseline with the highest mean AUC. The config must have at least one baseline."""
        return max(
            self.settings.baselines,
            key=lambda baseline: self.mean_metrics(ListName(baseline))["auc"].mean(),
        )

    @cached_property
    def test_file_scores(self) -> pd.DataFrame:
        """The leading list's rows of `held_out`, for the attacks that occur in the test files."""
        if not self.has("held_out") or not self.features(self.lead_list):
            return pd.DataFrame(columns=["dataset"])
        return self.table("held_out", method=self.lead_list.method).query("attack_rows > 0")

    # Words for sentences, headings and legends.

    def list_title(self, name: ListName, with_method: bool = True) -> str:
        """Return what to call a list, such as `RFE` or `paper vote (2/3 attacks & 4/7 rankers)`.

        The fractions say how many of the datasets, and how many of the rankers, must agree.
        `with_method` says whether the method's name precedes them.
        """
        if name.fst_a is None:
            return "all features" if name.method == "all" else proper_name(name.method)
        attacks = f"{name.ds_a}/{len(self.datasets)} attacks"
        votes = f"{attacks} & {name.fst_a}/{len(self.settings.rankers)} rankers"
        return f"{name.method} vote ({votes})" if with_method else votes

    def dataset_words(self, datasets: Iterable[str]) -> str:
        """Return a phrase for these datasets, such as `bf and sql` or `all 3 attacks`."""
        in_order = sorted(set(datasets), key=self.datasets.index)
        if len(in_order) == len(self.datasets) > 2:
            return f"all {len(in_order)} attacks"
        return names(in_order, 4)

    @cached_property
    def group_words(self) -> tuple[str, str]:
        """What to call a group, in the singular and in the plural."""
        group_columns = next((file.groups for file in self.store.files if file.groups), None)
        is_pair_of_hosts = group_columns is None or (
            len(group_columns) == 2 and all(map(HOST_COLUMN.search, group_columns))
        )
        return ("pair of hosts", "pairs of hosts") if is_pair_of_hosts else ("group", "groups")

    def split_words(self, kind: str) -> str:
        """Return what a kind of split tests on, such as `random rows` or `unseen hosts`."""
        hosts_or_groups = self.group_words[1].split()[-1]
        return SPLIT_KINDS[kind].replace("groups", hosts_or_groups)
