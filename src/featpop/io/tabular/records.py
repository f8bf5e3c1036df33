"""Tables that a library reads whole rows of: Parquet, frames and ARFF."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import arff
import pyarrow as pa
import pyarrow.parquet as pq

from featpop.errors import InputError
from featpop.io.cells import texts
from featpop.io.files import readable
from featpop.io.source import BATCH_ROWS, Source, in_batches, of_columns, of_records
from featpop.io.tabular.text import BLOCK_BYTES, Lines


def parquet(path: Path) -> Source:
    header = pq.read_schema(path).names

    def batches(wanted: list[int]) -> Iterator[list[pa.Array]]:
        rows, names = max(1, BLOCK_BYTES // (4 * len(wanted))), [header[at] for at in wanted]
        by_name = len(set(header)) == len(header)
        with readable(path):
            file = pq.ParquetFile(path)
            for batch in file.iter_batches(rows, None, names if by_name else None, False):
                yield [plain(cells) for cells in batch.select(names if by_name else wanted).columns]

    return of_columns(path, header, batches)


def in_memory(frame: Any) -> Source:
    """A pandas frame, whose cells are then read as a file's."""

    def cells(column: Any) -> pa.Array:
        if column.dtype.kind in "iuf":
            return pa.array(column.to_numpy(float, na_value=float("nan")), from_pandas=True)
        return pa.array(column.astype("string").to_numpy(object, na_value=None), pa.string())

    def batches(wanted: list[int]) -> Iterator[list[pa.Array]]:
        for start in range(0, len(frame), BATCH_ROWS):
            yield [cells(frame.iloc[start : start + BATCH_ROWS, at]) for at in wanted]

    return of_columns(Path("The frame"), [str(name).strip() for name in frame.columns], batches)


def plain(cells: pa.Array) -> pa.Array:
    """Numbers stay numbers, and every other type becomes text."""
    kind, types = cells.type, pa.types
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    return cells if is_number or types.is_boolean(kind) else texts(cells)


def arff_table(text: Lines) -> Source:
    @contextmanager
    def loaded() -> Iterator[dict[str, Any]]:
        last = 0

        def lines() -> Iterator[str]:
            nonlocal last
            for numbers, block in text.blocks():
                for number, line in zip(numbers, block.decode().split("\n"), strict=False):
                    last = number
                    yield _plain_declaration(line) if line.lstrip().startswith("@") else line

        try:
            yield arff.load(lines(), return_type=arff.DENSE_GEN)
        except (arff.ArffException, ValueError) as error:
            if isinstance(error, InputError):
                raise
            why = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
            raise InputError(
                f"{text.path}, line {last}: not valid ARFF ({why}). Mend it."
            ) from None

    def batches() -> Iterator[list[pa.Array]]:
        with loaded() as content:
            yield from in_batches(content["data"])

    with loaded() as content:
        return of_records(text.path, [name for name, _ in content["attributes"]], batches)


def _plain_declaration(line: str) -> str:
    """The specification allows tabs, spaces before a comma or brace, and dates. liac-arff does not.

    >>> _plain_declaration("@attribute\\tflag { 'S0' , 'SF' }")
    "@attribute flag { 'S0', 'SF'}"
    """
    line = re.sub(r"(?<=['\"])\s+(?=[,}])", "", line.strip().replace("\t", " "))
    return re.sub(r"(?i)^(@attribute +(?:'[^']*'|\"[^\"]*\"|\S+)) +date\b.*", r"\1 string", line)
