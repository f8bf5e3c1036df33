"""Label packets from a list of attacks in the form of DARPA 1999's master identifications."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from ipaddress import IPv4Network, collapse_addresses
from itertools import product
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
from charset_normalizer import from_path

from featpop.errors import InputError
from featpop.io.labels.windows import NORMAL, Hosts, Window, label_rows
from featpop.io.source import Source, source_from_batches

_OCTETS = r"(\*|\d{1,3}(?:-\d{1,3})?)"
_ADDRESS = re.compile(rf"(\d{{1,3}})\.(\d{{1,3}})\.{_OCTETS}\.{_OCTETS}")
"""Matches an IPv4 address whose last two numbers may each be a range like 1-5, or `*` for all."""
_FIELD = re.compile(r"^(\w+) *:(.*(?:\n[ \t]+\d.*)*)", re.MULTILINE)
"""Matches `Key: value`. The value continues on indented lines that start with a digit."""
_PACKET_COLUMNS = ("time", "ip_source", "ip_destination")


@dataclass(frozen=True)
class Attack:
    """One entry in a list of attacks."""

    name: str
    start: float
    """The time at which the attack starts, in seconds since 1970."""
    end: float
    """The first instant after the attack."""
    attackers: frozenset[str]
    """The IPv4 addresses from which the attack comes."""
    victims: frozenset[str]
    """The IPv4 addresses that are attacked."""

    def window(self) -> Window:
        """Return the attack as a window, which includes its end whereas an attack does not."""
        return Window(
            place=f"attack {self.name}",
            label=self.name,
            start=self.start,
            end=float(np.nextafter(self.end, -np.inf)),
            source=_as_networks(self.attackers),
            destination=_as_networks(self.victims),
        )


def _as_networks(addresses: frozenset[str]) -> Hosts:
    """Return the fewest networks that hold exactly these addresses."""
    return tuple(collapse_addresses(map(IPv4Network, addresses)))


def read_truth(path: Path, timezone: str) -> list[Attack]:
    """Read a list of attacks, whose times are local times in this zone."""
    decoded = str(from_path(path).best() or "")
    text = "\n".join(line.rstrip() for line in decoded.splitlines())
    _preamble, *entries = re.split(r"(?im)^(?=ID *:)", text)
    attacks = []
    for entry in entries:
        fields = {key.lower(): value.strip() for key, value in _FIELD.findall(entry)}
        try:
            attacks.append(_parse_attack(fields, ZoneInfo(timezone)))
        except (KeyError, ValueError) as error:
            problem = f"it lacks the field {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}, attack {fields['id']}: {problem}.") from None
    if not attacks:
        raise InputError(f"{path} lists no attack. Start each attack with a line like `ID: 1`.")
    return attacks


def _parse_attack(fields: dict[str, str], zone: ZoneInfo) -> Attack:
    """Make an attack from the fields of its entry, whose keys are in lower case."""
    local_start = datetime.strptime(f"{fields['date']} {fields['start_time']}", "%m/%d/%Y %H:%M:%S")
    duration = re.fullmatch(r"(\d+):(\d\d):(\d\d)", fields["duration"])
    if not duration:
        raise ValueError(f"the duration {fields['duration']!r} is not like 00:20:32")
    hours, minutes, seconds = map(int, duration.groups())
    start = local_start.replace(tzinfo=zone).timestamp()
    # The list's times are rounded down to the second, so an attack may last up to a second longer.
    end = start + 3600 * hours + 60 * minutes + seconds + 1
    name = re.sub(r"New_Attack_1999 \((.+)\)", r"\1", fields["name"])
    attackers = _parse_addresses(fields["attacker"])
    victims = _parse_addresses(fields["victim"])
    return Attack(name, start, end, attackers, victims)


def _parse_addresses(text: str) -> frozenset[str]:
    """Return every address that a field covers. Words such as `console` are ignored.

    >>> sorted(_parse_addresses("172.016.112.003-004, console"))
    ['172.16.112.3', '172.16.112.4']
    """
    addresses = set()
    for word in re.findall(r"(?<![\w.])[\d*][^\s,;]*", text):
        match = _ADDRESS.fullmatch(word)
        if not match:
            raise ValueError(f"{word!r} is not an address like 10.0.0.1, 10.0.0.1-5 or 10.0.0.*")
        octet_ranges = []
        for written_range in match.groups():
            bounds = [int(bound) for bound in written_range.replace("*", "0-255").split("-")]
            if max(bounds) > 255:
                raise ValueError(f"{word!r} is not an address, since it has a number above 255")
            if bounds[0] > bounds[-1]:
                raise ValueError(f"{word!r} has a range that runs backwards; write it like 1-5")
            octet_ranges.append(range(bounds[0], bounds[-1] + 1))
        addresses |= {".".join(map(str, octets)) for octets in product(*octet_ranges)}
    return frozenset(addresses)


def with_labels(source: Source, attacks: Sequence[Attack], label_column: str) -> Source:
    """Return a table of packets with a label column added.

    A packet gets an attack's name if it passes between an attacker and a victim while the attack
    lasts. Where attacks overlap, the shortest one counts. All other packets are normal.
    """
    if not set(_PACKET_COLUMNS) <= set(source.header):
        raise InputError(
            f"{source.path} is not read as the packets of a capture, so data.truth cannot label"
            " it. To label flows, use data.incidents."
        )
    positions = [source.header.index(name) for name in _PACKET_COLUMNS]
    # An attack without an attacker or a victim, such as one from the console, has no packets.
    windows = [attack.window() for attack in attacks if attack.attackers and attack.victims]

    def read_batches() -> Iterator[list[pa.Array]]:
        for cells in source.batches():
            time_cells, *address_cells = (cells.columns[position] for position in positions)
            times = time_cells.to_numpy(zero_copy_only=False)
            labels, _ = label_rows(windows, times, times, address_cells)
            yield [*cells.columns.values(), labels.fill_null(NORMAL)]

    return source_from_batches(source.path, [*source.header, label_column], read_batches)
