"""Measure `featpop detect --alerts` on real captures, and print the table of docs/alerts.md.

Each detector is trained with the config that `featpop init` writes. WORK keeps the runs, so a
second call trains again only if the code has changed.
"""

import argparse
import gzip
import io
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import yaml
from timing import FEATPOP, cpu_seconds

from featpop.commands.detect import detect
from featpop.commands.printer import Output, Printer
from featpop.detection.input_rows import InputBatch
from featpop.io import pipe

CTU_VICTIM = "147.32.83.165"
MIN_ATTACK_FLOWS = 30
IOT_DEVICE = "192.168.100.113"
WESTERMO_ATTACKER = "198.18.134.99"
WESTERMO_ATTACKS = "BAD-SSH|BAD-PORTSCAN"
"""A regular expression for the start of the labels of the SSH attacks and the scans."""
CTU13_BOT = "147.32.84.165"
PIPE_BLOCK_BYTES = 2000
"""The pipe is read this much at a time, which is about six of Westermo's flows."""

Result = tuple[str, str, str]
"""What the detector was trained on, the traffic that it judged, and the alerts that it raised."""


def train(work: Path, *init_arguments: str | Path) -> Path:
    """Run the config that `featpop init` writes as far as the detector, and return its path."""
    config = work / "config.yaml"
    cpu_seconds(FEATPOP, "init", *init_arguments, out=config)
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | {"name": "alerts"}))
    detector = "results/alerts/popularity/detector.npz"
    cpu_seconds(FEATPOP, "run", config, detector, "--cores", "1", cwd=work)
    return work / detector


def alerts_of(detector: Path, file: Path) -> pd.DataFrame:
    """Return the alerts that a detector raises on a file."""
    output = subprocess.check_output([FEATPOP, "detect", detector, file, "--alerts"], text=True)
    return pd.read_csv(io.StringIO(output))


def adapt(detector: Path, normal: Path, output: Path) -> Path:
    """Adapt a detector to the normal rows of a file, and return the new detector's path."""
    output.unlink(missing_ok=True)
    cpu_seconds(FEATPOP, "adapt", detector, "--normal", normal, "--output", output)
    return output


def write_halves(file: Path, work: Path) -> tuple[Path, Path]:
    """Split a compressed CSV file into two, and leave those untouched if they exist."""
    header, *lines = gzip.decompress(file.read_bytes()).splitlines(keepends=True)
    halves = work / "first.csv", work / "second.csv"
    middle = len(lines) // 2
    for path, half in zip(halves, (lines[:middle], lines[middle:]), strict=True):
        if not path.exists():
            path.write_bytes(b"".join([header, *half]))
    return halves


def zeek(data: Path, work: Path) -> Iterator[Result]:
    """Train on two days of one computer. Judge a third day, and adapt to other networks."""
    days = [data / f"zeek/ctu_normal_{day}.conn.log.gz" for day in (40, 42, 43)]
    detector = train(work, *days[:2])
    alerts = alerts_of(detector, days[2])
    flows = pd.read_csv(days[2], sep="\t", comment="#", header=None, dtype=str)
    attack_flows = flows[2][flows.eq("Malicious").any(axis=1)].value_counts()
    attackers = attack_flows.index[attack_flows >= MIN_ATTACK_FLOWS]
    sources = alerts["host"][alerts["role"] == "source"]
    yield (
        "`ctu_normal_40` and `42`",
        "`ctu_normal_43`",
        f"{attackers.isin(sources).sum()} of the {len(attackers)} addresses with"
        f" {MIN_ATTACK_FLOWS} or more attack flows are named. Of {len(alerts)} alerts,"
        f" {sources.isin(attack_flows.index).sum()} name an attacker,"
        f" {len(alerts) - len(sources)} a target, and {(sources == CTU_VICTIM).sum()} the victim"
        " as a source",
    )

    capture = data / "zeek/iot23_8-1.csv.gz"
    adapted = adapt(detector, capture, work / "iot.npz")
    alerts = alerts_of(adapted, capture)
    n_true = ((alerts["host"] == IOT_DEVICE) & (alerts["role"] == "source")).sum()
    normal = work / "iot_normal.csv"
    pd.read_csv(capture, dtype=str).query("label == 'benign'").to_csv(normal, index=False)
    yield (
        "The same, adapted to the normal rows of `iot23_8-1`",
        "`iot23_8-1`",
        f"{n_true} of {len(alerts)} alerts name the infected device. The normal rows alone raise"
        f" {len(alerts_of(adapted, normal))}",
    )

    for day, other_day in ((1, 2), (2, 1)):
        adapted = adapt(detector, data / f"zeek/quiet_day_{day}.conn.log.gz", work / f"{day}.npz")
        alerts = alerts_of(adapted, data / f"zeek/quiet_day_{other_day}.conn.log.gz")
        training = f"The same, adapted to `quiet_day_{day}`"
        yield training, f"`quiet_day_{other_day}`", f"False alerts: {len(alerts)}"


def westermo(data: Path, work: Path) -> Iterator[Result]:
    """Train on the first half of a capture, and send the second half through a pipe."""
    first, second = write_halves(data / "westermo/flows_left.csv.gz", work)
    detector = train(work, first, "--label", "NST_M_Label")
    # The pipe is read in a process of its own, because only a main thread can handle signals.
    with get_context("spawn").Pool(1) as pool:
        alerts = pool.apply(_piped_alerts, (detector, second))
    incidents = _with_unix_times(pd.read_csv(data / "westermo/incidents.csv"))
    incidents = incidents[incidents["label"].str.match(WESTERMO_ATTACKS)]
    starts = [pd.read_csv(half)["start"] for half in (first, second)]
    is_tested = [
        starts[1].between(start, end).sum() > starts[0].between(start, end).sum()
        for start, end in incidents[["start", "end"]].to_numpy()
    ]
    delays = _delays(alerts, incidents[is_tested])
    yield (
        "The first half of Westermo's `flows_left`",
        "The second half, on a pipe",
        f"{len(delays)} of {sum(is_tested)} scans and SSH attacks get their own alert on the"
        f" attacker, at most {max(delays, default=np.nan):.0f} seconds after their start. There are"
        f" {len(alerts)} alerts in all",
    )


def _piped_alerts(detector: Path, file: Path) -> pd.DataFrame:
    """Return a file's alerts on a pipe, with the latest start that was read before each came."""
    starts = pd.read_csv(file)["start"].cummax()
    fifo = file.with_name("fifo")
    fifo.unlink(missing_ok=True)
    os.mkfifo(fifo)
    out = io.StringIO()
    printed_at: list[float] = []
    add = Printer.add
    n_read = 0

    def add_and_note_time(printer: Printer, batch: InputBatch, *judgement: Any) -> None:
        nonlocal n_read
        add(printer, batch, *judgement)
        n_read += len(batch.usable)
        n_new = out.getvalue().count("\n") - 1 - len(printed_at)
        printed_at.extend([starts[n_read - 1]] * n_new)

    with (
        subprocess.Popen(["cp", file, fifo]),
        patch.object(pipe, "BLOCK_BYTES", PIPE_BLOCK_BYTES),
        patch.object(Printer, "add", add_and_note_time),
    ):
        detect(detector, fifo, out, output=Output(alerts=True))
    alerts = _with_unix_times(pd.read_csv(io.StringIO(out.getvalue())))
    return alerts.assign(printed=pd.Series(printed_at)).fillna({"printed": starts.max()})


def _with_unix_times(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a table with its columns `start` and `end` in seconds since 1970."""
    table = table.copy()
    for column in ("start", "end"):
        table[column] = pd.to_datetime(table[column], utc=True).map(pd.Timestamp.timestamp)
    return table


def _delays(alerts: pd.DataFrame, incidents: pd.DataFrame) -> list[float]:
    """Return how long each found incident waited for its alert. An alert serves one incident."""
    unused = alerts[(alerts["host"] == WESTERMO_ATTACKER) & (alerts["role"] == "source")]
    delays = []
    for start, end in incidents[["start", "end"]].to_numpy():
        overlapping = unused[(unused["start"] <= end) & (unused["end"] + 1 >= start)]
        if len(overlapping):
            delays.append(overlapping["printed"].iloc[0] - start)
            unused = unused.drop(overlapping.index[0])
    return delays


def ctu13(data: Path, work: Path) -> Iterator[Result]:
    """Train on the labelled flows of a university's first hour, and judge all of the second."""
    first, second = write_halves(data / "ctu13/scenario_6.binetflow.gz", work)
    detector = train(work, first)
    results = [
        ("The labelled flows of the first half of CTU-13's scenario 6", detector),
        ("The same, adapted to all of that half but the bot", work / "adapted.npz"),
    ]
    flows = pd.read_csv(first, dtype=str)
    local = work / "local.csv"
    flows[flows["SrcAddr"] != CTU13_BOT].drop(columns="Label").to_csv(local, index=False)
    adapt(detector, local, results[1][1])
    for training, model in results:
        alerts = alerts_of(model, second)
        on_bot = (alerts["host"] == CTU13_BOT) & (alerts["role"] == "source")
        yield (
            training,
            "The second half, with its unlabelled flows",
            f"The bot is {'named' if on_bot.any() else 'missed'}. {(~on_bot).sum():,} alerts in an"
            f" hour name {alerts['host'][~on_bot].nunique():,} other hosts",
        )


CASES = {"zeek": zeek, "westermo": westermo, "ctu13": ctu13}


def main() -> None:
    """Run the chosen cases two at a time, and print their results as a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with zeek/, westermo/ and ctu13/")
    parser.add_argument("work", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()

    def measure(case: str) -> list[Result]:
        work = options.work.resolve() / case
        work.mkdir(parents=True, exist_ok=True)
        return list(CASES[case](options.data.resolve(), work))

    with ThreadPoolExecutor(2) as executor:
        results = [result for case in executor.map(measure, options.cases) for result in case]
    print("| Trained on | Judged | Alerts |\n|---|---|---|")
    for result in results:
        print(f"| {' | '.join(result)} |")


if __name__ == "__main__":
    main()
