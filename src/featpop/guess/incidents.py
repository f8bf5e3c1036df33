"""Guess the columns that incidents are matched on, where the format does not name them."""

import re

from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.groups import are_known
from featpop.guess.columns import columns_named_as, group_columns, port_column
from featpop.io.source import Source
from featpop.io.times import EARLIEST, are_zoned, seconds


def with_incident_columns(source: Source, read_settings: ReadSettings) -> ReadSettings:
    """Return a copy of the read settings with guesses for the times, the addresses and the port.

    Nothing is guessed that the format names, and times that the user has named are kept.
    """
    file_format, completed = read_settings.format, read_settings.model_copy()
    if not (file_format.time or read_settings.time):
        completed.time = _time_columns(source)
    if not file_format.addresses:
        completed.groups = group_columns(columns_named_as("an address", source.header)) or None
    completed.port = None if file_format.port else port_column(source.header)
    return completed


def _time_columns(source: Source) -> list[str]:
    """Return the names of the start column and of the end column, as far as there are any.

    Times that name their zone are preferred. Only the first batch of rows is examined.
    """
    names = columns_named_as("a time", source.header) + [
        name for name in source.header if name.lower() == "time"
    ]
    has_zone = {}
    for cells in source.read([source.header.index(name) for name in names], ()) if names else ():
        for name in names:
            column = cells.columns[source.header.index(name)]
            if are_known((seconds(column, source.decimal) > EARLIEST).astype(int)):
                has_zone[name] = are_known(are_zoned(column).astype(int))
        break
    zoned_first = sorted(has_zone, key=lambda name: not has_zone[name])
    ends = [name for name in zoned_first if re.search("(?i)end|last|stop|^ltime", name)]
    starts = [name for name in zoned_first if name not in ends][:1]
    return starts + [end for end in ends if starts and has_zone[end] == has_zone[starts[0]]][:1]
