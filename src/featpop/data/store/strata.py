"""Assign each row of a new store to its stratum: its combination of file, label and port."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featpop.data.ingest.ingested_file import IngestedFile
from featpop.io.names import label_key

BATCH_ROWS = 1 << 19
"""The number of labels and ports that are read at once."""


class StrataBuilder:
    """Numbers the strata in the order in which they first appear in the ingested files."""

    def __init__(self) -> None:
        # A key holds the raw file, whether that is a test file, the label and the port.
        self._stratum_numbers: dict[tuple[str, bool, str, str], int] = {}
        self._spellings: dict[str, str] = {}
        self._row_strata: list[NDArray[np.int32]] = []

    def first_spelling(self, label: str) -> str:
        """Return the spelling in which this label was first seen."""
        return self._spellings.setdefault(label_key(label), label)

    def add_file(self, path: Path, ingested: IngestedFile, is_test_file: bool) -> None:
        """Assign the rows of an ingested file. Files must be added in the order of the store."""
        names = list({ingested.label, ingested.port or ingested.label})
        batches = pq.ParquetFile(path).iter_batches(BATCH_ROWS, columns=names, use_threads=False)
        for rows in batches:
            labels = rows[ingested.label]
            ports = rows[ingested.port] if ingested.port else pa.nulls(len(rows))
            self._row_strata.append(self._number_rows(ingested.file, is_test_file, labels, ports))

    def save(self, store: Path, normal_suffix: str | None) -> None:
        """Write `stratum.npy` and `strata.parquet`, after the last file has been added.

        A label whose last word is the format's `normal_suffix` is marked as `also_normal`.
        """
        stratum_of_row = np.concatenate(self._row_strata)
        self._row_strata.clear()  # This frees four bytes for each row of the store.
        np.save(store / "stratum.npy", stratum_of_row)

        table = pd.DataFrame(list(self._stratum_numbers), columns=["file", "test", "label", "port"])
        table = table.astype({"file": "category", "label": "category", "port": "category"})
        table["rows"] = np.bincount(stratum_of_row)
        also_normal = [
            label
            for label in table["label"].unique()
            if normal_suffix and label_key(label).endswith(f" {normal_suffix}")
        ]
        table["also_normal"] = table["label"].isin(also_normal)
        table.to_parquet(store / "strata.parquet")

    def _number_rows(
        self, file: str, is_test_file: bool, labels: pa.Array, ports: pa.Array
    ) -> NDArray[np.int32]:
        """Return the stratum number of each row, and give new strata the next numbers."""
        label_codes, label_cells = _encode(labels)
        port_codes, port_cells = _encode(ports)
        label_names = [self.first_spelling(cell) for cell in label_cells]
        port_names = [port_name(cell) for cell in port_cells]

        # One integer stands for a label and a port, so that Python sees only the distinct pairs.
        n_ports = len(port_names)
        pair_of_row, pairs = pd.factorize(label_codes.astype(np.int64) * n_ports + port_codes)
        stratum_of_pair = []
        for pair in pairs.tolist():
            label_code, port_code = divmod(pair, n_ports)
            key = (file, is_test_file, label_names[label_code], port_names[port_code])
            number = self._stratum_numbers.setdefault(key, len(self._stratum_numbers))
            stratum_of_pair.append(number)
        return np.array(stratum_of_pair, np.int32)[pair_of_row]


def _encode(cells: pa.Array) -> tuple[NDArray[np.int32], list[str]]:
    """Return a code for each cell, and the text that each code stands for. Null becomes ""."""
    encoded = cells.cast(pa.string()).fill_null("").dictionary_encode()
    return np.asarray(encoded.indices), encoded.dictionary.to_pylist()


@cache
def port_name(cell: str) -> str:
    """Return one spelling for a port, however its number is written.

    >>> port_name("80.0"), port_name("0x0050"), port_name("http")
    ('80', '80', 'http')
    """
    if re.fullmatch(r"0x[0-9a-fA-F]+", cell):
        return str(int(cell, 16))
    return cell.removesuffix(".0").removesuffix(",0")
