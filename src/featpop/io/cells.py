"""Read a column of cells as numbers, as text or as categories."""

import re
from collections.abc import Callable, Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.io.names import value_key

LIST = r"^\d[\d.]*([,; ]+\d[\d.]*)+$"
"""Matches several numbers in one cell, which is how tshark writes a field that occurs twice."""
REGROUPED = r"^-?\d{1,3}(\.\d{3}){2,}$"
"""Matches a number such as 450705.791 that a spreadsheet has turned into 450.705.791.

That happens where the dot groups thousands. Some IPv4 addresses match too.
"""
IPV4_ADDRESS = r"^((25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(25[0-5]|2[0-4]\d|[01]?\d?\d)$"
"""Matches four numbers from 0 to 255 that are joined by dots, with or without leading zeros."""
NULL_WORDS = ("null", "none")
"""Among numbers these mean no value. Among words they may be a value, as the TCP flag NULL is."""

_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_HEXADECIMAL = r"^0[xX][[:xdigit:]]{1,15}$"
_NO_VALUE = (
    r"(?i)^(\?+|\p{Pd}+|\.|n/?a|n\.a\.|<na>|\\N|\(empty\)"
    r"|[-+]?(nan|inf|infinity|∞)|#[a-z/0]+[!?]?)?$"
)
"""Matches an empty cell, an infinity, and the usual ways to write that a value is missing."""
_AMBIGUOUS_NUMBER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
"""Matches a number such as 1,234, whose mark may be a decimal mark or may group thousands."""
_TWO_MARKS = r"^\d+([.,]\d+){2}$"
_THOUSANDS_SEPARATORS = {".": "[ ',]", ",": "[ '.]"}
"""For each decimal mark, a pattern for the characters that may group thousands beside it."""
_SUFFIX_EXPONENTS = {" M": "e6", " G": "e9", " T": "e12"}
"""The suffixes with which nfdump shortens large counts, and the exponents that they stand for."""
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
"""A larger number counts as infinite."""


class AmbiguousNumber(ValueError):
    """A cell holds a number like 1,234 or 64,64, and its file does not show the decimal mark."""

    def __init__(self, cell: str) -> None:
        self.cell = cell


def numbers(
    cells: pa.Array, decimal: str | None = "."
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Read cells as numbers. Return the values, and the indices of the cells that hold words.

    A value is NaN if its cell is missing, holds a word, or is too large for float32. If the decimal
    mark is None, it is inferred from the cells, and `AmbiguousNumber` is raised where it matters
    but cannot be inferred.

    >>> values, word_rows = numbers(pa.array(["1,234.5", "6.0 M", "0x50", "n/a", "timeout"]))
    >>> values.tolist(), word_rows.tolist()
    ([1234.5, 6000000.0, 80.0, nan, nan], [4])
    """
    parsed = _cast_to_numbers(cells, decimal)
    if parsed is not None:
        word_rows = np.empty(0, np.intp)
    else:
        encoded = texts(cells).fill_null("").dictionary_encode()
        distinct_values, is_word = _parse_written_numbers(encoded.dictionary, decimal)
        parsed = distinct_values.take(encoded.indices)
        word_rows = np.flatnonzero(is_word.take(encoded.indices))
    values = parsed.to_numpy(zero_copy_only=False)
    is_usable = np.abs(values) <= LARGEST_FLOAT32
    if not is_usable.all():
        values = np.where(is_usable, values, np.nan)
    return values, word_rows


def _cast_to_numbers(cells: pa.Array, decimal: str | None) -> pa.Array | None:
    """Convert the cells with Arrow's fast cast. Return None if that fails or could misread them."""
    try:
        # Arrow takes every dot for a decimal mark.
        if decimal != "." and pa.types.is_string(cells.type) and _matches(cells, r"\.").true_count:
            return None
        return cells.cast(pa.float64(), safe=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _parse_written_numbers(cells: pa.Array, decimal: str | None) -> tuple[pa.Array, pa.Array]:
    """Parse numbers as people and programs write them: with units, in groups, or in hexadecimal.

    Return the values, which are null where a cell is no number, and a mask of the cells that hold
    a word, as opposed to a number or a sign for a missing value.
    """
    plain = _without_units(cells)
    if decimal is None:
        decimal = _infer_decimal_mark(cells, plain)
    is_number = _matches(plain, _number_pattern(decimal))
    is_list = _matches(plain, LIST)
    if pc.and_not(is_list, is_number).true_count:
        # In a column that also holds 22,8080, the cell 80,443 is a list too.
        is_plain_fraction = _matches(plain, rf"^\d+\{decimal}\d+$")
        is_number = pc.and_not(is_number, pc.and_not(is_list, is_plain_fraction))

    ungrouped = pc.replace_substring_regex(plain, _THOUSANDS_SEPARATORS[decimal], "")
    with_decimal_point = pc.replace_substring(ungrouped, ",", ".")
    values = pc.if_else(is_number, with_decimal_point, None).cast(pa.float64())
    is_hexadecimal = _matches(plain, _HEXADECIMAL)
    if is_hexadecimal.true_count:
        integers = pc.if_else(is_hexadecimal, plain, None).cast(pa.int64())
        values = pc.coalesce(values, integers.cast(pa.float64(), safe=False))

    is_null_word = pc.is_in(pc.utf8_lower(cells), pa.array(NULL_WORDS))
    is_missing = pc.or_(_matches(cells, _NO_VALUE), is_null_word)
    return values, pc.and_not(values.is_null(), is_missing)


def _infer_decimal_mark(cells: pa.Array, without_units: pa.Array) -> str:
    """Return the decimal mark that the cells show, or a dot if they show none or both.

    In the latter case, raise `AmbiguousNumber` if the value of any cell depends on the choice.
    """
    marks = decimal_marks(cells)
    if list(marks) == [","] and (pair := possible_list(cells.to_pylist())):
        raise AmbiguousNumber(pair)
    ambiguous = cells.filter(_matches(without_units, _AMBIGUOUS_NUMBER))
    if len(marks) != 1 and len(ambiguous):
        raise AmbiguousNumber(ambiguous[0].as_py())
    return next(iter(marks), ".")


def decimal_marks(cells: pa.Array) -> dict[str, str]:
    """Return the decimal marks that these cells show, each with a number that only it explains.

    >>> decimal_marks(pa.array(["1.234", "0,5"])), decimal_marks(pa.array(["1.234", "7"]))
    ({',': '0,5'}, {})
    """
    plain = _without_units(cells)
    clear_numbers, evidence = {}, {}
    for mark in ".,":
        readable = plain.filter(_matches(plain, _number_pattern(mark)))
        clear = readable.filter(pc.invert(_matches(readable, _AMBIGUOUS_NUMBER)))
        clear_numbers[mark] = clear
        evidence[mark] = clear.filter(pc.match_substring(clear, mark))
    if not any(map(len, evidence.values())):
        # 1.234.567 implies a decimal comma. That is the last resort, as it may be a damaged number.
        for mark, clear in clear_numbers.items():
            evidence[mark] = clear.filter(_matches(clear, _TWO_MARKS))
    return {mark: examples[0].as_py() for mark, examples in evidence.items() if len(examples)}


def possible_list(column: Collection[str]) -> str | None:
    """Return a cell such as `128,64` if the column's commas may separate numbers, or else None.

    They may if some cells are plain integers, and most of the numbers after a comma also start a
    cell of the column. The digits of fractions rarely do that, except for single digits, which are
    therefore ignored. A fraction such as `3,05` shows that the comma is a decimal mark.

    >>> possible_list(["64", "128,64"]), possible_list(["64", "128,25"])
    ('128,64', None)
    """
    with_comma = [cell for cell in column if "," in cell and re.search(r"\d", cell)]
    are_pairs = all(re.fullmatch(r"\d+,(0|[1-9]\d*)", cell) for cell in with_comma)
    if not are_pairs or not any(cell.isdecimal() for cell in column):
        return None
    first_numbers = {cell.partition(",")[0] for cell in column}
    pairs = [cell for cell in with_comma if len(cell.partition(",")[2]) > 1]
    recurring = [cell for cell in pairs if cell.partition(",")[2] in first_numbers]
    return recurring[0] if 2 * len(recurring) > len(pairs) else None


def _number_pattern(decimal: str) -> str:
    """Return a pattern for numbers with this decimal mark, whose thousands may be grouped."""
    integer = rf"(\d+|[1-9]\d{{0,2}}({_THOUSANDS_SEPARATORS[decimal]}\d{{3}})+)"
    return rf"^[-+]?({integer}(\{decimal}\d*)?|\{decimal}\d+)([eE][-+]?\d+)?$"


def _without_units(cells: pa.Array) -> pa.Array:
    """Remove percent and currency signs, and write negative and shortened numbers plainly.

    >>> _without_units(pa.array(["12 %", "($3)", "3-", "6.0 M"])).to_pylist()
    ['12', '-3', '-3', '6.0e6']
    """
    plain = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\u2212", "-")
    plain = pc.replace_substring_regex(plain, r"\s*[\p{Sc}%]\s*|^'", "")
    plain = pc.replace_substring_regex(plain, r"^\((.+)\)$|^(\d.*)-$", r"-\1\2")
    for suffix, exponent in _SUFFIX_EXPONENTS.items():
        plain = pc.replace_substring_regex(plain, f"{suffix}$", exponent)
    return plain


def _matches(cells: pa.Array, pattern: str) -> pa.Array:
    """Return a mask of the cells that contain the pattern. It is false for null cells."""
    return pc.match_substring_regex(cells, pattern).fill_null(False)


def category_names(cells: pa.Array) -> pa.Array:
    """Return each cell's category: its text, with one spelling for each number and "" if missing.

    A text column may hold only numbers or dashes in one of the files. That file's ingested copy
    does not keep their spelling, so a category must not depend on it.

    >>> category_names(pa.array(["http", "6.0", "06", "-"])).to_pylist()
    ['http', '6', '6', '']
    """
    cells = texts(cells).fill_null("")
    values = pc.if_else(_matches(cells, _PLAIN_NUMBER), cells, None).cast(pa.float64())
    cells = pc.coalesce(values.cast(pa.string()), cells)
    return pc.if_else(_matches(cells, _NO_VALUE), "", cells)


def loses_spelling(cells: pa.Array) -> bool:
    """Return whether storing these cells as numbers would change any of their `category_names`.

    >>> [loses_spelling(pa.array(["6.0", cell])) for cell in ("n/a", "none", "0x11")]
    [False, True, True]
    """
    is_number_or_missing = _matches(category_names(cells.unique()), f"{_PLAIN_NUMBER}|^$")
    return is_number_or_missing.false_count > 0


def texts(cells: pa.Array, tidy: Callable[[str], str] | None = None) -> pa.Array:
    """Return cells of any type as trimmed text, with null in place of empty text.

    A `tidy` function takes the place of the trimming. It is called once for each distinct value,
    with "" for a null cell.
    """
    cells = _cast_to_text(cells)
    if tidy:
        encoded = cells.fill_null("").dictionary_encode()
        tidied = [tidy(value) or None for value in encoded.dictionary.to_pylist()]
        return pa.array(tidied, pa.string()).take(encoded.indices)
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.utf8_normalize(cells, "NFC")
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _cast_to_text(cells: pa.Array) -> pa.Array:
    """Convert cells to strings, by way of Python for the types that Arrow cannot convert."""
    if pa.types.is_nested(cells.type):
        return pa.array([str(cell) if cell else None for cell in cells.to_pylist()], pa.string())
    try:
        return cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        # The cells are raw bytes, or have a type that is special to Arrow.
        strings = [None if cell is None else str(cell) for cell in cells.to_pylist()]
        return pa.array(strings, pa.string())


def among(cells: pa.Array, values: Collection[str]) -> NDArray[np.bool_]:
    """Return a mask of the cells that equal one of these values, as compared by `value_key`."""
    wanted_keys = pa.array(map(value_key, values), pa.string())
    return np.asarray(pc.is_in(texts(cells, value_key).fill_null(""), wanted_keys))
