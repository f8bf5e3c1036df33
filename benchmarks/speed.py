"""Time featpop beside the best thing that a user could run instead. See docs/performance.md.

Times are kept in WORK/seconds.json, so a run that was cut short resumes where it stopped.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

from detect import plain_ccaid_command, plain_popularity_command
from growth import measure_growth
from timing import FEATPOP, costs_by_rule, cpu_seconds, job_costs, time_run

HERE = Path(__file__).parent
BASELINE_COMMIT = "4a255a7"
"""The earlier commit of featpop that is the baseline for whole runs."""
FLOWS = 2_000_000
"""The number of NSL-KDD's rows on which `detect` is timed."""
PAPER = {"popularity": {"methods": ["paper"], "protocols": ["paper"]}}

Timer = Callable[[], float]
"""A function that does some work and returns the CPU seconds that it took."""
Comparison = tuple[str, Timer, str, Timer]
"""The title and the timer of featpop's work, followed by those of its baseline."""


def compare_runs(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield comparisons of whole runs with the same runs at an earlier commit."""

    def time_old_run(folder: str, config: Any) -> float:
        if not (old := work / BASELINE_COMMIT).exists():
            subprocess.run(["git", "clone", "--quiet", HERE.parent, old], check=True)
            subprocess.run(["git", "checkout", "--quiet", BASELINE_COMMIT], cwd=old, check=True)
            subprocess.run(["make", "install"], cwd=old, check=True)
        return time_run(work / f"{folder}-before", config, old / ".venv/bin/featpop")

    sample, nsl_kdd = data / "ids2018/sample.csv", sorted(data.glob("nsl-kdd/KDD*.txt.gz"))
    for title, folder, config in (
        ("`init`, then `run`: the 2018 sample", "first-sample", [sample]),
        ("`init`, then `run`: NSL-KDD", "first-nsl-kdd", nsl_kdd),
        ("A config of `name` and `data`", "config", {"data": {"files": [sample]}}),
    ):
        now, then = partial(time_run, work / folder, config), partial(time_old_run, folder, config)
        ours, theirs = _at_once(now, then) if folder == "config" else (now, then)
        yield title, ours, f"Commit {BASELINE_COMMIT}", theirs


def compare_selector(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield comparisons of `FeaturePopularity.fit` with RFE, with and without start-up."""

    def fit(name: str, start_up: bool) -> float:
        script = [sys.executable, HERE / "selector.py", name, data / "ids2018/sample.csv"]
        total_seconds = cpu_seconds(*script, out=(out := work / "fit.txt"))
        return total_seconds if start_up else float(out.read_text())

    for title, start_up in (
        ("`FeaturePopularity.fit`", True),
        ("The same, without start-up", False),
    ):
        ours, rfe = _in_turn(
            partial(fit, "featpop", start_up), partial(fit, "rfe", start_up), times=7
        )
        yield title, ours, "RFE", rfe


def compare_detect(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield comparisons of `featpop detect` with plain scripts, for two kinds of detector.

    The popularity detector comes from `compare_runs`. Files are repeated whole, so no batch holds
    more equal rows than the real file does.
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

    (file,), saved = flows.iterdir(), work / "plain.model"
    (popularity,) = work.glob("first-sample/results/*/popularity/detector.npz")
    ccaid = work / "ccaid/results/timed/ccaid/detector.npz"

    def timers(model: Path, rows: Path, plain: Callable[[], Any]) -> tuple[Timer, Timer]:
        command = cache(plain)  # The first call trains the baseline's model.
        return _in_turn(
            partial(cpu_seconds, FEATPOP, "detect", model, rows), lambda: cpu_seconds(*command()), 3
        )

    ours, theirs = timers(
        popularity, file, partial(plain_popularity_command, popularity, file, sample, saved)
    )
    yield "`detect`, popularity", ours, "pyarrow and LightGBM", theirs
    ours, theirs = timers(
        ccaid, connections, partial(plain_ccaid_command, ccaid, connections, saved)
    )
    yield "`detect`, CCAID", ours, "pyarrow and scikit-learn", theirs


def compare_full_size(data: Path, work: Path) -> Iterator[Comparison]:
    """Yield the comparison of the paper's study with `plain.py`, on a full-size stand-in."""
    if not (flows := work / "full-size").exists():
        cpu_seconds(sys.executable, HERE / "standin.py", data / "ids2018/sample.csv", flows)

    def plain() -> float:
        lists, out = work / "paper/results/timed/popularity/popularity.parquet", work / "plain.txt"
        cpu_seconds(
            sys.executable, HERE / "plain.py", flows, "--folds", "1", "--lists", lists, out=out
        )
        return json.loads(out.read_text().splitlines()[-1])["total"]

    study = partial(time_run, work / "paper", PAPER | {"data": {"files": [flows / "*.csv"]}})
    yield "The paper's study at full size", study, "`plain.py`", plain


def _at_once(ours: Timer, theirs: Timer) -> tuple[Timer, Timer]:
    """Time both on one core at the same time, so that the machine's swings hit them alike.

    featpop runs twice meanwhile, and its mean is taken. This doubles the wait, so it is only for
    a small ratio. On a system that cannot pin a thread, they merely run side by side.
    """

    def pin() -> None:
        if sys.platform == "linux":
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    @cache
    def measure_both() -> tuple[float, float]:
        with ThreadPoolExecutor(2, initializer=pin) as pool:
            mean, baseline = pool.submit(lambda: (ours() + ours()) / 2), pool.submit(theirs)
        return mean.result(), baseline.result()

    return lambda: measure_both()[0], lambda: measure_both()[1]


def _in_turn(ours: Timer, theirs: Timer, times: int) -> tuple[Timer, Timer]:
    """Return timers that give the medians of alternating runs, so a slow minute slows both."""
    pairs = cache(lambda: [(ours(), theirs()) for _ in range(times)])
    return lambda: median(pair[0] for pair in pairs()), lambda: median(pair[1] for pair in pairs())


BENCHMARKS = {
    "runs": compare_runs,
    "selector": compare_selector,
    "detect": compare_detect,
    "full_size": compare_full_size,
}


def main() -> None:
    """Print the table of comparisons, the costs by rule, and the table of growth."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data that the tests read")
    parser.add_argument("work", type=Path, help="a folder with room for 20 GB")
    parser.add_argument("--skip", nargs="+", choices=[*BENCHMARKS, "growth"], default=[])
    options = parser.parse_args()
    data, work = options.data.resolve(), options.work.resolve()
    work.mkdir(exist_ok=True)
    cache_file = work / "seconds.json"
    seconds = json.loads(cache_file.read_bytes()) if cache_file.exists() else {}

    def measure_once(key: str, timer: Timer) -> float:
        if key not in seconds:
            seconds[key] = timer()
            cache_file.write_text(json.dumps(seconds, indent=1))
        return seconds[key]

    print("| Work | CPU seconds | Beside | CPU seconds | Ratio |\n|---|--:|---|--:|--:|")
    for compare in (compare for name, compare in BENCHMARKS.items() if name not in options.skip):
        for title, ours, baseline, theirs in compare(data, work):
            our_seconds = measure_once(title, ours)
            their_seconds = measure_once(f"{title}, baseline", theirs)
            print(
                f"| {title} | {our_seconds:,.4g} | {baseline} | {their_seconds:,.5g} |"
                f" {their_seconds / our_seconds:.1f} |",
                flush=True,
            )
    for folder in filter(Path.exists, (work / "config", work / "paper")):
        times = job_costs(folder)
        share = times["chain"].max() / times["cpu"].sum()
        print(f"\n{folder.name}: the longest chain is {share:.0%} of all jobs")
        print(costs_by_rule(folder))
    if "growth" not in options.skip:
        print(f"\n{measure_growth(data, work).round(1)}")


if __name__ == "__main__":
    main()
