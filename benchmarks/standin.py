"""Build a synthetic stand-in for the ten official files of CSE-CIC-IDS2018.

It has their names, layouts, labels and size. Rows are drawn from a sample of real flows and
jittered, so that trees grow as on real data and rows are distinct. The stand-in serves to measure
cost. Its findings say nothing about attacks.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from featpop.seeds import seeded_generator

BATCH_ROWS = 200_000
NOT_FINITE_SHARE = 95_760 / 16_232_943
"""The share of the official rows that have a value which is not finite."""
WIDE_FILE = "Thuesday"
"""The official spelling in the name of the file with four more columns and full precision."""


def synthetic_flows(
    templates: pd.DataFrame, labels: np.ndarray, is_wide: bool, rng: np.random.Generator
) -> pa.Table:
    """Return a row for each of these labels, made from the real flows in `templates`."""
    n_rows = len(labels)
    numbers = templates.drop(columns="Label")
    is_measurement = (numbers.nunique() > 100).to_numpy() & (numbers.columns != "Dst Port")
    values = np.empty((n_rows, numbers.shape[1]), order="F")
    for label in np.unique(labels):
        choices = _templates_for(label, numbers, templates["Label"], is_measurement)
        has_label = labels == label
        values[has_label] = choices[rng.integers(len(choices), size=has_label.sum())]

    columns = _address_columns(n_rows, rng) if is_wide else {}
    # Only normal rows get an infinite value, so their share is raised to make up for the attacks.
    is_infinite = (labels == "Benign") & (rng.random(n_rows) < NOT_FINITE_SHARE * 1.2)
    for name, column, needs_jitter in zip(numbers, values.T, is_measurement, strict=True):
        if needs_jitter:
            column = column * rng.uniform(0.95, 1.05, n_rows)
            if (numbers[name] % 1 == 0).all():
                column = column.round()
            elif not is_wide:
                column = column.round(3)
        columns[name] = np.where(is_infinite, np.inf, column) if name == "Flow Pkts/s" else column
        if name == "Protocol":  # The official files have the time in the next column.
            columns["Timestamp"] = ["22/02/2018 10:00:00"] * n_rows
    return pa.table(columns | {"Label": labels})


def _templates_for(
    label: str, numbers: pd.DataFrame, template_labels: pd.Series, is_measurement: np.ndarray
) -> np.ndarray:
    """Return the real rows that have a label.

    For an attack that the sample lacks, return the normal rows with a few measurements tripled.
    """
    rows = numbers[template_labels == label].to_numpy()
    if len(rows):
        return rows
    is_tripled = is_measurement & (seeded_generator(0, label).random(len(is_measurement)) < 0.15)
    return numbers[template_labels == "Benign"].to_numpy() * np.where(is_tripled, 3, 1)


def _address_columns(n_rows: int, rng: np.random.Generator) -> dict[str, object]:
    """Return the four leading columns that only the wide file has."""
    return {
        "Flow ID": ["198.51.100.25-203.0.113.172-22-45498-6"] * n_rows,
        "Src IP": ["203.0.113.172"] * n_rows,
        "Src Port": rng.integers(49152, 65536, n_rows),
        "Dst IP": ["198.51.100.25"] * n_rows,
    }


def write_file(path: Path, counts: pd.DataFrame, templates: pd.DataFrame, scale: float) -> None:
    """Write the stand-in for one official file, for which `counts` has the `rows` of each `label`.

    The label `Label` counts the official file's repeated header lines, which are reproduced too.
    """
    rng = seeded_generator(0, path.name)
    n_rows = counts["rows"].where(counts["rows"] < 1000, counts["rows"] * scale)
    is_header = counts["label"] == "Label"
    n_headers = 1 + int(n_rows[is_header].sum())
    label_names = counts["label"][~is_header].to_numpy(str)
    label_codes = np.repeat(np.arange(len(label_names)), n_rows[~is_header].astype(int))
    label_codes = rng.permutation(label_codes)
    write_options = csv.WriteOptions(include_header=False, quoting_style="none")
    with path.open("wb") as file:
        for start in range(0, len(label_codes), BATCH_ROWS):
            labels = label_names[label_codes[start : start + BATCH_ROWS]]
            table = synthetic_flows(templates, labels, WIDE_FILE in path.name, rng)
            if start == 0:
                header = ",".join(table.column_names).encode() + b"\n"
                file.write(header * n_headers)
            csv.write_csv(table, file, write_options)


def main() -> None:
    """Write the stand-in for each file that official_rows.csv lists."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, help="real flows, with the web attacks among them")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="labels under 1,000 rows stay whole")
    parser.add_argument("--only", default="", help="the start of the one file's name to write")
    options = parser.parse_args()
    templates = pd.read_csv(options.sample).replace(np.inf, np.nan).dropna()
    templates = templates.drop(columns="Timestamp", errors="ignore")
    options.folder.mkdir(parents=True, exist_ok=True)
    official_rows = pd.read_csv(Path(__file__).with_name("official_rows.csv"))
    for name, counts in official_rows.groupby("file"):
        if name.startswith(options.only):
            write_file(options.folder / name, counts, templates, options.scale)


if __name__ == "__main__":
    main()
