"""report.html. Studies write sections; the page has all answers, then figures, then tables."""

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
_MACROS: Any = _ENVIRONMENT.from_string(
    Path(__file__).with_suffix(".html").read_text("utf-8")
).module


@dataclass(frozen=True)
class Answer:
    headline: str
    sentences: Sequence[str]
    cautions: Sequence[str]
    tables: Sequence[Table]

    def text(self) -> str:
        lines = [
            self.headline,
            *self.sentences,
            *(f"Caution: {caution}" for caution in self.cautions),
        ]
        return "".join(map(_wrapped, lines))


def _wrapped(line: str) -> str:
    return (
        textwrap.fill(
            line, 100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
        + "\n"
    )


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    svg: bytes

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()


def section(
    study: str,
    title: str,
    answer: Answer | None = None,
    figures: Sequence[Picture] = (),
    tables: Mapping[str, Sequence[Table]] = {},
    methods: str = "",
) -> dict[str, str]:
    """A study's text, and its HTML for each part of the page."""
    return {
        "text": answer.text() if answer else "",
        "answers": _MACROS.answer(answer, study) if answer else "",
        "figures": _MACROS.figures(figures, study),
        "tables": "".join(_MACROS.group(title, own, study) for title, own in tables.items() if own),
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
    """The page, and its answers as plain text."""
    joined = {part: "".join(section[part] for section in sections) for part in sections[0]}
    text = (f"{SYNTHETIC}.\n" if run["synthetic"] else "") + joined.pop("text")
    text += "".join(_wrapped(f"Warning: {loss}") for loss in losses)
    parts = {part: Markup(html) for part, html in joined.items()}
    config = json.dumps(run["config"], indent=1, ensure_ascii=False)
    return str(_MACROS.page(run, config, accounting, losses, files, **parts)).lstrip(), text
