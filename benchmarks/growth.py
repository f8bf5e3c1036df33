"""Time every command and study on a small input, and on one that is ten times as large.

python benchmarks/growth.py DATA WORK
"""

import gzip
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import dpkt
import pandas as pd
import yaml
from timing import FEATPOP, cpu_seconds, time_run

SIZES = (3000, 30_000)
"""The numbers of rows of the inputs."""
NETWORKS = ("cse_cic_ids2018", "ton_iot", "unsw_nb15")
"""The NetFlow data sets. The study `transfer` gets all of them, and the rest get the last."""
STUDIES = ("popularity", "sampling", "ccaid", "uiad", "algorithm_selection")


class NetFlowInputs(NamedTuple):
    """Files of random rows of the NetFlow sets. All but `networks` come from the last set."""

    networks: list[Path]
    test_file: Path
    normal_file: Path
    config: dict[str, Any]
    """The config that `featpop init` writes for the last set, with the test file added."""


def write_netflow_inputs(data: Path, folder: Path, n_rows: int) -> NetFlowInputs:
    """Write this many rows of each NetFlow set into a folder, and as many test rows."""
    folder.mkdir(parents=True, exist_ok=True)
    network_files = [folder / f"{name}.csv" for name in NETWORKS]
    for file in network_files:
        flows = pd.read_csv(data / f"netflow/{file.name}.gz").sample(frac=1, random_state=0)
        flows[:n_rows].to_csv(file, index=False)
    test_file, normal_file = folder / "test.csv", folder / "normal.csv"
    flows[n_rows : 2 * n_rows].to_csv(test_file, index=False)
    flows[:n_rows].query("Label == 0").to_csv(normal_file, index=False)
    cpu_seconds(FEATPOP, "init", network_files[-1], out=folder / "init.yaml")
    config = yaml.safe_load((folder / "init.yaml").read_text()) | {"name": "timed"}
    config["data"]["test_files"] = [test_file]
    return NetFlowInputs(network_files, test_file, normal_file, config)


def _time_commands(data: Path, work: Path, n_rows: int) -> Iterator[tuple[str, float]]:
    """Yield the title and the CPU seconds of each command and study, on inputs of this size."""
    network_files, test_file, normal_file, config = write_netflow_inputs(data, work, n_rows)
    yield "init", cpu_seconds(FEATPOP, "init", network_files[-1])
    for study in STUDIES:
        yield study, time_run(work / study, config | {"studies": [study]})
    yield "transfer", time_run(work / "transfer", ["--networks", *network_files])

    for detector in sorted(work.glob("*/results/*/*/detector.npz")):
        study = detector.parent.name
        options = ["--normal", normal_file] if study == "transfer" else []
        yield f"detect, {study}", cpu_seconds(FEATPOP, "detect", detector, test_file, *options)
    detector = work / "popularity/results/timed/popularity/detector.npz"
    explain_seconds = cpu_seconds(FEATPOP, "detect", detector, test_file, "--explain", "--json")
    yield "detect --explain --json", explain_seconds
    yield "rule", cpu_seconds(FEATPOP, "rule", detector, "--sql")
    yield "flows", _time_flows(data, work, n_packets=n_rows)
    yield "detect --alerts", _time_alerts(data, work, n_flows=n_rows // 5)
    adapt_options = ("--normal", normal_file, "--output", work / "new.npz")
    yield "adapt", cpu_seconds(FEATPOP, "adapt", detector, *adapt_options)


def _time_flows(data: Path, work: Path, n_packets: int) -> float:
    """Return the CPU seconds of `featpop flows` on the first packets of a Westermo capture."""
    capture = work / "capture.pcap"
    with gzip.open(data / "westermo/right.pcap.gz") as source, capture.open("wb") as target:
        packets = islice(dpkt.pcap.Reader(source), n_packets)
        dpkt.pcap.Writer(target, snaplen=65535).writepkts(packets)
    return cpu_seconds(FEATPOP, "flows", capture)


def _time_alerts(data: Path, work: Path, n_flows: int) -> float:
    """Return the CPU seconds of `featpop detect --alerts` on the first flows of a Westermo file."""
    labelled_file = data / "westermo/flows_left.csv.gz"
    training_folder = work.with_name("westermo")  # All sizes of input share one detector.
    if not training_folder.exists():
        time_run(training_folder, [labelled_file, "--label", "NST_M_Label"])
    (detector,) = training_folder.glob("results/*/popularity/detector.npz")
    test_file = work / "flows.csv"
    pd.read_csv(labelled_file, dtype=str, nrows=n_flows).to_csv(test_file, index=False)
    return cpu_seconds(FEATPOP, "detect", detector, test_file, "--alerts")


def main() -> None:
    """Print the CPU seconds of each command and study, with a column for each size of input."""
    data, work = (Path(argument).resolve() for argument in sys.argv[1:])
    seconds = {f"{n:,} rows": dict(_time_commands(data, work / f"{n}-rows", n)) for n in SIZES}
    print(pd.DataFrame(seconds).round(1))


if __name__ == "__main__":
    main()
