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
WEB_FILES = [name for name in BYTES if "-22-02-2018" in name or "-23-02-2018" in name]
"""The names of the two files that hold the web attacks."""
WEB_ATTACK_ROWS = {"Brute Force -Web": 611, "SQL Injection": 87, "Brute Force -XSS": 230}
"""The number of rows of each web attack in those files, by its label."""
