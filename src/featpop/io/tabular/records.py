"""Read the tables that another library parses: Parquet files, pandas frames and ARFF files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import arff
import pyarrow as pa

from featpop.errors import InputError
from featpop.io.cells import texts
from featpop.io.files import explaining_read_errors
from featpop.io.source import (
    BATCH_ROWS,
    Source,
    in_batches,
    source_from_batches,
    source_from_columns,
)
from featpop.io.tabular.text import BLOCK_BYTES, TextInput


def parquet_source(path: Path) -> Source:
    """Open a Parquet file as a table."""
    import pyarrow.parquet as pq  # Text files, which are more common, are read without it.

    header = pq.read_schema(path).names
    # If two columns share a name, all columns must be read and then picked by their position.
    has_distinct_names = len(set(header)) == len(header)

    def read_columns(positions: list[int]) -> Iterator[list[pa.Array]]:
        batch_rows = max(1, BLOCK_BYTES // (4 * len(positions)))
        names = [header[position] for position in positions] if has_distinct_names else None
        with explaining_read_errors(path):
            file = pq.ParquetFile(path)
            for batch in file.iter_batches(batch_rows, columns=names, use_threads=False):
                selected = batch.select(names or positions)
                yield [as_numbers_or_text(cells) for cells in selected.columns]

    return source_from_columns(path, header, read_columns)


def in_memory(frame: Any) -> Source:
    """Return a source for a pandas frame, so that its cells are interpreted like a file's."""

    def read_columns(positions: list[int]) -> Iterator[list[pa.Array]]:
        for start in range(0, len(frame), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            yield [_series_as_cells(frame.iloc[rows, position]) for position in positions]

    header = [str(name).strip() for name in frame.columns]
    return source_from_columns(Path("The frame"), header, read_columns)


def _series_as_cells(column: Any) -> pa.Array:
    """Convert a pandas series to floats if it holds integers or floats, and otherwise to text."""
    if column.dtype.kind in "iuf":
        return pa.array(column.to_numpy(float, na_value=float("nan")), from_pandas=True)
    return pa.array(column.astype("string").to_numpy(object, na_value=None), pa.string())


def as_numbers_or_text(cells: pa.Array) -> pa.Array:
    """Return numbers and booleans as they are, and cells of any other type as text."""
    is_number = (
        pa.types.is_integer(cells.type)
        or pa.types.is_floating(cells.type)
        or pa.types.is_decimal(cells.type)
    )
    return cells if is_number or pa.types.is_boolean(cells.type) else texts(cells)


def arff_source(text: TextInput) -> Source:
    """Open ARFF, which is Weka's file format, as a table."""

    def read_batches() -> Iterator[list[pa.Array]]:
        with _load_arff(text) as content:
            yield from in_batches(content["data"])

    with _load_arff(text) as content:
        header = [name for name, _ in content["attributes"]]
    return source_from_batches(text.path, header, read_batches)


@contextmanager
def _load_arff(text: TextInput) -> Iterator[dict[str, Any]]:
    """Provide what `arff.load` returns, and turn its errors into messages that name the line.

    The rows under the key `data` are parsed on demand, so read them within the `with` statement.
    """
    current_line = 0

    def lines() -> Iterator[str]:
        nonlocal current_line
        for line_numbers, block in text.blocks():
            for number, line in zip(line_numbers, block.decode().split("\n"), strict=False):
                current_line = number
                yield _simplify_declaration(line) if line.lstrip().startswith("@") else line

    try:
        yield arff.load(lines(), return_type=arff.DENSE_GEN)
    except InputError:
        raise
    except (arff.ArffException, ValueError) as error:
        # The name of an error class such as `BadNominalValue` becomes "bad nominal value".
        cause = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        raise InputError(
            f"{text.path}, line {current_line}: not valid ARFF ({cause}). Correct that line."
        ) from None


def _simplify_declaration(line: str) -> str:
    r"""Rewrite a line that starts with `@` so that liac-arff can read it.

    The specification allows tabs, spaces before a comma or a brace, and dates, but liac-arff does
    not. A date is declared as a string instead.

    >>> _simplify_declaration("@attribute\tflag { 'S0' , 'SF' }")
    "@attribute flag { 'S0', 'SF'}"
    """
    line = re.sub(r"(?<=['\"])\s+(?=[,}])", "", line.strip().replace("\t", " "))
    return re.sub(r"(?i)^(@attribute +(?:'[^']*'|\"[^\"]*\"|\S+)) +date\b.*", r"\1 string", line)
