"""Check the selection against known truths in rows that are not independent.

Real normal flows get three attack labels at random, a whole group or period at a time, so the right
list is empty. With planted features, it holds just those. Labels and plants are synthetic.

    python benchmarks/dependence.py ZEEK_LOG WESTERMO_FLOWS [--seeds 100]
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml

from featpop import FeaturePopularity
from featpop.commands.init import config_text
from featpop.components import Component
from featpop.config import Data
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store.assemble import assemble
from featpop.data.store.datasets import Datasets
from featpop.data.store.protocols import protocol_splits
from featpop.data.store.store import Store
from featpop.io.formats import load_format
from featpop.studies.popularity.evaluation import evaluate

NORMAL = "normal"
ATTACKS = ["one", "two", "three"]
N_FOLDS = 5


@dataclass(frozen=True)
class Flows:
    """The features, group, time and label of each of some flows."""

    table: pd.DataFrame
    groups: np.ndarray
    times: np.ndarray
    labels: np.ndarray


def build_store(path: Path, folder: Path, read_settings: ReadSettings) -> Store:
    """Ingest one file, and make a store of it within `folder`."""
    ingested_file = folder / "ingested.parquet"
    ingest(path, ingested_file, read_settings)
    assemble([ingested_file], [], folder / "store", read_settings)
    return Store(folder / "store")


def normal_flows(path: Path, label: str | None = None) -> Flows:
    """Read the normal flows of a file, with the settings that `featpop init` writes for it."""
    config = yaml.safe_load(config_text([str(path)], label=label))
    data = Data(**config["data"])
    with TemporaryDirectory() as folder:
        store = build_store(path, Path(folder), ReadSettings(**data.read_settings()))
        rows = store.rows(Datasets(store, {}, data.normal or []).normal_strata)
        table = pd.DataFrame(store.take(rows), columns=store.features)
        # The store's category codes become text, so that no selector takes them for numbers.
        for feature in store.preparation.features:
            if feature.categories:
                table[feature.name] = [f"code {code:.0f}" for code in table[feature.name]]
        return Flows(table, store.groups[rows].astype(str), store.times[rows], store.labels(rows))


def labelled(flows: Flows, period: int | None, seed: int) -> Flows:
    """Give each attack label to a random tenth of the groups, and call the other flows normal.

    With `period`, the labels go to periods of that many seconds, and not to groups.
    """
    unit_of_row, _ = pd.factorize(flows.times // period if period else flows.groups)
    n_units = unit_of_row.max() + 1
    tenth_of_unit = np.random.default_rng(seed).permutation(n_units) * 10 // n_units
    label_index = tenth_of_unit[unit_of_row].clip(max=len(ATTACKS))
    return replace(flows, labels=np.array([*ATTACKS, NORMAL])[label_index])


def planted(flows: Flows, seed: int) -> tuple[Flows, set[str]]:
    """Plant a signal in three random measurements, and return the flows and those features.

    In each of the three, 40% of the attack rows get a value from the top tenth of that feature.
    """
    rng = np.random.default_rng(seed)
    table = flows.table.copy()
    measurements = [
        name for name, column in table.select_dtypes("number").items() if column.nunique() > 20
    ]
    planted_features = set(rng.choice(measurements, 3, replace=False).tolist())
    for feature in sorted(planted_features):
        column = table[feature]
        high_values = rng.choice(column.nlargest(column.count() // 10), len(table))
        is_changed = (flows.labels != NORMAL) & (rng.random(len(table)) < 0.4)
        table[feature] = column.mask(is_changed, high_values)
    return replace(flows, table=table), planted_features


def exclusive_or(flows: Flows, seed: int) -> Flows:
    """Add the random columns `one` and `other`, whose signs differ in just the attack rows."""
    first, second = np.random.default_rng(seed).normal(size=(2, len(flows.table)))
    second = np.abs(second) * np.sign(first) * np.where(flows.labels == NORMAL, 1, -1)
    return replace(flows, table=flows.table.assign(one=first, other=second))


def lists(
    flows: Flows, seed: int, methods: tuple[str, ...] = ("shortlist", "calibrated")
) -> list[set[str]]:
    """Return the features that each method selects when it knows the flows' groups and times."""
    selections = []
    for method in methods:
        selector = FeaturePopularity(NORMAL, method=method, random_state=seed)
        selector.fit(flows.table, flows.labels, flows.groups, flows.times)
        selections.append(set(selector.feature_names_in_[selector.support_]))
    return selections


def auc(flows: Flows, split_kind: str, seed: int) -> float:
    """Return LightGBM's mean AUC on all features, over one repeat of five nested folds.

    `split_kind` is `rows`, `groups` or `time`.
    """
    table = flows.table.assign(label=flows.labels, hosts="h" + flows.groups, at=flows.times)
    read_settings = ReadSettings(
        format=load_format("table"), label="label", groups=["hosts"], time=["at"]
    )
    no_lists = pd.DataFrame(columns=["scope", "method", "fst_a", "ds_a", "feature"])
    with TemporaryDirectory() as folder:
        path = Path(folder, "flows.parquet")
        table.to_parquet(path)
        store = build_store(path, Path(folder), read_settings)
        datasets = Datasets(store, {attack: [attack] for attack in ATTACKS}, [NORMAL])
        splits = protocol_splits(datasets, "nested", folds=N_FOLDS, repeats=1, seed=seed)
        scores = [
            evaluate(
                datasets,
                splits.where(split=split_kind),
                lists=no_lists,
                nested_lists=[],
                classifier=Component("lightgbm"),
                fold=fold,
                repeats=[0],
                seed=seed,
                max_rows=5000,
            )
            for fold in range(N_FOLDS)
        ]
    return pd.concat(scores).groupby("dataset")["auc"].mean().mean()


def finds_planted_features(flows: Flows, seed: int) -> bool:
    """Return whether both methods list the three planted features and at most one more."""
    flows, planted_features = planted(flows, seed)
    return all(
        planted_features <= features and len(features) <= 4 for features in lists(flows, seed)
    )


def finds_exclusive_or(flows: Flows, seed: int) -> bool:
    """Return whether the shortlist has both columns of an exclusive-or."""
    (shortlist,) = lists(exclusive_or(flows, seed), seed, ("shortlist",))
    return {"one", "other"} <= shortlist


def run_checks(flows: Flows, period: int | None, seeds: range) -> str:
    """Label the flows anew for each seed, and return the results of all checks as one line.

    The plants and the exclusive-or get a tenth of the seeds, and the AUC gets a fifth.
    """
    plant_seeds = seeds[: len(seeds) // 10]
    auc_seeds = seeds[: len(seeds) // 5]
    n_false_lists = sum(any(lists(labelled(flows, period, seed), seed)) for seed in seeds)
    n_plants_found = n_pairs_found = 0
    for seed in plant_seeds:
        labelled_flows = labelled(flows, period, seed)
        n_plants_found += finds_planted_features(labelled_flows, seed)
        n_pairs_found += finds_exclusive_or(labelled_flows, seed)
    split_kind = "time" if period else "groups"
    mean_auc = np.mean([auc(labelled(flows, period, seed), split_kind, seed) for seed in auc_seeds])
    return (
        f"a false list in {n_false_lists} of {len(seeds)};"
        f" the plants in {n_plants_found} of {len(plant_seeds)};"
        f" the exclusive-or in {n_pairs_found} of {len(plant_seeds)}; AUC {mean_auc:.3f}"
    )


def main() -> None:
    """Print the results of the checks for labels by pair of hosts, and for labels by period."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zeek", type=Path)
    parser.add_argument("westermo", type=Path)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    zeek = normal_flows(options.zeek)
    westermo = normal_flows(options.westermo, "IT_M_Label")
    seeds = range(options.first, options.first + options.seeds)
    for title, flows, period in (
        ("Zeek, by pair of hosts", zeek, None),
        ("Zeek, by two minutes", zeek, 120),
        ("Westermo, by one minute", westermo, 60),
    ):
        print(f"{title}: {run_checks(flows, period, seeds)}", flush=True)


if __name__ == "__main__":
    main()
