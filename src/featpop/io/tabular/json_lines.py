"""Read JSON that has one object for each row. The keys of nested objects are joined by dots."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from featpop.errors import InputError, quoted_list
from featpop.io.formats import Format
from featpop.io.network import sensors
from featpop.io.network.sensors import OTHER_EVENTS
from featpop.io.source import Blocks, Cells, Source, source_from_columns
from featpop.io.tabular.records import as_numbers_or_text
from featpop.io.tabular.text import TextInput

ROWS_BEFORE_WARNING = 100
"""A pipe may never end, so a warning names the keys that it still lacks after this many rows."""


def json_lines_source(
    text: TextInput, file_format: Format, pipe_columns: Sequence[str] | None = None
) -> Source:
    """Open JSON lines as a table.

    A file is read once just to collect its header, because a key may first occur late. A pipe
    cannot be read twice, so its header is `pipe_columns`. A damaged line is an error in a file, but
    an empty row in a pipe.
    """
    reader = _JsonReader(text, file_format, pipe_columns)
    header = reader.read_header()
    source = source_from_columns(
        text.path, header, lambda positions: reader.read_columns([header[i] for i in positions])
    )

    def read(wanted: Collection[int], likely_numeric: Collection[int]) -> Iterator[Cells]:
        for cells in source.read(wanted, likely_numeric):
            yield replace(cells, skipped=+reader.skipped)  # The plus copies it, without zeros.
            reader.skipped.clear()
        if pipe_columns and reader.skipped.total():
            # A pipe cannot be read ahead, so a batch without rows counts its last events.
            no_cells = dict.fromkeys(wanted, pa.array([], pa.string()))
            yield Cells(no_cells, np.zeros(0, np.intp), lambda _: str(text.path), +reader.skipped)

    return replace(source, read=read)


@dataclass(frozen=True)
class _JsonReader:
    """Parses the JSON of one file or pipe."""

    text: TextInput
    file_format: Format
    pipe_columns: Sequence[str] | None
    skipped: Counter[str] = field(default_factory=Counter)
    """How many lines were not rows, by the reason, since the last batch was handed on."""

    def read_header(self) -> list[str]:
        """Return the names of the columns, which for a file takes a pass over all its lines."""
        if self.pipe_columns:
            header = list(self.pipe_columns)
        else:
            keys = (key for table in self._tables() for key in table.column_names)
            header = list(dict.fromkeys(keys))
        if not self.file_format.sensor:
            return header
        if not header:
            raise InputError(f"{self.text.path} has no flow record.")
        # A sensor omits the keys that have no value, so all of the format's features are added.
        # Of several keys for one column, the last supplies the heading.
        keys_by_name = {
            self.file_format.rename(key): key for key in (*self.file_format.features, *header)
        }
        return list(keys_by_name.values())

    def read_columns(self, names: list[str]) -> Iterator[list[pa.Array]]:
        """Yield the named columns for each batch of rows. A missing key gives a null cell."""
        self.skipped.clear()
        uses_format_names = bool(self.file_format.sensor or self.pipe_columns)
        if uses_format_names:
            names = [self.file_format.rename(name) for name in names]
        unseen_names = {self.file_format.rename(name) for name in self.pipe_columns or ()}
        row_count = 0
        tables = self._tables()
        if self.file_format.sensor == "suricata" and self.pipe_columns is None:
            tables = _reading_one_ahead(tables)
        for table in tables:
            columns = _columns_by_key(table)
            if uses_format_names:
                columns = _with_format_names(columns, self.file_format)
            unseen_names -= columns.keys()
            row_count += len(table)
            if unseen_names and row_count >= ROWS_BEFORE_WARNING:
                print(
                    f"warning: none of {row_count:,} rows has {quoted_list(sorted(unseen_names))}.",
                    file=sys.stderr,
                )
                unseen_names.clear()
            yield [
                as_numbers_or_text(columns[name] if name in columns else pa.nulls(len(table)))
                for name in names
            ]

    def _blocks(self) -> Blocks:
        """Yield the text in blocks in which each line is empty or is meant to be one row."""
        if self.file_format.sensor == "nfdump":
            return sensors.nfdump_json_as_lines(self.text.blocks())
        if self.file_format.sensor == "suricata":
            return sensors.only_flow_events(self.text.blocks())
        return self.text.blocks()

    def _tables(self) -> Iterator[pa.Table]:
        """Yield a table for each block that has rows, or for each line of a pipe's damaged one."""
        for line_numbers, block in self._blocks():
            try:
                tables = [_parse_block(block)]
            except pa.ArrowInvalid as error:
                if self.pipe_columns is None:
                    raise InputError(
                        f"{self.text.path} is not valid JSON: {error} (where row 0 is line"
                        f" {line_numbers.start}). Each line must be one object."
                    ) from None
                tables = [_parse_line(line) for line in block.splitlines() if line.strip()]
            if self.file_format.sensor == "suricata":
                self.skipped[OTHER_EVENTS] += len(line_numbers) - sum(map(len, tables))
            yield from filter(len, tables)


def _reading_one_ahead(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Yield each table only once the next one has been read, or the file has ended.

    The events that follow the last flow have then been counted when the last batch is handed on.
    """
    return (table for table, _ in pairwise(chain(tables, [None])))


def _parse_block(block: bytes) -> pa.Table:
    """Parse JSON lines into a flat table, in which times stay text."""
    if not block.strip():
        return pa.table({})

    def parse(schema: pa.Schema | None) -> pa.Table:
        options = pa.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        return pa.json.read_json(pa.BufferReader(block), options, pa.json.ParseOptions(schema))

    table = parse(schema=None)
    # Arrow takes some text for times, and then forgets their zones.
    schema = pa.schema(map(_with_times_as_text, table.schema))
    if schema != table.schema:
        table = parse(schema)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _parse_line(line: bytes) -> pa.Table:
    """Parse one line. If it is damaged, return a table of one empty row."""
    with suppress(pa.ArrowInvalid):
        return _parse_block(line)
    return pa.table({"": pa.nulls(1)})


def _with_times_as_text(column: pa.Field) -> pa.Field:
    """Return a field of a schema with strings in place of timestamps, also in nested objects."""
    if pa.types.is_struct(column.type):
        return column.with_type(pa.struct(map(_with_times_as_text, column.type)))
    return column.with_type(pa.string()) if pa.types.is_timestamp(column.type) else column


def _columns_by_key(table: pa.Table) -> dict[str, pa.Array]:
    return {
        key: column.combine_chunks()
        for key, column in zip(table.column_names, table.columns, strict=True)
    }


def _with_format_names(columns: dict[str, pa.Array], file_format: Format) -> dict[str, pa.Array]:
    """Return the columns under the format's names, and with a duration for a sensor's flows.

    Keys that share one name, as those of IPv4 and IPv6 addresses do, are merged into one column.
    """
    renamed: dict[str, pa.Array] = {}
    for key, cells in columns.items():
        name = file_format.rename(key)
        if name in renamed:
            cells = pc.coalesce(as_numbers_or_text(renamed[name]), as_numbers_or_text(cells))
        renamed[name] = cells
    return sensors.with_duration(renamed, file_format)
