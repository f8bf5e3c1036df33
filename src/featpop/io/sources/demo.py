"""Synthetic flows in the layouts of CSE-CIC-IDS2018, with its quirks and a planted truth."""

from pathlib import Path

import numpy as np
import pandas as pd

from featpop.io.formats import load_format
from featpop.seeds import seeded_generator

FORMAT = load_format("cic-ids2018")
IDENTIFIERS = ["Flow_ID", "Source_IP", "Source_Port", "Destination_IP"]
"""Only one official file has these columns."""
MEASURES = 76
"""The format's further features are those of later releases."""

PLANTED = ("Bwd_Packet_Length_Mean", "Flow_IAT_Std", "Fwd_Packets_s", "Idle_Max")
"""High in many rows of every web attack."""

PLANTED_ALONE = {
    "Brute Force -Web": "Total_Fwd_Packets",
    "Brute Force -XSS": "Fwd_Packet_Length_Max",
    "SQL Injection": "Active_Mean",
    "Bot": "Down_Up_Ratio",
}
"""High in many rows of one attack."""

DAYS = {
    "synthetic-day-1": {"Benign": 2500, "Bot": 200},
    "synthetic-day-2": {
        "Benign": 2000,
        "Brute Force -Web": 120,
        "Brute Force -XSS": 60,
        "SQL Injection": 40,
    },
    "synthetic-day-3": {
        "Benign": 2000,
        "Brute Force -Web": 130,
        "Brute Force -XSS": 90,
        "SQL Injection": 60,
    },
}


def write_day(day: str, flows_file: Path) -> None:
    rng = seeded_generator(0, "demo", day)
    flows = _flows(rng.permutation(np.repeat(list(DAYS[day]), list(DAYS[day].values()))), rng)
    benign = np.flatnonzero(flows["Label"] == "Benign")
    flows.loc[benign[:12], ["Flow_Bytes_s", "Flow_Packets_s"]] = [np.nan, np.inf]
    flows.loc[benign[12], "Flow_Duration"] = -1
    flows.loc[benign[-1], "Flow_IAT_Max"] = 5.63e7
    if day != next(iter(DAYS)):
        flows = flows.drop(columns=IDENTIFIERS)
    text = flows.rename(columns=_heading).to_csv(
        index=False, float_format="%.7G", na_rep="NaN", lineterminator="\n"
    )
    lines = text.replace("INF", "Infinity").splitlines(keepends=True)
    lines.insert(len(lines) // 2, lines[0])
    flows_file.write_text("".join(lines), "utf-8")


def _heading(name: str) -> str:
    """A column's first alias is its spelling in 2018."""
    aliases = [alias for alias in FORMAT.aliases.get(name, ()) if "CWR" not in alias]
    return next(iter(aliases), name.replace("_", " "))


def _flows(labels: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    size = len(labels)
    columns: dict[str, object] = {
        "Flow_ID": "192.0.2.1-198.51.100.7-49152-80-6",
        "Source_IP": "192.0.2.1",
        "Source_Port": rng.integers(49152, 65536, size),
        "Destination_IP": "198.51.100.7",
        "Destination_Port": np.where(labels == "Benign", rng.choice([53, 80, 443], size), 80),
        "Protocol": 6,
        "Timestamp": "22/02/2018 10:00:00",
    }
    for name in list(FORMAT.features)[:MEASURES]:
        values = np.round(rng.lognormal(6 if "IAT" in name else 3, 0.6, size))
        if name in FORMAT.drop and ("Flags" in name or "Bulk" in name):
            values[:] = 0
        elif "Flag" in name:
            values = (rng.random(size) < 0.2).astype(float)
        planted = [
            label
            for label, alone in PLANTED_ALONE.items()
            if name == alone or (name in PLANTED and label != "Bot")
        ]
        values[np.isin(labels, planted) & (rng.random(size) < 0.55)] *= 12
        columns[name] = values
    return pd.DataFrame(columns | {"Label": labels})
