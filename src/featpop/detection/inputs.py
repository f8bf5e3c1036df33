"""The columns that a detector needs, and their reading from new files, in which no row is lost."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.data.cells import among, category_codes, texts
from featpop.data.cleaning import numbers_in
from featpop.data.formats import FORMATS
from featpop.data.names import find_column
from featpop.data.reader import Source, open_source
from featpop.data.recognise import LABEL_NAMES, NEGATIVE_LABELS, NORMAL_LABELS
from featpop.data.store import Store
from featpop.errors import InputError, listing


class Rows:
    """A stretch of a file. Each row keeps the first reason for which it was refused."""

    def __init__(self, size: int, columns: int) -> None:
        self.values = np.empty((size, columns))
        self.usable = np.ones(size, bool)
        self.notes = np.full(size, "", object)

    def note(self, rows: NDArray[np.bool_], text: str) -> None:
        self.notes[rows & self.usable] = text

    def refuse(self, rows: NDArray[np.bool_], why: str) -> None:
        self.note(rows, why)
        self.usable &= ~rows


@dataclass(frozen=True)
class Inputs:
    format: str
    columns: list[str]
    categories: list[list[str] | None]
    """For each column; None for numbers."""
    where: dict[str, list[str]]
    label: str
    normal: list[str]

    @classmethod
    def of(cls, store: Store, features: Collection[str], data: Mapping[str, Any]) -> "Inputs":
        """`data` is that section of the config."""
        columns = [name for name in store.features if name in features]
        categories = [store.categories.get(name) for name in columns]
        return cls(
            data["format"], columns, categories, data["where"], data["label"], data["normal"]
        )

    def read(self, path: Path, only_normal: bool = False) -> tuple[Iterator[Rows], list[str]]:
        """The file's rows, read as they are consumed, and the filter's columns that it lacks."""
        form = FORMATS[self.format]
        source = open_source(path, form).lenient()
        at = source.positions(form)
        found = {name: find_column(name, at) for name in self.columns}
        if absent := [name for name in found if not found[name]]:
            raise InputError(
                f"{path} lacks columns that the detector needs: {listing(absent)}. It was trained"
                f" on the format {self.format}."
            )
        own = {name: find_column(form.rename(name), at) for name in self.where}
        filters = {at[column]: self.where[name] for name, column in own.items() if column}
        if only_normal:
            others = [name for name in at if name not in found.values()]
            if label := find_column(form.rename(self.label), others):
                filters[at[label]] = [*self.normal, ""]
            elif label := next(filter(None, (find_column(n, others) for n in LABEL_NAMES)), None):
                filters[at[label]] = [*self.normal, *NORMAL_LABELS, *NEGATIVE_LABELS, ""]
        places = [at[str(found[name])] for name in self.columns]
        return self._rows(source, places, filters), [name for name in own if not own[name]]

    def _rows(
        self, source: Source, places: Sequence[int], filters: Mapping[int, list[str]]
    ) -> Iterator[Rows]:
        form, done = FORMATS[self.format], 0
        for cells, fields in _with_ragged_rows(source):
            rows, first = Rows(len(fields), len(places)), texts(cells[places[0]])
            for count in np.unique(fields[fields > 0]):
                rows.refuse(fields == count, f"{count} fields in place of {len(source.header)}")
            repeated = pc.equal(first, source.header[places[0]]).fill_null(False)
            rows.refuse(np.asarray(repeated), "repeated header")
            if first.null_count:
                blank = np.all([texts(column).is_null() for column in cells], axis=0)
                rows.refuse(np.asarray(blank), "blank")
            for place, values in filters.items():
                rows.refuse(
                    ~among(cells[place], values), f"outside data.where: {source.header[place]}"
                )
            for at, (name, known) in enumerate(zip(self.columns, self.categories, strict=True)):
                if known is not None:
                    rows.values[:, at] = category_codes(cells[places[at]], known)
                    continue
                rows.values[:, at], words = numbers_in(source, name, cells[places[at]], done)
                rows.refuse(np.isin(np.arange(len(fields)), words), f"not a number: {name}")
                if name in form.not_negative:
                    rows.refuse(rows.values[:, at] < 0, f"negative: {name}")
                missing = np.isnan(rows.values[:, at])
                if form.numeric:
                    rows.refuse(missing, f"missing or infinite: {name}")
                rows.note(missing, f"missing, and scored as the training median: {name}")
            rows.refuse(np.asarray(np.isnan(rows.values).all(axis=1)), "every value is missing")
            done += len(fields)
            yield rows


def _with_ragged_rows(source: Source) -> Iterator[tuple[list[pa.Array], NDArray[np.intp]]]:
    """Batches in which a ragged row is all null, beside its number of fields, else 0."""
    done, end = 0, [pa.array([], pa.string())] * len(source.header)
    for cells in chain(source.batches(), [end]):
        size, places, counts = len(cells[0]), [], []
        while source.ragged and source.ragged[0][0] <= done + size:
            before, count = source.ragged.popleft()
            places.append(before - done)
            counts.append(count)
        if source.head:
            _check_quotes(source, source.head.delimiter, cells, done)
        fields = np.insert(np.zeros(size, np.intp), places, counts)
        if places:
            order = pa.array(np.insert(np.arange(size), places, 0), mask=fields > 0)
            cells = [column.take(order) for column in cells]
        done += size
        if len(fields):
            yield cells, fields


def _check_quotes(source: Source, delimiter: str, cells: list[pa.Array], first: int) -> None:
    """A quote that is left open swallows the rows after it, and the width may still fit."""
    for column in cells:
        if (np.frombuffer(column.buffers()[2] or b"", np.uint8) == ord("\n")).any():
            for row, cell in enumerate(column.view(pa.binary()).fill_null(b"").to_pylist()):
                if b"\n" in cell and cell.count(delimiter.encode()) >= len(cells) - 1:
                    place = source.place(first + row)
                    raise InputError(f"{place} holds further rows. Is a quote not closed?")
