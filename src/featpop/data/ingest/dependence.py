"""The groups and times of rows, from the columns that their layout names."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from featpop.arrays import Times
from featpop.data.ingest.layout import ColumnLayout
from featpop.data.splitting.groups import GroupHashes, group_hashes
from featpop.io.formats import Format
from featpop.io.times import EARLIEST, seconds


def groups_in(rows: Mapping[str, pa.Array], layout: ColumnLayout) -> list[GroupHashes]:
    """The groups, and the hashes of their first columns alone. Nothing if there are no groups."""
    columns = [rows[name] for name in layout.groups]
    return [group_hashes(columns), group_hashes(columns[:1])] if columns else []


def date_orders(layout: ColumnLayout, form: Format) -> list[bool]:
    """Whether the day comes first, for each way in which the dates may be meant.

    Only a file as a whole shows whether 01/02 is in January. CICFlowMeter's has the day first.
    """
    return [] if not layout.time else [True] if form.workday_clock else [True, False]


def times_in(
    rows: Mapping[str, pa.Array], layout: ColumnLayout, form: Format, decimal: str | None
) -> list[Times]:
    """An array for each of `date_orders`."""
    found = []
    for day_first in date_orders(layout, form):
        times = seconds(rows[str(layout.time)], decimal, day_first, form.workday_clock)
        # In a format's own column, small numbers are codes that someone put in place of the times.
        found.append(np.where((times < EARLIEST) & (layout.time in form.time), np.nan, times))
    return found
