"""Stream one file into Parquet, and account for every record."""

import hashlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from featpop.data.cleaning import Layout, Outcome, cleaned
from featpop.data.formats import FORMATS
from featpop.data.part import Part
from featpop.data.reader import open_source
from featpop.errors import InputError
from featpop.progress import progress


def ingest(path: Path, target: Path, *, format: str, label: str, drop: Collection[str]) -> None:
    form = FORMATS[format]
    source = open_source(path)
    layout = Layout.of(source, form, label, drop)
    text: list[str] = []
    schema = pa.schema(
        [(name, pa.string() if name in text else pa.float64()) for name in layout.features]
        + [(name, pa.string()) for name in (*layout.context, layout.label)]
    )
    counts = np.zeros(len(Outcome), np.int64)
    with (
        pq.ParquetWriter(
            target,
            schema,
            use_dictionary=[*text, layout.label],
            write_statistics=False,
            compression="lz4",
        ) as writer,
        progress(path.name, unit=" rows", unit_scale=True) as bar,
    ):
        for batch in cleaned(source, form, layout, text):
            rows = pa.record_batch([batch.columns[name] for name in schema.names], schema)
            writer.write_batch(rows.filter(batch.outcomes == Outcome.KEPT))
            counts += np.bincount(batch.outcomes, minlength=len(Outcome))
            bar.update(len(rows))
        if not counts.any():
            raise InputError(f"{path} has a header but no rows.")
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        Part(
            file=str(path),
            bytes=path.stat().st_size,
            sha256=sha256,
            label=layout.label,
            features=layout.features,
            text=text,
            context=layout.context,
            left_out=layout.left_out,
            outcomes={str(o): int(counts[o]) for o in Outcome if counts[o] or o == Outcome.KEPT},
        ).save(writer)
