"""Label flows from a list of incidents, which says when each took place and between which hosts."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featpop.arrays import Times
from featpop.errors import InputError, quoted_list
from featpop.io.cells import numbers, texts
from featpop.io.formats import load_format
from featpop.io.labels.incident_rows import parse_incident
from featpop.io.labels.windows import Window, label_rows
from featpop.io.names import column_key, words
from featpop.io.reader import open_source
from featpop.io.source import Cells, Source
from featpop.io.times import are_zoned, in_zone, is_day_or_month_first, seconds

LABEL = "incident"
"""The name of the label column that is added to the flows."""

_TIME_COLUMNS = ("start", "end")
_REQUIRED_COLUMNS = (*_TIME_COLUMNS, "label")
_KNOWN_COLUMNS = (*_REQUIRED_COLUMNS, "source", "destination", "port")
_HOST_OR_PORT_WORD = (
    r"\b(src|dst|dest|source|destination|attacker|victim|target|ip|host|addr|address|port)s?\b"
)
_SECONDS_PER_DAY = 86400


@dataclass(frozen=True)
class Columns:
    """The positions, in a table of flows, of the columns that are matched against incidents."""

    start: int
    end: int | None
    duration: tuple[int, float] | None
    """The duration's position and its unit in seconds. It is set only if there is no end."""
    addresses: Sequence[int]
    ports: Sequence[int]
    workday_clock: bool = False
    """Whether the times have the day first and a 12-hour clock. See `Format`."""

    def positions(self) -> set[int]:
        """Return the positions of all columns that must be read to label a flow."""
        positions = {self.start, *self.addresses, *self.ports}
        if self.duration:
            positions.add(self.duration[0])
        elif self.end is not None:
            positions.add(self.end)
        return positions


@dataclass
class Matches:
    """What the labelling has seen so far. It is updated while the labelled flows are read."""

    incidents: set[int] = field(default_factory=set)
    """The position in the list of each incident that has matched a flow."""
    first: float = np.inf
    """The earliest start of any flow."""
    last: float = -np.inf
    """The latest end of any flow."""


class Incidents:
    """A list of incidents, read from a table, with which flows can be labelled.

    The table has the columns `start`, `end` and `label`, and optionally `source`, `destination` and
    `port`. `timezone` is the zone of all times that name none, both here and in the flows.
    """

    def __init__(self, path: Path, timezone: str | None = None) -> None:
        self.path = path
        self.timezone = timezone
        self.every: list[Window] = []
        """The incidents, in the order of the file."""
        self.zoned: set[bool] = set()
        """Holds True if any of the incidents' times has a zone, and False if any has none."""
        self._read_file()
        if not self.every:
            raise InputError(f"{path} lists no incident. Add a row for each below the header.")
        self._refuse_mixed_zones(self.zoned, f"{path} has times with and without a zone")

    def _read_file(self) -> None:
        """Read the incidents, and note whether their times have zones."""
        source = open_source(self.path, load_format("table"))
        positions = {column_key(name): position for position, name in enumerate(source.header)}
        if absent := [name for name in _REQUIRED_COLUMNS if name not in positions]:
            raise InputError(
                f"{self.path} lacks {quoted_list(absent)}. A list of incidents needs the columns"
                " start, end and label."
            )
        for cells in source.batches():
            for name, position in positions.items():
                if name not in _KNOWN_COLUMNS:
                    _refuse_host_column(self.path, source.header[position], cells.columns[position])
            columns = {
                name: texts(cells.columns[positions[name]])
                for name in _KNOWN_COLUMNS
                if name in positions
            }
            self.every += self._parse_batch(cells, columns, source.decimal)
            for name in _TIME_COLUMNS:
                self.zoned.update(are_zoned(columns[name].drop_null()))

    def _parse_batch(
        self, cells: Cells, columns: dict[str, pa.Array], decimal: str | None
    ) -> Iterator[Window]:
        """Yield the incidents in one batch of the list, whose known columns are given as text."""

        def read_periods(day_first: bool) -> Times:
            """Return the incidents' starts in the first row, and their ends in the second."""
            return np.array(
                [self._read_times(columns[name], decimal, day_first) for name in _TIME_COLUMNS]
            )

        periods = read_periods(day_first=True)
        date_order_matters = not np.array_equal(periods, read_periods(day_first=False))
        for i, row in enumerate(pa.table(columns).to_pylist()):
            wrong_width = cells.fields[i]
            if not any(row.values()) and not wrong_width:
                continue
            place = cells.place(i)
            if wrong_width:
                raise InputError(
                    f"{place}: it has {wrong_width} fields, which is not the number in the header."
                )
            has_year_last = any(is_day_or_month_first(str(row[name])) for name in _TIME_COLUMNS)
            if has_year_last and date_order_matters:
                raise InputError(
                    f"{place}: day and month could be swapped; write dates like 2023-03-10."
                )
            start, end = periods[:, i]
            try:
                yield parse_incident(place, row, start, end)
            except ValueError as error:
                raise InputError(f"{place}: {error}.") from None

    def _read_times(
        self, cells: pa.Array, decimal: str | None, day_first: bool, workday: bool = False
    ) -> Times:
        """Read cells as times. Those without a zone are in `timezone`, or else in UTC."""
        times = seconds(cells, decimal, day_first, workday)
        if not self.timezone:
            return times
        return np.where(are_zoned(cells), times, in_zone(times, self.timezone))

    def _refuse_mixed_zones(self, has_zone: set[bool], problem: str) -> None:
        """Refuse times of which only some have a zone, unless `timezone` gives that of the rest."""
        if len(has_zone) > 1 and not self.timezone:
            raise InputError(
                f"{problem}. Name the zone of the others with data.timezone (or --timezone), as in"
                " Europe/Stockholm; or use a column of seconds since 1970."
            )

    def labelled(self, source: Source, columns: Columns, matches: Matches) -> Source:
        """Return a table of flows with the label column `LABEL` added at the end.

        A flow gets the label of the shortest incident that it matches, and is normal if it matches
        none. A flow without a readable time gets no label. Reading the result updates `matches`.
        """
        self._refuse_unknown_columns(source, columns)
        day_first = self._is_day_first(source, columns)
        label_position = len(source.header)
        needed = columns.positions()

        def read(wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
            positions = {*wanted, *needed} - {label_position}
            for cells in source.read(positions, set(likely_numeric) - needed):
                start, end = self._flow_periods(source, cells, columns, day_first)
                labels = self._label_batch(cells, columns, start, end, matches)
                yield replace(cells, columns=cells.columns | {label_position: labels})

        # A column of the file that already has the label's name loses it, and is thus left out.
        header = ["" if column_key(name) == LABEL else name for name in source.header]
        return replace(source, header=[*header, LABEL], read=read)

    def _refuse_unknown_columns(self, source: Source, columns: Columns) -> None:
        """Refuse an incident that names hosts or ports, if the flows have no columns for those."""
        for incident in self.every:
            lacks_hosts = (incident.source or incident.destination) and len(columns.addresses) != 2
            lacks_ports = incident.ports and not columns.ports
            if lacks_hosts or lacks_ports:
                raise InputError(
                    f"{incident.place} names a host or a port, but in {source.path} those columns"
                    " are not known. Name them with data.groups: [SOURCE, TARGET] and data.port."
                )

    def _is_day_first(self, source: Source, columns: Columns) -> bool:
        """Return whether to read the flows' dates, such as 01/02/2023, with the day first.

        The month comes first only if that puts more flows within a day of the incidents' period.
        """
        earliest = min(incident.start for incident in self.every) - _SECONDS_PER_DAY
        latest = max(incident.end for incident in self.every) + _SECONDS_PER_DAY

        def count_near_incidents(start_cells: pa.Array, day_first: bool) -> int:
            times = seconds(start_cells, source.decimal, day_first)
            return int(np.count_nonzero((times >= earliest) & (times <= latest)))

        near_if_day_first = near_if_month_first = 0
        for cells in source.read([columns.start], ()):
            start_cells = texts(cells.columns[columns.start]).drop_null()
            has_year_last = len(start_cells) > 0 and is_day_or_month_first(start_cells[0].as_py())
            if columns.workday_clock or not has_year_last:
                break
            near_if_day_first += count_near_incidents(start_cells, day_first=True)
            near_if_month_first += count_near_incidents(start_cells, day_first=False)
        return near_if_day_first >= near_if_month_first

    def _flow_periods(
        self, source: Source, cells: Cells, columns: Columns, day_first: bool
    ) -> tuple[Times, Times]:
        """Return the start and the end of each flow. A missing or earlier end becomes the start."""

        def read_column(position: int) -> Times:
            time_cells = cells.columns[position]
            times = self._read_times(time_cells, source.decimal, day_first, columns.workday_clock)
            has_zone = set(are_zoned(time_cells)[~np.isnan(times)])
            self._refuse_mixed_zones(
                has_zone | self.zoned,
                f"Of the times in {source.path} ({source.header[position]}) and in {self.path},"
                " only some have a zone",
            )
            return times

        start = read_column(columns.start)
        if np.isnan(start).all():
            filled_cells = texts(cells.columns[columns.start]).drop_null()
            if len(filled_cells) > 1:
                raise InputError(
                    f"{source.path}: {source.header[columns.start]} is {filled_cells[0].as_py()!r},"
                    " not a time. Name the column of each flow's start with data.time (or --time)."
                )
        if columns.end is not None:
            end = read_column(columns.end)
        elif columns.duration:
            position, unit_seconds = columns.duration
            durations, _ = numbers(cells.columns[position], source.decimal)
            end = start + durations * unit_seconds
        else:
            end = start
        return start, np.fmax(start, end)

    def _label_batch(
        self, cells: Cells, columns: Columns, start: Times, end: Times, matches: Matches
    ) -> pa.Array:
        """Return the label of each flow in a batch, and add what the batch shows to `matches`."""
        has_time = ~np.isnan(start)
        matches.first = min(matches.first, start[has_time].min(initial=np.inf))
        matches.last = max(matches.last, end[has_time].max(initial=-np.inf))
        address_cells = [cells.columns[position] for position in columns.addresses]
        port_cells = [cells.columns[position] for position in columns.ports]
        labels, matched_incidents = label_rows(self.every, start, end, address_cells, port_cells)
        matches.incidents |= matched_incidents
        return labels


def _refuse_host_column(path: Path, name: str, cells: pa.Array) -> None:
    """Refuse an unknown column of the list if its name or its cells suggest hosts or ports.

    If such a column were ignored, its incidents would label every flow of their time.
    """
    has_addresses = pc.match_substring_regex(texts(cells), r"^\d+(\.\d+){3}(/\d+)?$").true_count
    if has_addresses or re.search(_HOST_OR_PORT_WORD, " ".join(words(name))):
        raise InputError(
            f"{path} seems to list hosts or ports under an unknown name. Either call its column"
            f" {name!r} source, destination or port, or delete that column."
        )
