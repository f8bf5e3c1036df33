"""Write and read the float32 matrix of rows x features that models take.

The matrix is saved in slabs of consecutive rows, so that several jobs can write it. Each slab has a
folder with these files:

- `values.f32`: the rows, end to end. A category is its code, and a missing number is NaN.
- `hashes.npy`: two hashes for each row, of its float32 values and of its exact values.
- `missing.parquet`: the number of missing cells by feature and label.
"""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from io import FileIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featpop.arrays import RowIndices
from featpop.data.ingest.ingested_file import IngestedFile, prepared_batches
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.data.splitting.duplicates import duplicate_hashes
from featpop.errors import InputError
from featpop.progress import progress

VALUE_BYTES = 4
"""The size of one float32 value."""
CHUNK_BYTES = 512 << 10
"""How much is read at once. It fits into the processor's cache while rows are picked from it."""
SCAN_RATIO = 32
"""If more than one row in this many is wanted, whole chunks are read instead of single rows."""


@dataclass(frozen=True)
class Columns:
    """The features of the matrix, and how cells become their values."""

    preparation: Preparation
    """The preparation that was fitted on the training files."""
    coding: Preparation
    """The preparation of the matrix. It adds codes for the categories that only test files have."""
    constant: list[str]
    """The columns that are left out because they are constant."""

    def save(self, path: Path) -> None:
        """Write the columns to a JSON file."""
        fitted = [asdict(feature) for feature in self.preparation.features]
        extended = [asdict(feature) for feature in self.coding.features]
        path.write_text(json.dumps([fitted, extended, self.constant]), "utf-8")

    @classmethod
    def load(cls, path: Path) -> "Columns":
        """Read the columns that `save` wrote."""
        fitted, extended, constant = json.loads(path.read_bytes())
        return cls(
            preparation=Preparation([Feature(**fields) for fields in fitted]),
            coding=Preparation([Feature(**fields) for fields in extended]),
            constant=constant,
        )


def write_slab(paths: Sequence[Path], columns: Columns, slab: Path) -> None:
    """Write the rows of these ingested files into the new folder `slab`."""
    ingested_files = {path: IngestedFile.load(path) for path in paths}
    n_rows = sum(ingested.outcomes["kept"] for ingested in ingested_files.values())
    hashes = np.empty((2, n_rows), np.uint64)
    float32_hashes, exact_hashes = hashes
    missing_counts = []
    n_written = 0
    slab.mkdir()
    with (slab / "values.f32").open("wb") as file:
        for path, ingested in progress("matrix", ingested_files.items(), unit=" files"):
            missing_cells = _MissingCellCounter(path, ingested.label, columns.coding.features)
            for values in prepared_batches(path, columns.coding):
                span = slice(n_written, n_written + len(values))
                exact_hashes[span] = duplicate_hashes(values, bits=64)
                values = values.astype(np.float32)
                float32_hashes[span] = duplicate_hashes(values)
                file.write(np.ascontiguousarray(values).data)
                missing_cells.add(values)
                n_written = span.stop
            missing_counts += missing_cells.counts()
    np.save(slab / "hashes.npy", hashes)
    missing_table = pd.DataFrame(missing_counts, columns=["feature", "label", "cells"])
    missing_table.to_parquet(slab / "missing.parquet")


class _MissingCellCounter:
    """Counts the missing cells of one ingested file by feature and label."""

    def __init__(self, path: Path, label_column: str, features: Sequence[Feature]) -> None:
        table = pq.read_table(path, columns=[label_column], read_dictionary=[label_column])
        self._label_codes, self._labels = pd.factorize(table[0].to_pandas())
        self._features = features
        self._counts = np.zeros((len(features), len(self._labels)), np.int64)
        self._n_rows_seen = 0

    def add(self, values: NDArray[np.floating]) -> None:
        """Count the missing cells among the values of the file's next rows."""
        label_codes = self._label_codes[self._n_rows_seen : self._n_rows_seen + len(values)]
        self._n_rows_seen += len(values)
        for i, feature in enumerate(self._features):
            is_missing = feature.missing(values[:, i])
            if is_missing.any():
                self._counts[i] += np.bincount(label_codes[is_missing], minlength=len(self._labels))

    def counts(self) -> list[tuple[str, str, int]]:
        """Return (feature, label, number of missing cells) wherever that number is not 0."""
        return [
            (self._features[feature].name, self._labels[label], self._counts[feature, label])
            for feature, label in np.argwhere(self._counts)
        ]


class Matrix:
    """Reads rows from the slabs of a store.

    The files are read and not memory-mapped, since SLURM counts mapped pages as a job's memory.

    Parameters
    ----------
    store : Path
        The folder of the store.
    slabs : list of (str, int)
        Each slab's folder, relative to that of the store, and its number of rows.
    n_features : int
        The number of values in a row.
    """

    def __init__(self, store: Path, slabs: Sequence[tuple[str, int]], n_features: int) -> None:
        self._store = store
        self._n_features = n_features
        self._row_bytes = VALUE_BYTES * n_features
        self._rows_by_file: list[tuple[str, range]] = []
        start = 0
        for folder, n_rows in slabs:
            path = os.path.normpath(store / folder / "values.f32")
            self._rows_by_file.append((path, range(start, start + n_rows)))
            start += n_rows

    def take(self, rows: RowIndices) -> NDArray[np.float32]:
        """Read these rows into a new array. The row indices must be in ascending order."""
        values = np.empty((len(rows), self._n_features), np.float32)
        if not len(rows):
            return values
        span = slice(rows[0], rows[-1] + 1)
        if len(rows) > (span.stop - span.start) // SCAN_RATIO:
            for start, chunk in self.chunks(span):
                first, last = np.searchsorted(rows, (start, start + len(chunk)))
                values[first:last] = chunk[rows[first:last] - start]
        else:
            for file, slab_start, overlap in self._open_slabs(span):
                first, last = np.searchsorted(rows, (overlap.start, overlap.stop))
                for row, target in zip(rows[first:last].tolist(), values[first:last], strict=True):
                    self._read_into(target, file, row - slab_start)
        return values

    def chunks(self, span: slice) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield a span of rows in chunks, each as (the index of its first row, its values).

        All chunks use the same memory, so copy any values that you want to keep.
        """
        chunk_rows = max(1, CHUNK_BYTES // self._row_bytes)
        buffer = np.empty((chunk_rows, self._n_features), np.float32)
        for file, slab_start, overlap in self._open_slabs(span):
            for first_row in overlap[::chunk_rows]:
                chunk = buffer[: overlap.stop - first_row]
                self._read_into(chunk, file, first_row - slab_start)
                yield first_row, chunk

    def _open_slabs(self, span: slice) -> Iterator[tuple[FileIO, int, range]]:
        """Yield each slab that overlaps the span, as (its file, its first row, the overlap)."""
        for path, slab_rows in self._rows_by_file:
            overlap = range(max(slab_rows.start, span.start), min(slab_rows.stop, span.stop))
            if not overlap:
                continue
            if not os.path.exists(path):
                raise self._damage_error(f"{path} is missing")
            with FileIO(path) as file:
                yield file, slab_rows.start, overlap

    def _read_into(self, target: NDArray[np.float32], file: FileIO, row_in_slab: int) -> None:
        """Fill the array with a slab's values, from this row on."""
        n_bytes = os.preadv(file.fileno(), [target.data], self._row_bytes * row_in_slab)
        if n_bytes < target.nbytes:
            raise self._damage_error(f"{file.name} is cut short")

    def _damage_error(self, problem: str) -> InputError:
        return InputError(f"{problem}. Delete its folder and {self._store}, and run again.")
