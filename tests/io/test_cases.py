"""Test faults that were found in real files, each with a small invented file under `cases/`."""

import gzip
import io
import json
import lzma
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import CASES, ROOT, categories_of, frame_of, save, store_of, training, verdicts_in
from hypothesis import given, settings
from hypothesis import strategies as st

from featpop import FeaturePopularity
from featpop.commands.detect import detect
from featpop.commands.init import config_text
from featpop.config import load
from featpop.data.store.datasets import Datasets
from featpop.detection import file_format as detector_file
from featpop.errors import InputError
from featpop.io.tabular import delimited
from featpop.io.tabular import text as text_module
from featpop.report.accounting import accounting_tables


@pytest.fixture
def table(tmp_path):
    """Provide a function that reads a file with the format `table` and returns its store."""

    def read(file, label="label", **options):
        return store_of(tmp_path / "table", [CASES / file], format="table", label=label, **options)

    return read


class Study:
    """The config that `featpop init` writes for a file, and the store that it leads to.

    `text` is the config as written. `attacks` holds the number of attack rows of each dataset, and
    `normal` is the number of normal rows.
    """

    def __init__(self, folder, file, **options):
        self.text = config_text([str(CASES / file)], **options)
        (folder / "my.yaml").write_text(self.text)
        self.config = load([folder / "my.yaml"])
        self.data = self.config.data
        self.store = store_of(folder / "study", [CASES / file], **self.data.read_settings())
        self.datasets = Datasets(self.store, self.config.datasets, self.data.normal)
        within = self.datasets.within()
        self.attacks = {name: len(dataset.attack_rows) for name, dataset in within.items()}
        self.normal = len(next(iter(within.values())).normal_rows)


@pytest.fixture
def study(tmp_path):
    """Provide a function that makes the `Study` of a file."""
    return lambda file, **options: Study(tmp_path, file, **options)


@pytest.fixture
def saved(tmp_path):
    """Provide a function that saves a frame, text or bytes as a file and returns its path."""

    def write(content, name="a.csv"):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def frame(file, **options):
    """Read a file under `cases/` with pandas, keeping every cell as text."""
    return pd.read_csv(CASES / file, dtype=str, keep_default_na=False, **options)


def anonymous(file, **options):
    """Read a file like `frame`, under column names that no format knows."""
    cells = frame(file, **options)
    return cells.set_axis([f"c{i}" for i in range(cells.shape[1])], axis=1)


# Rows that vanish or shift


def test_an_open_quote_is_refused_at_its_line(table, saved):
    """A quote that is never closed does not silently swallow the rows below it."""
    with pytest.raises(InputError, match=r"line 302: .*quote not closed"):
        table("quote_in_last_column.csv")
    payloads = saved('x\tlabel\tpayload\n1\ta\tid=1\n2\tb\t" or 1=1\n3\ta\tid=2\n', "a.tsv")
    with pytest.raises(InputError, match=r"line 3: .*quote not closed"):
        table(payloads)


def test_a_quoted_cell_may_span_lines_and_blocks(table, saved, monkeypatch):
    """No block ends inside a quoted cell, even if the blocks are tiny."""
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 200)
    monkeypatch.setattr(delimited, "PARSED_BYTES", 50)
    store = table(saved("x,label,note\n" + '1,a,"two\nlines"\n2,b,one\n' * 50))
    assert store.files[0].outcomes == {"kept": 100}
    assert categories_of(store) == {"note": ["one", "two\nlines"]}


def test_a_blank_kind_with_label_0_is_normal(study, saved):
    """UNSW-NB15's normal rows are found with its format, and also by guessing."""
    attacks = {"Exploits": 12, "Fuzzers": 12, "Reconnaissance": 11}
    known = study("unsw_blank_normal.csv")
    assert (known.data.format, known.normal, known.attacks) == ("unsw-nb15", 24, attacks)
    guessed = study(saved(anonymous("unsw_blank_normal.csv").rename(columns={"c16": "label"})))
    assert (guessed.data.format, guessed.normal, guessed.attacks) == ("table", 24, attacks)
    assert guessed.data.normal_where == {"label": ["0"]}


@pytest.mark.parametrize("file", ["no_header.csv", "unsw_headless.csv"])
def test_a_first_row_is_no_header(study, file):
    """A file without a header is refused if no format knows its columns."""
    with pytest.raises(InputError, match="has no header: line 1 holds values"):
        study(file)


def test_numbers_may_name_columns(table, saved):
    """A header that has numbers is not mistaken for a row."""
    assert table(saved("400,410,label\n1.5,2,a\n2.5,3,b\n")).features == ["400", "410"]


def test_init_counts_the_rows_that_the_run_keeps_and_announces_the_rest(study, capsys):
    """The config, standard error and the store all report the same loss of rows."""
    ddos = study("ddos2019_counts.csv")
    assert "Syn: [Syn]  # 4 rows" in ddos.text
    assert (frame_of(ddos.store)["label"] == "Syn").sum() == 4
    loss = "Dropped 67% of the 12 rows of the label Syn: 8 have a missing or infinite value."
    assert loss in ddos.store.losses
    assert loss in ddos.text
    assert loss in capsys.readouterr().err
    assert "Inbound is left out: it follows from the addresses" in ddos.text
    assert "Inbound" not in ddos.store.features


def test_rare_distinct_rows_of_a_large_label_count(study, saved):
    """A label that is nearly all copies of one row still becomes a dataset."""
    rows = [f"{n % 97},normal" for n in range(0, 900, 7)] + ["5,flood"] * 30_000
    rows += [f"{200 - n},flood" for n in range(12)]
    assert study(saved("\n".join(["x,label", *rows]))).attacks == {"flood": 30_012}


LINES = {
    "1.5,7,a": "kept",
    '2,"8",b': "kept",
    "?,9,a": "kept",
    "3,4,": "no label",
    "x,y,label": "repeated header",
    **dict.fromkeys(["", "  ", ",,"], "blank"),
}


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from(list(LINES)), max_size=40),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([32, 64, 1 << 20]),
)
def test_the_accounting_equals_a_count_of_the_lines(
    tmp_path_factory, lines, line_end, encoding, block_bytes
):
    """Each line is counted once, whatever the line ending, encoding and size of the blocks."""
    lines = ["1.5,7,a", '2,"8",b', *lines]
    folder = tmp_path_factory.mktemp("lines")
    (folder / "a.csv").write_bytes(line_end.join(["x,y,label", *lines, ""]).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "PARSED_BYTES", 40)
        patch.setattr(text_module, "BLOCK_BYTES", block_bytes)
        store = store_of(folder, [folder / "a.csv"], format="table", label="label")
    assert store.files[0].outcomes == pd.Series(lines).map(LINES).value_counts().to_dict()
    assert len(store) == store.files[0].outcomes["kept"]


# Cells that change their meaning


def test_dots_that_may_group_thousands(table):
    """A number like 1.723 is refused until the user names the decimal mark."""
    with pytest.raises(InputError, match=r"line 3: bytes is '1\.723'.*data\.decimal"):
        table("dot_thousands_integers.csv")
    assert frame_of(table("dot_thousands_integers.csv", decimal=","))["bytes"][1] == 1723


def test_lists_of_numbers_are_text(table):
    """The cell 80,443 is not read as one number if its column holds lists of ports."""
    ports = categories_of(table("comma_lists_become_numbers.csv"))["ports"]
    assert ports == ["22", "22,8080", "80 443", "80,443"]


def test_lists_leave_other_columns_their_decimal_points(table):
    """The commas in one column's lists do not become the file's decimal mark."""
    assert frame_of(table("comma_lists_flip_decimal.tsv"))["duration"][1] == pytest.approx(1.234)


def test_pairs_that_may_be_lists_are_refused(table, saved):
    """`64,64` beside `64` is not taken for 64.64, unless the user or another column says so."""
    file = "lists_become_decimals.tsv"
    with pytest.raises(InputError, match=r"column 1: 64,64 may be a list.*data\.decimal"):
        table(file)
    assert categories_of(table(file, decimal="."))["ttl"] == ["128", "128,64", "64", "64,64"]
    assert frame_of(table(file, decimal=","))["ttl"][0] == pytest.approx(64.64)
    with_fractions = saved("x\ty\tlabel\n64,64\t0,05\ta\n64\t1,5\tb\n")
    assert frame_of(table(with_fractions))["x"][0] == pytest.approx(64.64)
    late = saved("x\tlabel\n" + "64\ta\n128\tb\n" * 150 + "128,64\ta\n")
    with pytest.raises(InputError, match=r"line 302.*128,64.*data\.decimal"):
        table(late)


def test_damaged_numbers_of_four_groups_are_not_categories(study, table, saved):
    """2.236.181.800 is a damaged number, whereas 192.168.100.200 is an address."""
    text = study("damaged_numbers_become_text.csv").text
    for column in ("dur", "sload", "dload"):
        assert f"{column}: its numbers look damaged" in text.lower()
    addresses = saved("via,x,label\n192.168.100.200,0.5,a\n192.168.001.255,1.5,b\n")
    assert len(categories_of(table(addresses))["via"]) == 2


@pytest.mark.parametrize("n_training_files", [1, 2])
@pytest.mark.parametrize("suffixes", [("csv", "parquet"), ("parquet", "csv")])
def test_booleans_are_two_values_in_any_mix_of_files(tmp_path, suffixes, n_training_files):
    """True is the same value in CSV and in Parquet, among training files and test files alike."""
    files = [CASES / f"booleans.{suffix}" for suffix in suffixes]
    training_files, test_files = files[:n_training_files], files[n_training_files:]
    store = store_of(tmp_path, training_files, test_files, format="table", label="label")
    assert frame_of(store)["syn"].tolist() == [1, 0] * 4


def test_a_comment_is_not_the_header(table):
    """A comment with as many commas as the header is skipped."""
    expected = pd.read_csv(CASES / "comment_becomes_header.csv", comment="#")
    assert frame_of(table("comment_becomes_header.csv")).to_dict("list") == expected.to_dict("list")


@pytest.mark.parametrize(
    "head",
    [
        "# a, b, c\n\n#\n# d, e, f, g\nx,y,kind\n",
        "#x,y,kind\n",
        "# a, b, c\n#x,y,kind\n",
    ],
)
def test_the_header_is_found_among_comments(table, saved, head):
    """The header may follow several comments, or start with `#` itself."""
    store = table(saved(head + "1,5,a\n2,7,b\n4,6,a\n"), label="kind")
    assert frame_of(store)["y"].tolist() == [5, 7, 6]


def test_two_decimal_marks_are_ambiguous(table, saved):
    """A file with semicolons and both marks is refused, with an example of each."""
    with pytest.raises(InputError, match=r"like 2\.5 and like 0,5.*data\.decimal"):
        table(saved("x;y;label\n2.5;0,5;a\n1.234;1;b\n"))


def test_cidds(study):
    """CIDDS-001's labels are found, and a count like `6.0 M` is read as a number."""
    cidds = study("cidds_internal.csv")
    assert (cidds.normal, cidds.attacks) == (20, {"dos": 20, "portScan": 20})
    assert frame_of(cidds.store)["Bytes"][0] == 6_000_000
    assert set(cidds.store.features) <= {"Duration", "Proto", "Packets", "Bytes", "Flags", "Tos"}


def test_hex_ports_two_spellings_of_a_label_and_epoch_times(study, table, saved):
    """UNSW-NB15's quirks are handled with its format, and also under unknown column names."""
    file = "unsw_backdoors_hex_stime.csv"
    renamed = anonymous(file).rename(columns={"c15": "attack_cat"}).drop(columns="c1")
    for unsw in (study(file), study(saved(renamed))):
        assert unsw.attacks == {"Backdoor": 12, "Exploits": 12}
        assert not {"Stime", "Ltime", "c12", "c13", "c0", "c2", "c16"} & set(unsw.store.features)
    assert "11" in set(study(file).store.strata["port"])
    assert 11 in set(frame_of(table(file, "Label"))["dsport"])


def test_regrouped_numbers_look_damaged(study, table):
    """`init` drops a column that a spreadsheet has damaged, and a run that keeps it fails."""
    assert "Sload  # its numbers look damaged" in study("unsw_regrouped.csv").text
    with pytest.raises(InputError, match="the numbers in 'Sload' look damaged"):
        table("unsw_regrouped.csv")


def test_words_among_measurements_are_missing_cells_and_counted(study):
    """A few words leave a column numeric, and the accounting lists them."""
    store = study("six_percent_words.csv").store
    cells = frame("six_percent_words.csv")["duration"]
    expected = pd.to_numeric(cells, errors="coerce")
    np.testing.assert_allclose(frame_of(store)["duration"], expected, rtol=1e-6)
    (words,) = (table.rows for table in accounting_tables(store) if table.name == "words")
    assert words == [["duration", "timeout", (cells == "timeout").sum()]]


def test_a_flag_of_1_or_blank_is_a_feature(study):
    """Such a column does not count as constant, either in a run or in the selector."""
    assert categories_of(study("flag_one_or_blank.csv").store) == {"retransmission": ["", "1"]}
    flows = pd.read_csv(CASES / "flag_one_or_blank.csv")
    selector = FeaturePopularity("normal", rankers=["chi2"])
    selector.fit(flows.drop(columns="label"), flows["label"])
    assert "retransmission" in selector.get_feature_names_out()


def test_null_is_a_category(table):
    """The TCP flag NULL is not taken for a missing value."""
    assert {"NULL", "SYN"} <= set(categories_of(table("null_flag_becomes_missing.csv"))["flags"])


def test_letter_case_makes_no_category_except_where_the_format_says(table, study, saved):
    """Protocols are compared in any letter case, but Zeek's `history` keeps its own."""
    assert categories_of(table("categories_differ_in_case.csv"))["proto"] == ["icmp", "tcp", "udp"]
    log = (CASES / "zeek_tabs.log.labeled").read_text().replace("\tD\t", "\ts\t")
    assert {"S", "s"} <= set(categories_of(study(saved(log, "conn.log")).store)["history"])


def test_large_numbers_close_together_stay_apart(table):
    """An offset preserves the differences that float32 would round away."""
    stored = frame_of(table("float32_collapse.csv"))
    cells = frame("float32_collapse.csv")
    assert (stored["seq"].astype(int) + 3_000_000_000).tolist() == cells["seq"].astype(int).tolist()


def test_a_late_accent_is_read_and_no_byte_is_replaced(table, saved, monkeypatch):
    """The encoding is inferred beyond the first block, and a mix of encodings is refused."""
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 4096)
    assert set(table("late_cp1252.csv").strata["label"]) == {"normal", "Déni", "Détection"}
    mixed = "x,label\n1,Déni\n".encode() + b"2,a\n" * 3000 + "3,Déni\n".encode("cp1252")
    with pytest.raises(InputError, match=r"line 3003: this is not text in utf-8.*data\.encoding"):
        table(saved(mixed))
    russian = saved("x,label\n1,норма\n2,атака\n".encode("cp1251"))
    assert set(table(russian, encoding="cp1251").strata["label"]) == {"норма", "атака"}


def test_arff_as_specified(table, saved):
    """Quotes, sparse rows, dates and comments are read, and an error names its line."""
    dense = table("spaces_and_quotes.arff", "class")
    assert frame_of(dense).values.tolist() == [
        [1, 0, "normal"],
        [2, 1, "port scan"],
        [3, 0, "port scan"],
    ]
    assert frame_of(table("sparse.arff", "class")).values.tolist() == [
        [1, 0, "normal"],
        [2, 1, "normal"],
    ]
    head = "% a long comment\n" * 10_000 + "@RELATION r\n@ATTRIBUTE\ta\tREAL\n"
    head += "@attribute day date 'yyyy-MM-dd'\n@attribute class { 'a' , 'b' }\n@data\n"
    rows = "1,2024-01-05,a\n% it's a comment\n2,2024-01-05,?\n3,2024-01-05,b\n"
    assert table(saved(head + rows, "a.arff"), "class").files[0].outcomes == {
        "kept": 2,
        "no label": 1,
    }
    with pytest.raises(InputError, match="line 10006: not valid ARFF"):
        table(saved(head + "1,2024-01-05,c\n", "a.arff"), "class")


def test_parquet_of_any_type(table):
    """Columns of lists and of string views become categories."""
    assert categories_of(table("empty_list.parquet", "class"))["lst"][0] == ""
    assert categories_of(table("string_view.parquet", "class")) == {"sv": ["a", "b"]}


# What init decides


@pytest.mark.parametrize(
    ("file", "label", "normal", "attacks"),
    [
        ("netflow_label_attack.csv", "Attack", 24, {"DoS": 12, "Reconnaissance": 12}),
        ("cidds_internal.csv", "attackType", 20, {"dos": 20, "portScan": 20}),
        ("iot23_detailed_label.csv", "detailed-label", 20, {"C&C": 12, "DDoS": 12}),
    ],
)
def test_the_kinds_win_over_the_coarse_label(study, saved, file, label, normal, attacks):
    """The column of attack kinds becomes the label, even under unknown column names."""
    known = study(file)
    assert (known.data.label, known.normal, known.attacks) == (label, normal, attacks)
    options = {"sep": "|" if "iot23" in file else ","}
    header = list(frame(file, **options))
    guessed = study(saved(anonymous(file, **options)))
    assert (guessed.data.label, guessed.normal) == (f"c{header.index(label)}", normal)
    prefixes = ("label", "class", "attack")
    label_columns = {f"c{i}" for i, name in enumerate(header) if name.lower().startswith(prefixes)}
    assert guessed.attacks == attacks
    assert label_columns.isdisjoint(guessed.store.features)


def test_an_applications_name_is_normal_and_background_is_left_out(study, saved):
    """The coarse label decides which rows are normal, whatever the finer one calls them."""
    flows = frame("own.csv")
    detail = flows["label"].mask(
        flows["label"] == "normal", np.resize(["Dropbox", "-", "Mail"], 600)
    )
    coarse = np.where(flows["label"] == "normal", "Benign", "Malicious").astype(object)
    coarse[detail == "Mail"] = "Background"
    guessed = study(saved(flows.assign(label=coarse, what=detail)))
    assert (guessed.data.label, guessed.normal) == ("what", (coarse == "Benign").sum())
    assert guessed.attacks == {"dos": 89, "scan": 92}
    assert guessed.store.files[0].outcomes["background"] == (coarse == "Background").sum()


def test_ctu13(study):
    """CTU-13's labels are reduced to normal and botnet, and its background is dropped."""
    ctu = study("ctu13.binetflow")
    assert (ctu.normal, ctu.attacks) == (12, {"Botnet": 24})
    assert ctu.store.files[0].outcomes == {"kept": 36, "background": 12}


def test_kdd_cup_99(study):
    """The format is recognised, and labels that end in a dot join their categories."""
    kdd = study("kdd99_dots.data")
    assert (kdd.data.format, kdd.attacks) == ("kdd-cup-99", {"dos": 12, "r2l": 12})


def test_measurements_stay_and_restated_labels_go(study, saved):
    """`init` only warns of a give-away feature, but drops a column that encodes the label."""
    unsw = study("unsw_ttl_dropped.csv")
    assert {"sttl", "dttl"} <= set(unsw.store.features)
    assert "is no measurement:\n  #   dttl (100%), sttl (100%)" in unsw.text
    flows = frame("own.csv")
    flows = flows.assign(code=flows["label"].factorize()[0], flood=1 * (flows["label"] == "dos"))
    assert set(study(saved(flows)).data.drop) == {"code", "flood"}


def test_times_ports_and_addresses_under_any_name_are_no_features(study, saved):
    """`init` recognises such columns by their values as well as by their names."""
    rng = np.random.default_rng(0)
    added = {
        "a": 1_700_000_000 + rng.integers(0, 86_400, 600),
        "b": 1_700_000_000_000 + rng.integers(0, 3, 600),
        "c": rng.choice(["08:05", "9:30"], 600),
        "d": rng.choice(["Jan 5 2024", "Feb 12 2024"], 600),
        "e": rng.integers(32768, 61000, 600),
        "f": rng.integers(0, 2**32, 600),
        "g": rng.choice(["fe80::1", "2001:db8::7"], 600),
        "h": rng.choice(["b8:27:eb:6d:4f:4b", "ff:ff:ff:ff:ff:ff"], 600),
        "clientPort": rng.integers(0, 9, 600),
        "tcp.seq": rng.integers(0, 9, 600),
        "Dst Pt": rng.choice([80, 443], 600),
    }
    guessed = study(saved(frame("own.csv").assign(**added)))
    assert guessed.store.features == ["bytes", "duration", "noise", "proto", "service"]
    assert guessed.data.port == "Dst Pt"


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("cic_two_attacks_no_benign.csv", "The normal rows are missing"),
        ("ton_garage_door.csv", "The features have too few distinct values"),
    ],
)
def test_init_names_the_true_cause(study, file, cause):
    """If no study is possible, the error says what the data lack."""
    with pytest.raises(InputError, match=cause):
        study(file)


def test_other_files_get_another_name(study, saved, tmp_path, monkeypatch):
    """`init` avoids the name of a results folder that was made from other files."""
    content = (CASES / "own.csv").read_text()
    names = [study(saved(content, f"flows.{year}.csv")).config.name for year in (2023, 2024)]
    assert names == ["flows-2023", "flows-2024"]
    monkeypatch.chdir(tmp_path)
    results = tmp_path / "results/flows-2023"
    results.mkdir(parents=True)
    (results / "run.json").write_text(json.dumps({"inputs": [{"file": "old/flows.2023.csv"}]}))
    assert study(tmp_path / "flows.2023.csv").config.name == "flows-2023-2"


def test_a_zeek_log_in_every_form(study, saved, tmp_path):
    """Converted, compressed and joined logs are read alike, unless their fields differ."""
    text = (CASES / "zeek_tabs.log.labeled").read_text()
    plain = study("zeek_tabs.log.labeled")
    expected = frame_of(plain.store)
    assert (plain.data.format, plain.normal, plain.attacks) == ("zeek", 20, {"C&C": 12, "DDoS": 12})
    assert plain.store.files[0].outcomes == {"kept": 44, "comment": 1}
    rows = pd.read_csv(CASES / "iot23_detailed_label.csv", sep="|", na_values="-")
    rows.to_excel(tmp_path / "conn.xlsx", index=False)
    objects = "".join(row.dropna().to_json() + "\n" for _, row in rows.iterrows())
    for file in (
        CASES / "zeek_iot23.log.labeled",
        saved(objects, "conn.json"),
        saved(lzma.compress(text.encode()), "conn.log.xz"),
        saved(gzip.compress(rows.to_csv(index=False).encode()), "CONN.CSV.GZ"),
        tmp_path / "conn.xlsx",
    ):
        pd.testing.assert_frame_equal(frame_of(study(file).store), expected)
    damaged = study(saved(text.replace("1540000000.000000", "#N/A"), "conn.log"))
    assert len(damaged.store) == 44
    assert study(saved(text + text, "joined.log")).normal == 40
    with pytest.raises(InputError, match="line 60: a log with other fields starts here"):
        study(saved(text + text.replace("\tproto\tservice", "\tservice\tproto"), "joined.log"))


def test_a_user_defined_format(study, saved):
    """The keys of a user's YAML file take effect, and a misspelt key gets a suggestion."""
    format_file = saved(
        "label: label\nnormal: normal\ndrop: noise\naliases: {octets: bytes}\n"
        "features: {octets: Bytes sent}\nrelabel: {'(dos|scan)': attack}\n",
        "sensor.yaml",
    )
    sensor = study("own.csv", format=str(format_file))
    assert (sensor.attacks, sensor.store.meaning("octets")) == ({"attack": 181}, "Bytes sent")
    assert "noise" not in sensor.store.features
    with pytest.raises(
        InputError, match=r"sensor\.yaml: unknown key 'lable'; did you mean 'label'"
    ):
        study("own.csv", format=str(saved("lable: x", "sensor.yaml")))


# What detect does with awkward files


def detector_of(study, features, path):
    """Train a detector on these features of a `Study`, and save it under this path."""
    return save(path, training(study.datasets, study.data.read_settings()).detector(features))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Provide the path of a detector that was trained on `own.csv`."""
    folder = tmp_path_factory.mktemp("own")
    return detector_of(Study(folder, "own.csv"), ["bytes", "duration", "proto"], folder / "m.npz")


def verdicts(model, file, **options):
    """Run `detect` on a file, and return its output as a frame."""
    out = io.StringIO()
    detect(model, CASES / file, out, **options)
    return verdicts_in(out.getvalue())


def test_a_header_one_short_shifts_no_column(study, tmp_path):
    """`detect` refuses a file in which it cannot tell which name is missing."""
    model = detector_of(study("cic_header_complete.csv"), ["Flow_IAT_Std"], tmp_path / "m.npz")
    assert len(verdicts(model, "cic_header_complete.csv")) == 300
    with pytest.raises(InputError, match="the header has 79 names, and the rows have 80 fields"):
        verdicts(model, "cic_header_one_short.csv")


def test_the_normal_file_is_read_as_any_other(model, capsys):
    """Normal rows are found under another label column, and an empty feature is refused."""
    expected = verdicts(model, "own.csv", normal=CASES / "own.csv")
    assert (expected["verdict"] == "attack").sum() > 150
    assert verdicts(model, "own.csv", normal=CASES / "normal_file_attack_cat.csv").equals(expected)
    assert "on 419 normal rows" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"empty_column\.csv has no value in 'duration'"):
        verdicts(model, "own.csv", normal=CASES / "normal_file_empty_column.csv")


def test_empty_rows_and_columns_get_no_verdict(model):
    """A row without values is unscored, and a feature without values is refused."""
    scored = verdicts(model, "detect_all_empty_row.csv")
    assert scored["verdict"].tolist()[:2] == ["unscored"] * 2
    with pytest.raises(InputError, match="has no value in 'proto'"):
        verdicts(model, "detect_empty_text_column.csv")


def test_an_unseen_category_scores_as_none_of_the_known_ones(study, saved, tmp_path):
    """Unseen categories share one score between the known ones, unless that is turned off."""
    flows = frame("own.csv")
    rng = np.random.default_rng(0)
    flows["proto"] = np.where((flows["label"] == "normal") == (rng.random(600) < 0.9), "tcp", "udp")
    model = detector_of(study(saved(flows)), ["proto"], tmp_path / "m.npz")
    new = saved("x,proto\n1,tcp\n1,udp\n1,aaa\n1,zzz\n1,TCP\n", "new.csv")
    scored = verdicts(model, new)
    tcp, udp, first, last, upper = scored["score"]
    assert tcp == upper < first == last < udp
    assert scored["note"].str.contains("never saw").tolist() == [False, False, True, True, False]
    save(model, replace(detector_file.load(model), averages_unseen=False))
    assert verdicts(model, new)["score"][2] == udp


def test_a_word_that_training_took_for_missing_is_scored(study, tmp_path):
    """A word that training met among numbers does not leave its row unscored."""
    model = detector_of(study("six_percent_words.csv"), ["bytes", "duration"], tmp_path / "m.npz")
    assert "unscored" not in set(verdicts(model, "six_percent_words.csv")["verdict"])


def test_a_damaged_detector_is_refused(tmp_path):
    """After one bit is flipped, the file is either refused or still has its threshold."""
    with pytest.raises(InputError, match="is damaged"):
        detector_file.load(CASES / "detector_declares_huge_array.npz")
    whole = (ROOT / "tests/format_1/popularity.npz").read_bytes()
    original = detector_file.load(ROOT / "tests/format_1/popularity.npz")
    refused = 0
    for bit in np.random.default_rng(0).integers(8 * len(whole), size=150):
        flipped = bytearray(whole)
        flipped[bit // 8] ^= 1 << bit % 8
        (tmp_path / "m.npz").write_bytes(flipped)
        try:
            assert detector_file.load(tmp_path / "m.npz").threshold == original.threshold
        except InputError:
            refused += 1
    assert refused > 100
