"""Label flows from a list of incidents: when each took place, and optionally between whom."""

import ipaddress
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featpop.arrays import Times
from featpop.errors import InputError, quoted_list
from featpop.io.cells import numbers, texts
from featpop.io.formats import load_format
from featpop.io.labels.windows import Window, label_rows
from featpop.io.names import column_key, tidy_label, value_key, words
from featpop.io.reader import open_source
from featpop.io.source import Cells, Source
from featpop.io.times import are_zoned, in_zone, is_day_or_month_first, seconds

LABEL = "incident"
"""The name of the label column that the rows gain."""

_NEEDED, _OPTIONAL = ("start", "end", "label"), ("source", "destination", "port")
_ABOUT_HOSTS = (
    r"\b(src|dst|dest|source|destination|attacker|victim|target|ip|host|addr|address|port)s?\b"
)
_MAC = r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
_TIME = r"-?\d+([.,]\d+)?|.*\d:\d\d.*"
"""Seconds in full, or a date with a clock."""


@dataclass(frozen=True)
class Columns:
    """The places of the columns that incidents are matched on."""

    start: int
    end: int | None
    duration: tuple[int, float] | None
    """With its unit in seconds, for a format that gives no end."""
    addresses: Sequence[int]
    ports: Sequence[int]
    workday_clock: bool = False


@dataclass
class Matches:
    """What the labelling of one file has met so far."""

    incidents: set[int] = field(default_factory=set)
    first: float = np.inf
    last: float = -np.inf


class Incidents:
    def __init__(self, path: Path, timezone: str | None = None) -> None:
        source, self.path, self.timezone = open_source(path, load_format("table")), path, timezone
        at = {column_key(name): place for place, name in enumerate(source.header)}
        if absent := [name for name in _NEEDED if name not in at]:
            raise InputError(
                f"{path} lacks {quoted_list(absent)}. Its header is like start,end,label."
            )
        self.every: list[Window] = []
        self.zoned: set[bool] = set()
        for cells in source.batches():
            for name in at.keys() - {*_NEEDED, *_OPTIONAL}:
                _refuse_if_about_hosts(path, source.header[at[name]], cells.columns[at[name]])
            text = {n: texts(cells.columns[at[n]]) for n in (*_NEEDED, *_OPTIONAL) if n in at}
            self.every += self._read(cells, text, source.decimal)
        if not self.every:
            raise InputError(f"{path} lists no incident.")
        self._check_zones(self.zoned, f"{path} has times with and without a zone")
        self.spans = np.array([(own.start, own.end) for own in self.every])

    def _read(
        self, cells: Cells, text: dict[str, pa.Array], decimal: str | None
    ) -> Iterator[Window]:
        readings = [
            np.array([self._seconds(text[end], decimal, day_first) for end in ("start", "end")])
            for day_first in (True, False)
        ]
        for row, own in enumerate(pa.table(text).to_pylist()):
            if not any(own.values()) and not cells.fields[row]:
                continue
            place, (start, end) = cells.place(row), readings[0][:, row]
            try:
                if cells.fields[row]:
                    raise ValueError(f"it has {cells.fields[row]} fields")
                if any(is_day_or_month_first(str(own[key])) for key in ("start", "end")) and (
                    not np.array_equal(readings[0], readings[1])
                ):
                    raise ValueError("day and month could be swapped; write dates like 2023-03-10")
                if not own["label"]:
                    raise ValueError("it has no label")
                for cell, time in ((own["start"], start), (own["end"], end)):
                    if np.isnan(time) or not re.fullmatch(_TIME, cell):
                        raise ValueError(
                            f"{cell or ''!r} is not one clear time; write it like"
                            " 2023-03-10T09:30:00+01:00"
                        )
                if end < start:
                    raise ValueError("it ends before it starts")
                hosts = [_hosts(own.get(key)) for key in ("source", "destination")]
                label = tidy_label(own["label"])
                yield Window(place, label, start, end, hosts[0], hosts[1], _ports(own.get("port")))
            except ValueError as error:
                raise InputError(f"{place}: {error}.") from None
        self.zoned |= {*are_zoned(text["start"].drop_null()), *are_zoned(text["end"].drop_null())}

    def _seconds(
        self, cells: pa.Array, decimal: str | None, day_first: bool, workday: bool = False
    ) -> Times:
        times = seconds(cells, decimal, day_first, workday)
        return (
            np.where(are_zoned(cells), times, in_zone(times, self.timezone))
            if self.timezone
            else times
        )

    def _check_zones(self, zoned: set[bool], problem: str) -> None:
        if len(zoned) > 1 and not self.timezone:
            raise InputError(
                f"{problem}. Name the zone of the others with data.timezone (or --timezone), as in"
                " Europe/Stockholm; or use a column of seconds since 1970."
            )

    def labelled(self, source: Source, columns: Columns, matches: Matches) -> Source:
        """The source with the column `LABEL`. Of several incidents, the shortest labels a flow."""
        for own in self.every:
            if ((own.source or own.destination) and len(columns.addresses) != 2) or (
                own.ports and not columns.ports
            ):
                raise InputError(
                    f"{own.place} names a host or a port, but in {source.path} those columns are"
                    " not known. Name them with data.groups: [SOURCE, TARGET] and data.port."
                )
        last, day_first = len(source.header), self._is_day_first(source, columns)
        end = columns.duration[0] if columns.duration else columns.end
        needed = {
            columns.start,
            *columns.addresses,
            *columns.ports,
            *([] if end is None else [end]),
        }

        def read(wanted: Collection[int], as_numbers: Collection[int]) -> Iterator[Cells]:
            for cells in source.read({*wanted, *needed} - {last}, set(as_numbers) - needed):
                span = self._span(source, cells, columns, day_first)
                labels = self._labels(cells, columns, *span, matches)
                yield replace(cells, columns=cells.columns | {last: labels})

        header = ["" if column_key(name) == LABEL else name for name in source.header]
        return replace(source, header=[*header, LABEL], read=read)

    def _is_day_first(self, source: Source, columns: Columns) -> bool:
        """Of the two readings of a date like 01/02/2023, that with more rows near the incidents."""
        near, (first, last) = np.zeros(2), (self.spans.min() - 86400, self.spans.max() + 86400)
        for cells in source.read([columns.start], ()):
            start = texts(cells.columns[columns.start]).drop_null()
            if columns.workday_clock or not any(map(is_day_or_month_first, start[:1].to_pylist())):
                break
            readings = np.array([seconds(start, source.decimal, way) for way in (True, False)])
            near += ((readings >= first) & (readings <= last)).sum(axis=1)
        return bool(near[0] >= near[1])

    def _span(
        self, source: Source, cells: Cells, columns: Columns, day_first: bool
    ) -> tuple[Times, Times]:
        def times(at: int) -> Times:
            own = self._seconds(cells.columns[at], source.decimal, day_first, columns.workday_clock)
            zoned = set(are_zoned(cells.columns[at])[~np.isnan(own)]) | self.zoned
            self._check_zones(
                zoned,
                f"Of the times in {source.path} ({source.header[at]}) and in {self.path}, only"
                " some have a zone",
            )
            return own

        start = end = times(columns.start)
        if (
            np.isnan(start).all()
            and len(some := texts(cells.columns[columns.start]).drop_null()) > 1
        ):
            raise InputError(
                f"{source.path}: {source.header[columns.start]} is {some[0].as_py()!r}, not a time."
            )
        if columns.end is not None:
            end = times(columns.end)
        elif columns.duration:
            end = (
                start
                + numbers(cells.columns[columns.duration[0]], source.decimal)[0]
                * columns.duration[1]
            )
        return start, np.fmax(start, end)

    def _labels(
        self, cells: Cells, columns: Columns, start: Times, end: Times, matches: Matches
    ) -> pa.Array:
        """A row without a readable time gets no label."""
        has_time = ~np.isnan(start)
        matches.first = min(matches.first, start[has_time].min(initial=np.inf))
        matches.last = max(matches.last, end[has_time].max(initial=-np.inf))
        addresses = [cells.columns[at] for at in columns.addresses]
        ports = [cells.columns[at] for at in columns.ports]
        labels, matched = label_rows(self.every, start, end, addresses, ports)
        matches.incidents |= matched
        return labels


def _refuse_if_about_hosts(path: Path, name: str, cells: pa.Array) -> None:
    """If such a column were passed over, its incidents would label every flow of their time."""
    has_addresses = pc.match_substring_regex(texts(cells), r"^\d+(\.\d+){3}(/\d+)?$").true_count
    if has_addresses or re.search(_ABOUT_HOSTS, " ".join(words(name))):
        raise InputError(
            f"{path}: call its column {name!r} source, destination or port, or delete it."
        )


def _hosts(cell: str | None) -> tuple[Any, ...]:
    """
    >>> _hosts("10.0.0.0/8; 00:24:9B:6D:B8:89"), _hosts("any")
    ((IPv4Network('10.0.0.0/8'), '00:24:9b:6d:b8:89'), ())
    """
    found: list[Any] = []
    for word in _words(cell):
        try:
            found.append(ipaddress.ip_network(value_key(word), strict=False))
        except ValueError:
            # A name beside an address is more likely a word such as `not`.
            is_name = re.fullmatch(r"[^\W\d][\w.-]*", word) and not re.search(
                r"\d\.\d+\.", str(cell)
            )
            if not (is_name or re.fullmatch(_MAC, word.lower())):
                raise ValueError(
                    f"{word!r} is not an address like 10.0.0.1 or 10.0.0.0/24"
                ) from None
            found.append(word.lower())
    return tuple(found)


def _ports(cell: str | None) -> tuple[range, ...]:
    """
    >>> _ports("22.0, 8000-8080")
    (range(22, 23), range(8000, 8081))
    """
    found = []
    for word in _words(re.sub(" *- *", "-", cell or "")):
        ends = re.fullmatch(r"(\d+)(?:\.0|-(\d+))?", word)
        if not (ends and int(ends[1]) <= int(ends[2] or ends[1]) < 2**16):
            raise ValueError(f"{word!r} is not a port like 22 or 8000-8080")
        found.append(range(int(ends[1]), int(ends[2] or ends[1]) + 1))
    return tuple(found)


def _words(cell: str | None) -> list[str]:
    return [] if (cell or "-").lower() in ("*", "-", "any") else re.findall(r"[^\s,;]+", str(cell))
