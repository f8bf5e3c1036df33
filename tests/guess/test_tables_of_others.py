"""Tables laid out as other people's data sets and tools have them, with generated rows."""

import csv

import numpy as np
import pandas as pd
import pytest
from helpers import categories_of, loaded, store_of

from featpop.commands.init import config_text
from featpop.errors import InputError

KINDS = np.repeat(["normal", "ddos", "scan", "xss"], [150, 50, 50, 50])
ATTACK = (KINDS != "normal").astype(int)
ROWS = np.arange(len(KINDS))


def random_counts(high=100, seed=0):
    return np.random.default_rng(seed).integers(0, high, len(KINDS))


@pytest.fixture
def study(tmp_path):
    """A function that runs `featpop init` on some columns, and returns `data` and the store."""

    def read(columns, index=None, **options):
        file = tmp_path / "a.csv"
        table = pd.DataFrame({"dur": random_counts(seed=1) / 8, "label": KINDS} | columns, index)
        table.to_csv(file, index=index is not None, **options)
        data = loaded(tmp_path, config_text([str(file)])).data
        return data, store_of(tmp_path / "study", [file], **data.read_settings())

    return read


def test_counts_per_address_or_port_are_measurements(study):
    """A column stays a feature if its name only mentions an address, a port or a date."""
    names = ["TnBPSrcIP", "TnP_Per_Dport", "AR_P_Proto_P_Sport", "N_IN_Conn_P_DstIP"]  # Bot-IoT
    names += ["unique_dst_ips", "same_src_port", "has_ip", "bad_checksum", "days_since_date"]
    columns = dict.fromkeys([*names, "dport"], random_counts()) | {
        "free_bytes": 2e9 + random_counts(10**8)
    }
    data, store = study(columns)
    assert set(store.features) == {"dur", "free_bytes", *names}
    assert data.port == "dport"


def test_no_port_time_or_counter_of_tshark_or_ipfix_is_a_feature(study):
    """Durations and flags with similar names remain features."""
    names = ["tcp.dstport", "udp.dstport", "udp.port", "sourceTransportPort", "Des_port", "tcp.ack"]
    names += ["frame.time_relative", "flowStartMilliseconds", "src2dst_first_seen_ms", "PID"]
    names += ["frame.number", "tcp.stream", "tcp.options.timestamp.tsval", "unique_id"]
    kept = dict.fromkeys(["frame.time_delta", "tcp.flags.ack", "response_time"], random_counts())
    _, store = study(dict.fromkeys(names, random_counts()) | kept | {"Time": ROWS / 7})
    assert set(store.features) == {"dur", *kept}


@pytest.mark.parametrize("placeholder", ["0", "-"])
def test_addresses_in_a_few_rows_are_no_feature(study, placeholder):
    """A column of addresses is dropped even if most of its cells hold a placeholder."""
    _, store = study({"arp.dst.proto_ipv4": np.where(ROWS % 40, placeholder, "192.168.0.1")})
    assert store.features == ["dur"]


def test_a_few_words_beside_one_number_are_categories(study):
    """The words are not taken for missing numbers, which would make the column constant."""
    _, store = study({"method": np.select([ROWS < 4, ROWS > 296], ["GET", "POST"], "0")})
    assert categories_of(store) == {"method": ["0", "GET", "POST"]}


@pytest.mark.parametrize("name", ["y", "mpls.label", "ipv6_flow_label"])
@pytest.mark.parametrize("label", [KINDS, ATTACK])
def test_an_unrelated_flag_named_like_a_label_is_no_rival(study, name, label):
    """A random 0/1 column does not compete with the real label column."""
    data, _ = study({name: random_counts(2), "label": label})
    assert data.label == "label"


def test_a_label_that_mostly_agrees_is_a_rival(study):
    with pytest.raises(InputError, match="disagree"):
        study({"is_attack": np.where(ROWS % 10, ATTACK, 0)})


def test_numbered_kinds_keep_their_normal_rows(study):
    """The rows that the 0/1 label calls normal get the label `normal` in place of a number."""
    data, store = study({"label": ATTACK, "attack_type": pd.factorize(KINDS)[0]})
    assert (data.label, data.normal) == ("attack_type", ["normal"])
    assert set(store.strata["label"]) == {"normal", "1", "2", "3"}


def test_row_names_written_by_r_may_be_words(study):
    """R writes no heading above its row names, and they do not become a feature."""
    names = [f"flow{row}" for row in ROWS]
    _, store = study({}, names, sep="\t", index_label=False, quoting=csv.QUOTE_NONNUMERIC)
    assert (store.features, len(store)) == (["dur"], len(KINDS))


def test_columns_may_be_named_by_numbers_in_any_order(study):
    """A header with names such as `443` is not mistaken for a row of values."""
    _, store = study(
        {
            "dur": np.where(ROWS % 5, random_counts(), None),
            "443": random_counts(),
            "80": random_counts(),
        }
    )
    assert set(store.features) == {"dur", "443", "80"}
