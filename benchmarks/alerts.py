"""Train on the first half of a Westermo flow file, and match the second's alerts to its incidents.

An alert is true if it names the attacker, and overlaps a scan or SSH attack that has no alert yet.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from timing import FEATPOP, cpu, run

ATTACKER, ATTACKS = "198.18.134.99", "BAD-SSH|BAD-PORTSCAN"
LABELS = [
    "NST_M_Label",
    "NST_M_Label, edited",
    "incidents with the address",
    "incidents",
    "incidents, edited",
]
"""Edited: only the scans and SSH attacks are datasets, and harmless SSH counts as normal."""


def measured(flows: pd.DataFrame, incidents: Path, work: Path, labels: str) -> dict[str, object]:
    first, second, config, out = (
        work / n for n in ("first.csv", "second.csv", "c.yaml", "out.csv")
    )
    flows[: len(flows) // 2].to_csv(first, index=False)
    (later := flows[len(flows) // 2 :]).to_csv(second, index=False)
    every, listed = pd.read_csv(incidents), work / "incidents.csv"
    attacks = every[every["label"].str.match(ATTACKS)].copy()
    (attacks.assign(source=ATTACKER) if "address" in labels else every).to_csv(listed, index=False)
    option: list[Any] = (
        ["--incidents", listed] if "incidents" in labels else ["--label", "NST_M_Label"]
    )
    cpu(FEATPOP, "init", first, *option, out=config)
    settings = yaml.safe_load(config.read_text()) | {"name": "it"}
    if labels.endswith("edited"):
        names = pd.Series(list(settings["datasets"]))
        settings["datasets"] = {name: [name] for name in names[names.str.match(ATTACKS)]}
        settings["data"]["normal"].append("GOOD-SSH")
    run(work / "run", settings)
    model = work / "run/results/it/popularity/detector.npz"
    if not model.exists():
        return {"labels": labels}
    cpu(FEATPOP, "detect", model, second, out=out)
    flagged = (pd.read_csv(out)["verdict"] == "attack").sum()
    cpu(FEATPOP, "detect", model, second, "--alerts", out=out)
    alerts = pd.read_csv(out)
    for table in (alerts, attacks):
        for end in ("start", "end"):
            table[end] = pd.to_datetime(table[end], utc=True).map(pd.Timestamp.timestamp)
    times = flows["start"].astype(float)
    in_later = [
        (times[times.between(*own)].index >= later.index[0]).mean()
        for own in attacks[["start", "end"]].to_numpy()
    ]
    wanted = attacks[np.array(in_later) > 0.5]
    found: set[int] = set()
    for start, end in alerts[alerts["host"] == ATTACKER][["start", "end"]].to_numpy():
        met = wanted.index[(wanted["start"] <= end + 1) & (wanted["end"] >= start)]
        found |= set(met.difference(list(found))[:1])
    counts = {"incidents": len(wanted), "found": len(found), "alerts": len(alerts)}
    return {"labels": labels, **counts, "flagged flows": flagged}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with flows_left.csv.gz and incidents.csv")
    parser.add_argument("work", type=Path)
    parser.add_argument("--develop", action="store_true", help="use only the first half, in halves")
    options = parser.parse_args()
    folder, rows = options.folder.resolve(), list[dict[str, object]]()
    flows = pd.read_csv(folder / "flows_left.csv.gz", dtype=str)
    for labels in LABELS:
        (work := options.work.resolve() / str(len(rows))).mkdir(parents=True, exist_ok=True)
        some = flows[: len(flows) // 2] if options.develop else flows
        rows.append(measured(some, folder / "incidents.csv", work, labels))
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
