"""Write tables as CSV, Markdown and LaTeX. Names and labels stay text in each."""

import csv
import html
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from featpop.report import latex
from featpop.report.table import Cell, Table

SYNTHETIC = "Synthetic demo data"


def write_tables(folder: Path, title: str, tables: Sequence[Table], synthetic: bool) -> None:
    """Write each table in each form, an index, and all.tex."""
    tables = list({table.name: table for table in tables}.values())
    if synthetic:
        title = f"{title}: {SYNTHETIC.lower()}"
        tables = [replace(table, title=f"{SYNTHETIC}: {table.title}") for table in tables]
    folder.mkdir()
    index = [f"# {_markdown(title)}\n", "| Paper's table | Content | Files |", "|--:|---|---|"]
    for table in tables:
        _write_csv(folder / f"{table.name}.csv", table)
        (folder / f"{table.name}.md").write_text(markdown(table), "utf-8")
        (folder / f"{table.name}.tex").write_text(latex.table(table), "utf-8")
        links = " ".join(f"[{form}]({table.name}.{form})" for form in ("csv", "md", "tex"))
        index.append(f"| {table.number or ''} | {_markdown(table.title)} | {links} |")
    index.append("\n[all.tex](all.tex) holds them all: `pdflatex all.tex`, twice.\n")
    (folder / "index.md").write_text("\n".join(index), "utf-8")
    (folder / "all.tex").write_text(latex.document(title, tables), "utf-8")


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


def _write_csv(path: Path, table: Table) -> None:
    def cell(content: Cell) -> str:
        text = content.text(grouped=False)
        text += f" ({content.superscript})" if content.superscript else ""
        return text if content.is_number else spreadsheet_text(text)

    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [map(Cell, table.header), *table.cells]
        csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in rows)


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
