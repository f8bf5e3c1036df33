"""CICFlowMeter's columns: the paper's name for each, its spelling in each release, its meaning."""

import csv
import re
from pathlib import Path

_COLUMNS = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


_NAMES = {
    _letters(column[release]): column["name"]
    for column in _COLUMNS
    for release in ("name", "ids2018", "corrected")
    if column[release]
}

IDS2018_HEADER = {column["name"]: column["ids2018"] for column in _COLUMNS if column["ids2018"]}
MEANINGS = {column["name"]: column["meaning"] for column in _COLUMNS if column["meaning"]}

IDENTIFIERS = ("Flow_ID", "Source_IP", "Source_Port", "Destination_IP")
ALWAYS_ZERO = (
    "Bwd_PSH_Flags",
    "Bwd_URG_Flags",
    *(
        f"{way}_Avg_{measure}"
        for way in ("Fwd", "Bwd")
        for measure in ("Bytes_Bulk", "Packets_Bulk", "Bulk_Rate")
    ),
)


def paper_name(header: str) -> str:
    """The paper's name for a column of any release. A user's own column keeps its name."""
    # CIC-IDS2017 has one column twice, and the twin is numbered.
    return _NAMES.get(_letters(re.sub(r"(\.\d+)+$", "", header)), header)
