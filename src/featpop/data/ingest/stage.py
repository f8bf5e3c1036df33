"""Stream a file, or a piece of one, into Parquet, and account for every record."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from featpop.data.ingest.census import Census
from featpop.data.ingest.cleaning import Outcome
from featpop.data.ingest.dependence import date_orders, groups_in, times_in
from featpop.data.ingest.ingested_file import GROUP, HOST, TIMES, IngestedFile
from featpop.data.ingest.labelling import record, with_incidents
from featpop.data.ingest.layout import ColumnLayout, ReadSettings
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.labels.incidents import Incidents, Matches
from featpop.io.labels.truth import read_truth, with_labels
from featpop.io.pieces import WHOLE, Piece
from featpop.io.tabular.json_lines import OTHER_EVENTS

ROW_GROUP_BYTES = 12 << 20
"""Each row group costs some milliseconds here and in every reader, whatever its size."""


def ingest(
    path: Path,
    part: Path,
    read_settings: ReadSettings,
    truth: Path | None = None,
    timezone: str | None = None,
    incidents: Path | None = None,
    piece: Piece = WHOLE,
) -> None:
    """`truth` or `incidents` label the rows, and `timezone` is that of times that name none."""
    source = read_settings.open(path, piece)
    matched: Callable[[], dict[str, Any]] = dict
    if truth:
        attacks = read_truth(truth, timezone or "America/New_York")
        source = with_labels(source, attacks, str(read_settings.label))
    elif incidents:
        listed, matches = Incidents(incidents, timezone), Matches()
        source = with_incidents(source, read_settings, listed, matches)
        matched = partial(record, listed, matches)
    layout = ColumnLayout.of(source, read_settings)
    write = partial(_write, part, matched, piece)
    # Without a known decimal mark, cells cannot be left to be read as numbers later.
    Census.take(source, read_settings.format, layout, write, keep_spelling=bool(source.decimal))


def _write(
    target: Path,
    matched: Callable[[], dict[str, Any]],
    piece: Piece,
    census: Census,
    batches: Iterator[pa.RecordBatch],
) -> None:
    source, layout = census.source, census.layout
    categories: dict[str, set[str]] = {name: set() for name in census.text}
    added = [(GROUP, pa.uint64()), (HOST, pa.uint64())] * bool(layout.groups)
    added += [(name, pa.float64()) for name in TIMES[: len(date_orders(layout, census.form))]]
    stored = [field for field in census.schema if field.name not in layout.for_dependence]
    schema = pa.schema([*stored, *added])
    floats = [field.name for field in schema if field.type == pa.float64()]
    # A missing number is NaN, not null. These options make a file the quickest to write.
    schema = pa.schema(field.with_nullable(field.name not in floats) for field in schema)
    options = {"write_statistics": False, "compression": "lz4", "use_byte_stream_split": floats}
    options |= {"write_batch_size": 1 << 16}
    with pq.ParquetWriter(
        target, schema, use_dictionary=[*census.text, layout.label], **options
    ) as writer:
        _refuse_damaged_numbers(census)
        for rows in _joined(batches):
            columns = [*(rows[field.name] for field in stored), *groups_in(rows, layout)]
            columns += times_in(rows, layout, census.form, source.decimal)
            writer.write_batch(pa.record_batch(columns, schema))
            for name, seen in categories.items():
                seen.update(rows[name].unique().to_pylist())
                if len(seen) > limits.CATEGORIES:
                    raise InputError(
                        f"{source.path}: {name!r} has more than the limit of {limits.CATEGORIES:,}"
                        " categories. If it is an identifier, list it under data.drop."
                    )
        _refuse_damaged_numbers(census)
        order = [*map(str, Outcome), "comment", OTHER_EVENTS]
        summaries = {
            name: census.text.get(name) or census.numbers[name] for name in layout.features
        }
        meanings = census.form.meanings(source.header)
        IngestedFile(
            file=str(source.path),
            bytes=source.path.stat().st_size,
            sha256=_sha256(source.path) if piece.hashes else "",
            label=str(layout.label),
            port=layout.port,
            features=sorted(layout.features, key=layout.at.__getitem__),
            numbers={name: own for name, own in summaries.items() if not own.is_text},
            meanings={name: meanings[name] for name in layout.features if name in meanings},
            traits=[name for name in layout.features if census.form.is_trait(name, source.header)],
            groups=layout.groups,
            time=layout.time,
            decimal=source.decimal,
            left_out=layout.left_out,
            outcomes={name: census.outcomes[name] for name in order},
            header=list(source.written),
            incidents=matched(),
            piece=piece.number,
            labels={label: dict(own) for label, own in census.labels.items()},
        ).save(writer)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _joined(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    waiting: list[pa.RecordBatch] = []
    for rows in batches:
        waiting.append(rows)
        if sum(own.get_total_buffer_size() for own in waiting) >= ROW_GROUP_BYTES:
            rows, waiting = pa.concat_batches(waiting), []
            yield rows
    if waiting:
        yield pa.concat_batches(waiting)


def _refuse_damaged_numbers(census: Census) -> None:
    for name, summary in (census.text | census.numbers).items():
        if summary.regrouped:
            raise InputError(
                f"{census.source.path}: the numbers in {name!r} look damaged, as by a spreadsheet:"
                f" {summary.regrouped}. Get the original file, or list the column under data.drop."
            )
