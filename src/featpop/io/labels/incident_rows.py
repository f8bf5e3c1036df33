"""Parse one row of a list of incidents into a `Window`."""

import ipaddress
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from featpop.io.labels.windows import Hosts, Window
from featpop.io.names import tidy_label, value_key

_MAC_ADDRESS = r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
_PRECISE_TIME = r"-?\d+([.,]\d+)?|.*\d:\d\d.*"
"""Matches seconds that are written out in full, or a date that has a clock time."""


def parse_incident(place: str, row: Mapping[str, Any], start: float, end: float) -> Window:
    """Return the window of one incident, or raise a `ValueError` that says what is wrong with it.

    `row` holds the text of each cell, or None, by its column. `start` and `end` are the times that
    were read from the cells of those names, and are NaN if that failed.
    """
    if not row["label"]:
        raise ValueError("it has no label")
    for cell, time in ((row["start"], start), (row["end"], end)):
        if np.isnan(time) or not re.fullmatch(_PRECISE_TIME, cell):
            raise ValueError(
                f"{cell or ''!r} is not one clear time; write it like 2023-03-10T09:30:00+01:00"
            )
    if end < start:
        raise ValueError("it ends before it starts")
    return Window(
        place,
        tidy_label(row["label"]),
        start,
        end,
        source=_parse_hosts(row.get("source")),
        destination=_parse_hosts(row.get("destination")),
        ports=_parse_ports(row.get("port")),
    )


def _parse_hosts(cell: str | None) -> Hosts:
    """Return the networks, MAC addresses and host names that a cell lists.

    >>> _parse_hosts("10.0.0.0/8; 00:24:9B:6D:B8:89"), _parse_hosts("any")
    ((IPv4Network('10.0.0.0/8'), '00:24:9b:6d:b8:89'), ())
    """
    # Beside an IPv4 address, what looks like a host name is more likely a word such as `not`.
    allows_names = not re.search(r"\d\.\d+\.", cell or "")
    hosts: list[ipaddress.IPv4Network | ipaddress.IPv6Network | str] = []
    for entry in _split_list(cell):
        try:
            hosts.append(ipaddress.ip_network(value_key(entry), strict=False))
        except ValueError:
            is_name = allows_names and re.fullmatch(r"[^\W\d][\w.-]*", entry)
            if not (is_name or re.fullmatch(_MAC_ADDRESS, entry.lower())):
                raise ValueError(
                    f"{entry!r} is not an address like 10.0.0.1 or 10.0.0.0/24"
                ) from None
            hosts.append(entry.lower())
    return tuple(hosts)


def _parse_ports(cell: str | None) -> tuple[range, ...]:
    """Return a range for each port or range of ports that a cell lists.

    >>> _parse_ports("22.0, 8000-8080")
    (range(22, 23), range(8000, 8081))
    """
    return tuple(map(_parse_port_range, _split_list(re.sub(" *- *", "-", cell or ""))))


def _parse_port_range(entry: str) -> range:
    if match := re.fullmatch(r"(\d+)(?:\.0|-(\d+))?", entry):
        lowest = int(match[1])
        highest = int(match[2] or match[1])
        if lowest <= highest < 2**16:
            return range(lowest, highest + 1)
    raise ValueError(f"{entry!r} is not a port like 22 or 8000-8080")


def _split_list(cell: str | None) -> list[str]:
    """Split a cell at spaces, commas and semicolons. A cell that means "any" has no entries."""
    if not cell or cell.lower() in ("*", "-", "any"):
        return []
    return re.findall(r"[^\s,;]+", cell)
