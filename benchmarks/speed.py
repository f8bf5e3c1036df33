"""Time featpop beside what a user could run instead, and beside an earlier commit of featpop.

docs/performance.md describes the comparisons. Times are kept in WORK/seconds.json, so a run that
was cut short resumes where it stopped. This script needs Linux.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import plain_benchmark
from detect import plain_ccaid_command, plain_popularity_command
from growth import write_netflow_inputs
from simulation import simulated_seconds, total_job_seconds
from timing import FEATPOP, costs_by_rule, cpu_seconds, time_run

from featpop.studies.benchmark.networks import PreparedNetwork

HERE = Path(__file__).parent
EARLIER_COMMIT = "be30bcf"
"""The commit of featpop that is the baseline for work that no other program does."""
FLOWS = 2_000_000
"""The number of NSL-KDD's rows on which `detect` is timed."""
PAPER = {"popularity": {"methods": ["paper"], "protocols": ["paper"]}}

Timer = Callable[[], float]
"""A function that does some work and returns the seconds that it took."""


@dataclass(frozen=True)
class Comparison:
    """One row of the table. Its two sides take turns, so that a slow minute slows both."""

    title: str
    ours: Timer
    baseline: str
    theirs: Timer
    turns: int = 1
    shares_one_core: bool = False
    """Whether both sides run on one core at once, and so take turns every few milliseconds.

    The machine's speed varies by more than the difference between two long runs of similar cost.
    """

    def measure(self) -> tuple[float, float]:
        """Return the median seconds of featpop and of the baseline."""
        ours, theirs = zip(*[self._one_turn() for _ in range(self.turns)], strict=True)
        return median(ours), median(theirs)

    def _one_turn(self) -> tuple[float, float]:
        if not self.shares_one_core:
            return self.ours(), self.theirs()
        one_core = {min(os.sched_getaffinity(0))}
        with ThreadPoolExecutor(
            2, initializer=os.sched_setaffinity, initargs=(0, one_core)
        ) as pool:
            ours, theirs = pool.submit(self.ours), pool.submit(self.theirs)
        return ours.result(), theirs.result()


@cache
def earlier_featpop(work: Path) -> Path:
    """Install the earlier commit under `work` if it is not there yet, and return its command."""
    if not (clone := work / EARLIER_COMMIT).exists():
        subprocess.run(["git", "clone", "--quiet", HERE.parent, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", EARLIER_COMMIT], cwd=clone, check=True)
        subprocess.run(["make", "install"], cwd=clone, check=True, stdout=sys.stderr)
    return clone / ".venv/bin/featpop"


def with_earlier_commit(title: str, folder: Path, config: Any, turns: int = 1) -> Comparison:
    """Return the comparison of a run in `folder` with the same run at the earlier commit."""

    def earlier_run() -> float:
        return time_run(Path(f"{folder}-earlier"), config, earlier_featpop(folder.parent))

    ours = partial(time_run, folder, config)
    return Comparison(
        title, ours, f"Commit {EARLIER_COMMIT}", earlier_run, turns, shares_one_core=True
    )


def on_16_cores(title: str, folder: Path) -> Comparison:
    """Return the comparison of a run's simulated wall time with the sum of its jobs' times."""
    return Comparison(
        f"Simulated wall time on 16 cores: {title}",
        partial(simulated_seconds, folder),
        "The sum of the jobs' times",
        partial(total_job_seconds, folder),
        turns=3,
    )


def compare_small_commands(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield the comparisons of a first look at the 2018 sample, and of commands on 200 rows."""
    sample = data / "ids2018/sample.csv"
    yield with_earlier_commit("`init` and `run` on the 2018 sample", work / "first", [sample], 3)

    rows = work / "200-rows.csv"
    pd.read_csv(sample, dtype=str).sample(200, random_state=0).to_csv(rows, index=False)
    # Each side gets the detector that it has trained itself.
    detector = "results/sample/popularity/detector.npz"
    for title, arguments in (
        ("`rule`", ["rule", detector]),
        ("`detect` on 200 rows", ["detect", detector, str(rows)]),
        ("`init` on 200 rows", ["init", str(rows)]),
    ):
        ours = partial(cpu_seconds, FEATPOP, *arguments, cwd=work / "first")
        theirs = partial(cpu_seconds, earlier_featpop(work), *arguments, cwd=work / "first-earlier")
        yield Comparison(title, ours, f"Commit {EARLIER_COMMIT}", theirs, turns=11)


def compare_detect(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield comparisons of `featpop detect` with plain scripts, for two kinds of detector.

    The popularity detector comes from `compare_small_commands`. Files are repeated whole, so no
    batch holds more equal rows than the real file does.
    """
    sample, nsl_kdd = data / "ids2018/sample.csv", sorted(data.glob("nsl-kdd/KDD*.txt.gz"))
    flows, connections = work / "two-million", work / "connections.txt"
    if not flows.exists():
        standin = [sys.executable, HERE / "standin.py", sample, flows]
        cpu_seconds(*standin, "--scale", "0.252", "--only", "Thuesday")
    lines = b"".join(gzip.decompress(file.read_bytes()) for file in nsl_kdd).splitlines(True)
    connections.write_bytes(b"".join((lines * (FLOWS // len(lines) + 1))[:FLOWS]))
    if not (work / "ccaid").exists():
        files = {"format": "nsl-kdd", "files": nsl_kdd[1:], "test_files": nsl_kdd[:1]}
        quick = {"classifiers": [], "validation_folds": 2}
        time_run(work / "ccaid", {"studies": ["ccaid"], "data": files, "ccaid": quick})

    (file,), model_file = flows.iterdir(), work / "plain.model"
    popularity = work / "first/results/sample/popularity/detector.npz"
    ccaid = work / "ccaid/results/timed/ccaid/detector.npz"
    # The first call of each of these trains the baseline's model.
    lightgbm = cache(partial(plain_popularity_command, popularity, file, sample, model_file))
    scikit_learn = cache(partial(plain_ccaid_command, ccaid, connections, model_file))
    yield Comparison(
        "`detect` on two million flows",
        partial(cpu_seconds, FEATPOP, "detect", popularity, file),
        "pyarrow and LightGBM",
        lambda: cpu_seconds(*lightgbm()),
        turns=5,
    )
    yield Comparison(
        "`detect` on two million rows of NSL-KDD, with CCAID's detector",
        partial(cpu_seconds, FEATPOP, "detect", ccaid, connections),
        "pyarrow and scikit-learn",
        lambda: cpu_seconds(*scikit_learn()),
        turns=3,
    )


def compare_selector(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield the comparison of `FeaturePopularity.fit` with RFE, without start-up."""

    def fit(name: str) -> float:
        script = [sys.executable, HERE / "selector.py", name, data / "ids2018/sample.csv"]
        cpu_seconds(*script, out=work / "fit.txt")
        return float((work / "fit.txt").read_text())

    title = "`FeaturePopularity.fit` for eight features, without start-up"
    yield Comparison(title, partial(fit, "featpop"), "RFE", partial(fit, "rfe"), turns=7)


def compare_benchmark_study(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield the comparison of the study `benchmark` with `plain_benchmark.py`."""
    config = {
        "studies": ["benchmark"],
        "networks": {
            "CIC-2018": {"files": [data / "ids2018/sample.csv"]},
            "NSL-KDD": {"format": "nsl-kdd", "files": [data / "nsl-kdd/KDDTrain+.txt.gz"]},
            "NF-UNSW": {"format": "netflow", "files": [data / "netflow/unsw_nb15.csv.gz"]},
        },
        "evaluation": {"folds": 3, "repeats": 1, "max_rows": plain_benchmark.MAX_ROWS},
        "benchmark": {
            "selectors": plain_benchmark.SELECTORS,
            "sizes": plain_benchmark.SIZES,
            "decoy_runs": 0,
        },
    }
    # An untimed run divides the rows into the folds that both sides use.
    if not (prepared := work / "benchmark-folds").exists():
        time_run(prepared, config)
    files = list(map(_export_network, prepared.glob("results/*/parts/benchmark/networks/*")))
    yield Comparison(
        "The `benchmark` study",
        partial(time_run, work / "benchmark", config),
        "A scikit-learn script",
        partial(cpu_seconds, sys.executable, HERE / "plain_benchmark.py", *files),
        shares_one_core=True,
    )


def _export_network(folder: Path) -> Path:
    """Write the rows, labels and folds of a prepared network as CSV, and return the file's path."""
    working_directory = folder.parents[5]
    with chdir(working_directory):  # The network refers to its store by a relative path.
        network = PreparedNetwork.load(folder)
        store = network.datasets.store
        labels = np.full(len(store), -1)
        for number, dataset in enumerate(network.datasets.within().values(), start=1):
            labels[dataset.normal_rows] = 0
            labels[dataset.attack_rows] = number
        rows = np.flatnonzero(labels >= 0)
        table = pd.DataFrame(store.take(rows), columns=store.features)
        table = table.assign(label=labels[rows], fold=network.splits[0].subsets[rows])
    file = working_directory / f"{folder.name}.csv"
    table.to_csv(file, index=False)
    return file


def compare_whole_grid(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield the comparisons for a config of only `name` and `data`, on the 2018 sample."""
    config = {"data": {"files": [data / "ids2018/sample.csv"]}}
    yield with_earlier_commit("The whole grid on the 2018 sample", work / "grid", config)
    yield on_16_cores("the whole grid on the 2018 sample", work / "grid")


def compare_full_size(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield the comparisons for the paper's study, on a synthetic stand-in of full size."""
    if not (flows := work / "full-size").exists():
        cpu_seconds(sys.executable, HERE / "standin.py", data / "ids2018/sample.csv", flows)

    def plain() -> float:
        lists, out = work / "paper/results/timed/popularity/popularity.parquet", work / "plain.txt"
        cpu_seconds(
            sys.executable, HERE / "plain.py", flows, "--folds", "1", "--lists", lists, out=out
        )
        return json.loads(out.read_text().splitlines()[-1])["total"]

    study = partial(time_run, work / "paper", PAPER | {"data": {"files": [flows / "*.csv"]}})
    yield Comparison("The paper's study at full size", study, "`plain.py`", plain)
    yield on_16_cores("the paper's study at full size", work / "paper")


def compare_slow_studies(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield the comparisons of the two slowest studies with the earlier commit."""
    config = write_netflow_inputs(data, work / "netflow", n_rows=30_000).config
    for study in ("algorithm_selection", "uiad"):
        title = f"`{study}` on 30,000 rows"
        yield with_earlier_commit(title, work / study, config | {"studies": [study]})


BENCHMARKS = {
    "small_commands": compare_small_commands,
    "detect": compare_detect,
    "selector": compare_selector,
    "benchmark_study": compare_benchmark_study,
    "whole_grid": compare_whole_grid,
    "full_size": compare_full_size,
    "slow_studies": compare_slow_studies,
}


def main() -> None:
    """Print the table of comparisons, and the costs by rule of the two largest runs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data that the tests read")
    parser.add_argument("work", type=Path, help="a folder with room for 20 GB")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    options = parser.parse_args()
    data, work = options.data.resolve(), options.work.resolve()
    work.mkdir(exist_ok=True)
    cache_file = work / "seconds.json"
    seconds = json.loads(cache_file.read_bytes()) if cache_file.exists() else {}

    print("| Work | Seconds | Compared with | Seconds | Ratio |\n|---|--:|---|--:|--:|")
    for name in options.only:
        for comparison in BENCHMARKS[name](data, work):
            if comparison.title not in seconds:
                seconds[comparison.title] = comparison.measure()
                cache_file.write_text(json.dumps(seconds, indent=1))
            ours, theirs = seconds[comparison.title]
            print(
                f"| {comparison.title} | {ours:,.4g} | {comparison.baseline} | {theirs:,.5g} |"
                f" {theirs / ours:.2f} |",
                flush=True,
            )
    for folder in filter(Path.exists, (work / "grid", work / "paper")):
        print(f"\n{folder.name}\n{costs_by_rule(folder)}")


if __name__ == "__main__":
    main()
