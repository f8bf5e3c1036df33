"""Test that files, as they are published and as people save them, read like a clean file."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import categories_of, fit, frame_of, store_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from featpop.data.store.datasets import Datasets, define_datasets
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.formats import load_format
from featpop.io.names import column_key, label_key
from featpop.learners.catalog import PAPER_CLASSIFIERS
from featpop.report.accounting import accounting_tables

CLEAN = """\
Flow Rate,size,proto,Kind
1.5,1200,tcp,Normal
2345.25,3,udp,Web Attack - XSS
-0.125,45,débit,Normal
4,1234567,tcp,Web Attack - XSS
"""
NSL_KDD = load_format("nsl-kdd")
FRAME = pd.read_csv(io.StringIO(CLEAN))


def table(folder, content, name="a.csv", **options):
    """Save text or bytes as a file, read it as a labelled table, and return its store."""
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return store_of(folder, [folder / name], **{"format": "table", "label": "Kind"} | options)


def rows_and_categories(store):
    """Return a store's rows, with names and labels as their keys, and its categories."""
    frame = frame_of(store).rename(columns=column_key)
    return frame.assign(label=frame["label"].map(label_key)), list(categories_of(store).values())


def zipped(**members):
    """Return a ZIP archive that holds these texts under these names."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def snake_case(frame):
    """Return the frame with its names and labels in another spelling, and with stray spaces."""
    kinds = frame["Kind"].map({"Normal": " NORMAL ", "Web Attack - XSS": "web_attack_xss"})
    return frame.assign(Kind=kinds).rename(columns=lambda name: f" {column_key(name)}")


SAVED = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no-last-newline.csv": CLEAN.strip(),
    "utf16.txt": FRAME.to_csv(sep="\t", index=False, lineterminator="\r\n").encode("utf-16"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "blank-lines.csv": "\n" + CLEAN.replace("\n", "\n\n") + "  \n,,,\n\x1a",
    "title.csv": "Flows, as exported\n\n" + CLEAN,
    "padded-title.csv": "Flows,,,\n,,,\n" + CLEAN,
    "sep-hint.csv": "sep=;\n" + FRAME.to_csv(sep=";", index=False),
    "decimal-comma.csv": FRAME.to_csv(sep=";", decimal=",", index=False),
    "tabs.tsv": FRAME.to_csv(sep="\t", decimal=",", index=False),
    "thousands.csv": CLEAN.replace("2345.25", '"2,345.25"').replace("1200", '"1,200"'),
    "thousands-dots.csv": FRAME.to_csv(sep=";", decimal=",", index=False).replace("1200", "1.200"),
    "accounting.csv": CLEAN.replace("-0.125", "($0.125)").replace("1200", "1\u202f200"),
    "mac-accents.csv": CLEAN.replace("é", "e\u0301"),
    "spaces.csv": CLEAN.replace(",", " , "),
    "snake-case.csv": snake_case(FRAME).to_csv(index=False),
    "pandas-index.csv": FRAME.to_csv(),
    "pandas-twice.csv": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "r-write-csv.csv": FRAME.to_csv(quoting=2),
    "r-write-table.csv": FRAME.to_csv(index_label=False),
    "trailing-comma.csv": CLEAN.replace("\n", ",\n"),
    "header-again.csv": CLEAN + CLEAN.splitlines()[0],
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "a.zip": zipped(**{"a.csv": CLEAN, "__MACOSX/._a.csv": "x"}),
    "a.parquet": FRAME.set_axis([3, 1, 2, 9]).astype({"proto": "category"}).to_parquet(),
    "a + 'b' \"c\".csv": CLEAN,
}


@pytest.mark.parametrize("name", SAVED)
def test_same_as_the_clean_file(tmp_path, name):
    """Encodings, dialects, titles, index columns and compression change no value."""
    clean_rows, clean_categories = rows_and_categories(table(tmp_path / "clean", CLEAN))
    saved_rows, saved_categories = rows_and_categories(table(tmp_path, SAVED[name], name))
    assert clean_rows["size"].tolist() == [1200, 3, 45, 1234567]
    pd.testing.assert_frame_equal(saved_rows, clean_rows)
    assert saved_categories == clean_categories == [["débit", "tcp", "udp"]]


@pytest.mark.parametrize("dash", [b"\x96", *(dash.encode() for dash in "\x96\ufffd\u2013-")])
@pytest.mark.parametrize("rows_before", [1, 20_000])
def test_cic_ids2017_as_published(tmp_path, dash, rows_before):
    """The repeated column, the blank row and each mangled dash in a label are handled."""
    header = b" Flow Bytes/s, Fwd Header Length, Fwd Header Length,Fwd Header Length.1, Label\r\n"
    rows = b"1,2,2,2,BENIGN\r\n" * rows_before + b"3,4,4,4,Web Attack %s XSS\r\n,,,,\r\n" % dash
    store = table(tmp_path, header + rows, format="cic-ids2017", label="Label")
    assert store.features == ["Flow_Bytes_s", "Fwd_Header_Length"]
    assert list(store.strata["label"]) == ["BENIGN", "Web Attack - XSS"]
    assert store.files[0].outcomes == {"kept": rows_before + 1, "blank": 1}


def test_the_corrected_release(tmp_path):
    """An attempted attack counts as normal, unless a dataset names its label."""
    rows = "id,Src IP,Total Fwd Packet,Label,Attempted Category\n"
    rows += "1,192.0.2.1,5,BENIGN,-1\n2,192.0.2.2,6,Bot,-1\n3,192.0.2.2,7,Bot - Attempted,1\n"
    store = table(tmp_path, rows, format="cic-ids2017", label="Label")
    assert store.features == ["Total_Fwd_Packets"]
    (bot,) = Datasets(store, {"bot": ["Bot"]}, ["Benign"]).within().values()
    assert store.rows(bot.normal).tolist() == [0, 2]
    (tried,) = Datasets(store, {"tried": ["Bot - Attempted"]}, ["Benign"]).within().values()
    assert store.rows(tried.normal).tolist() == [0]


def test_nsl_kdd_in_every_form(shared, tmp_path):
    """The text file, the ARFF file and copies with a header all give the same rows."""
    text = shared / "nsl-kdd/KDDTest+.txt.gz"
    store = store_of(tmp_path / "text", [text], format="nsl-kdd")
    assert (len(store), sorted(store.features)) == (22_544, sorted(NSL_KDD.features))
    optional = [label for labels in NSL_KDD.datasets.values() for label in labels]
    _, categories, _ = define_datasets(store, NSL_KDD.datasets, ["normal"], 5, optional)
    assert categories["attack_rows"].sum() == 22_544 - 9_711

    frame = pd.read_csv(text, header=None)
    frame.to_csv(tmp_path / "numbered.csv")
    frame.set_axis([*NSL_KDD.features, "Attack", "level"], axis=1).to_csv(
        tmp_path / "named.csv", index=False
    )
    for path in (shared / "nsl-kdd/KDDTest+.arff.gz", *tmp_path.glob("*.csv")):
        converted = store_of(tmp_path / path.stem, [path], format="nsl-kdd")
        assert (converted.features, converted.hashes.tolist()) == (
            store.features,
            store.hashes.tolist(),
        )


def test_awkward_names_appear_as_typed(tmp_path):
    """Names and labels that differ only in punctuation stay apart and unchanged."""
    names = ["a<b", "a>b", "a[0]", "débit", "x,y", "流量"]
    frame = pd.DataFrame(np.eye(6), columns=names).assign(
        Kind=["=1+1", "<b>x</b>", "+1", "-1", "C", "C++"]
    )
    store = table(tmp_path, frame.to_csv(index=False))
    assert (store.features, list(store.strata["label"])) == (names, list(frame["Kind"]))


def test_a_label_may_equal_its_heading_and_two_columns_a_name(tmp_path):
    """Such a row is not taken for a repeated header, and both columns are kept."""
    store = table(tmp_path, "x,x,attack\n1,5,attack\n2,6,normal\n", label="attack")
    assert frame_of(store).values.tolist() == [[1, 5, "attack"], [2, 6, "normal"]]


def test_missing_cells_stay_and_are_counted(tmp_path):
    """Rows with missing cells are kept, and the accounting lists those cells by label."""
    cells = ["?", "-", "n/a", "", "inf", "1e39", "oops", *range(40)]
    frame = pd.DataFrame(
        {"x": cells, "same": 7, "text": ["", *"ab" * 23], "Kind": [*"ab" * 23, "a"]}
    )
    store = table(tmp_path, frame.to_csv(index=False))
    assert (store.features, store.constant, categories_of(store)) == (
        ["text", "x"],
        ["same"],
        {"text": ["", "a", "b"]},
    )
    tables = {table.name: table.rows for table in accounting_tables(store)}
    assert list(map(tuple, tables["missing"])) == [("text", "a", 1), ("x", "a", 4), ("x", "b", 3)]


@pytest.mark.parametrize("classifier", PAPER_CLASSIFIERS)
def test_a_missing_number_takes_the_training_median(classifier):
    """Each of the paper's classifiers scores a missing value as it scores the median."""
    values = np.array([[1], [2], [3], [50], [np.nan], [60], [70], [80]])
    model = fit(classifier, values, np.arange(8) > 2, 0)
    assert model(np.array([[np.nan]])) == model(np.array([[50]]))


def test_text_that_starts_late_or_only_in_a_test_file(tmp_path):
    """Words after two million numbers make a column text, and a test file adds a category."""
    (tmp_path / "test.csv").write_text("KIND,X\na,aaa\nb,1\n")
    rows = "x,Kind\n" + "1,a\n" * 2_000_000 + "b,b\n" * 200_000
    store = table(tmp_path, rows, test_files=[tmp_path / "test.csv"])
    assert categories_of(store) == {"x": ["1", "b", "aaa"]}
    assert frame_of(store)["x"].tolist()[-3:] == [1, 2, 0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.tsv",
            "x\ty\tKind\n1\t2\ta\n1,234\t3\tb\n",
            r"line 3: x is '1,234', which may have a decimal mark",
        ),
        ("a.csv", 'x,Kind\n1,a\n2,"b\n3,c\n4,d\n', "line 3: the row runs over several lines"),
        ("a.csv", "1,5,0\n2,6,1\n", "has no header: line 1 holds values"),
        ("a.xlsx", b"PK", "cannot be read as a spreadsheet"),
        ("a.csv", bytes(range(256)), "is not a table"),
        ("a.zip", zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
        ("a.csv.gz", gzip.compress(CLEAN.encode() * 99)[:-30], "cannot be read"),
        ("a.csv", "x" * (limits.LINE_BYTES * 2), "line over the limit of 1,048,576"),
        ("a.csv", CLEAN * 9000 + "x" * (limits.LINE_BYTES * 9), "line over the limit of 1,048,576"),
        (
            "a.csv",
            "x," * limits.COLUMNS + "Kind\n" + "1," * limits.COLUMNS + "a",
            "limit is 10,000",
        ),
        ("a.csv", "x,Kind\n" + "".join(f"u{n},a\n" for n in range(100_001)), "100,000 categories"),
        ("a.csv", "x,Kind\n" + "".join(f"1,u{n}\n" for n in range(1001)), "1,000 labels"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_refusals(tmp_path, name, content, message):
    """A file that is damaged, ambiguous or too large is refused with its cause."""
    with pytest.raises(InputError, match=message):
        table(tmp_path, content, name)


CELLS = st.one_of(
    st.sampled_from(
        ["", " ", "?", "NaN", "-inf", "1e400", "1,5", "1,234", "Kind", "x", "-1", '"', "\0"]
    ),
    st.floats().map(repr),
    st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=5),
)
SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@SEEDED
@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=8), st.sampled_from(["table", "cic-ids2017"])
)
def test_any_cells_add_up_or_give_a_clear_error(tmp_path_factory, rows, format):
    """Every row of arbitrary cells is accounted for, or else an error names the file."""
    frame = pd.DataFrame(
        [("1", "2", "a"), ("3", "4", "b"), *rows], columns=["x", "Flow IAT Min", "Kind"]
    )
    try:
        store = table(tmp_path_factory.mktemp("any"), frame.to_csv(index=False), format=format)
    except InputError as error:
        message = str(error)
    else:
        message = "a.csv"
        assert sum(store.files[0].outcomes.values()) == len(frame)
        assert len(store) == store.files[0].outcomes["kept"]
        assert not np.isinf(store.take(np.arange(len(store)))).any()
    assert "a.csv" in message


@SEEDED
@given(st.integers(0, len(CLEAN)), st.binary(max_size=6))
def test_any_bytes_give_a_table_or_a_clear_error(tmp_path_factory, offset, noise):
    """A file with arbitrary bytes inserted is read, or else an error names it."""
    clean = CLEAN.encode()
    damaged = clean[:offset] + noise + clean[offset:]
    try:
        path_or_message = table(tmp_path_factory.mktemp("any"), damaged).files[0].file
    except InputError as error:
        path_or_message = str(error)
    assert "a.csv" in path_or_message


@pytest.mark.parametrize("as_test", [True, False])
def test_words_in_a_small_file_leave_a_column_numeric(tmp_path, as_test):
    """A column's type is not decided by a small file in which words are the majority."""
    (tmp_path / "a.csv").write_text("x,Kind\n" + "2,a\n10,b\n" * 50)
    (tmp_path / "b.csv").write_text("x,Kind\nunknown,a\nunknown,b\n9,a\n")
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    training_files, test_files = (files[:1], files[1:]) if as_test else (files, [])
    store = store_of(tmp_path, training_files, test_files, format="table", label="Kind")
    np.testing.assert_equal(list(frame_of(store)["x"][-5:]), [2, 10, np.nan, np.nan, 9])


def test_equal_cells_are_one_category_in_every_file(tmp_path):
    """A cell has the same category in a file where its column holds no words."""
    (tmp_path / "a.csv").write_text("x,Kind\n-,a\n01,a\nhttp,a\nftp,a\n")
    (tmp_path / "b.csv").write_text("x,Kind\n-,b\n01,b\n")
    store = store_of(tmp_path, sorted(tmp_path.glob("*.csv")), format="table", label="Kind")
    assert frame_of(store)["x"].tolist() == [0, 1, 3, 2, 0, 1]


def test_quoted_lists_do_not_pass_for_decimal_commas(tmp_path):
    """A list like "22,80" does not make the dot in 12.345 a thousands separator."""
    rows = 'x,ports,Kind\n12.345,"22,80",a\n12.5,"23,80",b\n'
    assert frame_of(table(tmp_path, rows, drop=["ports"]))["x"].tolist() == pytest.approx(
        [12.345, 12.5]
    )
