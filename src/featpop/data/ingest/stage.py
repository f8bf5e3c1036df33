"""Stream a raw file, or a piece of one, into Parquet, and account for every record."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from featpop.data.ingest.census import Census
from featpop.data.ingest.cleaning import Outcome
from featpop.data.ingest.dependence import day_first_options, groups_in, times_in
from featpop.data.ingest.ingested_file import GROUP_COLUMN, HOST_COLUMN, TIME_COLUMNS, IngestedFile
from featpop.data.ingest.labelling import match_report, with_incidents
from featpop.data.ingest.layout import ColumnLayout, ReadSettings
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.labels.incidents import Incidents, Matches
from featpop.io.labels.truth import read_truth, with_labels
from featpop.io.network.sensors import OTHER_EVENTS
from featpop.io.pieces import WHOLE, Piece

ROW_GROUP_BYTES = 12 << 20
"""The least size of a row group. Each costs milliseconds to write and read, whatever its size."""


def ingest(
    path: Path,
    ingested: Path,
    read_settings: ReadSettings,
    truth: Path | None = None,
    timezone: str | None = None,
    incidents: Path | None = None,
    piece: Piece = WHOLE,
) -> None:
    r"""Read, label and clean a raw file, and save its kept rows as an ingested file.

    The raw file is streamed, so it need not fit into memory. `IngestedFile.load` reads what was
    found out about it, such as how many records were dropped and why.

    Parameters
    ----------
    path : Path
        The raw file.
    ingested : Path
        The Parquet file to write.
    read_settings : ReadSettings
        How to read the raw file. It must name the label column.
    truth : Path, optional
        A list of attacks that labels the packets of a capture.
    timezone : str, optional
        The zone of the times that name none, for `truth` and `incidents`. For `truth`, the default
        is America/New_York.
    incidents : Path, optional
        A table of incidents that labels the rows. It is ignored if `truth` is passed.
    piece : Piece, optional
        The piece of a large raw file to read. By default the whole file is read.

    Raises
    ------
    InputError
        If the file is malformed, lacks a needed column, or exceeds one of `featpop.io.limits`.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     raw_file, target = Path(folder, "flows.csv"), Path(folder, "flows.parquet")
    ...     _ = raw_file.write_text("bytes,kind\n200,ok\n40,scan\n90,\n")
    ...     ingest(raw_file, target, ReadSettings(format="table", label="kind"))
    ...     ingested = IngestedFile.load(target)
    >>> ingested.features, ingested.outcomes["kept"], ingested.outcomes["no label"]
    (['bytes'], 2, 1)
    """
    source = read_settings.open(path, piece)
    incident_list = None
    matches = Matches()
    if truth:
        attacks = read_truth(truth, timezone or "America/New_York")
        source = with_labels(source, attacks, str(read_settings.label))
    elif incidents:
        incident_list = Incidents(incidents, timezone)
        source = with_incidents(source, read_settings, incident_list, matches)

    def write_file(census: Census, batches: Iterator[pa.RecordBatch]) -> None:
        with _open_writer(ingested, census) as writer:
            _write_rows(writer, census, batches)
            report = match_report(incident_list, matches) if incident_list else {}
            _describe_file(census, piece, report).save(writer)

    layout = ColumnLayout.of(source, read_settings)
    # Cells that are kept as text may have to be read as numbers later, which needs a decimal mark.
    keep_spelling = bool(source.decimal)
    Census.take(source, read_settings.format, layout, write_file, keep_spelling)


def _copied_fields(census: Census) -> list[pa.Field]:
    """Return the columns of the kept rows that are saved as they are."""
    return [field for field in census.schema if field.name not in census.layout.dependence_only]


def _open_writer(path: Path, census: Census) -> pq.ParquetWriter:
    """Start a Parquet file for the copied columns, followed by those of the groups and times."""
    fields = _copied_fields(census)
    if census.layout.groups:
        fields += [pa.field(GROUP_COLUMN, pa.uint64()), pa.field(HOST_COLUMN, pa.uint64())]
    n_time_columns = len(day_first_options(census.layout, census.file_format))
    fields += [pa.field(name, pa.float64()) for name in TIME_COLUMNS[:n_time_columns]]
    float_columns = [field.name for field in fields if field.type == pa.float64()]
    # A missing number is NaN, so a column of floats needs no nulls.
    schema = pa.schema(field.with_nullable(field.name not in float_columns) for field in fields)
    # These options make the file quickest to write.
    return pq.ParquetWriter(
        path,
        schema,
        use_dictionary=[*census.text_summaries, census.layout.label],
        use_byte_stream_split=float_columns,
        compression="lz4",
        write_statistics=False,
        write_batch_size=1 << 16,
    )


def _write_rows(
    writer: pq.ParquetWriter, census: Census, batches: Iterator[pa.RecordBatch]
) -> None:
    """Write the kept rows with their groups and times, and refuse columns that are unusable."""
    source, layout = census.source, census.layout
    copied_names = [field.name for field in _copied_fields(census)]
    categories: dict[str, set[str]] = {name: set() for name in census.text_summaries}
    # An earlier pass may have shown damaged numbers, which as text would pass for categories.
    _refuse_damaged_numbers(census)
    for rows in _row_groups(batches):
        columns = [rows[name] for name in copied_names]
        columns += groups_in(rows, layout)
        columns += times_in(rows, layout, census.file_format, source.decimal)
        writer.write_batch(pa.record_batch(columns, writer.schema))
        for name, seen in categories.items():
            seen.update(rows[name].unique().to_pylist())
            if len(seen) > limits.CATEGORIES:
                raise InputError(
                    f"{source.path}: {name!r} has more than the limit of {limits.CATEGORIES:,}"
                    " categories. If it is an identifier, list it under data.drop."
                )
    _refuse_damaged_numbers(census)


def _row_groups(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Concatenate batches so that each but the last has at least `ROW_GROUP_BYTES`."""
    waiting: list[pa.RecordBatch] = []
    for rows in batches:
        waiting.append(rows)
        if sum(batch.get_total_buffer_size() for batch in waiting) >= ROW_GROUP_BYTES:
            rows = pa.concat_batches(waiting)
            waiting = []  # The small batches are freed before the large one is written.
            yield rows
    if waiting:
        yield pa.concat_batches(waiting)


def _refuse_damaged_numbers(census: Census) -> None:
    for name, summary in census.summaries.items():
        if summary.damaged_number:
            raise InputError(
                f"{census.source.path}: the numbers in {name!r} look damaged, as by a spreadsheet:"
                f" {summary.damaged_number}. Get the original file, or list the column under"
                " data.drop."
            )


def _describe_file(census: Census, piece: Piece, incident_report: dict[str, Any]) -> IngestedFile:
    """Return the description of an ingested file, from its complete census."""
    source, layout, file_format = census.source, census.layout, census.file_format
    summaries = {
        name: census.text_summaries.get(name) or census.numeric_summaries[name]
        for name in layout.features
    }
    meanings = file_format.meanings(
        source.header, {name: summaries[name].high for name in summaries}
    )
    outcome_names = [*map(str, Outcome), "comment", OTHER_EVENTS]
    return IngestedFile(
        file=str(source.path),
        bytes=source.path.stat().st_size,
        sha256=_sha256(source.path) if piece.hashes else "",
        label=str(layout.label),
        port=layout.port,
        features=sorted(layout.features, key=layout.at.__getitem__),
        numbers={name: summary for name, summary in summaries.items() if not summary.is_text},
        meanings={name: meanings[name] for name in layout.features if name in meanings},
        traits=[name for name in layout.features if file_format.is_trait(name, source.header)],
        groups=layout.groups,
        time=layout.time,
        decimal=source.decimal,
        left_out=layout.left_out,
        outcomes={name: census.outcomes[name] for name in outcome_names},
        labels={label: dict(outcomes) for label, outcomes in census.labels.items()},
        header=list(source.written),
        incidents=incident_report,
        piece=piece.number,
        reader_warnings=source.warnings(),
    )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
