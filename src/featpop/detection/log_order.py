"""Work out what a log's order means: the present time on a pipe, and which host comes first."""

from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from featpop.arrays import Times
from featpop.io.times import SECONDS_PER_DAY, from_serial_dates, look_like_serial_dates

NEIGHBOURS = 7
"""The clock at a flow is the median of its stamp and of this many stamps on either side."""
CLOCK_MEMORY_FLOWS = 500
"""The clock goes back only after this many flows that all lie before it."""
MIN_SORTED_PAIRS = 10
"""The fewest distinct pairs of hosts that can show that a log sorts each flow's addresses."""
MAX_REMEMBERED_PAIRS = 10_000


class PipeClock:
    """Tells the log's time at each flow of a pipe, despite late flows and a few wrong stamps.

    In a log that is in order of time, the clock at each flow is that flow's own stamp.
    """

    def __init__(self) -> None:
        self._last_readings: NDArray[np.float64] | None = None
        self._correction = 0.0
        self._are_serial_dates: bool | None = None
        self._past = np.empty(0)
        self._waiting = np.empty(0)

    def add(self, readings: NDArray[np.float64]) -> None:
        """Add stamps, as flows x readings. Two readings differ if the day or month may come first.

        A pipe cannot wait for a date that settles this. So from each flow to the next, time moves
        as in the reading with the smaller step: 05/07 comes one day after 05/06.
        """
        if not len(readings):
            return
        before = readings[:1] if self._last_readings is None else self._last_readings
        steps = np.diff(readings, axis=0, prepend=before)
        smallest_steps = steps[np.arange(len(steps)), np.abs(steps).argmin(axis=1)]
        corrections = self._correction + np.cumsum(np.round(smallest_steps - steps[:, 0]))
        self._last_readings = readings[-1:]
        self._correction = corrections[-1]
        self._waiting = np.append(self._waiting, readings[:, 0] + corrections)

    def take(self, include_latest: bool) -> tuple[Times, Times]:
        """Return the clock and the time of each flow that has not been returned yet.

        The latest `NEIGHBOURS` flows wait for those after them, unless `include_latest`.
        """
        n_ready = len(self._waiting) - (0 if include_latest else NEIGHBOURS)
        if n_ready <= 0:
            return np.empty(0), np.empty(0)
        stamps = np.append(self._past, self._waiting)
        if self._are_serial_dates is None:
            self._are_serial_dates = look_like_serial_dates(stamps)
        ready = slice(len(self._past), len(self._past) + n_ready)
        self._past = stamps[: ready.stop][-CLOCK_MEMORY_FLOWS - NEIGHBOURS :]
        self._waiting = stamps[ready.stop :]
        times = from_serial_dates(stamps) if self._are_serial_dates else stamps
        # Each end is padded so that sorted stamps stay as they are. Nothing contradicts the latest
        # stamps, so they move the clock by at most a day.
        latest = min(times[-1], np.median(times[-2 * NEIGHBOURS - 1 :]) + SECONDS_PER_DAY)
        padded = np.pad(times, NEIGHBOURS, constant_values=(times[:NEIGHBOURS].min(), latest))
        medians = pd.Series(padded).rolling(2 * NEIGHBOURS + 1).median()[2 * NEIGHBOURS :]
        clocks = medians.rolling(CLOCK_MEMORY_FLOWS, min_periods=1).max().to_numpy()
        return clocks[ready], times[ready]


class AddressOrder:
    """Notices a log that puts the lower address of each flow first, whichever host opened it."""

    def __init__(self, may_be_sorted: bool) -> None:
        self._pairs: set[tuple[str, str]] = set()
        self._sort_keys: list[Callable[[str], str]] = [str, _numeric_key] if may_be_sorted else []

    @property
    def may_be_sorted(self) -> bool:
        """Return whether every flow so far has its addresses in order, as texts or as numbers."""
        return bool(self._sort_keys)

    @property
    def is_sorted(self) -> bool:
        """Return whether the order is unlikely to be chance.

        Clients may simply have lower addresses than servers, so some host must occur on both sides.
        """
        if not self.may_be_sorted or len(self._pairs) < MIN_SORTED_PAIRS:
            return False
        first_hosts, second_hosts = zip(*self._pairs, strict=True)
        return not set(first_hosts).isdisjoint(second_hosts)

    def add(self, host_columns: list[pa.Array]) -> None:
        """Check the addresses of more flows."""
        if len(host_columns) == 1:
            self._sort_keys = []
        if not self.may_be_sorted:
            return
        table = pa.table([cells.cast(pa.string()) for cells in host_columns], ["first", "second"])
        distinct = table.drop_null().group_by(table.column_names).aggregate([])
        pairs = [
            (first, second)
            for first, second in zip(*distinct.to_pydict().values(), strict=True)
            if first and second and first != second
        ]
        self._sort_keys = [
            key for key in self._sort_keys if all(key(left) <= key(right) for left, right in pairs)
        ]
        self._pairs.update(pairs[: MAX_REMEMBERED_PAIRS - len(self._pairs)])


def _numeric_key(address: str) -> str:
    """Return a text that sorts IP addresses by their value. Any other name stays as it is."""
    with suppress(ValueError):
        return ip_address(address).packed.hex()
    return address
