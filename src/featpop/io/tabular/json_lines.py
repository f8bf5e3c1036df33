"""JSON with an object for each row. Nested keys are joined by dots."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from featpop.errors import InputError, quoted_list
from featpop.io.formats import Format
from featpop.io.network import sensors
from featpop.io.source import Blocks, Cells, Source, of_columns
from featpop.io.tabular.records import plain
from featpop.io.tabular.text import Lines

OTHER_EVENTS = "no flow record"
ROWS_TO_WARN = 100
"""A pipe may never end, so the keys that it lacks are named after so many rows."""


def json_lines(text: Lines, form: Format, expected: Sequence[str] | None = None) -> Source:
    """The header takes a pass of its own, since a key may first occur late.

    A pipe allows no such pass. It has the `expected` columns, and its damaged lines are empty rows.
    """
    skipped = Counter[str]()

    def blocks() -> Blocks:
        if form.sensor == "nfdump":
            return sensors.one_to_a_line(text.blocks())
        return sensors.flow_events(text.blocks()) if form.sensor else text.blocks()

    def tables() -> Iterator[pa.Table]:
        for lines, block in blocks():
            try:
                table = _parsed(block)
            except pa.ArrowInvalid as error:
                if expected is None:
                    raise InputError(
                        f"{text.path}: {error} (line {lines.start} is row 0). Each line must be one"
                        " object."
                    ) from None
                yield from map(_parsed_or_empty, filter(bytes.strip, block.splitlines()))
                continue
            skipped[OTHER_EVENTS] += (len(lines) - len(table)) * (form.sensor == "suricata")
            if len(table):
                yield table

    def batches(wanted: list[int]) -> Iterator[list[pa.Array]]:
        skipped.clear()
        unseen, rows = {form.rename(name) for name in expected or ()}, 0
        for table in tables():
            if form.sensor or expected:
                own, keys = _by_name(table, form), [form.rename(header[at]) for at in wanted]
            else:
                own, keys = _columns(table), [header[at] for at in wanted]
            unseen, rows = unseen - own.keys(), rows + len(table)
            if unseen and rows >= ROWS_TO_WARN:
                print(
                    f"warning: none of {rows:,} rows has {quoted_list(sorted(unseen))}.",
                    file=sys.stderr,
                )
                unseen.clear()
            yield [plain(own[key] if key in own else pa.nulls(len(table))) for key in keys]

    header = list(expected or dict.fromkeys(n for table in tables() for n in table.column_names))
    if form.sensor:  # which leaves out a key where it has no value
        if not header:
            raise InputError(f"{text.path} has no flow record.")
        header = list({form.rename(n): n for n in (*form.features, *header)}.values())
    source = of_columns(text.path, header, batches)

    def read(wanted: Collection[int], numbers: Collection[int]) -> Iterator[Cells]:
        for cells in source.read(wanted, numbers):
            yield replace(cells, skipped=+skipped)
            skipped.clear()

    return replace(source, read=read)


def _parsed(block: bytes) -> pa.Table:
    if not block.strip():
        return pa.table({})

    def read(schema: pa.Schema | None) -> pa.Table:
        options = pa.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        return pa.json.read_json(pa.BufferReader(block), options, pa.json.ParseOptions(schema))

    table = read(None)
    # Arrow takes some text for times, and forgets their zones.
    if (schema := pa.schema(map(_without_times, table.schema))) != table.schema:
        table = read(schema)
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _parsed_or_empty(line: bytes) -> pa.Table:
    with suppress(pa.ArrowInvalid):
        return _parsed(line)
    return pa.table({"": pa.nulls(1)})


def _without_times(field: pa.Field) -> pa.Field:
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_without_times, field.type)))
    return field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field


def _columns(table: pa.Table) -> dict[str, pa.Array]:
    return {n: c.combine_chunks() for n, c in zip(table.column_names, table.columns, strict=True)}


def _by_name(table: pa.Table, form: Format) -> dict[str, pa.Array]:
    """By the format's names. Keys that share one, as those of IPv4 and IPv6 do, are joined."""
    columns: dict[str, pa.Array] = {}
    for key, cells in _columns(table).items():
        name = form.rename(key)
        columns[name] = (
            pc.coalesce(plain(columns[name]), plain(cells)) if name in columns else cells
        )
    return sensors.with_duration(columns) if form.sensor == "nfdump" else columns
