"""Write tables as CSV, Markdown and LaTeX.

A table may hold a user's names and labels. Each format escapes them, so that they stay plain text
and are never read as markup or as a formula.
"""

import csv
import html
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral

from featpop.report import latex
from featpop.report.deliverables import TABLE_FORMATS
from featpop.report.table import Cell, Table

SYNTHETIC = "Synthetic demo data"
"""The words that mark every table, figure and summary of a run on the demo data."""

_MARKDOWN_SIGN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
"""Matches a character that Markdown could read as markup.

An underscore between two letters or digits is left alone. It is no emphasis, and the names of
features are full of them.
"""


def in_each_format(table: Table, study: str) -> list[str]:
    """Return the text of a table in each of `TABLE_FORMATS`, in that order."""
    return [_csv(table), _markdown(table), latex.floats(table, study)]


def marked_as_synthetic(table: Table) -> Table:
    """Return the table with a title that says that its data is synthetic."""
    return replace(table, title=f"{SYNTHETIC}: {table.title}")


def index_files(title: str, tables: Sequence[Table], synthetic: bool, study: str) -> dict[str, str]:
    """Return the text of `index.md`, which links to all tables, and of `all.tex`, which shows them.

    The keys are these file names. Tables that have the same name are listed only once.
    """
    tables = list({table.name: table for table in tables}.values())
    if synthetic:
        title = f"{title}: {SYNTHETIC.lower()}"
        tables = list(map(marked_as_synthetic, tables))
    lines = [
        f"# {_escape_markdown(title)}\n",
        "| Paper's table | Content | Files |",
        "|--:|---|---|",
    ]
    for table in tables:
        links = " ".join(f"[{suffix}]({table.name}.{suffix})" for suffix in TABLE_FORMATS)
        lines.append(f"| {table.number or ''} | {_escape_markdown(table.title)} | {links} |")
    lines.append("\n[all.tex](all.tex) holds them all: `pdflatex all.tex`.\n")
    return {"index.md": "\n".join(lines), "all.tex": latex.document(title, tables, study)}


def _markdown(table: Table) -> str:
    """Return a table as Markdown, with its caption as a heading above it and its note below."""
    rows = [
        [_markdown_cell(Cell(heading)) for heading in table.header],
        ["--:" if is_numeric else "---" for is_numeric in table.numeric],
    ]
    rows += [list(map(_markdown_cell, row)) for row in table.cells]
    lines = [f"### {_escape_markdown(table.caption)}", ""]
    lines += [f"| {' | '.join(row)} |" for row in rows]
    if table.note:
        lines += ["", _escape_markdown(table.note)]
    return "\n".join(lines) + "\n"


def _markdown_cell(cell: Cell) -> str:
    text = _escape_markdown(cell.text())
    if cell.superscript:
        text += f"<sup>{cell.superscript}</sup>"
    return f"**{text}**" if cell.bold else text


def _escape_markdown(text: str) -> str:
    return html.escape(_MARKDOWN_SIGN.sub(r"\\\g<0>", text), quote=False)


def _csv(table: Table) -> str:
    """Return a table as CSV, with numbers that a program can read.

    A percentage is written as a fraction, and a column's superscripts get a column of their own.
    """
    columns = []
    for heading, *cells in zip(_csv_headings(table.header), *table.cells, strict=True):
        columns.append([heading, *map(_csv_cell, cells)])
        if any(cell.superscript for cell in cells):
            superscripts = [_escape_formula(cell.superscript) for cell in cells]
            columns.append([f"{heading} (note)", *superscripts])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _csv_headings(header: Sequence[str]) -> Iterator[str]:
    """Yield each column's heading. One that repeats gets the last unique heading as a prefix.

    >>> list(_csv_headings(["dos", "Rank", "scan", "Rank"]))
    ['dos', 'dos: Rank', 'scan', 'scan: Rank']
    """
    last_unique = ""
    for name in header:
        heading = Cell(name).text()
        if header.count(name) == 1:
            last_unique = heading
        else:
            heading = f"{last_unique}: {heading}"
        yield _escape_formula(heading)


def _csv_cell(cell: Cell) -> str:
    """Return a cell's text for CSV. A float gets six significant digits, and NaN gets no text."""
    if cell.is_missing:
        return ""
    if not cell.is_number:
        return _escape_formula(cell.text())
    return str(cell.value) if isinstance(cell.value, Integral) else f"{cell.value:z.6g}"


def _escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
