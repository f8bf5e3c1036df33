"""Tell a column's role from its values, whatever its name.

Each function here looks for one kind of evidence in a sample. It returns a role if the evidence
settles the matter, a `doubt` if a measurement could look the same, and None if it finds nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import IPv4Address

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from featpop.arrays import Times
from featpop.guess.roles import ColumnRole, Role, doubt
from featpop.io.labels.guessing import NORMAL_LABELS, is_placeholder
from featpop.io.names import label_key, words
from featpop.io.times import SECONDS_PER_DAY, look_like_serial_dates

MIN_ROWS = 10
"""Fewer rows than this show nothing about a column."""
COMMON_PORTS = {21, 22, 23, 25, 53, 80, 123, 137, 138, 139, 443, 445, 1900, 3389, 5353, 8080}
"""The ports of common services. Those above 400 are rarely the value of any measurement."""

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
_ADDRESS_CELL = (
    r"\d+(\.\d+){3}([:/]\d+)?|([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
    r"|\[?[0-9a-f:]*::[0-9a-f:.]*\]?|([0-9a-f]+:){7}[0-9a-f]+"
)
_TIME_CELL = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}([ t].*)?|(\d{{4}} )?{_CLOCK}"
    rf"|(\w+,? )?(\d\d?[-. ]*{_MONTH}|{_MONTH}\.? +\d\d?)\b.*"
)
_EPOCH_RANGES = [(8e8 * unit, 2.5e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
"""The years 1995 to 2049, in seconds, milli-, micro- and nanoseconds since 1970."""
_SERIAL_RANGE = (36_500, 51_000)
"""The years 2000 to 2039, as the days since 1900 that a spreadsheet counts."""
_COMPACT_DATE = r"(199|20[0-4])\d(0[1-9]|1[0-2])([0-2]\d|3[01])(\d\d){0,3}"
_PARTS_OF_TIME = {"second": 60, "minute": 60, "hour": 24, "day_of_week": 7, "day": 31, "month": 12}
"""The attributes of a timestamp that users add as columns, each with its period."""
_FLAG_CELLS = {"0", "1", "0.0", "1.0", "true", "false", "t", "f", "yes", "no", "y", "n", ""}
_LABEL_AGREEMENT = 0.95
"""The label determines a column if this share of each label's rows have one value."""
_PROTOCOLS = {"tcp", "udp", "icmp"}


@dataclass(frozen=True)
class RowFacts:
    """What is known about a sample's rows, against which each of its columns is compared."""

    positions: NDArray[np.int64]
    """The position of each row among the kept rows of its file."""
    files: NDArray[np.int64]
    """The number of each row's file."""
    records: list[int]
    """The number of records in each file."""
    normal: Collection[str] = ()
    """The normal labels."""
    times: Times | None = None
    """The time of each row, if some column gives it."""


def role_by_values(column: pd.Series, rows: RowFacts) -> ColumnRole | None:
    """Return the role that a column's values show, else a doubt about it, and else None.

    The column's index holds the rows' labels.
    """
    if is_numeric_dtype(column):
        numbers = column[np.isfinite(column) & (column != 0)]  # Zero often stands for "unknown".
        findings = [
            _as_timestamps(numbers),
            _as_function_of_time(column, rows),
            _as_row_numbers(column, rows),
            _as_header_field(numbers),
        ]
    else:
        findings = [_as_text(column.dropna())]
    findings.append(_as_other_label(column, rows.normal))
    return min(filter(None, findings), key=lambda finding: finding.in_doubt, default=None)


def share_of_common_ports(column: pd.Series) -> float:
    """Return the share of a column's cells that are the ports of common services."""
    return float(pd.to_numeric(column, errors="coerce").isin(COMMON_PORTS).mean())


def _as_text(cells: pd.Series) -> ColumnRole | None:
    """Recognise text that spells addresses or times, or that is different in nearly every row."""
    placeholders = [cell for cell in cells.unique() if is_placeholder(cell) or cell == "0.0"]
    present = cells[~cells.isin(placeholders)].str.lower()
    if present.str.fullmatch(_ADDRESS_CELL).sum() > len(present) / 2:
        return ColumnRole(Role.ADDRESS, "its values are IP or MAC addresses")
    if present.str.fullmatch(_TIME_CELL).sum() > len(present) / 2:
        return ColumnRole(Role.TIME, "its values are dates or times")
    if present.nunique() > max(MIN_ROWS, min(0.5 * len(cells), 0.9 * len(present))):
        return ColumnRole(Role.IDENTIFIER, "most of its values occur in only one row")
    return None


def _as_timestamps(numbers: pd.Series) -> ColumnRole | None:
    """Recognise times since 1970, a spreadsheet's serial dates, and dates such as 20240309."""
    if numbers.nunique() < 2:
        return None
    # The middle of the values decides, since some stamps may be damaged.
    low, high = numbers.quantile([0.25, 0.75])
    # A capture lasts a few years at most. A measurement that is as large varies far more.
    if any(first < low <= high < min(last, 1.1 * low) for first, last in _EPOCH_RANGES):
        return ColumnRole(Role.TIME, "its values are times since 1970")
    if look_like_serial_dates(numbers.to_numpy()):
        return ColumnRole(Role.TIME, "its values are a spreadsheet's serial dates")
    if _SERIAL_RANGE[0] < numbers.min() and numbers.max() < _SERIAL_RANGE[1]:
        return doubt("its values could be a spreadsheet's serial dates")
    if low > 1e7 and numbers.map("{:.0f}".format).str.fullmatch(_COMPACT_DATE).all():
        return ColumnRole(Role.TIME, "its values are dates without separators")
    return None


def _as_function_of_time(column: pd.Series, rows: RowFacts) -> ColumnRole | None:
    """Recognise a column that follows the clock, such as the seconds since the capture began."""
    if rows.times is None:
        return None
    is_known = np.isfinite(column.to_numpy()) & np.isfinite(rows.times)
    values, times = pd.Series(column.to_numpy()[is_known]), pd.Series(rows.times[is_known])
    if len(values) < 2 * MIN_ROWS or values.nunique() < 2 or times.nunique() < 2:
        return None
    # A measurement by which the file is sorted also rises with time, but never this exactly.
    if abs(values.corr(times - times.min())) > 1 - 1e-7:
        return ColumnRole(Role.TIME, "it advances exactly with the rows' times")
    if abs(values.rank().corr(times.rank())) > 0.98:
        return doubt("it rises or falls steadily with the rows' times")
    dates = pd.to_datetime(times, unit="s", errors="coerce").dt
    # The shift keeps an offset of 0 in one piece.
    offsets = (values - times + 1000).mod(SECONDS_PER_DAY)
    if values.nunique() > 2 * MIN_ROWS and _is_constant(offsets, within=1):
        return ColumnRole(Role.TIME, "it is the time of day")
    for part, period in _PARTS_OF_TIME.items():
        # A constant difference allows for another time zone, and for counting from 0 or from 1.
        if (
            not _is_constant(values)
            and values.max() <= period
            and _is_constant((values - getattr(dates, part)).mod(period))
        ):
            return ColumnRole(Role.TIME, f"it is the {part.replace('_', ' ')} of the rows' times")
    return None


def _is_constant(values: pd.Series, within: float = 0) -> bool:
    """Return True if nearly all values are equal. A few may differ, since times get rounded."""
    return bool(((values - values.median()).abs() <= within).mean() > 0.9)


def _as_row_numbers(column: pd.Series, rows: RowFacts) -> ColumnRole | None:
    """Recognise a column that counts the rows of a file, even if they were shuffled afterwards."""
    largest_file = np.bincount(rows.files).argmax()
    is_examined = (rows.files == largest_file) & np.isfinite(column.to_numpy())
    values = column.to_numpy()[is_examined]
    n_distinct = len(np.unique(values))
    if n_distinct < 2 * MIN_ROWS:
        return None
    steps = np.diff(values) / np.diff(rows.positions[is_examined])
    usual_step = np.median(steps)
    if usual_step and np.isclose(steps, usual_step, rtol=1e-3, atol=0).mean() > 0.7:
        return ColumnRole(Role.IDENTIFIER, "it counts the rows")
    are_unique_integers = n_distinct == len(values) and not (values % 1).any()
    if are_unique_integers:
        step = np.gcd.reduce(np.minimum(values - values.min(), 2**62).astype(np.int64))
        if 0.9 < np.ptp(values) / step / rows.records[largest_file] < 1.1:
            return ColumnRole(Role.IDENTIFIER, "it numbers the rows")
    is_sorted = max((steps >= 0).mean(), (steps <= 0).mean()) > 0.98
    if is_sorted and "time" in words(str(column.name)):
        return ColumnRole(Role.TIME, "it is named like a time, and the file is sorted by it")
    if is_sorted:
        return doubt("the file is sorted by it, as by a time or a row number")
    if are_unique_integers and n_distinct >= 10 * MIN_ROWS:
        return doubt("it is a different whole number in every row, like an identifier")
    return None


def _as_header_field(numbers: pd.Series) -> ColumnRole | None:
    """Recognise whole numbers that are ports, IPv4 addresses, or random identifiers."""
    if len(numbers) < 2 * MIN_ROWS or (numbers % 1).any() or numbers.min() < 0:
        return None
    distinct = numbers.unique()
    if numbers.max() < 2**16:
        services = COMMON_PORTS.intersection(distinct)
        if len(services) > 1 and max(services) > 400 and share_of_common_ports(numbers) > 0.6:
            return ColumnRole(Role.PORT, "its values are the ports of common services")
        is_ephemeral = numbers.quantile(0.05) >= 1024 and len(distinct) > len(numbers) / 2
        if is_ephemeral and _fills_field(numbers, 2**16):
            return ColumnRole(Role.PORT, "its values are random ports, as clients choose them")
        return None
    if len(distinct) > 0.9 * len(numbers) and any(
        _fills_field(numbers, 2**bits) for bits in (32, 51, 53, 63, 64)
    ):
        return ColumnRole(Role.IDENTIFIER, "its values are random, like sequence numbers")
    if len(distinct) > 1 and numbers.min() >= 2**24 and numbers.max() < 2**32:
        addresses = [IPv4Address(int(number)) for number in numbers]
        if np.mean([address.is_private and not address.is_reserved for address in addresses]) > 0.5:
            return ColumnRole(Role.ADDRESS, "its values are private IPv4 addresses, as numbers")
        return doubt("its values could be IPv4 addresses, written as numbers")
    return None


def _fills_field(numbers: pd.Series, size: int) -> bool:
    """Return True if the numbers spread to the top of a field of this size, as random ones do."""
    return 0.9 * size < numbers.max() < size and (numbers > size / 2).mean() > 0.35


def _varies_within_a_label(numbers: pd.Series) -> bool:
    """Return True if the first row's label alone shows that labels do not determine the numbers."""
    _, counts = np.unique(numbers.to_numpy()[numbers.index == numbers.index[0]], return_counts=True)
    return bool(counts.sum() >= MIN_ROWS and counts.max() < _LABEL_AGREEMENT * counts.sum())


def _as_other_label(column: pd.Series, normal: Collection[str]) -> ColumnRole | None:
    """Recognise a column that the label determines, or that calls the normal rows normal."""
    is_text = not is_numeric_dtype(column)
    if not is_text and _varies_within_a_label(column):
        return None  # This spares most measurements the slower steps below.
    cells = column.astype("string").fillna("").str.lower()
    counts = cells.groupby([cells.index, cells.to_numpy()]).size()
    usual_cells = counts.groupby(level=0).idxmax().str[1]
    is_normal_label = usual_cells.index.isin(normal)
    normal_cells = cells[cells.index.isin(normal)].drop_duplicates()
    if is_text and len(normal_cells) and set(normal_cells.map(label_key)) <= NORMAL_LABELS:
        return ColumnRole(Role.OTHER_LABEL, "it calls the normal rows normal")

    rows_by_label = counts.groupby(level=0).sum()
    rows_by_cell = rows_by_label.groupby(usual_cells).sum()
    if len(rows_by_cell) < 2 or rows_by_cell.nlargest(2).min() < MIN_ROWS:
        return None
    agreement = (counts.groupby(level=0).max() / rows_by_label)[rows_by_label >= MIN_ROWS].min()
    if not agreement >= _LABEL_AGREEMENT:
        return None

    distinct_cells = set(rows_by_cell.index)
    is_code = is_text or column.between(-1, len(usual_cells)).all()
    labels_like_normal = usual_cells.isin(usual_cells[is_normal_label])
    tells_normal_rows = bool(normal) and (labels_like_normal == is_normal_label).all()
    tells_every_label = usual_cells.is_unique
    flags_one_label = distinct_cells <= _FLAG_CELLS and (usual_cells.value_counts() == 1).any()
    # A flag that is blank where it is unset is a sensor's, unless it is named after an attack.
    is_sensors_flag = column.isna().any() and not (
        set(words(str(column.name))) & set(usual_cells.index.str.lower())
    )
    may_be_measured = is_sensors_flag or bool(distinct_cells & _PROTOCOLS)
    restates = flags_one_label or (is_code and (tells_normal_rows or tells_every_label))
    if agreement == 1 and restates and not may_be_measured:
        return ColumnRole(Role.OTHER_LABEL, "it restates the label")
    return doubt("each label has one value in it, as if it were made from the label")
