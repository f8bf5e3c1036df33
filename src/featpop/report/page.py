"""Build `report.html` from the sections that the studies' jobs write.

The page is one file that needs no network. Its markup is in the macros of `page.html`, and it
embeds `page.css` and `page.js`.
"""

import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from featpop.report.citations import as_text
from featpop.report.content import Answer, Picture, Question, figure_name
from featpop.report.glossary import DEFINITIONS
from featpop.report.layout import Item, Section, StudyLayout
from featpop.report.table import Table

_ENVIRONMENT = Environment(
    autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def _with_code(text: str) -> Markup:
    """Escape a sentence, and show what stands between backticks as code."""
    segments = text.split("`")
    if len(segments) % 2 == 0:  # A stray backtick may be part of a user's label.
        return escape(text)
    return Markup("").join(
        Markup("<code>{}</code>").format(segment) if position % 2 else segment
        for position, segment in enumerate(segments)
    )


_ENVIRONMENT.filters["with_code"] = _with_code
_THIS_FILE = Path(__file__)
_MACROS: Any = _ENVIRONMENT.from_string(_THIS_FILE.with_suffix(".html").read_text("utf-8")).module


def section(
    study: str,
    title: str = "",
    answer: Answer | None = None,
    figures: Sequence[Picture] = (),
    tables: Sequence[Table] = (),
    methods: str = "",
    questions: Sequence[Question] = (),
    reproduction: str = "",
    paper: str = "",
) -> Section:
    """Return one job's share of the report as JSON values, for `layout.lay_out` to merge.

    `methods` is a paragraph with citations, and `reproduction` is a sentence with the totals of the
    claims of the `paper`, which is given by its citation. A table without rows is left out, unless
    the paper has it: there, an empty list is a result.
    """
    items: dict[str, Item] = {}
    for table in (*(answer.tables if answer else ()), *tables):
        if table.rows or table.number:
            heading = f"Table {table.number}: {table.title}" if table.number else table.title
            html = _MACROS.captioned_table(table, study)
            items[table.name] = {"title": heading, "number": table.number, "html": html}
    for picture in figures:
        html = _MACROS.picture(picture, study)
        items[figure_name(picture.name)] = {"title": picture.title, "number": None, "html": html}
    return {
        "study": study,
        "title": title,
        "answer": answer and _as_json(answer),
        "items": items,
        "questions": list(map(asdict, questions)),
        "methods": as_text(methods),
        "reproduction": reproduction,
        "paper": paper,
    }


def _as_json(answer: Answer) -> dict[str, Any]:
    """Return an answer as JSON values, in which each table is only named."""
    return vars(answer) | {
        "tables": [table.name for table in answer.tables],
        "checks": list(map(asdict, answer.checks)),
    }


def page(
    run: Mapping[str, Any],
    studies: Sequence[StudyLayout],
    accounting: Sequence[Table],
    warnings: Sequence[str],
    files: Sequence[str],
) -> str:
    """Return the HTML of the report.

    Parameters
    ----------
    run : dict
        The content of `run.json`.
    studies : list of StudyLayout
        What the page shows of each study.
    accounting : list of Table
        The tables that say what became of the input.
    warnings : list of str
        The warnings about the input: rows that were lost, and features that are in doubt.
    files : list of str
        The files that the page links to, by their paths within the results folder.
    """
    script = _THIS_FILE.with_suffix(".js").read_text("utf-8")
    # The page's security policy allows only the script with this hash, so no user's text can run.
    script_hash = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    html = _MACROS.page(
        run=run,
        studies=studies,
        accounting=accounting,
        warnings=warnings,
        files=files,
        config=json.dumps(run["config"], indent=1, ensure_ascii=False),
        definitions=DEFINITIONS,
        style=Markup(_THIS_FILE.with_suffix(".css").read_text("utf-8")),
        script=Markup(script),
        script_hash=Markup(script_hash),
    )
    return str(html).lstrip()
