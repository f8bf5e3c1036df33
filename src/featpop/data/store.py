"""Every kept row, once, in the form that models read.

A store is a folder:

- `matrix.npy`: float32, rows x features. Text is category codes; missing numbers are NaN.
- `stratum.npy`: each row's number in `strata.parquet`, whose rows are the combinations of file,
  label and port that occur.
- `hashes.npy`: a hash of each row of the matrix, and one of its exact values.
- `groups.npy` and `times.npy`, if any row has them: a hash of its group, and seconds since 1970.
- `hosts.npy`: a hash of the group's first column. A pair's group is the sum of its hosts' hashes.
- `missing.parquet`: missing cells by feature and label.
- `store.json`: the `preparation` as fitted on the training files; the matrix's `coding`, which adds
  the categories that only test files have; and what ingest reported of each file.
"""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.losses import losses, unmatched
from featpop.data.part import Part, prepared_batches
from featpop.data.preparation import Feature, Preparation
from featpop.data.sampling import Mask, Rows, Sample

CHUNK_BYTES = 16 << 20


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        facts = json.loads((folder / "store.json").read_text("utf-8"))
        self.preparation, self.coding = (
            Preparation([Feature(**own) for own in facts[key]]) for key in ("preparation", "coding")
        )
        self.features, self.text = self.coding.names, self.coding.text
        self.constant: list[str] = facts["constant"]
        self.parts = [Part.of(part) for part in facts["parts"]]
        self.stratum: NDArray[np.int32] = self._mapped("stratum")
        self._matrix_bytes = (folder / "matrix.npy").stat().st_size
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
        missed = unmatched([part.incidents for part in self.parts])
        return [*losses({part.file: part for part in self.parts}), *missed]

    def meaning(self, feature: str) -> str:
        """What the format says that it holds. Releases may differ, and then each is given."""
        meanings = (part.meanings.get(part.column(feature)) for part in self.parts)
        return "; in other files: ".join(dict.fromkeys(filter(None, meanings)))

    def traits(self) -> list[str]:
        """The features that describe a machine, and not what it does."""
        return [name for name in self.features if name in self.parts[0].traits]

    def rows(self, strata: Mask) -> Rows:
        """The numbers of the rows in these strata."""
        return np.concatenate(
            [np.flatnonzero(strata.take(self.stratum[span])) + span.start for span in self._spans()]
        )

    def columns(self, features: Collection[str]) -> Rows:
        at = {name: column for column, name in enumerate(self.features)}
        return np.array(sorted(at[name] for name in features), np.intp)

    def take(self, rows: Rows) -> NDArray[np.float32]:
        """Copy the given rows, whose numbers ascend."""
        taken = np.empty((len(rows), len(self.features)), np.float32)
        with (self.folder / "matrix.npy").open("rb", buffering=0) as file:
            for span in self._spans():
                first, last = np.searchsorted(rows, (span.start, span.stop))
                if last - first > (span.stop - span.start) // 32:
                    taken[first:last] = self._chunk(file, span)[rows[first:last] - span.start]
                    continue
                # For scattered rows, reading costs far less than mapping their pages.
                for at, row in enumerate(rows[first:last].tolist(), first):
                    os.preadv(file.fileno(), [taken[at].data], self._offset(row))
        return taken

    def sample(self, rows: Rows, attack: Mask, exact: Sequence[Path] = ()) -> Sample:
        """The given rows, whose numbers ascend. With the ingested files, their values are exact."""
        values = self._exact(rows, exact) if exact else self.take(rows)
        about = (
            np.array(self.features),
            self.text,
            self.groups[rows],
            np.zeros(len(rows), np.uint64),
        )
        return Sample(values, attack, rows, self.hashes[rows], *about)

    def labels(self, rows: Rows) -> NDArray[Any]:
        return self.strata["label"].to_numpy()[self.stratum[rows]]

    def _exact(self, rows: Rows, parts: Sequence[Path]) -> NDArray[np.float64]:
        taken, start = np.empty((len(rows), len(self.features))), 0
        for path in parts:
            for values, _ in prepared_batches(path, self.coding):
                first, last = np.searchsorted(rows, (start, start + len(values)))
                taken[first:last] = values[rows[first:last] - start]
                start += len(values)
        return taken

    def chunks(self) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """Map the matrix a piece at a time: SLURM counts mapped pages against a job's memory."""
        with (self.folder / "matrix.npy").open("rb") as file:
            for span in self._spans():
                yield span, self._chunk(file, span)

    def _spans(self) -> list[slice]:
        step = max(1, CHUNK_BYTES // (4 * len(self.features)))
        return [slice(start, min(start + step, len(self))) for start in range(0, len(self), step)]

    def _chunk(self, file: BinaryIO, span: slice) -> NDArray[np.float32]:
        shape = (span.stop - span.start, len(self.features))
        return np.asarray(np.memmap(file, np.float32, "r", self._offset(span.start), shape))

    def _offset(self, row: int) -> int:
        return self._matrix_bytes - 4 * len(self.features) * (len(self) - row)

    def _mapped(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))
