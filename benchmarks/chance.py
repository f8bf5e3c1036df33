"""Check the selection against known truths in real flows: shuffled labels, and planted features.

Takes a CSE-CIC-IDS2018 file with the three web attacks.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from featpop import FeaturePopularity
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store.assemble import assemble
from featpop.data.store.store import Store
from featpop.io.formats import load_format

LABELS = ["Benign", *(labels[0] for labels in load_format("cic-ids2018").datasets.values())]
PLANTED = {"FIN_Flag_Count", "URG_Flag_Count", "Bwd_IAT_Mean", "Fwd_Packet_Length_Max"}

Flows = tuple[pd.DataFrame, np.ndarray]


def web_flows(path: Path) -> Flows:
    with TemporaryDirectory() as name:
        part, folder = Path(name, "part.parquet"), Path(name, "store")
        ingest(
            path,
            part,
            read_settings := ReadSettings(format=load_format("cic-ids2018"), label="Label"),
        )
        assemble([part], [], folder, read_settings)
        store = Store(folder)
        rows = store.rows(store.strata["label"].isin(LABELS).to_numpy())
        labels = np.array(store.strata["label"], str)[store.stratum[rows]]
        return pd.DataFrame(store.take(rows), columns=store.features), labels


def shuffled(flows: Flows, seed: int, copies: int = 1) -> Flows:
    rows = np.tile(np.arange(len(flows[1])), copies)
    return flows[0].iloc[rows], np.random.default_rng(seed).permutation(flows[1])[rows]


def planted(flows: Flows, seed: int) -> Flows:
    """Normal rows stand in for the attacks, and 40% of those get a high value in each of four."""
    rng = np.random.default_rng(seed)
    table, attacks = flows[0][flows[1] == "Benign"].copy(), flows[1][flows[1] != "Benign"]
    labels = rng.permutation([*attacks, *["Benign"] * (len(table) - len(attacks))])
    for name in sorted(PLANTED):
        column = table[name].to_numpy()
        high = rng.choice(column[column >= max(1, np.quantile(column, 0.99))], len(column))
        table[name] = np.where((labels != "Benign") & (rng.random(len(column)) < 0.4), high, column)
    return table, labels


def selected(flows: Flows, method: str, seed: int) -> set[str]:
    selector = FeaturePopularity("Benign", method=method, random_state=seed)
    return set(selector.fit(*flows).get_feature_names_out())


def one_dataset(flows: Flows) -> Flows:
    kept = np.isin(flows[1], LABELS[:2])
    return flows[0][kept], flows[1][kept]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    flows = web_flows(parser.parse_args().file)
    for method in ("calibrated", "shortlist", "paper"):
        for copies in (1, 5):
            sizes = [len(selected(shuffled(flows, s, copies), method, s)) for s in range(20)]
            print(
                f"{method}, shuffled x{copies}: {sizes.count(0)} of 20 empty, {np.mean(sizes)} long"
            )
        lists = [selected(planted(flows, seed), method, seed) for seed in range(10)]
        right = sum(found >= PLANTED and len(found) <= 5 for found in lists)
        counts = [(len(found & PLANTED), len(found - PLANTED)) for found in lists]
        print(f"{method}, planted: {right} of 10 right; planted and others: {counts}", flush=True)
        if method != "paper":
            wrong = sum(
                bool(selected(shuffled(one_dataset(flows), s), method, s)) for s in range(200)
            )
            print(f"{method}, one dataset, shuffled: {wrong} of 200 not empty", flush=True)


if __name__ == "__main__":
    main()
