"""`featpop flows`: a capture's flows as CSV."""

import sys
from pathlib import Path
from typing import BinaryIO

from pyarrow import csv

from featpop.errors import InputError
from featpop.io.network.flows import COLUMNS, flows
from featpop.io.reader import container_of
from featpop.phrases import count


def print_flows(path: Path, out: BinaryIO) -> None:
    if container_of(path) != "capture":
        raise InputError(f"{path} is not a capture in pcap or pcapng.")
    table, others = flows(path)
    out.write(",".join(COLUMNS).encode() + b"\n")
    csv.write_csv(table, out, csv.WriteOptions(include_header=False, quoting_style="none"))
    used = sum(table["bidirectional_packets"].to_pylist())
    kinds = ", ".join(f"{packets:,} {kind}" for kind, packets in others.most_common())
    print(
        f"{count(used + others.total(), 'packet')}: {used:,} in {count(len(table), 'flow')}, and"
        f" {others.total():,} in none{f' ({kinds})' if kinds else ''}.",
        file=sys.stderr,
    )
