"""Train on the first half of a Westermo flow file, and match the second's alerts to its incidents.

An alert is true if it names the attacker, and overlaps a scan or SSH attack that has no alert yet.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from timing import FEATPOP, cpu_seconds, time_run

ATTACKER = "198.18.134.99"
ATTACK_PATTERN = "BAD-SSH|BAD-PORTSCAN"
"""A regular expression for the start of the labels of the SSH attacks and the scans."""


@dataclass(frozen=True)
class Labelling:
    """One way to label the training flows."""

    title: str
    from_incidents: bool = False
    """Whether the labels come from the list of incidents, and not from the column NST_M_Label."""
    with_address: bool = False
    """Whether that list holds only the scans and SSH attacks, with the attacker's address."""
    edited: bool = False
    """Whether only the scans and SSH attacks are datasets, and harmless SSH counts as normal."""


LABELLINGS = [
    Labelling("NST_M_Label"),
    Labelling("NST_M_Label, edited", edited=True),
    Labelling("incidents with the address", from_incidents=True, with_address=True),
    Labelling("incidents", from_incidents=True),
    Labelling("incidents, edited", from_incidents=True, edited=True),
]


def measure(
    flows: pd.DataFrame, incidents: pd.DataFrame, work: Path, labelling: Labelling
) -> dict[str, object]:
    """Train on the first half of the flows, and count the second half's attacks and alerts.

    Return one row of the printed table. It has no counts if the run made no detector.
    """
    middle = len(flows) // 2
    training_file = work / "first.csv"
    test_file = work / "second.csv"
    flows[:middle].to_csv(training_file, index=False)
    flows[middle:].to_csv(test_file, index=False)
    detector = _train(training_file, incidents, work, labelling)
    if not detector.exists():
        return {"labels": labelling.title}

    output = work / "out.csv"
    cpu_seconds(FEATPOP, "detect", detector, test_file, out=output)
    n_flagged = (pd.read_csv(output)["verdict"] == "attack").sum()
    cpu_seconds(FEATPOP, "detect", detector, test_file, "--alerts", out=output)
    alerts = _with_unix_times(pd.read_csv(output))

    attacks = _with_unix_times(_scans_and_ssh_attacks(incidents))
    test_attacks = _mostly_in_test_half(attacks, flows, first_test_row=flows.index[middle])
    return {
        "labels": labelling.title,
        "incidents": len(test_attacks),
        "found": _count_true_alerts(alerts, test_attacks),
        "alerts": len(alerts),
        "flagged flows": n_flagged,
    }


def _train(training_file: Path, incidents: pd.DataFrame, work: Path, labelling: Labelling) -> Path:
    """Run the config that `featpop init` writes, and return where the run saves its detector."""
    if labelling.with_address:
        incidents = _scans_and_ssh_attacks(incidents).assign(source=ATTACKER)
    label_options = ["--label", "NST_M_Label"]
    if labelling.from_incidents:
        incidents_file = work / "incidents.csv"
        incidents.to_csv(incidents_file, index=False)
        label_options = ["--incidents", str(incidents_file)]

    config_file = work / "init.yaml"
    cpu_seconds(FEATPOP, "init", training_file, *label_options, out=config_file)
    config = yaml.safe_load(config_file.read_text()) | {"name": "alerts"}
    if labelling.edited:
        attack_names = [name for name in config["datasets"] if re.match(ATTACK_PATTERN, name)]
        config["datasets"] = {name: [name] for name in attack_names}
        config["data"]["normal"].append("GOOD-SSH")
    time_run(work / "run", config)
    return work / "run/results/alerts/popularity/detector.npz"


def _scans_and_ssh_attacks(incidents: pd.DataFrame) -> pd.DataFrame:
    return incidents[incidents["label"].str.match(ATTACK_PATTERN)]


def _with_unix_times(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a table with its columns `start` and `end` in seconds since 1970."""
    table = table.copy()
    for column in ("start", "end"):
        table[column] = pd.to_datetime(table[column], utc=True).map(pd.Timestamp.timestamp)
    return table


def _mostly_in_test_half(
    attacks: pd.DataFrame, flows: pd.DataFrame, first_test_row: int
) -> pd.DataFrame:
    """Return the attacks for which most flows that start during the attack are test rows."""
    flow_starts = flows["start"].astype(float)
    test_shares = []
    for start, end in attacks[["start", "end"]].to_numpy():
        rows_during_attack = flow_starts[flow_starts.between(start, end)].index
        test_shares.append((rows_during_attack >= first_test_row).mean())
    return attacks[np.array(test_shares) > 0.5]


def _count_true_alerts(alerts: pd.DataFrame, attacks: pd.DataFrame) -> int:
    """Count the alerts on the attacker that overlap an attack which no earlier alert matched."""
    matched: list[int] = []
    for start, end in alerts[alerts["host"] == ATTACKER][["start", "end"]].to_numpy():
        overlapping = attacks.index[(attacks["start"] <= end + 1) & (attacks["end"] >= start)]
        unmatched = overlapping.difference(matched)
        if len(unmatched):
            matched.append(unmatched[0])
    return len(matched)


def main() -> None:
    """Print a row of counts for each way to label the training flows."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with flows_left.csv.gz and incidents.csv")
    parser.add_argument("work", type=Path)
    parser.add_argument("--develop", action="store_true", help="use only the first half, in halves")
    options = parser.parse_args()
    flows = pd.read_csv(options.folder / "flows_left.csv.gz", dtype=str)
    if options.develop:
        flows = flows[: len(flows) // 2]
    incidents = pd.read_csv(options.folder / "incidents.csv")
    rows = []
    for i, labelling in enumerate(LABELLINGS):
        work = options.work.resolve() / str(i)
        work.mkdir(parents=True, exist_ok=True)
        rows.append(measure(flows, incidents, work, labelling))
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    main()
