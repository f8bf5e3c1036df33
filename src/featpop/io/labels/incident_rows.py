"""Parse one row of a list of incidents into a `Window`."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from featpop.io.labels.windows import MAC_ADDRESS, Hosts, Window, parse_host
from featpop.io.names import tidy_label

_SECONDS_IN_FULL = r"-?\d+([.,]\d+)?"
_HOST_NAME = r"[^\W\d][\w.-]*"
_NEGATIONS = ("not", "no", "except", "excluding", "without", "but", "than")
"""If one of these words passed for a host's name, the excluded host would be the one labelled."""


def parse_incident(place: str, row: Mapping[str, Any], start: float, end: float) -> Window:
    """Return the window of one incident, or raise a `ValueError` that says what is wrong with it.

    `row` holds the text of each cell, or None, by its column. `start` and `end` are the times that
    were read from the cells of those names, and are NaN if that failed.
    """
    if not row["label"]:
        raise ValueError("it has no label")
    for cell, time in ((row["start"], start), (row["end"], end)):
        if np.isnan(time) or not _is_written_in_full(cell):
            raise ValueError(
                f"{cell or ''!r} is not one clear time; write it with its year, clock and offset,"
                " like 2023-03-10T09:30:00+01:00"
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


def _is_written_in_full(cell: str) -> bool:
    """Return whether a cell has all digits of its seconds, or a clock and a year of four digits.

    A spreadsheet shortens seconds to 1.7E+09, and 24-05-06 may be in 2024 or in 2006.
    """
    if re.fullmatch(_SECONDS_IN_FULL, cell):
        return True
    return bool(re.search(r"\d:\d\d", cell) and re.search(r"(?<!\d)(19|20)\d\d(?!\d)", cell))


def _parse_hosts(cell: str | None) -> Hosts:
    """Return the networks, MAC addresses and host names that a cell lists.

    >>> _parse_hosts("10.0.0.0/8; 00:24:9B:6D:B8:89"), _parse_hosts("any")
    ((IPv4Network('10.0.0.0/8'), '00:24:9b:6d:b8:89'), ())
    """
    hosts = tuple(map(parse_host, _split_list(cell)))
    names = [
        host for host in hosts if isinstance(host, str) and not re.fullmatch(MAC_ADDRESS, host)
    ]
    # Beside an address, what looks like a host name is more likely a word such as `to` or `via`.
    has_addresses = len(names) < len(hosts)
    for name in names:
        if has_addresses or name in _NEGATIONS or not re.fullmatch(_HOST_NAME, name):
            raise ValueError(
                f"{name!r} is not an address like 10.0.0.1 or 10.0.0.0/24; list either the"
                " addresses or the names of the hosts that took part"
            )
    return hosts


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
