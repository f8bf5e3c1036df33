"""Raw files become a store in which every record is accounted for, or are clearly refused."""

import os

import numpy as np
import pandas as pd
import pytest
from helpers import WEB, categories_of, frame_of, store_of, write_flows

from featpop.data.store import datasets
from featpop.errors import InputError
from featpop.io.sources.demo import DAYS


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    return write_flows(tmp_path_factory.mktemp("flows"))


def write_edited_rows(day, path, **cells):
    """Write five rows of a day to `path`, with some cells of the second replaced. Return `path`."""
    flows = pd.read_csv(day, dtype=str, keep_default_na=False).iloc[100:105]
    for column, cell in cells.items():
        flows.loc[101, column] = cell
    flows.to_csv(path, index=False)
    return path


def test_every_record_is_accounted_for(days, tmp_path):
    """Each demo day has a repeated header and 13 bad rows, which are counted by their reason."""
    store = store_of(tmp_path, days)
    for raw_file, labels in zip(store.files, DAYS.values(), strict=True):
        kept = sum(labels.values()) - 13
        assert raw_file.outcomes == {
            "kept": kept,
            "repeated header": 1,
            "negative value": 1,
            "not finite": 12,
        }
    assert len(store.features) == 65
    assert (
        len(store)
        == store.strata["rows"].sum()
        == sum(raw_file.outcomes["kept"] for raw_file in store.files)
    )


def test_store_equals_a_plain_pandas_preparation(days, tmp_path):
    """The same rows are kept, in the same order and with the same values in float32."""
    plain = pd.read_csv(days[0], dtype=str).query("Label != 'Label'")
    plain = plain[
        np.isfinite(plain["Flow Pkts/s"].astype(float)) & (plain["Flow Duration"] != "-1")
    ]
    stored = frame_of(store_of(tmp_path, days[:1]))
    assert list(stored["label"]) == list(plain["Label"])
    assert list(stored["Fwd_IAT_Total"]) == list(plain["Fwd IAT Tot"].astype("float32"))
    assert stored["Flow_IAT_Max"].max() == 5.63e7


@pytest.mark.parametrize(
    ("column", "cell", "outcome"),
    [
        *(("Flow Byts/s", cell, "not finite") for cell in ("Infinity", "inf", "NaN", "", "1e39")),
        *(
            (column, "-1", "negative value")
            for column in ("Fwd Header Len", "Flow Duration", "Flow IAT Min")
        ),
        ("Label", "", "no label"),
    ],
)
def test_bad_rows_are_dropped_and_counted(days, tmp_path, column, cell, outcome):
    """One bad cell costs only its own row."""
    file = write_edited_rows(days[1], tmp_path / "a.csv", **{column: cell})
    assert store_of(tmp_path, [file]).files[0].outcomes == {"kept": 4, outcome: 1}


def test_columns_match_by_name(days, tmp_path):
    """The store is the same if the columns are reversed and some non-features are absent."""
    flows = pd.read_csv(days[0], dtype=str).drop(columns=["Timestamp", "Flow ID", "Src IP"])
    flows.iloc[:, ::-1].to_csv(tmp_path / "copy.csv", index=False)
    copy = store_of(tmp_path / "copy", [tmp_path / "copy.csv"])
    pd.testing.assert_frame_equal(frame_of(copy), frame_of(store_of(tmp_path / "day", days[:1])))


def test_both_official_layouts(shared, tmp_path):
    """The two headers that CSE-CIC-IDS2018 uses give the same features."""
    store = store_of(tmp_path, sorted(shared.glob("ids2018/excerpt_*.csv")))
    assert [raw_file.outcomes for raw_file in store.files] == [
        {"kept": 6, "not finite": 1},
        {"kept": 5},
    ]
    assert len(store.features) == 65


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", r"a\.csv is empty"),
        (
            "version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
            r"a\.csv is a Git LFS pointer",
        ),
        ("\n<!DOCTYPE html><html>Not found</html>", r"a\.csv is an HTML or XML page"),
        ("a,b,Class\n1,2,x\n", r"a\.csv has no label column 'Label'.*'Class'"),
        ("a,b,Label\n", r"a\.csv has a header but no rows"),
        ("a,b,Label\n1,2,x\n\n1,2,3,x\n1,2,x\n", r"a\.csv, line 4: 4 fields.*need quotes"),
        ("a,b,Label\n1,2,x\n1,2", r"a\.csv, line 3: 2 fields.*cut short"),
        ("a,b,Label\n1,2,x\n1,two,x\n", r"a\.csv, line 3: b is 'two', not a number"),
    ],
)
def test_refused_files(tmp_path, content, message):
    """Each message names the file and the cause."""
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        store_of(tmp_path, [tmp_path / "a.csv"])


def test_files_whose_features_differ(days, tmp_path):
    """The error names both files and the feature that one of them lacks."""
    pd.read_csv(days[1], dtype=str).drop(columns="Idle Max").to_csv(
        tmp_path / "less.csv", index=False
    )
    with pytest.raises(
        InputError, match=r"day-1\.csv has features that .*less\.csv lacks: 'Idle_Max'"
    ):
        store_of(tmp_path, [tmp_path / "less.csv", days[0]])


def test_a_misspelt_drop_is_refused_since_the_column_would_stay(days, tmp_path):
    """Another known spelling of a column is accepted, and a typo gets a suggestion."""
    assert "Idle_Max" not in store_of(tmp_path / "a", days[:1], drop=["Idle Max"]).features
    with pytest.raises(InputError, match=r"no file has a column 'Idel_Max'.*'Idle_Max'"):
        store_of(tmp_path / "b", days[:1], drop=["Idel_Max"])


def test_datasets_that_cannot_be_cross_validated(days, tmp_path):
    """An unknown label is refused, and so is an attack whose rows are copies of one row."""
    rare = write_edited_rows(days[1], tmp_path / "rare.csv", Label="Rare")
    store = store_of(tmp_path, [*days, *[rare] * 6])
    datasets.define_datasets(store, WEB, ["benign"], folds=5)
    with pytest.raises(
        InputError, match=r"datasets\.x: no row has the label 'XSS'.*'Brute Force -XSS'"
    ):
        datasets.define_datasets(store, {"x": ["XSS"]}, ["Benign"], folds=5)
    with pytest.raises(InputError, match=r"'rare' has 1 distinct attack rows.*evaluation\.folds"):
        datasets.define_datasets(store, {"rare": ["Rare"]}, ["Benign"], folds=5)


def test_a_matrix_that_is_cut_short_gives_no_rows(days, tmp_path):
    """The damage is noticed when single rows are read, and when whole chunks are."""
    store = store_of(tmp_path, days[:1])
    matrix_file = store.folder / "matrix/values.f32"
    os.truncate(matrix_file, matrix_file.stat().st_size - 100)
    for rows in ([0, len(store) - 1], range(len(store))):
        with pytest.raises(InputError, match="cut short"):
            store.take(np.array(rows))


@pytest.mark.parametrize(
    "codes", [["none"], ["0x0303", "0x0301"], ["NULL", "1", "2"], [*["6", "17"] * 20, "icmp"]]
)
def test_codes_keep_their_names_where_another_file_makes_them_categories(tmp_path, codes):
    """Otherwise the category would tell which file a row is from."""
    tables = [
        pd.DataFrame({"code": cells, "kind": "ok"}) for cells in (codes * 3, [*codes, *"ab" * 9])
    ]
    files = [tmp_path / f"{name}.csv" for name in ("codes", "words", "both")]
    for table, file in zip([*tables, pd.concat(tables)], files, strict=True):
        table.to_csv(file, index=False)
    apart, joined = (
        store_of(tmp_path / str(len(paths)), paths, format="table", label="kind")
        for paths in (files[:2], files[2:])
    )
    assert categories_of(apart) == {"code": sorted({*codes, "a", "b"})}
    assert frame_of(apart).equals(frame_of(joined))
