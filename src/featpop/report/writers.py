"""Write tables as CSV, Markdown and LaTeX. Names and labels stay text in each."""

import csv
import html
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

from featpop.report import latex
from featpop.report.deliverables import TABLE_FORMS
from featpop.report.table import Cell, Table

SYNTHETIC = "Synthetic demo data"


def table_forms(table: Table, study: str) -> list[str]:
    """Return the text of a table in each of `TABLE_FORMS`."""
    return [_csv(table), markdown(table), latex.table(table, study)]


def marked_as_synthetic(table: Table) -> Table:
    """Return the table with a title that says that its data is synthetic."""
    return replace(table, title=f"{SYNTHETIC}: {table.title}")


def index_files(title: str, tables: Sequence[Table], synthetic: bool, study: str) -> dict[str, str]:
    """Return `index.md`, which links to all tables, and `all.tex`, which compiles them."""
    tables = list({table.name: table for table in tables}.values())
    if synthetic:
        title = f"{title}: {SYNTHETIC.lower()}"
        tables = list(map(marked_as_synthetic, tables))
    index = [f"# {_markdown(title)}\n", "| Paper's table | Content | Files |", "|--:|---|---|"]
    for table in tables:
        links = " ".join(f"[{form}]({table.name}.{form})" for form in TABLE_FORMS)
        index.append(f"| {table.number or ''} | {_markdown(table.title)} | {links} |")
    index.append("\n[all.tex](all.tex) holds them all: `pdflatex all.tex`.\n")
    return {"index.md": "\n".join(index), "all.tex": latex.document(title, tables, study)}


def markdown(table: Table) -> str:
    def cell(content: Cell) -> str:
        text = _markdown(content.text())
        text += f"<sup>{content.superscript}</sup>" if content.superscript else ""
        return f"**{text}**" if content.bold else text

    rows = [
        [cell(Cell(name)) for name in table.header],
        ["--:" if right else "---" for right in table.numeric],
        *([cell(content) for content in row] for row in table.cells),
    ]
    lines = [f"### {_markdown(table.caption)}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join([*lines, *(["", _markdown(table.note)] if table.note else []), ""])


def _markdown(text: str) -> str:
    # An underscore within a word is no emphasis, and feature names are full of them.
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return html.escape(escaped, quote=False)


def _csv(table: Table) -> str:
    """Numbers stand alone: a share is a fraction, and a superscript has a column of its own."""
    columns, group = [], ""
    for name, *cells in zip(table.header, *table.cells, strict=True):
        heading = Cell(name).text()
        if table.header.count(name) == 1:
            group = heading
        else:  # a heading that repeats belongs to the last one that does not
            heading = f"{group}: {heading}"
        columns.append([spreadsheet_text(heading), *map(_plain, cells)])
        if any(cell.superscript for cell in cells):
            notes = (spreadsheet_text(cell.superscript) for cell in cells)
            columns.append([f"{columns[-1][0]} (note)", *notes])
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _plain(cell: Cell) -> str:
    if cell.text() == "na" and not isinstance(cell.value, str):
        return ""
    if not cell.is_number:
        return spreadsheet_text(cell.text())
    return str(cell.value) if isinstance(cell.value, Integral) else f"{cell.value:z.6g}"


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
