"""Every kept row, once, in the form that models read.

A store is a folder:

- `matrix.npy`: float32, rows x features. Text is category codes; missing numbers are NaN.
- `stratum.npy`: each row's number in `strata.parquet`, whose rows are the combinations of file,
  label and port that occur.
- `hashes.npy`: two hashes for each row, of its float32 values and of its exact ones.
- `groups.npy` and `times.npy`, if any row has them: a hash of its group, and seconds since 1970.
- `hosts.npy`: a hash of each row's first host. A pair's group is the sum of both hosts' hashes.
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
from featpop.errors import InputError

CHUNK_BYTES = 512 << 10
"""Read at a time: so little stays in the processor's cache while rows are picked from it."""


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
        try:
            self._first_byte = np.load(folder / "matrix.npy", mmap_mode="r").offset
        except (ValueError, EOFError):
            raise self._cut_short() from None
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
        """The format's description of a feature; several, if the files' releases differ."""
        meanings = (part.meanings.get(part.column(feature)) for part in self.parts)
        return "; in other files: ".join(dict.fromkeys(filter(None, meanings)))

    def traits(self) -> list[str]:
        """The features that describe a machine, and not what it does."""
        return [name for name in self.features if name in self.parts[0].traits]

    def rows(self, strata: Mask) -> Rows:
        """The numbers of the rows in these strata."""
        return np.concatenate(
            [np.flatnonzero(strata.take(self.stratum[span])) + span.start for span in self.spans()]
        )

    def columns(self, features: Collection[str]) -> Rows:
        at = {name: column for column, name in enumerate(self.features)}
        return np.array(sorted(at[name] for name in features), np.intp)

    def take(self, rows: Rows) -> NDArray[np.float32]:
        """Copy the given rows, whose numbers ascend."""
        taken = np.empty((len(rows), len(self.features)), np.float32)
        with (self.folder / "matrix.npy").open("rb", buffering=0) as file:
            if len(rows) and len(rows) > (rows[-1] - rows[0]) // 32:
                for start, chunk in self.chunks(slice(rows[0], rows[-1] + 1)):
                    start += rows[0]
                    first, last = np.searchsorted(rows, (start, start + len(chunk)))
                    taken[first:last] = chunk[rows[first:last] - start]
            else:
                for at, row in enumerate(rows.tolist()):
                    self._read(file, row, taken[at])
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
        taken, start, done = np.empty((len(rows), len(self.features))), 0, 0
        for path, part in zip(parts, self.parts, strict=False):  # test files come last
            for values in prepared_batches(path, self.coding, rows - start):
                taken[done : (done := done + len(values))] = values
            start += part.outcomes["kept"]
        return taken

    def spans(self, size: float = 16 << 20) -> list[slice]:
        """All rows, in stretches of this many bytes of the matrix."""
        step = max(1, int(size) // (4 * len(self.features)))
        return [slice(start, min(start + step, len(self))) for start in range(0, len(self), step)]

    def chunks(self, span: slice) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Yield (offset in the span, rows). The rows' memory is reused, so copy what you keep.

        They are read, not mapped, since SLURM counts mapped pages against a job's memory.
        """
        step = max(1, CHUNK_BYTES // (4 * len(self.features)))
        memory = np.empty((step, len(self.features)), np.float32)
        with (self.folder / "matrix.npy").open("rb") as file:
            for start in range(span.start, span.stop, step):
                self._read(file, start, chunk := memory[: span.stop - start])
                yield start - span.start, chunk

    def _read(self, file: BinaryIO, row: int, into: NDArray[np.float32]) -> None:
        offset = self._first_byte + 4 * len(self.features) * row
        if os.preadv(file.fileno(), [into.data], offset) < into.nbytes:
            raise self._cut_short()

    def _cut_short(self) -> InputError:
        return InputError(
            f"{self.folder}/matrix.npy is cut short. Delete its folder, and run again."
        )

    def _mapped(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))
