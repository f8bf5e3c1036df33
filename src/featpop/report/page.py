"""Build `report.html` and the plain-text summary from the sections that the studies write.

The page does not show one section after another. It has the answers of all studies first, then all
their figures, and then all their tables. Its markup is in the macros of `page.html`.
"""

import json
import textwrap
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from featpop.report.citations import as_text
from featpop.report.table import Table
from featpop.report.writers import SYNTHETIC

_ENVIRONMENT = Environment(
    autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATE_FILE = Path(__file__).with_suffix(".html")
_MACROS: Any = _ENVIRONMENT.from_string(_TEMPLATE_FILE.read_text("utf-8")).module


@dataclass(frozen=True)
class Answer:
    """A study's main findings, which open the report and make up the summary."""

    headline: str
    sentences: Sequence[str]
    """The paragraphs under the headline."""
    cautions: Sequence[str]
    """The limits of the findings, which the page shows in a box beside them."""
    tables: Sequence[Table]
    """The tables that the page shows directly under the findings."""

    def text(self) -> str:
        """Return the answer as wrapped plain text, without its tables."""
        cautions = [f"Caution: {caution}" for caution in self.cautions]
        return "".join(map(_wrapped, [self.headline, *self.sentences, *cautions]))


@dataclass(frozen=True)
class Picture:
    """A figure as the page shows it."""

    name: str
    """The stem of the figure's PDF file."""
    title: str
    caption: str
    svg: bytes

    @property
    def data_url(self) -> str:
        """A URL that contains the image itself, so that the page needs no other file to show it."""
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()


def section(
    study: str,
    title: str,
    answer: Answer | None = None,
    figures: Sequence[Picture] = (),
    tables: Mapping[str, Sequence[Table]] = {},
    methods: str = "",
) -> dict[str, str]:
    """Return a study's section of the report, for `page` to merge with those of the others.

    `tables` maps a heading to the tables under it, and `methods` is a paragraph with citations.
    The result has the answer as plain text under the key `text`. Each other key names a region of
    the page, and holds the study's HTML for it.
    """
    table_groups = [
        _MACROS.group(heading, group, study) for heading, group in tables.items() if group
    ]
    return {
        "text": answer.text() if answer else "",
        "answers": _MACROS.answer(answer, study) if answer else "",
        "figures": _MACROS.figures(figures, study),
        "tables": "".join(table_groups),
        "methods": _MACROS.methods(as_text(methods), study) if methods else "",
        "contents": _MACROS.contents(title, figures, tables, study),
    }


def page(
    run: Mapping[str, Any],
    sections: Sequence[dict[str, str]],
    accounting: Sequence[Table],
    losses: Sequence[str],
    files: Sequence[str],
) -> tuple[str, str]:
    """Return the HTML of the report, and its answers and warnings as plain text.

    Parameters
    ----------
    run : dict
        The content of `run.json`.
    sections : list of dict
        The results of `section`, in the order in which the page shows them.
    accounting : list of Table
        The tables that say what became of the input.
    losses : list of str
        The warnings about the input: rows that were lost, and features that are in doubt.
    files : list of str
        The files that the page links to, by their paths within the results folder.
    """
    merged = {key: "".join(section[key] for section in sections) for key in sections[0]}
    synthetic_notice = f"{SYNTHETIC}.\n" if run["synthetic"] else ""
    warnings = "".join(_wrapped(f"Warning: {loss}") for loss in losses)
    summary = synthetic_notice + merged.pop("text") + warnings

    # The sections are HTML already, so they must not be escaped again.
    regions = {name: Markup(markup) for name, markup in merged.items()}
    config = json.dumps(run["config"], indent=1, ensure_ascii=False)
    html = _MACROS.page(run, config, accounting, losses, files, **regions)
    return str(html).lstrip(), summary


def _wrapped(paragraph: str) -> str:
    """Wrap a paragraph at 100 characters with a hanging indent, and end it with a newline."""
    lines = textwrap.fill(
        paragraph, 100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return lines + "\n"
