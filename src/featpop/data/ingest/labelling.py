"""Label a file from a list of incidents, by the columns that its reading names."""

from collections.abc import Sequence
from typing import Any

from featpop.data.ingest.layout import ReadSettings, positions
from featpop.errors import InputError
from featpop.io.labels.incidents import Columns, Incidents, Matches
from featpop.io.names import find_column
from featpop.io.source import Source


def with_incidents(
    source: Source, read_settings: ReadSettings, incidents: Incidents, matches: Matches
) -> Source:
    form, at = read_settings.format, positions(source, read_settings.format)

    def places(names: Sequence[str | None]) -> list[int]:
        found = (find_column(form.rename(name), at) for name in filter(None, names))
        return [at[name] for name in found if name]

    named = form.time if read_settings.time is None else read_settings.time
    if not places(named[:1]) or (read_settings.time and len(places(named)) < len(named)):
        raise InputError(
            f"{source.path} cannot be labelled from incidents without its times. Name the column of"
            " each flow's start, and that of its end, with data.time (or --time)."
        )
    (start, *end), duration = places(named), None
    for name, (quantity, unit) in form.quantities.items():
        if quantity == "seconds" and name in at and not end:
            duration = at[name], unit
    addresses = places(groups if len(groups := read_settings.groups or []) == 2 else form.addresses)
    ports = places([read_settings.port or form.port, form.source_port])
    columns = Columns(start, next(iter(end), None), duration, addresses, ports, form.workday_clock)
    return incidents.labelled(source, columns, matches)


def record(incidents: Incidents, matches: Matches) -> dict[str, Any]:
    """The incidents that one file does not match, for `featpop.data.ingest.losses.unmatched`."""
    missed = {
        own.place: [own.label, own.start, own.end]
        for at, own in enumerate(incidents.every)
        if at not in matches.incidents
    }
    span = [matches.first, matches.last] if matches.first <= matches.last else []
    is_utc = bool(incidents.timezone) or True in incidents.zoned
    return {"missed": missed, "utc": is_utc, "of": len(incidents.every), "span": span}
