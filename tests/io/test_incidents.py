"""Test that a list of incidents is either followed in full or refused."""

import pandas as pd
import pytest
from helpers import CASES

from featpop.errors import InputError
from featpop.io.formats import load_format
from featpop.io.labels.incidents import Columns, Incidents, Matches
from featpop.io.labels.truth import read_truth
from featpop.io.reader import open_source
from featpop.io.tabular import text

FOLDER = CASES / "incidents"
FLOWS = FOLDER / "flows.csv"
PERIOD = "2024-05-06T08:05:00Z,2024-05-06T08:10:00Z"


@pytest.fixture
def attack_rows(tmp_path):
    """Provide a function that returns the positions of the flows that incidents label as attacks.

    Each file is a path or text. The flows' columns start with a time, two hosts and a port.
    """

    def as_file(path_or_text, name):
        if not isinstance(path_or_text, str):
            return path_or_text
        (tmp_path / name).write_text(path_or_text + "\n")
        return tmp_path / name

    def label(incidents, flows=FLOWS, timezone=None):
        source = open_source(as_file(flows, "flows.csv"), load_format("table"))
        columns = Columns(start=0, end=None, duration=None, addresses=[1, 2], ports=[3])
        incident_list = Incidents(as_file(incidents, "incidents.csv"), timezone)
        batches = incident_list.labelled(source, columns, Matches()).batches()
        labels = [cell for cells in batches for cell in cells.columns[len(source.header)].tolist()]
        return [row for row, name in enumerate(labels) if name != "normal"]

    return label


def flows_at(*times):
    """Return a table with one flow at each of these times."""
    return "time,from,to,port\n" + "\n".join(f"{time},10.0.0.1,10.0.0.2,22" for time in times)


def rows_where(condition):
    """Return the positions of the `FLOWS` that pandas selects with this condition."""
    return pd.read_csv(FLOWS).query(condition).index.tolist()


def test_a_port_under_another_name_is_refused_and_the_advice_works(attack_rows):
    """Once `dport` is renamed as the error says, only the flows on that port are attacks."""
    file = FOLDER / "port_named_dport.csv"
    with pytest.raises(InputError, match=r"port_named_dport.csv: column 4 \('dport'\).*or port"):
        attack_rows(file)
    expected = rows_where("'2024-05-06T08:05' < time <= '2024-05-06T08:10:00Z' and dst_port == 22")
    assert attack_rows(file.read_text().replace("dport", "port")) == expected
    assert len(expected) == 15


@pytest.mark.parametrize(
    ("name", "cell"),
    [("tz", "CET"), ("machine", "web01"), ("proto", "tcp"), ("Ziel", "::1"), ("vlan", "7")],
)
def test_any_unknown_column_is_refused_unless_it_is_empty_or_a_note(attack_rows, name, cell):
    """No list of names decides what might narrow an incident."""
    with pytest.raises(InputError, match=f"'{name}'.*'{cell}'.*'note {name}'"):
        attack_rows(f"start,end,label,{name}\n{PERIOD},a,{cell}")
    expected = attack_rows(f"start,end,label\n{PERIOD},a")
    assert attack_rows(f"start,end,label,{name}\n{PERIOD},a,") == expected
    for note in (f"note {name}", "Notes", "description"):
        assert attack_rows(f"start,end,label,{note}\n{PERIOD},a,{cell}") == expected


@pytest.mark.parametrize("names", ["port,Port", "port,port", ",port"])
def test_a_repeated_or_unnamed_column_is_refused(attack_rows, names):
    """Only one of the two columns could be read."""
    with pytest.raises(InputError, match=r"incidents\.csv.*column"):
        attack_rows(f"start,end,label,{names}\n{PERIOD},a,22,80")


def test_offsets_give_the_right_instant(attack_rows):
    """GMT+0200 is ahead of UTC, and a lower-case z is UTC whatever `timezone` says."""
    expected = rows_where("'2024-05-06T08:05' < time <= '2024-05-06T08:05:15Z'")
    assert expected
    assert attack_rows(FOLDER / "browser_dates.csv") == expected
    lower_case = "start,end,label\n2024-05-06T08:05:00z,2024-05-06T08:05:15z,a"
    assert attack_rows(lower_case, timezone="Asia/Tokyo") == expected


def test_a_time_without_a_year_is_refused(attack_rows):
    """The error names the file, the line and the cell."""
    with pytest.raises(InputError, match=r"no_year.csv.*line 2: 'May 6 08:05:00'.*year"):
        attack_rows(FOLDER / "no_year.csv")


@pytest.mark.parametrize("time", ["24-05-06 08:05", "2024-05-06 08:05 CST", "08:05:00 UTC"])
def test_an_unclear_time_is_refused(attack_rows, time):
    """Each of these could be one of several instants."""
    with pytest.raises(InputError, match="line 2"):
        attack_rows(f"start,end,label\n{time},{time},a", timezone="UTC")


@pytest.mark.parametrize(
    ("logged", "listed"),
    [
        ("::ffff:10.0.9.1", "10.0.9.0/24"),
        ("10.0.9.1", "::ffff:10.0.9.0/120"),
        ("[2001:db8::2]", "2001:db8::/32"),
        ("2001:db8::2", "[2001:DB8:0::2]"),
        ("[2001:db8::2]:443", "2001:db8::2"),
        ("10.0.9.1:443", "10.0.9.1"),
        ("fe80::2%eth0", "fe80::2"),
        ("00-24-9B-6D-B8-89", "00:24:9b:6d:b8:89"),
        ("Web-01", "web-01 web-02"),
    ],
)
def test_a_host_matches_however_it_is_written(attack_rows, logged, listed):
    """The first flow is from the listed host, and the second is from another."""
    flows = f"time,from,to,port\n5,{logged},10.0.0.2,22\n5,::ffff:10.0.8.1,10.0.0.2,22"
    assert attack_rows(f"start,end,label,source\n1,9,a,{listed}", flows) == [0]


@pytest.mark.parametrize(
    "hosts",
    ["not 2001:db8::1", "nicht 2001:db8::1", "not 00:24:9b:6d:b8:89", "all except web01", "!::1"],
)
def test_an_excluded_host_is_refused(attack_rows, hosts):
    """Otherwise that very host would be labelled."""
    with pytest.raises(InputError, match=r"line 2.*is not an address"):
        attack_rows(f"start,end,label,source\n{PERIOD},a,{hosts}")


def test_flows_whose_dates_fit_both_ways_are_refused(attack_rows):
    """With incidents on both possible days, only a day above 12 shows which day is meant."""
    incidents = "start,end,label\n2023-01-02 10:00,2023-01-02 10:01,a"
    incidents += "\n2023-02-01 11:00,2023-02-01 11:01,a"
    times = ["01/02/2023 10:00:05", "01/02/2023 11:00:05"]
    with pytest.raises(InputError, match=r"flows.csv: in time, day and month could be swapped"):
        attack_rows(incidents, flows_at(*times))
    assert attack_rows(incidents, flows_at(*times, "01/13/2023 10:00:05")) == [0]
    assert attack_rows(incidents, flows_at(*times, "13/02/2023 10:00:05")) == [1]


def test_a_spreadsheets_dates_are_local_times(attack_rows):
    """The serial date 45418.375 is 09:00 on 2024-05-06, by a clock whose zone must be named."""
    flows = flows_at(45418.29167, 45418.375)
    incidents = "start,end,label\n2024-05-06T07:00:00Z,2024-05-06T07:01:00Z,a"
    assert attack_rows(incidents, flows, "Europe/Stockholm") == [1]
    with pytest.raises(InputError, match="only some have a zone"):
        attack_rows(incidents, flows)
    with pytest.raises(InputError, match="spreadsheet's dates"):
        attack_rows("start,end,label\n45418.3,45418.4,a", flows)


def test_relative_seconds_are_labelled_in_every_batch(attack_rows, monkeypatch):
    """Alone, the incident's batch would look like serial dates."""
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    flows = flows_at(*(second + 0.25 for second in range(0, 50_000, 10)))
    assert attack_rows("start,end,label\n45410.1,45420.9,a", flows) == [4541, 4542]


def test_a_backward_range_of_victims_is_refused(tmp_path):
    """Such a range holds no address, so its attack would label nothing."""
    file = tmp_path / "truth.list"
    file.write_text(
        "ID: 1\nDate: 03/29/1999\nName: a\nStart_Time: 08:00:00\nDuration: 00:00:10\n"
        "Attacker: 10.0.0.1\nVictim: 10.0.1.9-2\n"
    )
    with pytest.raises(InputError, match=r"attack 1: '10.0.1.9-2'.*backwards"):
        read_truth(file, "UTC")
