"""Label packets from a list of attacks in the form of DARPA 1999's master identifications."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
from charset_normalizer import from_path

from featpop.errors import InputError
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
        found |= {
            ".".join(map(str, host)) for host in product(*(range(e[0], e[-1] + 1) for e in ends))
        }
    return frozenset(found)


def with_labels(source: Source, attacks: Sequence[Attack], label: str) -> Source:
    """A packet between an attack's two sides, while it lasts, is part of it. The shortest wins."""
    if not {"time", "ip_source", "ip_destination"} <= set(source.header):
        raise InputError(f"{source.path} is not a capture, so data.truth cannot label it.")
    places = [source.header.index(name) for name in ("time", "ip_source", "ip_destination")]
    longest_first = sorted(attacks, key=lambda attack: attack.start - attack.end)

    def records() -> Iterator[list[pa.Array]]:
        for cells in source.batches():
            time, sender, receiver = (cells.columns[at].to_pandas() for at in places)
            labels = np.full(len(time), "normal", object)
            for attack in longest_first:
                if (during := time.between(attack.start, attack.end, "left")).any():
                    sent = sender.isin(attack.attackers) & receiver.isin(attack.victims)
                    answered = sender.isin(attack.victims) & receiver.isin(attack.attackers)
                    labels[during & (sent | answered)] = attack.name
            yield [*cells.columns.values(), pa.array(labels, pa.string())]

    return of_records(source.path, [*source.header, label], records)
