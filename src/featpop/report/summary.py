"""Write a run's findings as plain text, for the terminal and for `summary.txt`."""

import textwrap
from collections.abc import Iterator, Sequence

from featpop.phrases import count
from featpop.report.content import Status
from featpop.report.layout import StudyLayout
from featpop.report.writers import SYNTHETIC

TERMINAL_LINES = 14
"""The most lines of findings that the terminal shows. One more gives the path of the report."""
WIDTH = 100


def summary(studies: Sequence[StudyLayout], warnings: Sequence[str], synthetic: bool) -> str:
    """Return the text of `summary.txt`. The terminal shows it up to the first blank line.

    The rest has each study's further sentences, checks and cautions, and all warnings.
    """
    paragraphs = [f"{SYNTHETIC}."] if synthetic else []
    for study in studies:
        paragraphs += _essentials(study)
    warning_paragraphs = [f"Warning: {warning}" for warning in warnings]
    further = [paragraph for study in studies for paragraph in _details(study)]
    lines, left_over = _fit(paragraphs + warning_paragraphs)
    further_lines = [line for paragraph in left_over + further for line in _wrapped(paragraph)]
    return "\n".join([*lines, "", *further_lines]).rstrip("\n") + "\n"


def _essentials(study: StudyLayout) -> Iterator[str]:
    """Yield a study's headline and features, its failed checks, and what it reproduced."""
    if study.answer:
        yield study.answer["headline"]
        yield from study.answer["terminal"]
        checks = study.answer["checks"]
        if failed := [check["name"] for check in checks if check["status"] == Status.FAILED]:
            yield f"Failed checks: {'; '.join(failed)}."
    if study.reproduction:
        yield study.reproduction


def _details(study: StudyLayout) -> Iterator[str]:
    """Yield the paragraphs of a study that the terminal has no room for."""
    essentials = list(_essentials(study))
    if study.answer:
        yield from (text for text in study.answer["sentences"] if text not in essentials)
        for check in study.answer["checks"]:
            status = check["status"].replace("_", " ")
            yield f"{check['name']}: {status}. {check['detail']} {check['advice']}".rstrip()
        yield from (f"Caution: {caution}" for caution in study.answer["cautions"])
    for topic in study.topics:
        yield from (sentence for sentence in topic.sentences if sentence not in essentials)


def _fit(paragraphs: list[str]) -> tuple[list[str], list[str]]:
    """Return the lines of as many paragraphs as fit the terminal, and the remaining paragraphs."""
    all_lines = [line for paragraph in paragraphs for line in _wrapped(paragraph)]
    if len(all_lines) <= TERMINAL_LINES:
        return all_lines, []
    lines: list[str] = []
    remaining = list(paragraphs)
    while len(lines) + len(_wrapped(remaining[0])) < TERMINAL_LINES:
        lines += _wrapped(remaining.pop(0))
    notice = "The report has further findings."
    if all(paragraph.startswith("Warning:") for paragraph in remaining):
        notice = f"Warning: see the top of the report for {count(len(remaining), 'more warning')}."
    return [*lines, notice], remaining


def _wrapped(paragraph: str) -> list[str]:
    """Return the lines of a paragraph, with a hanging indent."""
    return textwrap.wrap(
        paragraph, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
