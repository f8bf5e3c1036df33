"""Write tables as LaTeX floats that fit one column, or the whole page, of a two-column paper."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from featpop.report.table import Cell, Table

COLUMN_WIDTH = 62
"""The number of characters across one column of a paper."""
PAGE_WIDTH = 175
"""The number of characters across both columns, once a table has shrunk by a fifth."""
MAX_CELL_WIDTH = 36
"""The number of characters after which a cell wraps."""
MAX_HEADING_WIDTH = 11
"""The number of characters after which a heading wraps."""
MAX_FLOAT_LINES = 50
"""The number of lines in the body of one float. A longer table continues in another float."""

_CONTROL_CHARACTERS = [chr(code) for code in (*range(32), 127)]
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#{}"}
    # Without braces, these could be read as the option of a command or form a ligature.
    | {character: "{" + character + "}" for character in "[]*-`"}
    | {
        "_": r"\_\allowbreak{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
    | dict.fromkeys(_CONTROL_CHARACTERS, " ")
)

# If the paper does not load graphicx, the first line defines a \resizebox that does nothing.
_SHRINK_TO_FIT = (
    r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\providecommand{\resizebox}[3]{#3}",
    r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
)
_FIXED_IN_PLACE = (
    r"[1][]{\par\bigskip\noindent\minipage{\linewidth}\def\@captype{table}}{\endminipage\par}"
)
"""A definition of the table environments under which tables do not float, and keep their order."""


def escape(text: str) -> str:
    """Return LaTeX that prints the text literally. Control characters become spaces."""
    return text.translate(_ESCAPES)


def floats(table: Table, study: str) -> str:
    """Return the LaTeX of a table: one float, or several if it is too wide or too long for a page.

    The first float has the label `tab:<study>-<name>`, and the last has the table's note. The
    paper must load the packages array and booktabs. If it loads graphicx too, a float that is
    still too wide shrinks to fit.
    """
    headings = [
        textwrap.wrap(Cell(name).text(), MAX_HEADING_WIDTH, break_long_words=False)
        for name in table.header
    ]
    full_widths = _column_widths(table, headings)
    widths = [min(width, MAX_CELL_WIDTH) for width in full_widths]
    is_numeric = table.numeric
    column_types = list(map(_column_type, full_widths, is_numeric))
    header_cells = list(map(_heading, headings, is_numeric))
    contents = list(_float_contents(table, widths))

    lines = []
    for i, (columns, rows) in enumerate(contents):
        fits_one_column = sum(widths[column] + 2 for column in columns) <= COLUMN_WIDTH
        environment = "table" if fits_one_column else "table*"
        lines += [
            rf"\begin{{{environment}}}[tbp]",
            _caption(table, study, is_continued=i > 0),
            *_SHRINK_TO_FIT,
            rf"\begin{{tabular}}{{{''.join(column_types[column] for column in columns)}}}",
            r"\toprule",
            _row([header_cells[column] for column in columns]),
            r"\midrule",
        ]
        for row in rows:
            lines.append(_row([_cell(row[column]) for column in columns]))
        lines += [r"\bottomrule", r"\end{tabular}}"]
        if table.note and i == len(contents) - 1:
            lines.append(rf"\par\smallskip{{\raggedright {escape(table.note)}\par}}")
        lines.append(rf"\end{{{environment}}}")
    return "\n".join(lines) + "\n"


def document(title: str, tables: Sequence[Table], study: str) -> str:
    """Return a complete LaTeX document that shows the tables in order, under a title."""
    heading = rf"\section*{{{escape(title)}}}"
    body = "\n".join([heading, *(floats(table, study) for table in tables)])
    non_ascii = sorted(character for character in set(body) if not character.isascii())
    preamble = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,margin=15mm]{geometry}",
        r"\usepackage{array,booktabs,graphicx,iftex}",
        r"\makeatletter\setlength{\belowcaptionskip}{4pt}",
        # The document has no running text for the tables to float in.
        rf"\renewenvironment{{table}}{_FIXED_IN_PLACE}",
        rf"\renewenvironment{{table*}}{_FIXED_IN_PLACE}",
        r"\makeatother\ifPDFTeX\usepackage[T1]{fontenc}\renewcommand{\rmdefault}{ptm}",
        *map(_glyph_fallback, non_ascii),
        r"\fi",
    ]
    return "\n".join([*preamble, r"\begin{document}", body, r"\end{document}", ""])


def _glyph_fallback(character: str) -> str:
    """Return LaTeX that shows a character's code point if pdfLaTeX has no glyph for it.

    Without this, pdfLaTeX would stop at that character.
    """
    code_point = f"{ord(character):04X}"
    return (
        rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{code_point}}}{{[U+{code_point}]}}\fi"
    )


def _column_widths(table: Table, headings: Sequence[Sequence[str]]) -> list[int]:
    """Return the number of characters in each column's longest cell or line of its heading."""
    widths = []
    for heading_lines, *cells in zip(headings, *table.cells, strict=True):
        texts = [*heading_lines, *(cell.text() + cell.superscript for cell in cells)]
        widths.append(max(map(len, texts), default=0))
    return widths


def _float_contents(
    table: Table, widths: Sequence[int]
) -> Iterator[tuple[list[int], list[list[Cell]]]]:
    """Yield the column indices and the rows of each float, without rows that are empty in it."""
    all_rows = table.cells
    for columns in table.column_groups(widths, PAGE_WIDTH):
        rows = [row for row in all_rows if any(row[column].text() for column in columns)]
        for page in _paginate(rows):
            yield columns, page


def _paginate(rows: list[list[Cell]]) -> Iterator[list[list[Cell]]]:
    """Yield runs of rows that fill at most `MAX_FLOAT_LINES` lines, or else hold a single row."""
    page: list[list[Cell]] = []
    n_lines = 0
    for row in rows:
        longest_text = max(len(cell.text()) for cell in row)
        height = max(1, math.ceil(longest_text / MAX_CELL_WIDTH))
        if page and n_lines + height > MAX_FLOAT_LINES:
            yield page
            page = []
            n_lines = 0
        page.append(row)
        n_lines += height
    yield page


def _caption(table: Table, study: str, is_continued: bool) -> str:
    """Return a float's caption. A continued table keeps its number and gets no second label."""
    caption = escape(table.caption)
    if is_continued:
        return rf"\addtocounter{{table}}{{-1}}\caption{{{caption}, continued}}"
    return rf"\caption{{{caption}}}\label{{tab:{study}-{table.name}}}"


def _column_type(width: int, is_numeric: bool) -> str:
    """Return a column's specifier for `tabular`. A wide column wraps its text."""
    if width > MAX_CELL_WIDTH:
        return rf">{{\raggedright\arraybackslash}}p{{{MAX_CELL_WIDTH // 2}em}}"
    return _alignment(is_numeric)


def _alignment(is_numeric: bool) -> str:
    return "r" if is_numeric else "l"


def _heading(lines: Sequence[str], is_numeric: bool) -> str:
    """Return a column's heading. One with several lines is set as a small table of its own."""
    text = r" \\ ".join(map(escape, lines))
    if len(lines) <= 1:
        return text
    return rf"\begin{{tabular}}[b]{{@{{}}{_alignment(is_numeric)}@{{}}}}{text}\end{{tabular}}"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = escape(cell.text())
    if cell.superscript:
        text += rf"\textsuperscript{{{escape(cell.superscript)}}}"
    return rf"\textbf{{{text}}}" if cell.bold else text
