"""The address, sizes and hashes of the ten official files of CSE-CIC-IDS2018."""

import csv
from pathlib import Path

ADDRESS = (
    "https://cse-cic-ids2018.s3.ca-central-1.amazonaws.com/"
    "Processed%20Traffic%20Data%20for%20ML%20Algorithms/"
)
"""The URL of the folder in which the publisher keeps the files."""

_ROWS = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()))
BYTES = {row["file"]: int(row["bytes"]) for row in _ROWS}
"""The size of each file, by its name."""
SHA256 = {row["file"]: row["sha256"] for row in _ROWS}
"""The hash of each file, by its name.

The publisher gives no hashes. These come from four independent copies, which agree.
"""
