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

SECONDS_PER_DAY = 86400
_COMPACT_TIME = r"^(199\d|20[0-4]\d)(0[1-9]|1[0-2])([0-3]\d)([0-2]\d)([0-5]\d)([0-5]\d)(?:\.0)?$"
"""Matches a time such as 20240309160036, which must not be taken for a count of milliseconds."""

_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")  # In nanoseconds, the year 1 would overflow.
_LOOKS_LIKE_DATE = r"\d[-/.]\w+[-/.]\d|[a-zA-Z]{3}"
_UNIT_BOUNDS = [1e11, 1e14, 1e17]
"""A number above these bounds counts milliseconds, microseconds and nanoseconds, respectively."""
_LATEST = 2.5e9
"""A time in 2049. A number that would be later is not taken for a complete stamp."""
_SHORTEST_SAFE_STAMP = 1e11
"""From twelve digits on, a number is too large to be a count of seconds."""
_SERIAL_DAY_OF_1970 = 25569
"""A spreadsheet counts days from 1899-12-30, so that this is its number for 1970-01-01."""
_SERIAL_DAY_RANGE = (34700, 54789)
"""A spreadsheet's numbers for the first days of 1995 and 2050."""
_LONGEST_SERIAL_SPAN_DAYS = 1000
_CLOCK = r"\d\d?(?::\d\d){1,2}(?:[.,]\d+)?(?: ?[AP]\.?M\.?)?"
_ZONE = r" *(?:(?:UTC|GMT)? ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?|Z|UTC|GMT)\b"
_ZONE_NAME = r" \([^()]*\)| [A-Z]{3,5}$"
"""Matches the name that browsers, mail programs and Go write after an offset, as in +0200 CEST."""
_CLOCK_AND_ZONE = re.compile(
    rf"(?P<clock>{_CLOCK})(?P<zone>{_ZONE}(?(sign)(?:{_ZONE_NAME})?))?", re.IGNORECASE
)
_PLAIN_DATE = re.compile(rf"\d+[-/.]\d+[-/.]\d+ {_CLOCK}")
"""Matches the commonest style of date, which is spared the slower checks."""
_DATE_FIELD = re.compile(
    r"\d+(?:st|nd|rd|th)?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.IGNORECASE
)
_DATE_FILLER = re.compile(
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|t|at|of)\b|\W", re.IGNORECASE
)
"""Matches what may stand in a date besides its year, month, day, clock and zone."""
_MOST_FAILED_ROUNDS = 3
"""The search for further date formats in a column ends after this many rounds that read no cell."""
_PANDAS_RANGE_SECONDS = 9e9
"""A timestamp in nanoseconds can lie only about this far from 1970."""


def seconds(
    cells: pa.Array, decimal: str | None = ".", day_first: bool = True, workday: bool = False
) -> NDArray[np.float64]:
    """Return each cell's time in seconds since 1970, or NaN if it cannot be read.

    A date needs a year, a month and a day, and counts as UTC if it has no zone. A number counts as
    seconds or, if it is too large for that, as milli-, micro- or nanoseconds. `day_first` says how
    to read a date like 01/02/2018. With `workday`, an hour before 8 is one of the afternoon, unless
    the cell says AM or is in ISO 8601.

    The cells are read as a spreadsheet's dates if, taken together, they `look_like_serial_dates`.
    So pass a whole column, or a sample from all over it. For one batch, use `literal_seconds`.

    >>> cells = pa.array(["1519311600000", "2018-02-22T16:00+01:00", "22/02/2018 03:00:00", "?"])
    >>> seconds(cells, workday=True).tolist()
    [1519311600.0, 1519311600.0, 1519311600.0, nan]
    """
    times = literal_seconds(cells, decimal, day_first, workday)
    return from_serial_dates(times) if look_like_serial_dates(times) else times


def literal_seconds(
    cells: pa.Array, decimal: str | None = ".", day_first: bool = True, workday: bool = False
) -> NDArray[np.float64]:
    """Read cells as `seconds` does, but leave a spreadsheet's serial dates as the numbers they are.

    One batch cannot show whether 45418.4 is a day in 2024, or a second in a capture whose clock
    started at 0. `likeliest` decides that once the batches are joined.
    """
    encoded = texts(cells).fill_null("").dictionary_encode()
    distinct_cells = encoded.dictionary.to_pandas()
    distinct_times = np.full(len(distinct_cells), np.nan)
    distinct_cells = distinct_cells.str.replace(_COMPACT_TIME, r"\1-\2-\3T\4:\5:\6", regex=True)
    is_date = distinct_cells.str.contains(_LOOKS_LIKE_DATE)
    if not is_date.all():
        stamps, _ = numbers(encoded.dictionary.filter(~is_date.to_numpy()), decimal or ".")
        distinct_times[~is_date] = _stamps_as_seconds(stamps)
    for parsed in _parse_in_rounds(distinct_cells[is_date], day_first, workday):
        distinct_times[parsed.index] = (parsed - _EPOCH).dt.total_seconds()
    return distinct_times[np.asarray(encoded.indices)]


def _stamps_as_seconds(stamps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Convert numbers in any unit to seconds, and restore the stamps that have lost zeros.

    LUFlow writes 1594306751887150 microseconds as 159430675188715, which would be in 1975. Since
    2001, a stamp's first ten digits are its seconds. They give the time to within a second,
    whichever of the later digits were lost. Among complete stamps, any other number becomes NaN.
    """
    times = stamps / 1000.0 ** np.searchsorted(_UNIT_BOUNDS, stamps)
    is_date = (times > EARLIEST) & (times < _LATEST)
    is_complete = is_date & (stamps > _SHORTEST_SAFE_STAMP)
    are_mostly_complete = is_complete.sum() > np.isfinite(stamps).sum() / 2
    # On its own, a number of eleven digits may be a few hours of microseconds since a start.
    shortest = _SHORTEST_SAFE_STAMP / 10 if are_mostly_complete else _SHORTEST_SAFE_STAMP
    extra_digits = np.floor(np.log10(np.fmax(stamps, 1))) - 9
    restored = stamps / 10**extra_digits
    is_restorable = (stamps >= shortest) & (stamps % 1 == 0) & (restored < _LATEST)
    return np.select(
        [is_date, is_restorable], [times, restored], np.nan if are_mostly_complete else times
    )


def look_like_serial_dates(values: NDArray[np.float64]) -> bool:
    """Return whether a column's numbers seem to be a spreadsheet's dates, which count days.

    As dates, all must lie between 1995 and 2050 and within 1,000 days of each other, and some must
    have a time of day. That rules out ports, and the seconds since the start of a capture.

    >>> [look_like_serial_dates(np.array([first, 45419.67378])) for first in (45418.37865, 0.5)]
    [True, False]
    """
    days = values[~np.isnan(values)]
    lowest, highest = _SERIAL_DAY_RANGE
    if not len(days) or days.min() < lowest or days.max() > highest:
        return False
    return bool(np.ptp(days) <= _LONGEST_SERIAL_SPAN_DAYS and (days % 1).any())


def from_serial_dates(days: NDArray[np.float64]) -> NDArray[np.float64]:
    """Convert a spreadsheet's dates to seconds since 1970. Like it, round to the millisecond."""
    return np.round((days - _SERIAL_DAY_OF_1970) * SECONDS_PER_DAY, 3)


def _parse_in_rounds(dates: pd.Series, day_first: bool, workday: bool) -> Iterator[pd.Series]:
    """Yield the timestamps of each round of parsing, under the index of `dates`.

    pandas reads only one format at a time. The first round reads ISO 8601, and each later one takes
    its format from the first cell that is still unread. Cells that a round cannot read are NaT.
    """
    dates = dates[dates.str.contains(r"\d")]  # pandas would read "now" and "today".
    if dates.empty:
        return
    parsed = _parse_dates(dates, day_first, "ISO8601")
    yield parsed
    unread = dates[parsed.isna()].map(_unambiguous_date).dropna()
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


def _unambiguous_date(cell: str) -> str | None:
    """Return a date with its zone written as an offset, or None if pandas would have to guess.

    pandas would make up a missing year or day, and take GMT+2 for two hours behind UTC. A zone's
    abbreviation is not enough, since CST and IST each stand for several zones.

    >>> _unambiguous_date("May 6 2024 10:05 GMT+2 (CEST)"), _unambiguous_date("May 6 10:05")
    ('May 6 2024 10:05 +02:00', None)
    """
    if _PLAIN_DATE.fullmatch(cell):
        return cell
    cell = re.sub(r"^(\d{4})(\d\d)(\d\d)\b", r"\1-\2-\3", cell)
    rest, n_fields = _DATE_FIELD.subn(" ", _CLOCK_AND_ZONE.sub(" ", cell, count=1))
    if n_fields != len(("year", "month", "day")) or _DATE_FILLER.sub("", rest):
        return None
    return _CLOCK_AND_ZONE.sub(_with_numeric_offset, cell, count=1)


def _with_numeric_offset(match: re.Match[str]) -> str:
    """Rewrite a match of `_CLOCK_AND_ZONE`, such as 10:05 UTC+2, as 10:05 +02:00."""
    if not match["zone"]:
        return match["clock"]
    sign, hours, minutes = match["sign"] or "+", match["hours"] or "0", match["minutes"] or "00"
    return f"{match['clock']} {sign}{hours:0>2}:{minutes}"


def likeliest(readings: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Return the most plausible of a column's readings, such as day first and month first.

    That is the reading with the most valid times or, among equals, with the shortest span. If it
    has any valid time, its times before `EARLIEST` become NaN, since their clock was not set.
    A column of a spreadsheet's serial dates is converted to seconds.
    """

    def implausibility(times: NDArray[np.float64]) -> tuple[int, float]:
        valid = times[times > EARLIEST]
        span = float(np.ptp(valid)) if len(valid) else 0
        return -len(valid), span

    best = min(readings, key=implausibility)
    if look_like_serial_dates(best):
        return from_serial_dates(best)
    has_valid_times = (best > EARLIEST).any()
    return np.where((best < EARLIEST) & has_valid_times, np.nan, best)


def are_zoned(cells: pa.Array) -> NDArray[np.bool_]:
    """Return a mask of the times that mean the same everywhere: numbers, and clocks with a zone.

    >>> are_zoned(pa.array(["1678440574.1", "2023-03-10T10:29+0100", "2023-03-10 10:29"])).tolist()
    [True, True, False]
    """
    number = r"^[\d.,]+([eE]\+?\d+)?$"
    is_zoned = pc.match_substring_regex(texts(cells), f"{number}|{_CLOCK}{_ZONE}", ignore_case=True)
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
