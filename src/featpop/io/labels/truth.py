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
from featpop.io.labels.windows import NORMAL, Window, label_rows
from featpop.io.source import Source, of_records

_OCTET = r"(\*|\d{1,3}(?:-\d{1,3})?)"
_ADDRESS = re.compile(rf"(\d{{1,3}})\.(\d{{1,3}})\.{_OCTET}\.{_OCTET}")
_FIELD = re.compile(r"^(\w+) *:(.*(?:\n[ \t]+\d.*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Attack:
    name: str
    start: float
    end: float
    attackers: frozenset[str]
    victims: frozenset[str]

    def window(self) -> Window:
        """Return the attack as a window, which includes its end whereas an attack does not."""
        attackers, victims = (
            tuple(collapse_addresses(map(IPv4Network, hosts)))
            for hosts in (self.attackers, self.victims)
        )
        last_instant = float(np.nextafter(self.end, -np.inf))
        return Window(
            f"attack {self.name}", self.name, self.start, last_instant, attackers, victims
        )


def read_truth(path: Path, timezone: str) -> list[Attack]:
    text = "\n".join(line.rstrip() for line in str(from_path(path).best() or "").splitlines())
    attacks = []
    for block in re.split(r"(?im)^(?=ID *:)", text)[1:]:
        fields = {key.lower(): value.strip() for key, value in _FIELD.findall(block)}
        try:
            attacks.append(_attack(fields, ZoneInfo(timezone)))
        except (KeyError, ValueError) as error:
            why = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}, attack {fields['id']}: {why}.") from None
    if not attacks:
        raise InputError(f"{path} lists no attack. Each starts on a line with `ID:`.")
    return attacks


def _attack(fields: dict[str, str], zone: ZoneInfo) -> Attack:
    written = datetime.strptime(f"{fields['date']} {fields['start_time']}", "%m/%d/%Y %H:%M:%S")
    if not (duration := re.fullmatch(r"(\d+):(\d\d):(\d\d)", fields["duration"])):
        raise ValueError(f"the duration {fields['duration']!r} is not like 00:20:32")
    start = written.replace(tzinfo=zone).timestamp()
    # Times are cut to the second.
    end = start + 3600 * int(duration[1]) + 60 * int(duration[2]) + int(duration[3]) + 1
    name = re.sub(r"New_Attack_1999 \((.+)\)", r"\1", fields["name"])
    return Attack(name, start, end, _hosts(fields["attacker"]), _hosts(fields["victim"]))


def _hosts(text: str) -> frozenset[str]:
    """Words such as `console` name no host.

    >>> sorted(_hosts("172.016.112.003-004, console"))
    ['172.16.112.3', '172.16.112.4']
    """
    found = set()
    for word in re.findall(r"(?<![\w.])[\d*][^\s,;]*", text):
        if not (address := _ADDRESS.fullmatch(word)):
            raise ValueError(f"{word!r} is not an address like 10.0.0.1, 10.0.0.1-5 or 10.0.0.*")
        ends = [
            [int(end) for end in own.replace("*", "0-255").split("-")] for own in address.groups()
        ]
        if max(map(max, ends)) > 255:
            raise ValueError(f"{word!r} is not an address, since it has a number above 255")
        found |= {
            ".".join(map(str, host)) for host in product(*(range(e[0], e[-1] + 1) for e in ends))
        }
    return frozenset(found)


def with_labels(source: Source, attacks: Sequence[Attack], label: str) -> Source:
    """A packet between an attack's two sides, while it lasts, is part of it. The shortest wins."""
    if not {"time", "ip_source", "ip_destination"} <= set(source.header):
        raise InputError(f"{source.path} is not a capture, so data.truth cannot label it.")
    places = [source.header.index(name) for name in ("time", "ip_source", "ip_destination")]
    # An attack that names no host on one side, such as one from the console, has no packets.
    windows = [attack.window() for attack in attacks if attack.attackers and attack.victims]

    def records() -> Iterator[list[pa.Array]]:
        for cells in source.batches():
            time_cells, *addresses = (cells.columns[at] for at in places)
            times = time_cells.to_numpy(zero_copy_only=False)
            labels, _ = label_rows(windows, times, times, addresses)
            yield [*cells.columns.values(), labels.fill_null(NORMAL)]

    return of_records(source.path, [*source.header, label], records)
