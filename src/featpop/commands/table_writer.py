"""Write a table batch by batch, as CSV or as JSON lines."""

import json
from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SIGNIFICANT_DIGITS = 9

_FORMULA_START = r"^\s*[=+@-]"
"""Matches text that a spreadsheet may run as a formula."""
_DASH_OR_NUMBER = r"^(-|[-+]?\d+(\.\d+)?([eE][-+]?\d+)?)$"
"""Matches text that is harmless even if it starts like a formula."""
_NEEDS_QUOTES = '[",;\t\r\n]'
"""This includes the semicolon and the tab, at which some spreadsheets would start a new cell."""


class TableWriter:
    """Writes batches of rows that share one header, as CSV or as JSON lines."""

    def __init__(self, out: TextIO, header: list[str], as_json: bool) -> None:
        """Prepare to write to `out`. The header of a CSV is written with the first batch."""
        self._out = out
        self._header = header
        self._as_json = as_json
        self._needs_header_line = not as_json

    def write(self, columns: Sequence[Any]) -> None:
        """Write some rows, given as one array for each column of the header.

        They are flushed at once, since a program may be waiting at the other end of a pipe.
        """
        table = pa.table(list(columns), self._header)
        if self._needs_header_line:
            self._needs_header_line = False
            header_row = pa.table([[name] for name in self._header], self._header)
            self._out.write(_csv_lines(header_row))
        rounded_columns = [
            _rounded(column) if column.type == pa.float64() else column for column in table.columns
        ]
        table = pa.table(rounded_columns, self._header)
        if self._as_json:
            self._out.writelines(json.dumps(row) + "\n" for row in table.to_pylist())
        elif len(table):
            self._out.write(_csv_lines(table))
        self._out.flush()


def _csv_lines(table: pa.Table) -> str:
    """Return a table's rows as CSV, without a header.

    Arrow joins the lines, since Python would take longer to write rows than to score them.
    """
    text_columns = []
    for chunked_column in table.columns:
        column = chunked_column.combine_chunks()
        if column.type == pa.string():
            text_columns.append(_escaped(column))
        else:
            text_columns.append(column.cast(pa.string()).fill_null(""))
    lines = pc.binary_join_element_wise(*text_columns, ",")
    all_lines = pa.ListArray.from_arrays([0, len(table)], lines)
    return pc.binary_join(all_lines, "\n")[0].as_py() + "\n"


def _escaped(cells: pa.Array) -> pa.Array:
    """Return text as cells of a CSV: quoted where needed, and with an apostrophe before a formula.

    >>> _escaped(pa.array(["=1+1", "-", "-5", "a,b", None])).to_pylist()
    ["'=1+1", '-', '-5', '"a,b"', '']
    """
    # For speed, each distinct text is escaped only once.
    encoded = cells.fill_null("").dictionary_encode()
    texts = encoded.dictionary
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA_START),
        pc.match_substring_regex(texts, _DASH_OR_NUMBER),
    )
    texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    texts = pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)
    return texts.take(encoded.indices)


def _rounded(cells: pa.ChunkedArray) -> pa.Array:
    """Round numbers, none of which may be negative, to `SIGNIFICANT_DIGITS`.

    >>> _rounded(pa.chunked_array([[2 / 3, 0.00123456789012, 0, None]])).to_pylist()
    [0.666666667, 0.00123456789, 0.0, None]
    """
    values = cells.to_numpy()
    # The lower limit keeps the scale finite for a value of zero.
    magnitudes = np.ceil(np.log10(np.maximum(values, 1e-290)))
    scale = 10 ** (SIGNIFICANT_DIGITS - magnitudes)
    return pa.array(np.round(values * scale) / scale, from_pandas=True)
