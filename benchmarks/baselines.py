"""The shortlist beside the seven baselines, at 4 and 8 features, on real data. See docs/results.md.

Each set has the config that `featpop init` writes. All selectors choose on the training rows of the
same five folds. Each one's scores are kept in WORK, so delete those that are to be measured again.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from timing import FEATPOP, cpu

from featpop.components import Component
from featpop.data.splitting.splits import Split, Splits
from featpop.evaluation.crossval import Candidate
from featpop.learners.catalog import LEARNERS
from featpop.selection import BASELINES
from featpop.selection.baselines import best_features
from featpop.selection.chance.screen import screen
from featpop.selection.chance.thresholds import default_ds_a
from featpop.selection.pools import Pool, Scope
from featpop.selection.shortlist import shortlist
from featpop.studies.popularity.curve import on_pools

SIZES = (4, 8)
SETS = {
    "CSE-CIC-IDS2018": "ids2018/sample.csv",
    "CIC-IDS2017": "ids2017/all_days_sample.csv",
    "NSL-KDD": "nsl-kdd/KDDTrain+.txt.gz",
    "UNSW-NB15": "unsw-nb15/testing_set_excerpt.csv.gz",
    "NetFlow UNSW": "netflow/unsw_nb15.csv.gz",
    "NetFlow ToN-IoT": "netflow/ton_iot.csv.gz",
    # These two had no part in the design of the shortlist.
    "NetFlow 2018": "netflow/cse_cic_ids2018.csv.gz",
    "Westermo": "westermo/flows_left.csv.gz",
}


def prepared(file: Path, folder: Path) -> tuple[list[Pool], Splits]:
    if not folder.exists():
        folder.mkdir(parents=True)
        label = ["--label", "NST_M_Label"] * (file.parent.name == "westermo")
        cpu(FEATPOP, "init", file, *label, out=folder / "config.yaml")
        options = "--config", "name=it", "evaluation={max_rows: 2000}", "--until", "pools", "folds"
        cpu(FEATPOP, "run", "config.yaml", *options, cwd=folder)
    pools = [Pool.load(path) for path in sorted(folder.glob("results/it/parts/pools/*.npz"))]
    return pools, Splits(Splits.load(folder / "results/it/parts/splits/nested").where(split="rows"))


def selected(selector: str, pools: list[Pool], split: Split) -> dict[int, list[str]]:
    scope = Scope.of(split)
    if selector == "all":
        return {0: list(pools[0].sample.features)}
    if selector == "shortlist":
        screened = pd.concat(screen(pool, len(pools), splits=Splits([split])) for pool in pools)
        choose = partial(shortlist, pools, screened, default_ds_a(len(pools))[0])
        found = {size: choose(size, 0, Splits([split]), 1, 2) for size in SIZES}
        return {size: list(own["feature"][own["listed"]]) for size, own in found.items()}
    best = partial(best_features, pools, scope, Component(selector), pooling=True)
    longest = best(max(SIZES))  # only RFE's order depends on the size
    return {n: best(n) if selector == "rfe" and n < max(SIZES) else longest[:n] for n in SIZES}


def scores(selector: str, file: Path, folder: Path) -> pd.DataFrame:
    pools, splits = prepared(file, folder)
    if not (kept := folder / f"{selector}.parquet").exists():

        def candidates(split: Split) -> list[Candidate]:
            lists = selected(selector, pools, split).items()
            return [Candidate({"size": n}, LEARNERS["lightgbm"].fit, own) for n, own in lists]

        on_pools(pools, splits, candidates).to_parquet(kept)
    return pd.read_parquet(kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data that the tests read")
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", type=int, default=len(SETS), help="only the first so many")
    options = parser.parse_args()
    names, selectors = list(SETS)[: options.sets], ["shortlist", *BASELINES]
    found = pd.concat(
        scores(selector, options.data.resolve() / SETS[name], options.work.resolve() / name).assign(
            set=name, selector=selector
        )
        for name in names
        for selector in ("all", *selectors)
    )
    for size in SIZES:
        own = found[found["size"].isin([size, 0])]
        table = own.pivot_table("auc", "set", "selector").loc[names, [*selectors, "all"]]
        table.loc["Mean"] = table.mean()
        table["less the best"] = table["shortlist"] - table[list(BASELINES)].max(axis=1)
        print(f"\n{size} features\n{table.round(4).to_string()}")


if __name__ == "__main__":
    main()
