"""A large file is ingested in pieces, and the matrix written in slabs. Neither changes a result."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import Project, categories_of, connections, frame_of

from featpop.config import Data
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.store import matrix
from featpop.data.store.assemble import join_slabs
from featpop.data.store.columns import settle_columns
from featpop.data.store.datasets import Datasets
from featpop.data.store.store import Store
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.formats import load_format
from featpop.io.pieces import WHOLE, Piece
from featpop.io.tabular import text
from featpop.selection.pools import draw_pools
from featpop.workflow import inputs

NUMERIC = load_format("table").model_copy(update={"numeric": True})
OPTIONS = {"label": "kind", "groups": ["host"], "time": ["when"], "drop": ["note", "flag"]}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Make blocks and chunks so small that a table of 600 rows has many."""
    monkeypatch.setattr(text, "BLOCK_BYTES", 700)
    monkeypatch.setattr(matrix, "CHUNK_BYTES", 500)


@pytest.fixture
def flows():
    """A table whose special cases each show in only one range of its rows."""
    table = connections({"ok": 400, "flood": 120, "scan": 80})
    row = table.index.to_series()
    table["kind"] = table["kind"].mask(row.between(200, 330)).mask(row == 590, "FLOOD")
    table["note"] = np.where(row % 7, "plain", 'two\nlines, "quoted"')
    table.loc[500, "note"] = "café"
    table["host"] = "10.0.0." + (row % 9).astype(str)
    # Only the last rows show that the month comes first.
    table["when"] = [f"01/{1 + i // 45:02}/2024 10:00:{i % 60:02}" for i in row]
    return table


def store_in_pieces(folder, file, n_pieces, file_format=NUMERIC):
    """Ingest a file in this many pieces, and return the store and the ingested files."""
    size = file.stat().st_size
    return store_in_slabs(
        folder,
        [(file, Piece(number, n_pieces, size)) for number in range(n_pieces)],
        2,
        file_format,
    )


def store_in_slabs(folder, pieces, pieces_per_slab, file_format):
    """Ingest each (file, piece) as the workflow does. Return the store and the ingested files."""
    folder.mkdir()
    read_settings = ReadSettings(format=file_format, **OPTIONS)
    ingested_paths = [folder / f"{i}.parquet" for i in range(len(pieces))]
    for ingested_path, (file, piece) in zip(ingested_paths, pieces, strict=True):
        ingest(file, ingested_path, read_settings, piece=piece)
    columns = settle_columns(ingested_paths, [], read_settings)
    starts = range(0, len(ingested_paths), pieces_per_slab)
    slabs = {
        folder / f"slab {start}": ingested_paths[start : start + pieces_per_slab]
        for start in starts
    }
    for slab, paths in slabs.items():
        matrix.write_slab(paths, columns, slab)
    join_slabs(ingested_paths, [], columns, list(slabs), folder / "store", read_settings)
    return Store(folder / "store"), ingested_paths


def flood_pool(store, ingested_paths):
    """Return the arrays of the pool of `flood`."""
    datasets = Datasets(store, {"flood": ["flood"]}, ["ok"])
    (pool,) = draw_pools(datasets, ingested_paths, 0, 20)
    return vars(pool.sample)


def assert_same_store(store, whole):
    """Assert that two stores agree in their rows, and in what they report about the first file."""
    pd.testing.assert_frame_equal(frame_of(store), frame_of(whole))
    pd.testing.assert_frame_equal(store.strata, whole.strata)
    assert categories_of(store) == categories_of(whole)
    for name in ("hashes", "exact_hashes", "groups", "hosts", "times"):
        np.testing.assert_array_equal(getattr(store, name), getattr(whole, name))
    for name in ("sha256", "bytes", "outcomes", "labels", "features"):
        assert getattr(store.files[0], name) == getattr(whole.files[0], name)
    assert list(store.files[0].outcomes) == list(whole.files[0].outcomes)


@pytest.mark.parametrize(
    ("pieces", "saved_as"),
    [(3, {}), (4, {"encoding": "utf-16"}), (12, {"encoding": "cp1252", "lineterminator": "\r\n"})],
)
def test_pieces_give_the_store_of_the_whole_file(flows, tmp_path, pieces, saved_as):
    """This holds in several encodings, and for the exact values of the pools too."""
    file = tmp_path / "flows.csv"
    flows.to_csv(file, index=False, **saved_as)
    store, piece_paths = store_in_pieces(tmp_path / "pieces", file, pieces)
    whole, whole_paths = store_in_pieces(tmp_path / "whole", file, 1)
    assert_same_store(store, whole)
    assert list(store.files[0].outcomes) == ["kept", "no label", "not finite"]
    assert max(len(pd.read_parquet(path)) for path in piece_paths) < 0.7 * len(store)

    few_rows = np.array([0, 3, 240, len(store) - 1])
    np.testing.assert_array_equal(store.take(few_rows), whole.take(few_rows))
    np.testing.assert_equal(flood_pool(store, piece_paths), flood_pool(whole, whole_paths))


def test_a_file_that_is_no_table_despite_its_name_stays_whole(flows, tmp_path):
    """JSON lines in a file called `.csv` give the same store with any number of pieces."""
    file = tmp_path / "a.csv"
    flows.to_json(file, orient="records", lines=True)
    store, _ = store_in_pieces(tmp_path / "pieces", file, 4)
    assert_same_store(store, store_in_pieces(tmp_path / "whole", file, 1)[0])


def test_a_format_that_may_have_text_stays_whole(flows, tmp_path):
    """Alone, the first rows would pass for numbers, and 0x0303 would become 771."""
    flows["version"] = np.where(flows.index < 250, "0x0303", "unknown")
    file = tmp_path / "flows.csv"
    flows.to_csv(file, index=False)
    store, _ = store_in_pieces(tmp_path / "pieces", file, 4, "table")
    assert categories_of(store) == {"version": ["0x0303", "unknown"]}
    assert_same_store(store, store_in_pieces(tmp_path / "whole", file, 1, "table")[0])


def test_missing_cells_are_counted_over_all_slabs(flows, tmp_path):
    """Two spellings of a label are counted together. A deleted slab gives a clear error."""
    files = [(tmp_path / f"{i}.csv", WHOLE) for i in range(3)]
    for i, (file, _) in enumerate(files):
        flows[i::3].assign(kind=["ok", "OK", "scan"][i]).to_csv(file, index=False)
    store, _ = store_in_slabs(tmp_path / "slabs", files, 1, "table")
    file_of_missing_cell = flows.index[flows["rate"].isna()] % 3
    assert pd.read_parquet(store.folder / "missing.parquet").values.tolist() == [
        ["rate", "ok", (file_of_missing_cell < 2).sum()],
        ["rate", "scan", (file_of_missing_cell == 2).sum()],
    ]
    (tmp_path / "slabs/slab 1/values.f32").unlink()
    with pytest.raises(InputError, match=r"is missing\. Delete its folder and"):
        frame_of(store)


def test_the_limit_on_labels_is_that_of_a_file(flows, tmp_path, monkeypatch):
    """No piece exceeds the limit, but the whole file does."""
    monkeypatch.setattr(limits, "LABELS", 5)
    file = tmp_path / "flows.csv"
    flows.assign(kind=flows.index // 100).to_csv(file, index=False)
    with pytest.raises(InputError, match="limit of 5 labels"):
        store_in_pieces(tmp_path / "pieces", file, 5)


def test_an_error_names_the_line_in_the_file(flows, tmp_path):
    """Lines are counted from the start of the file, and not from that of the piece."""
    lines = flows.drop(columns="note").to_csv(index=False).splitlines()
    lines[500] += ",1"
    file = tmp_path / "flows.csv"
    file.write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"flows\.csv, line 501: 8 fields.*need quotes"):
        store_in_pieces(tmp_path / "pieces", file, 5)


def test_only_a_whole_file_without_a_kept_row_is_refused(flows, tmp_path):
    """The error counts the dropped rows of all pieces together."""
    file = tmp_path / "flows.csv"
    flows.assign(kind=None).to_csv(file, index=False)
    with pytest.raises(InputError, match=r"every row was dropped \(no label: 600\)"):
        store_in_pieces(tmp_path / "pieces", file, 5)


def test_which_files_are_cut_and_which_share_a_slab(monkeypatch):
    """Only large, uncompressed tables of a numeric format are cut, and none with incidents."""
    sizes = {"a.csv": 200, "b.csv": 500, "c.CSV": 1800, "d.csv.gz": 900, "e.csv": 90_000}
    monkeypatch.setattr(inputs, "raw_mb", sizes.get)
    data = Data(files=["a.csv"])
    files = {name: inputs.Input(name, data) for name in sizes}
    assert [len(raw_input.pieces()) for raw_input in files.values()] == [
        1,
        1,
        4,
        1,
        inputs.MOST_PIECES,
    ]
    assert len(inputs.Input("e.csv", Data(files=["a.csv"], format="netflow")).pieces()) == 1
    assert len(inputs.Input("e.csv", data, incidents="incidents.csv").pieces()) == 1
    assert inputs.slabs(files) == [["a.csv", "b.csv"], ["c.CSV"], ["d.csv.gz"], ["e.csv"]]


@pytest.mark.workflow
def test_the_workflow_cuts_a_large_file(tmp_path):
    """A file of 840 MB is ingested by three jobs, and its rows keep their order."""
    table = connections({"ok": 700, "flood": 140}).fillna(0)
    file = tmp_path / "large.csv"
    with file.open("w") as large:
        header, *lines = table.to_csv(index=False).splitlines()
        print(f"{header},payload", file=large)
        large.writelines(f"{line},{'x' * 1_000_000}\n" for line in lines)
    (tmp_path / "format.yaml").write_text("extends: table\nnumeric: true\n")
    data = {"format": "format.yaml", "label": "kind", "normal": "ok", "drop": ["payload", "flag"]}
    config = {"name": "large", "data": data | {"files": "large.csv"}, "datasets": {"x": ["flood"]}}
    project = Project(tmp_path, config)
    project.run("results/large/parts/pools/x.npz")
    file.unlink()
    assert len(list(project.results.glob("logs/ingest/*"))) == 3
    assert len(json.loads((project.results / "parts/store/store.json").read_text())["slabs"]) > 1
    stored = frame_of(Store(project.results / "parts/store"))
    assert stored[["bytes", "label"]].values.tolist() == table[["bytes", "kind"]].values.tolist()
