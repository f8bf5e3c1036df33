"""Stream one file into Parquet, and account for every record."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from featpop.data import limits
from featpop.data.cleaning import Layout, Outcome, cleaned, with_text_columns
from featpop.data.formats import FORMATS, Format
from featpop.data.part import Part
from featpop.data.reader import Source, open_source
from featpop.data.truth import Attack, with_labels
from featpop.errors import InputError
from featpop.progress import progress


def ingest(
    path: Path,
    target: Path,
    *,
    format: str,
    label: str,
    drop: Collection[str],
    port: str | None = None,
    where: Mapping[str, list[str]] = {},
    sender: str | None = None,
    attacks: Sequence[Attack] = (),
) -> None:
    form = FORMATS[format]
    source = open_source(path, form)
    if attacks:
        source = with_labels(source, attacks, label)
    layout = Layout.of(source, form, label, drop, port, where, sender)
    with_text_columns(partial(_write, source, form, layout, target))


def _write(source: Source, form: Format, layout: Layout, target: Path, text: list[str]) -> None:
    schema = pa.schema(
        [(name, pa.string() if name in text else pa.float64()) for name in layout.features]
        + [(name, pa.string()) for name in (*layout.context, layout.label)]
    )
    counts, values = np.zeros(len(Outcome), np.int64), _Values(source.path, layout, text)
    options = {
        "use_dictionary": [*text, layout.label],
        "write_statistics": False,
        "compression": "lz4",
    }
    with (
        pq.ParquetWriter(target, schema, **options) as writer,
        progress(source.path.name, unit=" rows", unit_scale=True) as bar,
    ):
        for batch in cleaned(source, form, layout, text):
            rows = pa.record_batch([batch.columns[name] for name in schema.names], schema)
            rows = rows.filter(batch.outcomes == Outcome.KEPT)
            if len(rows):
                values.add(rows)
                writer.write_batch(rows)
            counts += np.bincount(batch.outcomes, minlength=len(Outcome))
            bar.update(len(batch.outcomes))
        counts[Outcome.BLANK] += len(source.skipped)
        outcomes = {str(o): int(counts[o]) for o in Outcome if counts[o] or o == Outcome.KEPT}
        if counts.sum() == counts[Outcome.BLANK]:
            raise InputError(f"{source.path} has a header but no rows.")
        # A filter may well leave nothing of one file among several.
        if not counts[Outcome.KEPT] and not counts[Outcome.OUTSIDE_THE_FILTER]:
            reasons = ", ".join(f"{why}: {rows:,}" for why, rows in outcomes.items() if rows)
            raise InputError(f"{source.path}: every row was dropped ({reasons}).")
        with source.path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        Part(
            file=str(source.path),
            bytes=source.path.stat().st_size,
            sha256=sha256,
            label=layout.label,
            port=layout.port,
            features=layout.features,
            text=text,
            constant=values.constant(),
            decimal=source.decimal,
            left_out=layout.left_out,
            outcomes=outcomes,
        ).save(writer)


class _Values:
    """Enough of each column's distinct values to tell the constant ones, and those past a limit."""

    def __init__(self, path: Path, layout: Layout, text: Collection[str]) -> None:
        self._path, self._label, self._text = path, layout.label, {*text, layout.label}
        self._seen: dict[str, set[str | float]] = {
            n: set() for n in (*layout.features, layout.label)
        }

    def add(self, rows: pa.RecordBatch) -> None:
        for name, seen in self._seen.items():
            if name in self._text:
                seen.update(rows[name].fill_null("").unique().to_pylist())
            elif len(seen) < 2:
                seen.update(
                    end for end in pc.min_max(rows[name]).as_py().values() if np.isfinite(end)
                )
            if name == self._label and len(seen) > limits.LABELS:
                raise InputError(
                    f"{self._path}: {name!r} has more than the limit of {limits.LABELS:,} labels. "
                    "Is it the right data.label?"
                )
            if len(seen) > limits.CATEGORIES:
                raise InputError(
                    f"{self._path}: {name!r} has more than the limit of {limits.CATEGORIES:,} "
                    "categories. If it is an identifier, list it under data.drop."
                )

    def constant(self) -> dict[str, list[str | float]]:
        return {
            n: list(seen) for n, seen in self._seen.items() if len(seen) < 2 and n != self._label
        }
