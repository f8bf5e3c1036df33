"""An ingested file, or a piece of one: its kept rows in Parquet, and its facts in the footer."""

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

GROUP, HOST, TIMES = " group", " host", (" time", " time, month first")
"""Columns of a part. No file's column starts with a space."""


@dataclass(frozen=True)
class IngestedFile:
    file: str
    bytes: int
    sha256: str
    label: str
    port: str | None
    features: list[str]
    """In the file's own order."""
    numbers: dict[str, Summary]
    """The features that are numbers in this file. A few of them are still stored as text."""
    meanings: dict[str, str]
    traits: list[str]
    groups: list[str]
    time: str | None
    """The columns that gave its rows their groups and times."""
    decimal: str | None
    left_out: list[str]
    outcomes: dict[str, int]
    """Records by what became of them: `kept`, or why they were dropped."""
    labels: dict[str, dict[str, int]]
    """The same for each label."""
    header: list[str] = field(default_factory=list)
    """As the file writes it."""
    incidents: dict[str, Any] = field(default_factory=dict)
    """Those that match none of its rows, as `featpop.data.ingest.labelling` records them."""
    piece: int = 0
    """The number of its `Piece`. Only the one that hashes the file has `sha256`."""

    def save(self, writer: pq.ParquetWriter) -> None:
        writer.add_key_value_metadata({"featpop": json.dumps(asdict(self))})

    @classmethod
    def load(cls, path: Path) -> "IngestedFile":
        return cls.of(json.loads(pq.read_metadata(path).metadata[b"featpop"]))

    @classmethod
    def of(cls, facts: dict[str, Any]) -> "IngestedFile":
        facts["numbers"] = {name: Summary(**own) for name, own in facts["numbers"].items()}
        return cls(**facts)

    def column(self, feature: str) -> str:
        """This file's spelling of a feature."""
        return str(find_column(feature, self.features))


def by_file(parts: Mapping[Path, IngestedFile]) -> list[dict[Path, IngestedFile]]:
    """The pieces of each raw file."""
    files: list[dict[Path, IngestedFile]] = []
    for path, part in parts.items():
        if not part.piece:
            files.append({})
        files[-1][path] = part
    return files


def joined(pieces: Mapping[Path, IngestedFile]) -> IngestedFile:
    """A whole file's facts. Of the reasons to drop a record, it has only those that occur."""
    whole, *others = deepcopy(list(pieces.values()))
    for part in others:
        _add(whole.outcomes, part.outcomes)
        for label, outcomes in part.labels.items():
            _add(whole.labels.setdefault(label, {}), outcomes)
        for name, summary in whole.numbers.items():
            summary.merge(part.numbers[name])
    outcomes = {name: rows for name, rows in whole.outcomes.items() if rows or name == "kept"}
    return replace(whole, outcomes=outcomes, sha256=[whole, *others][-1].sha256)


def _add(total: dict[str, int], counts: dict[str, int]) -> None:
    total |= {key: total.get(key, 0) + count for key, count in counts.items()}


def prepared_batches(
    path: Path, preparation: Preparation, rows: RowIndices | None = None
) -> Iterator[NDArray[np.float64]]:
    """An ingested file's exact values: all, or those of these rows, whose numbers ascend."""
    part, file, end = IngestedFile.load(path), pq.ParquetFile(path), 0
    columns = {name: part.column(name) for name in preparation.names}
    for group in range(file.num_row_groups):
        start, end = end, end + file.metadata.row_group(group).num_rows
        own = None if rows is None else rows[slice(*rows.searchsorted((start, end)))] - start
        if own is None or len(own):
            table = file.read_row_group(group, list(columns.values()), use_threads=False)
            table = (table if own is None else table.take(own)).combine_chunks()
            cells = {name: table[column].chunk(0) for name, column in columns.items()}
            yield preparation.transform(cells, part.decimal)
