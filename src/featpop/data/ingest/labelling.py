"""Label the rows of a file from a list of incidents, using the columns of its read settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from featpop.data.ingest.layout import ReadSettings, positions
from featpop.errors import InputError
from featpop.io.formats import Format
from featpop.io.labels.incidents import Columns, Incidents, Matches
from featpop.io.names import find_column
from featpop.io.network.sensors import refusing_display_values
from featpop.io.source import Source


def with_incidents(
    source: Source, read_settings: ReadSettings, incidents: Incidents, matches: Matches
) -> Source:
    """Return the source with one more column, which holds each row's label from the incidents.

    While the new source is read, it notes in `matches` which incidents have labelled a row.
    """
    columns = _columns_to_match(source, read_settings)
    if export_command := read_settings.format.export_command:
        ports = columns.ports if any(incident.ports for incident in incidents.every) else []
        source = refusing_display_values(source, export_command, columns.start, ports)
    return incidents.labelled(source, columns, matches)


def _columns_to_match(source: Source, read_settings: ReadSettings) -> Columns:
    """Find the columns of times, addresses and ports. Only the start time is required."""
    file_format = read_settings.format
    column_positions = positions(source, file_format)

    def positions_of(names: Sequence[str | None]) -> list[int]:
        """Return the positions of those of the columns that the file has."""
        renamed = [file_format.rename(name) for name in names if name]
        columns = [find_column(name, column_positions) for name in renamed]
        return [column_positions[column] for column in columns if column]

    time_names = file_format.time if read_settings.time is None else read_settings.time
    time_positions = positions_of(time_names)
    lacks_start = not positions_of(time_names[:1])
    lacks_configured_time = bool(read_settings.time) and len(time_positions) < len(time_names)
    if lacks_start or lacks_configured_time:
        raise InputError(
            f"{source.path} cannot be labelled from incidents without its times. Name the column of"
            " each flow's start, and that of its end, with data.time (or --time)."
        )
    end = time_positions[1] if len(time_positions) > 1 else None
    groups = read_settings.groups or []
    return Columns(
        start=time_positions[0],
        end=end,
        duration=_duration_column(file_format, column_positions) if end is None else None,
        addresses=positions_of(groups if len(groups) == 2 else file_format.addresses),
        ports=positions_of([read_settings.port or file_format.port, file_format.source_port]),
        workday_clock=file_format.workday_clock,
    )


def _duration_column(
    file_format: Format, column_positions: Mapping[str, int]
) -> tuple[int, float] | None:
    """Return the position of the column of durations and its unit in seconds, if there is one."""
    for name, (quantity, unit) in reversed(file_format.quantities.items()):
        if quantity in ("seconds", "one-way seconds") and name in column_positions:
            return column_positions[name], unit
    return None


def match_report(incidents: Incidents, matches: Matches) -> dict[str, Any]:
    """Describe which incidents have matched no row, for `losses.check_incidents`.

    The result can be saved as JSON, and has these keys:

    - `missed`: the [label, start, end] of each such incident, by its file and line.
    - `n_incidents`: the number of all incidents.
    - `span`: the first and the last time of the rows, or an empty list if no row has a time.
    - `utc`: whether the zone of the times is known, so that they are in UTC.
    """
    missed = {
        incident.place: [incident.label, incident.start, incident.end]
        for i, incident in enumerate(incidents.every)
        if i not in matches.incidents
    }
    return {
        "missed": missed,
        "n_incidents": len(incidents.every),
        "span": [matches.first, matches.last] if matches.first <= matches.last else [],
        "utc": bool(incidents.timezone) or True in incidents.zoned,
    }
