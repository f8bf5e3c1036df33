"""Write the demo's synthetic flows.

The files have the columns and the quirks of CSE-CIC-IDS2018. Some features are planted to mark the
attacks, so that the right result of a selection is known.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from featpop.io.formats import load_format
from featpop.seeds import seeded_generator

FORMAT = load_format("cic-ids2018")
FIRST_MORNING = pd.Timestamp("2018-02-21 09:00")
"""When the first day's flows begin. Each day's traffic lasts for `DAY_SECONDS`."""
DAY_SECONDS = 3 * 3600
CLIENTS = 60
"""The number of clients that send normal traffic, and also the number of attacking hosts."""
SERVERS = 4
FEATURE_COUNT = 76
"""How many of the format's features are written. The remaining ones belong to later releases."""

PLANTED = ("Bwd_Packet_Length_Mean", "Flow_IAT_Std", "Fwd_Packets_s", "Idle_Max")
"""The features that are high in many rows of every web attack."""

PLANTED_BY_ATTACK = {
    "Brute Force -Web": "Total_Fwd_Packets",
    "Brute Force -XSS": "Fwd_Packet_Length_Max",
    "SQL Injection": "Active_Mean",
    "Bot": "Down_Up_Ratio",
}
"""For each attack's label, the feature that is high in many rows of that attack alone."""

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
"""For each file of the demo, the number of rows of each label."""


def write_day(day: str, flows_file: Path) -> None:
    """Write the flows of one of the `DAYS` as CSV. The file is the same on every run."""
    rng = seeded_generator(0, "demo", day)
    row_counts = DAYS[day]
    labels = rng.permutation(np.repeat(list(row_counts), list(row_counts.values())))
    flows = _random_flows(labels, rng)
    _add_quirky_values(flows)
    flows = _with_hosts_and_times(flows, list(DAYS).index(day))
    text = flows.rename(columns=_heading_of_2018).to_csv(
        index=False, float_format="%.7G", na_rep="NaN", lineterminator="\n"
    )
    lines = text.replace("INF", "Infinity").splitlines(keepends=True)
    lines.insert(len(lines) // 2, lines[0])  # Some official files repeat their header too.
    flows_file.write_text("".join(lines), "utf-8")


def _with_hosts_and_times(flows: pd.DataFrame, day_number: int) -> pd.DataFrame:
    """Return the flows with random addresses and ascending times.

    The addresses come from the ranges that are reserved for documentation.
    """
    rng = seeded_generator(0, "demo hosts", day_number)
    networks = np.where(flows["Label"] == "Benign", "192.0.2.", "203.0.113.")
    sources = np.strings.add(networks, rng.integers(1, CLIENTS + 1, len(flows)).astype(str))
    servers = np.strings.add("198.51.100.", rng.integers(1, SERVERS + 1, len(flows)).astype(str))
    seconds = np.sort(rng.integers(DAY_SECONDS, size=len(flows)))
    times = FIRST_MORNING + pd.Timedelta(days=day_number) + pd.to_timedelta(seconds, "s")
    identifiers = {
        "Flow_ID": [f"{source}-{server}" for source, server in zip(sources, servers, strict=True)],
        "Source_IP": sources,
        "Destination_IP": servers,
        "Timestamp": times.strftime("%d/%m/%Y %H:%M:%S"),
    }
    return pd.concat([pd.DataFrame(identifiers), flows], axis="columns")


def _add_quirky_values(flows: pd.DataFrame) -> None:
    """Give a few normal rows a missing, an infinite, a negative or a very large value."""
    normal_rows = np.flatnonzero(flows["Label"] == "Benign")
    flows.loc[normal_rows[:12], ["Flow_Bytes_s", "Flow_Packets_s"]] = [np.nan, np.inf]
    flows.loc[normal_rows[12], "Flow_Duration"] = -1
    flows.loc[normal_rows[-1], "Flow_IAT_Max"] = 5.63e7  # It is written with an exponent.


def _heading_of_2018(name: str) -> str:
    """Return a column's heading in the files of 2018, which is its first alias if it has one."""
    # Only the corrected releases call the CWE flag by its proper name, CWR.
    aliases = [alias for alias in FORMAT.aliases.get(name, ()) if "CWR" not in alias]
    return aliases[0] if aliases else name.replace("_", " ")


def _random_flows(labels: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Return a table with a random flow for each label, under the format's column names."""
    row_count = len(labels)
    source_ports = rng.integers(49152, 65536, row_count)
    normal_ports = rng.choice([53, 80, 443], row_count)
    columns: dict[str, object] = {
        "Source_Port": source_ports,
        "Destination_Port": np.where(labels == "Benign", normal_ports, 80),
        "Protocol": 6,
    }
    for feature in list(FORMAT.features)[:FEATURE_COUNT]:
        columns[feature] = _random_feature(feature, labels, rng)
    return pd.DataFrame(columns | {"Label": labels})


def _random_feature(feature: str, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return random values of a feature. If it is planted for an attack, many of those are high."""
    row_count = len(labels)
    values = np.round(rng.lognormal(6 if "IAT" in feature else 3, 0.6, row_count))
    if feature in FORMAT.drop and ("Flags" in feature or "Bulk" in feature):
        values[:] = 0  # These columns are always zero in the official files.
    elif "Flag" in feature:
        values = (rng.random(row_count) < 0.2).astype(float)
    marked_attacks = [
        label
        for label, planted_feature in PLANTED_BY_ATTACK.items()
        if feature == planted_feature or (feature in PLANTED and label != "Bot")
    ]
    values[np.isin(labels, marked_attacks) & (rng.random(row_count) < 0.55)] *= 12
    return values
