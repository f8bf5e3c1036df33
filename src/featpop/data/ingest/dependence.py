"""Read each row's group and time, which show the rows that depend on each other."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from featpop.arrays import Times
from featpop.data.ingest.layout import ColumnLayout
from featpop.data.splitting.groups import GroupHashes, group_hashes
from featpop.io.formats import Format


def groups_in(rows: Mapping[str, pa.Array], layout: ColumnLayout) -> list[GroupHashes]:
    """Return two arrays: a hash of each row's group, and a hash of its first host.

    The first host is the cell in the first of the groups' columns. If the layout has no groups,
    return an empty list.
    """
    if not layout.groups:
        return []
    columns = [rows[name] for name in layout.groups]
    return [group_hashes(columns), group_hashes(columns[:1])]


def day_first_options(layout: ColumnLayout, file_format: Format) -> list[bool]:
    """Return, for each possible reading of the file's dates, whether the day comes first.

    Usually both readings are possible, because only a file as a whole shows whether 01/02 is in
    January. CICFlowMeter's clock always has the day first. A file without times has no reading.
    """
    if not layout.time:
        return []
    return [True] if file_format.workday_clock else [True, False]


def times_in(
    rows: Mapping[str, pa.Array], layout: ColumnLayout, file_format: Format, decimal: str | None
) -> list[Times]:
    """Return the rows' times in seconds since 1970, once for each of `day_first_options`.

    A spreadsheet's serial dates stay as they are, until `likeliest` sees the file's whole column.
    """
    if not layout.time:
        return []
    from featpop.io.times import EARLIEST, literal_seconds  # It imports pandas, which is slow.

    readings = []
    for day_first in day_first_options(layout, file_format):
        times = literal_seconds(rows[layout.time], decimal, day_first, file_format.workday_clock)
        if layout.time in file_format.time:
            # In a format's own column, small numbers are codes that have replaced the real times.
            times = np.where(times < EARLIEST, np.nan, times)
        readings.append(times)
    return readings
