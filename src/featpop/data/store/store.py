"""Every kept row, once, in the form that models read.

A store is a folder:

- `stratum.npy`: each row's number in `strata.parquet`, whose rows are the combinations of file,
  label and port that occur.
- `hashes.npy`: two hashes for each row, of its float32 values and of its exact ones.
- `groups.npy` and `times.npy`, if any row has them: a hash of its group, and seconds since 1970.
- `hosts.npy`: a hash of each row's first host. A pair's group is the sum of both hosts' hashes.
- `missing.parquet`: missing cells by feature and label.
- `columns.json`: see `featpop.data.store.matrix.Columns`.
- `store.json`: what ingest reported of each file, and where the slabs of the matrix lie.
"""

import json
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import Mask, RowIndices
from featpop.data.ingest.ingested_file import IngestedFile, prepared_batches
from featpop.data.ingest.losses import losses, unmatched
from featpop.data.splitting.samples import Sample
from featpop.data.store.matrix import Columns, Matrix


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        facts = json.loads((folder / "store.json").read_text("utf-8"))
        columns = Columns.load(folder / "columns.json")
        self.preparation, self.coding = columns.preparation, columns.coding
        self.constant = columns.constant
        self.features, self.text = self.coding.names, self.coding.text
        self.files = [IngestedFile.of(part) for part in facts["parts"]]
        self._ingested_rows: list[int] = facts["ingested_rows"]
        self.matrix = Matrix(folder, facts["slabs"], len(self.features))
        self.stratum: NDArray[np.int32] = self._mapped("stratum")
        self.hashes, self.exact_hashes = self._mapped("hashes")
        self.groups, self.hosts, self.times = (
            self._mapped(name)
            if (folder / f"{name}.npy").exists()
            else np.broadcast_to(none, len(self))
            for name, none in (("groups", np.uint64(0)), ("hosts", np.uint64(0)), ("times", np.nan))
        )

    @classmethod
    def load(cls, folder: Path) -> "Store":
        return cls(folder)

    def __len__(self) -> int:
        return len(self.stratum)

    @cached_property
    def strata(self) -> pd.DataFrame:
        """Columns: file, test (from `test_files`), label, port, rows, also_normal."""
        return pd.read_parquet(self.folder / "strata.parquet")

    @property
    def training_rows(self) -> int:
        """How many rows are from `data.files`. Those from test files are stored after them."""
        return int(self.strata["rows"][~self.strata["test"]].sum())

    @property
    def losses(self) -> list[str]:
        """A sentence for each file and label that lost many rows, and each incident without any."""
        missed = unmatched([part.incidents for part in self.files])
        return [*losses({part.file: part for part in self.files}), *missed]

    def meaning(self, feature: str) -> str:
        """The format's description of a feature; several, if the files' releases differ."""
        meanings = (part.meanings.get(part.column(feature)) for part in self.files)
        return "; in other files: ".join(dict.fromkeys(filter(None, meanings)))

    def traits(self) -> list[str]:
        """The features that describe a machine, and not what it does."""
        return [name for name in self.features if name in self.files[0].traits]

    def rows(self, strata: Mask) -> RowIndices:
        """The numbers of the rows in these strata."""
        wanted = np.zeros(len(self), bool)
        ends = np.cumsum([0, *(part.outcomes["kept"] for part in self.files)])
        files = set(self.strata["file"][strata])  # an attack's rows often lie in one file of many
        for part, start, end in zip(self.files, ends, ends[1:], strict=False):
            if part.file in files:
                wanted[start:end] = strata[self.stratum[start:end]]
        return np.flatnonzero(wanted)

    def columns(self, features: Collection[str]) -> RowIndices:
        at = {name: column for column, name in enumerate(self.features)}
        return np.array(sorted(at[name] for name in features), np.intp)

    def take(self, rows: RowIndices) -> NDArray[np.float32]:
        """Copy the given rows, whose numbers ascend."""
        return self.matrix.take(rows)

    def sample(self, rows: RowIndices, attack: Mask, exact: Sequence[Path] = ()) -> Sample:
        """The given rows, whose numbers ascend. With the ingested files, their values are exact."""
        values = self._exact(rows, exact) if exact else self.take(rows)
        about = (
            np.array(self.features),
            self.text,
            self.groups[rows],
            np.zeros(len(rows), np.uint64),
        )
        return Sample(values, attack, rows, self.hashes[rows], *about)

    def labels(self, rows: RowIndices) -> NDArray[Any]:
        return self.strata["label"].to_numpy()[self.stratum[rows]]

    def _exact(self, rows: RowIndices, parts: Sequence[Path]) -> NDArray[np.float64]:
        taken, start, done = np.empty((len(rows), len(self.features))), 0, 0
        for path, size in zip(parts, self._ingested_rows, strict=False):  # test files come last
            own = rows[slice(*rows.searchsorted((start, start + size)))] - start
            for values in prepared_batches(path, self.coding, own) if len(own) else ():
                taken[done : (done := done + len(values))] = values
            start += size
        return taken

    def spans(self, size: float) -> list[slice]:
        """All rows, in stretches of this many bytes of the matrix."""
        step = max(1, int(size) // (4 * len(self.features)))
        return [slice(start, min(start + step, len(self))) for start in range(0, len(self), step)]

    def _mapped(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))
