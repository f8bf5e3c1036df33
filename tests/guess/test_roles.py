"""No time, identifier or other label passes for a feature, and no measurement is lost."""

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, loaded, store_of

import featpop
from featpop.commands.init import config_text
from featpop.errors import InputError
from featpop.guess.examination import column_roles


@pytest.fixture
def init(tmp_path):
    """Provide a function that runs `featpop init` on a case, and returns the config and store."""

    def run_init(file, **options):
        config = loaded(tmp_path, config_text([str(CASES / file)], **options))
        return config, store_of(tmp_path / "store", [CASES / file], **config.data.read_settings())

    return run_init


def warnings_in(capsys):
    """Return the lines of standard error that are warnings, as one text."""
    lines = capsys.readouterr().err.splitlines()
    return "\n".join(line for line in lines if line.startswith("warning:"))


@pytest.mark.parametrize(
    ("file", "label", "features"),
    [
        ("time_start_unpadded.csv", "label", {"bytes_in", "bytes_out", "entropy", "duration"}),
        ("excel_serial_dates.csv", "label", {"bytes"}),
        ("sorted_measurement.csv", "label", {"bytes", "pkts"}),
        ("coarser_label_numbered.csv", "label", {"duration", "bytes", "packets"}),
        (
            "http_detailedlabel_and_fuids.log",
            "label",
            {"method", "request_body_len", "response_body_len"},
        ),
        ("short_port_names.csv", "label", {"td", "pr", "flg", "stos", "pkt", "byt"}),
        ("protocol_becomes_label.csv", "label", {"bytes", "proto"}),
        (
            "http_mime_becomes_label.log",
            "detailedlabel",
            {"method", "request_body_len", "response_body_len", "resp_mime_types"},
        ),
    ],
)
def test_the_label_and_the_features(init, file, label, features):
    config, store = init(file)
    assert (config.data.label, set(store.features)) == (label, features)


@pytest.mark.parametrize(
    ("file", "column"),
    [("sorted_measurement.csv", "bytes"), ("protocol_becomes_label.csv", "proto")],
)
def test_a_feature_in_doubt_is_named(init, capsys, file, column):
    init(file)
    assert f"'{column}' is used as a feature" in warnings_in(capsys)


@pytest.mark.parametrize(
    ("file", "column", "first_time"),
    [
        ("time_start_unpadded.csv", "time_start", "2024-03-09 16:00:36"),
        ("excel_serial_dates.csv", "seen", "2024-05-06 09:05:15"),
    ],
)
def test_times_are_used_as_times(init, file, column, first_time):
    config, store = init(file)
    assert config.data.time[0] == column
    assert store.times[0] == pytest.approx(pd.Timestamp(first_time, tz="UTC").timestamp(), abs=1)
    assert np.ptp(store.times) < 3 * 86_400


@pytest.mark.parametrize(
    ("file", "groups", "port"),
    [
        ("short_port_names.csv", ["sa", "da"], "dp"),
        ("zeek_renamed_hosts_and_port.csv", ["src_ip_zeek", "dest_ip_zeek"], "dest_port_zeek"),
    ],
)
def test_hosts_and_ports_under_unusual_names(init, file, groups, port):
    config, store = init(file)
    assert (config.data.groups, config.data.port) == (groups, port)
    assert not [name for name in store.features if "zeek" in name or name in ("sp", "dp")]


def test_kinds_of_attack_that_were_added_to_a_known_format(init):
    config, store = init("cic_kinds_ignored.csv")
    assert (config.data.label, set(config.datasets)) == ("Cat", {"Mirai", "Scan"})
    assert not {"Label", "Cat", "Sub_Cat"} & set(store.features)
    assert set(init("cic_kinds_ignored.csv", label="Label")[0].datasets) == {"Anomaly"}


@pytest.mark.parametrize("options", [{}, {"label": "label_tactic", "normal": ["none"]}])
def test_a_constant_column_decides_nothing(init, options):
    config, store = init("constant_none_decides_normal.csv", **options)
    assert config.data.label == "label_tactic"
    assert set(config.datasets) == {"Discovery", "Reconnaissance"}
    assert not [name for name in store.features if name.startswith("label")]


def test_the_users_normal_labels_win_over_another_column(init, tmp_path):
    """The coarse label calls `backup` normal too, but the user wants to study it."""
    kinds = np.repeat(["web", "backup", "scan"], 40)
    coarse = np.where(kinds == "scan", "malicious", "benign")
    table = pd.DataFrame({"bytes": np.arange(120) ** 2 % 53, "kind": kinds, "label": coarse})
    table.to_csv(tmp_path / "a.csv", index=False)
    config, store = init(tmp_path / "a.csv", label="kind", normal=["web"])
    assert (set(config.datasets), store.features) == ({"backup", "scan"}, ["bytes"])


def test_the_label_column_that_differs_is_named(init):
    with pytest.raises(InputError, match="'DefenderResponse' against 'Stage', 'Activity'"):
        init("labels_agree_but_refused.csv")
    _, store = init("labels_agree_but_refused.csv", label="Activity")
    assert not {"Stage", "DefenderResponse", "Signature"} & set(store.features)


def test_argus_flows_with_other_labels_are_not_ctu_13(init):
    config, store = init("argus_other_flow_labels.binetflow")
    assert (config.data.format, len(store)) == ("argus", 160)


def test_an_attack_of_identical_rows_is_named(init):
    with pytest.raises(InputError, match=r"rows of 'scan' are all identical"):
        init("identical_scan_eve.json", incidents=str(CASES / "identical_scan_incidents.csv"))


def test_the_normal_class_follows_the_question_in_the_columns_name(init, tmp_path):
    table = pd.DataFrame({"bytes": np.arange(60) ** 2 % 53, "is_benign": [1, 1, 0] * 20})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert init(tmp_path / "a.csv", label="is_benign")[0].data.normal == ["1"]


def test_a_detail_that_only_some_attacks_have_is_no_rival(init, tmp_path):
    table = pd.read_csv(CASES / "constant_none_decides_normal.csv")
    table.loc[table["label_tactic"] == "Discovery", "label_cve"] = "CVE-2024-1"
    table.to_csv(tmp_path / "a.csv", index=False)
    config, store = init(tmp_path / "a.csv")
    assert (config.data.label, "label_cve" in store.features) == ("label_tactic", False)


def test_columns_that_only_resemble_ports_or_labels_stay(init, tmp_path, capsys):
    rng = np.random.default_rng(0)
    table = pd.read_csv(CASES / "own.csv")
    added = {
        "tcp_window": rng.integers(0, 2**16, 600),
        "disk_bytes": rng.integers(0, 2**32, 600),
        "ICMP": (table["label"] == "dos").astype(int),
        "Zielport": rng.choice([102, 502, 4840], 600),
    }
    state = rng.choice(["normal", "reset"], 600, p=[0.7, 0.3])
    table.assign(**added, state=state).to_csv(tmp_path / "a.csv", index=False)
    assert {*added, "state"} <= set(init(tmp_path / "a.csv")[1].features)
    warnings = warnings_in(capsys)
    assert all(name in warnings for name in added)


def test_a_timezone_that_would_be_ignored_is_refused(init):
    with pytest.raises(InputError, match="--timezone applies only to --incidents"):
        init("own.csv", timezone="Europe/Paris")


def test_read_gives_the_workflows_attacks(shared):
    _, y = featpop.read(shared / "nsl-kdd/KDDTest+.txt.gz")
    assert set(y) == {"normal", "dos", "probe", "r2l", "u2r"}


def test_init_prints_a_role_for_every_column():
    text = config_text([str(CASES / "time_start_unpadded.csv")])
    table = text[text.index("# Column") :].split("\n#\n")[0].splitlines()[1:]
    assert {line.split()[1]: line.split()[2] for line in table} == {
        "label": "label",
        "dest_port": "port",
        **dict.fromkeys(["src_ip", "dest_ip"], "address"),
        **dict.fromkeys(["time_start", "time_end"], "time"),
        **dict.fromkeys(["bytes_in", "bytes_out", "entropy", "duration"], "feature"),
    }


def test_a_run_follows_the_config_and_doubts_what_it_leaves_in(tmp_path):
    """A config that was written by hand drops one time, keeps an address and forgets the rest."""
    settings = {"format": "table", "label": "label", "normal": ["benign"]}
    settings |= {"drop": ["time_end", "entropy"], "keep": ["src_ip"]}
    store = store_of(tmp_path, [CASES / "time_start_unpadded.csv"], **settings)
    networks = {"": {"read_settings": settings, "incidents": None, "timezone": None}}
    roles = column_roles([store], networks).set_index("column")
    assert set(roles.query("role == 'feature'").index) == set(store.features)
    assert set(roles.query("in_doubt").index) == {"time_start", "dest_ip", "dest_port"}
    assert roles.loc[["time_end", "entropy"], "role"].tolist() == ["time", "unused"]


def measurements_and_labels(rng):
    """Return a clean table, which may be sorted by a measurement or by the label."""
    n_rows = rng.integers(200, 2500)
    labels = rng.choice(["normal", "dos", "scan", "xss"], n_rows, p=[0.55, 0.15, 0.15, 0.15])
    is_attack = labels != "normal"
    table = pd.DataFrame(
        {
            "size": rng.lognormal(7, 2, n_rows).round(),
            "count": rng.poisson(3 + is_attack),
            "duration": rng.exponential(2, n_rows).round(5),
            "rate": rng.lognormal(14, 3, n_rows),
            "even": rng.uniform(0, 10**6, n_rows).round(),
            "perfect": rng.integers(40, 700, n_rows) + 800 * is_attack,
            "ttl": np.where(is_attack, 254, 64),
            "flag": rng.integers(0, 2, n_rows),
            "protocol": rng.choice(["tcp", "udp", "icmp"], n_rows),
            "label": labels,
        }
    )
    order = rng.choice(["size", "even", "perfect", "duration", "label", ""])
    return table.sort_values(order, ignore_index=True) if order else table


def non_measurements(labels, rng):
    """Return times, row numbers, addresses and recoded labels for the rows with these labels."""
    n_rows = len(labels)
    times = rng.uniform(1.4e9, 1.8e9) + rng.exponential(rng.choice([3, 300]), n_rows).cumsum()
    if rng.random() < 0.5:
        times = rng.permutation(times)
    dates = pd.Series(pd.to_datetime(times, unit="s")).dt
    hosts = rng.integers(1, 30, n_rows)
    codes = rng.permutation(4)[labels.factorize()[0]]
    return {
        "microseconds": (times * 1e6).astype(np.int64),
        "seconds": times.round(3),
        "written time": dates.strftime("%Y-%m-%d %H:%M:%S"),
        "compact time": dates.strftime("%Y%m%d%H%M%S"),
        "serial date": (times / 86_400 + 25_569).round(6),
        "elapsed": (times - times.min()).round(3),
        "time of day": (times % 86_400).round(),
        "minute": dates.minute,
        "row number": np.arange(n_rows) * rng.choice([1, 10]) + rng.integers(0, 10**6),
        "shuffled row number": rng.permutation(n_rows),
        "number with gaps": rng.integers(1, 9, n_rows).cumsum(),
        "random number": rng.integers(0, 2**63, n_rows),
        "token": [f"{number:x}h" for number in rng.integers(0, 2**40, n_rows)],
        "ipv4": [f"192.0.2.{host}" for host in hosts],
        "ipv6": [f"2001:db8::{host:x}" for host in hosts],
        "private address as a number": 0xC0A80000 + hosts,
        "public address as a number": rng.integers(0x20000000, 0xDF000000, 30)[hosts],
        "code": codes,
        "large code": codes * 100 + 1000,
        "word": np.array(["k", "l", "m", "p"])[codes],
        "grouping": np.array(["red", "blue"])[codes % 2],
        "sign": np.where(labels == "normal", -1, 1),
        "flag for one attack": (labels == "scan").astype(int),
        "code with mistakes": np.where(rng.random(n_rows) < 0.005, 0, codes),
    }


@pytest.mark.parametrize("seed", range(15))
def test_under_random_names_nothing_slips_in_and_nothing_is_lost(tmp_path, capsys, seed):
    rng = np.random.default_rng(seed)
    table = measurements_and_labels(rng)
    added = non_measurements(table["label"], rng)
    measurements = list(table.columns.drop("label"))
    kinds = [*measurements, *added]
    names = {kind: "".join(rng.choice([*"bfgjkqvwxz"], 9)) for kind in kinds}
    table = table.assign(**added)[rng.permutation([*kinds, "label"])]
    table.rename(columns=names).to_csv(tmp_path / "a.csv", index=False)

    X, y = featpop.read(tmp_path / "a.csv")
    warnings = warnings_in(capsys)
    assert y.name == "label"
    assert [kind for kind in measurements if names[kind] not in X] == []
    assert [kind for kind in added if names[kind] in X and names[kind] not in warnings] == []
    assert [kind for kind in ("count", "rate", "flag") if names[kind] in warnings] == []
