"""The command `featpop flows`, which prints a capture's flows as CSV."""

import sys
from pathlib import Path
from typing import BinaryIO

from pyarrow import csv

from featpop.errors import InputError
from featpop.io.network.flows import COLUMNS, flows
from featpop.io.reader import container_of
from featpop.phrases import count


def print_flows(path: Path, out: BinaryIO) -> None:
    """Write a capture's flows to `out` as CSV, and a count of its packets to standard error."""
    if container_of(path) != "capture":
        raise InputError(f"{path} is not a capture. Name a file in the format pcap or pcapng.")
    table, skipped_by_kind = flows(path)
    out.write(",".join(COLUMNS).encode() + b"\n")
    csv.write_csv(table, out, csv.WriteOptions(include_header=False, quoting_style="none"))

    n_in_flows = sum(table["bidirectional_packets"].to_pylist())
    n_skipped = skipped_by_kind.total()
    kinds = ", ".join(f"{n_packets:,} {kind}" for kind, n_packets in skipped_by_kind.most_common())
    kinds_remark = f" ({kinds})" if kinds else ""
    print(
        f"{count(n_in_flows + n_skipped, 'packet')}: {n_in_flows:,} in {count(len(table), 'flow')},"
        f" and {n_skipped:,} in none{kinds_remark}.",
        file=sys.stderr,
    )
