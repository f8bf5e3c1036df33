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
from featpop.data.store.assemble import join
from featpop.data.store.columns import settle_columns
from featpop.data.store.datasets import Datasets
from featpop.data.store.store import Store
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.formats import load_format
from featpop.io.pieces import WHOLE, Piece
from featpop.io.tabular import text
from featpop.selection.pools import draw_pools, exact_rows
from featpop.workflow import inputs

NUMERIC = load_format("table").model_copy(update={"numeric": True})
OPTIONS = {"label": "kind", "groups": ["host"], "time": ["when"], "drop": ["note", "flag"]}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 700)
    monkeypatch.setattr(matrix, "CHUNK_BYTES", 500)


@pytest.fixture
def flows():
    """Much of what is special in this table shows in only one stretch of it."""
    table = connections({"ok": 400, "flood": 120, "scan": 80})
    row = table.index.to_series()
    table["kind"] = table["kind"].mask(row.between(200, 330)).mask(row == 590, "FLOOD")
    table["note"] = np.where(row % 7, "plain", 'two\nlines, "quoted"')
    table.loc[500, "note"] = "café"
    table["host"] = "10.0.0." + (row % 9).astype(str)
    # Only the last rows show that the month comes first.
    table["when"] = [f"01/{1 + at // 45:02}/2024 10:00:{at % 60:02}" for at in row]
    return table


def in_pieces(folder, file, pieces, form=NUMERIC):
    size = file.stat().st_size
    return in_slabs(folder, [(file, Piece(at, pieces, size)) for at in range(pieces)], 2, form)


def in_slabs(folder, pieces, per_slab, form):
    folder.mkdir()
    read_settings = ReadSettings(format=form, **OPTIONS)
    parts = [folder / f"{at}.parquet" for at in range(len(pieces))]
    for part, (file, piece) in zip(parts, pieces, strict=True):
        ingest(file, part, read_settings, piece=piece)
    columns = settle_columns(parts, [], read_settings)
    starts = range(0, len(parts), per_slab)
    slabs = {folder / f"slab {at}": parts[at : at + per_slab] for at in starts}
    for slab, own in slabs.items():
        matrix.write_slab(own, columns, slab)
    join(parts, [], columns, list(slabs), folder / "store", read_settings)
    return Store(folder / "store"), parts


def assert_same(store, whole):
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
    flows.to_csv(file := tmp_path / "flows.csv", index=False, **saved_as)
    store, parts = in_pieces(tmp_path / "pieces", file, pieces)
    whole, one = in_pieces(tmp_path / "whole", file, 1)
    assert_same(store, whole)
    assert list(store.files[0].outcomes) == ["kept", "no label", "not finite"]
    assert max(len(pd.read_parquet(part)) for part in parts) < 0.7 * len(store)

    few = np.array([0, 3, 240, len(store) - 1])
    np.testing.assert_array_equal(store.take(few), whole.take(few))
    found = []
    for own, files, batches in ((store, parts, 3), (whole, one, 1)):
        datasets = Datasets(own, {"flood": ["flood"]}, ["ok"])
        exact = [exact_rows(datasets, files, 0, 20, at, batches) for at in range(batches)]
        found += [vars(pool.sample) for pool in draw_pools(datasets, exact, 0, 20)]
    np.testing.assert_equal(*found)


def test_a_file_that_is_no_table_despite_its_name_stays_whole(flows, tmp_path):
    flows.to_json(file := tmp_path / "a.csv", orient="records", lines=True)
    store, _ = in_pieces(tmp_path / "pieces", file, 4)
    assert_same(store, in_pieces(tmp_path / "whole", file, 1)[0])


def test_a_format_that_may_have_text_stays_whole(flows, tmp_path):
    """Alone, the first rows would pass for numbers, and 0x0303 would become 771."""
    flows["version"] = np.where(flows.index < 250, "0x0303", "unknown")
    flows.to_csv(file := tmp_path / "flows.csv", index=False)
    store, _ = in_pieces(tmp_path / "pieces", file, 4, "table")
    assert categories_of(store) == {"version": ["0x0303", "unknown"]}
    assert_same(store, in_pieces(tmp_path / "whole", file, 1, "table")[0])


def test_missing_cells_are_counted_over_all_slabs(flows, tmp_path):
    files = [(tmp_path / f"{at}.csv", WHOLE) for at in range(3)]
    for at, (file, _) in enumerate(files):
        flows[at::3].assign(kind=["ok", "OK", "scan"][at]).to_csv(file, index=False)
    store, _ = in_slabs(tmp_path / "slabs", files, 1, "table")
    absent = flows.index[flows["rate"].isna()] % 3
    assert pd.read_parquet(store.folder / "missing.parquet").values.tolist() == [
        ["rate", "ok", (absent < 2).sum()],
        ["rate", "scan", (absent == 2).sum()],
    ]
    (tmp_path / "slabs/slab 1/values.f32").unlink()
    with pytest.raises(InputError, match=r"is missing\. Delete its folder and"):
        frame_of(store)


def test_the_limit_on_labels_is_that_of_a_file(flows, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LABELS", 5)
    flows.assign(kind=flows.index // 100).to_csv(file := tmp_path / "flows.csv", index=False)
    with pytest.raises(InputError, match="limit of 5 labels"):
        in_pieces(tmp_path / "pieces", file, 5)


def test_an_error_names_the_line_in_the_file(flows, tmp_path):
    lines = flows.drop(columns="note").to_csv(index=False).splitlines()
    lines[500] += ",1"
    (file := tmp_path / "flows.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"flows\.csv, line 501: 8 fields.*need quotes"):
        in_pieces(tmp_path / "pieces", file, 5)


def test_only_a_whole_file_without_a_kept_row_is_refused(flows, tmp_path):
    flows.assign(kind=None).to_csv(file := tmp_path / "flows.csv", index=False)
    with pytest.raises(InputError, match=r"every row was dropped \(no label: 600\)"):
        in_pieces(tmp_path / "pieces", file, 5)


def test_which_files_are_cut_and_which_share_a_slab(monkeypatch):
    sizes = {"a.csv": 100, "b.csv": 250, "c.CSV": 900, "d.csv.gz": 900, "e.csv": 90_000}
    monkeypatch.setattr(inputs, "raw_mb", sizes.get)
    data = Data(files=["a.csv"])
    files = {name: inputs.Input(name, data) for name in sizes}
    assert [len(own.pieces()) for own in files.values()] == [1, 1, 4, 1, inputs.MOST_PIECES]
    assert len(inputs.Input("e.csv", Data(files=["a.csv"], format="netflow")).pieces()) == 1
    assert len(inputs.Input("e.csv", data, incidents="incidents.csv").pieces()) == 1
    assert inputs.slabs(files) == [["a.csv", "b.csv"], ["c.CSV"], ["d.csv.gz"], ["e.csv"]]


@pytest.mark.workflow
def test_the_workflow_cuts_a_large_file(tmp_path):
    table = connections({"ok": 700, "flood": 140}).fillna(0)
    with (file := tmp_path / "large.csv").open("w") as large:
        header, *lines = table.to_csv(index=False).splitlines()
        print(f"{header},payload", file=large)
        large.writelines(f"{line},{'x' * 500_000}\n" for line in lines)
    (tmp_path / "form.yaml").write_text("extends: table\nnumeric: true\n")
    data = {"format": "form.yaml", "label": "kind", "normal": "ok", "drop": ["payload", "flag"]}
    config = {"name": "large", "data": data | {"files": "large.csv"}, "datasets": {"x": ["flood"]}}
    project = Project(tmp_path, config)
    project.run("results/large/parts/pools/x.npz")
    file.unlink()
    assert len(list(project.results.glob("logs/ingest/*"))) == 3
    assert len(json.loads((project.results / "parts/store/store.json").read_text())["slabs"]) > 1
    stored = frame_of(Store(project.results / "parts/store"))
    assert stored[["bytes", "label"]].values.tolist() == table[["bytes", "kind"]].values.tolist()
