"""Check the selection against known truths in real flows: shuffled labels, and planted features.

The script takes a CSE-CIC-IDS2018 file with the three web attacks.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from featpop import FeaturePopularity
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store.assemble import assemble
from featpop.data.store.store import Store
from featpop.io.formats import load_format

NORMAL = "Benign"
ATTACKS = [labels[0] for labels in load_format("cic-ids2018").datasets.values()]
"""The labels of the three web attacks."""
PLANTED = {"FIN_Flag_Count", "URG_Flag_Count", "Bwd_IAT_Mean", "Fwd_Packet_Length_Max"}
"""The features in which `planted` makes the attack rows stand out."""


class Flows(NamedTuple):
    """The features and the label of each of some flows."""

    table: pd.DataFrame
    labels: np.ndarray


def web_flows(path: Path) -> Flows:
    """Read the normal flows and the web attacks of a file, cleaned as the workflow cleans them."""
    read_settings = ReadSettings(format=load_format("cic-ids2018"), label="Label")
    with TemporaryDirectory() as folder:
        ingested_file = Path(folder, "ingested.parquet")
        store_folder = Path(folder, "store")
        ingest(path, ingested_file, read_settings)
        assemble([ingested_file], [], store_folder, read_settings)
        store = Store(store_folder)
        rows = store.rows(store.strata["label"].isin([NORMAL, *ATTACKS]).to_numpy())
        labels = np.array(store.strata["label"], str)[store.stratum[rows]]
        return Flows(pd.DataFrame(store.take(rows), columns=store.features), labels)


def shuffled(flows: Flows, seed: int, copies: int = 1) -> Flows:
    """Shuffle the labels, and then repeat every row with its new label `copies` times."""
    labels = np.random.default_rng(seed).permutation(flows.labels)
    rows = np.tile(np.arange(len(labels)), copies)
    return Flows(flows.table.iloc[rows], labels[rows])


def planted(flows: Flows, seed: int) -> Flows:
    """Return flows in which only the `PLANTED` features tell attacks from normal rows.

    Random normal rows stand in for the attacks. In each planted feature, 40% of those rows get a
    value from the top percent of that feature.
    """
    rng = np.random.default_rng(seed)
    table = flows.table[flows.labels == NORMAL].copy()
    attack_labels = flows.labels[flows.labels != NORMAL]
    normal_labels = [NORMAL] * (len(table) - len(attack_labels))
    labels = rng.permutation([*attack_labels, *normal_labels])
    for feature in sorted(PLANTED):
        column = table[feature].to_numpy()
        # A rare flag's 99th percentile is 0, which is no high value.
        lowest_high_value = max(1, np.quantile(column, 0.99))
        high_values = rng.choice(column[column >= lowest_high_value], len(column))
        is_changed = (labels != NORMAL) & (rng.random(len(column)) < 0.4)
        table[feature] = np.where(is_changed, high_values, column)
    return Flows(table, labels)


def selected(flows: Flows, method: str, seed: int) -> set[str]:
    """Return the features that a method selects."""
    selector = FeaturePopularity(NORMAL, method=method, random_state=seed)
    return set(selector.fit(flows.table, flows.labels).get_feature_names_out())


def check_shuffled_labels(flows: Flows, method: str, copies: int) -> str:
    """Return a line on how often shuffled labels give an empty list, as they should."""
    sizes = [len(selected(shuffled(flows, seed, copies), method, seed)) for seed in range(20)]
    return f"{method}, shuffled x{copies}: {sizes.count(0)} of 20 empty, {np.mean(sizes)} long"


def check_planted_features(flows: Flows, method: str) -> str:
    """Return a line on how often the list has the planted features and at most one more."""
    lists = [selected(planted(flows, seed), method, seed) for seed in range(10)]
    n_right = sum(features >= PLANTED and len(features) <= 5 for features in lists)
    counts = [(len(features & PLANTED), len(features - PLANTED)) for features in lists]
    return f"{method}, planted: {n_right} of 10 right; planted and others: {counts}"


def check_single_attack(flows: Flows, method: str) -> str:
    """Return a line on how often shuffled labels give a list when there is only one attack."""
    is_kept = np.isin(flows.labels, [NORMAL, ATTACKS[0]])
    flows = Flows(flows.table[is_kept], flows.labels[is_kept])
    n_wrong = sum(bool(selected(shuffled(flows, seed), method, seed)) for seed in range(200))
    return f"{method}, one dataset, shuffled: {n_wrong} of 200 not empty"


def main() -> None:
    """Print the result of each check for each method."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    flows = web_flows(parser.parse_args().file)
    for method in ("calibrated", "shortlist", "paper"):
        for copies in (1, 5):
            print(check_shuffled_labels(flows, method, copies))
        print(check_planted_features(flows, method), flush=True)
        if method != "paper":
            print(check_single_attack(flows, method), flush=True)


if __name__ == "__main__":
    main()
