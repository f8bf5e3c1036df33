"""Cells as numbers or as text."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.data.names import value_key

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_NO_VALUE = (
    r"(?i)^(\?+|\p{Pd}+|\.|n/?a|n\.a\.|<na>|\\N|null|none"
    r"|[-+]?(nan|inf|infinity|∞)|#[a-z/0]+[!?]?)$"
)
_UNITS = r"[\p{Sc}%]|^'|\s"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+(\{decimal}\d+)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_LARGEST = float(np.finfo(np.float32).max)


class AmbiguousNumber(ValueError):
    def __init__(self, row: int) -> None:
        self.row = row


def decimal_mark(rows: Sequence[Sequence[str]], delimiter: str) -> str | None:
    """The mark that these rows use, or None if neither they nor the delimiter tell."""
    votes = {".": 0, ",": 0}
    for row in rows:
        for cell in row:
            found = re.fullmatch(r"[-+]?\d[\d.,]*([.,])\d+([eE][-+]?\d+)?", cell)
            if found and cell.count(found[1]) == 1 and not re.match(_EITHER, cell):
                votes[found[1]] += 1
    if delimiter == "," and votes["."]:
        return "."  # the commas are then those of quoted lists
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return "." if delimiter == "," else None


def numbers(
    cells: pa.Array, decimal: str | None = "."
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the values, NaN where there is none that float32 holds, and the rows with words."""
    try:
        # Beside decimal commas, a dot that Arrow would take for a decimal one groups thousands.
        if decimal == "," and pc.any(pc.match_substring(cells, ".")).as_py():
            raise pa.ArrowInvalid
        parsed, words = cells.cast(pa.float64(), safe=False), np.empty(0, np.intp)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        parsed, words = _as_typed(texts(cells), decimal)
    values = parsed.to_numpy(zero_copy_only=False)
    usable = np.abs(values) <= _LARGEST
    return (values if usable.all() else np.where(usable, values, np.nan)), words


def _as_typed(cells: pa.Array, decimal: str | None) -> tuple[pa.Array, NDArray[np.intp]]:
    """Numbers as people and spreadsheets write them: `1.234,5`, `12 %`, `($3)`."""
    plain = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\u2212", "-")
    plain = pc.replace_substring_regex(plain, _UNITS, "")
    plain = pc.replace_substring_regex(plain, r"^\((.+)\)$|^(\d.*)-$", r"-\1\2")
    if decimal is None:
        unclear = pc.and_(pc.match_substring_regex(plain, _EITHER), pc.match_substring(plain, ","))
        if unclear.true_count:
            raise AmbiguousNumber(pc.index(unclear, True).as_py())
    thousands = "." if decimal == "," else ","
    grouped = pc.match_substring_regex(
        plain, _GROUPED.format(thousands=thousands, decimal=decimal or ".")
    )
    plain = pc.if_else(grouped, pc.replace_substring(plain, thousands, ""), plain)
    plain = pc.replace_substring(plain, ",", ".")
    valid = pc.match_substring_regex(plain, _NUMBER)
    known = pc.or_(valid, pc.match_substring_regex(cells, _NO_VALUE))
    return pc.if_else(valid, plain, None).cast(pa.float64()), np.flatnonzero(
        pc.invert(known).fill_null(False)
    )


def few_words(figures: int) -> int:
    """With no more words than this, a column is numeric and those cells are missing."""
    return max(figures // 20, figures > 2)


def category_names(cells: pa.Array) -> pa.Array:
    """One spelling for each number, and "" for every way of saying that a cell is missing.

    A column may be all numbers or dashes in one file, where ingest has not kept their spelling.
    """
    cells = cells.cast(pa.string()).fill_null("")
    figures = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None).cast(pa.float64())
    cells = pc.coalesce(figures.cast(pa.string()), cells)
    return pc.if_else(pc.match_substring_regex(cells, _NO_VALUE), "", cells)


def category_codes(cells: pa.Array, categories: list[str]) -> NDArray[np.int32]:
    """A spelling that training never saw may differ in case alone. Else it is a new category."""
    coded = texts(cells).dictionary_encode(null_encoding="encode")
    names, known = category_names(coded.dictionary), pa.array(categories, pa.string())
    lower = pc.index_in(pc.utf8_lower(names), pc.utf8_lower(known))
    codes = pc.coalesce(pc.index_in(names, known), lower).fill_null(len(known))
    return codes.take(coded.indices).to_numpy()


def texts(cells: pa.Array, tidy: Callable[[str], str] | None = None) -> pa.Array:
    """Return trimmed text, null where it is empty. `tidy` sees each distinct value once."""
    if pa.types.is_nested(cells.type):
        cells = pa.array([cell and str(cell) for cell in cells.to_pylist()], pa.string())
    cells = cells.cast(pa.string(), safe=False)
    if tidy is None and _valid(cells):
        cells = pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFC"))
        return pc.if_else(pc.equal(cells, ""), None, cells)
    coded = cells.view(pa.binary()).dictionary_encode()
    distinct = (value.decode(errors="replace") for value in coded.dictionary.to_pylist())
    tidied = [(tidy or str.strip)(value) or None for value in distinct]
    return pa.array(tidied, pa.string()).take(coded.indices)


def among(cells: pa.Array, values: Collection[str]) -> NDArray[np.bool_]:
    """Which cells hold one of these values, however it is spelt."""
    wanted = pa.array(map(value_key, values), pa.string())
    return np.asarray(pc.is_in(texts(cells, value_key).fill_null(""), wanted))


def _valid(cells: pa.Array) -> bool:
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
