"""Join the ingested files into one store."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featpop.data.columns import check_columns, column_cells, fit_preparation
from featpop.data.duplicates import duplicate_hashes
from featpop.data.layout import Reading
from featpop.data.losses import unmatched
from featpop.data.part import GROUP, HOST, TIMES, Part, prepared_batches
from featpop.data.preparation import Preparation
from featpop.errors import InputError
from featpop.io.names import label_key
from featpop.io.times import likeliest
from featpop.progress import progress


def assemble(
    paths: Sequence[Path],
    test_paths: Sequence[Path],
    store: Path,
    reading: Reading,
    keep_constant: bool = False,
) -> pd.DataFrame:
    """Write the store, and return each file's records by outcome."""
    form = reading.format.model_copy(update={"drop_constant": False} if keep_constant else {})
    parts = {path: Part.load(path) for path in (*paths, *test_paths)}
    learned, tested = ({path: parts[path] for path in own} for own in (paths, test_paths))
    for key, own in (("files", learned), ("test_files", tested)):
        if own and not any(part.outcomes["kept"] for part in own.values()):
            raise InputError(f"data.where: no row of data.{key} has these values.")
    unmatched([part.incidents for part in parts.values()])
    check_columns(list(parts.values()), [form.rename(name) for name in reading.drop])
    fitted, constant = fit_preparation(learned, form)
    # Some studies train on test files too, so their new categories stay apart.
    coding = Preparation([own.extended(column_cells(own.name, tested)) for own in fitted.features])
    features = coding.names

    total = sum(part.outcomes["kept"] for part in parts.values())
    stratum, hashes = np.empty(total, np.int32), np.empty((2, total), np.uint64)
    strata, done = _Strata(), 0
    missing: Counter[tuple[int, int]] = Counter()
    store.mkdir()
    with (store / "matrix.npy").open("wb") as matrix:
        header = {"descr": "<f4", "fortran_order": False, "shape": (total, len(features))}
        np.lib.format.write_array_header_1_0(matrix, header)
        for path, part in progress("store", parts.items(), unit=" files"):
            end = done
            for labels, ports in _labels_and_ports(path, part):
                span = slice(end, end := end + len(labels))
                stratum[span] = strata.number(part.file, path in test_paths, labels, ports)
            for values in prepared_batches(path, coding):
                span = slice(done, done := done + len(values))
                hashes[1, span] = duplicate_hashes(values, bits=64)
                values = values.astype(np.float32)
                matrix.write(np.ascontiguousarray(values).data)
                hashes[0, span] = duplicate_hashes(values)
                for column, feature in enumerate(coding.features):
                    if (absent := feature.missing(values[:, column])).any():
                        missing.update((column, at) for at in stratum[span][absent].tolist())
    np.save(store / "stratum.npy", stratum)
    np.save(store / "hashes.npy", hashes)
    del hashes
    _save_groups_and_times(parts, store)
    table = strata.table(stratum)
    suffix = f" {form.normal_suffix}" if form.normal_suffix else ()
    counts_as_normal = [
        label for label in table["label"].unique() if label_key(label).endswith(suffix)
    ]
    table["also_normal"] = table["label"].isin(counts_as_normal)
    table.to_parquet(store / "strata.parquet")
    pd.DataFrame(
        [(features[column], table["label"][at], cells) for (column, at), cells in missing.items()],
        columns=["feature", "label", "cells"],
    ).groupby(["feature", "label"], as_index=False).sum().to_parquet(store / "missing.parquet")
    facts = {
        "preparation": [asdict(feature) for feature in fitted.features],
        "coding": [asdict(feature) for feature in coding.features],
        "constant": constant,
        "parts": [asdict(part) for part in parts.values()],
    }
    (store / "store.json").write_text(json.dumps(facts), "utf-8")
    outcomes = [(part.file, *own) for part in parts.values() for own in part.outcomes.items()]
    return pd.DataFrame(outcomes, columns=["file", "outcome", "rows"])


def _labels_and_ports(path: Path, part: Part) -> Iterator[tuple[pa.Array, pa.Array]]:
    names = list({part.label, part.port or part.label})
    for rows in pq.ParquetFile(path).iter_batches(1 << 19, columns=names, use_threads=False):
        yield rows[part.label], rows[part.port] if part.port else pa.nulls(len(rows))


def _save_groups_and_times(parts: Mapping[Path, Part], store: Path) -> None:
    def groups(path: Path, part: Part, column: str = GROUP) -> NDArray[Any]:
        if not part.groups:
            return np.zeros(part.outcomes["kept"], np.uint64)
        return pq.read_table(path, columns=[column])[0].to_numpy()

    def hosts(path: Path, part: Part) -> NDArray[Any]:
        return groups(path, part, HOST)

    def times(path: Path, part: Part) -> NDArray[Any]:
        if not part.time:
            return np.full(part.outcomes["kept"], np.nan)
        names = [name for name in TIMES if name in pq.read_schema(path).names]
        return likeliest(
            [column.to_numpy() for column in pq.read_table(path, columns=names).columns]
        )

    for read, given in (
        (groups, [p.groups for p in parts.values()]),
        (hosts, [p.groups for p in parts.values()]),
        (times, [p.time for p in parts.values()]),
    ):
        if any(given):
            np.save(
                store / f"{read.__name__}.npy",
                np.concatenate([read(*one) for one in parts.items()]),
            )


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

    def number(self, file: str, test: bool, labels: pa.Array, ports: pa.Array) -> NDArray[np.int32]:
        label, port = (
            column.cast(pa.string()).fill_null("").dictionary_encode() for column in (labels, ports)
        )
        label_names = [
            self._spellings.setdefault(label_key(name), name)
            for name in label.dictionary.to_pylist()
        ]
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
