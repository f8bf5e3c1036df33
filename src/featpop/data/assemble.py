"""Join the ingested files into one store."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from featpop.data.columns import categories_of, check_columns, constant_columns, exact_batches
from featpop.data.formats import FORMATS
from featpop.data.names import label_key
from featpop.data.part import Part
from featpop.data.twins import row_hashes
from featpop.errors import InputError
from featpop.progress import progress


def assemble(
    paths: Sequence[Path], test_paths: Sequence[Path], folder: Path, *, format: str, drop: list[str]
) -> None:
    form = FORMATS[format]
    parts = {path: Part.load(path) for path in (*paths, *test_paths)}
    learned, tested = ({path: parts[path] for path in own} for own in (paths, test_paths))
    for key, own in (("files", learned), ("test_files", tested)):
        if own and not any(part.outcomes["kept"] for part in own.values()):
            raise InputError(f"data.where: no row of data.{key} has these values.")
    check_columns(list(parts.values()), [form.rename(name) for name in drop])
    constant = constant_columns(list(learned.values())) if form.drop_constant else []
    features = [name for name in parts[paths[0]].features if name not in constant]
    if not features:
        raise InputError(f"Every feature of {parts[paths[0]].file} is constant.")
    categories = categories_of(features, learned, tested)
    no_text = np.array(
        [0 if categories.get(name, [None])[0] == "" else np.nan for name in features]
    )

    total = sum(part.outcomes["kept"] for part in parts.values())
    stratum, twins = np.empty(total, np.int32), np.empty((2, total), np.uint64)
    strata, done = _Strata(), 0
    missing: Counter[tuple[int, int]] = Counter()
    folder.mkdir()
    with (folder / "matrix.npy").open("wb") as matrix:
        header = {"descr": "<f4", "fortran_order": False, "shape": (total, len(features))}
        np.lib.format.write_array_header_1_0(matrix, header)
        for path, part in progress("store", parts.items(), unit=" files"):
            port = part.port
            for values, rows in exact_batches(path, features, categories):
                span = slice(done, done := done + len(values))
                twins[1, span] = row_hashes(values, bits=64)
                values = values.astype(np.float32)
                matrix.write(np.ascontiguousarray(values).data)
                twins[0, span] = row_hashes(values)
                ports = rows[port] if port else pa.chunked_array([pa.nulls(len(rows))])
                stratum[span] = strata.number(
                    part.file, path in test_paths, rows[part.label], ports
                )
                absent = np.isnan(values) | (values == no_text)
                for column in np.flatnonzero(absent.any(axis=0)).tolist():
                    missing.update((column, at) for at in stratum[span][absent[:, column]].tolist())
    np.save(folder / "stratum.npy", stratum)
    np.save(folder / "twins.npy", twins)
    table = strata.table(stratum)
    suffix = f" {form.normal_suffix}" if form.normal_suffix else ()
    counts_as_normal = [
        label for label in table["label"].unique() if label_key(label).endswith(suffix)
    ]
    table["also_normal"] = table["label"].isin(counts_as_normal)
    table.to_parquet(folder / "strata.parquet")
    pd.DataFrame(
        [(features[column], table["label"][at], cells) for (column, at), cells in missing.items()],
        columns=["feature", "label", "cells"],
    ).groupby(["feature", "label"], as_index=False).sum().to_parquet(folder / "missing.parquet")
    facts = {
        "features": features,
        "categories": categories,
        "constant": constant,
        "parts": [asdict(part) for part in parts.values()],
    }
    (folder / "store.json").write_text(json.dumps(facts), "utf-8")


def accounting(paths: Sequence[Path]) -> pd.DataFrame:
    """Each file's records by outcome."""
    return pd.DataFrame(
        [
            (part.file, outcome, rows)
            for part in map(Part.load, paths)
            for outcome, rows in part.outcomes.items()
        ],
        columns=["file", "outcome", "rows"],
    )


class _Strata:
    """Numbers the combinations of file, label and port in the order in which they appear."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, bool, str, str], int] = {}
        self._spellings: dict[str, str] = {}

    def number(
        self, file: str, test: bool, labels: pa.ChunkedArray, ports: pa.ChunkedArray
    ) -> NDArray[np.int32]:
        label, port = (
            column.cast(pa.string()).combine_chunks().fill_null("").dictionary_encode()
            for column in (labels, ports)
        )
        label_names = [
            self._spellings.setdefault(label_key(name), name)
            for name in label.dictionary.to_pylist()
        ]
        port_names = [
            name.removesuffix(".0").removesuffix(",0") for name in port.dictionary.to_pylist()
        ]
        width = len(port_names)
        codes, pairs = pd.factorize(np.asarray(label.indices) * width + np.asarray(port.indices))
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
