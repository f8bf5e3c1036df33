"""Tables as LaTeX."""

from collections.abc import Sequence

from featpop.report.table import Cell, Table

COLUMN = 44
"""Characters across a column. Longer cells wrap."""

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


def table(content: Table) -> str:
    """Needs the packages array, booktabs and longtable."""
    rows = [[Cell(name) for name in content.header], *content.cells]
    widths = [
        max(len(c.text() + c.superscript) for c in column) for column in zip(*rows, strict=True)
    ]
    shapes = [
        rf">{{\raggedright\arraybackslash}}p{{{COLUMN // 2}em}}" if width > COLUMN else "lr"[right]
        for width, right in zip(widths, content.numeric, strict=True)
    ]
    lines = []
    for part, columns in enumerate(content.splits([min(width, COLUMN) for width in widths])):
        head, *body = (" & ".join(_cell(row[at]) for at in columns) + r" \\" for row in rows)
        caption = rf"\caption*{{{escape(content.caption)}{', continued' if part else ''}}} \\"
        lines += [rf"\begin{{longtable}}{{{''.join(shapes[at] for at in columns)}}}", caption]
        lines += [r"\toprule", head, r"\midrule", r"\endfirsthead"]
        lines += [r"\toprule", head, r"\midrule", r"\endhead"]
        lines += [*body, r"\bottomrule", r"\end{longtable}"]
    if content.note:
        lines.append(rf"{{\centering\footnotesize {escape(content.note)}\par}}\bigskip")
    return "\n".join(lines) + "\n"


def document(title: str, tables: Sequence[Table]) -> str:
    body = "\n".join([rf"\section*{{{escape(title)}}}\small", *map(table, tables)])
    # pdfLaTeX stops at a character that it has no glyph for; show its code point instead.
    missing = (
        rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{ord(character):04X}}}{{[U+{ord(character):04X}]}}\fi"
        for character in sorted(set(body))
        if not character.isascii()
    )
    preamble = [
        r"\documentclass{article}",
        r"\usepackage[a4paper,landscape,margin=15mm]{geometry}",
        r"\usepackage{array,booktabs,iftex,longtable}",
        r"\setlength{\LTcapwidth}{\textwidth}",
        r"\ifPDFTeX\usepackage[T1]{fontenc}\renewcommand{\rmdefault}{ptm}",
        *missing,
        r"\fi",
    ]
    return "\n".join([*preamble, r"\begin{document}", body, r"\end{document}", ""])


def _cell(cell: Cell) -> str:
    text = escape(cell.text())
    if cell.superscript:
        text += rf"\textsuperscript{{{escape(cell.superscript)}}}"
    return rf"\textbf{{{text}}}" if cell.bold else text
