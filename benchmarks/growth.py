"""Every command and study on a small input, and on one ten times as large."""

import gzip
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import dpkt
import pandas as pd
import yaml
from timing import FEATPOP, cpu, run

SMALL = 3000
NETWORKS = ("cse_cic_ids2018", "ton_iot", "unsw_nb15")
STUDIES = ("popularity", "sampling", "ccaid", "uiad", "algorithm_selection")


def growth(data: Path, work: Path) -> pd.DataFrame:
    """CPU seconds on random rows of the NetFlow sets, with the settings that `init` writes."""
    sizes = {f"{n:,} rows": dict(_timed(data, work / f"{n}-rows", n)) for n in (SMALL, 10 * SMALL)}
    return pd.DataFrame(sizes)


def _timed(data: Path, work: Path, rows: int) -> Iterator[tuple[str, float]]:
    work.mkdir(exist_ok=True)
    files = [work / f"{name}.csv" for name in NETWORKS]
    for file in files:
        flows = pd.read_csv(data / f"netflow/{file.name}.gz").sample(frac=1, random_state=0)
        flows[:rows].to_csv(file, index=False)
    own, test, normal, config = (work / name for name in (file, "test.csv", "normal.csv", "c.yaml"))
    flows[rows : 2 * rows].to_csv(test, index=False)
    flows[:rows].query("Label == 0").to_csv(normal, index=False)

    yield "init", cpu(FEATPOP, "init", own, out=config)
    settings = yaml.safe_load(config.read_text()) | {"name": "timed"}
    settings["data"]["test_files"] = [test]
    for study in STUDIES:
        yield study, run(work / study, settings | {"studies": [study]})
    yield "transfer", run(work / "transfer", ["--networks", *files])
    for model in sorted(work.glob("*/results/*/*/detector.npz")):
        yield f"detect, {model.parent.name}", cpu(FEATPOP, "detect", model, test)
    model = work / "popularity/results/timed/popularity/detector.npz"
    yield "detect --explain --json", cpu(FEATPOP, "detect", model, test, "--explain", "--json")
    yield "rule", cpu(FEATPOP, "rule", model, "--sql")
    yield from _from_packets(data, work, rows)
    yield "adapt", cpu(FEATPOP, "adapt", model, "--normal", normal, "--output", work / "new.npz")


def _from_packets(data: Path, work: Path, packets: int) -> Iterator[tuple[str, float]]:
    """On the start of a Westermo capture, and on a fifth as many of that network's flows."""
    capture, flows = work / "capture.pcap", work / "flows.csv"
    with gzip.open(data / "westermo/right.pcap.gz") as whole, capture.open("wb") as start:
        dpkt.pcap.Writer(start, snaplen=65535).writepkts(islice(dpkt.pcap.Reader(whole), packets))
    yield "flows", cpu(FEATPOP, "flows", capture)

    known = data / "westermo/flows_left.csv.gz"
    if not (trained := work.with_name("westermo")).exists():
        run(trained, [known, "--label", "NST_M_Label"])
    pd.read_csv(known, dtype=str, nrows=packets // 5).to_csv(flows, index=False)
    (model,) = trained.glob("results/*/popularity/detector.npz")
    yield "detect --alerts", cpu(FEATPOP, "detect", model, flows, "--alerts")
