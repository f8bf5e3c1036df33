"""Describe and read an ingested file: the kept rows of a raw file or of a piece, as Parquet."""

import json
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featpop.arrays import RowIndices
from featpop.data.ingest.preparation import Preparation
from featpop.data.ingest.summary import Summary
from featpop.io.names import find_column

# Ingest adds these columns. Their names start with a space, which no column of a raw file does.
GROUP_COLUMN = " group"
HOST_COLUMN = " host"
TIME_COLUMNS = (" time", " time, month first")


@dataclass(frozen=True)
class IngestedFile:
    """What ingest found out about a raw file or a piece. It is saved in the Parquet footer."""

    file: str
    """The path of the raw file."""
    bytes: int
    """The size of the whole raw file."""
    sha256: str
    """The digest of the whole raw file. If it has several pieces, only the last one gives it."""
    label: str
    """The name of the label column."""
    port: str | None
    """The name of the port column."""
    features: list[str]
    """The names of the features, in the order of the raw file's columns."""
    numbers: dict[str, Summary]
    """The summary of each feature that is numeric in this file. A few are still stored as text."""
    meanings: dict[str, str]
    """The format's description of each feature that it knows."""
    traits: list[str]
    """The features that are machine traits."""
    groups: list[str]
    """The columns of the raw file that gave the rows their groups."""
    time: str | None
    """The column of the raw file that gave the rows their times."""
    decimal: str | None
    """The decimal mark, or None if the first rows of the file did not show it."""
    left_out: list[str]
    """The columns that the format or the read settings exclude from the features."""
    outcomes: dict[str, int]
    """The number of records by outcome, which is `kept` or the reason why they were dropped."""
    labels: dict[str, dict[str, int]]
    """The number of each label's rows by outcome."""
    header: list[str] = field(default_factory=list)
    """The column names as the raw file writes them."""
    incidents: dict[str, Any] = field(default_factory=dict)
    """The result of `labelling.match_report`. It is empty unless incidents labelled the file."""
    piece: int = 0
    """The number of the piece, counted from 0."""
    reader_warnings: list[str] = field(default_factory=list)
    """Sentences on what the rows do not show of the raw file, such as the inside of a tunnel."""

    def save(self, writer: pq.ParquetWriter) -> None:
        """Add this description to the footer of a Parquet file that is being written."""
        writer.add_key_value_metadata({"featpop": json.dumps(asdict(self))})

    @classmethod
    def load(cls, path: Path) -> "IngestedFile":
        """Read the description from the footer of an ingested file."""
        return cls.from_dict(json.loads(pq.read_metadata(path).metadata[b"featpop"]))

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "IngestedFile":
        """Rebuild a description from what `dataclasses.asdict` made of it."""
        summaries = {name: Summary(**counts) for name, counts in fields["numbers"].items()}
        return replace(cls(**fields), numbers=summaries)

    def column(self, feature: str) -> str:
        """Return this file's spelling of a feature's name."""
        return str(find_column(feature, self.features))


def pieces_by_raw_file(files: Mapping[Path, IngestedFile]) -> list[dict[Path, IngestedFile]]:
    """Group ingested files by their raw file, whose pieces must follow each other in order."""
    raw_files: list[dict[Path, IngestedFile]] = []
    for path, ingested in files.items():
        if ingested.piece == 0:
            raw_files.append({})
        raw_files[-1][path] = ingested
    return raw_files


def merge_pieces(pieces: Mapping[Path, IngestedFile]) -> IngestedFile:
    """Return the description of a whole raw file, from those of its pieces.

    Its `outcomes` list `kept`, and only those reasons to drop a record that occur.
    """
    descriptions = deepcopy(list(pieces.values()))
    merged = descriptions[0]
    for piece in descriptions[1:]:
        _add_counts(merged.outcomes, piece.outcomes)
        for label, outcomes in piece.labels.items():
            _add_counts(merged.labels.setdefault(label, {}), outcomes)
        for name, summary in merged.numbers.items():
            summary.merge(piece.numbers[name])
    outcomes = {outcome: n for outcome, n in merged.outcomes.items() if n or outcome == "kept"}
    return replace(merged, outcomes=outcomes, sha256=descriptions[-1].sha256)


def _add_counts(totals: dict[str, int], counts: Mapping[str, int]) -> None:
    for key, count in counts.items():
        totals[key] = totals.get(key, 0) + count


def rows_in_range(rows: RowIndices, start: int, stop: int) -> RowIndices:
    """Return those of the ascending row indices that are in a range, counted from its start.

    >>> rows_in_range(np.array([2, 10, 13, 20]), 10, 20).tolist()
    [0, 3]
    """
    first, last = rows.searchsorted((start, stop))
    return rows[first:last] - start


def prepared_batches(
    path: Path, preparation: Preparation, rows: RowIndices | None = None
) -> Iterator[NDArray[np.float64]]:
    """Yield the exact feature values of an ingested file, as one matrix for each row group.

    `rows` selects some rows by their ascending positions in this file. By default all are read.
    """
    ingested = IngestedFile.load(path)
    parquet_file = pq.ParquetFile(path)
    column_of_feature = {name: ingested.column(name) for name in preparation.names}
    columns = list(column_of_feature.values())
    stop = 0
    for row_group in range(parquet_file.num_row_groups):
        start = stop
        stop = start + parquet_file.metadata.row_group(row_group).num_rows
        wanted_rows = None if rows is None else rows_in_range(rows, start, stop)
        if wanted_rows is not None and not len(wanted_rows):
            continue
        table = parquet_file.read_row_group(row_group, columns, use_threads=False)
        if wanted_rows is not None:
            table = table.take(wanted_rows)
        table = table.combine_chunks()
        cells = {name: table[column].chunk(0) for name, column in column_of_feature.items()}
        yield preparation.transform(cells, ingested.decimal)
