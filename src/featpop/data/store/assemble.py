"""Join the ingested files into one store."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featpop.data.ingest.ingested_file import GROUP, HOST, TIMES, IngestedFile, by_file, joined
from featpop.data.ingest.layout import ReadSettings
from featpop.data.store.columns import settle_columns
from featpop.data.store.matrix import Columns, write_slab
from featpop.io.names import label_key
from featpop.io.times import likeliest
from featpop.progress import progress


def assemble(
    paths: Sequence[Path],
    test_paths: Sequence[Path],
    store: Path,
    read_settings: ReadSettings,
    keep_constant: bool = False,
) -> pd.DataFrame:
    """Every step from ingested files to a store, in one go. Returns what `join` does."""
    columns = settle_columns(paths, test_paths, read_settings, keep_constant)
    store.mkdir()
    write_slab([*paths, *test_paths], columns, slab := store / "matrix")
    return join(paths, test_paths, columns, [slab], store, read_settings)


def join(
    paths: Sequence[Path],
    test_paths: Sequence[Path],
    columns: Columns,
    slabs: Sequence[Path],
    store: Path,
    read_settings: ReadSettings,
) -> pd.DataFrame:
    """Write the store of the matrix in these slabs, and return each file's records by outcome."""
    parts, strata = {path: IngestedFile.load(path) for path in (*paths, *test_paths)}, _Strata()
    store.mkdir(exist_ok=True)
    columns.save(store / "columns.json")
    stratum = np.concatenate(
        [
            strata.number(part.file, path in test_paths, labels, ports)
            for path, part in progress("store", parts.items(), unit=" files")
            for labels, ports in _labels_and_ports(path, part)
        ]
    )
    np.save(store / "stratum.npy", stratum)
    hashes = [np.load(slab / "hashes.npy", mmap_mode="r") for slab in slabs]
    sizes = [own.shape[1] for own in hashes]
    np.save(store / "hashes.npy", np.hstack(hashes))
    del hashes
    _save_groups_and_times(parts, store)
    table = strata.table(stratum)
    suffix = f" {read_settings.format.normal_suffix}" if read_settings.format.normal_suffix else ()
    counts_as_normal = [
        label for label in table["label"].unique() if label_key(label).endswith(suffix)
    ]
    table["also_normal"] = table["label"].isin(counts_as_normal)
    table.to_parquet(store / "strata.parquet")
    missing = pd.concat(pd.read_parquet(slab / "missing.parquet") for slab in slabs)
    missing["label"] = missing["label"].map(strata.spelling)
    missing.groupby(["feature", "label"], as_index=False).sum().to_parquet(
        store / "missing.parquet"
    )
    files = list(map(joined, by_file(parts)))
    facts = {
        "parts": list(map(asdict, files)),
        "ingested_rows": [part.outcomes["kept"] for part in parts.values()],
        "slabs": [(os.path.relpath(slab, store), n) for slab, n in zip(slabs, sizes, strict=True)],
    }
    (store / "store.json").write_text(json.dumps(facts), "utf-8")
    outcomes = [(part.file, *own) for part in files for own in part.outcomes.items()]
    return pd.DataFrame(outcomes, columns=["file", "outcome", "rows"])


def _labels_and_ports(path: Path, part: IngestedFile) -> Iterator[tuple[pa.Array, pa.Array]]:
    names = list({part.label, part.port or part.label})
    for rows in pq.ParquetFile(path).iter_batches(1 << 19, columns=names, use_threads=False):
        yield rows[part.label], rows[part.port] if part.port else pa.nulls(len(rows))


def _save_groups_and_times(parts: Mapping[Path, IngestedFile], store: Path) -> None:
    def column(pieces: Iterable[Path], name: str) -> NDArray[Any]:
        return np.concatenate([pq.read_table(own, columns=[name])[0].to_numpy() for own in pieces])

    def groups(pieces: Mapping[Path, IngestedFile], name: str = GROUP) -> NDArray[Any]:
        if not (whole := joined(pieces)).groups:
            return np.zeros(whole.outcomes["kept"], np.uint64)
        return column(pieces, name)

    def times(pieces: Mapping[Path, IngestedFile]) -> NDArray[Any]:
        if not (whole := joined(pieces)).time:
            return np.full(whole.outcomes["kept"], np.nan)
        stored = pq.read_schema(next(iter(pieces))).names
        return likeliest([column(pieces, name) for name in TIMES if name in stored])

    files = by_file(parts)
    if any(part.groups for part in parts.values()):
        np.save(store / "groups.npy", np.concatenate([groups(own) for own in files]))
        np.save(store / "hosts.npy", np.concatenate([groups(own, HOST) for own in files]))
    if any(part.time for part in parts.values()):
        np.save(store / "times.npy", np.concatenate([times(own) for own in files]))


@cache
def _port_name(cell: str) -> str:
    """
    >>> _port_name("80.0"), _port_name("0x0050"), _port_name("http")
    ('80', '80', 'http')
    """
    if re.fullmatch(r"0x[0-9a-fA-F]+", cell):
        return str(int(cell, 16))
    return cell.removesuffix(".0").removesuffix(",0")


class _Strata:
    """Numbers the combinations of file, label and port in the order in which they appear."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, bool, str, str], int] = {}
        self._spellings: dict[str, str] = {}

    def spelling(self, label: str) -> str:
        """The first that was seen of this label."""
        return self._spellings.setdefault(label_key(label), label)

    def number(self, file: str, test: bool, labels: pa.Array, ports: pa.Array) -> NDArray[np.int32]:
        label, port = (
            column.cast(pa.string()).fill_null("").dictionary_encode() for column in (labels, ports)
        )
        label_names = list(map(self.spelling, label.dictionary.to_pylist()))
        port_names = list(map(_port_name, port.dictionary.to_pylist()))
        width = len(port_names)
        codes, pairs = pd.factorize(
            np.asarray(label.indices, np.int64) * width + np.asarray(port.indices)
        )
        numbers = [
            self._numbers.setdefault(
                (file, test, label_names[pair // width], port_names[pair % width]),
                len(self._numbers),
            )
            for pair in pairs.tolist()
        ]
        return np.array(numbers, np.int32)[codes]

    def table(self, stratum: NDArray[np.int32]) -> pd.DataFrame:
        table = pd.DataFrame(list(self._numbers), columns=["file", "test", "label", "port"])
        table = table.astype({"file": "category", "label": "category", "port": "category"})
        return table.assign(rows=np.bincount(stratum))
