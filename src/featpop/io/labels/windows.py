"""Label rows by the time windows in which they fall.

A list of incidents and a DARPA list of attacks are both read into `Window` objects.
"""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from featpop.arrays import Mask, Times
from featpop.io.cells import numbers, texts
from featpop.io.names import value_key

NORMAL = "normal"
"""The label of a row that falls in no window."""

MAC_ADDRESS = r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"

Host = ipaddress.IPv4Network | ipaddress.IPv6Network | str
Hosts = tuple[Host, ...]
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
    earliest = start[has_time].min(initial=np.inf)
    latest = end[has_time].max(initial=-np.inf)
    host_columns = [texts(cells).fill_null("").dictionary_encode() for cells in address_cells]
    port_columns = [numbers(cells)[0] for cells in port_cells]
    overlapping = [
        i for i, window in enumerate(windows) if window.start <= latest and window.end >= earliest
    ]
    # The longest window comes first, so that shorter ones overwrite its label.
    overlapping.sort(key=lambda i: windows[i].end - windows[i].start, reverse=True)

    label_numbers = np.zeros(len(start), np.intp)  # 0 is normal, and i + 1 is window i.
    matched_windows = set()
    for i in overlapping:
        window = windows[i]
        is_match = has_time & (start <= window.end) & (end >= window.start)
        if window.source or window.destination:
            is_match &= _run_between_hosts(host_columns, window)
        if window.ports:
            is_match &= _have_port_in(port_columns, window.ports)
        if is_match.any():
            label_numbers[is_match] = i + 1
            matched_windows.add(i)
    labels = pa.array([NORMAL, *(window.label for window in windows)])
    return labels.take(pa.array(label_numbers, mask=~has_time)), matched_windows


def _have_port_in(port_columns: Sequence[np.ndarray], port_ranges: Sequence[range]) -> Mask:
    """Return which rows have, in any of these columns, a port that lies in any of these ranges."""
    in_range = [
        (ports >= port_range.start) & (ports < port_range.stop)
        for ports in port_columns
        for port_range in port_ranges
    ]
    return np.any(in_range, axis=0)


def _run_between_hosts(host_columns: Sequence[pa.DictionaryArray], window: Window) -> Mask:
    """Return which rows have one host among the window's sources and one among its destinations."""
    first, second = host_columns
    forward = _are_among(first, window.source) & _are_among(second, window.destination)
    backward = _are_among(second, window.source) & _are_among(first, window.destination)
    return forward | backward


def _are_among(column: pa.DictionaryArray, hosts: Hosts) -> Mask:
    """Return which cells of an address column are among these hosts."""
    is_among = [not hosts or _is_among(host, hosts) for host in column.dictionary.to_pylist()]
    return np.array(is_among, bool)[np.asarray(column.indices)]


@lru_cache(maxsize=1 << 16)
def _is_among(host: str, hosts: Hosts) -> bool:
    """Return whether an IP address is in one of the networks, or another host has a listed name."""
    without_port = re.sub(r"^(\[.*\]|[\d.]+):\d+$", r"\1", host)
    parsed = parse_host(without_port)
    if isinstance(parsed, str):
        return parsed in hosts
    address = parsed.network_address
    return any(not isinstance(network, str) and address in network for network in hosts)


def parse_host(text: str) -> Host:
    """Return an address or a network as a network, and any other name in one standard spelling.

    Both a list of incidents and the flows are read with this, so that their spellings may differ.

    >>> parse_host("[::ffff:10.0.9.1]"), parse_host("00-24-9B-6D-B8-89")
    (IPv4Network('10.0.9.1/32'), '00:24:9b:6d:b8:89')
    """
    try:
        network = ipaddress.ip_network(value_key(re.sub(r"^\[(.*)\]", r"\1", text)), strict=False)
    except ValueError:
        name = text.lower()
        return name.replace("-", ":") if re.fullmatch(MAC_ADDRESS, name) else name
    # A server that listens on IPv6 logs its IPv4 clients as ::ffff:10.0.9.1.
    if isinstance(network, ipaddress.IPv6Network) and network.network_address.ipv4_mapped:
        host_bits = ipaddress.IPV6LENGTH - network.prefixlen
        prefix_length = ipaddress.IPV4LENGTH - host_bits
        return ipaddress.IPv4Network((network.network_address.ipv4_mapped, prefix_length))
    return network
