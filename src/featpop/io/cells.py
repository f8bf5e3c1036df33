"""Cells as numbers or as text."""

from collections.abc import Callable, Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.io.names import value_key

LIST = r"^\d[\d.]*([,; ]+\d[\d.]*)+$"
"""Several numbers in one cell, as tshark writes a field that a packet has twice."""
REGROUPED = r"^-?\d{1,3}(\.\d{3}){2}(\.\d{3}(\.\d{3})+)?$"
"""What a spreadsheet makes of 450705.791 where the dot groups thousands. Not an IPv4 address."""
NULL_WORDS = ("null", "none")
"""Among numbers these mean no value. Among words they may be a value, as the TCP flag NULL is."""

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_NO_VALUE = (
    r"(?i)^(\?+|\p{Pd}+|\.|n/?a|n\.a\.|<na>|\\N|\(empty\)"
    r"|[-+]?(nan|inf|infinity|∞)|#[a-z/0]+[!?]?)?$"
)
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_SCALES = {" M": "e6", " G": "e9", " T": "e12"}
"""As nfdump shortens large counts."""
_LARGEST = float(np.finfo(np.float32).max)


class AmbiguousNumber(ValueError):
    """A cell like 1,234 or 1.234, in a file that does not show its decimal mark."""

    def __init__(self, cell: str) -> None:
        self.cell = cell


def numbers(
    cells: pa.Array, decimal: str | None = "."
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the values, NaN where there is none that float32 holds, and the rows with words.

    >>> values, words = numbers(pa.array(["1,234.5", "6.0 M", "0x50", "n/a", "timeout"]))
    >>> values.tolist(), words.tolist()
    ([1234.5, 6000000.0, 80.0, nan, nan], [4])
    """
    try:
        # To Arrow a dot is always a decimal mark.
        if decimal != "." and pa.types.is_string(cells.type) and _has(cells, r"\.").true_count:
            raise pa.ArrowInvalid
        parsed, words = cells.cast(pa.float64(), safe=False), np.empty(0, np.intp)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        coded = texts(cells).fill_null("").dictionary_encode()
        parsed, is_word = (own.take(coded.indices) for own in _as_typed(coded.dictionary, decimal))
        words = np.flatnonzero(is_word)
    values = parsed.to_numpy(zero_copy_only=False)
    usable = np.abs(values) <= _LARGEST
    return (values if usable.all() else np.where(usable, values, np.nan)), words


def decimal_marks(cells: pa.Array) -> dict[str, str]:
    """The marks that these cells show, each with a cell that cannot be read with the other one.

    >>> decimal_marks(pa.array(["1.234", "0,5"])), decimal_marks(pa.array(["1.234", "7"]))
    ({',': '0,5'}, {})
    """
    plain = _without_units(cells)
    found = {mark: plain.filter(_has(plain, _written_with(mark))) for mark in ".,"}
    found = {m: own.filter(pc.invert(_has(own, _EITHER))) for m, own in found.items()}
    marks = {m: own.filter(pc.match_substring(own, m)) for m, own in found.items()}
    if not any(map(len, marks.values())):  # 1.234.567 tells too, but may be a damaged number
        marks = {m: own.filter(_has(own, r"^\d+([.,]\d+){2}$")) for m, own in found.items()}
    return {mark: own[0].as_py() for mark, own in marks.items() if len(own)}


def _as_typed(cells: pa.Array, decimal: str | None) -> tuple[pa.Array, pa.Array]:
    """Numbers as people and programs write them, and which cells are words instead."""
    plain = _without_units(cells)
    if decimal is None:
        marks, unclear = decimal_marks(cells), cells.filter(_has(plain, _EITHER))
        if len(marks) != 1 and len(unclear):
            raise AmbiguousNumber(unclear[0].as_py())
        decimal = next(iter(marks), ".")
    valid, is_list = _has(plain, _written_with(decimal)), _has(plain, LIST)
    if pc.and_not(is_list, valid).true_count:  # beside 22,8080 the cell 80,443 is a list too
        valid = pc.and_not(valid, pc.and_not(is_list, _has(plain, rf"^\d+\{decimal}\d+$")))
    digits = pc.replace_substring_regex(plain, "[ ',]" if decimal == "." else "[ '.]", "")
    values = pc.if_else(valid, pc.replace_substring(digits, ",", "."), None).cast(pa.float64())
    if (is_hex := _has(plain, r"^0[xX][[:xdigit:]]{1,15}$")).true_count:
        whole = pc.if_else(is_hex, plain, None).cast(pa.int64())
        values = pc.coalesce(values, whole.cast(pa.float64(), safe=False))
    no_value = pc.or_(_has(cells, _NO_VALUE), pc.is_in(pc.utf8_lower(cells), pa.array(NULL_WORDS)))
    return values, pc.and_not(values.is_null(), no_value)


def _written_with(decimal: str) -> str:
    thousands = "[ ',]" if decimal == "." else "[ '.]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{3}})+)"
    return rf"^[-+]?({whole}(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?$"


def _without_units(cells: pa.Array) -> pa.Array:
    """`12 %` becomes 12, `($3)` -3 and `6.0 M` 6.0e6."""
    plain = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\u2212", "-")
    plain = pc.replace_substring_regex(plain, r"\s*[\p{Sc}%]\s*|^'", "")
    plain = pc.replace_substring_regex(plain, r"^\((.+)\)$|^(\d.*)-$", r"-\1\2")
    for scale, exponent in _SCALES.items():
        plain = pc.replace_substring_regex(plain, f"{scale}$", exponent)
    return plain


def _has(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, pattern).fill_null(False)


def category_names(cells: pa.Array) -> pa.Array:
    """One spelling for each number, and "" for every way of saying that a cell is missing.

    A column may be all numbers or dashes in one file, where ingest has not kept their spelling.
    """
    cells = texts(cells).fill_null("")
    figures = pc.if_else(_has(cells, _NUMBER), cells, None).cast(pa.float64())
    cells = pc.coalesce(figures.cast(pa.string()), cells)
    return pc.if_else(_has(cells, _NO_VALUE), "", cells)


def loses_spelling(cells: pa.Array) -> bool:
    """Whether these cells, once stored as numbers, would no longer give their category names.

    >>> [loses_spelling(pa.array(["6.0", cell])) for cell in ("n/a", "none", "0x11")]
    [False, True, True]
    """
    return _has(category_names(cells.unique()), f"{_NUMBER}|^$").false_count > 0


def texts(cells: pa.Array, tidy: Callable[[str], str] | None = None) -> pa.Array:
    """Return trimmed text, null where it is empty. `tidy` sees each distinct value once."""
    if pa.types.is_nested(cells.type):
        cells = pa.array([str(cell) if cell else None for cell in cells.to_pylist()], pa.string())
    try:
        cells = cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # raw bytes, or a type of Arrow's own
        cells = pa.array([None if c is None else str(c) for c in cells.to_pylist()], pa.string())
    if tidy:
        coded = cells.fill_null("").dictionary_encode()
        tidied = [tidy(value) or None for value in coded.dictionary.to_pylist()]
        return pa.array(tidied, pa.string()).take(coded.indices)
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.utf8_normalize(cells, "NFC")
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def among(cells: pa.Array, values: Collection[str]) -> NDArray[np.bool_]:
    """Which cells hold one of these values, however it is spelt."""
    wanted = pa.array(map(value_key, values), pa.string())
    return np.asarray(pc.is_in(texts(cells, value_key).fill_null(""), wanted))
