"""Label flows from a list of incidents, which says when each took place and between which hosts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featpop.arrays import Mask, Times
from featpop.errors import InputError, quoted_list
from featpop.io.cells import numbers, texts
from featpop.io.formats import load_format
from featpop.io.labels.incident_rows import parse_incident
from featpop.io.labels.windows import Window, label_rows
from featpop.io.names import column_key, words
from featpop.io.reader import open_source
from featpop.io.source import Cells, Source
from featpop.io.times import (
    EARLIEST,
    SECONDS_PER_DAY,
    are_zoned,
    from_serial_dates,
    in_zone,
    is_day_or_month_first,
    literal_seconds,
    look_like_serial_dates,
)

LABEL = "incident"
"""The name of the label column that is added to the flows."""

_TIME_COLUMNS = ("start", "end")
_REQUIRED_COLUMNS = (*_TIME_COLUMNS, "label")
_KNOWN_COLUMNS = (*_REQUIRED_COLUMNS, "source", "destination", "port")
_DATE_WITH_CLEAR_ORDER = {
    True: r"^(1[3-9]|[23]\d)[-/.]\d\d?[-/.]\d",
    False: r"^\d\d?[-/.](1[3-9]|[23]\d)[-/.]\d",
}
"""Patterns for dates whose day is above 12, by whether the day comes first."""
_NOTE_WORDS = ("note", "notes", "comment", "comments", "description")
"""A column whose name starts with one of these words is meant for people, and is not read."""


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


@dataclass(frozen=True)
class _TimeStyle:
    """How a file writes its times, as far as a single cell does not show it."""

    decimal: str | None
    day_first: bool
    workday_clock: bool = False
    serial_dates: bool = False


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
    `port`. Any other column must be empty or be named as a note. `timezone` is the zone of all
    times that name none, both here and in the flows.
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
            _refuse_unread_columns(source, cells, positions)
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
            style = _TimeStyle(decimal, day_first)
            return np.array([self._read_times(columns[name], style)[0] for name in _TIME_COLUMNS])

        periods = read_periods(day_first=True)
        date_order_matters = not np.array_equal(
            periods, read_periods(day_first=False), equal_nan=True
        )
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

    def _read_times(self, cells: pa.Array, style: _TimeStyle) -> tuple[Times, Mask]:
        """Return the cells' times, and which have a zone. The others are in `timezone`, or UTC."""
        times = literal_seconds(cells, style.decimal, style.day_first, style.workday_clock)
        has_zone = are_zoned(cells)
        if style.serial_dates:
            times = from_serial_dates(times)
            has_zone = np.zeros_like(has_zone)
        if self.timezone:
            times = np.where(has_zone, times, in_zone(times, self.timezone))
        return times, has_zone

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
        style = _TimeStyle(
            source.decimal,
            self._is_day_first(source, columns),
            columns.workday_clock,
            self._has_serial_dates(source, columns),
        )
        label_position = len(source.header)
        needed = columns.positions()

        def read(wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
            positions = {*wanted, *needed} - {label_position}
            for cells in source.read(positions, set(likely_numeric) - needed):
                start, end = self._flow_periods(source, cells, columns, style)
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

    def _has_serial_dates(self, source: Source, columns: Columns) -> bool:
        """Return whether the flows' starts, in the whole file, are a spreadsheet's serial dates."""
        starts = np.empty(0)
        for cells in source.read([columns.start], ()):
            batch_starts = literal_seconds(cells.columns[columns.start], source.decimal)
            starts = np.union1d(starts, batch_starts)
            if not look_like_serial_dates(starts):
                return False
        if len(starts) and any(incident.start < EARLIEST for incident in self.every):
            raise InputError(
                f"{source.path}: {source.header[columns.start]} holds a spreadsheet's dates, which"
                f" count days, but the numbers in {self.path} are read as seconds. Write the"
                " incidents' times like 2023-03-10 09:30:00."
            )
        return len(starts) > 0

    def _is_day_first(self, source: Source, columns: Columns) -> bool:
        """Return whether to read the flows' dates, such as 01/02/2023, with the day first.

        A date such as 13/02/2023 settles that. Otherwise the order counts that puts more flows
        within a day of the incidents' period. If the choice matters but both fit equally well, the
        flows are refused.
        """
        earliest = min(incident.start for incident in self.every) - SECONDS_PER_DAY
        latest = max(incident.end for incident in self.every) + SECONDS_PER_DAY
        n_near_incidents = np.zeros(2, int)  # With the day first, and with the month first.
        for cells in source.read([columns.start], ()):
            start_cells = texts(cells.columns[columns.start]).drop_null()
            has_year_last = len(start_cells) > 0 and is_day_or_month_first(start_cells[0].as_py())
            if columns.workday_clock or not has_year_last:
                break
            for day_first, pattern in _DATE_WITH_CLEAR_ORDER.items():
                if pc.match_substring_regex(start_cells, pattern).true_count:
                    return day_first
            readings = np.array(
                [literal_seconds(start_cells, source.decimal, first) for first in (True, False)]
            )
            is_near = (readings >= earliest) & (readings <= latest)
            n_near_incidents += (is_near & (readings[0] != readings[1])).sum(axis=1)
        near_if_day_first, near_if_month_first = n_near_incidents.tolist()
        if near_if_day_first == near_if_month_first > 0:
            raise InputError(
                f"{source.path}: in {source.header[columns.start]}, day and month could be swapped,"
                f" and both orders fit the period of {self.path}. Write the dates like 2023-03-10."
            )
        return bool(near_if_day_first >= near_if_month_first)

    def _flow_periods(
        self, source: Source, cells: Cells, columns: Columns, style: _TimeStyle
    ) -> tuple[Times, Times]:
        """Return the start and the end of each flow. A missing or earlier end becomes the start."""

        def read_column(position: int) -> Times:
            times, has_zone = self._read_times(cells.columns[position], style)
            self._refuse_mixed_zones(
                set(has_zone[~np.isnan(times)]) | self.zoned,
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


def _refuse_unread_columns(source: Source, cells: Cells, positions: Mapping[str, int]) -> None:
    """Refuse a column of the list that holds something, is not read, and is not named as a note.

    Such a column may narrow its incidents, as a protocol, a host name or a time zone would. If it
    were ignored, the wrong flows would be labelled. `positions` maps column keys to positions.
    """
    read_positions = {positions[name] for name in _KNOWN_COLUMNS if name in positions}
    for position, name in enumerate(source.header):
        is_note = any(word in _NOTE_WORDS for word in words(name)[:1])
        if position in read_positions or is_note:
            continue
        filled_cells = texts(cells.columns[position]).drop_null()
        if not len(filled_cells):
            continue
        if column_key(name) in _KNOWN_COLUMNS:
            raise InputError(
                f"{source.path} has the column {name!r} twice. Keep one. A cell may list several"
                " hosts or ports, with spaces between."
            )
        raise InputError(
            f"{source.path}: column {position + 1} ({name!r}) holds {filled_cells[0].as_py()!r},"
            " which featpop cannot use, and ignoring it might label the wrong flows. If the list"
            f" gives hosts or ports there, call its column {name!r} source, destination or port."
            " Write a time zone into the times, as in 2023-03-10T09:30:00+01:00, or give it with"
            f" data.timezone. To have the column ignored, rename it to {f'note {name}'.strip()!r}."
        )
