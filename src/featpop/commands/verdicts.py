"""What `featpop detect` prints: tables, as CSV or as JSON lines."""

import json
from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.arrays import Scores
from featpop.data.splitting.samples import NORMAL
from featpop.detection.input_rows import InputBatch

VERDICT = ["score", "verdict", "attack_type", "note"]
DIGITS = 9

_FORMULA = r"^\s*[=+@-]"
_HARMLESS = r"^(-|[-+]?\d+(\.\d+)?([eE][-+]?\d+)?)$"


def verdicts_of(rows: InputBatch, scores: Scores, types: NDArray[np.object_]) -> pa.Table:
    """The columns `VERDICT` for every row, from the scores and types of the usable ones."""
    place, flagged = pa.array(np.cumsum(rows.usable) - 1, mask=~rows.usable), types != NORMAL
    verdicts = pa.array([NORMAL, "attack"]).take(flagged.astype(np.int8)).take(place)
    named, noted = np.flatnonzero(rows.usable)[flagged], np.flatnonzero(rows.notes != "")
    columns = [
        pa.array(scores).take(place),
        verdicts.fill_null("unscored"),
        spread(types[flagged], named, len(place)),
        spread(rows.notes[noted], noted, len(place)),
    ]
    return pa.table(columns, VERDICT)


def spread(texts: NDArray[np.object_] | list[str], rows: NDArray[np.intp], size: int) -> pa.Array:
    """A column that has these texts in these rows, and is empty in the others."""
    places = np.zeros(size, np.int32)
    places[rows] = np.arange(len(rows)) + 1
    return pa.array(["", *texts], pa.string()).take(places)


class Writer:
    """Each table is flushed, for whoever reads the other end of a pipe."""

    def __init__(self, out: TextIO, as_json: bool, header: list[str]) -> None:
        self._out, self._as_json, self._header = out, as_json, header
        self._has_header = as_json

    def write(self, columns: Sequence[Any]) -> None:
        table = pa.table(list(columns), self._header)
        if not self._has_header:
            self._has_header = True
            self._out.write(_csv(pa.table([[name] for name in self._header], self._header)))
        columns = [_rounded(own) if own.type == pa.float64() else own for own in table.columns]
        table = pa.table(columns, self._header)
        if self._as_json:
            self._out.writelines(json.dumps(row) + "\n" for row in table.to_pylist())
        elif len(table):
            self._out.write(_csv(table))
        self._out.flush()


def _csv(table: pa.Table) -> str:
    """Arrow joins the lines, since Python would take longer to write them than to score them."""
    cells = [
        _as_text(own) if own.type == pa.string() else own.cast(pa.string()).fill_null("")
        for own in (column.combine_chunks() for column in table.columns)
    ]
    lines = pa.ListArray.from_arrays([0, len(table)], pc.binary_join_element_wise(*cells, ","))
    return pc.binary_join(lines, "\n")[0].as_py() + "\n"


def _as_text(cells: pa.Array) -> pa.Array:
    """
    >>> _as_text(pa.array(["=1+1", "-", "-5", "a,b", None])).to_pylist()
    ["'=1+1", '-', '-5', '"a,b"', '']
    """
    coded = cells.fill_null("").dictionary_encode()
    text = coded.dictionary
    is_formula = pc.and_not(*(pc.match_substring_regex(text, p) for p in (_FORMULA, _HARMLESS)))
    text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    # Also at a semicolon or a tab, where some spreadsheets would start a new cell.
    return pc.if_else(pc.match_substring_regex(text, '[",;\t\r\n]'), quoted, text).take(
        coded.indices
    )


def _rounded(cells: pa.ChunkedArray) -> pa.Array:
    """
    >>> _rounded(pa.chunked_array([[2 / 3, 0.00123456789012, 0, None]])).to_pylist()
    [0.666666667, 0.00123456789, 0.0, None]
    """
    values = cells.to_numpy()
    scale = 10 ** (DIGITS - np.ceil(np.log10(np.maximum(values, 1e-290))))
    return pa.array(np.round(values * scale) / scale, from_pandas=True)
