"""Label rows by the time windows in which they fall.

A list of incidents and a DARPA list of attacks are both read into `Window` objects.
"""

import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from featpop.arrays import Mask, Times
from featpop.io.cells import numbers, texts
from featpop.io.names import value_key

NORMAL = "normal"
"""The label of a row that falls in no window."""

Hosts = tuple[ipaddress.IPv4Network | ipaddress.IPv6Network | str, ...]
"""Networks, or other names of hosts such as MAC addresses. The empty tuple stands for any host."""


@dataclass(frozen=True)
class Window:
    """A period, with both ends included, in which traffic between some hosts has one label."""

    place: str
    """Where the user's file defines the window, for messages."""
    label: str
    start: float
    end: float
    source: Hosts = ()
    destination: Hosts = ()
    ports: tuple[range, ...] = ()
    """One of a row's ports must lie in one of these ranges. The empty tuple allows any port."""


def label_rows(
    windows: Sequence[Window],
    start: Times,
    end: Times,
    address_cells: Sequence[pa.Array],
    port_cells: Sequence[pa.Array] = (),
) -> tuple[pa.Array, set[int]]:
    """Return each row's label, and the positions of the windows that match at least one row.

    A row matches a window if it overlaps it in time and runs between the window's hosts, in either
    direction so that replies count too. Of several windows, the shortest gives the label. A row
    without a start time gets a null label.
    """
    has_time = ~np.isnan(start)
    first, last = start[has_time].min(initial=np.inf), end[has_time].max(initial=-np.inf)
    hosts = [texts(cells).fill_null("").dictionary_encode() for cells in address_cells]
    ports = [numbers(cells)[0] for cells in port_cells]
    nearby = [(n, window) for n, window in enumerate(windows) if window.start <= last]
    nearby = [(n, window) for n, window in nearby if window.end >= first]

    label_numbers = np.zeros(len(start), np.intp)  # 0 is normal, and n + 1 is window n.
    matched = set()
    for number, window in sorted(nearby, key=lambda item: item[1].start - item[1].end):
        rows = has_time & (start <= window.end) & (end >= window.start)
        if window.source or window.destination:
            rows &= _run_between(hosts, window)
        if window.ports:
            in_range = [(p >= span.start) & (p < span.stop) for p in ports for span in window.ports]
            rows &= np.any(in_range, axis=0)
        if rows.any():
            label_numbers[rows] = number + 1
            matched.add(number)
    labels = pa.array([NORMAL, *(window.label for window in windows)])
    return labels.take(pa.array(label_numbers, mask=~has_time)), matched


def _run_between(hosts: Sequence[pa.DictionaryArray], window: Window) -> Mask:
    """Return which rows have one host among the window's sources and one among its destinations."""
    first, second = hosts
    forward = _are_among(first, window.source) & _are_among(second, window.destination)
    backward = _are_among(second, window.source) & _are_among(first, window.destination)
    return forward | backward


def _are_among(hosts: pa.DictionaryArray, side: Hosts) -> Mask:
    distinct = [not side or _is_among(host, side) for host in hosts.dictionary.to_pylist()]
    return np.array(distinct, bool)[np.asarray(hosts.indices)]


@lru_cache(maxsize=1 << 16)
def _is_among(host: str, side: Hosts) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(value_key(host))
        return any(not isinstance(network, str) and address in network for network in side)
    return host.lower() in side
