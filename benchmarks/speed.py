"""Time featpop beside the best thing that a user could run instead. See docs/performance.md.

Times are kept in WORK/seconds.json, so a run that was cut short goes on where it stopped.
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

from detect import plain_ccaid, plain_popularity
from growth import growth
from timing import FEATPOP, by_rule, cpu, jobs, run

HERE = Path(__file__).parent
BEFORE = "4a255a7"
FLOWS = 2_000_000
PAPER = {"popularity": {"methods": ["paper"], "protocols": ["paper"]}}

Timed = Callable[[], float]
Work = tuple[str, Timed, str, Timed]
"""What is timed, and how; and then the same for its baseline."""


def runs(data: Path, work: Path) -> Iterator[Work]:
    def before(folder: str, config: Any) -> float:
        if not (old := work / BEFORE).exists():
            subprocess.run(["git", "clone", "--quiet", HERE.parent, old], check=True)
            subprocess.run(["git", "checkout", "--quiet", BEFORE], cwd=old, check=True)
            subprocess.run(["make", "install"], cwd=old, check=True)
        return run(work / f"{folder}-before", config, old / ".venv/bin/featpop")

    sample, nsl_kdd = data / "ids2018/sample.csv", sorted(data.glob("nsl-kdd/KDD*.txt.gz"))
    for title, folder, config in (
        ("`init`, then `run`: the 2018 sample", "first-sample", [sample]),
        ("`init`, then `run`: NSL-KDD", "first-nsl-kdd", nsl_kdd),
        ("A config of `name` and `data`", "config", {"data": {"files": [sample]}}),
    ):
        now, then = partial(run, work / folder, config), partial(before, folder, config)
        ours, theirs = _at_once(now, then) if folder == "config" else (now, then)
        yield title, ours, f"Commit {BEFORE}", theirs


def selector(data: Path, work: Path) -> Iterator[Work]:
    def fit(name: str, start_up: bool) -> float:
        script = [sys.executable, HERE / "selector.py", name, data / "ids2018/sample.csv"]
        whole = cpu(*script, out=(out := work / "fit.txt"))
        return whole if start_up else float(out.read_text())

    for title, whole in (("`FeaturePopularity.fit`", True), ("The same, without start-up", False)):
        ours, rfe = _in_turn(partial(fit, "featpop", whole), partial(fit, "rfe", whole), times=7)
        yield title, ours, "RFE", rfe


def detect(data: Path, work: Path) -> Iterator[Work]:
    """Files are repeated whole, so no batch holds more equal rows than the real file does."""
    sample, nsl_kdd = data / "ids2018/sample.csv", sorted(data.glob("nsl-kdd/KDD*.txt.gz"))
    flows, connections = work / "two-million", work / "connections.txt"
    if not flows.exists():
        standin = [sys.executable, HERE / "standin.py", sample, flows]
        cpu(*standin, "--scale", "0.252", "--only", "Thuesday")
    lines = b"".join(gzip.decompress(file.read_bytes()) for file in nsl_kdd).splitlines(True)
    connections.write_bytes(b"".join((lines * (FLOWS // len(lines) + 1))[:FLOWS]))
    if not (work / "ccaid").exists():
        files = {"format": "nsl-kdd", "files": nsl_kdd[1:], "test_files": nsl_kdd[:1]}
        quick = {"classifiers": [], "validation_folds": 2}
        run(work / "ccaid", {"studies": ["ccaid"], "data": files, "ccaid": quick})

    (file,), saved = flows.iterdir(), work / "plain.model"
    (popularity,) = work.glob("first-sample/results/*/popularity/detector.npz")
    ccaid = work / "ccaid/results/timed/ccaid/detector.npz"

    def pair(model: Path, rows: Path, plain: Callable[[], Any]) -> tuple[Timed, Timed]:
        command = cache(plain)  # which first trains the baseline's model
        return _in_turn(partial(cpu, FEATPOP, "detect", model, rows), lambda: cpu(*command()), 3)

    ours, theirs = pair(
        popularity, file, partial(plain_popularity, popularity, file, sample, saved)
    )
    yield "`detect`, popularity", ours, "pyarrow and LightGBM", theirs
    ours, theirs = pair(ccaid, connections, partial(plain_ccaid, ccaid, connections, saved))
    yield "`detect`, CCAID", ours, "pyarrow and scikit-learn", theirs


def full_size(data: Path, work: Path) -> Iterator[Work]:
    if not (flows := work / "full-size").exists():
        cpu(sys.executable, HERE / "standin.py", data / "ids2018/sample.csv", flows)

    def plain() -> float:
        lists, out = work / "paper/results/timed/popularity/popularity.parquet", work / "plain.txt"
        cpu(sys.executable, HERE / "plain.py", flows, "--folds", "1", "--lists", lists, out=out)
        return json.loads(out.read_text().splitlines()[-1])["total"]

    study = partial(run, work / "paper", PAPER | {"data": {"files": [flows / "*.csv"]}})
    yield "The paper's study at full size", study, "`plain.py`", plain


def _at_once(ours: Timed, theirs: Timed) -> tuple[Timed, Timed]:
    """Time both on one core at the same time, so that the machine's swings hit them alike.

    featpop runs twice meanwhile, and its mean is taken. This doubles the wait, so it is only for
    a small ratio. On a system that cannot pin a thread, they merely run side by side.
    """

    def pin() -> None:
        if sys.platform == "linux":
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    @cache
    def both() -> tuple[float, float]:
        with ThreadPoolExecutor(2, initializer=pin) as pool:
            mean, baseline = pool.submit(lambda: (ours() + ours()) / 2), pool.submit(theirs)
        return mean.result(), baseline.result()

    return lambda: both()[0], lambda: both()[1]


def _in_turn(ours: Timed, theirs: Timed, times: int) -> tuple[Timed, Timed]:
    """The medians of short runs that take turns, so that a slow minute slows both."""
    pairs = cache(lambda: [(ours(), theirs()) for _ in range(times)])
    return lambda: median(a for a, _ in pairs()), lambda: median(b for _, b in pairs())


PARTS = {part.__name__: part for part in (runs, selector, detect, full_size)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data that the tests read")
    parser.add_argument("work", type=Path, help="a folder with room for 20 GB")
    parser.add_argument("--skip", nargs="+", choices=[*PARTS, "growth"], default=[])
    options = parser.parse_args()
    data, work = options.data.resolve(), options.work.resolve()
    work.mkdir(exist_ok=True)
    kept = work / "seconds.json"
    seconds = json.loads(kept.read_bytes()) if kept.exists() else {}

    def once(key: str, timed: Timed) -> float:
        if key not in seconds:
            seconds[key] = timed()
            kept.write_text(json.dumps(seconds, indent=1))
        return seconds[key]

    print("| Work | CPU seconds | Beside | CPU seconds | Ratio |\n|---|--:|---|--:|--:|")
    for part in (part for name, part in PARTS.items() if name not in options.skip):
        for title, ours, beside, theirs in part(data, work):
            a, b = once(title, ours), once(f"{title}, baseline", theirs)
            print(f"| {title} | {a:,.4g} | {beside} | {b:,.5g} | {b / a:.1f} |", flush=True)
    for folder in filter(Path.exists, (work / "config", work / "paper")):
        times = jobs(folder)
        share = times["chain"].max() / times["cpu"].sum()
        print(f"\n{folder.name}: the longest chain is {share:.0%} of all jobs\n{by_rule(folder)}")
    if "growth" not in options.skip:
        print(f"\n{growth(data, work).round(1)}")


if __name__ == "__main__":
    main()
