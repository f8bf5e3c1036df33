"""Compare the shortlist with the seven baselines on real data, at 4 and 8 features.

Each data set gets the config that `featpop init` writes. All selectors choose on the training rows
of the same five folds. Each selector's scores are cached in WORK, so delete those that are to be
measured again. The results are in docs/results.md.
"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from timing import FEATPOP, cpu_seconds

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
DATA_SETS = {
    "CSE-CIC-IDS2018": "ids2018/sample.csv",
    "CIC-IDS2017": "ids2017/all_days_sample.csv",
    "NSL-KDD": "nsl-kdd/KDDTrain+.txt.gz",
    "UNSW-NB15": "unsw-nb15/testing_set_excerpt.csv.gz",
    "NetFlow UNSW": "netflow/unsw_nb15.csv.gz",
    "NetFlow ToN-IoT": "netflow/ton_iot.csv.gz",
    # These two played no role in the design of the shortlist.
    "NetFlow 2018": "netflow/cse_cic_ids2018.csv.gz",
    "Westermo": "westermo/flows_left.csv.gz",
}


def prepare(file: Path, folder: Path) -> tuple[list[Pool], Splits]:
    """Return a file's pools and its nested folds of random rows, which a run in `folder` makes."""
    if not folder.exists():
        folder.mkdir(parents=True)
        label = ["--label", "NST_M_Label"] if file.parent.name == "westermo" else []
        cpu_seconds(FEATPOP, "init", file, *label, out=folder / "config.yaml")
        options = "--config", "name=it", "evaluation={max_rows: 2000}", "--until", "pools", "folds"
        cpu_seconds(FEATPOP, "run", "config.yaml", *options, cwd=folder)
    pools = [Pool.load(path) for path in sorted(folder.glob("results/it/parts/pools/*.npz"))]
    return pools, Splits(
        Splits.load(folder / "results/it/parts/splits/nested/0").where(split="rows")
    )


def select_lists(selector: str, pools: list[Pool], split: Split) -> dict[int, list[str]]:
    """Return the lists that a selector chooses on a split's training rows, by their size.

    The selector `all` gives one list of all features, under the size 0.
    """
    scope = Scope.of(split)
    if selector == "all":
        return {0: list(pools[0].sample.features)}
    if selector == "shortlist":
        screened = pd.concat(screen(pool, len(pools), splits=Splits([split])) for pool in pools)
        choose = partial(shortlist, pools, screened, default_ds_a(len(pools))[0])
        tables = {size: choose(size, 0, Splits([split]), 1, 2) for size in SIZES}
        return {size: list(table["feature"][table["listed"]]) for size, table in tables.items()}
    best = partial(best_features, pools, scope, Component(selector), pooling=True)
    longest = best(max(SIZES))  # Only RFE's order depends on the size.
    return {n: best(n) if selector == "rfe" and n < max(SIZES) else longest[:n] for n in SIZES}


def score_selector(selector: str, file: Path, folder: Path) -> pd.DataFrame:
    """Return LightGBM's scores on a selector's lists, from the cache in `folder` if it has them."""
    pools, splits = prepare(file, folder)
    if not (cache_file := folder / f"{selector}.parquet").exists():

        def candidates(split: Split) -> list[Candidate]:
            lists = select_lists(selector, pools, split).items()
            return [
                Candidate({"size": n}, LEARNERS["lightgbm"].fit, features) for n, features in lists
            ]

        on_pools(pools, splits, candidates).to_parquet(cache_file)
    return pd.read_parquet(cache_file)


def main() -> None:
    """Print, for each size, a table of the mean AUC by data set and selector."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data that the tests read")
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", type=int, default=len(DATA_SETS), help="only the first so many")
    options = parser.parse_args()
    names, selectors = list(DATA_SETS)[: options.sets], ["shortlist", *BASELINES]
    scores = pd.concat(
        score_selector(
            selector, options.data.resolve() / DATA_SETS[name], options.work.resolve() / name
        ).assign(set=name, selector=selector)
        for name in names
        for selector in ("all", *selectors)
    )
    for size in SIZES:
        of_size = scores[scores["size"].isin([size, 0])]
        table = of_size.pivot_table("auc", "set", "selector").loc[names, [*selectors, "all"]]
        table.loc["Mean"] = table.mean()
        table["less the best"] = table["shortlist"] - table[list(BASELINES)].max(axis=1)
        print(f"\n{size} features\n{table.round(4).to_string()}")


if __name__ == "__main__":
    main()
