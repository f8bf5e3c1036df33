"""Join the ingested files into one store, whose files `featpop.data.store.store` describes."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featpop.arrays import Times
from featpop.data.ingest.ingested_file import (
    GROUP_COLUMN,
    HOST_COLUMN,
    TIME_COLUMNS,
    IngestedFile,
    merge_pieces,
    pieces_by_raw_file,
)
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.groups import GroupHashes
from featpop.data.store.columns import settle_columns
from featpop.data.store.matrix import Columns, write_slab
from featpop.data.store.strata import StrataBuilder
from featpop.io.times import likeliest
from featpop.progress import progress


def assemble(
    paths: Sequence[Path],
    test_paths: Sequence[Path],
    store: Path,
    read_settings: ReadSettings,
    keep_constant: bool = False,
) -> pd.DataFrame:
    """Make the new folder `store` from the ingested training files and test files.

    This runs `settle_columns`, `write_slab` and `join_slabs` in one process. Return the table
    that `join_slabs` returns, which counts each raw file's records by outcome.
    """
    columns = settle_columns(paths, test_paths, read_settings, keep_constant)
    store.mkdir()
    slab = store / "matrix"
    write_slab([*paths, *test_paths], columns, slab)
    return join_slabs(paths, test_paths, columns, [slab], store, read_settings)


def join_slabs(
    paths: Sequence[Path],
    test_paths: Sequence[Path],
    columns: Columns,
    slabs: Sequence[Path],
    store: Path,
    read_settings: ReadSettings,
) -> pd.DataFrame:
    """Write the folder `store` for a matrix whose slabs have been written.

    The slabs must hold the rows of the ingested files `paths` and then those of `test_paths`. They
    stay where they are, and the store refers to them.

    Return a table with a row for each raw file and outcome, such as `kept` or `no label`. Its
    columns are file, outcome and rows.
    """
    ingested_files = {path: IngestedFile.load(path) for path in (*paths, *test_paths)}
    store.mkdir(exist_ok=True)
    columns.save(store / "columns.json")

    strata = StrataBuilder()
    for path, ingested in progress("store", ingested_files.items(), unit=" files"):
        strata.add_file(path, ingested, is_test_file=path in test_paths)
    strata.save(store, read_settings.format.normal_suffix)
    slab_sizes = _save_hashes(slabs, store)
    _save_groups_and_times(ingested_files, store)
    _save_missing_counts(slabs, strata, store)

    raw_files = [merge_pieces(pieces) for pieces in pieces_by_raw_file(ingested_files)]
    slab_folders = [os.path.relpath(slab, store) for slab in slabs]
    description = {
        "files": [asdict(raw_file) for raw_file in raw_files],
        "ingested_rows": [ingested.outcomes["kept"] for ingested in ingested_files.values()],
        "slabs": list(zip(slab_folders, slab_sizes, strict=True)),
    }
    (store / "store.json").write_text(json.dumps(description), "utf-8")
    return _outcome_table(raw_files)


def _save_hashes(slabs: Sequence[Path], store: Path) -> list[int]:
    """Join the slabs' hashes into one file, and return the number of rows of each slab."""
    slab_hashes = [np.load(slab / "hashes.npy", mmap_mode="r") for slab in slabs]
    np.save(store / "hashes.npy", np.hstack(slab_hashes))
    return [hashes.shape[1] for hashes in slab_hashes]


def _save_groups_and_times(ingested_files: Mapping[Path, IngestedFile], store: Path) -> None:
    """Save each row's group, first host and time, but none that every file lacks."""
    raw_files = pieces_by_raw_file(ingested_files)
    if any(ingested.groups for ingested in ingested_files.values()):
        for name, column in (("groups.npy", GROUP_COLUMN), ("hosts.npy", HOST_COLUMN)):
            np.save(store / name, np.concatenate([_hashes(pieces, column) for pieces in raw_files]))
    if any(ingested.time for ingested in ingested_files.values()):
        np.save(store / "times.npy", np.concatenate([_times(pieces) for pieces in raw_files]))


def _hashes(pieces: Mapping[Path, IngestedFile], column: str) -> GroupHashes:
    """Read one raw file's hashes of groups or of hosts. They are 0 if the file has no groups."""
    if not any(piece.groups for piece in pieces.values()):
        return np.zeros(_count_kept_rows(pieces), np.uint64)
    return _read_column(pieces, column)


def _times(pieces: Mapping[Path, IngestedFile]) -> Times:
    """Read one raw file's times, with day and month in the order that is likelier for the file."""
    if not any(piece.time for piece in pieces.values()):
        return np.full(_count_kept_rows(pieces), np.nan)
    first_path = next(iter(pieces))
    stored_columns = pq.read_schema(first_path).names
    readings = [_read_column(pieces, name) for name in TIME_COLUMNS if name in stored_columns]
    return likeliest(readings)


def _count_kept_rows(pieces: Mapping[Path, IngestedFile]) -> int:
    return sum(piece.outcomes["kept"] for piece in pieces.values())


def _read_column(paths: Iterable[Path], name: str) -> NDArray[Any]:
    return np.concatenate([pq.read_table(path, columns=[name])[0].to_numpy() for path in paths])


def _save_missing_counts(slabs: Sequence[Path], strata: StrataBuilder, store: Path) -> None:
    """Add up the slabs' counts of missing cells, with each label spelt as in the strata."""
    counts = pd.concat(pd.read_parquet(slab / "missing.parquet") for slab in slabs)
    counts["label"] = counts["label"].map(strata.first_spelling)
    totals = counts.groupby(["feature", "label"], as_index=False).sum()
    totals.to_parquet(store / "missing.parquet")


def _outcome_table(raw_files: Sequence[IngestedFile]) -> pd.DataFrame:
    records = [
        (raw_file.file, outcome, n_rows)
        for raw_file in raw_files
        for outcome, n_rows in raw_file.outcomes.items()
    ]
    return pd.DataFrame(records, columns=["file", "outcome", "rows"])
