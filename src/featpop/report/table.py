"""Describe a table for people to read, independently of the file format that it is written in."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from numbers import Integral, Real
from operator import itemgetter
from typing import Any

import pandas as pd

HTML_PAGE_WIDTH = 135
"""The number of characters that fit across the report's page."""
COLUMN_GAP = 3
"""The number of characters that the space between two columns counts for."""
MISSING = "na"
"""The text of a cell whose value is missing, such as NaN."""
EMPTY_LIST = "(empty)"
"""The text that stands in place of a list without any items."""


@dataclass(frozen=True)
class Cell:
    """One value of a table, with the way in which it is shown."""

    value: object
    """A number, a text, or None for an empty cell."""
    bold: bool = False
    superscript: str = ""
    digits: int = 3
    """The number of decimal places of a float, or of significant digits in the notation `g`."""
    notation: str = "f"
    """The type of Python's format for a float: `f` for fixed, `%` for percent, `g` for general."""
    if_missing: str = MISSING
    """The words that are shown in place of a missing value. CSV leaves such a cell empty."""

    @property
    def is_missing(self) -> bool:
        """Whether the value is missing, such as NaN. An empty cell is not missing."""
        return self.value is not None and bool(pd.isna(self.value))

    @property
    def is_number(self) -> bool:
        """Whether the value is a number, which includes NaN."""
        return isinstance(self.value, Real)

    def text(self) -> str:
        """Return the value as one line of plain text, without the superscript.

        >>> [Cell(value).text() for value in (12345, 0.98765, float("nan"), None)]
        ['12,345', '0.988', 'na', '']
        """
        if self.value is None:
            return ""
        if self.is_missing:
            return self.if_missing
        if isinstance(self.value, Integral):
            return f"{self.value:,}"
        if self.notation == "g" and self.value < 1e-99:  # type: ignore[operator]
            return "< 1e-99"
        if isinstance(self.value, Real):
            return f"{self.value:z.{self.digits}{self.notation}}"
        return " ".join(str(self.value).split())


def percent(share: float, digits: int = 0) -> Cell:
    """Return a cell that shows a fraction as a percentage with this many decimal places."""
    return Cell(float(share), digits=digits, notation="%")


def p_value(p: float) -> Cell:
    """Return a cell that shows a p-value with two significant digits."""
    return Cell(float(p), digits=2, notation="g")


Column = Callable[[Mapping[str, Any]], object]
"""A function that takes a row of tidy results, and returns the value or `Cell` to show for it."""
Columns = dict[str, str | Column]
"""Maps each heading of a table to the name of a column of tidy results, or to a `Column`."""


def percents(column: str, digits: int = 0) -> Column:
    """Return a `Column` that shows the named column's fractions as percentages."""
    return lambda row: percent(row[column], digits)


def rounded(column: str, digits: int) -> Column:
    """Return a `Column` that shows the named column's floats with this many decimal places."""
    return lambda row: Cell(row[column], digits=digits)


def p_values(column: str) -> Column:
    """Return a `Column` that shows the named column's values as p-values."""
    return lambda row: p_value(row[column])


@dataclass(frozen=True)
class Table:
    """A table for people to read, which can be written as HTML, CSV, Markdown or LaTeX.

    Attributes
    ----------
    name : str
        The stem of the table's files.
    title : str
        The title, from which the caption is made.
    header : list of str
        The heading of each column.
    rows : list of list
        The rows. Each entry is a plain value, or a `Cell` that says how to show its value.
    note : str, default=""
        A note that stands under the table.
    number : int, optional
        The number of the same table in the study's paper.
    keys : int, default=1
        The number of leading columns that identify a row. They are repeated wherever a wide table
        is divided.

    Examples
    --------
    >>> scores = pd.DataFrame({"dataset": ["dos", "scan"], "recall": [0.981, 0.5]})
    >>> columns = {"Attack": "dataset", "Recall": percents("recall")}
    >>> table = Table.of("recall", "Recall by attack", scores, columns, number=4)
    >>> table.caption
    "Recall by attack (the paper's Table 4)"
    >>> [cell.text() for cell in table.cells[0]]
    ['dos', '98%']
    """

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    number: int | None = None
    keys: int = 1

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        rows: pd.DataFrame,
        columns: Columns,
        note: str = "",
        number: int | None = None,
        keys: int = 1,
    ) -> "Table":
        """Build a table from tidy results.

        Parameters
        ----------
        name, title : str
            The stem of the table's files, and its title.
        rows : DataFrame
            The tidy results, with one row for each row of the table.
        columns : dict
            Maps each heading to the name of a column of `rows`, or to a function that takes a row
            as a dict and returns a value or a `Cell`.
        note, number, keys : optional
            The attributes of these names.

        Returns
        -------
        Table
            The new table.
        """
        getters = [
            itemgetter(column) if isinstance(column, str) else column for column in columns.values()
        ]
        values = [[getter(row) for getter in getters] for row in rows.to_dict("records")]
        return cls(name, title, list(columns), values, note, number, keys)

    @property
    def caption(self) -> str:
        """The title, followed by the table's number in the paper if it has one."""
        return f"{self.title} (the paper's Table {self.number})" if self.number else self.title

    @property
    def cells(self) -> list[list[Cell]]:
        """The rows, with every plain value turned into a `Cell`."""
        return [list(map(_as_cell, row)) for row in self.rows]

    @property
    def numeric(self) -> list[bool]:
        """Whether each column holds any number. Such a column is aligned to the right."""
        cells = self.cells
        return [any(row[i].is_number for row in cells) for i in range(len(self.header))]

    @property
    def word_widths(self) -> list[int]:
        """The length of each column's longest word, which is its least width where text wraps."""
        columns = zip(map(Cell, self.header), *self.cells, strict=True)
        return [max(map(_longest_word_length, column)) for column in columns]

    def column_groups(
        self, widths: Sequence[int], page_width: int = HTML_PAGE_WIDTH
    ) -> Iterator[list[int]]:
        """Divide the columns into groups that each fit across a page.

        Parameters
        ----------
        widths : list of int
            The width of each column, in characters.
        page_width : int, optional
            The number of characters that fit across the page.

        Yields
        ------
        list of int
            The indices of one group's columns. Each group starts with the `keys` columns, and
            takes the next column even if that alone is too wide.
        """
        key_columns = list(range(self.keys))
        group: list[int] = []
        for column in range(self.keys, len(widths)):
            width = sum(widths[i] + COLUMN_GAP for i in [*key_columns, *group, column])
            if group and width > page_width:
                yield key_columns + group
                group = []
            group.append(column)
        yield key_columns + group

    def with_missing_as(self, words: str) -> "Table":
        """Return the table with these words for each missing value that has none of its own.

        >>> table = Table("scores", "Scores", ["Attack", "AUC"], [["dos", float("nan")]])
        >>> [cell.text() for cell in table.with_missing_as("not tested").cells[0]]
        ['dos', 'not tested']
        """
        rows = [
            [
                replace(cell, if_missing=words) if cell.if_missing == MISSING else cell
                for cell in row
            ]
            for row in self.cells
        ]
        return replace(self, rows=rows)

    def without_empty_columns(self) -> "Table":
        """Return the table without the columns in which every cell is empty or missing."""
        cells = self.cells
        kept = [i for i in range(len(self.header)) if any(_has_value(row[i]) for row in cells)]
        rows = [[row[i] for i in kept] for row in cells]
        return replace(self, header=[self.header[i] for i in kept], rows=rows)


def side_by_side(lists: Mapping[str, Iterable[object]]) -> tuple[list[str], list[list[object]]]:
    """Return the header and the rows of a table that shows each list in a column, under its key.

    >>> side_by_side({"dos": ["rate", "gap"], "scan": []})
    (['dos', 'scan'], [['rate', '(empty)'], ['gap', None]])
    """
    columns = [list(items) or [EMPTY_LIST] for items in lists.values()]
    return list(lists), [list(row) for row in zip_longest(*columns)]


def _as_cell(value: object) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def _has_value(cell: Cell) -> bool:
    return not cell.is_missing and cell.text() != ""


def _longest_word_length(cell: Cell) -> int:
    return max(map(len, cell.text().split(" ")))
