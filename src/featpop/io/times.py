"""Read a column of cells as times. featpop holds every time as seconds since 1970."""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.io.cells import numbers, texts

EARLIEST = 3e8
"""A time in 1979. Anything earlier comes from a clock that was never set, or is no date at all."""
WORKDAY_START_HOUR = 8
"""On a 12-hour clock without AM or PM, an hour before this one is taken for the afternoon."""

_EPOCH = pd.Timestamp(0, tz="UTC")
_LOOKS_LIKE_DATE = r"\d[-/.]\w+[-/.]\d|[a-zA-Z]{3}"
_UNIT_BOUNDS = [1e11, 1e14, 1e17]
"""A number above these bounds counts milliseconds, microseconds and nanoseconds, respectively."""
_NAMED_OFFSET = r"(?:UTC|GMT) ?([+-])(\d\d?)(?::?(\d\d))?$"
_MOST_FAILED_ROUNDS = 3
"""The search for further date formats in a column ends after this many rounds that read no cell."""
_PANDAS_RANGE_SECONDS = 9e9
"""A timestamp in nanoseconds can lie only about this far from 1970."""


def seconds(
    cells: pa.Array, decimal: str | None = ".", day_first: bool = True, workday: bool = False
) -> NDArray[np.float64]:
    """Return each cell's time in seconds since 1970, or NaN if it cannot be read.

    A time without a zone counts as UTC. A number counts as seconds or, if it is too large for that,
    as milli-, micro- or nanoseconds. `day_first` says how to read a date like 01/02/2018. With
    `workday`, an hour before 8 is one of the afternoon, unless the cell says AM or is in ISO 8601.

    >>> cells = pa.array(["1519311600000", "2018-02-22T16:00+01:00", "22/02/2018 03:00:00", "?"])
    >>> seconds(cells, workday=True).tolist()
    [1519311600.0, 1519311600.0, 1519311600.0, nan]
    """
    encoded = texts(cells).fill_null("").dictionary_encode()
    distinct_cells = encoded.dictionary.to_pandas()
    distinct_times = np.full(len(distinct_cells), np.nan)
    is_date = distinct_cells.str.contains(_LOOKS_LIKE_DATE)
    if not is_date.all():
        stamps, _ = numbers(encoded.dictionary.filter(~is_date.to_numpy()), decimal or ".")
        distinct_times[~is_date] = stamps / 1000.0 ** np.searchsorted(_UNIT_BOUNDS, stamps)
    for parsed in _parse_in_rounds(distinct_cells[is_date], day_first, workday):
        distinct_times[parsed.index] = (parsed - _EPOCH).dt.total_seconds()
    return distinct_times[np.asarray(encoded.indices)]


def _parse_in_rounds(dates: pd.Series, day_first: bool, workday: bool) -> Iterator[pd.Series]:
    """Yield the timestamps of each round of parsing, under the index of `dates`.

    pandas reads only one format at a time. The first round reads ISO 8601, and each later one takes
    its format from the first cell that is still unread. Cells that a round cannot read are NaT.
    """
    if dates.empty:
        return
    parsed = _parse_dates(dates, day_first, "ISO8601")
    yield parsed
    # pandas would take UTC+2 for two hours behind UTC, but it reads +02:00 correctly.
    unread = dates[parsed.isna()].str.replace(_NAMED_OFFSET, _numeric_offset, regex=True)
    failed_rounds = 0
    while len(unread) and failed_rounds < _MOST_FAILED_ROUNDS:
        parsed = _parse_dates(unread, day_first)
        if workday:
            is_early = parsed.dt.hour < WORKDAY_START_HOUR
            is_afternoon = is_early & ~unread.str.contains("[aApP][mM]")
            parsed += pd.to_timedelta(np.where(is_afternoon, 12, 0), "h")
        yield parsed
        unread = unread[parsed.isna()]
        if parsed.isna().all():  # The first cell is no time, so the next round starts after it.
            unread = unread[1:]
            failed_rounds += 1


def _parse_dates(dates: pd.Series, day_first: bool, date_format: str | None = None) -> pd.Series:
    """Parse dates in one format, which is by default that of the first cell."""
    # If told that the day comes first, pandas would read even 2024-05-06 as the 5th of June.
    day_first = day_first and not re.match(r"\d{4}", dates.iloc[0])
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(
            dates, errors="coerce", dayfirst=day_first, utc=True, format=date_format
        )


def _numeric_offset(named_offset: re.Match[str]) -> str:
    """Rewrite a match of `_NAMED_OFFSET`, such as UTC+2, as +02:00."""
    sign, hours, minutes = named_offset.groups()
    return f"{sign}{int(hours):02}:{minutes or '00'}"


def likeliest(readings: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Return the most plausible of a column's readings, such as day first and month first.

    That is the reading with the most valid times or, among equals, with the shortest span. If it
    has any valid time, its times before `EARLIEST` become NaN, since their clock was not set.
    """

    def implausibility(times: NDArray[np.float64]) -> tuple[int, float]:
        valid = times[times > EARLIEST]
        span = float(np.ptp(valid)) if len(valid) else 0
        return -len(valid), span

    best = min(readings, key=implausibility)
    has_valid_times = (best > EARLIEST).any()
    return np.where((best < EARLIEST) & has_valid_times, np.nan, best)


def are_zoned(cells: pa.Array) -> NDArray[np.bool_]:
    """Return a mask of the times that mean the same everywhere: numbers, and clocks with a zone.

    >>> are_zoned(pa.array(["1678440574.1", "2023-03-10T10:29+0100", "2023-03-10 10:29"])).tolist()
    [True, True, False]
    """
    number = r"^[\d.,]+([eE]\+?\d+)?$"
    clock_with_zone = r":\d\d([.,]\d+)? ?([AP]M ?)?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)\b"
    is_zoned = pc.match_substring_regex(texts(cells), f"{number}|{clock_with_zone}")
    return np.asarray(is_zoned.fill_null(False))


def is_day_or_month_first(cell: str) -> bool:
    """Return whether a cell starts with a date like 01/02/2023, which has its year last."""
    return bool(re.match(r"\d\d?[-/.]\d\d?[-/.]\d", cell))


def in_zone(times: NDArray[np.float64], zone: str) -> NDArray[np.float64]:
    """Correct times that were read as UTC, although their clock showed this zone's local time.

    The result is NaN for a time in an hour that the zone skips or repeats.
    """
    whole_seconds = np.floor(np.where(np.abs(times) < _PANDAS_RANGE_SECONDS, times, np.nan))
    clocks = pd.to_datetime(whole_seconds, unit="s")
    localized = clocks.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    return (localized - _EPOCH).total_seconds().to_numpy() + times - whole_seconds


def as_text(time: float, zoned: bool = False) -> str:
    """Format a time to the second. With `zoned`, use ISO 8601 and mark the time as UTC.

    >>> as_text(1678440574.9), as_text(1678440574.9, zoned=True)
    ('2023-03-10 09:29:34', '2023-03-10T09:29:34Z')
    """
    text = str(np.datetime64(int(time), "s"))
    return f"{text}Z" if zoned else text.replace("T", " ")
