"""Every kept row, once, in the form that models read.

A store is a folder:

- `matrix.npy`: float32, rows x features. Text is category codes; missing numbers are NaN.
- `stratum.npy`: each row's number in `strata.parquet`, whose rows are the combinations of file,
  label and port that occur.
- `twins.npy`: a 64-bit hash of each row of the matrix. Equal hashes mark identical rows.
- `store.json`: features, categories and what ingest reported of each file.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.part import Part

CHUNK_BYTES = 16 << 20


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        facts = json.loads((folder / "store.json").read_text("utf-8"))
        self.features: list[str] = facts["features"]
        self.categories: dict[str, list[str]] = facts["categories"]
        self.constant: list[str] = facts["constant"]
        self.parts = [Part(**part) for part in facts["parts"]]
        self.text = np.array([name in self.categories for name in self.features])
        self.stratum: NDArray[np.int32] = self._mapped("stratum")
        self.twins: NDArray[np.uint64] = self._mapped("twins")

    def __len__(self) -> int:
        return len(self.stratum)

    @cached_property
    def strata(self) -> pd.DataFrame:
        """Columns: file, test (from `test_files`), label, port, rows."""
        return pd.read_parquet(self.folder / "strata.parquet")

    def rows(self, strata: NDArray[np.bool_]) -> NDArray[np.intp]:
        """The numbers of the rows in these strata."""
        return np.flatnonzero(strata[self.stratum])

    def columns(self, features: Sequence[str]) -> NDArray[np.intp]:
        at = {name: column for column, name in enumerate(self.features)}
        return np.array(sorted(at[name] for name in features), np.intp)

    def take(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Copy the given rows, whose numbers ascend."""
        taken = np.empty((len(rows), len(self.features)), np.float32)
        for span, chunk in self.chunks():
            first, last = np.searchsorted(rows, (span.start, span.stop))
            taken[first:last] = chunk[rows[first:last] - span.start]
        return taken

    def chunks(self) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """Map the matrix a piece at a time: SLURM counts mapped pages against a job's memory."""
        path, width = self.folder / "matrix.npy", len(self.features)
        header = path.stat().st_size - 4 * width * len(self)
        step = max(1, CHUNK_BYTES // (4 * width))
        with path.open("rb") as file:
            for start in range(0, len(self), step):
                size = min(step, len(self) - start)
                chunk = np.memmap(file, np.float32, "r", header + 4 * width * start, (size, width))
                yield slice(start, start + size), np.asarray(chunk)

    def _mapped(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))
