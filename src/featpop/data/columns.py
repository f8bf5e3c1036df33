"""Settle the features across files: which there are, and how each is prepared.

Test files have no say, so they change nothing that a model is fitted on.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from featpop.data.part import Part
from featpop.data.preparation import Feature, Preparation
from featpop.data.summary import Summary
from featpop.errors import InputError, listing, nearest
from featpop.io.formats import Format
from featpop.io.names import by_name, find_column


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


def fit_preparation(parts: Mapping[Path, Part], form: Format) -> tuple[Preparation, list[str]]:
    """The preparation, and the columns that it leaves out because they are constant."""
    features, constant = [], []
    first = next(iter(parts.values()))
    for name in by_name(first.features):
        summary = Summary()
        for path, part in parts.items():
            stored = part.numbers.get(part.column(name))
            for own in [stored] if stored else _summaries(name, path, part):
                summary.merge(own)
        cells = partial(column_cells, name, parts)
        feature = Feature.fit(name, summary, cells, name in form.case_sensitive)
        varies = len(feature.categories or summary.distinct) > 1
        if varies or not form.drop_constant:
            features.append(feature)
        else:
            constant.append(name)
    if not features:
        raise InputError(f"Every feature of {first.file} is constant.")
    return Preparation(features), constant


def column_cells(name: str, parts: Mapping[Path, Part]) -> Iterator[pa.Array]:
    for path, part in parts.items():
        for batch in pq.ParquetFile(path).iter_batches(1 << 20, columns=[part.column(name)]):
            yield batch.column(0)


def _summaries(name: str, path: Path, part: Part) -> Iterator[Summary]:
    """Summarise a column that this file stored as text: over all files it may be numeric."""
    return (Summary.of(cells, part.decimal or ".") for cells in column_cells(name, {path: part}))
