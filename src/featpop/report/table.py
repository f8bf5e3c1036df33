"""A table for people to read, apart from how it is written."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from numbers import Integral, Real
from operator import itemgetter
from typing import Any

import pandas as pd

LINE = 135
"""Characters across a page."""


@dataclass(frozen=True)
class Cell:
    value: object
    bold: bool = False
    superscript: str = ""
    digits: int = 3
    form: str = "f"

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, Real)

    def text(self) -> str:
        if self.value is None:
            return ""
        if pd.isna(self.value):
            return "na"
        if isinstance(self.value, Integral):
            return f"{self.value:,}"
        if self.form == "g" and self.value < 1e-99:  # type: ignore[operator]
            return "< 1e-99"
        if isinstance(self.value, Real):
            return f"{self.value:z.{self.digits}{self.form}}"
        return " ".join(str(self.value).split())


def percent(share: float, digits: int = 0) -> Cell:
    return Cell(float(share), digits=digits, form="%")


Column = Callable[[Mapping[str, Any]], object]
Columns = dict[str, str | Column]


def percents(column: str, digits: int = 0) -> Column:
    return lambda row: percent(row[column], digits)


def rounded(column: str, digits: int) -> Column:
    return lambda row: Cell(row[column], digits=digits)


def p_value(p: float) -> Cell:
    return Cell(float(p), digits=2, form="g")


def p_values(column: str) -> Column:
    return lambda row: p_value(row[column])


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    number: int | None = None
    """Its number in the study's paper."""
    keys: int = 1
    """How many leading columns name a row. They repeat where a wide table is split."""

    @classmethod
    def of(
        cls, name: str, title: str, rows: pd.DataFrame, columns: "Columns", *rest: Any, **more: Any
    ) -> "Table":
        """From tidy rows. Under each heading stands a column's name, or a function of the row."""
        getters = [itemgetter(get) if isinstance(get, str) else get for get in columns.values()]
        cells = [[get(row) for get in getters] for row in rows.to_dict("records")]
        return cls(name, title, list(columns), cells, *rest, **more)

    @property
    def cells(self) -> list[list[Cell]]:
        return [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Which columns to align right."""
        cells = self.cells
        return [any(row[at].is_number for row in cells) for at in range(len(self.header))]

    @property
    def word_widths(self) -> list[int]:
        """The width that each column needs where text wraps."""
        columns = zip(map(Cell, self.header), *self.cells, strict=True)
        return [
            max(len(word) for cell in column for word in cell.text().split(" "))
            for column in columns
        ]

    def splits(self, widths: Sequence[int], line: int = LINE) -> Iterator[list[int]]:
        """The columns of each part, for a table that may be too wide for a page."""
        columns = list(range(self.keys))
        for at in range(self.keys, len(widths)):
            if len(columns) > self.keys and sum(widths[c] + 3 for c in [*columns, at]) > line:
                yield columns
                columns = list(range(self.keys))
            columns.append(at)
        yield columns

    def without_empty_columns(self) -> "Table":
        cells = self.cells
        kept = [
            at for at in range(len(self.header)) if {row[at].text() for row in cells} - {"", "na"}
        ]
        rows = [[row[at] for at in kept] for row in cells]
        return replace(self, header=[self.header[at] for at in kept], rows=rows)

    @property
    def caption(self) -> str:
        return self.title + (f" (the paper's Table {self.number})" if self.number else "")


def side_by_side(lists: Mapping[str, Iterable[object]]) -> tuple[list[str], list[list[object]]]:
    """The header and rows of a table with a list in each column."""
    columns = [list(items) or ["(empty)"] for items in lists.values()]
    return list(lists), [list(row) for row in zip_longest(*columns)]
