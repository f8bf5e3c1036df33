"""The float32 matrix of rows x features that models read.

It lies in *slabs* of consecutive rows, so that several jobs can write it. A slab is a folder:

- `values.f32`: the rows, end to end. Text is category codes; missing numbers are NaN.
- `hashes.npy`: two hashes for each row, of its float32 values and of its exact ones.
- `missing.parquet`: missing cells by feature and label.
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

CHUNK_BYTES = 512 << 10
"""Read at a time: so little stays in the processor's cache while rows are picked from it."""


@dataclass(frozen=True)
class Columns:
    """The features of the matrix, and how cells become their values."""

    preparation: Preparation
    """As fitted on the training files."""
    coding: Preparation
    """That of the matrix. It adds the categories that only test files have."""
    constant: list[str]
    """The columns that are left out because they are constant."""

    def save(self, path: Path) -> None:
        features = [list(map(asdict, own.features)) for own in (self.preparation, self.coding)]
        path.write_text(json.dumps([*features, self.constant]), "utf-8")

    @classmethod
    def load(cls, path: Path) -> "Columns":
        *features, constant = json.loads(path.read_bytes())
        fitted, coding = (Preparation([Feature(**one) for one in own]) for own in features)
        return cls(fitted, coding, constant)


def write_slab(paths: Sequence[Path], columns: Columns, slab: Path) -> None:
    """Write the slab that holds the rows of these ingested files."""
    parts, features = {path: IngestedFile.load(path) for path in paths}, columns.coding.features
    hashes = np.empty((2, sum(part.outcomes["kept"] for part in parts.values())), np.uint64)
    missing, done = [], 0
    slab.mkdir()
    with (slab / "values.f32").open("wb") as file:
        for path, part in progress("matrix", parts.items(), unit=" files"):
            labels = pq.read_table(path, columns=[part.label], read_dictionary=[part.label])
            codes, names = pd.factorize(labels[0].to_pandas())
            cells, first = np.zeros((len(features), len(names)), np.int64), done
            for values in prepared_batches(path, columns.coding):
                span = slice(done, done := done + len(values))
                hashes[1, span] = duplicate_hashes(values, bits=64)
                values = values.astype(np.float32)
                file.write(np.ascontiguousarray(values).data)
                hashes[0, span] = duplicate_hashes(values)
                for at, feature in enumerate(features):
                    if (absent := feature.missing(values[:, at])).any():
                        own = codes[span.start - first : done - first][absent]
                        cells[at] += np.bincount(own, minlength=len(names))
            missing += [(features[f].name, names[n], cells[f, n]) for f, n in np.argwhere(cells)]
    np.save(slab / "hashes.npy", hashes)
    pd.DataFrame(missing, columns=["feature", "label", "cells"]).to_parquet(
        slab / "missing.parquet"
    )


class Matrix:
    """Rows are read, not mapped, since SLURM counts mapped pages against a job's memory."""

    def __init__(self, store: Path, slabs: Sequence[tuple[str, int]], width: int) -> None:
        """`slabs` has the folder of each, as seen from the store's, and its number of rows."""
        self._store, self._width = store, width
        self._files = [os.path.normpath(store / folder / "values.f32") for folder, _ in slabs]
        self._starts = np.cumsum([0, *(rows for _, rows in slabs)]).tolist()

    def take(self, rows: RowIndices) -> NDArray[np.float32]:
        """Copy the given rows, whose numbers ascend."""
        taken = np.empty((len(rows), self._width), np.float32)
        if not len(rows):
            return taken
        span = slice(rows[0], rows[-1] + 1)
        if len(rows) > (span.stop - span.start) // 32:
            for start, chunk in self.chunks(span):
                first, last = np.searchsorted(rows, (start, start + len(chunk)))
                taken[first:last] = chunk[rows[first:last] - start]
            return taken
        for file, start, own in self._opened(span):
            first, last = np.searchsorted(rows, (own.start, own.stop))
            for row, into in zip(rows[first:last].tolist(), taken[first:last], strict=True):
                self._read(file, row - start, into)
        return taken

    def chunks(self, span: slice) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield (the first row's number, rows). Their memory is reused, so copy what you keep."""
        step = max(1, CHUNK_BYTES // (4 * self._width))
        memory = np.empty((step, self._width), np.float32)
        for file, start, own in self._opened(span):
            for row in own[::step]:
                self._read(file, row - start, chunk := memory[: own.stop - row])
                yield row, chunk

    def _opened(self, span: slice) -> Iterator[tuple[FileIO, int, range]]:
        """Each slab with rows in this span: its file, its first row's number, and those rows."""
        for path, start, stop in zip(self._files, self._starts, self._starts[1:], strict=False):
            if own := range(max(start, span.start), min(stop, span.stop)):
                if not os.path.exists(path):
                    raise self._damaged(f"{path} is missing")
                with FileIO(path) as file:
                    yield file, start, own

    def _read(self, file: FileIO, row: int, into: NDArray[np.float32]) -> None:
        if os.preadv(file.fileno(), [into.data], 4 * self._width * row) < into.nbytes:
            raise self._damaged(f"{file.name} is cut short")

    def _damaged(self, problem: str) -> InputError:
        return InputError(f"{problem}. Delete its folder and {self._store}, and run again.")
