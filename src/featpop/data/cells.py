"""Cells as numbers or as text."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_NO_VALUE = (
    r"(?i)^(|\?+|-+|\.|\p{Pd}|n/?a|<na>|null|none|[-+]?(nan|inf|infinity|∞)|#[a-z/0]+[!?]?)$"
)
_LARGEST = float(np.finfo(np.float32).max)


def numbers(cells: pa.Array) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the values, NaN where there is none that float32 holds, and the rows with words."""
    words = np.empty(0, np.intp)
    try:
        parsed = cells.cast(pa.float64(), safe=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells = texts(cells)
        valid = pc.match_substring_regex(cells, _NUMBER)
        parsed = pc.if_else(valid, cells, None).cast(pa.float64())
        known = pc.or_(valid, pc.match_substring_regex(cells, _NO_VALUE))
        words = np.flatnonzero(pc.invert(known).fill_null(False))
    values = parsed.to_numpy(zero_copy_only=False)
    usable = np.abs(values) <= _LARGEST
    return (values if usable.all() else np.where(usable, values, np.nan)), words


def texts(cells: pa.Array, tidy: Callable[[str], str] | None = None) -> pa.Array:
    """Return trimmed text, null where it is empty. `tidy` sees each distinct value once."""
    cells = cells.cast(pa.string())
    if tidy is None and _valid(cells):
        cells = pc.utf8_trim_whitespace(cells)
        return pc.if_else(pc.equal(cells, ""), None, cells)
    coded = cells.view(pa.binary()).dictionary_encode()
    distinct = (value.decode(errors="replace") for value in coded.dictionary.to_pylist())
    tidied = [(tidy or str.strip)(value) or None for value in distinct]
    return pa.array(tidied, pa.string()).take(coded.indices)


def _valid(cells: pa.Array) -> bool:
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
