"""Which hosts get alerts, how often, and with which reading of a log's times."""

import io
import os
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, FEATPOP, save, store_of, training
from scipy.stats import betabinom

from featpop.commands.detect import detect
from featpop.commands.printer import Output
from featpop.data.store.datasets import Datasets
from featpop.detection import bursts
from featpop.detection.false_alerts import false_alerts_after_adapting
from featpop.detection.file_format import load
from featpop.io import pipe as pipe_module
from featpop.studies.popularity.detector.sentences import describe_false_alerts

DETECT_CASES = CASES / "detect"
DAY = 86400


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Return the path of a detector for the scans and the guessing of `train.csv`."""
    folder = tmp_path_factory.mktemp("alerts")
    read_settings = {
        "format": "table",
        "label": "label",
        "groups": ["src_ip", "dst_ip"],
        "time": ["time"],
        "port": "dst_port",
        "drop": ["dst_port"],
    }
    store = store_of(folder, [DETECT_CASES / "train.csv"], **read_settings)
    datasets = Datasets(store, {"scan": ["scan"], "guess": ["guess"]}, ["normal"])
    return save(folder / "m.npz", training(datasets, read_settings).detector(store.features))


@pytest.fixture(params=["file", "pipe"])
def alerts_of(request, model, tmp_path, monkeypatch):
    """Return a function that gives a table's alerts, from a file or from a pipe in small pieces."""
    monkeypatch.setattr(pipe_module, "BLOCK_BYTES", 400)
    log, fifo = tmp_path / "log.csv", tmp_path / "fifo"

    def run(flows, **options):
        flows.to_csv(log, index=False)
        out = io.StringIO()
        output = Output(alerts=True, **options)
        if request.param == "file":
            detect(model, log, out, output=output)
        else:
            fifo.unlink(missing_ok=True)
            os.mkfifo(fifo)
            with subprocess.Popen(["cp", log, fifo]):
                detect(model, fifo, out, output=output)
        return pd.read_csv(io.StringIO(out.getvalue()), dtype={"main_ports": str})

    return run


def case(name):
    return pd.read_csv(DETECT_CASES / f"{name}.csv", dtype=str)


def attack_alerts(times, sources=1, targets=2):
    """Return the alerts for flows that are all flagged."""
    hosts = np.column_stack(np.broadcast_arrays(sources, targets, times)[:2]).astype("u8")
    return bursts.alerts(np.asarray(times, float), hosts, np.ones(len(times), bool), 0.01)


@pytest.mark.parametrize("rule", [False, True])
def test_two_attackers_get_an_alert_each_and_their_victim_none(alerts_of, rule):
    alerts = alerts_of(case("two_attackers"), rule=rule)
    assert alerts[["host", "role", "main_peers", "main_ports"]].values.tolist() == [
        ["10.0.8.1", "source", "10.0.1.2", "22"],
        ["10.0.8.2", "source", "10.0.1.2", "22"],
    ]
    assert alerts["because"].notna().all()


def test_a_target_is_named_only_if_many_sources_attack_it():
    times = np.arange(300) / 3
    [alert] = attack_alerts(times, sources=10 + np.arange(300))
    assert (alert.host, alert.role, len(alert.peers)) == (2, "target", 300)
    assert {alert.role for alert in attack_alerts(times, 10 + np.arange(300) % 9)} == {"source"}


def test_a_log_that_sorts_its_addresses_names_the_scanner(alerts_of):
    """The scanner has the highest address, so it is second in every flow but one."""
    flows = case("minutes").assign(src_ip=lambda flows: flows["dst_ip"], dst_ip="10.0.9.9")
    flows.loc[0, ["src_ip", "dst_ip"]] = ["10.0.9.9", "224.0.0.22"]
    assert alerts_of(flows)[["host", "role"]].values.tolist() == [["10.0.9.9", "source"]]


@pytest.mark.parametrize("mean_gap", [2, 8, 30, 600, 3000])
@pytest.mark.parametrize("rhythm", ["steady", "random", "volleys"])
def test_an_attack_that_never_pauses_raises_one_to_four_alerts_a_day(mean_gap, rhythm):
    n_flows = 2 * DAY // mean_gap
    gaps = {
        "steady": np.full(n_flows, mean_gap),
        "random": np.random.default_rng(0).exponential(mean_gap, n_flows),
        "volleys": np.where(np.arange(n_flows) % 12, 0.01, 12 * mean_gap),
    }[rhythm]
    starts = np.array([alert.first.time for alert in attack_alerts(gaps.cumsum())])
    assert len(starts) >= 2
    assert max(((starts >= start) & (starts <= start + DAY)).sum() for start in starts) <= 4


def test_a_slow_attack_does_not_hide_a_flood_from_the_same_host():
    slow, flood = np.arange(0, 20_000, 100), 10_001 + np.arange(500) / 50
    _, second = attack_alerts(np.append(slow, flood))
    assert 10_001 <= second.first.time < 10_003


def test_a_harmless_habit_that_is_always_flagged_raises_no_alert():
    """Every tenth flow of a host is flagged, which is ten times the detector's rate."""
    times = np.arange(0, DAY, 5.0)
    hosts = np.tile(np.array([1, 2], "u8"), (len(times), 1))
    assert not bursts.alerts(times, hosts, np.arange(len(times)) % 10 == 0, 0.01)


@pytest.mark.parametrize("n_unflagged", [0, 10, 100, 1000])
def test_the_smallest_alert_is_that_of_scipys_beta_binomial(n_unflagged):
    counts = np.arange(10, 1000)
    chances = [
        betabinom.pmf(np.arange(count, count + n_unflagged + 1), count + n_unflagged, 0.5, 49.5)
        for count in counts
    ]
    expected = [chance.sum() <= 1e-9 for chance in chances]
    assert [bursts._are_too_many(count, n_unflagged, 0.01) for count in counts] == expected


def test_memory_is_bounded_under_forged_sources(monkeypatch):
    """Each flow has new hosts, except those of one attacker, who must still be found."""
    monkeypatch.setattr(bursts, "MAX_COUNTED", 500)
    monkeypatch.setattr(bursts, "MAX_HELD_FLOWS", 600)
    rows = np.arange(20_000)
    hosts = np.column_stack([np.where(rows % 100, 10 + rows, 1), 10**6 + rows]).astype("u8")
    finder = bursts.AlertFinder(0.01, is_live=True)
    finder.add(rows / 2, rows / 2, hosts, rows % 2 == 0, [bursts.Alarm()] * 10_000)
    assert [alert.host for alert in finder.take_alerts()] == [1]
    for watch in finder._watches:
        assert sum(map(len, watch._held.values())) <= 600
        assert max(len(window._present) for window in watch.windows) < 600


@pytest.mark.parametrize("name", ["midnight_us", "minutes", "serial_times"])
def test_other_styles_of_time_give_the_alerts_of_iso_times(alerts_of, name):
    flows = case(name)
    if name == "serial_times":
        times = pd.to_datetime(flows["time"].astype(float), unit="D", origin="1899-12-30")
    else:
        times = pd.to_datetime(flows["time"])
    expected = alerts_of(flows.assign(time=times.dt.strftime("%Y-%m-%dT%H:%M:%SZ")))
    alerts = alerts_of(flows)
    assert alerts["host"].tolist() == ["10.0.9.9"]
    times_and_rest = ["start", "end"]
    assert alerts.drop(columns=times_and_rest).equals(expected.drop(columns=times_and_rest))
    assert pd.Timestamp(alerts["end"][0]).tz_localize(None) == pd.Timestamp(
        expected["end"][0]
    ).tz_localize(None)


def test_serial_dates_a_week_apart_are_not_taken_for_seconds(alerts_of):
    assert alerts_of(case("burst").assign(time=45418.5 + 7 * np.arange(12))).empty


@pytest.mark.parametrize("first_row", [0, 7, 25, 57])
def test_a_few_stamps_far_in_the_future_change_no_alert(alerts_of, first_row):
    flows = case("two_attackers")
    misdated = case("train")[:3].assign(time="2037-01-01T00:00:00Z")
    alerts = alerts_of(pd.concat([flows[:first_row], misdated, flows[first_row:]]))
    columns = ["start", "end", "host", "flagged"]
    assert alerts[columns].equals(alerts_of(flows)[columns])


def test_sigterm_prints_the_pending_alert_and_the_totals(model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([FEATPOP, "detect", model, "-", "--alerts"], **pipes) as process:
        process.stdin.write((DETECT_CASES / "burst.csv").read_bytes())
        process.stdin.flush()
        process.stdout.readline()  # The header comes once the rows have been judged.
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        assert b"10.0.9.9,source,12" in process.stdout.read()
        assert b"12 rows: 12 attack" in process.stderr.read()


def test_the_bound_on_false_alerts_is_rounded_up_and_mentions_background_rows():
    """No alert in 30 days has the bound -ln(0.05) / 30, which is 0.1 a day."""
    periods = pd.DataFrame({"seconds": [30 * DAY], "flagged": 5, "alerts": 0, "background": 0})
    assert describe_false_alerts(periods).endswith("fewer than 1.")
    assert "background" in describe_false_alerts(periods.assign(background=7))


def test_false_alerts_after_adapting_need_hosts_and_times(model, tmp_path):
    """A scan that is labelled as normal is one false alert in nine minutes, or 160 a day."""
    flows = case("minutes").assign(label="normal")
    flows.to_csv(tmp_path / "a.csv", index=False)
    flows.drop(columns="time").to_csv(tmp_path / "b.csv", index=False)
    detector, no_scores = load(model), pd.Series(dtype=float)
    sentence = false_alerts_after_adapting(detector, tmp_path / "a.csv", False, no_scores)
    assert "1 false alert" in sentence
    assert "160.0 alerts a day" in sentence
    assert not false_alerts_after_adapting(detector, tmp_path / "b.csv", False, no_scores)
