"""Build a synthetic stand-in for the ten official files: their names, layouts, labels and size.

Rows are drawn from a sample of real flows and jittered, so that trees grow as on real data and
rows are distinct. It measures cost; its findings say nothing about attacks.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from featpop.seeds import seeded_generator

BATCH = 200_000
NOT_FINITE = 95_760 / 16_232_943
WIDE = "Thuesday"  # this file has four more columns, and numbers to full precision


def flows(
    templates: pd.DataFrame, labels: np.ndarray, wide: bool, rng: np.random.Generator
) -> pa.Table:
    numbers = templates.drop(columns="Label")
    values = np.empty((len(labels), numbers.shape[1]), order="F")
    varied = (numbers.nunique() > 100).to_numpy() & (numbers.columns != "Dst Port")
    for label in np.unique(labels):
        own = numbers[templates["Label"] == label].to_numpy()
        if not len(own):  # an attack that the sample lacks: normal flows, with a few columns scaled
            scaled = varied & (seeded_generator(0, label).random(len(varied)) < 0.15)
            own = numbers[templates["Label"] == "Benign"].to_numpy() * np.where(scaled, 3, 1)
        values[labels == label] = own[rng.integers(len(own), size=(labels == label).sum())]

    columns: dict[str, object] = {}
    if wide:
        ports = rng.integers(49152, 65536, len(labels))
        columns = {"Flow ID": ["198.51.100.25-203.0.113.172-22-45498-6"] * len(labels)}
        columns |= {"Src IP": ["203.0.113.172"] * len(labels), "Src Port": ports}
        columns |= {"Dst IP": ["198.51.100.25"] * len(labels)}
    broken = (labels == "Benign") & (rng.random(len(labels)) < NOT_FINITE * 1.2)
    for name, column, jitter in zip(numbers, values.T, varied, strict=True):
        if jitter:
            column = column * rng.uniform(0.95, 1.05, len(column))
            if (numbers[name] % 1 == 0).all():
                column = column.round()
            elif not wide:
                column = column.round(3)
        columns[name] = np.where(broken, np.inf, column) if name == "Flow Pkts/s" else column
        if name == "Protocol":
            columns["Timestamp"] = ["22/02/2018 10:00:00"] * len(labels)
    return pa.table(columns | {"Label": labels})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, help="real flows, with the web attacks among them")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="labels under 1,000 rows stay whole")
    parser.add_argument("--only", default="", help="the start of the one file's name to write")
    options = parser.parse_args()
    templates = pd.read_csv(options.sample).replace(np.inf, np.nan).dropna()
    templates = templates.drop(columns="Timestamp", errors="ignore")
    options.folder.mkdir(parents=True, exist_ok=True)
    plain = csv.WriteOptions(include_header=False, quoting_style="none")
    for file, counts in pd.read_csv(Path(__file__).with_name("official_rows.csv")).groupby("file"):
        if not file.startswith(options.only):
            continue
        rng = seeded_generator(0, file)
        rows = counts["rows"].where(counts["rows"] < 1000, counts["rows"] * options.scale)
        is_header = counts["label"] == "Label"
        names = counts["label"][~is_header].to_numpy(str)
        codes = rng.permutation(np.repeat(np.arange(len(names)), rows[~is_header].astype(int)))
        with (options.folder / file).open("wb") as out:
            for start in range(0, len(codes), BATCH):
                table = flows(templates, names[codes[start : start + BATCH]], WIDE in file, rng)
                if not start:
                    header = ",".join(table.column_names).encode() + b"\n"
                    out.write(header * (1 + int(rows[is_header].sum())))
                csv.write_csv(table, out, plain)


if __name__ == "__main__":
    main()
