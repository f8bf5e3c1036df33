"""Tables as LaTeX floats, which fit a column or the page of a two-column paper."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from featpop.report.table import Cell, Table

COLUMN, PAGE = 62, 175
"""Characters across one column of a paper, and across both once a table has shrunk by a fifth."""
CELL, HEADING = 36, 11
"""Characters after which a cell wraps, and a heading."""
LINES = 50
"""Of one float. A longer table goes on in another."""

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#{}"}
    | {character: "{" + character + "}" for character in "[]*-`"}  # else options, or ligatures
    | {
        "_": r"\_\allowbreak{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def table(content: Table, study: str) -> str:
    """Needs array and booktabs. With graphicx, what is still too wide shrinks to fit."""
    headings = [
        textwrap.wrap(Cell(h).text(), HEADING, break_long_words=False) for h in content.header
    ]
    widths = [
        max([*map(len, heading), *(len(c.text() + c.superscript) for c in cells), 0])
        for heading, *cells in zip(headings, *content.cells, strict=True)
    ]
    shapes = [
        rf">{{\raggedright\arraybackslash}}p{{{CELL // 2}em}}" if width > CELL else "lr"[right]
        for width, right in zip(widths, content.numeric, strict=True)
    ]
    widths = [min(width, CELL) for width in widths]
    parts = [
        (columns, rows)
        for columns in content.splits(widths, PAGE)
        for rows in _pages([row for row in content.cells if any(row[at].text() for at in columns)])
    ]
    lines = []
    for part, (columns, rows) in enumerate(parts):
        kind = "table" if sum(widths[at] + 2 for at in columns) <= COLUMN else "table*"
        caption = escape(content.caption)
        label = rf"\caption{{{caption}}}\label{{tab:{study}-{content.name}}}"
        head = (_heading(headings[at], content.numeric[at]) for at in columns)
        lines += [
            rf"\begin{{{kind}}}[tbp]",
            rf"\addtocounter{{table}}{{-1}}\caption{{{caption}, continued}}" if part else label,
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(shapes[at] for at in columns)}}}",
            r"\toprule",
            " & ".join(head) + r" \\",
            r"\midrule",
            *(" & ".join(_cell(row[at]) for at in columns) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}}",
        ]
        if content.note and part == len(parts) - 1:
            lines.append(rf"\par\smallskip{{\raggedright {escape(content.note)}\par}}")
        lines.append(rf"\end{{{kind}}}")
    return "\n".join(lines) + "\n"


def document(title: str, tables: Sequence[Table], study: str) -> str:
    body = "\n".join([rf"\section*{{{escape(title)}}}", *(table(own, study) for own in tables)])
    # pdfLaTeX stops at a character that it has no glyph for; show its code point instead.
    missing = (
        rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{[U+{ord(character):04X}]}}\fi"
        for character in sorted(set(body))
        if not character.isascii()
    )
    # With no text to float in, the tables stand in their order.
    fixed = (
        r"[1][]{\par\bigskip\noindent\minipage{\linewidth}\def\@captype{table}}{\endminipage\par}"
    )
    preamble = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,margin=15mm]{geometry}",
        r"\usepackage{array,booktabs,graphicx,iftex}",
        r"\makeatletter\setlength{\belowcaptionskip}{4pt}",
        *(rf"\renewenvironment{{{kind}}}{fixed}" for kind in ("table", "table*")),
        r"\makeatother\ifPDFTeX\usepackage[T1]{fontenc}\renewcommand{\rmdefault}{ptm}",
        *missing,
        r"\fi",
    ]
    return "\n".join([*preamble, r"\begin{document}", body, r"\end{document}", ""])


def _pages(rows: list[list[Cell]]) -> Iterator[list[list[Cell]]]:
    page: list[list[Cell]] = []
    lines = 0
    for row in rows:
        height = max(1, *(math.ceil(len(cell.text()) / CELL) for cell in row))
        if page and lines + height > LINES:
            yield page
            page, lines = [], 0
        page, lines = [*page, row], lines + height
    yield page


def _heading(lines: Sequence[str], right: bool) -> str:
    text = r" \\ ".join(map(escape, lines))
    return (
        rf"\begin{{tabular}}[b]{{@{{}}{'lr'[right]}@{{}}}}{text}\end{{tabular}}"
        if lines[1:]
        else text
    )


def _cell(cell: Cell) -> str:
    text = escape(cell.text())
    if cell.superscript:
        text += rf"\textsuperscript{{{escape(cell.superscript)}}}"
    return rf"\textbf{{{text}}}" if cell.bold else text
