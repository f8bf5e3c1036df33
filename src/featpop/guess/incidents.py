"""In a table of no known format, the columns that incidents are matched on."""

import re

from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.groups import are_known
from featpop.guess.columns import groups_of, named_as, port_of
from featpop.io.source import Source
from featpop.io.times import EARLIEST, are_zoned, seconds


def for_incidents(source: Source, read_settings: ReadSettings) -> ReadSettings:
    """With the columns that neither the format nor the user names."""
    form, found = read_settings.format, read_settings.model_copy()
    if not (form.time or read_settings.time):
        found.time = _times(source)
    if not form.addresses:
        found.groups = groups_of(named_as("an address", source.header)) or None
    found.port = None if form.port else port_of(source.header)
    return found


def _times(source: Source) -> list[str]:
    """The start and, if there is one, the end. Times that name their zone come first."""
    names = named_as("a time", source.header) + [n for n in source.header if n.lower() == "time"]
    zoned = {}
    for cells in source.read([source.header.index(name) for name in names], ()) if names else ():
        for name in names:
            column = cells.columns[source.header.index(name)]
            if are_known((seconds(column, source.decimal) > EARLIEST).astype(int)):
                zoned[name] = are_known(are_zoned(column).astype(int))
        break
    ordered = sorted(zoned, key=lambda name: not zoned[name])
    ends = [name for name in ordered if re.search("(?i)end|last|stop|^ltime", name)]
    starts = [name for name in ordered if name not in ends][:1]
    return starts + [end for end in ends if starts and zoned[end] == zoned[starts[0]]][:1]
