"""Test that times and addresses are read in the many forms that users have them in."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import CASES, store_of, write_flows

from featpop.commands.init import config_text
from featpop.config import load
from featpop.data.ingest import stage
from featpop.data.store.datasets import define_datasets
from featpop.errors import InputError
from featpop.io.tabular import text
from featpop.io.times import are_zoned, look_like_serial_dates, seconds

NOON = datetime(2018, 2, 22, 12, tzinfo=UTC).timestamp()


def utc(*fields):
    """Return the seconds since 1970 for a year, month, day and so on in UTC."""
    return datetime(*fields, tzinfo=UTC).timestamp()


def table_store(folder, columns, **read_settings):
    """Return the store of a table with these columns, a feature `size` and a label."""
    table = pd.DataFrame(columns)
    table.assign(size=table.index, kind="ok").to_csv(folder / "a.csv", index=False)
    return store_of(folder, [folder / "a.csv"], format="table", label="kind", **read_settings)


def times_in(folder, cells):
    """Return the times that a table's column of these cells is read as."""
    store = table_store(folder, {"at": cells}, time=["at"])
    assert store.features == ["size"]
    return store.times


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """Provide some of the demo's flows in the layout of CSE-CIC-IDS2018, as text."""
    flows = pd.read_csv(write_flows(tmp_path_factory.mktemp("days"))[1], dtype=str)
    return flows.query("Label == 'SQL Injection'")


def cic_store(folder, day, cells):
    """Return the store of a file in CIC's format whose timestamps are these cells."""
    day[: len(cells)].assign(Timestamp=cells).to_csv(folder / "a.csv", index=False)
    return store_of(folder, [folder / "a.csv"])


@pytest.mark.parametrize(
    "cells",
    [
        ["1519300800", "1519300860.0"],
        ["1519300800000", "1519300860000"],
        ["1519300800000000", "1519300860000000"],
        ["1519300800000000000", "1519300860000000000"],
        ["2018-02-22 12:00:00", "2018-02-22 12:01:00.000"],
        ["2018-02-22T12:00:00Z", "2018-02-22T13:01:00+01:00"],
        ["2018/02/22 12:00:00.000000", "2018/02/22 12:01:00.000000"],
        ["22/02/2018 12:00:00", "22/02/2018 12:01"],
        ["22.02.2018 12:00", "22.02.2018 12:01"],
        ["2/22/2018 12:00:00 PM", "2/22/2018 12:01:00 PM"],
        ["Feb 22, 2018 12:00:00", "Feb 22, 2018 12:01:00"],
    ],
    ids=lambda cells: cells[1],
)
def test_noon_and_a_minute_later(tmp_path, cells):
    """Numbers in any unit and dates in any usual style give the same two times."""
    assert list(times_in(tmp_path, cells) - NOON) == pytest.approx([0, 60], abs=1e-3)


@pytest.mark.parametrize(
    "cells",
    [
        ["01/03/2018 09:00", "02/03/2018 09:00"],
        ["03/01/2018 09:00", "03/02/2018 09:00"],
        ["2018/03/01 09:00", "2018/03/02 09:00"],
    ],
)
def test_a_tables_dates_are_read_so_that_they_lie_together(tmp_path, cells):
    """Day and month are taken in the order that gives the shorter span."""
    assert list(times_in(tmp_path, cells)) == [utc(2018, 3, 1, 9), utc(2018, 3, 2, 9)]


def test_a_tables_early_hours_are_in_the_morning(tmp_path):
    """CIC's 12-hour clock is not applied to an ordinary table."""
    times = times_in(tmp_path, ["22/02/2018 03:00:00", "22/02/2018 12:00:00"])
    assert list(times) == [NOON - 9 * 3600, NOON]


def test_a_cell_that_is_no_time_costs_only_its_row(tmp_path):
    """A word in the first cell does not keep the later dates from being read."""
    times = times_in(tmp_path, ["unknown", "22/02/2018 12:00", "", "22/02/2018 12:01"])
    np.testing.assert_array_equal(times, [np.nan, NOON, np.nan, NOON + 60])


def test_cics_clock_has_twelve_hours_and_the_day_first(tmp_path, day):
    """An hour before 8 in one of CIC's files is taken for the afternoon."""
    cells = [f"02/03/2018 {clock}:30:00" for clock in ("08", "12", "01", "05")]
    times = cic_store(tmp_path, day, cells).times
    assert list(times) == [utc(2018, 3, 2, hour, 30) for hour in (8, 12, 13, 17)]


def test_cics_stamps_of_1970_are_no_times(tmp_path, day):
    """Among real dates, one from a clock that was not set becomes NaN."""
    cells = ["22/02/2018 12:00:00", "10/01/1970 03:04:26", "22/02/2018 12:01:00"]
    np.testing.assert_array_equal(cic_store(tmp_path, day, cells).times, [NOON, np.nan, NOON + 60])


@pytest.mark.parametrize("cells", [["soon", "later"] * 3, list("123456"), ["47:12.5"] * 6])
def test_an_unreadable_column_means_no_time(tmp_path, day, cells):
    """Words, small numbers and clocks without a date give NaN, and not an error."""
    assert np.isnan(cic_store(tmp_path, day, cells).times).tolist() == [True] * 6


def test_twelve_of_the_fifteen_real_attacks_are_one_pair_of_hosts(shared, tmp_path):
    """The corrected CIC-IDS2017 gives the known groups, and the start that pandas reads."""
    file = shared / "ids2017_improved/all_classes.csv.gz"
    store = store_of(tmp_path, [file], format="cic-ids2017")
    flows = pd.read_csv(file)
    labels = {label for label in flows["Label"] if label != "BENIGN" and "Attempted" not in label}
    *_, attacks = define_datasets(store, {label: [label] for label in labels}, ["BENIGN"], folds=2)
    assert ((attacks["groups"] == 1).sum(), len(attacks)) == (12, 15)
    stamps = pd.to_datetime(flows["Timestamp"], format="ISO8601", utc=True)
    assert store.times.min() == pytest.approx(stamps.min().timestamp(), abs=1e-3)


def test_a_reply_is_in_its_requests_group(tmp_path):
    """A group is a pair of hosts in either order, and a row without hosts has the group 0."""
    hosts = {"from": ["a", "b", "a", "c", ""], "to": ["b", "a", "c", "c", ""]}
    store = table_store(tmp_path, hosts, groups=["from", "to"])
    assert pd.factorize(store.groups)[0].tolist() == [0, 0, 1, 2, 3]
    assert (store.groups[-1], store.features) == (0, ["size"])


@pytest.mark.parametrize("key", ["groups", "time"])
def test_a_column_that_is_not_there(tmp_path, key):
    """The error names the config key that asks for the absent column."""
    with pytest.raises(InputError, match=rf"data\.{key}"):
        table_store(tmp_path, {"at": [1, 2]}, **{key: ["absent"]})


def test_init_finds_addresses_and_times(tmp_path):
    """`init` writes the source before the destination, whatever their order in the file."""
    rng = np.random.default_rng(0)
    table = {
        "seen": pd.date_range("2024-05-01", periods=200, freq="7s"),
        "dst_ip": [f"192.0.2.{n}" for n in rng.integers(0, 9, 200)],
        "src_ip": [f"198.51.100.{n}" for n in rng.integers(0, 9, 200)],
        "bytes": rng.integers(40, 1500, 200),
        "label": rng.choice(["normal", "scan"], 200),
    }
    pd.DataFrame(table).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "my.yaml").write_text(config_text([str(tmp_path / "a.csv")]))
    data = load([tmp_path / "my.yaml"]).data
    assert (data.groups, data.time) == (["src_ip", "dst_ip"], ["seen"])


def test_every_style_of_date_in_a_column_is_read(tmp_path):
    """One column may mix five styles of date."""
    styles = [
        "%d/%m/%Y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%B %d, %Y %H:%M",
        "%d-%m-%Y %H:%M",
    ]
    cells = [
        datetime(2018, 2, 22, 15, minute).strftime(style) for minute, style in enumerate(styles)
    ]
    assert list(times_in(tmp_path, cells)) == [utc(2018, 2, 22, 15, minute) for minute in range(5)]


@pytest.mark.parametrize(
    "cell",
    [
        "Thu Feb 22 2018 13:00:00 GMT+0100 (CET)",
        "Thu Feb 22 2018 07:00:00 GMT-0500 (Eastern Standard Time)",
        "Thu Feb 22 12:00:00 UTC 2018",
        "Thu, 22 Feb 2018 07:00:00 -0500",
        "2018-02-22 13:00:00 +0100 CET",
        "2018-02-22 17:30 gmt+5:30",
        "20180222 12:00:00 UTC",
        "2018-02-22t12:00:00z",
    ],
)
def test_an_offset_is_applied_however_it_is_written(cell):
    """Each cell is noon in UTC, and is known to have a zone."""
    cells = pa.array([cell])
    assert (seconds(cells).tolist(), are_zoned(cells).tolist()) == ([NOON], [True])


@pytest.mark.parametrize(
    "cell",
    [
        "Feb 22 12:00:00",
        "02/22-12:00:00.000",
        "Feb 2018 12:00",
        "12:00:00 UTC",
        "now",
        "2018-02-22 12:00 CST",
        "2018-02-22 12:00 (CET)",
        "2018-02-22 12:00 UTC (+1)",
    ],
)
def test_no_part_of_a_time_is_made_up_or_ignored(cell):
    """A time is unknown if its date is incomplete or its zone is unclear."""
    assert np.isnan(seconds(pa.array([cell]))).all()


def test_a_date_in_the_year_one_is_no_time(tmp_path):
    """Go and .NET write this date for a time that was never set."""
    times = times_in(tmp_path, ["0001-01-01T00:00:00Z", "2018-02-22T12:00:00Z"])
    np.testing.assert_array_equal(times, [np.nan, NOON])


def test_luflows_short_stamps_agree_with_its_durations(shared):
    """The real stamps have lost trailing zeros, and are restored to the microsecond."""
    columns = ["time_start", "time_end", "duration"]
    flows = pd.read_csv(shared / "luflow/2020-07-09.csv.gz", usecols=columns)
    start, end = (seconds(pa.array(flows[name])) for name in columns[:2])
    assert (flows["time_start"] < 1e15).sum() > 10_000
    np.testing.assert_allclose(end - start, flows["duration"], rtol=0, atol=1e-5)


def test_stamps_that_lost_inner_zeros_are_right_to_a_second(tmp_path):
    """This file joins seconds and unpadded microseconds, so only the seconds can be restored."""
    cells = pd.read_csv(CASES / "time_start_unpadded.csv", dtype=str)["time_start"]
    assert np.floor(times_in(tmp_path, cells)).tolist() == [int(cell[:10]) for cell in cells]


@pytest.mark.parametrize("n_digits", range(12, 20))
def test_a_short_stamp_is_restored_without_its_neighbours(n_digits):
    """On a pipe, a batch may hold just that one stamp."""
    cell = "1519300800250000000"[:n_digits]
    assert seconds(pa.array([cell]))[0] == pytest.approx(NOON + 0.25, abs=1e-5, rel=0)


def test_among_complete_stamps_a_shorter_one_is_restored_or_unknown():
    """Eleven digits still hold the seconds, but nine do not."""
    cells = [f"151930080000000{digit}" for digit in "123"] + ["15193008005", "151930080"]
    np.testing.assert_array_equal(seconds(pa.array(cells))[3:], [NOON + 0.5, np.nan])


def test_milliseconds_of_the_last_century_are_not_taken_for_short_stamps():
    """Such stamps have twelve digits, although none is missing."""
    assert seconds(pa.array(["920880000000"])).tolist() == [utc(1999, 3, 8, 8)]


def test_a_spreadsheets_serial_dates_are_times(tmp_path):
    """Both `seconds` and the store agree with pandas, when that is told the unit and origin."""
    days = pd.read_csv(CASES / "excel_serial_dates.csv")["seen"]
    dates = pd.to_datetime(days, unit="D", origin="1899-12-30")
    expected = [date.timestamp() for date in dates]
    for times in (seconds(pa.array(days)), times_in(tmp_path, days)):
        np.testing.assert_allclose(times, expected, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    "values", [[0.5, 45418.5], [40000.5, 45000.5], [45418.0, 45419.0], [np.nan], []]
)
def test_other_numbers_are_no_serial_dates(values):
    """Relative seconds, whole numbers such as ports, and empty columns are not dates."""
    assert not look_like_serial_dates(np.array(values))


def test_relative_seconds_stay_seconds_in_every_batch(tmp_path, monkeypatch):
    """Alone, each of the later batches of this capture would look like serial dates."""
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(stage, "ROW_GROUP_BYTES", 1)
    relative_seconds = np.arange(0.25, 50_000, 10)
    np.testing.assert_array_equal(times_in(tmp_path, relative_seconds), relative_seconds)
