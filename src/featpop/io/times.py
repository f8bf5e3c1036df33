"""Cells as times."""

import re
import warnings
from itertools import chain, repeat

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.io.cells import numbers, texts

EARLIEST = 3e8
"""Seconds since 1970. An earlier stamp is from a clock that was never set, or no date at all."""
WORKDAY_STARTS = 8


def seconds(
    cells: pa.Array, decimal: str | None = ".", day_first: bool = True, workday: bool = False
) -> NDArray[np.float64]:
    """Seconds since 1970, or NaN. A time without a zone counts as UTC.

    A number is taken for seconds, or by its size for milli-, micro- or nanoseconds. With `workday`,
    a clock before 8 beside a date like 22/02/2018 is one of the afternoon, unless it says AM.

    >>> cells = pa.array(["1519311600000", "2018-02-22T16:00+01:00", "22/02/2018 03:00:00", "?"])
    >>> seconds(cells, workday=True).tolist()
    [1519311600.0, 1519311600.0, 1519311600.0, nan]
    """
    coded = texts(cells).fill_null("").dictionary_encode()
    text = coded.dictionary.to_pandas()
    found, is_date = np.full(len(text), np.nan), text.str.contains(r"\d[-/.]\w+[-/.]\d|[a-zA-Z]{3}")
    if not is_date.all():
        stamps = numbers(coded.dictionary.filter(~is_date.to_numpy()), decimal or ".")[0]
        found[~is_date] = stamps / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], stamps)
    text = text[is_date]
    # pandas takes its format from the first cell. Cells in another one are left for the next round.
    forms, failures = chain(["ISO8601"], repeat(None)), 0
    while len(text) and failures < 3:
        form = next(forms)
        # pandas would read 2024-05-06 with the day first too.
        swaps = day_first and not re.match(r"\d{4}", text.iloc[0])
        with warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(text, "coerce", swaps, utc=True, format=form)
        if workday and not form:
            is_afternoon = (times.dt.hour < WORKDAY_STARTS) & ~text.str.contains("[aApP][mM]")
            times += pd.to_timedelta(12 * is_afternoon, "h")
        found[text.index] = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        text = text[times.isna()]
        if form:  # and it would take UTC+2 for two hours behind
            text = text.str.replace(
                r"(?:UTC|GMT) ?([+-])(\d\d?)(?::?(\d\d))?$", _offset, regex=True
            )
        elif times.isna().all():  # its first cell is no time
            text, failures = text[1:], failures + 1
    return found[np.asarray(coded.indices)]


def _offset(zone: re.Match[str]) -> str:
    return f"{zone[1]}{int(zone[2]):02}:{zone[3] or '00'}"


def likeliest(readings: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Of the day-first and month-first readings, that with fewer gaps, or else the shorter span."""

    def doubt(times: NDArray[np.float64]) -> tuple[int, float]:
        known = times[times > EARLIEST]
        return -len(known), float(np.ptp(known)) if len(known) else 0

    found = min(readings, key=doubt)
    # Among real dates, one in 1970 comes from a clock that was not set.
    return np.where((found < EARLIEST) & (found > EARLIEST).any(), np.nan, found)


def are_zoned(cells: pa.Array) -> NDArray[np.bool_]:
    """Which times mean the same everywhere: numbers, and clocks that name their zone.

    >>> are_zoned(pa.array(["1678440574.1", "2023-03-10T10:29+0100", "2023-03-10 10:29"])).tolist()
    [True, True, False]
    """
    pattern = r"^[\d.,]+([eE]\+?\d+)?$|:\d\d([.,]\d+)? ?([AP]M ?)?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)\b"
    return np.asarray(pc.match_substring_regex(texts(cells), pattern).fill_null(False))


def is_day_or_month_first(cell: str) -> bool:
    return bool(re.match(r"\d\d?[-/.]\d\d?[-/.]\d", cell))


def in_zone(times: NDArray[np.float64], zone: str) -> NDArray[np.float64]:
    """Clocks that were read as UTC, as this zone's. NaN in an hour that it skips or repeats."""
    whole = np.floor(np.where(np.abs(times) < 9e9, times, np.nan))
    clocks = pd.to_datetime(whole, unit="s").tz_localize(zone, "NaT", "NaT")
    return (clocks - pd.Timestamp(0, tz="UTC")).total_seconds().to_numpy() + times - whole


def as_text(time: float, zoned: bool = False) -> str:
    """
    >>> as_text(1678440574.9), as_text(1678440574.9, zoned=True)
    ('2023-03-10 09:29:34', '2023-03-10T09:29:34Z')
    """
    text = str(np.datetime64(int(time), "s"))
    return f"{text}Z" if zoned else text.replace("T", " ")
