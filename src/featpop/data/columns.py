"""Settle the features across files: which there are, which are text, and their categories.

Test files have no say, so they change nothing that a model is fitted on.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from featpop.data.cells import category_names, few_words, numbers
from featpop.data.names import find_column
from featpop.data.part import Part
from featpop.errors import InputError, listing, nearest


def check_columns(parts: Sequence[Part], drop: Sequence[str]) -> None:
    for part in parts[1:]:
        for one, other in ((parts[0], part), (part, parts[0])):
            names = dict.fromkeys(other.features)
            if extra := [name for name in one.features if not find_column(name, names)]:
                raise InputError(
                    f"{one.file} has features that {other.file} lacks: {listing(extra)}. "
                    "List them under data.drop, or leave a file out."
                )
    left_out = {name for part in parts for name in part.left_out}
    for name in drop:
        if not find_column(name, left_out):
            hint = nearest(name, parts[0].features)
            raise InputError(f"data.drop: no file has a column {name!r} to drop; {hint}")


def constant_columns(parts: Sequence[Part]) -> list[str]:
    found = []
    for name in parts[0].constant:
        own = [part.constant.get(find_column(name, part.features) or "") for part in parts]
        if None not in own and len({value for values in own for value in values or ()}) < 2:
            found.append(name)
    return found


def categories_of(
    features: Sequence[str], learned: Mapping[Path, Part], tested: Mapping[Path, Part]
) -> dict[str, list[str]]:
    """Each text feature's categories. Those that only test files have come last."""
    found = {}
    for name in features:
        is_text = [bool(find_column(name, part.text)) for part in learned.values()]
        if all(is_text) or (any(is_text) and _is_text_overall(name, learned)):
            seen, later = (
                {
                    value
                    for cells, _ in _column(name, parts)
                    for value in category_names(cells.unique()).to_pylist()
                }
                for parts in (learned, tested)
            )
            found[name] = sorted(seen) + sorted(later - seen)
    return found


def exact_batches(
    path: Path, features: Sequence[str], categories: Mapping[str, list[str]]
) -> Iterator[tuple[NDArray[np.float64], pa.Table]]:
    """Yield an ingested file's features, text as codes, beside a table with its label and port."""
    part = Part.load(path)
    names = dict.fromkeys(part.features)
    own = [find_column(name, names) for name in features]
    known = {name: pa.array(values, pa.string()) for name, values in categories.items()}
    file = pq.ParquetFile(path)
    for group in range(file.num_row_groups):
        rows = file.read_row_group(
            group, list({*own, part.label, part.port} - {None}), use_threads=False
        )
        values = np.empty((len(features), len(rows)))
        for at, name in enumerate(features):
            cells = rows[own[at]]
            if name in known:
                coded = cells.combine_chunks().dictionary_encode(null_encoding="encode")
                cells = pc.index_in(category_names(coded.dictionary), known[name]).take(
                    coded.indices
                )
            elif own[at] in part.text:
                cells = numbers(cells.combine_chunks(), part.decimal)[0]
            values[at] = cells
        yield values.T, rows


def _is_text_overall(name: str, parts: Mapping[Path, Part]) -> bool:
    """A few words can make text of a column in a small file, but not in all files together."""
    read = [numbers(cells.combine_chunks(), part.decimal) for cells, part in _column(name, parts)]
    figures = sum(int(np.isfinite(values).sum()) for values, _ in read)
    return sum(len(words) for _, words in read) > few_words(figures)


def _column(name: str, parts: Mapping[Path, Part]) -> Iterator[tuple[pa.ChunkedArray, Part]]:
    for path, part in parts.items():
        yield pq.ParquetFile(path).read([find_column(name, part.features)]).column(0), part
