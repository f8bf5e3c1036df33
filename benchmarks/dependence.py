"""Known truths for rows that are not independent.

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

ATTACKS = ["one", "two", "three"]


@dataclass(frozen=True)
class Flows:
    table: pd.DataFrame
    groups: np.ndarray
    times: np.ndarray
    labels: np.ndarray


def stored(path: Path, folder: Path, read_settings: ReadSettings) -> Store:
    ingest(path, folder / "part.parquet", read_settings)
    assemble([folder / "part.parquet"], [], folder / "store", read_settings)
    return Store(folder / "store")


def normal_flows(path: Path, label: str | None = None) -> Flows:
    with TemporaryDirectory() as name:
        (config := Path(name, "my.yaml")).write_text(config_text([str(path)], label=label))
        data = Data(**yaml.safe_load(config.read_text())["data"])
        store = stored(path, Path(name), ReadSettings(**data.read_settings()))
        rows = store.rows(Datasets(store, {}, data.normal or []).normal_strata)
        table = pd.DataFrame(store.take(rows), columns=store.features)
        for feature in store.preparation.features:
            if feature.categories:
                table[feature.name] = [f"code {code:.0f}" for code in table[feature.name]]
        return Flows(table, store.groups[rows].astype(str), store.times[rows], store.labels(rows))


def labelled(flows: Flows, period: int | None, seed: int) -> Flows:
    """A tenth of the pairs of hosts for each attack, or of the periods of this many seconds."""
    unit = pd.factorize(flows.times // period if period else flows.groups)[0]
    tenth = np.random.default_rng(seed).permutation(unit.max() + 1) * 10 // (unit.max() + 1)
    return replace(flows, labels=np.array([*ATTACKS, "normal"])[tenth[unit].clip(max=3)])


def planted(flows: Flows, seed: int) -> tuple[Flows, set[str]]:
    """Three measurements get a value from their top tenth in 40% of the attack rows."""
    rng, table = np.random.default_rng(seed), flows.table.copy()
    varied = [
        name for name, column in table.select_dtypes("number").items() if column.nunique() > 20
    ]
    plants = set(rng.choice(varied, 3, replace=False).tolist())
    for name in sorted(plants):
        high = rng.choice(table[name].nlargest(table[name].count() // 10), len(table))
        table[name] = table[name].mask(
            (flows.labels != "normal") & (rng.random(len(table)) < 0.4), high
        )
    return replace(flows, table=table), plants


def exclusive_or(flows: Flows, seed: int) -> Flows:
    """Two added columns whose signs differ in just the attack rows."""
    rng = np.random.default_rng(seed)
    one, other = rng.normal(size=(2, len(flows.table)))
    other = np.abs(other) * np.sign(one) * np.where(flows.labels == "normal", 1, -1)
    return replace(flows, table=flows.table.assign(one=one, other=other))


def lists(
    flows: Flows, seed: int, methods: tuple[str, ...] = ("shortlist", "calibrated")
) -> list[set[str]]:
    selectors = (
        FeaturePopularity("normal", method=method, random_state=seed) for method in methods
    )
    fitted = (s.fit(flows.table, flows.labels, flows.groups, flows.times) for s in selectors)
    return [set(selector.feature_names_in_[selector.support_]) for selector in fitted]


def auc(flows: Flows, split: str, seed: int) -> float:
    """LightGBM on all features, over one repeat of five nested folds of this kind."""
    with TemporaryDirectory() as name:
        path = Path(name, "flows.parquet")
        flows.table.assign(label=flows.labels, hosts="h" + flows.groups, at=flows.times).to_parquet(
            path
        )
        read_settings = ReadSettings(
            format=load_format("table"), label="label", groups=["hosts"], time=["at"]
        )
        datasets = Datasets(
            stored(path, Path(name), read_settings), {a: [a] for a in ATTACKS}, ["normal"]
        )
        splits = protocol_splits(datasets, "nested", 5, 1, seed).where(split=split)
        none = pd.DataFrame(columns=["scope", "method", "fst_a", "ds_a", "feature"])
        scores = [
            evaluate(datasets, splits, none, [], Component("lightgbm"), f, [0], seed, 5000)
            for f in range(5)
        ]
    return pd.concat(scores).groupby("dataset")["auc"].mean().mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zeek", type=Path)
    parser.add_argument("westermo", type=Path)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    zeek, westermo = normal_flows(options.zeek), normal_flows(options.westermo, "IT_M_Label")
    seeds = range(options.first, options.first + options.seeds)
    tenth, fifth = seeds[: len(seeds) // 10], seeds[: len(seeds) // 5]
    for setting, flows, period in (
        ("Zeek, by pair of hosts", zeek, None),
        ("Zeek, by two minutes", zeek, 120),
        ("Westermo, by one minute", westermo, 60),
    ):
        wrong = sum(any(lists(labelled(flows, period, seed), seed)) for seed in seeds)
        found = pairs = 0
        for seed in tenth:
            with_plants, plants = planted(labelled(flows, period, seed), seed)
            found += all(plants <= one and len(one) <= 4 for one in lists(with_plants, seed))
            pairs += {"one", "other"} <= lists(
                exclusive_or(labelled(flows, period, seed), seed), seed, ("shortlist",)
            )[0]
        split = "time" if period else "groups"
        mean = np.mean([auc(labelled(flows, period, seed), split, seed) for seed in fifth])
        print(
            f"{setting}: a false list in {wrong} of {len(seeds)};"
            f" the plants in {found} of {len(tenth)};"
            f" the exclusive-or in {pairs} of {len(tenth)}; AUC {mean:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
