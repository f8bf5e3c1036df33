"""Read the store, which holds every kept row once, in the form that models take.

A store is a folder with these files:

- `strata.parquet`: a row for each combination of file, label and port that occurs.
- `stratum.npy`: each row's position in `strata.parquet`.
- `hashes.npy`: two hashes for each row, of its float32 values and of its exact values.
- `groups.npy`: a hash of each row's group. It exists only if some file has groups.
- `hosts.npy`: a hash of each row's first host. It exists only beside `groups.npy`.
- `times.npy`: each row's time in seconds since 1970. It exists only if some file has times.
- `missing.parquet`: the number of missing cells by feature and label.
- `columns.json`: the features, as `featpop.data.store.matrix.Columns` saves them.
- `store.json`: what ingest reported about each file, and where the slabs of the matrix are.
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
from featpop.data.ingest.ingested_file import IngestedFile, prepared_batches, rows_in_range
from featpop.data.ingest.losses import check_incidents, loss_warnings
from featpop.data.splitting.groups import UNKNOWN
from featpop.data.splitting.samples import Sample
from featpop.data.store.matrix import VALUE_BYTES, Columns, Matrix


class Store:
    """All kept rows of a run, as one matrix on disk.

    A row is identified by its index, and the rows of test files come after all others. Feature
    values are read on demand, and the arrays with an entry for each row are read-only memory maps.
    `featpop.data.store.assemble` writes a store.

    Parameters
    ----------
    folder : Path
        The folder of the store, which in a run is `results/<name>/parts/store`.

    Attributes
    ----------
    features : list of str
        The names of the features, in the order of the matrix's columns.
    text : ndarray of bool, shape (n_features,)
        True for a feature whose values are category codes.
    preparation : Preparation
        How cells become values, as fitted on the training files.
    coding : Preparation
        How the matrix was made. It adds codes for the categories that only test files have.
    constant : list of str
        The columns that were left out because they are constant.
    files : list of IngestedFile
        What ingest reported about each raw file, with the pieces of a large file merged.
    matrix : Matrix
        The reader of the float32 feature values.
    stratum : ndarray of int32, shape (n_rows,)
        Each row's position in the table `strata`.
    hashes, exact_hashes : ndarray of uint64, shape (n_rows,)
        A hash of each row's float32 values, and a hash of its exact values.
    groups : ndarray of uint64, shape (n_rows,)
        A hash of each row's group, or 0 where it is unknown.
    hosts : ndarray of uint64, shape (n_rows,)
        A hash of each row's first host, or 0 where it is unknown. The group of a pair of hosts is
        the sum of their hashes, so `groups - hosts` gives the second host.
    times : ndarray of float64, shape (n_rows,)
        Each row's time in seconds since 1970, or NaN where it is unknown.

    Examples
    --------
    >>> from featpop.data.store.example import example_store
    >>> with example_store() as store:
    ...     print(len(store), store.features)
    ...     rows = store.rows((store.strata["label"] == "scan").to_numpy())
    ...     print(rows, store.take(rows).tolist())
    10 ['bytes', 'protocol']
    [6 7] [[40.0, 0.0], [44.0, 0.0]]
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        description = json.loads((folder / "store.json").read_text("utf-8"))
        self.files = [IngestedFile.from_dict(fields) for fields in description["files"]]
        self._rows_per_ingested_file: list[int] = description["ingested_rows"]

        columns = Columns.load(folder / "columns.json")
        self.preparation = columns.preparation
        self.coding = columns.coding
        self.constant = columns.constant
        self.features = self.coding.names
        self.text = self.coding.text
        self.matrix = Matrix(folder, description["slabs"], len(self.features))

        self.stratum: NDArray[np.int32] = self._map_array("stratum.npy")
        self.hashes, self.exact_hashes = self._map_array("hashes.npy")
        self.groups = self._map_optional_array("groups.npy", default=np.uint64(UNKNOWN))
        self.hosts = self._map_optional_array("hosts.npy", default=np.uint64(UNKNOWN))
        self.times = self._map_optional_array("times.npy", default=np.nan)

    @classmethod
    def load(cls, folder: Path) -> "Store":
        """Open a store. The workflow calls this method to read a stage's input."""
        return cls(folder)

    def __len__(self) -> int:
        return len(self.stratum)

    @cached_property
    def strata(self) -> pd.DataFrame:
        """A table with a row for each combination of file, label and port that occurs.

        Its other columns are `test` (whether the file is a test file), `rows` (the number of rows)
        and `also_normal` (whether the format counts the label as normal by its ending).
        """
        return pd.read_parquet(self.folder / "strata.parquet")

    @property
    def training_rows(self) -> int:
        """The number of rows from `data.files`. The rows of test files are stored after them."""
        return int(self.strata["rows"][~self.strata["test"]].sum())

    @property
    def losses(self) -> list[str]:
        """Warnings about traffic and rows that were lost, and incidents that match no row."""
        incident_warnings = check_incidents([raw_file.incidents for raw_file in self.files])
        files_by_name = {raw_file.file: raw_file for raw_file in self.files}
        reader_warnings = [text for raw_file in self.files for text in raw_file.reader_warnings]
        return [*reader_warnings, *loss_warnings(files_by_name), *incident_warnings]

    def meaning(self, feature: str) -> str:
        """Return the format's description of a feature, or "" if it has none.

        If the files are of releases that describe the feature differently, all are given.
        """
        meanings = (raw_file.meanings.get(raw_file.column(feature)) for raw_file in self.files)
        distinct_meanings = dict.fromkeys(filter(None, meanings))
        return "; in other files: ".join(distinct_meanings)

    def traits(self) -> list[str]:
        """Return the features that are machine traits, according to the first file."""
        return [name for name in self.features if name in self.files[0].traits]

    def rows(self, strata: Mask) -> RowIndices:
        """Return the ascending row indices of the strata in a mask over `Store.strata`."""
        is_wanted = np.zeros(len(self), bool)
        # An attack's rows are often in one file of many, so it pays to skip the other files.
        wanted_files = set(self.strata["file"][strata])
        start = 0
        for raw_file in self.files:
            stop = start + raw_file.outcomes["kept"]
            if raw_file.file in wanted_files:
                is_wanted[start:stop] = strata[self.stratum[start:stop]]
            start = stop
        return np.flatnonzero(is_wanted)

    def columns(self, features: Collection[str]) -> RowIndices:
        """Return the positions of these features in the matrix, in ascending order."""
        positions = {name: position for position, name in enumerate(self.features)}
        return np.array(sorted(positions[name] for name in features), np.intp)

    def take(self, rows: RowIndices) -> NDArray[np.float32]:
        """Read the feature values of these rows. The row indices must be in ascending order."""
        return self.matrix.take(rows)

    def sample(
        self, rows: RowIndices, attack: Mask | None = None, exact: Sequence[Path] = ()
    ) -> Sample:
        """Read some rows into a sample.

        Parameters
        ----------
        rows : ndarray of int
            The row indices, in ascending order.
        attack : ndarray of bool, optional
            Whether each of these rows counts as an attack. By default none does.
        exact : list of Path, optional
            The ingested files, in the order of the store. If they are passed, the values are read
            from them in float64. Test files may be omitted if `rows` has none of their rows.

        Returns
        -------
        Sample
            The rows with all features. Their episodes are unknown.
        """
        return Sample(
            values=self._exact_values(rows, exact) if exact else self.take(rows),
            attack=np.zeros(len(rows), bool) if attack is None else attack,
            rows=rows,
            hashes=self.hashes[rows],
            features=np.array(self.features),
            text=self.text,
            groups=self.groups[rows],
            episodes=np.zeros(len(rows), np.uint64),
        )

    def labels(self, rows: RowIndices) -> NDArray[Any]:
        """Return the label of each of these rows."""
        return self.strata["label"].to_numpy()[self.stratum[rows]]

    def spans(self, size: float) -> list[slice]:
        """Divide all rows into consecutive slices, each of about `size` bytes of the matrix."""
        step = max(1, int(size) // (VALUE_BYTES * len(self.features)))
        return [slice(start, min(start + step, len(self))) for start in range(0, len(self), step)]

    def _exact_values(self, rows: RowIndices, paths: Sequence[Path]) -> NDArray[np.float64]:
        """Read the values of these rows from the ingested files."""
        values = np.empty((len(rows), len(self.features)))
        n_read = 0
        file_start = 0
        # The test files come last, so `paths` may end before them.
        for path, n_rows in zip(paths, self._rows_per_ingested_file, strict=False):
            rows_in_file = rows_in_range(rows, file_start, file_start + n_rows)
            if len(rows_in_file):
                for batch in prepared_batches(path, self.coding, rows_in_file):
                    values[n_read : n_read + len(batch)] = batch
                    n_read += len(batch)
            file_start += n_rows
        return values

    def _map_array(self, file_name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.folder / file_name, mmap_mode="r"))

    def _map_optional_array(self, file_name: str, default: float | np.generic) -> NDArray[Any]:
        """Map an array, or return `default` for each row if the store has no such file."""
        if (self.folder / file_name).exists():
            return self._map_array(file_name)
        return np.broadcast_to(default, len(self))
